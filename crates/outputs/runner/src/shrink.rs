//! Cutting a failing test down. The model says anew what each shorter sequence should do, and one
//! is kept only if it fails as the test did.

use std::collections::HashSet;

use indexmap::IndexSet;
use specwalk_core::{Call, Failure, Severity, Step, Test, TestResult, Value, Values};

use crate::session::{ACCEPTED, Session};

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
    symptom: Symptom,
    /// The actions that the test expected to be refused. No other may be.
    refused: HashSet<String>,
    best: Vec<Step>,
    tried: HashSet<String>,
    steps: usize,
    errors: usize,
}

/// How a step fails.
struct Symptom {
    action: String,
    allowed: bool,
    /// What differs, without arguments. If acceptance does, the rest only follows from that.
    names: HashSet<String>,
}

impl Symptom {
    fn of(steps: &[Step], failure: &Failure) -> Self {
        let stem = |name: &str| name.split(['(', '[']).next().unwrap_or_default().to_owned();
        let mut names: HashSet<String> =
            failure.differences.iter().map(|own| stem(&own.name)).collect();
        if names.contains(ACCEPTED) {
            names.retain(|name| name == ACCEPTED);
        }
        let step = &steps[failure.step - 1];
        Self { action: step.action.clone(), allowed: step.expect.accepted, names }
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.action, self.allowed) == (&other.action, other.allowed)
            && !self.names.is_disjoint(&other.names)
    }
}

/// `steps` end with `failure`.
pub(crate) fn shrink(
    session: &mut Session,
    given: &Values,
    steps: Vec<Step>,
    failure: &Failure,
) -> Vec<Step> {
    let refused = steps.iter().filter(|step| !step.expect.accepted);
    let mut shrinker = Shrinker {
        session,
        given,
        symptom: Symptom::of(&steps, failure),
        refused: refused.map(|step| step.action.clone()).collect(),
        best: steps,
        tried: HashSet::new(),
        steps: 0,
        errors: 0,
    };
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

    /// Whether the calls make a test that fails alike. If so it is the best now, up to that step.
    fn fails(&mut self, calls: &[Call]) -> bool {
        if self.is_spent() || !self.tried.insert(serde_json::to_string(calls).unwrap_or_default()) {
            return false;
        }
        let Some(mut test) = self.modelled(calls) else { return false };
        self.steps += calls.len();
        match self.session.run(&test) {
            Ok((TestResult::Failed, Some(failure))) => {
                if !self.symptom.is_like(&Symptom::of(&test.steps, &failure)) {
                    return false;
                }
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

    /// `None` if a call means nothing to the model, or meets a fault of the model's own. A call
    /// that has lost the steps it needed is left out, since a refused one changes nothing.
    fn modelled(&self, calls: &[Call]) -> Option<Test> {
        let mut machine = self.session.model.start(self.given, self.session.options).ok()?;
        let steps = calls.iter().map(|call| {
            let outcome = machine.step(call).ok()?;
            let is_sound =
                outcome.findings.iter().all(|finding| finding.severity > Severity::Undecided);
            is_sound.then(|| Step::new(call.clone(), &outcome))
        });
        let mut steps: Vec<Step> = steps.collect::<Option<_>>()?;
        steps.last().filter(|last| last.expect.accepted == self.symptom.allowed)?;
        steps.retain(|step| step.expect.accepted || self.refused.contains(&step.action));
        Some(Test::new("", self.given.clone(), steps))
    }
}
