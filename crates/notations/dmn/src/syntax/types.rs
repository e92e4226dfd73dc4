//! Item definitions and built-in types.

use rustc_hash::FxHashMap;
use specwalk_core::names::tidy;
use specwalk_core::xml::Node;
use specwalk_core::{Diagnostic, names};

use super::{child, children, content, name};
use crate::value::Kind;

/// Types that hold each other twice over would otherwise double at each level.
const MAX_PARTS: usize = 10_000;
/// Reading a type recurses once for each level.
const MAX_DEPTH: usize = 32;

/// FEEL's names, with those of DMN 1.1 and of Camunda. True marks whole numbers.
const BUILT_IN: &[(&str, Kind, bool)] = &[
    ("number", Kind::Number, false),
    ("double", Kind::Number, false),
    ("decimal", Kind::Number, false),
    ("integer", Kind::Number, true),
    ("long", Kind::Number, true),
    ("string", Kind::Text, false),
    ("boolean", Kind::Boolean, false),
    ("date", Kind::Date, false),
    ("time", Kind::Time, false),
    ("date and time", Kind::DateTime, false),
    ("dateTime", Kind::DateTime, false),
    ("days and time duration", Kind::Duration, false),
    ("dayTimeDuration", Kind::Duration, false),
    ("years and months duration", Kind::Months, false),
    ("yearMonthDuration", Kind::Months, false),
];

pub enum Shape<'a, 'x> {
    Any,
    /// `allowed` holds the elements that restrict it, the most derived first.
    Simple {
        kind: Kind,
        whole: bool,
        allowed: Vec<Node<'a, 'x>>,
    },
    Structure(Vec<(String, Self)>),
    Collection(Box<Self>),
    /// What it is, for the message that a use of it gets.
    Unsupported(&'static str),
}

impl Shape<'_, '_> {
    pub fn kind(&self) -> Option<Kind> {
        if let Self::Simple { kind, .. } = self { Some(*kind) } else { None }
    }

    /// The type of one of a table's outputs, if this is the type of its result.
    pub fn of_output(&self, output: &str) -> &Self {
        match self {
            Self::Collection(item) => item.of_output(output),
            Self::Structure(components) => components
                .iter()
                .find(|(component, _)| component == output)
                .map_or(self, |(_, shape)| shape),
            _ => self,
        }
    }
}

pub struct Types<'a, 'x> {
    items: FxHashMap<String, Node<'a, 'x>>,
    /// The definitions that are being expanded.
    open: Vec<Node<'a, 'x>>,
    parts: usize,
}

type Found<'a, 'x> = Result<Shape<'a, 'x>, Box<Diagnostic>>;

impl<'a, 'x> Types<'a, 'x> {
    pub fn of(root: Node<'a, 'x>) -> Self {
        let items = children(root, "itemDefinition").map(|item| (name(item), item)).collect();
        Self { items, open: Vec::new(), parts: 0 }
    }

    pub fn shape(&mut self, type_ref: &str) -> Found<'a, 'x> {
        self.open.clear();
        self.parts = 0;
        self.named(type_ref)
    }

    fn named(&mut self, type_ref: &str) -> Found<'a, 'x> {
        let full = tidy(type_ref);
        // DMN 1.1 has qualified names here, such as `feel:number`.
        let local = full.rsplit([':', '}']).next().unwrap_or_default();
        let item = self.items.get(&full).or_else(|| self.items.get(local)).copied();
        let built_in = BUILT_IN.iter().find(|(known, ..)| known.eq_ignore_ascii_case(local));
        match (item, built_in, local) {
            (Some(item), ..) if !self.open.contains(&item) => self.item(item),
            (_, Some(&(_, kind, whole)), _) => {
                Ok(Shape::Simple { kind, whole, allowed: Vec::new() })
            }
            (Some(_), ..) => Ok(Shape::Unsupported("of a type that holds itself")),
            (.., "" | "Any" | "any" | "<Undefined>") => Ok(Shape::Any),
            (.., "list") => Ok(Shape::Collection(Box::new(Shape::Any))),
            (.., "context") => Ok(Shape::Unsupported("a context")),
            _ => {
                let mut known: Vec<&str> = self.items.keys().map(String::as_str).collect();
                known.sort_unstable();
                known.extend(BUILT_IN.iter().map(|(known, ..)| *known));
                let error = Diagnostic::error("unknown-type", format!("unknown type `{full}`"));
                Err(Box::new(error.suggest(local, known)))
            }
        }
    }

    fn item(&mut self, item: Node<'a, 'x>) -> Found<'a, 'x> {
        self.parts += 1;
        if self.parts > MAX_PARTS || self.open.len() >= MAX_DEPTH {
            let parts = names::count(MAX_PARTS, "part");
            let message = format!("this type has more than {parts}, or is over {MAX_DEPTH} deep");
            return Err(Box::new(Diagnostic::error("limit", message)));
        }
        self.open.push(item);
        let components: Result<Vec<_>, _> = children(item, "itemComponent")
            .map(|component| self.item(component).map(|shape| (name(component), shape)))
            .collect();
        let mut shape = match components? {
            components if !components.is_empty() => Shape::Structure(components),
            _ => self.named(&child(item, "typeRef").map(content).unwrap_or_default())?,
        };
        self.open.pop();
        let collection = matches!(item.attribute("isCollection"), Some("true" | "1"));
        if let Shape::Simple { allowed, .. } = &mut shape {
            // On a collection, a type constraint is about the whole list.
            let constraint = if collection { None } else { child(item, "typeConstraint") };
            allowed.splice(..0, child(item, "allowedValues").into_iter().chain(constraint));
        }
        Ok(if collection { Shape::Collection(Box::new(shape)) } else { shape })
    }
}
