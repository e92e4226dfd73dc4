//! The plain interpreter.
//!
//! Nothing flows back from a called use case to its caller, and a test gives each site one set of
//! states. So a site does the same whenever it is reached, and is executed once: a run costs the
//! size of the model, however many paths lead through it.

use std::collections::HashSet;

use specwalk_core::{Diagnostic, names};

use crate::system::*;

/// The state that holds in each group, where it is known.
pub type States = Vec<Option<usize>>;

/// The way that an execution took at each `if` that it met.
pub type Path = Vec<(usize, bool)>;

pub struct Execution {
    pub case: CaseId,
    /// `None` for the use case that the test starts.
    pub entry: Option<SiteId>,
    pub states: States,
    pub path: Path,
    pub events: Vec<Event>,
}

#[derive(Clone, Copy)]
pub enum Event {
    Action(usize),
    Call(SiteId),
    End,
}

/// Executions in the order in which they start, and the story that they make.
#[derive(Default)]
pub struct Run {
    pub executions: Vec<Execution>,
    pub moments: Vec<Moment>,
}

pub struct Moment {
    pub depth: usize,
    pub event: Event,
    /// The execution that a call starts, unless its site has been executed already.
    pub starts: Option<usize>,
}

/// Runs a use case. `choose` gives the states of each execution, the fixed ones among them.
pub fn run<E: From<Diagnostic>>(
    system: &System,
    start: CaseId,
    mut choose: impl FnMut(CaseId, Option<SiteId>) -> Result<States, E>,
) -> Result<Run, E> {
    let mut enter = |case, entry| -> Result<Execution, E> {
        execute(system, case, entry, choose(case, entry)?)
            .map_err(|group| unchosen(&system.cases[case], group).into())
    };
    let mut run = Run { executions: vec![enter(start, None)?], moments: Vec::new() };
    let mut executed = HashSet::new();
    let mut stack = vec![(0, 0)];
    while let Some((execution, next)) = stack.pop() {
        let Some(&event) = run.executions[execution].events.get(next) else { continue };
        stack.push((execution, next + 1));
        let mut moment = Moment { depth: stack.len(), event, starts: None };
        if let Event::Call(site) = event
            && executed.insert(site)
        {
            moment.starts = Some(run.executions.len());
            stack.push((run.executions.len(), 0));
            run.executions.push(enter(system.sites[site].callee, Some(site))?);
        }
        run.moments.push(moment);
    }
    Ok(run)
}

/// One use case's own part. Fails with a group whose state is needed and not known.
pub fn execute(
    system: &System,
    id: CaseId,
    entry: Option<SiteId>,
    states: States,
) -> Result<Execution, usize> {
    let case = &system.cases[id];
    let parents = case.parents.iter().filter(|&&site| system.inherits(entry, site));
    let events = parents.map(|&site| Event::Call(site)).collect();
    let mut execution = Execution { case: id, entry, states, path: Vec::new(), events };
    execution.follow(&case.flow)?;
    for &(state, site) in &case.specializations {
        if execution.states[state.group] == Some(state.index) {
            execution.events.push(Event::Call(site));
        }
    }
    Ok(execution)
}

impl Execution {
    /// Tells whether the flow goes on.
    fn follow(&mut self, flow: &[Statement]) -> Result<bool, usize> {
        for statement in flow {
            match statement {
                &Statement::Action(action, _) => self.events.push(Event::Action(action)),
                &Statement::Call(site) => self.events.push(Event::Call(site)),
                Statement::If(branch) => {
                    let holds = self.holds(&branch.condition)?;
                    self.path.push((branch.id, holds));
                    if !self.follow(if holds { &branch.then } else { &branch.otherwise })? {
                        return Ok(false);
                    }
                }
                Statement::End(_) => {
                    self.events.push(Event::End);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// A state that is not known is needed only if the known ones leave the answer open.
    fn holds(&self, condition: &Condition) -> Result<bool, usize> {
        let (parts, decisive) = match condition {
            &Condition::Holds(State { group, index }) => {
                return self.states[group].map(|chosen| chosen == index).ok_or(group);
            }
            Condition::Not(inner) => return self.holds(inner).map(|holds| !holds),
            Condition::All(parts) => (parts, false),
            Condition::Any(parts) => (parts, true),
        };
        let mut answer = Ok(!decisive);
        for part in parts {
            match self.holds(part) {
                Ok(holds) if holds == decisive => return Ok(decisive),
                other => answer = answer.and(other),
            }
        }
        answer
    }

    pub fn relations<'a>(&'a self, system: &'a System) -> impl Iterator<Item = RelationId> + 'a {
        self.events.iter().filter_map(|event| match *event {
            Event::Call(site) => match system.sites[site].kind {
                SiteKind::Relation(relation) => Some(relation),
                _ => None,
            },
            _ => None,
        })
    }

    /// For each extension of the use case, whether this execution took it.
    pub fn combination(&self, system: &System) -> Vec<bool> {
        let extensions = &system.cases[self.case].extensions;
        if extensions.is_empty() {
            return Vec::new();
        }
        let taken: HashSet<RelationId> = self.relations(system).collect();
        extensions.iter().map(|relation| taken.contains(relation)).collect()
    }
}

fn unchosen(case: &UseCase, group: usize) -> Diagnostic {
    let states = names::list(&case.groups[group].states, "or");
    Diagnostic::error("missing-state", format!("`{}` needs one of the states {states}", case.name))
        .help("add it to the step's `states`")
}
