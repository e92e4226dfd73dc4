//! The tables of a coverage report.

use std::collections::BTreeMap;

use specwalk_core::{Table, Tally};

use super::analysis::{Analysis, Entry};
use crate::code::{Keyword, SiteKind};
use crate::criteria::Subject;
use crate::interpreter::seconds;
use crate::model::{Body, Dialect};

/// The paper's columns, and the criteria that fill them.
const MODEL_LEVEL: [(&str, &str); 3] =
    [("ANAV", "anav"), ("Predicate", "decision"), ("ITER", "iter")];

pub fn tables(analysis: &Analysis, criteria: &[&str]) -> Vec<Table> {
    let columns: Vec<_> =
        MODEL_LEVEL.into_iter().filter(|(_, name)| criteria.contains(name)).collect();
    let mut tables = vec![runs(analysis)];
    if !columns.is_empty() {
        tables.extend([sources(analysis, &columns), totals(analysis, &columns)]);
    }
    tables.push(foreign(analysis));
    tables.retain(|table| !table.rows.is_empty());
    tables
}

fn runs(analysis: &Analysis) -> Table {
    let mut covered = vec![(0, 0); analysis.report.tests.len()];
    for tests in analysis.counted().map(Entry::tests) {
        for &test in &tests {
            covered[test].0 += 1;
            covered[test].1 += u64::from(tests.len() == 1);
        }
    }
    let mut rows = Vec::new();
    for (index, run) in analysis.record.runs.iter().enumerate() {
        let ((all, alone), totals) = (covered[index], run.totals);
        let counts = [all, alone, totals.successes, totals.failures, totals.events, totals.ignored];
        let mut row = vec![analysis.report.tests[index].name.clone(), run.result().to_owned()];
        row.extend(counts.map(|count| count.to_string()));
        row.push(format!("{} at {} s", run.ending.word(), seconds(run.time)));
        rows.push(row);
    }
    let columns =
        ["test", "result", "covers", "alone", "successes", "failures", "events", "ignored", "end"];
    Table::new("Tests", &columns, rows)
}

/// The paper's Table 2.
fn sources(analysis: &Analysis, columns: &[(&str, &str)]) -> Table {
    let mut rows: BTreeMap<(usize, String), Vec<usize>> = BTreeMap::new();
    let mut total = vec![0; columns.len()];
    for entry in analysis.counted() {
        let column =
            columns.iter().position(|(_, criterion)| *criterion == entry.requirement.criterion);
        let (Some(column), Subject::Site(site)) = (column, entry.goal.subject) else { continue };
        let (order, name) = match &analysis.program.sites[site].kind {
            SiteKind::Decision(choice) => match choice.keyword {
                Keyword::If => (0, "if".to_owned()),
                Keyword::Elif => (1, "elif".to_owned()),
                Keyword::While => (2, "while".to_owned()),
                Keyword::Where => (usize::MAX, "select-where".to_owned()),
            },
            SiteKind::Query(query) => {
                let steps = query.steps.iter().filter(|step| step.conditional).count();
                (3 + steps, format!("select-{steps}-step"))
            }
            SiteKind::Loop(_) | SiteKind::Statement => (3, "set-iteration".to_owned()),
        };
        rows.entry((order, format!("{name}()"))).or_insert_with(|| vec![0; columns.len()])
            [column] += 1;
        total[column] += 1;
    }
    let blank = |count: &usize| if *count == 0 { String::new() } else { count.to_string() };
    let rows = rows
        .into_iter()
        .map(|((_, name), counts)| [vec![name], counts.iter().map(blank).collect()].concat());
    let total =
        [vec!["Total number".to_owned()], total.iter().map(usize::to_string).collect()].concat();
    Table::new("Test requirements", &heading("Action source", columns), rows.chain([total]))
}

/// The paper's Table 3.
fn totals(analysis: &Analysis, columns: &[(&str, &str)]) -> Table {
    let tally = |&(_, criterion): &(&str, &str)| {
        let mut tally = Tally::default();
        for entry in analysis.counted().filter(|entry| entry.requirement.criterion == criterion) {
            tally += Tally::of(&entry.requirement.verdict, 1);
        }
        tally
    };
    let tallies: Vec<Tally> = columns.iter().map(tally).collect();
    let row = |name: &str, cell: fn(&Tally) -> String| {
        [name.to_owned()].into_iter().chain(tallies.iter().map(cell)).collect::<Vec<_>>()
    };
    let rows = [
        row("Total", |tally| tally.requirements.to_string()),
        row("Infeasible", |tally| tally.infeasible.to_string()),
        row("Executed", |tally| tally.covered.to_string()),
        row("Coverage (%)", |tally| {
            let percent = (100 * tally.covered).checked_div(tally.requirements - tally.infeasible);
            percent.map(|percent| percent.to_string()).unwrap_or_default()
        }),
    ];
    Table::new("Test coverage at model level", &heading("Requirements", columns), rows)
}

fn heading<'a>(first: &'a str, columns: &[(&'a str, &str)]) -> Vec<&'a str> {
    [first].into_iter().chain(columns.iter().map(|(title, _)| *title)).collect()
}

fn foreign(analysis: &Analysis) -> Table {
    let schema = &analysis.program.schema;
    let bodies = schema.all::<Body>().filter(|(_, body)| body.dialect != Dialect::Oal);
    let rows =
        bodies.map(|(id, body)| vec![schema.body_name(id), body.dialect.description().to_owned()]);
    Table::new("Left out", &["body", "because it is"], rows)
}
