//! Expressions and unary tests whose names are resolved, and their values.

use std::ops::Range;

use specwalk_logic::Relation;
use specwalk_logic::decision::Decision;

use crate::arithmetic::Operator;
use crate::interpreter::Run;
use crate::value::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(Scalar),
    Input(usize),
    /// A decision, and one of its outputs.
    Output(usize, usize),
    Arithmetic(Operator, Box<[Expr; 2]>),
    Compare(Relation, Box<[Expr; 2]>),
    In(Box<Expr>, Tests),
    Not(Box<Expr>),
    /// `or` if true settles it, and `and` if false does.
    Junction(bool, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    /// The value that stands in this relation to the others: `min` or `max`.
    Extreme(Relation, Vec<Expr>),
    Abs(Box<Expr>),
}

/// Unary tests, such as a cell holds. With no conditions they are `-`, which every value passes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tests<E = Expr> {
    /// As written.
    pub text: String,
    pub negated: bool,
    pub conditions: Vec<Condition<E>>,
    /// The conditions between two commas: one, or the two ends of an interval.
    pub alternatives: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Condition<E = Expr> {
    pub relation: Relation,
    pub endpoint: E,
    /// The endpoint as written.
    pub text: String,
}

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

    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::Const(_) | Self::Input(_) | Self::Output(..) => Vec::new(),
            Self::Arithmetic(_, pair) | Self::Compare(_, pair) | Self::Junction(_, pair) => {
                pair.iter().collect()
            }
            Self::In(subject, tests) => [&**subject].into_iter().chain(tests.endpoints()).collect(),
            Self::Not(inner) | Self::Abs(inner) => vec![inner],
            Self::If(parts) => parts.iter().collect(),
            Self::Extreme(_, all) => all.iter().collect(),
        }
    }

    /// The expression, and all that it is made of.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|part| pending.extend(part.operands().into_iter().rev()))
        })
    }

    pub fn constant(&self) -> Option<&Scalar> {
        if let Self::Const(value) = self { Some(value) } else { None }
    }
}

impl<E> Tests<E> {
    pub fn any() -> Self {
        let text = "-".to_owned();
        Self { text, negated: false, conditions: Vec::new(), alternatives: Vec::new() }
    }

    pub fn endpoints(&self) -> impl Iterator<Item = &E> {
        self.conditions.iter().map(|condition| &condition.endpoint)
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

    /// The tests as a decision over their conditions. A null condition counts as false, or as
    /// true under `not`, so that it never helps a value to pass.
    pub fn decision(&self) -> Decision {
        let all = |range: &Range<usize>| range.clone().map(Decision::Condition).collect();
        let any = Decision::Or(self.alternatives.iter().map(all).map(Decision::And).collect());
        if self.negated { Decision::Not(Box::new(any)) } else { any }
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
