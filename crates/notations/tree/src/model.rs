//! The tree as the rest of specwalk sees it.

use std::path::Path;

use specwalk_core::{
    Action, Error, Input, Layout, Machine, Model, Options, Picture, Reader, Report, Requirement,
    Result, Source, Test, Values, Verdict, sheet,
};

use crate::expression::{self, Dialect};
use crate::interpreter::{ACTION, Interpreter};
use crate::plan::{PAIRWISE, Plan, Strengths, T_WISE};
use crate::scan::Span;
use crate::search::Search;
use crate::suite::{self, Writer};
use crate::tree::{Case, Tree};
use crate::{check, measure, picture, project, records, workbook};

impl Tree {
    fn tests_of(&self, cases: &[Case], options: &Options) -> Vec<Test> {
        let mut writer = Writer::new(self, options);
        cases.iter().map(|case| writer.test(&case.row, Some(case), 0)).collect()
    }
}

impl Model for Tree {
    fn sources(&self) -> Vec<Source> {
        self.parts.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Rows
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        check::check(self, invariants, options)
    }

    fn generate(&self, criteria: &[&str], keep: Vec<Test>, options: &Options) -> Result<Report> {
        suite::generate(self, &Plan::new(self, criteria, options)?, keep, options)
    }

    fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        let mut report =
            measure::report(self, &Plan::new(self, criteria, options)?, tests, None, options)?;
        report.diagnostics.splice(0..0, self.parts.warnings.iter().cloned());
        report.diagnostics.extend(check::contradiction(self, options));
        Ok(report)
    }

    fn path(&self, goal: &Source, _after: Option<&Test>, options: &Options) -> Result<Report> {
        let mut search = Search::new(self, options);
        let term = expression::condition(&mut search.formulas, Span::of(goal), Dialect::Tree)?.yes;
        let (mut tests, mut findings) = (Vec::new(), Vec::new());
        let verdict = match search.find(term) {
            Ok(Some(row)) => {
                Interpreter::new(self, options).confirm(&row)?;
                tests.push(Test {
                    name: "path".to_owned(),
                    ..Writer::new(self, options).test(&row, None, 0)
                });
                measure::replay(self, &tests, &mut findings, options)?;
                Verdict::covered("path", 0)
            }
            Ok(None) => Verdict::Infeasible { reason: search.why_not(term) },
            Err(limit) => Verdict::Undecided(limit),
        };
        let mut report = Report { diagnostics: findings, ..Report::new(&["path"], tests) };
        report.add(Requirement::new("path", goal.text().trim(), verdict));
        Ok(report)
    }

    /// With no tests to show, the matrix holds the default suite.
    fn pictures(&self, tests: &[Test], options: &Options) -> Result<Vec<Picture>> {
        let criteria = self.default_criteria(options).unwrap_or(vec![PAIRWISE]);
        let suite =
            tests.is_empty().then(|| self.generate(&criteria, Vec::new(), options)).transpose()?;
        let tests = suite.as_ref().map_or(tests, |suite| &suite.tests);
        Ok(vec![Picture::Matrix(picture::matrix(self, tests, options)?)])
    }

    fn actions(&self) -> Vec<Action> {
        let input = |parameter| {
            let parameter = self.outline.parameter(parameter);
            let values: Vec<&str> =
                parameter.values.iter().map(|class| class.name.as_str()).collect();
            Input { name: parameter.name.clone(), domain: format!("{{{}}}", values.join(", ")) }
        };
        let inputs = self.outline.inputs().map(input).collect();
        vec![Action { name: ACTION.to_owned(), inputs, place: None }]
    }

    fn start(&self, given: &Values, options: &Options) -> Result<Box<dyn Machine + '_>> {
        if let Some(name) = given.keys().next() {
            let message =
                format!("this model has no state, so `{name}` must be an input, not `given`");
            return Err(Error::new("unknown-name", message));
        }
        Ok(Box::new(Interpreter::new(self, options)))
    }

    fn default_criteria(&self, options: &Options) -> Option<Vec<&'static str>> {
        let strength = Strengths::new(self, options).ok()?.overall?;
        (strength != 2).then(|| vec![T_WISE])
    }

    fn own_tests(&self, options: &Options) -> Result<Vec<Test>> {
        Ok(self.tests_of(&self.parts.cases, options))
    }

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        if sheet::is_workbook(path)
            && let Some(cases) = workbook::cases_for(&self.outline, path, reader)?
        {
            return Ok(self.tests_of(&cases, &Options::default()));
        }
        records::read(self, path, reader)
    }

    fn render(&self, format: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        let interpreter = Interpreter::new(self, options);
        let steps =
            report.tests.iter().flat_map(|test| test.steps.iter().map(move |step| (test, step)));
        let steps = steps.filter(|(_, step)| step.expect.accepted);
        let rows = steps.map(|(test, step)| Ok((test, interpreter.read(&step.inputs)?)));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        match format {
            crate::WORKBOOK => workbook::write(self, &rows),
            _ => project::suite(self, &rows).map(String::into_bytes),
        }
    }
}
