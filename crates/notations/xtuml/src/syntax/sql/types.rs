//! Data types, constants and lists of parameters.

use specwalk_core::MAX_NESTING;

use super::Linker;
use super::rows::{Key, Row, in_order};
use crate::model::{Constant, Enumeration, Field, MAX_ELEMENTS, Structure, Type};

/// Most files leave the core types out, and refer to them by these ids with the index at the end.
const CORE_ID: &str = "ba5eda7a-def5-0000-0000-0000000000";
const CORE_TYPES: [&str; 17] = [
    "void",
    "boolean",
    "integer",
    "real",
    "string",
    "unique_id",
    "state<State_Model>",
    "same_as<Base_Attribute>",
    "inst_ref<Object>",
    "inst_ref_set<Object>",
    "inst<Event>",
    "inst<Mapping>",
    "inst_ref<Mapping>",
    "component_ref",
    "date",
    "inst_ref<Timer>",
    "timestamp",
];

pub fn core_name(id: Key) -> Option<&'static str> {
    CORE_TYPES.get(usize::from_str_radix(id.text.strip_prefix(CORE_ID)?, 16).ok()?).copied()
}

/// The columns of a table of parameters or members, whose id is in column 0.
pub struct Columns {
    pub name: usize,
    pub ty: usize,
    pub dimensions: usize,
    pub previous: usize,
    pub by_reference: Option<usize>,
}

impl<'a> Linker<'a, '_> {
    pub(super) fn types(&mut self) {
        let tables = self.tables;
        let [aliases, enumerations, structures, references] =
            ["S_UDT", "S_EDT", "S_SDT", "S_IRDT"].map(|table| tables.by(table, 0));
        let enumerators = tables.by("S_ENUM", 3);
        let mut pending_aliases = Vec::new();
        let mut pending_structures = Vec::new();
        // `S_DT`: id, domain, name.
        for row in tables.rows("S_DT") {
            let (key, name) = (row.key(0), row.text(2).into_owned());
            let alias = aliases.one(key);
            let ty = if self.types.contains_key(&key) {
                continue;
            } else if enumerations.one(key).is_some() {
                let rows = in_order(enumerators.all(key), 0, 4);
                let enumerators = rows.iter().map(|row| row.text(1).into_owned()).collect();
                let scope = self.scope(row, row.link(1));
                Type::Enumeration(self.schema.add(Enumeration { name, scope, enumerators }))
            } else if structures.one(key).is_some() {
                let id = self.schema.add(Structure { name, members: Vec::new() });
                pending_structures.push((id, key));
                Type::Structure(id)
            } else if let Some(reference) = references.one(key) {
                let class = self.classes.get(&reference.key(2)).copied();
                if reference.flag(1) { Type::Set(class) } else { Type::Instance(class) }
            } else if let Some(core) = Type::core(&name)
                // `Gen_Type` is 0 for the modeller's own type, whatever its name.
                && alias.is_none_or(|alias| alias.number(2) != Some(0))
            {
                core
            } else if let Some(alias) = alias {
                pending_aliases.push((alias, name));
                continue;
            } else {
                Type::Any
            };
            self.types.insert(key, ty);
        }
        for (alias, name) in pending_aliases {
            let base = |row: &&'a Row<'a>| {
                if self.types.contains_key(&row.key(1)) { None } else { aliases.one(row.key(1)) }
            };
            let last = std::iter::successors(Some(alias), base).take(MAX_NESTING).last();
            let ty = self.ty(last.unwrap_or(alias), 1, None, &format!("type `{name}`"));
            self.types.insert(alias.key(0), ty);
        }
        let members = tables.by("S_MBR", 3);
        let columns = Columns { name: 1, ty: 4, previous: 5, dimensions: 6, by_reference: None };
        for (id, key) in pending_structures {
            let owner = self.schema[id].name.clone();
            self.schema[id].members = self.fields(members.all(key), &columns, &owner);
        }
        self.constants();
    }

    /// `CNST_SYC`: id, name, description, type, group. `CNST_LSC` has the value in column 2.
    fn constants(&mut self) {
        let (groups, values) = (self.tables.by("CNST_CSP", 0), self.tables.by("CNST_LSC", 0));
        for row in self.tables.rows("CNST_SYC") {
            let name = row.text(1).into_owned();
            let user = format!("constant `{name}`");
            let (Some(group), Some(value)) = (groups.one(row.key(4)), values.one(row.key(0)))
            else {
                self.incomplete(row, &user, "group or no value");
                continue;
            };
            let constant = Constant {
                group: group.text(1).into_owned(),
                name,
                scope: self.scope(group, None),
                ty: self.ty(row, 3, None, &user),
                value: self.schema.text(value.value_span(2)).replace("''", "'"),
            };
            self.schema.add(constant);
        }
    }

    pub(super) fn fields(&mut self, rows: &[&'a Row<'a>], at: &Columns, owner: &str) -> Vec<Field> {
        let field = |row: &'a Row<'a>| {
            let name = row.text(at.name).into_owned();
            let ty = self.ty(row, at.ty, Some(at.dimensions), &format!("`{name}` of `{owner}`"));
            Field { name, ty, by_reference: at.by_reference.is_some_and(|column| row.flag(column)) }
        };
        in_order(rows, 0, at.previous).into_iter().map(field).collect()
    }

    /// The type named in one column, as an array if another holds dimensions such as `[8][]`.
    pub(super) fn ty(
        &mut self,
        row: &'a Row<'a>,
        column: usize,
        dimensions: Option<usize>,
        user: &str,
    ) -> Type {
        let key = row.key(column);
        let core = || Type::core(core_name(key)?);
        let Some(element) = self.types.get(&key).cloned().or_else(core) else {
            self.dangling(row, column, user, ("data type", "S_DT"));
            return Type::Any;
        };
        let dimensions = dimensions.map(|column| row.text(column)).unwrap_or_default();
        let lengths: Vec<&str> = dimensions.split('[').skip(1).take(MAX_NESTING).collect();
        lengths.iter().rev().fold(element, |element, length| {
            // A length that is a constant's name leaves the array free to grow.
            let length = length.trim_end_matches([']', ' ']).trim().parse().unwrap_or(0);
            Type::Array(Box::new(element), MAX_ELEMENTS.min(length))
        })
    }
}
