//! The graph as it was drawn, with all its models and the jumps between them.

use indexmap::IndexSet;
use specwalk_core::picture::{self, Edge, Line, Node, Shape};
use specwalk_core::{Machine, Options, Picture, Test, names};

use crate::interpreter::Walk;
use crate::model::{Element, Graph};

/// A larger picture is slow to lay out, and nobody can read it.
const MAX_NODES: usize = 150;

pub(crate) fn picture(graph: &Graph, tests: &[Test], options: &Options) -> Picture {
    let shown = shown(graph, tests, options.max_nodes.unwrap_or(MAX_NODES));
    let mut title =
        graph.models.iter().map(|model| model.name.as_str()).collect::<Vec<_>>().join(", ");
    if shown.len() < graph.vertices().count() {
        let [some, all] =
            [shown.len(), graph.vertices().count()].map(|n| names::thousands(n as u128));
        title += &format!(" ({some} of {all} vertices)");
    }
    let begins = &graph.starts;
    let mut canvas = picture::Graph { title, ..picture::Graph::default() };
    for vertex in graph.vertices().filter(|vertex| shown.contains(vertex)) {
        let (drawn, id) = (&graph.elements[vertex], graph.picture_id(vertex));
        let shared = drawn.shared.iter().map(|(_, name)| format!("SHARED: {name}"));
        for peer in
            graph.peers(vertex).filter(|peer| *peer < vertex && shown.contains(peer)).take(1)
        {
            let (from, to) = (graph.picture_id(peer), id.clone());
            let id = format!("{from}-{to}");
            canvas.edges.push(Edge { id, from, to, line: Line::Plain, ..Edge::default() });
        }
        let details = shared.chain(details(drawn)).collect();
        let (label, initial) = (drawn.label.clone(), begins.contains(&vertex));
        canvas.nodes.push(Node { id, label, details, initial, ..Node::default() });
    }
    for edge in graph.edges() {
        let (drawn, id) = (&graph.elements[edge], graph.picture_id(edge));
        let Some(target) = drawn.target.filter(|target| shown.contains(target)) else { continue };
        let from = match drawn.source {
            Some(source) if shown.contains(&source) => graph.picture_id(source),
            Some(_) if !begins.contains(&edge) => continue,
            _ => {
                let (id, initial) = (format!("{id}-start"), begins.contains(&edge));
                let start = Node::new(id.clone(), "Start", Shape::Ellipse);
                canvas.nodes.push(Node { initial, ..start });
                id
            }
        };
        let label =
            [drawn.name.clone()].into_iter().chain(details(drawn)).collect::<Vec<_>>().join("\n");
        let line = if drawn.blocker.is_some() { Line::Dashed } else { Line::Arrow };
        let (to, label) = (graph.picture_id(target), label.trim().to_owned());
        canvas.edges.push(Edge { id, from, to, label, line });
    }
    Picture::Graph(canvas)
}

fn details(drawn: &Element) -> impl Iterator<Item = String> {
    let guard = drawn.guard.iter().map(|guard| format!("[{}]", guard.text.value.trim()));
    let actions = drawn.actions.iter().map(|action| format!("/ {}", action.text.value.trim()));
    guard.chain(actions).chain(drawn.blocker.map(|_| "BLOCKED".to_owned()))
}

/// At most `most` vertices, with room for the starts: those nearest to where the last test ends.
fn shown(graph: &Graph, tests: &[Test], most: usize) -> IndexSet<usize> {
    let starts = graph.edges().filter(|&element| {
        graph.elements[element].source.is_none() || graph.starts.contains(&element)
    });
    let most = most.saturating_sub(starts.count()).max(1);
    let mut walk = Walk::new(graph);
    tests.last().iter().flat_map(|test| &test.steps).for_each(|step| _ = walk.step(&step.call()));
    let vertex = |element: usize| graph.elements[element].target.unwrap_or(element);
    let mut shown: IndexSet<usize> =
        walk.at.or(graph.starts.first().copied()).map(vertex).into_iter().collect();
    let mut next = 0;
    while let Some(&at) = shown.get_index(next)
        && shown.len() < most
    {
        let sources =
            graph.elements[at].entering.iter().filter_map(|&edge| graph.elements[edge].source);
        shown.extend(graph.after(Some(at)).into_iter().map(vertex).chain(sources));
        next += 1;
    }
    shown.extend(graph.vertices());
    shown.truncate(most);
    shown
}
