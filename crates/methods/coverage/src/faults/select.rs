//! Few short tests for the faults that have a run.

use std::cmp::Reverse;

use fastrand::Rng;
use rayon::prelude::*;
use specwalk_core::{Options, Shown, drop_needless};

use super::focus::seed_of;
use super::hunt::Lead;
use super::lockstep::Lockstep;
use super::mutants::{FaultId, Mutants, Trial};
use super::shrink::shrink;
use crate::replay::ALWAYS_REPLAYED;

/// The most steps that a test gains in order to show what else it has infected.
const MAX_PROBES: usize = 4;
/// How many random moves are tried for each such step.
const PROBE_TRIES: usize = 48;

/// The tests after which one no longer looks for the faults that [`OFTEN`] others already meet. Where
/// each test meets a share of all faults, that would take time with the square of the model.
const MANY_TESTS: usize = 200;
const OFTEN: usize = 3;

/// A test that was made for one fault.
pub struct Chosen<M: Mutants> {
    pub aim: FaultId,
    pub trial: Trial<M>,
    /// The faults that it notices as well as any run is known to.
    pub meets: Vec<FaultId>,
}

/// A fault, how well it can be noticed, and a run that does no more than that.
pub type Shrunk<M> = (FaultId, Shown, Trial<M>);

/// The run of each wanted fault that has one, in the order of the faults.
pub fn shrunk_runs<M: Mutants>(
    mutants: &M,
    leads: &[Lead<M>],
    is_wanted: impl Fn(FaultId) -> bool + Sync,
    options: &Options,
) -> Vec<Shrunk<M>> {
    let shortest = |(fault, lead): (FaultId, &Lead<M>)| {
        let (goal, run) = match lead {
            Lead::Shown(run) if is_wanted(fault) => (Shown::Answer, run),
            Lead::Infected(runs) if is_wanted(fault) => (Shown::State, &runs[0]),
            _ => return None,
        };
        let is_late = options.monitor.stopped().is_some();
        Some((fault, goal, if is_late { run.clone() } else { shrink(mutants, fault, goal, run) }))
    };
    leads.par_iter().enumerate().filter_map(shortest).collect()
}

/// Takes the longest runs first, since they meet the most on their way, and then drops the tests
/// that later ones make needless. The result is in the order of the faults.
pub fn select<M: Mutants>(
    mutants: &M,
    mut runs: Vec<Shrunk<M>>,
    options: &Options,
) -> Vec<Chosen<M>> {
    let faults = mutants.faults().len();
    runs.sort_by_key(|(_, goal, run)| (*goal == Shown::State, Reverse(run.moves.len())));

    let mut goals = vec![None; faults];
    runs.iter().for_each(|&(fault, goal, _)| goals[fault] = Some(goal));
    let (mut times_met, mut chosen) = (vec![0; faults], Vec::new());
    let grace = options.monitor.grace();
    for (aim, goal, mut trial) in runs {
        if chosen.len() >= ALWAYS_REPLAYED && grace.ended().is_some() {
            break;
        }
        if times_met[aim] > 0 {
            continue;
        }
        let has_time = options.monitor.stopped().is_none();
        if let Some(richer) = mutants.enrich(&trial).filter(|_| has_time)
            && richer.moves.len() <= options.max_length.unwrap_or(usize::MAX)
            && let Some(seen) = Lockstep::run(mutants, &richer, |fault| fault == aim).1.get(&aim)
            && seen.shown == goal
        {
            trial = richer;
        }
        let is_open = |fault: FaultId| goals[fault] == Some(Shown::Answer) && times_met[fault] == 0;
        if has_time {
            add_probes(mutants, &mut trial, is_open, seed_of(mutants, aim, options), options);
        }
        let most = match chosen.len() {
            _ if !has_time => 1,
            MANY_TESTS.. => OFTEN,
            _ => usize::MAX,
        };
        let is_watched = |fault: FaultId| goals[fault].is_some() && times_met[fault] < most;
        let (_, sightings) = Lockstep::run(mutants, &trial, is_watched);
        let meets: Vec<FaultId> = (sightings.into_iter())
            .filter(|(fault, seen)| {
                seen.shown == Shown::Answer || goals[*fault] == Some(seen.shown)
            })
            .map(|(fault, _)| fault)
            .collect();
        meets.iter().for_each(|&fault| times_met[fault] += 1);
        chosen.push(Chosen { aim, trial, meets });
    }
    drop_needless(&mut chosen, faults, |test| &test.meets);
    chosen.sort_by_key(|test| test.aim);
    chosen
}

/// Ends a test with the steps that show most of the other mutants that it has infected. One more
/// step is far cheaper than a test of their own.
fn add_probes<M: Mutants>(
    mutants: &M,
    trial: &mut Trial<M>,
    is_open: impl Fn(FaultId) -> bool,
    seed: u64,
    options: &Options,
) {
    let (mut lockstep, _) = Lockstep::run(mutants, trial, &is_open);
    let mut rng = Rng::with_seed(seed);
    let room = options.max_length.unwrap_or(usize::MAX).saturating_sub(trial.moves.len());
    for _ in 0..MAX_PROBES.min(room) {
        let states: Vec<&M::State> = lockstep.infected.values().collect();
        if states.is_empty() {
            return;
        }
        let tries = (0..PROBE_TRIES).filter_map(|_| {
            let state =
                if rng.bool() { &lockstep.state } else { states[rng.usize(..states.len())] };
            let step = mutants.sample(state, &trial.moves, rng.u64(..), &mut rng)?;
            Some((lockstep.probe(&step).len(), step))
        });
        let Some((1.., step)) = tries.max_by_key(|(gain, _)| *gain) else { return };
        lockstep.step(&step, &is_open);
        trial.moves.push(step);
    }
}
