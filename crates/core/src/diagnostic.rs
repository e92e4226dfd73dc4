//! Messages about a model, a suite or the options.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Limit, Place, Step, Timeline, Values, names};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Unusable input, or a defect that was shown.
    Error,
    /// A defect that was neither shown nor ruled out.
    Undecided,
    Warning,
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Undecided => "undecided",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// One lower-case line in the modeller's words, with its place, its remedy and what shows it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name, such as `unknown-type`.
    pub code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Label>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Box<Timeline>>,
}

/// Another place that has a part in a diagnostic.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Label {
    pub place: Place,
    pub message: String,
}

/// What shows a defect.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Witness {
    /// The run from the initial state that leads there, where there is one.
    pub steps: Vec<Step>,
    /// The values that show it.
    pub values: Values,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &str, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: code.to_owned(),
            message: message.into(),
            place: None,
            related: Vec::new(),
            help: None,
            witness: None,
            timeline: None,
        }
    }

    pub fn error(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn undecided(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Undecided, code, message)
    }

    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn note(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = place.into();
        self
    }

    pub fn related(mut self, place: Place, message: impl Into<String>) -> Self {
        self.related.push(Label { place, message: message.into() });
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `name`.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        match names::closest(name, known) {
            Some(close) => self.help(format!("did you mean `{}`?", close.as_ref())),
            None => self,
        }
    }

    pub fn witness(mut self, witness: Witness) -> Self {
        self.witness = Some(witness);
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}: {}", self.severity, self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

/// Input or options that cannot be used. A defect in a usable model is not an `Error`: it is a
/// diagnostic in the [`Report`](crate::Report).
#[derive(Clone, Debug)]
pub struct Error(pub Vec<Diagnostic>);

const BUG: &str = "specwalk-bug";
const STOPPED: &str = "stopped";

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error that has no place, such as one in the options.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Diagnostic::error(code, message).into()
    }

    /// Two parts of specwalk disagree, such as an engine and the interpreter. No result is given.
    pub fn bug(message: impl Into<String>) -> Self {
        let help = "this is a bug in specwalk, not in the model; please report it with the model";
        Diagnostic::error(BUG, message).help(help).into()
    }

    /// The work was stopped so early that there is nothing to report on.
    pub fn stopped(limit: &Limit) -> Self {
        let message = "the work was stopped while the model was being prepared";
        Diagnostic::undecided(STOPPED, message).help(limit.to_string()).into()
    }

    pub fn is_stopped(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.code == STOPPED)
    }

    pub fn is_bug(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.code == BUG)
    }

    /// Fails with all of `diagnostics` if any is an error, and otherwise hands them back.
    pub fn on_errors(diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        if diagnostics.iter().any(|d| d.severity == Severity::Error) {
            return Err(Self(diagnostics));
        }
        Ok(diagnostics)
    }

    /// Gives `place` to the diagnostics that have none.
    pub fn or_at(mut self, place: Option<&Place>) -> Self {
        for diagnostic in self.0.iter_mut().filter(|d| d.place.is_none()) {
            diagnostic.place = place.cloned();
        }
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}
