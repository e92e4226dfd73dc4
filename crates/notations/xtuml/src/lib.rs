//! Executable UML: reads BridgePoint's models, runs them, and measures what the runs cover.
//!
//! `read` builds a `schema` from any of the file forms, `oal` parses its bodies, and `compile`
//! turns them into `code`. `run` interprets that, a `session` drives it step by step, and `cover`
//! turns its traces into verdicts.

mod code;
mod compile;
mod cover;
mod entry;
mod model;
mod oal;
mod picture;
mod read;
mod run;
mod schema;
mod session;
mod settings;
mod token;
mod value;

use specwalk_core::{Command, Format, Notation};

/// The notations that this crate reads.
pub static NOTATIONS: &[Notation] = &[Notation {
    name: "xtuml",
    summary: "executable UML: BridgePoint's class models, state machines and OAL",
    extensions: &["xtuml", "sql"],
    claims_folder: read::claims_folder,
    several_files: true,
    criteria: cover::CRITERIA,
    settings: settings::SETTINGS,
    formats: &[
        Format {
            name: "annotated",
            summary: "each body, with counts and verdicts beside its lines",
            commands: &[Command::Cover],
        },
        Format { name: "lcov", summary: "an LCOV tracefile", commands: &[Command::Cover] },
    ],
    starter: Some(include_str!("starter.xtuml")),
    load: model::load,
}];
