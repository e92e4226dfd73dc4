//! SCR tables: control logic as mode, event and condition tables.
//!
//! [`syntax`] and [`typing`] make a [`spec::Spec`], which [`machine`] interprets. A defect or a
//! requirement is a [`goal::Goal`] about one step, which [`reach`] finds or proves impossible.

#[cfg(test)]
mod brute_force;
mod check;
mod cover;
mod criteria;
mod cuts;
mod domain;
mod expr;
mod fault;
mod generate;
mod goal;
mod machine;
mod model;
mod pictures;
mod plan;
mod reach;
mod sequences;
mod slice;
mod spec;
mod syntax;
mod traces;
mod typing;
mod unrolling;

use std::sync::atomic::{AtomicU64, Ordering};

use specwalk_core::Command::{Check, Cover, Generate, Graph, Run};
use specwalk_core::{Command, Format, Notation, Options, Setting};

const ANY_STATE: &str = "any-state";
const SEQUENCES: &str = "sequences";
const SIMULTANEOUS: &str = "simultaneous";
const TRACEABILITY: &str = "traceability";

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
            summary: "Chain the vectors into runs from the initial state",
            commands: &[Generate, Run],
        },
        Setting {
            name: SIMULTANEOUS,
            value: None,
            summary: "Let any number of inputs change in one step",
            commands: Command::ALL,
        },
        Setting {
            name: TRACEABILITY,
            value: None,
            summary: "Add a matrix of the tests that exercise each row",
            commands: &[Generate, Cover],
        },
    ],
    formats: &[Format {
        name: "smtlib",
        summary: "the solver's queries, each with its answer",
        commands: &[Check, Generate],
    }],
    starter: Some(include_str!("starter.scr")),
    load: |paths, reader, options| {
        Ok(Box::new(typing::load(&reader.text(&paths[0])?, options.settings.flag(SIMULTANEOUS))?))
    },
}];

/// Counts jobs that several threads finish.
struct Progress<'a> {
    options: &'a Options,
    unit: &'a str,
    done: AtomicU64,
    total: u64,
}

impl<'a> Progress<'a> {
    fn new(options: &'a Options, unit: &'a str, total: usize) -> Self {
        Self { options, unit, done: AtomicU64::new(0), total: total as u64 }
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.options.monitor.progress(self.unit, done, Some(self.total));
    }
}
