//! One reading of a CSV file or a workbook as tests.
//!
//! A notation gives [`read`] its [`Variable`]s, each with a way to read a cell. Everything else is
//! decided here: `header` says what each column holds, `rows` what each row says, and `grouping`
//! which rows make a test. `marks` judges what a tester filled in. The file's own form
//! (delimiters, titles, decimal commas) is core's job.

mod grouping;
mod header;
mod lists;
mod marks;
mod rows;
mod variable;

use std::path::Path;

use specwalk_core::sheet::{Cell, read_records};
use specwalk_core::{Action, Reader, Result, Test};

use crate::header::{Header, Vocabulary};

pub use variable::{Shape, Variable, is_blank};

/// The tests of a sheet. What was passed over is told in the first test's `notices`.
pub fn read(
    path: &Path,
    reader: &Reader,
    shape: Shape,
    variables: &[Variable],
) -> Result<Vec<Test>> {
    let vocabulary = Vocabulary::new(variables, shape);
    let records = read_records(path, reader, |heading| vocabulary.is_read(heading))?;
    let mut notices = Vec::new();
    let header = Header::read(records.header(), &vocabulary, &mut notices)?;
    let entries = rows::read(&records, &header, &mut notices)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut tests = grouping::tests(entries, shape, &stem);
    if let Some(first) = tests.first_mut() {
        first.notices.extend(notices);
    }
    Ok(tests)
}

/// The tests of a sheet with a row for each call, for a notation that names no variables.
pub fn read_calls(path: &Path, reader: &Reader, actions: &[Action]) -> Result<Vec<Test>> {
    let (action, inputs) = match actions {
        [only] => (Some(only.name.as_str()), &only.inputs[..]),
        _ => (None, &[][..]),
    };
    let untyped = |cell: Cell| Ok((!cell.text().is_empty()).then(|| lists::value(cell.text())));
    let variables: Vec<Variable> =
        inputs.iter().map(|input| Variable::new(&input.name, true, untyped)).collect();
    read(path, reader, Shape::Calls(action), &variables)
}
