//! A specification as a [`Model`].

use specwalk_core::{
    Action, Error, Input, Job, Layout, Machine, Model, Options, Picture, Reader, Report,
    Requirement, Result, Source, Test, Values,
};
use specwalk_coverage::Path;

use crate::expr::Expr;
use crate::goal::Goal;
use crate::interpreter::{ACTION, Interpreter};
use crate::model::{Claim, Spec};
use crate::reach::{Prover, Reach, Search};
use crate::seek::Goals;
use crate::{ANY_STATE, SEQUENCES, check, picture, plan, traces, typing};

impl Spec {
    fn reach<'a>(&'a self, options: &'a Options) -> Result<Reach<'a>> {
        match (options.settings.flag(ANY_STATE), options.settings.flag(SEQUENCES)) {
            (true, true) => Err(Error::new(
                "option",
                "`--sequences` runs from the initial state, so it cannot go with `--any-state`",
            )),
            (true, false) => Ok(Reach::any_state(self, options)),
            (false, _) => Ok(Reach::from(self, self.initial.clone(), options)),
        }
    }

    fn invariants_with(&self, more: &[Source]) -> Result<Vec<Claim>> {
        let more = more.iter().map(|source| typing::claim(self, source));
        self.invariants.iter().cloned().map(Ok).chain(more).collect()
    }
}

impl Model for Spec {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn layout(&self) -> Layout {
        Layout::Rows
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        let invariants = self.invariants_with(invariants)?;
        check::unusable(self, options)
            .map_or_else(|| Ok(check::check(&self.reach(options)?, &invariants).0), Ok)
    }

    fn measure(&self, job: Job) -> Result<Report> {
        let options = job.options;
        check::unusable(self, options).map_or_else(|| plan::measure(&self.reach(options)?, job), Ok)
    }

    fn path(&self, goal: &Source, after: Option<&Test>, options: &Options) -> Result<Report> {
        let claim = typing::claim(self, goal)?;
        if let Some(report) = check::unusable(self, options) {
            return Ok(report);
        }
        let mut machine =
            Interpreter::start(self, after.map_or(&Values::new(), |test| &test.given))?;
        for step in after.iter().flat_map(|test| &test.steps) {
            machine.make(step)?;
        }
        let mut test = Box::new(Test::new(&claim.text, machine.state(), Vec::new()));
        let requirement = Requirement::open("path", claim.text, Vec::new());
        let condition = Expr::and([claim.condition.divides_by_zero().negated(), claim.condition]);
        if !claim.two_state && condition.holds(&machine.state, &machine.state) {
            return specwalk_coverage::path(requirement, Path::Found { test, confirmed: true });
        }
        let reach = Reach::from(self, machine.state.clone(), options);
        let goal = Goal::of(&condition, claim.two_state);
        let slice = reach.slice(goal.reads());
        let (mut prover, mut notes) = (Prover::new(&reach, &slice), Vec::new());
        let found = match prover.nearest(&goal) {
            Search::Impossible => Path::Impossible { reason: prover.explain(&goal).text },
            Search::Unknown(limit) => Path::OutOfBudget(limit),
            Search::Found(vector) => {
                test.steps = check::steps(&reach, &vector);
                notes.extend((!vector.best).then(|| "a shorter run may exist".to_owned()));
                let runs = test.steps.iter().all(|step| machine.make(step).is_ok());
                let ends = machine.previous.is_some_and(|old| goal.holds(&old, &machine.state));
                Path::Found { test, confirmed: runs && ends }
            }
        };
        Ok(Report { notes, ..specwalk_coverage::path(requirement, found)? })
    }

    fn pictures(&self, _: &[Test], _: &Options) -> Result<Vec<Picture>> {
        Ok(picture::pictures(self))
    }

    fn actions(&self) -> Vec<Action> {
        let input = |&id: &usize| Input {
            name: self.name(id).to_owned(),
            domain: self.domain(id).to_string(),
        };
        vec![Action {
            name: ACTION.to_owned(),
            inputs: self.inputs.iter().map(input).collect(),
            ..Action::default()
        }]
    }

    fn start(&self, given: &Values, _: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Interpreter::start(self, given)?))
    }

    fn read_tests(&self, path: &std::path::Path, reader: &Reader) -> Result<Vec<Test>> {
        traces::read(self, path, reader)
    }

    /// Does the report's work again, with solvers that write their queries down.
    fn render(&self, _: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        if !self.fatal.is_empty() {
            return Ok(Vec::new());
        }
        let mut reach = self.reach(options)?;
        reach.recording = true;
        let criteria: Vec<&str> = report.criteria.keys().map(String::as_str).collect();
        if !criteria.is_empty() {
            let found = check::for_suite(&reach);
            return Ok(
                (found.smtlib + &Goals::seek(&reach, &criteria, &found.defects).smtlib).into()
            );
        }
        let listed = report.tables.iter().filter(|table| table.title == check::INVARIANTS);
        let added = listed.flat_map(|table| &table.rows).skip(self.invariants.len());
        let added: Vec<Source> =
            added.map(|row| Source::new("--invariant", &row.cells[1])).collect();
        Ok(check::check(&reach, &self.invariants_with(&added)?).1.into_bytes())
    }
}
