//! SCR tables: control logic as mode, event and condition tables.
//!
//! Read it in this order:
//!
//! 1. [`syntax`] and [`typing`] make a [`model::Spec`] of integer expressions ([`expr`]) over an
//!    old and a new state, and [`step`] computes a new state from an old one.
//! 2. [`interpreter`] walks those expressions, and [`unrolling`] lowers them to the solver's
//!    terms, so that each checks the other. [`jump`] skips the steps of a long wait.
//! 3. A defect ([`defect`]) or a part of a requirement ([`criteria`]) is a [`goal::Goal`] about one
//!    step, which [`reach`] finds or proves impossible, with a solver for each table's [`mod@slice`].
//! 4. [`check`] asks that of the defects, and [`seek`] of the criteria's goals. [`suite`] makes
//!    tests of the steps that were found, and [`plan`] hands all this to the coverage layer.
//! 5. [`faults`] makes mutants of the tables, and seeks the steps that tell them from the model.

#[cfg(test)]
mod brute_force;
mod check;
mod commands;
mod criteria;
mod cuts;
mod defect;
mod domain;
mod expr;
mod faults;
mod goal;
mod interpreter;
mod jump;
mod model;
mod number;
mod picture;
mod plan;
mod reach;
mod seek;
mod sequences;
mod slice;
mod step;
mod stretch;
mod suite;
mod syntax;
mod traces;
mod typing;
mod unrolling;

use specwalk_core::Command::{Check, Cover, Generate, Graph, Run};
use specwalk_core::{Command, Format, Notation, Setting};

pub use crate::syntax::holds_model;
pub use crate::syntax::symbols::symbols;

const ANY_STATE: &str = "any-state";
const SEQUENCES: &str = "sequences";
const SIMULTANEOUS: &str = "simultaneous";

/// The notations that this crate reads.
pub static NOTATIONS: &[Notation] = &[Notation {
    name: "scr",
    summary: "control logic as mode, event and condition tables",
    extensions: &["scr"],
    claims_folder: |_| false,
    several_files: false,
    criteria: criteria::CRITERIA,
    settings: &[
        Setting {
            name: ANY_STATE,
            value: None,
            summary: "Let a step start in any state, reachable or not, as T-VEC does",
            commands: &[Check, Generate, Cover, Graph, Run],
        },
        Setting {
            name: SEQUENCES,
            value: None,
            summary: "Test by runs from the initial state, seen at the controlled variables",
            commands: &[Generate, Cover, Run],
        },
        Setting {
            name: SIMULTANEOUS,
            value: None,
            summary: "Let any number of inputs change in one step",
            commands: Command::ALL,
        },
    ],
    formats: &[Format {
        name: "smtlib",
        summary: "the solver's queries, each with its answer",
        commands: &[Check, Generate],
    }],
    starter: Some(include_str!("starter.scr")),
    load: |paths, reader, options| {
        let document = syntax::Document::read(&paths[0], reader)?;
        Ok(Box::new(typing::load(&document, options.settings.flag(SIMULTANEOUS))?))
    },
}];
