//! The types of variables, and their values as people and JSON write them.

use std::fmt;
use std::sync::Arc;

use specwalk_core::{Value, names};
use specwalk_logic::decimal::{Ratio, Resolution};

/// The integers `low..=high`, and what they stand for.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    pub form: Form,
    pub low: i64,
    pub high: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Bool,
    Values(Arc<[String]>),
    /// `decimal` numbers divide exactly, and the others as integers.
    Number {
        resolution: Resolution,
        decimal: bool,
    },
}

impl Domain {
    pub const BOOL: Self = Self { form: Form::Bool, low: 0, high: 1 };

    pub fn integers(low: i64, high: i64) -> Self {
        Self { form: Form::Number { resolution: Resolution::WHOLE, decimal: false }, low, high }
    }

    pub fn values(values: Arc<[String]>) -> Self {
        Self { low: 0, high: values.len() as i64 - 1, form: Form::Values(values) }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.form, Form::Number { .. })
    }

    pub fn size(&self) -> u128 {
        u128::from(self.high.abs_diff(self.low)) + 1
    }

    pub fn interval(&self) -> (i128, i128) {
        (self.low.into(), self.high.into())
    }

    pub fn contains(&self, value: i128) -> bool {
        (self.low.into()..=self.high.into()).contains(&value)
    }

    pub fn clamp(&self, value: i128) -> i64 {
        value.clamp(self.low.into(), self.high.into()) as i64
    }

    /// False, the first value, or the number nearest to zero.
    pub fn neutral(&self) -> i64 {
        self.clamp(0)
    }

    /// A number may be out of range.
    pub fn to_value(&self, value: impl Into<i128>) -> Value {
        let value = value.into();
        match &self.form {
            Form::Bool => (value != 0).into(),
            Form::Values(values) => values[value as usize].as_str().into(),
            Form::Number { resolution, .. } => resolution.to_value(value),
        }
    }

    pub fn show(&self, value: impl Into<i128>) -> String {
        match &self.form {
            Form::Number { resolution, .. } => resolution.value(value.into()).to_string(),
            _ => specwalk_core::show_value(&self.to_value(value)),
        }
    }

    /// Letter case counts only where it tells two values apart, and a truth value may be 0 or 1.
    pub fn read(&self, value: &Value) -> Option<i64> {
        let count = match (&self.form, value) {
            (Form::Bool, Value::Bool(value)) => (*value).into(),
            (Form::Bool, Value::String(text)) => match names::fold(text).as_str() {
                "true" | "t" | "yes" | "1" => 1,
                "false" | "f" | "no" | "0" => 0,
                _ => return None,
            },
            (Form::Bool, _) => Resolution::WHOLE.count(Ratio::from_value(value)?)?,
            (Form::Values(values), Value::String(text)) => {
                let mut alike =
                    (0..values.len()).filter(|&i| names::fold(&values[i]) == names::fold(text));
                let exact = values.iter().position(|value| value == text);
                exact.or_else(|| alike.next().xor(alike.next()))? as i128
            }
            (Form::Values(_), _) => return None,
            (Form::Number { resolution, .. }, Value::String(text)) => {
                resolution.count(Ratio::parse(text)?)?
            }
            (Form::Number { resolution, .. }, _) => resolution.count(Ratio::from_value(value)?)?,
        };
        self.contains(count).then_some(count as i64)
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.form {
            Form::Bool => write!(f, "bool"),
            Form::Values(values) => write!(f, "{{{}}}", values.join(", ")),
            Form::Number { resolution, .. } => {
                write!(f, "{}..{}", self.show(self.low), self.show(self.high))?;
                if *resolution == Resolution::WHOLE {
                    Ok(())
                } else {
                    write!(f, " step {}", resolution.step())
                }
            }
        }
    }
}
