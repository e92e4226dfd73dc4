//! Rows as tests, and the making of a suite.

use std::collections::{HashMap, HashSet};

use specwalk_core::{
    Diagnostic, Error, Expect, Options, Report, Result, Step, Test, Values, Verdict, name_tests,
    names,
};
use specwalk_covering::{FREE, Pick, Row};

use crate::generate::{self, holds};
use crate::interpreter::{ACTION, Interpreter, Judgement, inputs};
use crate::outline::{Kind, Outline, typed};
use crate::plan::{Lane, Plan};
use crate::tree::{Case, Tree};
use crate::{check, combinations, measure};

/// The most values in a suite. Printed as a table, each takes some 600 bytes.
const MAX_CELLS: usize = 3_000_000;

pub fn generate(tree: &Tree, plan: &Plan, keep: Vec<Test>, options: &Options) -> Result<Report> {
    let outline = &tree.outline;
    let mut findings = check::blockers(tree, options);
    let played = measure::replay(tree, &keep, &mut Vec::new(), options)?;
    let given: Vec<Row> = played.into_iter().map(|played| played.row).collect();
    let mut cases = check::usable_cases(tree, &mut findings, options);
    cases.retain(|case| !given.iter().any(|row| holds(row, &case.row)));

    let mut writer = Writer::new(tree, options);
    let (kept, mut tests) = (keep.len(), keep);
    let mut gave_up = None;
    let lower_bound = if plan.all_combinations {
        let given: HashSet<&Row> = given.iter().collect();
        let mut rows = combinations::all(tree, options)?.rows;
        rows.retain(|row| {
            !given.contains(row)
                && match writer.interpreter.judge(row) {
                    Judgement::Allowed => true,
                    Judgement::Forbidden(_) => false,
                    Judgement::Unknown(limit) => {
                        gave_up = Some(limit);
                        false
                    }
                }
        });
        refuse_excess(outline, rows.len())?;
        for row in &rows {
            let mut test = writer.test(row, None, tests.len());
            test.tags
                .extend(cases.iter().filter(|case| holds(row, &case.row)).map(|c| c.name.clone()));
            tests.push(test);
        }
        Some(rows.len())
    } else {
        let seeds: Vec<Row> = cases.iter().map(|case| case.row.clone()).collect();
        let found = generate::rows(tree, plan, &given, &seeds, options)?;
        refuse_excess(outline, found.rows.len())?;
        for (seed, row) in found.rows {
            tests.push(writer.test(&row, seed.map(|seed| cases[seed]), tests.len()));
        }
        gave_up = found.undecided;
        found.lower_bound
    };
    name_tests(&mut tests);

    let kept_steps: usize = tests[..kept].iter().map(|test| test.steps.len()).sum();
    let mut report = measure::report(tree, plan, tests, gave_up, options)?;
    if report.summary.tally.missed > 0 {
        let missed =
            report.requirements.iter().find(|r| matches!(r.verdict, Verdict::Missed { .. }));
        let missed = missed.map_or("a combination", |requirement| &requirement.text);
        return Err(Error::bug(format!("the generated tests miss {missed}, which is possible")));
    }
    report.summary.lower_bound =
        lower_bound.filter(|_| report.summary.tests > 0).map(|n| n + kept_steps);
    report.diagnostics.splice(0..0, tree.parts.warnings.iter().cloned().chain(findings));
    Ok(report)
}

fn refuse_excess(outline: &Outline, rows: usize) -> Result<()> {
    if rows * outline.parameters.len() > MAX_CELLS {
        let (rows, limit) = (names::count(rows, "test"), names::count(MAX_CELLS, "value"));
        let message = format!("this needs {rows}, and a suite may hold at most {limit}");
        return Err(Diagnostic::error("limit", message).help("lower the strength").into());
    }
    Ok(())
}

/// Turns rows into tests.
pub struct Writer<'a> {
    tree: &'a Tree,
    interpreter: Interpreter<'a>,
    /// How often each value with aliases was written.
    turns: HashMap<Pick, usize>,
}

impl<'a> Writer<'a> {
    pub fn new(tree: &'a Tree, options: &Options) -> Self {
        Self { tree, interpreter: Interpreter::new(tree, options), turns: HashMap::new() }
    }

    /// The test at `index` of a suite.
    pub fn test(&mut self, row: &[u16], case: Option<&Case>, index: usize) -> Test {
        let (tree, outline) = (self.tree, &self.tree.outline);
        let mut row = row.to_vec();
        row.iter_mut()
            .zip(&outline.parameters)
            .filter(|(_, own)| own.result)
            .for_each(|(cell, _)| *cell = FREE);
        let mut inputs = inputs(tree, &row);
        for ((pick, class), value) in outline.chosen(&row).zip(inputs.values_mut()) {
            let aliases = &outline.nodes[class.node].aliases;
            let turn = self.turns.entry(pick).or_default();
            let alias = (*turn % (aliases.len() + 1)).checked_sub(1).map(|n| &aliases[n]);
            // An alias that another value has too could not be read back.
            if let Some(alias) =
                alias.filter(|alias| outline.value_named(pick.0, alias) == Some(pick.1))
            {
                *value = if value.is_string() { alias.as_str().into() } else { typed(alias) };
            }
            *turn += 1;
        }
        let fault = Lane::of(outline, &row).and_then(|lane| lane.0);
        let name = match (case, fault) {
            (Some(case), _) => case.name.clone(),
            _ if tree.parts.long_names => {
                let paths = outline.chosen(&row).map(|(_, class)| outline.path(class.node, ":"));
                let mut paths: Vec<String> = paths.collect();
                paths.sort();
                paths.join("|")
            }
            (None, Some(fault)) => format!("fault {}", outline.show([fault])),
            (None, None) => format!("test {}", index + 1),
        };
        let expect = Expect { values: self.interpreter.expected(&row), ..Expect::default() };
        let step = Step { action: ACTION.to_owned(), inputs, expect, ..Step::default() };
        Test {
            tags: fault.iter().map(|_| "fault".to_owned()).collect(),
            data: data(tree, &row),
            place: case.map(|case| Box::new(case.place.clone())),
            ..Test::new(name, Values::new(), vec![step])
        }
    }
}

/// What a value binds, with what its subcategories and its classification bind for it.
pub fn bound(outline: &Outline, leaf: usize) -> Values {
    let above = outline.lineage(leaf).take_while(|&node| outline.nodes[node].kind == Kind::Class);
    let nodes: Vec<usize> = outline.lineage(leaf).take(above.count() + 1).collect();
    nodes.into_iter().rev().flat_map(|node| outline.nodes[node].data.clone()).collect()
}

fn data(tree: &Tree, row: &[u16]) -> Values {
    let mut data = tree.parts.data.clone();
    data.extend(tree.outline.chosen(row).flat_map(|(_, class)| bound(&tree.outline, class.node)));
    data.extend(tree.parts.project.iter().flat_map(|project| project.data(&tree.outline, row)));
    data
}
