//! Tables, with each row coloured by its verdict.

use specwalk_core::Table;

use super::drawing::{Drawing, LINE, group, rect, text, text_size};
use crate::view::Colouring;

pub(super) fn draw(table: &Table, colouring: &Colouring) -> Drawing {
    let mut rows = vec![("", table.columns.clone())];
    for row in &table.rows {
        let (id, mut cells) = (row.element.as_deref().unwrap_or_default(), row.cells.clone());
        if let Some(first) = cells.first_mut() {
            *first = colouring.label(id, first);
        }
        rows.push((id, cells));
    }
    let widths: Vec<f64> = (0..table.columns.len())
        .map(|column| {
            let cells = rows.iter().filter_map(|(_, cells)| cells.get(column));
            cells.map(|cell| text_size(cell).0).fold(0.0, f64::max) + 16.0
        })
        .collect();
    let (mut body, mut top) = (String::new(), 2.0);
    for (index, (id, cells)) in rows.iter().enumerate() {
        let height = cells.iter().map(|cell| text_size(cell).1).fold(LINE, f64::max) + 8.0;
        let (mut row, mut left) = (String::new(), 10.0);
        for (cell, width) in cells.iter().zip(&widths) {
            let centre = (left + width / 2.0, top + height / 2.0);
            row += &rect(centre, (*width, height), 0, "cell");
            row += &text(cell, centre, if index == 0 { "strong" } else { "" });
            left += width;
        }
        body += &group(id, "row", colouring, &row);
        top += height;
    }
    Drawing { size: (widths.iter().sum::<f64>() + 20.0, top + 10.0), body }
}
