//! The visited set: states in the order of their discovery, and a hash index of four bytes a slot.

use crate::system::StateId;

pub(crate) struct Store {
    words: usize,
    len: usize,
    states: Vec<u64>,
    /// Zero if empty. Otherwise the low `bits` hold an id plus one, and the rest some bits of the
    /// hash, which spare most reads of a wrong state.
    slots: Vec<u32>,
    bits: u32,
}

/// So many lookups are started together that their cache misses overlap.
pub(crate) const BATCH: usize = 64;

#[inline]
pub(crate) fn hash(state: &[u64]) -> u64 {
    state.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, &word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        ((product >> 64) as u64 ^ product as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
    })
}

/// Most states are one word, for which a call to compare memory would take most of the time.
#[inline]
pub(crate) fn same(a: &[u64], b: &[u64]) -> bool {
    match (a, b) {
        ([a], [b]) => a == b,
        _ => a == b,
    }
}

impl Store {
    pub fn new(words: usize) -> Self {
        Self { words, len: 0, states: Vec::new(), slots: vec![0; 1 << 6], bits: 6 }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn state(&self, id: StateId) -> &[u64] {
        &self.states[id as usize * self.words..][..self.words]
    }

    /// The state's id, or else the free slot for it.
    #[inline]
    pub fn probe(&self, state: &[u64], hash: u64) -> Result<StateId, usize> {
        let (mut index, tag) = self.home(hash);
        loop {
            let slot = self.slots[index];
            if slot == 0 {
                return Err(index);
            }
            let id = (slot ^ tag).wrapping_sub(1);
            if id >> self.bits == 0 && same(self.state(id), state) {
                return Ok(id);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    /// The state's id, and whether it is new.
    #[inline]
    pub fn insert(&mut self, state: &[u64], hash: u64) -> (StateId, bool) {
        let index = match self.probe(state, hash) {
            Ok(id) => return (id, false),
            Err(index) => index,
        };
        let id = self.len() as StateId;
        self.slots[index] = self.home(hash).1 | (id + 1);
        if self.states.len() + state.len() > self.states.capacity() {
            // Doubling would ask for a gigabyte that is never used.
            self.states.reserve_exact(self.states.len() / 4 + 16 * state.len());
        }
        state.iter().for_each(|&word| self.states.push(word));
        self.len += 1;
        if id as usize >= self.slots.len() / 8 * 5 {
            self.grow();
        }
        (id, true)
    }

    /// Brings the slots of these hashes into the cache. The reads do not depend on each other, so
    /// the processor makes them at once.
    #[inline]
    pub fn warm(&self, hashes: impl Iterator<Item = u64>) {
        std::hint::black_box(hashes.fold(0, |sum, h| sum ^ self.slots[self.home(h).0]));
    }

    /// For each hash, the state that has it if that lies near its slot, and otherwise some state.
    /// The reads do not depend on each other, and there is no branch that a miss could hold up.
    #[inline]
    pub fn guess(&self, hashes: impl Iterator<Item = u64>, ids: &mut [StateId; BATCH]) {
        let (last, newest) = (self.slots.len() - 1, self.len() as StateId - 1);
        for (id, hash) in ids.iter_mut().zip(hashes) {
            let (index, tag) = self.home(hash);
            // An empty slot or another tag gives a number that is no id.
            let candidate =
                |offset: usize| (self.slots[(index + offset) & last] ^ tag).wrapping_sub(1);
            *id = candidate(0).min(candidate(1)).min(candidate(2)).min(newest);
        }
    }

    #[inline]
    fn home(&self, hash: u64) -> (usize, u32) {
        ((hash >> (u64::BITS - self.bits)) as usize, (hash as u32) << self.bits)
    }

    fn grow(&mut self) {
        self.bits += 1;
        // Freed first: the states alone can rebuild the index.
        self.slots = Vec::new();
        self.slots = vec![0; 1 << self.bits];
        let mut hashes = Vec::with_capacity(BATCH);
        let mut id = 0;
        for batch in self.states.chunks(BATCH * self.words) {
            hashes.clear();
            hashes.extend(batch.chunks_exact(self.words).map(hash));
            self.warm(hashes.iter().copied());
            for &hash in &hashes {
                let (mut index, tag) = self.home(hash);
                while self.slots[index] != 0 {
                    index = (index + 1) & (self.slots.len() - 1);
                }
                id += 1;
                self.slots[index] = tag | id;
            }
        }
    }
}
