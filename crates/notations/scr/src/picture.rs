//! The mode graphs, the dependencies between tables, and the tables themselves.

use indexmap::IndexMap;
use specwalk_core::picture::{Edge, Graph, Line, Node, Shape};
use specwalk_core::{Picture, names};

use crate::expr::{Expr, Time, VarId};
use crate::model::{Role, Row, Spec, Table, TableKind};

pub fn pictures(spec: &Spec) -> Vec<Picture> {
    let classes = spec.tables.iter().filter(|table| table.kind == TableKind::Transitions);
    let graphs = classes.map(|table| modes(spec, table)).chain([dependencies(spec)]);
    let tables = spec.tables.iter().filter(|table| table.kind != TableKind::Definition);
    graphs.map(Picture::Graph).chain(tables.map(|table| grid(spec, table))).collect()
}

/// The elements that stand for a row: its line and its arrows, or only the arrow from `old`.
pub fn elements(table: &Table, row: &Row, old: Option<&[i64]>) -> Vec<String> {
    let taken = |&&mode: &&i64| {
        table.kind == TableKind::Transitions && old.is_none_or(|old| old[table.variable] == mode)
    };
    let arrows = row.modes.iter().filter(taken).map(|&mode| arrow(row, mode));
    [format!("row:{}", row.name)].into_iter().chain(arrows).collect()
}

pub fn variable(spec: &Spec, variable: VarId) -> String {
    format!("variable:{}", spec.name(variable))
}

pub fn current_modes(spec: &Spec, state: &[i64]) -> Vec<String> {
    let classes = spec.tables.iter().filter(|table| table.kind == TableKind::Transitions);
    classes.map(|table| mode(spec, table.variable, state[table.variable])).collect()
}

fn mode(spec: &Spec, class: VarId, value: i64) -> String {
    format!("mode:{}.{}", spec.name(class), spec.domain(class).show(value))
}

fn arrow(row: &Row, from: i64) -> String {
    format!("arrow:{}:{from}", row.name)
}

fn modes(spec: &Spec, table: &Table) -> Graph {
    let (class, domain) = (table.variable, spec.domain(table.variable));
    let nodes = (0..=domain.high).map(|value| Node {
        id: mode(spec, class, value),
        label: domain.show(value),
        initial: spec.initial[class] == value,
        ..Node::default()
    });
    let mut edges = Vec::new();
    for (_, row) in table.live_rows() {
        // A target that is computed has an arrow to each mode that it might be.
        let (first, last) = spec.bounds(&row.value);
        for (&from, to) in
            row.modes.iter().flat_map(|from| (first..=last).map(move |to| (from, to)))
        {
            let fixed = matches!(row.value, Expr::Const(_));
            edges.push(Edge {
                id: if to == first {
                    arrow(row, from)
                } else {
                    format!("{}:{to}", arrow(row, from))
                },
                from: mode(spec, class, from),
                to: mode(spec, class, to as i64),
                label: row.guard_text.clone(),
                line: if fixed { Line::Arrow } else { Line::Dashed },
            });
        }
    }
    Graph {
        title: format!("Modes of {}", spec.name(class)),
        left_to_right: true,
        nodes: nodes.collect(),
        edges,
    }
}

/// An arrow is dashed where only the old value is read.
fn dependencies(spec: &Spec) -> Graph {
    let nodes = spec.variables.iter().enumerate().map(|(id, declared)| Node {
        id: variable(spec, id),
        label: declared.name.clone(),
        details: spec.table_of(id).map_or(vec![declared.domain.to_string()], |table| {
            match table.kind {
                TableKind::Definition => Vec::new(),
                _ => vec![names::count(table.rows.len(), "row")],
            }
        }),
        shape: match declared.role {
            Role::Monitored => Shape::Ellipse,
            Role::Controlled => Shape::Box,
            Role::Mode | Role::Term => Shape::Rounded,
        },
        initial: false,
    });
    let mut edges = Vec::new();
    for table in &spec.tables {
        let mut reads: IndexMap<VarId, bool> = IndexMap::new();
        for &(read, time) in table.reads.iter().filter(|read| read.0 != table.variable) {
            *reads.entry(read).or_default() |= time == Time::New;
        }
        edges.extend(reads.into_iter().map(|(read, new)| Edge {
            id: format!("reads:{}:{}", spec.name(table.variable), spec.name(read)),
            from: variable(spec, read),
            to: variable(spec, table.variable),
            label: String::new(),
            line: if new { Line::Arrow } else { Line::Dashed },
        }));
    }
    Graph { title: "Dependencies".to_owned(), left_to_right: true, nodes: nodes.collect(), edges }
}

fn grid(spec: &Spec, table: &Table) -> Picture {
    let row = |row: &Row| specwalk_core::Row {
        cells: row.cells.clone(),
        element: elements(table, row, None).into_iter().next(),
    };
    Picture::Table(specwalk_core::Table {
        title: spec.name(table.variable).to_owned(),
        columns: table.columns.clone(),
        rows: table.rows.iter().map(row).collect(),
    })
}
