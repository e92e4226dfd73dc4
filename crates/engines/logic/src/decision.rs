//! A decision: `and`, `or` and `not` over numbered conditions, as its author wrote it.

use crate::{Term, Terms};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Constant(bool),
    /// A condition that is written twice may have one number in both places.
    Condition(usize),
    Not(Box<Decision>),
    And(Vec<Decision>),
    Or(Vec<Decision>),
}

impl Decision {
    /// One more than the highest condition's number.
    pub fn conditions(&self) -> usize {
        match self {
            Self::Constant(_) => 0,
            Self::Condition(index) => index + 1,
            Self::Not(inner) => inner.conditions(),
            Self::And(all) | Self::Or(all) => all.iter().map(Self::conditions).max().unwrap_or(0),
        }
    }

    pub fn eval(&self, values: &[bool]) -> bool {
        self.eval_partial(&|index| Some(values[index])) == Some(true)
    }

    /// The outcome, if the conditions that have a value settle it.
    pub fn eval_partial(&self, value: &impl Fn(usize) -> Option<bool>) -> Option<bool> {
        match self {
            Self::Constant(constant) => Some(*constant),
            Self::Condition(index) => value(*index),
            Self::Not(inner) => inner.eval_partial(value).map(|inner| !inner),
            Self::And(all) | Self::Or(all) => {
                let settles = matches!(self, Self::Or(_));
                let mut outcome = Some(!settles);
                for operand in all {
                    match operand.eval_partial(value) {
                        Some(result) if result == settles => return Some(settles),
                        Some(_) => {}
                        None => outcome = None,
                    }
                }
                outcome
            }
        }
    }

    /// The decision as a term, given a term for each condition.
    pub fn term(&self, terms: &mut Terms, conditions: &[Term]) -> Term {
        match self {
            Self::Constant(constant) => Term((*constant).into()),
            Self::Condition(index) => conditions[*index],
            Self::Not(inner) => {
                let inner = inner.term(terms, conditions);
                terms.not(inner)
            }
            Self::And(all) | Self::Or(all) => {
                let all: Vec<Term> = all.iter().map(|d| d.term(terms, conditions)).collect();
                if matches!(self, Self::And(_)) { terms.and(all) } else { terms.or(all) }
            }
        }
    }

    /// Every truth assignment that gives `outcome`, true before false, or `None` if there are more
    /// than `limit` or finding them takes too long.
    pub fn assignments(&self, outcome: bool, limit: usize) -> Option<Vec<Vec<bool>>> {
        let conditions = self.conditions();
        let mut work = (limit + 1).saturating_mul(4 * (conditions + 1));
        let mut found = Vec::new();
        let mut pending = vec![Vec::new()];
        while let Some(prefix) = pending.pop() {
            work = work.checked_sub(1)?;
            if self.eval_partial(&|index| prefix.get(index).copied()) == Some(!outcome) {
                continue;
            }
            if prefix.len() < conditions {
                pending.extend([false, true].map(|value| [&prefix[..], &[value]].concat()));
            } else if found.len() == limit {
                return None;
            } else {
                found.push(prefix);
            }
        }
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::{And, Condition, Or};

    #[test]
    fn a_or_b_is_true_in_three_ways() {
        let decision = Or(vec![Condition(0), Condition(1)]);
        let ways = decision.assignments(true, 10).unwrap();
        assert_eq!(ways, [[true, true], [true, false], [false, true]]);
        assert_eq!(decision.assignments(true, 2), None);
    }

    #[test]
    fn a_long_conjunction_is_true_in_one_way() {
        let decision = And((0..60).map(Condition).collect());
        assert_eq!(decision.assignments(true, 10).unwrap().len(), 1);
        assert_eq!(decision.assignments(false, 1000), None);
    }
}
