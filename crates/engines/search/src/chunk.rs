//! One thread's share of a wave: the successors of a run of states, less those that are known.

use std::ops::Range;

use crate::store::{BATCH, Store, hash, same};
use crate::system::{StateId, Successors, System};

#[derive(Default)]
pub(crate) struct Chunk {
    successors: Successors,
    /// The state that each successor came from.
    sources: Vec<StateId>,
    /// For some bits of a hash, the latest successor that had them.
    latest: Vec<u32>,
    /// The successors that were not known when the wave began, or all if edges are kept.
    pub fresh: Vec<Candidate>,
    /// The first state with no successor.
    pub dead_end: Option<StateId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    index: u32,
    pub hash: u64,
}

const LATEST: usize = 1 << 13;

impl Chunk {
    pub fn transitions(&self) -> u64 {
        self.sources.len() as u64
    }

    /// A successor's source, label and state.
    #[inline]
    pub fn step(&self, candidate: Candidate, words: usize) -> (StateId, u32, &[u64]) {
        let (index, Successors { labels, states }) = (candidate.index as usize, &self.successors);
        (self.sources[index], labels[index], &states[index * words..][..words])
    }

    pub fn expand(&mut self, system: &impl System, store: &Store, ids: Range<usize>, all: bool) {
        self.successors.clear();
        self.sources.clear();
        self.dead_end = None;
        for id in ids.map(|id| id as StateId) {
            system.successors(store.state(id), &mut self.successors);
            if self.successors.labels.len() == self.sources.len() {
                self.dead_end.get_or_insert(id);
            }
            self.sources.resize(self.successors.labels.len(), id);
        }
        let states = self.successors.states.chunks_exact(store.words());
        self.fresh.clear();
        self.fresh
            .extend(states.zip(0..).map(|(state, index)| Candidate { index, hash: hash(state) }));
        if !all {
            self.drop_repeats(store.words());
            self.drop_known(store);
        }
    }

    /// States that were found together share many successors, and this needs only the cache.
    fn drop_repeats(&mut self, words: usize) {
        let state = |index: u32| &self.successors.states[index as usize * words..][..words];
        self.latest.clear();
        self.latest.resize(LATEST.min(self.fresh.len().next_power_of_two()), 0);
        let (last, mut kept) = (self.latest.len() - 1, 0);
        for at in 0..self.fresh.len() {
            let candidate = self.fresh[at];
            let slot = &mut self.latest[candidate.hash as usize & last];
            let earlier = std::mem::replace(slot, candidate.index);
            // No branch, as it could not be predicted.
            self.fresh[kept] = candidate;
            kept += usize::from((at == 0) | !same(state(earlier), state(candidate.index)));
        }
        self.fresh.truncate(kept);
    }

    fn drop_known(&mut self, store: &Store) {
        let words = store.words();
        let state = |index: u32| &self.successors.states[index as usize * words..][..words];
        let (mut kept, mut likely) = (0, [0; BATCH]);
        for first in (0..self.fresh.len()).step_by(BATCH) {
            let batch = first..self.fresh.len().min(first + BATCH);
            store.guess(self.fresh[batch.clone()].iter().map(|c| c.hash), &mut likely);
            let mut unsure = 0u64;
            for ((candidate, &id), bit) in self.fresh[batch].iter().zip(&likely).zip(0u32..) {
                unsure |= u64::from(!same(store.state(id), state(candidate.index))) << bit;
            }
            while unsure != 0 {
                let candidate = self.fresh[first + unsure.trailing_zeros() as usize];
                self.fresh[kept] = candidate;
                kept += usize::from(store.probe(state(candidate.index), candidate.hash).is_err());
                unsure &= unsure - 1;
            }
        }
        self.fresh.truncate(kept);
    }
}
