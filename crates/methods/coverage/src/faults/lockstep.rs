//! The model and its mutants, run side by side.

use std::collections::{BTreeMap, BTreeSet};

use specwalk_core::Shown;

use super::mutants::{FaultId, Mutants, Trial};

/// How a fault was noticed, and at which step.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub shown: Shown,
    pub step: usize,
}

/// A run of the model, with all the mutants that are watched.
pub struct Lockstep<'m, M: Mutants> {
    mutants: &'m M,
    pub state: M::State,
    /// The mutants whose state is not the model's. The others need no copy.
    pub infected: BTreeMap<FaultId, M::State>,
    /// Those that have answered differently, and are followed no further.
    shown: BTreeSet<FaultId>,
}

impl<'m, M: Mutants> Lockstep<'m, M> {
    pub fn new(mutants: &'m M, state: M::State) -> Self {
        Self { mutants, state, infected: BTreeMap::new(), shown: BTreeSet::new() }
    }

    /// Makes a move, and gives the faults that it shows or newly infects. `None`, with nothing
    /// changed, if no test may make it.
    pub fn step(
        &mut self,
        step: &M::Move,
        is_watched: impl Fn(FaultId) -> bool,
    ) -> Option<Vec<(FaultId, Shown)>> {
        let model = self.mutants.step(&self.state, step)?;
        let mut suspects = self.mutants.suspects(&self.state, step, &model.answer);
        suspects.retain(|&fault| {
            is_watched(fault) && !self.infected.contains_key(&fault) && !self.shown.contains(&fault)
        });
        let infected = std::mem::take(&mut self.infected).into_iter();
        let all = infected.map(|(fault, state)| (fault, Some(state)));
        let next = model.next.as_ref().unwrap_or(&self.state);
        let mut sightings = Vec::new();
        for (fault, old) in all.chain(suspects.into_iter().map(|fault| (fault, None))) {
            let was_infected = old.is_some();
            let mutant = self.mutants.faulty_step(fault, old.as_ref().unwrap_or(&self.state), step);
            if self.mutants.rejects(step, &model.answer, &mutant.answer) {
                sightings.push((fault, Shown::Answer));
                self.shown.insert(fault);
                continue;
            }
            let new = mutant.next.or(old);
            if new.as_ref().unwrap_or(&self.state) != next {
                self.infected.insert(fault, new.unwrap_or_else(|| self.state.clone()));
                if !was_infected {
                    sightings.push((fault, Shown::State));
                }
            }
        }
        if let Some(next) = model.next {
            self.state = next;
        }
        Some(sightings)
    }

    /// The infected mutants that a move would show, without making it.
    pub fn probe(&self, step: &M::Move) -> Vec<FaultId> {
        let Some(model) = self.mutants.step(&self.state, step) else { return Vec::new() };
        let mut shown = Vec::new();
        for (&fault, state) in &self.infected {
            let mutant = self.mutants.faulty_step(fault, state, step);
            if self.mutants.rejects(step, &model.answer, &mutant.answer) {
                shown.push(fault);
            }
        }
        shown
    }

    /// Runs a trial as far as a test may, and gives the best sighting of each fault in it.
    pub fn run(
        mutants: &'m M,
        trial: &Trial<M>,
        is_watched: impl Fn(FaultId) -> bool,
    ) -> (Self, BTreeMap<FaultId, Sighting>) {
        let (mut lockstep, mut best) = (Self::new(mutants, trial.start.clone()), BTreeMap::new());
        for (step, next) in trial.moves.iter().enumerate() {
            let Some(sightings) = lockstep.step(next, &is_watched) else { break };
            for (fault, shown) in sightings {
                if shown == Shown::Answer || !best.contains_key(&fault) {
                    best.insert(fault, Sighting { shown, step });
                }
            }
        }
        (lockstep, best)
    }
}

/// The model beside one mutant.
pub struct Pair<M: Mutants> {
    pub model: M::State,
    pub mutant: M::State,
}

/// What a move did to a [`Pair`].
pub enum Moved<M: Mutants> {
    /// No test may make it.
    Invalid,
    Shown,
    /// Neither state changed.
    Idle,
    To(Pair<M>),
}

impl<M: Mutants> Pair<M> {
    pub fn at(state: &M::State) -> Self {
        Self { model: state.clone(), mutant: state.clone() }
    }

    pub fn is_infected(&self) -> bool {
        self.model != self.mutant
    }

    pub fn after(&self, mutants: &M, fault: FaultId, step: &M::Move) -> Moved<M> {
        let Some(model) = mutants.step(&self.model, step) else { return Moved::Invalid };
        let mutant = mutants.faulty_step(fault, &self.mutant, step);
        match (model.next, mutant.next) {
            _ if mutants.rejects(step, &model.answer, &mutant.answer) => Moved::Shown,
            (None, None) => Moved::Idle,
            (model, mutant) => Moved::To(Self {
                model: model.unwrap_or_else(|| self.model.clone()),
                mutant: mutant.unwrap_or_else(|| self.mutant.clone()),
            }),
        }
    }

    /// Where a trial ends, if it shows nothing on the way.
    pub fn following(mutants: &M, fault: FaultId, trial: &Trial<M>) -> Self {
        let mut pair = Self::at(&trial.start);
        for step in &trial.moves {
            if let Moved::To(next) = pair.after(mutants, fault, step) {
                pair = next;
            }
        }
        pair
    }
}
