//! A suite made of the model's own functions: sequences of those that take no arguments are grown
//! for as long as they pass and cover something new. No data is invented.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use specwalk_core::{
    Diagnostic, Limit, Machine, Options, Result, Severity, Step, Test, Values, names,
};
use specwalk_coverage::Suite;

use crate::code::Program;
use crate::criteria::{Goal, GoalKind};
use crate::interpreter::trace::{Evaluation, Trace};
use crate::record::Record;
use crate::session::Session;
use crate::{settings, subset};

/// Sequences tried in all. Each is run from its start, and this many take seconds at most.
const MAX_TRIALS: usize = 2_000;
/// Calls in a sequence, unless the user sets it: a longer test is hard to follow.
const MAX_LENGTH: usize = 12;
/// Unless the user sets it: most trials that run long are runaways.
const TRIAL_STEPS: &str = "1000000";

/// Runs tests aside from the suite, and gives what they exercised and their findings.
type Replayer<'a> = &'a dyn Fn(&[Test], &Options) -> Result<(Record, Vec<Diagnostic>)>;

/// The search for a suite, and what it has found out.
pub struct Search<'a> {
    program: &'a Program,
    replay: Replayer<'a>,
    /// The goals that no test has met yet. A pair stays among them.
    open: Vec<GoalKind>,
    seen: FxHashSet<(usize, Evaluation)>,
    trials: usize,
    pub faults: Faults,
}

/// The errors that trials met, each as the shortest trial met it, by [`fault_key`].
pub type Faults = IndexMap<String, Diagnostic>;

pub fn fault_key(fault: &Diagnostic) -> String {
    let place = fault.place.as_ref().map_or_else(|| fault.message.clone(), ToString::to_string);
    format!("{place} {}", fault.code)
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program, goals: &[Goal], replay: Replayer<'a>) -> Self {
        let (open, seen) = (goals.iter().map(|goal| goal.kind).collect(), FxHashSet::default());
        Self { program, replay, open, seen, trials: 0, faults: Faults::new() }
    }

    /// The test that the settings describe, and the fewest sequences that add to it and to `kept`.
    pub fn suite(&mut self, kept: &[Test], options: &Options) -> Result<Suite> {
        let (program, goals, script) =
            (self.program, self.open.clone(), settings::script(options)?);
        let mut tests: Vec<Test> = kept.iter().chain(&script).cloned().collect();
        let fixed = tests.len();
        self.settle(&(self.replay)(&tests, options)?.0);
        let given = settings::completed(&Values::new(), options)?;
        tests.extend(self.explore(Test { given, ..script.unwrap_or_default() }, options)?);

        let (record, variant) = ((self.replay)(&tests, options)?.0, settings::variant(options)?);
        let pairings = goals.iter().map(|&goal| record.pairings(program, goal, variant));
        let chosen = subset::smallest(pairings, tests.len(), fixed, options).tests;
        let added = chosen[kept.len()..].iter().map(|&index| &tests[index]);
        let tests =
            added.map(|test| with_expectations(program, test, options)).collect::<Result<_>>()?;
        let tried = names::count(self.trials, "sequence");
        let rest = "the rest needs tests written in OAL, and `cover` says which";
        let notes = vec![format!("tried {tried} of the functions that take no arguments; {rest}")];
        Ok(Suite { tests, lower_bound: None, limit: Some(Limit::new(tried, "--extend")), notes })
    }

    /// Takes out what was measured, and says whether that was anything. Any new evaluation of a
    /// decision may become half of a pair.
    fn settle(&mut self, record: &Record) -> bool {
        let before = (self.open.len(), self.seen.len());
        self.open.retain(|goal| match *goal {
            GoalKind::Probe(probe) => record.hits[probe] == 0,
            GoalKind::Pair { site, .. } => {
                let all = record.evaluations.get(&site).into_iter().flat_map(|all| all.keys());
                self.seen.extend(all.map(|evaluation| (site, evaluation.clone())));
                for outcome in [false, true] {
                    if record.hits[self.program.sites[site].probe + usize::from(outcome)] > 0 {
                        self.seen.insert((site, vec![Some(outcome)]));
                    }
                }
                true
            }
        });
        before != (self.open.len(), self.seen.len())
    }

    /// The tests that add something. A first call that adds nothing is still built on, as it may
    /// only set the scene.
    fn explore(&mut self, start: Test, options: &Options) -> Result<Vec<Test>> {
        let mut options = options.clone();
        if !options.settings.flag("max-steps") {
            options.settings.set("max-steps", TRIAL_STEPS);
        }
        let session = Session::start(self.program, &start.given, Trace::default(), &options)?;
        let mut choices = session.choices();
        choices.retain(|choice| self.program.schema.entry(&choice.call).is_ok());
        let (first, longest) = (start.steps.len(), options.max_length.unwrap_or(MAX_LENGTH));
        let (mut pending, mut found) = (VecDeque::from([start]), Vec::new());
        // Breadth first, so once one is too long, all are.
        while let Some(base) = pending.pop_front_if(|base| base.steps.len() < longest) {
            for choice in &choices {
                let is_spent = self.trials == MAX_TRIALS || options.monitor.stopped().is_some();
                if is_spent || self.open.is_empty() {
                    return Ok(found);
                }
                self.trials += 1;
                let mut test = base.clone();
                test.steps.push(Step { action: choice.call.action.clone(), ..Step::default() });
                test.name = Vec::from_iter(test.steps.iter().map(|step| &*step.action)).join(", ");
                let (record, findings) = (self.replay)(std::slice::from_ref(&test), &options)?;
                for fault in findings.into_iter().filter(|fault| fault.severity == Severity::Error)
                {
                    self.faults.entry(fault_key(&fault)).or_insert(fault);
                }
                let run = &record.runs[0];
                let gains = run.passed() && self.settle(&record);
                found.extend(gains.then(|| test.clone()));
                let can_go_on = run.passed() && run.ending.refusal().is_none();
                if can_go_on && (gains || base.steps.len() == first) {
                    pending.push_back(test);
                }
            }
        }
        Ok(found)
    }
}

fn with_expectations(program: &Program, test: &Test, options: &Options) -> Result<Test> {
    let mut session = Session::start(program, &test.given, Trace::default(), options)?;
    let steps =
        test.steps.iter().map(|step| Ok(Step::new(step.call(), &session.step(&step.call())?)));
    Ok(Test::new(&test.name, test.given.clone(), steps.collect::<Result<_>>()?))
}
