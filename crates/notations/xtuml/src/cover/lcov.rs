//! An LCOV tracefile: a body is a function, and each requirement but a statement is a branch.

use std::collections::BTreeMap;

use lcov::Report;
use lcov::report::section::{self, branch, function, line};
use specwalk_core::Verdict;

use super::Analysis;
use super::requirements::Need;
use crate::schema::Span;

pub fn lcov(analysis: &Analysis) -> String {
    let (schema, hits) = (&analysis.program.schema, &analysis.measurement.hits);
    let mut files: BTreeMap<u32, section::Value> = BTreeMap::new();
    for code in analysis.program.codes.iter().flatten() {
        let Some(first) = code.block.first() else { continue };
        let (functions, start) = (
            &mut files.entry(first.span.file).or_default().functions,
            schema.place(first.span).line,
        );
        // A comma would end the name, and a line break the record.
        let mut name =
            schema.body_name(code.body).replace(|c: char| c == ',' || c.is_control(), " ");
        if functions.contains_key(&function::Key { name: name.clone() }) {
            name += &format!(" (line {start})");
        }
        let value =
            function::Value { start_line: Some(start), count: hits[schema.body_probe(code.body)] };
        functions.insert(function::Key { name }, value);
    }
    for ((body, line), own) in analysis.lines() {
        if let Some(count) = own.runs {
            let lines = &mut files.entry(schema[body].span.file).or_default().lines;
            lines.insert(line::Key { line }, line::Value { count, checksum: None });
        }
    }
    let mut branches: BTreeMap<(u32, u32), Vec<u64>> = BTreeMap::new();
    for finding in analysis
        .findings
        .iter()
        .filter(|own| own.demand.criterion != "statement" && !own.is_waived())
    {
        let span @ Span { file, .. } = finding.demand.span;
        branches.entry((file, schema.place(span).line)).or_default().push(
            match finding.demand.need {
                Need::Probe(probe) => hits[probe],
                Need::Pair { .. } => matches!(finding.verdict, Verdict::Covered { .. }).into(),
            },
        );
    }
    for ((file, line), all) in branches {
        // Readers want a line record for every branch, and a state or an `elif` is no statement.
        let (section, count) =
            (files.entry(file).or_default(), all.iter().copied().max().unwrap_or(0));
        section.lines.entry(line::Key { line }).or_insert(line::Value { count, checksum: None });
        for (branch, taken) in (0..).zip(all) {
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
