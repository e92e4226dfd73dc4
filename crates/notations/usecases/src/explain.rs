//! Verdicts in the model's words: how to cover what was missed, and why the rest cannot be.

use indexmap::IndexSet;
use specwalk_core::names;
use specwalk_logic::Term;

use crate::criteria::{Goal, GoalKind};
use crate::logic::{Literal, Solved};
use crate::model::*;
use crate::seek::{ContextId, Reach};

/// The most conditions or callers in one message. Past that, nobody reads it.
const MAX_SHOWN: usize = 8;

impl Reach<'_> {
    /// A scenario for a goal that `context` can meet: who starts what, and the states that matter.
    pub fn hint(&mut self, goal: &Goal, context: ContextId) -> String {
        let system = self.system;
        let mut chain: Vec<_> = self.chain(context, &goal.literals).take(MAX_SHOWN).collect();
        let mut parts = Vec::new();
        let root = self.contexts[context].root;
        if chain.iter().all(|&(shown, _)| shown != root) {
            parts.push(format!("from `{}` …", system.cases[self.contexts[root].case].name));
        }
        while let Some((context, literals)) = chain.pop() {
            let (id, entry) = (self.contexts[context].case, self.contexts[context].entry());
            let case = &system.cases[id];
            let mut part = match goal.starter(system, id) {
                _ if entry.is_some() => format!("then `{}`", case.name),
                Some(actor) => format!("`{}` starts `{}`", system.actors[actor].name, case.name),
                None => format!("start `{}`", case.name),
            };
            if let Solved::Found(states) = self.solve(context, &literals) {
                let read = self.logics[id].terms.support(literals.iter().map(|&(term, _)| term));
                let chosen = (read.iter().map(|group| group.0 as usize))
                    .map(|group| State { group, index: states[group] })
                    .filter(|state| !system.fixed(entry).contains(state))
                    .filter(|state| {
                        state.index > 0
                            || !case.groups[state.group].optional
                            || case.groups[state.group].outcome_of.is_some()
                    });
                let chosen = names::list(chosen.map(|state| case.state_name(state)), "and");
                part += &if chosen.is_empty() { chosen } else { format!(" with {chosen}") };
            }
            parts.push(part);
        }
        parts.join(", ")
    }

    /// Why no execution meets a goal.
    pub fn reason(&mut self, goal: &Goal) -> String {
        let system = self.system;
        let (case, logic) = (&system.cases[goal.case], &mut self.logics[goal.case]);
        let on_its_own =
            matches!(logic.solve(&[], &goal.literals, self.options), Solved::Impossible);
        if !on_its_own {
            return self.blame_callers(goal.case, &goal.literals);
        }
        let core = logic.core(&goal.literals, self.options);
        let logic = &self.logics[goal.case];
        let subject = |literal: Literal| {
            let position = goal.literals.iter().position(|&other| other == literal);
            let relation = match (&goal.kind, position) {
                (GoalKind::Combination(taken), Some(position)) => {
                    case.extensions[taken[position].0]
                }
                (&GoalKind::Relation(relation), _) => relation,
                (GoalKind::Turn(..), Some(0)) if goal.literals.len() > 1 => {
                    return "coming to this `if`".to_owned();
                }
                _ => return "it".to_owned(),
            };
            let other = &system.cases[system.relations[relation].other].name;
            format!("{}`{other}`", if literal.1 { "" } else { "leaving out " })
        };
        let needs = |&literal: &Literal| {
            format!("{} needs `{}`", subject(literal), logic.show(case, literal))
        };
        let core: Vec<Literal> = core.into_iter().collect::<IndexSet<_>>().into_iter().collect();
        match core[..] {
            [(Term::TRUE | Term::FALSE, _)] if matches!(goal.kind, GoalKind::Turn(..)) => {
                "no choice of states leads there".to_owned()
            }
            [(Term::TRUE, _)] => format!("{} is impossible: nothing guards it", subject(core[0])),
            [(Term::FALSE, _)] => {
                format!("the flow of `{}` never comes to {}", case.name, subject(core[0]))
            }
            [only] => format!("{}, which never holds", needs(&only)),
            // Two extensions under one condition are one term.
            [(a, _), (b, _)] if a == b => {
                let same = logic.show(case, (a, true));
                format!("{} and {}: both follow `{same}`", needs(&core[0]), needs(&core[1]))
            }
            _ => {
                let needs: Vec<String> = core.iter().take(MAX_SHOWN).map(needs).collect();
                let more = if core.len() > MAX_SHOWN { "; …" } else { "" };
                format!("{}{more}: these exclude each other", needs.join("; "))
            }
        }
    }

    /// Why literals that can hold do not in any of a use case's contexts.
    pub fn blame_callers(&mut self, id: CaseId, literals: &[Literal]) -> String {
        let system = self.system;
        let case = &system.cases[id];
        if self.contexts_of[id].is_empty() {
            return format!("no actor can reach `{}`", case.name);
        }
        let logic = &mut self.logics[id];
        let read = logic.terms.support(literals.iter().map(|&(term, _)| term));
        let fixes = |&context: &ContextId| {
            let site = &system.sites[self.contexts[context].entry()?];
            let fixed = site.fixed.iter().filter(|s| read.iter().any(|g| g.0 as usize == s.group));
            let fixed = names::list(fixed.map(|&state| case.state_name(state)), "and");
            Some(format!("`{}` fixes {fixed}", system.cases[site.caller].name))
        };
        let mut callers: Vec<String> =
            self.contexts_of[id].iter().take(MAX_SHOWN).filter_map(fixes).collect();
        callers.extend((self.contexts_of[id].len() > MAX_SHOWN).then(|| "…".to_owned()));
        let parts: Vec<Term> =
            literals.iter().map(|&(t, value)| logic.terms.literal(t, value)).collect();
        let all = logic.terms.and(parts);
        let needed = logic.show(case, (all, true));
        format!(
            "it needs `{needed}`, which no caller of `{}` allows: {}",
            case.name,
            callers.join("; ")
        )
    }
}
