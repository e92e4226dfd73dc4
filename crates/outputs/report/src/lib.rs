//! Writes reports and pictures. It knows no notation.

mod diagnostics;
mod dot;
pub mod html;
mod layout;
mod markdown;
mod run;
mod sheet;
mod svg;
mod text;
mod timeline;
mod view;

use serde::Serialize;
use specwalk_core::{Command, Diagnostic, Report, Values};

pub use diagnostics::diagnostics;
pub use dot::dot;
pub use markdown::markdown;
pub use run::{junit, results_line};
pub use sheet::{SuiteSheet, csv, csv_of};
pub use svg::svg;
pub use text::{size_line, text};
pub use view::{
    Colouring, Style, call, printable, requirements_table, show_values, sign, stats_line, steps,
};

/// The JSON document. That of `check` has no suite.
pub fn json(report: &Report, command: Command) -> String {
    #[derive(Serialize)]
    struct Check<'a> {
        format: u32,
        notation: &'a str,
        stats: &'a Values,
        diagnostics: &'a [Diagnostic],
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        notes: &'a [String],
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        tables: &'a [specwalk_core::Table],
    }
    let Report { format, notation, stats, diagnostics, notes, tables, .. } = report;
    let text = match command {
        Command::Check => serde_json::to_string_pretty(&Check {
            format: *format,
            notation,
            stats,
            diagnostics,
            notes,
            tables,
        }),
        _ => serde_json::to_string_pretty(report),
    };
    text.expect("a report's maps have text keys") + "\n"
}
