//! The types of FEEL's simple values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Text,
    Number,
    Date,
    Time,
    DateTime,
    /// A days and time duration.
    Duration,
    /// A years and months duration.
    Months,
}

impl Kind {
    pub fn is_quantity(self) -> bool {
        !matches!(self, Self::Boolean | Self::Text)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Boolean => "boolean",
            Self::Text => "string",
            Self::Number => "number",
            Self::Date => "date",
            Self::Time => "time",
            Self::DateTime => "date and time",
            Self::Duration => "days and time duration",
            Self::Months => "years and months duration",
        })
    }
}
