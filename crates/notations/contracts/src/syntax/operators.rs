//! The words of the language that the syntax tree and the checked model share.

use specwalk_core::Value;
pub(crate) use specwalk_logic::Relation as Comparison;

/// Who gives a parameter its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Sent,
    /// The test picks the entity, and the system gives it an id.
    New,
    /// The system picks any value for which the precondition holds.
    Out,
}

pub(crate) const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Equal, Unequal, Less, AtLeast, Greater, AtMost]
};

pub(crate) fn sign_of(comparison: Comparison) -> &'static str {
    if comparison == Comparison::Unequal { "/=" } else { comparison.symbol() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Min,
    Max,
}

impl Arithmetic {
    pub fn sign(self) -> &'static str {
        ["+", "-", "*", "/", "mod", "min", "max"][self as usize]
    }

    /// The resolver has made sure that no divisor can be zero, but a mutant's state can leave its range.
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a.checked_div(b).unwrap_or(0),
            Self::Modulo => a.checked_rem(b).unwrap_or(0),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Forall,
    Exists,
    Count,
    Sum,
}

impl Quantifier {
    pub const ALL: [Self; 4] = [Self::Forall, Self::Exists, Self::Count, Self::Sum];

    pub fn word(self) -> &'static str {
        ["forall", "exists", "count", "sum"][self as usize]
    }
}

/// A member's name or a refusal's, as the system knows it: text loses its quotes.
pub(crate) fn unquoted(name: &str) -> String {
    match name.starts_with('"').then(|| name.parse()) {
        Some(Ok(Value::String(text))) => text,
        _ => name.to_owned(),
    }
}
