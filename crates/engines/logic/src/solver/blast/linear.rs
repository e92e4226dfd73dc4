//! Sums in a circuit. SAT is very slow to find out that two adders agree, so sums that differ only
//! by a constant and a factor share one: `100x - 100y + 5` and `y - x` are both made of `x - y`.

use std::collections::BTreeMap;

use super::{Blaster, Comparison, chain};
use crate::decimal::gcd;
use crate::probe::reached;
use crate::solver::circuit::{Word, width};
use crate::solver::sat::Lit;
use crate::solver::tuning::PUSH_DEPTH;
use crate::{Node, Term, Terms};

/// Multiples of terms, in the order of those. The factors share no divisor, and the first is positive.
pub type Form = Vec<(i128, Term)>;

pub struct FormCircuit {
    word: Word,
    thresholds: BTreeMap<i128, Lit>,
}

/// `constant + scale * form`.
struct Linear {
    constant: i128,
    scale: i128,
    form: Form,
}

impl Blaster {
    pub(super) fn sum(&mut self, terms: &Terms, sum: Term, size: usize) -> Word {
        let Linear { constant, scale, form } = self.linear(terms, &[(1, sum)]);
        let (word, constant) =
            (self.form(terms, &form).word.clone(), self.circuit.constant(constant));
        self.circuit.add_multiple(constant, scale, &word, size)
    }

    /// Compares a sum of multiples of terms with `limit`.
    pub(super) fn compare_sum(
        &mut self,
        terms: &Terms,
        parts: &[(i128, Term)],
        how: Comparison,
        limit: i128,
    ) -> Lit {
        let Linear { constant, scale, form } = self.linear(terms, parts);
        let room = limit - constant;
        match how {
            Comparison::Equal if form.is_empty() => self.circuit.truth(room == 0),
            Comparison::AtMost if form.is_empty() => self.circuit.truth(room >= 0),
            Comparison::Equal if room % scale != 0 => self.circuit.truth(false),
            Comparison::Equal => self.form_equals(terms, &form, room / scale),
            Comparison::AtMost if scale > 0 => {
                self.form_at_most(terms, &form, room.div_euclid(scale))
            }
            Comparison::AtMost => !self.form_at_most(terms, &form, -room.div_euclid(-scale) - 1),
        }
    }

    fn linear(&self, terms: &Terms, parts: &[(i128, Term)]) -> Linear {
        let (mut constant, mut factors) = (0, BTreeMap::<Term, i128>::new());
        for &(sign, term) in parts {
            match terms.node(term) {
                Node::Sum(offset, inner) if self.is_encoded(term) => {
                    constant += sign * offset;
                    inner
                        .iter()
                        .for_each(|&(factor, a)| *factors.entry(a).or_default() += sign * factor);
                }
                _ => *factors.entry(term).or_default() += sign,
            }
        }
        factors.retain(|_, factor| *factor != 0);
        let sign = factors.values().next().map_or(1, |first| first.signum());
        let scale =
            sign * factors.values().fold(0, |common, factor| gcd(common, factor.abs())).max(1);
        let form = factors.into_iter().map(|(term, factor)| (factor / scale, term)).collect();
        Linear { constant, scale, form }
    }

    fn form(&mut self, terms: &Terms, form: &Form) -> &mut FormCircuit {
        if !self.forms.contains_key(form) {
            let ends = |&(factor, term): &(i128, Term)| {
                let (low, high) = terms.bounds(term);
                (factor * low).abs().max((factor * high).abs())
            };
            let size = width(form.iter().map(ends).fold(0, i128::saturating_add));
            let word = form.iter().fold(self.circuit.constant(0), |total, (factor, term)| {
                self.circuit.add_multiple(total, *factor, &self.words[term], size)
            });
            self.forms.insert(form.clone(), FormCircuit { word, thresholds: BTreeMap::new() });
        }
        self.forms.get_mut(form).expect("it was just added")
    }

    fn form_at_most(&mut self, terms: &Terms, form: &Form, limit: i128) -> Lit {
        if let [(1, only)] = form[..] {
            return self.at_most(terms, only, limit, PUSH_DEPTH);
        }
        if let Some(&known) = self.form(terms, form).thresholds.get(&limit) {
            reached("threshold of a sum reused");
            return known;
        }
        let FormCircuit { word, thresholds } = self.forms.get_mut(form).expect("it was just built");
        let lit = self.circuit.at_most_constant(word, limit);
        chain(&mut self.circuit, thresholds, limit, lit);
        lit
    }

    /// Where a sum is at a value, its thresholds on both sides know that, and so do its bits.
    fn form_equals(&mut self, terms: &Terms, form: &Form, value: i128) -> Lit {
        if let [(1, only)] = form[..] {
            return self.equals(terms, only, value, PUSH_DEPTH);
        }
        let within =
            [self.form_at_most(terms, form, value), !self.form_at_most(terms, form, value - 1)];
        let by_thresholds = self.circuit.and(within);
        let by_bits = self.circuit.equal(&self.forms[form].word, &self.circuit.constant(value));
        self.circuit.sat.clause(&[!by_thresholds, by_bits]);
        self.circuit.sat.clause(&[by_thresholds, !by_bits]);
        by_bits
    }
}
