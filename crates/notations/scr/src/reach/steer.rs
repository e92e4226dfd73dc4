//! Steering: reaching a goal from a known run. The solver names input values that would do with
//! that run's history (its modes and other memory), and the interpreter drives the inputs there,
//! in the hope that the history survives.

use specwalk_logic::{Answer, Objective, Relation, Term};

use super::prover::{Prover, Step};
use super::run::{Run, ramp_by_jumps};
use super::tuning::{
    MAX_BLAMED, MAX_DETOURS, MAX_DRIVES, MAX_STEPPED, STEERING_PATIENCE, STEERING_QUERIES,
};
use super::walk::walk;
use crate::expr::{Expr, VarId};
use crate::goal::Goal;
use crate::slice::Move;

impl Prover<'_> {
    /// From the runs that are known and, at the first failure, from those of a random walk.
    pub(super) fn steer(&mut self, goal: &Goal) -> Option<Step> {
        let has_timer =
            self.slice.memory.iter().any(|&variable| self.slice.spec.is_timer(variable));
        let found = if has_timer { self.set_timers(goal) } else { None };
        let found = found.or_else(|| self.steer_from_pool(goal));
        if found.is_some()
            || !self.reach.is_small()
            || std::mem::replace(&mut self.has_walked, true)
        {
            return found;
        }
        #[cfg(test)]
        specwalk_fuzz::reached("steering after a walk");
        let mut runs = walk(self.reach, self.slice, &self.slice.memory, STEERING_PATIENCE).runs;
        // The shortest runs go last, where they are tried first.
        runs.sort_by_key(|run| std::cmp::Reverse(run.length()));
        self.pool.splice(1..1, runs);
        self.steer_from_pool(goal)
    }

    fn steer_from_pool(&mut self, goal: &Goal) -> Option<Step> {
        // The start, and then the latest first.
        let (slice, queries) = (self.slice, self.reach.effort(STEERING_QUERIES));
        let mut attempt = |kept: &[VarId]| {
            let candidates = (1..self.pool.len()).chain([0]).collect();
            self.steer_from(candidates, goal, kept, MAX_DETOURS, &mut queries.clone())
        };
        // A number that copies an input, as a peak does, may come right once that input has moved.
        let is_apart = |&variable: &VarId| !slice.spec.copies_input(variable);
        let apart: Vec<VarId> = slice.memory.iter().copied().filter(is_apart).collect();
        attempt(&slice.memory).or_else(|| (apart != slice.memory).then(|| attempt(&apart))?)
    }

    /// Tries runs of the pool, the last candidate first. Where the history of each is in the way,
    /// it makes a detour to change that, and `detours` says how deeply those may nest. The history is
    /// that of the variables that are `kept`.
    fn steer_from(
        &mut self,
        mut candidates: Vec<usize>,
        goal: &Goal,
        kept: &[VarId],
        detours: usize,
        queries: &mut usize,
    ) -> Option<Step> {
        let slice = self.slice;
        let (query, frame) = self.query(goal);
        let mut rng = fastrand::Rng::with_seed(self.reach.options.seed);
        let mut drives = self.reach.effort(MAX_DRIVES);
        let mut left: Vec<(VarId, i64)> = Vec::new();
        while drives > 0 {
            *queries = queries.checked_sub(1)?;
            let index = candidates.pop()?;
            let from = self.pool[index].clone();
            let history: Vec<Term> =
                kept.iter().map(|&v| self.unrolling.fixed(v, 0, from.state[v])).collect();
            let stay =
                |&v: &VarId| Objective::Prefer(self.unrolling.variable(v, 0), from.state[v].into());
            // The first try leaves it to chance, which is much cheaper in a large model.
            let careful = self.reach.is_small() || drives < self.reach.effort(MAX_DRIVES);
            let stays = if careful { slice.inputs.iter().map(stay).collect() } else { Vec::new() };
            let with_history = [&query[..], &history].concat();
            let solution = match self.solver.optimize(&self.unrolling.terms, &with_history, &stays)
            {
                Answer::Sat(solution) => solution,
                Answer::Unknown(_) => return None,
                Answer::Unsat(core) => {
                    let blamed = kept.iter().zip(&history).filter(|(_, term)| core.contains(term));
                    let blamed: Vec<VarId> = blamed.map(|(&variable, _)| variable).collect();
                    if blamed.len() > MAX_BLAMED && !self.reach.is_small() {
                        return None;
                    }
                    candidates.retain(|&other| {
                        blamed.iter().any(|&v| self.pool[other].state[v] != from.state[v])
                    });
                    if candidates.is_empty() && detours > 0 {
                        left.extend(blamed.iter().map(|&v| (v, from.state[v])));
                        let detour = leaving(&blamed, &left);
                        let away =
                            self.steer_from(vec![index], &detour, kept, detours - 1, queries)?;
                        #[cfg(test)]
                        specwalk_fuzz::reached("detour");
                        candidates.push(self.pool.len());
                        self.pool.push(away.made());
                    }
                    continue;
                }
            };
            let destination = self.unrolling.first_state(&solution, &from.state);
            let mut changes = slice.difference(&from.state, &destination);
            rng.shuffle(&mut changes);
            let (run, arrived) = self.drive(&from, changes);
            if let Some(step) =
                self.take(run.clone(), self.unrolling.chosen(&solution, frame), goal)
            {
                self.pool.push(run);
                return Some(step);
            }
            // Most inputs are in place now, so what remains may disturb less.
            if arrived {
                candidates.push(self.pool.len());
                self.pool.push(run);
            }
            drives -= 1;
        }
        None
    }

    /// Moves inputs to new values, and says whether all got there. It prefers an order that
    /// leaves the history alone, and lets an input wait for the others if an assumption blocks it.
    pub(super) fn drive(&self, from: &Run, mut changes: Move) -> (Run, bool) {
        let slice = self.slice;
        let undisturbed = |state: &[i64]| slice.memory.iter().all(|&v| state[v] == from.state[v]);
        if let Some(state) = slice.step(&from.state, &changes).filter(|state| undisturbed(state)) {
            let moves = if changes.is_empty() { Vec::new() } else { vec![changes] };
            let state = if moves.is_empty() { from.state.clone() } else { state };
            return (from.then(moves, state), true);
        }
        let (mut state, mut moves) = (from.state.clone(), Vec::new());
        #[cfg(test)]
        specwalk_fuzz::reached("ramps");
        for careful in [true, true, false, false, false] {
            changes.retain(|&change| {
                let (mut next, mut more) = (state.clone(), Vec::new());
                let arrived = ramp_by_jumps(
                    slice,
                    &mut next,
                    change,
                    self.longest(),
                    &mut MAX_STEPPED.clone(),
                    &mut more,
                );
                let kept = !careful || (arrived && undisturbed(&next));
                if kept {
                    state = next;
                    moves.append(&mut more);
                }
                !(kept && arrived)
            });
        }
        (from.then(moves, state), changes.is_empty())
    }
}

/// A step that takes one of `variables` to a value that it has not `left` already.
fn leaving(variables: &[VarId], left: &[(VarId, i64)]) -> Goal {
    let moves_on = |&variable: &VarId| {
        let tried = left.iter().filter(|tried| tried.0 == variable);
        Expr::and(tried.map(|&(_, value)| Expr::bound(variable, Relation::Unequal, value)))
    };
    Goal::of(&Expr::or(variables.iter().map(moves_on)), true)
}
