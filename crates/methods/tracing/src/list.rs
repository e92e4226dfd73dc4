//! The user's own list of requirement ids, from a sheet.

use std::collections::HashMap;
use std::path::Path;

use specwalk_core::names::{fold, tidy, visible};
use specwalk_core::sheet::{Row, read_records};
use specwalk_core::{Diagnostic, Error, Place, Reader, Result};

/// The headings of each column, the most telling first.
const IDS: &[&str] = &[
    "requirement id",
    "req id",
    "id",
    "identifier",
    "issue key",
    "key",
    "tag",
    "req",
    "requirement",
];
const TEXTS: &[&str] = &["text", "title", "summary", "description", "name", "requirement"];
const COVERS: &[&str] = &["covers"];

pub struct Listed {
    pub id: String,
    pub text: String,
    /// Patterns for the ids of the model's requirements that belong to it.
    pub covers: Vec<String>,
    pub place: Place,
}

/// The form in which two ids are one.
pub fn key(id: &str) -> String {
    fold(visible(id).trim().trim_start_matches('@'))
}

pub fn read(paths: &[String], reader: &Reader) -> Result<Vec<Listed>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(read_sheet(Path::new(path), reader)?);
    }
    let mut seen = HashMap::new();
    let repeats = all.iter().filter_map(|listed| {
        let first = seen.insert(key(&listed.id), &listed.place)?;
        let error = Diagnostic::error("duplicate", format!("`{}` is listed twice", listed.id));
        Some(error.at(listed.place.clone()).related(first.clone(), "first here"))
    });
    Error::on_errors(repeats.collect()).map(|_| all)
}

fn heading(text: &str) -> String {
    fold(&visible(text).replace(['_', '-', '.', ':'], " "))
}

fn read_sheet(path: &Path, reader: &Reader) -> Result<Vec<Listed>> {
    const HELP: &str = "a list of requirements has a header with the column `id`";
    let is_column = |text: &str| [IDS, TEXTS, COVERS].concat().contains(&heading(text).as_str());
    let records = read_records(path, reader, is_column).map_err(|mut error| {
        for found in error.0.iter_mut().filter(|found| found.code == "no-header") {
            found.help = Some(HELP.to_owned());
        }
        error
    })?;
    let header = records.header();
    let column = |headings: &[&str], taken: Option<usize>| {
        let free = || header.filled().filter(|cell| Some(cell.column) != taken);
        let headed = |wanted: &&str| free().find(|cell| heading(cell.text()) == *wanted);
        headings.iter().find_map(headed).map(|cell| cell.column)
    };
    let Some(ids) = column(IDS, None) else {
        let error = Diagnostic::error("sheet", "no column of this header holds ids");
        return Err(error.at(header.place()).help(HELP).into());
    };
    let (texts, covers) = (column(TEXTS, Some(ids)), column(COVERS, None));
    let listed = |row: Row| {
        let text = |column: Option<usize>| column.map_or("", |column| row.cell(column).text());
        let patterns = text(covers).split([';', '\n']).map(str::trim);
        Listed {
            id: tidy(&visible(text(Some(ids)))),
            text: tidy(text(texts)),
            covers: patterns.filter(|pattern| !pattern.is_empty()).map(String::from).collect(),
            place: row.cell(ids).place(),
        }
    };
    // A row with no id is a heading.
    Ok(records.rows().map(listed).filter(|listed| !listed.id.is_empty()).collect())
}
