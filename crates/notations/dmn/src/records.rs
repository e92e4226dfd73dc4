//! Tests from a sheet, with a row for each, as `--format csv` writes them.

use std::path::Path;

use specwalk_core::sheet::{Cell, is_remark, read_records};
use specwalk_core::{Diagnostic, Reader, Result, Step, Test, Value, names};

use crate::machine::ACTION;
use crate::model::Definitions;
use crate::value::{Kind, Scalar};

/// A name comes with its kind, unless its cells hold JSON.
#[derive(Clone, Copy, PartialEq)]
enum Column<'a> {
    Test,
    Input(&'a str, Option<Kind>),
    Result(&'a str, Option<Kind>),
    Aside,
}

fn column<'a>(definitions: &'a Definitions, heading: &str) -> Option<Column<'a>> {
    let inputs = definitions.inputs.iter().flat_map(|(name, input)| {
        let structure = (input.path.len() > 1).then(|| Column::Input(&input.path[0], None));
        [Some(Column::Input(name, Some(input.kind))), structure].into_iter().flatten()
    });
    let results = definitions.decisions.iter().map(|decision| match decision.results()[..] {
        [(_, kind)] if !decision.table().is_some_and(|own| own.policy.gives_list()) => {
            Column::Result(&decision.name, kind)
        }
        _ => Column::Result(&decision.name, None),
    });
    let all = inputs.chain(results);
    let named = |spelling: fn(&str) -> String| {
        let heading = spelling(heading);
        all.clone().find(|column| match *column {
            Column::Result(name, _) => ["", "expect ", "expected "]
                .iter()
                .any(|own| spelling(&format!("{own}{name}")) == heading),
            Column::Input(name, _) => spelling(name) == heading,
            _ => false,
        })
    };
    named(str::to_owned).or_else(|| named(names::fold)).or(match names::fold(heading).as_str() {
        "test" | "name" | "id" => Some(Column::Test),
        other => is_remark(other).then_some(Column::Aside),
    })
}

pub fn read(definitions: &Definitions, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
    let records = read_records(path, reader, |heading| column(definitions, heading).is_some())?;
    let mut columns: Vec<(usize, Column)> = Vec::new();
    for cell in records.header().filled() {
        let error = |message| Diagnostic::error("sheet", message).at(cell.place());
        let Some(own) = column(definitions, cell.text()) else {
            let known =
                definitions.inputs.keys().chain(definitions.decisions.iter().map(|own| &own.name));
            return Err(error(format!("the model has no input or decision `{}`", cell.text()))
                .help("remove the column, or head it `note`")
                .suggest(cell.text(), known)
                .into());
        };
        if own != Column::Aside && columns.iter().any(|&(_, other)| other == own) {
            return Err(error(format!("`{}` repeats an earlier column", cell.text())).into());
        }
        columns.push((cell.column, own));
    }
    let mut tests = Vec::new();
    let named_in = columns.iter().find(|own| own.1 == Column::Test).map(|own| own.0);
    let is_own = |own: &&(usize, Column)| matches!(own.1, Column::Input(..) | Column::Result(..));
    let values: Vec<usize> = columns.iter().filter(is_own).map(|own| own.0).collect();
    let is_value = |cell: Cell| match columns.iter().find(|own| own.0 == cell.column) {
        Some(&(_, Column::Input(_, kind) | Column::Result(_, kind))) => value(cell, kind).is_ok(),
        _ => false,
    };
    let rows = records.rows_without_totals(named_in, &values, is_value).into_iter();
    // A row with only a name or a note is a heading or a remark.
    for row in rows.filter(|row| values.iter().any(|&at| !row.cell(at).text().is_empty())) {
        let place = Some(Box::new(row.place()));
        let mut test = Test { place: place.clone(), ..Test::default() };
        let mut step = Step { action: ACTION.to_owned(), place, ..Step::default() };
        for (cell, column) in columns.iter().map(|&(at, own)| (row.cell(at), own)) {
            match column {
                Column::Test => test.name = cell.text().to_owned(),
                Column::Input(name, kind) => {
                    drop(step.inputs.insert(name.to_owned(), value(cell, kind)?))
                }
                Column::Result(name, kind) if !cell.text().is_empty() => {
                    step.expect.values.insert(name.to_owned(), value(cell, kind)?);
                }
                _ => {}
            }
        }
        tests.push(Test { steps: vec![step], ..test });
    }
    Ok(tests)
}

fn value(cell: Cell, kind: Option<Kind>) -> Result<Value> {
    let number = if kind == Some(Kind::Number) { cell.number()? } else { None };
    let value = match (number.as_deref().unwrap_or(cell.text()), kind) {
        ("", Some(Kind::Text)) => Some("".into()),
        ("" | "null", _) => Some(Value::Null),
        (text, Some(kind)) => Scalar::parse(kind, text).map(|own| own.to_exact_value()),
        (text, None) => serde_json::from_str(text).ok(),
    };
    value.ok_or_else(|| {
        let wanted = kind.map_or("JSON value".to_owned(), |kind| kind.to_string());
        Diagnostic::error("value", format!("`{}` is no {wanted}", cell.text()))
            .at(cell.place())
            .into()
    })
}
