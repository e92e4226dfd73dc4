//! The tables and their mutants, as the coverage layer sees them.

use std::ops::Range;

use fastrand::Rng;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use specwalk_core::{Test, names};
use specwalk_coverage::faults::{Fault, FaultId, Mutants, Stepped, Trial};

use super::carry::carry;
use super::kinds::{Mutant, bits, mutants};
use super::nearby::{Nearby, nearby};
use super::sample::Sampler;
use super::starts::{WrongStart, wrong_starts};
use crate::expr::{Expr, Time, VarId};
use crate::interpreter::Interpreter;
use crate::jump::Line;
use crate::model::{Role, Spec, State};
use crate::reach::Reach;
use crate::slice::{Move, Slice};
use crate::stretch::{Pace, Stretch};
use crate::suite;

/// About how many faults a suite has for each test, by which its size is foreseen.
const FAULTS_PER_TEST: usize = 4;

#[derive(Clone, PartialEq)]
pub struct World {
    pub state: State,
    /// Whether a run has yet to make its first step.
    is_start: bool,
    /// The table for whose faults the run is made. A test that is measured has none.
    aim: Option<usize>,
}

impl From<State> for World {
    fn from(state: State) -> Self {
        Self { state, is_start: false, aim: None }
    }
}

#[derive(Clone)]
struct FaultyRow {
    /// Of its guard.
    conjuncts: Vec<Expr>,
    faults: Range<FaultId>,
}

/// What spares a step the work on a table's faults that grows with the model.
struct Shortcut {
    /// The tables that bear on it and its mutants, in an order of evaluation.
    beneath: Vec<usize>,
    /// What its mutants read.
    reads: Vec<VarId>,
    /// Its suspects in a step before and after which all of those have their initial values.
    at_rest: Vec<FaultId>,
}

pub struct FaultyTables<'a> {
    pub(super) reach: &'a Reach<'a>,
    spec: &'a Spec,
    /// In the order of their tables and rows.
    pub(super) mutants: Vec<Mutant>,
    /// For each table, those of its rows that have mutants.
    rows: Vec<Vec<FaultyRow>>,
    /// For each table of a large model.
    nearby: Vec<Nearby>,
    /// For each table of a large model.
    shortcuts: Vec<Shortcut>,
    pub is_sparse: bool,
    pub(super) starts: Vec<WrongStart>,
    /// Those of `mutants`, and then those of `starts`.
    faults: Vec<Fault>,
    /// Whether tests are runs from the initial state, and not vectors.
    pub(super) by_runs: bool,
    /// The variables that a test can see.
    visible: Vec<VarId>,
    /// For each of those, all that bear on it. Only runs need them.
    bearing: Vec<IndexSet<VarId, FxBuildHasher>>,
    sampler: Sampler<'a>,
}

impl<'a> FaultyTables<'a> {
    /// `defects` are the tables' own: each a table, and what holds in the steps that have it.
    pub fn new(reach: &'a Reach<'a>, defects: &[(usize, Expr)]) -> Self {
        let spec = reach.spec;
        let of_table = |index| mutants(spec, index, &sound(spec, index, defects));
        let (mutants, mut faults): (Vec<Mutant>, Vec<_>) =
            (0..spec.tables.len()).into_par_iter().flat_map_iter(of_table).unzip();
        let (mut rows, mut first) = (vec![Vec::new(); spec.tables.len()], 0);
        for of_row in mutants.chunk_by(|a, b| (a.table, a.row) == (b.table, b.row)) {
            let Mutant { table, row, .. } = of_row[0];
            let conjuncts = spec.tables[table].rows[row].guard.conjuncts();
            rows[table].push(FaultyRow { conjuncts, faults: first..first + of_row.len() });
            first += of_row.len();
        }
        let by_runs = reach.options.settings.flag(crate::SEQUENCES);
        let wrong_starts = if by_runs { wrong_starts(spec) } else { Vec::new() };
        let (starts, more): (_, Vec<_>) = wrong_starts.into_iter().unzip();
        faults.extend(more);
        let is_controlled = |&variable: &VarId| spec.variables[variable].role == Role::Controlled;
        let mut visible: Vec<VarId> = spec.tables.iter().map(|table| table.variable).collect();
        // With no controlled variable, the modes and terms are what the model is for.
        if by_runs && visible.iter().any(is_controlled) {
            visible.retain(is_controlled);
        }
        let bearing =
            visible.iter().filter(|_| by_runs).map(|&variable| spec.influences([variable]));
        let (bearing, sampler) = (bearing.collect(), Sampler::new(spec));
        let is_sparse = suite::is_sparse(spec, 2 * faults.len() / FAULTS_PER_TEST);
        let nearby = if reach.is_small() { Vec::new() } else { nearby(spec) };
        let mut all = Self {
            reach,
            spec,
            mutants,
            rows,
            nearby,
            shortcuts: Vec::new(),
            is_sparse,
            starts,
            faults,
            by_runs,
            visible,
            bearing,
            sampler,
        };
        let shortcut = |table| Shortcut {
            beneath: Slice::around(spec, all.reads(table), &reach.start).tables,
            reads: all.reads(table),
            at_rest: all.suspects_of(table, &reach.start, &reach.start).collect(),
        };
        all.shortcuts = (0..all.nearby.len()).into_par_iter().map(shortcut).collect();
        all
    }

    /// A table's roots, and what its mutants read. That may be what the model's table, being
    /// constant there, does not.
    pub(super) fn reads(&self, table: usize) -> Vec<VarId> {
        let faults = self.rows[table].iter().flat_map(|row| row.faults.clone());
        let reads = faults.flat_map(|fault| &self.mutants[fault].ways).flat_map(Expr::reads);
        let reads = reads.chain(self.spec.tables[table].reads.iter().copied());
        let all: IndexSet<VarId> =
            self.spec.tables[table].roots().into_iter().chain(reads.map(|read| read.0)).collect();
        all.into_iter().collect()
    }

    /// The faults that give a table another value in a step.
    fn suspects_of(&self, table: usize, old: &[i64], new: &[i64]) -> impl Iterator<Item = FaultId> {
        self.rows[table].iter().flat_map(move |FaultyRow { conjuncts, faults }| {
            let failing = bits(conjuncts.iter().map(|conjunct| !conjunct.holds(old, new)));
            faults.clone().filter(move |&fault| {
                let Mutant { shared, ways, .. } = &self.mutants[fault];
                shared & failing == 0 && ways.iter().any(|way| way.holds(old, new))
            })
        })
    }

    pub(super) fn trial(
        &self,
        state: State,
        aim: Option<usize>,
        moves: Vec<Stretch>,
    ) -> Trial<Self> {
        Trial { start: World { state, is_start: self.by_runs, aim }, moves }
    }

    fn near(&self, world: &World) -> Option<&Nearby> {
        self.nearby.get(world.aim?)
    }

    /// The inputs that a run may change.
    fn inputs(&self, world: &World) -> &[VarId] {
        self.near(world)
            .map(|near| &near.inputs)
            .filter(|inputs| !inputs.is_empty())
            .unwrap_or(&self.spec.inputs)
    }

    /// The variable whose table or initial value has a fault.
    fn variable_of(&self, fault: FaultId) -> VarId {
        match self.mutants.get(fault) {
            Some(mutant) => self.spec.tables[mutant.table].variable,
            None => self.starts[fault - self.mutants.len()].variable,
        }
    }

    /// What a move or a wait gives, if `make` takes a state through it. Where one input must change
    /// in a step, a call that changes none is no step.
    fn stepped(
        &self,
        old: &World,
        stretch: &Stretch,
        make: impl Fn(&Stretch, &mut State) -> bool,
    ) -> Option<Stepped<Self>> {
        let mut state = old.state.clone();
        let is_idle = stretch.first.iter().all(|&(input, value)| state[input] == value);
        let is_made = if self.spec.simultaneous {
            make(stretch, &mut state)
        } else if is_idle && stretch.pace == Pace::Still && !self.spec.is_combinational() {
            return Some(Stepped { answer: state, next: None });
        } else if stretch.pace == Pace::Still {
            make(&stretch.first.clone().into(), &mut state)
        } else if is_idle {
            make(
                &Stretch { first: stretch.nth(1), times: stretch.times - 1, ..stretch.clone() },
                &mut state,
            )
        } else {
            make(stretch, &mut state)
        };
        let new = World { state, is_start: false, aim: old.aim };
        is_made.then(|| Stepped { answer: new.state.clone(), next: (new != *old).then_some(new) })
    }

    fn faulty_advance(&self, mutant: Option<&Mutant>, old: &State, changes: &Move) -> State {
        let (spec, mut new) = (self.spec, self.spec.advance(old, changes));
        let Some(mutant) = mutant else { return new };
        let table = &spec.tables[mutant.table];
        // The step kept a value whose inputs are unchanged, but the fault may have set that value.
        let kept = new[table.variable];
        new[table.variable] = spec.result(table, old, &new);
        new[table.variable] = mutant.value(spec, old, &new);
        if new[table.variable] != kept {
            let later = spec.order.rsplit(|&table| table == mutant.table).next();
            spec.advance_tables(later.unwrap_or_default(), old, &mut new);
        }
        new
    }

    /// A vector sees every table. So if a mutant's own has another value, the rest of a large model
    /// need not be computed.
    fn seen_at_once(&self, mutant: &Mutant, old: &State, stretch: &Stretch) -> Option<State> {
        let shortcut =
            self.shortcuts.get(mutant.table).filter(|_| !self.by_runs && stretch.times == 1)?;
        let (mut new, variable) = (old.clone(), self.spec.tables[mutant.table].variable);
        stretch.first.iter().for_each(|&(input, value)| new[input] = value);
        if new == *old && !self.spec.simultaneous {
            return None;
        }
        self.spec.advance_tables(&shortcut.beneath, old, &mut new);
        let wrong = mutant.value(self.spec, old, &new);
        (wrong != std::mem::replace(&mut new[variable], wrong)).then_some(new)
    }

    /// Shows a jump what the tables evaluate.
    fn narrow(&self, mutant: Option<&Mutant>, line: &mut Line) {
        for (index, table) in self.spec.tables.iter().enumerate() {
            let own = mutant.filter(|mutant| mutant.table == index);
            let course = match own.and_then(|own| own.formula(self.spec, |part| line.holds(part))) {
                Some(formula) => line.eval(formula),
                None => line.result(self.spec, table),
            };
            line.follow(self.spec, table.variable, course);
        }
    }
}

/// Holds where no defect touches a table's value, in the old state or in the step.
fn sound(spec: &Spec, table: usize, defects: &[(usize, Expr)]) -> Expr {
    if defects.is_empty() {
        return Expr::TRUE;
    }
    let beneath = spec.influences(spec.tables[table].roots());
    let mut absent = Vec::new();
    for (table, defect) in defects.iter().map(|(table, defect)| (&spec.tables[*table], defect)) {
        if beneath.contains(&table.variable) {
            absent.push(defect.negated());
            absent.extend((!table.has_memory()).then(|| defect.at(Time::Old).negated()));
        }
    }
    Expr::and(absent)
}

impl Mutants for FaultyTables<'_> {
    type State = World;
    /// One move, a wait or a ramp. A test sees only where that ends.
    type Move = Stretch;
    /// The new state, of which only a part is visible.
    type Answer = State;

    fn faults(&self) -> &[Fault] {
        &self.faults
    }

    fn step(&self, old: &World, stretch: &Stretch) -> Option<Stepped<Self>> {
        let step = |old: &State, changes: &Move| {
            let new = self.spec.advance(old, changes);
            self.spec.broken_assumption(old, &new).is_none().then_some(new)
        };
        let narrow = |line: &mut Line| {
            self.narrow(None, line);
            line.assume(&self.reach.whole);
        };
        self.stepped(old, stretch, |stretch, state| {
            stretch.make(state, &mut stretch.times.clone(), step, narrow) == stretch.times
        })
    }

    fn faulty_step(&self, fault: FaultId, old: &World, stretch: &Stretch) -> Stepped<Self> {
        let mutant = self.mutants.get(fault);
        if let Some(answer) = mutant.and_then(|own| self.seen_at_once(own, &old.state, stretch)) {
            return Stepped { answer, next: None };
        }
        let step = |old: &State, changes: &Move| Some(self.faulty_advance(mutant, old, changes));
        let stepped = self.stepped(old, stretch, |stretch, state| {
            if mutant.is_none() && old.is_start {
                *state = self.starts[fault - self.mutants.len()].state(self.spec);
            }
            stretch.make(state, &mut stretch.times.clone(), step, |line| self.narrow(mutant, line));
            true
        });
        stepped.unwrap_or_else(|| unreachable!("no assumption stops a mutant"))
    }

    fn rejects(&self, _: &Stretch, expected: &State, actual: &State) -> bool {
        self.visible.iter().any(|&variable| expected[variable] != actual[variable])
    }

    fn suspects(&self, old: &World, stretch: &Stretch, new: &State) -> Vec<FaultId> {
        let tables = self
            .near(old)
            .map_or_else(|| (0..self.rows.len()).collect(), |near| near.tables.clone());
        let mut all = Vec::new();
        let is_initial =
            |&v: &VarId| old.state[v] == self.reach.start[v] && new[v] == self.reach.start[v];
        for &table in &tables {
            match self.shortcuts.get(table) {
                _ if stretch.times > 1 => {
                    all.extend(self.rows[table].iter().flat_map(|row| row.faults.clone()))
                }
                Some(Shortcut { reads, at_rest, .. }) if reads.iter().all(is_initial) => {
                    all.extend(at_rest)
                }
                _ => all.extend(self.suspects_of(table, &old.state, new)),
            }
        }
        if old.is_start {
            let table_of = |fault: &FaultId| self.spec.variables[self.variable_of(*fault)].table;
            let starts = self.mutants.len()..self.faults.len();
            all.extend(starts.filter(|fault| {
                table_of(fault).is_some_and(|table| tables.binary_search(&table).is_ok())
            }));
        }
        all
    }

    fn read(&self, test: &Test, steps: usize) -> Option<Trial<Self>> {
        let machine = Interpreter::start(self.spec, &test.given).ok()?;
        let start = machine.state.clone();
        if self.reach.excludes(&start) || (self.by_runs && start != self.reach.start) {
            return None;
        }
        let (mut inputs, mut moves) = (start.clone(), Vec::new());
        for step in &test.steps[..steps] {
            let mut first = machine.inputs(&step.call()).ok()?;
            let second =
                if step.times() > 1 { machine.inputs(&step.call_at(1)).ok()? } else { Vec::new() };
            let moving = first.iter().zip(second).filter(|(from, to)| from.1 != to.1);
            let strides = moving.map(|(from, to)| Some((from.0, to.1.checked_sub(from.1)?)));
            let strides: Vec<(VarId, i64)> = strides.collect::<Option<_>>()?;
            first.retain(|&(input, value)| {
                inputs[input] != value || strides.iter().any(|stride| stride.0 == input)
            });
            let pace = if strides.is_empty() { Pace::Still } else { Pace::By(strides) };
            let stretch = Stretch { first, pace, times: step.times() };
            stretch.last().into_iter().for_each(|(input, value)| inputs[input] = value);
            moves.push(stretch);
        }
        Some(self.trial(start, None, moves))
    }

    fn step_of(&self, _: &Test, number: usize) -> usize {
        number
    }

    fn write(&self, trial: &Trial<Self>) -> Test {
        suite::test(self.spec, &trial.start.state, &trial.moves, self.is_sparse)
    }

    fn hint(&self, trial: &Trial<Self>) -> String {
        let spec = self.spec;
        let stored =
            spec.stored().into_iter().map(|variable| (variable, trial.start.state[variable]));
        let unusual: Move = stored.filter(|&(v, value)| value != spec.initial[v]).collect();
        let step = |stretch: &Stretch| match (&stretch.first[..], stretch.times) {
            ([], 1) => "change nothing".to_owned(),
            ([], times) => format!("wait {}", names::count(times, "step")),
            (first, 1) => format!("set {}", spec.show_values(first)),
            (_, times) => format!(
                "go on to {} in {}",
                spec.show_values(&stretch.last()),
                names::count(times, "step")
            ),
        };
        let steps = trial.moves.iter().map(step).collect::<Vec<_>>().join(", then ");
        match &unusual[..] {
            [] => format!("from the initial state, {steps}"),
            _ => format!("from the initial state with {}, {steps}", spec.show_values(&unusual)),
        }
    }

    fn differing(&self, model: &World, mutant: &World) -> Vec<String> {
        let (model, mutant) = (&model.state, &mutant.state);
        let differing = (0..model.len()).filter(|&variable| model[variable] != mutant[variable]);
        differing.map(|variable| self.spec.name(variable).to_owned()).collect()
    }

    fn initial(&self) -> Option<World> {
        // A walk meets little in a large model, or where it must tick a clock step by step.
        let is_slow = self.reach.whole.has_numeric_memory()
            && self.spec.inputs.iter().any(|&input| self.spec.is_gradual(input));
        let start = || World { state: self.reach.start.clone(), is_start: true, aim: None };
        (self.by_runs && self.nearby.is_empty() && !is_slow).then(start)
    }

    fn sample(
        &self,
        world: &World,
        earlier: &[Stretch],
        style: u64,
        rng: &mut Rng,
    ) -> Option<Stretch> {
        self.by_runs
            .then(|| self.sampler.next(&world.state, self.inputs(world), earlier, style, rng))?
    }

    fn carry(&self, fault: FaultId, infections: &[Trial<Self>]) -> Option<Trial<Self>> {
        let affected = self.bearing.iter().filter(|all| all.contains(&self.variable_of(fault)));
        let mut watched: IndexSet<VarId> = affected.flatten().copied().collect();
        if let Some(near) = self.near(&infections.first()?.start) {
            let is_near = |&v: &VarId| {
                self.spec.variables[v]
                    .table
                    .map_or(near.inputs.contains(&v), |table| near.tables.contains(&table))
            };
            watched.retain(is_near);
        }
        carry(self, fault, Vec::from_iter(watched), infections)
    }
}
