//! Builds a schema from BridgePoint's rows. Columns are counted from 0, in the order of the
//! metamodel's SQL schema; each place that reads a table names the columns that it uses.

mod classes;
mod machines;
mod routines;
mod rows;
mod types;

use rustc_hash::FxHashMap;
use specwalk_core::Diagnostic;

use self::rows::{Groups, Key, Row, Tables};
use crate::model::{
    AssociationId, Body, BodyId, ClassId, Dialect, Home, RoutineId, Schema, Scope, ScopeId, Type,
};

pub fn read(files: &[(u32, &str)], schema: &mut Schema, diagnostics: &mut Vec<Diagnostic>) {
    let mut tables = Tables::default();
    let faults: Vec<_> =
        files.iter().filter_map(|&(file, text)| tables.read(file, text).err()).collect();
    if !faults.is_empty() {
        let error = |(span, message)| schema.error("syntax", span, message);
        diagnostics.extend(faults.into_iter().map(error));
        return;
    }
    let mut linker = Linker {
        tables: &tables,
        schema,
        diagnostics,
        containers: tables.by("PE_PE", 0),
        scopes: Ids::default(),
        domains: Ids::default(),
        types: Ids::default(),
        classes: Ids::default(),
        associations: Ids::default(),
        messages: Ids::default(),
        missing: Ids::default(),
    };
    linker.scopes();
    linker.classes();
    linker.types();
    linker.associations();
    linker.attributes();
    linker.routines();
    linker.ports();
    linker.machines();
}

type Ids<'a, T> = FxHashMap<Key<'a>, T>;

struct Linker<'a, 's> {
    tables: &'a Tables<'a>,
    schema: &'s mut Schema,
    diagnostics: &'s mut Vec<Diagnostic>,
    containers: Groups<'a>,
    scopes: Ids<'a, ScopeId>,
    /// What old models have in place of components.
    domains: Ids<'a, ScopeId>,
    types: Ids<'a, Type>,
    classes: Ids<'a, ClassId>,
    associations: Ids<'a, AssociationId>,
    /// By the id of a port's own copy of a message.
    messages: Ids<'a, RoutineId>,
    /// What has been reported as missing, so that it is reported once.
    missing: Ids<'a, ()>,
}

impl<'a> Linker<'a, '_> {
    fn scopes(&mut self) {
        let root = Some(ScopeId::ROOT);
        for row in self.tables.rows("S_DOM") {
            self.domains.insert(row.key(0), self.schema.add(Scope::new(&row.text(1), root, true)));
        }
        for (table, name) in [("S_SYS", 1), ("EP_PKG", 3), ("C_C", 3)] {
            for row in self.tables.rows(table) {
                let scope = Scope::new(&row.text(name), root, table == "C_C");
                self.scopes.entry(row.key(0)).or_insert_with(|| self.schema.add(scope));
            }
        }
        // Column 1 of a top package is its system, and column 2 of an old component its parent.
        for (table, parent) in [("EP_PKG", 1), ("C_C", 2)] {
            for row in self.tables.rows(table) {
                let parent = self.container(row).or(self.scopes.get(&row.key(parent)).copied());
                self.schema[self.scopes[&row.key(0)]].parent = parent.or(root);
            }
        }
        for row in self.tables.rows("EP_PKGREF") {
            let Some(&alias) = self.scopes.get(&row.key(0)) else { continue };
            match self.scopes.get(&row.key(1)) {
                Some(&package) => self.schema[package].aliases.push(alias),
                None => {
                    let user = format!("package `{}`", self.schema[alias].name);
                    self.dangling(row, 1, &user, ("package", "EP_PKG"));
                }
            }
        }
    }

    /// `PE_PE`: element, visibility, package, component.
    fn container(&self, element: &Row<'a>) -> Option<ScopeId> {
        let row = self.containers.one(element.key(0))?;
        self.scopes.get(&row.link(2).or(row.link(3))?).copied()
    }

    fn scope(&self, element: &Row<'a>, domain: Option<Key<'a>>) -> ScopeId {
        let domain = || self.domains.get(&domain?).copied();
        self.container(element).or_else(domain).unwrap_or(ScopeId::ROOT)
    }

    /// The body whose text, `Suc_Pars` and `Dialect` are in these columns.
    fn body(
        &mut self,
        row: &Row,
        [text, parse, dialect]: [usize; 3],
        home: Home,
    ) -> Option<BodyId> {
        let dialect = match row.number(dialect).unwrap_or(0) {
            0 if row.number(parse) == Some(0) => Dialect::Unparsed,
            0 => Dialect::Oal,
            1 => Dialect::Masl,
            2 => Dialect::Asl,
            _ => Dialect::Other,
        };
        self.schema.add_body(Body { home, span: row.value_span(text), quoted: true, dialect })
    }

    fn class(&mut self, row: &'a Row<'a>, column: usize, user: &str) -> Option<ClassId> {
        let class = self.classes.get(&row.key(column)).copied();
        if class.is_none() {
            self.dangling(row, column, user, ("class", "O_OBJ"));
        }
        class
    }

    /// Reports an id that names no row. A proxy row, if there is one, says what and where it was.
    fn dangling(
        &mut self,
        row: &'a Row<'a>,
        column: usize,
        user: &str,
        (kind, table): (&str, &str),
    ) {
        let key = row.key(column);
        if self.missing.insert(key, ()).is_some() {
            return;
        }
        let proxies = self.tables.rows(&format!("{table}_PROXY"));
        let proxy = proxies.iter().find(|proxy| proxy.key(0) == key);
        let strings: Vec<_> = proxy.iter().flat_map(|proxy| proxy.strings()).collect();
        let (name, help) = match &strings[..] {
            [name, .., file] => (
                format!("`{name}`"),
                format!("it was saved in `{file}`: name that project too, or restore the file"),
            ),
            _ => (
                format!("with id `{}`", key.text),
                "a file is cut off or missing, or the element is in a project that was not named"
                    .to_owned(),
            ),
        };
        let message = format!("{user} refers to the {kind} {name}, which is in none of the files");
        let error = self.schema.error("dangling-reference", row.value_span(column), message);
        self.diagnostics.push(error.help(help));
    }

    /// Reports an element that lacks a row which BridgePoint always writes.
    fn incomplete(&mut self, row: &Row, element: &str, lacks: &str) {
        let error = self.schema.error("incomplete", row.span, format!("{element} has no {lacks}"));
        self.diagnostics.push(error.help("the file may be cut off"));
    }
}
