//! The solver for one slice, with the runs and lemmas that are known of it, and the queries about
//! a single step.

use std::cell::OnceCell;

use specwalk_logic::{Answer, Objective, Solver, Term, rows};

use super::atlas::Atlas;
use super::bounded::Bounded;
use super::ic3::SliceIc3;
use super::run::{Run, Search, Vector};
use super::scope::{Reach, Scope};
use super::tuning::{MAX_OVERLAPS, MAX_WAIT, ZONE_LEMMAS};
use crate::expr::Expr;
use crate::goal::Goal;
use crate::model::{State, Table};
use crate::slice::{Move, Slice};
use crate::unrolling::Unrolling;

pub struct Prover<'a> {
    pub reach: &'a Reach<'a>,
    pub(super) slice: &'a Slice<'a>,
    pub(super) unrolling: Unrolling<'a>,
    pub(super) solver: Solver,
    /// Holds in every old state that is in scope.
    pub(super) scope: Term,
    pub(super) lemmas: Vec<Expr>,
    /// Runs of the slice that are known, the start first.
    pub(super) pool: Vec<Run>,
    /// The latest runs of the slice that were replayed, each with its run in the whole model.
    pub(super) replayed: Vec<(Run, Run)>,
    /// Whether its runs are shown or become tests. If not, a run is only a proof that a state is
    /// reachable, and may have any length.
    pub lists_runs: bool,
    pub(super) atlas: OnceCell<Atlas>,
    pub(super) has_walked: bool,
    pub(super) bounded: Option<Bounded<'a>>,
    pub(super) ic3: Option<SliceIc3<'a>>,
}

/// A step of the slice.
#[derive(Clone)]
pub(super) struct Step {
    pub run: Run,
    pub last: Move,
    pub new: State,
}

impl Step {
    /// The run that ends with it.
    pub fn made(self) -> Run {
        self.run.then([self.last], self.new)
    }
}

impl<'a> Prover<'a> {
    pub fn new(reach: &'a Reach<'a>, slice: &'a Slice<'a>) -> Self {
        let mut prover = Self {
            reach,
            slice,
            unrolling: Unrolling::new(slice),
            solver: reach.solver(1),
            scope: Term::TRUE,
            lemmas: Vec::new(),
            pool: vec![Run::at(reach.start.clone())],
            replayed: Vec::new(),
            lists_runs: true,
            atlas: OnceCell::new(),
            has_walked: false,
            bounded: None,
            ic3: None,
        };
        match &reach.scope {
            Scope::Any => {}
            Scope::Exactly(diagram) => prover.scope = diagram.lower(&mut prover.unrolling),
            Scope::Within(lemmas) => {
                prover.learn(slice.memory.iter().flat_map(|&v| lemmas[v].clone()).collect());
            }
        }
        prover
    }

    /// One whose vectors become tests.
    pub fn for_tests(reach: &'a Reach<'a>, slice: &'a Slice<'a>) -> Self {
        Self {
            lists_runs: reach.options.settings.flag(crate::SEQUENCES),
            ..Self::new(reach, slice)
        }
    }

    /// The most steps of one wait or ramp.
    pub(super) fn longest(&self) -> usize {
        if self.lists_runs { self.reach.effort(MAX_WAIT) } else { 1 << 40 }
    }

    pub(super) fn has_atlas(&self) -> bool {
        !self.is_exact() && self.slice.has_numeric_memory()
    }

    /// The queries so far, if the [`Reach`] is recording.
    pub fn smtlib(&self) -> String {
        let others =
            [self.bounded.as_ref().map(|b| &b.solver), self.ic3.as_ref().map(|i| &i.ic3.solver)];
        [&self.solver].into_iter().chain(others.into_iter().flatten()).map(Solver::smtlib).collect()
    }

    /// Whether one query settles a goal.
    pub fn is_exact(&self) -> bool {
        !matches!(self.reach.scope, Scope::Within(_))
    }

    /// The pairs of a table's rows that are not known to be disjoint.
    pub fn overlaps(&mut self, table: &Table) -> Vec<(usize, usize)> {
        let rows = table.rows.iter().map(|row| rows::Row {
            guard: self.unrolling.lower(&row.guard, 1),
            results: vec![self.unrolling.lower(&row.value, 1)],
        });
        let (rows, context): (Vec<_>, _) = (rows.collect(), self.context(1));
        let terms = &mut self.unrolling.terms;
        let found = rows::overlaps(terms, &mut self.solver, &context, &rows, MAX_OVERLAPS);
        found.into_iter().map(|overlap| overlap.rows).collect()
    }

    /// Narrows the scope by what holds in every reachable state.
    pub(super) fn learn(&mut self, lemmas: Vec<Expr>) {
        let terms: Vec<Term> = lemmas.iter().map(|lemma| self.unrolling.lower(lemma, 0)).collect();
        self.scope = self.unrolling.terms.and(terms.into_iter().chain([self.scope]));
        self.lemmas.extend(lemmas);
    }

    /// What holds in every step that is in scope.
    pub(super) fn context(&self, frame: usize) -> Vec<Term> {
        let mut context = self.unrolling.rules(frame);
        context.push(self.scope);
        context.retain(|&term| term != Term::TRUE);
        context
    }

    /// What holds in the steps in scope that meet `goal`, and the frame that they lead to.
    pub(super) fn query(&mut self, goal: &Goal) -> (Vec<Term>, usize) {
        let spec = self.slice.spec;
        let alone = (goal.two_state && !spec.simultaneous)
            .then(|| goal.triggers().find(|&variable| spec.is_input(variable)));
        let frame = alone.flatten().map_or(1, |input| self.unrolling.branch(input));
        #[cfg(test)]
        specwalk_fuzz::reached(if frame > 1 { "step of one input" } else { "step of any input" });
        ([self.context(frame), goal.lower(&mut self.unrolling, frame)].concat(), frame)
    }

    /// The most extreme step in scope where `given` holds too. Its run is only its old state.
    pub(super) fn optimum(&mut self, goal: &Goal, given: &[Term]) -> Search<Step> {
        for _ in 0..self.reach.effort(ZONE_LEMMAS) {
            let found = self.optimum_by_lemmas(goal, given);
            let Search::Found(step) = &found else { return found };
            let lemmas = self.lemmas_against(&step.run.state);
            if lemmas.is_empty() {
                return found;
            }
            #[cfg(test)]
            specwalk_fuzz::reached("lemma of the zones");
            self.learn(lemmas);
        }
        self.optimum_by_lemmas(goal, given)
    }

    fn optimum_by_lemmas(&mut self, goal: &Goal, given: &[Term]) -> Search<Step> {
        let (mut query, frame) = self.query(goal);
        if self.unrolling.terms.overflowed() {
            let message = "an expression that passed the size check is too large for the solver";
            self.reach.options.monitor.report_bug(message);
        }
        if query.contains(&Term::FALSE) {
            return Search::Impossible;
        }
        let mut objectives = goal.objectives(&mut self.unrolling, frame);
        let start = &self.reach.start;
        let has_atlas = self.has_atlas();
        if self.reach.is_small() || has_atlas {
            let spec = self.slice.spec;
            // The less time has passed, the shorter is the run.
            let is_time =
                |v| (spec.is_timer(v) || spec.is_gradual(v)) && start[v] == spec.domain(v).low;
            let usual = |frame, v| match self.unrolling.variable(v, frame) {
                term if has_atlas && self.lists_runs && is_time(v) => Objective::Minimize(term),
                term => Objective::Prefer(term, start[v].into()),
            };
            objectives.extend(self.slice.stored().map(|v| usual(0, v)));
            objectives.extend(self.slice.inputs.iter().map(|&v| usual(frame, v)));
        }
        query.extend(given);
        match self.solver.optimize(&self.unrolling.terms, &query, &objectives) {
            Answer::Unsat(_) => Search::Impossible,
            Answer::Unknown(limit) => Search::Unknown(limit),
            Answer::Sat(solution) => {
                let run = Run::at(self.unrolling.first_state(&solution, start));
                match self.take(run, self.unrolling.chosen(&solution, frame), goal) {
                    Some(step) => Search::Found(step),
                    None => self.disagreement(),
                }
            }
        }
    }

    /// The step that `last` makes at the end of `run`, if it meets `goal`.
    pub(super) fn take(&self, run: Run, last: Move, goal: &Goal) -> Option<Step> {
        let new = self.slice.step(&run.state, &last).filter(|new| goal.holds(&run.state, new))?;
        Some(Step { run, last, new })
    }

    /// Makes the last step in the whole model, and checks that it meets `goal`.
    pub(super) fn confirm(&self, goal: &Goal, run: Option<Run>, last: &Move, best: bool) -> Search {
        let vector = run.and_then(|run| {
            let new = self.slice.spec.step(&run.state, &self.slice.widen(&run.state, last))?;
            goal.holds(&run.state, &new).then_some(Vector { run, new, best })
        });
        vector.map_or_else(|| self.disagreement(), Search::Found)
    }

    /// The monitor voids the whole job, so no one sees the limit.
    pub(super) fn disagreement<T>(&self) -> Search<T> {
        let message = "the solver found a step of the tables that the interpreter does not confirm";
        self.reach.options.monitor.report_bug(message);
        Search::Unknown(self.reach.limit())
    }
}
