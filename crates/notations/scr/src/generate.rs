//! Vectors as tests.

use rayon::prelude::*;
use specwalk_core::{Report, Result, Test, Values, name_tests};

use crate::machine::Interpreter;
use crate::plan::{Met, Need, Plan};
use crate::reach::{Packed, Vector};
use crate::slice::Move;
use crate::spec::Spec;
use crate::{cover, sequences};

/// A suite with more values than this lists only those that differ.
const MAX_VALUES: usize = 5_000_000;
/// So does one whose values might take more bytes, since it must stay small enough to be read back.
const MAX_BYTES: usize = 100_000_000;

pub fn generate(plan: &Plan, criteria: &[&str], mut tests: Vec<Test>) -> Result<Report> {
    let (spec, options) = (plan.reach.spec, plan.reach.options);
    let mut met = cover::replay(plan, &tests, false)?.met;
    let bytes: usize = spec.variables.iter().map(|variable| variable.name.len() + 24).sum();
    let is_sparse = |states: usize| {
        states.saturating_mul(spec.variables.len()) > MAX_VALUES
            || states.saturating_mul(bytes) > MAX_BYTES
    };
    let mut notes = Vec::new();
    let sparse = if options.settings.flag(crate::SEQUENCES) {
        let chains = sequences::chain(plan, &mut met);
        let sparse = is_sparse(chains.iter().map(|chain| chain.moves.len()).sum());
        let longest = chains.iter().map(|chain| chain.moves.len()).max().unwrap_or(0);
        if options.max_length.is_some_and(|most| longest > most) {
            notes.push(format!(
                "a test has {longest} steps, since no shorter run to its vector is known"
            ));
        }
        tests.extend(
            chains.iter().zip(1..).map(|(chain, number)| sequence(plan, chain, number, sparse)),
        );
        sparse
    } else {
        let vectors = select(plan, &mut met);
        let sparse = is_sparse(2 * vectors.len());
        let test = |(need, vector): (&Need, &Packed)| {
            single(plan, need, &vector.unpack(&plan.reach.start), sparse)
        };
        tests.par_extend(vectors.into_par_iter().map(test));
        sparse
    };
    if sparse {
        notes.push("the suite is very large, so `given` has only what differs from the initial state, and a step only what it changes".to_owned());
    }
    name_tests(&mut tests);
    let mut report = cover::report(plan, criteria, tests)?;
    report.notes.extend(notes);
    Ok(report)
}

/// A vector for each target that no earlier one meets.
fn select<'p>(plan: &'p Plan, met: &mut Met) -> Vec<(&'p Need<'p>, &'p Packed)> {
    let mut vectors = Vec::new();
    for need in &plan.needs {
        for target in plan.wanted(need, met) {
            if let Some(vector) = plan.targets[target].vector().filter(|_| met.at[target].is_none())
            {
                let Vector { run, new, .. } = vector.unpack(&plan.reach.start);
                plan.observe(met, &run.state, &new, (0, 0));
                vectors.push((need, vector));
            }
        }
    }
    vectors
}

fn single(plan: &Plan, need: &Need, vector: &Vector, sparse: bool) -> Test {
    let spec = plan.reach.spec;
    let variable = spec.tables[need.table].variable;
    let mut machine = Interpreter::at(spec, vector.run.state.clone());
    let given = given(spec, &machine, sparse);
    let mut step = step(spec, &mut machine, &vector.last(spec), sparse);
    step.expect.values.extend(machine.defined([variable]));
    let mut test = Test::new(&need.demand.text, given, vec![step]);
    test.data.insert("table".to_owned(), spec.name(variable).into());
    if let Some((row, index)) = plan.row(need).zip(need.demand.row) {
        test.tags = row.tags.clone();
        test.data.insert("row".to_owned(), (index + 1).into());
        test.data.insert("line".to_owned(), spec.place(&row.span).line.into());
    }
    test
}

fn sequence(plan: &Plan, chain: &sequences::Chain, number: usize, sparse: bool) -> Test {
    let spec = plan.reach.spec;
    let mut machine = Interpreter::at(spec, plan.reach.start.clone());
    let given = given(spec, &machine, sparse);
    let steps =
        chain.moves.iter().map(|changes| step(spec, &mut machine, changes, sparse)).collect();
    let mut test = Test::new(format!("run {number}"), given, steps);
    for &(index, need) in &chain.purposes {
        let need = &plan.needs[need];
        test.steps[index].story.push(format!("for {}: {}", need.criterion, need.demand.text));
        test.tags.extend(plan.row(need).into_iter().flat_map(|row| row.tags.clone()));
    }
    test.tags.sort();
    test.tags.dedup();
    test
}

fn given(spec: &Spec, machine: &Interpreter, sparse: bool) -> Values {
    let differs = |&v: &usize| spec.is_stored(v) && machine.state[v] != spec.initial[v];
    machine.defined((0..spec.variables.len()).filter(|variable| !sparse || differs(variable)))
}

fn step(
    spec: &Spec,
    machine: &mut Interpreter,
    changes: &Move,
    sparse: bool,
) -> specwalk_core::Step {
    let mut step = machine.record(changes);
    if !sparse {
        step.inputs = spec.values(&machine.state, spec.inputs.iter().copied());
        step.expect.values = machine.defined(machine.outputs());
    }
    step
}
