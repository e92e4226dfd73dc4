//! What one step of a specification computes.
//!
//! A step changes few variables of a large model, so only the tables that read those are looked at.

use smallvec::SmallVec;

use crate::expr::{Expr, VarId};
use crate::model::{Claim, Spec, State, Table};

/// So few are each looked at sooner than all variables are. This crate's tests lower it.
const FEW_TABLES: usize = if cfg!(test) { 2 } else { 16 };

/// Which tables a change may concern.
pub struct Readers {
    /// For each variable, the tables that read it, and its own.
    of: Vec<Vec<usize>>,
    /// For each table, whether it may fire or fail in a step that changes nothing that it reads.
    restless: SmallVec<[bool; 64]>,
}

impl Readers {
    fn new(spec: &Spec) -> Self {
        let mut of = vec![Vec::new(); spec.variables.len()];
        for (index, table) in spec.tables.iter().enumerate() {
            for variable in table.reads.iter().map(|read| read.0).chain(table.roots()) {
                if of[variable].last() != Some(&index) {
                    of[variable].push(index);
                }
            }
        }
        let divides =
            |table: &Table| table.rows.iter().any(|row| row.divides_by_zero != Expr::FALSE);
        let is_restless =
            |table: &Table| table.runs_by_itself || (table.has_memory() && divides(table));
        Self { of, restless: spec.tables.iter().map(is_restless).collect() }
    }
}

/// The tables that the differences between two states may concern. The others do the same in both.
pub struct Stirred<'a> {
    readers: &'a Readers,
    tables: SmallVec<[bool; 64]>,
}

impl Stirred<'_> {
    pub fn has(&self, table: usize) -> bool {
        self.tables[table]
    }

    fn add_readers(&mut self, variable: VarId) {
        let tables = &mut self.tables[..];
        self.readers.of[variable].iter().for_each(|&table| tables[table] = true);
    }
}

impl Spec {
    pub fn stirred(&self, old: &[i64], new: &[i64]) -> Stirred<'_> {
        let readers = self.readers.get_or_init(|| Readers::new(self));
        let mut stirred = Stirred { readers, tables: SmallVec::from_slice(&readers.restless) };
        for (variable, (old, new)) in old.iter().zip(new).enumerate() {
            if old != new {
                stirred.add_readers(variable);
            }
        }
        stirred
    }

    /// Computes the variables that follow from the stored ones.
    pub fn settle(&self, state: &mut [i64]) {
        self.settle_from(&self.initial, &self.order, state);
    }

    /// The same for some tables, which are settled in `known`.
    pub fn settle_from(&self, known: &[i64], order: &[usize], state: &mut [i64]) {
        let mut stirred = self.stirred(known, state);
        for &index in order {
            if stirred.has(index)
                && let table = &self.tables[index]
                && !table.has_memory()
            {
                state[table.variable] = self.result(table, state, state);
                if state[table.variable] != known[table.variable] {
                    stirred.add_readers(table.variable);
                }
            }
        }
    }

    /// The same with nothing known.
    pub fn settle_tables(&self, order: &[usize], state: &mut [i64]) {
        for table in order.iter().map(|&t| &self.tables[t]).filter(|t| !t.has_memory()) {
            state[table.variable] = self.result(table, state, state);
        }
    }

    /// Computes the values of tables in `new`, which holds the new inputs.
    pub fn advance_tables(&self, order: &[usize], old: &[i64], new: &mut [i64]) {
        let mut stirred = (order.len() > FEW_TABLES).then(|| self.stirred(old, new));
        for &index in order {
            if stirred.as_ref().is_some_and(|stirred| !stirred.has(index)) {
                continue;
            }
            let (table, variable) = (&self.tables[index], self.tables[index].variable);
            new[variable] =
                if table.rests(old, new) { old[variable] } else { self.result(table, old, new) };
            if let Some(stirred) = stirred.as_mut().filter(|_| new[variable] != old[variable]) {
                stirred.add_readers(variable);
            }
        }
    }

    /// A defect does not end a run, since it would hide the others: the first of two overlapping
    /// rows wins, a gap gives the neutral value, and a result is held within its range.
    pub fn result(&self, table: &Table, old: &[i64], new: &[i64]) -> i64 {
        let domain = self.domain(table.variable);
        match table.rows.iter().find(|row| row.guard.holds(old, new)) {
            Some(row) => domain.clamp(row.value.eval(old, new)),
            None if table.has_memory() => old[table.variable],
            None => domain.neutral(),
        }
    }

    pub fn changed_inputs(&self, old: &[i64], new: &[i64]) -> impl Iterator<Item = VarId> {
        self.inputs.iter().copied().filter(move |&input| old[input] != new[input])
    }

    pub fn broken_assumption(&self, old: &[i64], new: &[i64]) -> Option<&Claim> {
        self.assumptions.iter().find(|assumption| !assumption.condition.holds(old, new))
    }

    /// The state after the inputs take these values, if the environment can do that.
    pub fn step(&self, old: &[i64], inputs: &[(VarId, i64)]) -> Option<State> {
        let changes = inputs.iter().filter(|&&(input, value)| old[input] != value).count();
        if changes != 1 && !self.simultaneous {
            return None;
        }
        let new = self.advance(old, inputs);
        self.broken_assumption(old, &new).is_none().then_some(new)
    }

    /// The state after the inputs take these values, whether or not they may.
    pub fn advance(&self, old: &[i64], inputs: &[(VarId, i64)]) -> State {
        let mut new = old.to_vec();
        inputs.iter().for_each(|&(input, value)| new[input] = value);
        self.advance_tables(&self.order, old, &mut new);
        new
    }
}
