//! Cutting a run to the steps that one fault needs.

use specwalk_core::Shown;

use super::lockstep::{Moved, Pair};
use super::mutants::{FaultId, Mutants, Trial};

/// Pairs of steps are dropped only from runs this short, since that takes cubic time.
const MAX_PAIRED: usize = 16;
/// Moves that one pass over a run may replay, so a very long run loses only long stretches.
const MAX_PASS: usize = 40_000;

/// A run that notices the fault as `trial` does, and from which no step can be dropped.
pub fn shrink<M: Mutants>(mutants: &M, fault: FaultId, goal: Shown, trial: &Trial<M>) -> Trial<M> {
    if trial.moves.len() < 2 {
        return trial.clone();
    }
    let needed = |kept: &[usize]| needed(mutants, fault, goal, trial, kept);
    let all: Vec<usize> = (0..trial.moves.len()).collect();
    let mut kept = needed(&all).unwrap_or(all);
    loop {
        let before = kept.len();
        let mut chunk = before.div_ceil(2);
        while chunk > kept.len().pow(2) / MAX_PASS {
            let mut at = 0;
            while at + chunk < kept.len() {
                match needed(&[&kept[..at], &kept[at + chunk..]].concat()) {
                    Some(shorter) => kept = shorter,
                    None => at += chunk,
                }
            }
            chunk /= 2;
        }
        // A step and the one that undoes it can only go together.
        if kept.len() == before && before <= MAX_PAIRED {
            let mut pairs = (0..before - 1).flat_map(|last| (0..last).map(move |i| (i, last)));
            let without = |(first, last): (usize, usize)| {
                needed(&[&kept[..first], &kept[first + 1..last], &kept[last + 1..]].concat())
            };
            kept = pairs.find_map(without).unwrap_or(kept);
        }
        if kept.len() == before {
            let moves = kept.into_iter().map(|index| trial.moves[index].clone()).collect();
            return Trial { start: trial.start.clone(), moves };
        }
    }
}

/// Runs the moves at `kept`. If they notice the fault, gives those that took part.
fn needed<M: Mutants>(
    mutants: &M,
    fault: FaultId,
    goal: Shown,
    trial: &Trial<M>,
    kept: &[usize],
) -> Option<Vec<usize>> {
    let (mut pair, mut taken) = (Pair::at(&trial.start), Vec::new());
    for &index in kept {
        match pair.after(mutants, fault, &trial.moves[index]) {
            Moved::Invalid | Moved::Idle => {}
            Moved::Shown => return Some([taken, vec![index]].concat()),
            Moved::To(next) => {
                taken.push(index);
                if goal == Shown::State && next.is_infected() {
                    return Some(taken);
                }
                pair = next;
            }
        }
    }
    None
}
