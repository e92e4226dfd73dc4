//! Making a program's states few: leaving out what no condition depends on, and stopping counters
//! once no condition can tell their values apart. Neither changes which walks there are.

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_logic::{Node, Term, Terms, Var};
use specwalk_search::guarded::Program;

use super::symbolic::LARGEST;

/// `observed` are the conditions, besides the guards, whose truth must be kept.
pub(super) fn reduce(program: &mut Program, mut observed: Vec<Term>) {
    observed.extend(program.commands.iter().map(|command| command.guard));
    let mut read: FxHashSet<Var> =
        program.terms.support(observed.iter().copied()).into_iter().collect();
    loop {
        let assignments = program.commands.iter().flat_map(|command| &command.assignments);
        let values = assignments.filter(|(var, _)| read.contains(var)).map(|&(_, value)| value);
        let (known, more) = (read.len(), program.terms.support(values));
        read.extend(more);
        if read.len() == known {
            break;
        }
    }
    for command in &mut program.commands {
        command.assignments.retain(|(var, _)| read.contains(var));
    }
    saturate(program, observed);
}

/// A counter moves one way, but for being set to constants, and is only compared with constants.
fn saturate(program: &mut Program, mut uses: Vec<Term>) {
    let Program { terms, commands, .. } = program;
    let mut steps = FxHashMap::<Var, (i128, i128)>::default();
    let mut others = FxHashSet::default();
    for &(var, value) in commands.iter().flat_map(|command| &command.assignments) {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match (terms.node(value), line(terms, value)) {
                _ if !seen.insert(value) => {}
                (Node::Const(_), _) => {}
                (&Node::Ite(condition, then, otherwise), _) => {
                    uses.push(condition);
                    pending.extend([then, otherwise]);
                }
                (_, Some((step, 1, read))) if read == var => {
                    let (least, most) = steps.entry(var).or_default();
                    (*least, *most) = (step.min(*least), step.max(*most));
                }
                _ => {
                    others.insert(var);
                    uses.push(value);
                }
            }
        }
    }
    let (mut reach, mut seen) = (FxHashMap::<Var, i128>::default(), FxHashSet::default());
    while let Some(term) = uses.pop() {
        let difference = match *terms.node(term) {
            _ if !seen.insert(term) => continue,
            Node::Eq(a, b) | Node::Le(a, b) => Some(terms.sub(a, b)),
            _ => None,
        };
        match (difference.and_then(|difference| line(terms, difference)), terms.node(term)) {
            (Some((constant, _, var)), _) => {
                let most = reach.entry(var).or_default();
                *most = constant.abs().max(*most);
            }
            (None, &Node::Var(var)) => _ = others.insert(var),
            _ => uses.extend(terms.operands(term)),
        }
    }
    for (var, value) in commands.iter_mut().flat_map(|command| &mut command.assignments) {
        let (Some(&(least, most)), false) = (steps.get(var), others.contains(var)) else {
            continue;
        };
        let (end, (low, high)) = (reach.get(var).unwrap_or(&0) + 1, terms.bounds(*value));
        if least == 0 && most > 0 && high > end && low != high {
            let end = terms.constant(end.max(terms.variable(*var).low.into()));
            *value = terms.min(*value, end);
        } else if most == 0 && least < 0 && low < -end && low != high {
            let end = terms.constant((-end).min(terms.variable(*var).high.into()));
            *value = terms.max(*value, end);
        }
    }
}

/// `constant + factor * variable`.
fn line(terms: &Terms, term: Term) -> Option<(i128, i128, Var)> {
    let (constant, factor, inner) = match *terms.node(term) {
        Node::Sum(constant, ref parts) if parts.len() == 1 => (constant, parts[0].0, parts[0].1),
        _ => (0, 1, term),
    };
    let &Node::Var(var) = terms.node(inner) else { return None };
    Some((constant, factor, var))
}

/// Whether assigning `value` could carry a number out of its range in fewer than 100 million steps.
pub(super) fn can_leap(terms: &Terms, value: Term) -> bool {
    const STEP: i128 = 1_000_000;
    let size = |term| {
        let (low, high) = terms.bounds(term);
        low.abs().max(high.abs())
    };
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match *terms.node(value) {
            _ if size(value) <= LARGEST.into() || !seen.insert(value) => {}
            Node::Var(_) => {}
            Node::Ite(_, then, otherwise) => pending.extend([then, otherwise]),
            Node::Sum(constant, ref parts) if constant.abs() <= STEP => {
                let mut large =
                    parts.iter().filter(|&&(factor, part)| factor.abs() * size(part) > STEP);
                match (large.next(), large.next()) {
                    (Some(&(-1 | 1, part)), None) => pending.push(part),
                    _ => return true,
                }
            }
            _ => return true,
        }
    }
    false
}
