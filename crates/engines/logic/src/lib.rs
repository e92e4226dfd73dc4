//! The logic engine: expressions over Booleans and ranged integers, truth assignments, MC/DC and
//! the solver. It knows no notation's syntax.

#[cfg(test)]
mod brute_force;
pub mod decimal;
pub mod decision;
mod houdini;
pub mod ic3;
pub mod mcdc;
pub mod paths;
mod probe;
mod relation;
pub mod rows;
mod solver;
mod term;

pub use houdini::Houdini;
pub use relation::{Relation, Side};
pub use solver::{Answer, Assignment, Method, Objective, Solver};
pub use term::{Node, Term, Terms, Var, Variable};
