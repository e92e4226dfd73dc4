//! A short suite for many goals: settle them, chain those that can be met, and polish the result.

use rustc_hash::FxHashMap;
use specwalk_search::guarded::{Chain, Move, polish};

use crate::engine::Engine;
use crate::{ladder, stages};

pub struct Suite {
    /// Each from the start.
    pub runs: Vec<Vec<Move>>,
    /// The goals that the runs meet need at least so many moves that are taken, and so many that
    /// are refused.
    pub lower_bounds: [usize; 2],
}

impl Engine<'_> {
    /// Settles `goals`, and meets those that can be met. The suite starts with the runs of `base`,
    /// which only gain refusals.
    pub fn suite(&mut self, goals: &[usize], base: Vec<Vec<Move>>) -> Suite {
        self.record(&base);
        let draft = self.decide_with_draft(goals);
        let goals: Vec<usize> = goals.iter().copied().filter(|&g| self.is_reached(g)).collect();
        let lower_bounds = [false, true].map(|refused| self.lower_bound(&goals, refused));
        let mut runs = self.plan(&goals, |planner, known| {
            let mut chain = Chain::new(planner, known, &goals, None).after(&base);
            let mut runs: Vec<Vec<Move>> = base.into_iter().map(|run| chain.weave(run)).collect();
            let left = chain.open();
            let draft = match draft {
                Some(draft) if runs.is_empty() => draft,
                _ => chain.runs(Vec::new()),
            };
            runs.extend(polish(planner, known, &left, draft, lower_bounds.iter().sum()));
            if planner.options.monitor.stopped().is_some() {
                runs.extend(Chain::new(planner, known, &goals, None).after(&runs).known_runs());
            }
            runs
        });
        let look = self.machine.look();
        runs.iter_mut().for_each(|run| run.retain(|step| *step != look));
        runs.retain(|run| !run.is_empty());
        Suite { runs, lower_bounds }
    }

    /// As [`decide`](Self::decide), but it chains the goals that are met already too. Those runs
    /// are a first suite, unless a later stage meets more.
    fn decide_with_draft(&mut self, goals: &[usize]) -> Option<Vec<Vec<Move>>> {
        self.climb(ladder::CHEAP, goals);
        if self.unsettled(goals).is_empty() {
            return None;
        }
        let draft = stages::chaining(self, &self.possible(goals));
        let left = self.unsettled(goals);
        self.climb(ladder::COSTLY, &left);
        left.iter().all(|&goal| !self.is_reached(goal)).then_some(draft)
    }

    /// Each group of goals needs as many moves as its largest family has goals.
    fn lower_bound(&self, goals: &[usize], refused: bool) -> usize {
        let mut families = FxHashMap::<(usize, usize), usize>::default();
        let goals =
            goals.iter().map(|&goal| &self.goals[goal]).filter(|goal| goal.refused == refused);
        for family in goals.filter_map(|goal| goal.family) {
            *families.entry(family).or_default() += 1;
        }
        let mut groups = FxHashMap::<usize, usize>::default();
        for ((group, _), size) in families {
            groups.entry(group).and_modify(|most| *most = size.max(*most)).or_insert(size);
        }
        groups.values().sum()
    }
}
