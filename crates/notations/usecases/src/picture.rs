//! The use case diagram and the E/NE tables, and the ids of their elements.

use std::collections::HashSet;

use indexmap::IndexSet;
use specwalk_core::picture::{Edge, Graph, Line, Node, Shape};
use specwalk_core::{Row, Table};

use crate::interpreter::Run;
use crate::model::*;

fn actor_id(system: &System, actor: ActorId) -> String {
    format!("actor:{}", system.actors[actor].name)
}

pub fn case_id(system: &System, case: CaseId) -> String {
    format!("use case:{}", system.cases[case].name)
}

pub fn association_id(system: &System, association: AssociationId) -> String {
    format!("association:{}", system.association_name(association))
}

pub fn relation_id(system: &System, relation: RelationId) -> String {
    format!("relation:{}", system.relations[relation].name)
}

/// The arrows from a use case to its parents, which its own relationships exercise.
pub fn generalization_ids(system: &System, case: CaseId) -> impl Iterator<Item = String> {
    system.cases[case]
        .parents
        .iter()
        .map(|&site| format!("generalization:{}", system.sites[site].name))
}

pub fn row_id(system: &System, case: CaseId, row: &[bool]) -> String {
    let marks: Vec<&str> = row.iter().map(|&taken| mark(taken)).collect();
    format!("combination:{}:{}", system.cases[case].name, marks.join(" "))
}

/// What took part in a run.
pub fn elements_of(
    system: &System,
    actor: Option<ActorId>,
    association: Option<AssociationId>,
    run: &Run,
) -> Vec<String> {
    let mut ids: Vec<String> = actor.map(|actor| actor_id(system, actor)).into_iter().collect();
    ids.extend(association.map(|id| association_id(system, id)));
    let mut paths = HashSet::new();
    for execution in run.executions.iter().filter(|e| paths.insert((e.case, &e.path))) {
        let case = &system.cases[execution.case];
        ids.push(case_id(system, execution.case));
        ids.extend(generalization_ids(system, execution.case));
        ids.extend(execution.relations(system).map(|id| relation_id(system, id)));
        let supporting = case.associations.iter().filter(|&&id| !system.associations[id].starts);
        ids.extend(supporting.map(|&id| association_id(system, id)));
        if (2..=MAX_COMBINED).contains(&case.extensions.len()) {
            ids.push(row_id(system, execution.case, &execution.combination(system)));
        }
    }
    ids
}

/// The diagram of the use cases in `shown`, and of their actors.
pub fn diagram(system: &System, shown: &IndexSet<CaseId>) -> Graph {
    let whole = shown.len() == system.cases.len();
    let title = match whole {
        true => "Use case diagram".to_owned(),
        false => format!("Use case diagram ({} of {} use cases)", shown.len(), system.cases.len()),
    };
    let mut graph = Graph { title, left_to_right: true, ..Graph::default() };

    let mut edge = |id, from, to, label, line| graph.edges.push(Edge { id, from, to, label, line });
    let mut actors: IndexSet<ActorId> = (0..if whole { system.actors.len() } else { 0 }).collect();
    for &id in shown {
        let case = &system.cases[id];
        for &association in &case.associations {
            let actor = system.associations[association].actor;
            actors.insert(actor);
            let (from, to) = (actor_id(system, actor), case_id(system, id));
            edge(association_id(system, association), from, to, String::new(), Line::Plain);
        }
        for &relation in case.includes.iter().chain(&case.extensions) {
            let Relation { kind, other, ref label, .. } = system.relations[relation];
            let (from, to, label) = match (kind, label) {
                _ if !shown.contains(&other) => continue,
                (RelationKind::Include, _) => (id, other, "«include»".to_owned()),
                (RelationKind::Extend, None) => (other, id, "«extend»".to_owned()),
                (RelationKind::Extend, Some(label)) => (other, id, format!("«extend» ({label})")),
            };
            edge(
                relation_id(system, relation),
                case_id(system, from),
                case_id(system, to),
                label,
                Line::Dashed,
            );
        }
        for (arrow, parent) in generalization_ids(system, id).zip(system.parents(id)) {
            if shown.contains(&parent) {
                edge(
                    arrow,
                    case_id(system, id),
                    case_id(system, parent),
                    String::new(),
                    Line::Hollow,
                );
            }
        }
    }
    for &actor in &actors {
        for &parent in system.actors[actor].parents.iter().filter(|parent| actors.contains(*parent))
        {
            let (from, to) = (actor_id(system, actor), actor_id(system, parent));
            edge(format!("generalization:{from} > {to}"), from, to, String::new(), Line::Hollow);
        }
    }
    let actor =
        |&id: &ActorId| Node::new(actor_id(system, id), &system.actors[id].name, Shape::Actor);
    let case = |&id: &CaseId| {
        let UseCase { name, identifier, .. } = &system.cases[id];
        let label = identifier.as_ref().map_or(name.clone(), |number| format!("{name} ({number})"));
        Node::new(case_id(system, id), label, Shape::Ellipse)
    };
    graph.nodes = actors.iter().map(actor).chain(shown.iter().map(case)).collect();
    graph
}

/// A use case's combinations as in the paper's Table 1, if it has any.
pub fn table(system: &System, id: CaseId) -> Option<Table> {
    let case = &system.cases[id];
    let row = |(row, number): (Vec<bool>, usize)| {
        let marks = row.iter().map(|&taken| mark(taken).to_owned());
        let cells = std::iter::once(format!("r{number}")).chain(marks).collect();
        Row { cells, element: Some(row_id(system, id, &row)) }
    };
    let rows: Vec<Row> = rows(case).zip(1..).map(row).collect();
    let column = |&relation: &RelationId| {
        let Relation { code, other, .. } = &system.relations[relation];
        code.clone().unwrap_or_else(|| system.cases[*other].name.clone())
    };
    (!rows.is_empty()).then(|| Table {
        title: format!("Extensions of {} (E exercised, NE not)", case.name),
        columns: std::iter::once("row".to_owned())
            .chain(case.extensions.iter().map(column))
            .collect(),
        rows,
    })
}
