//! Vectors as tests: each on its own, or chained into runs.

use rayon::prelude::*;
use specwalk_core::{Limit, MAX_CALLS, Requirement, Step, Test, Values, names};
use specwalk_coverage::{Aim, Suite};

use crate::faults::FaultyTables;
use crate::interpreter::Interpreter;
use crate::model::Spec;
use crate::reach::{Reach, Vector};
use crate::seek::{Goals, Sought, Tracker};
use crate::sequences::{self, Chain};
use crate::stretch::Stretch;

/// A suite with more values than this lists only those that differ. Its tests are sketches, since
/// an exported one cannot know the other values.
const MAX_VALUES: usize = 4_000_000;
/// So does one whose values might take more bytes, since it must stay small enough to be read back.
const MAX_BYTES: usize = 100_000_000;

const SPARSE: &str = "the suite is very large, so `given` has only what differs from the initial \
                          state, and a step only what it changes";

/// `tracker` has seen the tests that are kept. Beside the tests for `faults`, runs are not chained,
/// and the values are listed as in those.
pub fn suite(
    reach: &Reach,
    goals: &Goals,
    aims: &[Aim],
    mut tracker: Tracker,
    faults: Option<&FaultyTables>,
) -> Suite {
    let is_sparse =
        |spec, states| faults.is_some_and(|faults| faults.is_sparse) || is_sparse(spec, states);
    let (spec, grace) = (reach.spec, reach.options.monitor.grace());
    let (sparse, tests): (bool, Vec<Test>);
    let by_runs = reach.options.settings.flag(crate::SEQUENCES);
    if by_runs && faults.is_some() {
        let runs = sequences::apart(reach, goals, aims, &mut tracker);
        sparse = is_sparse(spec, runs.iter().map(|(_, moves)| moves.len()).sum());
        let named = |(purpose, moves): &(&Requirement, Vec<Stretch>)| {
            let (name, tags) = (purpose.text.clone(), purpose.tags.clone());
            Test { name, tags, ..test(spec, &reach.start, moves, sparse) }
        };
        tests = runs.iter().take_while(|_| grace.ended().is_none()).map(named).collect();
    } else if by_runs {
        let chains = sequences::chain(reach, goals, aims, &mut tracker);
        sparse = is_sparse(spec, chains.iter().map(|chain| chain.moves.len()).sum());
        tests =
            chains.iter().zip(1..).map(|(chain, n)| sequence(reach, chain, n, sparse)).collect();
    } else {
        let chosen = select(reach, goals, aims, &mut tracker);
        sparse = is_sparse(spec, 2 * chosen.len());
        let test = |aim: &Aim| single(reach, aim, &goals.all[aim.goal], sparse);
        tests = chosen.par_iter().filter(|_| grace.ended().is_none()).filter_map(test).collect();
    }
    let mut suite =
        Suite { notes: Vec::from_iter(sparse.then(|| SPARSE.to_owned())), ..Suite::default() };
    // Half is left for the tests of `faults`, and for the user's own.
    let mut calls = MAX_CALLS / 2;
    for test in tests {
        match calls.checked_sub(test.length()) {
            Some(left) => {
                calls = left;
                suite.tests.push(test);
            }
            None => {
                suite.limit = Some(Limit::new(names::count(MAX_CALLS, "call"), "narrower ranges"))
            }
        }
    }
    suite
}

/// Whether a suite with so many states in it lists only the values that differ.
pub fn is_sparse(spec: &Spec, states: usize) -> bool {
    let bytes: usize = spec.variables.iter().map(|variable| variable.name.len() + 24).sum();
    states.saturating_mul(spec.variables.len()) > MAX_VALUES
        || states.saturating_mul(bytes) > MAX_BYTES
}

/// The goals that get their vectors: those that no earlier vector meets.
fn select<'r>(
    reach: &Reach,
    goals: &Goals,
    aims: &[Aim<'r>],
    tracker: &mut Tracker,
) -> Vec<Aim<'r>> {
    let (mut chosen, grace) = (Vec::new(), reach.options.monitor.grace());
    for aim in aims.iter().take_while(|_| grace.ended().is_none()) {
        // Earlier vectors may have made another way the cheapest.
        for goal in goals.lacking(aim.requirement, tracker) {
            if let (false, Some(vector)) = (tracker.met[goal], goals.all[goal].vector()) {
                let Vector { run, new, .. } = vector.unpack(&reach.start);
                goals.observe(tracker, &run.state, &new);
                chosen.push(Aim { goal, ..*aim });
            }
        }
    }
    chosen
}

fn single(reach: &Reach, aim: &Aim, sought: &Sought, sparse: bool) -> Option<Test> {
    let (spec, table, vector) = (reach.spec, sought.table, sought.vector()?.unpack(&reach.start));
    let mut machine = Interpreter::at(spec, vector.run.state.clone());
    let given = given(spec, &machine, sparse);
    let mut step = step(spec, &mut machine, &vector.last(spec).into(), sparse);
    step.expect.values.extend(machine.defined([table.variable]));
    let mut test = Test::new(&aim.requirement.text, given, vec![step]);
    test.sketch = sparse;
    test.tags = aim.requirement.tags.clone();
    test.data.insert("table".to_owned(), spec.name(table.variable).into());
    if let Some(row) = sought.row {
        test.data.insert("row".to_owned(), (row + 1).into());
        test.data.insert("line".to_owned(), spec.place(&table.rows[row].span).line.into());
    }
    Some(test)
}

fn sequence(reach: &Reach, chain: &Chain, number: usize, sparse: bool) -> Test {
    let mut test = test(reach.spec, &reach.start, &chain.moves, sparse);
    test.name = format!("run {number}");
    for &(index, purpose) in &chain.purposes {
        test.steps[index].story.push(format!("for {}: {}", purpose.criterion, purpose.text));
        test.tags.extend_from_slice(&purpose.tags);
    }
    test.tags.sort();
    test.tags.dedup();
    test
}

/// The test that makes these moves. It has no name yet.
pub fn test(spec: &Spec, start: &[i64], moves: &[Stretch], sparse: bool) -> Test {
    let mut machine = Interpreter::at(spec, start.to_vec());
    let given = given(spec, &machine, sparse);
    let steps = moves.iter().map(|changes| step(spec, &mut machine, changes, sparse)).collect();
    Test { sketch: sparse, ..Test::new("", given, steps) }
}

fn given(spec: &Spec, machine: &Interpreter, sparse: bool) -> Values {
    let differs = |&v: &usize| spec.is_stored(v) && machine.state[v] != spec.initial[v];
    machine.defined((0..spec.variables.len()).filter(|variable| !sparse || differs(variable)))
}

fn step(spec: &Spec, machine: &mut Interpreter, changes: &Stretch, sparse: bool) -> Step {
    let mut first = machine.state.clone();
    changes.first.iter().for_each(|&(input, value)| first[input] = value);
    let mut step = machine.record(changes);
    if !sparse {
        step.inputs = spec.values(&first, spec.inputs.iter().copied());
        step.expect.values = machine.defined(machine.outputs());
    }
    step
}
