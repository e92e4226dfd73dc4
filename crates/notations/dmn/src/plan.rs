//! The goals of some criteria: which a run meets, and what the solver says of the rest.

use bigdecimal::RoundingMode;
use rustc_hash::FxHashMap;
use specwalk_core::Options;

use crate::criteria::{self, Goal};
use crate::definitions::Definitions;
use crate::expr::Tests;
use crate::interpreter::Run;
use crate::search::{Found, Search};
use crate::value::Scalar;

pub struct Plan<'a> {
    pub search: Search<'a>,
    pub needs: Vec<Need>,
    pub goals: Vec<Goal>,
    settled: FxHashMap<usize, Found>,
    /// For each decision and rule, its goals.
    by_rule: Vec<Vec<Vec<usize>>>,
}

/// A requirement, with the indices of its goals.
pub struct Need {
    pub criterion: String,
    pub text: String,
    pub goals: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub fn new(definitions: &'a Definitions, criteria: &[&str], options: &'a Options) -> Self {
        let rules = |decision: &crate::definitions::Decision| {
            decision.table().map_or(0, |own| own.rules.len())
        };
        let mut plan = Self {
            search: Search::new(definitions, &[], options),
            needs: Vec::new(),
            goals: Vec::new(),
            settled: FxHashMap::default(),
            by_rule: definitions.decisions.iter().map(|own| vec![Vec::new(); rules(own)]).collect(),
        };
        for demand in criteria::demands(definitions, criteria) {
            let goals = demand.goals.into_iter().map(|goal| plan.add(goal)).collect();
            plan.needs.push(Need { criterion: demand.criterion, text: demand.text, goals });
        }
        plan
    }

    pub fn add(&mut self, goal: Goal) -> usize {
        self.by_rule[goal.decision][goal.rule].push(self.goals.len());
        self.goals.push(goal);
        self.goals.len() - 1
    }

    pub fn holds(&self, goal: usize, run: &Run) -> bool {
        self.goals[goal].holds(self.search.definitions, run)
    }

    pub fn met_by(&self, run: &Run) -> Vec<usize> {
        let mut met = Vec::new();
        for (decision, table) in self.search.definitions.tables() {
            let fails = |(cell, value): &(&Tests, &Scalar)| !cell.passes(value, run);
            for (rule, goals) in table.rules.iter().zip(&self.by_rule[decision]) {
                // No goal of a rule is met where two of its cells fail.
                let mut failing =
                    rule.cells.iter().zip(&run.decisions[decision].columns).filter(fails);
                if failing.nth(1).is_none() {
                    met.extend(goals.iter().filter(|&&goal| self.holds(goal, run)));
                }
            }
        }
        met
    }

    /// Finds inputs for a goal, or why there are none. A boundary that no value comes within a
    /// step of is moved out to the nearest value, so the goal may hold of more runs afterwards.
    pub fn settle(&mut self, index: usize) -> &Found {
        if !self.settled.contains_key(&index) {
            let options = self.search.options;
            options.monitor.progress(
                "goals",
                self.settled.len() as u64,
                Some(self.goals.len() as u64),
            );
            let found = match options.monitor.stopped() {
                Some(limit) => Found::Unknown(limit),
                None => self.solve(index),
            };
            self.settled.insert(index, found);
        }
        &self.settled[&index]
    }

    fn solve(&mut self, index: usize) -> Found {
        let definitions = self.search.definitions;
        let mut goal = self.goals[index].clone();
        let tight = self.search.reach(&goal);
        let Some(edge) = goal.edge().filter(|_| !matches!(tight, Found::Inputs(_))) else {
            return tight;
        };
        edge.reach = None;
        let step = edge.step.clone();
        if let loose @ (Found::Impossible(_) | Found::Unknown(_)) = self.search.reach(&goal) {
            return loose;
        }
        let (parts, distance) = goal.parts(definitions, &mut self.search.encoding);
        let run = match self.search.nearest(&parts, distance, &|run| goal.holds(definitions, run)) {
            Ok(run) => run,
            Err(limit) => return Found::Unknown(limit),
        };
        let nearest = goal.distance(definitions, &run).unwrap_or_default();
        if nearest > step && !matches!(tight, Found::Impossible(_)) {
            return tight;
        }
        if let Some(edge) = goal.edge() {
            edge.reach = Some((nearest / &step).with_scale_round(0, RoundingMode::Up) * step);
        }
        self.goals[index] = goal;
        match self.search.reach(&self.goals[index]) {
            found @ Found::Inputs(_) => found,
            _ if self.holds(index, &run) => Found::Inputs(run.inputs),
            masked => masked,
        }
    }
}

impl Search<'_> {
    pub fn reach(&mut self, goal: &Goal) -> Found {
        let (parts, _) = goal.parts(self.definitions, &mut self.encoding);
        self.find(&parts, &|run| goal.holds(self.definitions, run))
    }
}
