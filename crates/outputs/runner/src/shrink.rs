//! Cutting a failing test down. The model says anew what each shorter sequence should do, so a
//! call that loses the steps it needed becomes a forbidden call, and still means something.

use std::collections::HashSet;

use indexmap::IndexSet;
use specwalk_core::{Call, Severity, Step, Test, TestResult, Value, Values};

use crate::session::Session;

/// What one failure may cost: sequences tried, steps taken by the system, and adapter errors.
const MAX_TRIES: usize = 1500;
const MAX_STEPS: usize = 100_000;
const MAX_ERRORS: usize = 2;
/// Pairs of steps, and other values, are tried only on sequences as short as this.
const SHORT: usize = 12;
const MAX_OTHER_VALUES: usize = 4;

struct Shrinker<'s, 'a> {
    session: &'s mut Session<'a>,
    given: &'s Values,
    best: Vec<Step>,
    tried: HashSet<String>,
    steps: usize,
    errors: usize,
}

/// `steps` fail at their last.
pub(crate) fn shrink(session: &mut Session, given: &Values, steps: Vec<Step>) -> Vec<Step> {
    let mut shrinker =
        Shrinker { session, given, best: steps, tried: HashSet::new(), steps: 0, errors: 0 };
    shrinker.cut();
    while shrinker.best.len() <= SHORT && shrinker.rename() {}
    shrinker.best
}

impl Shrinker<'_, '_> {
    fn calls(&self) -> Vec<Call> {
        self.best.iter().map(Step::call).collect()
    }

    /// Removes stretches of steps, halving their length, and at last any two steps.
    fn cut(&mut self) {
        let mut length = self.best.len().saturating_sub(1);
        while length > 0 && !self.is_spent() {
            let (before, mut start) = (self.best.len(), 0);
            while start + 1 < self.best.len() && !self.is_spent() {
                let calls = self.calls();
                let end = (start + length).min(calls.len() - 1);
                if !self.fails(&[&calls[..start], &calls[end..]].concat()) {
                    start = end;
                }
            }
            if length > 1 {
                length = length.div_ceil(2).min(self.best.len());
            } else if self.best.len() == before && !self.cut_pair() {
                return;
            }
        }
    }

    /// A step and the one that undoes it may only go together.
    fn cut_pair(&mut self) -> bool {
        let calls = self.calls();
        let last = if calls.len() <= 2 * SHORT { calls.len() - 1 } else { 0 };
        let mut pairs = (0..last).flat_map(|b| (0..b).map(move |a| (a, b)));
        pairs.any(|(a, b)| self.fails(&[&calls[..a], &calls[a + 1..b], &calls[b + 1..]].concat()))
    }

    /// Puts one value for another throughout, if fewer steps then do: the fault may show sooner
    /// with a book that is on the shelf from the start.
    fn rename(&mut self) -> bool {
        let (original, calls) = (self.best.clone(), self.calls());
        let machine = self.session.model.start(self.given, self.session.options);
        let choices = machine.map(|machine| machine.choices()).unwrap_or_default();
        let own: IndexSet<(&String, &Value)> = calls.iter().flat_map(|call| &call.inputs).collect();
        let known =
            || own.iter().copied().chain(choices.iter().flat_map(|choice| &choice.call.inputs));
        for &(name, old) in &own {
            let others: IndexSet<&Value> =
                known().filter(|&(n, new)| n == name && new != old).map(|(_, new)| new).collect();
            for new in others.into_iter().take(MAX_OTHER_VALUES) {
                let mut renamed = calls.clone();
                let values = renamed.iter_mut().flat_map(|call| call.inputs.values_mut());
                values.filter(|value| *value == old).for_each(|value| value.clone_from(new));
                if self.fails(&renamed) {
                    self.cut();
                }
                if self.best.len() < original.len() {
                    return true;
                }
                self.best.clone_from(&original);
            }
        }
        false
    }

    fn is_spent(&self) -> bool {
        let stopped = self.session.options.monitor.stopped().is_some();
        stopped
            || self.tried.len() >= MAX_TRIES
            || self.steps >= MAX_STEPS
            || self.errors >= MAX_ERRORS
    }

    /// Whether the calls make a test that fails. If so it is the best now, up to its failing step.
    fn fails(&mut self, calls: &[Call]) -> bool {
        if self.is_spent() || !self.tried.insert(serde_json::to_string(calls).unwrap_or_default()) {
            return false;
        }
        let Some(mut test) = self.modelled(calls) else { return false };
        self.steps += calls.len();
        match self.session.run(&test) {
            Ok((TestResult::Failed, Some(failure))) => {
                test.steps.truncate(failure.step);
                self.best = test.steps;
                true
            }
            other => {
                self.errors += usize::from(!matches!(other, Ok((TestResult::Passed, _))));
                false
            }
        }
    }

    /// `None` if a call means nothing to the model, or meets a fault of the model's own.
    fn modelled(&self, calls: &[Call]) -> Option<Test> {
        let mut machine = self.session.model.start(self.given, self.session.options).ok()?;
        let steps = calls.iter().map(|call| {
            let outcome = machine.step(call).ok()?;
            let is_sound =
                outcome.findings.iter().all(|finding| finding.severity > Severity::Undecided);
            is_sound.then(|| Step::new(call.clone(), &outcome))
        });
        Some(Test::new("", self.given.clone(), steps.collect::<Option<_>>()?))
    }
}
