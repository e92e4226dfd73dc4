//! The syntax of S-FEEL, and of the few parts of FEEL beyond it that are read.

mod lexer;
mod parser;

use std::ops::Range;

pub use lexer::Vocabulary;
pub use parser::{expression, unary_tests};
use specwalk_core::Diagnostic;
use specwalk_logic::Relation;

use crate::arithmetic::Operator;
use crate::expr::Tests;
use crate::value::Scalar;

#[derive(Debug)]
pub struct Syntax {
    pub form: Form,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub enum Form {
    Literal(Scalar),
    /// With its dots, as in `Applicant.Age`.
    Name(String),
    Negate(Box<Syntax>),
    Arithmetic(Operator, Box<[Syntax; 2]>),
    Compare(Relation, Box<[Syntax; 2]>),
    In(Box<Syntax>, Tests<Syntax>),
    /// `or` if true settles it, and `and` if false does.
    Junction(bool, Box<[Syntax; 2]>),
    If(Box<[Syntax; 3]>),
    Call(String, Vec<Syntax>),
}

/// An error, with the part of the FEEL text that it is about.
#[derive(Debug)]
pub struct Fault(pub Box<Diagnostic>, pub Range<usize>);

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn new(code: &str, message: impl Into<String>, span: &Range<usize>) -> Self {
        Self(Box::new(Diagnostic::error(code, message)), span.clone())
    }

    /// FEEL that is valid, but beyond the subset.
    pub fn unsupported(what: &str, span: &Range<usize>) -> Self {
        Self::new("unsupported", format!("{what} is not supported"), span)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self(Box::new(self.0.help(help)), self.1)
    }
}
