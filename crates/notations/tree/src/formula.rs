//! Expressions as the solver's terms. Variable `n` is the index of parameter `n`'s value.
//!
//! Each parameter with ranges has a further variable. For the solver that is its number. For
//! covering arrays it is the index of one of its class's points.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use num_rational::Ratio;
use specwalk_logic::{Node, Relation, Term, Terms, Var};

use crate::expression::{Expression, Id, QUOTIENT};
use crate::outline::ranges::{Interval, Scale};
use crate::outline::{Outline, only};

/// For each parameter with ranges and each of its classes, the numbers that an array may take.
pub type Points = BTreeMap<u16, Vec<Vec<i64>>>;

/// Lists the expressions that a reader finds, and encodes each.
pub struct Formulas<'a> {
    pub outline: &'a Outline,
    pub terms: Terms,
    pub expressions: Vec<Expression>,
    /// For each expression.
    pub encodings: Vec<Encoding>,
    /// The model's comparisons that read a range's number, as they are written.
    pub comparisons: BTreeMap<Id, String>,
    /// `None` if the variables are the numbers themselves.
    pub points: Option<&'a Points>,
}

/// A condition is two terms, since it may be neither true nor false. A number is a fraction, whose
/// denominator is above zero wherever it is defined.
#[derive(Clone, Copy)]
pub enum Encoding {
    Truth { yes: Term, no: Term },
    Number { numerator: Term, denominator: Term, defined: Term },
}

impl<'a> Formulas<'a> {
    pub fn new(outline: &'a Outline, points: Option<&'a Points>) -> Self {
        let mut terms = Terms::default();
        for parameter in &outline.parameters {
            terms.declare(&parameter.name, 0, parameter.size() as i64 - 1);
        }
        for (parameter, scale) in outline.scales() {
            let all = || scale.intervals.iter().flatten().map(|interval| &interval.numbers);
            let (low, high) = match points {
                // One past the last point stands for no number.
                Some(points) => (None, points[&parameter].iter().map(|of| of.len() as i64).max()),
                None => (all().map(|of| *of.start()).min(), all().map(|of| *of.end()).max()),
            };
            let name = format!("{}'s number", outline.parameter(parameter).name);
            terms.declare(name, low.unwrap_or(0), high.unwrap_or(0));
        }
        let (expressions, encodings, comparisons) = Default::default();
        Self { outline, terms, expressions, encodings, comparisons, points }
    }

    /// That each further variable fits the class that its parameter has.
    pub fn ties(&mut self) -> Vec<Term> {
        let mut ties = Vec::new();
        for (parameter, scale) in self.outline.scales() {
            let terms = &mut self.terms;
            let [class, number] = [parameter, scale.column].map(|n| terms.var(Var(n.into())));
            let none = terms.variable(Var(scale.column.into())).high;
            for value in 0..self.outline.parameter(parameter).size() {
                let (low, high) = match (scale.interval(value as u16), self.points) {
                    (Some(Interval { numbers, .. }), None) => (*numbers.start(), *numbers.end()),
                    (Some(_), Some(points)) => (0, points[&parameter][value].len() as i64 - 1),
                    (None, _) => (none, none),
                };
                let [value, low, high] = [value as i64, low, high].map(|n| terms.constant(n));
                let within = [terms.le(low, number), terms.le(number, high)];
                let (is_chosen, within) = (terms.eq(class, value), terms.and(within));
                ties.push(terms.implies(is_chosen, within));
            }
        }
        ties
    }

    /// An expression and all that it is made of, operands first.
    pub fn cone(&self, root: Id) -> BTreeSet<Id> {
        let (mut cone, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if cone.insert(id) {
                pending.extend(self.expressions[id].clone().operands_mut().iter().map(|id| **id));
            }
        }
        cone
    }

    /// A copy of `root` that has `new` wherever it had `old`.
    pub fn replace(&mut self, root: Id, old: Id, new: Id) -> Id {
        let mut copies = HashMap::from([(old, new)]);
        for id in self.cone(root) {
            let (mut copy, mut differs) = (self.expressions[id].clone(), false);
            for operand in copy.operands_mut() {
                if let Some(&replacement) = copies.get(operand) {
                    (*operand, differs) = (replacement, true);
                }
            }
            if differs {
                copies.insert(id, self.add(copy));
            }
        }
        *copies.get(&root).unwrap_or(&root)
    }

    /// The one parameter whose numbers an expression reads.
    pub fn only_parameter(&self, root: Id) -> Option<u16> {
        only(self.cone(root).into_iter().filter_map(|id| match self.expressions[id] {
            Expression::Amount(parameter) | Expression::Table(parameter, ..) => Some(parameter),
            _ => None,
        }))
    }

    /// The number of a parameter with ranges. It is listed once, so that it is replaced as one.
    pub fn amount(&mut self, parameter: u16) -> Id {
        let is_it = |known: &Expression| matches!(*known, Expression::Amount(p) if p == parameter);
        let known = self.expressions.iter().position(is_it);
        known.unwrap_or_else(|| self.add(Expression::Amount(parameter)))
    }

    /// That a comparison is true, which is not listed.
    pub fn comparison_term(&mut self, a: Id, relation: Relation, b: Id) -> Term {
        let [a, b, _] = self.align(a, b);
        let terms = &mut self.terms;
        if self.points.is_some() || !self.outline.has_ranges() {
            return relation.term(terms, a, b);
        }
        // A boundary compares a sum both as it is and one step on. With the constants moved out,
        // those are one term, and the solver need not find out that two adders agree.
        let difference = terms.sub(a, b);
        let Node::Sum(constant, parts) = terms.node(difference).clone() else {
            return relation.term(terms, a, b);
        };
        let (sum, limit) = (terms.sum(0, parts), terms.constant(-constant));
        relation.term(terms, sum, limit)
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
            Expression::Round(id, unit) => return self.round(id, unit),
            Expression::Amount(p) => {
                let scale = self.outline.parameter(p).scale.as_ref().expect("readers check types");
                let (numerator, denominator) =
                    (self.steps(p, scale), self.terms.constant(scale.unit));
                let defined = self.such(p, |value| scale.intervals[value].is_some());
                return Encoding::Number { numerator, denominator, defined };
            }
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

    /// A parameter's number, in the steps of its scale.
    fn steps(&mut self, parameter: u16, scale: &Scale) -> Term {
        let (terms, column) = (&mut self.terms, Var(scale.column.into()));
        let Some(points) = self.points else { return terms.var(column) };
        let (class, size) = (terms.var(Var(parameter.into())), terms.variable(column).high + 1);
        let mut steps = Term::FALSE;
        for (value, points) in (0i64..).zip(&points[&parameter]).filter(|(_, of)| !of.is_empty()) {
            let padded = points.iter().cycle().take(size as usize).map(|&point| point.into());
            let (point, value) =
                (table(terms, column, &Vec::from_iter(padded), 0), terms.constant(value));
            let is_chosen = terms.eq(class, value);
            steps = terms.ite(is_chosen, point, steps);
        }
        steps
    }

    fn round(&mut self, number: Id, unit: i128) -> Encoding {
        let ([x, x_unit, defined], terms) = (self.fraction(number), &mut self.terms);
        // Division drops the fraction, so half a step is first added on the side away from zero.
        let (positive, negated) = (terms.le(Term::FALSE, x), terms.sum(0, [(-1, x_unit)]));
        let half = terms.ite(positive, x_unit, negated);
        let (dividend, divisor) =
            (terms.sum(0, [(2 * unit, x), (1, half)]), terms.sum(0, [(2, x_unit)]));
        let (numerator, denominator) = (terms.div(dividend, divisor), terms.constant(unit));
        Encoding::Number { numerator, denominator, defined }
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
        // The least common one keeps a long sum of prices small.
        let [a_factor, b_factor] = match [a_unit, b_unit].map(|unit| self.terms.as_constant(unit)) {
            [Some(x @ 1..), Some(y @ 1..)] => {
                let ratio = Ratio::new(y, x);
                [*ratio.numer(), *ratio.denom()].map(|factor| self.terms.constant(factor))
            }
            _ => [b_unit, a_unit],
        };
        [(a, a_factor), (b, b_factor), (a_unit, a_factor)].map(|(x, y)| self.terms.mul(x, y))
    }

    fn compare(&mut self, a: Id, relation: Relation, b: Id) -> Encoding {
        let ([.., a_defined], [.., b_defined]) = (self.fraction(a), self.fraction(b));
        let (holds, terms) = (self.comparison_term(a, relation, b), &mut self.terms);
        let defined = terms.and([a_defined, b_defined]);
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
