//! Expressions as the solver's terms. Variable `n` is the index of parameter `n`'s value.

use std::cmp::Ordering;

use specwalk_logic::{Relation, Term, Terms, Var};

use crate::expression::{Expression, Id, QUOTIENT};
use crate::outline::Outline;

/// Lists the expressions that a reader finds, and encodes each.
pub struct Formulas<'a> {
    pub outline: &'a Outline,
    pub terms: Terms,
    pub expressions: Vec<Expression>,
    /// For each expression.
    pub encodings: Vec<Encoding>,
}

/// A condition is two terms, since it may be neither true nor false. A number is a fraction, whose
/// denominator is above zero wherever it is defined.
#[derive(Clone, Copy)]
pub enum Encoding {
    Truth { yes: Term, no: Term },
    Number { numerator: Term, denominator: Term, defined: Term },
}

impl<'a> Formulas<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut terms = Terms::default();
        for parameter in &outline.parameters {
            terms.declare(&parameter.name, 0, parameter.size() as i64 - 1);
        }
        Self { outline, terms, expressions: Vec::new(), encodings: Vec::new() }
    }

    pub fn add(&mut self, expression: Expression) -> Id {
        let encoding = self.encode(&expression);
        self.encodings.push(encoding);
        self.expressions.push(expression);
        self.expressions.len() - 1
    }

    /// That a condition is not true.
    pub fn unless(&mut self, condition: Id) -> Id {
        let is_true = self.add(Expression::IsTrue(condition));
        self.add(Expression::Not(is_true))
    }

    /// That a test picks a class or something below it, or that a classification applies.
    pub fn picks(&mut self, node: usize) -> Id {
        let node = &self.outline.nodes[node];
        self.add(Expression::Among(node.parameter, node.values.clone().collect()))
    }

    /// That the parameter has one of the values for which `holds` does.
    pub fn among(&mut self, parameter: u16, holds: impl Fn(usize) -> bool) -> Id {
        let values = 0..self.outline.parameter(parameter).values.len() as u16;
        self.add(Expression::Among(parameter, values.filter(|&v| holds(v.into())).collect()))
    }

    /// Compares two parameters by a key for each of their values.
    pub fn by_keys<K: PartialOrd>(&mut self, sides: [(u16, &[K]); 2], relation: Relation) -> Id {
        let mut all: Vec<&K> = sides.iter().flat_map(|(_, keys)| keys.iter()).collect();
        all.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        all.dedup();
        let rank = |key| Some(all.partition_point(|other| *other < key) as i128);
        let [a, b] = sides
            .map(|(p, keys)| self.add(Expression::Table(p, keys.iter().map(rank).collect(), 1)));
        self.add(Expression::Compare(a, relation, b))
    }

    /// The term for a condition having this truth value.
    pub fn term(&self, condition: Id, truth: bool) -> Term {
        let Encoding::Truth { yes, no } = self.encodings[condition] else {
            unreachable!("readers check types")
        };
        if truth { yes } else { no }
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

    /// For each parameter, that its value is a fault.
    pub fn faults(&mut self) -> Vec<Term> {
        let outline = self.outline;
        outline.inputs().map(|p| self.such(p, |v| outline.is_fault((p, v as u16)))).collect()
    }

    fn encode(&mut self, expression: &Expression) -> Encoding {
        let yes = match *expression {
            Expression::Boolean(truth) => self.terms.constant(truth),
            Expression::Among(p, ref values) => {
                self.such(p, |v| values.binary_search(&(v as u16)).is_ok())
            }
            Expression::HasFault => {
                let faults = self.faults();
                self.terms.or(faults)
            }
            Expression::IsTrue(id) => self.term(id, true),
            Expression::Agree(a, b) => self.terms.eq(self.term(a, true), self.term(b, true)),
            Expression::Equals(p, ref values) => {
                let holds = self.such(p, |value| values.contains(&(value as u16)));
                let applies = self.such(p, |_| true);
                return where_defined(&mut self.terms, applies, holds);
            }
            Expression::Not(id) => {
                return Encoding::Truth { yes: self.term(id, false), no: self.term(id, true) };
            }
            Expression::All(ref parts) | Expression::Any(ref parts) => {
                let is_all = matches!(expression, Expression::All(_));
                let [each, some] = [is_all, !is_all]
                    .map(|truth| Vec::from_iter(parts.iter().map(|&part| self.term(part, truth))));
                let (each, some) = (self.terms.and(each), self.terms.or(some));
                let (yes, no) = if is_all { (each, some) } else { (some, each) };
                return Encoding::Truth { yes, no };
            }
            Expression::Same(a, b) => {
                let [[a, not_a], [b, not_b]] =
                    [a, b].map(|id| [self.term(id, true), self.term(id, false)]);
                let terms = &mut self.terms;
                let (only_a, a_implies_b) = (terms.and([a, not_b]), terms.or([not_a, b]));
                let (only_b, b_implies_a) = (terms.and([b, not_a]), terms.or([not_b, a]));
                let yes = terms.and([a_implies_b, b_implies_a]);
                return Encoding::Truth { yes, no: terms.or([only_a, only_b]) };
            }
            Expression::Compare(a, relation, b) => return self.compare(a, relation, b),
            Expression::Arithmetic(a, operator, b) => return self.calculate(a, operator, b),
            Expression::Constant(digits, unit) => {
                let [numerator, denominator] = [digits, unit].map(|n| self.terms.constant(n));
                return Encoding::Number { numerator, denominator, defined: Term::TRUE };
            }
            Expression::Table(p, ref numbers, unit) => {
                let digits: Vec<i128> = numbers.iter().map(|number| number.unwrap_or(0)).collect();
                let numerator = table(&mut self.terms, Var(p.into()), &digits, 0);
                let (denominator, defined) =
                    (self.terms.constant(unit), self.such(p, |value| numbers[value].is_some()));
                return Encoding::Number { numerator, denominator, defined };
            }
        };
        Encoding::Truth { yes, no: self.terms.not(yes) }
    }

    /// A number's numerator and denominator, and that it is defined.
    fn fraction(&self, number: Id) -> [Term; 3] {
        let Encoding::Number { numerator, denominator, defined } = self.encodings[number] else {
            unreachable!("readers check types")
        };
        [numerator, denominator, defined]
    }

    /// Two numerators over one denominator, and that denominator.
    fn align(&mut self, a: Id, b: Id) -> [Term; 3] {
        let ([a, a_unit, _], [b, b_unit, _]) = (self.fraction(a), self.fraction(b));
        if a_unit == b_unit {
            return [a, b, a_unit];
        }
        [(a, b_unit), (b, a_unit), (a_unit, b_unit)].map(|(x, y)| self.terms.mul(x, y))
    }

    fn compare(&mut self, a: Id, relation: Relation, b: Id) -> Encoding {
        let ([.., a_defined], [.., b_defined]) = (self.fraction(a), self.fraction(b));
        let ([a, b, _], terms) = (self.align(a, b), &mut self.terms);
        let defined = terms.and([a_defined, b_defined]);
        let holds = relation.term(terms, a, b);
        where_defined(terms, defined, holds)
    }

    fn calculate(&mut self, a: Id, operator: char, b: Id) -> Encoding {
        let ([x, x_unit, x_defined], [y, y_unit, y_defined]) = (self.fraction(a), self.fraction(b));
        let divisor =
            if "+-*".contains(operator) { Term::TRUE } else { self.terms.ne(y, Term::FALSE) };
        let defined = self.terms.and([x_defined, y_defined, divisor]);
        if operator == '*' {
            let (numerator, denominator) = (self.terms.mul(x, y), self.terms.mul(x_unit, y_unit));
            return Encoding::Number { numerator, denominator, defined };
        }
        let ([a, b, unit], terms) = (self.align(a, b), &mut self.terms);
        let (numerator, denominator) = match operator {
            '+' => (terms.add(a, b), unit),
            '-' => (terms.sub(a, b), unit),
            '%' => (terms.rem(a, b), unit),
            QUOTIENT => (terms.div(a, b), terms.constant(1)),
            _ => {
                let (positive, negated) = (terms.le(Term::FALSE, b), terms.sum(0, [(-1, a)]));
                (terms.ite(positive, a, negated), terms.abs(b))
            }
        };
        Encoding::Number { numerator, denominator, defined }
    }
}

fn where_defined(terms: &mut Terms, defined: Term, holds: Term) -> Encoding {
    let fails = terms.not(holds);
    Encoding::Truth { yes: terms.and([defined, holds]), no: terms.and([defined, fails]) }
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
