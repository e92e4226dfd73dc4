//! Pumping, for goals that need a number to be driven far by many objects in turn.
//!
//! To earn 180 credits, a student passes one course after another. A search sees no progress within
//! each of those laps. So one lap is sought among the goal's own objects, and is then made again and
//! again with others in their place.

use rustc_hash::FxHashMap;
use specwalk_logic::Var;

use super::machine::{InputValues, Machine};
use super::plan::Tree;
use super::program::{Move, Program};
use super::symmetry::Symmetry;
use super::tuning;
use crate::{Field, StateId};

pub struct Pump<'a> {
    program: &'a Program,
    machine: &'a Machine,
    /// The commands that are about each list of objects, in order.
    commands: FxHashMap<&'a [u32], Vec<usize>>,
}

impl<'a> Pump<'a> {
    pub fn new(program: &'a Program, machine: &'a Machine) -> Self {
        let mut commands = FxHashMap::<&[u32], Vec<usize>>::default();
        for command in 0..machine.look().command {
            commands.entry(program.symmetry.objects(command)).or_default().push(command);
        }
        Self { program, machine, commands }
    }

    /// A run that meets `goal`, which reads `vars` in a way that takes `command`.
    pub fn run_to(&self, goal: usize, command: usize, vars: &[Var]) -> Option<Vec<Move>> {
        let own = self.program.symmetry.objects(command);
        let numbers = vars.iter().filter(|&&var| self.program.is_number(var));
        let numbers: Vec<usize> = numbers.map(|var| var.0 as usize).collect();
        if own.is_empty() || numbers.is_empty() {
            return None;
        }
        let (tree, states) = self.explore(own);
        numbers.into_iter().take(tuning::PUMPED_NUMBERS).find_map(|var| {
            let about = &self.program.symmetry.variables.get(var)?.objects;
            let others: Vec<u32> = own.iter().copied().filter(|o| !about.contains(o)).collect();
            let field = self.machine.code.packing.field(var);
            [1, -1]
                .into_iter()
                .find_map(|sign| self.repeat(goal, &best_lap(&tree, states, field, sign)?, &others))
        })
    }

    /// The nearest states that commands about no other objects reach, and their number.
    fn explore(&self, objects: &[u32]) -> (Tree, StateId) {
        let is_within = |about: &[u32]| about.iter().all(|object| objects.contains(object));
        let within = self.commands.iter().filter(|(about, _)| is_within(about));
        let mut commands: Vec<usize> = within.flat_map(|(_, all)| all).copied().collect();
        commands.sort_unstable();
        let (mut tree, mut id, mut states) = (Tree::new(&self.machine.initial), 0, 1);
        while id < states && states < tuning::LAP_STATES {
            for &command in &commands {
                let tuples = self.machine.allowed_tuples(command, tree.store.state(id));
                for inputs in tuples.into_iter().flatten() {
                    let new = tree.grow(self.machine, id, Move { command, inputs });
                    states += StateId::from(new.is_some());
                }
            }
            id += 1;
        }
        (tree, states)
    }

    /// Makes `lap` with ever new objects in place of `others`. Those themselves are kept for the
    /// last lap, since the goal is about them.
    fn repeat(&self, goal: usize, lap: &[Move], others: &[u32]) -> Option<Vec<Move>> {
        let (machine, symmetry) = (self.machine, &self.program.symmetry);
        let (mut state, mut run) = (machine.initial.clone(), Vec::new());
        let mut used: Vec<u32> =
            lap.iter().flat_map(|step| symmetry.objects(step.command)).copied().collect();
        while !others.is_empty() && run.len() < tuning::ROAMING_DEPTH as usize {
            let mut stand_ins = Vec::new();
            for &object in others {
                let stand_in = unused_peer(symmetry, object, &used)?;
                used.push(stand_in);
                stand_ins.push((object, stand_in));
            }
            for step in lap {
                let step = self.image(step, &stand_ins)?;
                machine.take(&step, &mut state).then_some(())?;
                run.push(step);
            }
            if let Some(last) = self.last_lap(goal, lap, state.clone()) {
                return Some([run, last].concat());
            }
        }
        None
    }

    /// As much of `lap` as leads to the goal from `state`, and then the move that meets it.
    fn last_lap(&self, goal: usize, lap: &[Move], mut state: Vec<u64>) -> Option<Vec<Move>> {
        for made in 0..=lap.len() {
            if let Some(last) = self.machine.finish(&state, goal, InputValues::Boundaries) {
                return Some([&lap[..made], &[last]].concat());
            }
            self.machine.take(lap.get(made)?, &mut state).then_some(())?;
        }
        None
    }

    /// The same move for other objects.
    fn image(&self, step: &Move, stand_ins: &[(u32, u32)]) -> Option<Move> {
        let objects = self.program.symmetry.objects(step.command);
        let replace = |&object: &u32| {
            stand_ins.iter().find(|(old, _)| *old == object).map_or(object, |(_, new)| *new)
        };
        let images: Vec<u32> = objects.iter().map(replace).collect();
        let rank = self.commands[objects].binary_search(&step.command).ok()?;
        let command = *self.commands.get(&images[..])?.get(rank)?;
        let fits = self.machine.ranges(command).eq(self.machine.ranges(step.command));
        fits.then(|| Move { command, inputs: step.inputs.clone() })
    }
}

/// The run that moves a number farthest for its length, up or down by `sign`.
fn best_lap(tree: &Tree, states: StateId, number: Field, sign: i128) -> Option<Vec<Move>> {
    let value = |id| i128::from(number.get(tree.store.state(id)));
    let gain = |id| sign * (value(id) - value(0));
    let depth = |id| i128::from(tree.depth(id));
    let gaining = (1..states).filter(|&id| gain(id) > 0);
    let best = gaining.min_by(|&a, &b| (gain(b) * depth(a)).cmp(&(gain(a) * depth(b))))?;
    Some(tree.moves_to(best))
}

fn unused_peer(symmetry: &Symmetry, object: u32, used: &[u32]) -> Option<u32> {
    let orbit = symmetry.orbits[object as usize];
    let peers = (0..).zip(&symmetry.orbits).filter(|(_, own)| **own == orbit);
    peers.map(|(peer, _)| peer).find(|peer| !used.contains(peer))
}
