//! Chaining vectors into few runs from the initial state, so that a black box can be driven.

use crate::plan::{Met, Plan};
use crate::reach::{Vector, ramp};
use crate::slice::{Move, Slice};
use crate::spec::State;

/// How many of the pending vectors are tried as the next, where no search tells the nearest.
const CANDIDATES: usize = 12;
/// How many times over the states may be searched for shortest links.
const SEARCHES: usize = 4;

#[derive(Default)]
pub struct Chain {
    pub moves: Vec<Move>,
    /// The steps that are vectors, each with the need that it is for.
    pub purposes: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Pending<'a> {
    need: usize,
    target: usize,
    vector: &'a Vector,
}

/// Goes on to the nearest vector that is still needed, and starts anew where none can be reached.
pub fn chain(plan: &Plan, met: &mut Met) -> Vec<Chain> {
    let (reach, spec) = (plan.reach, plan.reach.spec);
    let mut wanted = Vec::new();
    for (need, own) in plan.needs.iter().enumerate() {
        let vector = |t: usize| Some((need, t, plan.targets[t].vector()?.unpack(&reach.start)));
        wanted.extend(plan.wanted(own, met).into_iter().filter_map(vector));
    }
    let mut pending: Vec<Pending> =
        wanted.iter().map(|&(need, target, ref vector)| Pending { need, target, vector }).collect();
    pending.sort_by_key(|next| next.vector.run.length());
    let states_left = reach.explicit.as_ref().map_or(0, |explicit| SEARCHES * explicit.allowance);
    let mut linker = Linker { plan, slice: Slice::whole(spec), states_left };
    let (mut chains, mut state): (Vec<Chain>, State) = (Vec::new(), reach.start.clone());
    let most = reach.options.max_length.unwrap_or(usize::MAX);
    while let Some(&first) = pending.first() {
        let room = chains.last().map_or(0, |chain| most.saturating_sub(chain.moves.len()));
        let link = if room > 0 { linker.link(&state, &pending) } else { None };
        let (next, moves) = link.filter(|(_, moves)| moves.len() <= room).unwrap_or_else(|| {
            chains.push(Chain::default());
            state = reach.start.clone();
            (first, first.vector.run.moves().cloned().chain([first.vector.last(spec)]).collect())
        });
        let Some(chain) = chains.last_mut() else { break };
        for changes in moves {
            let Some(new) = spec.step(&state, &changes) else { break };
            plan.observe(met, &state, &new, (0, 0));
            chain.moves.push(changes);
            state = new;
        }
        chain.purposes.extend(chain.moves.len().checked_sub(1).map(|step| (step, next.need)));
        pending.retain(|other| other.target != next.target && met.at[other.target].is_none());
    }
    chains
}

struct Linker<'a> {
    plan: &'a Plan<'a>,
    slice: Slice<'a>,
    states_left: usize,
}

impl Linker<'_> {
    /// Moves from `from`, the last of which meets one of the pending targets.
    fn link<'p>(
        &mut self,
        from: &State,
        pending: &[Pending<'p>],
    ) -> Option<(Pending<'p>, Vec<Move>)> {
        let (reach, spec) = (self.plan.reach, self.slice.spec);
        if reach.options.monitor.stopped().is_some() {
            return None;
        }
        if let Some(explicit) =
            reach.explicit.as_ref().filter(|all| all.is_complete() && self.states_left > 0)
        {
            let (run, visited) =
                explicit.between(from, pending.iter().map(|next| &next.vector.run.state));
            self.states_left = self.states_left.saturating_sub(visited);
            let run = run?;
            let &next = pending.iter().find(|next| next.vector.run.state == run.state)?;
            return Some((next, run.moves().cloned().chain([next.vector.last(spec)]).collect()));
        }
        let distance = |next: &&Pending| {
            let old = &next.vector.run.state;
            let differing = |all: &[usize]| all.iter().filter(|&&v| old[v] != from[v]).count();
            (differing(&self.slice.memory), differing(&self.slice.inputs))
        };
        let mut nearest: Vec<&Pending> = pending.iter().take(40 * CANDIDATES).collect();
        nearest.sort_by_cached_key(distance);
        let tried = |retrace| {
            nearest
                .iter()
                .take(CANDIDATES)
                .find_map(|&&next| Some((next, self.attempt(from, next, retrace)?)))
        };
        tried(false).or_else(|| tried(true))
    }

    /// Moves the inputs straight to the vector's or, to `retrace` its run, back to the initial ones.
    fn attempt(&self, from: &State, next: Pending, retrace: bool) -> Option<Vec<Move>> {
        let (reach, spec, run) = (self.plan.reach, self.slice.spec, &next.vector.run);
        let (mut state, mut moves) = (from.clone(), Vec::new());
        let mut changes =
            self.slice.difference(from, if retrace { &reach.start } else { &run.state });
        for _ in 0..2 {
            changes.retain(|&change| !ramp(&self.slice, &mut state, change, 20_000, &mut moves));
        }
        for changes in run.moves().filter(|_| retrace) {
            state = spec.step(&state, changes)?;
            moves.push(changes.clone());
        }
        let last = next.vector.last(spec);
        let new = spec.step(&state, &last)?;
        moves.push(last);
        self.plan.targets[next.target].is_met(&state, &new).then_some(moves)
    }
}
