//! What each criterion asks of a model, and which of that is impossible.

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::{Criterion, Requirement};

use crate::code::{Keyword, Loop, Probe, Program, Query, Site, SiteKind};
use crate::model::{
    BodyId, Crossing, Home, RoutineKind, Schema, Shape, Span, State, StateId, Transition,
    TransitionId,
};
use crate::picture::{association_id, class_id, state_id, transition_id};

pub const CRITERIA: &[Criterion] = &[
    Criterion::standard("statement", "every statement is run"),
    Criterion::standard("decision", "every if, elif, while and where is true, and false"),
    Criterion::optional("condition", "every condition of a decision is true, and false"),
    Criterion::optional("mcdc", "every condition changes its decision on its own"),
    Criterion::standard(
        "anav",
        "every conditional step of a navigation finds something, and nothing",
    ),
    Criterion::standard("iter", "every for each is skipped, and entered"),
    Criterion::optional("states", "every state is reached"),
    Criterion::optional("transitions", "every transition is taken"),
];

/// What a run must do to cover a requirement.
pub struct Goal {
    pub kind: GoalKind,
    pub subject: Subject,
    pub span: Span,
    /// Why no run can.
    pub infeasible: Option<String>,
}

#[derive(Clone, Copy)]
pub enum GoalKind {
    Probe(Probe),
    /// Two evaluations of a decision between which a condition makes the difference.
    Pair {
        site: usize,
        condition: usize,
    },
}

#[derive(Clone, Copy)]
pub enum Subject {
    Site(usize),
    State(StateId),
    Transition(TransitionId),
}

/// The requirements in the order of `criteria`, and the one goal of each.
pub fn requirements(program: &Program, criteria: &[&str]) -> (Vec<Requirement>, Vec<Goal>) {
    let schema = &program.schema;
    let (reachable, mut all) = (schema.reachable_states(), Vec::new());
    let mut repeats = FxHashMap::<String, usize>::default();
    let mut add = |criterion: &str, text: String, elements: Vec<String>, goal: Goal| {
        let mut id = format!("{criterion}:{text}");
        if let repeat @ 2.. = *repeats.entry(id.clone()).and_modify(|n| *n += 1).or_insert(1) {
            id += &format!(" #{repeat}");
        }
        let open = Requirement::open(criterion, text, vec![vec![all.len()]]);
        all.push((Requirement { id, elements, ..open.at(schema.place(goal.span)) }, goal));
    };
    for &criterion in criteria {
        let mut first = 0;
        for sites in program.sites.chunk_by(|a, b| a.body == b.body) {
            let body = sites[0].body;
            let (name, (element, dead)) = (schema.body_name(body), home(schema, body, &reachable));
            for (index, site) in (first..).zip(sites) {
                for Case { span, outcome, kind, reason, link } in
                    cases(schema, index, site, criterion)
                {
                    let text = format!("{name}: `{}`{outcome}", schema.excerpt(body, span));
                    let infeasible = dead.clone().or(site.dead.clone()).or(reason);
                    let goal = Goal { kind, subject: Subject::Site(index), span, infeasible };
                    add(criterion, text, element.iter().cloned().chain(link).collect(), goal);
                }
            }
            first += sites.len();
        }
        let scope = |state: StateId| schema[schema[schema[state].machine].class].scope;
        if criterion == "states" {
            for (id, &State { span, .. }) in schema.all::<State>() {
                let kind = GoalKind::Probe(schema.state_probe(id));
                let infeasible = unreachable(schema, id, &reachable);
                let text = schema.qualified(scope(id), &schema.state_name(id));
                let goal = Goal { kind, subject: Subject::State(id), span, infeasible };
                add(criterion, text, vec![state_id(id)], goal);
            }
        } else if criterion == "transitions" {
            for (id, &Transition { span, to, .. }) in schema.all::<Transition>() {
                let kind = GoalKind::Probe(schema.transition_probe(id));
                let infeasible = impassable(schema, id, &reachable);
                let text = schema.qualified(scope(to), &schema.transition_name(id));
                let goal = Goal { kind, subject: Subject::Transition(id), span, infeasible };
                add(criterion, text, vec![transition_id(id)], goal);
            }
        }
    }
    all.into_iter().unzip()
}

type States = FxHashSet<StateId>;

/// The element of a picture that a body belongs to, and why the body can never run.
fn home(schema: &Schema, body: BodyId, reachable: &States) -> (Option<String>, Option<String>) {
    match schema[body].home {
        Home::State(state) => (Some(state_id(state)), unreachable(schema, state, reachable)),
        Home::Transition(id) => (Some(transition_id(id)), impassable(schema, id, reachable)),
        Home::Attribute(class, _) => (Some(class_id(class)), None),
        Home::Routine(id) => match schema[id].kind {
            RoutineKind::Operation { class, .. } => (Some(class_id(class)), None),
            _ => (None, None),
        },
    }
}

fn unreachable(schema: &Schema, state: StateId, reachable: &States) -> Option<String> {
    let name = &schema[state].name;
    (!reachable.contains(&state))
        .then(|| format!("no transitions lead to `{name}` from the first state or a creation"))
}

fn impassable(schema: &Schema, transition: TransitionId, reachable: &States) -> Option<String> {
    let from = schema[transition].from?;
    let is_final = || format!("`{}` is final, so an instance is deleted there", schema[from].name);
    unreachable(schema, from, reachable).or_else(|| (!schema.can_be_left(from)).then(is_final))
}

/// One thing that a criterion wants to see at a site.
struct Case {
    span: Span,
    /// Follows the text at `span`, as in " is true".
    outcome: String,
    kind: GoalKind,
    /// Why it cannot happen, even in a run that gets to the site.
    reason: Option<String>,
    /// The association that it colours in a picture.
    link: Option<String>,
}

fn cases(schema: &Schema, index: usize, site: &Site, criterion: &str) -> Vec<Case> {
    let case = |span, outcome: &str, offset: usize, reason| {
        let kind = GoalKind::Probe(site.probe + offset);
        Case { span, outcome: outcome.to_owned(), kind, reason, link: None }
    };
    let always = |constant: bool| format!("it is always {constant}");
    let both_ways = |span, role: &str, offset: usize, constant: Option<bool>| {
        [true, false].map(|value| {
            let reason = constant.filter(|&constant| constant != value).map(always);
            case(span, &format!(" is {value}{role}"), offset + usize::from(value), reason)
        })
    };
    let mut cases = Vec::new();
    match (&site.kind, criterion) {
        (SiteKind::Statement, "statement") => cases.push(case(site.span, "", 0, None)),
        (SiteKind::Decision(choice), "decision") => {
            let role = if choice.keyword == Keyword::Where { " for a candidate" } else { "" };
            cases.extend(both_ways(site.span, role, 0, choice.constant()));
        }
        (SiteKind::Decision(choice), "condition") => {
            for (condition, &(span, constant)) in choice.conditions.iter().enumerate() {
                cases.extend(both_ways(span, "", 2 + 2 * condition, constant));
            }
        }
        (SiteKind::Decision(choice), "mcdc") => {
            let settled = choice.constant().map(|value| format!("the decision is always {value}"));
            for (condition, &(span, constant)) in choice.conditions.iter().enumerate() {
                let reason = constant.map(always).or(settled.clone());
                let kind = GoalKind::Pair { site: index, condition };
                cases.push(Case { kind, ..case(span, " decides", 0, reason) });
            }
        }
        // A step determines its query only if every other step finds something. So "not empty" is
        // the same configuration for all steps, which the paper counts once for each.
        (SiteKind::Query(Query { steps, .. }), "anav") => {
            for (at, step) in steps.iter().enumerate().filter(|(_, step)| step.conditional) {
                let (association, class) = (&schema[step.association], &schema[step.to].name);
                let name = format!("R{}", association.number);
                let uses =
                    steps.iter().filter(|other| other.association == step.association).count();
                let which =
                    if uses > 1 { format!("{name} (step {})", at + 1) } else { name.clone() };
                let back = (at > 0 && leads_back(schema, &steps[at - 1], step)).then(|| {
                    format!("it leads back across {name} to the {class} that it came from")
                });
                let subtype =
                    matches!(association.shape, Shape::Subtypes { .. }).then_some(step.to);
                for (state, offset, reason) in
                    [("not empty", steps.len(), None), ("empty", at, back)]
                {
                    let case = case(site.span, &format!(": {which} is {state}"), offset, reason);
                    cases.push(Case {
                        link: Some(association_id(step.association, subtype)),
                        ..case
                    });
                }
            }
        }
        (SiteKind::Loop(Loop { set, filled }), "iter") => {
            let set = schema.excerpt(site.body, *set);
            let reason =
                filled.as_ref().map(|proof| format!("`{set}` cannot be empty: {}", proof.reason));
            cases.push(case(site.span, " runs at least once", 1, None));
            cases.push(case(site.span, " runs zero times", 0, reason));
        }
        _ => {}
    }
    cases
}

/// Whether a step follows the very links that the step before it came by.
fn leads_back(schema: &Schema, before: &Crossing, step: &Crossing) -> bool {
    let ([(out, None)], [(back, None)]) = (&before.routes[..], &step.routes[..]) else {
        return false;
    };
    let is_leg = |leg: &[_; 2]| *leg == [*out, *back] || *leg == [*back, *out];
    before.association == step.association
        && before.from == step.to
        && schema[step.association].legs.iter().any(is_leg)
}
