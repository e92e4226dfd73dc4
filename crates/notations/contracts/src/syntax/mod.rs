//! The text of a model, as a tree. Names are not yet resolved.

mod expression;
mod lexer;
mod parser;

pub(crate) use parser::{parse_expression, parse_file};

use crate::contracts::{Arithmetic, Comparison, Quantifier};

pub(crate) type Span = std::ops::Range<usize>;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Default)]
pub(crate) struct File {
    /// Each entity, and its type.
    pub entities: Vec<(Name, Name)>,
    /// In the order written, since each may use those before it.
    pub declarations: Vec<Declaration>,
    pub initial: Vec<Expr>,
    pub use_cases: Vec<UseCase>,
    pub invariants: Vec<Expr>,
}

pub(crate) enum Declaration {
    Constant(Name, Expr),
    Type(Name, Domain),
    Variable { name: Name, parameters: Vec<Name>, domain: Domain, initial: Option<Expr> },
}

#[derive(Clone, Debug)]
pub(crate) enum Domain {
    Named(Name),
    Range(Box<Expr>, Box<Expr>),
    Enumeration(Vec<Name>),
}

pub(crate) struct UseCase {
    pub name: Name,
    pub parameters: Vec<(Name, Domain)>,
    pub tags: Vec<String>,
    pub pre: Option<Expr>,
    pub post: Option<Expr>,
    pub returns: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number(i64),
    Name(String),
    Call(Name, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    Quantified(Quantifier, Vec<(Name, Domain)>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
}
