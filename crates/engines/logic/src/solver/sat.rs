//! The SAT crate, with a conflict budget and lexicographic preferences.

use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, Theory, TheoryArg, lbool};
use specwalk_core::{Limit, Monitor};

use super::tuning::ORDERED_CONFLICTS;
use crate::probe::reached;

pub use batsat::Lit;

pub struct Sat {
    solver: batsat::Solver<ConflictCounter>,
    /// The last solution. The crate forgets its own at the next query.
    model: Vec<lbool>,
    /// See [`OrderedDecisions`].
    steps: Vec<Lit>,
    buffer: Vec<Lit>,
}

impl Sat {
    pub fn new(monitor: Monitor) -> Self {
        let counter = ConflictCounter { conflicts: 0, limit: 0, monitor, stopped: None };
        // By default, learnt clauses are kept in proportion to the problem, and ours can be tiny.
        let options = SolverOpts { min_learnts_lim: 2000, ..SolverOpts::default() };
        let solver = batsat::Solver::new(options, counter);
        Self { solver, model: Vec::new(), steps: Vec::new(), buffer: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.solver.num_vars() as usize
    }

    pub fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn clause(&mut self, lits: &[Lit]) {
        self.buffer.clear();
        self.buffer.extend_from_slice(lits);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    /// Its value in the last solution.
    pub fn value(&self, lit: Lit) -> bool {
        (self.model[lit.var().idx() as usize] == lbool::TRUE) == lit.sign()
    }

    /// Whether an assumption has a part in the last refutation.
    pub fn blames(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_lit(!assumption)
    }

    pub fn stopped(&self) -> Option<Limit> {
        self.solver.cb().stopped.clone()
    }

    /// Looks for the solution that grants the first preference if any does, then the second, and so
    /// on. Says whether there is one, or nothing if `conflicts` did not suffice.
    pub fn best(
        &mut self,
        assumptions: &[Lit],
        preferences: &[Lit],
        conflicts: u64,
    ) -> Option<bool> {
        let counter = self.solver.cb_mut();
        counter.stopped = counter.monitor.stopped();
        counter.conflicts = 0;
        if !preferences.is_empty() {
            counter.limit = ORDERED_CONFLICTS.min(conflicts / 2);
            if let Some(answer) = self.solve_in_order(assumptions, preferences) {
                reached("ordered decisions");
                return Some(answer);
            }
        }
        self.solver.cb_mut().limit = conflicts.saturating_add(1);
        if !self.solve(assumptions)? {
            return Some(false);
        }
        let mut granted = assumptions.to_vec();
        for &preference in preferences {
            granted.push(preference);
            if !self.value(preference) && !self.solve(&granted)? {
                reached("optimum bit by bit");
                granted.pop();
                granted.push(!preference);
            }
        }
        Some(true)
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Option<bool> {
        let result = self.solver.solve_limited(assumptions);
        self.keep(result)
    }

    fn solve_in_order(&mut self, assumptions: &[Lit], preferences: &[Lit]) -> Option<bool> {
        while self.steps.len() < preferences.len() {
            self.steps.push(Lit::new(self.solver.new_var(lbool::UNDEF, false), true));
        }
        let steps = &self.steps[..preferences.len()];
        let mut order =
            OrderedDecisions { preferences, steps, first: assumptions.len(), next: 0, levels: 0 };
        let result = self.solver.solve_limited_th(&mut order, &[assumptions, steps].concat());
        self.keep(result)
    }

    fn keep(&mut self, result: lbool) -> Option<bool> {
        if result == lbool::TRUE {
            self.model.clear();
            self.model.extend_from_slice(self.solver.get_model());
        }
        (result != lbool::UNDEF).then_some(result == lbool::TRUE)
    }
}

/// Makes the solver decide on the preferences in order, so that its first solution is the best.
///
/// The crate has no hook for decisions. So each is made by assuming a `step`, a literal that is
/// in no clause, and "propagating" the first open preference right after it. That is the first
/// unique implication point of its level at the latest, so no learnt clause rests on a step.
struct OrderedDecisions<'a> {
    preferences: &'a [Lit],
    steps: &'a [Lit],
    /// How many levels the real assumptions take.
    first: usize,
    /// Every preference before this one has a value.
    next: usize,
    levels: usize,
}

impl OrderedDecisions<'_> {
    fn step(&self) -> Option<&Lit> {
        self.steps.get(self.levels.checked_sub(self.first + 1)?)
    }
}

impl Theory for OrderedDecisions<'_> {
    fn partial_check(&mut self, solver: &mut TheoryArg) {
        if self.step().is_none() || solver.model().last() != self.step() {
            return;
        }
        while let Some(&preference) = self.preferences.get(self.next) {
            if solver.value(preference.var()) == lbool::UNDEF {
                solver.propagate(preference);
                return;
            }
            self.next += 1;
        }
    }

    fn final_check(&mut self, _: &mut TheoryArg) {}

    fn create_level(&mut self) {
        self.levels += 1;
    }

    fn pop_levels(&mut self, levels: usize) {
        self.levels -= levels;
        self.next = 0;
    }

    fn n_levels(&self) -> usize {
        self.levels
    }

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!(
            "conflict analysis stops at a preference, and real assumptions come before any"
        )
    }
}

/// Stops the search at a number of conflicts, or when the monitor asks.
struct ConflictCounter {
    conflicts: u64,
    limit: u64,
    monitor: Monitor,
    stopped: Option<Limit>,
}

impl Callbacks for ConflictCounter {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.conflicts += 1;
        if self.conflicts.is_multiple_of(256) {
            self.stopped = self.monitor.stopped();
        }
    }

    fn stop(&self) -> bool {
        self.conflicts >= self.limit || self.stopped.is_some()
    }
}
