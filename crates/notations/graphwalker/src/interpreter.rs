//! The plain interpreter: a walk through the graph, one vertex or edge a step.

use indexmap::IndexSet;
use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, Result, Step, Test, Value, Values, names,
    same_value, show_value,
};

use crate::model::{Graph, ID};
use crate::script::{Data, Script};

/// The part of the state that is no variable. No variable's name has a space.
const CURRENT: &str = "current element";

#[derive(Clone)]
pub(crate) struct Walk<'a> {
    pub graph: &'a Graph,
    /// The last element, or `None` before the first.
    pub at: Option<usize>,
    pub data: Data,
}

pub(crate) enum Refusal {
    Forbidden(String),
    /// GraphWalker would stop with an exception.
    Fault(Box<Diagnostic>),
}

/// A way to a first vertex, and the walk that has got there.
pub(crate) struct Entry<'a> {
    pub elements: Vec<usize>,
    pub walk: Walk<'a>,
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
        let follow = |elements: Vec<usize>| {
            let mut walk = self.clone();
            match elements.iter().try_for_each(|&element| walk.visit(element)) {
                Ok(()) => Ok(Entry { elements, walk }),
                Err(Refusal::Fault(fault)) => Err((*fault).into()),
                Err(Refusal::Forbidden(why)) => Err(Error::new("model", why)),
            }
        };
        ways.into_iter().map(follow).collect()
    }

    /// Goes on to an element that [`Graph::after`] lists. A refusal changes nothing.
    pub fn visit(&mut self, element: usize) -> std::result::Result<(), Refusal> {
        let (graph, mut data) = (self.graph, self.data.clone());
        let drawn = &graph.elements[element];
        if let Some(blocker) = drawn.blocker {
            return Err(Refusal::Forbidden(format!(
                "`{}` is blocked",
                graph.elements[blocker].action
            )));
        }
        let mut run = |script: &Script| {
            let value = script.expr.eval(&mut data, None);
            value.map_err(|fault| Refusal::Fault(graph.finding(&fault, script).into()))
        };
        // GraphWalker does not ask the guard of the edge that it starts with.
        if let (Some(guard), Some(_)) = (&drawn.guard, self.at)
            && !run(guard)?.is_true()
        {
            return Err(Refusal::Forbidden(format!(
                "its guard `{}` is false",
                guard.text.value.trim()
            )));
        }
        drawn.actions.iter().try_for_each(|action| run(action).map(drop))?;
        (self.at, self.data) = (Some(element), data);
        Ok(())
    }

    pub fn can_follow(mut self, elements: &[usize]) -> bool {
        elements.iter().all(|&element| self.visit(element).is_ok())
    }

    pub fn holds(&self, condition: &Script) -> bool {
        condition.expr.eval(&mut self.data.clone(), self.at).is_ok_and(|value| value.is_true())
    }

    /// The steps through `elements`, up to the first that is refused.
    pub fn steps(&mut self, elements: &[usize]) -> Vec<Step> {
        let steps = elements
            .iter()
            .map(|&element| Step::new(self.graph.elements[element].call(), &self.take(element)));
        steps.take_while(|step| step.expect.accepted).collect()
    }

    pub fn test(mut self, name: String, elements: &[usize]) -> Test {
        let tags = elements.iter().flat_map(|&element| &self.graph.elements[element].tags);
        let tags = tags.collect::<IndexSet<_>>().into_iter().cloned().collect();
        Test { tags, ..Test::new(name, self.state(), self.steps(elements)) }
    }

    fn take(&mut self, element: usize) -> Outcome {
        let (graph, before) = (self.graph, self.data.clone());
        let mut outcome =
            Outcome { place: Some(graph.elements[element].place.clone()), ..Outcome::default() };
        match self.visit(element) {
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
        self.clone().visit(element).is_ok()
    }

    /// The element that a call means here, if it means one that can follow.
    fn meant(&self, call: &Call) -> Result<Option<usize>> {
        let (graph, action) = (self.graph, &call.action);
        if let Some(name) = call.inputs.keys().find(|name| *name != ID) {
            return Err(Error::new("unknown-input", format!("`{action}` has no input `{name}`")));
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
            let others = graph
                .elements
                .iter()
                .map(|element| &element.action)
                .filter(|other| *other != action);
            return Err(error.suggest(action, others).into());
        }
        let open: Vec<usize> = near
            .iter()
            .copied()
            .filter(|&element| near.len() == 1 || self.allows(element))
            .collect();
        if open.len() > 1 {
            let labels = names::list(
                open.iter().take(5).map(|&element| &graph.elements[element].label),
                "or",
            );
            let error =
                Diagnostic::error("ambiguous", format!("`{action}` can mean {labels} here"));
            return Err(error
                .help("give its model and its `id`, as `offline --verbose` does")
                .into());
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
        let choice = |element: usize| {
            let drawn = &self.graph.elements[element];
            Choice {
                call: drawn.call(),
                accepted: self.allows(element),
                exercises: vec![drawn.label.clone()],
            }
        };
        self.graph
            .after(self.at)
            .into_iter()
            .filter(|&element| self.graph.is_open(element))
            .map(choice)
            .collect()
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        if let Some(element) = self.meant(call)? {
            return Ok(self.take(element));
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
