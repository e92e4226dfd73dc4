//! The graph as the rest of specwalk sees it.

use std::path::Path;

use indexmap::IndexMap;
use specwalk_core::{
    Action, Call, Input, Layout, Machine, Model, Options, Picture, Reader, Report, Result, Source,
    Test, Values,
};

use crate::coverage::coverage;
use crate::criteria::{EDGES, TAGS, VERTICES};
use crate::graph::{Graph, ID};
use crate::walk::Walk;
use crate::{check, offline, picture};

impl Model for Graph {
    fn sources(&self) -> Vec<Source> {
        self.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Named
    }

    fn demands_refusals(&self) -> bool {
        false
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        check::check(self, invariants, options)
    }

    fn generate(&self, criteria: &[&str], keep: Vec<Test>, options: &Options) -> Result<Report> {
        coverage(self, criteria, keep, true, options)
    }

    fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        coverage(self, criteria, tests, false, options)
    }

    fn path(&self, goal: &Source, after: Option<&Test>, options: &Options) -> Result<Report> {
        check::path(self, goal, after, options)
    }

    fn pictures(&self, tests: &[Test], options: &Options) -> Result<Vec<Picture>> {
        Ok(vec![picture::picture(self, tests, options)])
    }

    fn actions(&self) -> Vec<Action> {
        let mut actions = IndexMap::new();
        for own in self.elements.iter().filter(|own| own.blocker.is_none()) {
            actions.entry(&own.action).or_insert_with(|| {
                let id =
                    own.needs_id.then(|| Input { name: ID.to_owned(), domain: "text".to_owned() });
                Action {
                    name: own.action.clone(),
                    inputs: id.into_iter().collect(),
                    place: Some(own.place.clone()),
                }
            });
        }
        actions.into_values().collect()
    }

    /// A name without its model's will do where only one element that has it can follow.
    fn read_call(&self, text: &str) -> Option<Result<Call>> {
        let is_name = self.elements.iter().any(|own| own.name == text && own.action != text);
        (is_name && !text.is_empty()).then(|| Ok(Call::new(text, Values::new())))
    }

    fn start(&self, given: &Values, _: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Walk::given(self, given)?))
    }

    fn default_criteria(&self, _: &Options) -> Option<Vec<&'static str>> {
        let mut tags = self
            .models
            .iter()
            .map(|own| &own.tags)
            .chain(self.elements.iter().map(|own| &own.tags));
        tags.any(|tags| !tags.is_empty()).then(|| vec![EDGES, VERTICES, TAGS])
    }

    fn own_tests(&self, _: &Options) -> Result<Vec<Test>> {
        Ok(offline::predefined(self))
    }

    fn read_tests(&self, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(vec![offline::read(self, &reader.text(path)?, &name)?])
    }

    fn render(&self, format: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        offline::write(self, format, &report.tests, options).map(String::into_bytes)
    }
}
