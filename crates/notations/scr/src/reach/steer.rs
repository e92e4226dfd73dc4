//! Reaching a goal from a known run: the solver names input values that would do with that run's
//! history, and the interpreter moves the inputs there, in the hope that the history survives.

use specwalk_logic::{Answer, Objective, Term};

use super::explore::explore;
use super::prover::{Prover, Step};
use super::{Run, ramp};
use crate::expr::VarId;
use crate::goal::Goal;
use crate::slice::Move;

const MAX_QUERIES: usize = 60;
const MAX_DRIVES: usize = 8;

impl Prover<'_> {
    pub(super) fn steer(&mut self, goal: &Goal) -> Option<Step> {
        let found = self.steer_from_pool(goal);
        if found.is_some() || std::mem::replace(&mut self.explored, true) {
            return found;
        }
        let walk =
            explore(self.reach, self.slice, self.slice.spec.cuts(), &self.slice.memory, 1000);
        // The shortest runs go last, where they are tried first.
        let mut runs = walk.runs;
        runs.sort_by_key(|run| std::cmp::Reverse(run.length()));
        self.pool.splice(1..1, runs);
        self.steer_from_pool(goal)
    }

    fn steer_from_pool(&mut self, goal: &Goal) -> Option<Step> {
        let slice = self.slice;
        let query = [self.context(), goal.lower(&mut self.unrolling, 1)].concat();
        // The start, and then the latest first.
        let mut candidates: Vec<usize> = (1..self.pool.len()).chain([0]).collect();
        let mut rng = fastrand::Rng::with_seed(self.reach.options.seed);
        let mut drives = 0;
        for _ in 0..self.reach.effort(MAX_QUERIES) {
            let from = self.pool[candidates.pop()?].clone();
            let history: Vec<(VarId, Term)> = slice
                .memory
                .iter()
                .map(|&v| (v, self.unrolling.fixed(v, 0, from.state[v])))
                .collect();
            let stay =
                |&v: &VarId| Objective::Prefer(self.unrolling.variable(v, 0), from.state[v].into());
            let stays: Vec<Objective> = slice.inputs.iter().map(stay).collect();
            let assumed: Vec<Term> =
                query.iter().copied().chain(history.iter().map(|pair| pair.1)).collect();
            let solution = match self.solver.optimize(&self.unrolling.terms, &assumed, &stays) {
                Answer::Sat(solution) => solution,
                Answer::Unknown(_) => return None,
                Answer::Unsat(core) => {
                    let blamed: Vec<VarId> = history
                        .iter()
                        .filter(|pair| core.contains(&pair.1))
                        .map(|pair| pair.0)
                        .collect();
                    candidates.retain(|&other| {
                        blamed.iter().any(|&v| self.pool[other].state[v] != from.state[v])
                    });
                    continue;
                }
            };
            let wanted = self.unrolling.first_state(&solution, &from.state);
            let mut changes = slice.difference(&from.state, &wanted);
            if drives > 0 {
                rng.shuffle(&mut changes);
            }
            let (run, arrived) = self.drive(&from, changes);
            if let Some(step) = self.take(run.clone(), self.unrolling.chosen(&solution, 1), goal) {
                self.pool.push(run);
                return Some(step);
            }
            // Most inputs are in place now, so what remains may disturb less.
            if arrived {
                candidates.push(self.pool.len());
                self.pool.push(run);
            }
            drives += 1;
            if drives >= self.reach.effort(MAX_DRIVES) {
                break;
            }
        }
        None
    }

    /// Moves inputs to new values, and says whether all got there. It prefers an order that
    /// leaves the history alone, and lets an input wait for the others if an assumption blocks it.
    fn drive(&self, from: &Run, mut changes: Move) -> (Run, bool) {
        let slice = self.slice;
        let undisturbed = |state: &[i64]| slice.memory.iter().all(|&v| state[v] == from.state[v]);
        if let Some(state) = slice.step(&from.state, &changes).filter(|state| undisturbed(state)) {
            let moves = if changes.is_empty() { Vec::new() } else { vec![changes] };
            let state = if moves.is_empty() { from.state.clone() } else { state };
            return (from.then(moves, state), true);
        }
        let (mut state, mut moves) = (from.state.clone(), Vec::new());
        let most = self.reach.effort(20_000);
        for careful in [true, true, false, false, false] {
            changes.retain(|&change| {
                let (mut next, mut more) = (state.clone(), Vec::new());
                let arrived = ramp(slice, &mut next, change, most, &mut more);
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
