//! Data types. A user-defined type is the core type that it is based on.

use super::{ClassId, EnumerationId, Schema, ScopeId, StructureId};

/// The most elements that one array may have. One assignment to a far index makes them all.
pub const MAX_ELEMENTS: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Boolean,
    /// Timestamps too.
    Integer,
    Real,
    String,
    UniqueId,
    Date,
    Timer,
    Event,
    Component,
    Enumeration(EnumerationId),
    Structure(StructureId),
    /// Of any class if it names none.
    Instance(Option<ClassId>),
    Set(Option<ClassId>),
    /// With its declared length, which is 0 if it grows as needed.
    Array(Box<Type>, usize),
    /// What only native code knows, and what an expression with an error has.
    Any,
}

pub struct Enumeration {
    pub name: String,
    pub scope: ScopeId,
    pub enumerators: Vec<String>,
}

pub struct Structure {
    pub name: String,
    pub members: Vec<Field>,
}

/// A parameter, or a member of a structure.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub by_reference: bool,
}

impl Type {
    /// The types that every BridgePoint model has.
    pub fn core(name: &str) -> Option<Self> {
        Some(match name {
            "void" => Self::Void,
            "boolean" => Self::Boolean,
            "integer" | "timestamp" => Self::Integer,
            "real" => Self::Real,
            "string" | "state<State_Model>" => Self::String,
            "unique_id" => Self::UniqueId,
            "date" => Self::Date,
            "inst_ref<Timer>" | "timer" => Self::Timer,
            "inst<Event>" => Self::Event,
            "component_ref" => Self::Component,
            "inst_ref<Object>" => Self::Instance(None),
            "inst_ref_set<Object>" => Self::Set(None),
            "same_as<Base_Attribute>" | "inst<Mapping>" | "inst_ref<Mapping>" => Self::Any,
            _ => return None,
        })
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer | Self::Real | Self::UniqueId)
    }

    /// Whether a value of type `other` can be assigned to this type, or compared with it.
    pub fn accepts(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Void, _) | (_, Self::Void) => false,
            (Self::Instance(a), Self::Instance(b)) | (Self::Set(a), Self::Set(b)) => {
                a.is_none() || b.is_none() || a == b
            }
            (Self::Array(a, _), Self::Array(b, _)) => a.accepts(b),
            _ => self == other || self.is_number() && other.is_number(),
        }
    }
}

impl Schema {
    pub fn type_name(&self, ty: &Type) -> String {
        let class = |class: &Option<ClassId>| class.map_or("any class", |id| &self[id].key_letters);
        match ty {
            Type::Void => "void".into(),
            Type::Boolean => "boolean".into(),
            Type::Integer => "integer".into(),
            Type::Real => "real".into(),
            Type::String => "string".into(),
            Type::UniqueId => "unique_id".into(),
            Type::Date => "date".into(),
            Type::Timer => "timer".into(),
            Type::Event => "event".into(),
            Type::Component => "component_ref".into(),
            Type::Enumeration(id) => self[*id].name.clone(),
            Type::Structure(id) => self[*id].name.clone(),
            Type::Instance(of) => format!("instance of {}", class(of)),
            Type::Set(of) => format!("set of {}", class(of)),
            Type::Array(element, _) => format!("sequence of {}", self.type_name(element)),
            Type::Any => "any".into(),
        }
    }
}
