//! A set of states as a decision diagram over intervals, small enough to hand to the solver.

use indexmap::IndexSet;
use specwalk_logic::Term;

use super::explicit::Explicit;
use super::tuning::MAX_EDGES;
use crate::expr::VarId;
use crate::unrolling::Unrolling;

/// Each node tests one variable. An edge is an interval and the node below it, if there is one.
type Node = (VarId, Vec<(i64, i64, Option<usize>)>);

/// A node comes after those below it, and the last is the root.
pub struct Diagram(IndexSet<Node>);

impl Diagram {
    /// `None` unless these are all the reachable states, and they have some regularity.
    pub fn of(explicit: &Explicit) -> Option<Self> {
        if !explicit.is_complete() {
            return None;
        }
        let (stored, states) = explicit.packed();
        // Wide variables go last, where their values merge into intervals.
        let mut order: Vec<(usize, VarId)> = stored.iter().copied().enumerate().collect();
        order.sort_by_key(|&(_, variable)| explicit.spec().domain(variable).size());
        let mut states: Vec<(&[u64], Option<usize>)> = states.map(|state| (state, None)).collect();
        let key = |state: &[u64], word: usize| state[word] as i64;
        states.sort_unstable_by(|(a, _), (b, _)| {
            let [a, b] = [a, b].map(|state| order.iter().map(move |&(word, _)| key(state, word)));
            a.cmp(b)
        });
        let (mut nodes, mut size) = (IndexSet::new(), 0);
        for (level, &(word, variable)) in order.iter().enumerate().rev() {
            let above = &order[..level];
            let groups =
                states.chunk_by(|(a, _), (b, _)| above.iter().rev().all(|&(w, _)| a[w] == b[w]));
            let node = |group: &[(&[u64], Option<usize>)]| {
                let runs =
                    group.chunk_by(|(a, x), (b, y)| x == y && key(a, word) + 1 == key(b, word));
                let edges = runs
                    .map(|run| (key(run[0].0, word), key(run[run.len() - 1].0, word), run[0].1));
                (variable, edges.collect::<Vec<_>>())
            };
            let mut merged = Vec::new();
            for group in groups {
                let (index, new) = nodes.insert_full(node(group));
                size += if new { nodes[index].1.len() } else { 0 };
                merged.push((group[0].0, Some(index)));
            }
            if size > MAX_EDGES {
                #[cfg(test)]
                specwalk_fuzz::reached("diagram too large");
                return None;
            }
            states = merged;
        }
        Some(Self(nodes))
    }

    /// Holds where the unrolling's first state is in the set.
    pub fn lower(&self, unrolling: &mut Unrolling) -> Term {
        let mut built: Vec<Term> = Vec::new();
        for (variable, edges) in &self.0 {
            let value = unrolling.variable(*variable, 0);
            let terms = &mut unrolling.terms;
            let edge = |&(low, high, below): &(i64, i64, Option<usize>)| {
                let [low, high] = [low, high].map(|end| terms.constant(end));
                let within = [terms.le(low, value), terms.le(value, high)];
                terms.and(within.into_iter().chain(below.map(|node| built[node])))
            };
            let edges: Vec<Term> = edges.iter().map(edge).collect();
            built.push(terms.or(edges));
        }
        built.last().copied().unwrap_or(Term::TRUE)
    }
}
