//! Reports for a terminal.

use comfy_table::presets::NOTHING;
use specwalk_core::names::{count, thousands};
use specwalk_core::{Command, Layout, Report, Table, Test, Verdict};

use crate::diagnostics::diagnostics;
use crate::run::{failures, results_line};
use crate::sheet::{is_rows, shown_table};
use crate::view::{
    Style, criteria_table, findings_line, printable, show_values, stats_line, steps,
};

/// How many requirements of one verdict, or values of one state, are listed without `--verbose`.
const MAX_LISTED: usize = 50;

pub fn text(report: &Report, command: Command, style: Style) -> String {
    let mut blocks = Vec::new();
    match command {
        Command::Run => blocks.push(failures(report, style.verbose)),
        Command::Generate if let Some(suite) = shown_table(report) => blocks.push(table(&suite)),
        Command::Generate | Command::Path => {
            blocks.extend(report.tests.iter().map(|t| test(t, report.layout, style)));
        }
        _ => {}
    }
    blocks.extend(report.tables.iter().map(|t| format!("{}\n{}", t.title, table(t))));
    let listed = ["covered", "infeasible", "missed", "undecided"];
    let unlisted = if style.verbose {
        0
    } else if command == Command::Run {
        listed.len()
    } else {
        1
    };
    blocks.extend(listed[unlisted..].iter().map(|v| list(report, v, style)));
    blocks.push(report.notes.iter().map(|note| format!("note: {note}\n")).collect());
    let mut out = printable(&join(blocks));
    if !out.is_empty() {
        out.push('\n');
    }
    out += &diagnostics(&report.diagnostics, report.layout, style);
    out += &printable(&match command {
        Command::Check => format!("{}\n{}\n", stats_line(report), findings_line(report)),
        Command::Path if report.tests.is_empty() => "no run was found\n".to_owned(),
        Command::Path => size_line(report) + "\n",
        _ if report.criteria.is_empty() => findings_line(report) + "\n",
        _ => format!("{}\n{}\n", table(&criteria_table(report)), size_line(report)),
    });
    out
}

/// `1 test, 13 steps (lower bound 13: minimal)`.
pub fn size_line(report: &Report) -> String {
    let summary = &report.summary;
    if summary.results.is_some() {
        return results_line(report);
    }
    let mut line = count(summary.tests, "test");
    if !is_rows(report) {
        line += &format!(", {}", count(summary.steps, "step"));
    }
    if summary.logs > 0 {
        let logs =
            format!("{}, {}", count(summary.logs, "log"), count(summary.logged_calls, "call"));
        let logs = format!("{logs}: {}", findings_line(report));
        return if summary.tests == 0 { logs } else { format!("{line}; {logs}") };
    }
    match summary.lower_bound {
        Some(bound) => {
            let minimal = if bound >= summary.steps { ": minimal" } else { "" };
            line + &format!(" (lower bound {}{minimal})", thousands(bound as u128))
        }
        None => line,
    }
}

fn join(blocks: Vec<String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n")
}

fn test(test: &Test, layout: Layout, style: Style) -> String {
    let mut out = format!("test {}", test.name);
    if !test.tags.is_empty() {
        out += &format!("  [{}]", test.tags.join(", "));
    }
    let shown = if style.verbose { usize::MAX } else { MAX_LISTED };
    let given = test.given.iter().take(shown).map(|(k, v)| (k.clone(), v.clone())).collect();
    match test.given.len() {
        0 => {}
        n if n > shown => {
            out += &format!("\n  given {} and {} more", show_values(&given), n - shown)
        }
        _ => out += &format!("\n  given {}", show_values(&given)),
    }
    out + "\n" + &steps(&test.steps, layout)
}

fn list(report: &Report, verdict: &str, style: Style) -> String {
    let all: Vec<_> = report.requirements.iter().filter(|r| r.verdict.name() == verdict).collect();
    if all.is_empty() {
        return String::new();
    }
    let shown = if style.verbose { all.len() } else { all.len().min(MAX_LISTED) };
    let mut out = format!("{verdict}\n");
    for requirement in &all[..shown] {
        out += &format!("  {}: {}", requirement.criterion, requirement.text);
        if let (Verdict::Missed { .. }, Some(place)) = (&requirement.verdict, &requirement.place) {
            out += &format!("  ({place})");
        }
        out.push('\n');
        let detail = requirement.detail();
        out.extend(detail.lines().map(|line| format!("    {line}\n")));
    }
    if shown < all.len() {
        out += &format!("  and {} more; `--verbose` lists them\n", all.len() - shown);
    }
    out
}

fn table(table: &Table) -> String {
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(NOTHING).set_header(&table.columns);
    drawn.add_rows(table.rows.iter().map(|row| &row.cells));
    for column in drawn.column_iter_mut() {
        column.set_padding((0, 1));
    }
    drawn.trim_fmt() + "\n"
}
