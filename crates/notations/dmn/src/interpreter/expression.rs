//! The values of expressions and unary tests, in FEEL's logic of true, false and null.

use specwalk_logic::Relation;

use super::Run;
use crate::expr::{Condition, Expr, Tests};
use crate::value::Scalar;

impl Expr {
    pub fn eval(&self, run: &Run) -> Scalar {
        match self {
            Self::Const(value) => value.clone(),
            Self::Input(input) => run.inputs[*input].clone(),
            Self::Output(decision, output) => run.decisions[*decision].output(*output),
            Self::Arithmetic(operator, pair) => {
                operator.apply(&pair[0].eval(run), &pair[1].eval(run))
            }
            Self::Compare(relation, pair) => {
                pair[0].eval(run).compare(*relation, &pair[1].eval(run)).into()
            }
            Self::In(subject, tests) => tests.eval(&subject.eval(run), run).into(),
            Self::Not(inner) => inner.eval(run).truth().map(|truth| !truth).into(),
            Self::Junction(settles, pair) => {
                junction(*settles, pair.iter().map(|operand| operand.eval(run).truth())).into()
            }
            Self::If(parts) => {
                parts[if parts[0].eval(run).truth() == Some(true) { 1 } else { 2 }].eval(run)
            }
            Self::Extreme(relation, all) => extreme(*relation, all.iter().map(|one| one.eval(run))),
            Self::Abs(inner) => match inner.eval(run) {
                Scalar::Quantity(kind, amount) => Scalar::Quantity(kind, amount.abs()),
                _ => Scalar::Null,
            },
        }
    }
}

impl Tests {
    pub fn passes(&self, value: &Scalar, run: &Run) -> bool {
        self.eval(value, run) == Some(true)
    }

    /// The first alternative that `value` meets, which is its priority among output values.
    pub fn rank(&self, value: &Scalar, run: &Run) -> usize {
        self.alternatives(value, run).take_while(|met| *met != Some(true)).count()
    }

    fn eval(&self, value: &Scalar, run: &Run) -> Option<bool> {
        if self.conditions.is_empty() {
            return Some(true);
        }
        junction(true, self.alternatives(value, run)).map(|met| met != self.negated)
    }

    fn alternatives(&self, value: &Scalar, run: &Run) -> impl Iterator<Item = Option<bool>> {
        self.alternatives.iter().map(move |range| {
            junction(false, self.conditions[range.clone()].iter().map(|c| c.eval(value, run)))
        })
    }
}

impl Condition {
    pub fn eval(&self, value: &Scalar, run: &Run) -> Option<bool> {
        match &self.endpoint {
            Expr::Const(endpoint) => value.compare(self.relation, endpoint),
            endpoint => value.compare(self.relation, &endpoint.eval(run)),
        }
    }
}

/// Null if there is no value, or a null among them.
pub fn extreme(relation: Relation, values: impl Iterator<Item = Scalar>) -> Scalar {
    let better = |best: Scalar, next: Scalar| match next.compare(relation, &best) {
        Some(true) => next,
        Some(false) => best,
        None => Scalar::Null,
    };
    values.reduce(better).unwrap_or(Scalar::Null)
}

/// Three-valued `or` or `and`.
fn junction(settles: bool, operands: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut outcome = Some(!settles);
    for operand in operands {
        match operand {
            Some(truth) if truth == settles => return operand,
            Some(_) => {}
            None => outcome = None,
        }
    }
    outcome
}
