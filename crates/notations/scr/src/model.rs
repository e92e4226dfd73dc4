//! A checked specification.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use specwalk_core::{Diagnostic, Place, Source, Values};
use specwalk_logic::Relation;

use crate::domain::Domain;
use crate::expr::{Comparison, Expr, Interval, Time, VarId};
use crate::number::Constant;
use crate::step::Readers;
use crate::syntax::{Ast, Document, Edge, Node, Span, plain};
pub use crate::syntax::{Role, TableKind};

/// A value for each variable.
pub type State = Vec<i64>;

/// The rows of one table that apply in a step. Without a defect, that is at most one.
pub type Applied = SmallVec<[usize; 2]>;

pub struct Spec {
    pub source: Source,
    pub document: Document,
    pub variables: Vec<Variable>,
    pub by_name: FxHashMap<String, VarId>,
    pub constants: HashMap<String, Constant>,
    /// The term for each `DUR`, by its [`duration_key`](Self::duration_key).
    pub durations: HashMap<String, VarId>,
    /// The monitored variables.
    pub inputs: Vec<VarId>,
    /// In the order of the file.
    pub tables: Vec<Table>,
    /// The tables, each after those whose new values it reads.
    pub order: Vec<usize>,
    pub assumptions: Vec<Claim>,
    pub invariants: Vec<Claim>,
    /// Whether any number of inputs may change in a step, or exactly one.
    pub simultaneous: bool,
    pub initial: State,
    /// Each variable's [`cuts`](Self::cuts), which are found on first use.
    pub cuts: OnceLock<Vec<Vec<i64>>>,
    /// Found on first use.
    pub readers: OnceLock<Readers>,
    /// The rows that apply in the initial state, if that has no defect. Found on first use.
    pub initial_rows: OnceLock<Option<Vec<Applied>>>,
    /// Defects with which nothing can be run: circular definitions, and an impossible start.
    pub fatal: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Variable {
    pub name: String,
    pub role: Role,
    pub domain: Domain,
    /// As it was declared, with its place.
    pub initial: Option<(i64, Span)>,
    pub span: Span,
    pub table: Option<usize>,
}

pub struct Table {
    pub variable: VarId,
    pub kind: TableKind,
    pub mode_class: Option<VarId>,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Without repeats.
    pub reads: Vec<(VarId, Time)>,
    /// Whether a row may fire although nothing that it reads changes, as a counter's does.
    pub runs_by_itself: bool,
    pub span: Span,
}

pub struct Row {
    /// Distinct within the model, such as `Sensor: LOW -> READY`.
    pub name: String,
    /// Empty if the table has no mode class.
    pub modes: Vec<i64>,
    /// With the modes in it.
    pub guard: Expr,
    /// In the units of the table's variable, and perhaps outside its range.
    pub value: Expr,
    pub divides_by_zero: Expr,
    /// Whether it applies where no other row does.
    pub is_default: bool,
    pub tags: Vec<String>,
    pub cells: Vec<String>,
    pub guard_text: String,
    /// The guard, if the marks in several cells spell it.
    pub marked: Option<Ast>,
    pub span: Span,
    pub guard_span: Span,
    pub value_span: Span,
}

/// An assumption, an invariant or a goal.
#[derive(Clone)]
pub struct Claim {
    pub name: Option<String>,
    pub text: String,
    pub condition: Expr,
    /// Whether it is about a step, and not about one state.
    pub two_state: bool,
    pub place: Place,
}

impl Table {
    /// Whether it keeps its value when no row applies, so that the value is part of the history.
    pub fn has_memory(&self) -> bool {
        matches!(self.kind, TableKind::Transitions | TableKind::Events)
    }

    /// Whether a step leaves it alone, so that its rows need not be tried.
    pub fn rests<T: PartialEq>(&self, old: &[T], new: &[T]) -> bool {
        !self.runs_by_itself && self.reads.iter().all(|&(read, _)| old[read] == new[read])
    }

    /// Whether it is a plain definition of a truth value: a row for true, and one for otherwise.
    pub fn is_defined_condition(&self) -> bool {
        self.kind == TableKind::Definition && self.rows.len() > 1
    }

    /// Each mode of its class, or just `None` if it has no class.
    pub fn modes(&self, spec: &Spec) -> Vec<Option<i64>> {
        self.mode_class
            .map_or(vec![None], |class| (0..=spec.domain(class).high).map(Some).collect())
    }

    /// The rows that list a mode, or all if the table has no mode class.
    pub fn rows_in(&self, mode: Option<i64>) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| mode.is_none_or(|mode| row.modes.contains(&mode)))
    }

    /// Holds where a step finds the table in this mode, and no row applies.
    pub fn no_row(&self, spec: &Spec, mode: Option<i64>) -> Expr {
        let time = if self.has_memory() { Time::Old } else { Time::New };
        let class = self.mode_class.zip(mode);
        let within = class.map(|(class, mode)| spec.equals(class, time, mode, self.has_memory()));
        // Entering another mode can fire that mode's row.
        let rows = self.rows_in(if self.kind == TableKind::Events { None } else { mode });
        Expr::and(within.into_iter().chain(rows.map(|row| row.guard.negated())))
    }

    /// Its variable and its mode class, which no row need read.
    pub fn roots(&self) -> Vec<VarId> {
        [self.variable].into_iter().chain(self.mode_class).collect()
    }

    pub fn size(&self) -> usize {
        self.rows.iter().map(|row| row.guard.parts().count() + row.value.parts().count()).sum()
    }

    /// The rows that are meant to apply at some time, so not those that say `never`.
    pub fn live_rows(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().filter(|(_, row)| row.guard != Expr::FALSE)
    }
}

impl Row {
    /// Its name and tags, for a message.
    pub fn label(&self) -> String {
        match &self.tags[..] {
            [] => format!("`{}`", self.name),
            tags => format!("`{}` [{}]", self.name, tags.join(", ")),
        }
    }
}

impl Spec {
    pub fn place(&self, span: &Span) -> Place {
        let mut place = self.source.place(span.clone());
        self.document.locate(&mut place);
        place
    }

    pub fn domain(&self, variable: VarId) -> &Domain {
        &self.variables[variable].domain
    }

    pub fn name(&self, variable: VarId) -> &str {
        &self.variables[variable].name
    }

    /// Whether a variable or a constant has this name.
    pub fn declares(&self, name: &str) -> bool {
        self.by_name.contains_key(name) || self.constants.contains_key(name)
    }

    /// An expression of the file, on one line. One that marks stand for is spelt out.
    pub fn text(&self, ast: &Ast) -> String {
        let operand = |part: &Ast| match part.node {
            Node::Or(_) | Node::Implies(..) | Node::If(_) => format!("({})", self.text(part)),
            _ => self.text(part),
        };
        match &ast.node {
            _ if !ast.span.is_empty() => {}
            Node::Event(Edge::Rises, inner) => return format!("@T({})", self.text(inner)),
            Node::Event(_, inner) => return format!("@F({})", self.text(inner)),
            Node::When(event, state) => {
                return format!("{} when {}", self.text(event), operand(state));
            }
            Node::Not(inner) if matches!(inner.node, Node::And(_)) => {
                return format!("not ({})", self.text(inner));
            }
            Node::Not(inner) => return format!("not {}", operand(inner)),
            Node::And(all) => return all.iter().map(operand).collect::<Vec<_>>().join(" and "),
            _ => return "true".to_owned(),
        }
        let lines = self.source.text()[ast.span.clone()].lines();
        plain(&lines.filter_map(|line| line.split('#').next()).collect::<Vec<_>>().join(" "))
    }

    /// The condition of a `DUR`, with spaces only between words.
    pub fn duration_key(&self, condition: &Ast) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.text(condition).split(' ').fold(String::new(), |key, next| {
            let gap = if key.ends_with(is_word) && next.starts_with(is_word) { " " } else { "" };
            key + gap + next
        })
    }

    /// The variable that `_x` names.
    pub fn old_name(&self, name: &str) -> Option<VarId> {
        if self.declares(name) { None } else { self.by_name.get(name.strip_prefix('_')?).copied() }
    }

    pub fn table_of(&self, variable: VarId) -> Option<&Table> {
        self.variables[variable].table.map(|table| &self.tables[table])
    }

    pub fn is_input(&self, variable: VarId) -> bool {
        self.variables[variable].role == Role::Monitored
    }

    pub fn is_memory(&self, variable: VarId) -> bool {
        self.table_of(variable).is_some_and(Table::has_memory)
    }

    /// Whether it is a number that remembers a value of an input, as a peak or a stored time does.
    pub fn copies_input(&self, variable: VarId) -> bool {
        let rows =
            self.table_of(variable).filter(|table| table.has_memory()).map(|table| &table.rows);
        let mut reads = rows.into_iter().flatten().flat_map(|row| row.value.reads());
        self.domain(variable).is_numeric() && reads.any(|read| self.is_input(read.0))
    }

    /// Whether an assumption limits its steps, as with a clock.
    pub fn is_gradual(&self, input: VarId) -> bool {
        let limits = self.assumptions.iter().filter(|claim| claim.two_state);
        limits.flat_map(|claim| claim.condition.reads()).any(|read| read.0 == input)
    }

    /// Whether it is a number that is computed from its own old value.
    pub fn is_counter(&self, variable: VarId) -> bool {
        let mut rows = self.table_of(variable).into_iter().flat_map(|table| &table.rows);
        self.domain(variable).is_numeric()
            && rows.any(|row| row.value.reads().any(|read| read == (variable, Time::Old)))
    }

    /// Whether it is a counter or a stored input with too many values to try in turn.
    pub fn is_timer(&self, variable: VarId) -> bool {
        const MANY: u128 = if cfg!(test) { 6 } else { 20 };
        self.domain(variable).size() > MANY
            && (self.is_counter(variable) || self.copies_input(variable))
    }

    /// Whether it is the term of a `DUR`.
    pub fn is_duration(&self, variable: VarId) -> bool {
        self.durations.values().any(|&other| other == variable)
    }

    /// No value of `expr` lies outside these, in any step.
    pub fn bounds(&self, expr: &Expr) -> Interval {
        expr.bounds(&|variable, _| self.domain(variable).interval())
    }

    /// Whether it is an input or has memory. The other variables follow from these.
    pub fn is_stored(&self, variable: VarId) -> bool {
        self.is_input(variable) || self.is_memory(variable)
    }

    pub fn stored(&self) -> Vec<VarId> {
        (0..self.variables.len()).filter(|&variable| self.is_stored(variable)).collect()
    }

    /// Whether the inputs alone decide every value, however they came about.
    pub fn is_combinational(&self) -> bool {
        self.assumptions.is_empty() && !self.tables.iter().any(Table::has_memory)
    }

    /// `roots` and all that their values depend on, now or in the past, the nearest first.
    pub fn influences(
        &self,
        roots: impl IntoIterator<Item = VarId>,
    ) -> IndexSet<VarId, FxBuildHasher> {
        let mut found: IndexSet<VarId, _> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&variable) = found.get_index(next) {
            found.extend(self.table_of(variable).iter().flat_map(|t| &t.reads).map(|read| read.0));
            next += 1;
        }
        found
    }

    pub fn values(&self, state: &[i64], variables: impl IntoIterator<Item = VarId>) -> Values {
        let named = |v: VarId| (self.name(v).to_owned(), self.domain(v).to_value(state[v]));
        variables.into_iter().map(named).collect()
    }

    /// `Sensor = LOW, Temp = 119`, cut short if there are many.
    pub fn show_values(&self, values: &[(VarId, i64)]) -> String {
        const MAX_NAMED: usize = 12;
        let one = |&(v, value): &(VarId, i64)| {
            format!("{} = {}", self.name(v), self.domain(v).show(value))
        };
        let more = (values.len() > MAX_NAMED).then(|| "...".to_owned());
        values.iter().take(MAX_NAMED).map(one).chain(more).collect::<Vec<_>>().join(", ")
    }

    /// A variable's name, with a prime if it is the new value of a step.
    pub fn spell(&self, variable: VarId, time: Time, two_state: bool) -> String {
        format!("{}{}", self.name(variable), if two_state && time == Time::New { "'" } else { "" })
    }

    /// `variable = value`.
    pub fn equals(&self, variable: VarId, time: Time, value: i64, two_state: bool) -> Expr {
        Expr::Compare(Arc::new(Comparison {
            relation: Relation::Equal,
            left: Expr::Read(variable, time),
            right: Expr::Const(value.into()),
            numeric: false,
            words: [self.spell(variable, time, two_state), self.domain(variable).show(value)],
        }))
    }

    /// A condition in the model's words.
    pub fn show(&self, condition: &Expr, two_state: bool) -> String {
        let operand = |part: &Expr| match part {
            Expr::And(_) | Expr::Or(_) => format!("({})", self.show(part, two_state)),
            _ => self.show(part, two_state),
        };
        let compared = |c: &Comparison, relation: Relation| {
            format!("{} {} {}", c.words[0], relation.symbol(), c.words[1])
        };
        match condition {
            &Expr::Read(variable, time) => self.spell(variable, time, two_state),
            Expr::Compare(c) => compared(c, c.relation),
            Expr::Not(inner) => match &**inner {
                Expr::Compare(c) => compared(c, c.relation.negated()),
                inner => format!("not {}", operand(inner)),
            },
            Expr::And(all) => all.iter().map(operand).collect::<Vec<_>>().join(" and "),
            Expr::Or(all) => all.iter().map(operand).collect::<Vec<_>>().join(" or "),
            other => (*other != Expr::FALSE).to_string(),
        }
    }
}
