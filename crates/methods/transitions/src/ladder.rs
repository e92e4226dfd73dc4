//! The ladder of means: which stage is tried when. A goal climbs it until a stage settles it.
//!
//! Cheap stages come first, and searches alternate with proofs, since a proof is wasted on a goal
//! that can be met and a search on one that cannot.

use specwalk_logic::{Answer, Solver, Term};
use specwalk_search::guarded::{Move, random_dead_end};

use crate::engine::Engine;
use crate::stages::{
    self, best_first, induction, short_searches, unrolling, views, with_few_objects,
};
use crate::tuning::{BEST_FIRST_EFFORTS as EFFORTS, QUICK_UNROLLING_PARTS, SMALL_RATINGS};

#[derive(Clone, Copy)]
pub struct Stage {
    pub name: &'static str,
    run: fn(&mut Engine, &[usize]),
    /// Whether it would do no better with a goal the second time.
    is_once: bool,
}

const fn stage(name: &'static str, run: fn(&mut Engine, &[usize])) -> Stage {
    Stage { name, run, is_once: false }
}

const fn once(name: &'static str, run: fn(&mut Engine, &[usize])) -> Stage {
    Stage { name, run, is_once: true }
}

const BOUNDED_SEARCH: Stage = stage("bounded search", stages::bounded_search);
const QUICK_PAIRS: Stage = once("pairs", |engine, goals| {
    if !engine.is_large() {
        stages::pairs(engine, goals);
    }
});
const VIEWS: Stage = once("views", |engine, goals| views(engine, goals, 0));
const FINER_VIEWS: Stage = once("finer views", |engine, goals| views(engine, goals, 1));
const INDUCTION: Stage = once("induction", |engine, goals| induction(engine, goals, false));
const QUICK_UNROLLING: Stage =
    once("quick unrolling", |engine, goals| unrolling(engine, goals, QUICK_UNROLLING_PARTS));

const PUMPING: Stage = once("pumping", stages::pumping);

const FEW_OBJECTS: Stage = once("few objects", |engine, goals| {
    let search = stage("search", |small, goals| short_searches(small, goals, SMALL_RATINGS[0]));
    with_few_objects(engine, goals, &[BOUNDED_SEARCH, VIEWS, search]);
});

const FEW_OBJECTS_AT_LENGTH: Stage = once("few objects at length", |engine, goals| {
    let search = stage("search", |small, goals| short_searches(small, goals, SMALL_RATINGS[1]));
    with_few_objects(engine, goals, &[BOUNDED_SEARCH, FINER_VIEWS, QUICK_UNROLLING, search]);
});

/// The stages that cost little, however many goals there are.
pub const CHEAP: &[Stage] =
    &[BOUNDED_SEARCH, QUICK_PAIRS, VIEWS, stage("visited states", stages::visited_states)];

/// Meets most of what can be met in a model that is too large to visit. The goals that are left
/// share the work of a bounded search among fewer, so a second one sees farther.
pub const PLANNING: &[Stage] = &[
    stage("second bounded search", stages::bounded_search),
    FEW_OBJECTS,
    FINER_VIEWS,
    once("chaining", |engine, goals| drop(stages::chaining(engine, goals))),
];

/// The stages whose work hardly grows with the number of objects, and that need no visited state.
pub const LOCAL: &[Stage] = &[QUICK_PAIRS, VIEWS, FEW_OBJECTS, PUMPING, FINER_VIEWS];

/// The stages that take each goal alone, or that visit every state.
pub const COSTLY: &[Stage] = &[
    FEW_OBJECTS,
    PUMPING,
    FINER_VIEWS,
    once("pairs in a large program", |engine, goals| {
        if engine.is_large() {
            stages::pairs(engine, goals);
        }
    }),
    INDUCTION,
    FEW_OBJECTS_AT_LENGTH,
    QUICK_UNROLLING,
    once("Houdini", |engine, goals| induction(engine, goals, true)),
    stage("best-first search", |engine, goals| best_first(engine, goals, EFFORTS[0])),
    once("IC3", stages::ic3),
    once("unrolling", |engine, goals| unrolling(engine, goals, 1)),
    stage("longer best-first search", |engine, goals| {
        // With amounts as inputs, the states can seldom all be visited.
        if engine.machine.has_inputs() {
            best_first(engine, goals, EFFORTS[1]);
        }
    }),
    stage("exhaustive search", stages::exhaustive_search),
    stage("last best-first search", |engine, goals| best_first(engine, goals, EFFORTS[2])),
];

/// Visits every state if that takes about a second, which is less than a failing search or proof.
pub const MODEST: &[Stage] = &[stage("modest exhaustive search", stages::modest_exhaustive_search)];

/// The stages for a goal that has been met, until its witness is known to be the shortest.
pub const SHORTENING: &[Stage] = &[
    stage("move removal", stages::move_removal),
    stage("replanning", stages::replanning),
    stage("search for the shortest", stages::search_for_shortest),
    stage("symmetry reduction", stages::symmetry_reduction),
];

impl Engine<'_> {
    /// Settles as many of `goals` as the budgets allow.
    pub fn decide(&mut self, goals: &[usize]) {
        self.climb(&[CHEAP, PLANNING, COSTLY].concat(), goals);
    }

    /// As [`decide`](Self::decide), for goals that are likely to be impossible.
    pub fn refute(&mut self, goals: &[usize]) {
        self.climb(&[CHEAP, LOCAL, MODEST, COSTLY].concat(), goals);
    }

    /// For the goals that break an author's claims. Most claims hold, and in a large program a
    /// plan that fails costs far more than a proof.
    pub fn challenge(&mut self, goals: &[usize]) {
        if self.is_large() { self.refute(goals) } else { self.decide(goals) }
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
            let mut open = self.unsettled(goals);
            open.retain(|&goal| !stage.is_once || self.tried.insert((stage.name, goal)));
            if !open.is_empty() {
                let is_settled = |&goal: &usize| self.impossible[goal] || self.is_reached(goal);
                let settled = (0..self.goals.len()).filter(is_settled).count();
                self.options.monitor.progress("goals settled", settled as u64, None);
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
            let witness = self.witnesses[goal].as_ref();
            if witness.is_some_and(|witness| !witness.shortest) && !self.is_stopped() {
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
            // This goal is as large as all the guards together.
            self.climb(if self.is_large() { &[BOUNDED_SEARCH] } else { CHEAP }, &[goal]);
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
