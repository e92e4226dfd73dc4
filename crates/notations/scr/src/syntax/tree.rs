//! The syntax tree of a file, with the place of each part.

use std::ops::Range;

use specwalk_logic::Relation;

pub type Span = Range<usize>;

#[derive(Default)]
pub struct File {
    pub types: Vec<(Name, TypeSyntax)>,
    pub constants: Vec<(Name, Option<TypeSyntax>, Ast)>,
    pub variables: Vec<Declaration>,
    pub definitions: Vec<Definition>,
    pub tables: Vec<Grid>,
    pub assumptions: Vec<Claim>,
    pub invariants: Vec<Claim>,
    /// Whether any number of inputs may change in a step.
    pub simultaneous: bool,
    /// The input in which `DUR` counts.
    pub clock: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Monitored,
    Controlled,
    Term,
    Mode,
}

pub struct Declaration {
    pub role: Role,
    pub name: Name,
    pub ty: Option<TypeSyntax>,
    /// Its initial value or, if that reads variables, its definition.
    pub value: Option<Ast>,
    pub tags: Vec<String>,
}

#[derive(Clone)]
pub enum TypeSyntax {
    Named(Name),
    Values(Vec<Name>, Span),
    Range { low: Ast, high: Ast, step: Option<Box<Ast>> },
}

#[derive(Clone)]
pub struct Definition {
    pub name: Name,
    pub value: Ast,
    pub tags: Vec<String>,
}

pub struct Claim {
    pub name: Option<Name>,
    pub condition: Ast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    Transitions,
    Events,
    Conditions,
    /// `term Ready = ...`.
    Definition,
}

/// A pipe table. What its cells mean depends on names, so they are still text.
pub struct Grid {
    pub kind: TableKind,
    pub name: Name,
    /// The header first. All have as many cells as it has.
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    pub span: Span,
    pub cells: Vec<Span>,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Ast {
    pub node: Node,
    pub span: Span,
    pub(super) height: usize,
}

#[derive(Clone, Debug)]
pub enum Node {
    Truth(bool),
    Number(String),
    Name(String),
    Primed(String),
    Inmode,
    Event(Edge, Box<Ast>),
    When(Box<Ast>, Box<Ast>),
    Not(Box<Ast>),
    And(Vec<Ast>),
    Or(Vec<Ast>),
    Implies(Box<Ast>, Box<Ast>),
    /// `a <= x < b` has three operands and two relations.
    Compare(Vec<Ast>, Vec<Relation>),
    /// The operand, and then the values that it may have.
    In(Vec<Ast>),
    Negate(Box<Ast>),
    Arithmetic(Operator, Box<Ast>, Box<Ast>),
    Call(Name, Vec<Ast>),
    If(Box<[Ast; 3]>),
    /// Its operand in the new state, in the old, or as a name with no mark is read. Only a mutant
    /// has one, and the operand may come from elsewhere in the file.
    Read {
        is_new: Option<bool>,
        operand: Box<Ast>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Rises,
    Falls,
    Changes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Node {
    /// The `c` of `DUR(c)`.
    pub fn duration_of(&self) -> Option<&Ast> {
        match self {
            Self::Call(name, all) if name.text.eq_ignore_ascii_case("dur") && all.len() == 1 => {
                all.first()
            }
            _ => None,
        }
    }
}

impl Ast {
    pub fn operands(&self) -> Vec<&Self> {
        match &self.node {
            Node::Truth(_) | Node::Number(_) | Node::Name(_) | Node::Primed(_) | Node::Inmode => {
                Vec::new()
            }
            Node::Event(_, a) | Node::Not(a) | Node::Negate(a) | Node::Read { operand: a, .. } => {
                vec![a]
            }
            Node::When(a, b) | Node::Implies(a, b) | Node::Arithmetic(_, a, b) => vec![a, b],
            Node::And(all)
            | Node::Or(all)
            | Node::Compare(all, _)
            | Node::In(all)
            | Node::Call(_, all) => all.iter().collect(),
            Node::If(all) => all.iter().collect(),
        }
    }

    /// One that the marks of a table stand for. It has no text, only a place.
    pub fn unwritten(node: Node, at: usize) -> Self {
        Self { node, span: at..at, height: 0 }
    }

    /// Another expression in its place.
    pub fn with(&self, node: Node) -> Self {
        Self { node, span: self.span.clone(), height: self.height }
    }

    /// With another expression for one of its [`operands`](Self::operands).
    pub fn with_operand(&self, at: usize, operand: Self) -> Self {
        let mut node = self.node.clone();
        match &mut node {
            Node::Truth(_) | Node::Number(_) | Node::Name(_) | Node::Primed(_) | Node::Inmode => {}
            Node::Event(_, a) | Node::Not(a) | Node::Negate(a) | Node::Read { operand: a, .. } => {
                **a = operand;
            }
            Node::When(a, b) | Node::Implies(a, b) | Node::Arithmetic(_, a, b) => {
                **(if at == 0 { a } else { b }) = operand;
            }
            Node::And(all)
            | Node::Or(all)
            | Node::Compare(all, _)
            | Node::In(all)
            | Node::Call(_, all) => all[at] = operand,
            Node::If(all) => all[at] = operand,
        }
        self.with(node)
    }

    /// The first part, itself included, that passes `test`.
    pub fn find(&self, test: &dyn Fn(&Node) -> bool) -> Option<&Self> {
        if test(&self.node) {
            return Some(self);
        }
        self.operands().into_iter().find_map(|operand| operand.find(test))
    }

    pub fn has(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        self.find(test).is_some()
    }

    pub fn has_event(&self) -> bool {
        self.has(&|node| matches!(node, Node::Event(..)))
    }

    /// The names that it uses, in order.
    pub fn names(&self) -> Vec<&str> {
        match &self.node {
            Node::Name(name) | Node::Primed(name) => vec![name],
            _ => self.operands().into_iter().flat_map(Self::names).collect(),
        }
    }
}

/// The tags in `REQ-1, REQ-2`.
pub fn tags(text: &str) -> Vec<String> {
    let tags = text.split([',', ';']).map(|tag| tag.trim().trim_matches(['[', ']', '`']).trim());
    tags.filter(|tag| !tag.is_empty() && *tag != "-").map(String::from).collect()
}

/// Text on one line, with single spaces and no Markdown code marks.
pub fn plain(text: &str) -> String {
    specwalk_core::names::tidy(&text.replace('`', ""))
}
