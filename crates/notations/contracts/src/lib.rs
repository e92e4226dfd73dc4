//! Use case contracts: operations with pre- and postconditions, after Nebut and Fleurey's UCTSystem.
//!
//! Read in this order. `syntax` and `resolve` make a checked `model`. `interpreter` and `run` give
//! its meaning, plainly. `lower` and `ground` turn it into guarded commands. `criteria` lists the
//! requirements as goals on one step, and each goal is read twice: by the interpreter, to observe
//! it, and as a term, for `seek` to give to the engine. `faults` does the same for mutants.
//! `plan`, `check` and `picture` put these to use.

mod check;
mod criteria;
mod decided;
mod faults;
mod graph;
mod ground;
mod interpreter;
mod lower;
mod model;
mod picture;
mod plan;
mod print;
mod resolve;
mod run;
mod seek;
mod syntax;

use specwalk_core::{
    Action, Command, Criterion, Input, Job, Layout, Machine, Model, Notation, Options, Picture,
    Report, Result, Setting, Shapes, Source, Test, Values,
};
use specwalk_coverage::faults::FAULTS;

use crate::criteria::{BOUNDARIES, INSTANCES, MCDC, PRECONDITIONS, ROBUSTNESS};
use crate::model::{Binder, Contracts, UseCase};
use crate::run::Run;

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
            name: FAULTS,
            summary: "each small fault of the model changes an answer",
            default: true,
        },
        Criterion {
            name: INSTANCES,
            summary: "each use case with each tuple of entities",
            default: false,
        },
        Criterion {
            name: PRECONDITIONS,
            summary: "each way to make a precondition true",
            default: true,
        },
        Criterion {
            name: ROBUSTNESS,
            summary: "each way to make it false, and then the forbidden call",
            default: true,
        },
        Criterion {
            name: BOUNDARIES,
            summary: "both sides of each comparison of numbers, and the ends of each range (default if any)",
            default: false,
        },
        Criterion {
            name: criteria::EFFECTS,
            summary: "each conditional effect taken and not taken",
            default: false,
        },
        Criterion {
            name: MCDC,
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

impl Model for Contracts {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn layout(&self) -> Layout {
        Layout::Calls
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        check::check(self, invariants, options)
    }

    fn measure(&self, job: Job) -> Result<Report> {
        plan::measure(self, job)
    }

    fn path(&self, goal: &Source, after: Option<&Test>, options: &Options) -> Result<Report> {
        check::path(self, goal, after, options)
    }

    fn pictures(&self, tests: &[Test], options: &Options) -> Result<Vec<Picture>> {
        Ok(vec![Picture::Graph(picture::state_graph(self, tests, options.max_nodes)?)])
    }

    fn actions(&self) -> Vec<Action> {
        let input =
            |p: &Binder| Input { name: p.name.clone(), domain: self.type_text(p.data_type()) };
        let action = |use_case: &UseCase| Action {
            name: use_case.name.clone(),
            inputs: use_case.parameters.iter().map(input).collect(),
            place: Some(use_case.place.clone()),
        };
        self.use_cases.iter().map(action).collect()
    }

    fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    fn start(&self, given: &Values, _: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Run::given(self, given)?))
    }

    /// A criterion that has too many requirements to list gives way to a coarser one.
    fn default_criteria(&self, _: &Options) -> Option<Vec<&'static str>> {
        let mut names = vec![if faults::is_too_large(self) { INSTANCES } else { FAULTS }];
        for (name, outcome) in [(PRECONDITIONS, true), (ROBUSTNESS, false)] {
            let too_many = self.use_cases.iter().any(|u| criteria::has_too_many_ways(u, outcome));
            names.push(if too_many { MCDC } else { name });
        }
        names.dedup();
        names.extend(criteria::compares_numbers(self).then_some(BOUNDARIES));
        Some(names)
    }
}
