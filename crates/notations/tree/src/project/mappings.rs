//! What each value binds, with all that its mapping inherits.
//!
//! A mapping's own entries beat inherited ones, and for a variable an earlier parent beats a later.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use specwalk_core::names::fold;
use specwalk_core::{Diagnostic, MAX_NESTING, Place, Result};

use super::fragments::{Entry, Fragments, find};
use crate::outline::Outline;
use crate::scan::noting;

/// Everything is named by its index among the fragments.
#[derive(Clone, Default)]
pub struct Mapping {
    /// Each variable's instance.
    pub variables: BTreeMap<usize, (usize, Place)>,
    /// Each slot's message.
    pub slots: BTreeMap<usize, (usize, Place)>,
    pub dead_slots: BTreeSet<usize>,
    pub dead_tracks: BTreeSet<usize>,
}

struct Resolver<'a> {
    fragments: &'a Fragments,
    done: HashMap<usize, Mapping>,
    /// The mappings whose parents are being resolved.
    open: Vec<usize>,
    extended: HashSet<usize>,
    found: &'a mut Vec<Diagnostic>,
}

/// A value uses the mapping that has its full name.
pub fn resolve(
    fragments: &Fragments,
    outline: &Outline,
    found: &mut Vec<Diagnostic>,
) -> Vec<Vec<Mapping>> {
    let all = &fragments.mappings;
    let (done, open, extended) = Default::default();
    let mut resolver = Resolver { fragments, done, open, extended, found };
    (0..all.len()).for_each(|mapping| resolver.resolve(mapping));
    let Resolver { done, extended: mut used, .. } = resolver;

    let folded: HashMap<String, usize> = all.keys().map(|name| fold(name)).zip(0..).collect();
    let (mut mappings, mut unmapped) = (vec![Vec::new(); outline.parameters.len()], Vec::new());
    for ((parameter, _), class) in outline.classes() {
        let name = outline.path(class.node, ":");
        let index = all.get_index_of(&name).or_else(|| folded.get(&fold(&name)).copied());
        used.extend(index);
        mappings[parameter as usize].push(index.map(|at| done[&at].clone()).unwrap_or_default());
        if index.is_none() {
            let message = format!("`{name}` has no mapping, so it binds nothing");
            let warning = Diagnostic::warning("unmapped", message);
            found.push(warning.at(outline.nodes[class.node].place.clone()));
            unmapped.push(name);
        }
    }
    for (_, (name, (_, place))) in (0..).zip(all).filter(|(index, _)| !used.contains(index)) {
        let message = format!("mapping `{name}` is named after no value, and nothing extends it");
        let warning = Diagnostic::warning("unused-mapping", message).at(place.clone());
        found.push(warning.suggest(name, &unmapped));
    }
    mappings
}

impl Resolver<'_> {
    fn resolve(&mut self, at: usize) {
        if self.done.contains_key(&at) {
            return;
        }
        self.open.push(at);
        let (mut stated, mut parents) = (Mapping::default(), Vec::new());
        for (entry, place) in &self.fragments.mappings[at].0 {
            let entered = self.enter(entry, place, &mut stated, &mut parents);
            noting(entered, self.found);
        }
        self.open.pop();
        let mut all = stated.clone();
        parents.into_iter().for_each(|parent| self.inherit(&mut all, &stated, parent, at));
        self.done.insert(at, all);
    }

    fn enter(
        &mut self,
        entry: &Entry,
        place: &Place,
        stated: &mut Mapping,
        parents: &mut Vec<usize>,
    ) -> Result<()> {
        let Fragments { tracks, slots, messages, variables, mappings } = self.fragments;
        let (name, thing, old) = match entry {
            Entry::Extends(name) => {
                let parent = find(mappings, "mapping", name, place)?;
                self.extended.insert(parent);
                if let Some(start) = self.open.iter().position(|&open| open == parent) {
                    let circle = cycle(mappings, &self.open[start..], " extends ");
                    let message = format!("a cycle of mappings: {circle}");
                    return Err(Diagnostic::error("cycle", message).at(place.clone()).into());
                }
                if self.open.len() >= MAX_NESTING {
                    let message =
                        format!("mappings extend each other more than {MAX_NESTING} deep");
                    return Err(Diagnostic::error("limit", message).at(place.clone()).into());
                }
                self.resolve(parent);
                parents.push(parent);
                return Ok(());
            }
            Entry::DeactivateSlot(name) => {
                return find(slots, "slot", name, place).map(|n| _ = stated.dead_slots.insert(n));
            }
            Entry::DeactivateTrack(name) => {
                return find(tracks, "track", name, place)
                    .map(|n| _ = stated.dead_tracks.insert(n));
            }
            Entry::Variable { variable, instance } => {
                let at = find(variables, "variable", variable, place)?;
                let what = format!("instance of `{variable}` named");
                let instance = find(&variables[at].0, &what, instance, place)?;
                (variable, instance, stated.variables.insert(at, (instance, place.clone())))
            }
            Entry::Message { message, slot } => {
                let (message, at) =
                    (find(messages, "message", message, place)?, find(slots, "slot", slot, place)?);
                (slot, message, stated.slots.insert(at, (message, place.clone())))
            }
        };
        let Some((_, first)) = old.filter(|(other, _)| *other != thing) else { return Ok(()) };
        let error = Diagnostic::error("conflict", format!("this mapping fills `{name}` twice"));
        Err(error.at(place.clone()).related(first, "first here").into())
    }

    fn inherit(&mut self, all: &mut Mapping, stated: &Mapping, parent: usize, child: usize) {
        let (fragments, parent) = (self.fragments, &self.done[&parent]);
        let (child, (_, place)) = (key(&fragments.mappings, child), &fragments.mappings[child]);
        let mut clash = |finding: Diagnostic, first: &Place, second: &Place| {
            let finding = finding.at(place.clone()).related(first.clone(), "the first");
            let finding = finding.related(second.clone(), "the second");
            self.found.push(finding.help("settle it with an entry of the mapping's own"));
        };
        for (variable, inherited) in
            parent.variables.iter().filter(|(n, _)| !stated.variables.contains_key(n))
        {
            let kept = all.variables.entry(*variable).or_insert_with(|| inherited.clone());
            if kept.0 != inherited.0 {
                let name = key(&fragments.variables, *variable);
                let message =
                    format!("`{child}` inherits two instances of `{name}`, and takes the first");
                clash(Diagnostic::warning("conflict", message), &kept.1, &inherited.1);
            }
        }
        // A message that is placed already has been moved, not doubled.
        let placed: Vec<usize> = all.slots.values().map(|(message, _)| *message).collect();
        let is_open = |(slot, (message, _)): &(&usize, &(usize, Place))| {
            !stated.slots.contains_key(slot) && !placed.contains(message)
        };
        for (slot, inherited) in parent.slots.iter().filter(is_open) {
            let kept = all.slots.entry(*slot).or_insert_with(|| inherited.clone());
            if kept.0 != inherited.0 {
                let name = key(&fragments.slots, *slot);
                let message = format!("`{child}` inherits two messages for slot `{name}`");
                clash(Diagnostic::error("conflict", message), &kept.1, &inherited.1);
            }
        }
        all.dead_slots.extend(&parent.dead_slots);
        all.dead_tracks.extend(&parent.dead_tracks);
    }
}

/// The names of some definitions, and then the first again.
pub fn cycle<T>(all: &indexmap::IndexMap<String, T>, members: &[usize], joint: &str) -> String {
    let names = members.iter().chain(&members[..1]).map(|&at| format!("`{}`", key(all, at)));
    names.collect::<Vec<_>>().join(joint)
}

pub fn key<T>(all: &indexmap::IndexMap<String, T>, index: usize) -> &str {
    all.get_index(index).map_or("", |(name, _)| name)
}
