//! Pictures in Graphviz's language.

use std::collections::HashMap;

use specwalk_core::picture::{Branch, Graph, Line, Matrix, Shape};
use specwalk_core::{Picture, Table};

use crate::svg::drawing::escape;
use crate::view::Colouring;

/// One graph, with a cluster for each picture if there are several.
pub fn dot(pictures: &[Picture], colouring: &Colouring) -> String {
    let mut out =
        "digraph model {\n  node [fontname=Helvetica]\n  edge [fontname=Helvetica]\n".to_owned();
    if matches!(pictures.first(), Some(Picture::Graph(graph)) if graph.left_to_right) {
        out += "  rankdir=LR\n";
    }
    for (index, picture) in pictures.iter().enumerate() {
        let prefix = format!("p{index}n");
        let body = match picture {
            Picture::Graph(graph) => self::graph(graph, &prefix, colouring),
            Picture::Table(table) => self::table(table, &prefix, colouring),
            Picture::Matrix(matrix) => self::matrix(matrix, &prefix, colouring),
        };
        out += &match pictures.len() {
            1 => body,
            _ => format!(
                "  subgraph cluster{index} {{\n  label={}\n{body}  }}\n",
                quote(picture.title())
            ),
        };
    }
    out + "}\n"
}

fn graph(graph: &Graph, prefix: &str, colouring: &Colouring) -> String {
    let numbers: HashMap<&str, usize> =
        graph.nodes.iter().enumerate().map(|(index, node)| (node.id.as_str(), index)).collect();
    let mut out = String::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let lines = [&[colouring.label(&node.id, &node.label)], &node.details[..]].concat();
        let shape = match node.shape {
            Shape::Rounded => "box style=rounded",
            Shape::Box => "box",
            Shape::Ellipse => "ellipse",
            Shape::Actor => "house",
        };
        let ring = if node.initial { " peripheries=2" } else { "" };
        let (label, colour) = (quote(lines.join("\n").trim()), colour(&node.id, colouring));
        out += &format!("  {prefix}{index} [label={label} shape={shape}{ring}{colour}]\n");
    }
    for edge in &graph.edges {
        let (Some(from), Some(to)) = (numbers.get(&*edge.from), numbers.get(&*edge.to)) else {
            continue;
        };
        let line = match edge.line {
            Line::Arrow => "",
            Line::Plain => " arrowhead=none",
            Line::Dashed => " style=dashed arrowhead=vee",
            Line::Hollow => " arrowhead=empty",
        };
        let (label, colour) =
            (quote(&colouring.label(&edge.id, &edge.label)), colour(&edge.id, colouring));
        out += &format!("  {prefix}{from} -> {prefix}{to} [label={label}{line}{colour}]\n");
    }
    out
}

fn table(table: &Table, prefix: &str, colouring: &Colouring) -> String {
    let line = |element: &str, cells: &[String]| {
        let cells = cells.iter().enumerate().map(|(index, cell)| match index {
            0 => format!("<td>{}</td>", escape(&colouring.label(element, cell))),
            _ => format!("<td>{}</td>", escape(cell)),
        });
        format!("    <tr>{}</tr>\n", cells.collect::<String>().replace('\\', "\\\\"))
    };
    let rows = table.rows.iter().map(|row| line(row.element.as_deref().unwrap_or(""), &row.cells));
    format!(
        "  {prefix} [shape=plain label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\">\n{}{}  </table>>]\n",
        line("", &table.columns),
        rows.collect::<String>()
    )
}

fn matrix(matrix: &Matrix, prefix: &str, colouring: &Colouring) -> String {
    let mut out = String::new();
    let mut leaves: Vec<(usize, &Branch)> = Vec::new();
    let mut pending = vec![(None, &matrix.root)];
    let mut number = 0;
    while let Some((parent, branch)) = pending.pop() {
        let label = quote(&colouring.label(&branch.id, &branch.label));
        let shape = if branch.classification { "box" } else { "plain" };
        out += &format!(
            "  {prefix}{number} [label={label} shape={shape}{}]\n",
            colour(&branch.id, colouring)
        );
        out.extend(
            parent.map(|p: usize| format!("  {prefix}{p} -> {prefix}{number} [arrowhead=none]\n")),
        );
        pending.extend(branch.children.iter().rev().map(|child| (Some(number), child)));
        leaves.extend(branch.children.is_empty().then_some((number, branch)));
        number += 1;
    }
    let rows = matrix.rows.iter().map(|(name, picked)| {
        let marks = leaves.iter().map(|(_, leaf)| if picked.contains(&leaf.id) { "●" } else { "" });
        [name.as_str()].into_iter().chain(marks).map(String::from).collect::<Vec<_>>().into()
    });
    let columns =
        ["test".to_owned()].into_iter().chain(leaves.iter().map(|(_, l)| l.label.clone()));
    let grid = Table { title: String::new(), columns: columns.collect(), rows: rows.collect() };
    out.extend(
        leaves.iter().map(|(leaf, _)| format!("  {prefix}{leaf} -> {prefix} [style=invis]\n")),
    );
    out + &table(&grid, prefix, colouring)
}

fn colour(element: &str, colouring: &Colouring) -> String {
    let name = match colouring.verdict(element) {
        Some("covered") => "darkgreen",
        Some("missed") => "red3",
        Some("infeasible") => "gray50",
        Some(_) => "darkorange3",
        None => return String::new(),
    };
    format!(" color={name} fontcolor={name}")
}

fn quote(text: &str) -> String {
    // Graphviz reads entities even in plain labels.
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", text.replace('\n', "\\n"))
}
