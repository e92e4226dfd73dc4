//! The FEEL text of an element, and places within it.

use specwalk_core::Diagnostic;
use specwalk_core::xml::Node;

use super::types::Shape;
use super::typing::Typed;
use super::{Reading, ambiguity, child, content};
use crate::expr::Tests;
use crate::feel::{self, Fault, Parsed};
use crate::value::Kind;

pub fn of(node: Node) -> String {
    child(node, "text").map(content).unwrap_or_default()
}

impl Reading<'_, '_> {
    /// Reads an element's expression, which must be of `kind` if one is given.
    pub fn expression(&mut self, node: Node, kind: Option<Kind>) -> Option<Typed> {
        self.with_text(node, |reading, text| {
            let syntax = feel::expression(text, &reading.scope.vocabulary)?;
            reading.scope.expect(&syntax, kind)
        })
    }

    /// Reads an element's unary tests, about a value of `kind`.
    pub fn tests(&mut self, node: Node, kind: Option<Kind>) -> Option<Tests> {
        let syntax = self
            .with_text(node, |reading, text| feel::unary_tests(text, &reading.scope.vocabulary))?;
        self.unambiguous(node, ambiguity::of_tests(&syntax))?;
        self.with_text(node, |reading, _| reading.scope.tests(&syntax, kind))
    }

    /// Reports an element's `ambiguity` and gives `None`, if it has one.
    pub fn unambiguous(&mut self, node: Node, ambiguity: Option<Diagnostic>) -> Option<()> {
        let Some(error) = ambiguity else { return Some(()) };
        self.found.push(error.at(self.place(node)));
        None
    }

    /// Reads a list of allowed values, which names nothing.
    pub fn values(&mut self, node: Node, kind: Option<Kind>) -> Option<Tests> {
        let tests = self.tests(node, kind)?;
        if tests.endpoints().any(|endpoint| endpoint.constant().is_none()) {
            self.error("unsupported", "allowed values that are computed are not supported", node);
            return None;
        }
        Some(tests).filter(|tests| !tests.conditions.is_empty())
    }

    pub fn allowed(&mut self, shape: &Shape, kind: Option<Kind>) -> Vec<Tests> {
        let Shape::Simple { allowed, .. } = shape else { return Vec::new() };
        allowed.iter().filter_map(|&node| self.values(node, kind)).collect()
    }

    /// Reads an element's text with `read`, and reports its fault at its place in the file.
    pub fn with_text<T>(
        &mut self,
        node: Node,
        read: impl FnOnce(&mut Self, &str) -> Parsed<T>,
    ) -> Option<T> {
        let text = of(node);
        let language = node.ancestors().find_map(|outer| outer.attribute("expressionLanguage"));
        let is_feel = |name: &str| name.is_empty() || name.to_lowercase().contains("feel");
        if let Some(language) = language.filter(|name| !is_feel(name) && !text.trim().is_empty()) {
            let message = format!("the expression language `{language}` is not supported");
            self.error("unsupported", message, node);
            return None;
        }
        let Fault(diagnostic, span) = match read(self, &text) {
            Ok(value) => return Some(value),
            Err(fault) => fault,
        };
        let range = child(node, "text").unwrap_or(node).range();
        let raw = &self.source.text()[range.clone()];
        let [start, end] = [span.start, span.end].map(|at| range.start + offset(raw, &text[..at]));
        // A fault with no message follows from one that was reported.
        if !diagnostic.message.is_empty() {
            self.found.push(diagnostic.at(self.source.place(start..end)));
        }
        None
    }
}

/// How far into the XML of an element the start of its text, `before`, reaches.
fn offset(element: &str, before: &str) -> usize {
    const CDATA: &str = "<![CDATA[";
    let mut rest = element.split_once('>').map_or(element, |(_, content)| content);
    let mut literal = false;
    for step in before.chars().map(Some).chain([None]) {
        if let Some(inner) = rest.strip_prefix(CDATA) {
            (rest, literal) = (inner, true);
        }
        rest = match (step, rest.strip_prefix('&')) {
            (None, _) => rest,
            (_, Some(entity)) if !literal => {
                entity.split_once(';').map_or(entity, |(_, after)| after)
            }
            _ => &rest[rest.ceil_char_boundary(1)..],
        };
    }
    element.len() - rest.len()
}
