//! What a search runs on: a state machine that lists the successors of a packed state.

/// States are numbered as they are found: 0 is the start, and a lower id is never farther from it.
pub type StateId = u32;

/// A state machine whose states are packed into a fixed number of words.
pub trait System: Sync {
    fn initial(&self) -> Vec<u64>;

    /// Adds each step that is possible in `state`, always in the same order.
    fn successors(&self, state: &[u64], out: &mut Successors);
}

/// The steps out of one or more states, each a label and the state that it leads to.
#[derive(Default)]
pub struct Successors {
    pub(crate) labels: Vec<u32>,
    pub(crate) states: Vec<u64>,
}

impl Successors {
    /// Adds a step to a copy of `state`, and hands the copy back to be changed. `label` means what
    /// the system wants it to.
    #[inline]
    pub fn push(&mut self, label: u32, state: &[u64]) -> &mut [u64] {
        let start = self.states.len();
        self.labels.push(label);
        match *state {
            [word] => self.states.push(word),
            _ => self.states.extend_from_slice(state),
        }
        &mut self.states[start..]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u64])> {
        let words = self.states.len().checked_div(self.labels.len()).unwrap_or(1);
        self.labels.iter().copied().zip(self.states.chunks_exact(words))
    }

    pub fn clear(&mut self) {
        self.labels.clear();
        self.states.clear();
    }
}
