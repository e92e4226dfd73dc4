//! Telling cheaply that a program has far too many states to visit.
//!
//! However runs favour some states, `m` independent runs into `n` states end in the same one
//! `m² / 2n` times or more, on average. Twenty expected coincidences that all fail to occur leave
//! little doubt. A mistake here costs a proof, but cannot make a wrong one.

use rustc_hash::FxHashSet;

use super::Move;
use super::machine::Machine;
use crate::store::hash;

pub(super) fn exceeds(machine: &Machine, states: usize) -> bool {
    const EXPECTED: usize = 20;
    let runs = (2 * EXPECTED * states.clamp(10_000, 1 << 30)).isqrt();
    let mut rng = fastrand::Rng::with_seed(0);
    // Short runs do not get far, and long ones drain into dead ends.
    [12, 40, 150].into_iter().any(|length| {
        let mut ends = FxHashSet::default();
        (0..runs).all(|_| ends.insert(hash(&wander(machine, length, &mut rng))))
    })
}

fn wander(machine: &Machine, length: usize, rng: &mut fastrand::Rng) -> Vec<u64> {
    let mut state = machine.initial.clone();
    let mut step = Move { command: 0, inputs: Vec::new() };
    for _ in 0..length {
        let moved = (0..4 * machine.commands()).any(|_| {
            step.command = rng.usize(..machine.commands());
            step.inputs.clear();
            step.inputs.extend(machine.ranges(step.command).map(|range| rng.i64(range)));
            machine.take(&step, &mut state)
        });
        if !moved {
            break;
        }
    }
    state
}
