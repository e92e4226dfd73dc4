//! Expressions, effects and results. `def`, `let` and `in {…}` are written out, so each is a plain
//! tree that stands alone.

use std::sync::Arc;

use specwalk_core::{Diagnostic, Place};

use super::data::{DataType, Decimal, Domain, Form};
use crate::syntax::{Arithmetic, Comparison, Quantifier, Role};

/// Two binders are equal if their domains are, so that renaming one gives the same formula.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub name: String,
    pub domain: Domain,
    /// Whether it may also be null.
    pub optional: bool,
    pub role: Role,
}

impl PartialEq for Binder {
    fn eq(&self, other: &Self) -> bool {
        self.domain == other.domain
    }
}

impl Binder {
    pub fn data_type(&self) -> DataType {
        DataType {
            domain: self.domain,
            form: if self.optional { Form::Optional } else { Form::One },
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Truth(bool),
    Number(Decimal),
    Constant(usize),
    Member(i64),
    Null,
    /// A parameter or a bound name. Each binder takes the next slot.
    Slot(usize),
    Read(usize, Vec<Expr>),
    /// As `Read`, but after the step. Only a result has these.
    Next(usize, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Abs(Box<Expr>),
    If(Box<[Expr; 3]>),
    Quantified(Quantifier, Vec<Binder>, Box<Expr>),
    /// The same numbers with so many more places, to line them up with others.
    Padded(Box<Expr>, u32),
    /// A number with the first count of places, less the second. A half goes away from zero.
    Round(Box<Expr>, u32, u32),
    List(Vec<Expr>),
    Size(Box<Expr>),
    /// An operation on a list, which is the first operand.
    OnList(ListOperator, Box<Expr>, Box<Expr>),
    /// A value that must not be null: if it is, that is a fault of the model. The second operand
    /// then stands in, since criteria also evaluate the terms that `and` and `or` would skip.
    Present(Box<Expr>, Box<Expr>, Fault),
    /// Whether a condition holds and meets no fault, as a goal or an invariant must.
    Sound(Box<Expr>),
}

impl Expr {
    /// A comparison turns into its opposite, and two negations cancel.
    pub fn negated(self) -> Self {
        match self {
            Self::Truth(value) => Self::Truth(!value),
            Self::Not(inner) => *inner,
            Self::Compare(comparison, a, b) => Self::Compare(comparison.negated(), a, b),
            other => Self::Not(other.into()),
        }
    }

    pub fn signed(self, sign: bool) -> Self {
        if sign { self } else { self.negated() }
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::Compare(comparison, self.into(), other.into())
    }

    pub fn number(digits: i64, places: u32) -> Self {
        Self::Number(Decimal { digits, places })
    }

    /// The conjunction of `parts`, of which there may be one or none.
    pub fn all(parts: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) if parts.is_empty() => Self::Truth(true),
            Err(parts) => Self::And(parts),
        }
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Truth(_)
            | Self::Number(_)
            | Self::Constant(_)
            | Self::Member(_)
            | Self::Null
            | Self::Slot(_) => vec![],
            Self::Read(_, all)
            | Self::Next(_, all)
            | Self::And(all)
            | Self::Or(all)
            | Self::List(all) => all.iter().collect(),
            Self::Not(a)
            | Self::Abs(a)
            | Self::Quantified(_, _, a)
            | Self::Padded(a, _)
            | Self::Round(a, ..)
            | Self::Size(a)
            | Self::Sound(a) => vec![a],
            Self::Implies(a, b)
            | Self::Compare(_, a, b)
            | Self::Arithmetic(_, a, b)
            | Self::OnList(_, a, b)
            | Self::Present(a, b, _) => vec![a, b],
            Self::If(all) => all.iter().collect(),
        }
    }

    /// Whether it, or any expression in it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    /// Whether evaluating it may meet a fault.
    pub fn is_partial(&self) -> bool {
        self.any(&|part| matches!(part, Self::Present(..)))
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.operands().into_iter().for_each(|operand| operand.visit(visitor));
    }

    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(all) => all.iter().flat_map(Self::conjuncts).collect(),
            Self::Truth(true) => Vec::new(),
            other => vec![other],
        }
    }
}

/// What to say if a value is missing. All are equal, so that a term is the same wherever it stands.
#[derive(Clone, Debug)]
pub(crate) struct Fault(pub Arc<Diagnostic>);

impl PartialEq for Fault {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListOperator {
    Join,
    Take,
    Drop,
    Without,
    Has,
    /// Null past either end.
    Item,
}

/// What a use case returns.
#[derive(Clone)]
pub(crate) enum Answer {
    Value(Expr, DataType),
    /// Text that belongs to no type.
    Text(String),
    Record(Vec<(String, Answer)>),
    /// An item for each binding that meets the condition, in any order.
    Set(Vec<Binder>, Expr, Box<Answer>),
    /// Unlike those of an `Expr`, its branches may differ in type.
    If(Expr, Box<[Answer; 2]>),
}

impl Answer {
    /// Visits every expression in it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        match self {
            Self::Value(expr, _) => expr.visit(visitor),
            Self::Text(_) => {}
            Self::Record(fields) => fields.iter().for_each(|(_, field)| field.visit(visitor)),
            Self::Set(_, condition, item) => {
                condition.visit(visitor);
                item.visit(visitor);
            }
            Self::If(condition, branches) => {
                condition.visit(visitor);
                branches.iter().for_each(|branch| branch.visit(visitor));
            }
        }
    }
}

#[derive(Clone)]
pub(crate) enum Effect {
    Write {
        table: usize,
        arguments: Vec<Expr>,
        value: Expr,
        place: Box<Place>,
    },
    /// The effects if the condition holds, and those if it does not.
    If(Expr, [Vec<Effect>; 2]),
    ForAll(Vec<Binder>, Vec<Effect>),
}

impl Effect {
    /// Visits every expression in it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        match self {
            Self::Write { arguments, value, .. } => {
                arguments.iter().chain([value]).for_each(|e| e.visit(visitor))
            }
            Self::If(condition, branches) => {
                condition.visit(visitor);
                branches.iter().flatten().for_each(|effect| effect.visit(visitor));
            }
            Self::ForAll(_, inner) => inner.iter().for_each(|effect| effect.visit(visitor)),
        }
    }
}
