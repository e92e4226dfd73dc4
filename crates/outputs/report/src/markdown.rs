//! Reports as GitHub-flavoured Markdown.

use specwalk_core::{Command, Report, Table, Test};

use crate::sheet::shown_table;
use crate::text::size_line;
use crate::view::{
    call, criteria_table, diagnostics_table, expectation, findings_line, requirements_table,
    show_values, stats_line,
};

pub fn markdown(report: &Report, command: Command) -> String {
    let mut blocks = match command {
        Command::Check => vec![escape(&stats_line(report)), findings_line(report)],
        _ => vec![section(&criteria_table(report)), size_line(report)],
    };
    blocks.extend(report.notes.iter().map(|note| format!("> {}", escape(note))));
    blocks.push(section(&diagnostics_table(report)));
    blocks.extend(report.tables.iter().map(section));
    match command {
        Command::Generate if let Some(suite) = shown_table(report) => blocks.push(section(&suite)),
        Command::Generate | Command::Path => {
            blocks.push("## Tests".to_owned());
            blocks.extend(report.tests.iter().map(|t| test(t, report)));
        }
        Command::Run => blocks.push(section(&crate::run::results_table(report))),
        _ => {}
    }
    blocks.push(section(&requirements_table(report)));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn test(test: &Test, report: &Report) -> String {
    let rows = test.steps.iter().enumerate().map(|(index, step)| {
        let call = call(step, report.layout);
        let expected = step.story.iter().cloned().chain([expectation(step)]);
        let expected: Vec<String> = expected.filter(|line| !line.is_empty()).collect();
        vec![(index + 1).to_string(), call, expected.join("\n")]
    });

    let mut out = format!("### {}\n\n", escape(&test.name));
    if !test.given.is_empty() {
        out += &format!("Given {}.\n\n", escape(&show_values(&test.given)));
    }
    out + &grid(&Table::new("", &["step", "call", "expect"], rows))
}

fn section(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    format!("## {}\n\n{}", escape(&table.title), grid(table))
}

fn grid(table: &Table) -> String {
    let line = |cells: &[String]| {
        format!("| {} |", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
    };
    let mut lines = vec![line(&table.columns), "|---".repeat(table.columns.len()) + "|"];
    lines.extend(table.rows.iter().map(|row| line(&row.cells)));
    lines.join("\n")
}

fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => out += "<br>",
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '#' => {
                out.extend(['\\', c]);
            }
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_stays_text() {
        assert_eq!(super::escape("a|<b>\n[c](d)"), r"a\|\<b\><br>\[c\](d)");
    }
}
