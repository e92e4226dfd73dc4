//! What every part of specwalk shares: source text, diagnostics, requirements, verdicts, suites
//! and budgets, and the [`Model`] interface through which the outputs see a notation.

mod diagnostic;
mod files;
mod log;
mod model;
mod monitor;
pub mod names;
mod notation;
mod options;
pub mod picture;
mod ramp;
mod report;
mod requirement;
mod shape;
pub mod sheet;
mod source;
mod suite;
mod suite_file;
mod test_result;
mod value;
pub mod xml;

pub use diagnostic::{Diagnostic, Error, Label, Result, Severity, Witness};
pub use files::{MAX_FILE, Reader, has_extension, write_atomically};
pub use log::{Concurrent, Line, Log, Race, TimedCall, Timeline};
pub use model::{Action, Choice, Input, Job, Machine, Model, Outcome, Question};
pub use monitor::{Grace, Monitor, Progress};
pub use notation::{Command, Criterion, Format, Notation, Setting};
pub use options::{Budget, Limit, Options, Settings};
pub use picture::Picture;
pub use ramp::Ramp;
pub use report::{Layout, Report, Row, Status, Summary, Table, Tally, stats};
pub use requirement::{GoalId, Requirement, Shown, Verdict, covered_by_step};
pub use shape::{Chosen, Shape, Shapes, Signature, VariableShape};
pub use source::{Place, Source};
pub use suite::{Call, Expect, Step, Test, drop_needless, name_tests};
pub use suite_file::{FORMAT, MAX_CALLS, json_error, parse_suite};
pub use test_result::{Difference, Failure, Results, TestResult, Traffic};
pub use value::{Value, Values, same_value, show_value};

/// The name of what a step returns. Unlike the state, it does not last beyond the step.
pub const RESULT: &str = "result";

/// The deepest nesting of brackets, blocks or elements that any reader accepts.
pub const MAX_NESTING: usize = 200;
