//! The solver for one slice, with the runs and lemmas that are known of it, and the queries about
//! a single step.

use specwalk_logic::{Answer, Objective, Solver, Term, rows};

use super::bounded::Bounded;
use super::ic3::SliceIc3;
use super::run::{Run, Search, Vector};
use super::scope::{Reach, Scope};
use super::tuning::{MAX_OVERLAPS, RAMP_STEPS};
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
    /// The most steps of one ramp.
    pub(super) longest: usize,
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
            longest: reach.effort(RAMP_STEPS),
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

    /// One whose vectors become tests. Unless those are runs, a run is only a proof that the old
    /// state is reachable, and may have any length.
    pub fn for_tests(reach: &'a Reach<'a>, slice: &'a Slice<'a>) -> Self {
        let prover = Self::new(reach, slice);
        if reach.options.settings.flag(crate::SEQUENCES) {
            prover
        } else {
            Self { longest: 1 << 40, ..prover }
        }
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
        let (rows, context): (Vec<_>, _) = (rows.collect(), self.context());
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
    pub(super) fn context(&self) -> Vec<Term> {
        let mut context = self.unrolling.rules(1);
        context.push(self.scope);
        context.retain(|&term| term != Term::TRUE);
        context
    }

    /// The most extreme step in scope where `given` holds too. Its run is only its old state.
    pub(super) fn optimum(&mut self, goal: &Goal, given: &[Term]) -> Search<Step> {
        let conditions = goal.lower(&mut self.unrolling, 1);
        if self.unrolling.terms.overflowed() {
            let message = "an expression that passed the size check is too large for the solver";
            self.reach.options.monitor.report_bug(message);
        }
        if conditions.contains(&Term::FALSE) {
            return Search::Impossible;
        }
        let mut objectives = goal.objectives(&mut self.unrolling);
        let start = &self.reach.start;
        if self.reach.is_small() {
            let usual =
                |frame, v| Objective::Prefer(self.unrolling.variable(v, frame), start[v].into());
            objectives.extend(self.slice.stored().map(|v| usual(0, v)));
            objectives.extend(self.slice.inputs.iter().map(|&v| usual(1, v)));
        }
        let query = [&self.context()[..], &conditions, given].concat();
        match self.solver.optimize(&self.unrolling.terms, &query, &objectives) {
            Answer::Unsat(_) => Search::Impossible,
            Answer::Unknown(limit) => Search::Unknown(limit),
            Answer::Sat(solution) => {
                let run = Run::at(self.unrolling.first_state(&solution, start));
                match self.take(run, self.unrolling.chosen(&solution, 1), goal) {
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
