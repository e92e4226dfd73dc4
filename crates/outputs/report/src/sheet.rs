//! A suite as one table, and tables as CSV.

use indexmap::IndexSet;
use specwalk_core::{Command, Layout, Report, Row, Step, Table, Test, Value, Values, show_value};

use crate::view::{diagnostics_table, requirements_table, show_values};

/// A table that has both more columns and more cells than this is of no use to a reader. Its tests are
/// listed instead, which also spares the room of the empty cells.
const MAX_SHOWN_COLUMNS: usize = 100;
const MAX_SHOWN_CELLS: usize = 500_000;

/// The suite for `generate` and `path`, the findings for `check`, and otherwise the requirements.
pub fn csv(report: &Report, command: Command) -> String {
    match command {
        Command::Generate | Command::Path => SuiteSheet::tagged(report).csv(),
        Command::Check => csv_of(&diagnostics_table(report)),
        Command::Run => csv_of(&crate::run::results_table(report)),
        _ => csv_of(&requirements_table(report)),
    }
}

pub fn csv_of(table: &Table) -> String {
    write_csv(std::iter::once(&table.columns).chain(table.rows.iter().map(|row| &row.cells)))
}

fn write_csv(records: impl Iterator<Item = impl AsRef<[String]>>) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for record in records {
        let cells = record.as_ref().iter().map(|cell| inert(cell));
        writer.write_record(cells).expect("memory takes any write");
    }
    let bytes = writer.into_inner().expect("memory takes any write");
    String::from_utf8(bytes).expect("every cell was text")
}

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula.
fn inert(cell: &str) -> String {
    let number = cell.parse::<f64>().is_ok_and(f64::is_finite);
    let formula = !number
        && cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r']);
    if formula { format!("'{cell}") } else { cell.to_owned() }
}

pub(crate) fn is_rows(report: &Report) -> bool {
    report.layout == Layout::Rows && report.tests.iter().all(|test| test.steps.len() == 1)
}

/// The suite as a table, if a reader is best served by one.
pub(crate) fn shown_table(report: &Report) -> Option<Table> {
    let sheet = is_rows(report).then(|| SuiteSheet::new(report))?;
    let is_vast = sheet.columns.len() > MAX_SHOWN_COLUMNS && sheet.cell_count() > MAX_SHOWN_CELLS;
    (!is_vast).then(|| sheet.table())
}

/// A step with its test, and its index in that.
type TestStep<'a> = (&'a Test, usize, &'a Step);

/// A row for each step. Rows are made as they are needed: where each test has a few of many values,
/// the cells far outweigh the suite.
pub struct SuiteSheet<'a> {
    steps: Vec<TestStep<'a>>,
    columns: Vec<String>,
    /// If all steps have one action, each value gets a column.
    wide: Option<Wide<'a>>,
    /// The cells of the last columns.
    added: Vec<Vec<String>>,
}

impl<'a> SuiteSheet<'a> {
    fn new(report: &'a Report) -> Self {
        let steps: Vec<TestStep> = (report.tests.iter())
            .flat_map(|test| test.steps.iter().enumerate().map(move |(i, step)| (test, i, step)))
            .collect();
        let one_action = steps.windows(2).all(|pair| pair[0].2.action == pair[1].2.action);
        let wide = (report.layout != Layout::Calls && one_action).then(|| Wide::new(&steps));
        let narrow = ["test", "step", "given", "action", "inputs", "accepted", "expect"];
        let columns = wide.as_ref().map_or(narrow.map(String::from).into(), Wide::columns);
        let mut sheet = Self { steps, columns, wide, added: Vec::new() };

        type Cell = fn(&Step) -> Option<String>;
        let optional: [(&str, Cell); 4] = [
            ("repeat", |step| step.repeat.map(|times| times.to_string())),
            ("stride", |step| (!step.stride.is_empty()).then(|| show_values(&step.stride))),
            ("refusal", |step| step.expect.refusal.as_ref().map(show_value)),
            ("allowed", |step| {
                step.expect.allowed.iter().map(show_values).reduce(|all, next| all + " or " + &next)
            }),
        ];
        for (name, cell) in optional {
            if sheet.steps.iter().any(|(.., step)| cell(step).is_some()) {
                sheet.add_column(name, |test, index| cell(&test.steps[index]).unwrap_or_default());
            }
        }
        sheet
    }

    /// The sheet, with a column of tags if any test has them.
    pub fn tagged(report: &'a Report) -> Self {
        let mut sheet = Self::new(report);
        if report.tests.iter().any(|test| !test.tags.is_empty()) {
            sheet.add_column("tags", |test, _| test.tags.join(", "));
        }
        sheet
    }

    /// `cell` is given each test with the index of each of its steps.
    pub fn add_column(&mut self, name: &str, mut cell: impl FnMut(&'a Test, usize) -> String) {
        self.columns.push(name.to_owned());
        self.added.push(self.steps.iter().map(|&(test, index, _)| cell(test, index)).collect());
    }

    pub fn cell_count(&self) -> usize {
        self.steps.len() * self.columns.len()
    }

    pub fn table(&self) -> Table {
        let rows = self.rows().map(Row::from).collect();
        Table { title: "Tests".to_owned(), columns: self.columns.clone(), rows }
    }

    pub fn csv(&self) -> String {
        write_csv(std::iter::once(self.columns.clone()).chain(self.rows()))
    }

    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.steps.iter().enumerate().map(|(row, &step)| {
            let mut cells = match &self.wide {
                Some(wide) => wide.row(step),
                None => narrow_row(step),
            };
            cells.extend(self.added.iter().map(|column| column[row].clone()));
            cells
        })
    }
}

fn narrow_row((test, index, step): TestStep) -> Vec<String> {
    let inputs =
        step.inputs.iter().map(|(name, value)| format!("{name} = {}", show_value(&quoted(value))));
    vec![
        test.name.clone(),
        (index + 1).to_string(),
        if index == 0 { listed(&test.given) } else { String::new() },
        step.action.clone(),
        inputs.collect::<Vec<_>>().join(", "),
        step.expect.accepted.to_string(),
        listed(&step.expect.values),
    ]
}

fn listed(values: &Values) -> String {
    show_values(&values.iter().map(|(name, value)| (name.clone(), quoted(value))).collect())
}

/// Text gets quotes in a list where it would not read back as itself without them.
fn quoted(value: &Value) -> Value {
    let is_plain = |text: &str| {
        text == text.trim()
            && !["", "TRUE", "FALSE"].contains(&text)
            && !text.contains([',', '\n', '"', '(', '[', '{'])
            && text.parse::<Value>().is_err()
    };
    match value.as_str() {
        Some(text) if !is_plain(text) => value.to_string().into(),
        _ => value.clone(),
    }
}

/// The columns of a sheet that has one for each value.
struct Wide<'a> {
    /// The names in each of a step's `groups`.
    names: [IndexSet<&'a String>; 3],
    numbered: bool,
    refusals: bool,
}

impl<'a> Wide<'a> {
    fn new(steps: &[TestStep<'a>]) -> Self {
        let names = |group: usize| merged_names(steps.iter().filter_map(|&s| groups(s)[group]));
        Self {
            names: [0, 1, 2].map(names),
            numbered: steps.iter().any(|&(_, index, _)| index > 0),
            refusals: steps.iter().any(|(.., step)| !step.expect.accepted),
        }
    }

    fn columns(&self) -> Vec<String> {
        let mut columns = vec!["test".to_owned()];
        columns.extend(self.numbered.then(|| "step".to_owned()));
        for (prefix, names) in ["given ", "", "expect "].iter().zip(&self.names) {
            columns.extend(names.iter().map(|name| format!("{prefix}{name}")));
        }
        columns.extend(self.refusals.then(|| "accepted".to_owned()));
        columns
    }

    fn row(&self, (test, index, step): TestStep) -> Vec<String> {
        let mut cells = vec![test.name.clone()];
        cells.extend(self.numbered.then(|| (index + 1).to_string()));
        for (values, names) in groups((test, index, step)).into_iter().zip(&self.names) {
            let first = cells.len();
            cells.resize(first + names.len(), String::new());
            for (name, value) in values.into_iter().flatten() {
                let column = names.get_index_of(name).expect("every name has a column");
                cells[first + column] = show_value(value);
            }
        }
        cells.extend(self.refusals.then(|| step.expect.accepted.to_string()));
        cells
    }
}

/// What is given, which only a test's first row shows; the inputs; and what is expected.
fn groups<'a>((test, index, step): TestStep<'a>) -> [Option<&'a Values>; 3] {
    [(index == 0).then_some(&test.given), Some(&step.inputs), Some(&step.expect.values)]
}

/// Every name, with one that earlier rows lack placed after its neighbour in the row that has it.
fn merged_names<'a>(rows: impl Iterator<Item = &'a Values>) -> IndexSet<&'a String> {
    let mut names = IndexSet::new();
    for row in rows {
        let mut next = 0;
        for name in row.keys() {
            next =
                1 + names.get_index_of(name).unwrap_or_else(|| names.insert_before(next, name).0);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        let cells = ["=1+1", "-5", "-x", "@a", "a,b", " =b"].map(String::from).to_vec();
        let table = Table { columns: cells, ..Table::default() };
        assert_eq!(csv_of(&table), "'=1+1,-5,'-x,'@a,\"a,b\",' =b\n");
    }

    /// Each test sets one of `names` inputs.
    fn sparse(tests: usize, names: usize) -> Report {
        let test = |n: usize| {
            let inputs = Values::from_iter([(format!("x{}", n % names), n.into())]);
            Test::new(format!("t{n}"), Values::new(), vec![Step { inputs, ..Step::default() }])
        };
        Report { layout: Layout::Rows, tests: (0..tests).map(test).collect(), ..Report::default() }
    }

    #[test]
    fn a_vast_table_is_shown_as_a_list_and_saved_whole() {
        assert!(shown_table(&sparse(200, 200)).is_some());
        assert!(shown_table(&sparse(6000, 90)).is_some());

        let vast = sparse(1000, 1000);
        let text = crate::text(&vast, Command::Generate, crate::Style::default());
        let markdown = crate::markdown(&vast, Command::Generate);
        for shown in [text, markdown] {
            assert!(shown.contains("x999 = 999") && shown.len() < 100_000, "{}", shown.len());
        }

        let csv = csv(&vast, Command::Generate);
        let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
        let column = rows[0].iter().position(|name| *name == "x999").unwrap();
        assert_eq!((rows.len(), rows[1000][0], rows[1000][column]), (1001, "t999", "999"));
        assert_eq!(rows[999][column], "");
    }
}
