//! Runs the tests, and remembers which step of which test first reached each probe.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::{Diagnostic, Options, Result, Severity, Test};
use specwalk_logic::mcdc::{self, Variant};

use super::requirements::Need;
use crate::code::{Program, SiteKind};
use crate::run::Totals;
use crate::run::trace::{Evaluation, MAX_EVALUATIONS, Trace};
use crate::session::{Ending, Session};

/// With more evaluations of a decision than this, one pair is found for a condition, and not all.
const MAX_PAIRED: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub test: usize,
    pub step: usize,
}

/// When each test that did something first did it, in the order of the tests.
pub type Moments = Rc<Vec<Moment>>;
/// Two things that cover a requirement once both have happened. Only MC/DC needs two.
pub type Way = [Moments; 2];

#[derive(Default)]
pub struct Measurement {
    pub hits: Vec<u64>,
    moments: Vec<Moments>,
    pub evaluations: FxHashMap<usize, IndexMap<Evaluation, Moments>>,
    /// The decisions of which some test has made more evaluations than are remembered.
    overflowed: FxHashSet<usize>,
    pub runs: Vec<TestRun>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct TestRun {
    /// That of its worst finding.
    severity: Option<Severity>,
    pub totals: Totals,
    pub time: i64,
    pub ending: Ending,
}

impl TestRun {
    pub fn result(&self) -> &'static str {
        match self.severity {
            Some(Severity::Error) => "failed",
            Some(Severity::Undecided) => "stopped",
            _ => "passed",
        }
    }

    pub fn passed(&self) -> bool {
        !matches!(self.severity, Some(Severity::Error | Severity::Undecided))
    }
}

pub fn measure(program: &Program, tests: &[Test], options: &Options) -> Result<Measurement> {
    let (hits, moments) = (vec![0; program.probes], vec![Moments::default(); program.probes]);
    let mut measurement = Measurement { hits, moments, ..Measurement::default() };
    for (index, test) in tests.iter().enumerate() {
        options.monitor.progress("tests", index as u64, Some(tests.len() as u64));
        measurement.run(program, index, test, options)?;
    }
    // A warning about the model is the same in every test.
    let mut seen = FxHashSet::default();
    measurement
        .diagnostics
        .retain(|own| own.severity != Severity::Warning || seen.insert(own.to_string()));
    Ok(measurement)
}

impl Measurement {
    fn run(
        &mut self,
        program: &Program,
        index: usize,
        test: &Test,
        options: &Options,
    ) -> Result<()> {
        let session = Session::start(program, &test.given, Trace::new(program), options);
        let mut session = session.map_err(|error| error.or_at(test.place.as_deref()))?;
        let mut findings = Vec::new();
        for step in 0..test.steps.len() {
            let (outcome, disagreement) = test.replay_step(step, &mut session)?;
            let halted = matches!(session.ending, Ending::Fault | Ending::Limit);
            for mut finding in
                outcome.findings.into_iter().filter(|own| own.severity != Severity::Note)
            {
                if finding.severity != Severity::Warning {
                    finding.message = format!("test `{}`: {}", test.name, finding.message);
                }
                findings.push(finding);
            }
            // What a step expects cannot be judged if it did not finish.
            if let Some(disagreement) = disagreement.filter(|_| !halted) {
                findings.push(disagreement);
                break;
            }
            self.earn(&mut session.run.trace, Moment { test: index, step });
            if halted {
                break;
            }
        }
        let severity = findings.iter().map(|own| own.severity).min();
        self.diagnostics.extend(findings);
        self.runs.push(TestRun {
            severity,
            totals: session.run.totals,
            time: session.run.clock.now,
            ending: session.ending,
        });
        Ok(())
    }

    fn earn(&mut self, trace: &mut Trace, now: Moment) {
        let note = |moments: &mut Moments| {
            if moments.last().is_none_or(|last| last.test != now.test) {
                Rc::make_mut(moments).push(now);
            }
        };
        for (probe, hits) in trace.hits.iter_mut().enumerate().filter(|(_, hits)| **hits > 0) {
            self.hits[probe] += std::mem::take(hits);
            note(&mut self.moments[probe]);
        }
        for (&site, evaluations) in &trace.evaluations {
            let known = self.evaluations.entry(site).or_default();
            evaluations.iter().for_each(|own| note(known.entry(own.clone()).or_default()));
            self.overflowed.extend((evaluations.len() >= MAX_EVALUATIONS).then_some(site));
        }
    }

    /// How the tests have met a need; no way if they have not.
    pub fn ways(&self, program: &Program, need: Need, variant: Variant) -> Vec<Way> {
        let both = |a: usize, b: usize| {
            let way = [a, b].map(|probe| self.moments[probe].clone());
            if way.iter().any(|moments| moments.is_empty()) { Vec::new() } else { vec![way] }
        };
        let (site, condition) = match need {
            Need::Probe(probe) => return both(probe, probe),
            Need::Pair { site, condition } => (site, condition),
        };
        let (SiteKind::Decision(choice), probe) =
            (&program.sites[site].kind, program.sites[site].probe)
        else {
            return Vec::new();
        };
        if choice.conditions.len() == 1 {
            return both(probe, probe + 1);
        }
        let Some(known) = self.evaluations.get(&site) else { return Vec::new() };
        let all: Vec<&Evaluation> = known.keys().collect();
        let way = |(a, b): (usize, usize)| [known[a].clone(), known[b].clone()];
        if all.len() > MAX_PAIRED {
            return mcdc::pair(&choice.logic, condition, &all, variant)
                .map(way)
                .into_iter()
                .collect();
        }
        let deciding: Vec<usize> = (0..all.len())
            .filter(|&own| mcdc::decides(&choice.logic, condition, all[own]))
            .collect();
        let pairs = deciding
            .iter()
            .flat_map(|&a| deciding.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
        pairs
            .filter(|&(a, b)| {
                mcdc::pair(&choice.logic, condition, &[all[a], all[b]], variant).is_some()
            })
            .map(way)
            .collect()
    }

    /// Whether a test may have met the need with an evaluation that was not remembered.
    pub fn overflowed(&self, need: Need) -> bool {
        matches!(need, Need::Pair { site, .. } if self.overflowed.contains(&site))
    }

    /// Whether [`ways`](Self::ways) gives every way.
    pub fn knows_all_ways(&self, need: Need) -> bool {
        let Need::Pair { site, .. } = need else { return true };
        self.evaluations.get(&site).is_none_or(|all| all.len() <= MAX_PAIRED)
    }
}
