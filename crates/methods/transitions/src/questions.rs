//! The questions that `check` and `path` ask of any transition system, and the words of the answers.
//!
//! Wherever an answer holds a run, the notation's interpreter must confirm it. If it does not,
//! that is specwalk's own bug, and no finding about the model.

use specwalk_core::{Diagnostic, Error, Place, Report, Requirement, Result};
use specwalk_coverage::{Answer, Path};
use specwalk_search::guarded::Move;

use crate::engine::{Engine, Reach};

/// A model that has been lowered to an [`Engine`].
pub trait Lowering<'a> {
    fn engine(&mut self) -> &mut Engine<'a>;

    /// Why a goal that is impossible is, in the model's words.
    fn reason(&mut self, goal: usize) -> String;

    /// What is known of a goal in the model, which may be more or less than in its program.
    fn reach(&mut self, goal: usize) -> Reach {
        self.engine().reach(goal)
    }
}

impl From<Reach> for Answer {
    fn from(reach: Reach) -> Self {
        match reach {
            Reach::Reached { .. } => Self::Found,
            Reach::Impossible => Self::Impossible,
            Reach::Undecided(limit) => Self::OutOfBudget(limit),
        }
    }
}

/// A finding unless `goal`, which is to reach `name`, has been met. `never` says of `name` that it
/// cannot be, and `run` is the notation's word for a run.
pub fn check_reached<'a>(
    model: &mut impl Lowering<'a>,
    goal: usize,
    code: &str,
    [name, never, run]: [&str; 3],
) -> Option<Diagnostic> {
    Some(match model.reach(goal) {
        Reach::Reached { .. } => return None,
        Reach::Impossible => {
            Diagnostic::warning(code, format!("`{name}` {never}")).help(model.reason(goal))
        }
        Reach::Undecided(limit) => {
            Diagnostic::undecided(code, format!("no {run} to `{name}` was found"))
                .help(limit.to_string())
        }
    })
}

/// The faults that `replay` meets on a short run to `goal`, if the goal has been met.
pub fn check_fault<'a, L: Lowering<'a>>(
    model: &mut L,
    goal: usize,
    replay: impl FnOnce(&L, &[Move]) -> Vec<Diagnostic>,
) -> Result<Vec<Diagnostic>> {
    let Some(moves) = model.engine().shortest(goal) else { return Ok(Vec::new()) };
    let faults = replay(model, &moves);
    if faults.is_empty() { Err(unconfirmed("a fault")) } else { Ok(faults) }
}

/// Reports on the invariant `text`, which `goal` is to break. `replay` gives the finding for a run
/// that does break it.
pub fn check_invariant<'a, L: Lowering<'a>>(
    model: &mut L,
    goal: usize,
    (text, place): (&str, Place),
    report: &mut Report,
    replay: impl FnOnce(&L, &[Move]) -> Option<Diagnostic>,
) -> Result<()> {
    let moves = model.engine().shortest(goal).unwrap_or_default();
    let finding = match model.reach(goal) {
        Reach::Reached { shortest } => {
            let error = replay(model, &moves).ok_or_else(|| unconfirmed("a counterexample"))?;
            if shortest { error } else { error.help("this run is not known to be the shortest") }
        }
        Reach::Undecided(limit) => {
            Diagnostic::undecided("invariant", format!("`{text}` was neither proved nor broken"))
                .help(limit.to_string())
        }
        Reach::Impossible => {
            let why = model.engine().justify(goal);
            report.notes.push(format!("the invariant `{text}` holds: {why}"));
            return Ok(());
        }
    };
    report.diagnostics.push(finding.at(place));
    Ok(())
}

/// The report of `path` to a goal that has been decided. `replay` says what the interpreter makes
/// of a run.
pub fn path<'a, L: Lowering<'a>>(
    model: &mut L,
    goal: usize,
    text: &str,
    replay: impl FnOnce(&L, &[Move]) -> Path,
) -> Result<Report> {
    let moves = model.engine().shortest(goal).unwrap_or_default();
    let reach = model.reach(goal);
    let found = match reach.clone() {
        Reach::Impossible => Path::Impossible { reason: model.reason(goal) },
        Reach::Undecided(limit) => Path::OutOfBudget(limit),
        Reach::Reached { .. } => replay(model, &moves),
    };
    let mut report = specwalk_coverage::path(Requirement::open("path", text, Vec::new()), found)?;
    if let Reach::Reached { shortest } = reach {
        report.stats.insert("shortest".to_owned(), shortest.into());
        if !shortest {
            let note = "this run was found by planning, and is not known to be the shortest";
            report.notes.push(note.to_owned());
        }
    }
    Ok(report)
}

fn unconfirmed(what: &str) -> Error {
    Error::bug(format!("the search found {what} that the interpreter does not confirm"))
}
