//! Which use cases can fail, and what their callers then do.
//!
//! The outcome of a call that can fail becomes a group of the caller, and an `if` on that group
//! follows the call. So paths, criteria and proofs treat a failure as any other alternative flow.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use specwalk_core::Diagnostic;

use super::Builder;
use crate::model::*;

impl Builder<'_> {
    /// An `if` that holds where the call at `site` fails.
    pub(super) fn failure_branch(&mut self, site: SiteId) -> Box<Branch> {
        let Site { caller, callee, ref place, .. } = self.system.sites[site];
        let (name, place) = (&self.system.cases[callee].name, place.clone());
        let (succeeds, fails) = (format!("{name} succeeds"), format!("{name} fails"));
        let groups = &mut self.system.cases[caller].groups;
        let condition = Condition::Holds(State { group: groups.len(), index: FAILED });
        groups.push(Group {
            name: String::new(),
            states: vec![succeeds, fails.clone()],
            keys: Vec::new(),
            optional: true,
            outcome_of: Some(site),
        });
        self.new_branch(caller, condition, fails, &place, false)
    }

    /// Makes each caller that does not handle a failure fail in its turn.
    pub(super) fn pass_failures_on(&mut self) {
        let System { cases, sites, .. } = &self.system;
        let handled: HashSet<SiteId> =
            cases.iter().flat_map(UseCase::outcomes).map(|(_, site)| site).collect();
        let mut unhandled = vec![Vec::new(); cases.len()];
        for (id, site) in sites.iter().enumerate().filter(|(id, _)| !handled.contains(id)) {
            unhandled[site.callee].push(id);
        }
        let failing = closure((0..cases.len()).filter(|&id| cases[id].can_fail), |case| {
            unhandled[case].iter().map(|&site| sites[site].caller).collect()
        });
        let passing = failing.iter().flat_map(|&case| &unhandled[case]).copied().collect();
        for case in failing {
            let flow = std::mem::take(&mut self.system.cases[case].flow);
            self.system.cases[case].flow = self.failing_after(&passing, flow);
            self.system.cases[case].can_fail = true;
        }
    }

    fn failing_after(&mut self, sites: &HashSet<SiteId>, flow: Vec<Statement>) -> Vec<Statement> {
        let mut new = Vec::new();
        for statement in flow {
            match statement {
                Statement::Call(site) if sites.contains(&site) => {
                    let mut branch = self.failure_branch(site);
                    branch.then.push(Statement::Fail(branch.place.clone()));
                    branch.is_implied = true;
                    new.extend([statement, Statement::If(branch)]);
                }
                Statement::If(mut branch) => {
                    branch.then = self.failing_after(sites, std::mem::take(&mut branch.then));
                    branch.otherwise =
                        self.failing_after(sites, std::mem::take(&mut branch.otherwise));
                    new.push(Statement::If(branch));
                }
                other => new.push(other),
            }
        }
        new
    }

    /// A caller waits for its callee's outcome, so no call may lead back to a use case that can fail.
    pub(super) fn order_outcomes(&mut self) {
        let System { cases, sites, awaiting, .. } = &mut self.system;
        let calls = sites.iter().map(|site| (site.caller, site.callee));
        let graph = DiGraph::<(), (), usize>::from_edges(calls);
        for nodes in kosaraju_scc(&graph) {
            let is_cycle = nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
            for id in nodes.into_iter().map(|node| node.index()) {
                let case = &cases[id];
                awaiting.extend(case.outcomes().next().map(|_| id));
                if is_cycle && case.can_fail {
                    let why = match case.parents.len() + case.specializations.len() {
                        0 => "run itself again",
                        _ => "take part in a generalization",
                    };
                    let message = format!("`{}` can fail, so it cannot {why}", case.name);
                    let help =
                        "use `end` for `fail`, and give each call that can fail an `on_failure`";
                    let error = Diagnostic::error("unsupported", message).help(help);
                    self.errors.push(error.at(case.place.clone()));
                }
            }
        }
    }
}
