//! JavaScript's primitive values and its operators on them.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use specwalk_core::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Js {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Not,
    Plus,
    Minus,
    Abs,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Identical,
}

/// Text that doubles at each step would fill the memory in thirty.
pub(crate) const MAX_TEXT: usize = 100_000;

impl Js {
    pub fn is_true(&self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            other => other.number() != 0.0 && !other.number().is_nan(),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Undefined => f64::NAN,
            Self::Null => 0.0,
            Self::Bool(flag) => f64::from(u8::from(*flag)),
            Self::Number(number) => *number,
            Self::Text(text) => read_number(text.trim()),
        }
    }

    /// Equality in which `NaN` is itself, and `0` is not `-0`.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => {
                a.total_cmp(b).is_eq() || a.is_nan() && b.is_nan()
            }
            _ => self == other,
        }
    }

    pub fn unary(&self, operator: Unary) -> Self {
        Self::Number(match operator {
            Unary::Not => return Self::Bool(!self.is_true()),
            Unary::Plus => self.number(),
            Unary::Minus => -self.number(),
            Unary::Abs => self.number().abs(),
            Unary::Floor => self.number().floor(),
            Unary::Ceil => self.number().ceil(),
        })
    }

    /// `None` if the result is text of more than [`MAX_TEXT`] bytes.
    pub fn binary(&self, operator: Binary, other: &Self) -> Option<Self> {
        let (a, b) = (self.number(), other.number());
        let order = match (self, other) {
            (Self::Text(a), Self::Text(b)) => Some(a.encode_utf16().cmp(b.encode_utf16())),
            _ => a.partial_cmp(&b),
        };
        let is = |test: fn(Ordering) -> bool| Self::Bool(order.is_some_and(test));
        let nullish = [self, other].map(|value| matches!(value, Self::Undefined | Self::Null));
        Some(match operator {
            Binary::Add if matches!((self, other), (Self::Text(_), _) | (_, Self::Text(_))) => {
                let joined = Some(format!("{self}{other}")).filter(|text| text.len() <= MAX_TEXT);
                Self::Text(joined?.into())
            }
            Binary::Add => Self::Number(a + b),
            Binary::Sub => Self::Number(a - b),
            Binary::Mul => Self::Number(a * b),
            Binary::Div => Self::Number(a / b),
            Binary::Rem => Self::Number(a % b),
            Binary::Min | Binary::Max if a.is_nan() || b.is_nan() => Self::Number(f64::NAN),
            Binary::Min => Self::Number(a.min(b)),
            Binary::Max => Self::Number(a.max(b)),
            Binary::Less => is(Ordering::is_lt),
            Binary::AtMost => is(Ordering::is_le),
            Binary::Greater => is(Ordering::is_gt),
            Binary::AtLeast => is(Ordering::is_ge),
            Binary::Equal if nullish.contains(&true) => Self::Bool(nullish == [true; 2]),
            Binary::Equal => is(Ordering::is_eq),
            Binary::Identical => Self::Bool(self == other),
        })
    }

    pub fn json(&self) -> Value {
        match *self {
            Self::Undefined | Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Number(n) if n.fract() == 0.0 && n.abs() < 1e18 => (n as i64).into(),
            Self::Number(n) if n.is_finite() => n.into(),
            _ => self.to_string().into(),
        }
    }
}

pub(super) fn read_number(text: &str) -> f64 {
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let (head, digits) = text.split_at_checked(2)?;
        head.eq_ignore_ascii_case(prefix).then(|| u128::from_str_radix(digits, radix))
    });
    let is_decimal = text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte));
    match radix {
        Some(number) => number.map_or(f64::NAN, |number| number as f64),
        None if text.is_empty() => 0.0,
        None if is_decimal || text.ends_with("Infinity") => text.parse().unwrap_or(f64::NAN),
        None => f64::NAN,
    }
}

impl fmt::Display for Js {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Undefined => f.write_str("undefined"),
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Text(ref text) => f.write_str(text),
            Self::Number(0.0) => f.write_str("0"),
            Self::Number(n) if n.is_infinite() => {
                write!(f, "{}Infinity", if n < 0.0 { "-" } else { "" })
            }
            Self::Number(n) if n.abs() >= 1e21 => f.write_str(&format!("{n:e}").replace('e', "e+")),
            Self::Number(n) if n.abs() < 1e-6 => write!(f, "{n:e}"),
            Self::Number(n) => write!(f, "{n}"),
        }
    }
}
