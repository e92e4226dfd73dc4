//! Measuring tests by replaying them. Generated suites earn their verdicts here too.

use specwalk_core::{Diagnostic, Report, Result, Table, Test};

use crate::check;
use crate::machine::Interpreter;
use crate::plan::{Met, Plan};

pub struct Replay {
    pub met: Met,
    diagnostics: Vec<Diagnostic>,
    /// For each row of each table, the tests in which it applies.
    tests_of_rows: Vec<Vec<Vec<usize>>>,
}

/// `tracing` also notes the tests of each row.
pub fn replay(plan: &Plan, tests: &[Test], tracing: bool) -> Result<Replay> {
    let (reach, spec) = (plan.reach, plan.reach.spec);
    let tests_of_rows =
        spec.tables.iter().map(|table| vec![Vec::new(); table.rows.len()]).collect();
    let mut replay = Replay { met: plan.nothing_met(), diagnostics: Vec::new(), tests_of_rows };
    for (number, test) in tests.iter().enumerate() {
        let mut machine =
            Interpreter::start(spec, &test.given).map_err(|error| error.or_at(test.place_of(0)))?;
        let counts = !reach.excludes(&machine.state);
        if !counts {
            let message = format!(
                "`{}` starts in a state that no run reaches, so it covers nothing",
                test.name
            );
            let warning =
                Diagnostic::warning("unreachable-start", message).at(test.place_of(0).cloned());
            replay.diagnostics.push(warning.help("`--any-state` counts it"));
        }
        for index in 0..test.steps.len() {
            let (_, disagreement) = test.replay_step(index, &mut machine)?;
            if let Some(finding) = disagreement {
                replay.diagnostics.push(finding);
                break;
            }
            let Some(old) = machine.previous.as_ref().filter(|_| counts) else { continue };
            plan.observe(&mut replay.met, old, &machine.state, (number, index));
            for (applied, rows) in
                machine.applied.iter().zip(&mut replay.tests_of_rows).filter(|_| tracing)
            {
                for &row in applied {
                    if rows[row].last() != Some(&number) {
                        rows[row].push(number);
                    }
                }
            }
        }
    }
    Ok(replay)
}

pub fn report(plan: &Plan, criteria: &[&str], tests: Vec<Test>) -> Result<Report> {
    let tracing = plan.reach.options.settings.flag(crate::TRACEABILITY);
    let replay = replay(plan, &tests, tracing)?;
    let mut report = Report::new(criteria, tests);
    for need in &plan.needs {
        report.add(plan.requirement(need, &replay.met, &report.tests));
    }
    if tracing {
        report.tables.push(traceability(plan, &replay, &report.tests));
    }
    report.stats = check::stats(plan.reach);
    if let count @ 1.. = plan.approximate() {
        report.stats.insert("unproved_extremes".to_owned(), count.into());
    }
    report.notes = plan.notes();
    report.diagnostics = [plan.defects.clone(), replay.diagnostics].concat();
    Ok(report)
}

fn traceability(plan: &Plan, replay: &Replay, tests: &[Test]) -> Table {
    let spec = plan.reach.spec;
    let mut lines = Vec::new();
    for (table, tests_of_rows) in spec.tables.iter().zip(&replay.tests_of_rows) {
        for (index, row) in table.live_rows() {
            let names: Vec<&str> =
                tests_of_rows[index].iter().map(|&test| tests[test].name.as_str()).collect();
            let line = spec.place(&row.span).line.to_string();
            lines.push(
                vec![
                    row.name.clone(),
                    line,
                    row.tags.join(", "),
                    names.len().to_string(),
                    names.join("; "),
                ]
                .into(),
            );
        }
    }
    let columns = ["row", "line", "tags", "count", "tests"].map(String::from).into();
    Table { title: "Traceability".to_owned(), columns, rows: lines }
}
