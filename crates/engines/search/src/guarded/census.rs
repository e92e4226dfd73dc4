//! What random runs tell about a program: that it has far too many states to visit, or a dead end.

use rustc_hash::FxHashMap;

use super::Move;
use super::machine::{Machine, Values};
use crate::store::hash;

/// Whether there are very likely more than `states` states.
///
/// However runs favour some states, if `f1` of their ends occur once and `f2` twice, there are
/// at least about `f1² / 2 f2` states (Chao's estimator). It must say twice as many as asked. A
/// mistake here costs a proof, but cannot make a wrong one.
pub(super) fn exceeds(machine: &Machine, states: usize) -> bool {
    /// Enough runs that a smaller space would show so many ends twice.
    const TWICE: usize = 12;
    let states = states.clamp(10_000, 1 << 30);
    let runs = (4 * TWICE * states).isqrt();
    let mut rng = fastrand::Rng::with_seed(0);
    // Short runs do not get far, and long ones drain into dead ends.
    [12, 40, 150].into_iter().any(|length| {
        let mut ends = FxHashMap::<u64, usize>::default();
        for run in 0..runs {
            *ends.entry(hash(&wander(machine, length, &mut rng, |_| ()))).or_default() += 1;
            if run - (ends.len() - 1) > 3 * TWICE {
                return false;
            }
        }
        let [once, twice] = [1, 2].map(|times| ends.values().filter(|&&n| n == times).count());
        once * once > 4 * states * (twice + 1)
    })
}

/// A run after which no move was found.
pub(super) fn stumble(machine: &Machine) -> Option<Vec<Move>> {
    const WORK: usize = 30_000_000;
    let mut rng = fastrand::Rng::with_seed(0);
    let longest = WORK / 8 / (machine.commands() + 500);
    (0..8).find_map(|_| {
        let mut run = Vec::new();
        let end = wander(machine, longest, &mut rng, |step| run.push(step.clone()));
        machine.moves(&end, Values::Boundaries).is_empty().then_some(run)
    })
}

fn wander(
    machine: &Machine,
    length: usize,
    rng: &mut fastrand::Rng,
    mut taken: impl FnMut(&Move),
) -> Vec<u64> {
    /// A command with inputs leads to many more states, so it is tried so many times as often.
    const FAVOUR: u8 = 8;
    let mut state = machine.initial.clone();
    let mut step = Move { command: 0, inputs: Vec::new() };
    for _ in 0..length {
        let moved = (0..40 * machine.commands()).any(|_| {
            step.command = rng.usize(..machine.commands());
            step.inputs.clear();
            step.inputs.extend(machine.ranges(step.command).map(|range| rng.i64(range)));
            let is_due = !machine.has_inputs() || !step.inputs.is_empty() || rng.u8(..FAVOUR) == 0;
            is_due && machine.take(&step, &mut state)
        });
        if !moved {
            break;
        }
        taken(&step);
    }
    state
}
