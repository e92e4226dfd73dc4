//! Evidence for an audit: from the user's requirement ids to verdicts, tests and results.
//!
//! An *id* names a requirement in the user's own documents, and a *tag* is an id on a part of the
//! model. A *requirement* is, as everywhere, what a criterion asks for. It all works on a finished
//! [`Report`], so no notation takes part: `list` reads the ids, `tags` puts them on requirements,
//! `exclusions` takes requirements out of the totals, and `matrix` lays the result out.

mod exclusions;
mod list;
mod matrix;
mod tags;

use std::path::PathBuf;

use sha2::{Digest, Sha256};
use specwalk_core::Command::{Cover, Generate, Graph, Run};
use specwalk_core::{Options, Reader, Report, Requirement, Result, Setting, Table};

pub use exclusions::Exclusions;
use list::Listed;

const TRACEABILITY: &str = "traceability";
const REQUIREMENTS: &str = "requirements";
const EXCLUDE: &str = "exclude";

/// The settings that every notation has.
pub const SETTINGS: &[Setting] = &[
    Setting {
        name: TRACEABILITY,
        value: None,
        summary: "Add a matrix from each tag to its places, verdicts, tests and results",
        commands: &[Generate, Cover, Run],
    },
    Setting {
        name: REQUIREMENTS,
        value: Some("FILE"),
        summary: "Add that matrix for the ids in this sheet",
        commands: &[Generate, Cover, Run],
    },
    Setting {
        name: EXCLUDE,
        value: Some("FILE"),
        summary: "Leave out of the totals what this file names and justifies",
        commands: &[Generate, Cover, Run, Graph],
    },
];

/// Whether the options ask for a matrix.
pub fn wants_matrix(options: &Options) -> bool {
    options.settings.flag(TRACEABILITY) || options.settings.flag(REQUIREMENTS)
}

/// The files that the options name, read.
pub struct Tracing {
    exclusions: Exclusions,
    listed: Option<Vec<Listed>>,
    /// The tool's version and the model's hash, if a matrix is wanted.
    origin: Option<[String; 2]>,
}

impl Tracing {
    /// `model` are the model's files, in the order in which they are hashed.
    pub fn read(model: &[PathBuf], reader: &Reader, options: &Options) -> Result<Self> {
        let lists = options.settings.all(REQUIREMENTS);
        let listed = if lists.is_empty() { None } else { Some(list::read(lists, reader)?) };
        let mut origin = None;
        if wants_matrix(options) {
            let mut hash = Sha256::new();
            for file in model {
                hash.update(reader.bytes(file)?);
            }
            origin = Some([env!("CARGO_PKG_VERSION").to_owned(), format!("{:x}", hash.finalize())]);
        }
        Ok(Self { exclusions: Exclusions::read(reader, options)?, listed, origin })
    }

    /// `planned` are the verdicts that the tests would give if all of their steps passed. They tell
    /// what a test that failed was aimed at, and may be left out if none did.
    pub fn apply(&self, report: &mut Report, planned: &[Requirement]) {
        let listed = self.listed.as_deref();
        if self.origin.is_some() {
            tags::spread(report, listed.unwrap_or_default());
        }
        let excluded = self.exclusions.take_from(report);
        let mut excused = Vec::new();
        if let Some([version, hash]) = &self.origin {
            excused = matrix::add(report, planned, &excluded, listed, &self.exclusions);
            let row = vec![version.clone(), hash.clone()];
            report.tables.push(Table::new(ORIGIN, &["specwalk", "model SHA-256"], [row]));
        }
        self.exclusions.tell(report, &excluded, &excused);
    }
}

const ORIGIN: &str = "Made with";

/// The tables that tracing added to a report, the matrix first.
pub fn tables(report: &Report) -> impl Iterator<Item = &Table> {
    let titled = |title| report.tables.iter().find(|table| table.title == title);
    [matrix::TITLE, exclusions::TITLE, ORIGIN].into_iter().filter_map(titled)
}

/// All of [`tables`] as one, for a format that has room for no more.
pub fn flat_table(report: &Report) -> Table {
    let titled = |title| tables(report).find(|table| table.title == title);
    let mut flat = titled(matrix::TITLE).cloned().unwrap_or_default();
    if let Some(origin) = titled(ORIGIN) {
        flat.columns.extend(origin.columns.clone());
        for row in &mut flat.rows {
            row.cells.extend(origin.rows.iter().flat_map(|only| only.cells.clone()));
        }
    }
    flat
}
