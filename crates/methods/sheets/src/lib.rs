//! One reading of a CSV file or a workbook as tests.
//!
//! A notation gives [`read`] its [`Variable`]s, each with a way to read a cell. Everything else is
//! decided here: `header` says what each column holds, `rows` what each row says, and `grouping`
//! which rows make a test. The file's own form (delimiters, titles, decimal commas) is core's job.

mod grouping;
mod header;
mod rows;
mod variable;

use std::path::Path;

use specwalk_core::sheet::read_records;
use specwalk_core::{Reader, Result, Test};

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
        first.notices = notices;
    }
    Ok(tests)
}
