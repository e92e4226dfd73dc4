//! Typed expressions, and exact arithmetic on them. A number is a fraction of two integer
//! expressions, so nothing is rounded until a result is stored.

use std::sync::Arc;

use specwalk_logic::Relation;
use specwalk_logic::decimal::{Ratio, Resolution, gcd};

use crate::expr::{Comparison, Expr, Operator};

#[derive(Clone, Debug)]
pub struct Number {
    pub top: Expr,
    /// Always positive. It is a constant unless a decimal was divided by a variable.
    pub bottom: Expr,
    pub decimal: bool,
    /// Whether it comes of dividing integers, with nothing to say that the fraction should be lost.
    pub truncated: bool,
}

/// An expression with its type.
#[derive(Clone, Debug)]
pub enum Typed {
    Truth(Expr),
    Value(Expr, Arc<[String]>),
    Number(Number),
}

impl Typed {
    pub fn kind(&self) -> String {
        match self {
            Self::Truth(_) => "a truth value".to_owned(),
            Self::Value(_, values) => format!("one of {{{}}}", values.join(", ")),
            Self::Number(number) if number.decimal => "a decimal".to_owned(),
            Self::Number(_) => "an integer".to_owned(),
        }
    }

    pub fn values(&self) -> Option<&Arc<[String]>> {
        if let Self::Value(_, values) = self { Some(values) } else { None }
    }
}

pub struct Constant {
    pub value: Typed,
    /// The most decimal places that it was written with.
    pub places: u32,
}

fn times(a: &Expr, b: &Expr) -> Expr {
    Expr::arithmetic(Operator::Multiply, a.clone(), b.clone())
}

fn divisor(operand: Expr) -> Expr {
    match operand {
        Expr::Const(value) if value != 0 => operand,
        _ => Expr::Divisor(Arc::new(operand)),
    }
}

impl Number {
    pub fn constant(value: Ratio, decimal: bool) -> Self {
        let (top, bottom) = (Expr::Const(value.numerator()), Expr::Const(value.denominator()));
        Self { top, bottom, decimal, truncated: false }
    }

    pub fn zero() -> Self {
        Self { top: Expr::Const(0), bottom: Expr::Const(1), decimal: false, truncated: false }
    }

    /// The number that is `count` steps of `resolution`.
    pub fn steps(count: &Expr, resolution: Resolution, decimal: bool) -> Self {
        let step = Self::constant(resolution.step(), decimal);
        Self { top: times(count, &step.top), ..step }
    }

    /// How many whole steps of `resolution` it holds, rounding toward zero.
    pub fn count(&self, resolution: Resolution) -> Expr {
        let (top, step, _) = self.aligned(&Self::constant(resolution.step(), true));
        Expr::arithmetic(Operator::Divide, top, step)
    }

    /// The numerators of both over one denominator, and that denominator.
    pub fn aligned(&self, other: &Self) -> (Expr, Expr, Expr) {
        let (mine, theirs) = match (&self.bottom, &other.bottom) {
            (&Expr::Const(a), &Expr::Const(b)) => {
                (Expr::Const(b / gcd(a, b)), Expr::Const(a / gcd(a, b)))
            }
            _ => (other.bottom.clone(), self.bottom.clone()),
        };
        (times(&self.top, &mine), times(&other.top, &theirs), times(&self.bottom, &mine))
    }

    pub fn apply(&self, operator: Operator, other: &Self) -> Self {
        let decimal = self.decimal || other.decimal;
        let (a, b, common) = self.aligned(other);
        let is_exact =
            matches!((&a, &b), (Expr::Const(a), Expr::Const(b)) if a.checked_rem(*b) == Some(0));
        let truncated = match operator {
            // Digits are taken so, as in `x / 10 mod 10`.
            Operator::Remainder => false,
            Operator::Divide if !decimal && !is_exact => true,
            _ => self.truncated || other.truncated,
        };
        let (top, bottom) = match operator {
            Operator::Add | Operator::Subtract => (Expr::arithmetic(operator, a, b), common),
            Operator::Multiply => {
                (times(&self.top, &other.top), times(&self.bottom, &other.bottom))
            }
            Operator::Divide if decimal => match divisor(b) {
                Expr::Const(b) => {
                    (times(&a, &Expr::Const(b.signum())), Expr::Const(b.saturating_abs()))
                }
                b => {
                    let positive = Expr::compare(Relation::AtLeast, b.clone(), Expr::Const(0));
                    let sign = Expr::If(Arc::new([positive, Expr::Const(1), Expr::Const(-1)]));
                    (times(&a, &sign), times(&b, &sign))
                }
            },
            Operator::Divide | Operator::Remainder => {
                (Expr::arithmetic(operator, a, divisor(b)), common)
            }
        };
        Self { top, bottom, decimal, truncated }
    }

    /// The comparison of both, and the denominator of its operands.
    pub fn compare(
        &self,
        relation: Relation,
        other: &Self,
        words: [String; 2],
    ) -> (Arc<Comparison>, Expr) {
        let (left, right, bottom) = self.aligned(other);
        (Arc::new(Comparison { relation, left, right, numeric: true, words }), bottom)
    }

    /// `abs`, `trunc`, `min` or `max` of operands that come with their words.
    pub fn function(name: &str, mut operands: Vec<(Self, String)>) -> Self {
        let (first, words) = operands.remove(0);
        let relation = match name {
            "trunc" => {
                return Self::steps(&first.count(Resolution::WHOLE), Resolution::WHOLE, false);
            }
            "abs" => {
                let (sign, bottom) =
                    first.compare(Relation::AtLeast, &Self::zero(), [words, "0".into()]);
                return Self { top: Expr::Abs(sign), bottom, ..first };
            }
            "min" => Relation::AtMost,
            _ => Relation::AtLeast,
        };
        let pick = |(a, left): (Self, String), (b, right): (Self, String)| {
            let words = format!("{name}({left}, {right})");
            let (comparison, bottom) = a.compare(relation, &b, [left, right]);
            let (decimal, truncated) = (a.decimal || b.decimal, a.truncated || b.truncated);
            (Self { top: Expr::Pick(comparison), bottom, decimal, truncated }, words)
        };
        operands.into_iter().fold((first, words), pick).0
    }
}
