//! The means of settling goals. Each takes goals that are open, and notes in the engine the runs
//! and proofs that it finds. The methods themselves are in [`specwalk_search::guarded`].

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use specwalk_search::guarded::{
    Chain, Ic3Answer, Move, Pump, Views, Walker, Way, improve, roam, shorten, unroll,
};
use specwalk_search::{Ending, Search, Space, StateId};

use crate::engine::Engine;
use crate::ladder::Stage;
use crate::tuning;

/// Looks through the nearest states. If they are few and are all, that settles everything.
pub fn bounded_search(engine: &mut Engine, goals: &[usize]) {
    let is_small = engine.whole_space().is_some_and(|space| space.len() <= tuning::FEW_STATES);
    let work = tuning::NEAREST_WORK[usize::from(engine.machine.has_inputs())];
    scan(engine, goals, if is_small { usize::MAX } else { work });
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

/// Rules out what no object can be like. Each `level` tells more counts apart than the last.
pub fn views(engine: &mut Engine, goals: &[usize], level: usize) {
    if !engine.views.contains_key(&level) {
        let (most, coarser) = (tuning::VIEWED_COUNTS[level], engine.views.last_key_value());
        let is_hopeless = matches!(coarser, Some((_, None)));
        let tried = coarser.map(|(&level, _)| tuning::VIEWED_COUNTS[level]);
        let views = || Views::new(&mut engine.program, most, tried, &engine.options.monitor);
        let views = (!is_hopeless).then(views).flatten();
        engine.views.insert(level, views);
    }
    let mut budget = tuning::EXCLUSION_WORK;
    refute_each(engine, goals, |engine, way, _| {
        let views = engine.views[&level].as_ref().filter(|_| budget > 0);
        views.is_some_and(|views| views.refutes(&engine.program, way, &mut budget))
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
/// author's claims and plain tallies may help.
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

/// Walks towards the extremes, and then searches for each goal that is left, rating so many states.
pub fn short_searches(engine: &mut Engine, goals: &[usize], ratings: u64) {
    let runs: Vec<Vec<Move>> = engine.plan(goals, |planner, _| {
        let has_numbers = !planner.machine.numbers.is_empty();
        let roamed = has_numbers.then(|| roam(planner, goals, ratings * tuning::ROAMING_WORK));
        let mut runs = roamed.unwrap_or_default();
        let mut left = goals.to_vec();
        left.retain(|&goal| runs.iter().all(|&(met, _)| met != goal));
        for &goal in &left {
            let share = ratings * tuning::SEARCH_WORK / left.len() as u64;
            // Where there are no numbers, this is all that is tried, and seldom in vain.
            let budget = if has_numbers { planner.work_of(ratings).min(share) } else { share };
            runs.extend(
                planner.towards(&planner.machine.initial, goal, budget).map(|run| (goal, run)),
            );
        }
        let end = planner.work.get() + ratings * tuning::SEARCH_WORK;
        let tidy = |(goal, run)| match planner.must_stop(end) {
            true => run,
            false => shorten(planner, &[goal], vec![run]).concat(),
        };
        runs.into_iter().map(tidy).collect()
    });
    engine.record(&runs);
}

/// Gives the goals to `stages` in programs that have only a few of the objects, the smallest first.
/// What is impossible there may not be so with more, so only the runs count.
pub fn with_few_objects(engine: &mut Engine, goals: &[usize], stages: &[Stage]) {
    let named = goals.iter().flat_map(|&goal| engine.goals[goal].pinned.iter().copied());
    let named: Vec<u32> = BTreeSet::from_iter(named).into_iter().collect();
    let named = if named.len() <= tuning::NAMED_OBJECTS { &named[..] } else { &[] };
    let look = engine.machine.look();
    for commands in engine.program.symmetry.small_sets(look.command, named, &tuning::FEW_OBJECTS) {
        let open = engine.unsettled(goals);
        let breadth = engine.machine.breadth(&engine.machine.initial).min(commands.len());
        if open.is_empty() || breadth > tuning::SMALL_PROGRAM {
            continue;
        }
        if commands.len() == look.command {
            return engine.apply(stages, &open);
        }
        let asked: Vec<_> = open.iter().map(|&goal| &engine.goals[goal]).collect();
        let (program, asked) = engine.program.restricted(&commands, &asked);
        let (mut small, all) = (Engine::new(program, asked, engine.options), 0..open.len());
        if !small.machine.has_inputs() {
            small.visit(tuning::VERY_NEAREST_STATES);
        }
        small.apply(stages, &Vec::from_iter(all));
        let in_whole = |step: &Move| {
            let command = commands.get(step.command).copied().unwrap_or(look.command);
            Move { command, inputs: step.inputs.clone() }
        };
        let runs = small.witnesses.iter().flatten().map(|run| run.moves().iter().map(in_whole));
        engine.record(&runs.map(Vec::from_iter).collect::<Vec<_>>());
    }
}

/// Drives the numbers that a goal reads by making one lap with object after object.
pub fn pumping(engine: &mut Engine, goals: &[usize]) {
    let (program, machine) = (&engine.program, &engine.machine);
    let pump = Pump::new(program, machine);
    let run_to = |&goal: &usize| {
        let way = engine.goals[goal].ways.first()?;
        pump.run_to(goal, way.command?, &program.reads([way.condition]))
    };
    let goals = goals.iter().take(tuning::PUMPED_GOALS).take_while(|_| !engine.is_stopped());
    let runs: Vec<Vec<Move>> = goals.filter_map(run_to).collect();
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
    engine.visit(tuning::NEAREST_STATES);
    scan(engine, goals, work);
}

/// As [`exhaustive_search`], for goals that are met. It is not tried where the states grow so fast
/// with the depth that it would run out long before their witnesses end.
pub fn search_for_shortest(engine: &mut Engine, goals: &[usize]) {
    engine.visit(tuning::NEAREST_STATES);
    let longest = goals.iter().filter_map(|&goal| Some(engine.witnesses[goal].as_ref()?.length));
    let (depth, most) = (longest.max().unwrap_or(0), engine.options.budget.states as f64);
    let states = engine.space.as_ref().map_or(0.0, |space| space.estimated_within(depth));
    match states > tuning::GROWTH_MARGIN * most {
        true => scan(engine, goals, tuning::LAST_SCAN_WORK),
        false => exhaustive_search(engine, goals),
    }
}

/// Inputs multiply the work of each state, and make the census count too few, so they rule it out.
pub fn modest_exhaustive_search(engine: &mut Engine, goals: &[usize]) {
    if !engine.machine.has_inputs() && engine.may_visit_all(tuning::MODEST_STATES) {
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

/// Searches again for each goal, with less greed.
pub fn replanning(engine: &mut Engine, goals: &[usize]) {
    let runs: Vec<Vec<Move>> = engine.plan(goals, |planner, known| {
        let shorter =
            |&goal: &usize| Some(improve(planner, goal, known[goal].as_ref()?.moves().to_vec()));
        goals.iter().filter_map(shorter).collect()
    });
    engine.record(&runs);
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
/// way, and the way's place in the machine. Of ways that are mirror images it is given one.
fn refute_each(
    engine: &mut Engine,
    goals: &[usize],
    mut refutes: impl FnMut(&mut Engine, Way, (usize, usize)) -> bool,
) {
    for &goal in goals {
        let (asked, symmetry) = (&engine.goals[goal], &engine.program.symmetry);
        let mut ways: Vec<_> =
            asked.ways.iter().copied().zip(engine.machine.places[goal].clone()).collect();
        if ways.len() > 1 {
            let peers = symmetry.peers(&asked.pinned);
            ways.retain(|&(_, (command, _))| symmetry.is_first_image(&peers, command));
        }
        engine.impossible[goal] = ways.into_iter().all(|(way, place)| {
            !engine.is_stopped() && !engine.is_reached(goal) && refutes(engine, way, place)
        });
    }
}

/// Looks through the visited states, nearest first, as far as `work` goes.
fn scan(engine: &mut Engine, goals: &[usize], work: usize) {
    let is_whole = engine.whole_space().is_some();
    let Some(space) = engine.space.take() else { return };
    let values = engine.walker().values;
    if goals.len() > tuning::FEW_GOALS && space.len() <= tuning::NEAREST_STATES {
        sweep(engine, &space, goals);
    }
    for &goal in goals {
        if engine.is_stopped() {
            break;
        }
        if engine.witnesses[goal].as_ref().is_some_and(|witness| witness.shortest) {
            continue;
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
                engine.impossible[goal] |= is_whole && engine.scanned[goal] == space.len();
            }
        }
    }
    engine.space = Some(space);
}

/// In a graph, looks at each move of each visited state once, for all the goals that take a move.
fn sweep(engine: &mut Engine, space: &Space, goals: &[usize]) {
    if engine.machine.has_inputs() || engine.machine.local(space.state(0)).is_none() {
        return;
    }
    let is_new = |&goal: &usize| !engine.goals[goal].refused && engine.scanned[goal] < space.len();
    let mut open: FxHashSet<usize> = goals.iter().copied().filter(is_new).collect();
    for id in 0..space.len() as StateId {
        if open.is_empty() || engine.is_stopped() {
            return;
        }
        for step in engine.machine.moves(space.state(id), engine.walker().values) {
            let met = engine.machine.met(space.state(id), &step).filter(|goal| open.remove(goal));
            for goal in met.collect::<Vec<_>>() {
                engine.record_nearest(space, id, goal);
            }
        }
    }
    open.into_iter().for_each(|goal| engine.scanned[goal] = space.len());
}
