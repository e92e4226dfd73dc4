//! State machines. In old files an id means something only within its machine, so the rows of
//! states, events, transitions and actions are found by machine and id together.

use rustc_hash::FxHashMap;

use super::rows::{Key, Row};
use super::types::Columns;
use super::{Ids, Linker};
use crate::model::{
    BodyId, Cell, Event, EventId, Home, MachineId, RoutineKind, State, StateId, Transition,
};

type Within<'a, T> = FxHashMap<(Key<'a>, Key<'a>), T>;

const EVENT_DATA: Columns =
    Columns { name: 2, ty: 4, dimensions: 5, previous: 7, by_reference: None };

/// What the rows of transitions refer to.
struct Parts<'a> {
    machines: Ids<'a, MachineId>,
    states: Within<'a, StateId>,
    events: Within<'a, EventId>,
    actions: Within<'a, &'a Row<'a>>,
}

impl<'a> Linker<'a, '_> {
    pub(super) fn machines(&mut self) {
        let mut machines = Ids::default();
        for (table, class_based) in [("SM_ISM", false), ("SM_ASM", true)] {
            for row in self.tables.rows(table) {
                if let Some(class) = self.class(row, 1, "a state machine") {
                    machines.insert(row.key(0), self.schema.machine_of(class, class_based));
                }
            }
        }
        let (states, events) = Default::default();
        let mut parts = Parts { machines, states, events, actions: self.within("SM_ACT", 0) };
        self.states(&mut parts);
        self.events(&mut parts);
        self.transitions(&parts);
    }

    /// A table that names its machine in column 1, by that and one more column.
    fn within(&self, table: &str, column: usize) -> Within<'a, &'a Row<'a>> {
        self.tables.rows(table).iter().map(|row| ((row.key(1), row.key(column)), row)).collect()
    }

    /// `SM_ACT`: id, machine, parse, body, description, dialect.
    fn action(&mut self, parts: &Parts<'a>, tie: &'a Row<'a>, home: Home) -> Option<BodyId> {
        let Some(row) = parts.actions.get(&(tie.key(1), tie.key(0))) else {
            let user = match home {
                Home::State(state) => format!("state `{}`", self.schema[state].name),
                _ => "a transition".to_owned(),
            };
            self.dangling(tie, 0, &user, ("action", "SM_ACT"));
            return None;
        };
        self.body(row, [3, 2, 5], home)
    }

    /// `SM_STATE`: id, machine, -, name, number, final.
    fn states(&mut self, parts: &mut Parts<'a>) {
        let ties = self.within("SM_MOAH", 2);
        for row in self.tables.rows("SM_STATE") {
            let Some(&machine) = parts.machines.get(&row.key(1)) else { continue };
            let key = (row.key(1), row.key(0));
            let id = self.schema.add_state(State {
                name: row.text(3).into_owned(),
                number: row.number(4).unwrap_or(0),
                machine,
                is_final: row.flag(5),
                body: None,
                span: row.value_span(3),
            });
            parts.states.insert(key, id);
            match ties.get(&key) {
                Some(tie) => self.schema[id].body = self.action(parts, tie, Home::State(id)),
                None => self.incomplete(row, &format!("state `{}`", row.text(3)), "action"),
            }
        }
    }

    /// `SM_EVT`: id, machine, supplemental data, number, meaning, and in column 7 the label.
    fn events(&mut self, parts: &mut Parts<'a>) {
        let tables = self.tables;
        let [aliases, polymorphic, signals, items] =
            ["SM_NLEVT", "SM_PEVT", "SM_SGEVT", "SM_EVTDI"].map(|table| self.within(table, 0));
        let (own_data, old_data) = (tables.by("SM_EVTDI", 6), tables.by("SM_SDI", 1));
        for row in tables.rows("SM_EVT") {
            let key = (row.key(1), row.key(0));
            let Some(&machine) = parts.machines.get(&key.0) else { continue };
            if aliases.contains_key(&key) {
                continue;
            }
            let mut data = own_data.all(key.1).to_vec();
            if data.is_empty() {
                // `SM_SDI`: item, supplemental data, machine.
                let old = old_data.all(row.key(2)).iter().filter(|old| old.key(2) == key.0);
                data.extend(old.filter_map(|old| items.get(&(key.0, old.key(0)))));
            }
            let label = row.text(7).trim_end_matches('*').to_owned();
            let parameters = self.fields(&data, &EVENT_DATA, &label);
            let (meaning, polymorphic) = (row.text(4).into_owned(), polymorphic.contains_key(&key));
            let id = self.schema.add(Event { label, meaning, machine, parameters, polymorphic });
            parts.events.insert(key, id);
            if !polymorphic {
                self.schema[machine].takes.push(id);
            }
            // `SM_SGEVT` names a provided signal in column 3, or a required one in column 4.
            let signal = signals.get(&key).and_then(|row| row.link(3).or(row.link(4)));
            if let Some(&message) = signal.and_then(|signal| self.messages.get(&signal)) {
                self.schema[id].parameters = self.schema[message].parameters.clone();
                if let RoutineKind::Message { event, .. } = &mut self.schema[message].kind {
                    *event = Some(id);
                }
            }
        }
        // `SM_NLEVT`: id, machine, -, polymorphic event, its machine.
        for row in tables.rows("SM_NLEVT") {
            let Some(&machine) = parts.machines.get(&row.key(1)) else { continue };
            match parts.events.get(&(row.key(4), row.key(3))) {
                Some(&event) => {
                    parts.events.insert((row.key(1), row.key(0)), event);
                    self.schema[machine].takes.push(event);
                }
                None => {
                    let user = format!("`{}`", self.schema.machine_name(machine));
                    self.dangling(row, 3, &user, ("polymorphic event", "SM_EVT"));
                }
            }
        }
    }

    fn transitions(&mut self, parts: &Parts<'a>) {
        let tables = self.tables;
        // `SM_EIGN`: state, event, machine.
        for row in tables.rows("SM_EIGN") {
            let state = parts.states.get(&(row.key(2), row.key(0)));
            if let Some((&state, &event)) = state.zip(parts.events.get(&(row.key(2), row.key(1)))) {
                let machine = self.schema[state].machine;
                self.schema[machine].cells.insert((Some(state), event), Cell::Ignored);
            }
        }
        let (targets, ties) = (self.within("SM_TXN", 0), self.within("SM_TAH", 2));
        // `SM_NSTXN`: id, machine, state, event. `SM_CRTXN`: id, machine, event.
        for (table, from, event) in [("SM_NSTXN", Some(2), 3), ("SM_CRTXN", None, 2)] {
            for row in tables.rows(table).iter().filter(|row| row.link(event).is_some()) {
                let Some(&machine) = parts.machines.get(&row.key(1)) else { continue };
                let user = format!("a transition of `{}`", self.schema.machine_name(machine));
                let key = (row.key(1), row.key(0));
                let Some(&target) = targets.get(&key) else {
                    self.incomplete(row, &user, "target state");
                    continue;
                };
                let mut state = |row: &'a Row<'a>, column| {
                    let state = parts.states.get(&(key.0, row.key(column))).copied();
                    if state.is_none() {
                        self.dangling(row, column, &user, ("state", "SM_STATE"));
                    }
                    state
                };
                let from = from.and_then(|column| state(row, column));
                let Some(to) = state(target, 2) else { continue };
                let Some(&event) = parts.events.get(&(key.0, row.key(event))) else {
                    self.dangling(row, event, &user, ("event", "SM_EVT"));
                    continue;
                };
                let transition = Transition { from, event, to, body: None, span: row.span };
                let id = self.schema.add_transition(transition);
                if let Some(tie) = ties.get(&key) {
                    self.schema[id].body = self.action(parts, tie, Home::Transition(id));
                }
            }
        }
    }
}
