//! The rules that can match where a fault of one rule comes into play. The solver needs no others,
//! and in a large table they are few.

use std::cmp::Ordering;

use super::kinds::Change;
use crate::expr::{Expr, Tests};
use crate::interpreter::Run;
use crate::model::{Logic, Rule, Table};
use crate::value::Scalar;

/// The logic as written and as changed, both without the rules that cannot matter.
pub fn sliced(logic: &Logic, change: &Change) -> [Logic; 2] {
    let (Logic::Table(table), Some(rule)) = (logic, change.rule()) else {
        return [logic.clone(), change.applied(logic)];
    };
    let is_kept = |&at: &usize| {
        let is_swapped = matches!(change, Change::Order { earlier, .. } if *earlier == at);
        at == rule || is_swapped || may_match(table, rule, change, &table.rules[at])
    };
    let kept: Vec<usize> = (0..table.rules.len()).filter(is_kept).collect();
    if kept.len() < table.rules.len() {
        crate::reached("rules left out");
    }
    let written = Logic::Table(Table {
        columns: table.columns.clone(),
        outputs: table.outputs.clone(),
        rules: kept.iter().map(|&at| table.rules[at].clone()).collect(),
        default: table.default.clone(),
        ..*table
    });
    let mut change = change.clone();
    let renumber = |at: &mut usize| *at = kept.partition_point(|other| other < at);
    match &mut change {
        Change::Order { rule, earlier } => [rule, earlier].into_iter().for_each(renumber),
        Change::Cell { rule, .. } | Change::Never { rule } | Change::Output { rule, .. } => {
            renumber(rule)
        }
        _ => {}
    }
    let changed = change.applied(&written);
    [written, changed]
}

fn may_match(table: &Table, rule: usize, change: &Change, other: &Rule) -> bool {
    let mut cells = table.rules[rule].cells.iter().zip(&other.cells).enumerate();
    cells.all(|(at, (own, theirs))| match change {
        Change::Cell { column, tests, .. } if *column == at => {
            may_hold([own, tests, theirs], |[old, new, theirs]| old != new && theirs)
        }
        _ => may_hold([own, theirs], |[own, theirs]| own && theirs),
    })
}

/// False only if `holds` fails for every value, given which of `cells` that value passes. Cells that
/// compare with constants change only at those, so it tries each, just beside each, and null.
fn may_hold<const N: usize>(cells: [&Tests; N], holds: impl Fn([bool; N]) -> bool) -> bool {
    let endpoints = || cells.iter().flat_map(|cell| cell.endpoints()).map(Expr::constant);
    if endpoints().any(|value| value.and_then(Scalar::kind).is_none()) {
        return true;
    }
    let sides = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let mut points = endpoints().flatten().flat_map(|value| sides.map(|side| (value, side)));
    holds(cells.map(|cell| cell.passes(&Scalar::Null, &Run::default())))
        || points.any(|(value, side)| holds(cells.map(|cell| passes_beside(cell, value, side))))
}

fn passes_beside(cell: &Tests, value: &Scalar, side: Ordering) -> bool {
    let meets = |range: &std::ops::Range<usize>| {
        cell.conditions[range.clone()].iter().all(|condition| {
            let order = condition.endpoint.constant().and_then(|end| value.order(end));
            order.is_some_and(|order| condition.relation.holds(order.then(side) as i128, 0))
        })
    };
    cell.conditions.is_empty() || cell.alternatives.iter().any(meets) != cell.negated
}
