//! The commands, put together from the parts.

use std::collections::HashMap;
use std::sync::OnceLock;

use indexmap::IndexSet;
use rayon::prelude::*;
use specwalk_core::{
    Action, Call, Choice, Diagnostic, Error, Input, Job, Layout, Machine, Model, Options, Picture,
    Report, Result, Source, Test, Values, names,
};

use crate::criteria::{self, COMBINATIONS, FLOWS, Goal, PAIRWISE, RELATIONSHIPS, SCENARIOS};
use crate::inputs::{ACTOR, choices};
use crate::machine::Simulator;
use crate::model::*;
use crate::name::key;
use crate::plan::ScenarioPlan;
use crate::seek::Reach;
use crate::{check, gherkin, picture, typed};

/// Past this, the diagram shows the use cases that the tests meet first.
const MAX_DRAWN: usize = 150;

pub struct UseCases {
    system: System,
    sample: OnceLock<Vec<Choice>>,
}

impl UseCases {
    pub fn new(system: System) -> Self {
        Self { system, sample: OnceLock::new() }
    }

    /// Calls that between them exercise the model, under the finest criteria that it allows.
    fn sample(&self) -> &[Choice] {
        self.sample.get_or_init(|| {
            let ladder: [&[&str]; 3] =
                [&[RELATIONSHIPS, SCENARIOS], &[RELATIONSHIPS, PAIRWISE], &[RELATIONSHIPS]];
            let report = ladder
                .iter()
                .find_map(|c| self.measure(Job::generate(c, &Options::default())).ok());
            let steps =
                report.into_iter().flat_map(|report| report.tests).flat_map(|test| test.steps);
            steps
                .map(|step| Choice { call: step.call(), accepted: true, exercises: step.story })
                .collect()
        })
    }

    /// Adds what every report tells of the model.
    fn describe(&self, mut report: Report) -> Report {
        report.stats = check::stats(&self.system);
        report.diagnostics.splice(..0, self.system.findings.clone());
        let cases = &self.system.cases;
        let is_free = |case: &&UseCase| {
            !case.has_main_scenario
                && case.chosen_groups().any(|(_, g)| g.optional && g.name != "specialization")
        };
        let free: Vec<&String> = cases.iter().filter(is_free).map(|case| &case.name).collect();
        let open: Vec<&String> =
            cases.iter().filter(|case| case.open).map(|case| &case.name).collect();
        if cases.iter().all(|case| !case.described) {
            let note = "a diagram has no flows, so every include is always taken, and each extension is treated as independent of the others";
            report.notes.push(note.to_owned());
        } else if !free.is_empty() {
            let note =
                "have no flow or condition to decide them, so each is treated as independent";
            report.notes.push(format!("some extensions of {} {note}", some(&free)));
        }
        if !open.is_empty() {
            report.notes.push(format!("no actor is known for {}, so tests name none", some(&open)));
        }
        report
    }

    fn add_tables(&self, report: &mut Report) {
        let verdicts: HashMap<&String, &str> = (report.requirements.iter())
            .filter(|requirement| requirement.criterion == COMBINATIONS)
            .map(|requirement| (&requirement.elements[0], requirement.verdict.name()))
            .collect();
        for mut table in
            (0..self.system.cases.len()).filter_map(|id| picture::table(&self.system, id))
        {
            table.columns.push("verdict".to_owned());
            for row in &mut table.rows {
                row.cells.extend(row.element.iter().map(|element| verdicts[element].to_owned()));
            }
            report.tables.push(table);
        }
    }
}

/// The first few of some names.
fn some(all: &[&String]) -> String {
    match all.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => {
            let first: Vec<String> = first.iter().map(|name| format!("`{name}`")).collect();
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names::list(all, "and"),
    }
}

impl Model for UseCases {
    fn sources(&self) -> Vec<Source> {
        self.system.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Story
    }

    fn check(&self, invariants: &[Source], options: &Options) -> Result<Report> {
        if !invariants.is_empty() {
            let message = "use cases keep no state between steps, so they have no invariants";
            return Err(Error::new("option", message));
        }
        let diagnostics = check::defects(&mut Reach::new(&self.system, options));
        Ok(self.describe(Report { diagnostics, ..Report::default() }))
    }

    fn measure(&self, job: Job) -> Result<Report> {
        criteria::check_size(&self.system, job.criteria)?;
        let (mut reach, mut doubts) = (Reach::new(&self.system, job.options), Vec::new());
        let goals = criteria::goals(&mut reach, job.criteria, &mut doubts)?;
        let generates = job.generates;
        let mut report = specwalk_coverage::measure(&mut ScenarioPlan::new(reach, goals), job)?;
        if generates {
            report.tests.par_iter_mut().for_each(|test| gherkin::add_to(test, &self.system));
        }
        report.diagnostics.splice(..0, doubts);
        if report.criteria.contains_key(COMBINATIONS) {
            self.add_tables(&mut report);
        }
        Ok(self.describe(report))
    }

    /// Use cases keep no state, so a path is a suite for one goal.
    fn path(&self, goal: &Source, _after: Option<&Test>, options: &Options) -> Result<Report> {
        let reach = Reach::new(&self.system, options);
        let name = goal.text().trim();
        let goals = vec![match self.system.relation_keys.get(&key(name)) {
            Some(&relation) => Goal::relation(&reach, "path", relation),
            None => {
                let case = self.system.case(name).map_err(|error| {
                    let help = "name a use case, or a relationship such as `A includes B`";
                    let error = Diagnostic { help: error.help.or(Some(help.to_owned())), ..*error };
                    error.at(goal.whole())
                })?;
                Goal::execution(&self.system, "path", case)
            }
        }];
        let job = Job::generate(&["path"], options);
        Ok(self.describe(specwalk_coverage::measure(&mut ScenarioPlan::new(reach, goals), job)?))
    }

    fn pictures(&self, tests: &[Test], _options: &Options) -> Result<Vec<Picture>> {
        let system = &self.system;
        let mut shown: IndexSet<CaseId> = IndexSet::new();
        if system.cases.len() > MAX_DRAWN {
            let mut machine = Simulator::start(system, &Values::new(), Vec::new)?;
            for step in tests.iter().flat_map(|test| &test.steps) {
                if shown.len() < MAX_DRAWN && machine.step(&step.call()).is_ok() {
                    shown.extend(machine.last.executions.iter().map(|execution| execution.case));
                }
            }
        }
        shown.extend(0..system.cases.len());
        shown.truncate(MAX_DRAWN);
        let tables = shown.iter().filter_map(|&id| picture::table(system, id)).map(Picture::Table);
        Ok(std::iter::once(Picture::Graph(picture::diagram(system, &shown)))
            .chain(tables)
            .collect())
    }

    fn actions(&self) -> Vec<Action> {
        let system = &self.system;
        let mut sites = vec![Vec::new(); system.cases.len()];
        system.sites.iter().enumerate().for_each(|(id, site)| sites[site.caller].push(id));
        let action = |(id, case): (CaseId, &UseCase)| {
            let actors =
                system.starters(id).into_iter().map(|actor| system.actors[actor].name.as_str());
            let actors = actors.collect::<Vec<_>>().join(" | ");
            (case.open || !actors.is_empty()).then(|| Action {
                name: case.name.clone(),
                inputs: std::iter::once(Input { name: ACTOR.to_owned(), domain: actors })
                    .chain(choices(system, id, &sites))
                    .collect(),
                place: Some(case.place.clone()),
            })
        };
        system.cases.iter().enumerate().filter_map(action).collect()
    }

    fn read_call(&self, text: &str) -> Option<Result<Call>> {
        Some(typed::call(&self.system, text))
    }

    fn start(&self, given: &Values, _options: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Simulator::start(&self.system, given, || self.sample().to_vec())?))
    }

    fn default_criteria(&self, _options: &Options) -> Option<Vec<&'static str>> {
        let too_many = criteria::check_size(&self.system, &[COMBINATIONS]).is_err();
        too_many.then(|| vec![RELATIONSHIPS, PAIRWISE, FLOWS])
    }
}
