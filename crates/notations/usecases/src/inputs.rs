//! A step's inputs: the actor and the states chosen, read from a call and written to one.
//!
//! A state is given for one site (`Caller > Callee`), for a use case, or in `states` for any use
//! case that has it. The narrowest counts.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::{Call, Diagnostic, Error, Input, Result, Value, Values, names, show_value};

use crate::interpreter::{Run, States};
use crate::model::*;
use crate::name::key;

pub const ACTOR: &str = "actor";
pub const STATES: &str = "states";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Given {
    AtSite(SiteId, usize),
    InCase(CaseId, usize),
    Anywhere(String),
}

pub struct Inputs<'a> {
    system: &'a System,
    pub case: CaseId,
    pub actor: Option<ActorId>,
    /// The index of each state in its group; 0 for one that is given anywhere.
    given: FxHashMap<Given, usize>,
    used: FxHashSet<Given>,
    /// States that lost to a caller's, with the site and the two states.
    overruled: Vec<(Given, SiteId, State, usize)>,
}

impl<'a> Inputs<'a> {
    pub fn read(system: &'a System, call: &Call) -> Result<Self> {
        let case = system.case(&call.action).map_err(|error| *error)?;
        let (given, used, overruled) = Default::default();
        let mut inputs = Self { system, case, actor: None, given, used, overruled };
        for (name, value) in &call.inputs {
            match (key(name).as_str(), value) {
                (_, Value::Null) => {}
                (ACTOR, _) => inputs.actor = Some(actor(system, &show_value(value))?),
                (STATES, _) => items(value).try_for_each(|state| inputs.give_anywhere(&state))?,
                (scope, _) => {
                    let scope =
                        Scope::find(system, scope).ok_or_else(|| unknown_input(system, name))?;
                    items(value).try_for_each(|state| inputs.give(&scope, &state))?;
                }
            }
        }
        Ok(inputs)
    }

    fn give_anywhere(&mut self, state: &str) -> Result<()> {
        if !self.system.state_keys.contains(&key(state)) {
            let known = self.system.cases.iter().flat_map(|c| &c.groups).flat_map(|g| &g.states);
            let message = format!("no use case has a state `{state}`");
            return Err(Diagnostic::error("unknown-state", message).suggest(state, known).into());
        }
        self.given.insert(Given::Anywhere(key(state)), 0);
        Ok(())
    }

    fn give(&mut self, scope: &Scope, name: &str) -> Result<()> {
        let case = &self.system.cases[scope.case];
        let wanted = key(name);
        let in_group = |group: usize| {
            let index = case.groups[group].keys.iter().position(|key| *key == wanted)?;
            Some(State { group, index })
        };
        let state = scope.group.and_then(in_group).or(case.state_keys.get(&wanted).copied());
        let State { group, index } = state.ok_or_else(|| case.unknown_state(name))?;
        let given =
            scope.site.map_or(Given::InCase(scope.case, group), |s| Given::AtSite(s, group));
        match self.given.insert(given, index) {
            Some(other) if other != index => Err(conflict(case, group, other, index)),
            _ => Ok(()),
        }
    }

    /// The states that the caller fixes or the step gives.
    pub fn states(&mut self, id: CaseId, entry: Option<SiteId>) -> Result<States> {
        let case = &self.system.cases[id];
        let mut states = Vec::with_capacity(case.groups.len());
        for (group, alternatives) in case.groups.iter().enumerate() {
            let fixed = self.system.fixed(entry).iter().find(|state| state.group == group);
            let narrow = entry.map(|site| Given::AtSite(site, group)).into_iter();
            let mut found: Vec<(Given, usize)> = (narrow.chain([Given::InCase(id, group)]))
                .find_map(|given| self.given.get(&given).map(|&index| (given, index)))
                .into_iter()
                .collect();
            if found.is_empty() {
                let anywhere = alternatives.keys.iter().cloned().map(Given::Anywhere).zip(0..);
                found.extend(anywhere.filter(|(given, _)| self.given.contains_key(given)));
            }
            let chosen = match (fixed, &found[..]) {
                (Some(fixed), _) => Some(fixed.index),
                (None, [(_, a), (_, b), ..]) => return Err(conflict(case, group, *a, *b)),
                (None, [(_, index)]) => Some(*index),
                (None, []) => (alternatives.states.len() == 1).then_some(0),
            };
            for (given, index) in found {
                match entry.zip(fixed) {
                    Some((site, &fixed)) if fixed.index != index => {
                        let by_user = !alternatives.optional;
                        self.overruled.extend(by_user.then_some((given, site, fixed, index)));
                    }
                    _ => drop(self.used.insert(given)),
                }
            }
            states.push(chosen);
        }
        Ok(states)
    }

    /// A state that held nowhere, because callers fixed another, is a mistake in the test.
    pub fn check_used(&self) -> Result<()> {
        let lost = self.overruled.iter().find(|(given, ..)| !self.used.contains(given));
        let Some(&(_, site, fixed, index)) = lost else { return Ok(()) };
        let site = &self.system.sites[site];
        let (caller, callee) = (&self.system.cases[site.caller], &self.system.cases[site.callee]);
        let (wanted, fixed) =
            (callee.state_name(State { index, ..fixed }), callee.state_name(fixed));
        let message = format!(
            "`{wanted}` cannot hold: `{}` runs `{}` with `{fixed}`",
            caller.name, callee.name
        );
        Err(Error::new("conflicting-states", message))
    }
}

struct Scope {
    case: CaseId,
    site: Option<SiteId>,
    group: Option<usize>,
}

impl Scope {
    fn find(system: &System, name: &str) -> Option<Self> {
        let whole = |name: &str| match system.case_keys.get(name) {
            Some(&case) => Some(Self { case, site: None, group: None }),
            None => {
                let site = *system.site_keys.get(name)?;
                Some(Self { case: system.sites[site].callee, site: Some(site), group: None })
            }
        };
        let with_group = |(at, _): (usize, &str)| {
            let scope = whole(&name[..at])?;
            let groups = &system.cases[scope.case].groups;
            let group = groups.iter().position(|group| key(&group.name) == name[at + 1..])?;
            Some(Self { group: Some(group), ..scope })
        };
        whole(name).or_else(|| name.match_indices('.').take(100).find_map(with_group))
    }
}

/// The input that sets a group of a use case, everywhere or at one site.
pub fn input_name(system: &System, id: CaseId, site: Option<SiteId>, group: usize) -> String {
    let case = &system.cases[id];
    let scope = site.map_or(&case.name, |site| &system.sites[site].name);
    if case.chosen_groups().nth(1).is_none() && ![ACTOR, STATES].contains(&key(scope).as_str()) {
        return scope.clone();
    }
    format!("{scope}.{}", case.groups[group].name)
}

/// The states that a step may have to choose: those of the use case, and of all that it can run.
/// `sites` are those of each caller.
pub fn choices(system: &System, start: CaseId, sites: &[Vec<SiteId>]) -> Vec<Input> {
    let entries = closure(sites[start].iter().copied(), |entry| {
        let Site { callee, kind, .. } = system.sites[entry];
        let skipped = system.skipped_parent(callee, Some(entry));
        let can_follow = |&site: &SiteId| {
            let leads_down = system.sites[site].kind == SiteKind::Specialization;
            Some(site) != skipped && !(leads_down && kind == SiteKind::Parent)
        };
        sites[callee].iter().copied().filter(can_follow).collect()
    });
    let called = entries.into_iter().map(|site| (system.sites[site].callee, Some(site)));
    let free = [(start, None)].into_iter().chain(called).flat_map(|(case, entry)| {
        let is_free = move |group: &usize| system.fixed(entry).iter().all(|s| s.group != *group);
        system.cases[case]
            .chosen_groups()
            .map(|(group, _)| group)
            .filter(is_free)
            .map(move |group| (case, group))
    });
    let input = |(case, group): (CaseId, usize)| Input {
        name: input_name(system, case, None, group),
        domain: system.cases[case].groups[group].states.join(" | "),
    };
    free.collect::<IndexSet<_>>().into_iter().map(input).collect()
}

/// The call that repeats a run. A site is named only where its states differ from those of the
/// use case's first execution.
pub fn write(system: &System, actor: Option<ActorId>, run: &Run) -> Call {
    let mut inputs = Values::new();
    inputs.extend(actor.map(|actor| (ACTOR.to_owned(), system.actors[actor].name.as_str().into())));
    let mut general = FxHashMap::default();
    for (&entry, &execution) in &run.entries {
        let (execution, fixed) = (&run.executions[execution], system.fixed(entry));
        for (group, alternatives) in system.cases[execution.case].chosen_groups() {
            let free = alternatives.states.len() > 1 && fixed.iter().all(|s| s.group != group);
            let (Some(index), true) = (execution.states[group], free) else { continue };
            let site = match general.get(&(execution.case, group)) {
                Some(&first) if first == index => continue,
                Some(_) => entry,
                None => {
                    general.insert((execution.case, group), index);
                    if alternatives.optional && index == 0 {
                        continue;
                    }
                    None
                }
            };
            let name = input_name(system, execution.case, site, group);
            inputs.insert(name, alternatives.states[index].as_str().into());
        }
    }
    Call::new(system.cases[run.executions[0].case].name.clone(), inputs)
}

fn items(value: &Value) -> impl Iterator<Item = String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(show_value)
}

fn actor(system: &System, name: &str) -> Result<ActorId> {
    system.actor_keys.get(&key(name)).copied().ok_or_else(|| {
        let error = Diagnostic::error("unknown-actor", format!("unknown actor `{name}`"));
        error.suggest(name, system.actors.iter().map(|actor| &actor.name)).into()
    })
}

fn unknown_input(system: &System, name: &str) -> Diagnostic {
    let known = system.cases.iter().map(|case| case.name.as_str()).chain([ACTOR, STATES]);
    Diagnostic::error("unknown-input", format!("unknown input `{name}`"))
        .help("the inputs are `actor`, `states`, and the names of use cases")
        .suggest(name, known)
}

fn conflict(case: &UseCase, group: usize, a: usize, b: usize) -> Error {
    let states = names::list([a, b].map(|index| case.state_name(State { group, index })), "and");
    let message = format!("{states} are alternatives in `{}`: only one can hold", case.name);
    let help = "give each state to its own use case, as in `\"Use case\": [\"state\"]`";
    Diagnostic::error("conflicting-states", message).help(help).into()
}
