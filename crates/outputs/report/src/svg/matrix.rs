//! A classification tree above its test matrix.

use std::collections::HashMap;

use specwalk_core::picture::{Branch, Matrix};

use super::drawing::{Drawing, cut_note, escape, group, rect, text, text_size};
use crate::view::Colouring;

const LEVEL: f64 = 46.0;
const ROW: f64 = 22.0;
/// Keeps the page of a strength-3 array small.
const MAX_MARKS: usize = 20_000;

struct Tree<'a> {
    colouring: &'a Colouring<'a>,
    lines: String,
    nodes: String,
    /// Each leaf with the centre of its label.
    leaves: Vec<(&'a Branch, f64, f64)>,
}

pub(super) fn draw(matrix: &Matrix, colouring: &Colouring, pickable: bool) -> Drawing {
    const NEW: &str = "new case";
    let names = matrix.rows.iter().map(|(name, _)| name.as_str()).chain(pickable.then_some(NEW));
    let names = names.map(|name| text_size(name).0);
    let margin = names.fold(30.0, f64::max) + 24.0;
    let mut tree =
        Tree { colouring, lines: String::new(), nodes: String::new(), leaves: Vec::new() };
    let right = margin + tree.width(&matrix.root);
    tree.place(&matrix.root, margin, 16.0);

    let top = tree.leaves.iter().map(|&(.., y)| y).fold(0.0, f64::max) + 36.0;
    let (pick_y, top) = (top, if pickable { top + ROW + 4.0 } else { top });
    let per_row = matrix.rows.first().map_or(1, |(_, picked)| picked.len().max(1));
    let shown = matrix.rows.len().min((MAX_MARKS / per_row).max(1));
    let bottom = top + (shown as f64 - 0.5) * ROW;
    let mut body = String::new();
    for &(_, x, y) in &tree.leaves {
        body += &format!("<path class=\"rule\" d=\"M{x:.0} {:.0}V{bottom:.0}\"/>", y + 12.0);
    }
    if pickable {
        body += &text(NEW, (10.0 + text_size(NEW).0 / 2.0, pick_y), "strong");
        for &(leaf, x, _) in &tree.leaves {
            let inputs = escape(&serde_json::to_string(&leaf.inputs).unwrap_or_default());
            body += &format!(
                "<circle class=\"pick\" cx=\"{x:.0}\" cy=\"{pick_y:.0}\" r=\"8\" tabindex=\"0\" \
                 role=\"checkbox\" aria-checked=\"false\" aria-label=\"{}\" data-inputs=\"{inputs}\"/>",
                escape(&crate::view::show_values(&leaf.inputs))
            );
        }
    }
    let columns: HashMap<&str, f64> =
        tree.leaves.iter().map(|&(l, x, _)| (l.id.as_str(), x)).collect();
    for (index, (name, picked)) in matrix.rows[..shown].iter().enumerate() {
        let y = top + index as f64 * ROW;
        let marks = picked.iter().filter_map(|id| columns.get(id.as_str()));
        let marks: String = marks.map(|x| format!("M{x:.0} {y:.0}h.1")).collect();
        body += &format!(
            "{}<path class=\"rule\" d=\"M{margin:.0} {y:.0}H{right:.0}\"/>\
             <path class=\"marks\" d=\"{marks}\"/>\n",
            text(name, (10.0 + text_size(name).0 / 2.0, y), "")
        );
    }
    let mut drawing =
        Drawing { size: (right + 10.0, bottom + 10.0), body: body + &tree.lines + &tree.nodes };
    if shown < matrix.rows.len() {
        cut_note(&mut drawing, &format!("{shown} of {} tests are drawn", matrix.rows.len()));
    }
    drawing
}

impl<'a> Tree<'a> {
    fn own_width(&self, branch: &Branch) -> f64 {
        text_size(&self.colouring.label(&branch.id, &branch.label)).0 + 12.0
    }

    fn children_width(&self, branch: &Branch) -> f64 {
        branch.children.iter().map(|child| self.width(child)).sum()
    }

    fn width(&self, branch: &Branch) -> f64 {
        self.children_width(branch).max(self.own_width(branch) + 6.0)
    }

    fn place(&mut self, branch: &'a Branch, left: f64, y: f64) {
        let width = self.width(branch);
        let x = left + width / 2.0;
        let mut next = left + (width - self.children_width(branch)) / 2.0;
        for child in &branch.children {
            let width = self.width(child);
            let (middle, to) = (y + LEVEL / 2.0, next + width / 2.0);
            self.lines += &format!(
                "<path class=\"line\" d=\"M{x:.0} {y:.0}V{middle:.0}H{to:.0}V{:.0}\"/>",
                y + LEVEL
            );
            self.place(child, next, y + LEVEL);
            next += width;
        }
        let frame = if branch.classification { "shape" } else { "cell" };
        let radius = if branch.classification { 0 } else { 10 };
        let label = self.colouring.label(&branch.id, &branch.label).replace('\n', " ");
        let body = rect((x, y), (self.own_width(branch), 22.0), radius, frame)
            + &text(&label, (x, y), if branch.fault { "fault" } else { "" });
        let class = if branch.children.is_empty() { "leaf" } else { "node" };
        self.nodes += &group(&branch.id, class, self.colouring, &body);
        self.leaves.extend(branch.children.is_empty().then_some((branch, x, y)));
    }
}
