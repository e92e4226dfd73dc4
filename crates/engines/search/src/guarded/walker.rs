//! The machine as a [`System`], for breadth-first search: whole, or reduced by symmetry.

use super::machine::{InputValues, Machine};
use super::program::Move;
use super::symmetry::Symmetry;
use crate::{Successors, System};

/// A label is a command and the number of its tuple of inputs.
pub struct Walker<'a> {
    pub machine: &'a Machine,
    pub values: InputValues,
}

impl Walker<'_> {
    #[inline]
    fn successors_by(&self, state: &[u64], out: &mut Successors, wanted: impl Fn(usize) -> bool) {
        let &Self { machine, values } = self;
        machine.each_move(state, values, |command, number, inputs| {
            if wanted(command) {
                let label = (command + number * machine.commands()) as u32;
                machine.apply(command, state, inputs, out.push(label, state));
            }
        });
    }

    /// The move that a label stands for in `state`.
    pub fn decode(&self, state: &[u64], label: u32) -> Move {
        let (number, command) =
            (label as usize / self.machine.commands(), label as usize % self.machine.commands());
        if self.values == InputValues::Boundaries {
            return Move {
                command,
                inputs: self.machine.tuples(command, state, self.values).swap_remove(number),
            };
        }
        let (mut number, mut stride) = (number, self.machine.count_tuples(command));
        let inputs = self.machine.ranges(command).map(|range| {
            stride /= range.size_hint().0;
            let digit = number / stride;
            number %= stride;
            range.start() + digit as i64
        });
        Move { command, inputs: inputs.collect() }
    }
}

impl System for Walker<'_> {
    fn initial(&self) -> Vec<u64> {
        self.machine.initial.clone()
    }

    #[inline]
    fn successors(&self, state: &[u64], out: &mut Successors) {
        self.successors_by(state, out, |_| true);
    }
}

/// The system less its mirror images. A shortest run to a goal that pins `pinned` is still there.
pub struct SymmetryReduced<'a> {
    pub walker: Walker<'a>,
    pub symmetry: &'a Symmetry,
    pub pinned: &'a [u32],
}

impl System for SymmetryReduced<'_> {
    fn initial(&self) -> Vec<u64> {
        self.walker.initial()
    }

    fn successors(&self, state: &[u64], out: &mut Successors) {
        let twins = self.symmetry.twins(&self.walker.machine.code.packing, state, self.pinned);
        self.walker
            .successors_by(state, out, |command| self.symmetry.is_first_image(&twins, command));
    }
}
