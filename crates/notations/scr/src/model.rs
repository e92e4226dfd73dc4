//! A specification as a [`Model`].

use std::path::Path;

use specwalk_core::{
    Action, Error, Input, Layout, Machine, Model, Options, Picture, Reader, Report, Requirement,
    Result, Source, Test, Values, Verdict,
};

use crate::expr::Expr;
use crate::goal::Goal;
use crate::machine::{ACTION, Interpreter};
use crate::plan::Plan;
use crate::reach::{Prover, Reach, Search};
use crate::spec::{Claim, Spec};
use crate::{ANY_STATE, SEQUENCES, check, cover, generate, pictures, traces, typing};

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

    fn generate(&self, criteria: &[&str], keep: Vec<Test>, options: &Options) -> Result<Report> {
        let suite =
            || generate::generate(&Plan::solve(&self.reach(options)?, criteria), criteria, keep);
        check::unusable(self, options).map_or_else(suite, Ok)
    }

    fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        let measure =
            || cover::report(&Plan::solve(&self.reach(options)?, criteria), criteria, tests);
        check::unusable(self, options).map_or_else(measure, Ok)
    }

    fn path(&self, goal: &Source, after: Option<&Test>, options: &Options) -> Result<Report> {
        let claim = typing::claim(self, goal)?;
        if let Some(report) = check::unusable(self, options) {
            return Ok(report);
        }
        let mut machine =
            Interpreter::start(self, after.map_or(&Values::new(), |test| &test.given))?;
        for step in after.iter().flat_map(|test| &test.steps) {
            machine.step(&step.call())?;
        }
        let mut report = Report::new(&["path"], Vec::new());
        let mut test = Test::new(&claim.text, machine.state(), Vec::new());
        let wanted = Expr::and([claim.condition.divides_by_zero().negated(), claim.condition]);
        let verdict = if !claim.two_state && wanted.holds(&machine.state, &machine.state) {
            Verdict::Covered { test: test.name.clone(), step: 0 }
        } else {
            let reach = Reach::from(self, machine.state, options);
            let goal = Goal::of(&wanted, claim.two_state);
            let slice = reach.slice(goal.reads());
            let mut prover = Prover::new(&reach, &slice);
            match prover.nearest(&goal) {
                Search::Impossible => Verdict::Infeasible { reason: prover.explain(&goal).text },
                Search::Unknown(limit) => Verdict::Undecided(limit),
                Search::Found(vector) => {
                    test.steps = check::steps(&reach, &vector);
                    report
                        .notes
                        .extend((!vector.best).then(|| "a shorter run may exist".to_owned()));
                    Verdict::covered(&test.name, test.steps.len() - 1)
                }
            }
        };
        if matches!(verdict, Verdict::Covered { .. }) {
            report.set_tests(vec![test]);
        }
        report.add(Requirement::new("path", claim.text, verdict));
        Ok(report)
    }

    fn pictures(&self, _: &[Test], _: &Options) -> Result<Vec<Picture>> {
        Ok(pictures::pictures(self))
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

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        traces::read(self, path, reader)
    }

    /// Does the report's work again, with solvers that write their queries down.
    fn render(&self, _: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        if !self.fatal.is_empty() {
            return Ok(Vec::new());
        }
        let reach = self.reach(options)?.recording(true);
        let criteria: Vec<&str> = report.criteria.keys().map(String::as_str).collect();
        if !criteria.is_empty() {
            return Ok(Plan::solve(&reach, &criteria).smtlib.into_bytes());
        }
        let listed = report.tables.iter().filter(|table| table.title == check::INVARIANTS);
        let added = listed.flat_map(|table| &table.rows).skip(self.invariants.len());
        let added: Vec<Source> =
            added.map(|row| Source::new("--invariant", &row.cells[1])).collect();
        Ok(check::check(&reach, &self.invariants_with(&added)?).1.into_bytes())
    }
}
