//! Bit-blasting: terms to a circuit. Each word is as wide as its term's bounds need, so nothing
//! overflows.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::Monitor;

use super::circuit::{Circuit, Word, bit, width};
use super::query::Objective;
use super::sat::Lit;
use super::tuning::{MAX_GATES, PUSH_DEPTH};
use crate::probe::reached;
use crate::{Node, Term, Terms};

pub struct Blaster {
    pub circuit: Circuit,
    words: FxHashMap<Term, Word>,
    /// The terms in `words`, operands first.
    order: Vec<Term>,
    thresholds: FxHashMap<Term, BTreeMap<i128, Lit>>,
    equalities: FxHashMap<(Term, i128), Lit>,
    /// If there is such a set, a term outside it is taken for a free variable.
    encoded: Option<FxHashSet<Term>>,
}

impl Blaster {
    pub fn new(monitor: Monitor) -> Self {
        Self {
            circuit: Circuit::new(monitor),
            words: FxHashMap::default(),
            order: Vec::new(),
            thresholds: FxHashMap::default(),
            equalities: FxHashMap::default(),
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
        let mut pending: Vec<Term> = roots.collect();
        let mut missing = FxHashSet::default();
        while let Some(term) = pending.pop() {
            if !self.words.contains_key(&term) && missing.insert(term) && self.is_encoded(term) {
                pending.extend(terms.operands(term));
            }
        }
        let mut missing: Vec<Term> = missing.into_iter().collect();
        missing.sort_unstable();
        for term in missing {
            if self.circuit.sat.size() > MAX_GATES {
                return false;
            }
            let word = self.build(terms, term);
            self.words.insert(term, word);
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
            Node::Eq(a, b) => match (terms.as_constant(a), terms.as_constant(b)) {
                (Some(value), _) => vec![self.equals(terms, b, value, PUSH_DEPTH), no],
                (_, Some(value)) => vec![self.equals(terms, a, value, PUSH_DEPTH), no],
                _ => vec![self.circuit.equal(&self.words[&a], &self.words[&b]), no],
            },
            Node::Le(a, b) => match (terms.as_constant(a), terms.as_constant(b)) {
                (Some(limit), _) => vec![!self.at_most(terms, b, limit - 1, PUSH_DEPTH), no],
                (_, Some(limit)) => vec![self.at_most(terms, a, limit, PUSH_DEPTH), no],
                _ => vec![self.circuit.at_most(&self.words[&a], &self.words[&b]), no],
            },
            Node::Ite(condition, a, b) => {
                let condition = self.truth(condition);
                self.circuit.select(condition, &self.words[&a], &self.words[&b], size)
            }
            Node::Sum(constant, ref parts) => {
                parts.iter().fold(self.circuit.constant(constant), |total, (factor, a)| {
                    self.circuit.add_multiple(total, *factor, &self.words[a], size)
                })
            }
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
        // Chained, a term's thresholds propagate as intervals do, with no bit decided.
        let all = self.thresholds.entry(term).or_default();
        if let Some((_, &tighter)) = all.range(..limit).next_back() {
            self.circuit.sat.clause(&[!tighter, lit]);
        }
        if let Some((_, &looser)) = all.range(limit..).next() {
            self.circuit.sat.clause(&[!lit, looser]);
        }
        all.insert(limit, lit);
        lit
    }

    fn equals(&mut self, terms: &Terms, term: Term, value: i128, depth: usize) -> Lit {
        let (low, high) = terms.bounds(term);
        if value < low || high < value || low == high {
            return self.circuit.truth(value == low);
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
