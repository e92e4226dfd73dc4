//! Regression: working back from a goal. Where a run's history is in the way, the solver names a
//! value that some variable of it should have instead, and getting that value becomes a goal too.
//!
//! Steering's detours only lead away from a history, and among many modes they may lead into one
//! that cannot be left.

use fastrand::Rng;
use specwalk_logic::{Answer, Assignment, Objective, Relation, Term};

use super::prover::{Prover, Step};
use super::run::Run;
use super::tuning::{REGRESSION_QUERIES, REGRESSIONS};
use crate::expr::{Expr, VarId};
use crate::goal::Goal;

struct Attempt {
    /// Picks which variable gives way, so that attempts differ.
    rng: Rng,
    queries: usize,
    /// The values that the goals above the present one are to get. None may be needed on the way.
    ends: Vec<(VarId, i64)>,
}

impl Prover<'_> {
    /// In a large model, many attempts cost less than one at a proof.
    pub(super) fn regress(&mut self, goal: &Goal) -> Option<Step> {
        let attempts = if self.reach.is_small() { 0 } else { self.reach.effort(REGRESSIONS) };
        let step = (0..attempts).find_map(|number| {
            let mut attempt = Attempt {
                rng: Rng::with_seed(self.reach.options.seed.wrapping_add(number as u64)),
                queries: self.reach.effort(REGRESSION_QUERIES),
                ends: Vec::new(),
            };
            self.work_back(self.pool[0].clone(), goal, &mut attempt)
        })?;
        #[cfg(test)]
        specwalk_fuzz::reached("regression");
        self.pool.push(step.run.clone());
        Some(step)
    }

    fn work_back(&mut self, mut run: Run, goal: &Goal, attempt: &mut Attempt) -> Option<Step> {
        let slice = self.slice;
        let (mut query, frame) = self.query(goal);
        query.extend(attempt.ends.iter().map(|&end| self.lacking(end)));
        loop {
            let solution = self.near_history(&query, &run.state, attempt)?;
            let wanted = self.unrolling.first_state(&solution, &run.state);
            let is_wrong = |v: &VarId| wanted[*v] != run.state[*v];
            // The nearest to the goal come first, since to get those may disturb the others.
            let wrong: Vec<VarId> = slice.memory.iter().copied().filter(is_wrong).collect();
            if wrong.is_empty() {
                let mut changes = slice.difference(&run.state, &wanted);
                attempt.rng.shuffle(&mut changes);
                run = self.drive(&run, changes).0;
                let step = self.take(run.clone(), self.unrolling.chosen(&solution, frame), goal);
                if step.is_some() {
                    return step;
                }
            }
            for end in wrong.into_iter().map(|variable| (variable, wanted[variable])) {
                match self.bring_about(&run, end, attempt) {
                    Some(longer) => run = longer,
                    None => {
                        query.push(self.lacking(end));
                        break;
                    }
                }
            }
        }
    }

    /// Goes on from `run` until a variable has a value.
    fn bring_about(&mut self, run: &Run, end: (VarId, i64), attempt: &mut Attempt) -> Option<Run> {
        let (variable, value) = end;
        if run.state[variable] == value {
            return Some(run.clone());
        }
        attempt.ends.push(end);
        let goal = Goal::of(&Expr::bound(variable, Relation::Equal, value), true);
        let step = self.work_back(run.clone(), &goal, attempt);
        attempt.ends.pop();
        step.map(Step::made)
    }

    /// A solution that keeps what it can of the history of `state`.
    fn near_history(
        &mut self,
        query: &[Term],
        state: &[i64],
        attempt: &mut Attempt,
    ) -> Option<Assignment> {
        attempt.queries = attempt.queries.checked_sub(1)?;
        let stay = |&v: &VarId| Objective::Prefer(self.unrolling.variable(v, 0), state[v].into());
        let mut stays: Vec<Objective> = self.slice.memory.iter().map(stay).collect();
        attempt.rng.shuffle(&mut stays);
        match self.solver.optimize(&self.unrolling.terms, query, &stays) {
            Answer::Sat(solution) => Some(solution),
            Answer::Unsat(_) | Answer::Unknown(_) => None,
        }
    }

    /// Holds where the old state does not have this value.
    fn lacking(&mut self, (variable, value): (VarId, i64)) -> Term {
        let has = self.unrolling.fixed(variable, 0, value);
        self.unrolling.terms.not(has)
    }
}
