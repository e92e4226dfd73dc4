//! Random walks beside one mutant, for a fault that the shared walks did not settle.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;
use specwalk_core::{Options, Shown};

use super::lockstep::{Moved, Pair};
use super::mutants::{FaultId, Mutants, Trial};
use super::shrink::shrink;

/// Moves that are tried, for each fault, to carry an infection to an answer.
const CARRYING_MOVES: usize = 6_000;
/// The longest walk on from an infection, in moves.
const MAX_CARRY: usize = 80;
/// The most random moves that are put into a run to infect a mutant.
const INSERTED: usize = 20;

/// A seed of the fault's own, so that an edit elsewhere in the model leaves its walks alone.
pub(super) fn seed_of(mutants: &impl Mutants, fault: FaultId, options: &Options) -> u64 {
    let id = &mutants.faults()[fault].requirement.id;
    BuildHasherDefault::<DefaultHasher>::default().hash_one((id, options.seed))
}

/// A run that shows a fault, made by going on from one that infects it.
pub(super) fn carry<M: Mutants>(
    mutants: &M,
    fault: FaultId,
    infections: &[Trial<M>],
    options: &Options,
) -> Option<Trial<M>> {
    let mut rng = Rng::with_seed(seed_of(mutants, fault, options));
    // A shrunk infection gives short tests, and a whole one a richer state to go on from.
    let shrunk = infections.iter().map(|run| shrink(mutants, fault, Shown::State, run));
    let starts: Vec<Trial<M>> = shrunk.chain(infections.iter().cloned()).collect();
    let mut left = CARRYING_MOVES;
    for (round, start) in starts.iter().cycle().enumerate() {
        let length = MAX_CARRY.min(8 + 2 * round);
        left = left.checked_sub(length + start.moves.len())?;
        if options.monitor.stopped().is_some() {
            break;
        }
        let (mut trial, style) = (start.clone(), rng.u64(..));
        let mut pair = Pair::following(mutants, fault, start);
        let twin = if round % 3 == 2 { mutants.twin(&start.moves, &mut rng) } else { Vec::new() };
        let mut twin = twin.into_iter();
        for _ in 0..length + twin.len() {
            // A call at the mutant's boundaries is as telling as one at the model's.
            let state = if rng.bool() { &pair.model } else { &pair.mutant };
            let sample = || mutants.sample(state, &trial.moves, style, &mut rng);
            let Some(step) = twin.next().or_else(sample) else { continue };
            match pair.after(mutants, fault, &step) {
                Moved::Shown => {
                    trial.moves.push(step);
                    return Some(trial);
                }
                Moved::To(next) if next.is_infected() => {
                    trial.moves.push(step);
                    pair = next;
                }
                Moved::To(_) | Moved::Idle | Moved::Invalid => {}
            }
        }
    }
    None
}

/// A run that meets a fault, made by putting into one of `runs` random moves, or the twin of another.
pub(super) fn vary<M: Mutants>(
    mutants: &M,
    fault: FaultId,
    runs: &[Trial<M>],
    tries: usize,
    options: &Options,
) -> Option<Trial<M>> {
    let mut rng = Rng::with_seed(seed_of(mutants, fault, options));
    for run in runs.iter().cycle().take(tries) {
        if options.monitor.stopped().is_some() {
            break;
        }
        let length = run.moves.len();
        let cut = if rng.bool() { length.saturating_sub(1) } else { rng.usize(..=length) };
        let (mut trial, style) = (run.prefix(cut), rng.u64(..));
        let mut pair = Pair::following(mutants, fault, &trial);
        let random = |count| std::iter::repeat_n(None, count);
        let rest = run.moves[cut..].iter().cloned().map(Some);
        let other = &runs[rng.usize(..runs.len())].moves;
        let twin = mutants.twin(&other[..other.len().saturating_sub(rng.usize(..2))], &mut rng);
        let inserted: Vec<_> = match !twin.is_empty() && rng.u8(..3) == 0 {
            true => twin.into_iter().map(Some).collect(),
            false => random(rng.usize(1..=INSERTED)).collect(),
        };
        for step in inserted.into_iter().chain(rest).chain(random(INSERTED / 2)) {
            let sample = || mutants.sample(&pair.model, &trial.moves, style, &mut rng);
            let Some(step) = step.or_else(sample) else { continue };
            let next = match pair.after(mutants, fault, &step) {
                Moved::Invalid | Moved::Idle => continue,
                Moved::Shown => None,
                Moved::To(next) => Some(next),
            };
            trial.moves.push(step);
            match next {
                Some(next) if !next.is_infected() => pair = next,
                _ => return Some(trial),
            }
        }
    }
    None
}
