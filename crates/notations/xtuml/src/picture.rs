//! A class diagram for each package, and a diagram for each state machine.

use indexmap::{IndexMap, IndexSet};
use specwalk_core::Picture;
use specwalk_core::picture::{Edge, Graph, Line, Node, Shape as Outline};

use crate::model::{
    Association, AssociationId, AttributeKind, Class, ClassId, End, MachineId, Routine,
    RoutineKind, Schema, ScopeId, Shape, StateId, StateMachine, Transition, TransitionId,
};

pub fn class_id(class: ClassId) -> String {
    format!("class:{}", class.0)
}

/// An association's line; that of a generalization has one for each subtype.
pub fn association_id(association: AssociationId, subtype: Option<ClassId>) -> String {
    let subtype = subtype.map(|class| format!(":{}", class.0)).unwrap_or_default();
    format!("association:{}{subtype}", association.0)
}

pub fn state_id(state: StateId) -> String {
    format!("state:{}", state.0)
}

pub fn transition_id(transition: TransitionId) -> String {
    format!("transition:{}", transition.0)
}

pub fn pictures(schema: &Schema) -> Vec<Picture> {
    let mut packages: IndexMap<ScopeId, (Vec<ClassId>, Vec<AssociationId>)> = IndexMap::new();
    for (id, class) in schema.all::<Class>() {
        packages.entry(class.scope).or_default().0.push(id);
    }
    for (id, association) in schema.all::<Association>() {
        packages.entry(schema[association.classes()[0]].scope).or_default().1.push(id);
    }
    let classes = packages.iter().map(|(&scope, (classes, associations))| {
        class_diagram(schema, scope, classes, associations)
    });
    let machines = schema.all::<StateMachine>().filter(|(_, machine)| !machine.states.is_empty());
    let mut graphs: Vec<Graph> =
        classes.chain(machines.map(|(id, _)| state_diagram(schema, id))).collect();
    if graphs.is_empty() {
        graphs.push(Graph { title: "Classes".to_owned(), ..Graph::default() });
    }
    graphs.into_iter().map(Picture::Graph).collect()
}

fn class_diagram(
    schema: &Schema,
    scope: ScopeId,
    classes: &[ClassId],
    associations: &[AssociationId],
) -> Graph {
    let mut visitors = IndexSet::new();
    let mut node = |class: ClassId| {
        if schema[class].scope == scope {
            return class_id(class);
        }
        visitors.insert(class);
        format!("{}@{}", class_id(class), scope.0)
    };
    let mut edges = Vec::new();
    for &id in associations {
        let name = format!("R{}", schema[id].number);
        let mut edge = |id, (from, to), label, line| {
            edges.push(Edge { id, from: node(from), to: node(to), label, line })
        };
        let end = |end: &End| {
            format!("{} {} {}", end.phrase, end.multiplicity(), schema[end.class].name)
                .trim()
                .to_owned()
        };
        if let [a, b] = schema[id].ends() {
            edge(
                association_id(id, None),
                (a.class, b.class),
                format!("{name}\n{}\n{}", end(a), end(b)),
                Line::Plain,
            );
        }
        match &schema[id].shape {
            Shape::Simple(_) => {}
            Shape::Linked { ends, link, .. } => {
                for (side, end) in ends.iter().enumerate() {
                    edge(
                        format!("link:{}:{side}", id.0),
                        (*link, end.class),
                        name.clone(),
                        Line::Dashed,
                    );
                }
            }
            Shape::Subtypes { supertype, subtypes } => {
                for &subtype in subtypes {
                    edge(
                        association_id(id, Some(subtype)),
                        (subtype, *supertype),
                        name.clone(),
                        Line::Hollow,
                    );
                }
            }
        }
    }
    let visitors = visitors.into_iter().map(|class| Node {
        id: format!("{}@{}", class_id(class), scope.0),
        label: schema[class].name.clone(),
        details: vec![format!("from {}", schema[schema[class].scope].name)],
        shape: Outline::Box,
        ..Node::default()
    });
    let nodes = classes.iter().map(|&class| class_node(schema, class)).chain(visitors).collect();
    let title = if scope == ScopeId::ROOT {
        "Classes".to_owned()
    } else {
        format!("Classes of {}", schema[scope].name)
    };
    Graph { title, nodes, edges, ..Graph::default() }
}

fn class_node(schema: &Schema, id: ClassId) -> Node {
    let class = &schema[id];
    let attributes = class.attributes.iter().filter_map(|attribute| {
        let (name, ty) = (&attribute.name, schema.type_name(&attribute.ty));
        match attribute.kind {
            AttributeKind::CurrentState => None,
            AttributeKind::Derived(_) => Some(format!("/{name}: {ty}")),
            AttributeKind::Referential(_) => Some(format!("{name}: {ty} {{R}}")),
            AttributeKind::Stored(_) | AttributeKind::Unique => Some(format!("{name}: {ty}")),
        }
    });
    let is_member = |routine: &&Routine| matches!(routine.kind, RoutineKind::Operation { class, .. } if class == id);
    let operations =
        schema.routines.iter().filter(is_member).map(|routine| format!("{}()", routine.name));
    let label = match class.name == class.key_letters {
        true => class.name.clone(),
        false => format!("{} {{{}}}", class.name, class.key_letters),
    };
    let details = attributes.chain(operations).collect();
    Node { details, ..Node::new(class_id(id), label, Outline::Box) }
}

fn state_diagram(schema: &Schema, machine: MachineId) -> Graph {
    let states = schema[machine].states.iter().enumerate().map(|(index, &id)| Node {
        id: state_id(id),
        label: schema[id].name.clone(),
        details: schema[id].is_final.then(|| "final".to_owned()).into_iter().collect(),
        initial: index == 0,
        ..Node::default()
    });
    let (mut nodes, creation): (Vec<Node>, _) =
        (states.collect(), format!("creation:{}", machine.0));
    let transitions = schema
        .all::<Transition>()
        .filter(|(_, transition)| schema[transition.to].machine == machine);
    let edges = transitions.map(|(id, transition)| Edge {
        id: transition_id(id),
        from: transition.from.map_or(creation.clone(), state_id),
        to: state_id(transition.to),
        label: schema[transition.event].title(),
        line: Line::Arrow,
    });
    let edges: Vec<Edge> = edges.collect();
    if edges.iter().any(|edge| edge.from == creation) {
        nodes.push(Node::new(creation, "created", Outline::Ellipse));
    }
    let name = schema.qualified(schema[schema[machine].class].scope, &schema.machine_name(machine));
    Graph { title: format!("States of {name}"), nodes, edges, ..Graph::default() }
}
