//! Finding a way from one state to a goal, without the whole graph: breadth first to a near goal,
//! and greedy best first to a far one. Neither proves anything when it fails.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use specwalk_core::Options;

use super::machine::{InputValues, Machine};
use super::program::{Goal, Move};
use super::relaxed::{Costs, Relaxed};
use super::symmetry::Symmetry;
use super::tuning;
use crate::StateId;
use crate::store::{Store, hash};

pub struct Planner<'a> {
    pub machine: &'a Machine,
    pub relaxed: &'a Relaxed,
    pub goals: &'a [Goal],
    pub symmetry: &'a Symmetry,
    pub options: &'a Options,
    pub objective: Objective,
    /// Roughly the number of conditions tested so far. Budgets count this, not seconds.
    pub work: Cell<u64>,
}

/// What makes one suite better than another, and how hard to look for it.
#[derive(Clone, Copy)]
pub struct Objective {
    /// Fewer runs count for more than fewer moves.
    pub fewest_runs: bool,
    /// The most moves that a run should have, in place of the options' `max_length`.
    pub longest: Option<usize>,
    /// A suite of so few moves needs no more polish.
    pub enough: usize,
    /// How often to chain part of the suite again.
    pub rounds: usize,
}

impl Default for Objective {
    fn default() -> Self {
        Self { fewest_runs: false, longest: None, enough: 0, rounds: tuning::POLISH_ROUNDS }
    }
}

/// The states that a search has met, and how.
pub(super) struct Tree {
    pub store: Store,
    arrivals: Vec<Option<(StateId, Move)>>,
    depths: Vec<u32>,
}

/// How a best-first search ranks its states.
#[derive(Clone, Copy)]
pub(super) enum Greed {
    /// By the estimate alone.
    Pure,
    /// By the moves so far, plus `weight` times the estimate.
    Weighted { weight: u32, shorter_than: usize },
}

pub enum Nearest {
    /// The goal, and the moves up to the one that meets it.
    Found(usize, Vec<Move>),
    /// The search ran out of states.
    Nowhere,
    TooFar,
}

impl Planner<'_> {
    pub fn spend(&self, work: u64) {
        self.work.set(self.work.get() + work);
    }

    /// Whether the work has passed `end`, or the time is up.
    pub fn must_stop(&self, end: u64) -> bool {
        self.work.get() > end || self.options.monitor.stopped().is_some()
    }

    /// The work of rating so many states, in a best-first search.
    pub fn work_of(&self, ratings: u64) -> u64 {
        ratings * (self.relaxed.size() + self.machine.breadth(&self.machine.initial) as u64)
    }

    pub fn costs(&self, state: &[u64], until: Option<usize>) -> Costs<'_> {
        self.spend(self.relaxed.size());
        self.relaxed.costs(&self.machine.code, state, until)
    }

    /// Breadth first, until `finish` has a move for a state.
    pub fn nearest(
        &self,
        start: &[u64],
        budget: u64,
        finish: impl Fn(&[u64]) -> Option<(usize, Move)>,
    ) -> Nearest {
        if let Some((goal, last)) = finish(start) {
            return Nearest::Found(goal, vec![last]);
        }
        let (mut tree, end) = (Tree::new(start), self.work.get() + budget);
        let mut id = 0;
        while (id as usize) < tree.arrivals.len() {
            for step in self.moves(tree.store.state(id)) {
                if self.work.get() > end || tree.arrivals.len() >= self.options.budget.states {
                    return Nearest::TooFar;
                }
                if let Some(new) = tree.grow(self.machine, id, step)
                    && let Some((goal, last)) = finish(tree.store.state(new))
                {
                    return Nearest::Found(goal, tree.path(new, last));
                }
            }
            id += 1;
        }
        Nearest::Nowhere
    }

    /// Greedy best-first search by the length of the relaxed plan. A state is rated only when it
    /// is expanded, and moves of the relaxed plan have a queue of their own, as in Fast Downward.
    /// Ties go by the sum of the costs of the goal's parts, which also falls where a move only
    /// clears the way. A state has its parent's sum if that is lower, since such a move often comes
    /// in two halves, of which the first ties up a hand or a van.
    pub fn towards(&self, start: &[u64], goal: usize, budget: u64) -> Option<Vec<Move>> {
        self.search(start, goal, budget, Greed::Pure)
    }

    pub(super) fn search(
        &self,
        start: &[u64],
        goal: usize,
        budget: u64,
        greed: Greed,
    ) -> Option<Vec<Move>> {
        let (machine, end) = (self.machine, self.work.get() + budget);
        let (mut tree, mut offers) = (Tree::new(start), Vec::new());
        let (mut sums, mut parent_sum) = (Vec::new(), u32::MAX);
        let has_twins = self.symmetry.has_twins();
        let mut queues = [BinaryHeap::new(), BinaryHeap::new()];
        let (mut id, mut best, mut credit) = (0, u32::MAX, 0);
        let mut alike = FxHashMap::<(u64, u32), u32>::default();
        loop {
            let state = tree.store.state(id);
            self.spend(machine.tests_for(goal, InputValues::Boundaries) as u64 / 8);
            if let Some(last) = machine.finish(state, goal, InputValues::Boundaries) {
                return Some(tree.path(id, last));
            }
            let costs = self.costs(state, Some(goal));
            sums.push(costs.of(goal).unwrap_or(u32::MAX));
            let sum = parent_sum.min(sums[id as usize]);
            if let Some((length, helpful)) = costs.plan(goal, machine, state)
                && let Some(rank) = greed.rank(tree.depth(id), length)
            {
                credit += if length < best { tuning::HELPFUL_BOOST } else { 0 };
                best = best.min(length);
                let (packing, pinned) = (&machine.code.packing, &self.goals[goal].pinned);
                let twins = has_twins.then(|| self.symmetry.twins(packing, state, pinned));
                // Amounts make endless plateaus, so states that differ only in them wait their turn.
                let seen = alike.entry((machine.outline(state), length)).or_default();
                let earlier = std::mem::replace(seen, *seen + 1);
                for step in self.moves(state) {
                    let is_helpful = helpful.contains(&step.command);
                    let delay = earlier + 2 * u32::from(!is_helpful && !step.inputs.is_empty());
                    let entry = Reverse((rank.saturating_add(delay), sum, offers.len()));
                    let is_first = |twins| self.symmetry.is_first_image(twins, step.command);
                    if is_helpful && earlier == 0 {
                        queues[1].push(entry);
                    } else if !is_helpful && !twins.iter().all(is_first) {
                        continue;
                    }
                    queues[0].push(entry);
                    offers.push(Some((id, step)));
                }
            }
            let stored = offers.len().max(tree.arrivals.len() * start.len() / 16);
            if self.must_stop(end) || stored >= self.options.budget.states {
                return None;
            }
            id = loop {
                let helpful = credit > 0 && !queues[1].is_empty();
                credit += if helpful { -1 } else { i64::from(credit <= 0) };
                let Reverse((.., offer)) = queues[usize::from(helpful)].pop()?;
                if let Some((from, step)) = offers[offer].take()
                    && let Some(new) = tree.grow(machine, from, step)
                {
                    parent_sum = sums[from as usize];
                    break new;
                }
            };
        }
    }

    pub(super) fn moves(&self, state: &[u64]) -> Vec<Move> {
        let moves = self.machine.moves(state, InputValues::Boundaries);
        self.spend((self.machine.breadth(state) + moves.len() * (8 + state.len())) as u64);
        moves
    }
}

impl Greed {
    /// `None` if no run through the state can be short enough.
    fn rank(self, depth: u32, estimate: u32) -> Option<u32> {
        match self {
            Self::Pure => Some(estimate),
            // It needs one more move at least, and then the one that meets the goal.
            Self::Weighted { shorter_than, .. } if depth as usize + 2 >= shorter_than => None,
            Self::Weighted { weight, .. } => {
                Some(estimate.saturating_mul(weight).saturating_add(depth))
            }
        }
    }
}

impl Tree {
    pub fn new(start: &[u64]) -> Self {
        let mut store = Store::new(start.len());
        store.insert(start, hash(start));
        Self { store, arrivals: vec![None], depths: vec![0] }
    }

    /// The state that a move leads to, if it is new.
    pub fn grow(&mut self, machine: &Machine, from: StateId, step: Move) -> Option<StateId> {
        let (id, is_new) = self.arrive(machine, from, step);
        is_new.then_some(id)
    }

    /// The state that a move leads to, and whether it is new.
    pub fn arrive(&mut self, machine: &Machine, from: StateId, step: Move) -> (StateId, bool) {
        let mut next = self.store.state(from).to_vec();
        machine.apply(step.command, self.store.state(from), &step.inputs, &mut next);
        let (id, new) = self.store.insert(&next, hash(&next));
        self.arrivals.extend(new.then_some(Some((from, step))));
        self.depths.extend(new.then_some(self.depth(from) + 1));
        (id, new)
    }

    pub fn depth(&self, id: StateId) -> u32 {
        self.depths[id as usize]
    }

    pub fn path(&self, id: StateId, last: Move) -> Vec<Move> {
        let mut moves = self.moves_to(id);
        moves.push(last);
        moves
    }

    pub fn moves_to(&self, mut id: StateId) -> Vec<Move> {
        let mut moves = Vec::new();
        while let Some((from, step)) = &self.arrivals[id as usize] {
            moves.push(step.clone());
            id = *from;
        }
        moves.reverse();
        moves
    }
}
