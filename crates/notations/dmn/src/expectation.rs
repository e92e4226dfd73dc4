//! Measuring tests by replaying them. Generated suites earn their verdicts here too.

use bigdecimal::BigDecimal;
use specwalk_core::names::tidy;
use specwalk_core::{Diagnostic, Report, Requirement, Result, Step, Test, Value, Verdict};

use crate::arithmetic::unit;
use crate::definitions::{Decision, Definitions, Policy};
use crate::interpreter::{Evaluation, Run};
use crate::machine::no_state;
use crate::plan::{Need, Plan};
use crate::search::Found;
use crate::value::Scalar;
use crate::{check, pictures};

/// The steps that agree with the model, each with the index of its test and its own.
pub struct Replay {
    pub runs: Vec<((usize, usize), Run)>,
    diagnostics: Vec<Diagnostic>,
}

pub fn replay(definitions: &Definitions, tests: &[Test]) -> Result<Replay> {
    let mut replay = Replay { runs: Vec::new(), diagnostics: Vec::new() };
    for (number, test) in tests.iter().enumerate() {
        no_state(&test.given).map_err(|error| error.or_at(test.place.as_deref()))?;
        for (index, step) in test.steps.iter().enumerate() {
            let place = test.place_of(index);
            let (run, warnings) =
                definitions.run(&step.call()).map_err(|error| error.or_at(place))?;
            replay.diagnostics.extend(warnings.into_iter().map(|own| own.at(place.cloned())));
            if let Some(cause) = disagreement(definitions, step, &run) {
                let message = format!("`{}` {cause}", test.name);
                replay
                    .diagnostics
                    .push(Diagnostic::error("wrong-expectation", message).at(place.cloned()));
                break;
            }
            let faults = definitions.decisions.iter().zip(&run.decisions);
            replay.diagnostics.extend(faults.filter_map(|(decision, own)| {
                let message = format!(
                    "`{}` fails in `{}`: {}",
                    decision.name,
                    test.name,
                    own.fault.as_ref()?
                );
                Some(Diagnostic::warning("decision-fails", message).at(decision.place.clone()))
            }));
            replay.runs.push(((number, index), run));
        }
    }
    Ok(replay)
}

pub fn report(plan: &mut Plan, criteria: &[&str], tests: Vec<Test>) -> Result<Report> {
    let definitions = plan.search.definitions;
    let replay = replay(definitions, &tests)?;
    let mut met = vec![None; plan.goals.len()];
    for (at, run) in &replay.runs {
        plan.met_by(run).into_iter().for_each(|goal| met[goal] = met[goal].or(Some(*at)));
    }
    let mut report = Report::new(criteria, tests);
    for need in std::mem::take(&mut plan.needs) {
        let verdict = verdict(plan, &need, &met, &replay, &report.tests);
        let goal = &plan.goals[need.goals[0]];
        let requirement = Requirement::new(&need.criterion, need.text, verdict)
            .at(definitions.table(goal.decision).rules[goal.rule].place.clone())
            .on(pictures::rule_id(goal.decision, goal.rule))
            .on(pictures::decision_id(goal.decision));
        report.add(requirement);
    }
    report.stats = check::stats(definitions);
    report.notes = check::notes(definitions, report.summary.tally.infeasible > 0);
    report.diagnostics = [definitions.warnings.clone(), replay.diagnostics].concat();
    Ok(report)
}

fn verdict(
    plan: &mut Plan,
    need: &Need,
    met: &[Option<(usize, usize)>],
    replay: &Replay,
    tests: &[Test],
) -> Verdict {
    let (mut last, mut hints, mut unknown) = ((0, 0), Vec::new(), None);
    for &goal in &need.goals {
        if let Some(at) = met[goal] {
            last = last.max(at);
            continue;
        }
        match plan.settle(goal).clone() {
            Found::Impossible(reason) => return Verdict::Infeasible { reason },
            Found::Unknown(limit) => unknown = Some(limit),
            Found::Inputs(inputs) => {
                let moved = plan.goals[goal].edge().is_some();
                match replay.runs.iter().filter(|_| moved).find(|(_, run)| plan.holds(goal, run)) {
                    Some(&(at, _)) => last = last.max(at),
                    None => hints
                        .push(plan.search.definitions.describe(plan.goals[goal].decision, &inputs)),
                }
            }
        }
    }
    match unknown {
        Some(limit) => Verdict::Undecided(limit),
        None if hints.is_empty() => Verdict::covered(&tests[last.0].name, last.1),
        None => Verdict::Missed { hint: Some(format!("try {}", hints.join("; and "))) },
    }
}

fn disagreement(definitions: &Definitions, step: &Step, run: &Run) -> Option<String> {
    if !step.expect.accepted {
        return Some("expects a refusal, but a DMN model refuses nothing".to_owned());
    }
    step.expect.values.iter().find_map(|(name, expected)| {
        let name = tidy(name);
        let Some(index) = definitions.decisions.iter().position(|own| own.name == name) else {
            return Some(format!(
                "expects a result for `{name}`, which is no decision of the model"
            ));
        };
        let (decision, own) = (&definitions.decisions[index], &run.decisions[index]);
        (!agrees(decision, own, expected)).then(|| {
            let why = own.fault.as_ref().map(|fault| format!(": {fault}")).unwrap_or_default();
            format!(
                "expects `{name}` to be {expected}, but the model gives {}{why}",
                own.result(decision)
            )
        })
    })
}

/// Compares by FEEL's types, so that `PT24H` is `P1D`. `COLLECT` may list its hits in any order.
fn agrees(decision: &Decision, actual: &Evaluation, expected: &Value) -> bool {
    let parts = decision.results();
    let is_hit = |hit: &[Scalar], expected: &Value| match (hit, expected.as_object()) {
        ([only], _) => is_value(only, expected),
        (_, None) => false,
        (_, Some(components)) => {
            components.keys().all(|name| parts.iter().any(|(own, _)| own == name))
                && parts.iter().zip(hit).all(|((name, _), own)| is_value(own, &expected[*name]))
        }
    };
    if !actual.list {
        return actual.hits.first().map_or(expected.is_null(), |hit| is_hit(hit, expected));
    }
    let Some(items) = expected.as_array().filter(|items| items.len() == actual.hits.len()) else {
        return false;
    };
    let ordered = decision.table().is_some_and(|table| table.policy != Policy::Collect);
    let mut left: Vec<&Vec<Scalar>> = actual.hits.iter().collect();
    items.iter().all(|item| {
        let found = left.iter().position(|hit| is_hit(hit, item));
        found.filter(|&at| at == 0 || !ordered).map(|at| left.remove(at)).is_some()
    })
}

/// A long decimal, such as a third, need agree only to 8 places, as in the TCK's own runners, or
/// as far as JSON carries it.
fn is_value(actual: &Scalar, expected: &Value) -> bool {
    const SHORT_DIGITS: u64 = 15;
    let Some(kind) = actual.kind() else { return expected.is_null() };
    let Some(wanted) = Scalar::from_value(kind, expected) else { return false };
    let near = |(a, b): (&BigDecimal, &BigDecimal)| {
        a.normalized().digits() > SHORT_DIGITS && (a - b).abs() < unit(8)
    };
    *actual == wanted
        || actual.to_value() == *expected
        || actual.amount().zip(wanted.amount()).is_some_and(near)
}
