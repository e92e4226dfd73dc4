//! Running scripts on terms instead of values.

use indexmap::IndexMap;
use specwalk_logic::{Term, Terms, Var};

use crate::model::Variable;
use crate::script::{Binary, Expr, Js, Script, Unary};
use crate::syntax::Text;

#[derive(Clone)]
pub(super) enum Symbolic {
    Flag(Term),
    Integer(Term),
    /// Values, each with the condition under which it is the one.
    Cases(Vec<(Term, Js)>),
    Opaque(Opaque),
}

/// A value that the engine cannot follow: the script that makes it, and what that does.
#[derive(Clone)]
pub(super) struct Opaque(pub Text, pub &'static str);

type Condition = Result<Term, Opaque>;

/// The largest integer that may be written.
pub(super) const LARGEST: i64 = 10_000_000_000_000;
const MAX_CASES: usize = 4096;
/// What terms can hold.
const MAX_MAGNITUDE: i128 = 1 << 100;

pub(super) fn integer(value: &Js) -> Option<i64> {
    let Js::Number(number) = *value else { return None };
    (number.fract() == 0.0 && number.abs() <= LARGEST as f64).then_some(number as i64)
}

pub(crate) fn is_among(
    terms: &mut Terms,
    term: Term,
    values: impl IntoIterator<Item = usize>,
) -> Term {
    let cases = values.into_iter().map(|value| {
        let value = terms.constant(value as i64);
        terms.eq(term, value)
    });
    let cases: Vec<Term> = cases.collect();
    terms.or(cases)
}

impl Symbolic {
    pub fn constant(value: &Js) -> Self {
        Self::Cases(vec![(Term::TRUE, value.clone())])
    }

    pub fn cases(&self, terms: &mut Terms) -> Option<Vec<(Term, Js)>> {
        let mut cases = match *self {
            Self::Flag(flag) => vec![(terms.not(flag), Js::Bool(false)), (flag, Js::Bool(true))],
            Self::Cases(ref cases) => cases.clone(),
            _ => return None,
        };
        cases.retain(|(when, _)| *when != Term::FALSE);
        Some(cases)
    }

    /// The term, if every value is a whole number.
    pub fn integer(&self, terms: &mut Terms) -> Option<Term> {
        match *self {
            Self::Integer(term) => Some(term),
            _ => Self::pick(&self.cases(terms)?, integer, terms),
        }
    }

    pub fn pick(
        cases: &[(Term, Js)],
        code: impl Fn(&Js) -> Option<i64>,
        terms: &mut Terms,
    ) -> Option<Term> {
        let mut picked = None;
        for (when, value) in cases {
            let coded = terms.constant(code(value)?);
            picked = Some(picked.map_or(coded, |rest| terms.ite(*when, coded, rest)));
        }
        Some(picked.unwrap_or(Term::FALSE))
    }

    fn merged(cases: Vec<(Term, Js)>, terms: &mut Terms) -> Self {
        let mut merged: Vec<(Term, Js)> = Vec::new();
        for (when, value) in cases.into_iter().filter(|(when, _)| *when != Term::FALSE) {
            match merged.iter_mut().find(|(_, other)| other.is_same(&value)) {
                Some((known, _)) => *known = terms.or([*known, when]),
                None => merged.push((when, value)),
            }
        }
        match merged[..] {
            [(_, ref only)] => Self::constant(only),
            [(flag, Js::Bool(true)), (_, Js::Bool(false))]
            | [(_, Js::Bool(false)), (flag, Js::Bool(true))] => Self::Flag(flag),
            _ => Self::Cases(merged),
        }
    }
}

/// A variable's value, and whether it has been given one.
#[derive(Clone)]
pub(super) struct Slot {
    pub value: Symbolic,
    pub is_set: Term,
}

/// One hop's scripts being run.
pub(super) struct Execution<'a> {
    terms: &'a mut Terms,
    before: &'a [Slot],
    vertex: Term,
    script: Option<&'a Text>,
    /// When the expression at hand is evaluated at all.
    path: Condition,
    /// With the script that last assigned each.
    pub written: IndexMap<usize, (Slot, Option<&'a Text>)>,
    /// When a variable is read that has no value.
    pub fault: Condition,
}

impl<'a> Execution<'a> {
    pub fn new(terms: &'a mut Terms, before: &'a [Slot], vertex: Term) -> Self {
        let (path, fault) = (Ok(Term::TRUE), Ok(Term::FALSE));
        Self { terms, before, vertex, script: None, path, written: IndexMap::new(), fault }
    }

    /// Runs `statement`, a part of `script`.
    pub fn run(&mut self, script: &'a Script, statement: &Expr) {
        self.script = Some(&script.text);
        self.eval(statement);
    }

    /// Lets the test set variables. Each has a choice: 0 to keep its value, or one of its
    /// `test_values`, counted from 1.
    pub fn set(&mut self, variables: &'a [Variable], choices: &[(usize, Var)]) {
        for &(variable, choice) in choices {
            self.script = Some(&variables[variable].first);
            for (value, number) in variables[variable].test_values.iter().zip(1..) {
                let choice = self.terms.var(choice);
                let chosen = is_among(self.terms, choice, [number]);
                self.assign(variable, Symbolic::constant(value), &Ok(chosen));
            }
        }
    }

    /// Whether `expr`, a part of `script`, holds.
    pub fn holds(&mut self, script: &'a Script, expr: &Expr) -> Condition {
        self.script = Some(&script.text);
        let value = self.eval(expr);
        self.truth(&value)
    }

    fn eval(&mut self, expr: &Expr) -> Symbolic {
        match expr {
            Expr::Literal(value) => Symbolic::constant(value),
            Expr::Variable(variable) => {
                let Slot { value, is_set } = self.slot(*variable);
                if is_set != Term::TRUE {
                    let unset = self.terms.not(is_set);
                    let here = self.path.clone().map(|path| self.terms.and([path, unset]));
                    self.fault = self.fault.clone().and_then(|old| Ok(self.terms.or([old, here?])));
                }
                value
            }
            Expr::At(vertices) => {
                Symbolic::Flag(is_among(self.terms, self.vertex, vertices.iter().copied()))
            }
            Expr::Unary(operator, operand) => self.unary(*operator, operand),
            Expr::Binary(operator, operands) => {
                let [left, right] = [0, 1].map(|side| self.eval(&operands[side]));
                self.binary(*operator, &left, &right)
            }
            Expr::Shortcut(stop, operands) => {
                let left = self.eval(&operands[0]);
                let goes_on = self.truth(&left).map(|truth| self.terms.literal(truth, !stop));
                match (left, self.under(&goes_on, &operands[1])) {
                    (Symbolic::Flag(a), Symbolic::Flag(b)) if *stop => {
                        Symbolic::Flag(self.terms.or([a, b]))
                    }
                    (Symbolic::Flag(a), Symbolic::Flag(b)) => {
                        Symbolic::Flag(self.terms.and([a, b]))
                    }
                    (left, right) => self.choose(&goes_on, right, left),
                }
            }
            Expr::If(parts) => {
                let value = self.eval(&parts[0]);
                let holds = self.truth(&value);
                let fails = holds.clone().map(|holds| self.terms.not(holds));
                let (then, otherwise) =
                    (self.under(&holds, &parts[1]), self.under(&fails, &parts[2]));
                self.choose(&holds, then, otherwise)
            }
            Expr::Assign(variable, value) => {
                let value = self.eval(value);
                self.assign(*variable, value.clone(), &self.path.clone());
                value
            }
            Expr::Declare(variable) => {
                let is_set = self.slot(*variable).is_set;
                let unset = self.terms.not(is_set);
                let when = self.path.clone().map(|path| self.terms.and([path, unset]));
                self.assign(*variable, Symbolic::constant(&Js::Undefined), &when);
                Symbolic::constant(&Js::Undefined)
            }
            Expr::Sequence(all) => {
                let values: Vec<Symbolic> = all.iter().map(|expr| self.eval(expr)).collect();
                values.into_iter().next().unwrap_or_else(|| Symbolic::constant(&Js::Undefined))
            }
        }
    }

    fn slot(&self, variable: usize) -> Slot {
        self.written.get(&variable).map_or(&self.before[variable], |(slot, _)| slot).clone()
    }

    fn assign(&mut self, variable: usize, value: Symbolic, when: &Condition) {
        let old = self.slot(variable);
        let is_set = match when {
            Ok(when) => self.terms.or([old.is_set, *when]),
            Err(_) if old.is_set == Term::TRUE => Term::TRUE,
            Err(why) => {
                self.fault = Err(why.clone());
                old.is_set
            }
        };
        let slot = Slot { value: self.choose(when, value, old.value), is_set };
        self.written.insert(variable, (slot, self.script));
    }

    fn under(&mut self, condition: &Condition, expr: &Expr) -> Symbolic {
        let inner =
            self.path.clone().and_then(|path| Ok(self.terms.and([path, condition.clone()?])));
        let outer = std::mem::replace(&mut self.path, inner);
        let value = self.eval(expr);
        self.path = outer;
        value
    }

    fn truth(&mut self, value: &Symbolic) -> Condition {
        match value {
            Symbolic::Flag(flag) => Ok(*flag),
            Symbolic::Integer(term) => Ok(self.terms.ne(*term, Term::FALSE)),
            Symbolic::Cases(cases) => {
                Ok(self.terms.or(cases.iter().filter(|case| case.1.is_true()).map(|case| case.0)))
            }
            Symbolic::Opaque(why) => Err(why.clone()),
        }
    }

    fn choose(&mut self, condition: &Condition, then: Symbolic, otherwise: Symbolic) -> Symbolic {
        let condition = match *condition {
            Ok(Term::TRUE) => return then,
            Ok(Term::FALSE) => return otherwise,
            Ok(condition) => condition,
            Err(ref why) => return Symbolic::Opaque(why.clone()),
        };
        let terms = &mut *self.terms;
        if let (Some(a), Some(b)) = (then.cases(terms), otherwise.cases(terms))
            && a.len() + b.len() <= MAX_CASES
        {
            let sides = [(a, condition), (b, terms.not(condition))];
            let all = sides
                .into_iter()
                .flat_map(|(cases, side)| cases.into_iter().map(move |case| (side, case)));
            let all = all.map(|(side, (when, value))| (terms.and([side, when]), value)).collect();
            return Symbolic::merged(all, terms);
        }
        match then.integer(terms).zip(otherwise.integer(terms)) {
            Some((a, b)) => Symbolic::Integer(terms.ite(condition, a, b)),
            None => self.opaque(&[&then, &otherwise], "mixes whole numbers with other values"),
        }
    }

    fn unary(&mut self, operator: Unary, operand: &Expr) -> Symbolic {
        let value = match (operator, operand) {
            (Unary::Floor | Unary::Ceil, Expr::Binary(Binary::Div, operands)) => {
                let [left, right] = [0, 1].map(|side| self.eval(&operands[side]));
                self.rounded_quotient(operator, &left, &right)
                    .unwrap_or_else(|| self.binary(Binary::Div, &left, &right))
            }
            _ => self.eval(operand),
        };
        let terms = &mut *self.terms;
        match (value, operator) {
            (Symbolic::Flag(flag), Unary::Not) => Symbolic::Flag(terms.not(flag)),
            (Symbolic::Integer(term), Unary::Not) => Symbolic::Flag(terms.eq(term, Term::FALSE)),
            (Symbolic::Integer(term), Unary::Minus) => {
                Symbolic::Integer(terms.sum(0, [(-1, term)]))
            }
            (Symbolic::Integer(term), Unary::Abs) => Symbolic::Integer(terms.abs(term)),
            (value, _) => {
                let Some(cases) = value.cases(terms) else { return value };
                let cases = cases.into_iter().map(|(when, value)| (when, value.unary(operator)));
                Symbolic::merged(cases.collect(), terms)
            }
        }
    }

    /// `Math.floor(a / b)` or `Math.ceil(a / b)`, for whole numbers and a positive `b`.
    fn rounded_quotient(
        &mut self,
        rounding: Unary,
        a: &Symbolic,
        b: &Symbolic,
    ) -> Option<Symbolic> {
        let terms = &mut *self.terms;
        let (a, b) = (a.integer(terms)?, b.integer(terms).filter(|&b| terms.bounds(b).0 > 0)?);
        let (quotient, rest) = (terms.div(a, b), terms.rem(a, b));
        let correction = match rounding {
            Unary::Floor => (-1, terms.lt(rest, Term::FALSE)),
            _ => (1, terms.lt(Term::FALSE, rest)),
        };
        Some(Symbolic::Integer(terms.sum(0, [(1, quotient), correction])))
    }

    fn binary(&mut self, operator: Binary, left: &Symbolic, right: &Symbolic) -> Symbolic {
        let terms = &mut *self.terms;
        if let Some((a, b)) = left.cases(terms).zip(right.cases(terms)) {
            let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
            let all =
                pairs.map(|(a, b)| Some((terms.and([a.0, b.0]), a.1.binary(operator, &b.1)?)));
            return match (a.len() * b.len() <= MAX_CASES).then(|| all.collect()).flatten() {
                Some(all) => Symbolic::merged(all, terms),
                None => self.opaque(&[], "makes too many different values"),
            };
        }
        let Some((a, b)) = left.integer(terms).zip(right.integer(terms)) else {
            return self.opaque(&[left, right], "mixes a whole number that varies with another kind of value, or with one over 10^13");
        };
        let (least, most) = terms.bounds(b);
        let [x, y] = [terms.bounds(a), (least, most)].map(|(low, high)| low.abs().max(high.abs()));
        let size = if operator == Binary::Mul { x.saturating_mul(y) } else { x + y };
        match operator {
            _ if size >= MAX_MAGNITUDE => {
                self.opaque(&[], "multiplies too many numbers that have no bound")
            }
            Binary::Add => Symbolic::Integer(terms.add(a, b)),
            Binary::Sub => Symbolic::Integer(terms.sub(a, b)),
            Binary::Mul => Symbolic::Integer(terms.mul(a, b)),
            Binary::Rem if least > 0 || most < 0 => Symbolic::Integer(terms.rem(a, b)),
            Binary::Rem => self.opaque(&[], "takes a remainder by what may be zero"),
            Binary::Div => self.opaque(&[], "divides, which may leave a fraction"),
            Binary::Min => Symbolic::Integer(terms.min(a, b)),
            Binary::Max => Symbolic::Integer(terms.max(a, b)),
            Binary::Less => Symbolic::Flag(terms.lt(a, b)),
            Binary::AtMost => Symbolic::Flag(terms.le(a, b)),
            Binary::Greater => Symbolic::Flag(terms.lt(b, a)),
            Binary::AtLeast => Symbolic::Flag(terms.le(b, a)),
            Binary::Equal | Binary::Identical => Symbolic::Flag(terms.eq(a, b)),
        }
    }

    /// An operand that is opaque already has the better reason.
    fn opaque(&self, operands: &[&Symbolic], cause: &'static str) -> Symbolic {
        let earlier = operands.iter().find(|operand| matches!(operand, Symbolic::Opaque(_)));
        let fresh =
            || Symbolic::Opaque(Opaque(self.script.expect("a script is running").clone(), cause));
        earlier.map_or_else(fresh, |&earlier| earlier.clone())
    }
}
