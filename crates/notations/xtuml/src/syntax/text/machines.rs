//! State machines.

use indexmap::{IndexMap, IndexSet};

use super::Linker;
use super::ast::{Declaration, Item, Name, Path};
use crate::model::{
    Cell, Event, EventId, Home, MachineId, Routine, RoutineKind, State, StateId, Transition,
};
use crate::syntax::token::Kind;

/// The row of a table that holds its creation transitions.
const CREATION: &str = "non_existent";

impl<'a> Linker<'a, '_> {
    pub(super) fn machines(&mut self) {
        // A state is declared, and later defined with its action.
        let mut states: IndexMap<(MachineId, &str), Vec<&Declaration>> = IndexMap::new();
        let mut events: IndexMap<MachineId, usize> = IndexMap::new();
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            let (Item::State { class_based, .. } | Item::Event { class_based, .. }) = item else {
                continue;
            };
            let Some(machine) = self.machine(declaration, *class_based) else { continue };
            let Item::Event { parameters, .. } = item else {
                states.entry((machine, name.text)).or_default().push(declaration);
                continue;
            };
            let position = *events.entry(machine).and_modify(|n| *n += 1).or_insert(1);
            let number = declaration.mark("event_num").map_or(position.to_string(), str::to_owned);
            let letters = &self.schema[self.schema[machine].class].key_letters;
            let label = match declaration.mark("key_letters") {
                Some(letters) => format!("{letters}{number}"),
                None => format!("{letters}{}{number}", if *class_based { "_A" } else { "" }),
            };
            let (meaning, parameters) = (name.text.to_owned(), self.fields(*owner, parameters));
            let id =
                self.schema.add(Event { label, meaning, machine, parameters, polymorphic: false });
            self.schema[machine].takes.push(id);
        }
        for ((machine, _), declarations) in states {
            self.state(machine, &declarations);
        }
        for declaration in self.all {
            if let Item::Matrix { class_based, events, rows } = &declaration.item
                && let Some(machine) = self.machine(declaration, *class_based)
            {
                self.matrix(machine, events, rows);
            }
        }
        for declaration in self.all {
            self.transition_action(declaration);
        }
    }

    fn machine(&mut self, member: &Declaration, class_based: bool) -> Option<MachineId> {
        self.owner(member).map(|class| self.schema.machine_of(class, class_based))
    }

    fn state(&mut self, machine: MachineId, declarations: &[&Declaration]) {
        let number =
            declarations.iter().find_map(|declaration| declaration.mark("state_num")?.parse().ok());
        let last = self.schema[machine].states.last().map_or(0, |&last| self.schema[last].number);
        let name = declarations[0].name;
        let id = self.schema.add_state(State {
            name: name.text.to_owned(),
            number: number.unwrap_or(last.saturating_add(1)),
            machine,
            is_final: declarations.iter().any(|declaration| declaration.is_marked("final")),
            body: None,
            span: name.span,
        });
        let mut bodies = declarations.iter().filter_map(|declaration| match declaration.item {
            Item::State { body, .. } => Some((declaration.name, body?)),
            _ => None,
        });
        let body = bodies.next().map(|(_, body)| body);
        self.schema[id].body = self.body(declarations, body, Home::State(id));
        if let Some((second, _)) = bodies.next() {
            self.error("duplicate", second, format!("state `{}` has two actions", name.text));
        }
    }

    fn matrix(&mut self, machine: MachineId, events: &[Path], rows: &[Vec<Name>]) {
        let events: Vec<_> = events.iter().map(|path| self.event(machine, path)).collect();
        let mut seen = IndexSet::new();
        for row in rows {
            let Some(from) = self.origin(machine, row[0]) else { continue };
            for (&event, &cell) in events.iter().zip(&row[1..]) {
                let Some(event) = event else { continue };
                if !seen.insert((from, event)) {
                    return self.error(
                        "duplicate",
                        cell,
                        "the table has this state and event twice",
                    );
                }
                match (cell.kind, cell.text) {
                    (Kind::Word, "cannot_happen") => {}
                    (Kind::Word, "ignore") => {
                        _ = self.schema[machine].cells.insert((from, event), Cell::Ignored)
                    }
                    _ => {
                        let Some(to) = self.named_state(machine, cell) else { continue };
                        let span = cell.span;
                        self.schema.add_transition(Transition {
                            from,
                            event,
                            to,
                            body: None,
                            span,
                        });
                    }
                }
            }
        }
    }

    fn transition_action(&mut self, declaration: &Declaration) -> Option<()> {
        let Item::Transition { class_based, event, to, body } = &declaration.item else {
            return None;
        };
        let machine = self.machine(declaration, *class_based)?;
        let cell = (self.origin(machine, declaration.name)?, self.event(machine, event)?);
        let to = self.named_state(machine, *to)?;
        match self.schema[machine].cells.get(&cell) {
            Some(&Cell::Transition(id)) if self.schema[id].to == to => {
                self.schema[id].body = self.body(&[declaration], *body, Home::Transition(id));
            }
            _ => self.error("unknown-name", declaration.name, "the table has no such transition"),
        }
        Some(())
    }

    /// The state that a row starts from, which a creation lacks.
    fn origin(&mut self, machine: MachineId, name: Name) -> Option<Option<StateId>> {
        if name.text == CREATION { Some(None) } else { self.named_state(machine, name).map(Some) }
    }

    fn named_state(&mut self, machine: MachineId, name: Name) -> Option<StateId> {
        let states = &self.schema[machine].states;
        let found = states.iter().copied().find(|&state| self.schema[state].name == name.text);
        if found.is_none() {
            let known = states.iter().map(|&state| self.schema[state].name.as_str());
            let error = self.schema.error(
                "unknown-name",
                name.span,
                format!("unknown state `{}`", name.text),
            );
            let keywords = [CREATION, "ignore", "cannot_happen"];
            self.diagnostics.push(error.suggest(name.text, known.chain(keywords)));
        }
        found
    }

    /// A machine's own event, one of a supertype, which that makes polymorphic, or `Port::signal`.
    fn event(&mut self, machine: MachineId, Path { within, name }: &Path) -> Option<EventId> {
        let mut candidates = vec![machine];
        if !self.schema[machine].class_based {
            let supertypes = self.schema.supertypes(self.schema[machine].class);
            candidates.extend(supertypes.iter().filter_map(|&class| self.schema[class].lifecycle));
        }
        let schema = &*self.schema;
        let named = |candidate: &&MachineId| {
            within.last().is_none_or(|class| schema[schema[**candidate].class].name == *class)
        };
        let events: Vec<EventId> = candidates
            .iter()
            .filter(named)
            .flat_map(|&candidate| &schema[candidate].takes)
            .copied()
            .collect();
        let found = events.iter().copied().find(|&event| schema[event].meaning == name.text);
        let found = found.or_else(|| self.signal_event(machine, within.last()?, name.text));
        match found {
            None => {
                let message = format!("unknown event `{}`", name.text);
                let unknown = self.schema.error("unknown-name", name.span, message);
                let known = events.iter().map(|&event| &self.schema[event].meaning);
                self.diagnostics.push(unknown.suggest(name.text, known));
            }
            Some(event) if !self.schema[machine].takes.contains(&event) => {
                self.schema[event].polymorphic = true;
                self.schema[machine].takes.push(event);
            }
            Some(_) => {}
        }
        found
    }

    fn signal_event(&mut self, machine: MachineId, port: &str, signal: &str) -> Option<EventId> {
        let schema = &*self.schema;
        let component = schema.component(schema[schema[machine].class].scope);
        let (id, routine) = schema.all::<Routine>().find(|(_, routine)| {
            matches!(routine.kind, RoutineKind::Message { port: id, signal: true, .. }
                if routine.name == signal && schema[id].name == port && Some(schema[id].component) == component)
        })?;
        if let RoutineKind::Message { event: Some(known), .. } = routine.kind {
            return Some(known);
        }
        if !schema[machine].class_based {
            return None;
        }
        let (meaning, parameters) = (format!("{port}::{signal}"), routine.parameters.clone());
        let new = self.schema.add(Event {
            label: String::new(),
            meaning,
            machine,
            parameters,
            polymorphic: false,
        });
        self.schema[machine].takes.push(new);
        if let RoutineKind::Message { event, .. } = &mut self.schema[id].kind {
            *event = Some(new);
        }
        Some(new)
    }
}
