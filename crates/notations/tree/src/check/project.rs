//! Whether every possible test can be put together, not only those of one suite.

use std::collections::HashSet;

use specwalk_core::{Diagnostic, MAX_NESTING, Place, names};
use specwalk_logic::Term;

use super::conflicts::{Binding, conflicts};
use crate::project::assemble::Project;
use crate::project::mappings::{Mapping, cycle, key};
use crate::project::markup::{Content, slots};
use crate::seek::Seeker;

/// Bounds the walk through instances that hold further slots.
const MAX_VISITS: usize = 100_000;

struct Walk<'w, 'a> {
    project: &'w Project,
    seeker: &'w mut Seeker<'a>,
    /// The variables whose instances are being walked.
    open: Vec<usize>,
    reported: HashSet<&'w str>,
    visits: usize,
    found: Vec<Diagnostic>,
}

impl Project {
    pub fn check(&self, seeker: &mut Seeker) -> Vec<Diagnostic> {
        let fragments = &self.fragments;
        let mut bindings = Vec::new();
        for (pick, _) in seeker.tree.outline.classes() {
            let mapping = &self.mappings[pick.0 as usize][pick.1 as usize];
            let mut bind = |name, thing: &str, place: &Place| {
                let (thing, place) = (format!("`{thing}`"), place.clone());
                bindings.push(Binding { pick, name, thing, place });
            };
            for (&variable, (instance, place)) in &mapping.variables {
                let name = format!("variable `{}`", key(&fragments.variables, variable));
                bind(name, key(&fragments.variables[variable].0, *instance), place);
            }
            for (&slot, (message, place)) in &mapping.slots {
                let name = format!("slot `{}`", key(&fragments.slots, slot));
                bind(name, key(&fragments.messages, *message), place);
            }
        }
        let found = conflicts(seeker, &bindings, |_, _| false);

        let (open, reported, visits) = Default::default();
        let mut walk = Walk { project: self, seeker, open, reported, visits, found };
        let slots = self.mappings.iter().flatten().flat_map(|mapping| &mapping.slots);
        let uses = slots.map(|(&slot, (message, _))| (slot, *message));
        for (slot, message) in uses.collect::<indexmap::IndexSet<_>>() {
            let track = fragments.tracks.get_index_of(&fragments.slots[slot].0);
            let placed = walk.any(|mapping| {
                mapping.slots.get(&slot).is_some_and(|(other, _)| *other == message)
            });
            let dead = walk.any(|mapping| {
                mapping.dead_slots.contains(&slot)
                    || track.is_some_and(|n| mapping.dead_tracks.contains(&n))
            });
            let terms = &mut walk.seeker.formulas.terms;
            let alive = terms.not(dead);
            let sent = terms.and([placed, alive]);
            walk.content(&fragments.messages[message].0, sent);
        }
        if walk.visits > MAX_VISITS {
            let limit = names::count(MAX_VISITS, "nested slot");
            let message = format!("only the first {limit} were checked for all tests");
            walk.found.push(Diagnostic::undecided("unbound-slot", message));
        }
        walk.found
    }
}

impl<'w> Walk<'w, '_> {
    /// That some value of a test has such a mapping.
    fn any(&mut self, holds: impl Fn(&Mapping) -> bool) -> Term {
        let formulas = &mut self.seeker.formulas;
        let parts = (0..)
            .zip(&self.project.mappings)
            .map(|(p, mappings)| formulas.such(p, |value| holds(&mappings[value])));
        let parts: Vec<Term> = parts.collect();
        formulas.terms.or(parts)
    }

    fn report(&mut self, name: &'w str, goal: Term, finding: Diagnostic) {
        if !self.reported.contains(name)
            && let Some(finding) = self.seeker.show(goal, finding)
        {
            self.reported.insert(name);
            self.found.push(finding);
        }
    }

    /// Follows the slots of content that is part of the tests where `used` holds.
    fn content(&mut self, content: &'w [Content], used: Term) {
        let variables = &self.project.fragments.variables;
        for (name, place) in slots(content) {
            self.visits += if self.open.len() < MAX_NESTING { 1 } else { MAX_VISITS };
            if self.visits > MAX_VISITS {
                return;
            }
            let variable = variables.get_index_of(name);
            let error = |code, message: String| Diagnostic::error(code, message).at(place.clone());
            if let Some(start) = self.open.iter().position(|&open| Some(open) == variable) {
                let circle = cycle(variables, &self.open[start..], " contains ");
                self.report(name, used, error("cycle", format!("a cycle of variables: {circle}")));
                continue;
            }
            let bound = self.any(|mapping| {
                variable.is_some_and(|variable| mapping.variables.contains_key(&variable))
            });
            let terms = &mut self.seeker.formulas.terms;
            let unbound = terms.not(bound);
            let goal = terms.and([used, unbound]);
            let finding = error("unbound-slot", format!("a test leaves the slot `{name}` unbound"));
            let others = variable.is_none().then(|| variables.keys()).into_iter().flatten();
            self.report(name, goal, finding.suggest(name, others));

            let Some(variable) = variable else { continue };
            self.open.push(variable);
            for (instance, (inner, _)) in variables[variable].0.values().enumerate() {
                if slots(inner).is_empty() {
                    continue;
                }
                let chosen = self.any(|mapping| {
                    mapping.variables.get(&variable).is_some_and(|bound| bound.0 == instance)
                });
                let used = self.seeker.formulas.terms.and([used, chosen]);
                if self.seeker.find(used) != Ok(None) {
                    self.content(inner, used);
                }
            }
            self.open.pop();
        }
    }
}
