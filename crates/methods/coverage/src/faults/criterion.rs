//! The criterion as a part of one job: tests for it, and the evidence on each fault.

use std::collections::BTreeSet;

use rayon::prelude::*;
use specwalk_core::{Grace, Limit, Options, Requirement, Result, Shown, Test, names};

use super::hunt::{Hunt, Lead, Seeker, disagreement};
use super::lockstep::{Lockstep, Pair};
use super::mutants::{FaultId, Mutants, Trial};
use super::select::{Chosen, Shrunk, select, shrunk_runs};
use crate::judge::{Evidence, Judge};
use crate::replay::{ALWAYS_REPLAYED, Moment};

/// What `measure` asks of the criterion. `earned` is how many steps of each test count.
pub(crate) trait Faults {
    /// Credits a log with a fault that it shows, unless an earlier log does.
    fn show(&mut self, fault: FaultId, moment: Moment);

    /// Looks for the faults that `tests` do not show, and gives tests for them if asked to.
    fn search(&mut self, tests: &[Test], earned: &[usize], generates: bool) -> Result<Vec<Test>>;

    /// The tests that a whole suite still lacks, for faults that have no mutant.
    fn more(&mut self, tests: &[Test], earned: &[usize]) -> Vec<Test>;

    fn judge(&mut self, earned: &[usize], judge: &mut Judge) -> Result<()>;
}

pub(crate) struct Search<'a, M: Mutants, S> {
    mutants: &'a M,
    seeker: &'a S,
    options: &'a Options,
    /// For replaying.
    grace: Grace<'a>,
    /// The tests that have been replayed beside the mutants. `None` for one that earns nothing.
    trials: Vec<Option<Trial<M>>>,
    /// For each fault, the first step that shows it or, failing that, infects it.
    seen: Vec<Option<(Shown, Moment)>>,
    leads: Vec<Lead<M>>,
    /// For the faults that the given tests miss.
    runs: Vec<Shrunk<M>>,
}

impl<'a, M: Mutants, S: Seeker<M>> Search<'a, M, S> {
    pub fn new(mutants: &'a M, seeker: &'a S, options: &'a Options) -> Self {
        let (trials, leads, runs) = Default::default();
        let seen = vec![None; mutants.faults().len()];
        Self { mutants, seeker, options, grace: options.monitor.grace(), trials, seen, leads, runs }
    }

    fn is_shown(&self, fault: FaultId) -> bool {
        matches!(self.seen[fault], Some((Shown::Answer, _)))
    }

    /// Replays the tests that are new since the last call. Gives the limit that kept it from some.
    fn replay(&mut self, tests: &[Test], earned: &[usize]) -> Option<Limit> {
        /// Tests that run at once. Later ones watch only what these have not shown.
        const BATCH: usize = 16;
        while self.trials.len() < tests.len() {
            if let Some(limit) = self.grace.ended().filter(|_| self.trials.len() >= ALWAYS_REPLAYED)
            {
                return Some(limit);
            }
            let batch = self.trials.len()..tests.len().min(self.trials.len() + BATCH);
            let (mutants, seen) = (self.mutants, &self.seen);
            let is_open = |fault: FaultId| !matches!(seen[fault], Some((Shown::Answer, _)));
            let run = |test: usize| {
                let trial = match earned[test] {
                    0 => None,
                    steps => mutants.read(&tests[test], steps),
                };
                let sightings = trial.as_ref().map(|run| Lockstep::run(mutants, run, is_open).1);
                (trial, sightings.unwrap_or_default())
            };
            for (trial, sightings) in batch.into_par_iter().map(run).collect::<Vec<_>>() {
                for (fault, sighting) in sightings {
                    let is_better = sighting.shown == Shown::Answer && !self.is_shown(fault);
                    if is_better || self.seen[fault].is_none() {
                        let moment = Moment { test: self.trials.len(), step: sighting.step };
                        self.seen[fault] = Some((sighting.shown, moment));
                    }
                }
                self.trials.push(trial);
            }
        }
        None
    }

    fn run_to(&self, moment: Moment) -> Option<Trial<M>> {
        Some(self.trials[moment.test].as_ref()?.prefix(moment.step + 1))
    }
}

impl<M: Mutants, S: Seeker<M>> Faults for Search<'_, M, S> {
    fn show(&mut self, fault: FaultId, moment: Moment) {
        self.seen[fault].get_or_insert((Shown::Answer, moment));
    }

    fn search(&mut self, tests: &[Test], earned: &[usize], generates: bool) -> Result<Vec<Test>> {
        self.replay(tests, earned);
        let mut hunt = Hunt::new(self.mutants, self.options);
        hunt.run(self.seeker, |fault| self.is_shown(fault))?;
        self.leads = hunt.leads;

        let (leads, seen) = (&self.leads, &self.seen);
        let is_wanted =
            |fault: FaultId| seen[fault].is_none() || matches!(leads[fault], Lead::Shown(_));
        self.runs = shrunk_runs(self.mutants, leads, is_wanted, self.options);
        if !generates {
            return Ok(Vec::new());
        }
        let test = |Chosen { aim, trial, .. }: &Chosen<M>| {
            let fault = &self.mutants.faults()[*aim];
            let (name, tags) = (fault.purpose.clone(), fault.requirement.tags.clone());
            Test { name, tags, ..self.mutants.write(trial) }
        };
        Ok(select(self.mutants, self.runs.clone(), self.options).iter().map(test).collect())
    }

    fn more(&mut self, tests: &[Test], earned: &[usize]) -> Vec<Test> {
        if self.options.monitor.stopped().is_some() {
            return Vec::new();
        }
        self.replay(tests, earned);
        let suite: Vec<&Trial<M>> = self.trials.iter().flatten().collect();
        let more = self.mutants.more(&suite, self.options).into_iter();
        more.map(|(name, trial)| Test { name, ..self.mutants.write(&trial) }).collect()
    }

    fn judge(&mut self, earned: &[usize], judge: &mut Judge) -> Result<()> {
        let cut_short = self.replay(&judge.report.tests, earned);
        let stopped = self.options.monitor.stopped();
        let mut hidden = BTreeSet::new();
        for (id, fault) in self.mutants.faults().iter().enumerate() {
            let possible = || {
                if let Some(limit) = &cut_short {
                    return Evidence::OutOfBudget(limit.clone());
                }
                let run = self.runs.binary_search_by_key(&id, |(fault, ..)| *fault).ok();
                let hint = run.map(|index| self.mutants.hint(&self.runs[index].2));
                Evidence::Possible { hint }
            };
            let (evidence, shown) = match (self.seen[id], &self.leads[id], &stopped) {
                (Some(_), Lead::Impossible(_) | Lead::NoFault, _) => {
                    return Err(disagreement(self.mutants, id));
                }
                (None, Lead::NoFault, _) => continue,
                (Some((Shown::Answer, moment)), ..) => (Evidence::Met(moment), Some(Shown::Answer)),
                (_, Lead::Shown(_), _) => (possible(), None),
                // The search for an answer was cut short, so the state is not known to be all.
                (Some(_), _, Some(limit)) => (Evidence::OutOfBudget(limit.clone()), None),
                (Some((Shown::State, moment)), ..) => {
                    if let Some(run) = self.run_to(moment) {
                        let pair = Pair::following(self.mutants, id, &run);
                        hidden.extend(self.mutants.differing(&pair.model, &pair.mutant));
                    }
                    (Evidence::Met(moment), Some(Shown::State))
                }
                (None, Lead::Infected(_) | Lead::Covered, _) => (possible(), None),
                (None, Lead::Impossible(reason), _) => {
                    (Evidence::Impossible { reason: reason.clone() }, None)
                }
                (None, Lead::OutOfBudget(limit), _) | (None, Lead::None, Some(limit)) => {
                    (Evidence::OutOfBudget(limit.clone()), None)
                }
                (None, Lead::None, None) => {
                    (Evidence::OutOfBudget(Limit::new("random walks", "--seed")), None)
                }
            };
            let evidence = match evidence {
                Evidence::Met(Moment { test, step: call }) => Evidence::Met(Moment {
                    test,
                    step: judge
                        .report
                        .tests
                        .get(test)
                        .map_or(call, |test| self.mutants.step_of(test, call)),
                }),
                other => other,
            };
            judge.report.summary.shown_in_state += usize::from(shown == Some(Shown::State));
            judge.add(Requirement { shown, ..fault.requirement.clone() }, evidence);
        }
        if let count @ 1.. = judge.report.summary.shown_in_state {
            judge.report.notes.push(format!(
                "no answer was found to show {}, so the tests notice them only if the system exposes {}",
                names::count(count, "covered fault"),
                names::list(&hidden, "and")
            ));
        }
        Ok(())
    }
}
