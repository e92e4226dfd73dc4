//! What each criterion asks for, and which steps give it.

use indexmap::{IndexMap, IndexSet};
use specwalk_core::{Diagnostic, Requirement, Result, Verdict, names};

use crate::graph::Graph;

pub(crate) const EDGES: &str = "all-edges";
pub(crate) const VERTICES: &str = "all-vertices";
pub(crate) const PAIRS: &str = "all-edge-pairs";
pub(crate) const TAGS: &str = "all-requirements";

const MAX_PAIRS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Element(usize),
    /// Two edges, with only their common vertex between them.
    Pair(usize, usize),
    Tag(usize),
}

pub(crate) struct Catalogue<'a> {
    pub graph: &'a Graph,
    /// The elements come first, so that each has its own number here.
    pub targets: IndexSet<Target>,
    /// The elements that bear each tag. A model's tag is borne by its vertices.
    pub tags: IndexMap<&'a str, Vec<usize>>,
    tags_of: Vec<Vec<usize>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(graph: &'a Graph, pairs: bool) -> Result<Self> {
        let mut targets: IndexSet<Target> =
            (0..graph.elements.len()).map(Target::Element).collect();
        let (mut tags, mut tags_of) = (IndexMap::<&str, Vec<usize>>::new(), Vec::new());
        for (element, own) in graph.elements.iter().enumerate() {
            let inherited = graph.models[own.model].tags.iter().filter(|_| !own.is_edge());
            let numbers = inherited.chain(&own.tags).map(|tag| {
                let entry = tags.entry(tag);
                let number = targets.insert_full(Target::Tag(entry.index())).0;
                entry.or_default().push(element);
                number
            });
            tags_of.push(numbers.collect());
        }
        let vertices = graph.elements.iter().filter(|_| pairs);
        let count: usize = vertices.clone().map(|own| own.entering.len() * own.leaving.len()).sum();
        if count > MAX_PAIRS {
            let [own, most] = [count, MAX_PAIRS].map(|n| names::thousands(n as u128));
            let message = format!("this model has {own} pairs of edges: the limit is {most}");
            return Err(Diagnostic::error("limit", message).into());
        }
        for own in vertices {
            for &first in &own.entering {
                targets.extend(own.leaving.iter().map(|&second| Target::Pair(first, second)));
            }
        }
        Ok(Self { graph, targets, tags, tags_of })
    }

    pub fn of(&self, criterion: &str) -> Vec<usize> {
        (0..self.targets.len()).filter(|&target| self.criterion(target) == criterion).collect()
    }

    pub fn criterion(&self, target: usize) -> &'static str {
        match self.targets[target] {
            Target::Element(element) if self.graph.elements[element].is_edge() => EDGES,
            Target::Element(_) => VERTICES,
            Target::Pair(..) => PAIRS,
            Target::Tag(_) => TAGS,
        }
    }

    /// What a step onto `element` meets, if the step before last was onto `earlier`.
    pub fn met_by(&self, earlier: Option<usize>, element: usize) -> impl Iterator<Item = usize> {
        let pair =
            earlier.and_then(|first| self.targets.get_index_of(&Target::Pair(first, element)));
        [element].into_iter().chain(pair).chain(self.tags_of[element].iter().copied())
    }

    /// A target is met by a step onto one of these.
    pub fn last_steps(&self, target: usize) -> Vec<usize> {
        match self.targets[target] {
            Target::Element(element) | Target::Pair(_, element) => vec![element],
            Target::Tag(tag) => self.tags[tag].clone(),
        }
    }

    pub fn requirement(&self, target: usize, verdict: Verdict) -> Requirement {
        let graph = self.graph;
        let element = self.last_steps(target)[0];
        let own = &graph.elements[element];
        let (text, tags, elements) = match self.targets[target] {
            Target::Element(_) => {
                (own.label.clone(), own.tags.clone(), vec![graph.picture_id(element)])
            }
            Target::Pair(first, _) => (
                format!("{}, then {}", graph.elements[first].label, own.label),
                Vec::new(),
                vec![graph.picture_id(element)],
            ),
            Target::Tag(tag) => {
                let name = self.tags.keys()[tag].to_owned();
                (name.clone(), vec![name], Vec::new())
            }
        };
        Requirement { tags, elements, ..Requirement::new(self.criterion(target), text, verdict) }
            .at(own.place.clone())
    }
}
