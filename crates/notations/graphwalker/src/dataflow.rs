//! Which variables depend on which, through the statements of the elements' actions.

use crate::model::Graph;
use crate::script::{Expr, Script, Uses};

pub(crate) struct Flows<'a> {
    graph: &'a Graph,
    statements: Vec<Uses>,
}

impl<'a> Flows<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let actions = graph.elements.iter().flat_map(|element| &element.actions);
        let statements = actions.flat_map(|action| action.expr.statements());
        Self { graph, statements: statements.map(Expr::uses).collect() }
    }

    /// For each variable, whether a guard or one of `conditions` depends on it or, with
    /// `or_branches`, a branch inside an action does.
    pub fn upstream(&self, conditions: &[Script], or_branches: bool) -> Vec<bool> {
        let guards = self.graph.elements.iter().flat_map(|element| &element.guard);
        let mut seeds: Vec<usize> =
            guards.chain(conditions).flat_map(|condition| condition.expr.uses().read).collect();
        if or_branches {
            seeds.extend(self.statements.iter().flat_map(|uses| &uses.tested));
        }
        self.spread(seeds, |uses| (&uses.written, &uses.read))
    }

    /// For each variable, whether it is one of `sources` or depends on one.
    pub fn downstream(&self, sources: &[usize]) -> Vec<bool> {
        self.spread(sources.to_vec(), |uses| (&uses.read, &uses.written))
    }

    /// Follows each statement from the first of its `ends` to the second.
    fn spread(
        &self,
        mut pending: Vec<usize>,
        ends: fn(&Uses) -> (&[usize], &[usize]),
    ) -> Vec<bool> {
        let mut onward = vec![Vec::new(); self.graph.variables.len()];
        for (sources, targets) in self.statements.iter().map(ends) {
            sources.iter().for_each(|&source| onward[source].push(targets));
        }
        let mut reached = vec![false; onward.len()];
        while let Some(variable) = pending.pop() {
            if !std::mem::replace(&mut reached[variable], true) {
                pending.extend(onward[variable].iter().copied().flatten());
            }
        }
        reached
    }
}
