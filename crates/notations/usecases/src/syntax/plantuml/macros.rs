//! The preprocessor's definitions, and the conditions that they decide.

use std::collections::HashMap;

use crate::name::{quoted, split_commas, unquote};

/// A variable that is joined to itself doubles with each line.
const MAX_VALUE_BYTES: usize = 1_000;

#[derive(Clone)]
pub struct Value {
    text: String,
    /// False for an expression, and for what was set under a condition that is not decided.
    exact: bool,
}

/// A macro with parameters, or a procedure.
#[derive(Clone)]
struct Routine {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    body: Vec<String>,
}

/// A routine's lines, and the values that its parameters hide while it runs.
pub struct Invocation {
    pub body: Vec<String>,
    hidden: Vec<(String, Option<Value>)>,
}

#[derive(Default)]
pub struct Macros {
    values: HashMap<String, Value>,
    routines: HashMap<String, Routine>,
    /// Whether a file that was not read may define more.
    pub incomplete: bool,
}

impl Macros {
    /// `NAME text` or `NAME(a, b) text`.
    pub fn define(&mut self, definition: &str, certain: bool) {
        let end = definition.find(is_separator).unwrap_or(definition.len());
        match definition.split_at(end) {
            (_, rest) if rest.starts_with('(') => {
                let body = rest.split_once(')').map(|(_, body)| body.trim().to_owned());
                self.define_routine(definition, body.into_iter().collect());
            }
            (name, text) => self.set(name, text.trim(), certain),
        }
    }

    /// `$name = value`, or `$name ?= value`, which yields to an earlier value.
    pub fn assign(&mut self, assignment: &str, certain: bool) {
        let Some((target, written)) = assignment.split_once('=') else { return };
        let name = target.trim_end_matches('?').trim();
        if !(target.ends_with('?') && self.values.contains_key(name)) {
            let literal = self.literal(written);
            let exact = certain && literal.is_some();
            self.set(name, literal.as_deref().unwrap_or(written.trim()), exact);
        }
    }

    pub fn undefine(&mut self, name: &str) {
        self.values.remove(name);
    }

    fn set(&mut self, name: &str, text: &str, exact: bool) {
        if let Some(text) = self.substitute(text, MAX_VALUE_BYTES) {
            self.values.insert(name.to_owned(), Value { text, exact });
        }
    }

    pub fn define_routine(&mut self, heading: &str, body: Vec<String>) {
        let (name, rest) = heading.split_once('(').unwrap_or((heading, ""));
        let parameter = |written: &str| {
            let (name, default) = written.split_once('=').unwrap_or((written, ""));
            (name.trim().to_owned(), unquote(default.trim()).to_owned())
        };
        let parameters =
            split_commas(rest.split(')').next().unwrap_or("")).map(parameter).collect();
        self.routines.insert(name.trim().to_owned(), Routine { parameters, body });
    }

    /// Binds the parameters of the routine that `line` calls, until [`leave`](Self::leave).
    pub fn enter(&mut self, line: &str) -> Option<Invocation> {
        let (name, rest) = line.split_once('(')?;
        let (arguments, tail) = rest.rsplit_once(')')?;
        let Routine { mut parameters, mut body } = self.routines.get(name.trim_end())?.clone();
        for (position, argument) in split_commas(arguments).enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((
                    parameters.iter().position(|(parameter, _)| parameter == name.trim())?,
                    value.trim(),
                ))
            });
            let (position, argument) = named.unwrap_or((position, argument));
            parameters.get_mut(position)?.1 =
                self.substitute(unquote(argument), MAX_VALUE_BYTES)?;
        }
        body.last_mut().into_iter().for_each(|last| *last += tail);
        let bind = |(name, text): (String, String)| {
            (name.clone(), self.values.insert(name, Value { text, exact: true }))
        };
        Some(Invocation { body, hidden: parameters.into_iter().map(bind).collect() })
    }

    pub fn leave(&mut self, invocation: Invocation) {
        for (name, value) in invocation.hidden.into_iter().rev() {
            self.values.remove(&name);
            self.values.extend(value.map(|value| (name, value)));
        }
    }

    /// `None` if the result is longer than `limit`.
    pub fn substitute(&self, written: &str, limit: usize) -> Option<String> {
        let mut text = String::new();
        for piece in written.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            text += self.values.get(word).map_or(word, |value| &value.text);
            text += &piece[word.len()..];
            if text.len() > limit {
                return None;
            }
        }
        Some(text)
    }

    pub fn is_defined(&self, name: &str) -> Option<bool> {
        match self.values.get(name) {
            Some(value) => value.exact.then_some(true),
            None if self.routines.contains_key(name) => Some(true),
            None => (!self.incomplete && !name.contains(is_separator)).then_some(false),
        }
    }

    /// Decides a number, or `==` or `!=` between known values.
    pub fn decide(&self, condition: &str) -> Option<bool> {
        let inner = condition.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
        let condition = inner.unwrap_or(condition);
        let compare = |(operator, equal): (&str, bool)| {
            let (a, b) = condition.split_once(operator)?;
            Some((self.literal(a)? == self.literal(b)?) == equal)
        };
        let number = || Some(self.literal(condition)?.parse::<i64>().ok()? != 0);
        [("==", true), ("!=", false)].into_iter().find_map(compare).or_else(number)
    }

    fn literal(&self, written: &str) -> Option<String> {
        match written.trim() {
            "%true()" => Some("1".to_owned()),
            "%false()" => Some("0".to_owned()),
            number if number.parse::<i64>().is_ok() => Some(number.to_owned()),
            other => match quoted(other) {
                Some((text, "")) => Some(text.to_owned()),
                _ => {
                    self.values.get(other).filter(|v| v.exact).map(|v| unquote(&v.text).to_owned())
                }
            },
        }
    }
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && c != '_' && c != '$'
}

/// The `!if`s that are open. A branch that cannot be decided is read.
#[derive(Default)]
pub struct Conditions(Vec<Condition>);

struct Condition {
    holds: Option<bool>,
    /// Whether this branch or an earlier one is taken.
    taken: Option<bool>,
}

impl Conditions {
    pub fn open(&mut self, holds: Option<bool>) {
        self.0.push(Condition { holds, taken: holds });
    }

    pub fn otherwise(&mut self, holds: Option<bool>) {
        let Some(last) = self.0.last_mut() else { return };
        (last.holds, last.taken) = match (last.taken, holds) {
            (Some(true), _) | (_, Some(false)) => (Some(false), last.taken),
            (Some(false), _) => (holds, holds),
            (None, _) => (None, holds),
        };
    }

    pub fn close(&mut self) {
        self.0.pop();
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn exclude(&self) -> bool {
        self.0.iter().any(|condition| condition.holds == Some(false))
    }

    pub fn are_decided(&self) -> bool {
        self.0.iter().all(|condition| condition.holds.is_some())
    }
}
