//! The values that an input may have.

use std::cmp::Ordering;

use specwalk_core::Value;
use specwalk_core::names::tidy;

use crate::expr::{Condition, Expr, Tests};
use crate::value::{Datum, Kind, Type};

#[derive(Clone)]
pub struct Domain {
    pub kind: Kind,
    pub whole: bool,
    pub allowed: Vec<Tests>,
    /// That of its items, if it is a list.
    pub items: Option<Box<Domain>>,
    /// Those of its components, if it is a structure within a list.
    pub fields: Vec<(String, Domain)>,
}

impl Domain {
    pub fn of(kind: Kind) -> Self {
        Self { kind, whole: false, allowed: Vec::new(), items: None, fields: Vec::new() }
    }

    pub fn list(items: Self) -> Self {
        Self { items: Some(Box::new(items)), ..Self::of(Kind::Compound) }
    }

    pub fn structure(fields: Vec<(String, Self)>) -> Self {
        Self { fields, ..Self::of(Kind::Compound) }
    }

    pub fn to_type(&self) -> Type {
        let field = |(name, domain): &(String, Self)| (name.clone(), domain.to_type());
        match (&self.items, self.kind) {
            (Some(items), _) => items.to_type().listed(),
            (None, Kind::Compound) if self.fields.is_empty() => Type::Any,
            (None, Kind::Compound) => Type::Context(self.fields.iter().map(field).collect()),
            (None, kind) => Type::Simple(kind),
        }
    }

    pub fn name(&self) -> String {
        match &self.items {
            Some(items) if items.to_type() != Type::Any => format!("list of {}", items.name()),
            _ if self.whole => "whole number".to_owned(),
            _ => self.to_type().to_string(),
        }
    }

    /// The constants of its allowed values.
    pub fn constants(&self) -> impl Iterator<Item = &Datum> {
        self.allowed.iter().flat_map(Tests::endpoints).filter_map(Expr::constant)
    }

    /// Whether it plainly has only whole numbers between `-most` and `most`.
    pub fn is_whole_within(&self, most: i128) -> bool {
        let bounds = |condition: &Condition, beyond: Ordering| {
            let amount = condition.constant().and_then(Datum::amount);
            amount.is_some_and(|amount| amount.abs() < most) && !condition.relation.allows(beyond)
        };
        let is_closed = |ends: &[Condition]| {
            let sides = [Ordering::Less, Ordering::Greater];
            sides.into_iter().all(|side| ends.iter().any(|end| bounds(end, side)))
        };
        let limits = |tests: &Tests| {
            let mut each = tests.alternatives.iter().map(|ends| &tests.conditions[ends.clone()]);
            !tests.negated && !tests.conditions.is_empty() && each.all(is_closed)
        };
        self.kind == Kind::Number && self.whole && self.allowed.iter().any(limits)
    }

    /// The value that a test's JSON stands for, if it is of this type. It need not be allowed.
    pub fn read(&self, value: &Value) -> Option<Datum> {
        match (value, &self.items) {
            (Value::Null, _) => Some(Datum::Null),
            (Value::Array(all), Some(items)) => {
                all.iter().map(|item| items.read(item)).collect::<Option<_>>().map(Datum::List)
            }
            (Value::Object(entries), None) if !self.fields.is_empty() => {
                let entry = |(key, value): (&String, _)| {
                    let key = tidy(key);
                    let read = match self.fields.iter().find(|(name, _)| *name == key) {
                        Some((_, domain)) => domain.read(value),
                        None => Datum::from_value(Kind::Compound, value),
                    };
                    Some((key, read?))
                };
                entries.iter().map(entry).collect::<Option<_>>().map(Datum::Context)
            }
            (_, None) if self.fields.is_empty() => Datum::from_value(self.kind, value)
                .filter(|read| !self.whole || read.amount().is_none_or(|n| n.is_integer())),
            _ => None,
        }
    }
}
