//! The part of JavaScript that guards and actions may use. It is parsed, and never handed to a
//! JavaScript engine.

mod expr;
mod lexer;
mod parser;
mod value;

pub(crate) use expr::{Data, Expr, Fault, Script, Uses};
pub(crate) use parser::{Names, Role, parse};
pub(crate) use value::{Binary, Js, Unary};
