//! Terms over a tree's parameters, for every notation's constraints.

use specwalk_covering::Pick;
use specwalk_logic::{Term, Terms, Var};

use crate::outline::Outline;

pub struct Formulas<'a> {
    pub outline: &'a Outline,
    /// Variable `n` is the index of parameter `n`'s value.
    pub terms: Terms,
}

impl<'a> Formulas<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut terms = Terms::default();
        for parameter in &outline.parameters {
            terms.declare(&parameter.name, 0, parameter.size() as i64 - 1);
        }
        Self { outline, terms }
    }

    pub fn is(&mut self, (parameter, value): Pick) -> Term {
        self.such(parameter, |other| other == value as usize)
    }

    /// That the parameter applies, and has one of the values for which `holds` does.
    pub fn such(&mut self, parameter: u16, holds: impl Fn(usize) -> bool) -> Term {
        let count = self.outline.parameter(parameter).values.len();
        let held: Vec<usize> = (0..count).filter(|&value| holds(value)).collect();
        let terms = &mut self.terms;
        let var = terms.var(Var(parameter.into()));
        let run = |run: &[usize]| {
            let [low, high] = [run[0], run[run.len() - 1]].map(|end| terms.constant(end as i64));
            if low == high {
                return terms.eq(var, low);
            }
            let both = [terms.le(low, var), terms.le(var, high)];
            terms.and(both)
        };
        let runs: Vec<Term> = held.chunk_by(|a, b| a + 1 == *b).map(run).collect();
        terms.or(runs)
    }

    pub fn applies(&mut self, parameter: u16) -> Term {
        self.such(parameter, |_| true)
    }

    /// That a test picks a class or something below it.
    pub fn picks(&mut self, node: usize) -> Term {
        let node = &self.outline.nodes[node];
        self.such(node.parameter, |value| node.values.contains(&(value as u16)))
    }

    pub fn is_fault(&mut self, parameter: u16) -> Term {
        let values = &self.outline.parameter(parameter).values;
        self.such(parameter, |value| values[value].fault)
    }

    /// For each parameter, that its value is a fault.
    pub fn faults(&mut self) -> Vec<Term> {
        self.outline.inputs().map(|parameter| self.is_fault(parameter)).collect()
    }

    pub fn has_fault(&mut self) -> Term {
        let faults = self.faults();
        self.terms.or(faults)
    }

    pub fn table(&mut self, parameter: u16, numbers: &[i128]) -> Term {
        table(&mut self.terms, Var(parameter.into()), numbers, 0)
    }
}

/// The number that a variable's value picks from a list, whose first is for the value `first`.
pub fn table(terms: &mut Terms, var: Var, numbers: &[i128], first: usize) -> Term {
    let index = terms.var(var);
    let step = numbers.get(1).map_or(0, |second| second - numbers[0]);
    if numbers.windows(2).all(|pair| pair[1] - pair[0] == step) {
        return terms.sum(numbers[0] - step * first as i128, [(step, index)]);
    }
    let (low, high) = numbers.split_at(numbers.len() / 2);
    let middle = terms.constant((first + low.len()) as i64);
    let is_low = terms.lt(index, middle);
    let (low, high) = (table(terms, var, low, first), table(terms, var, high, first + low.len()));
    terms.ite(is_low, low, high)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    pub fn term(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        match self {
            Self::Equal => terms.eq(a, b),
            Self::Unequal => terms.ne(a, b),
            Self::Less => terms.lt(a, b),
            Self::AtMost => terms.le(a, b),
            Self::Greater => terms.lt(b, a),
            Self::AtLeast => terms.le(b, a),
        }
    }

    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

/// Numbers for two lists of keys that compare as the keys do.
pub fn ranks<K: PartialOrd>(lists: [&[K]; 2]) -> [Vec<i128>; 2] {
    let mut all: Vec<&K> = lists.iter().flat_map(|list| list.iter()).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    all.dedup();
    lists.map(|list| list.iter().map(|key| all.partition_point(|k| *k < key) as i128).collect())
}
