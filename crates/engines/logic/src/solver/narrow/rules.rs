//! The propagators: what each kind of term tells of its operands' bounds, and they of its own.

use std::cmp::Ordering;

use super::trail::{Bound, Narrowing, Slack, Trail, View};
use crate::{Node, Term, Terms};

/// With its operands fixed, a term is fixed at its exact value.
pub fn narrow(trail: &mut Trail, terms: &Terms, term: Term) -> Narrowing {
    let (yes, no) = (Bound::truth(term, true), Bound::truth(term, false));
    match *terms.node(term) {
        Node::Const(_) | Node::Var(_) => Ok(()),
        Node::Not(a) => [(a, term), (term, a)].into_iter().try_for_each(|(one, other)| {
            trail.truth(one).map_or(Ok(()), |value| {
                trail.imply(Bound::truth(other, !value), [Bound::truth(one, value)])
            })
        }),
        Node::And(ref all) => junction(trail, term, all, false),
        Node::Or(ref all) => junction(trail, term, all, true),
        Node::Le(a, b) => match trail.truth(term) {
            Some(true) => enforce(trail, (a, 0, b), yes),
            Some(false) => enforce(trail, (b, 1, a), no),
            None => entail(trail, (a, 0, b), yes).and_then(|()| entail(trail, (b, 1, a), no)),
        },
        Node::Eq(a, b) => equation(trail, term, a, b),
        Node::Ite(condition, a, b) => {
            let (views, open) = ([term, a, b].map(View::of), trail.truth(condition).is_none());
            match *terms.node(condition) {
                Node::Le(x, y) if (x, y) == (b, a) => maximum(trail, views, open)?,
                Node::Le(x, y) if (x, y) == (a, b) => maximum(trail, views.map(View::minus), open)?,
                _ => {}
            }
            if_then_else(trail, term, condition, a, b)
        }
        Node::Sum(constant, ref parts) => {
            [1, -1].into_iter().try_for_each(|sign| sum(trail, term, constant, parts, sign))
        }
        Node::Div(a, b) if let Some(divisor @ 1..) = terms.as_constant(b) => {
            match terms.bounds(a).0 >= 0 {
                true => floor(trail, term, a, divisor),
                false => quotient(trail, term, a, divisor),
            }
        }
        Node::Mul(a, b) | Node::Div(a, b) | Node::Rem(a, b) => corners(trail, terms, term, a, b),
    }
}

/// `less + gap <= more`.
type Order = (Term, i128, Term);

/// Concludes `then` if the bounds show the order.
#[inline]
fn entail(trail: &mut Trail, (less, gap, more): Order, then: Bound) -> Narrowing {
    let (less, more) = (View::of(less), View::of(more).minus());
    let spare = -(trail.limit(less) + gap + trail.limit(more));
    if spare < 0 || trail.holds(then) {
        return Ok(());
    }
    let (less, more) = (trail.bound(less), trail.bound(more));
    let share = match trail.claim(less).cmp(&trail.claim(more)) {
        Ordering::Less => 0,
        Ordering::Equal => spare / 2,
        Ordering::Greater => spare,
    };
    trail.imply(
        then,
        [less.view.at_most(less.limit + share), more.view.at_most(more.limit + spare - share)],
    )
}

/// Narrows both sides of an order that holds `because` of a bound.
fn enforce(trail: &mut Trail, (less, gap, more): Order, because: Bound) -> Narrowing {
    let (less, more) = (View::of(less), View::of(more));
    [(less, more), (more.minus(), less.minus())].into_iter().try_for_each(|(low, high)| {
        let limit = trail.bound(high);
        trail.narrow(low.at_most(limit.limit - gap), Slack::Linear(1), [because.firm(), (limit, 1)])
    })
}

/// One operand with the value `controlling` settles it.
fn junction(trail: &mut Trail, term: Term, all: &[Term], controlling: bool) -> Narrowing {
    let (mut open, mut last) = (0, term);
    for &operand in all {
        match trail.truth(operand) {
            Some(value) if value == controlling => {
                return trail
                    .imply(Bound::truth(term, controlling), [Bound::truth(operand, controlling)]);
            }
            Some(_) => {}
            None => (open, last) = (open + 1, operand),
        }
    }
    let others = all
        .iter()
        .filter(|&&operand| operand != last)
        .map(|&operand| Bound::truth(operand, !controlling));
    match (trail.truth(term), open) {
        (_, 0) => trail.imply(Bound::truth(term, !controlling), others),
        (Some(value), _) if value != controlling => all.iter().try_for_each(|&operand| {
            trail.imply(Bound::truth(operand, value), [Bound::truth(term, value)])
        }),
        (Some(_), 1) => trail.imply(
            Bound::truth(last, controlling),
            others.chain([Bound::truth(term, controlling)]),
        ),
        _ => Ok(()),
    }
}

fn equation(trail: &mut Trail, term: Term, a: Term, b: Term) -> Narrowing {
    let (yes, no) = (Bound::truth(term, true), Bound::truth(term, false));
    for (one, other) in [(a, b), (b, a)] {
        if trail.truth(term).is_none() {
            entail(trail, (one, 1, other), no)?;
        }
        let ((low, high), fixed) = (trail.range(other), bounds_of(trail, other));
        match trail.truth(term) {
            Some(true) => enforce(trail, (one, 0, other), yes)?,
            _ if low != high => {}
            None if trail.range(one) == (low, high) => {
                trail.imply(yes, fixed.into_iter().chain(bounds_of(trail, one)))?
            }
            None => {}
            Some(false) => {
                for end in [View::of(one).at_most(low), View::of(one).minus().at_most(-low)] {
                    if trail.holds(end) {
                        trail.imply(
                            end.view.at_most(end.limit - 1),
                            [no, end, fixed[0], fixed[1]],
                        )?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// The first is the greater of the others. Which of them that is need be no part of a reason.
fn maximum(trail: &mut Trail, [result, a, b]: [View; 3], open: bool) -> Narrowing {
    within_either(trail, [result, a, b])?;
    for (one, other) in [(a, b), (b, a)] {
        for (low, high) in [(one, result), (result.minus(), one.minus())] {
            let limit = trail.bound(high);
            trail.narrow(low.at_most(limit.limit), Slack::All, [(limit, 1)])?;
        }
        let least = trail.bound(result.minus());
        let short = other.at_most(-least.limit - 1);
        // Once the branch is known, `if_then_else` tells the same, and a cycle can pass through that.
        if open && trail.holds(short) {
            trail.imply(one.minus().at_most(least.limit), [least, short])?;
        }
    }
    Ok(())
}

/// The result is one of the others, so it is at most the greater of their bounds.
fn within_either(trail: &mut Trail, [result, a, b]: [View; 3]) -> Narrowing {
    let limit = trail.limit(a).max(trail.limit(b));
    trail.narrow(result.at_most(limit), Slack::All, [(a.at_most(limit), 1), (b.at_most(limit), 1)])
}

fn if_then_else(trail: &mut Trail, term: Term, condition: Term, a: Term, b: Term) -> Narrowing {
    if trail.truth(condition).is_none() {
        let views = [term, a, b].map(View::of);
        within_either(trail, views)?;
        within_either(trail, views.map(View::minus))?;
        for (branch, taken) in [(a, true), (b, false)] {
            entail(trail, (term, 1, branch), Bound::truth(condition, !taken))?;
            entail(trail, (branch, 1, term), Bound::truth(condition, !taken))?;
        }
    }
    let Some(first) = trail.truth(condition) else { return Ok(()) };
    let (branch, because) = (if first { a } else { b }, Bound::truth(condition, first));
    enforce(trail, (term, 0, branch), because)?;
    enforce(trail, (branch, 0, term), because)
}

/// Enforces `sign * (constant + parts - term) <= 0`.
fn sum(
    trail: &mut Trail,
    term: Term,
    constant: i128,
    parts: &[(i128, Term)],
    sign: i128,
) -> Narrowing {
    let items = parts.iter().copied().chain([(-1, term)]).map(|(factor, part)| {
        (factor.abs(), if sign * factor > 0 { View::of(part) } else { View::of(part).minus() })
    });
    let room = items
        .clone()
        .fold(-sign * constant, |room, (weight, view)| room + weight * trail.limit(view.minus()));
    for (weight, view) in items.clone() {
        let share = if weight == 1 { room } else { room.div_euclid(weight) };
        let bound = view.at_most(share - trail.limit(view.minus()));
        if !trail.holds(bound) {
            let others = items.clone().filter(|item| item.1 != view);
            let causes: Vec<_> =
                others.map(|(weight, other)| (trail.bound(other.minus()), weight)).collect();
            trail.narrow(bound, Slack::Linear(weight), causes)?;
        }
    }
    Ok(())
}

/// `divisor * term <= dividend < divisor * (term + 1)`.
fn floor(trail: &mut Trail, term: Term, dividend: Term, divisor: i128) -> Narrowing {
    let views = [term, dividend].map(View::of);
    for ([result, dividend], rest) in [(views, divisor - 1), (views.map(View::minus), 0)] {
        let limit = (trail.limit(dividend) + divisor - 1 - rest).div_euclid(divisor);
        let cause = (dividend.at_most(limit * divisor + rest), 1);
        trail.narrow(result.at_most(limit), Slack::Linear(divisor), [cause])?;
        let result = trail.bound(result);
        let most = dividend.at_most(result.limit * divisor + rest);
        trail.narrow(most, Slack::Linear(1), [(result, divisor)])?;
    }
    Ok(())
}

/// Rounding toward zero treats a number and its negative alike.
fn quotient(trail: &mut Trail, term: Term, dividend: Term, divisor: i128) -> Narrowing {
    let most = |quotient: i128| quotient * divisor + if quotient >= 0 { divisor - 1 } else { 0 };
    for side in [|view| view, View::minus] {
        let [result, dividend] = [term, dividend].map(|term| side(View::of(term)));
        let limit = trail.limit(dividend) / divisor;
        trail.narrow(
            result.at_most(limit),
            Slack::Shared(divisor),
            [(dividend.at_most(most(limit)), 1)],
        )?;
        let result = trail.bound(result);
        let weight = if result.limit >= 0 { divisor } else { 0 };
        trail.narrow(dividend.at_most(most(result.limit)), Slack::Shared(1), [(result, weight)])?;
    }
    Ok(())
}

/// A product or a quotient is extreme at a corner of its operands' ranges.
fn corners(trail: &mut Trail, terms: &Terms, term: Term, a: Term, b: Term) -> Narrowing {
    let (x, y) = (trail.range(a), trail.range(b));
    let monotone = match terms.node(term) {
        Node::Mul(..) => true,
        Node::Div(..) => y.0 > 0 || y.1 < 0,
        _ => false,
    };
    if !monotone && (x.0 != x.1 || y.0 != y.1) {
        return Ok(());
    }
    let at = |(x, y)| terms.eval_node(term, |_| 0, |operand| if operand == a { x } else { y });
    let mut values = [(x.0, y.0), (x.0, y.1), (x.1, y.0), (x.1, y.1)].map(at);
    if a == b && x.0 < 0 && 0 < x.1 {
        values[1] = 0;
    }
    values.sort_unstable();
    let causes = [bounds_of(trail, a), bounds_of(trail, b)].concat();
    trail.imply(View::of(term).at_most(values[3]), causes.iter().copied())?;
    trail.imply(View::of(term).minus().at_most(-values[0]), causes)
}

fn bounds_of(trail: &Trail, term: Term) -> [Bound; 2] {
    [trail.bound(View::of(term)), trail.bound(View::of(term).minus())]
}
