//! Why no step meets a goal: the constraints that clash, in the model's words.

use specwalk_core::names;
use specwalk_logic::{Answer, Term};

use super::prover::Prover;
use crate::expr::{Expr, Time};
use crate::goal::{Decides, Goal, Guard};
use crate::model::TableKind;

/// How many levels of definitions are opened to show what clashes beneath them.
const MAX_LEVELS: usize = 4;
/// How many constraints a reason quotes.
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
        let mut constraints: Vec<Constraint> = parts.collect();
        if let Some(decides) = &goal.decides {
            constraints.extend(self.deciding(goal, decides, terms[terms.len() - 1]));
        }
        let rules = self.unrolling.rules(1);
        let reachable = [&rules[..], &[self.scope]].concat();
        let structural = self.minimal_core(&constraints, &rules);
        let contradiction = structural.is_some();
        let (constraints, context) = structural
            .or_else(|| self.minimal_core(&constraints, &reachable))
            .unwrap_or((constraints, Vec::new()));

        let mut text = match (constraints.len(), contradiction) {
            (0, _) => "no step is possible".to_owned(),
            (1, true) => format!("{} cannot hold", quoted(&constraints)),
            (_, true) => format!("{} cannot hold together", quoted(&constraints)),
            (_, false) => format!("no run reaches a step with {}", quoted(&constraints)),
        };
        let claims = self.slice.assumptions.iter().zip(&rules);
        let used = claims.filter(|(_, term)| context.contains(term));
        let assumed: Vec<&str> = used.map(|(claim, _)| claim.text.as_str()).collect();
        if !assumed.is_empty() {
            text += &format!(", given the assumption {}", names::list(assumed, "and"));
        }
        if rules.last().is_some_and(|pace| context.contains(pace)) {
            text += ", as exactly one input changes in a step";
        }
        let mut beneath = constraints;
        let mut unfolded = false;
        for _ in 0..MAX_LEVELS {
            let Some((deeper, _)) = self
                .unfold(&beneath, goal.two_state)
                .and_then(|all| self.minimal_core(&all, &context))
            else {
                break;
            };
            (beneath, unfolded) = (deeper, true);
        }
        if unfolded && !beneath.is_empty() {
            text += &format!("; by the definitions, that needs {}", quoted(&beneath));
        }
        Reason { text, contradiction }
    }

    /// Whether a goal is impossible from any state, reachable or not.
    pub fn is_contradiction(&mut self, goal: &Goal) -> bool {
        let query = [goal.lower(&mut self.unrolling, 1), self.unrolling.rules(1)].concat();
        matches!(self.solver.solve(&self.unrolling.terms, &query), Answer::Unsat(_))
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

    /// A least set of `constraints` and of `context` that cannot hold together, if all cannot.
    fn minimal_core(
        &mut self,
        constraints: &[Constraint],
        context: &[Term],
    ) -> Option<(Vec<Constraint>, Vec<Term>)> {
        let terms = constraints.iter().map(|c| c.term).chain(context.iter().copied());
        let all: Vec<Term> = terms.filter(|&term| term != Term::TRUE).collect();
        let Answer::Unsat(mut core) = self.solver.solve(&self.unrolling.terms, &all) else {
            return None;
        };
        // The catch-all of `deciding` says least, so it goes if the named constraints clash without it.
        if let Some(vague) =
            constraints.iter().find(|c| c.origin.is_none() && core.contains(&c.term))
        {
            let named: Vec<Term> = all.iter().copied().filter(|&term| term != vague.term).collect();
            if let Answer::Unsat(clearer) = self.solver.solve(&self.unrolling.terms, &named) {
                core = clearer;
            }
        }
        let mut core = self.solver.minimal_core(&self.unrolling.terms, core);
        let first_use = |c: &&Constraint| core.extract_if(.., |term| *term == c.term).count() > 0;
        let constraints = constraints.iter().filter(first_use).cloned().collect();
        Some((constraints, core))
    }

    /// The constraints with each plainly defined truth value replaced by its definition.
    fn unfold(&mut self, all: &[Constraint], two_state: bool) -> Option<Vec<Constraint>> {
        let spec = self.slice.spec;
        let (mut unfolded, mut any) = (Vec::new(), false);
        for constraint in all {
            let definition = constraint.origin.as_ref().and_then(|(expr, frame)| {
                let value = !matches!(expr, Expr::Not(_));
                let Expr::Read(variable, time) = expr.literal(value) else { return None };
                let table =
                    spec.table_of(variable).filter(|table| table.kind == TableKind::Definition)?;
                let frame = if time == Time::Old { 0 } else { *frame };
                Some((table.rows[0].guard.literal(value), frame))
            });
            let Some((definition, frame)) = definition else {
                unfolded.push(constraint.clone());
                continue;
            };
            any = true;
            let when = if two_state && frame == 1 { " afterwards" } else { "" };
            unfolded.extend(definition.conjuncts().into_iter().map(|part| Constraint {
                term: self.unrolling.lower(&part, frame),
                words: self.quote(&part, false) + when,
                origin: Some((part, frame)),
            }));
        }
        any.then_some(unfolded)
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
