//! Running a model step by step, with a history that can be undone and saved.

use specwalk_core::{
    Action, Call, Diagnostic, Error, Machine, Options, Outcome, Report, Result, Step, Test, Value,
    Values, names, show_value,
};

use crate::Spec;

pub struct Simulation<'a> {
    spec: &'a Spec,
    options: &'a Options,
    machine: Box<dyn Machine + 'a>,
    history: Test,
}

impl<'a> Simulation<'a> {
    /// Starts in the state `given`; with no values, in the initial state.
    pub fn start(spec: &'a Spec, given: &Values, options: &'a Options) -> Result<Self> {
        let machine = spec.model().start(given, options)?;
        let given = if given.is_empty() { machine.state() } else { given.clone() };
        Ok(Self { spec, options, machine, history: Test::new("simulation", given, Vec::new()) })
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    pub fn history(&self) -> &Test {
        &self.history
    }

    /// Makes a call. A refused one joins the history too, as a forbidden call.
    pub fn step(&mut self, call: Call) -> Result<Outcome> {
        let outcome = self.machine.step(&call)?;
        self.history.steps.push(Step::new(call, &outcome));
        Ok(outcome)
    }

    /// Keeps the first `length` steps of the history.
    pub fn rewind(&mut self, length: usize) -> Result<()> {
        self.history.steps.truncate(length);
        self.machine = self.spec.model().start(&self.history.given, self.options)?;
        self.history.steps.iter().try_for_each(|step| self.machine.step(&step.call()).map(drop))
    }

    /// Searches on from the current state.
    pub fn path(&self, goal: &str) -> Result<Report> {
        self.spec.path(goal, Some(&self.history), self.options)
    }

    /// A suite of `tests` and, after them, the history under `name`.
    pub fn saved(&self, name: &str, mut tests: Vec<Test>) -> Result<Report> {
        tests.push(Test { name: name.to_owned(), ..self.history.clone() });
        self.spec.cover(&[], tests, self.options)
    }

    /// Reads a call as a person types it: `Borrow(peter, emma)`, `Borrow(b = emma, c = peter)`,
    /// `Borrow peter emma`, or just `Temp = 120` where one action has such an input.
    pub fn parse_call(&self, text: &str) -> Result<Call> {
        let text = text.trim();
        if let Some(call) = self.spec.model().read_call(text) {
            return call;
        }
        let actions = self.spec.model().actions();
        let named = actions.iter().filter_map(|action| {
            let (head, rest) = text.split_at_checked(action.name.len())?;
            let ends = rest.is_empty() || rest.starts_with([' ', '(']);
            (ends && names::fold(head) == names::fold(&action.name)).then_some((
                action,
                rest.trim(),
                head == action.name,
            ))
        });
        if let Some((action, rest, _)) = named.max_by_key(|(a, _, exact)| (a.name.len(), *exact)) {
            return match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                None if !rest.contains([',', '=', '"']) => bind(action, rest.split_whitespace()),
                inner => bind(action, arguments(inner.unwrap_or(rest))),
            };
        }
        let mut fitting = actions.iter().filter_map(|action| bind(action, arguments(text)).ok());
        match (text.contains('='), fitting.next(), fitting.next(), &actions[..]) {
            (true, Some(call), None, _) => Ok(call),
            (true, None, _, [only]) => bind(only, arguments(text)),
            _ => {
                let name = text.split(['(', ' ']).next().unwrap_or(text);
                let error = Diagnostic::error("unknown-action", format!("unknown action `{name}`"));
                let mut inputs = actions.iter().flat_map(|action| &action.inputs);
                Err(match inputs.find(|input| names::fold(&input.name) == names::fold(name)) {
                    Some(input) => {
                        error.help(format!("it is an input: write `{} = VALUE`", input.name))
                    }
                    None => error.suggest(name, actions.iter().map(|action| &action.name)),
                }
                .into())
            }
        }
    }
}

/// A JSON value where the text is one, and otherwise the text itself.
pub fn typed_value(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.trim().into())
}

/// Splits at the commas that are outside quotes and brackets.
fn arguments(text: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut depth) = (false, 0i32);
    let comma = move |c| {
        quoted ^= c == '"';
        depth += i32::from(!quoted && "([{".contains(c)) - i32::from(!quoted && ")]}".contains(c));
        c == ',' && !quoted && depth == 0
    };
    text.split(comma).map(str::trim).filter(|argument| !argument.is_empty())
}

fn bind<'t>(action: &Action, arguments: impl Iterator<Item = &'t str>) -> Result<Call> {
    let known = || action.inputs.iter().map(|input| &input.name);
    let mut given = Values::new();
    for (position, argument) in arguments.enumerate() {
        let (name, value) = match argument.split_once('=') {
            Some((name, value)) if !argument.starts_with('"') => {
                let name = name.trim();
                let close = || known().find(|known| names::fold(known) == names::fold(name));
                let found =
                    known().find(|known| *known == name).or_else(close).ok_or_else(|| {
                        let message = format!("`{}` has no input `{name}`", action.name);
                        Diagnostic::error("unknown-input", message).suggest(name, known())
                    })?;
                (found, value)
            }
            _ => {
                let inputs = names::count(action.inputs.len(), "input");
                let too_many = || Error::new("arity", format!("`{}` takes {inputs}", action.name));
                (known().nth(position).ok_or_else(too_many)?, argument)
            }
        };
        given.insert(name.clone(), typed_value(value));
    }
    let inputs = known().filter_map(|name| given.swap_remove_entry(name)).collect();
    Ok(Call::new(&action.name, inputs))
}

/// Such as ``refused with 409: it needs `not member(ann)` ``.
pub fn refusal_text(outcome: &Outcome) -> String {
    let mut text = "refused".to_owned();
    text.extend(outcome.refusal_name.iter().map(|name| format!(" with {}", show_value(name))));
    text.extend(outcome.refusal.iter().map(|why| format!(": {why}")));
    text
}
