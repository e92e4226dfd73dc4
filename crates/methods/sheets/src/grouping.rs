//! Which rows make one test.

use specwalk_core::names::fold;
use specwalk_core::{Diagnostic, Test};

use crate::marks;
use crate::rows::Entry;
use crate::variable::Shape;

/// Where rows are steps, a test starts at each new name and at each row with an old state. A test
/// with no name is called after its first row, or after the file if it is the file's one trace.
pub fn tests(entries: Vec<Entry>, shape: Shape, stem: &str) -> Vec<Test> {
    let has_state = !matches!(shape, Shape::Tests(_));
    let mut tests: Vec<Test> = Vec::new();
    let (mut heading, mut last_time) = (String::new(), None);
    for Entry { number, mut name, given, time, mut step, is_step, judgement, .. } in entries {
        // A name on a row of its own heads the steps below it, unless they have theirs.
        if !is_step {
            if has_state && !name.is_empty() {
                heading = name;
            }
            continue;
        }
        let above = std::mem::take(&mut heading);
        if name.is_empty() {
            name = above;
        }
        let goes_on = |last: &Test| given.is_empty() && (name.is_empty() || name == last.name);
        if has_state && let Some(test) = tests.last_mut().filter(|last| goes_on(last)) {
            if time.zip(last_time).is_some_and(|(now, before)| now < before) {
                step.reading = Some(TIME_GOES_BACK.into());
            }
            test.steps.push(step);
        } else {
            if name.is_empty() {
                let is_trace = has_state && given.is_empty();
                name = if is_trace { stem.to_owned() } else { format!("row {number}") };
            }
            let mut test = Test { name, given, place: step.place.clone(), ..Test::default() };
            if matches!(shape, Shape::Steps(_)) && step.reading.is_none() {
                step.reading = Some(why_it_starts(&test, tests.last()).into());
            }
            if has_state && test.given.is_empty() {
                test.notices.extend(tests.last().and_then(|last| near_namesake(&test, last)));
            }
            test.steps.push(step);
            tests.push(test);
        }
        if let (Some(test), Some(judgement)) = (tests.last_mut(), judgement) {
            marks::record(test, judgement);
        }
        last_time = time;
    }
    tests
}

const TIME_GOES_BACK: &str =
    "the time goes back in this row, but only a new name in a column `test` starts a new test";

/// Where tests part is easy to miss, so an error in a test's first step tells of it.
fn why_it_starts(test: &Test, previous: Option<&Test>) -> String {
    let start = "a new test starts in this row, from the initial state";
    match previous {
        _ if !test.given.is_empty() => format!("{start} with the given values"),
        Some(previous) => format!("{start}, since `{}` is not `{}`", test.name, previous.name),
        None => start.to_owned(),
    }
}

/// A slip in a name splits a test, and the second half may well agree with the model.
fn near_namesake(test: &Test, previous: &Test) -> Option<Diagnostic> {
    let loosely = |test: &Test| fold(test.name.trim_end_matches('.'));
    (loosely(test) == loosely(previous)).then(|| {
        let message = why_it_starts(test, Some(previous));
        Diagnostic::warning("split-test", message).at(test.place.as_deref().cloned())
    })
}
