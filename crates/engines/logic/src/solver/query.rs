//! What a query optimises, and what it answers.

use specwalk_core::Limit;

use crate::term::{Term, Terms, Var};

#[derive(Clone, Debug)]
pub enum Answer {
    /// The exact evaluator has confirmed that these values meet every constraint.
    Sat(Assignment),
    /// These assumptions cannot hold together with the assertions. Not all of them need be
    /// needed: see [`minimal_core`](crate::Solver::minimal_core).
    Unsat(Vec<Term>),
    /// Nothing is known.
    Unknown(Limit),
}

/// A value for every variable.
#[derive(Clone, Debug)]
pub struct Assignment {
    values: Vec<i64>,
    chosen: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    Minimize(Term),
    Maximize(Term),
    /// This value if it is possible, and otherwise any.
    Prefer(Term, i128),
}

impl Assignment {
    /// A variable that the answer does not rest on has its lowest value.
    pub fn value(&self, var: Var) -> i64 {
        self.values[var.0 as usize]
    }

    /// `None` for a variable that the answer does not rest on, which may have any value.
    pub fn get(&self, var: Var) -> Option<i64> {
        self.chosen[var.0 as usize].then(|| self.value(var))
    }

    pub fn eval(&self, terms: &Terms, term: Term) -> i128 {
        terms.eval(term, |var| self.value(var))
    }

    /// The values of several terms, whose shared parts are evaluated once.
    pub fn eval_all(&self, terms: &Terms, roots: &[Term]) -> Vec<i128> {
        terms.eval_all(roots, |var| self.value(var))
    }

    pub(super) fn lowest(terms: &Terms) -> Self {
        let values: Vec<i64> = terms.variables().iter().map(|variable| variable.low).collect();
        Self { chosen: vec![false; values.len()], values }
    }

    /// `value` is within the variable's range, so it fits.
    pub(crate) fn set(&mut self, var: Var, value: i128) {
        self.values[var.0 as usize] = value as i64;
        self.chosen[var.0 as usize] = true;
    }
}

impl Objective {
    pub fn term(self) -> Term {
        match self {
            Self::Minimize(term) | Self::Maximize(term) | Self::Prefer(term, _) => term,
        }
    }
}
