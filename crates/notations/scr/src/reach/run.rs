//! Runs, and ramps that take an input to a value in steps that the assumptions allow.

use std::sync::Arc;

use crate::expr::VarId;
use crate::slice::{Move, Slice};
use crate::spec::State;

/// A state, with the moves that lead to it. Runs share the legs that they have in common.
#[derive(Clone)]
pub struct Run {
    pub state: State,
    legs: Vec<Arc<[Move]>>,
}

impl Run {
    pub fn at(state: State) -> Self {
        Self { state, legs: Vec::new() }
    }

    /// The same moves.
    pub fn ending_in(&self, state: State) -> Self {
        Self { state, legs: self.legs.clone() }
    }

    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.legs.iter().flat_map(|leg| leg.iter())
    }

    pub fn length(&self) -> usize {
        self.legs.iter().map(|leg| leg.len()).sum()
    }

    /// This run and then `moves`, which end in `state`.
    pub fn then(&self, moves: Vec<Move>, state: State) -> Self {
        let mut legs = self.legs.clone();
        legs.push(moves.into());
        // Joining legs of like length keeps their number logarithmic.
        while let [.., a, b] = &legs[..]
            && a.len() <= 2 * b.len()
        {
            let joined = a.iter().chain(b.iter()).cloned().collect();
            legs.truncate(legs.len() - 2);
            legs.push(joined);
        }
        Self { state, legs }
    }
}

/// Moves `input` toward `target` by the longest strides allowed, and says whether it arrived. It
/// does not set out on a way of more than `most` steps.
pub fn ramp(
    slice: &Slice,
    state: &mut State,
    (input, target): (VarId, i64),
    most: usize,
    moves: &mut Vec<Move>,
) -> bool {
    let mut stride = u64::MAX;
    let end = moves.len().saturating_add(most);
    while state[input] != target {
        let (from, distance) = (state[input], state[input].abs_diff(target));
        let attempt = |stride: u64| {
            let value = if from < target {
                from.saturating_add_unsigned(stride)
            } else {
                from.saturating_sub_unsigned(stride)
            };
            slice.step(state, &[(input, value)])
        };
        stride = stride.min(distance);
        let mut next = attempt(stride);
        if next.is_none() {
            let (mut allowed, mut refused) = (0, stride);
            while refused - allowed > 1 {
                let middle = allowed.midpoint(refused);
                match attempt(middle) {
                    Some(state) => (allowed, next) = (middle, Some(state)),
                    None => refused = middle,
                }
            }
            stride = allowed;
        }
        let Some(next) = next else { return false };
        moves.push(vec![(input, next[input])]);
        *state = next;
        if (distance - 1) / stride > end.saturating_sub(moves.len()) as u64 {
            return false;
        }
    }
    true
}
