//! The mutants in the plain interpreter.

use std::sync::Arc;

use specwalk_core::names::tidy;
use specwalk_core::{Test, Value};
use specwalk_coverage::faults::{Fault, FaultId, Mutants, Stepped, Trial};

use super::kinds::{self, Change, Mutant};
use crate::expectation::shape;
use crate::interpreter::{Evaluation, Run, conclude};
use crate::model::{Definitions, Rule};

pub struct FaultyDecisions<'a> {
    pub definitions: &'a Definitions,
    faults: Vec<Fault>,
    pub mutants: Vec<Mutant>,
    /// For each decision and rule, its faults.
    by_rule: Vec<Vec<Vec<FaultId>>>,
    /// The faults that belong to no rule.
    general: Vec<FaultId>,
}

/// One step, as the model evaluates it.
pub struct Decided {
    run: Run,
    /// The decisions whose results the test expects. If it names none, `run` checks them all.
    expected: Vec<usize>,
}

impl<'a> FaultyDecisions<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        let (faults, mutants) = kinds::list(definitions);
        let mut by_rule: Vec<Vec<Vec<FaultId>>> = (definitions.decisions.iter())
            .map(|decision| vec![Vec::new(); decision.table().map_or(0, |table| table.rules.len())])
            .collect();
        let mut general = Vec::new();
        for (fault, mutant) in mutants.iter().enumerate() {
            match mutant.change.rule() {
                Some(rule) => by_rule[mutant.decision][rule].push(fault),
                None => general.push(fault),
            }
        }
        Self { definitions, faults, mutants, by_rule, general }
    }

    pub fn trial(run: Run) -> Trial<Self> {
        Trial { start: (), moves: vec![Arc::new(Decided { run, expected: Vec::new() })] }
    }

    /// Whether the decision that has the fault gives another result than in `run`.
    pub fn shows(&self, fault: FaultId, run: &Run) -> bool {
        let decision = self.mutants[fault].decision;
        self.evaluate(fault, run)
            .is_some_and(|faulty| self.other_result(decision, run, &faulty).is_some())
    }

    fn other_result(&self, index: usize, run: &Run, faulty: &Evaluation) -> Option<Value> {
        let decision = &self.definitions.decisions[index];
        let result = faulty.result(decision);
        (!shape(decision).matches(&run.decisions[index].result(decision), &result))
            .then_some(result)
    }

    /// The faulty decision, or `None` if it is plainly as in `run`. A fault of one rule leaves the
    /// others matching as they did, so they are not tried again.
    fn evaluate(&self, fault: FaultId, run: &Run) -> Option<Evaluation> {
        let Mutant { decision: index, change } = &self.mutants[fault];
        let (decision, model) = (&self.definitions.decisions[*index], &run.decisions[*index]);
        let Some(rule) = change.rule() else {
            return Some(decision.typed(change.applied(&decision.logic).evaluate(run), run));
        };
        let table = self.definitions.table(*index);
        let (mut matched, mut changed) = (model.matched.clone(), None);
        match (change, matched.binary_search(&rule)) {
            (Change::Cell { column, tests, .. }, found) => {
                let mut cells = table.rules[rule].cells.iter().zip(&model.columns).enumerate();
                let matches = cells.all(|(at, (cell, value))| {
                    (if at == *column { tests } else { cell }).passes(value, run)
                });
                match found {
                    Ok(at) if !matches => drop(matched.remove(at)),
                    Err(at) if matches && model.admitted => matched.insert(at, rule),
                    _ => return None,
                }
            }
            (Change::Never { .. }, Ok(at)) => drop(matched.remove(at)),
            (Change::Output { output, edit, .. }, Ok(_)) => {
                changed.insert(table.rules[rule].clone()).outputs[*output] = edit.whole.clone();
            }
            (Change::Order { earlier, .. }, Ok(at)) => {
                let other = matched.binary_search(earlier).ok()?;
                matched.swap(at, other);
            }
            _ => return None,
        }
        let rules: Vec<&Rule> = (matched.iter())
            .map(|&at| changed.as_ref().filter(|_| at == rule).unwrap_or(&table.rules[at]))
            .collect();
        let evaluation = Evaluation { matched, admitted: true, ..Evaluation::default() };
        Some(decision.typed(conclude(table, evaluation, &rules, run), run))
    }

    /// The first expected result that the mutant gets wrong.
    fn wrong_result(&self, fault: FaultId, Decided { run, expected }: &Decided) -> Option<Value> {
        let (index, faulty) = (self.mutants[fault].decision, self.evaluate(fault, run)?);
        let result = self.other_result(index, run, &faulty)?;
        if expected.is_empty() || expected.contains(&index) {
            return Some(result);
        }
        let mut mutant =
            Run { inputs: run.inputs.clone(), decisions: run.decisions[..index].to_vec() };
        mutant.decisions.push(faulty);
        mutant.finish(self.definitions);
        expected.iter().find_map(|&other| self.other_result(other, run, &mutant.decisions[other]))
    }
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
        Stepped { answer: self.wrong_result(fault, step), next: None }
    }

    fn suspects(&self, _: &(), step: &Self::Move, _: &Self::Answer) -> Vec<FaultId> {
        let (run, mut suspects) = (&step.run, self.general.clone());
        for (decision, table) in self.definitions.tables() {
            let columns = &run.decisions[decision].columns;
            for (rule, faults) in table.rules.iter().zip(&self.by_rule[decision]) {
                let mut failing =
                    (0..columns.len()).filter(|&at| !rule.cells[at].passes(&columns[at], run));
                match (failing.next(), failing.next()) {
                    (None, _) => suspects.extend(faults),
                    (Some(only), None) => suspects.extend(faults.iter().filter(|&&fault| {
                        matches!(self.mutants[fault].change, Change::Cell { column, .. } if column == only)
                    })),
                    _ => {}
                }
            }
        }
        suspects
    }

    fn read(&self, test: &Test, steps: usize) -> Option<Trial<Self>> {
        let mut moves = Vec::new();
        for step in &test.steps[..steps] {
            let (run, _) = self.definitions.run(&step.call()).ok()?;
            let named =
                step.expect.values.keys().filter_map(|name| self.definitions.decision(&tidy(name)));
            let decided = Decided { run, expected: named.map(|(index, _)| index).collect() };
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
