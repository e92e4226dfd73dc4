//! Use case contracts: operations with pre- and postconditions, after Nebut and Fleurey's UCTSystem.
//!
//! `syntax` and `resolve` make a checked model. `interpreter` and `run` give its meaning, plainly.
//! `ground` lowers it to the search engine, which finds runs and proofs for the `criteria`; what
//! those runs cover is then measured by replaying them in the interpreter.

mod analysis;
mod check;
mod contracts;
mod coverage;
mod criteria;
mod ground;
mod interpreter;
mod lower;
mod model;
mod picture;
mod print;
mod resolve;
mod run;
mod shapes;
mod structure;
mod syntax;
mod typing;

use specwalk_core::{Command, Criterion, Notation, Setting};

const PER_INSTANCE: &str = "per-instance";
const NO_STATE_GRAPH: &str = "no-state-graph";

const MEASURING: &[Command] = &[Command::Generate, Command::Cover, Command::Graph, Command::Run];

pub const NOTATIONS: &[Notation] = &[Notation {
    name: "contracts",
    summary: "operations with pre- and postconditions",
    extensions: &["contracts"],
    claims_folder: |_| false,
    several_files: false,
    criteria: &[
        Criterion {
            name: criteria::INSTANCES,
            summary: "each use case with each tuple of entities",
            default: true,
        },
        Criterion {
            name: criteria::PRECONDITIONS,
            summary: "each way to make a precondition true",
            default: true,
        },
        Criterion {
            name: criteria::ROBUSTNESS,
            summary: "each way to make it false, and then the forbidden call",
            default: true,
        },
        Criterion {
            name: criteria::BOUNDARIES,
            summary: "both sides of each comparison of numbers, and the ends of each range (default if any)",
            default: false,
        },
        Criterion {
            name: criteria::EFFECTS,
            summary: "each conditional effect taken and not taken",
            default: false,
        },
        Criterion {
            name: criteria::MCDC,
            summary: "each term of a precondition alone decides the outcome",
            default: false,
        },
        Criterion { name: criteria::VERTICES, summary: "each reachable state", default: false },
        Criterion {
            name: criteria::EDGES,
            summary: "each transition of the state graph, in the fewest steps",
            default: false,
        },
    ],
    settings: &[
        Setting {
            name: PER_INSTANCE,
            value: None,
            summary: "Count ways, terms and boundaries for each instance, not for each use case",
            commands: MEASURING,
        },
        Setting {
            name: NO_STATE_GRAPH,
            value: None,
            summary: "Rely on planning and induction alone, however few the states are",
            commands: Command::ALL,
        },
    ],
    formats: &[],
    starter: Some(include_str!("starter.contracts")),
    load: |paths, reader, _| Ok(Box::new(resolve::resolve(&reader.text_up_to(&paths[0], 4)?)?)),
}];
