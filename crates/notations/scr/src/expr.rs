//! Checked expressions over an old and a new state. Every value is an integer: a truth value is 0
//! or 1, an enumeration counts its values, and a decimal counts its resolution.

use std::sync::Arc;

use specwalk_logic::Relation;

pub use crate::syntax::Operator;

/// A variable's position among the declarations, and so in a state.
pub type VarId = usize;
pub type Interval = (i128, i128);

/// An expression about one state reads it as `New`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    Old,
    New,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(i128),
    Read(VarId, Time),
    Not(Arc<Expr>),
    And(Arc<[Expr]>),
    Or(Arc<[Expr]>),
    Compare(Arc<Comparison>),
    /// Division rounds toward zero, and a remainder has the sign of the dividend, as in C.
    Arithmetic(Operator, Arc<[Expr; 2]>),
    /// Its operand, or 1 in place of 0. That is a defect, but analysis goes on past it.
    Divisor(Arc<Expr>),
    If(Arc<[Expr; 3]>),
    /// `min` or `max`: the left operand if the comparison holds, and otherwise the right.
    Pick(Arc<Comparison>),
    /// The size of the left operand, which is compared with 0.
    Abs(Arc<Comparison>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub relation: Relation,
    pub left: Expr,
    pub right: Expr,
    /// Whether the operands are numbers, so that the comparison has a boundary.
    pub numeric: bool,
    /// The operands as the model spells them.
    pub words: [String; 2],
}

impl Comparison {
    pub fn with(&self, relation: Relation) -> Expr {
        Expr::Compare(Arc::new(Self { relation, ..self.clone() }))
    }

    pub fn difference(&self) -> Expr {
        Expr::arithmetic(Operator::Subtract, self.left.clone(), self.right.clone())
    }
}

impl Expr {
    pub const TRUE: Self = Self::Const(1);
    pub const FALSE: Self = Self::Const(0);

    pub fn negated(&self) -> Self {
        match self {
            Self::Const(value) => Self::Const((*value == 0).into()),
            Self::Not(inner) => (**inner).clone(),
            _ => Self::Not(Arc::new(self.clone())),
        }
    }

    pub fn literal(&self, value: bool) -> Self {
        if value { self.clone() } else { self.negated() }
    }

    pub fn and(all: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(all, Self::TRUE, Self::And)
    }

    pub fn or(all: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(all, Self::FALSE, Self::Or)
    }

    fn junction(
        all: impl IntoIterator<Item = Self>,
        unit: Self,
        make: fn(Arc<[Self]>) -> Self,
    ) -> Self {
        let all: Vec<Self> = all.into_iter().filter(|operand| *operand != unit).collect();
        match &all[..] {
            [] => unit,
            [only] | [only @ Self::Const(_), ..] => only.clone(),
            _ if all.iter().all(|operand| matches!(operand, Self::Const(_))) => unit.negated(),
            _ => make(all.into()),
        }
    }

    /// A comparison that the analysis makes for itself, and never shows.
    pub fn compare(relation: Relation, left: Self, right: Self) -> Self {
        let words = Default::default();
        Self::Compare(Arc::new(Comparison { relation, left, right, numeric: false, words }))
    }

    /// `variable relation value` in the new state.
    pub fn bound(variable: VarId, relation: Relation, value: i64) -> Self {
        Self::compare(relation, Self::Read(variable, Time::New), Self::Const(value.into()))
    }

    pub fn arithmetic(operator: Operator, a: Self, b: Self) -> Self {
        match (operator, &a, &b) {
            // A saturated constant is left for the size check to find.
            (_, &Self::Const(x), &Self::Const(y))
                if x.max(y) < i128::MAX && x.min(y) > i128::MIN =>
            {
                Self::Const(operator.apply(x, y))
            }
            (Operator::Multiply, Self::Const(1), _) => b,
            (Operator::Multiply | Operator::Divide, _, Self::Const(1)) => a,
            _ => Self::Arithmetic(operator, Arc::new([a, b])),
        }
    }

    #[inline]
    pub fn holds(&self, old: &[i64], new: &[i64]) -> bool {
        match self {
            Self::Compare(c) => c.relation.holds(c.left.eval(old, new), c.right.eval(old, new)),
            _ => self.eval(old, new) != 0,
        }
    }

    /// Leaves and comparisons are most of any expression, so they are done without a call.
    #[inline]
    pub fn eval(&self, old: &[i64], new: &[i64]) -> i128 {
        match *self {
            Self::Const(value) => value,
            Self::Read(variable, Time::Old) => old[variable].into(),
            Self::Read(variable, Time::New) => new[variable].into(),
            _ => self.compute(old, new),
        }
    }

    fn compute(&self, old: &[i64], new: &[i64]) -> i128 {
        let of = |operand: &Self| operand.eval(old, new);
        match self {
            Self::Const(_) | Self::Read(..) => of(self),
            Self::Not(inner) => (!inner.holds(old, new)).into(),
            Self::And(all) => all.iter().all(|operand| operand.holds(old, new)).into(),
            Self::Or(all) => all.iter().any(|operand| operand.holds(old, new)).into(),
            Self::Compare(_) => self.holds(old, new).into(),
            Self::Arithmetic(operator, pair) => operator.apply(of(&pair[0]), of(&pair[1])),
            Self::Divisor(inner) => Some(of(inner)).filter(|&value| value != 0).unwrap_or(1),
            Self::If(parts) => of(&parts[if of(&parts[0]) != 0 { 1 } else { 2 }]),
            Self::Pick(c) => {
                let (left, right) = (of(&c.left), of(&c.right));
                if c.relation.holds(left, right) { left } else { right }
            }
            Self::Abs(c) => of(&c.left).saturating_abs(),
        }
    }

    /// No value lies outside the result while the variables stay within `range`.
    pub fn bounds(&self, range: &impl Fn(VarId, Time) -> Interval) -> Interval {
        let of = |operand: &Self| operand.bounds(range);
        let hull = |x: Interval, y: Interval| (x.0.min(y.0), x.1.max(y.1));
        match self {
            Self::Const(value) => (*value, *value),
            Self::Read(variable, time) => range(*variable, *time),
            Self::Not(inner) => {
                let (low, high) = of(inner);
                (1 - high, 1 - low)
            }
            Self::And(all) => all.iter().map(of).fold((1, 1), |x, y| (x.0 & y.0, x.1 & y.1)),
            Self::Or(all) => all.iter().map(of).fold((0, 0), |x, y| (x.0 | y.0, x.1 | y.1)),
            Self::Compare(c) => {
                let (x, y) = (of(&c.left), of(&c.right));
                let signs = [(x.0 < y.1, -1), (x.0 <= y.1 && y.0 <= x.1, 0), (x.1 > y.0, 1)];
                let may = |wanted| {
                    signs.iter().any(|&(can, sign)| can && c.relation.holds(sign, 0) == wanted)
                };
                ((!may(false)).into(), may(true).into())
            }
            Self::Arithmetic(operator, pair) => {
                let (x, y) = (of(&pair[0]), of(&pair[1]));
                let size = |(low, high): Interval| low.saturating_abs().max(high.saturating_abs());
                match operator {
                    Operator::Remainder => (x.0.clamp(-size(y), 0), x.1.clamp(0, size(y))),
                    Operator::Divide if y.0 <= 0 && 0 <= y.1 => (-size(x), size(x)),
                    _ => [(x.0, y.0), (x.0, y.1), (x.1, y.0), (x.1, y.1)]
                        .into_iter()
                        .map(|(a, b)| operator.apply(a, b))
                        .fold((i128::MAX, i128::MIN), |all, corner| hull(all, (corner, corner))),
                }
            }
            Self::Divisor(inner) => match of(inner) {
                (low, high) if low <= 0 && 0 <= high => (low, high.max(1)),
                apart => apart,
            },
            Self::If(parts) => match of(&parts[0]) {
                (1, _) => of(&parts[1]),
                (_, 0) => of(&parts[2]),
                _ => hull(of(&parts[1]), of(&parts[2])),
            },
            Self::Pick(c) => {
                let (x, y) = (of(&c.left), of(&c.right));
                let pick = |a, b| if c.relation.holds(a, b) { a } else { b };
                (pick(x.0, y.0), pick(x.1, y.1))
            }
            Self::Abs(c) => {
                let (low, high) = of(&c.left);
                (low.max(high.saturating_neg()).max(0), high.max(low.saturating_neg()))
            }
        }
    }

    pub fn operands(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        self.each_operand(|operand| all.push(operand));
        all
    }

    pub fn each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        match self {
            Self::Const(_) | Self::Read(..) => {}
            Self::Not(inner) | Self::Divisor(inner) => visit(inner),
            Self::And(all) | Self::Or(all) => all.iter().for_each(visit),
            Self::Compare(c) | Self::Pick(c) | Self::Abs(c) => {
                [&c.left, &c.right].into_iter().for_each(visit)
            }
            Self::Arithmetic(_, pair) => pair.iter().for_each(visit),
            Self::If(parts) => parts.iter().for_each(visit),
        }
    }

    /// Itself and all of its parts, from left to right.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            let start = pending.len();
            next.each_operand(|operand| pending.push(operand));
            pending[start..].reverse();
            Some(next)
        })
    }

    /// What it reads, from left to right, with repeats.
    pub fn reads(&self) -> impl Iterator<Item = (VarId, Time)> {
        self.parts().filter_map(|part| match *part {
            Self::Read(variable, time) => Some((variable, time)),
            _ => None,
        })
    }

    /// The same, with every variable read at `time`.
    pub fn at(&self, time: Time) -> Self {
        let compared = |c: &Comparison| {
            Arc::new(Comparison { left: c.left.at(time), right: c.right.at(time), ..c.clone() })
        };
        match self {
            Self::Const(_) => self.clone(),
            Self::Read(variable, _) => Self::Read(*variable, time),
            Self::Not(inner) => Self::Not(Arc::new(inner.at(time))),
            Self::Divisor(inner) => Self::Divisor(Arc::new(inner.at(time))),
            Self::And(all) => Self::And(all.iter().map(|part| part.at(time)).collect()),
            Self::Or(all) => Self::Or(all.iter().map(|part| part.at(time)).collect()),
            Self::Compare(c) => Self::Compare(compared(c)),
            Self::Pick(c) => Self::Pick(compared(c)),
            Self::Abs(c) => Self::Abs(compared(c)),
            Self::Arithmetic(operator, pair) => {
                Self::Arithmetic(*operator, Arc::new(pair.each_ref().map(|part| part.at(time))))
            }
            Self::If(parts) => Self::If(Arc::new(parts.each_ref().map(|part| part.at(time)))),
        }
    }

    /// The conditions that must all hold for it to.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self {
            Self::And(all) => all.iter().flat_map(Self::conjuncts).collect(),
            Self::Not(inner) => match &**inner {
                Self::Or(all) => all.iter().flat_map(|one| one.negated().conjuncts()).collect(),
                _ => vec![self.clone()],
            },
            Self::Const(1) => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    /// Whether it is plainly false in a step that changes nothing that it reads, as an event is.
    pub fn needs_change(&self) -> bool {
        match self {
            Self::Const(value) => *value == 0,
            Self::Or(all) => all.iter().all(Self::needs_change),
            Self::And(all) => {
                all.iter().any(Self::needs_change)
                    || all.windows(2).any(|pair| pair[0].is_like(&pair[1].negated()))
            }
            Self::Compare(c) => !c.relation.holds(0, 0) && c.left.is_like(&c.right),
            _ => false,
        }
    }

    /// Whether they differ only in when they read their variables, and in their words.
    fn is_like(&self, other: &Self) -> bool {
        let is_alike_on_top = match (self, other) {
            (Self::Const(a), Self::Const(b)) => a == b,
            (Self::Read(a, _), Self::Read(b, _)) => a == b,
            (Self::Compare(a), Self::Compare(b)) | (Self::Pick(a), Self::Pick(b)) => {
                a.relation == b.relation
            }
            (Self::Arithmetic(a, _), Self::Arithmetic(b, _)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        };
        let (mine, theirs) = (self.operands(), other.operands());
        is_alike_on_top
            && mine.len() == theirs.len()
            && mine.iter().zip(theirs).all(|(a, b)| a.is_like(b))
    }

    /// Holds where evaluating it divides by zero. `and`, `or` and `if` evaluate only what they
    /// need, from the left.
    pub fn divides_by_zero(&self) -> Self {
        let after = |reached: Self, part: &Self| match part.divides_by_zero() {
            Self::Const(0) => Self::FALSE,
            fault => Self::and([reached, fault]),
        };
        match self {
            _ if !self.parts().any(|part| matches!(part, Self::Divisor(_))) => Self::FALSE,
            Self::And(all) | Self::Or(all) => Self::or((0..all.len()).map(|index| {
                let goes_on = matches!(self, Self::And(_));
                after(Self::and(all[..index].iter().map(|e| e.literal(goes_on))), &all[index])
            })),
            Self::If(parts) => Self::or([
                parts[0].divides_by_zero(),
                after(parts[0].clone(), &parts[1]),
                after(parts[0].negated(), &parts[2]),
            ]),
            Self::Divisor(inner) => Self::or([
                inner.divides_by_zero(),
                Self::compare(Relation::Equal, (**inner).clone(), Self::Const(0)),
            ]),
            _ => Self::or(self.operands().into_iter().map(Self::divides_by_zero)),
        }
    }
}

impl Operator {
    /// Nothing saturates in a model that passed the size check.
    #[inline]
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Add => a.saturating_add(b),
            Self::Subtract => a.saturating_sub(b),
            Self::Multiply => a.saturating_mul(b),
            Self::Divide => a.checked_div(b).unwrap_or(a),
            Self::Remainder => a.checked_rem(b).unwrap_or(0),
        }
    }
}
