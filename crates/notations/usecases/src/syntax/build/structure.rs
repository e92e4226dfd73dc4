//! What the relationships alone show: cycles, arrows that seem reversed, and use cases that a
//! diagram leaves without an actor.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use specwalk_core::{Diagnostic, names};

use super::Builder;
use crate::model::*;
use crate::syntax::diagram::LinkKind;

impl Builder<'_> {
    pub(super) fn check_structure(&mut self) {
        self.find_cycles();
        let mut callees = vec![Vec::new(); self.system.cases.len()];
        self.system.sites.iter().for_each(|site| callees[site.caller].push(site.callee));
        let mut reached = vec![false; callees.len()];
        let starting = self.system.associations.iter().filter(|association| association.starts);
        starting.for_each(|association| spread(association.case, &callees, &mut reached));

        for (&link @ (kind, base, other), place) in &self.drawn {
            let is_call = matches!(kind, LinkKind::Include | LinkKind::Extend);
            if is_call && self.links.contains_key(&link) && !reached[base] && reached[other] {
                let (claim, base) = (self.claim(link), &self.system.cases[base].name);
                let message =
                    format!("this arrow seems reversed: {claim}, but no actor reaches `{base}`");
                let help = match kind {
                    LinkKind::Include => "an include points from the base to what it includes",
                    _ => "an extend points from the extension to its base",
                };
                let help = format!("{help}; if this one is right, give `{base}` an actor");
                let finding = Diagnostic::warning("reversed-arrow", message).help(help);
                self.system.findings.push(finding.at(place.clone()));
                // A likely slip must not pass for a proof that the base cannot be reached.
                self.loose.insert(link.1);
            }
        }

        let has_no_actors = self.system.associations.is_empty();
        let mut loose: Vec<CaseId> = (0..callees.len())
            .filter(|id| !self.system.cases[*id].described)
            .filter(|id| self.loose.contains(id) || has_no_actors && self.drawn_cases.contains(id))
            .collect();
        loose.sort_by_key(|&id| self.system.cases[id].callers > 0);
        for id in loose {
            self.system.cases[id].open = !reached[id];
            spread(id, &callees, &mut reached);
        }
    }

    fn find_cycles(&mut self) {
        let System { actors, cases, findings, .. } = &mut self.system;
        let kinds = [
            (LinkKind::Include, "include-cycle", "includes"),
            (LinkKind::Generalization, "generalization-cycle", "specializes"),
        ];
        for (kind, code, verb) in kinds {
            let edges = self.links.keys().filter(|link| link.0 == kind).map(|&(_, a, b)| (a, b));
            for cycle in cycles(edges) {
                let place = cycle.iter().find_map(|&next| self.links.get(&(kind, cycle[0], next)));
                let message = cycle_message(cycle.iter().map(|&id| &cases[id].name), verb);
                findings.push(Diagnostic::error(code, message).at(place.cloned()));
            }
        }
        let parents = actors.iter().enumerate();
        for cycle in cycles(parents.flat_map(|(id, a)| a.parents.iter().map(move |&p| (id, p)))) {
            let message = cycle_message(cycle.iter().map(|&id| &actors[id].name), "specializes");
            let finding = Diagnostic::error("generalization-cycle", message);
            findings.push(finding.at(actors[cycle[0]].place.clone()));
        }
    }
}

fn spread(from: CaseId, callees: &[Vec<CaseId>], reached: &mut [bool]) {
    let mut pending = vec![from];
    while let Some(case) = pending.pop() {
        if !std::mem::replace(&mut reached[case], true) {
            pending.extend(&callees[case]);
        }
    }
}

/// The sets of nodes that lead to each other, each in order.
fn cycles(edges: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let graph = DiGraph::<(), (), usize>::from_edges(edges);
    let mut cycles: Vec<Vec<usize>> = (kosaraju_scc(&graph).into_iter())
        .filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]))
        .map(|nodes| nodes.into_iter().map(|node| node.index()).collect())
        .collect();
    cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
    cycles.sort();
    cycles
}

fn cycle_message<'a>(mut members: impl Iterator<Item = &'a String>, verb: &str) -> String {
    let first = members.next().map_or("", String::as_str);
    match names::list(members.take(10), "and") {
        others if others.is_empty() => format!("`{first}` {verb} itself"),
        others => format!("`{first}` {verb} itself, through {others}"),
    }
}
