//! What a user can set on a job: budgets, a monitor, and each notation's own settings.

use std::fmt::{self, Display};
use std::str::FromStr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Monitor, Result, names};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub seed: u64,
    /// The most steps that a generated test should have.
    pub max_length: Option<usize>,
    /// The most nodes that a picture should have. A model with more is drawn in part.
    pub max_nodes: Option<usize>,
    /// The criteria whose verdicts a picture is to show.
    pub pictured: Vec<String>,
    pub budget: Budget,
    pub settings: Settings,
    pub monitor: Monitor,
}

/// Budgets count work, not seconds, so that the same input gives the same output anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The states that one search may store.
    pub states: usize,
    /// The conflicts that one solver query may meet.
    pub conflicts: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { states: 10_000_000, conflicts: 200_000 }
    }
}

impl Budget {
    pub fn states_limit(&self) -> Limit {
        Limit::new(names::count(self.states, "state"), "--max-states")
    }

    pub fn conflicts_limit(&self) -> Limit {
        Limit::new(names::count(self.conflicts as usize, "solver conflict"), "--max-conflicts")
    }
}

/// A budget that ran out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// Which budget, such as `10,000,000 states`.
    pub budget: String,
    /// The option that raises it.
    pub option: String,
}

impl Limit {
    pub fn new(budget: impl Into<String>, option: &str) -> Self {
        Self { budget: budget.into(), option: option.to_owned() }
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the budget of {} ran out; raise it with `{}`", self.budget, self.option)
    }
}

/// The values given for the [`Setting`](crate::Setting)s that notations declare.
#[derive(Clone, Debug, Default)]
pub struct Settings(IndexMap<String, Vec<String>>);

impl Settings {
    /// Adds a value. A flag's value is ignored.
    pub fn set(&mut self, name: &str, value: impl Into<String>) -> &mut Self {
        self.0.entry(name.to_owned()).or_default().push(value.into());
        self
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Every value given, in order.
    pub fn all(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The last value given.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &String| {
            text.parse().map_err(|cause| {
                Error::new("option", format!("`{text}` is no value for `--{name}`: {cause}"))
            })
        };
        self.all(name).last().map(parse).transpose()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
