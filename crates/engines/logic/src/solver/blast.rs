//! Bit-blasting: terms to a circuit. Each word is as wide as its term's bounds need, so nothing
//! overflows.

mod linear;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::Monitor;

use self::linear::{Form, FormCircuit};
use super::circuit::{Circuit, Word, bit, width};
use super::query::Objective;
use super::sat::Lit;
use super::tuning::{MAX_GATES, PUSH_DEPTH, SPLIT_DEPTH};
use crate::probe::reached;
use crate::{Node, Term, Terms};

pub struct Blaster {
    pub circuit: Circuit,
    words: FxHashMap<Term, Word>,
    /// The terms in `words`, and the sums that are only compared, operands first.
    order: Vec<Term>,
    thresholds: FxHashMap<Term, BTreeMap<i128, Lit>>,
    equalities: FxHashMap<(Term, i128), Lit>,
    forms: FxHashMap<Form, FormCircuit>,
    /// If there is such a set, a term outside it is taken for a free variable.
    encoded: Option<FxHashSet<Term>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Comparison {
    Equal,
    AtMost,
}

impl Blaster {
    pub fn new(monitor: Monitor) -> Self {
        Self {
            circuit: Circuit::new(monitor),
            words: FxHashMap::default(),
            order: Vec::new(),
            thresholds: FxHashMap::default(),
            equalities: FxHashMap::default(),
            forms: FxHashMap::default(),
            encoded: None,
        }
    }

    /// A circuit that allows all that the terms do, and more: it knows only the `encoded` ones.
    pub fn relaxed(monitor: Monitor, encoded: FxHashSet<Term>) -> Self {
        Self { encoded: Some(encoded), ..Self::new(monitor) }
    }

    fn is_encoded(&self, term: Term) -> bool {
        self.encoded.as_ref().is_none_or(|encoded| encoded.contains(&term))
    }

    /// Builds what `roots` need. False if that takes too many gates.
    pub fn add(&mut self, terms: &Terms, roots: impl Iterator<Item = Term>) -> bool {
        // Each with whether it needs a word. A sum that is only compared does not.
        let mut pending: Vec<(Term, bool)> = roots.map(|root| (root, true)).collect();
        let mut missing = FxHashMap::default();
        while let Some((term, needs_word)) = pending.pop() {
            if self.words.contains_key(&term) {
                continue;
            }
            let is_new = !missing.contains_key(&term);
            *missing.entry(term).or_default() |= needs_word;
            if is_new && self.is_encoded(term) {
                let compares = matches!(terms.node(term), Node::Eq(..) | Node::Le(..));
                terms.each_operand(term, |a| {
                    pending.push((a, !(compares && self.is_sum(terms, a))))
                });
            }
        }
        let mut missing: Vec<(Term, bool)> = missing.into_iter().collect();
        missing.sort_unstable();
        for (term, needs_word) in missing {
            if self.circuit.sat.size() > MAX_GATES {
                return false;
            }
            if needs_word {
                let word = self.build(terms, term);
                self.words.insert(term, word);
            }
            self.order.push(term);
        }
        true
    }

    pub fn order(&self) -> &[Term] {
        &self.order
    }

    /// Holds where the term is not zero.
    pub fn truth(&mut self, term: Term) -> Lit {
        match self.words[&term][..] {
            [lit, sign] if sign == !self.circuit.yes => lit,
            ref word => self.circuit.or(word.iter().copied()),
        }
    }

    /// The term's value in the last solution.
    pub fn value(&self, term: Term) -> i128 {
        let mut bits = self.words[&term].iter().rev().map(|&lit| self.circuit.sat.value(lit));
        let sign = -i128::from(bits.next() == Some(true));
        bits.fold(sign, |value, bit| 2 * value + i128::from(bit))
    }

    /// Those of all the terms that have a word.
    pub fn values(&self) -> impl Iterator<Item = (Term, i128)> {
        self.words.keys().map(|&term| (term, self.value(term)))
    }

    /// Finds the best solution, or the assumptions that rule one out. `None` if it gave up.
    pub fn best(
        &mut self,
        assumptions: &[Term],
        objectives: &[Objective],
        conflicts: u64,
    ) -> Option<Result<(), Vec<Term>>> {
        let assumed: Vec<_> = assumptions.iter().map(|&term| self.truth(term)).collect();
        let preferences: Vec<_> = objectives.iter().flat_map(|&o| self.preferences(o)).collect();
        let sat = &mut self.circuit.sat;
        if sat.best(&assumed, &preferences, conflicts)? {
            return Some(Ok(()));
        }
        let blamed = assumptions.iter().zip(assumed).filter(|&(_, lit)| sat.blames(lit));
        Some(Err(blamed.map(|(&term, _)| term).collect()))
    }

    /// The bits that an objective would like, the weightiest first.
    fn preferences(&self, objective: Objective) -> impl Iterator<Item = Lit> + use<> {
        let word = &self.words[&objective.term()];
        let top = word.len() - 1;
        let wanted = match objective {
            Objective::Minimize(_) => -1 << top,
            Objective::Maximize(_) => !(-1 << top),
            Objective::Prefer(_, value) => value,
        };
        let open = word.iter().enumerate().filter(|(_, lit)| lit.var() != self.circuit.yes.var());
        let preferences = open.map(|(i, &lit)| if wanted >> i & 1 == 1 { lit } else { !lit });
        preferences.collect::<Word>().into_iter().rev()
    }

    fn build(&mut self, terms: &Terms, term: Term) -> Word {
        let (low, high) = terms.bounds(term);
        let size = width(low).max(width(high));
        let no = !self.circuit.yes;
        let word = match *terms.node(term) {
            Node::Const(value) => self.circuit.constant(value),
            Node::Var(_) => self.variable(low, high, size),
            _ if !self.is_encoded(term) => self.variable(low, high, size),
            Node::Not(a) => vec![!self.truth(a), no],
            Node::And(ref all) => {
                let all: Word = all.iter().map(|&a| self.truth(a)).collect();
                vec![self.circuit.and(all), no]
            }
            Node::Or(ref all) => {
                let all: Word = all.iter().map(|&a| self.truth(a)).collect();
                vec![self.circuit.or(all), no]
            }
            Node::Eq(a, b) => vec![self.compare(terms, (a, Comparison::Equal, b), SPLIT_DEPTH), no],
            Node::Le(a, b) => {
                vec![self.compare(terms, (a, Comparison::AtMost, b), SPLIT_DEPTH), no]
            }
            Node::Ite(condition, a, b) => {
                let condition = self.truth(condition);
                self.circuit.select(condition, &self.words[&a], &self.words[&b], size)
            }
            Node::Sum(..) => self.sum(terms, term, size),
            Node::Mul(a, b) => self.circuit.multiply(&self.words[&a], &self.words[&b], size),
            Node::Div(a, b) => self.circuit.divide(&self.words[&a], &self.words[&b]).0,
            Node::Rem(a, b) => self.circuit.divide(&self.words[&a], &self.words[&b]).1,
        };
        let mut word: Word = (0..size).map(|i| bit(&word, i)).collect();
        if low >= 0 || high < 0 {
            word[size - 1] = self.circuit.truth(high < 0);
        }
        word
    }

    /// A choice between sums is taken apart, `depth` levels deep, so that each can cancel out.
    fn compare(
        &mut self,
        terms: &Terms,
        (a, how, b): (Term, Comparison, Term),
        depth: usize,
    ) -> Lit {
        match (terms.as_constant(a), how, terms.as_constant(b)) {
            (Some(value), Comparison::Equal, _) => return self.equals(terms, b, value, PUSH_DEPTH),
            (_, Comparison::Equal, Some(value)) => return self.equals(terms, a, value, PUSH_DEPTH),
            (Some(limit), ..) => return !self.at_most(terms, b, limit - 1, PUSH_DEPTH),
            (.., Some(limit)) => return self.at_most(terms, a, limit, PUSH_DEPTH),
            _ => {}
        }
        for side in [a, b].into_iter().filter(|&side| depth > 0 && self.is_encoded(side)) {
            if let Node::Ite(condition, then, otherwise) = *terms.node(side)
                && (self.is_sum(terms, then) || self.is_sum(terms, otherwise))
            {
                reached("choice of sums compared");
                let [then, otherwise] = [then, otherwise].map(|branch| {
                    let sides = if side == a { (branch, how, b) } else { (a, how, branch) };
                    self.compare(terms, sides, depth - 1)
                });
                let condition = self.truth(condition);
                return self.circuit.ite(condition, then, otherwise);
            }
        }
        if self.is_sum(terms, a) || self.is_sum(terms, b) {
            return self.compare_sum(terms, &[(1, a), (-1, b)], how, 0);
        }
        match how {
            Comparison::Equal => self.circuit.equal(&self.words[&a], &self.words[&b]),
            Comparison::AtMost => self.circuit.at_most(&self.words[&a], &self.words[&b]),
        }
    }

    fn is_sum(&self, terms: &Terms, term: Term) -> bool {
        matches!(terms.node(term), Node::Sum(..)) && self.is_encoded(term)
    }

    fn variable(&mut self, low: i128, high: i128, size: usize) -> Word {
        let circuit = &mut self.circuit;
        let mut word: Word = (1..size).map(|_| circuit.sat.fresh()).collect();
        word.push(if low >= 0 || high < 0 { circuit.truth(high < 0) } else { circuit.sat.fresh() });
        for within in
            [circuit.at_most_constant(&word, high), !circuit.at_most_constant(&word, low - 1)]
        {
            circuit.sat.clause(&[within]);
        }
        word
    }

    fn at_most(&mut self, terms: &Terms, term: Term, limit: i128, depth: usize) -> Lit {
        let (low, high) = terms.bounds(term);
        if limit < low || high <= limit {
            return self.circuit.truth(high <= limit);
        }
        if self.is_sum(terms, term) {
            return self.compare_sum(terms, &[(1, term)], Comparison::AtMost, limit);
        }
        if let Some(&known) = self.thresholds.get(&term).and_then(|all| all.get(&limit)) {
            reached("threshold reused");
            return known;
        }
        let lit = match *terms.node(term) {
            Node::Ite(condition, a, b) if depth > 0 && self.is_encoded(term) => {
                let [a, b] = [a, b].map(|branch| self.at_most(terms, branch, limit, depth - 1));
                let condition = self.truth(condition);
                self.circuit.ite(condition, a, b)
            }
            _ => self.circuit.at_most_constant(&self.words[&term], limit),
        };
        chain(&mut self.circuit, self.thresholds.entry(term).or_default(), limit, lit);
        lit
    }

    fn equals(&mut self, terms: &Terms, term: Term, value: i128, depth: usize) -> Lit {
        let (low, high) = terms.bounds(term);
        if value < low || high < value || low == high {
            return self.circuit.truth(value == low);
        }
        if self.is_sum(terms, term) {
            return self.compare_sum(terms, &[(1, term)], Comparison::Equal, value);
        }
        if let Some(&known) = self.equalities.get(&(term, value)) {
            reached("equality reused");
            return known;
        }
        let lit = match *terms.node(term) {
            Node::Ite(condition, a, b) if depth > 0 && self.is_encoded(term) => {
                let [a, b] = [a, b].map(|branch| self.equals(terms, branch, value, depth - 1));
                let condition = self.truth(condition);
                self.circuit.ite(condition, a, b)
            }
            _ => self.circuit.equal(&self.words[&term], &self.circuit.constant(value)),
        };
        self.equalities.insert((term, value), lit);
        lit
    }
}

/// Adds a threshold to a number's others. Chained, they propagate as intervals do, with no bit decided.
fn chain(circuit: &mut Circuit, all: &mut BTreeMap<i128, Lit>, limit: i128, lit: Lit) {
    if let Some((_, &tighter)) = all.range(..limit).next_back() {
        circuit.sat.clause(&[!tighter, lit]);
    }
    if let Some((_, &looser)) = all.range(limit..).next() {
        circuit.sat.clause(&[!lit, looser]);
    }
    all.insert(limit, lit);
}
