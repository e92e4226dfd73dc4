//! Columns of remarks in a classification workbook.

use std::collections::HashMap;

use specwalk_core::sheet::{Cell, is_remark};
use specwalk_core::{Diagnostic, Error};

use super::{FORBIDDEN, Sections, TABLE, misplaced};
use crate::outline::{Outline, Parameter, only};

const HELP: &str =
    "give remarks a column to the right of the tree, and leave it empty beside the values";

impl Sections<'_> {
    /// Passes over each column that is headed as remarks, beside a marker or the categories, and
    /// that holds nothing else of the tree.
    pub(super) fn set_remarks_aside(&mut self) {
        let mut depths: HashMap<usize, usize> = HashMap::new();
        self.cells(TABLE).for_each(|cell| *depths.entry(cell.column).or_default() += 1);
        let top = self.of(TABLE).iter().find(|&&row| self.content(row).next().is_some());
        let beside_markers = self.rows.iter().filter_map(|rows| Some((*rows.first()?, 0)));
        let mut asides = Vec::new();
        for (row, depth) in beside_markers.chain(top.map(|&row| (row, 1))) {
            let is_free = |cell: &Cell| depths.get(&cell.column).copied().unwrap_or(0) == depth;
            let heads = self.content(row).filter(|cell| is_free(cell) && is_remark(cell.text()));
            asides.extend(heads.map(|cell| cell.column));
        }
        let dropped = self.cells(FORBIDDEN).filter(|cell| asides.contains(&cell.column));
        self.passed_over.extend(Vec::from_iter(dropped));
        self.asides = asides;
    }

    /// The one cause of many errors: a column of remarks that runs through the tree.
    pub(super) fn remarks_in_the_way(&self) -> Option<Error> {
        let beside =
            |marker| self.of(marker).first().into_iter().flat_map(|&row| self.content(row));
        let alone = only(beside(TABLE));
        let head = beside(FORBIDDEN).chain(alone).find(|cell| is_remark(cell.text()))?;
        let message = format!("the column `{}` runs through the tree", head.text());
        Some(misplaced(head, message).help(HELP).into())
    }

    /// A remark beside the values would make its column a category with one value.
    pub(super) fn remarks_as_categories(outline: &Outline) -> Vec<Diagnostic> {
        let error = |category: &Parameter| {
            let (name, value) = (&category.name, &category.values[0].name);
            let message =
                format!("`{name}` could be remarks, or a category with the value `{value}`");
            let help = format!("{HELP}; give a category another name or a second value");
            let place = outline.nodes[category.node].place.clone();
            Diagnostic::error("reading", message).at(place).help(help)
        };
        let lone = outline.parameters.iter().filter(|category| category.values.len() == 1);
        lone.filter(|category| is_remark(&category.name)).map(error).collect()
    }
}
