//! Interval narrowing, as T-VEC does it: narrow every range by the constraints, fix one value at
//! an end of its range, and narrow again. It never backtracks, so it is quick or it gives up.

use std::collections::BTreeSet;

use super::{Assignment, Objective};
use crate::{Node, Term, Terms};

/// Each fixed value costs a sweep of the whole query, which SAT beats on larger ones.
const MAX_TERMS: usize = 120;
/// `x < y and y < x` shrinks by one a sweep, for as long as the ranges last.
const MAX_SWEEPS: usize = 8;
/// SAT is as quick on ranges below this, and its cores are smaller.
const NARROW_RANGE: i128 = 64;

pub enum Narrowed {
    Solved(Assignment),
    Empty,
    Open,
}

type Interval = (i128, i128);

pub fn solve(
    terms: &Terms,
    asserted: &[Term],
    assumed: &[Term],
    objectives: &[Objective],
) -> Narrowed {
    let constraints = asserted.iter().chain(assumed).copied();
    let roots = constraints.clone().chain(objectives.iter().map(|objective| objective.term()));
    let Some(cone) = small_cone(terms, roots) else { return Narrowed::Open };
    let intervals: Vec<Interval> = cone.iter().map(|&term| terms.bounds(term)).collect();
    if intervals.iter().all(|(low, high)| high - low < NARROW_RANGE) {
        return Narrowed::Open;
    }
    let mut ranges = Ranges { terms, cone: &cone, intervals, changed: true };
    let required = constraints.clone().try_for_each(|term| ranges.require(term, true));
    if required.and_then(|()| ranges.settle()).is_none() {
        return Narrowed::Empty;
    }
    let Some(found) = ranges.fix(objectives) else { return Narrowed::Open };
    // Each end was a proved bound, so values that reach them all are the best.
    let values = found.eval_all(terms, &cone);
    let inside = |(value, (low, high)): (&i128, &Interval)| low <= value && value <= high;
    let confirmed = values.iter().zip(&ranges.intervals).all(inside)
        && constraints.into_iter().all(|term| values[ranges.index(term)] != 0);
    if confirmed { Narrowed::Solved(found) } else { Narrowed::Open }
}

fn small_cone(terms: &Terms, roots: impl Iterator<Item = Term>) -> Option<Vec<Term>> {
    let mut pending: Vec<Term> = roots.take(MAX_TERMS + 1).collect();
    let mut cone = BTreeSet::new();
    while pending.len() <= MAX_TERMS && cone.len() <= MAX_TERMS {
        let Some(term) = pending.pop() else { return Some(cone.into_iter().collect()) };
        if cone.insert(term) {
            pending.extend(terms.operands(term));
        }
    }
    None
}

/// Its methods return `None` when a range becomes empty.
struct Ranges<'a> {
    terms: &'a Terms,
    cone: &'a [Term],
    intervals: Vec<Interval>,
    changed: bool,
}

impl Ranges<'_> {
    fn fix(&mut self, objectives: &[Objective]) -> Option<Assignment> {
        let variables = self.cone.iter().filter_map(|&term| match *self.terms.node(term) {
            Node::Var(var) => Some((term, var)),
            _ => None,
        });
        let variables: Vec<_> = variables.collect();
        let rest = variables.iter().map(|&(term, _)| Objective::Minimize(term));
        for objective in objectives.iter().copied().chain(rest) {
            let (low, high) = self.get(objective.term());
            let value = match objective {
                Objective::Minimize(_) => low,
                Objective::Maximize(_) => high,
                Objective::Prefer(_, value) => value.clamp(low, high),
            };
            self.narrow(objective.term(), (value, value))?;
            self.settle()?;
        }
        let mut found = Assignment::lowest(self.terms);
        variables.into_iter().for_each(|(term, var)| found.set(var, self.get(term).0));
        Some(found)
    }

    fn settle(&mut self) -> Option<()> {
        let cone = self.cone;
        for _ in 0..MAX_SWEEPS {
            if !std::mem::take(&mut self.changed) {
                break;
            }
            cone.iter().try_for_each(|&term| self.narrow(term, self.implied(term)))?;
            cone.iter().rev().try_for_each(|&term| self.narrow_operands(term))?;
        }
        Some(())
    }

    /// What a term's operands allow it to be.
    fn implied(&self, term: Term) -> Interval {
        let flag = |surely: bool, possibly: bool| (surely.into(), possibly.into());
        let may = |a: &Term| self.truth(*a) != Some(false);
        let must = |a: &Term| self.truth(*a) == Some(true);
        let point = |a| self.get(a).0 == self.get(a).1;
        match *self.terms.node(term) {
            Node::Not(a) => flag(!may(&a), !must(&a)),
            Node::And(ref all) => flag(all.iter().all(must), all.iter().all(may)),
            Node::Or(ref all) => flag(all.iter().any(must), all.iter().any(may)),
            Node::Ite(condition, a, b) => match (self.truth(condition), self.get(a), self.get(b)) {
                (Some(true), only, _) | (Some(false), _, only) => only,
                (None, x, y) => (x.0.min(y.0), x.1.max(y.1)),
            },
            Node::Eq(a, b) => {
                let (x, y) = (self.get(a), self.get(b));
                flag(point(a) && x == y, overlap(x, y))
            }
            Node::Le(a, b) => flag(self.get(a).1 <= self.get(b).0, self.get(a).0 <= self.get(b).1),
            Node::Sum(constant, ref parts) => {
                parts.iter().fold((constant, constant), |(low, high), &(factor, a)| {
                    let (x, y) = (factor * self.get(a).0, factor * self.get(a).1);
                    (low + x.min(y), high + x.max(y))
                })
            }
            Node::Mul(a, b) => corners(self.get(a), self.get(b), |x, y| x * y),
            Node::Div(a, b) if must(&b) => corners(self.get(a), self.get(b), |x, y| x / y),
            Node::Div(a, b) | Node::Rem(a, b) if point(a) && point(b) => {
                let value = self.terms.eval_node(term, |_| 0, |operand| self.get(operand).0);
                (value, value)
            }
            _ => self.get(term),
        }
    }

    fn narrow_operands(&mut self, term: Term) -> Option<()> {
        let (own, terms) = (self.get(term), self.terms);
        match (terms.node(term), self.truth(term)) {
            (&Node::Not(a), Some(value)) => self.require(a, !value),
            (Node::And(all), Some(value @ true)) | (Node::Or(all), Some(value @ false)) => {
                all.iter().try_for_each(|&a| self.require(a, value))
            }
            (Node::And(all) | Node::Or(all), Some(value)) => {
                let mut open = all.iter().filter(|&&a| self.truth(a) != Some(!value));
                match (open.next(), open.next()) {
                    (Some(&last), None) => self.require(last, value),
                    _ => Some(()),
                }
            }
            (&Node::Ite(condition, a, b), _) => match self.truth(condition) {
                Some(first) => self.narrow(if first { a } else { b }, own),
                None if !overlap(own, self.get(a)) => self.require(condition, false),
                None if !overlap(own, self.get(b)) => self.require(condition, true),
                None => Some(()),
            },
            (&Node::Eq(a, b), Some(equal)) => {
                [(a, b), (b, a)].into_iter().try_for_each(|(one, other)| match self.get(other) {
                    range if equal => self.narrow(one, range),
                    (low, high) if low == high => self.exclude(one, low),
                    _ => Some(()),
                })
            }
            (&Node::Le(a, b), Some(holds)) => {
                let (less, more, gap) = if holds { (a, b, 0) } else { (b, a, 1) };
                self.narrow(less, (i128::MIN, self.get(more).1 - gap))?;
                self.narrow(more, (self.get(less).0 + gap, i128::MAX))
            }
            (Node::Sum(_, parts), _) => {
                let (low, high) = self.implied(term);
                let (up, down) = (own.1 - low, high - own.0);
                parts.iter().try_for_each(|&(factor, a)| {
                    let (rise, fall) = if factor > 0 { (up, down) } else { (down, up) };
                    let (least, most) = self.get(a);
                    self.narrow(a, (most - fall / factor.abs(), least + rise / factor.abs()))
                })
            }
            (&Node::Mul(a, b), _) => [(a, b), (b, a)].into_iter().try_for_each(|(one, other)| {
                if self.truth(other) != Some(true) {
                    return Some(());
                }
                self.narrow(one, corners(own, self.get(other), |x, y| x / y))
            }),
            _ => Some(()),
        }
    }

    fn index(&self, term: Term) -> usize {
        self.cone.partition_point(|&other| other < term)
    }

    fn get(&self, term: Term) -> Interval {
        self.intervals[self.index(term)]
    }

    fn truth(&self, term: Term) -> Option<bool> {
        match self.get(term) {
            (0, 0) => Some(false),
            (low, high) => (low > 0 || high < 0).then_some(true),
        }
    }

    fn require(&mut self, term: Term, value: bool) -> Option<()> {
        if value { self.exclude(term, 0) } else { self.narrow(term, (0, 0)) }
    }

    fn exclude(&mut self, term: Term, value: i128) -> Option<()> {
        let (low, high) = self.get(term);
        self.narrow(term, (low + i128::from(low == value), high - i128::from(high == value)))
    }

    fn narrow(&mut self, term: Term, (low, high): Interval) -> Option<()> {
        let index = self.index(term);
        let old = self.intervals[index];
        let new = (old.0.max(low), old.1.min(high));
        self.changed |= new != old;
        (new.0 <= new.1).then(|| self.intervals[index] = new)
    }
}

fn overlap(a: Interval, b: Interval) -> bool {
    a.0 <= b.1 && b.0 <= a.1
}

fn corners(a: Interval, b: Interval, f: fn(i128, i128) -> i128) -> Interval {
    let all = [f(a.0, b.0), f(a.0, b.1), f(a.1, b.0), f(a.1, b.1)];
    all.into_iter().fold((i128::MAX, i128::MIN), |(low, high), x| (low.min(x), high.max(x)))
}
