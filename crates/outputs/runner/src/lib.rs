//! Runs tests against a real system through an adapter, and checks each step against the model.
//! It sees a model only through [`Model`], and so serves every notation.

mod adapter;
#[cfg_attr(not(unix), path = "process_elsewhere.rs")]
mod process;
mod session;
mod shrink;
mod walk;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use specwalk_core::{Model, Options, Result, Test, TestResult};

use crate::session::Session;
pub use crate::walk::walks;

/// How to reach the system, and how hard to try.
#[derive(Clone, Debug)]
pub struct Runner {
    /// A shell command that speaks the adapter protocol on its stdin and stdout.
    pub adapter: String,
    /// For each reply. The first includes the adapter's start.
    pub timeout: Duration,
    /// How many adapters run at once. Each finds its number, from 0, in `SPECWALK_JOB`.
    pub jobs: NonZeroUsize,
    pub fail_fast: bool,
    pub shrink: bool,
}

pub struct Runs {
    /// The tests that ran, in their order, each with its result.
    pub tests: Vec<Test>,
    /// What the adapter left unchecked, if that is a lot.
    pub notice: Option<&'static str>,
}

/// Failures after so many mostly repeat the first ones, so they are only cut at the failing step.
const MAX_SHRUNK: usize = 25;
/// Models may recurse deeply.
const STACK_BYTES: usize = 256 << 20;

impl Runner {
    pub fn new(adapter: impl Into<String>) -> Self {
        let (timeout, jobs) = (Duration::from_secs(30), NonZeroUsize::MIN);
        Self { adapter: adapter.into(), timeout, jobs, fail_fast: false, shrink: true }
    }

    /// Cancelling `options.monitor` ends every adapter, and leaves out the unfinished tests.
    pub fn run(&self, model: &dyn Model, tests: Vec<Test>, options: &Options) -> Result<Runs> {
        let (next, failures, observed) =
            (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let results_seen = [false; 2].map(AtomicBool::new);
        let work = |job| -> Result<Vec<_>> {
            let (mut session, mut results) = (Session::new(self, job, model, options), Vec::new());
            while !(self.fail_fast && failures.load(Relaxed) > 0) {
                let index = next.fetch_add(1, Relaxed);
                let Some(test) = tests.get(index) else { break };
                options.monitor.progress("tests", index as u64, Some(tests.len() as u64));
                let (result, failure) = session.run(test)?;
                if result == TestResult::Error && options.monitor.stopped().is_some() {
                    break;
                }
                let is_early =
                    result != TestResult::Passed && failures.fetch_add(1, Relaxed) < MAX_SHRUNK;
                let shrunk =
                    failure.as_ref().filter(|_| result == TestResult::Failed).map(|failure| {
                        let steps = test.steps[..failure.step].to_vec();
                        if self.shrink && is_early {
                            shrink::shrink(&mut session, &test.given, steps, failure)
                        } else {
                            steps
                        }
                    });
                results.push((index, result, failure, shrunk));
            }
            observed.fetch_or(session.has_observed, Relaxed);
            results_seen
                .iter()
                .zip(session.results)
                .for_each(|(all, own)| _ = all.fetch_or(own, Relaxed));
            Ok(results)
        };
        let done: Vec<_> = std::thread::scope(|scope| {
            let spawn = |job| {
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || work(job))
            };
            // If threads run out, fewer jobs do the same work.
            let others: Vec<_> =
                (1..self.jobs.get().min(tests.len())).map_while(|job| spawn(job).ok()).collect();
            let own = work(0);
            let joined = others
                .into_iter()
                .map(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [own].into_iter().chain(joined).collect()
        });
        let mut tests: Vec<Test> = tests.into_iter().map(Test::without_result).collect();
        for results in done {
            for (index, result, failure, shrunk) in results? {
                let test = &mut tests[index];
                (test.result, test.failure, test.shrunk) =
                    (Some(result), failure.map(Box::new), shrunk);
            }
        }
        tests.retain(|test| test.result.is_some());
        let replied = tests
            .iter()
            .any(|test| test.result != Some(TestResult::Error) && !test.steps.is_empty());
        let notice = match (
            replied && !observed.into_inner(),
            results_seen.map(AtomicBool::into_inner),
        ) {
            (true, _) => Some(
                "the adapter observed nothing, so only whether each call was accepted has been checked",
            ),
            (_, [true, false]) => Some(
                "the adapter never observed `result`, so what calls return has not been checked",
            ),
            _ => None,
        };
        Ok(Runs { tests, notice })
    }
}
