//! FEEL's simple values, and how suites hold them.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::{BigDecimal, ToPrimitive};
use specwalk_core::Value;
use specwalk_logic::Relation;

pub use crate::kind::Kind;
use crate::{decimal, temporal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Null,
    Boolean(bool),
    Text(String),
    /// Months count months. The other temporal kinds count seconds, dates from 1970.
    Quantity(Kind, BigDecimal),
}

impl Scalar {
    pub fn number(amount: impl Into<BigDecimal>) -> Self {
        Self::Quantity(Kind::Number, amount.into())
    }

    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Null => None,
            Self::Boolean(_) => Some(Kind::Boolean),
            Self::Text(_) => Some(Kind::Text),
            Self::Quantity(kind, _) => Some(*kind),
        }
    }

    pub fn amount(&self) -> Option<&BigDecimal> {
        if let Self::Quantity(_, amount) = self { Some(amount) } else { None }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Self::Boolean(truth) = self { Some(*truth) } else { None }
    }

    /// `None` if either is null.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            (Self::Quantity(_, a), Self::Quantity(_, b)) => Some(a.cmp(b)),
            _ => None,
        }
    }

    /// Null equals only null, and has no order.
    pub fn compare(&self, relation: Relation, other: &Self) -> Option<bool> {
        match relation {
            Relation::Equal => Some(self == other),
            Relation::Unequal => Some(self != other),
            _ => self.order(other).map(|order| relation.allows(order)),
        }
    }

    /// Reads a value as XML Schema writes it.
    pub fn parse(kind: Kind, text: &str) -> Option<Self> {
        match (kind, text.trim()) {
            (Kind::Text, _) => Some(Self::Text(text.to_owned())),
            (Kind::Boolean, word) => match word.to_ascii_lowercase().as_str() {
                "true" | "1" => Some(Self::Boolean(true)),
                "false" | "0" => Some(Self::Boolean(false)),
                _ => None,
            },
            (Kind::Number, digits) => decimal::parse(digits).map(Self::number),
            (_, text) => temporal::parse(kind, text).map(|amount| Self::Quantity(kind, amount)),
        }
    }

    /// A string may hold any kind, as in a sheet, or a number with more digits than JSON carries.
    pub fn from_value(kind: Kind, value: &Value) -> Option<Self> {
        match (value, kind) {
            (Value::Null, _) => Some(Self::Null),
            (Value::Bool(truth), Kind::Boolean) => Some(Self::Boolean(*truth)),
            (Value::Number(number), Kind::Number) => Self::parse(kind, &number.to_string()),
            (Value::String(text), _) => Self::parse(kind, text),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(truth) => (*truth).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Quantity(Kind::Number, amount) => {
                let whole = amount.is_integer().then(|| amount.to_i64()).flatten();
                let text = || amount.to_plain_string();
                let float = || text().parse::<f64>().ok().filter(|float| float.is_finite());
                whole
                    .map(Value::from)
                    .or_else(|| float().map(Value::from))
                    .unwrap_or_else(|| text().into())
            }
            Self::Quantity(kind, amount) => temporal::show(*kind, amount).into(),
        }
    }

    /// As [`to_value`](Self::to_value), but a number that JSON would round becomes a string.
    pub fn to_exact_value(&self) -> Value {
        let value = self.to_value();
        match self {
            Self::Quantity(Kind::Number, amount)
                if Self::from_value(Kind::Number, &value).as_ref() != Some(self) =>
            {
                amount.to_plain_string().into()
            }
            _ => value,
        }
    }
}

impl From<Option<bool>> for Scalar {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Boolean)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Quantity(Kind::Number, amount) => f.write_str(&amount.to_plain_string()),
            Self::Quantity(kind, amount) => f.write_str(&temporal::show(*kind, amount)),
            _ => write!(f, "{}", self.to_value()),
        }
    }
}
