//! Existing tests from a table with a column for each parameter.

use std::collections::HashSet;
use std::path::Path;

use specwalk_core::names::{closest, fold, visible};
use specwalk_core::sheet::{Cell, Row, is_remark, is_workbook, read_records};
use specwalk_core::{Diagnostic, Error, Options, Reader, Result, Step, Test, Value};

use crate::interpreter::{ACTION, Interpreter};
use crate::outline::typed;
use crate::scan::noting;
use crate::suite::Writer;
use crate::tree::{Expectation, Expected, Tree};

const NAME_COLUMNS: [&str; 7] =
    ["test", "name", "case", "test case", "testcase", "test name", "id"];
/// What people write where a classification does not apply, or does not matter.
const BLANKS: [&str; 8] = ["", "-", "–", "—", "*", "na", "n/a", "?"];

enum Column {
    Name,
    Input(u16),
    Result(String),
}

pub fn read(tree: &Tree, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
    let outline = &tree.outline;
    let records = read_records(path, reader, |name| column(tree, name).is_some())?;
    let header = records.header();
    let known = header.filled().filter_map(|cell| Some((cell, column(tree, cell.text())?)));
    let columns: Vec<(Cell, Column)> = known.collect();
    let heads =
        |p| columns.iter().filter(move |(_, own)| matches!(own, Column::Input(own) if *own == p));
    let mut errors = Vec::new();
    for (cell, _) in outline.inputs().filter_map(|p| heads(p).nth(1)) {
        let message = format!("there are two columns for `{}`", cell.text());
        errors.push(Diagnostic::error("sheet", message).at(cell.place()));
    }
    // Other columns are remarks, unless they look like one that is missing.
    let missing = outline.inputs().filter(|&p| heads(p).next().is_none());
    let missing: Vec<&String> = missing.map(|p| &outline.parameter(p).name).collect();
    let has_column = |name: &String| {
        columns.iter().any(|(_, own)| matches!(own, Column::Result(own) if own == name))
    };
    let unchecked: Vec<&String> = results(tree).filter(|name| !has_column(name)).collect();
    let others = header.filled().filter(|cell| column(tree, cell.text()).is_none());
    errors.extend(others.filter_map(|cell| near_miss(cell, &missing, &unchecked)));

    let texts = records.rows().filter(|_| is_workbook(path)).flat_map(Row::filled);
    let texts = texts.filter(|cell| !cell.is_stored_as_number());
    let texts: HashSet<(usize, &str)> = texts.map(|cell| (cell.column, cell.text())).collect();

    let options = Options::default();
    let (mut writer, interpreter) = (Writer::new(tree, &options), Interpreter::new(tree, &options));
    let mut tests = Vec::new();
    let names = columns.iter().find(|(_, own)| matches!(own, Column::Name));
    let values = columns.iter().filter(|(_, own)| !matches!(own, Column::Name));
    let values: Vec<usize> = values.map(|(head, _)| head.column).collect();
    let is_value = |cell: Cell| match column(tree, header.cell(cell.column).text()) {
        Some(Column::Input(parameter)) => outline.value_named(parameter, cell.text()).is_some(),
        own => own.is_some(),
    };
    for row in records.rows_without_totals(names.map(|(head, _)| head.column), &values, is_value) {
        let place = Some(Box::new(row.place()));
        let mut step = Step { action: ACTION.to_owned(), place: place.clone(), ..Step::default() };
        let (mut name, mut inputs) = (None, Vec::new());
        for (head, column) in &columns {
            let cell = row.cell(head.column);
            match column {
                Column::Name => name = name.or(Some(cell.text()).filter(|text| !text.is_empty())),
                Column::Input(parameter) => {
                    if cell.is_stored_as_number() {
                        let spells = |name: &str| texts.contains(&(cell.column, name));
                        let clear = outline.refuse_ambiguous(*parameter, cell.text(), spells);
                        if let Err(error) = clear {
                            errors.extend(error.or_at(Some(&cell.place())).0);
                            continue;
                        }
                    }
                    let value = noting(value(tree, *parameter, cell), &mut errors).flatten();
                    inputs.extend(value.map(|value| (*parameter, value)));
                }
                Column::Result(result) if is_blank(tree, result, cell.text()) => {}
                Column::Result(result) => {
                    drop(step.expect.values.insert(result.clone(), expected(cell.text())))
                }
            }
        }
        inputs.sort_by_key(|input| input.0);
        step.inputs = inputs
            .into_iter()
            .map(|(p, value)| (outline.parameter(p).name.clone(), value))
            .collect();
        // A row with no value is a heading or a remark.
        if !step.inputs.is_empty() {
            let name = name.map_or_else(|| format!("row {}", row.number()), str::to_owned);
            // The model adds what a table has no room for: data, tags and the other results.
            let mut full = writer.test(&interpreter.read(&step.inputs)?, None, 0);
            let stated = std::mem::take(&mut step.expect.values);
            step.expect = full.steps.remove(0).expect;
            step.expect.values.extend(stated);
            tests.push(Test { name, place, steps: vec![step], ..full });
        }
    }
    Error::on_errors(errors).map(|_| tests)
}

fn results(tree: &Tree) -> impl Iterator<Item = &String> {
    let declared = tree.parts.expectations.iter().map(|expectation| &expectation.name);
    declared.chain(tree.outline.parameters.iter().filter(|own| own.result).map(|own| &own.name))
}

/// What follows `expect` in a folded heading.
fn after_expect(heading: &str) -> Option<&str> {
    heading.strip_prefix("expect ").or(heading.strip_prefix("expected "))
}

/// An error for a heading that misspells a name which has no column, or has words more or fewer.
fn near_miss(head: Cell, inputs: &[&String], results: &[&String]) -> Option<Diagnostic> {
    let words = |name: &str| -> Vec<String> {
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(fold)
            .collect()
    };
    let (text, folded, own) = (head.text(), fold(head.text()), words(head.text()));
    if own.iter().any(|word| is_remark(word)) {
        return None;
    }
    let within =
        |a: &[String], b: &[String]| !a.is_empty() && a.iter().all(|word| b.contains(word));
    let overlaps = |name: &&&String| within(&words(name), &own) || within(&own, &words(name));
    let (kind, name) = match closest(text, inputs).or_else(|| inputs.iter().find(overlaps)) {
        Some(name) => ("classification", name),
        None => ("result", closest(after_expect(&folded).unwrap_or(&folded), results)?),
    };
    let error = Diagnostic::error("unknown-name", format!("the model has no {kind} `{text}`"));
    Some(
        error
            .at(head.place())
            .help(format!("did you mean `{name}`? If not, head the column `note`")),
    )
}

fn column(tree: &Tree, name: &str) -> Option<Column> {
    let outline = &tree.outline;
    let result =
        |name: &str| results(tree).find(|own| fold(own) == name).cloned().map(Column::Result);
    let folded = fold(&visible(name));
    let input = outline.parameter_named(name).filter(|&p| !outline.parameter(p).result);
    (input.map(Column::Input))
        .or_else(|| result(&folded))
        .or_else(|| result(after_expect(&folded)?))
        .or_else(|| NAME_COLUMNS.contains(&folded.as_str()).then_some(Column::Name))
}

fn value(tree: &Tree, parameter: u16, cell: Cell) -> Result<Option<Value>> {
    let (outline, text) = (&tree.outline, cell.text());
    let mut found = outline.value_named(parameter, text);
    if found.is_none() {
        found = cell.number()?.and_then(|number| outline.value_named(parameter, &number));
    }
    match found.and_then(|value| outline.class((parameter, value))) {
        Some(class) if outline.nodes[class.node].aliases.iter().any(|alias| alias == text) => {
            Ok(Some(text.into()))
        }
        Some(class) => Ok(Some(class.value.clone())),
        None if BLANKS.contains(&fold(text).as_str()) => Ok(None),
        None => Err(outline.unknown_value(parameter, text).at(cell.place()).into()),
    }
}

/// `n/a` and the like expect nothing, unless the model can give just that.
fn is_blank(tree: &Tree, result: &str, text: &str) -> bool {
    let outline = &tree.outline;
    let has = |parameter| outline.value_named(parameter, text).is_some();
    let mut lines = tree.parts.expectations.iter().filter(|line| line.name == result);
    let gives = |line: &Expectation| match &line.value {
        Expected::Literal(value) => value.as_str() == Some(text),
        &Expected::Chosen(parameter) => has(parameter),
        Expected::Computed(_) => false,
    };
    ["", "?"].contains(&text)
        || BLANKS.contains(&fold(text).as_str())
            && !lines.any(gives)
            && !outline.parameter_named(result).is_some_and(has)
}

/// Spreadsheets write Booleans in capitals.
fn expected(text: &str) -> Value {
    typed(
        if ["TRUE", "FALSE"].contains(&text) { text.to_lowercase() } else { text.to_owned() }
            .as_str(),
    )
}
