//! The ways in which a table can fail to give one value in its range.

use indexmap::IndexSet;
use specwalk_core::{Diagnostic, Values, Witness};
use specwalk_logic::Relation;

use crate::expr::{Expr, Time};
use crate::model::{Row, Spec, Table};

/// The numbers are those of rows, but a gap has its mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    Overlap(usize, usize),
    Gap(Option<i64>),
    OutOfRange(usize),
    DivisionByZero(usize),
}

impl Defect {
    /// The defects of a table in one step, given the rows that apply.
    pub fn in_step(
        spec: &Spec,
        table: &Table,
        rows: &[usize],
        old: &[i64],
        new: &[i64],
    ) -> Vec<Self> {
        let by_zero = |&row: &usize| table.rows[row].divides_by_zero.holds(old, new);
        let value = |row: usize| table.rows[row].value.eval(old, new);
        let mut defects: Vec<Self> =
            (0..table.rows.len()).filter(by_zero).map(Self::DivisionByZero).collect();
        let outside =
            |row: &usize| !spec.domain(table.variable).contains(value(*row)) && !by_zero(row);
        defects.extend(rows.iter().copied().filter(outside).map(Self::OutOfRange));
        for (index, &first) in rows.iter().enumerate() {
            let clash = rows[index + 1..].iter().find(|&&second| value(first) != value(second));
            defects.extend(clash.map(|&second| Self::Overlap(first, second)));
        }
        if rows.is_empty() && !table.has_memory() {
            defects.push(Self::Gap(table.mode_class.map(|class| new[class])));
        }
        defects
    }

    /// The defects to ask about, other than overlaps.
    pub fn candidates(spec: &Spec, table: &Table) -> Vec<Self> {
        let modes = if table.has_memory() { Vec::new() } else { table.modes(spec) };
        let rows = (0..table.rows.len())
            .flat_map(|row| [Self::DivisionByZero(row), Self::OutOfRange(row)]);
        modes.into_iter().map(Self::Gap).chain(rows).collect()
    }

    /// Holds in the steps that have this defect.
    pub fn condition(self, spec: &Spec, table: &Table) -> Expr {
        match self {
            Self::Overlap(a, b) => {
                let (a, b) = (&table.rows[a], &table.rows[b]);
                let differ = Expr::compare(Relation::Unequal, a.value.clone(), b.value.clone());
                Expr::and([a.guard.clone(), b.guard.clone(), differ])
            }
            Self::Gap(mode) => table.no_row(spec, mode),
            Self::DivisionByZero(row) => table.rows[row].divides_by_zero.clone(),
            Self::OutOfRange(row) => {
                let (row, domain) = (&table.rows[row], spec.domain(table.variable));
                let (least, most) = spec.bounds(&row.value);
                if domain.contains(least) && domain.contains(most) {
                    return Expr::FALSE;
                }
                let past = [(Relation::Less, domain.low), (Relation::Greater, domain.high)].map(
                    |(relation, end)| {
                        Expr::compare(relation, row.value.clone(), Expr::Const(end.into()))
                    },
                );
                Expr::and([row.guard.clone(), Expr::or(past), row.divides_by_zero.negated()])
            }
        }
    }

    /// The defect as a finding. With a `step`, it was shown; without, it was not ruled out.
    pub fn diagnostic(
        self,
        spec: &Spec,
        table: &Table,
        step: Option<(&[i64], &[i64])>,
    ) -> Diagnostic {
        let (name, domain) = (spec.name(table.variable), spec.domain(table.variable));
        let value = |row: &Row| step.map(|(old, new)| domain.show(row.value.eval(old, new)));
        let may = if step.is_some() { "" } else { "may " };
        let (code, message, span, rows) = match self {
            Self::Overlap(a, b) => {
                let (a, b) = (&table.rows[a], &table.rows[b]);
                let giving = value(a).zip(value(b)).map(|(a, b)| format!(", giving {a} and {b}"));
                let message = format!(
                    "rows {} and {} {may}overlap{}",
                    a.label(),
                    b.label(),
                    giving.unwrap_or_default()
                );
                ("overlap", message, &b.guard_span, vec![a, b])
            }
            Self::Gap(mode) => {
                let class = table.mode_class.zip(mode);
                let within = class
                    .map(|(class, mode)| format!(" in mode `{}`", spec.domain(class).show(mode)));
                let has = if step.is_some() { "has" } else { "may have" };
                let message =
                    format!("`{name}` {has} a gap{}: no row applies", within.unwrap_or_default());
                ("gap", message, &table.span, table.rows_in(mode).collect())
            }
            Self::OutOfRange(row) => {
                let row = &table.rows[row];
                let is = value(row).map_or("may be".to_owned(), |value| format!("is {value},"));
                (
                    "out-of-range",
                    format!("`{name}` {is} out of range {domain}"),
                    &row.value_span,
                    vec![row],
                )
            }
            Self::DivisionByZero(row) => {
                let row = &table.rows[row];
                let in_guard =
                    step.is_some_and(|(old, new)| row.guard.divides_by_zero().holds(old, new));
                let message = format!(
                    "row {} {may}meet{} a division by zero",
                    row.label(),
                    if may.is_empty() { "s" } else { "" }
                );
                (
                    "division-by-zero",
                    message,
                    if in_guard { &row.guard_span } else { &row.value_span },
                    vec![row],
                )
            }
        };
        let mut found = Diagnostic::error(code, message).at(spec.place(span));
        if let (Self::Overlap(..), Some(first)) = (self, rows.first()) {
            found = found.related(spec.place(&first.guard_span), "this row applies too");
        }
        let Some((old, new)) = step else { return found };
        let class = if table.has_memory() { None } else { table.mode_class };
        let class = class.map(|class| Expr::Read(class, Time::New));
        let read = class.iter().chain(rows.iter().flat_map(|row| [&row.guard, &row.value]));
        found.witness(Witness {
            steps: Vec::new(),
            values: shown(spec, read, table.has_memory(), old, new),
        })
    }
}

/// The values that expressions read in a step. Those of one state come with the inputs that they
/// follow from, if these are few.
pub fn shown<'e>(
    spec: &Spec,
    read: impl IntoIterator<Item = &'e Expr>,
    two_state: bool,
    old: &[i64],
    new: &[i64],
) -> Values {
    const FEW: usize = 12;
    let mut reads: IndexSet<_> = read.into_iter().flat_map(Expr::reads).collect();
    let beneath = spec.influences(reads.iter().map(|read| read.0));
    let inputs: Vec<_> = beneath.into_iter().filter(|&variable| spec.is_input(variable)).collect();
    if !two_state && inputs.len() <= FEW {
        reads.extend(inputs.into_iter().map(|input| (input, Time::New)));
    }
    let named = |(variable, time): (usize, Time)| {
        let state = if time == Time::Old { old } else { new };
        (spec.spell(variable, time, two_state), spec.domain(variable).to_value(state[variable]))
    };
    reads.into_iter().map(named).collect()
}
