//! Definitions as a [`Model`].

use std::path::Path;

use specwalk_core::names::tidy;
use specwalk_core::{
    Action, Input, Layout, Machine, Model, Options, Picture, Reader, Report, Requirement, Result,
    Source, Test, Values, Verdict,
};

use crate::definitions::Definitions;
use crate::interpreter::Run;
use crate::machine::{ACTION, Decider};
use crate::plan::Plan;
use crate::search::{Found, Part, Search};
use crate::{check, cover, generate, pictures, records, tck};

impl Model for Definitions {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn layout(&self) -> Layout {
        Layout::Rows
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        let read = |own: &Source| {
            Ok((own.place(0..own.text().len()), tidy(own.text()), self.scope.claim(own)?))
        };
        Ok(check::check(self, &invariants.iter().map(read).collect::<Result<Vec<_>>>()?, options))
    }

    fn generate(&self, criteria: &[&str], keep: Vec<Test>, options: &Options) -> Result<Report> {
        generate::generate(self, criteria, keep, options)
    }

    fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        cover::report(&mut Plan::new(self, criteria, options), criteria, tests)
    }

    /// Decisions have no state, so what came before makes no difference.
    fn path(&self, goal: &Source, _: Option<&Test>, options: &Options) -> Result<Report> {
        let (claim, text) = (self.scope.claim(goal)?, tidy(goal.text()));
        let mut search = Search::new(self, std::slice::from_ref(&claim), options);
        let part = Part { term: search.encoding.truth(&claim).holds, text: format!("`{text}`") };
        let mut report = Report::new(&["path"], Vec::new());
        let verdict = match search.find(&[part], &|run| claim.eval(run).truth() == Some(true)) {
            Found::Impossible(reason) => Verdict::Infeasible { reason },
            Found::Unknown(limit) => Verdict::Undecided(limit),
            Found::Inputs(inputs) => {
                report.set_tests(vec![self.test(&text, &Run::new(self, inputs))]);
                Verdict::covered(&text, 0)
            }
        };
        report.notes = check::notes(self, matches!(verdict, Verdict::Infeasible { .. }));
        report.add(Requirement::new("path", text, verdict));
        Ok(report)
    }

    fn pictures(&self, _: &[Test], _: &Options) -> Result<Vec<Picture>> {
        Ok(pictures::pictures(self))
    }

    fn actions(&self) -> Vec<Action> {
        let inputs = self.inputs.iter().map(|(name, own)| Input {
            name: name.clone(),
            domain: own.allowed.first().map_or_else(|| own.type_name(), |tests| tests.text.clone()),
        });
        vec![Action { name: ACTION.to_owned(), inputs: inputs.collect(), place: None }]
    }

    fn start(&self, given: &Values, options: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Decider::start(self, given, options)?))
    }

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
            true => tck::read(self, &reader.xml(path)?),
            false => records::read(self, path, reader),
        }
    }
}
