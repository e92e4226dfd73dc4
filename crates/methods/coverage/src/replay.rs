//! What replaying tests in the plain interpreter has shown. Nothing else can make a goal met.

use std::collections::HashSet;

use specwalk_core::{Diagnostic, GoalId, Requirement, Severity};

/// Tests that are replayed however late it is, so that a stop never costs a small suite its verdicts.
pub(crate) const ALWAYS_REPLAYED: usize = 100;

/// A step of a suite. Both numbers count from 0, and what a test's start meets goes with step 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment {
    pub test: usize,
    pub step: usize,
}

/// The record of a replay, into which a plan's observer writes.
#[derive(Default)]
pub struct Replay {
    pub(crate) now: Moment,
    pub(crate) has_ended: bool,
    pub(crate) findings: Vec<Diagnostic>,
    first_met: Vec<Option<Moment>>,
    warnings: HashSet<String>,
}

impl Replay {
    /// The step that is being observed.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// Credits this step with a goal, unless an earlier one met it.
    pub fn meet(&mut self, goal: GoalId) {
        if goal >= self.first_met.len() {
            self.first_met.resize(goal + 1, None);
        }
        self.first_met[goal].get_or_insert(self.now);
    }

    pub fn first_met(&self, goal: GoalId) -> Option<Moment> {
        self.first_met.get(goal).copied().flatten()
    }

    pub fn is_met(&self, goal: GoalId) -> bool {
        self.first_met(goal).is_some()
    }

    /// The first step by which all the goals of some way had been met.
    pub fn covering(&self, requirement: &Requirement) -> Option<Moment> {
        requirement.ways.iter().filter_map(|way| self.completing(way)).min()
    }

    /// When the last goal of a way was met, if all were.
    fn completing(&self, way: &[GoalId]) -> Option<Moment> {
        let mut last = None;
        for &goal in way {
            last = last.max(Some(self.first_met(goal)?));
        }
        last
    }

    /// Adds a finding to the report. A warning that many tests meet is given once.
    pub fn report(&mut self, finding: Diagnostic) {
        if finding.severity != Severity::Warning || self.warnings.insert(finding.to_string()) {
            self.findings.push(finding);
        }
    }

    /// The rest of this test is not replayed, and earns nothing.
    pub fn end_test(&mut self) {
        self.has_ended = true;
    }
}
