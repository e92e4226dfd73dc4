//! Chaining vectors into few runs from the initial state, so that a black box can be driven.

use std::cmp::Reverse;

use specwalk_core::Requirement;
use specwalk_coverage::Aim;

use crate::model::State;
use crate::reach::tuning::{MAX_STEPPED, MAX_WAIT};
use crate::reach::{Reach, Vector, ramp_by_jumps};
use crate::seek::{Goals, Tracker};
use crate::stretch::Stretch;

/// How many of the pending vectors are tried as the next, where no search tells the nearest.
const CANDIDATES: usize = 12;
/// How many times over the states may be searched for shortest links.
const SEARCHES: usize = 4;

#[derive(Default)]
pub struct Chain<'r> {
    pub moves: Vec<Stretch>,
    /// The steps that are vectors, each with the requirement that it is for.
    pub purposes: Vec<(usize, &'r Requirement)>,
}

/// A goal that no run meets yet, and its vector.
type Pending<'r> = (Aim<'r>, Vector);

/// Goes on to the nearest vector that is still needed, and starts anew where none can be reached.
pub fn chain<'r>(
    reach: &Reach,
    goals: &Goals,
    aims: &[Aim<'r>],
    tracker: &mut Tracker,
) -> Vec<Chain<'r>> {
    let spec = reach.spec;
    let vectors = pending(reach, goals, aims);
    let mut pending: Vec<&Pending> = vectors.iter().collect();
    pending.sort_by_key(|next| next.1.run.length());
    let states_left = reach.explicit.as_ref().map_or(0, |explicit| SEARCHES * explicit.allowance);
    let mut linker = Linker { reach, goals, states_left };
    let (mut chains, mut state): (Vec<Chain>, State) = (Vec::new(), reach.start.clone());
    let most = reach.options.max_length.unwrap_or(usize::MAX);
    let grace = reach.options.monitor.grace();
    while let Some(&first) = pending.first()
        && grace.ended().is_none()
    {
        let room = chains.last().map_or(0, |chain| most.saturating_sub(chain.moves.len()));
        let link = if room > 0 { linker.link(&state, &pending) } else { None };
        let (next, moves) = link.filter(|(_, moves)| moves.len() <= room).unwrap_or_else(|| {
            chains.push(Chain::default());
            state = reach.start.clone();
            (first, first.1.listed(spec))
        });
        let Some(chain) = chains.last_mut() else { break };
        follow(reach, goals, tracker, &mut state, &moves);
        chain.moves.extend(moves);
        chain
            .purposes
            .extend(chain.moves.len().checked_sub(1).map(|step| (step, next.0.requirement)));
        pending.retain(|other| other.0.goal != next.0.goal && !tracker.met[other.0.goal]);
    }
    chains
}

/// A run for each vector that no other run meets on its way, with the requirement that it is for.
pub fn apart<'r>(
    reach: &Reach,
    goals: &Goals,
    aims: &[Aim<'r>],
    tracker: &mut Tracker,
) -> Vec<(&'r Requirement, Vec<Stretch>)> {
    let mut pending = pending(reach, goals, aims);
    pending.sort_by_key(|(_, vector)| Reverse(vector.run.length()));
    let (mut runs, grace) = (Vec::new(), reach.options.monitor.grace());
    for (aim, vector) in pending {
        if tracker.met[aim.goal] || grace.ended().is_some() {
            continue;
        }
        let moves = vector.listed(reach.spec);
        follow(reach, goals, tracker, &mut reach.start.clone(), &moves);
        runs.push((aim, moves));
    }
    runs.sort_by_key(|(aim, _)| aim.index);
    runs.into_iter().map(|(aim, moves)| (aim.requirement, moves)).collect()
}

/// Makes moves, and notes the goals of the steps that are not jumped over.
fn follow(
    reach: &Reach,
    goals: &Goals,
    tracker: &mut Tracker,
    state: &mut State,
    moves: &[Stretch],
) {
    for stretch in moves {
        reach.whole.make(stretch, state, &mut stretch.times.clone(), |old, new| {
            goals.observe(tracker, old, new);
            true
        });
    }
}

fn pending<'r>(reach: &Reach, goals: &Goals, aims: &[Aim<'r>]) -> Vec<Pending<'r>> {
    let vector = |&aim: &Aim<'r>| Some((aim, goals.all[aim.goal].vector()?.unpack(&reach.start)));
    aims.iter().filter_map(vector).collect()
}

struct Linker<'a> {
    reach: &'a Reach<'a>,
    goals: &'a Goals<'a>,
    states_left: usize,
}

impl Linker<'_> {
    /// Moves from `from`, the last of which meets one of the pending goals.
    fn link<'p, 'r>(
        &mut self,
        from: &State,
        pending: &[&'p Pending<'r>],
    ) -> Option<(&'p Pending<'r>, Vec<Stretch>)> {
        let (reach, spec) = (self.reach, self.reach.spec);
        if reach.is_stopped() {
            return None;
        }
        if let Some(explicit) =
            reach.explicit.as_ref().filter(|all| all.is_complete() && self.states_left > 0)
        {
            let (run, visited) =
                explicit.between(from, pending.iter().map(|next| &next.1.run.state));
            self.states_left = self.states_left.saturating_sub(visited);
            let run = run?;
            let &next = pending.iter().find(|next| next.1.run.state == run.state)?;
            return Some((next, Vector { run, ..next.1.clone() }.listed(spec)));
        }
        let distance = |next: &&Pending| {
            let old = &next.1.run.state;
            let differing = |all: &[usize]| all.iter().filter(|&&v| old[v] != from[v]).count();
            (differing(&reach.whole.memory), differing(&reach.whole.inputs))
        };
        let mut nearest: Vec<&Pending> = pending.iter().copied().take(40 * CANDIDATES).collect();
        nearest.sort_by_cached_key(distance);
        nearest.truncate(CANDIDATES);
        let tried = |retrace| {
            nearest.iter().find_map(|&next| Some((next, self.attempt(from, next, retrace)?)))
        };
        tried(false).or_else(|| tried(true))
    }

    /// Moves the inputs straight to the vector's or, to `retrace` its run, back to the initial ones.
    fn attempt(&self, from: &State, next: &Pending, retrace: bool) -> Option<Vec<Stretch>> {
        let (reach, whole, run) = (self.reach, &self.reach.whole, &next.1.run);
        let (mut state, mut moves, work) = (from.clone(), Vec::new(), &mut MAX_STEPPED.clone());
        let mut changes = whole.difference(from, if retrace { &reach.start } else { &run.state });
        for _ in 0..2 {
            changes.retain(|&change| {
                !ramp_by_jumps(whole, &mut state, change, MAX_WAIT, work, &mut moves)
            });
        }
        for stretch in run.stretches().filter(|_| retrace) {
            (whole.make(stretch, &mut state, work, |_, _| true) == stretch.times).then_some(())?;
            moves.push(stretch.clone());
        }
        let (mut moves, last) = (Stretch::listed(moves), next.1.last(reach.spec));
        let new = reach.spec.step(&state, &last)?;
        moves.push(last.into());
        self.goals.all[next.0.goal].is_met(&state, &new).then_some(moves)
    }
}
