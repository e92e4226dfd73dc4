//! The machine as a [`System`], for breadth-first search: whole, or reduced by symmetry.

use super::machine::{InputValues, Machine};
use super::program::Move;
use super::symmetry::Symmetry;
use crate::{Successors, System};

/// A label is a command and the number of its tuple of inputs.
pub struct Walker<'a> {
    pub machine: &'a Machine,
    pub values: InputValues,
    /// Leaves out mirror images. A shortest run to a goal that pins these objects is still there.
    pub reduction: Option<(&'a Symmetry, &'a [u32])>,
}

impl Walker<'_> {
    /// The move that a label stands for in `state`.
    pub fn decode(&self, state: &[u64], label: u32) -> Move {
        let &Self { machine, values, .. } = self;
        let (label, commands) = (label as usize, machine.commands());
        let (number, command) = (label / commands, label % commands);
        if values == InputValues::Boundaries {
            return Move {
                command,
                inputs: machine.tuples(command, state, values).swap_remove(number),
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
        let &Self { machine, values, reduction } = self;
        let packing = &machine.code.packing;
        let twins =
            reduction.map(|(symmetry, pins)| (symmetry, symmetry.twins(packing, state, pins)));
        machine.each_move(state, values, |command, number, inputs| {
            if twins.iter().all(|(symmetry, twins)| symmetry.is_first_image(twins, command)) {
                let label = (command + number * machine.commands()) as u32;
                machine.apply(command, state, inputs, out.push(label, state));
            }
        });
    }
}
