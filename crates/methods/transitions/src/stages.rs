//! The means of settling goals. Each takes goals that are open, and notes in the engine the runs
//! and proofs that it finds. The methods themselves are in [`specwalk_search::guarded`].

use specwalk_search::guarded::{
    Chain, Ic3Answer, Move, Walker, Way, has_more_states_than, shorten, unroll,
};
use specwalk_search::{Ending, Search, StateId};

use crate::engine::Engine;
use crate::tuning;

/// Looks through the nearest states. If they are few and are all, that settles everything.
pub fn bounded_search(engine: &mut Engine, goals: &[usize]) {
    let is_small = engine.whole_space().is_some_and(|space| space.len() <= tuning::FEW_STATES);
    scan(engine, goals, if is_small { usize::MAX } else { tuning::NEAREST_WORK });
}

/// Rules out what needs two literals that never hold together.
pub fn pairs(engine: &mut Engine, goals: &[usize]) {
    refute_each(engine, goals, |engine, way, (command, index)| {
        engine.prove(|prover, program, machine| {
            // Of a plain conjunction of facts, the solver knows no more than the pairs do.
            let is_cube = machine.ways[command][index].1.rest.is_empty();
            let ask = !is_cube && program.reads([way.condition]).len() <= tuning::FEW_VARIABLES;
            prover.refute(program, way.condition, ask).is_some()
        })
    });
}

/// Looks through all the states, if they are at hand already.
pub fn visited_states(engine: &mut Engine, goals: &[usize]) {
    if engine.whole_space().is_some() {
        scan(engine, goals, usize::MAX);
    }
}

/// Plans from goal to goal, to see which can be met. It gives the runs.
pub fn chaining(engine: &mut Engine, goals: &[usize]) -> Vec<Vec<Move>> {
    let runs =
        engine.plan(goals, |planner, known| Chain::new(planner, known, goals, None).runs(vec![]));
    engine.record(&runs);
    runs
}

/// Proves by induction that a goal's condition never comes about. Without `guessing`, only the
/// author's claims may help.
pub fn induction(engine: &mut Engine, goals: &[usize], guessing: bool) {
    refute_each(engine, goals, |engine, way, _| {
        engine.prove(|prover, program, machine| {
            prover.refute_by_induction(program, machine, way.condition, guessing)
        })
    });
}

/// Has the solver look for short runs, each query with one of `parts` of its budget. Only inputs
/// can hide a short run from search.
pub fn unrolling(engine: &mut Engine, goals: &[usize], parts: u64) {
    if !engine.machine.has_inputs() {
        return;
    }
    let mut options = engine.options.clone();
    options.budget.conflicts /= parts;
    for &goal in goals.iter().take(tuning::UNROLLED_GOALS) {
        // An earlier goal's run may have met it.
        if engine.unsettled(&[goal]).is_empty() {
            continue;
        }
        let mut ways = engine.goals[goal].ways.iter().take(tuning::UNROLLED_WAYS);
        let run = ways.find_map(|&way| unroll(&engine.program, &engine.machine, way, &options));
        engine.record(run.as_slice());
    }
}

/// Searches for each goal alone, sharing out `effort` times the budget of states as work.
pub fn best_first(engine: &mut Engine, goals: &[usize], effort: u64) {
    let budget = (engine.options.budget.states as u64).saturating_mul(effort) / goals.len() as u64;
    let runs: Vec<Vec<Move>> = engine.plan(goals, |planner, _| {
        let start = &planner.machine.initial;
        goals.iter().filter_map(|&goal| planner.towards(start, goal, budget)).collect()
    });
    engine.record(&runs);
}

/// Gives the ways of each goal to IC3, until one is not refuted.
pub fn ic3(engine: &mut Engine, goals: &[usize]) {
    refute_each(engine, goals, |engine, way, _| {
        let answer = engine.prove(|prover, program, machine| prover.ic3(program, machine, way));
        if let Ic3Answer::Run(run) = &answer {
            engine.record(std::slice::from_ref(run));
        }
        matches!(answer, Ic3Answer::Refuted)
    });
}

/// Visits every state, unless a census shows that they are far more than the budget.
pub fn exhaustive_search(engine: &mut Engine, goals: &[usize]) {
    let work = if engine.explore().is_some() { usize::MAX } else { tuning::LAST_SCAN_WORK };
    scan(engine, goals, work);
}

/// Inputs multiply the work of each state, and make the census count too few, so they rule it out.
pub fn modest_exhaustive_search(engine: &mut Engine, goals: &[usize]) {
    let machine = &engine.machine;
    if !machine.has_inputs()
        && !has_more_states_than(machine, tuning::MODEST_STATES, &engine.options.monitor)
    {
        exhaustive_search(engine, goals);
    }
}

/// Takes out of each goal's witness the moves that it can do without.
pub fn move_removal(engine: &mut Engine, goals: &[usize]) {
    for &goal in goals {
        if let Some(witness) = engine.witnesses[goal].take() {
            record_shortened(engine, goal, witness.moves().to_vec());
        }
    }
}

pub fn record_shortened(engine: &mut Engine, goal: usize, run: Vec<Move>) {
    let runs = engine.plan(&[], |planner, _| shorten(planner, &[goal], vec![run]));
    engine.record(&runs);
}

/// Breadth first, with one of each set of moves that are mirror images. It gets deeper than the
/// plain search, and still finds a shortest run.
pub fn symmetry_reduction(engine: &mut Engine, goals: &[usize]) {
    if engine.space.is_none() || !engine.program.symmetry.has_twins() {
        return;
    }
    for &goal in goals {
        let reduction = Some((&engine.program.symmetry, &engine.goals[goal].pinned[..]));
        let system = Walker { reduction, ..engine.walker() };
        let meets = |state: &[u64]| engine.machine.finish(state, goal, system.values).is_some();
        let search = Search::new(&system, engine.options).at_most(tuning::REDUCED_STATES);
        let space = search.until(&meets).run();
        if let Ending::Found(id) = *space.ending() {
            engine.record_nearest(&space, id, goal);
        }
    }
}

/// Marks each goal whose ways `refutes` all rules out, for as long as there is time. It is given a
/// way, and the way's place in the machine.
fn refute_each(
    engine: &mut Engine,
    goals: &[usize],
    refutes: impl Fn(&mut Engine, Way, (usize, usize)) -> bool,
) {
    for &goal in goals {
        let ways = engine.goals[goal].ways.clone();
        let mut ways = ways.into_iter().zip(engine.machine.places[goal].clone());
        engine.impossible[goal] = ways.all(|(way, place)| {
            !engine.is_stopped() && !engine.is_reached(goal) && refutes(engine, way, place)
        });
    }
}

/// Looks through the visited states, nearest first, as far as `work` goes.
fn scan(engine: &mut Engine, goals: &[usize], work: usize) {
    let is_whole = engine.whole_space().is_some();
    let Some(space) = engine.space.take() else { return };
    let values = engine.walker().values;
    for &goal in goals {
        if engine.is_stopped() {
            break;
        }
        let meets = |state: &[u64]| engine.machine.finish(state, goal, values).is_some();
        let states = work / goals.len() / engine.machine.tests_for(goal, values).max(1);
        let sees_all = states >= space.len();
        let seen = space.len().min(states.saturating_add(1));
        let found = match sees_all {
            _ if seen <= engine.scanned[goal] => None,
            true => space.find(meets),
            false => (0..=states as StateId).find(|&id| meets(space.state(id))),
        };
        match found {
            Some(id) => engine.record_nearest(&space, id, goal),
            None => {
                engine.scanned[goal] = seen.max(engine.scanned[goal]);
                engine.impossible[goal] |= is_whole && sees_all;
            }
        }
    }
    engine.space = Some(space);
}
