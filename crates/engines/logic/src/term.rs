//! Expressions over Booleans and ranged integers, and their exact evaluator.
//!
//! A Boolean is an integer in `0..=1`, an enumeration is a range of integers, and a decimal is an
//! integer that counts its resolution. Notations check types; here everything is a number.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

/// An expression in a [`Terms`]. Equal expressions are one term, and a term's operands are older
/// than it, so ascending order is an order of evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub low: i64,
    pub high: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(i128),
    Var(Var),
    Not(Term),
    And(Box<[Term]>),
    Or(Box<[Term]>),
    /// If, then, else.
    Ite(Term, Term, Term),
    Eq(Term, Term),
    Le(Term, Term),
    /// A constant plus multiples of terms, in ascending order of term.
    Sum(i128, Box<[(i128, Term)]>),
    Mul(Term, Term),
    /// Rounds toward zero, as C does. `x / 0` is 0: notations ask about zero divisors themselves.
    Div(Term, Term),
    /// Has the sign of the dividend. `x rem 0` is `x`.
    Rem(Term, Term),
}

/// Holds variables and terms, and knows each term's bounds.
#[derive(Clone, Debug)]
pub struct Terms {
    variables: Vec<Variable>,
    nodes: IndexSet<Node, FxBuildHasher>,
    bounds: Vec<(i128, i128)>,
    overflowed: bool,
}

/// Keeps a product's bounds, and long sums of them, inside `i128`.
const MAX_MAGNITUDE: i128 = 1 << 100;

impl Default for Terms {
    fn default() -> Self {
        let nodes = [Node::Const(0), Node::Const(1)].into_iter().collect();
        Self { variables: Vec::new(), nodes, bounds: vec![(0, 0), (1, 1)], overflowed: false }
    }
}

impl Terms {
    pub fn declare(&mut self, name: impl Into<String>, low: i64, high: i64) -> Var {
        self.variables.push(Variable { name: name.into(), low, high });
        Var(self.variables.len() as u32 - 1)
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.0 as usize]
    }

    /// How many terms there are.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    /// No value of the term lies outside these.
    pub fn bounds(&self, term: Term) -> (i128, i128) {
        self.bounds[term.0 as usize]
    }

    pub fn as_constant(&self, term: Term) -> Option<i128> {
        let (low, high) = self.bounds(term);
        (low == high).then_some(low)
    }

    /// Whether some term could pass 2^100. Such a term is meaningless, so a notation must ask
    /// after building an expression, and refuse the model.
    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn constant(&mut self, value: impl Into<i128>) -> Term {
        let value = value.into();
        self.intern(Node::Const(value), (value, value))
    }

    pub fn var(&mut self, var: Var) -> Term {
        let &Variable { low, high, .. } = self.variable(var);
        self.intern(Node::Var(var), (low.into(), high.into()))
    }

    pub fn not(&mut self, term: Term) -> Term {
        match *self.node(term) {
            Node::Const(value) => Term((value == 0).into()),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(term), (0, 1)),
        }
    }

    /// `term` if `value`, and otherwise its negation.
    pub fn literal(&mut self, term: Term, value: bool) -> Term {
        if value { term } else { self.not(term) }
    }

    pub fn and(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(terms, Term::TRUE)
    }

    pub fn or(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(terms, Term::FALSE)
    }

    pub fn implies(&mut self, condition: Term, consequence: Term) -> Term {
        let unless = self.not(condition);
        self.or([unless, consequence])
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition == Term::TRUE || then == otherwise {
            return then;
        }
        match (condition, then, otherwise) {
            (Term::FALSE, ..) => otherwise,
            (_, Term::TRUE, Term::FALSE) => condition,
            (_, Term::FALSE, Term::TRUE) => self.not(condition),
            _ => {
                let (a, b) = (self.bounds(then), self.bounds(otherwise));
                self.intern(Node::Ite(condition, then, otherwise), (a.0.min(b.0), a.1.max(b.1)))
            }
        }
    }

    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (a.min(b), a.max(b));
        let (x, y) = (self.bounds(a), self.bounds(b));
        match a {
            _ if a == b => Term::TRUE,
            _ if x.1 < y.0 || y.1 < x.0 => Term::FALSE,
            Term::TRUE | Term::FALSE if y == (0, 1) => self.literal(b, a == Term::TRUE),
            _ => self.intern(Node::Eq(a, b), (0, 1)),
        }
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn le(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.bounds(a), self.bounds(b));
        match () {
            _ if a == b || x.1 <= y.0 => Term::TRUE,
            _ if x.0 > y.1 => Term::FALSE,
            _ => self.intern(Node::Le(a, b), (0, 1)),
        }
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let reverse = self.le(b, a);
        self.not(reverse)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.sum(0, [(1, a), (1, b)])
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.sum(0, [(1, a), (-1, b)])
    }

    /// Sums are flattened and ordered, so that a reordered sum is the same term.
    pub fn sum(&mut self, constant: i128, parts: impl IntoIterator<Item = (i128, Term)>) -> Term {
        match self.flatten_sum(constant, parts) {
            Some((Node::Sum(0, parts), _)) if matches!(*parts, [(1, _)]) => parts[0].1,
            Some((node, bounds)) => self.intern(node, bounds),
            None => self.overflow(),
        }
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(factor), _) => self.sum(0, [(factor, b)]),
            (_, Some(factor)) => self.sum(0, [(factor, a)]),
            _ => {
                let (x, y) = (self.bounds(a), self.bounds(b));
                let mut corners = [(x.0, y.0), (x.0, y.1), (x.1, y.0), (x.1, y.1)]
                    .map(|(x, y)| x.saturating_mul(y));
                corners.sort_unstable();
                self.intern(Node::Mul(a.min(b), a.max(b)), (corners[0], corners[3]))
            }
        }
    }

    pub fn div(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.bounds(a), self.bounds(b));
        if y == (1, 1) {
            return a;
        }
        // A quotient is extreme at a corner, or where the divisor is nearest to zero.
        let divisors = [y.0, y.1, -1, 0, 1].into_iter().filter(|d| (y.0..=y.1).contains(d));
        let quotients = divisors.flat_map(|d| [divide(x.0, d), divide(x.1, d)]);
        let bounds = quotients.fold((i128::MAX, i128::MIN), |(l, h), q| (l.min(q), h.max(q)));
        self.intern(Node::Div(a, b), bounds)
    }

    pub fn rem(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.bounds(a), self.bounds(b));
        if x.0 == x.1 && y.0 == y.1 {
            return self.constant(remainder(x.0, y.0));
        }
        let most = if y.0 <= 0 && 0 <= y.1 { MAX_MAGNITUDE } else { y.0.abs().max(y.1.abs()) - 1 };
        self.intern(Node::Rem(a, b), (x.0.clamp(-most, 0), x.1.clamp(0, most)))
    }

    pub fn min(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.bounds(a), self.bounds(b));
        let first = self.le(a, b);
        self.choice(first, a, b, (x.0.min(y.0), x.1.min(y.1)))
    }

    pub fn max(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.bounds(a), self.bounds(b));
        let first = self.le(b, a);
        self.choice(first, a, b, (x.0.max(y.0), x.1.max(y.1)))
    }

    pub fn abs(&mut self, term: Term) -> Term {
        let (low, high) = self.bounds(term);
        let (positive, negated) = (self.le(Term::FALSE, term), self.sum(0, [(-1, term)]));
        self.choice(positive, term, negated, (low.max(-high).max(0), high.max(-low)))
    }

    pub fn operands(&self, term: Term) -> Vec<Term> {
        let mut all = Vec::new();
        self.each_operand(term, |operand| all.push(operand));
        all
    }

    #[inline]
    pub fn each_operand(&self, term: Term, mut visit: impl FnMut(Term)) {
        match *self.node(term) {
            Node::Const(_) | Node::Var(_) => {}
            Node::Not(a) => visit(a),
            Node::And(ref all) | Node::Or(ref all) => all.iter().copied().for_each(visit),
            Node::Ite(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Node::Sum(_, ref parts) => parts.iter().for_each(|&(_, term)| visit(term)),
            Node::Eq(a, b)
            | Node::Le(a, b)
            | Node::Mul(a, b)
            | Node::Div(a, b)
            | Node::Rem(a, b) => [a, b].into_iter().for_each(visit),
        }
    }

    /// The terms that `roots` are made of, themselves included, in an order of evaluation.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<Term> = roots.into_iter().collect();
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                self.each_operand(term, |operand| pending.push(operand));
            }
        }
        let mut cone: Vec<Term> = seen.into_iter().collect();
        cone.sort_unstable();
        cone
    }

    /// The variables that `roots` read, in ascending order.
    pub fn support(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Var> {
        let read = |term| if let Node::Var(var) = *self.node(term) { Some(var) } else { None };
        let mut vars: Vec<Var> = self.cone(roots).into_iter().filter_map(read).collect();
        vars.sort_unstable();
        vars
    }

    /// The exact value of a term. Each variable's value must be within its range.
    pub fn eval(&self, term: Term, value: impl Fn(Var) -> i64) -> i128 {
        self.eval_all(&[term], value)[0]
    }

    /// The values of several terms. Shared parts are evaluated once, and those that cannot matter,
    /// such as a branch that is not taken, not at all.
    pub fn eval_all(&self, roots: &[Term], value: impl Fn(Var) -> i64) -> Vec<i128> {
        let mut known = FxHashMap::default();
        // Each with the number of its operands that are known.
        let mut pending: Vec<(Term, usize)> = roots.iter().map(|&root| (root, 0)).collect();
        while let Some((term, position)) = pending.pop() {
            match self.operand_to_eval(term, position, |operand| known[&operand]) {
                Some(operand) => {
                    pending.push((term, position + 1));
                    pending.extend((!known.contains_key(&operand)).then_some((operand, 0)));
                }
                None => {
                    let result = self.eval_node(term, &value, |operand| known[&operand]);
                    known.insert(term, result);
                }
            }
        }
        roots.iter().map(|root| known[root]).collect()
    }

    /// The operand that [`eval_node`](Self::eval_node) asks for after so many others, if any.
    fn operand_to_eval(
        &self,
        term: Term,
        position: usize,
        of: impl Fn(Term) -> i128,
    ) -> Option<Term> {
        match *self.node(term) {
            Node::Const(_) | Node::Var(_) => None,
            Node::Not(a) => (position == 0).then_some(a),
            Node::And(ref all) if position > 0 && of(all[position - 1]) == 0 => None,
            Node::Or(ref all) if position > 0 && of(all[position - 1]) != 0 => None,
            Node::And(ref all) | Node::Or(ref all) => all.get(position).copied(),
            Node::Ite(condition, ..) if position == 0 => Some(condition),
            Node::Ite(condition, a, b) => {
                (position == 1).then(|| if of(condition) != 0 { a } else { b })
            }
            Node::Sum(_, ref parts) => parts.get(position).map(|&(_, part)| part),
            Node::Eq(a, b)
            | Node::Le(a, b)
            | Node::Mul(a, b)
            | Node::Div(a, b)
            | Node::Rem(a, b) => [a, b].get(position).copied(),
        }
    }

    /// The value of a term, given the values of its operands.
    #[inline]
    pub fn eval_node(
        &self,
        term: Term,
        value: impl Fn(Var) -> i64,
        of: impl Fn(Term) -> i128,
    ) -> i128 {
        match *self.node(term) {
            Node::Const(constant) => constant,
            Node::Var(var) => value(var).into(),
            Node::Not(a) => (of(a) == 0).into(),
            Node::And(ref all) => all.iter().all(|&a| of(a) != 0).into(),
            Node::Or(ref all) => all.iter().any(|&a| of(a) != 0).into(),
            Node::Ite(a, b, c) => of(if of(a) != 0 { b } else { c }),
            Node::Eq(a, b) => (of(a) == of(b)).into(),
            Node::Le(a, b) => (of(a) <= of(b)).into(),
            Node::Sum(constant, ref parts) => {
                parts.iter().fold(constant, |sum, &(factor, a)| sum + factor * of(a))
            }
            Node::Mul(a, b) => of(a) * of(b),
            Node::Div(a, b) => divide(of(a), of(b)),
            Node::Rem(a, b) => remainder(of(a), of(b)),
        }
    }

    /// `term` with each variable that `replacement` answers for replaced, and simplified.
    pub fn substitute(&mut self, term: Term, replacement: impl Fn(Var) -> Option<Term>) -> Term {
        let mut new = FxHashMap::default();
        for part in self.cone([term]) {
            let result = match self.node(part).clone() {
                Node::Const(_) => part,
                Node::Var(var) => replacement(var).unwrap_or(part),
                node => self.rebuild(&node, &new),
            };
            new.insert(part, result);
        }
        new[&term]
    }

    /// Just `roots`, over the same variables, simplified by the values that some of those are
    /// `fixed` at. A solver for these pays nothing for the other terms.
    pub fn excerpt(&self, roots: &[Term], fixed: impl Fn(Var) -> Option<i64>) -> (Self, Vec<Term>) {
        let mut excerpt = Self { variables: self.variables.clone(), ..Self::default() };
        let mut new = FxHashMap::default();
        for part in self.cone(roots.iter().copied()) {
            let result = match self.node(part) {
                Node::Var(var) if let Some(value) = fixed(*var) => excerpt.constant(value),
                node => excerpt.rebuild(node, &new),
            };
            new.insert(part, result);
        }
        (excerpt, roots.iter().map(|root| new[root]).collect())
    }

    /// The term that is like `node`, with `new` operands.
    fn rebuild(&mut self, node: &Node, new: &FxHashMap<Term, Term>) -> Term {
        match node {
            Node::Const(value) => self.constant(*value),
            Node::Var(var) => self.var(*var),
            Node::Not(a) => self.not(new[a]),
            Node::And(all) => self.and(all.iter().map(|a| new[a])),
            Node::Or(all) => self.or(all.iter().map(|a| new[a])),
            Node::Ite(a, b, c) => self.ite(new[a], new[b], new[c]),
            Node::Eq(a, b) => self.eq(new[a], new[b]),
            Node::Le(a, b) => self.le(new[a], new[b]),
            Node::Sum(constant, parts) => {
                self.sum(*constant, parts.iter().map(|(factor, a)| (*factor, new[a])))
            }
            Node::Mul(a, b) => self.mul(new[a], new[b]),
            Node::Div(a, b) => self.div(new[a], new[b]),
            Node::Rem(a, b) => self.rem(new[a], new[b]),
        }
    }

    /// An if-then-else whose condition keeps it within tighter bounds than its branches have.
    fn choice(&mut self, condition: Term, a: Term, b: Term, bounds: (i128, i128)) -> Term {
        if a == b || self.as_constant(condition).is_some() {
            return self.ite(condition, a, b);
        }
        self.intern(Node::Ite(condition, a, b), bounds)
    }

    /// A conjunction if `unit` is true, and a disjunction if it is false.
    fn junction(&mut self, terms: impl IntoIterator<Item = Term>, unit: Term) -> Term {
        /// Wider operands stay shared, since copying them at each level takes quadratic space.
        const FLATTENED: usize = 16;
        let zero = Term(1 - unit.0);
        let mut all = Vec::new();
        for term in terms {
            match (self.node(term), unit) {
                _ if term == zero => return zero,
                _ if term == unit => {}
                (Node::And(inner), Term::TRUE) | (Node::Or(inner), Term::FALSE)
                    if inner.len() <= FLATTENED =>
                {
                    all.extend_from_slice(inner);
                }
                _ => all.push(term),
            }
        }
        all.sort_unstable();
        all.dedup();
        let opposed = |&term: &Term| match self.node(term) {
            Node::Not(inner) => all.binary_search(inner).is_ok(),
            _ => false,
        };
        match all[..] {
            [] => unit,
            [only] => only,
            _ if all.iter().any(opposed) => zero,
            _ if unit == Term::TRUE => self.intern(Node::And(all.into()), (0, 1)),
            _ => self.intern(Node::Or(all.into()), (0, 1)),
        }
    }

    /// `None` on overflow.
    fn flatten_sum(
        &self,
        mut constant: i128,
        parts: impl IntoIterator<Item = (i128, Term)>,
    ) -> Option<(Node, (i128, i128))> {
        let mut factors = std::collections::BTreeMap::<Term, i128>::new();
        for (factor, term) in parts {
            let (offset, inner) = match self.node(term) {
                Node::Const(value) => (*value, &[][..]),
                Node::Sum(offset, inner) => (*offset, &inner[..]),
                _ => (0, &[(1, term)][..]),
            };
            constant = constant.checked_add(factor.checked_mul(offset)?)?;
            for &(inner_factor, term) in inner {
                let total = factors.entry(term).or_default();
                *total = total.checked_add(factor.checked_mul(inner_factor)?)?;
            }
        }
        let parts: Box<[_]> =
            factors.into_iter().filter(|&(_, factor)| factor != 0).map(|(t, f)| (f, t)).collect();
        let mut bounds = (constant, constant);
        for &(factor, term) in &parts {
            let (low, high) = self.bounds(term);
            let (a, b) = (factor.checked_mul(low)?, factor.checked_mul(high)?);
            bounds = (bounds.0.checked_add(a.min(b))?, bounds.1.checked_add(a.max(b))?);
        }
        Some((Node::Sum(constant, parts), bounds))
    }

    fn intern(&mut self, node: Node, (low, high): (i128, i128)) -> Term {
        if low < -MAX_MAGNITUDE || high > MAX_MAGNITUDE {
            return self.overflow();
        }
        let (index, new) =
            self.nodes.insert_full(if low == high { Node::Const(low) } else { node });
        if new {
            self.bounds.push((low, high));
        }
        Term(index as u32)
    }

    fn overflow(&mut self) -> Term {
        self.overflowed = true;
        Term::FALSE
    }
}

fn divide(a: i128, b: i128) -> i128 {
    a.checked_div(b).unwrap_or(0)
}

fn remainder(a: i128, b: i128) -> i128 {
    a.checked_rem(b).unwrap_or(a)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A random term, with the value that plain arithmetic gives it.
    fn random(t: &mut Terms, rng: &mut fastrand::Rng, env: &[i64], depth: u32) -> (Term, i128) {
        if depth == 0 {
            let (index, constant) = (rng.usize(..env.len() + 1), rng.i128(-3..4));
            return match env.get(index) {
                Some(&value) => (t.var(Var(index as u32)), value.into()),
                None => (t.constant(constant), constant),
            };
        }
        let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| random(t, rng, env, depth - 1));
        let (less, equal) = (t.lt(a, b), t.eq(b, c));
        match rng.u8(..11) {
            8 => (t.min(a, b), x.min(y)),
            9 => (t.max(a, b), x.max(y)),
            10 => (t.abs(a), x.abs()),
            0 => (t.add(a, b), x + y),
            1 => (t.sub(a, b), x - y),
            2 => (t.mul(a, b), x * y),
            3 => (t.div(a, b), if y == 0 { 0 } else { x / y }),
            4 => (t.rem(a, b), if y == 0 { x } else { x % y }),
            5 => (t.ite(less, b, c), if x < y { y } else { z }),
            6 => (t.and([less, equal]), (x < y && y == z).into()),
            _ => (t.implies(less, equal), (x >= y || y == z).into()),
        }
    }

    #[test]
    fn simplification_keeps_values_within_bounds() {
        for seed in 0..3000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut terms = Terms::default();
            let env = [(-4, 5), (0, 1), (2, 7)].map(|(low, high)| {
                terms.declare("v", low, high);
                rng.i64(low..=high)
            });
            let (term, value) = random(&mut terms, &mut rng, &env, 3);
            assert_eq!(terms.eval(term, |var| env[var.0 as usize]), value, "seed {seed}");
            let (low, high) = terms.bounds(term);
            assert!((low..=high).contains(&value), "seed {seed}");
            let constants = env.map(|value| terms.constant(value));
            let folded = terms.substitute(term, |var| Some(constants[var.0 as usize]));
            assert_eq!(terms.as_constant(folded), Some(value), "seed {seed}");
        }
    }
}
