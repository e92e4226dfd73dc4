//! The tables and their mutants, as the coverage layer sees them.

use std::ops::Range;

use fastrand::Rng;
use indexmap::IndexSet;
use rayon::prelude::*;
use specwalk_core::{Test, names};
use specwalk_coverage::faults::{Fault, FaultId, Mutants, Stepped, Trial};

use super::carry::carry;
use super::kinds::{Mutant, bits, mutants};
use super::sample::Sampler;
use super::starts::{WrongStart, wrong_starts};
use crate::expr::{Expr, Time, VarId};
use crate::interpreter::Interpreter;
use crate::jump::{Line, Stretch};
use crate::model::{Role, Spec, State};
use crate::reach::Reach;
use crate::slice::{Move, Slice};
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
    /// For each row, the conjuncts of its guard, and its mutants.
    rows: Vec<(Vec<Expr>, Range<FaultId>)>,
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
    pub(super) whole: Slice<'a>,
}

impl<'a> FaultyTables<'a> {
    /// `defects` are the tables' own: each a table, and what holds in the steps that have it.
    pub fn new(reach: &'a Reach<'a>, defects: &[(usize, Expr)]) -> Self {
        let spec = reach.spec;
        let of_table = |index| mutants(spec, index, &sound(spec, index, defects));
        let (mutants, mut faults): (Vec<Mutant>, Vec<_>) =
            (0..spec.tables.len()).into_par_iter().flat_map_iter(of_table).unzip();
        let mut rows = Vec::<(_, Range<FaultId>)>::new();
        for of_row in mutants.chunk_by(|a, b| (a.table, a.row) == (b.table, b.row)) {
            let first = rows.last().map_or(0, |last| last.1.end);
            let guard = &spec.tables[of_row[0].table].rows[of_row[0].row].guard;
            rows.push((guard.conjuncts(), first..first + of_row.len()));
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
        let (bearing, sampler) = (spec.influences(visible.clone()), Sampler::new(spec));
        Self {
            reach,
            spec,
            mutants,
            rows,
            starts,
            faults,
            by_runs,
            visible,
            bearing,
            sampler,
            whole: Slice::whole(spec),
        }
    }

    pub(super) fn trial(&self, state: State, moves: Vec<Stretch>) -> Trial<Self> {
        Trial { start: World { state, is_start: self.by_runs }, moves }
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
        let is_made = match self.spec.simultaneous {
            true => make(stretch, &mut state),
            false if is_idle && !self.spec.is_combinational() => {
                return Some(Stepped { answer: state, next: None });
            }
            false => make(&stretch.first.clone().into(), &mut state),
        };
        let new = World::from(state);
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
    /// One move, which a wait may follow. A test sees only where that ends.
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
            line.assume(&self.whole);
        };
        self.stepped(old, stretch, |stretch, state| {
            stretch.make(state, &mut stretch.times.clone(), step, narrow) == stretch.times
        })
    }

    fn faulty_step(&self, fault: FaultId, old: &World, stretch: &Stretch) -> Stepped<Self> {
        let mutant = self.mutants.get(fault);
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
        if stretch.times > 1 {
            return (0..self.faults.len()).collect();
        }
        let mut all = Vec::new();
        for (conjuncts, faults) in &self.rows {
            let failing = bits(conjuncts.iter().map(|conjunct| !conjunct.holds(&old.state, new)));
            all.extend(faults.clone().filter(|&fault| {
                let Mutant { shared, ways, .. } = &self.mutants[fault];
                shared & failing == 0 && ways.iter().any(|way| way.holds(&old.state, new))
            }));
        }
        all.extend((self.mutants.len()..self.faults.len()).filter(|_| old.is_start));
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
            first.retain(|&(input, value)| std::mem::replace(&mut inputs[input], value) != value);
            moves.push(Stretch { first, stride: 0, times: step.times() });
        }
        Some(self.trial(start, moves))
    }

    fn step_of(&self, _: &Test, number: usize) -> usize {
        number
    }

    fn write(&self, trial: &Trial<Self>) -> Test {
        suite::test(self.spec, &trial.start.state, &trial.moves, false)
    }

    fn hint(&self, trial: &Trial<Self>) -> String {
        let spec = self.spec;
        let stored =
            spec.stored().into_iter().map(|variable| (variable, trial.start.state[variable]));
        let unusual: Move = stored.filter(|&(v, value)| value != spec.initial[v]).collect();
        let step = |Stretch { first, times, .. }: &Stretch| match (&first[..], times) {
            ([], 1) => "change nothing".to_owned(),
            ([], _) => format!("wait {}", names::count(*times, "step")),
            _ => format!("set {}", spec.show_values(first)),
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

    fn sample(
        &self,
        world: &World,
        earlier: &[Stretch],
        style: u64,
        rng: &mut Rng,
    ) -> Option<Stretch> {
        self.by_runs.then(|| self.sampler.next(&world.state, earlier, style, rng))?
    }

    fn carry(&self, fault: FaultId, infections: &[Trial<Self>]) -> Option<Trial<Self>> {
        self.bearing.contains(&self.variable_of(fault)).then(|| carry(self, fault, infections))?
    }
}
