//! What a proof may not rest on, because a harness can do more than the model says.
//!
//! Test code may set a variable that no script changes. And GraphWalker goes on from one model to
//! the start element of another, with the data that the first has left. So a goal is infeasible only
//! if it stays out of reach in a looser model, which has all those walks and maybe more.

use specwalk_core::{Limit, names};

use crate::dataflow::Flows;
use crate::model::Graph;
use crate::script::{Expr, Script};

/// How a model is loosened. The default leaves it as it is.
#[derive(Clone, Default)]
pub(crate) struct Doubt {
    /// The variables that conditions depend on, and that no script changes.
    unchanged: Vec<usize>,
    /// For each variable, whether it is one of those or depends on one.
    unknown: Vec<bool>,
    /// Whether a walk may go on to another model's start element.
    pub handovers: bool,
}

impl Doubt {
    /// `None` if there is nothing to doubt. `single_valued` are the variables that only ever hold
    /// one value, and `conditions` those that are asked besides the guards.
    pub fn new(graph: &Graph, single_valued: &[usize], conditions: &[Script]) -> Option<Self> {
        let flows = Flows::new(graph);
        let matters = flows.upstream(conditions, false);
        let is_suspect = |&index: &usize| {
            let variable = &graph.variables[index];
            matters[index] && !variable.is_const && variable.test_values.is_empty()
        };
        let unchanged: Vec<usize> = single_valued.iter().copied().filter(is_suspect).collect();
        let unknown = flows.downstream(&unchanged);
        let handovers = graph.starts.len() > 1 && matters.contains(&true);
        (handovers || !unchanged.is_empty()).then_some(Self { unchanged, unknown, handovers })
    }

    /// Whether `expr` reads a variable whose value cannot be known.
    pub fn touches(&self, expr: &Expr) -> bool {
        !self.unchanged.is_empty() && expr.uses().read.iter().any(|&read| self.unknown[read])
    }

    /// What a goal that only the looser model may reach is stopped by.
    pub fn limit(&self, graph: &Graph) -> Limit {
        match self.unchanged.is_empty() {
            true => Limit::new("walks from one start element", "--start-element"),
            false => Limit::new(format!("values for {}", self.listed(graph)), "--test-sets"),
        }
    }

    /// What the user can do about such a goal.
    pub fn note(&self, graph: &Graph) -> String {
        let Some(&first) = self.unchanged.first() else {
            return "GraphWalker can go on to another model's start element with the data that a \
                walk has left, so what only that might reach is undecided: name one start with \
                `--start-element`, or join the models by a shared state"
                .to_owned();
        };
        format!(
            "no script changes {}, so what depends on that is undecided: if your test code sets a \
             variable, list its values, as in `--test-sets {}=A,B`; if not, declare it with `const`",
            self.listed(graph),
            graph.variables[first].name,
        )
    }

    fn listed(&self, graph: &Graph) -> String {
        names::list(self.unchanged.iter().map(|&index| &graph.variables[index].name), "or")
    }
}
