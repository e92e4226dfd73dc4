//! The models of all files as one graph, with ids resolved and scripts parsed.

use std::path::Path;

use indexmap::IndexMap;
use specwalk_core::{
    Action, Call, Diagnostic, Input, Job, Layout, Machine, Model, Options, Picture, Place, Reader,
    Report, Result, Source, Test, Values,
};

use crate::criteria::{EDGES, TAGS, VERTICES};
use crate::interpreter::Walk;
use crate::script::{Data, Fault, Js, Script};
use crate::syntax::Text;
use crate::{check, offline, picture, plan};

#[derive(Default)]
pub(crate) struct Graph {
    pub sources: Vec<Source>,
    pub models: Vec<Part>,
    pub elements: Vec<Element>,
    pub variables: Vec<Variable>,
    /// The vertices that have each shared name.
    pub shared: Vec<Vec<usize>>,
    /// The elements with which a walk can begin.
    pub starts: Vec<usize>,
    /// What the models' own actions leave.
    pub initial: Data,
}

/// One of GraphWalker's models.
pub(crate) struct Part {
    pub name: String,
    pub place: Place,
    pub tags: Vec<String>,
    /// The edges of its predefined path.
    pub path: Vec<(usize, Place)>,
}

pub(crate) struct Variable {
    /// With `global.` or, if there are several models, its model's name.
    pub name: String,
    pub bare: String,
    /// Where it is first met.
    pub first: Text,
    /// `None` if it is global.
    pub model: Option<usize>,
    pub is_const: bool,
    /// The values that the test code can give it.
    pub test_values: Vec<Js>,
}

/// A vertex or an edge.
#[derive(Default)]
pub(crate) struct Element {
    pub model: usize,
    pub id: String,
    pub name: String,
    /// What a step calls it.
    pub action: String,
    /// Whether a step gives the id too, because the action can mean two elements at once.
    pub needs_id: bool,
    /// What a report calls it. No other element has the same.
    pub label: String,
    pub place: Place,
    pub source: Option<usize>,
    /// Every edge has one, and no vertex.
    pub target: Option<usize>,
    pub leaving: Vec<usize>,
    pub entering: Vec<usize>,
    /// Its group in [`Graph::shared`], and the group's name.
    pub shared: Option<(usize, String)>,
    pub guard: Option<Script>,
    pub actions: Vec<Script>,
    /// The variables that the test can set before this step.
    pub inputs: Vec<usize>,
    pub tags: Vec<String>,
    /// The blocked element that takes this one out: itself, or a vertex of an edge.
    pub blocker: Option<usize>,
    pub properties: Values,
}

pub(crate) const ID: &str = "id";

impl Element {
    pub fn is_edge(&self) -> bool {
        self.target.is_some()
    }

    pub fn call(&self) -> Call {
        let id = self.needs_id.then(|| (ID.to_owned(), self.id.as_str().into()));
        Call::new(&self.action, id.into_iter().collect())
    }
}

impl Graph {
    pub fn edges(&self) -> impl Iterator<Item = usize> {
        (0..self.elements.len()).filter(|&element| self.elements[element].is_edge())
    }

    pub fn vertices(&self) -> impl Iterator<Item = usize> {
        (0..self.elements.len()).filter(|&element| !self.elements[element].is_edge())
    }

    /// The elements that are not blocked.
    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.elements.len()).filter(|&element| self.is_open(element))
    }

    pub fn is_open(&self, element: usize) -> bool {
        self.elements[element].blocker.is_none()
    }

    /// The vertices of other models to and from which a walk can jump.
    pub fn peers(&self, vertex: usize) -> impl Iterator<Item = usize> {
        let drawn = &self.elements[vertex];
        let group = drawn.shared.iter().flat_map(|(group, _)| &self.shared[*group]);
        group.copied().filter(move |&peer| self.elements[peer].model != drawn.model)
    }

    /// What may follow `element`, or begin a walk, whether or not it is blocked or guarded.
    pub fn after(&self, element: Option<usize>) -> Vec<usize> {
        let Some(element) = element else { return self.starts.clone() };
        let drawn = &self.elements[element];
        drawn
            .target
            .into_iter()
            .chain(drawn.leaving.iter().copied())
            .chain(self.peers(element))
            .collect()
    }

    /// An element and, if it is an edge, the vertex that must follow it.
    pub fn hop(&self, element: usize) -> impl Iterator<Item = usize> + use<> {
        [element].into_iter().chain(self.elements[element].target)
    }

    /// The elements that a person means by a name or an id, with or without its model's name.
    pub fn named(&self, text: &str) -> Vec<usize> {
        let all = |has: fn(&Element) -> &str| -> Vec<usize> {
            let fits = |element: &Element| {
                let within = text.strip_prefix(self.models[element.model].name.as_str());
                has(element) == text
                    || within.and_then(|t| t.strip_prefix('.')) == Some(has(element))
            };
            (0..self.elements.len()).filter(|&index| fits(&self.elements[index])).collect()
        };
        Some(all(|element| &element.name))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| all(|element| &element.id))
    }

    /// With no start, everything would be infeasible for a reason that says nothing of the model.
    pub fn expect_start(&self) -> Result<()> {
        self.no_start().map_or(Ok(()), |error| Err(error.into()))
    }

    pub fn no_start(&self) -> Option<Diagnostic> {
        let message = "no model has a start element that is not blocked, so there is no walk";
        let help = "give the file whose model has one too, or name one with `--start-element`";
        let error = Diagnostic::error("no-start", message).help(help);
        self.starts.is_empty().then(|| error.at(self.models[0].place.clone()))
    }

    /// The id of an element in the picture.
    pub fn picture_id(&self, element: usize) -> String {
        format!("{}{element}", if self.elements[element].is_edge() { 'e' } else { 'v' })
    }

    pub fn values(&self, data: &Data) -> Values {
        let set = self.variables.iter().zip(data);
        set.filter_map(|(variable, value)| Some((variable.name.clone(), value.as_ref()?.json())))
            .collect()
    }

    pub fn finding(&self, fault: &Fault, script: &Script) -> Diagnostic {
        let error = match *fault {
            Fault::Unset(variable) => {
                let name = &self.variables[variable].name;
                Diagnostic::error("unset", format!("`{name}` is read before it has a value"))
                    .help("give it one in the model's actions")
            }
            Fault::TooLong => Diagnostic::error("limit", "this text grows past 100,000 bytes"),
        };
        error.at(script.text.place())
    }
}

impl Model for Graph {
    fn sources(&self) -> Vec<Source> {
        self.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Named
    }

    fn demands_refusals(&self) -> bool {
        false
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        check::check(self, invariants, options)
    }

    fn measure(&self, job: Job) -> Result<Report> {
        plan::measure(self, job)
    }

    fn path(&self, goal: &Source, after: Option<&Test>, options: &Options) -> Result<Report> {
        check::path(self, goal, after, options)
    }

    fn pictures(&self, tests: &[Test], options: &Options) -> Result<Vec<Picture>> {
        Ok(vec![picture::picture(self, tests, options)])
    }

    fn actions(&self) -> Vec<Action> {
        let mut actions = IndexMap::new();
        for drawn in self.elements.iter().filter(|element| element.blocker.is_none()) {
            actions.entry(&drawn.action).or_insert_with(|| {
                let id = drawn
                    .needs_id
                    .then(|| Input { name: ID.to_owned(), domain: "text".to_owned() });
                let set = drawn.inputs.iter().map(|&input| {
                    let Variable { name, test_values, .. } = &self.variables[input];
                    let values: Vec<String> = test_values.iter().map(Js::to_string).collect();
                    Input { name: name.clone(), domain: values.join(" | ") }
                });
                Action {
                    name: drawn.action.clone(),
                    inputs: id.into_iter().chain(set).collect(),
                    place: Some(drawn.place.clone()),
                }
            });
        }
        actions.into_values().collect()
    }

    /// A name without its model's will do where only one element that has it can follow.
    fn read_call(&self, text: &str) -> Option<Result<Call>> {
        let is_name =
            self.elements.iter().any(|element| element.name == text && element.action != text);
        (is_name && !text.is_empty()).then(|| Ok(Call::new(text, Values::new())))
    }

    fn start(&self, given: &Values, _: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Walk::given(self, given)?))
    }

    fn default_criteria(&self, _: &Options) -> Option<Vec<&'static str>> {
        let tags = self.models.iter().map(|model| &model.tags);
        let mut tags = tags.chain(self.elements.iter().map(|element| &element.tags));
        tags.any(|tags| !tags.is_empty()).then(|| vec![EDGES, VERTICES, TAGS])
    }

    fn own_tests(&self, _: &Options) -> Result<Vec<Test>> {
        Ok(offline::predefined(self))
    }

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(vec![offline::read(self, &reader.text(path)?, &name)?])
    }

    fn render(&self, format: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        offline::write(self, format, &report.tests, options).map(String::into_bytes)
    }
}
