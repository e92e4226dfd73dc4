//! A suite made of the model's own functions: sequences of those that take no arguments are grown
//! for as long as they pass and cover something new. No data is invented.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use specwalk_core::{
    Call, Diagnostic, Machine, Options, Reader, Report, Result, Severity, Status, Step, Test,
    Values, name_tests, names,
};

use super::measure::{Measurement, measure};
use super::requirements::{Need, demands};
use super::{Analysis, fill, subset};
use crate::code::Program;
use crate::run::trace::{Evaluation, Trace};
use crate::session::Session;
use crate::settings;

const MAX_TRIALS: usize = 2_000;
const MAX_LENGTH: usize = 12;
/// Unless the user sets it: most trials that run long are runaways.
const TRIAL_STEPS: &str = "1000000";

pub fn generate(
    program: &Program,
    criteria: &[&str],
    mut tests: Vec<Test>,
    reader: &Reader,
    options: &Options,
) -> Result<Report> {
    let (kept, script) = (tests.len(), settings::script(options)?);
    tests.extend(script.clone());
    let fixed = tests.len();
    let mut open = Open {
        needs: demands(program, criteria).iter().map(|own| own.need).collect(),
        seen: FxHashSet::default(),
    };
    open.settle(program, &measure(program, &tests, options)?);
    let start = Test::new(
        "",
        settings::completed(&Values::new(), options)?,
        script.map(|own| own.steps).unwrap_or_default(),
    );
    let mut faults = Faults::new();
    let (found, trials) = explore(program, start, &mut open, &mut faults, options)?;
    tests.extend(found);
    name_tests(&mut tests);
    let chosen = subset::smallest(
        &Analysis::new(program, criteria, &tests, reader, options)?,
        fixed,
        options,
    )
    .tests;
    let chosen = chosen.into_iter().map(|index| match index < kept {
        true => Ok(tests[index].clone()),
        false => with_expectations(program, &tests[index], options),
    });
    let tests: Vec<Test> = chosen.collect::<Result<_>>()?;
    let analysis = Analysis::new(program, criteria, &tests, reader, options)?;
    let mut report = Report::new(criteria, Vec::new());
    report.diagnostics.clone_from(&analysis.measurement.diagnostics);
    report.errors_spare_tests = report.status() != Status::Finding;
    report.diagnostics.iter().for_each(|known| _ = faults.shift_remove(&site(known)));
    report.diagnostics.extend(faults.into_values());
    report.notes.push(format!(
        "tried {} of the functions that take no arguments; what is missed needs a test written in OAL",
        names::count(trials, "sequence")
    ));
    Ok(fill(report, &analysis, criteria, options))
}

/// The errors that trials met, each as the shortest trial met it, by [`site`].
type Faults = IndexMap<String, Diagnostic>;

fn site(fault: &Diagnostic) -> String {
    let place = fault.place.as_ref().map_or_else(|| fault.message.clone(), ToString::to_string);
    format!("{place} {}", fault.code)
}

/// What no test has done yet.
struct Open {
    needs: Vec<Need>,
    seen: FxHashSet<(usize, Evaluation)>,
}

impl Open {
    /// Takes out what was measured, and says whether that was anything. Any new evaluation of a
    /// decision may become half of a pair.
    fn settle(&mut self, program: &Program, measurement: &Measurement) -> bool {
        let before = (self.needs.len(), self.seen.len());
        self.needs.retain(|need| match *need {
            Need::Probe(probe) => measurement.hits[probe] == 0,
            Need::Pair { site, .. } => {
                let all = measurement.evaluations.get(&site).into_iter().flat_map(|all| all.keys());
                self.seen.extend(all.map(|own| (site, own.clone())));
                let outcomes = [false, true].into_iter();
                let outcomes = outcomes.filter(|&own| {
                    measurement.hits[program.sites[site].probe + usize::from(own)] > 0
                });
                self.seen.extend(outcomes.map(|own| (site, vec![Some(own)])));
                true
            }
        });
        before != (self.needs.len(), self.seen.len())
    }
}

/// The tests that added something, and how many were tried. A first call that adds nothing is
/// still built on, as it may only set the scene.
fn explore(
    program: &Program,
    start: Test,
    open: &mut Open,
    faults: &mut Faults,
    options: &Options,
) -> Result<(Vec<Test>, usize)> {
    let mut options = options.clone();
    if !options.settings.flag("max-steps") {
        options.settings.set("max-steps", TRIAL_STEPS);
    }
    let choices = Session::start(program, &start.given, Trace::default(), &options)?.choices();
    let calls: Vec<Call> = choices
        .into_iter()
        .map(|own| own.call)
        .filter(|own| program.schema.entry(own).is_ok())
        .collect();
    let (first, longest) = (start.steps.len(), options.max_length.unwrap_or(MAX_LENGTH));
    let (mut pending, mut found, mut trials) = (VecDeque::from([start]), Vec::new(), 0);
    while let Some(base) = pending.pop_front() {
        for call in calls.iter().filter(|_| base.steps.len() < longest) {
            if trials == MAX_TRIALS || open.needs.is_empty() || options.monitor.stopped().is_some()
            {
                return Ok((found, trials));
            }
            trials += 1;
            let mut test = base.clone();
            test.steps.push(Step { action: call.action.clone(), ..Step::default() });
            test.name =
                test.steps.iter().map(|step| step.action.as_str()).collect::<Vec<_>>().join(", ");
            let measurement = measure(program, std::slice::from_ref(&test), &options)?;
            for own in measurement.diagnostics.iter().filter(|own| own.severity == Severity::Error)
            {
                faults.entry(site(own)).or_insert_with(|| own.clone());
            }
            let run = &measurement.runs[0];
            let gains = run.passed() && open.settle(program, &measurement);
            found.extend(gains.then(|| test.clone()));
            if run.passed()
                && run.ending.refusal().is_none()
                && (gains || base.steps.len() == first)
            {
                pending.push_back(test);
            }
        }
    }
    Ok((found, trials))
}

fn with_expectations(program: &Program, test: &Test, options: &Options) -> Result<Test> {
    let mut session = Session::start(program, &test.given, Trace::default(), options)?;
    let steps =
        test.steps.iter().map(|step| Ok(Step::new(step.call(), &session.step(&step.call())?)));
    Ok(Test::new(&test.name, test.given.clone(), steps.collect::<Result<_>>()?))
}
