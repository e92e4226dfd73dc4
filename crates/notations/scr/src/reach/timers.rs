//! Reaching a goal that needs certain values of counters and stored times.
//!
//! The solver names an old state for the goal that is as like the run's as can be. Each variable
//! with memory that differs is then brought to its value, as a goal of its own. A counter takes one
//! step toward its value, and then repeats that step in a [`jump`](crate::jump).

use specwalk_logic::{Answer, Objective, Relation};

use super::prover::{Prover, Step};
use super::run::Run;
use super::tuning::{MAX_DETOURS, MAX_STEPPED, RAMP_STEPS, TIMER_QUERIES, TIMER_ROUNDS};
use crate::expr::{Expr, Time, VarId};
use crate::goal::{Goal, Sense};
use crate::model::State;
use crate::slice::{Move, Slice};
use crate::stretch::Stretch;

/// Which inputs get the values that the goal wants as early as they can. Moving them last is the
/// shortest way, but may undo a mode.
#[derive(Clone, Copy, PartialEq)]
enum Haste {
    None,
    AllButGradual,
    All,
}

/// What one attempt has left, and what it is in the midst of.
struct Pursuit {
    queries: usize,
    /// The values that variables are being brought to, the innermost last. No step on the way may
    /// count on them.
    pending: Vec<(VarId, i64)>,
    haste: Haste,
    /// The values that inputs get ahead of the modes and timers.
    early: Move,
}

impl Prover<'_> {
    pub(super) fn set_timers(&mut self, goal: &Goal) -> Option<Step> {
        let goal = Goal { extremes: Vec::new(), ..goal.clone() };
        let step =
            [Haste::None, Haste::AllButGradual, Haste::All].into_iter().find_map(|haste| {
                let (queries, (pending, early)) =
                    (self.reach.effort(TIMER_QUERIES), Default::default());
                self.pursue(
                    self.pool[0].clone(),
                    &goal,
                    &mut Pursuit { queries, pending, haste, early },
                )
            })?;
        #[cfg(test)]
        specwalk_fuzz::reached("timers set");
        Some(step)
    }

    fn pursue(&mut self, mut run: Run, goal: &Goal, pursuit: &mut Pursuit) -> Option<Step> {
        let (slice, spec) = (self.slice, self.slice.spec);
        let mut query = [self.context(1), goal.lower(&mut self.unrolling, 1)].concat();
        let mut avoided = pursuit.pending.clone();
        // Counts of events come first, since each takes the modes round again.
        let mut memory = slice.memory.clone();
        memory.sort_by_key(|&v| (!spec.domain(v).is_numeric(), spec.is_timer(v)));
        for _ in 0..TIMER_ROUNDS {
            pursuit.queries = pursuit.queries.checked_sub(1)?;
            for (variable, value) in avoided.drain(..) {
                let has_it = self.unrolling.fixed(variable, 0, value);
                query.push(self.unrolling.terms.not(has_it));
            }
            for &input in slice.inputs.iter().filter(|&&input| is_clock(slice, input, &run.state)) {
                let later = Expr::bound(input, Relation::AtLeast, run.state[input]);
                query.push(self.unrolling.lower(&later, 0));
            }
            let extremes = goal.objectives(&mut self.unrolling, 1);
            let mut favoured = run.state.clone();
            if !pursuit.pending.is_empty() {
                pursuit.early.iter().for_each(|&(input, value)| favoured[input] = value);
            }
            let stay = |frame: usize| {
                let (unrolling, state) = (&self.unrolling, &favoured);
                move |&v: &VarId| Objective::Prefer(unrolling.variable(v, frame), state[v].into())
            };
            let before = memory.iter().chain(&slice.inputs).map(stay(0));
            let wishes: Vec<_> =
                before.chain(extremes).chain(slice.inputs.iter().map(stay(1))).collect();
            let Answer::Sat(solution) =
                self.solver.optimize(&self.unrolling.terms, &query, &wishes)
            else {
                return None;
            };
            let wanted = self.unrolling.first_state(&solution, &run.state);
            if pursuit.haste != Haste::None && pursuit.pending.is_empty() {
                pursuit.early = slice.difference(&run.state, &wanted);
                pursuit
                    .early
                    .retain(|change| pursuit.haste == Haste::All || !spec.is_gradual(change.0));
            }
            // Time does not go back, so the earliest of the stored times is set first.
            let differing = memory.iter().copied().filter(|&v| wanted[v] != run.state[v]);
            let turn =
                |&v: &VarId| (!spec.domain(v).is_numeric(), spec.is_timer(v).then_some(wanted[v]));
            if let Some(variable) = differing.min_by_key(turn) {
                match self.bring(&run, variable, wanted[variable], pursuit) {
                    Some(further) => run = further,
                    None if spec.domain(variable).is_numeric() => return None,
                    None => avoided.push((variable, wanted[variable])),
                }
                continue;
            }
            let (driven, arrived) = self.drive(&run, slice.difference(&run.state, &wanted));
            match self.take(driven.clone(), self.unrolling.chosen(&solution, 1), goal) {
                None if arrived => run = driven,
                step => return step,
            }
        }
        None
    }

    /// Extends a run until a variable has a value.
    fn bring(
        &mut self,
        run: &Run,
        variable: VarId,
        value: i64,
        pursuit: &mut Pursuit,
    ) -> Option<Run> {
        if pursuit.pending.len() == MAX_DETOURS {
            return None;
        }
        pursuit.pending.push((variable, value));
        let further = if self.slice.spec.is_counter(variable) {
            self.count(run.clone(), variable, value, pursuit)
        } else {
            let goal = Goal::of(&Expr::bound(variable, Relation::Equal, value), true);
            self.pursue(run.clone(), &goal, pursuit).map(Step::made)
        };
        pursuit.pending.pop();
        further
    }

    fn count(
        &mut self,
        mut run: Run,
        counter: VarId,
        value: i64,
        pursuit: &mut Pursuit,
    ) -> Option<Run> {
        let [old, new] = [Time::Old, Time::New].map(|time| Expr::Read(counter, time));
        while run.state[counter] != value {
            let (toward, within, sense) = match run.state[counter] < value {
                true => (Relation::Greater, Relation::AtMost, Sense::High),
                false => (Relation::Less, Relation::AtLeast, Sense::Low),
            };
            let moves = Expr::compare(toward, new.clone(), old.clone());
            let here =
                Expr::compare(Relation::Equal, old.clone(), Expr::Const(run.state[counter].into()));
            // A counter that is loaded or cleared passes its value, and comes back to it.
            let passing = Goal::of(&Expr::and([here, moves]), true);
            let parts = [passing.parts.clone(), vec![Expr::bound(counter, within, value)]].concat();
            let nearing = Goal { parts, extremes: vec![(new.clone(), sense)], ..passing.clone() };
            let step = self.pursue(run.clone(), &nearing, pursuit);
            let step = step.or_else(|| self.pursue(run.clone(), &passing, pursuit))?;
            run = self.repeat(step, counter, value);
        }
        Some(run)
    }

    /// Makes a step, and then more like it for as long as they bring the counter nearer to `value`:
    /// with no input changing, with one going on as it did, or with one going to and fro.
    fn repeat(&self, step: Step, counter: VarId, value: i64) -> Run {
        let (slice, before) = (self.slice, step.run.state.clone());
        let gain = |old: &State, new: &State| i128::from(new[counter]) - i128::from(old[counter]);
        let (pace, changed) = (gain(&before, &step.new), slice.difference(&before, &step.new));
        let (mut state, run) = (step.new.clone(), step.made());
        let times =
            ((i128::from(value) - i128::from(state[counter])) / pace).clamp(0, 1 << 40) as usize;
        let keeps_pace = |old: &State, new: &State| gain(old, new) == pace;

        // Where an input must change in each step, a wait is a list of steps.
        let listed = if self.lists_runs { self.reach.effort(RAMP_STEPS) } else { MAX_STEPPED };
        let longest = if slice.spec.simultaneous { self.longest() } else { listed };
        let mut stretches = vec![Stretch::wait(times.min(longest))];
        if let [(input, at)] = changed[..]
            && let Some(stride) = at.checked_sub(before[input])
        {
            let domain = slice.spec.domain(input);
            let room = (if stride > 0 { domain.high } else { domain.low }).abs_diff(at)
                / stride.unsigned_abs();
            let times = times.min(self.longest()).min(room as usize);
            stretches.push(Stretch::ramp((input, at), stride, times));
        }
        for stretch in stretches {
            if let times @ 1.. =
                slice.make(&stretch, &mut state, &mut MAX_STEPPED.clone(), keeps_pace)
            {
                return run.then([Stretch { times, ..stretch }], state);
            }
        }
        let (back, mut moves) = (slice.difference(&state, &before), Vec::<Move>::new());
        for changes in [back, changed].iter().cycle().take(times.min(listed)) {
            let Some(new) = slice.step(&state, changes).filter(|new| keeps_pace(&state, new))
            else {
                break;
            };
            moves.push(changes.clone());
            state = new;
        }
        run.then(moves, state)
    }
}

/// Whether an input cannot go back from here.
fn is_clock(slice: &Slice, input: VarId, state: &State) -> bool {
    slice.spec.is_gradual(input)
        && state[input] > slice.spec.domain(input).low
        && slice.step(state, &[(input, state[input] - 1)]).is_none()
}
