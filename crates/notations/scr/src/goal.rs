//! What is asked of one step. The interpreter and the solver read the same goal, each in its way.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use specwalk_logic::decision::Decision;
use specwalk_logic::{Objective, Relation, Term, mcdc};

use crate::expr::{Expr, VarId};
use crate::jump::Line;
use crate::unrolling::Unrolling;

#[derive(Clone, Default)]
pub struct Goal {
    /// All of these hold.
    pub parts: Vec<Expr>,
    pub decides: Option<Decides>,
    /// What should be as low as possible, or else as high, the weightiest first.
    pub extremes: Vec<(Expr, Sense)>,
    /// Whether its parts are worded with primes.
    pub two_state: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sense {
    Low,
    High,
}

/// A condition of a guard has `value`, and changing it alone would change the guard's outcome.
#[derive(Clone)]
pub struct Decides {
    pub guard: Arc<Guard>,
    pub condition: usize,
    pub value: bool,
    /// The outcomes that will do.
    pub outcomes: Vec<bool>,
}

/// A guard as a decision over its comparisons and truth values.
pub struct Guard {
    pub expr: Expr,
    pub decision: Decision,
    pub conditions: Vec<Expr>,
}

impl Guard {
    pub fn of(guard: &Expr) -> Self {
        fn decision(expr: &Expr, conditions: &mut IndexSet<Expr, FxBuildHasher>) -> Decision {
            let mut each = |all: &[Expr]| all.iter().map(|one| decision(one, conditions)).collect();
            match expr {
                Expr::Const(value) => Decision::Constant(*value != 0),
                Expr::Not(inner) => Decision::Not(Box::new(decision(inner, conditions))),
                Expr::And(all) => Decision::And(each(all)),
                Expr::Or(all) => Decision::Or(each(all)),
                // `x < 5` and `x >= 5` are one condition.
                Expr::Compare(c)
                    if let Some(opposite) =
                        conditions.get_index_of(&c.with(c.relation.negated())) =>
                {
                    Decision::Not(Box::new(Decision::Condition(opposite)))
                }
                _ => Decision::Condition(conditions.insert_full(expr.clone()).0),
            }
        }
        let mut conditions = IndexSet::default();
        Self {
            expr: guard.clone(),
            decision: decision(guard, &mut conditions),
            conditions: conditions.into_iter().collect(),
        }
    }
}

impl Goal {
    pub fn of(condition: &Expr, two_state: bool) -> Self {
        Self { parts: condition.conjuncts(), two_state, ..Self::default() }
    }

    pub fn holds(&self, old: &[i64], new: &[i64]) -> bool {
        self.parts.iter().all(|part| part.holds(old, new))
            && self.decides.as_ref().is_none_or(|Decides { guard, condition, value, outcomes }| {
                if guard.conditions[*condition].holds(old, new) != *value {
                    return false;
                }
                let values: Vec<_> =
                    guard.conditions.iter().map(|c| Some(c.holds(old, new))).collect();
                let outcome = guard.decision.eval_partial(&|index| values[index]);
                outcome.is_some_and(|outcome| outcomes.contains(&outcome))
                    && mcdc::decides(&guard.decision, *condition, &values)
            })
    }

    /// How extreme a step is: the lower, the better.
    pub fn rank(&self, old: &[i64], new: &[i64]) -> Vec<i128> {
        self.ranks(old, new).collect()
    }

    pub fn ranks(&self, old: &[i64], new: &[i64]) -> impl Iterator<Item = i128> {
        let signed = |(expr, sense): &(Expr, Sense)| match sense {
            Sense::Low => expr.eval(old, new),
            Sense::High => -expr.eval(old, new),
        };
        self.extremes.iter().map(signed)
    }

    /// Shows a jump all that decides whether a step meets it, and has at most this `rank`.
    pub fn watch(&self, line: &mut Line, rank: &[i128]) {
        if !self.parts.iter().all(|part| line.holds(part)) {
            return;
        }
        for condition in self.decides.iter().flat_map(|decides| &decides.guard.conditions) {
            line.holds(condition);
        }
        for ((expr, sense), &rank) in self.extremes.iter().zip(rank) {
            line.keep_side(expr, if *sense == Sense::Low { rank } else { -rank });
        }
    }

    /// The goal of the steps whose rank starts with `rank`.
    pub fn pinned(&self, rank: &[i128]) -> Self {
        let pins = self.extremes.iter().zip(rank).map(|((expr, sense), &rank)| {
            let value = if *sense == Sense::Low { rank } else { -rank };
            Expr::compare(Relation::Equal, expr.clone(), Expr::Const(value))
        });
        Self {
            parts: self.parts.iter().cloned().chain(pins).collect(),
            extremes: Vec::new(),
            ..self.clone()
        }
    }

    /// Whether the same steps meet both, as with the low and high vector of a path.
    pub fn has_steps_of(&self, other: &Self) -> bool {
        self.decides.is_none() && other.decides.is_none() && self.parts == other.parts
    }

    /// The variables that must each change for it to be met, since it has an event of that alone.
    pub fn triggers(&self) -> impl Iterator<Item = VarId> {
        self.parts.windows(2).filter_map(|pair| {
            let event = Expr::and(pair.iter().cloned());
            let mut reads = event.reads().map(|read| read.0);
            let first = reads.next()?;
            (reads.all(|read| read == first) && event.needs_change()).then_some(first)
        })
    }

    pub fn reads(&self) -> Vec<VarId> {
        let conditions = self.decides.iter().flat_map(|decides| &decides.guard.conditions);
        self.parts.iter().chain(conditions).flat_map(Expr::reads).map(|read| read.0).collect()
    }

    /// A term for each part, and then one for `decides`, about the step into `frame`.
    pub fn lower(&self, unrolling: &mut Unrolling, frame: usize) -> Vec<Term> {
        let mut all: Vec<Term> =
            self.parts.iter().map(|part| unrolling.lower(part, frame)).collect();
        if let Some(Decides { guard, condition, value, outcomes }) = &self.decides {
            let conditions: Vec<Term> =
                guard.conditions.iter().map(|c| unrolling.lower(c, frame)).collect();
            let terms = &mut unrolling.terms;
            let half = |&outcome| {
                mcdc::half(&guard.decision, terms, &conditions, *condition, (*value, outcome))
            };
            let halves: Vec<Term> = outcomes.iter().map(half).collect();
            all.push(terms.or(halves));
        }
        all
    }

    pub fn objectives(&self, unrolling: &mut Unrolling, frame: usize) -> Vec<Objective> {
        let objective = |(expr, sense): &(Expr, Sense)| match sense {
            Sense::Low => Objective::Minimize(unrolling.lower(expr, frame)),
            Sense::High => Objective::Maximize(unrolling.lower(expr, frame)),
        };
        self.extremes.iter().map(objective).collect()
    }
}
