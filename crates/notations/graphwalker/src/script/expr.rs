//! A parsed script, and its plain evaluation.

use super::value::{Binary, Js, Unary};
use crate::syntax::Text;

pub(crate) struct Script {
    pub text: Text,
    pub expr: Expr,
    /// The conditions that a guard joins with `&&`, as they are written.
    pub parts: Vec<(String, Expr)>,
}

#[derive(Clone)]
pub(crate) enum Expr {
    Literal(Js),
    Variable(usize),
    /// Whether the walk stands at one of these vertices. Only goals and invariants can ask.
    At(Vec<usize>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    /// `||` if true and `&&` if false: the left value if it has that truth, and else the right.
    Shortcut(bool, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Assign(usize, Box<Expr>),
    /// `var x`, which makes `x` undefined unless it has a value.
    Declare(usize),
    /// Evaluates all, and has the value of the first.
    Sequence(Vec<Expr>),
}

/// The value of each variable that has been given one.
pub(crate) type Data = Vec<Option<Js>>;

pub(crate) enum Fault {
    Unset(usize),
    TooLong,
}

/// The variables that an expression may read, and those that it may assign.
#[derive(Default)]
pub(crate) struct Uses {
    pub read: Vec<usize>,
    pub written: Vec<usize>,
    /// Those of `read` that decide which of its parts are evaluated.
    pub tested: Vec<usize>,
}

impl Expr {
    /// The parts that are run one after the other.
    pub fn statements(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(all) => all.iter().flat_map(Self::statements).collect(),
            other => vec![other],
        }
    }

    pub fn uses(&self) -> Uses {
        let (mut uses, mut pending) = (Uses::default(), vec![(self, false)]);
        while let Some((expr, is_tested)) = pending.pop() {
            let parts = match expr {
                Self::Literal(_) | Self::At(_) => continue,
                Self::Variable(variable) => {
                    uses.read.push(*variable);
                    uses.tested.extend(is_tested.then_some(*variable));
                    continue;
                }
                Self::Declare(variable) => {
                    uses.written.push(*variable);
                    continue;
                }
                Self::Assign(variable, value) => {
                    uses.written.push(*variable);
                    std::slice::from_ref(&**value)
                }
                Self::Unary(_, operand) => std::slice::from_ref(&**operand),
                Self::Binary(_, parts) | Self::Shortcut(_, parts) => &parts[..],
                Self::If(parts) => &parts[..],
                Self::Sequence(parts) => parts,
            };
            let branches = matches!(expr, Self::If(_) | Self::Shortcut(..));
            let parts = parts.iter().enumerate();
            pending.extend(parts.map(|(index, part)| (part, is_tested || branches && index == 0)));
        }
        uses
    }

    pub fn eval(&self, data: &mut Data, at: Option<usize>) -> Result<Js, Fault> {
        Ok(match self {
            Self::Literal(value) => value.clone(),
            Self::Variable(variable) => data[*variable].clone().ok_or(Fault::Unset(*variable))?,
            Self::At(vertices) => Js::Bool(at.is_some_and(|at| vertices.contains(&at))),
            Self::Unary(operator, operand) => operand.eval(data, at)?.unary(*operator),
            Self::Binary(operator, operands) => {
                let left = operands[0].eval(data, at)?;
                left.binary(*operator, &operands[1].eval(data, at)?).ok_or(Fault::TooLong)?
            }
            Self::Shortcut(stop, operands) => match operands[0].eval(data, at)? {
                left if left.is_true() == *stop => left,
                _ => operands[1].eval(data, at)?,
            },
            Self::If(parts) => {
                let branch = if parts[0].eval(data, at)?.is_true() { 1 } else { 2 };
                parts[branch].eval(data, at)?
            }
            Self::Assign(variable, value) => {
                let value = value.eval(data, at)?;
                data[*variable].insert(value).clone()
            }
            Self::Declare(variable) => {
                data[*variable].get_or_insert(Js::Undefined);
                Js::Undefined
            }
            Self::Sequence(all) => {
                let mut first = None;
                for expr in all {
                    first.get_or_insert(expr.eval(data, at)?);
                }
                first.unwrap_or(Js::Undefined)
            }
        })
    }
}
