//! Declarations in the textual syntax, as written. They form one flat list, since a definition may
//! stand in another file than what contains it.

use crate::model::{ScopeId, Span};
pub use crate::syntax::token::Token as Name;

pub struct Declaration<'a> {
    /// The package, component, class, port, interface or entity that it stands in.
    pub owner: ScopeId,
    pub name: Name<'a>,
    /// Each mark's name and first argument.
    pub marks: Vec<(&'a str, Option<Name<'a>>)>,
    pub item: Item<'a>,
}

impl<'a> Declaration<'a> {
    pub fn is_marked(&self, mark: &str) -> bool {
        self.marks.iter().any(|(name, _)| *name == mark)
    }

    pub fn mark(&self, mark: &str) -> Option<&'a str> {
        self.marks.iter().find(|(name, _)| *name == mark)?.1.map(|value| value.text)
    }
}

/// `A::B::name`.
#[derive(Clone)]
pub struct Path<'a> {
    pub within: Vec<&'a str>,
    pub name: Name<'a>,
}

pub enum Item<'a> {
    /// `class Order;`, whose definition is elsewhere. It holds the keyword.
    Announced(&'a str),
    PackageReference(Path<'a>),
    ComponentReference(Path<'a>),
    ImportedClass(Path<'a>),
    Package,
    Class,
    Interface,
    Entity,
    Port {
        provided: bool,
        interface: Option<Path<'a>>,
    },
    Satisfaction([Path<'a>; 2]),
    Enumeration(Vec<&'a str>),
    Structure(Vec<Parameter<'a>>),
    Alias(TypeName<'a>),
    Constant {
        ty: TypeName<'a>,
        value: &'a str,
    },
    Function(Signature<'a>),
    Bridge(Signature<'a>),
    Operation {
        signature: Signature<'a>,
        class_based: bool,
        deferred: Option<Name<'a>>,
    },
    Message {
        signature: Signature<'a>,
        to_provider: bool,
    },
    Attribute {
        ty: TypeName<'a>,
        kind: AttributeForm<'a>,
    },
    Association {
        halves: [Half<'a>; 2],
        link: Option<(Name<'a>, bool)>,
    },
    Subtypes {
        supertype: Name<'a>,
        subtypes: Vec<Name<'a>>,
    },
    State {
        class_based: bool,
        body: Option<Span>,
    },
    Event {
        class_based: bool,
        parameters: Vec<Parameter<'a>>,
    },
    /// Each row is a state and then its cells.
    Matrix {
        class_based: bool,
        events: Vec<Path<'a>>,
        rows: Vec<Vec<Name<'a>>>,
    },
    Transition {
        class_based: bool,
        event: Path<'a>,
        to: Name<'a>,
        body: Option<Span>,
    },
}

pub struct Signature<'a> {
    pub parameters: Vec<Parameter<'a>>,
    pub returns: Option<TypeName<'a>>,
    pub body: Option<Span>,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    pub ty: TypeName<'a>,
    pub by_reference: bool,
}

pub struct TypeName<'a> {
    /// Outermost first; 0 where a sequence has no bound.
    pub lengths: Vec<usize>,
    pub form: TypeForm,
    pub path: Path<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeForm {
    Named,
    Instance,
    Set,
}

pub enum AttributeForm<'a> {
    Stored(&'a str),
    Unique,
    Derived(Option<Span>),
    /// Each is `R1.phrase.Class.attribute`, of which the middle may be left out.
    Referential(Vec<Vec<Name<'a>>>),
}

/// `Order conditionally 'is placed by' one Customer`.
pub struct Half<'a> {
    pub from: Name<'a>,
    pub conditional: bool,
    pub phrase: &'a str,
    pub many: bool,
    pub to: Name<'a>,
}
