//! The plain interpreter: the meaning of contracts, written as directly as can be. Coverage is
//! measured with it, and it shares no code with the search.

use indexmap::IndexMap;
use indexmap::map::Entry;
use specwalk_core::{Diagnostic, Place, Result, show_value};

use crate::contracts::{Binder, Cell, Contracts, Domain, Effect, Expr, Quantifier, State, domains};

/// A state, and values for the names in scope.
pub(crate) struct Scope<'a> {
    model: &'a Contracts,
    state: &'a State,
    slots: Vec<i64>,
}

/// The value that each cell gets, and the effect that gives it.
pub(crate) type Writes<'e> = IndexMap<Cell, (i64, &'e Place)>;

impl<'a> Scope<'a> {
    pub fn new(model: &'a Contracts, state: &'a State, arguments: &[i64]) -> Self {
        Self { model, state, slots: arguments.to_vec() }
    }

    pub fn holds(&mut self, expr: &Expr) -> bool {
        self.value(expr) != 0
    }

    pub fn value(&mut self, expr: &Expr) -> i64 {
        match expr {
            Expr::Truth(value) => (*value).into(),
            Expr::Number(value) | Expr::Member(value) => *value,
            Expr::Constant(index) => self.model.constants[*index],
            Expr::Slot(slot) => self.slots[*slot],
            Expr::Read(table, arguments) => {
                let cell = self.cell(*table, arguments);
                self.state.get(&cell).copied().unwrap_or(0)
            }
            Expr::Not(inner) => (!self.holds(inner)).into(),
            Expr::And(all) => all.iter().all(|inner| self.holds(inner)).into(),
            Expr::Or(all) => all.iter().any(|inner| self.holds(inner)).into(),
            Expr::Implies(a, b) => (!self.holds(a) || self.holds(b)).into(),
            Expr::Compare(comparison, a, b) => {
                comparison.holds(self.value(a), self.value(b)).into()
            }
            Expr::Arithmetic(operator, a, b) => {
                operator.apply(self.value(a).into(), self.value(b).into()) as i64
            }
            Expr::Abs(inner) => self.value(inner).abs(),
            Expr::If(parts) => {
                let branch = if self.holds(&parts[0]) { 1 } else { 2 };
                self.value(&parts[branch])
            }
            Expr::Quantified(quantifier, binders, body) => {
                let tuples = self.model.bindings(domains(binders));
                let mut values = tuples.map(|tuple| self.bound(&tuple, |this| this.value(body)));
                match quantifier {
                    Quantifier::Forall => values.all(|value| value != 0).into(),
                    Quantifier::Exists => values.any(|value| value != 0).into(),
                    Quantifier::Count | Quantifier::Sum => values.sum(),
                }
            }
        }
    }

    /// What a postcondition writes, all read from the old state. Fails if it contradicts itself,
    /// or takes a variable out of its range.
    pub fn writes<'e>(&mut self, effects: &'e [Effect]) -> Result<Writes<'e>> {
        let mut writes = Writes::new();
        self.collect(effects, &mut writes).map(|()| writes)
    }

    fn collect<'e>(&mut self, effects: &'e [Effect], writes: &mut Writes<'e>) -> Result<()> {
        effects.iter().try_for_each(|effect| match effect {
            Effect::When(condition, inner) if self.holds(condition) => self.collect(inner, writes),
            Effect::When(..) => Ok(()),
            Effect::ForAll(binders, inner) => self.for_all(binders, inner, writes),
            Effect::Write { table, arguments, value, place } => {
                let (cell, value) = (self.cell(*table, arguments), self.value(value));
                self.write(cell, value, place, writes)
            }
        })
    }

    fn for_all<'e>(
        &mut self,
        binders: &[Binder],
        inner: &'e [Effect],
        writes: &mut Writes<'e>,
    ) -> Result<()> {
        let mut tuples = self.model.bindings(domains(binders));
        tuples.try_for_each(|tuple| self.bound(&tuple, |this| this.collect(inner, writes)))
    }

    fn write<'e>(
        &self,
        cell: Cell,
        value: i64,
        place: &'e Place,
        writes: &mut Writes<'e>,
    ) -> Result<()> {
        let (model, domain) = (self.model, self.model.cell_domain(&cell));
        if !model.values(domain).contains(&value) {
            let (name, range) = (model.cell_name(&cell), model.domain_text(domain));
            let error = Diagnostic::error(
                "out-of-range",
                format!("sets `{name}` to {value}, outside {range}"),
            );
            return Err(error
                .at(place.clone())
                .help("rule this out in `pre`, or widen the range")
                .into());
        }
        let entry = match writes.entry(cell) {
            Entry::Occupied(entry) if entry.get().0 != value => entry,
            entry => return Ok(_ = entry.or_insert((value, place))),
        };
        let (name, &(other, first)) = (model.cell_name(entry.key()), entry.get());
        let [a, b] = [other, value].map(|value| show_value(&model.json(domain, value)));
        let message = match domain {
            Domain::Truth => format!("both sets and clears `{name}`"),
            _ => format!("sets `{name}` to both {a} and {b}"),
        };
        let error = Diagnostic::error("conflict", message).at(place.clone());
        let error = error.related(first.clone(), format!("this makes it {a}"));
        Err(error
            .help("rule this out in `pre`, as with `a /= b`, or make one effect conditional")
            .into())
    }

    fn cell(&mut self, table: usize, arguments: &[Expr]) -> Cell {
        [table as i64]
            .into_iter()
            .chain(arguments.iter().map(|argument| self.value(argument)))
            .collect()
    }

    fn bound<T>(&mut self, tuple: &[i64], inner: impl FnOnce(&mut Self) -> T) -> T {
        self.slots.extend(tuple);
        let result = inner(self);
        self.slots.truncate(self.slots.len() - tuple.len());
        result
    }
}
