//! Rows that sum up the others.

use super::{Cell, Records, Row};

const LABELS: &[&str] =
    &["total", "totals", "grand total", "subtotal", "sum", "count", "average", "mean"];
/// How many of the last rows may be totals that are labelled among the tests' names.
const FOOTER: usize = 5;

impl Records {
    /// The [`rows`](Self::rows) without those that start with `Total` or the like and have only
    /// numbers in the columns of `values`. The word may be a value, which `is_value` knows, or a
    /// test's name: in the column of `names`, the numbers must add up as well.
    pub fn rows_without_totals(
        &self,
        names: Option<usize>,
        values: &[usize],
        is_value: impl Fn(Cell) -> bool,
    ) -> Vec<Row<'_>> {
        let (mut kept, count) = (Vec::<Row>::new(), self.rows().count());
        for (index, row) in self.rows().enumerate() {
            let is_total =
                row.filled().next().filter(|&cell| is_label(cell)).is_some_and(|label| {
                    let mut cells =
                        row.filled().skip(1).filter(|cell| values.contains(&cell.column));
                    match names == Some(label.column) {
                        true => {
                            index + FOOTER >= count
                                && kept.last().is_some_and(|last| {
                                    last.cell(label.column).text() != label.text()
                                })
                                && cells.all(|cell| sums_up(cell, &kept))
                        }
                        false => !is_value(label) && cells.all(|cell| number(cell).is_some()),
                    }
                });
            kept.extend((!is_total).then_some(row));
        }
        kept
    }
}

fn is_label(cell: Cell) -> bool {
    let text = cell.text().trim_end_matches(':');
    LABELS.iter().any(|label| label.eq_ignore_ascii_case(text))
}

fn number(cell: Cell) -> Option<f64> {
    cell.number().ok()??.parse().ok()
}

/// Whether a cell holds the sum, the count or the rounded mean of its column.
fn sums_up(cell: Cell, above: &[Row]) -> bool {
    let numbers: Vec<f64> = above.iter().filter_map(|row| number(row.cell(cell.column))).collect();
    let sum: f64 = numbers.iter().sum();
    let figures = [sum, above.len() as f64, sum / numbers.len() as f64];
    above.len() > 1
        && number(cell).is_some_and(|own| figures.iter().any(|n| (n - own).abs() < 0.006))
}
