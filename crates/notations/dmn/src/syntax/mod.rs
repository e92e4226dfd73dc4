//! Reads the XML of DMN 1.1 to 1.5 into typed [`Definitions`]. The text in it is parsed by
//! [`feel`](crate::feel).

mod ambiguity;
mod engine;
mod scope;
mod table;
mod text;
mod types;
mod typing;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
pub use scope::Scope;
use specwalk_core::names::tidy;
use specwalk_core::xml::{self, Node};
use specwalk_core::{Diagnostic, Error, Options, Result, Source, names};

use self::engine::Engine;
use self::scope::Meaning;
use self::types::{Shape, Types};
use crate::expr::Expr;
use crate::model::{Decision, Definitions, Input, Logic};
use crate::{EMPTY_COLLECT, PLACES, expectation};

/// Each decision holds the set of those that it requires, so memory grows with the square of this.
const MAX_DECISIONS: usize = 2_000;
/// Every test lists each input.
const MAX_INPUTS: usize = 10_000;
/// The finest grid that the solver's numbers allow.
const MAX_PLACES: u8 = 9;

/// Boxed expressions other than tables and literal expressions.
const BOXED: &[&str] = &[
    "context",
    "invocation",
    "relation",
    "list",
    "functionDefinition",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
];

/// Gives the model, and the scope in which the user's goals and invariants are read.
pub fn read(source: &Source, options: &Options) -> Result<(Definitions, Scope)> {
    let places: u8 = options.settings.get(PLACES)?.unwrap_or(0);
    if places > MAX_PLACES {
        return Err(Error::new("option", format!("`--{PLACES}` can be at most {MAX_PLACES}")));
    }
    let document = xml::parse(source)?;
    let root = document.root_element();
    let mut reading = Reading {
        source,
        engine: Engine::of(root),
        empty_collect: options.settings.flag(EMPTY_COLLECT),
        types: Types::of(root),
        scope: Scope::default(),
        found: Vec::new(),
    };
    if let Some(message) = not_a_model(root) {
        reading.error("dmn", message, root);
        return Err(Error(reading.found));
    }
    let nodes: Vec<Node> = children(root, "decision").collect();
    reading.declare(root);
    let mut decisions = Vec::new();
    let mut ancestors = vec![FxHashSet::default(); nodes.len()];
    for (index, required) in reading.order(root, &nodes) {
        let inherited = required.iter().flat_map(|&other| &ancestors[other]);
        ancestors[index] = inherited.chain(&required).copied().collect();
        reading.scope.visible = Some(ancestors[index].clone());
        let decision = reading
            .decision(nodes[index])
            .map(|read| Decision { inputs: inputs_of(&read, &decisions), ..read });
        let (name, id) = (name(nodes[index]), nodes[index].attribute("id"));
        let aliases = id.into_iter().chain(variable(nodes[index], "name"));
        let defined = decision.as_ref().map(|decision| (decisions.len(), decision));
        reading.scope.define(index, &name, aliases, defined.map_err(|&why| why));
        decisions.extend(decision);
    }
    if decisions.is_empty() && Error::on_errors(reading.found.clone()).is_ok() {
        reading.error("dmn", "this model has no decision table or literal expression", root);
    }
    let Reading { mut scope, found, .. } = reading;
    let definitions = Definitions {
        source: source.clone(),
        inputs: scope.close(),
        shapes: expectation::shapes(&decisions),
        decisions,
        unread: scope.unread(),
        warnings: Error::on_errors(found)?,
        places: places.into(),
    };
    Ok((definitions, scope))
}

fn inputs_of(decision: &Decision, earlier: &[Decision]) -> BTreeSet<usize> {
    let (mut inputs, mut followed) = (BTreeSet::new(), FxHashSet::default());
    for expr in decision.expressions() {
        match *expr {
            Expr::Input(input) => drop(inputs.insert(input)),
            Expr::Output(other, _) if followed.insert(other) => {
                inputs.extend(&earlier[other].inputs)
            }
            _ => {}
        }
    }
    inputs
}

fn not_a_model(root: Node) -> Option<String> {
    let (tag, namespace) = (root.tag_name().name(), root.tag_name().namespace().unwrap_or("/DMN/"));
    if tag != "definitions" {
        Some(format!("this is not a DMN model: its root is `{tag}`, not `definitions`"))
    } else if !namespace.contains("/DMN/") {
        Some(format!("this is not a DMN model: its namespace is `{namespace}`"))
    } else if children(root, "decision").count() > MAX_DECISIONS {
        Some(format!("this model has more than {}", names::count(MAX_DECISIONS, "decision")))
    } else {
        None
    }
}

struct Reading<'a, 'x> {
    source: &'a Source,
    engine: Engine,
    empty_collect: bool,
    types: Types<'a, 'x>,
    scope: Scope,
    found: Vec<Diagnostic>,
}

impl<'a, 'x> Reading<'a, 'x> {
    /// Learns the model's names, and declares its inputs.
    fn declare(&mut self, root: Node<'a, 'x>) {
        let named = ["inputData", "decision", "itemComponent", "output", "variable"];
        for node in root.descendants().filter(|node| named.contains(&node.tag_name().name())) {
            self.scope.vocabulary.add(&name(node));
        }
        let mut taken = FxHashMap::default();
        for node in children(root, "inputData").chain(children(root, "decision")) {
            // Camunda's input data are labels with no variable, and their names may repeat.
            if node.has_tag_name("inputData") && child(node, "variable").is_none() {
                self.scope.set_aside(name(node), Meaning::Untyped);
            } else if name(node).is_empty() {
                self.error("dmn", format!("this `{}` has no name", node.tag_name().name()), node);
            } else if let Some(first) = taken.insert(name(node), node) {
                let message = format!("two elements are named `{}`", name(node));
                let error = Diagnostic::error("duplicate", message).at(self.place(node));
                self.found.push(error.related(self.place(first), "the first"));
            } else if node.has_tag_name("inputData") {
                let shape = self.shape(variable(node, "typeRef"), node);
                // Camunda reads any variable that it is given, whatever the input data say.
                self.scope.strict |= !self.engine.is_camunda() && !matches!(shape, Shape::Any);
                self.input(vec![name(node)], &shape);
                if self.scope.inputs.len() > MAX_INPUTS {
                    let most = names::count(MAX_INPUTS, "input");
                    return self.error("limit", format!("this model has more than {most}"), node);
                }
            }
        }
    }

    fn input(&mut self, path: Vec<String>, shape: &Shape<'a, 'x>) {
        let name = path.join(".");
        let what = match shape {
            Shape::Any => return self.scope.set_aside(name, Meaning::Untyped),
            &Shape::Simple { kind, whole, .. } => {
                let allowed = self.allowed(shape, Some(kind));
                self.scope
                    .inputs
                    .insert(name, Input { path, kind, whole, allowed, declared: true });
                return;
            }
            Shape::Structure(components) => {
                for (component, shape) in components {
                    self.input([&path[..], std::slice::from_ref(component)].concat(), shape);
                }
                return self.scope.set_aside(name, Meaning::Structure);
            }
            Shape::Collection(_) => "a list",
            Shape::Unsupported(what) => what,
        };
        self.scope.set_aside(name, Meaning::Unsupported(what.to_owned()));
    }

    /// The decisions, each with those that it requires and after them.
    fn order(&mut self, root: Node, nodes: &[Node]) -> Vec<(usize, Vec<usize>)> {
        let ids: FxHashMap<&str, usize> = nodes
            .iter()
            .zip(0..)
            .filter_map(|(node, i)| Some((node.attribute("id")?, i)))
            .collect();
        let mut pending = Vec::new();
        for (index, &node) in nodes.iter().enumerate() {
            let mut required = Vec::new();
            let requirements = children(node, "informationRequirement");
            for link in
                requirements.filter_map(|requirement| child(requirement, "requiredDecision"))
            {
                let href = link.attribute("href").unwrap_or_default();
                let (model, id) = href.rsplit_once('#').unwrap_or(("", href));
                if !model.is_empty() && Some(model) != root.attribute("namespace") {
                    let message = format!("the imported decision `{href}` is not supported");
                    self.error("unsupported", message, link);
                } else if let Some(&other) = ids.get(id) {
                    required.push(other);
                } else {
                    self.error("unknown-name", format!("no decision has the id `{id}`"), link);
                }
            }
            pending.push((index, required));
        }
        let mut done = vec![false; nodes.len()];
        let mut ordered = Vec::new();
        while let Some(next) = pending.iter().position(|(_, all)| all.iter().all(|&i| done[i])) {
            done[pending[next].0] = true;
            ordered.push(pending.remove(next));
        }
        // Following requirements for long enough ends on the cycle itself.
        if let Some(&(first, _)) = pending.first() {
            let open: FxHashMap<usize, Vec<usize>> = pending.into_iter().collect();
            let step = |at: usize, _| open[&at].iter().copied().find(|&i| !done[i]).unwrap_or(at);
            let node = nodes[(0..open.len()).fold(first, step)];
            self.error("cycle", format!("`{}` requires its own result", name(node)), node);
        }
        ordered
    }

    /// An `Err` holds why the decision cannot be read by others, unless that was reported.
    fn decision(
        &mut self,
        node: Node<'a, 'x>,
    ) -> std::result::Result<Decision, Option<&'static str>> {
        let name = name(node);
        let shape = self.shape(variable(node, "typeRef"), node);
        let logic = if let Some(table) = child(node, "decisionTable") {
            Logic::Table(self.table(table, &shape).ok_or(None)?)
        } else if let Some(literal) = child(node, "literalExpression") {
            if matches!(shape, Shape::Structure(_) | Shape::Collection(_)) {
                self.expression(literal, None).ok_or(None)?;
                let message = "a literal expression that gives a list or a structure";
                self.error("unsupported", format!("{message} is not supported"), literal);
                return Err(None);
            }
            let (expr, kind) = self.expression(literal, shape.kind()).ok_or(None)?;
            Logic::Literal { expr, text: tidy(&text::of(literal)), kind }
        } else if let Some(boxed) = BOXED.iter().find_map(|tag| child(node, tag)) {
            let message = format!("the boxed `{}` is not supported", boxed.tag_name().name());
            let error = Diagnostic::error("unsupported", message).at(self.place(boxed));
            self.found.push(error.help("a decision must be a table or a literal expression"));
            return Err(None);
        } else {
            let message = format!("`{name}` has no decision logic, so it is left out");
            self.found.push(Diagnostic::warning("no-logic", message).at(self.place(node)));
            return Err(Some("a decision with no logic"));
        };
        let mut decision = Decision {
            name,
            place: self.place(node),
            logic,
            allowed: Vec::new(),
            inputs: BTreeSet::new(),
        };
        if let [(_, kind)] = decision.results()[..]
            && !decision.table().is_some_and(|table| table.policy.gives_list())
        {
            decision.allowed = self.allowed(&shape, kind);
        }
        Ok(decision)
    }

    fn shape(&mut self, type_ref: Option<&str>, node: Node) -> Shape<'a, 'x> {
        self.types.shape(type_ref.unwrap_or_default()).unwrap_or_else(|error| {
            self.found.push(error.at(self.place(node)));
            Shape::Any
        })
    }

    fn place(&self, node: Node) -> specwalk_core::Place {
        xml::place(self.source, node)
    }

    fn error(&mut self, code: &str, message: impl Into<String>, node: Node) {
        self.found.push(Diagnostic::error(code, message).at(self.place(node)));
    }
}

/// The children with this name in the parent's own namespace.
pub fn children<'a, 'x>(node: Node<'a, 'x>, tag: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| {
        child.tag_name().name() == tag
            && child.tag_name().namespace() == node.tag_name().namespace()
    })
}

pub fn child<'a, 'x>(node: Node<'a, 'x>, tag: &str) -> Option<Node<'a, 'x>> {
    children(node, tag).next()
}

/// An element's text, without its comments.
pub fn content(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

pub fn name(node: Node) -> String {
    tidy(node.attribute("name").unwrap_or_default())
}

fn variable<'a>(node: Node<'a, '_>, attribute: &str) -> Option<&'a str> {
    child(node, "variable")?.attribute(attribute)
}
