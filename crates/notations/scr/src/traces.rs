//! Tests from tables of values: recorded traces, and vectors with their old state.

use std::path::Path;

use specwalk_core::sheet::{Cell, read_records};
use specwalk_core::{Diagnostic, Reader, Result, Step, Test, Value, names};
use specwalk_logic::decimal::Ratio;

use crate::expr::VarId;
use crate::machine::ACTION;
use crate::spec::Spec;

/// Columns that a recording or a report may have, and that say nothing of the model.
const ASIDES: &[&str] = &[
    "step",
    "time",
    "timestamp",
    "date",
    "t",
    "tick",
    "cycle",
    "tag",
    "tags",
    "note",
    "notes",
    "comment",
];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Test,
    Given(VarId),
    /// An input, or an observed value.
    Value(VarId),
    Aside,
}

fn variable(spec: &Spec, name: &str) -> Option<VarId> {
    let folded = names::fold(name);
    let mut alike = (0..spec.variables.len()).filter(|&id| names::fold(spec.name(id)) == folded);
    spec.by_name.get(name).copied().or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

fn column(spec: &Spec, heading: &str) -> Option<Column> {
    if let Some(id) = variable(spec, heading.trim_end_matches('\'')) {
        return Some(Column::Value(id));
    }
    let (first, rest) = heading.split_once([' ', '_', '\u{a0}']).unwrap_or((heading, ""));
    match (names::fold(first).as_str(), variable(spec, rest.trim())) {
        ("given" | "old" | "", Some(id)) => Some(Column::Given(id)),
        ("expect" | "expected" | "new", Some(id)) => Some(Column::Value(id)),
        ("test" | "name", None) => Some(Column::Test),
        (first, None) if ASIDES.contains(&first) => Some(Column::Aside),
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
        if kind != Column::Aside && columns.iter().any(|&(_, other)| other == kind) {
            let message = format!("`{}` repeats an earlier column", cell.text());
            return Err(Diagnostic::error("sheet", message).at(cell.place()).into());
        }
        columns.push((cell.column, kind));
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut tests: Vec<Test> = Vec::new();
    for row in records.rows() {
        let place = Some(Box::new(row.place()));
        let mut test = Test { place: place.clone(), ..Test::default() };
        let mut step = Step { action: ACTION.to_owned(), place, ..Step::default() };
        for (cell, kind) in columns.iter().map(|&(at, kind)| (row.cell(at), kind)) {
            let (id, values) = match kind {
                _ if cell.text().is_empty() => continue,
                Column::Aside => continue,
                Column::Test => {
                    test.name = cell.text().to_owned();
                    continue;
                }
                Column::Given(id) => (id, &mut test.given),
                Column::Value(id) if spec.is_input(id) => (id, &mut step.inputs),
                Column::Value(id) => (id, &mut step.expect.values),
            };
            values.insert(spec.name(id).to_owned(), value(spec, id, cell, kind)?);
        }
        let goes_on = |last: &&mut Test| {
            test.given.is_empty() && (test.name.is_empty() || test.name == last.name)
        };
        match tests.last_mut().filter(goes_on) {
            Some(last) => last.steps.push(step),
            None => {
                if test.name.is_empty() {
                    test.name = if test.given.is_empty() {
                        stem.to_string()
                    } else {
                        format!("{stem}:{}", row.number())
                    };
                }
                tests.push(Test { steps: vec![step], ..test });
            }
        }
    }
    Ok(tests)
}

fn value(spec: &Spec, id: VarId, cell: Cell, kind: Column) -> Result<Value> {
    let domain = spec.domain(id);
    let number = if domain.is_numeric() { cell.number()? } else { None };
    let text = number.as_deref().unwrap_or(cell.text());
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
