//! The ladder of means: which stage is tried when. A goal climbs it until a stage settles it.
//!
//! Cheap stages come first, and searches alternate with proofs, since a proof is wasted on a goal
//! that can be met and a search on one that cannot.

use specwalk_logic::{Answer, Solver, Term};
use specwalk_search::guarded::{Move, random_dead_end};

use crate::engine::Engine;
use crate::stages::{self, best_first, induction, unrolling};
use crate::tuning::{BEST_FIRST_EFFORTS as EFFORTS, QUICK_UNROLLING_PARTS};

#[derive(Clone, Copy)]
pub struct Stage {
    pub name: &'static str,
    run: fn(&mut Engine, &[usize]),
}

const fn stage(name: &'static str, run: fn(&mut Engine, &[usize])) -> Stage {
    Stage { name, run }
}

/// The stages that cost little, however many goals there are.
pub const CHEAP: &[Stage] = &[
    stage("bounded search", stages::bounded_search),
    stage("pairs", stages::pairs),
    stage("visited states", stages::visited_states),
];

/// Meets most of what can be met in a model that is too large to visit. The goals that are left
/// share the work of a bounded search among fewer, so a second one sees farther.
pub const PLANNING: &[Stage] = &[
    stage("second bounded search", stages::bounded_search),
    stage("chaining", |engine, goals| drop(stages::chaining(engine, goals))),
];

/// The stages that take each goal alone, or that visit every state.
pub const COSTLY: &[Stage] = &[
    stage("induction", |engine, goals| induction(engine, goals, false)),
    stage("quick unrolling", |engine, goals| unrolling(engine, goals, QUICK_UNROLLING_PARTS)),
    stage("Houdini", |engine, goals| induction(engine, goals, true)),
    stage("best-first search", |engine, goals| best_first(engine, goals, EFFORTS[0])),
    stage("IC3", stages::ic3),
    stage("unrolling", |engine, goals| unrolling(engine, goals, 1)),
    stage("longer best-first search", |engine, goals| {
        // With amounts as inputs, the states can seldom all be visited.
        if engine.machine.has_inputs() {
            best_first(engine, goals, EFFORTS[1]);
        }
    }),
    stage("exhaustive search", stages::exhaustive_search),
    stage("last best-first search", |engine, goals| best_first(engine, goals, EFFORTS[2])),
];

/// For goals that long random walks have not met, most of which are impossible. The cheaper come
/// first, and none needs a visited state.
pub const PROOFS: [Stage; 3] = [
    stage("pairs", stages::pairs),
    stage("induction", |engine, goals| induction(engine, goals, false)),
    stage("Houdini", |engine, goals| induction(engine, goals, true)),
];

/// For goals at a boundary of numbers, which walks seldom hit and which can mostly be met.
pub const EXACT_VALUES: &[Stage] = &[
    stage("chaining", |engine, goals| drop(stages::chaining(engine, goals))),
    stage("quick unrolling", |engine, goals| unrolling(engine, goals, QUICK_UNROLLING_PARTS)),
];

/// Visits every state if that takes about a second, which is less than a failing search or proof.
pub const MODEST: &[Stage] = &[stage("modest exhaustive search", stages::modest_exhaustive_search)];

/// The stages for a goal that has been met, until its witness is known to be the shortest.
pub const SHORTENING: &[Stage] = &[
    stage("move removal", stages::move_removal),
    stage("exhaustive search", stages::exhaustive_search),
    stage("symmetry reduction", stages::symmetry_reduction),
];

impl Engine<'_> {
    /// Settles as many of `goals` as the budgets allow.
    pub fn decide(&mut self, goals: &[usize]) {
        self.climb(&[CHEAP, PLANNING, COSTLY].concat(), goals);
    }

    /// As [`decide`](Self::decide), for goals that are likely to be impossible.
    pub fn refute(&mut self, goals: &[usize]) {
        self.climb(&[CHEAP, &PROOFS[1..], MODEST, PLANNING, COSTLY].concat(), goals);
    }

    /// Settles those of `goals` that are easy, for when any one of several will do.
    pub fn try_for(&mut self, goals: &[usize]) {
        self.climb(&[CHEAP, PLANNING].concat(), goals);
    }

    /// Gives each of `stages` in turn those of `goals` that are still unsettled.
    pub fn climb(&mut self, stages: &[Stage], goals: &[usize]) {
        self.visit_nearest();
        self.apply(stages, goals);
    }

    /// As [`climb`](Self::climb), without first visiting the nearest states.
    pub fn apply(&mut self, stages: &[Stage], goals: &[usize]) {
        for stage in stages {
            let open = self.unsettled(goals);
            if !open.is_empty() {
                (stage.run)(self, &open);
            }
        }
    }

    /// As short a run as can be found to a goal, if it has been reached.
    pub fn shortest(&mut self, goal: usize) -> Option<Vec<Move>> {
        self.shorten(SHORTENING, goal);
        self.witness(goal, usize::MAX)
    }

    /// Gives a goal to each of `stages` in turn, while it has a witness that may not be the shortest.
    pub fn shorten(&mut self, stages: &[Stage], goal: usize) {
        for stage in stages {
            if self.witnesses[goal].as_ref().is_some_and(|witness| !witness.shortest) {
                (stage.run)(self, &[goal]);
            }
        }
    }

    /// A run to a state in which no command can be taken, if one is found. `goal` is
    /// [`Goal::dead_end`](specwalk_search::guarded::Goal::dead_end).
    pub fn dead_end(&mut self, goal: usize) -> Option<Vec<Move>> {
        let run = if let Some(space) = self.whole_space() {
            self.run_to(space, space.dead_end()?)
        } else {
            self.climb(CHEAP, &[goal]);
            if !self.unsettled(&[goal]).is_empty() {
                let mut run = random_dead_end(&self.machine, &self.options.monitor)?;
                run.push(self.machine.look());
                stages::record_shortened(self, goal, run);
            }
            self.witness(goal, usize::MAX)?
        };
        self.is_stuck_after(&run).then_some(run)
    }

    /// Search tries only some inputs, so the solver has the last word.
    fn is_stuck_after(&mut self, run: &[Move]) -> bool {
        let mut state = self.machine.initial.clone();
        run.iter().for_each(|step| _ = self.machine.take(step, &mut state));
        let (values, terms) = (self.unpack(&state), &mut self.program.terms);
        let values: Vec<Term> = values.into_iter().map(|value| terms.constant(value)).collect();
        let any = terms.or(self.program.commands.iter().map(|command| command.guard));
        let any = terms.substitute(any, |var| values.get(var.0 as usize).copied());
        matches!(Solver::new(self.options).solve(terms, &[any]), Answer::Unsat(_))
    }
}
