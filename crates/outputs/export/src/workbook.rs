//! A suite as a table, for people who run tests by hand or keep them in a spreadsheet.

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use specwalk_core::sheet::MAX_CELLS;
use specwalk_core::{Diagnostic, Error, Report, Result, Table, covered_by_step, names};
use specwalk_report::SuiteSheet;

/// A step that covers more, as a row of a covering array does, lists the first few.
const MAX_LISTED: usize = 20;
/// The most characters that a cell of a workbook holds.
const MAX_CELL: usize = 32_767;

/// A row for each step, with what it covers if the suite says.
pub(crate) fn tests_sheet(report: &Report) -> SuiteSheet<'_> {
    let mut sheet = SuiteSheet::tagged(report);
    let mut covers = covered_by_step(&report.requirements);
    if !covers.is_empty() {
        sheet.add_column("covers", |test, index| {
            let all = covers.remove(&(test.name.as_str(), index + 1)).unwrap_or_default();
            let more =
                all.len().checked_sub(MAX_LISTED + 1).map(|n| format!("; and {} more", n + 1));
            all[..all.len().min(MAX_LISTED)].join("; ") + &more.unwrap_or_default()
        });
    }
    sheet
}

pub(crate) fn xlsx(report: &Report) -> Result<Vec<u8>> {
    let tests = tests_sheet(report);
    // A workbook is built in memory, and a larger one would not be read back.
    if tests.cell_count() > MAX_CELLS {
        let message = format!(
            "this suite has {}, and the limit for a workbook is {}",
            names::count(tests.cell_count(), "cell"),
            names::thousands(MAX_CELLS as u128)
        );
        let help = "use `csv`, which has no such limit";
        return Err(Diagnostic::error("export", message).help(help).into());
    }
    workbook(vec![tests.table(), specwalk_report::requirements_table(report)])
}

/// A workbook with a sheet for each table.
pub fn workbook(mut tables: Vec<Table>) -> Result<Vec<u8>> {
    fit_cells(&mut tables)?;
    let write = || -> std::result::Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        // The same suite gives the same bytes.
        let created = rust_xlsxwriter::ExcelDateTime::from_ymd(2000, 1, 1)?;
        workbook
            .set_properties(&rust_xlsxwriter::DocProperties::new().set_creation_datetime(&created));
        for table in &tables {
            let sheet = workbook.add_worksheet().set_name(&table.title)?;
            sheet.write_row_with_format(0, 0, &table.columns, &Format::new().set_bold())?;
            for (row, cells) in (1..).zip(&table.rows) {
                for (column, cell) in (0..=u16::MAX).zip(&cells.cells) {
                    // Only what a spreadsheet shows again as it was written becomes a number.
                    match cell
                        .parse::<f64>()
                        .ok()
                        .filter(|n| n.is_finite() && cell.len() <= 11 && n.to_string() == *cell)
                    {
                        Some(number) => sheet.write_number(row, column, number)?,
                        None => sheet.write_string(row, column, cell)?,
                    };
                }
            }
            sheet.set_freeze_panes(1, 0)?.set_autofit_max_width(500).autofit();
        }
        workbook.save_to_buffer()
    };
    write().map_err(|cause| {
        Error::new("export", format!("this suite does not fit in a workbook: {cause}"))
    })
}

/// Shortens a long text that only explains. A test's long value is an error, since a part of it
/// would make another test.
fn fit_cells(tables: &mut [Table]) -> Result<()> {
    for table in tables {
        let is_tests = table.title == "Tests";
        for (row, number) in table.rows.iter_mut().zip(2..) {
            for (cell, column) in row.cells.iter_mut().zip(&table.columns) {
                let length = cell.encode_utf16().count();
                if length <= MAX_CELL {
                    continue;
                }
                if is_tests && column != "covers" {
                    let message = format!(
                        "row {number} has {} under `{column}`, and a cell of a workbook holds {}",
                        names::count(length, "character"),
                        names::thousands(MAX_CELL as u128)
                    );
                    let help = "use `csv`, which has no such limit";
                    return Err(Diagnostic::error("export", message).help(help).into());
                }
                *cell = cell.chars().take(MAX_CELL / 2).chain(['…']).collect();
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use specwalk_core::{Layout, Step, Test, Values};

    use super::*;

    #[test]
    fn a_suite_with_too_many_cells_is_refused() {
        let test = |n: usize| {
            let inputs = Values::from_iter([(format!("x{n}"), n.into())]);
            Test::new(format!("t{n}"), Values::new(), vec![Step { inputs, ..Step::default() }])
        };
        let tests = (0..3200).map(test).collect();
        let report = Report { layout: Layout::Rows, tests, ..Report::default() };
        let Error(errors) = xlsx(&report).unwrap_err();
        assert!(errors[0].message.contains("the limit for a workbook is 10,000,000"));
    }
}
