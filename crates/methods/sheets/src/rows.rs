//! What each row of a sheet says.

use std::str::FromStr;

use specwalk_core::names::{count, fold, tidy, visible};
use specwalk_core::sheet::{Cell, Records, Row};
use specwalk_core::{Diagnostic, Error, MAX_CALLS, Result, Step, Values};

use crate::header::{CLOCKS, Column, Header};
use crate::variable::{Shape, is_blank};

const TOTALS: &[&str] =
    &["total", "totals", "grand total", "subtotal", "sum", "count", "average", "mean"];
/// One slip is often in every row, and this many show it.
const MAX_ERRORS: usize = 10;

/// One row, read.
#[derive(Default)]
pub struct Entry {
    pub number: usize,
    pub name: String,
    pub given: Values,
    pub time: Option<f64>,
    pub step: Step,
    /// False for a row with no value and no time stamp: a heading or a remark.
    pub is_step: bool,
}

pub fn read(
    records: &Records,
    header: &Header,
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<Entry>> {
    let mut rows: Vec<Row> = records.rows().collect();
    drop_totals(&mut rows, header, notices);
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for row in rows {
        match entry(row, header) {
            Ok(entry) => entries.push(entry),
            Err(Error(found)) => errors.extend(found),
        }
        if errors.len() >= MAX_ERRORS {
            break;
        }
    }
    if entries.iter().map(|entry| entry.step.times()).fold(0, usize::saturating_add) > MAX_CALLS {
        let message = format!("with its repeats, a suite may make {}", count(MAX_CALLS, "call"));
        errors.push(Diagnostic::error("limit", message).at(records.header().place()));
    }
    Error::on_errors(errors).map(|_| entries)
}

/// A row at the end is one of totals if it starts with `Total` or the like, unless that is a value
/// of its column or goes on from the row above, or the row has other values than numbers.
fn drop_totals(rows: &mut Vec<Row>, header: &Header, notices: &mut Vec<Diagnostic>) {
    for index in (1..rows.len()).rev() {
        let (row, above) = (rows[index], rows[index - 1]);
        let Some(label) = row.filled().next() else { continue };
        let mut values = row.filled().skip(1).filter(|&cell| header.variable_at(cell).is_some());
        let is_value = |cell| header.variable_at(cell).is_some_and(|v| v.value(cell).is_ok());
        if TOTALS.contains(&fold(label.text()).trim_end_matches(':'))
            && !is_value(label)
            && above.cell(label.column).text() != label.text()
            && values.all(|cell| !matches!(cell.number(), Ok(None)))
        {
            let message = format!("the row `{}` is taken for totals, not a test", label.text());
            let notice = Diagnostic::note("totals", message).at(row.place());
            notices.push(notice.help("if it is a test, give it another name"));
            rows.remove(index);
        } else if entry(row, header).is_ok_and(|entry| !entry.is_step) {
            // A remark may stand below the totals.
        } else {
            break;
        }
    }
}

fn entry(row: Row, header: &Header) -> Result<Entry> {
    let variables = header.vocabulary.variables;
    let (Shape::Tests(action) | Shape::Steps(action)) = header.vocabulary.shape;
    let place = Some(Box::new(row.place()));
    let step = Step { action: action.to_owned(), place, ..Step::default() };
    let mut entry = Entry { number: row.number(), step, ..Entry::default() };
    for &(position, column) in &header.columns {
        let (cell, step) = (row.cell(position), &mut entry.step);
        let (index, values, value) = match column {
            Column::Given(index) => (index, &mut entry.given, variables[index].value(cell)?),
            Column::Input(index) => (index, &mut step.inputs, variables[index].value(cell)?),
            Column::Expected(index) => {
                (index, &mut step.expect.values, variables[index].result(cell)?)
            }
            _ => {
                entry.describe(column, cell)?;
                continue;
            }
        };
        entry.is_step |= value.is_some() && !cell.text().is_empty();
        values.extend(value.map(|value| (variables[index].name.to_owned(), value)));
    }
    Ok(entry)
}

impl Entry {
    /// Takes in a cell that holds no variable's value.
    fn describe(&mut self, column: Column, cell: Cell) -> Result<()> {
        match column {
            _ if is_blank(cell.text()) => {}
            Column::Name if self.name.is_empty() => self.name = tidy(&visible(cell.text())),
            Column::Clock if is_time_stamp(cell.text()) => {
                self.is_step = true;
                self.time = self.time.or_else(|| cell.number().ok()??.parse().ok());
            }
            Column::Repeat => self.step.repeat = Some(parse(cell, "a count from 1")?),
            Column::Accepted => self.step.expect.accepted = parse(cell, "`true` or `false`")?,
            Column::Refusal => {
                let name = cell.text();
                self.step.expect.refusal =
                    Some(name.parse::<i64>().map_or(name.into(), Into::into));
                self.step.expect.accepted = false;
            }
            _ => {}
        }
        Ok(())
    }
}

fn parse<T: FromStr>(cell: Cell, wanted: &str) -> Result<T> {
    fold(cell.text()).parse().map_err(|_| {
        let message = format!("this must be {wanted}, not `{}`", cell.text());
        Diagnostic::error("value", message).at(cell.place()).into()
    })
}

/// A digit, and no word longer than a unit or a month's short name: `12`, `0.5 ms`, `Jan 5 10:00`
/// or `step 3`, but not `7 rows` or `end of log`.
fn is_time_stamp(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    text.contains(|c: char| c.is_ascii_digit())
        && words.all(|word| word.chars().count() <= 3 || CLOCKS.contains(&fold(word).as_str()))
}
