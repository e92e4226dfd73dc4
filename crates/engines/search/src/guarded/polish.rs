//! Making a suite shorter by local search: cut into the best one, chain the goals that this loses in
//! another order, and keep the result if it is no worse.

use super::chain::Chain;
use super::plan::{Objective, Planner};
use super::program::{Move, Witness};
use super::shorten::shorten;
use super::tuning;

/// Adds the known run to each goal that the clock kept chaining from.
pub fn complete(
    planner: &Planner,
    known: &[Option<Witness>],
    goals: &[usize],
    mut runs: Vec<Vec<Move>>,
) -> Vec<Vec<Move>> {
    if planner.options.monitor.stopped().is_none() {
        return runs;
    }
    let mut chain = Chain::new(planner, known, goals, None);
    runs.iter().for_each(|run| chain.credit(run));
    let mut left: Vec<(usize, &Witness)> =
        chain.open().into_iter().filter_map(|goal| Some((goal, known[goal].as_ref()?))).collect();
    // A longer run often meets the goals of shorter ones.
    left.sort_by_key(|(_, witness)| std::cmp::Reverse(witness.length));
    for (goal, witness) in left {
        if chain.is_open(goal) {
            let run = witness.moves();
            chain.credit(run);
            runs.push(run.to_vec());
        }
    }
    runs
}

/// The best suite for `goals` that is found from `draft`. It stops early at `lower_bound` moves.
pub fn polish(
    planner: &Planner,
    known: &[Option<Witness>],
    goals: &[usize],
    draft: Vec<Vec<Move>>,
    lower_bound: usize,
) -> Vec<Vec<Move>> {
    let Objective { fewest_runs, enough, rounds, .. } = planner.objective;
    let cost = |runs: &[Vec<Move>]| {
        let first = if fewest_runs { runs.len() } else { 1 };
        (first, runs.iter().map(Vec::len).sum::<usize>(), runs.len())
    };
    let mut rng = fastrand::Rng::with_seed(planner.options.seed);
    let mut best = shorten(planner, goals, draft);
    let end = planner.work.get() + tuning::POLISH_WORK;
    for round in 0..rounds {
        // The draft does not depend on the seed, so a seed that the user chose gets its turn.
        let reseeded = round == 0 && planner.options.seed != 0;
        let done = cost(&best) <= (1, lower_bound.max(enough), usize::MAX) && !reseeded;
        if done
            || best.is_empty()
            || planner.work.get() > end
            || planner.options.monitor.stopped().is_some()
        {
            break;
        }
        let mut kept = if reseeded { vec![Vec::new()] } else { best.clone() };
        let mut start = kept.swap_remove(rng.usize(..kept.len()));
        start.truncate(rng.usize(..=start.len()));
        while !kept.is_empty() && rng.bool() {
            kept.swap_remove(rng.usize(..kept.len()));
        }
        let mut chain = Chain::new(planner, known, goals, Some(&mut rng));
        kept.iter().for_each(|run| chain.credit(run));
        kept.extend(chain.runs(start));
        let other = shorten(planner, goals, kept);
        if cost(&other) <= cost(&best) && meets_all(planner, goals, &other) {
            best = other;
        }
    }
    best
}

/// Chaining can be cut short by the clock, or miss a goal that a length limit hides.
fn meets_all(planner: &Planner, goals: &[usize], runs: &[Vec<Move>]) -> bool {
    let mut chain = Chain::new(planner, &[], goals, None);
    runs.iter().for_each(|run| chain.credit(run));
    chain.open().is_empty()
}
