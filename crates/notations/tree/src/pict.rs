//! PICT's models and its command.

mod command;
mod constraints;
mod model;

pub use command::{Failure, Output, Request, Strength, run};
pub(crate) use model::parse;

/// The marks of a model, which PICT's options can change.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    pub value_separator: char,
    pub alias_separator: char,
    pub negative_prefix: char,
    pub case_sensitive: bool,
}

impl Default for Syntax {
    fn default() -> Self {
        Self {
            value_separator: ',',
            alias_separator: '|',
            negative_prefix: '~',
            case_sensitive: false,
        }
    }
}

impl Syntax {
    /// The form in which names are compared.
    fn key(self, name: &str) -> String {
        if self.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }
}

/// A number as C++ streams read one, which `inf` and `nan` are not.
fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
