//! What each criterion asks for, and which steps give it.

use indexmap::{IndexMap, IndexSet};
use specwalk_core::{Criterion, Diagnostic, Requirement, Result, names};

use crate::model::Graph;

pub(crate) const EDGES: &str = "all-edges";
pub(crate) const VERTICES: &str = "all-vertices";
pub(crate) const PAIRS: &str = "all-edge-pairs";
pub(crate) const TAGS: &str = "all-requirements";

pub(crate) const CRITERIA: &[Criterion] = &[
    Criterion::standard(EDGES, "each drawn edge"),
    Criterion::standard(VERTICES, "each drawn vertex"),
    Criterion::optional(PAIRS, "each edge into a vertex, followed by each edge out of it"),
    Criterion::optional(TAGS, "each requirement tag (default if there is one)"),
];

const MAX_PAIRS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    Element(usize),
    /// Two edges, with only their common vertex between them.
    Pair(usize, usize),
    Tag(usize),
}

pub(crate) struct Catalogue<'a> {
    pub graph: &'a Graph,
    /// The elements come first, so that each has its own number here.
    pub goals: IndexSet<Goal>,
    /// The elements that bear each tag. A model's tag is borne by its vertices.
    pub tags: IndexMap<&'a str, Vec<usize>>,
    tags_of: Vec<Vec<usize>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(graph: &'a Graph, pairs: bool) -> Result<Self> {
        let mut goals: IndexSet<Goal> = (0..graph.elements.len()).map(Goal::Element).collect();
        let (mut tags, mut tags_of) = (IndexMap::<&str, Vec<usize>>::new(), Vec::new());
        for (element, drawn) in graph.elements.iter().enumerate() {
            let inherited = if drawn.is_edge() { &[][..] } else { &graph.models[drawn.model].tags };
            let numbers = inherited.iter().chain(&drawn.tags).map(|tag| {
                let entry = tags.entry(tag);
                let number = goals.insert_full(Goal::Tag(entry.index())).0;
                entry.or_default().push(element);
                number
            });
            tags_of.push(numbers.collect());
        }
        let vertices = if pairs { &graph.elements[..] } else { &[] };
        let count: usize =
            vertices.iter().map(|element| element.entering.len() * element.leaving.len()).sum();
        if count > MAX_PAIRS {
            let [count, most] = [count, MAX_PAIRS].map(|n| names::thousands(n as u128));
            let message = format!("this model has {count} pairs of edges: the limit is {most}");
            return Err(Diagnostic::error("limit", message).into());
        }
        for drawn in vertices {
            for &first in &drawn.entering {
                goals.extend(drawn.leaving.iter().map(|&second| Goal::Pair(first, second)));
            }
        }
        Ok(Self { graph, goals, tags, tags_of })
    }

    pub fn of(&self, criterion: &str) -> Vec<usize> {
        (0..self.goals.len()).filter(|&goal| self.criterion(goal) == criterion).collect()
    }

    pub fn criterion(&self, goal: usize) -> &'static str {
        match self.goals[goal] {
            Goal::Element(element) if self.graph.elements[element].is_edge() => EDGES,
            Goal::Element(_) => VERTICES,
            Goal::Pair(..) => PAIRS,
            Goal::Tag(_) => TAGS,
        }
    }

    /// What a step onto `element` meets, if the step before last was onto `earlier`.
    pub fn met_by(&self, earlier: Option<usize>, element: usize) -> impl Iterator<Item = usize> {
        let pair = earlier.and_then(|first| self.goals.get_index_of(&Goal::Pair(first, element)));
        [element].into_iter().chain(pair).chain(self.tags_of[element].iter().copied())
    }

    /// A goal is met by a step onto one of these.
    pub fn last_steps(&self, goal: usize) -> Vec<usize> {
        match self.goals[goal] {
            Goal::Element(element) | Goal::Pair(_, element) => vec![element],
            Goal::Tag(tag) => self.tags[tag].clone(),
        }
    }

    pub fn requirement(&self, goal: usize) -> Requirement {
        let graph = self.graph;
        let element = self.last_steps(goal)[0];
        let drawn = &graph.elements[element];
        let open = |text: &str| {
            Requirement::open(self.criterion(goal), text, vec![vec![goal]]).at(drawn.place.clone())
        };
        match self.goals[goal] {
            Goal::Element(_) => {
                open(&drawn.label).tagged(&drawn.tags).on(graph.picture_id(element))
            }
            Goal::Pair(first, _) => {
                let text = format!("{}, then {}", graph.elements[first].label, drawn.label);
                open(&text).on(graph.picture_id(element))
            }
            Goal::Tag(tag) => {
                open(self.tags.keys()[tag]).tagged(&[self.tags.keys()[tag].to_owned()])
            }
        }
    }
}
