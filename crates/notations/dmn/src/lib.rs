//! DMN decision tables and literal expressions.
//!
//! [`read`] makes [`definitions`], which the [`interpreter`] evaluates. [`encode`] gives the same
//! decisions to the logic engine, and [`search`] asks it for inputs, each of which the interpreter
//! must confirm.

mod arithmetic;
mod check;
mod cover;
mod criteria;
mod definitions;
mod encode;
mod expr;
mod feel;
mod generate;
mod interpreter;
mod machine;
mod model;
mod pictures;
mod plan;
mod read;
mod records;
mod search;
mod tck;
mod temporal;
mod value;

use specwalk_core::{Command, Notation, Setting};

const PLACES: &str = "places";
const EMPTY_COLLECT: &str = "empty-collect";

/// The notations that this crate reads.
pub static NOTATIONS: &[Notation] = &[Notation {
    name: "dmn",
    summary: "DMN decision tables",
    extensions: &["dmn"],
    claims_folder: |_| false,
    several_files: false,
    criteria: criteria::CRITERIA,
    settings: &[
        Setting {
            name: PLACES,
            value: Some("N"),
            summary: "Give numbers at least N decimal places, so that 17.99 is next to 18",
            commands: Command::ALL,
        },
        Setting {
            name: EMPTY_COLLECT,
            value: None,
            summary: "Where no rule matches, let COLLECT give [] and COUNT give 0, not null",
            commands: Command::ALL,
        },
    ],
    formats: &[],
    starter: Some(include_str!("starter.dmn")),
    load: |paths, reader, options| Ok(Box::new(read::read(&reader.xml(&paths[0])?, options)?)),
}];
