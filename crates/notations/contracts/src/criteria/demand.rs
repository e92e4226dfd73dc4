//! What one step must be like. A demand is read twice: by the interpreter, to measure coverage,
//! and as a term, to search for it.

use std::sync::Arc;

use specwalk_logic::mcdc;

use super::Decided;
use crate::contracts::{Contracts, Expr, UseCase};
use crate::run::Run;

#[derive(Clone)]
pub(crate) struct Demand {
    pub use_case: usize,
    /// `None` if any instance will do.
    pub instance: Option<Vec<i64>>,
    /// Whether the precondition holds.
    pub accepted: bool,
    pub needs: Vec<Need>,
    /// No step meets two demands of one use case that have the same family.
    pub family: Option<usize>,
}

#[derive(Clone)]
pub(crate) enum Need {
    Holds(Arc<Expr>, bool),
    /// The condition has `value`, and changing it alone would change the decision from `outcome`.
    Decides {
        decided: Arc<Decided>,
        condition: usize,
        value: bool,
        outcome: bool,
    },
    /// The number in `slot`, moved `by` one, would be out of range or refused.
    Extreme {
        slot: usize,
        by: i64,
    },
}

impl Demand {
    /// Whether this call, made in the state of `run`, is what is asked for.
    pub fn is_met(&self, model: &Contracts, run: &Run, arguments: &[i64]) -> bool {
        let (use_case, mut scope) = (&model.use_cases[self.use_case], run.scope(arguments));
        self.needs.iter().all(|need| match need {
            Need::Holds(expr, sign) => scope.holds(expr) == *sign,
            Need::Decides { decided, condition, value, outcome } => {
                let truths = decided.truths(&mut scope);
                let evaluation: Vec<_> = truths.iter().copied().map(Some).collect();
                truths[*condition] == *value
                    && decided.logic.eval(&truths) == *outcome
                    && mcdc::decides(&decided.logic, *condition, &evaluation)
            }
            Need::Extreme { slot, by } => {
                let mut moved = arguments.to_vec();
                moved[*slot] += by;
                !model.values(use_case.parameters[*slot].domain).contains(&moved[*slot])
                    || !run.scope(&moved).holds(&use_case.pre)
            }
        })
    }
}

impl Need {
    pub fn text(&self, model: &Contracts, use_case: &UseCase, slots: &[String]) -> String {
        match self {
            Self::Holds(expr, sign) => model.conjunct_text(&Expr::clone(expr).signed(*sign), slots),
            Self::Decides { decided, condition, value, .. } => {
                let own = Self::Holds(Arc::clone(&decided.conditions[*condition]), *value);
                let parts = [own.text(model, use_case, slots)].into_iter();
                parts
                    .chain(decided.context(model, slots, *condition))
                    .collect::<Vec<_>>()
                    .join(" and ")
            }
            Self::Extreme { slot, by } => {
                format!(
                    "{} {} 1 not allowed",
                    use_case.parameters[*slot].name,
                    if *by < 0 { '-' } else { '+' }
                )
            }
        }
    }
}
