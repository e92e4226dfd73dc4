//! Finding a run that shows each fault, by the cheapest means that works.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;
use rayon::prelude::*;
use specwalk_core::{Error, Limit, Options, Result, Shown};

use super::lockstep::{Lockstep, Moved, Pair};
use super::mutants::{FaultId, Mutants, Trial};
use super::shrink::shrink;

/// The lengths of the rounds of walks, in moves. Short ones come first, since they shrink best.
const WALK_LENGTHS: [usize; 6] = [6, 12, 24, 48, 96, 192];
/// Moves in each round of walks. More find little that the engine does not find sooner.
const ROUND_MOVES: usize = 1536;
/// Walks that run at once. Each such batch watches only what the earlier ones have not shown.
const BATCH: usize = 8;
/// How many infections of a fault are kept. One may be harmless where another can be shown.
const INFECTIONS: usize = 4;
/// Moves that are tried, for each fault, to carry an infection to an answer.
const CARRYING_MOVES: usize = 6_000;
/// The longest walk on from an infection, in moves.
const MAX_CARRY: usize = 80;

/// A notation's engine, which settles the faults that walks never met.
pub trait Seeker<M: Mutants> {
    /// Calls [`Hunt::settle`] for each fault of [`Hunt::open`] that is still open by its turn.
    fn seek(&self, hunt: &mut Hunt<M>) -> Result<()>;
}

/// What an engine says of one fault.
pub enum Sought<M: Mutants> {
    /// A run that makes the mutant's answer or state differ.
    Found(Trial<M>),
    /// The mutant does what the model does in every reachable state.
    Impossible {
        reason: String,
    },
    /// It does so in every state, reachable or not. Such a fault is not listed.
    NoFault,
    OutOfBudget(Limit),
}

/// The best that is known of a fault.
pub(super) enum Lead<M: Mutants> {
    None,
    OutOfBudget(Limit),
    Impossible(String),
    NoFault,
    /// Each run ends with the step that infects.
    Infected(Vec<Trial<M>>),
    Shown(Trial<M>),
    /// A given test shows it.
    Covered,
}

pub struct Hunt<'a, M: Mutants> {
    mutants: &'a M,
    options: &'a Options,
    pub(super) leads: Vec<Lead<M>>,
}

impl<'a, M: Mutants> Hunt<'a, M> {
    pub(super) fn new(mutants: &'a M, leads: Vec<Lead<M>>, options: &'a Options) -> Self {
        Self { mutants, options, leads }
    }

    pub(super) fn run(&mut self, seeker: &impl Seeker<M>) -> Result<()> {
        self.walk()?;
        if !self.open().is_empty() {
            seeker.seek(self)?;
        }
        self.carry();
        Ok(())
    }

    /// The faults that no run has met yet.
    pub fn open(&self) -> Vec<FaultId> {
        (0..self.leads.len()).filter(|&fault| self.is_open(fault)).collect()
    }

    pub fn is_open(&self, fault: FaultId) -> bool {
        matches!(self.leads[fault], Lead::None | Lead::OutOfBudget(_))
    }

    /// Replays a run, for whichever faults it meets.
    pub fn offer(&mut self, trial: &Trial<M>) -> Result<()> {
        let (_, sightings) = Lockstep::run(self.mutants, trial, |fault| self.is_watched(fault));
        for (fault, sighting) in sightings {
            self.note(fault, sighting.shown, || trial.prefix(sighting.step + 1))?;
        }
        Ok(())
    }

    /// Takes an engine's word for a proof, but replays a run, which must meet its fault.
    pub fn settle(&mut self, fault: FaultId, sought: Sought<M>) -> Result<()> {
        match sought {
            Sought::Found(trial) => {
                self.offer(&trial)?;
                if self.is_open(fault) {
                    return Err(disagreement(self.mutants, fault));
                }
            }
            Sought::Impossible { .. } | Sought::NoFault if !self.is_open(fault) => {
                return Err(disagreement(self.mutants, fault));
            }
            Sought::Impossible { reason } => self.leads[fault] = Lead::Impossible(reason),
            Sought::NoFault => self.leads[fault] = Lead::NoFault,
            Sought::OutOfBudget(_) if !self.is_open(fault) => {}
            Sought::OutOfBudget(limit) => self.leads[fault] = Lead::OutOfBudget(limit),
        }
        Ok(())
    }

    /// Even a fault that was proved harmless is watched, since that checks the proof.
    fn is_watched(&self, fault: FaultId) -> bool {
        !matches!(self.leads[fault], Lead::Shown(_) | Lead::Covered)
    }

    fn note(&mut self, fault: FaultId, shown: Shown, run: impl Fn() -> Trial<M>) -> Result<()> {
        match (&mut self.leads[fault], shown) {
            (Lead::Impossible(_) | Lead::NoFault, _) => {
                return Err(disagreement(self.mutants, fault));
            }
            (Lead::Shown(_) | Lead::Covered, _) => {}
            (lead, Shown::Answer) => *lead = Lead::Shown(run()),
            (Lead::Infected(runs), Shown::State) if runs.len() < INFECTIONS => runs.push(run()),
            (Lead::Infected(_), Shown::State) => {}
            (lead, Shown::State) => *lead = Lead::Infected(vec![run()]),
        }
        Ok(())
    }

    /// Random walks from the initial state, each beside all the mutants that are not yet shown.
    fn walk(&mut self) -> Result<()> {
        let Some(start) = self.mutants.initial() else { return Ok(()) };
        let mut rng = Rng::with_seed(self.options.seed);
        for length in WALK_LENGTHS {
            for _ in 0..ROUND_MOVES / length / BATCH {
                let is_done = !(0..self.leads.len()).any(|fault| self.is_watched(fault));
                if is_done || self.options.monitor.stopped().is_some() {
                    return Ok(());
                }
                let seeds: Vec<u64> = (0..BATCH).map(|_| rng.u64(..)).collect();
                let walks: Vec<_> =
                    seeds.into_par_iter().map(|seed| self.one_walk(&start, length, seed)).collect();
                for (trial, sightings) in walks {
                    for (fault, shown, length) in sightings {
                        self.note(fault, shown, || trial.prefix(length))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A walk, and each fault that it meets, with the number of moves that this takes.
    fn one_walk(
        &self,
        start: &M::State,
        length: usize,
        seed: u64,
    ) -> (Trial<M>, Vec<(FaultId, Shown, usize)>) {
        let (mut rng, mut lockstep) =
            (Rng::with_seed(seed), Lockstep::new(self.mutants, start.clone()));
        let (mut moves, mut met) = (Vec::new(), Vec::new());
        for _ in 0..length {
            let Some(step) = self.mutants.sample(&lockstep.state, &moves, seed, &mut rng) else {
                continue;
            };
            if let Some(sightings) = lockstep.step(&step, |fault| self.is_watched(fault)) {
                moves.push(step);
                met.extend(sightings.into_iter().map(|(fault, shown)| (fault, shown, moves.len())));
            }
        }
        (Trial { start: start.clone(), moves }, met)
    }

    /// Walks on from the infections that no answer has shown yet.
    fn carry(&mut self) {
        let (mutants, options) = (self.mutants, self.options);
        self.leads.par_iter_mut().enumerate().for_each(|(fault, lead)| {
            if let Lead::Infected(runs) = lead
                && let Some(trial) =
                    carry(mutants, fault, runs, options).or_else(|| mutants.carry(fault, runs))
            {
                *lead = Lead::Shown(trial);
            }
        });
    }
}

pub(super) fn disagreement(mutants: &impl Mutants, fault: FaultId) -> Error {
    let id = &mutants.faults()[fault].requirement.id;
    Error::bug(format!("the search and the interpreter disagree on `{id}`"))
}

/// A seed of the fault's own, so that an edit elsewhere in the model leaves its walks alone.
pub(super) fn seed_of(mutants: &impl Mutants, fault: FaultId, options: &Options) -> u64 {
    let id = &mutants.faults()[fault].requirement.id;
    BuildHasherDefault::<DefaultHasher>::default().hash_one((id, options.seed))
}

fn carry<M: Mutants>(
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
        for _ in 0..length {
            // A call at the mutant's boundaries is as telling as one at the model's.
            let state = if rng.bool() { &pair.model } else { &pair.mutant };
            let Some(step) = mutants.sample(state, &trial.moves, style, &mut rng) else { continue };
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
