//! The graph as it is drawn, with its guards left out. What is out of reach here is out of reach
//! with them too, and a shortest tour here is a shortest suite if the guards happen to allow it.

use specwalk_core::Options;
use specwalk_search::{
    Edge, Search, Space, StateId, Successors, System, split, tour, tour_in_few_runs,
};

use crate::criteria::{Catalogue, EDGES, PAIRS};
use crate::model::Graph;

/// A state is a vertex and, if pairs count, the edge that led to it. A label is a hop's first element.
struct Drawn<'a> {
    graph: &'a Graph,
    pairs: bool,
    usable: &'a [bool],
    /// Orders the ways out of a vertex. With 0 they stay as the file has them.
    seed: u64,
}

const NONE: u64 = u64::MAX;

fn element(word: u64) -> Option<usize> {
    (word != NONE).then_some(word as usize)
}

impl System for Drawn<'_> {
    fn initial(&self) -> Vec<u64> {
        vec![NONE; 2]
    }

    fn successors(&self, state: &[u64], out: &mut Successors) {
        let mut ways = self.graph.after(element(state[0]));
        if self.seed != 0 {
            fastrand::Rng::with_seed(self.seed.rotate_left(32) ^ state[0]).shuffle(&mut ways);
        }
        for next in ways.into_iter().filter(|&next| self.usable[next]) {
            let target = self.graph.elements[next].target;
            let edge = if self.pairs && target.is_some() { next as u64 } else { NONE };
            out.push(next as u32, &[target.unwrap_or(next) as u64, edge]);
        }
    }
}

/// The states are no more than the elements, so the user's budgets do not apply.
fn space(graph: &Graph, pairs: bool, usable: &[bool], seed: u64) -> Space {
    Search::new(&Drawn { graph, pairs, usable, seed }, &Options::default()).with_edges().run()
}

fn arcs(space: &Space) -> impl Iterator<Item = (StateId, Edge)> {
    (0..space.len() as StateId)
        .flat_map(|from| space.edges(from).iter().map(move |&edge| (from, edge)))
}

/// For each element, whether open edges and jumps lead to it from a start.
pub(crate) fn connected(graph: &Graph) -> Vec<bool> {
    let open: Vec<bool> = (0..graph.elements.len()).map(|element| graph.is_open(element)).collect();
    let mut connected = vec![false; open.len()];
    for (_, edge) in arcs(&space(graph, false, &open, 0)) {
        graph.hop(edge.label as usize).for_each(|element| connected[element] = true);
    }
    connected
}

pub(crate) struct Round {
    /// The elements of as few walks as there can be.
    pub walks: Vec<Vec<usize>>,
    /// Their hops.
    pub hops: usize,
    /// No suite that meets the same goals has fewer hops.
    pub least_hops: usize,
}

/// A tour of the `usable` elements that meets `goals`, in walks of at most `longest` hops.
pub(crate) fn round(
    catalogue: &Catalogue,
    goals: &[usize],
    usable: &[bool],
    longest: Option<usize>,
    seed: u64,
) -> Round {
    let graph = catalogue.graph;
    let pairs = goals.iter().any(|&goal| catalogue.criterion(goal) == PAIRS);
    let space = space(graph, pairs, usable, seed);
    let met = |from: StateId, edge: Edge| {
        let earlier = element(space.state(from)[1]);
        graph.hop(edge.label as usize).flat_map(move |next| catalogue.met_by(earlier, next))
    };
    let mut ways = vec![0; catalogue.goals.len()];
    arcs(&space).flat_map(|(from, edge)| met(from, edge)).for_each(|goal| ways[goal] += 1);
    let mut open = vec![false; ways.len()];
    goals.iter().for_each(|&goal| open[goal] = true);

    // Only an arc that is the one way to a goal counts for the bound.
    let forced = |from, edge| met(from, edge).any(|goal| open[goal] && ways[goal] == 1);
    let least_hops = tour(&space, forced).lower_bound;
    let (mut wanted, mut left) = (rustc_hash::FxHashSet::default(), open.clone());
    for pass in 0..3 {
        for (from, edge) in arcs(&space) {
            let is_due =
                |goal: usize| [ways[goal] == 1, catalogue.criterion(goal) == EDGES, true][pass];
            if met(from, edge).any(|goal| left[goal] && is_due(goal)) {
                wanted.insert((from, edge.label));
                met(from, edge).for_each(|goal| left[goal] = false);
            }
        }
    }
    let mut runs = tour_in_few_runs(&space, |from, edge| wanted.contains(&(from, edge.label)));
    if let Some(longest) = longest {
        let needed = |from, edge| {
            met(from, edge).filter(|&goal| std::mem::take(&mut open[goal])).count() > 0
        };
        runs = split(&space, runs, longest, needed);
    }
    let elements =
        |run: &Vec<Edge>| run.iter().flat_map(|edge| graph.hop(edge.label as usize)).collect();
    Round {
        walks: runs.iter().map(elements).collect(),
        hops: runs.iter().map(Vec::len).sum(),
        least_hops,
    }
}
