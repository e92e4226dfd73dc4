//! The cases of a precondition: the truths of its terms that make it true, or one clause false.
//! The manual calls them its ways.

use std::sync::Arc;

use super::Need;
use super::any_state::AnyState;
use crate::decided::{Decided, MAX_TERMS};
use crate::model::{Clause, Expr, UseCase};

/// Twelve independent terms. Each case costs a step, and beyond these MC/DC serves better.
pub(super) const MAX_WAYS: usize = 4096;

pub(super) struct Case<'a> {
    /// The truth of each term.
    pub needs: Vec<Need>,
    /// The clause that it makes false, if there is one.
    pub clause: Option<&'a Clause>,
    /// The clauses before that one, which must hold for it to name the refusal.
    pub earlier: Vec<Need>,
    /// The clauses after it, unless they cannot hold too. If they do, a system passes the test
    /// in whichever order it checks them.
    pub later: Vec<Need>,
}

/// A condition whose cases are counted, its clause's position, and its truth assignments.
type Assignments = (Decided, usize, Vec<Vec<bool>>);

/// Whether a use case has so many ways that the criteria on them refuse it.
pub(crate) fn has_too_many_ways(use_case: &UseCase, accepted: bool) -> bool {
    Decided::new(&use_case.precondition()).conditions.len() > MAX_TERMS
        || assignments(use_case, accepted).is_none()
}

/// Those that arithmetic allows. `None` if there are too many.
pub(super) fn cases<'a>(
    use_case: &'a UseCase,
    accepted: bool,
    any: &mut AnyState,
) -> Option<Vec<Case<'a>>> {
    let holding = |clauses: &[Clause]| -> Vec<Need> {
        clauses
            .iter()
            .flat_map(|clause| clause.condition.conjuncts())
            .map(|part| Need::holds(part.clone()))
            .collect()
    };
    let mut cases = Vec::new();
    for (decided, position, all) in assignments(use_case, accepted)? {
        let clause = if accepted { None } else { use_case.pre.get(position) };
        let (earlier, later) = match clause {
            Some(_) => (holding(&use_case.pre[..position]), holding(&use_case.pre[position + 1..])),
            None => Default::default(),
        };
        let mut seen = std::collections::HashSet::new();
        for truths in all {
            let truths = unmasked(&decided.conditions, &truths, any);
            let terms = decided.conditions.iter().zip(&truths);
            let needs: Vec<Need> = terms
                .filter_map(|(term, &truth)| Some(Need::Holds(Arc::clone(term), truth?)))
                .collect();
            if !seen.insert(truths) || !any.allows(&[&needs[..], &earlier].concat()) {
                continue;
            }
            let is_alone = any.allows(&[&needs[..], &earlier, &later].concat());
            let later = if is_alone { later.clone() } else { Vec::new() };
            cases.push(Case { needs, clause, earlier: earlier.clone(), later });
        }
    }
    Some(cases)
}

/// A precondition is true as a whole, and false one clause at a time.
fn assignments(use_case: &UseCase, accepted: bool) -> Option<Vec<Assignments>> {
    let conditions = match accepted {
        true => vec![use_case.precondition()],
        false => use_case.pre.iter().map(|clause| clause.condition.clone()).collect(),
    };
    let each = conditions.iter().enumerate().map(|(position, condition)| {
        let decided = Decided::new(condition);
        let all = decided.logic.assignments(accepted, MAX_WAYS)?;
        Some((decided, position, all))
    });
    each.collect()
}

/// `truths`, but for the terms that have no value where the terms before them are so.
fn unmasked(terms: &[Arc<Expr>], truths: &[bool], any: &mut AnyState) -> Vec<Option<bool>> {
    let mut before = Vec::new();
    let each = terms.iter().zip(truths).map(|(term, &truth)| {
        if term.is_partial() && any.masks(&before, term) {
            return None;
        }
        before.push(Need::Holds(Arc::clone(term), truth));
        Some(truth)
    });
    each.collect()
}
