//! Gives expressions their types, and folds their constants.

use std::ops::Range;

use specwalk_logic::Relation;

use super::Scope;
use crate::arithmetic::Operator;
use crate::expr::{Condition, Expr, Tests};
use crate::feel::{Fault, Form, Parsed, Syntax};
use crate::interpreter::Run;
use crate::value::{Kind, Scalar};

/// An expression with its kind. One that is always null has none.
pub type Typed = (Expr, Option<Kind>);

impl Scope {
    /// Types an expression, which must be of `wanted` if that is given.
    pub fn expect(&mut self, syntax: &Syntax, wanted: Option<Kind>) -> Parsed<Typed> {
        // A bare word where a string belongs has more likely lost its quotes than become an input.
        let (expr, kind) = self.typed(syntax, wanted.filter(|&kind| kind != Kind::Text))?;
        Ok((expr, agree(wanted, kind, &syntax.span)?))
    }

    pub fn tests(&mut self, syntax: &Tests<Syntax>, kind: Option<Kind>) -> Parsed<Tests> {
        let mut conditions = Vec::new();
        for &Condition { relation, ref endpoint, ref text } in &syntax.conditions {
            let (expr, kind) = self.expect(endpoint, kind)?;
            ordered(relation, kind, &endpoint.span)?;
            conditions.push(Condition { relation, endpoint: expr, text: text.clone() });
        }
        let (text, alternatives) = (syntax.text.clone(), syntax.alternatives.clone());
        Ok(Tests { text, negated: syntax.negated, conditions, alternatives })
    }

    /// The kind that tests are about, if an endpoint tells.
    pub fn kind_in(&mut self, tests: &Tests<Syntax>) -> Option<Kind> {
        tests.endpoints().find_map(|endpoint| self.typed(endpoint, None).ok()?.1)
    }

    /// `hint` is the kind that a name gets if it becomes an input here.
    fn typed(&mut self, syntax: &Syntax, hint: Option<Kind>) -> Parsed<Typed> {
        let span = &syntax.span;
        let boolean = Some(Kind::Boolean);
        let (expr, kind) = match &syntax.form {
            Form::Literal(value) => return Ok((Expr::Const(value.clone()), value.kind())),
            Form::Name(name) => {
                if let Some(kind) = hint
                    && self.is_open(name)
                {
                    self.infer(name, kind, false);
                }
                return self.resolve(name, span);
            }
            Form::Negate(inner) => {
                let minus_one = (Expr::Const(Scalar::number(-1)), Some(Kind::Number));
                let inner = self.typed(inner, Some(Kind::Number))?;
                match &inner.0 {
                    Expr::Const(Scalar::Quantity(Kind::Number, amount)) => {
                        return Ok((Expr::Const(Scalar::number(-amount)), inner.1));
                    }
                    _ => arithmetic(Operator::Multiply, [inner, minus_one], span)?,
                }
            }
            Form::Arithmetic(operator, pair) => {
                let additive = matches!(operator, Operator::Add | Operator::Subtract);
                let hint = if additive { hint } else { Some(Kind::Number) };
                let tells = |kind| matches!(kind, Kind::Number | Kind::Text) && additive;
                arithmetic(*operator, self.pair(pair, hint, tells)?, span)?
            }
            Form::Compare(relation, pair) => {
                let [(a, left), (b, right)] = self.pair(pair, None, |_| true)?;
                ordered(*relation, agree(left, right, &pair[1].span)?, span)?;
                (Expr::Compare(*relation, Box::new([a, b])), boolean)
            }
            Form::In(subject, tests) => {
                let literal = |endpoint: &Syntax| match &endpoint.form {
                    Form::Literal(value) => value.kind(),
                    _ => None,
                };
                let (subject, kind) = self.typed(subject, tests.endpoints().find_map(literal))?;
                (Expr::In(Box::new(subject), self.tests(tests, kind)?), boolean)
            }
            Form::Junction(settles, pair) => {
                let both = [self.expect(&pair[0], boolean)?.0, self.expect(&pair[1], boolean)?.0];
                (Expr::Junction(*settles, Box::new(both)), boolean)
            }
            Form::If(parts) => {
                let condition = self.expect(&parts[0], boolean)?.0;
                let (then, kind) = self.typed(&parts[1], hint)?;
                let (otherwise, kind) = self.expect(&parts[2], kind.or(hint))?;
                (Expr::If(Box::new([condition, then, otherwise])), kind)
            }
            Form::Call(name, arguments) => self.call(name, arguments, span)?,
        };
        let constant = expr.operands().iter().all(|operand| operand.constant().is_some());
        Ok((if constant { Expr::Const(expr.eval(&Run::default())) } else { expr }, kind))
    }

    /// Types two operands. An open name gets the other's kind if that `tells`, or else `hint`.
    fn pair(
        &mut self,
        pair: &[Syntax; 2],
        hint: Option<Kind>,
        tells: impl Fn(Kind) -> bool,
    ) -> Parsed<[Typed; 2]> {
        let open = usize::from(matches!(&pair[0].form, Form::Name(name) if self.is_open(name)));
        let first = self.typed(&pair[open], hint)?;
        let second = self.typed(&pair[1 - open], first.1.filter(|&kind| tells(kind)).or(hint))?;
        Ok(if open == 0 { [first, second] } else { [second, first] })
    }

    fn call(&mut self, name: &str, arguments: &[Syntax], span: &Range<usize>) -> Parsed<Typed> {
        match (name, arguments) {
            ("not", [only]) => {
                let (inner, kind) = self.expect(only, Some(Kind::Boolean))?;
                Ok((Expr::Not(Box::new(inner)), kind))
            }
            ("abs", [only]) => {
                let (inner, kind) = self.typed(only, Some(Kind::Number))?;
                if !matches!(kind, Some(Kind::Duration | Kind::Months)) {
                    agree(Some(Kind::Number), kind, &only.span)?;
                }
                Ok((Expr::Abs(Box::new(inner)), kind))
            }
            ("min" | "max", _) => {
                let relation = if name == "min" { Relation::Less } else { Relation::Greater };
                let (mut all, mut kind) = (Vec::new(), None);
                for argument in arguments {
                    let (expr, found) = self.typed(argument, kind.or(Some(Kind::Number)))?;
                    kind = agree(kind, found, &argument.span)?;
                    all.push(expr);
                }
                ordered(relation, kind, span).map(|()| (Expr::Extreme(relation, all), kind))
            }
            ("not" | "abs", _) => {
                Err(Fault::new("type", format!("`{name}` takes one value"), span))
            }
            (_, [Syntax { form: Form::Literal(Scalar::Text(text)), .. }]) => {
                let value = temporal(name, text, span)?;
                Ok((Expr::Const(value.clone()), value.kind()))
            }
            _ => Err(Fault::unsupported(&format!("`{name}` of anything but one string"), span)),
        }
    }
}

fn temporal(function: &str, text: &str, span: &Range<usize>) -> Parsed<Scalar> {
    use Kind::{Date, DateTime, Duration, Months, Time};
    let kinds: &[Kind] = match function {
        "date" => &[Date],
        "time" => &[Time],
        "date and time" => &[DateTime],
        "duration" => &[Duration, Months],
        _ => &[Date, Time, DateTime, Duration, Months],
    };
    kinds.iter().find_map(|&kind| Scalar::parse(kind, text)).ok_or_else(|| {
        match text.split_once(':').filter(|(_, rest)| rest.contains(['Z', 'z', '+', '-', '@'])) {
            Some(_) => Fault::unsupported("a time zone or offset", span),
            None => Fault::new("value", format!("`{text}` is no ISO 8601 {}", kinds[0]), span),
        }
    })
}

fn arithmetic(operator: Operator, operands: [Typed; 2], span: &Range<usize>) -> Parsed<Typed> {
    let [(a, Some(left)), (b, Some(right))] = operands else {
        return Ok((Expr::Const(Scalar::Null), None));
    };
    let kind = operator.result(left, right).ok_or_else(|| {
        let message = format!("`{}` does not take a {left} and a {right}", operator.symbol());
        Fault::new("type", message, span)
    })?;
    Ok((Expr::Arithmetic(operator, Box::new([a, b])), Some(kind)))
}

fn agree(wanted: Option<Kind>, found: Option<Kind>, span: &Range<usize>) -> Parsed<Option<Kind>> {
    match (wanted, found) {
        (Some(wanted), Some(found)) if wanted != found => {
            Err(Fault::new("type", format!("expected a {wanted}, found a {found}"), span))
        }
        _ => Ok(wanted.or(found)),
    }
}

fn ordered(relation: Relation, kind: Option<Kind>, span: &Range<usize>) -> Parsed<()> {
    if kind == Some(Kind::Boolean) && !matches!(relation, Relation::Equal | Relation::Unequal) {
        return Err(Fault::new("type", "booleans have no order", span));
    }
    Ok(())
}
