//! The mutants in the plain interpreter.

use std::ops::Range;
use std::sync::Arc;

use specwalk_core::names::tidy;
use specwalk_core::{Limit, Monitor, Shape, Test, Value};
use specwalk_coverage::faults::{Fault, FaultId, Mutants, Stepped, Trial};

use super::kinds::{self, Change, Mutant, ORDER_REACH};
use crate::expectation::shape;
use crate::index::Class;
use crate::interpreter::{Evaluation, Run, conclude};
use crate::model::{Definitions, Policy, Table};

pub struct FaultyDecisions<'a> {
    pub definitions: &'a Definitions,
    faults: Vec<Fault>,
    pub mutants: Vec<Mutant>,
    /// For each decision and rule, its faults. They stand together in the list, and so do those of
    /// one cell.
    by_rule: Vec<Vec<RuleFaults>>,
    /// The faults that belong to no rule.
    general: Vec<FaultId>,
    /// By fault. That of a cell makes no difference outside these classes of its column.
    reach: Vec<Range<Class>>,
    /// By decision, how its results are compared.
    shapes: Vec<Shape>,
    /// By decision, its [carriers](Definitions::carriers).
    pub carriers: Vec<Vec<usize>>,
}

#[derive(Clone, Default)]
struct RuleFaults {
    all: Range<FaultId>,
    /// By column.
    cells: Vec<Range<FaultId>>,
    /// Those of its outputs and of its place in the order.
    results: Range<FaultId>,
}

/// One step, as the model evaluates it.
pub struct Decided {
    run: Run,
    /// The decisions whose results the test expects. If it names none, `run` checks them all.
    expected: Vec<usize>,
}

impl<'a> FaultyDecisions<'a> {
    /// Fails if a stop comes while very many are being listed.
    pub fn new(definitions: &'a Definitions, monitor: &Monitor) -> Result<Self, Limit> {
        let (faults, mutants) = kinds::list(definitions, &monitor.grace())?;
        let of_table = |table: &Table| {
            vec![
                RuleFaults { cells: vec![0..0; table.columns.len()], ..RuleFaults::default() };
                table.rules.len()
            ]
        };
        let decisions = &definitions.decisions;
        let mut by_rule: Vec<Vec<RuleFaults>> =
            decisions.iter().map(|own| own.table().map(of_table).unwrap_or_default()).collect();
        let mut general = Vec::new();
        for (fault, Mutant { decision, change }) in mutants.iter().enumerate() {
            let grow = |range: &mut Range<FaultId>| {
                *range = if range.end == fault { range.start } else { fault }..fault + 1
            };
            let Some(rule) = change.rule() else {
                general.push(fault);
                continue;
            };
            let own = &mut by_rule[*decision][rule];
            grow(&mut own.all);
            match change {
                Change::Cell { column, .. } => grow(&mut own.cells[*column]),
                Change::Output { .. } | Change::Order { .. } => grow(&mut own.results),
                _ => {}
            }
        }
        let reach =
            mutants.iter().map(|own| reach(definitions, own).unwrap_or(0..Class::MAX)).collect();
        let shapes = decisions.iter().map(shape).collect();
        let carriers = (0..decisions.len()).map(|at| definitions.carriers(at)).collect();
        Ok(Self { definitions, faults, mutants, by_rule, general, reach, shapes, carriers })
    }

    /// To free very many faults takes longer than someone who has asked for a stop should wait.
    pub fn drop_in_background(self) {
        let lists = (self.faults, self.mutants);
        drop(std::thread::Builder::new().spawn(move || drop(lists)));
    }

    pub fn trial(run: Run) -> Trial<Self> {
        Trial { start: (), moves: vec![Arc::new(Decided { run, expected: Vec::new() })] }
    }

    /// Whether a result that tests expect would be another than in `run`.
    pub fn shows(&self, fault: FaultId, run: &Run) -> bool {
        self.wrong_result(fault, run, &[]).is_some()
    }

    fn other_result(&self, index: usize, run: &Run, faulty: &Evaluation) -> Option<Value> {
        let model = &run.decisions[index];
        let result = (!faulty.has_result_of(model)).then(|| faulty.value().to_value())?;
        (!self.shapes[index].matches(&model.value().to_value(), &result)).then_some(result)
    }

    /// The faulty decision, or `None` if it is plainly as in `run`. A fault of one rule leaves the
    /// others matching as they did, so they are not tried again.
    fn evaluate(&self, fault: FaultId, run: &Run) -> Option<Evaluation> {
        let Mutant { decision: index, change } = &self.mutants[fault];
        let (decision, model) = (&self.definitions.decisions[*index], &run.decisions[*index]);
        let Some(rule) = change.rule().filter(|_| !model.is_unknown) else {
            let faulty = (!model.is_unknown).then(|| change.applied(&decision.logic).evaluate(run));
            return faulty.map(|faulty| decision.typed(faulty, run));
        };
        let table = self.definitions.table(*index);
        let (position, mut changed) = (model.matched.binary_search(&rule), None);
        let edited = |edit: &dyn Fn(&mut Vec<usize>)| {
            let mut matched = model.matched.clone();
            edit(&mut matched);
            matched
        };
        let matched = match (change, position) {
            (Change::Cell { column, tests, .. }, _) => {
                let others_pass =
                    || table.failing(rule, &model.columns, run).all(|at| at == *column);
                match (position, tests.passes(&model.columns[*column], run)) {
                    (Ok(at), false) => edited(&|matched| _ = matched.remove(at)),
                    (Err(at), true) if model.admitted && others_pass() => {
                        edited(&|matched| matched.insert(at, rule))
                    }
                    _ => return None,
                }
            }
            (Change::Never { .. }, Ok(at)) => edited(&|matched| _ = matched.remove(at)),
            (Change::Output { output, edit, .. }, Ok(_)) => {
                changed.insert(table.rules[rule].outputs.clone())[*output] = edit.whole.clone();
                model.matched.clone()
            }
            (Change::Order { earlier, .. }, Ok(at)) => {
                let other = model.matched.binary_search(earlier).ok()?;
                edited(&|matched| matched.swap(at, other))
            }
            _ => return None,
        };
        let changed = changed.as_deref().map(|outputs| (rule, outputs));
        Some(decision.typed(conclude(table, matched, changed, run), run))
    }

    /// The first result that the mutant gets wrong, among the `expected` ones or, with none, all.
    fn wrong_result(&self, fault: FaultId, run: &Run, expected: &[usize]) -> Option<Value> {
        let (index, decisions) = (self.mutants[fault].decision, &self.definitions.decisions);
        let faulty =
            self.evaluate(fault, run).filter(|own| !own.has_result_of(&run.decisions[index]))?;
        let is_expected =
            |at: usize| !decisions[at].is_inner && (expected.is_empty() || expected.contains(&at));
        if !decisions[index].is_inner {
            let result = self.other_result(index, run, &faulty)?;
            if is_expected(index) {
                return Some(result);
            }
        }
        let (mut mutant, mut changed) = (run.clone(), vec![index]);
        mutant.decisions[index] = Arc::new(faulty);
        let last = expected.iter().max().or(self.carriers[index].last())?;
        for later in (index + 1..=*last)
            .filter(|later| !expected.is_empty() || self.carriers[index].contains(later))
        {
            if decisions[later].reads.iter().any(|read| changed.contains(read)) {
                let evaluation = decisions[later].evaluate(&mutant);
                if let Some(result) =
                    is_expected(later).then(|| self.other_result(later, run, &evaluation)).flatten()
                {
                    return Some(result);
                }
                changed.extend((!evaluation.has_result_of(&run.decisions[later])).then_some(later));
                mutant.decisions[later] = Arc::new(evaluation);
            }
        }
        None
    }
}

fn reach(definitions: &Definitions, mutant: &Mutant) -> Option<Range<Class>> {
    let Change::Cell { rule, column, tests } = &mutant.change else { return None };
    let differing =
        definitions.table(mutant.decision).index().columns[*column].differing(*rule, tests)?;
    let ends = differing.ranges().first().zip(differing.ranges().last());
    Some(ends.map_or(0..0, |(first, last)| first.start..last.end))
}

impl Mutants for FaultyDecisions<'_> {
    type State = ();
    type Move = Arc<Decided>;
    /// A result that is not the model's.
    type Answer = Option<Value>;

    fn faults(&self) -> &[Fault] {
        &self.faults
    }

    fn step(&self, _: &(), _: &Self::Move) -> Option<Stepped<Self>> {
        Some(Stepped { answer: None, next: None })
    }

    fn faulty_step(&self, fault: FaultId, _: &(), step: &Self::Move) -> Stepped<Self> {
        Stepped { answer: self.wrong_result(fault, &step.run, &step.expected), next: None }
    }

    fn suspects(&self, _: &(), step: &Self::Move, _: &Self::Answer) -> Vec<FaultId> {
        let (run, mut suspects) = (&step.run, self.general.clone());
        for (decision, table) in self.definitions.tables() {
            let (evaluation, by_rule) = (&run.decisions[decision], &self.by_rule[decision]);
            if !evaluation.admitted {
                continue;
            }
            // The cells of a rule that loses make no difference. Under `FIRST` its outputs make none
            // either, unless a wrong one could make the table fail.
            let ranking = &table.index().ranking;
            let matched = evaluation.matched.iter().copied();
            let winner = matched
                .clone()
                .filter(|_| !ranking.tiers.is_empty())
                .min_by_key(|&rule| ranking.standing(rule));
            let loses = |rule| {
                winner.is_some_and(|winner| ranking.standing(winner) < ranking.standing(rule))
            };
            let is_plain = table.policy == Policy::First && !table.limits_outputs();
            let last =
                winner.filter(|_| is_plain).map_or(usize::MAX, |winner| winner + ORDER_REACH);
            for rule in matched.take_while(|&rule| rule <= last) {
                suspects.extend(
                    if loses(rule) { &by_rule[rule].results } else { &by_rule[rule].all }.clone(),
                );
            }
            let point = table.index().point(&evaluation.columns);
            table.near_misses(evaluation, run, |rule, column| {
                if !loses(rule) {
                    let is_reached = |&fault: &FaultId| {
                        point
                            .as_ref()
                            .is_none_or(|point| self.reach[fault].contains(&point[column]))
                    };
                    suspects.extend(by_rule[rule].cells[column].clone().filter(is_reached));
                }
            });
        }
        suspects
    }

    fn read(&self, test: &Test, steps: usize) -> Option<Trial<Self>> {
        let mut moves = Vec::new();
        for step in &test.steps[..steps] {
            let (run, _) = self.definitions.run(&self.definitions.call_of(step)).ok()?;
            let named =
                step.expect.values.keys().filter_map(|name| self.definitions.decision(&tidy(name)));
            let mut expected: Vec<usize> = named.map(|(index, _)| index).collect();
            if expected.len() == self.definitions.named.len() {
                expected = Vec::new();
            }
            let decided = Decided { run, expected };
            moves.extend(std::iter::repeat_n(Arc::new(decided), step.times()));
        }
        Some(Trial { start: (), moves })
    }

    fn write(&self, trial: &Trial<Self>) -> Test {
        self.definitions.test("", &trial.moves[0].run)
    }

    fn hint(&self, trial: &Trial<Self>) -> String {
        format!("try {}", self.definitions.describe(None, &trial.moves[0].run.inputs))
    }
}
