//! When a decision gives what a test expects. The rule is the core's [`Shape::matches`]; this says
//! which shape each result has, and reads the looser ways in which DMN's users write one.

use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use specwalk_core::names::tidy;
use specwalk_core::{Shape, Shapes, Step, Value, VariableShape};

use crate::decimal::unit;
use crate::interpreter::Run;
use crate::model::{Decision, Definitions, Policy};
use crate::value::{Kind, Scalar};

/// A decimal with more digits than a double holds, such as a third, cannot be written in full.
const SHORT_DIGITS: u64 = 15;
/// The places to which such a decimal must be written, as in the TCK's own runners.
const LEAST_PLACES: i64 = 8;

pub fn shapes(decisions: &[Decision]) -> Shapes {
    let variables = decisions.iter().filter_map(|decision| {
        let value = shape(decision);
        (!value.is_plain())
            .then(|| (decision.name.clone(), VariableShape { value, ..Default::default() }))
    });
    Shapes { variables: variables.collect(), ..Shapes::default() }
}

pub fn shape(decision: &Decision) -> Shape {
    let parts = decision.results();
    let special = |&(name, kind): &(&str, Option<Kind>)| match kind? {
        Kind::Duration | Kind::Months => Some((name.to_owned(), Shape::Duration)),
        Kind::Time | Kind::DateTime => Some((name.to_owned(), Shape::Time)),
        _ => None,
    };
    let fields: IndexMap<String, Shape> = parts.iter().filter_map(special).collect();
    let hit = match fields.first() {
        None => Shape::Plain,
        Some((_, only)) if parts.len() == 1 => only.clone(),
        Some(_) => Shape::Record(fields),
    };
    match decision.table().map(|table| table.policy) {
        Some(Policy::Collect) => Shape::Set(Box::new(hit)),
        Some(policy) if policy.gives_list() && !hit.is_plain() => Shape::List(Box::new(hit)),
        _ => hit,
    }
}

/// How `run` differs from what `step` expects, if it does.
pub fn disagreement(definitions: &Definitions, step: &Step, run: &Run) -> Option<String> {
    if !step.expect.accepted {
        return Some("expects a refusal, but a DMN model refuses nothing".to_owned());
    }
    step.expect.values.iter().find_map(|(name, expected)| {
        let name = tidy(name);
        let Some((index, decision)) = definitions.decision(&name) else {
            return Some(format!(
                "expects a result for `{name}`, which is no decision of the model"
            ));
        };
        let (evaluation, shape) = (&run.decisions[index], shape(decision));
        let actual = evaluation.result(decision);
        if shape.matches(expected, &actual)
            || shape.matches(&as_meant(expected, decision, &[]), &actual)
        {
            return None;
        }
        let why = evaluation.fault.as_ref().map(|fault| format!(": {fault}")).unwrap_or_default();
        Some(format!("expects `{name}` to be {expected}, but the model gives {actual}{why}"))
    })
}

/// Writes in full the long decimals that a TCK case has cut short, as that format allows. Every
/// command can then compare them by the one rule.
pub fn complete_decimals(definitions: &Definitions, step: &mut Step, run: &Run) {
    for (name, expected) in &mut step.expect.values {
        let Some((index, decision)) = definitions.decision(&tidy(name)) else { continue };
        let completed = as_meant(expected, decision, &run.decisions[index].hits);
        if completed != as_meant(expected, decision, &[]) {
            *expected = completed;
        }
    }
}

/// An expected result as specwalk would have written it. Text may stand for a value of any kind, an
/// output that is left out is null, and a long decimal of `hits` may be cut short.
fn as_meant(expected: &Value, decision: &Decision, hits: &[Vec<Scalar>]) -> Value {
    let parts = decision.results();
    let scalar = |part: usize, written: &Value| {
        let Some(value) = parts[part].1.and_then(|kind| Scalar::from_value(kind, written)) else {
            return written.clone();
        };
        let is_cut_from =
            |long: &&Scalar| long.amount().zip(value.amount()).is_some_and(is_cut_short);
        hits.iter().map(|hit| &hit[part]).find(is_cut_from).unwrap_or(&value).to_value()
    };
    let hit = |written: &Value| match written.as_object() {
        Some(given) if parts.len() > 1 => {
            let read = (0..)
                .zip(&parts)
                .map(|(part, &(name, _))| (name.to_owned(), scalar(part, &written[name])));
            given.clone().into_iter().chain(read).collect()
        }
        _ => scalar(0, written),
    };
    expected.as_array().map_or_else(|| hit(expected), |hits| hits.iter().map(hit).collect())
}

fn is_cut_short((long, written): (&BigDecimal, &BigDecimal)) -> bool {
    long.normalized().digits() > SHORT_DIGITS && (long - written).abs() < unit(LEAST_PLACES)
}
