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
struct Tree {
    store: Store,
    arrivals: Vec<Option<(StateId, Move)>>,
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
    pub fn towards(&self, start: &[u64], goal: usize, budget: u64) -> Option<Vec<Move>> {
        let (machine, end) = (self.machine, self.work.get() + budget);
        let (mut tree, mut offers) = (Tree::new(start), Vec::new());
        let mut queues = [BinaryHeap::new(), BinaryHeap::new()];
        let (mut id, mut best, mut credit) = (0, u32::MAX, 0);
        let mut alike = FxHashMap::<(u64, u32), u32>::default();
        loop {
            let state = tree.store.state(id);
            self.spend(machine.tests_for(goal, InputValues::Boundaries) as u64 / 8);
            if let Some(last) = machine.finish(state, goal, InputValues::Boundaries) {
                return Some(tree.path(id, last));
            }
            let plan = self.costs(state, Some(goal)).plan(goal, &machine.code, state);
            if let Some((length, helpful)) = plan {
                credit += if length < best { tuning::HELPFUL_BOOST } else { 0 };
                best = best.min(length);
                let twins =
                    self.symmetry.twins(&machine.code.packing, state, &self.goals[goal].pinned);
                // Amounts make endless plateaus, so states that differ only in them wait their turn.
                let seen = alike.entry((machine.outline(state), length)).or_default();
                let earlier = std::mem::replace(seen, *seen + 1);
                for step in self.moves(state) {
                    let is_helpful = helpful.contains(&step.command);
                    let delay = earlier + 2 * u32::from(!is_helpful && !step.inputs.is_empty());
                    let entry = Reverse((length.saturating_add(delay), offers.len()));
                    if is_helpful && earlier == 0 {
                        queues[1].push(entry);
                    } else if !is_helpful && !self.symmetry.is_first_image(&twins, step.command) {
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
                let Reverse((_, offer)) = queues[usize::from(helpful)].pop()?;
                let offer = offers[offer].take();
                if let Some(new) = offer.and_then(|(from, step)| tree.grow(machine, from, step)) {
                    break new;
                }
            };
        }
    }

    fn moves(&self, state: &[u64]) -> Vec<Move> {
        let moves = self.machine.moves(state, InputValues::Boundaries);
        self.spend((self.machine.commands() + moves.len() * (8 + state.len())) as u64);
        moves
    }
}

impl Tree {
    fn new(start: &[u64]) -> Self {
        let mut store = Store::new(start.len());
        store.insert(start, hash(start));
        Self { store, arrivals: vec![None] }
    }

    /// The state that a move leads to, if it is new.
    fn grow(&mut self, machine: &Machine, from: StateId, step: Move) -> Option<StateId> {
        let mut next = self.store.state(from).to_vec();
        machine.apply(step.command, self.store.state(from), &step.inputs, &mut next);
        let (id, new) = self.store.insert(&next, hash(&next));
        self.arrivals.extend(new.then_some(Some((from, step))));
        new.then_some(id)
    }

    fn path(&self, mut id: StateId, last: Move) -> Vec<Move> {
        let mut moves = vec![last];
        while let Some((from, step)) = &self.arrivals[id as usize] {
            moves.push(step.clone());
            id = *from;
        }
        moves.reverse();
        moves
    }
}
