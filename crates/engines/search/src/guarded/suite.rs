//! A short suite: chain the goals, then keep cutting into the best suite and chaining again.

use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::plan::Planner;
use super::shorten::shorten;
use super::{Engine, Move, Witness};

pub struct Suite {
    /// Each from the start.
    pub runs: Vec<Vec<Move>>,
    /// The goals that the runs meet need at least so many moves that are taken, and so many that
    /// are refused.
    pub lower_bounds: [usize; 2],
}

/// What makes one suite better than another, and how hard to look for it.
#[derive(Clone, Copy)]
pub struct Aim {
    /// Fewer runs count for more than fewer moves.
    pub fewest_runs: bool,
    /// The most moves that a run should have, in place of the options' `max_length`.
    pub longest: Option<usize>,
    /// A suite of so few moves needs no more polish.
    pub enough: usize,
    pub rounds: usize,
}

impl Default for Aim {
    fn default() -> Self {
        Self { fewest_runs: false, longest: None, enough: 0, rounds: 1500 }
    }
}

const POLISH_WORK: u64 = 30_000_000;

impl Engine<'_> {
    pub fn aim_at(&mut self, aim: Aim) {
        self.aim = aim;
    }

    /// Settles `goals`, and meets those that can be met. The suite starts with the runs of `base`,
    /// which only gain refusals.
    pub fn suite(&mut self, goals: &[usize], base: Vec<Vec<Move>>) -> Suite {
        self.record(&base);
        self.glance(goals);
        let mut draft = None;
        if !self.unsettled(goals).is_empty() {
            let possible = self.possible(goals);
            let runs = self.plan(&possible, |planner, known| {
                Chain::new(planner, known, &possible, None).runs(vec![])
            });
            self.record(&runs);
            draft = Some(runs).filter(|_| !self.insist(goals) && base.is_empty());
        }
        let goals: Vec<usize> =
            goals.iter().copied().filter(|&g| self.witnesses[g].is_some()).collect();
        let lower_bounds = [false, true].map(|refused| self.lower_bound(&goals, refused));
        let mut runs = self.plan(&goals, |planner, known| {
            let mut chain = Chain::new(planner, known, &goals, None);
            base.iter().for_each(|run| chain.credit(run));
            let mut runs: Vec<Vec<Move>> = base.into_iter().map(|run| chain.weave(run)).collect();
            let left = chain.open();
            let draft = draft.unwrap_or_else(|| chain.runs(Vec::new()));
            runs.extend(polish(planner, known, &left, draft, lower_bounds.iter().sum()));
            complete(planner, known, &goals, runs)
        });
        runs.iter_mut().for_each(|run| run.retain(|step| !self.is_look(step)));
        runs.retain(|run| !run.is_empty());
        Suite { runs, lower_bounds }
    }

    fn lower_bound(&self, goals: &[usize], refused: bool) -> usize {
        let mut families = FxHashMap::<(usize, usize), usize>::default();
        let goals =
            goals.iter().map(|&goal| &self.goals[goal]).filter(|goal| goal.refused == refused);
        goals
            .filter_map(|goal| goal.family)
            .for_each(|family| *families.entry(family).or_default() += 1);
        let mut groups = FxHashMap::<usize, usize>::default();
        for ((group, _), size) in families {
            groups.entry(group).and_modify(|most| *most = size.max(*most)).or_insert(size);
        }
        groups.values().sum()
    }
}

/// Adds the known run to each goal that the clock kept chaining from.
fn complete(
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
            let run = &witness.run[..witness.length];
            chain.credit(run);
            runs.push(run.to_vec());
        }
    }
    runs
}

fn polish(
    planner: &Planner,
    known: &[Option<Witness>],
    goals: &[usize],
    draft: Vec<Vec<Move>>,
    lower_bound: usize,
) -> Vec<Vec<Move>> {
    let Aim { fewest_runs, enough, rounds, .. } = planner.aim;
    let cost = |runs: &[Vec<Move>]| {
        let first = if fewest_runs { runs.len() } else { 1 };
        (first, runs.iter().map(Vec::len).sum::<usize>(), runs.len())
    };
    let mut rng = fastrand::Rng::with_seed(planner.options.seed);
    let mut best = shorten(planner, goals, draft);
    let end = planner.work.get() + POLISH_WORK;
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
