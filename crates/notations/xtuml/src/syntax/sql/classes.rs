//! Classes, their attributes and their associations.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Linker;
use super::rows::{Groups, Key, Row, in_order};
use super::types::core_name;
use crate::model::{Attribute, AttributeKind, Class, ClassId, End, Home, Reference, Shape, Type};

impl<'a> Linker<'a, '_> {
    /// `O_OBJ`: id, name, number, key letters, description, subsystem.
    pub(super) fn classes(&mut self) {
        let subsystems = self.tables.by("S_SS", 0);
        for row in self.tables.rows("O_OBJ") {
            let scope = self.scope(row, subsystems.one(row.key(5)).map(|row| row.key(5)));
            let class = Class::new(&row.text(1), &row.text(3), scope, row.value_span(1));
            if let Some(&first) = self.classes.get(&row.key(0)) {
                let message = format!("the files hold two versions of class `{}`", class.name);
                let error = self.schema.error("duplicate", class.span, message);
                let first = self.schema.place(self.schema[first].span);
                self.diagnostics.push(error.related(first, "the other version"));
                continue;
            }
            self.classes.insert(row.key(0), self.schema.add(class));
        }
    }

    /// `R_REL`: id, number. A participant's row: class, association, id, many, conditional, phrase.
    pub(super) fn associations(&mut self) {
        let tables = self.tables;
        let [links, supertypes, subtypes] =
            ["R_ASSR", "R_SUPER", "R_SUB"].map(|table| tables.by(table, 1));
        let (participants, composed) = (Participants::new(self), tables.by("R_COMP", 0));
        for row in tables.rows("R_REL") {
            let (key, number) = (row.key(0), row.number(1).unwrap_or(0) as u32);
            let name = format!("association R{number}");
            let shape = if let Some(supertype) = supertypes.one(key) {
                let subtypes = subtypes.all(key).iter().map(|row| self.class(row, 0, &name));
                let subtypes = subtypes.flatten().collect();
                self.class(supertype, 0, &name)
                    .map(|supertype| Shape::Subtypes { supertype, subtypes })
            } else if let [a, b] = participants.of(key)[..] {
                let ends = self.end(a, &name).zip(self.end(b, &name)).map(<[End; 2]>::from);
                match links.one(key) {
                    None => ends.map(Shape::Simple),
                    Some(row) => ends
                        .zip(self.class(row, 0, &name))
                        .map(|(ends, link)| Shape::Linked { ends, link, many_links: row.flag(3) }),
                }
            } else {
                if composed.one(key).is_none() {
                    self.incomplete(row, &name, "pair of participants");
                }
                None
            };
            if let Some(shape) = shape {
                self.associations.insert(key, self.schema.add_association(number, shape));
            }
        }
    }

    fn end(&mut self, row: &'a Row<'a>, association: &str) -> Option<End> {
        let class = self.class(row, 0, association)?;
        Some(End { class, many: row.flag(3), conditional: row.flag(4), phrase: row.text(5).into() })
    }

    /// `O_ATTR`: id, class, previous, name, and from column 8 type, dimensions, default.
    pub(super) fn attributes(&mut self) {
        let tables = self.tables;
        let by_class = tables.by("O_ATTR", 1);
        let (derived, referential) = (tables.by("O_DBATTR", 0), tables.by("O_RATTR", 0));
        let types = tables.by("S_DT", 0);
        let type_name =
            |key| types.one(key).map(|row| row.text(2)).or(core_name(key).map(Cow::from));
        for row in tables.rows("O_ATTR") {
            self.class(row, 1, &format!("attribute `{}`", row.text(3)));
        }
        let mut indices = FxHashMap::default();
        for class_row in tables.rows("O_OBJ") {
            let (key, class) = (class_row.key(0), self.classes[&class_row.key(0)]);
            for row in in_order(by_class.all(key), 0, 2) {
                let (name, index) = (row.text(3).into_owned(), self.schema[class].attributes.len());
                let user = format!("attribute `{name}` of `{}`", self.schema[class].name);
                let ty = self.ty(row, 8, Some(9), &user);
                let row_in = |kind: &Groups<'a>| {
                    kind.all(row.key(0)).iter().copied().find(|other| other.key(1) == key)
                };
                let kind = if let Some(body) = row_in(&derived) {
                    AttributeKind::Derived(self.body(
                        body,
                        [2, 3, 4],
                        Home::Attribute(class, index),
                    ))
                } else if row_in(&referential).is_some() {
                    AttributeKind::Referential(Vec::new())
                } else if type_name(row.key(8)).is_some_and(|name| name == "state<State_Model>") {
                    AttributeKind::CurrentState
                } else if ty == Type::UniqueId {
                    AttributeKind::Unique
                } else {
                    let of_type = types.one(row.key(8)).map(|ty| ty.text(4));
                    let default = Some(row.text(10)).filter(|default| !default.is_empty());
                    AttributeKind::Stored(default.or(of_type).unwrap_or_default().into_owned())
                };
                indices.insert((class, row.key(0)), index);
                let span = row.value_span(3);
                self.schema[class].attributes.push(Attribute { name, ty, kind, span });
            }
        }
        self.references(&indices);
    }

    /// `O_REF`: class, referred class, -, referred attribute, association, -, referred participant,
    /// attribute, id, previous.
    fn references(&mut self, indices: &FxHashMap<(ClassId, Key<'a>), usize>) {
        let participants = Participants::new(self);
        let rows: Vec<_> = self.tables.rows("O_REF").iter().collect();
        for row in in_order(&rows, 8, 9) {
            let Some(class) = self.class(row, 0, "a referential attribute") else { continue };
            let Some(&index) = indices.get(&(class, row.key(7))) else { continue };
            let owner = &self.schema[class];
            let user = format!("attribute `{}` of `{}`", owner.attributes[index].name, owner.name);
            let Some(&association) = self.associations.get(&row.key(4)) else {
                if self.class(row, 1, &user).is_some() && participants.of(row.key(4)).len() < 2 {
                    self.dangling(row, 4, &user, ("association", "R_REL"));
                }
                continue;
            };
            let end = participants.of(row.key(4)).iter().position(|end| end.key(2) == row.key(6));
            let role = self.schema[association].referring_role(class, end.unwrap_or(0).min(1));
            let reference = role.and_then(|(role, class)| {
                Some(Reference { role, class, attribute: *indices.get(&(class, row.key(3)))? })
            });
            match (reference, &mut self.schema[class].attributes[index].kind) {
                (Some(reference), AttributeKind::Referential(all)) => all.push(reference),
                (Some(_), _) => {}
                (None, _) => self.dangling(row, 3, &user, ("attribute", "O_ATTR")),
            }
        }
    }
}

/// The rows for the two ends of simple and linked associations.
struct Participants<'a>([Groups<'a>; 4]);

impl<'a> Participants<'a> {
    fn new(linker: &Linker<'a, '_>) -> Self {
        Self(["R_PART", "R_FORM", "R_AONE", "R_AOTH"].map(|table| linker.tables.by(table, 1)))
    }

    fn of(&self, association: Key<'a>) -> Vec<&'a Row<'a>> {
        self.0.iter().flat_map(|table| table.all(association)).copied().collect()
    }
}
