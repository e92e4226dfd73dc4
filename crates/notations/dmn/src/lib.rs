//! DMN decision tables and literal expressions.
//!
//! Read the modules in this order. None uses a later one.
//!
//! | modules | job |
//! |---|---|
//! | `decimal`, `kind`, `temporal`, `value`, `arithmetic` | FEEL's values |
//! | `expr`, `model` | a model that has been read and typed |
//! | `interpreter`, `expectation`, `picture`, `machine` | evaluating it, with no solver. Expected results and all coverage come from here |
//! | `feel`, `syntax`, `tck`, `records` | reading models and tests |
//! | `criteria` | requirements and their goals |
//! | `encode`, `search`, `seek` | the same model for the solver, whose inputs the interpreter must confirm |
//! | `faults` | the mutants of a model, and inputs that show them |
//! | `pack`, `plan`, `check`, `commands` | suites, findings and reports |

mod arithmetic;
#[cfg(test)]
mod brute_force;
mod check;
mod commands;
mod criteria;
mod decimal;
mod encode;
mod expectation;
mod expr;
mod faults;
mod feel;
mod interpreter;
mod kind;
mod machine;
mod model;
mod pack;
mod picture;
mod plan;
mod records;
mod search;
mod seek;
mod syntax;
mod tck;
mod temporal;
mod value;

use specwalk_core::{Command, Notation, Setting};
#[cfg(test)]
use specwalk_fuzz::reached;

/// Marks a cache, a shortcut or a fallback, which the random tests must show that they reach.
#[cfg(not(test))]
fn reached(_part: &'static str) {}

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
    load: |paths, reader, options| {
        Ok(Box::new(commands::Decisions::read(&reader.xml(&paths[0])?, options)?))
    },
}];
