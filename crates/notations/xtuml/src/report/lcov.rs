//! An LCOV tracefile: a body is a function, and each requirement but a statement is a branch.
//!
//! genhtml refuses a file unless a line has run exactly if one of its branches was taken, and a
//! function exactly if one of the lines up to the next function has.

use std::collections::BTreeMap;

use lcov::Report;
use lcov::report::section::{self, branch, function, line};
use specwalk_core::Verdict;

use super::analysis::Analysis;
use crate::criteria::{GoalKind, Subject};
use crate::model::Span;

/// How often each thing on a line happened.
#[derive(Default)]
struct Counts {
    statements: Vec<u64>,
    branches: Vec<u64>,
}

pub fn lcov(analysis: &Analysis) -> String {
    let (schema, hits) = (&analysis.program.schema, &analysis.record.hits);
    let mut files: BTreeMap<u32, section::Value> = BTreeMap::new();
    let mut lines: BTreeMap<(u32, u32), Counts> = BTreeMap::new();
    for ((body, number), line) in analysis.lines() {
        if !line.statements.is_empty() {
            let counts = lines.entry((schema[body].span.file, number)).or_default();
            counts.statements.extend(line.statements);
        }
    }
    let mut add_function = |name: &str, span: Span, count: u64| {
        let (functions, start) =
            (&mut files.entry(span.file).or_default().functions, schema.place(span).line);
        // A comma would end the name, and a line break the record.
        let mut name = name.replace(|c: char| c == ',' || c.is_control(), " ");
        if functions.contains_key(&function::Key { name: name.clone() }) {
            name += &format!(" (line {start})");
        }
        functions
            .insert(function::Key { name }, function::Value { start_line: Some(start), count });
    };
    for code in analysis.program.codes.iter().flatten() {
        if let Some(first) = code.block.first() {
            add_function(
                &schema.body_name(code.body),
                first.span,
                hits[schema.body_probe(code.body)],
            );
        }
    }
    for entry in &analysis.entries {
        if entry.requirement.criterion == "statement" || entry.is_waived() {
            continue;
        }
        let count = match entry.goal.kind {
            GoalKind::Probe(probe) => hits[probe],
            GoalKind::Pair { .. } => {
                matches!(entry.requirement.verdict, Verdict::Covered { .. }).into()
            }
        };
        lines
            .entry((entry.goal.span.file, schema.place(entry.goal.span).line))
            .or_default()
            .branches
            .push(count);
        // Or else its line would count as part of the body above it.
        if !matches!(entry.goal.subject, Subject::Site(_)) {
            add_function(&entry.requirement.id, entry.goal.span, count);
        }
    }
    for ((file, line), Counts { statements, mut branches }) in lines {
        let count = *statements
            .iter()
            .max()
            .filter(|&&most| most > 0)
            .or(branches.iter().max())
            .unwrap_or(&0);
        // A line that has run only in part must not look whole.
        if count > 0 && statements.contains(&0) && !branches.contains(&0) {
            branches.push(0);
        }
        // It ran and took none of them, as a `where` with no candidate does. That is a way too.
        if count > 0 && branches.iter().max() == Some(&0) {
            branches.push(count);
        }
        let section = files.entry(file).or_default();
        section.lines.insert(line::Key { line }, line::Value { count, checksum: None });
        for (branch, taken) in (0..).zip(branches) {
            section.branches.insert(
                branch::Key { line, block: 0, branch },
                branch::Value { taken: Some(taken) },
            );
        }
    }
    let key = |file: u32| section::Key {
        test_name: String::new(),
        source_file: schema.sources[file as usize].name().into(),
    };
    let report = Report {
        sections: files.into_iter().map(|(file, section)| (key(file), section)).collect(),
    };
    report.into_records().map(|record| format!("{record}\n")).collect()
}
