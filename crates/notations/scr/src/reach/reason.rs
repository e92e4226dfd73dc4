//! Why no step meets a goal: the constraints that clash, in the model's words.

use specwalk_core::names;
use specwalk_logic::{Answer, Term};

use super::Prover;
use crate::expr::{Expr, Time};
use crate::goal::{Decides, Goal, Guard};
use crate::spec::TableKind;

/// How many levels of definitions are opened to show what clashes beneath them.
const MAX_LEVELS: usize = 4;
const MAX_NAMED: usize = 8;

#[derive(Clone)]
pub struct Reason {
    pub text: String,
    /// Whether the goal is impossible from any state, reachable or not.
    pub contradiction: bool,
}

#[derive(Clone)]
struct Constraint {
    term: Term,
    words: String,
    /// The expression, and the frame of its new state.
    origin: Option<(Expr, usize)>,
}

impl Prover<'_> {
    /// `goal` must have been found impossible.
    pub fn explain(&mut self, goal: &Goal) -> Reason {
        let terms = goal.lower(&mut self.unrolling, 1);
        let parts = goal.parts.iter().zip(&terms).map(|(part, &term)| Constraint {
            term,
            words: self.quote(part, goal.two_state),
            origin: Some((part.clone(), 1)),
        });
        let mut own: Vec<Constraint> = parts.collect();
        if let Some(decides) = &goal.decides {
            own.extend(self.deciding(goal, decides, terms[terms.len() - 1]));
        }
        let rules = self.unrolling.rules(1);
        let reachable = [&rules[..], &[self.scope]].concat();
        let structural = self.clash(&own, &rules);
        let contradiction = structural.is_some();
        let (own, context) =
            structural.or_else(|| self.clash(&own, &reachable)).unwrap_or((own, Vec::new()));

        let mut text = match (own.len(), contradiction) {
            (0, _) => "no step is possible".to_owned(),
            (1, true) => format!("{} cannot hold", quoted(&own)),
            (_, true) => format!("{} cannot hold together", quoted(&own)),
            (_, false) => format!("no run reaches a step with {}", quoted(&own)),
        };
        let used = |&(_, term): &(_, &Term)| context.contains(term);
        let assumed: Vec<&str> = self
            .slice
            .assumptions
            .iter()
            .zip(&rules)
            .filter(used)
            .map(|(claim, _)| claim.text.as_str())
            .collect();
        if !assumed.is_empty() {
            text += &format!(", given the assumption {}", names::list(assumed, "and"));
        }
        if rules.last().is_some_and(|pace| context.contains(pace)) {
            text += ", as exactly one input changes in a step";
        }
        let mut beneath = own;
        let mut opened = false;
        for _ in 0..MAX_LEVELS {
            let Some((deeper, _)) =
                self.open(&beneath, goal.two_state).and_then(|all| self.clash(&all, &context))
            else {
                break;
            };
            (beneath, opened) = (deeper, true);
        }
        if opened && !beneath.is_empty() {
            text += &format!("; by the definitions, that needs {}", quoted(&beneath));
        }
        Reason { text, contradiction }
    }

    /// A condition decides only where the guard's other conjuncts hold, so those can be named.
    fn deciding(&mut self, goal: &Goal, decides: &Decides, whole: Term) -> Vec<Constraint> {
        let condition = &decides.guard.conditions[decides.condition];
        let is_apart = |conjunct: &Expr| {
            let alone = Guard::of(conjunct).conditions.len();
            Guard::of(&Expr::and([conjunct.clone(), condition.clone()])).conditions.len() > alone
        };
        let literal = condition.literal(decides.value);
        let words = format!("{} alone deciding the row", self.quote(&literal, goal.two_state));
        let others = decides.guard.expr.conjuncts().into_iter().filter(is_apart);
        let constraint = |part: Expr| Constraint {
            term: self.unrolling.lower(&part, 1),
            words: self.quote(&part, goal.two_state),
            origin: Some((part, 1)),
        };
        let mut all: Vec<_> = others.chain([literal]).map(constraint).collect();
        all.push(Constraint { term: whole, words, origin: None });
        all
    }

    fn quote(&self, condition: &Expr, two_state: bool) -> String {
        format!("`{}`", self.slice.spec.show(condition, two_state))
    }

    /// A least set of `own` and of `context` that cannot hold together, if all cannot.
    fn clash(
        &mut self,
        own: &[Constraint],
        context: &[Term],
    ) -> Option<(Vec<Constraint>, Vec<Term>)> {
        let all: Vec<Term> = own
            .iter()
            .map(|c| c.term)
            .chain(context.iter().copied())
            .filter(|&t| t != Term::TRUE)
            .collect();
        let Answer::Unsat(mut core) = self.solver.solve(&self.unrolling.terms, &all) else {
            return None;
        };
        // The catch-all of `deciding` says least, so it goes if the named constraints clash without it.
        if let Some(vague) = own.iter().find(|c| c.origin.is_none() && core.contains(&c.term)) {
            let named: Vec<Term> = all.iter().copied().filter(|&term| term != vague.term).collect();
            if let Answer::Unsat(clearer) = self.solver.solve(&self.unrolling.terms, &named) {
                core = clearer;
            }
        }
        let mut core = self.solver.minimal_core(&self.unrolling.terms, core);
        let first_use = |c: &&Constraint| core.extract_if(.., |term| *term == c.term).count() > 0;
        let own = own.iter().filter(first_use).cloned().collect();
        Some((own, core))
    }

    /// The constraints with each plainly defined truth value replaced by its definition.
    fn open(&mut self, all: &[Constraint], two_state: bool) -> Option<Vec<Constraint>> {
        let spec = self.slice.spec;
        let (mut opened, mut any) = (Vec::new(), false);
        for constraint in all {
            let definition = constraint.origin.as_ref().and_then(|(expr, frame)| {
                let value = !matches!(expr, Expr::Not(_));
                let Expr::Read(variable, time) = expr.literal(value) else { return None };
                let table =
                    spec.table_of(variable).filter(|table| table.kind == TableKind::Definition)?;
                Some((
                    table.rows[0].guard.literal(value),
                    if time == Time::Old { 0 } else { *frame },
                ))
            });
            let Some((definition, frame)) = definition else {
                opened.push(constraint.clone());
                continue;
            };
            any = true;
            opened.extend(definition.conjuncts().into_iter().map(|part| Constraint {
                term: self.unrolling.lower(&part, frame),
                words: format!(
                    "{}{}",
                    self.quote(&part, false),
                    if two_state && frame == 1 { " afterwards" } else { "" }
                ),
                origin: Some((part, frame)),
            }));
        }
        any.then_some(opened)
    }
}

fn quoted(all: &[Constraint]) -> String {
    let mut words: Vec<String> = all.iter().take(MAX_NAMED).map(|c| c.words.clone()).collect();
    words.extend((all.len() > MAX_NAMED).then(|| format!("{} more", all.len() - MAX_NAMED)));
    match &words[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => words.concat(),
    }
}
