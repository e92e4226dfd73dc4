//! Runs from the start that together take given edges, or visit given states.

use rustc_hash::FxHashMap;

use crate::flow::{self, Arc};
use crate::{Edge, Space, StateId};

pub struct Tour {
    pub runs: Vec<Vec<Edge>>,
    /// No runs that do the same job have fewer steps.
    pub lower_bound: usize,
}

/// Takes each edge that `wanted` accepts, given its source. The space must hold its edges.
///
/// This is the directed postman's problem, with a free reset from every state to the start. If all
/// edges are wanted, the tour has the fewest steps and, among those, the fewest runs.
pub fn tour(space: &Space, wanted: impl Fn(StateId, Edge) -> bool) -> Tour {
    // One step costs more than all the resets that a tour can have.
    priced_tour(space, wanted, |edges| (edges + 2, 1))
}

/// As [`tour`], but with the fewest runs first, and then the fewest steps. No edge may lead to the
/// start.
pub fn tour_in_few_runs(space: &Space, wanted: impl Fn(StateId, Edge) -> bool) -> Vec<Vec<Edge>> {
    // One reset costs more than all the steps that a tour can have.
    priced_tour(space, wanted, |edges| (1, (edges + 1) * (space.len() as i64 + 1))).runs
}

/// `prices` gives the cost of a step and of a reset, from the number of edges.
fn priced_tour(
    space: &Space,
    wanted: impl Fn(StateId, Edge) -> bool,
    prices: impl Fn(i64) -> (i64, i64),
) -> Tour {
    let states = 0..space.len() as StateId;
    let edges: Vec<(StateId, Edge)> =
        states.clone().flat_map(|id| space.edges(id).iter().map(move |&edge| (id, edge))).collect();
    let (step, reset) = prices(edges.len() as i64);
    let steps = edges.iter().map(|&(from, edge)| Arc { from, to: edge.target, cost: step });
    let arcs: Vec<Arc> = steps.chain(states.map(|from| Arc { from, to: 0, cost: reset })).collect();
    let mut required: Vec<bool> = edges.iter().map(|&(from, edge)| wanted(from, edge)).collect();

    let mut uses = balanced(space.len(), &arcs, &required);
    let lower_bound = uses[..edges.len()].iter().sum::<i64>() as usize;
    if join_to_start(space, &edges, &arcs, &uses, &mut required) {
        // With the cheapest flow's cycles kept too, everything required hangs together.
        required.iter_mut().zip(&uses).for_each(|(required, &uses)| *required |= uses > 0);
        uses = balanced(space.len(), &arcs, &required);
    }
    let mut circuit = euler_circuit(space.len(), &arcs, uses);
    let is_reset = |&arc: &usize| arc >= edges.len();
    // The circuit is closed, so what follows the last reset leads on into the first run.
    let after_last_reset = circuit.iter().rposition(is_reset).map_or(0, |last| last + 1);
    circuit.rotate_left(after_last_reset);
    let runs = circuit.split(is_reset).filter(|run| !run.is_empty());
    Tour {
        runs: runs.map(|run| run.iter().map(|&arc| edges[arc].1).collect()).collect(),
        lower_bound,
    }
}

/// How often to take each arc so that the required ones are taken and every state is left as
/// often as it is entered.
fn balanced(states: usize, arcs: &[Arc], required: &[bool]) -> Vec<i64> {
    let mut excess = vec![0; states];
    for (arc, _) in arcs.iter().zip(required).filter(|&(_, &required)| required) {
        excess[arc.to as usize] += 1;
        excess[arc.from as usize] -= 1;
    }
    let mut uses = flow::cheapest(arcs, excess);
    uses.iter_mut().zip(required).for_each(|(uses, &required)| *uses += i64::from(required));
    uses
}

/// Requires a way in to each cycle that the start does not touch. Says whether there was one.
fn join_to_start(
    space: &Space,
    edges: &[(StateId, Edge)],
    arcs: &[Arc],
    uses: &[i64],
    required: &mut [bool],
) -> bool {
    let mut parts = petgraph::unionfind::UnionFind::<StateId>::new(space.len());
    let used: Vec<&Arc> =
        arcs.iter().zip(uses).filter(|&(_, &n)| n > 0).map(|(arc, _)| arc).collect();
    for arc in &used {
        parts.union(arc.from, arc.to);
    }
    let mut joined = false;
    for mut state in used.iter().map(|arc| arc.from) {
        while !parts.equiv(state, 0) {
            let parent = space.parent(state);
            let first = edges.partition_point(|&(from, _)| from < parent);
            let offset = edges[first..].iter().position(|(_, edge)| edge.target == state);
            required[first + offset.expect("a state follows from its parent")] = true;
            parts.union(parent, state);
            (state, joined) = (parent, true);
        }
    }
    joined
}

/// Hierholzer's algorithm, from the start.
fn euler_circuit(states: usize, arcs: &[Arc], mut uses: Vec<i64>) -> Vec<usize> {
    let mut leaving = vec![Vec::new(); states];
    for (index, arc) in arcs.iter().enumerate().rev().filter(|&(index, _)| uses[index] > 0) {
        leaving[arc.from as usize].push(index);
    }
    let (mut circuit, mut walk) = (Vec::new(), Vec::<usize>::new());
    loop {
        let leaving = &mut leaving[walk.last().map_or(0, |&arc| arcs[arc].to as usize)];
        if let Some(&arc) = leaving.last() {
            uses[arc] -= 1;
            leaving.truncate(leaving.len() - usize::from(uses[arc] == 0));
            walk.push(arc);
        } else if let Some(arc) = walk.pop() {
            circuit.push(arc);
        } else {
            circuit.reverse();
            return circuit;
        }
    }
}

/// Cuts runs so that they have at most `longest` steps, except where a shortest run to a needed
/// edge has more. `needed` is asked once about each step, in order.
pub fn split(
    space: &Space,
    runs: Vec<Vec<Edge>>,
    longest: usize,
    mut needed: impl FnMut(StateId, Edge) -> bool,
) -> Vec<Vec<Edge>> {
    let mut pieces = Vec::new();
    for run in runs {
        let (mut piece, mut gap, mut at) = (Vec::new(), Vec::new(), 0);
        for edge in run {
            if !needed(at, edge) {
                gap.push(edge);
            } else {
                if piece.len() + gap.len() >= longest {
                    pieces.push(std::mem::take(&mut piece));
                    gap = shortest_run(space, at);
                }
                piece.extend(gap.drain(..).chain([edge]));
            }
            at = edge.target;
        }
        pieces.push(piece);
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

fn shortest_run(space: &Space, to: StateId) -> Vec<Edge> {
    trace(to, 0, |state| {
        let parent = space.parent(state);
        let edge = space.edges(parent).iter().find(|edge| edge.target == state);
        (parent, *edge.expect("a state follows from its parent"))
    })
}

/// Visits each state that `wanted` accepts, by going on to a near one for as long as that is no
/// dearer than starting again. The space must hold its edges.
pub fn vertex_tour(space: &Space, wanted: impl Fn(StateId) -> bool) -> Tour {
    /// How many states to look through for the next one.
    const HORIZON: usize = 500;
    let mut open: Vec<bool> = (0..space.len() as StateId).map(|id| id > 0 && wanted(id)).collect();
    let lower_bound = open.iter().filter(|&&open| open).count();
    let mut runs = Vec::new();
    for first in 0..space.len() {
        if !open[first] {
            continue;
        }
        let mut run = shortest_run(space, first as StateId);
        let (restart, mut at) = (run.len(), first as StateId);
        loop {
            open[at as usize] = false;
            let mut reached_by = FxHashMap::default();
            let (mut queue, mut index, mut found) = (vec![(at, 0)], 0, None);
            while let (Some(&(state, depth)), None) = (queue.get(index), found) {
                index += 1;
                for &edge in space.edges(state) {
                    if edge.target != at && !reached_by.contains_key(&edge.target) {
                        reached_by.insert(edge.target, (state, edge));
                        let near = depth + 1 < restart.max(4) && queue.len() < HORIZON;
                        queue.extend(near.then_some((edge.target, depth + 1)));
                        // The state nearest the start has the most still ahead of it.
                        if open[edge.target as usize] && found.is_none_or(|best| edge.target < best)
                        {
                            found = Some(edge.target);
                        }
                    }
                }
            }
            let Some(next) = found else { break };
            run.extend(trace(next, at, |state| reached_by[&state]));
            at = next;
        }
        runs.push(run);
    }
    Tour { runs, lower_bound }
}

/// The edges from `start` to `end`, given each state's way in.
fn trace(
    mut end: StateId,
    start: StateId,
    way_in: impl Fn(StateId) -> (StateId, Edge),
) -> Vec<Edge> {
    let mut edges = Vec::new();
    while end != start {
        let (before, edge) = way_in(end);
        edges.push(edge);
        end = before;
    }
    edges.reverse();
    edges
}

#[cfg(test)]
mod tests {
    use std::collections::{HashSet, VecDeque};

    use specwalk_core::Options;

    use super::*;
    use crate::{Search, Successors, System};

    struct Edges(Vec<(u64, u64)>);

    impl System for Edges {
        fn initial(&self) -> Vec<u64> {
            vec![0]
        }

        fn successors(&self, state: &[u64], out: &mut Successors) {
            for (label, &(_, to)) in (0..).zip(&self.0).filter(|(_, edge)| edge.0 == state[0]) {
                out.push(label, &[to]);
            }
        }
    }

    /// The fewest steps that take every edge in `wanted`, by searching over what has been taken.
    fn brute_force(space: &Space, wanted: u32) -> usize {
        let (mut queue, mut seen) = (VecDeque::from([(0, 0, 0)]), HashSet::new());
        loop {
            let (state, taken, steps) = queue.pop_front().unwrap();
            if taken & wanted == wanted {
                return steps;
            }
            for edge in space.edges(state).iter().chain(space.edges(0)) {
                if seen.insert((edge.target, taken | 1 << edge.label)) {
                    queue.push_back((edge.target, taken | 1 << edge.label, steps + 1));
                }
            }
        }
    }

    /// The labels that valid runs take, and their length.
    fn replay(space: &Space, tour: &Tour) -> (u32, usize) {
        for run in &tour.runs {
            let sources = [0].into_iter().chain(run.iter().map(|edge| edge.target));
            assert!(sources.zip(run).all(|(state, edge)| space.edges(state).contains(edge)));
        }
        let edges = tour.runs.concat();
        (edges.iter().fold(0, |taken, edge| taken | 1 << edge.label), edges.len())
    }

    #[test]
    fn tours_agree_with_brute_force() {
        for seed in 0..specwalk_fuzz::models(500) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let graph =
                Edges((0..rng.usize(1..12)).map(|_| (rng.u64(..5), rng.u64(..6))).collect());
            let space = Search::new(&graph, &Options::default()).with_edges().run();
            let edges = (0..space.len() as StateId).flat_map(|id| space.edges(id));
            let all = edges.fold(0, |all, edge| all | 1 << edge.label);

            let full = tour(&space, |_, _| true);
            assert_eq!(replay(&space, &full), (all, brute_force(&space, all)), "seed {seed}");

            let some = all & rng.u32(..);
            let partial = tour(&space, |_, edge| some >> edge.label & 1 == 1);
            assert_eq!(replay(&space, &partial).0 & some, some, "seed {seed}");
            assert!(partial.lower_bound <= brute_force(&space, some), "seed {seed}");

            if (0..space.len() as StateId).flat_map(|id| space.edges(id)).all(|e| e.target != 0) {
                let runs = tour_in_few_runs(&space, |_, _| true);
                assert!(runs.len() <= full.runs.len(), "seed {seed}");
                assert_eq!(replay(&space, &Tour { runs, lower_bound: 0 }).0, all, "seed {seed}");
            }

            let vertices = vertex_tour(&space, |_| true);
            replay(&space, &vertices);
            let visited: HashSet<_> =
                vertices.runs.concat().iter().map(|e| e.target).chain([0]).collect();
            assert_eq!(visited.len(), space.len(), "seed {seed}");
        }
    }
}
