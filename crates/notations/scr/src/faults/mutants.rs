//! The tables and their mutants, as the coverage layer sees them.

use fastrand::Rng;
use indexmap::IndexSet;
use rayon::prelude::*;
use specwalk_core::{Machine, Test};
use specwalk_coverage::faults::{Fault, FaultId, Mutants, Stepped, Trial};

use super::carry::carry;
use super::kinds::{Mutant, mutants};
use super::sample::Sampler;
use super::starts::{WrongStart, wrong_starts};
use crate::expr::{Expr, Time, VarId};
use crate::interpreter::Interpreter;
use crate::reach::Reach;
use crate::slice::Move;
use crate::spec::{Role, Spec, State};
use crate::suite;

#[derive(Clone, PartialEq)]
pub struct World {
    pub state: State,
    /// Whether a run has yet to make its first step.
    is_start: bool,
}

impl From<State> for World {
    fn from(state: State) -> Self {
        Self { state, is_start: false }
    }
}

pub struct FaultyTables<'a> {
    pub(super) reach: &'a Reach<'a>,
    spec: &'a Spec,
    /// In the order of their tables and rows.
    pub(super) mutants: Vec<Mutant>,
    pub(super) starts: Vec<WrongStart>,
    /// Those of `mutants`, and then those of `starts`.
    faults: Vec<Fault>,
    /// Whether tests are runs from the initial state, and not vectors.
    pub(super) by_runs: bool,
    /// The variables that a test can see.
    visible: Vec<VarId>,
    /// Those and all that bear on them.
    bearing: IndexSet<VarId>,
    sampler: Sampler<'a>,
}

impl<'a> FaultyTables<'a> {
    /// `defects` are the tables' own: each a table, and what holds in the steps that have it.
    pub fn new(reach: &'a Reach<'a>, defects: &[(usize, Expr)]) -> Self {
        let spec = reach.spec;
        let of_table = |index| mutants(spec, index, &sound(spec, index, defects));
        let (mutants, mut faults): (_, Vec<_>) =
            (0..spec.tables.len()).into_par_iter().flat_map_iter(of_table).unzip();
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
        let (bearing, sampler) = (spec.influences(visible.clone()), Sampler::new(spec));
        Self { reach, spec, mutants, starts, faults, by_runs, visible, bearing, sampler }
    }

    pub(super) fn trial(&self, state: State, moves: Vec<Move>) -> Trial<Self> {
        Trial { start: World { state, is_start: self.by_runs }, moves }
    }

    /// The variable whose table or initial value has a fault.
    fn variable_of(&self, fault: FaultId) -> VarId {
        match self.mutants.get(fault) {
            Some(mutant) => self.spec.tables[mutant.table].variable,
            None => self.starts[fault - self.mutants.len()].variable,
        }
    }

    /// What a move gives, if `advance` computes the new state of a step.
    fn stepped(&self, old: &World, changes: &Move, advance: impl Fn() -> State) -> Stepped<Self> {
        let is_idle = changes.iter().all(|&(input, value)| old.state[input] == value);
        if is_idle && !self.spec.simultaneous && !self.spec.is_combinational() {
            return Stepped { answer: old.state.clone(), next: None };
        }
        let new = World::from(advance());
        Stepped { answer: new.state.clone(), next: (new != *old).then_some(new) }
    }

    fn faulty_advance(&self, mutant: &Mutant, old: &State, changes: &Move) -> State {
        let (spec, mut new) = (self.spec, self.spec.advance(old, changes));
        let table = &spec.tables[mutant.table];
        // The step kept a value whose inputs are unchanged, but the fault may have set that value.
        let kept = new[table.variable];
        new[table.variable] = spec.result(table, old, &new);
        new[table.variable] = mutant.value(spec, old, &new);
        // A vector sees the table's own value, so what follows from it adds nothing.
        if self.by_runs && new[table.variable] != kept {
            let later = spec.order.rsplit(|&table| table == mutant.table).next();
            spec.advance_tables(later.unwrap_or_default(), old, &mut new);
        }
        new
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
    type Move = Move;
    /// The new state, of which only a part is visible.
    type Answer = State;

    fn faults(&self) -> &[Fault] {
        &self.faults
    }

    fn step(&self, old: &World, changes: &Move) -> Option<Stepped<Self>> {
        let stepped = self.stepped(old, changes, || self.spec.advance(&old.state, changes));
        let is_allowed = (stepped.next.is_none() && !self.spec.simultaneous)
            || self.spec.broken_assumption(&old.state, &stepped.answer).is_none();
        is_allowed.then_some(stepped)
    }

    fn faulty_step(&self, fault: FaultId, old: &World, changes: &Move) -> Stepped<Self> {
        self.stepped(old, changes, || match self.mutants.get(fault) {
            Some(mutant) => self.faulty_advance(mutant, &old.state, changes),
            None if old.is_start => {
                let start = self.starts[fault - self.mutants.len()].state(self.spec);
                self.spec.advance(&start, changes)
            }
            None => self.spec.advance(&old.state, changes),
        })
    }

    fn rejects(&self, _: &Move, expected: &State, actual: &State) -> bool {
        self.visible.iter().any(|&variable| expected[variable] != actual[variable])
    }

    fn suspects(&self, old: &World, _: &Move, new: &State) -> Vec<FaultId> {
        let can_act = |&fault: &FaultId| match self.mutants.get(fault) {
            Some(mutant) => mutant.differs.holds(&old.state, new),
            None => old.is_start,
        };
        (0..self.faults.len()).filter(can_act).collect()
    }

    fn read(&self, test: &Test, steps: usize) -> Option<Trial<Self>> {
        let mut machine = Interpreter::start(self.spec, &test.given).ok()?;
        let start = machine.state.clone();
        if self.reach.excludes(&start) || (self.by_runs && start != self.reach.start) {
            return None;
        }
        let mut moves = Vec::new();
        for step in &test.steps[..steps] {
            for _ in 0..step.times() {
                let old = machine.state.clone();
                machine.step(&step.call()).ok()?;
                let changed = self.spec.changed_inputs(&old, &machine.state);
                moves.push(changed.map(|input| (input, machine.state[input])).collect());
            }
        }
        Some(self.trial(start, moves))
    }

    fn write(&self, trial: &Trial<Self>) -> Test {
        suite::test(self.spec, &trial.start.state, &trial.moves, false)
    }

    fn hint(&self, trial: &Trial<Self>) -> String {
        let spec = self.spec;
        let stored =
            spec.stored().into_iter().map(|variable| (variable, trial.start.state[variable]));
        let unusual: Move = stored.filter(|&(v, value)| value != spec.initial[v]).collect();
        let step = |changes: &Move| match &changes[..] {
            [] => "change nothing".to_owned(),
            _ => format!("set {}", spec.show_values(changes)),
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
        self.by_runs.then(|| World { state: self.reach.start.clone(), is_start: true })
    }

    fn sample(&self, world: &World, earlier: &[Move], style: u64, rng: &mut Rng) -> Option<Move> {
        self.by_runs.then(|| self.sampler.next(&world.state, earlier, style, rng))?
    }

    fn carry(&self, fault: FaultId, infections: &[Trial<Self>]) -> Option<Trial<Self>> {
        self.bearing.contains(&self.variable_of(fault)).then(|| carry(self, fault, infections))?
    }
}
