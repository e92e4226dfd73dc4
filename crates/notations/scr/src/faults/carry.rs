//! Carrying an infection to a controlled variable, by a breadth-first search of the model beside
//! one mutant. A move takes one input to a threshold, and only states of a new kind are kept.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;
use specwalk_coverage::faults::{FaultId, Mutants, Trial};

use super::mutants::{FaultyTables, World};
use crate::expr::VarId;
use crate::jump::Stretch;
use crate::reach::ramp;
use crate::reach::tuning::MAX_WAIT;

/// Steps that are tried for one fault. Scaled by `--max-conflicts`.
const STEPS: usize = 20_000;
/// Steps of one move of a slow input.
const RAMP_STEPS: usize = 200;
/// Moves that may come before the infection, to find one that is not hidden for good.
const CLEAN_MOVES: usize = 2;

#[derive(Clone)]
struct Node {
    model: World,
    mutant: World,
    moves: Vec<Stretch>,
    clean_moves: usize,
}

/// Each of `infections` ends with the step that infects.
pub fn carry<'a>(
    faulty: &FaultyTables<'a>,
    fault: FaultId,
    infections: &[Trial<FaultyTables<'a>>],
) -> Option<Trial<FaultyTables<'a>>> {
    let (reach, start) = (faulty.reach, infections.first()?.start.clone());
    let mut search = Search { faulty, fault, steps: 0 };
    let root = Node { model: start.clone(), mutant: start.clone(), moves: vec![], clean_moves: 0 };
    let (mut pending, mut seen) = (VecDeque::new(), FxHashSet::default());
    for back in [0, 1] {
        for Trial { moves, .. } in infections {
            pending.extend(search.after(&root, &moves[..moves.len() - back]).ok());
        }
    }
    while let Some(node) = pending.pop_front() {
        if search.steps > reach.effort(STEPS) || reach.options.monitor.stopped().is_some() {
            break;
        }
        for moves in search.ways_on(&node) {
            let mut next = match search.after(&node, &moves) {
                Ok(next) => next,
                Err(moves) => return Some(Trial { start, moves }),
            };
            next.clean_moves += usize::from(next.model == next.mutant);
            if next.clean_moves <= CLEAN_MOVES && seen.insert(search.kind(&next)) {
                pending.push_back(next);
            }
        }
    }
    None
}

struct Search<'s, 'a> {
    faulty: &'s FaultyTables<'a>,
    fault: FaultId,
    steps: usize,
}

impl Search<'_, '_> {
    /// Where more moves lead or, as the error, the whole run if they show the fault.
    fn after(&mut self, node: &Node, moves: &[Stretch]) -> Result<Node, Vec<Stretch>> {
        let mut node = node.clone();
        self.steps += moves.len().max(1);
        for changes in moves {
            let Some(model) = self.faulty.step(&node.model, changes) else { break };
            let mutant = self.faulty.faulty_step(self.fault, &node.mutant, changes);
            node.moves.push(changes.clone());
            if self.faulty.rejects(changes, &model.answer, &mutant.answer) {
                return Err(node.moves);
            }
            node.model = model.next.unwrap_or(node.model);
            node.mutant = mutant.next.unwrap_or(node.mutant);
        }
        Ok(node)
    }

    /// Ramps, and waits that bring a counter to a threshold in the model or in the mutant.
    fn ways_on(&self, node: &Node) -> Vec<Vec<Stretch>> {
        let (slice, mut all) = (&self.faulty.whole, Vec::new());
        for change in self.changes(node) {
            let mut moves = Vec::new();
            ramp(slice, &mut node.model.state.clone(), change, RAMP_STEPS, &mut moves);
            all.push(moves.into_iter().map(Stretch::from).collect());
        }
        let mut waits = BTreeSet::from_iter(slice.spec.simultaneous.then_some(1));
        for counter in slice.long_counters() {
            for now in [&node.model, &node.mutant].map(|world| world.state[counter]) {
                waits
                    .extend(slice.spec.samples(counter).iter().map(|at| at.abs_diff(now) as usize));
            }
        }
        all.extend(waits.range(1..=MAX_WAIT).map(|&times| vec![Stretch::wait(times)]));
        all
    }

    /// Each input to its thresholds, and to the numbers on which the model and the mutant differ.
    fn changes(&self, node: &Node) -> Vec<(VarId, i64)> {
        let (spec, model, mutant) = (self.faulty.reach.spec, &node.model.state, &node.mutant.state);
        let differing =
            (0..model.len()).filter(|&v| model[v] != mutant[v] && spec.domain(v).is_numeric());
        let disputed: Vec<i64> = differing.flat_map(|v| [model[v], mutant[v]]).collect();
        let mut all = Vec::new();
        for &input in &spec.inputs {
            let (domain, mut values) = (spec.domain(input), spec.samples(input));
            if domain.is_numeric() {
                let near = disputed.iter().chain([&model[input]]);
                let near = near.flat_map(|&value| [-1, 0, 1].map(|by| i128::from(value) + by));
                values.extend(near.map(|value| domain.clamp(value)));
            }
            values.sort_unstable();
            values.dedup();
            all.extend(values.into_iter().map(|value| (input, value)));
        }
        all
    }

    /// For each variable, its region in both and which is greater.
    fn kind(&self, node: &Node) -> Vec<(usize, usize, std::cmp::Ordering)> {
        let spec = self.faulty.reach.spec;
        let both = node.model.state.iter().zip(&node.mutant.state).enumerate();
        both.map(|(v, (&a, &b))| (spec.region(v, a), spec.region(v, b), a.cmp(&b))).collect()
    }
}
