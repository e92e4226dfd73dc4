//! What a manual tester filled in: a status, and the actual results.

use specwalk_core::names::fold;
use specwalk_core::sheet::Cell;
use specwalk_core::{
    Diagnostic, Difference, Failure, Place, Result, Step, Test, TestResult, Values, same_value,
    show_value,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Passed,
    Failed,
    NotRun,
}

const WORDS: &[(Status, &[&str])] = &[
    (Status::Passed, &["pass", "passed", "ok", "success", "as expected", "✓", "✔", "✅"]),
    (Status::Failed, &["fail", "failed", "failure", "not ok", "nok", "ko", "✗", "✘", "❌"]),
    (Status::NotRun, &["not run", "no run", "not executed", "unexecuted", "not tested"]),
    (Status::NotRun, &["untested", "blocked", "skip", "skipped", "pending", "todo", "to do"]),
    (Status::NotRun, &["not started", "in progress", "retest", "not applicable"]),
];

impl Status {
    pub fn of(text: &str) -> Option<Self> {
        let word = fold(&text.replace(['_', '-', '.', '\u{fe0f}'], " "));
        WORDS.iter().find(|(_, words)| words.contains(&word.as_str())).map(|(status, _)| *status)
    }

    pub fn read(cell: Cell) -> Result<Self> {
        Self::of(cell.text()).ok_or_else(|| {
            Diagnostic::error("value", format!("`{}` is no test's status", cell.text()))
                .at(cell.place())
                .help("use `passed`, `failed` or `not run`, or head the column `note`")
                .into()
        })
    }
}

/// What one row says of how it went.
#[derive(Default)]
pub struct Marks {
    pub statuses: Vec<Status>,
    pub actual: Values,
    /// An actual result in the tester's own words, which nothing can be compared with.
    pub description: Option<(String, Place)>,
}

/// How one step went.
pub struct Judgement {
    status: Status,
    differences: Vec<Difference>,
    description: Option<String>,
}

impl Marks {
    /// The worst that the row says. Actual values alone pass it, if they are the expected ones. One
    /// of which the row expects nothing becomes its expectation, so that the model judges it.
    pub fn judge(self, step: &mut Step) -> Result<Judgement> {
        let has_values = !self.actual.is_empty();
        let mut differences = Vec::new();
        for (name, observed) in self.actual {
            match step.expect.values.get(&name).cloned() {
                Some(expected) if same_value(&expected, &observed) => {}
                Some(expected) => differences.push(Difference { name, expected, observed }),
                None => {
                    step.reading = Some(format!("`{name}` is an actual result").into());
                    step.expect.values.insert(name, observed);
                }
            }
        }
        let status = if !differences.is_empty() || self.statuses.contains(&Status::Failed) {
            Status::Failed
        } else if self.statuses.contains(&Status::NotRun) {
            Status::NotRun
        } else if has_values || !self.statuses.is_empty() {
            Status::Passed
        } else if let Some((text, place)) = self.description {
            let message = format!("`{text}` does not say whether this step passed");
            let help = "write `passed` or `failed` in a column `status`";
            return Err(Diagnostic::error("value", message).at(place).help(help).into());
        } else {
            Status::NotRun
        };
        Ok(Judgement { status, differences, description: self.description.map(|(text, _)| text) })
    }
}

/// Adds how its last step went to a test's result. As after `run`, the failure's step is the first
/// that did not pass, and `Error` means that the test was not carried out.
pub fn record(test: &mut Test, judgement: Judgement) {
    let Judgement { status, differences, description } = judgement;
    let step = test.steps.len();
    let (result, message) = match status {
        Status::Passed => {
            test.result.get_or_insert(TestResult::Passed);
            return;
        }
        Status::NotRun if test.failure.is_some() => return,
        Status::Failed if test.result == Some(TestResult::Failed) => return,
        Status::NotRun => (TestResult::Error, format!("step {step} was not run")),
        Status::Failed => {
            let differs = differences.iter().map(|Difference { name, expected, observed }| {
                format!("`{name}` was {}, not {}", show_value(observed), show_value(expected))
            });
            let causes: Vec<String> = differs.chain(description).collect();
            let colon = if causes.is_empty() { "" } else { ": " };
            (TestResult::Failed, format!("step {step} failed{colon}{}", causes.join("; ")))
        }
    };
    let place = test.place_of(step - 1).cloned();
    let step = test.failure.as_ref().map_or(step, |earlier| earlier.step);
    test.result = Some(result);
    test.failure =
        Some(Box::new(Failure { step, message, differences, place, ..Failure::default() }));
}
