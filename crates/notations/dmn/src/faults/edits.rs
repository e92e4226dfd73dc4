//! The small changes of unary tests and of expressions, each made alone.

use bigdecimal::BigDecimal;
use specwalk_logic::Relation::{self, AtLeast, AtMost, Equal, Greater, Less, Unequal};

use crate::arithmetic::Operator;
use crate::decimal::unit;
use crate::expr::{Condition, Expr, Tests};
use crate::model::Definitions;
use crate::temporal::{self, DAY};
use crate::value::{Kind, Scalar};

/// An expression with one part changed.
#[derive(Clone)]
pub struct Edit {
    pub whole: Expr,
    /// The way to that part, as positions among operands.
    pub path: Vec<usize>,
}

/// The alternatives of unary tests, each with the conditions that must all hold.
type Alternatives = Vec<Vec<Condition>>;

/// `step` is the distance between neighbouring values of the subject, if it is a quantity.
pub fn of_tests(tests: &Tests, step: Option<&BigDecimal>) -> Vec<Tests> {
    let (written, mut all) = (alternatives(tests), Vec::new());
    for (at, alternative) in written.iter().enumerate() {
        let with = |new: Alternatives| {
            assemble(tests.negated, [&written[..at], &new, &written[at + 1..]].concat())
        };
        if written.len() > 1 {
            all.push(with(Vec::new()));
        }
        for (position, condition) in alternative.iter().enumerate() {
            for wrong in of_bound(condition, step) {
                let mut changed = alternative.clone();
                changed[position] = wrong;
                all.push(with(vec![changed]));
            }
            for steps in [-1, 1] {
                let neighbour = step.and_then(|step| shifted(condition, &(step * steps)));
                match (condition.relation, neighbour) {
                    (Equal, Some(next)) => all.push(with(vec![alternative.clone(), vec![next]])),
                    (Unequal, Some(next)) => all.push(with(vec![vec![condition.clone(), next]])),
                    _ => {}
                }
            }
        }
    }
    all.push(negated(tests));
    all
}

pub fn negated(tests: &Tests) -> Tests {
    assemble(!tests.negated, alternatives(tests))
}

/// The tests with one more value in their list.
pub fn listing(tests: &Tests, value: &Scalar) -> Tests {
    let mut all = alternatives(tests);
    all.push(vec![compared(Equal, value.clone())]);
    assemble(tests.negated, all)
}

/// The tests with two neighbours in their list exchanged.
pub fn exchanged(tests: &Tests, at: usize) -> Tests {
    let mut all = alternatives(tests);
    all.swap(at, at + 1);
    assemble(tests.negated, all)
}

/// One of the tests' alternatives, alone.
pub fn alternative(tests: &Tests, at: usize) -> Tests {
    assemble(false, vec![tests.conditions[tests.alternatives[at].clone()].to_vec()])
}

/// A bound that is off by one either way, and one that holds or fails at its edge alone. Their tests
/// lie on the edge, just off it, and further in and out.
fn of_bound(condition: &Condition, step: Option<&BigDecimal>) -> Vec<Condition> {
    let Some(toggled) = toggled(condition.relation) else { return Vec::new() };
    let is_closed = matches!(condition.relation, AtMost | AtLeast);
    let as_ = |relation, condition: &Condition| Condition { relation, ..condition.clone() };
    let (at_edge, across) = if is_closed { (Equal, Unequal) } else { (Unequal, Equal) };
    let mut all = vec![as_(toggled, condition), as_(at_edge, condition)];
    let Some(step) = step else { return all };
    let across_edge =
        if matches!(condition.relation, AtMost | Greater) { step.clone() } else { -step };
    if let Some(moved) = shifted(condition, &across_edge) {
        all.extend([as_(across, &moved), moved]);
    }
    // Whole numbers never touch such a bound, so opening or closing it changes nothing.
    let amount = condition.endpoint.constant().and_then(Scalar::amount);
    if step.is_integer() && amount.is_some_and(|amount| !amount.is_integer()) {
        all.extend(shifted(condition, &-across_edge));
    }
    all
}

/// Open for closed, and closed for open.
fn toggled(relation: Relation) -> Option<Relation> {
    match relation {
        Less => Some(AtMost),
        AtMost => Some(Less),
        Greater => Some(AtLeast),
        AtLeast => Some(Greater),
        Equal | Unequal => None,
    }
}

fn shifted(condition: &Condition, by: &BigDecimal) -> Option<Condition> {
    Some(compared(condition.relation, plus(condition.endpoint.constant()?, by)?))
}

fn plus(value: &Scalar, by: &BigDecimal) -> Option<Scalar> {
    let Scalar::Quantity(kind, amount) = value else { return None };
    Some(Scalar::Quantity(*kind, temporal::normalize(*kind, amount + by)?))
}

fn compared(relation: Relation, value: Scalar) -> Condition {
    Condition { relation, text: value.to_string(), endpoint: Expr::Const(value) }
}

fn alternatives(tests: &Tests) -> Alternatives {
    tests.alternatives.iter().map(|range| tests.conditions[range.clone()].to_vec()).collect()
}

fn assemble(negated: bool, all: Alternatives) -> Tests {
    let show = |condition: &Condition| match condition.relation {
        Equal => condition.text.clone(),
        relation => format!("{} {}", relation.symbol(), condition.text),
    };
    let (mut tests, mut texts) = (Tests { negated, ..Tests::any() }, Vec::new());
    for alternative in all {
        texts.push(alternative.iter().map(show).collect::<Vec<_>>().join(" and "));
        let start = tests.conditions.len();
        tests.conditions.extend(alternative);
        tests.alternatives.push(start..tests.conditions.len());
    }
    tests.text = if negated { format!("not({})", texts.join(", ")) } else { texts.join(", ") };
    tests
}

/// One in the last place to which a quantity is written.
fn last_place(value: &Scalar) -> Option<BigDecimal> {
    let Scalar::Quantity(kind, amount) = value else { return None };
    Some(match kind {
        Kind::Number => unit(amount.fractional_digit_count().max(0)),
        Kind::Date => DAY.into(),
        Kind::Duration if (amount / BigDecimal::from(DAY)).is_integer() => DAY.into(),
        _ => 1.into(),
    })
}

/// The constants that could be written for `value` by mistake.
pub fn of_constant(value: &Scalar) -> Vec<Scalar> {
    match value {
        Scalar::Null => Vec::new(),
        Scalar::Boolean(truth) => vec![Scalar::Boolean(!truth)],
        Scalar::Text(text) => vec![Scalar::Text(format!("{text}x"))],
        Scalar::Quantity(..) => {
            let steps = last_place(value).into_iter().flat_map(|step| [step.clone(), -step]);
            steps.filter_map(|step| plus(value, &step)).collect()
        }
    }
}

pub fn of_expression(expr: &Expr) -> Vec<Edit> {
    let here = of_operator(expr).into_iter().map(|whole| Edit { whole, path: Vec::new() });
    let mut all: Vec<Edit> = here.collect();
    for (at, operand) in expr.operands().into_iter().enumerate() {
        // The constants of unary tests have been changed with their tests.
        if matches!(expr, Expr::In(..)) && at > 0 && operand.constant().is_some() {
            continue;
        }
        for Edit { whole: changed, mut path } in of_expression(operand) {
            let mut whole = expr.clone();
            *operand_mut(&mut whole, at) = changed;
            path.insert(0, at);
            all.push(Edit { whole, path });
        }
    }
    all
}

/// The changes of an expression's outermost part. Each keeps its kind, or makes it null.
fn of_operator(expr: &Expr) -> Vec<Expr> {
    match expr {
        Expr::Input(_) | Expr::Output(..) => Vec::new(),
        Expr::Const(value) => of_constant(value).into_iter().map(Expr::Const).collect(),
        Expr::Arithmetic(operator, pair) => {
            let (other, neutral) = match operator {
                Operator::Add => (Operator::Subtract, 0),
                Operator::Subtract => (Operator::Add, 0),
                Operator::Multiply => (Operator::Divide, 1),
                Operator::Divide | Operator::Power => (Operator::Multiply, 1),
            };
            let amount = pair[1].constant().and_then(Scalar::amount);
            let is_same = amount.is_some_and(|amount| amount.abs() == neutral);
            if is_same { Vec::new() } else { vec![Expr::Arithmetic(other, pair.clone())] }
        }
        Expr::Compare(relation, pair) => {
            let at_edge =
                if matches!(relation, AtMost | AtLeast | Unequal) { Equal } else { Unequal };
            let others = toggled(*relation).into_iter().chain([at_edge]);
            others.map(|other| Expr::Compare(other, pair.clone())).collect()
        }
        Expr::In(subject, tests) => {
            let step = tests.endpoints().filter_map(|end| last_place(end.constant()?)).min();
            let others = of_tests(tests, step.as_ref()).into_iter();
            others.map(|other| Expr::In(subject.clone(), other)).collect()
        }
        Expr::Not(inner) | Expr::Abs(inner) => vec![(**inner).clone()],
        Expr::Junction(settles, pair) => {
            vec![Expr::Junction(!settles, pair.clone()), pair[0].clone(), pair[1].clone()]
        }
        Expr::If(parts) => parts[1..].to_vec(),
        Expr::Extreme(_, all) if all.len() < 2 => Vec::new(),
        Expr::Extreme(relation, all) => {
            let without = |at| Expr::Extreme(*relation, [&all[..at], &all[at + 1..]].concat());
            (0..all.len()).map(without).collect()
        }
    }
}

fn operand_mut(expr: &mut Expr, at: usize) -> &mut Expr {
    match expr {
        Expr::Arithmetic(_, pair) | Expr::Compare(_, pair) | Expr::Junction(_, pair) => {
            &mut pair[at]
        }
        Expr::In(_, tests) if at > 0 => &mut tests.conditions[at - 1].endpoint,
        Expr::In(inner, _) | Expr::Not(inner) | Expr::Abs(inner) => inner,
        Expr::If(parts) => &mut parts[at],
        Expr::Extreme(_, all) => &mut all[at],
        Expr::Const(_) | Expr::Input(_) | Expr::Output(..) => unreachable!("it has no operands"),
    }
}

impl Edit {
    /// Each part that holds the change, as written and as changed, the outermost first.
    pub fn parts<'e>(&'e self, written: &'e Expr) -> Vec<[&'e Expr; 2]> {
        let mut pairs = vec![[written, &self.whole]];
        for &at in &self.path {
            pairs.push(pairs[pairs.len() - 1].map(|part| part.operands()[at]));
        }
        pairs
    }

    /// The changed part as written and as changed. A constant comes with what holds it.
    pub fn words(&self, written: &Expr, definitions: &Definitions) -> [String; 2] {
        let mut pairs = self.parts(written);
        if pairs.len() > 1 && pairs[pairs.len() - 1][0].constant().is_some() {
            pairs.pop();
        }
        pairs[pairs.len() - 1].map(|part| show(part, definitions))
    }
}

/// An expression in FEEL.
pub fn show(expr: &Expr, definitions: &Definitions) -> String {
    let plain = |part: &Expr| show(part, definitions);
    let nested = |part: &Expr| match part {
        Expr::Arithmetic(..)
        | Expr::Compare(..)
        | Expr::In(..)
        | Expr::Junction(..)
        | Expr::If(_) => {
            format!("({})", plain(part))
        }
        _ => plain(part),
    };
    let infix = |sign: &str, [a, b]: &[Expr; 2]| format!("{} {sign} {}", nested(a), nested(b));
    match expr {
        Expr::Const(value) => value.to_string(),
        Expr::Input(input) => definitions.inputs.keys()[*input].clone(),
        Expr::Output(decision, output) => {
            let decision = &definitions.decisions[*decision];
            match &decision.results()[..] {
                [_] => decision.name.clone(),
                parts => format!("{}.{}", decision.name, parts[*output].0),
            }
        }
        Expr::Arithmetic(operator, pair) => infix(operator.symbol(), pair),
        Expr::Compare(relation, pair) => infix(relation.symbol(), pair),
        Expr::Junction(settles, pair) => infix(if *settles { "or" } else { "and" }, pair),
        Expr::In(subject, tests) => format!("{} in ({})", nested(subject), tests.text),
        Expr::Not(inner) => format!("not({})", plain(inner)),
        Expr::Abs(inner) => format!("abs({})", plain(inner)),
        Expr::If(parts) => {
            format!("if {} then {} else {}", plain(&parts[0]), plain(&parts[1]), plain(&parts[2]))
        }
        Expr::Extreme(relation, all) => {
            let all: Vec<String> = all.iter().map(plain).collect();
            format!("{}({})", if *relation == Less { "min" } else { "max" }, all.join(", "))
        }
    }
}

/// The tests with a wrong operator or constant in an endpoint that is an expression.
pub fn of_endpoints(tests: &Tests, definitions: &Definitions) -> Vec<Tests> {
    let mut all = Vec::new();
    let computed = tests.endpoints().enumerate().filter(|(_, end)| end.constant().is_none());
    for (at, endpoint) in computed {
        for Edit { whole, .. } in of_expression(endpoint) {
            let mut changed = tests.clone();
            changed.conditions[at].text = show(&whole, definitions);
            changed.conditions[at].endpoint = whole;
            all.push(assemble(tests.negated, alternatives(&changed)));
        }
    }
    all
}
