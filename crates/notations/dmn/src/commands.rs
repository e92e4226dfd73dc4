//! The commands, put together from the parts.

use std::path::Path;
use std::sync::OnceLock;

use specwalk_core::names::{self, tidy};
use specwalk_core::{
    Action, Choice, Diagnostic, Input, Job, Layout, Machine, Model, Options, Picture, Reader,
    Report, Requirement, Result, Shapes, Source, Test, Values, has_extension,
};
use specwalk_coverage as coverage;
use specwalk_coverage::faults::FAULTS;

use crate::faults::{self, FaultSeeker, FaultyDecisions};
use crate::interpreter::Run;
use crate::machine::{ACTION, Simulator};
use crate::model::Definitions;
use crate::plan::RulePlan;
use crate::search::{Found, Part, Search};
use crate::steer::Target;
use crate::syntax::{self, Files, Scope};
use crate::{check, picture, records, tck};

pub struct Decisions {
    definitions: Definitions,
    scope: Scope,
    /// The calls that a simulation offers, once they have been generated.
    sample: OnceLock<Vec<Choice>>,
}

impl Decisions {
    pub fn read(files: &Files, options: &Options) -> Result<Self> {
        let (definitions, scope) = syntax::read(files, options)?;
        Ok(Self { definitions, scope, sample: OnceLock::new() })
    }

    fn measure_with_faults(&self, plan: &mut RulePlan, job: Job) -> Result<Report> {
        faults::check_size(&self.definitions)?;
        let options = job.options;
        let limit = match FaultyDecisions::new(&self.definitions, &options.monitor) {
            Ok(faulty) => {
                let seeker = FaultSeeker { faulty: &faulty, options };
                let report = coverage::measure_with_faults(plan, &faulty, &seeker, job);
                if options.monitor.stopped().is_some() {
                    faulty.drop_in_background();
                }
                return report;
            }
            Err(limit) => limit.to_string(),
        };
        let criteria: Vec<&str> = job.criteria.iter().copied().filter(|&c| c != FAULTS).collect();
        let mut report = coverage::measure(plan, Job { criteria: &criteria, ..job })?;
        let unmeasured = Diagnostic::undecided("stopped", format!("`{FAULTS}` was not measured"));
        report.diagnostics.push(unmeasured.help(limit));
        Ok(report)
    }

    fn sample(&self, options: &Options) -> Vec<Choice> {
        let suite = self.measure(Job::generate(&["rows", "boundaries"], options));
        let steps = suite.into_iter().flat_map(|suite| suite.tests).flat_map(|test| test.steps);
        steps
            .map(|step| Choice { call: step.call(), accepted: true, exercises: step.story })
            .collect()
    }
}

impl Model for Decisions {
    fn sources(&self) -> Vec<Source> {
        self.definitions.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Rows
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        let read = |invariant: &Source| {
            Ok((invariant.whole(), tidy(invariant.text()), syntax::claim(invariant, &self.scope)?))
        };
        let invariants = invariants.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(check::check(&self.definitions, &invariants, options))
    }

    fn measure(&self, job: Job) -> Result<Report> {
        let (definitions, generates) = (&self.definitions, job.generates);
        let (mut plan, criteria, options) =
            (RulePlan::new(definitions, &job), job.criteria, job.options);
        let mut report = if criteria.contains(&FAULTS) {
            self.measure_with_faults(&mut plan, job)?
        } else {
            coverage::measure(&mut plan, job)?
        };
        if self.default_criteria(options).is_some_and(|default| default == criteria) {
            report.notes.push(format!(
                "the default leaves out `{FAULTS}` for a model of more than {} values, names and operators, or with a very long entry; `--criterion rows,{FAULTS}` gives a stronger suite, and takes longer",
                names::thousands(faults::MAX_DEFAULT_SIZE as u128)
            ));
        }
        for test in report.tests.iter_mut().filter(|test| generates && test.data.is_empty()) {
            test.data = definitions.data(Vec::new());
        }
        report.stats = check::stats(definitions);
        report.notes.extend(check::notes(definitions, report.summary.tally.infeasible > 0));
        report.diagnostics.splice(..0, definitions.warnings.clone());
        Ok(report)
    }

    fn default_criteria(&self, _: &Options) -> Option<Vec<&'static str>> {
        (!faults::suits_default(&self.definitions)).then(|| vec!["rows"])
    }

    /// Decisions have no state, so what came before makes no difference.
    fn path(&self, goal: &Source, _: Option<&Test>, options: &Options) -> Result<Report> {
        let (claim, text) = (syntax::claim(goal, &self.scope)?, tidy(goal.text()));
        let definitions = &self.definitions;
        let mut search = Search::new(definitions, std::slice::from_ref(&claim), options);
        let part = Part { term: search.encoding.truth(&claim).holds, text: format!("`{text}`") };
        let found = match search.find(&[part], &Target::making(claim.clone()), &|run| {
            claim.eval(run).truth() == Some(true)
        }) {
            Found::Impossible(reason) => coverage::Path::Impossible { reason },
            Found::Unknown(limit) => coverage::Path::OutOfBudget(limit),
            Found::Inputs(inputs) => {
                let test = definitions.test(&text, &Run::new(definitions, inputs));
                coverage::Path::Found { test: Box::new(test), confirmed: true }
            }
        };
        let report = coverage::path(Requirement::open("path", text, Vec::new()), found)?;
        Ok(Report {
            notes: check::notes(definitions, report.summary.tally.infeasible > 0),
            ..report
        })
    }

    fn pictures(&self, _: &[Test], _: &Options) -> Result<Vec<Picture>> {
        Ok(picture::pictures(&self.definitions))
    }

    fn actions(&self) -> Vec<Action> {
        let inputs = self.definitions.shown_inputs().map(|(_, name, input)| Input {
            name: name.clone(),
            domain: (input.domain.allowed.first())
                .map_or_else(|| input.domain.name(), |tests| tests.text.clone()),
        });
        vec![Action { name: ACTION.to_owned(), inputs: inputs.collect(), place: None }]
    }

    fn start(&self, given: &Values, options: &Options) -> Result<Box<dyn Machine + '_>> {
        let options = options.clone();
        let sample = move || self.sample.get_or_init(|| self.sample(&options)).clone();
        Ok(Box::new(Simulator::start(&self.definitions, given, sample)?))
    }

    fn shapes(&self) -> &Shapes {
        &self.definitions.shapes
    }

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        match has_extension(path, "xml") {
            true => tck::read(&self.definitions, &reader.xml(path)?),
            false => records::read(&self.definitions, path, reader),
        }
    }
}
