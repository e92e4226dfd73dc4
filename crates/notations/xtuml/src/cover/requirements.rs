//! What each criterion asks of a model, and which of that is impossible.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Choice, Keyword, Loop, Probe, Program, Query, Site, SiteKind};
use crate::picture::{association_id, class_id, state_id, transition_id};
use crate::schema::{
    BodyId, Crossing, Home, RoutineKind, Schema, Shape, Span, State, StateId, Transition,
    TransitionId,
};

pub struct Demand {
    pub criterion: &'static str,
    pub id: String,
    pub text: String,
    pub span: Span,
    pub elements: Vec<String>,
    pub need: Need,
    pub subject: Subject,
    pub infeasible: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Need {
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

pub fn demands(program: &Program, criteria: &[&str]) -> Vec<Demand> {
    let schema = &program.schema;
    let mut list = List {
        schema,
        criteria,
        reachable: schema.reachable_states(),
        all: Vec::new(),
        repeats: FxHashMap::default(),
    };
    let mut owner = None;
    for (index, site) in program.sites.iter().enumerate() {
        owner.take_if(|own: &mut Owner| own.body != site.body);
        let owner = owner.get_or_insert_with(|| list.owner(site.body));
        let mut at = At { list: &mut list, owner, index, site };
        match &site.kind {
            SiteKind::Statement => {
                _ = at.add("statement", site.span, "", Need::Probe(site.probe), None)
            }
            SiteKind::Decision(choice) => at.decision(choice),
            SiteKind::Query(query) => at.query(query),
            SiteKind::Loop(own) => at.iteration(own),
        }
    }
    for (id, state) in schema.all::<State>() {
        let text =
            schema.qualified(schema[schema[state.machine].class].scope, &schema.state_name(id));
        let (need, infeasible) = (Need::Probe(schema.state_probe(id)), list.unreachable(id));
        list.add(
            "states",
            (text, state.span),
            Some(state_id(id)),
            (need, Subject::State(id)),
            infeasible,
        );
    }
    for (id, transition) in schema.all::<Transition>() {
        let scope = schema[schema[schema[transition.to].machine].class].scope;
        let text = schema.qualified(scope, &schema.transition_name(id));
        let (need, infeasible) = (Need::Probe(schema.transition_probe(id)), list.impassable(id));
        list.add(
            "transitions",
            (text, transition.span),
            Some(transition_id(id)),
            (need, Subject::Transition(id)),
            infeasible,
        );
    }
    list.all.sort_by_key(|demand| criteria.iter().position(|own| *own == demand.criterion));
    list.all
}

struct List<'a> {
    schema: &'a Schema,
    criteria: &'a [&'a str],
    reachable: FxHashSet<StateId>,
    all: Vec<Demand>,
    repeats: FxHashMap<String, usize>,
}

/// What the sites of one body have in common.
struct Owner {
    body: BodyId,
    name: String,
    element: Option<String>,
    dead: Option<String>,
}

impl List<'_> {
    fn add(
        &mut self,
        criterion: &'static str,
        (text, span): (String, Span),
        element: Option<String>,
        (need, subject): (Need, Subject),
        infeasible: Option<String>,
    ) -> Option<&mut Demand> {
        self.criteria.contains(&criterion).then_some(())?;
        let mut id = format!("{criterion}:{text}");
        if let repeat @ 2.. = *self.repeats.entry(id.clone()).and_modify(|n| *n += 1).or_insert(1) {
            id += &format!(" #{repeat}");
        }
        let elements = element.into_iter().collect();
        self.all.push(Demand { criterion, id, text, span, elements, need, subject, infeasible });
        self.all.last_mut()
    }

    fn owner(&self, body: BodyId) -> Owner {
        let (element, dead) = match self.schema[body].home {
            Home::State(state) => (Some(state_id(state)), self.unreachable(state)),
            Home::Transition(id) => (Some(transition_id(id)), self.impassable(id)),
            Home::Attribute(class, _) => (Some(class_id(class)), None),
            Home::Routine(id) => match self.schema[id].kind {
                RoutineKind::Operation { class, .. } => (Some(class_id(class)), None),
                _ => (None, None),
            },
        };
        Owner { body, name: self.schema.body_name(body), element, dead }
    }

    fn unreachable(&self, state: StateId) -> Option<String> {
        let name = &self.schema[state].name;
        (!self.reachable.contains(&state))
            .then(|| format!("no transitions lead to `{name}` from the first state or a creation"))
    }

    fn impassable(&self, transition: TransitionId) -> Option<String> {
        let from = self.schema[transition].from?;
        let is_final =
            || format!("`{}` is final, so an instance is deleted there", self.schema[from].name);
        self.unreachable(from).or_else(|| (!self.schema.can_be_left(from)).then(is_final))
    }
}

struct At<'l, 'a> {
    list: &'l mut List<'a>,
    owner: &'l Owner,
    index: usize,
    site: &'l Site,
}

impl At<'_, '_> {
    fn add(
        &mut self,
        criterion: &'static str,
        span: Span,
        outcome: &str,
        need: Need,
        infeasible: Option<String>,
    ) -> Option<&mut Demand> {
        self.list.criteria.contains(&criterion).then_some(())?;
        let text = format!(
            "{}: `{}`{outcome}",
            self.owner.name,
            self.list.schema.excerpt(self.site.body, span)
        );
        let infeasible = self.owner.dead.clone().or(self.site.dead.clone()).or(infeasible);
        self.list.add(
            criterion,
            (text, span),
            self.owner.element.clone(),
            (need, Subject::Site(self.index)),
            infeasible,
        )
    }

    fn decision(&mut self, choice: &Choice) {
        let (&Site { span, probe, .. }, site, outcome) = (self.site, self.index, choice.constant());
        let always = |constant: bool| format!("it is always {constant}");
        let role = if choice.keyword == Keyword::Where { " for a candidate" } else { "" };
        for value in [true, false] {
            let infeasible = outcome.filter(|&own| own != value).map(always);
            self.add(
                "decision",
                span,
                &format!(" is {value}{role}"),
                Need::Probe(probe + usize::from(value)),
                infeasible,
            );
        }
        for (condition, &(span, constant)) in choice.conditions.iter().enumerate() {
            for value in [true, false] {
                let need = Need::Probe(probe + 2 + 2 * condition + usize::from(value));
                self.add(
                    "condition",
                    span,
                    &format!(" is {value}"),
                    need,
                    constant.filter(|&own| own != value).map(always),
                );
            }
            let settled = outcome.map(|own| format!("the decision is always {own}"));
            self.add(
                "mcdc",
                span,
                " decides",
                Need::Pair { site, condition },
                constant.map(always).or(settled),
            );
        }
    }

    /// A step determines its query only if every other step finds something. So "not empty" is the
    /// same configuration for all steps, which the paper counts once for each.
    fn query(&mut self, query: &Query) {
        let (schema, &Site { span, probe, .. }) = (self.list.schema, self.site);
        for (index, step) in query.steps.iter().enumerate().filter(|(_, step)| step.conditional) {
            let (name, class) =
                (format!("R{}", schema[step.association].number), &schema[step.to].name);
            let repeated =
                query.steps.iter().filter(|own| own.association == step.association).count() > 1;
            let which =
                if repeated { format!("{name} (step {})", index + 1) } else { name.clone() };
            let back =
                query.steps[..index].last().filter(|before| leads_back(schema, before, step));
            let back = back
                .map(|_| format!("it leads back across {name} to the {class} that it came from"));
            let subtype =
                matches!(schema[step.association].shape, Shape::Subtypes { .. }).then_some(step.to);
            for (outcome, probe, infeasible) in
                [("not empty", probe + query.steps.len(), None), ("empty", probe + index, back)]
            {
                if let Some(demand) = self.add(
                    "anav",
                    span,
                    &format!(": {which} is {outcome}"),
                    Need::Probe(probe),
                    infeasible,
                ) {
                    demand.elements.push(association_id(step.association, subtype));
                }
            }
        }
    }

    fn iteration(&mut self, own: &Loop) {
        let Site { span, probe, .. } = *self.site;
        let set = self.list.schema.excerpt(self.site.body, own.set);
        let reason =
            own.filled.as_ref().map(|proof| format!("`{set}` cannot be empty: {}", proof.reason));
        self.add("iter", span, " runs at least once", Need::Probe(probe + 1), None);
        self.add("iter", span, " runs zero times", Need::Probe(probe), reason);
    }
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
