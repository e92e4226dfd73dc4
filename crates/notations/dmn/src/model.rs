//! A DMN model that has been read and typed.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Place, Shapes, Source};
use specwalk_logic::Relation;

use crate::expr::{Expr, Tests};

use crate::value::Kind;

pub struct Definitions {
    pub source: Source,
    pub inputs: IndexMap<String, Input>,
    /// Each comes after those that it reads.
    pub decisions: Vec<Decision>,
    /// The inputs and components that no decision reads, but that a test may give.
    pub unread: BTreeSet<String>,
    pub warnings: Vec<Diagnostic>,
    /// The fewest decimal places that a number is taken to have.
    pub places: i64,
    pub shapes: Shapes,
}

/// An input of a simple type, or such a component of a structured one. Its name has dots.
#[derive(Clone)]
pub struct Input {
    pub path: Vec<String>,
    pub kind: Kind,
    pub whole: bool,
    pub allowed: Vec<Tests>,
    /// False if no `inputData` gives its type, which then comes from its use.
    pub declared: bool,
}

pub struct Decision {
    pub name: String,
    pub place: Place,
    pub logic: Logic,
    /// The values that its type allows, if its result is a simple value.
    pub allowed: Vec<Tests>,
    /// The inputs that it depends on, also through other decisions.
    pub inputs: BTreeSet<usize>,
}

#[derive(Clone)]
pub enum Logic {
    Literal { expr: Expr, text: String, kind: Option<Kind> },
    Table(Table),
}

#[derive(Clone)]
pub struct Table {
    pub policy: Policy,
    pub columns: Vec<Column>,
    pub outputs: Vec<Output>,
    pub rules: Vec<Rule>,
    /// A value for each output, if any output has a default.
    pub default: Option<Vec<Expr>>,
    /// Whether the decision's type is a collection, which makes a list of the default.
    pub listed_default: bool,
    /// Whether, where no rule matches, `COLLECT` gives an empty list and `COUNT` gives 0.
    pub empty_collect: bool,
    /// Whether `COUNT` counts hits with equal outputs once.
    pub counts_distinct: bool,
    /// Whether it fails on a value that is not among its input values or output values.
    pub enforces_values: bool,
}

#[derive(Clone)]
pub struct Column {
    pub text: String,
    pub expr: Expr,
    pub kind: Option<Kind>,
    /// Its input values.
    pub values: Tests,
}

#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub kind: Option<Kind>,
    /// Its output values, and what its type allows. The first of these gives the priorities.
    pub values: Vec<Tests>,
}

#[derive(Clone)]
pub struct Rule {
    pub place: Place,
    pub cells: Vec<Tests>,
    pub outputs: Vec<Expr>,
    pub output_texts: Vec<String>,
    /// Whether it adds nothing to a list or an aggregate when it matches.
    pub is_silent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Unique,
    Any,
    First,
    Priority,
    RuleOrder,
    OutputOrder,
    Collect,
    Sum,
    Count,
    /// `MIN` or `MAX`.
    Extreme(Relation),
}

impl Policy {
    pub fn is_single_hit(self) -> bool {
        matches!(self, Self::Unique | Self::Any | Self::First | Self::Priority)
    }

    pub fn gives_list(self) -> bool {
        matches!(self, Self::RuleOrder | Self::OutputOrder | Self::Collect)
    }

    pub fn aggregates(self) -> bool {
        !self.is_single_hit() && !self.gives_list()
    }

    /// Whether a rule can match and yet lose to another.
    pub fn has_losers(self) -> bool {
        matches!(self, Self::First | Self::Priority | Self::Extreme(_))
    }

    /// Whether one rule gives the result, and hides the others that match.
    pub fn masks(self) -> bool {
        self.is_single_hit() && self.has_losers()
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Unique => "UNIQUE",
            Self::Any => "ANY",
            Self::First => "FIRST",
            Self::Priority => "PRIORITY",
            Self::RuleOrder => "RULE ORDER",
            Self::OutputOrder => "OUTPUT ORDER",
            Self::Collect => "COLLECT",
            Self::Sum => "COLLECT SUM",
            Self::Count => "COLLECT COUNT",
            Self::Extreme(Relation::Less) => "COLLECT MIN",
            Self::Extreme(_) => "COLLECT MAX",
        })
    }
}

impl Definitions {
    /// Each table, with the index of its decision.
    pub fn tables(&self) -> impl Iterator<Item = (usize, &Table)> {
        self.decisions
            .iter()
            .enumerate()
            .filter_map(|(index, decision)| Some((index, decision.table()?)))
    }

    /// The decision of this name, with its index.
    pub fn decision(&self, name: &str) -> Option<(usize, &Decision)> {
        self.decisions.iter().enumerate().find(|(_, decision)| decision.name == name)
    }

    pub fn table(&self, decision: usize) -> &Table {
        self.decisions[decision].table().expect("only tables have rules")
    }

    pub fn rule_name(&self, decision: usize, rule: usize) -> String {
        format!("{} rule {}", self.decisions[decision].name, rule + 1)
    }
}

impl Decision {
    pub fn table(&self) -> Option<&Table> {
        if let Logic::Table(table) = &self.logic { Some(table) } else { None }
    }

    /// The name and kind of each part of its result. A simple result has one part.
    pub fn results(&self) -> Vec<(&str, Option<Kind>)> {
        match &self.logic {
            Logic::Literal { kind, .. } => vec![("", *kind)],
            Logic::Table(table) => (table.outputs.iter())
                .map(|output| match table.policy {
                    Policy::Count => (output.name.as_str(), Some(Kind::Number)),
                    _ => (output.name.as_str(), output.kind),
                })
                .collect(),
        }
    }

    /// Every expression in it, and every part of one.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let mut all: Vec<&Expr> = self.allowed.iter().flat_map(Tests::endpoints).collect();
        match &self.logic {
            Logic::Literal { expr, .. } => all.push(expr),
            Logic::Table(table) => {
                all.extend(table.columns.iter().map(|column| &column.expr));
                let tests = (table.columns.iter().map(|column| &column.values))
                    .chain(table.outputs.iter().flat_map(|output| &output.values))
                    .chain(table.rules.iter().flat_map(|rule| &rule.cells));
                all.extend(tests.flat_map(Tests::endpoints));
                all.extend(table.rules.iter().flat_map(|rule| &rule.outputs));
                all.extend(table.default.iter().flatten());
            }
        }
        all.into_iter().flat_map(Expr::parts)
    }
}

impl Table {
    /// Every endpoint that a column is compared with.
    pub fn endpoints(&self, column: usize) -> impl Iterator<Item = &Expr> {
        let cells = self.rules.iter().map(move |rule| &rule.cells[column]);
        cells.chain([&self.columns[column].values]).flat_map(Tests::endpoints)
    }
}
