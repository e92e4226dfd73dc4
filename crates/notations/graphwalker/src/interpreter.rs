//! The plain interpreter: a walk through the graph, one vertex or edge a step.

use indexmap::IndexSet;
use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, Result, Step, Test, Value, Values, names,
    same_value, show_value,
};

use crate::model::{Graph, ID};
use crate::script::{Data, Js, Script};

/// The part of the state that is no variable. No variable's name has a space.
const CURRENT: &str = "current element";

#[derive(Clone)]
pub(crate) struct Walk<'a> {
    pub graph: &'a Graph,
    /// The last element, or `None` before the first.
    pub at: Option<usize>,
    pub data: Data,
}

/// A step onto an element, with the values that the test gives variables just before it.
#[derive(Clone)]
pub(crate) struct Visit {
    pub element: usize,
    pub sets: Vec<(usize, Js)>,
}

pub(crate) enum Refusal {
    Forbidden(String),
    /// GraphWalker would stop with an exception.
    Fault(Box<Diagnostic>),
}

/// A way to a first vertex, and the walk that has got there.
pub(crate) struct Entry<'a> {
    pub visits: Vec<Visit>,
    pub walk: Walk<'a>,
}

impl Entry<'_> {
    fn then(&self, visit: Visit) -> Result<Self> {
        let mut walk = self.walk.clone();
        match walk.visit(&visit) {
            Ok(()) => Ok(Self { visits: [&self.visits[..], &[visit]].concat(), walk }),
            Err(Refusal::Fault(fault)) => Err((*fault).into()),
            Err(Refusal::Forbidden(why)) => Err(Error::new("model", why)),
        }
    }
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, at: None, data: graph.initial.clone() }
    }

    /// Every walk begins with the data that the models' actions leave, so `given` can only repeat it.
    pub fn given(graph: &'a Graph, given: &Values) -> Result<Self> {
        let walk = Self::new(graph);
        let differs = |(name, value): &(&String, &Value)| {
            !walk.value(name).is_some_and(|held| same_value(&held, value))
        };
        let Some((name, _)) = given.iter().find(differs) else { return Ok(walk) };
        let message =
            format!("a walk begins as the model does, but `{name}` is given another value");
        Err(Diagnostic::error("wrong-start", message).help("leave `given` out").into())
    }

    /// The ways in which this walk goes on to a vertex without a choice of edge.
    pub fn entries(&self) -> Result<Vec<Entry<'a>>> {
        let graph = self.graph;
        let ways: Vec<Vec<usize>> = match self.at {
            None => graph.starts.iter().map(|&start| graph.hop(start).collect()).collect(),
            Some(at) => vec![graph.elements[at].target.into_iter().collect()],
        };
        let mut entries = Vec::new();
        for way in ways {
            let mut partial = vec![Entry { visits: Vec::new(), walk: self.clone() }];
            for element in way {
                let longer = partial.iter().flat_map(|entry| {
                    entry.walk.visits(element).into_iter().map(|visit| entry.then(visit))
                });
                partial = longer.collect::<Result<_>>()?;
            }
            entries.extend(partial);
        }
        Ok(entries)
    }

    /// Every way to step onto `element`, first the one in which the test sets nothing. No test
    /// code has run before the first step.
    fn visits(&self, element: usize) -> Vec<Visit> {
        let mut visits = vec![Visit { element, sets: Vec::new() }];
        if self.at.is_none() {
            return visits;
        }
        for &input in &self.graph.elements[element].inputs {
            let without = visits.clone();
            for value in &self.graph.variables[input].test_values {
                visits.extend(without.iter().cloned().map(|mut visit| {
                    visit.sets.push((input, value.clone()));
                    visit
                }));
            }
        }
        visits
    }

    /// The first way onto `element` that its guard allows or, if none does, the plain one.
    fn first_visit(&self, element: usize) -> Visit {
        let mut visits = self.visits(element);
        let passes = |visit: &Visit| {
            visits.len() == 1 || !matches!(self.clone().visit(visit), Err(Refusal::Forbidden(_)))
        };
        let index = visits.iter().position(passes).unwrap_or(0);
        visits.swap_remove(index)
    }

    /// Goes on to an element that [`Graph::after`] lists. A refusal changes nothing.
    pub fn visit(&mut self, visit: &Visit) -> std::result::Result<(), Refusal> {
        let (graph, element, mut data) = (self.graph, visit.element, self.data.clone());
        let drawn = &graph.elements[element];
        visit.sets.iter().for_each(|(variable, value)| data[*variable] = Some(value.clone()));
        if let Some(blocker) = drawn.blocker {
            let blocker = &graph.elements[blocker].action;
            return Err(Refusal::Forbidden(format!("`{blocker}` is blocked")));
        }
        let mut run = |script: &Script| {
            let value = script.expr.eval(&mut data, None);
            value.map_err(|fault| Refusal::Fault(graph.finding(&fault, script).into()))
        };
        // GraphWalker does not ask the guard of the edge that it starts with.
        if let (Some(guard), Some(_)) = (&drawn.guard, self.at)
            && !run(guard)?.is_true()
        {
            let guard = guard.text.value.trim();
            return Err(Refusal::Forbidden(format!("its guard `{guard}` is false")));
        }
        drawn.actions.iter().try_for_each(|action| run(action).map(drop))?;
        (self.at, self.data) = (Some(element), data);
        Ok(())
    }

    /// The visits of a walk through `elements`, if the guards allow one.
    pub fn follow(mut self, elements: &[usize]) -> Option<Vec<Visit>> {
        let visits = elements.iter().map(|&element| {
            let visit = self.first_visit(element);
            self.visit(&visit).is_ok().then_some(visit)
        });
        visits.collect()
    }

    /// The fault that stops a walk through `visits`, if one does.
    pub fn fault_in(mut self, visits: &[Visit]) -> Option<Diagnostic> {
        match visits.iter().try_for_each(|visit| self.visit(visit)) {
            Err(Refusal::Fault(fault)) => Some(*fault),
            _ => None,
        }
    }

    pub fn holds(&self, condition: &Script) -> bool {
        condition.expr.eval(&mut self.data.clone(), self.at).is_ok_and(|value| value.is_true())
    }

    /// The steps through `visits`, up to the first that is refused.
    pub fn steps(&mut self, visits: &[Visit]) -> Vec<Step> {
        let steps = visits.iter().map(|visit| Step::new(self.call(visit), &self.take(visit)));
        steps.take_while(|step| step.expect.accepted).collect()
    }

    pub fn test(mut self, name: String, visits: &[Visit]) -> Test {
        let tags = visits.iter().flat_map(|visit| &self.graph.elements[visit.element].tags);
        let tags = tags.collect::<IndexSet<_>>().into_iter().cloned().collect();
        Test { tags, ..Test::new(name, self.state(), self.steps(visits)) }
    }

    /// It gives every input of its element, whether or not the value changes.
    fn call(&self, visit: &Visit) -> Call {
        let drawn = &self.graph.elements[visit.element];
        let mut call = drawn.call();
        let kept =
            drawn.inputs.iter().filter_map(|&input| Some((input, self.data[input].as_ref()?)));
        for (input, value) in kept.chain(visit.sets.iter().map(|(input, value)| (*input, value))) {
            call.inputs.insert(self.graph.variables[input].name.clone(), value.json());
        }
        call
    }

    /// The way onto `element` that a call asks for. One that gives no values takes any that will do,
    /// since GraphWalker's output does not show what the test set.
    fn visit_for(&self, element: usize, call: &Call) -> Result<Visit> {
        let given = || call.inputs.iter().filter(|(name, _)| *name != ID);
        if given().next().is_none() {
            return Ok(self.first_visit(element));
        }
        let gives_them = |visit: &Visit| {
            let inputs = self.call(visit).inputs;
            given().all(|(name, value)| inputs.get(name).is_some_and(|v| same_value(v, value)))
        };
        self.visits(element).into_iter().find(gives_them).ok_or_else(|| {
            let values = given().map(|(name, value)| format!("{name} = {}", show_value(value)));
            let (values, action) = (names::list(values, "and"), &call.action);
            let message = format!("the test cannot set {values} before `{action}`");
            let help = "`--test-sets` lists the values, and a step takes those that it reads";
            Diagnostic::error("unknown-input", message).help(help).into()
        })
    }

    fn take(&mut self, visit: &Visit) -> Outcome {
        let (graph, before) = (self.graph, self.data.clone());
        let place = Some(graph.elements[visit.element].place.clone());
        let mut outcome = Outcome { place, ..Outcome::default() };
        match self.visit(visit) {
            Ok(()) => {
                let changed = self.data.iter().zip(before).map(|(new, old)| {
                    new.clone().filter(|new| !old.is_some_and(|old| old.is_same(new)))
                });
                outcome.values = graph.values(&changed.collect());
                outcome.elements = self.elements();
                outcome.accepted = true;
            }
            Err(Refusal::Forbidden(why)) => outcome.refusal = Some(why),
            Err(Refusal::Fault(fault)) => {
                outcome.refusal = Some(fault.message.clone());
                outcome.findings.push(*fault);
            }
        }
        outcome
    }

    fn allows(&self, element: usize) -> bool {
        self.clone().visit(&self.first_visit(element)).is_ok()
    }

    /// The element that a call means here, if it means one that can follow.
    fn meant(&self, call: &Call) -> Result<Option<usize>> {
        let (graph, action) = (self.graph, &call.action);
        let is_input = |name: &String| {
            let mut variables = graph.variables.iter();
            name == ID || variables.any(|v| v.name == *name && !v.test_values.is_empty())
        };
        if let Some(name) = call.inputs.keys().find(|name| !is_input(name)) {
            let error =
                Diagnostic::error("unknown-input", format!("`{action}` has no input `{name}`"));
            return Err(error.help("if the test sets that variable, give `--test-sets`").into());
        }
        let id = call.inputs.get(ID).map(show_value);
        let fits = |&element: &usize| {
            let drawn = &graph.elements[element];
            (drawn.action == *action || drawn.name == *action)
                && id.as_ref().is_none_or(|id| drawn.id == *id)
        };
        let near: Vec<usize> = graph.after(self.at).into_iter().filter(fits).collect();
        if near.is_empty() && !(0..graph.elements.len()).any(|element| fits(&element)) {
            let which = id.map(|id| format!(" with the id `{id}`")).unwrap_or_default();
            let error =
                Diagnostic::error("unknown-action", format!("the model has no `{action}`{which}"));
            let actions = graph.elements.iter().map(|element| &element.action);
            return Err(error.suggest(action, actions.filter(|other| *other != action)).into());
        }
        let mut open = near.clone();
        open.retain(|&element| near.len() == 1 || self.allows(element));
        if open.len() > 1 {
            let labels = open.iter().take(5).map(|&element| &graph.elements[element].label);
            let message = format!("`{action}` can mean {} here", names::list(labels, "or"));
            let help = "give its model and its `id`, as `offline --verbose` does";
            return Err(Diagnostic::error("ambiguous", message).help(help).into());
        }
        Ok(open.first().or(near.first()).copied())
    }
}

impl Machine for Walk<'_> {
    fn state(&self) -> Values {
        let current = self.value(CURRENT).map(|name| (CURRENT.to_owned(), name));
        current.into_iter().chain(self.graph.values(&self.data)).collect()
    }

    fn value(&self, name: &str) -> Option<Value> {
        match self.graph.variables.iter().position(|variable| variable.name == name) {
            Some(variable) => Some(self.data[variable].as_ref().map_or(Value::Null, |v| v.json())),
            None if name == CURRENT => Some(self.graph.elements[self.at?].action.as_str().into()),
            None => None,
        }
    }

    fn choices(&self) -> Vec<Choice> {
        let choice = |element: usize| Choice {
            call: self.call(&self.first_visit(element)),
            accepted: self.allows(element),
            exercises: vec![self.graph.elements[element].label.clone()],
        };
        let next = self.graph.after(self.at).into_iter();
        next.filter(|&element| self.graph.is_open(element)).map(choice).collect()
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        if let Some(element) = self.meant(call)? {
            return Ok(self.take(&self.visit_for(element, call)?));
        }
        let why = match self.at {
            Some(at) => format!("it does not follow `{}`", self.graph.elements[at].label),
            None => "it is no start element".to_owned(),
        };
        Ok(Outcome { refusal: Some(why), ..Outcome::default() })
    }

    fn elements(&self) -> Vec<String> {
        self.at.iter().map(|&at| self.graph.picture_id(at)).collect()
    }
}
