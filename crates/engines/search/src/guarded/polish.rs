//! Making a suite shorter by local search: cut into the best one, chain the goals that this loses in
//! another order, and keep the result if it is no worse.

use super::chain::Chain;
use super::plan::{Objective, Planner};
use super::program::{Move, Witness};
use super::shorten::shorten;
use super::tuning;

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
        if done || best.is_empty() || planner.must_stop(end) {
            break;
        }
        let mut kept = if reseeded { vec![Vec::new()] } else { best.clone() };
        let mut start = kept.swap_remove(rng.usize(..kept.len()));
        start.truncate(rng.usize(..=start.len()));
        while !kept.is_empty() && rng.bool() {
            kept.swap_remove(rng.usize(..kept.len()));
        }
        // One round of a large suite can take many times the work that is meant for all.
        let latest = if reseeded { u64::MAX } else { end + tuning::POLISH_WORK };
        let chain = Chain::new(planner, known, goals, Some(&mut rng)).until(latest);
        kept.extend(chain.after(&kept).runs(start));
        if planner.must_stop(latest) {
            break;
        }
        let other = shorten(planner, goals, kept);
        // Chaining can miss a goal that a length limit hides.
        let meets_all = || Chain::new(planner, known, goals, None).after(&other).open().is_empty();
        if cost(&other) <= cost(&best) && meets_all() {
            best = other;
        }
    }
    best
}
