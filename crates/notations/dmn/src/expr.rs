//! Expressions and unary tests whose names are resolved.

use std::ops::Range;

use specwalk_logic::Relation;
use specwalk_logic::decision::Decision;

use crate::arithmetic::Operator;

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

    /// The tests as a decision over their conditions. A null condition counts as false, or as
    /// true under `not`, so that it never helps a value to pass.
    pub fn decision(&self) -> Decision {
        let all = |range: &Range<usize>| range.clone().map(Decision::Condition).collect();
        let any = Decision::Or(self.alternatives.iter().map(all).map(Decision::And).collect());
        if self.negated { Decision::Not(Box::new(any)) } else { any }
    }

    pub fn endpoints(&self) -> impl Iterator<Item = &E> {
        self.conditions.iter().map(|condition| &condition.endpoint)
    }
}
