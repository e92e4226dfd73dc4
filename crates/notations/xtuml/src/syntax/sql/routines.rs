//! Functions, operations, bridges, and the messages and wiring of ports.

use super::rows::Row;
use super::types::Columns;
use super::{Ids, Linker};
use crate::model::{Field, Home, Port, PortId, Routine, RoutineId, RoutineKind, ScopeId, Type};

/// `S_SPARM`, `O_TPARM` and `S_BPARM` agree, and name their owner in column 1.
const PARAMETER: Columns =
    Columns { name: 2, ty: 3, by_reference: Some(4), dimensions: 5, previous: 6 };
const MESSAGE_PARAMETER: Columns =
    Columns { ty: 2, name: 3, by_reference: Some(5), dimensions: 6, previous: 7 };

impl<'a> Linker<'a, '_> {
    pub(super) fn routines(&mut self) {
        let tables = self.tables;
        let parameters = tables.by("S_SPARM", 1);
        // Id, domain, name, description, body, type, parse, dimensions, dialect.
        for row in tables.rows("S_SYNC") {
            let owner = (RoutineKind::Function, self.scope(row, row.link(1)));
            self.routine(row, owner, parameters.all(row.key(0)), [5, 7], [4, 6, 8]);
        }
        let (parameters, deferrals) = (tables.by("O_TPARM", 1), tables.by("O_DEF", 0));
        // Id, class, name, description, type, instance-based, body, parse, dimensions, -, dialect.
        for row in tables.rows("O_TFR") {
            let user = format!("operation `{}`", row.text(2));
            let Some(class) = self.class(row, 1, &user) else { continue };
            let deferral = deferrals.one(row.key(0));
            let deferred = deferral.and_then(|row| self.associations.get(&row.key(1)).copied());
            let kind = RoutineKind::Operation { class, instance_based: row.flag(5), deferred };
            let owner = (kind, self.schema[class].scope);
            self.routine(row, owner, parameters.all(row.key(0)), [4, 8], [6, 7, 10]);
        }
        let (parameters, entities) = (tables.by("S_BPARM", 1), tables.by("S_EE", 0));
        // Id, entity, name, description, kind, type, body, parse, dimensions, dialect.
        for row in tables.rows("S_BRG") {
            let Some(entity) = entities.one(row.key(1)) else {
                let user = format!("bridge `{}`", row.text(2));
                self.dangling(row, 1, &user, ("external entity", "S_EE"));
                continue;
            };
            let kind =
                RoutineKind::Bridge { entity: entity.text(3).into(), realized: entity.flag(7) };
            let owner = (kind, self.scope(entity, entity.link(4)));
            self.routine(row, owner, parameters.all(row.key(0)), [5, 8], [6, 7, 9]);
        }
    }

    fn routine(
        &mut self,
        row: &'a Row<'a>,
        (kind, scope): (RoutineKind, ScopeId),
        parameters: &[&'a Row<'a>],
        [ty, dimensions]: [usize; 2],
        body: [usize; 3],
    ) {
        let name = row.text(2).into_owned();
        let parameters = self.fields(parameters, &PARAMETER, &name);
        let returns = self.ty(row, ty, Some(dimensions), &format!("the result of `{name}`"));
        let span = Some(row.value_span(2));
        let id =
            self.schema.add(Routine { name, kind, scope, parameters, returns, body: None, span });
        self.schema[id].body = self.body(row, body, Home::Routine(id));
    }

    pub(super) fn ports(&mut self) {
        let tables = self.tables;
        let [port_rows, interfaces, provisions, operations, signals] =
            ["C_PO", "C_I", "C_P", "C_IO", "C_AS"].map(|table| tables.by(table, 0));
        let (properties, parameters) = (tables.by("C_EP", 1), tables.by("C_PP", 1));
        let copies = ["SPR_PEP", "SPR_REP"].map(|table| tables.by(table, 2));
        let bodies = ["SPR_PO", "SPR_PS", "SPR_RO", "SPR_RS"].map(|table| tables.by(table, 0));
        let mut ports = Ids::default();
        // `C_IR`: id, interface, delegation, port. `C_PO`: id, component, name.
        for row in tables.rows("C_IR") {
            let Some(port_row) = port_rows.one(row.key(3)) else { continue };
            let name = port_row.text(2).into_owned();
            let user = format!("port `{name}`");
            let Some(&component) = self.scopes.get(&port_row.key(1)) else {
                self.dangling(port_row, 1, &user, ("component", "C_C"));
                continue;
            };
            let interface = interfaces.one(row.key(1)).map(|row| row.text(2).into_owned());
            if interface.is_none() && row.link(1).is_some() {
                self.dangling(row, 1, &user, ("interface", "C_I"));
            }
            let (interface, (messages, peers, outer)) =
                (interface.unwrap_or_default(), Default::default());
            let port = self.schema.add(Port { name, interface, component, messages, peers, outer });
            ports.insert(row.key(0), port);
            for property in properties.all(row.key(1)) {
                let key = property.key(0);
                // `C_IO`: id, type, name, -, direction, dimensions. `C_AS`: id, name, -, direction.
                let (name, returns, to_provider) = match (operations.one(key), signals.one(key)) {
                    (Some(row), _) => {
                        (row.text(2), Some(self.ty(row, 1, Some(5), &user)), !row.flag(4))
                    }
                    (_, Some(row)) => (row.text(1), None, !row.flag(3)),
                    _ => continue,
                };
                let incoming = to_provider == provisions.one(row.key(0)).is_some();
                let parameters = self.fields(parameters.all(key), &MESSAGE_PARAMETER, &name);
                let id = self.message(port, &name, (parameters, returns), incoming, port_row);
                let mut copies = copies.iter().flat_map(|table| table.all(row.key(0)));
                let Some(copy) = copies.find(|copy| copy.key(1) == key) else { continue };
                self.messages.insert(copy.key(0), id);
                if let Some(body) = bodies.iter().find_map(|table| table.one(copy.key(0))) {
                    self.schema[id].body = self.body(body, [3, 4, 5], Home::Routine(id));
                }
            }
        }
        self.wiring(&ports);
    }

    fn message(
        &mut self,
        port: PortId,
        name: &str,
        (parameters, returns): (Vec<Field>, Option<Type>),
        incoming: bool,
        row: &Row,
    ) -> RoutineId {
        let id = self.schema.add(Routine {
            name: name.to_owned(),
            kind: RoutineKind::Message { port, signal: returns.is_none(), incoming, event: None },
            scope: self.schema[port].component,
            parameters,
            returns: returns.unwrap_or(Type::Void),
            body: None,
            span: Some(row.value_span(2)),
        });
        self.schema[port].messages.push(id);
        id
    }

    fn wiring(&mut self, ports: &Ids<'a, PortId>) {
        let tables = self.tables;
        // `CL_IC`: id, component, and in column 6 its path.
        for row in tables.rows("CL_IC") {
            if row.link(1).is_some_and(|component| !self.scopes.contains_key(&component)) {
                let user = format!("component reference `{}`", row.text(6));
                self.dangling(row, 1, &user, ("component", "C_C"));
            }
        }
        // `C_SF`: id, requirement, provision.
        for row in tables.rows("C_SF") {
            if let (Some(&a), Some(&b)) = (ports.get(&row.key(1)), ports.get(&row.key(2))) {
                self.schema[a].peers.push(b);
                self.schema[b].peers.push(a);
            }
        }
        // `C_RID`: outer port, delegation. The inner port names the delegation, or a reference to
        // it does (`CL_IIR`: id, port, -, delegation).
        let (direct, referred) = (tables.by("C_IR", 2), tables.by("CL_IIR", 3));
        for row in tables.rows("C_RID") {
            let Some(&outer) = ports.get(&row.key(0)) else { continue };
            let direct = direct.all(row.key(1)).iter().map(|inner| inner.key(0));
            let referred = referred.all(row.key(1)).iter().map(|inner| inner.key(1));
            for &inner in direct.chain(referred).filter_map(|key| ports.get(&key)) {
                if inner != outer && !self.schema[inner].outer.contains(&outer) {
                    self.schema[inner].outer.push(outer);
                }
            }
        }
    }
}
