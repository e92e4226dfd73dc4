//! A random walk from threshold to threshold, which keeps each state that shows something new.

use rustc_hash::FxHashSet;

use super::run::{Run, ramp};
use super::scope::Reach;
use super::tuning::{MAX_KEPT_RUNS, NEIGHBOURS, WALK_LEG, WALK_RAMP_STEPS, WALK_STEPS};
use crate::expr::VarId;
use crate::slice::{Move, Slice};
use crate::spec::Spec;

pub struct Walk {
    /// The first is the start.
    pub runs: Vec<Run>,
    /// Each variable with memory that is watched, and the nearest that bear on it.
    pub watched: Vec<(VarId, Vec<VarId>)>,
    /// A watched variable and its region, then a neighbour and its region.
    pub seen: FxHashSet<[u32; 4]>,
    /// The least and greatest value of each watched variable.
    pub spans: Vec<(i64, i64)>,
}

/// Walks until `patience` moves in a row show nothing new of `memory`.
pub fn walk(reach: &Reach, slice: &Slice, memory: &[VarId], patience: usize) -> Walk {
    let spec = slice.spec;
    let neighbours = |&variable: &VarId| {
        (variable, spec.influences([variable]).into_iter().take(1 + NEIGHBOURS).collect())
    };
    let mut found = Walk {
        runs: vec![Run::at(reach.start.clone())],
        watched: memory.iter().map(neighbours).collect(),
        seen: FxHashSet::default(),
        spans: memory.iter().map(|&v| (reach.start[v], reach.start[v])).collect(),
    };
    found.observe(spec, &reach.start);
    let samples: Vec<Vec<i64>> = slice.inputs.iter().map(|&input| spec.samples(input)).collect();
    let mut rng = fastrand::Rng::with_seed(reach.options.seed);
    let size: usize = slice.tables.iter().map(|&table| spec.tables[table].size()).sum();
    let mut steps_left = reach.effort_for(size + 1, WALK_STEPS);
    let mut idle = 0;
    while !samples.is_empty()
        && idle < patience
        && steps_left > 0
        && found.runs.len() < MAX_KEPT_RUNS
    {
        if reach.options.monitor.stopped().is_some() {
            break;
        }
        let count = found.runs.len();
        let mut from =
            if rng.bool() { rng.usize(..count) } else { count - 1 - rng.usize(..count.min(3)) };
        let (mut state, mut moves) = (found.runs[from].state.clone(), Vec::new());
        for _ in 0..WALK_LEG {
            let together = if spec.simultaneous { 1 + rng.usize(..samples.len()) } else { 1 };
            let mut pick = || {
                // The inputs that are nearest to the roots matter most.
                let index = rng.usize(..samples.len()).min(rng.usize(..2 * samples.len()));
                let (input, domain) = (slice.inputs[index], spec.domain(slice.inputs[index]));
                let values = &samples[index];
                match rng.u8(..5) {
                    0 => (input, rng.i64(domain.low..=domain.high)),
                    _ => (input, values[rng.usize(..values.len())]),
                }
            };
            let mut changes: Move = (0..together).map(|_| pick()).collect();
            changes.sort_unstable();
            changes.dedup_by_key(|change| change.0);
            let before = moves.len();
            if let Some(next) = slice.step(&state, &changes) {
                moves.push(changes);
                state = next;
            } else {
                let most = steps_left.min(reach.effort(WALK_RAMP_STEPS));
                ramp(slice, &mut state, changes[0], most, &mut moves);
            }
            steps_left = steps_left.saturating_sub(1 + moves.len() - before);
            idle += 1;
            if found.observe(spec, &state) {
                found.runs.push(found.runs[from].then(std::mem::take(&mut moves), state.clone()));
                (from, idle) = (found.runs.len() - 1, 0);
            }
        }
    }
    found
}

impl Walk {
    /// Says whether `state` shows anything new.
    fn observe(&mut self, spec: &Spec, state: &[i64]) -> bool {
        let mut new = false;
        for ((variable, neighbours), span) in self.watched.iter().zip(&mut self.spans) {
            let value = state[*variable];
            new |= value < span.0 || span.1 < value;
            *span = (span.0.min(value), span.1.max(value));
            let region = spec.region(*variable, value);
            for &other in neighbours {
                let sight = [*variable, region, other, spec.region(other, state[other])];
                new |= self.seen.insert(sight.map(|n| n as u32));
            }
        }
        new
    }
}
