//! Tests from tables of values: recorded traces, and vectors with their old state.

use std::path::Path;

use specwalk_core::sheet::{Cell, Row, is_remark, read_records};
use specwalk_core::{Diagnostic, Reader, Result, Step, Test, Value, names};
use specwalk_logic::decimal::Ratio;

use crate::expr::VarId;
use crate::interpreter::ACTION;
use crate::spec::Spec;

/// The headings of columns that count the steps.
const CLOCKS: &[&str] = &["step", "time", "timestamp", "date", "t", "tick", "cycle"];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Test,
    Given(VarId),
    /// An input, or an observed value.
    Value(VarId),
    Clock,
    Aside,
}

fn variable(spec: &Spec, name: &str) -> Option<VarId> {
    let folded = names::fold(name);
    let mut alike = (0..spec.variables.len()).filter(|&id| names::fold(spec.name(id)) == folded);
    spec.by_name.get(name).copied().or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

fn column(spec: &Spec, heading: &str) -> Option<Column> {
    let shown = names::visible(heading);
    let heading = shown.trim();
    if let Some(id) = variable(spec, heading.trim_end_matches('\'')) {
        return Some(Column::Value(id));
    }
    let (first, rest) = heading.split_once([' ', '_']).unwrap_or((heading, ""));
    match (names::fold(first).as_str(), variable(spec, rest.trim())) {
        ("given" | "old" | "", Some(id)) => Some(Column::Given(id)),
        ("expect" | "expected" | "new", Some(id)) => Some(Column::Value(id)),
        ("test" | "name", None) => Some(Column::Test),
        (first, None) if CLOCKS.contains(&first) => Some(Column::Clock),
        (first, None) if is_remark(first) => Some(Column::Aside),
        _ => None,
    }
}

/// A row is a step. A test starts at each new name, and at each row with an old state.
pub fn read(spec: &Spec, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
    let records = read_records(path, reader, |heading| column(spec, heading).is_some())?;
    let mut columns: Vec<(usize, Column)> = Vec::new();
    for cell in records.header().filled() {
        let Some(kind) = column(spec, cell.text()) else {
            let error = Diagnostic::error(
                "unknown-name",
                format!("the model has no variable `{}`", cell.text()),
            );
            let error = error.at(cell.place()).help("remove the column, or head it `note`");
            return Err(error.suggest(cell.text(), spec.variables.iter().map(|v| &v.name)).into());
        };
        if !matches!(kind, Column::Clock | Column::Aside)
            && columns.iter().any(|&(_, other)| other == kind)
        {
            let message = format!("`{}` repeats an earlier column", cell.text());
            return Err(Diagnostic::error("sheet", message).at(cell.place()).into());
        }
        columns.push((cell.column, kind));
    }
    let of_kind = |wanted: fn(Column) -> bool| -> Vec<usize> {
        columns.iter().filter(|&&(_, kind)| wanted(kind)).map(|&(at, _)| at).collect()
    };
    let named_in = of_kind(|kind| kind == Column::Test).pop();
    let clocks = of_kind(|kind| kind == Column::Clock);
    let variables = of_kind(|kind| matches!(kind, Column::Given(_) | Column::Value(_)));
    let is_value = |cell: Cell| match column(spec, records.header().cell(cell.column).text()) {
        Some(kind @ (Column::Given(id) | Column::Value(id))) => value(spec, id, cell, kind).is_ok(),
        _ => false,
    };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (mut tests, mut last_time): (Vec<Test>, Option<f64>) = (Vec::new(), None);
    for row in records.rows_without_totals(named_in, &variables, is_value) {
        let (mut test, mut step) = read_row(spec, row, &columns)?;
        let is_step = variables.iter().any(|&at| !row.cell(at).text().is_empty())
            || clocks.iter().any(|&at| is_time_stamp(row.cell(at).text()));
        let goes_on =
            |last: &Test| test.given.is_empty() && (test.name.is_empty() || test.name == last.name);
        // A name on a row of its own heads the rows below it, unless they have theirs.
        let heading = tests.pop_if(|last| last.steps.is_empty() && !goes_on(last));
        if !tests.last().is_some_and(goes_on) {
            if test.name.is_empty() {
                test.name = match heading {
                    Some(heading) if heading.name != stem => heading.name,
                    _ if test.given.is_empty() => stem.to_string(),
                    _ => format!("{stem}:{}", row.number()),
                };
            }
            tests.push(test);
        }
        let Some((test, earlier)) = tests.split_last_mut().filter(|_| is_step) else { continue };
        let time = clocks.first().and_then(|&at| row.cell(at).number().ok()??.parse().ok());
        let goes_back = time.zip(last_time).is_some_and(|(now, before)| now < before);
        step.reading = reading(test, earlier.last(), goes_back).map(String::into_boxed_str);
        test.steps.push(step);
        last_time = time;
    }
    tests.pop_if(|last| last.steps.is_empty());
    Ok(tests)
}

/// A row's name and old state, and its step.
fn read_row(spec: &Spec, row: Row, columns: &[(usize, Column)]) -> Result<(Test, Step)> {
    let place = Some(Box::new(row.place()));
    let mut test = Test { place: place.clone(), ..Test::default() };
    let mut step = Step { action: ACTION.to_owned(), place, ..Step::default() };
    for (cell, kind) in columns.iter().map(|&(at, kind)| (row.cell(at), kind)) {
        let (id, values) = match kind {
            _ if cell.text().is_empty() => continue,
            Column::Clock | Column::Aside => continue,
            Column::Test => {
                test.name = names::tidy(&names::visible(cell.text()));
                continue;
            }
            Column::Given(id) => (id, &mut test.given),
            Column::Value(id) if spec.is_input(id) => (id, &mut step.inputs),
            Column::Value(id) => (id, &mut step.expect.values),
        };
        values.insert(spec.name(id).to_owned(), value(spec, id, cell, kind)?);
    }
    Ok((test, step))
}

/// `12`, `0.5 ms`, `Jan 5 10:00` or `step 3`, but not `7 rows` or `end of log`.
fn is_time_stamp(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    text.contains(|c: char| c.is_ascii_digit())
        && words
            .all(|word| word.chars().count() <= 3 || CLOCKS.contains(&names::fold(word).as_str()))
}

/// Where tests part is easy to miss, so an error in the next step of `test` tells of it.
fn reading(test: &Test, previous: Option<&Test>, time_goes_back: bool) -> Option<String> {
    let start = "a new test starts in this row, from the initial state";
    Some(match previous {
        _ if !test.steps.is_empty() => time_goes_back.then(|| {
            "the time goes back in this row, but only a new name in a column `test` starts a new test".to_owned()
        })?,
        _ if !test.given.is_empty() => format!("{start} with the given values"),
        Some(previous) => format!("{start}, since `{}` is not `{}`", test.name, previous.name),
        None => start.to_owned(),
    })
}

fn value(spec: &Spec, id: VarId, cell: Cell, kind: Column) -> Result<Value> {
    let domain = spec.domain(id);
    let number = if domain.is_numeric() { cell.number()? } else { None };
    let shown = names::visible(cell.text());
    let text = number.as_deref().unwrap_or(shown.trim());
    if let Some(value) = domain.read(&text.into()) {
        return Ok(domain.to_value(value));
    }
    // An observed number that the model cannot give is a wrong result, not a bad file.
    let observed = kind == Column::Value(id) && !spec.is_input(id) && domain.is_numeric();
    let wrong =
        Ratio::parse(text).filter(|_| observed).and_then(|ratio| ratio.to_string().parse().ok());
    wrong.ok_or_else(|| {
        let message = format!("`{}` is {domain}, so it cannot be `{}`", spec.name(id), cell.text());
        Diagnostic::error("value", message).at(cell.place()).into()
    })
}
