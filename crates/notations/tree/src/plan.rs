//! A tree's part in `generate` and `cover`.
//!
//! Tuples are too many to be goals. So replay only collects the rows that count, and `tuples` judges
//! the requirements from them.

use std::collections::HashSet;

use specwalk_core::{
    Diagnostic, GoalId, Job, Options, Outcome, Report, Requirement, Result, Test, names,
};
use specwalk_coverage::{Aim, Answer, Judge, Plan, Replay, Suite};
use specwalk_covering::{Row, picks};
use specwalk_logic::Term;

use crate::arrays::{self, Rows};
use crate::boundaries::Boundaries;
use crate::check;
use crate::combinations::{self, Combinations};
use crate::criteria::Criteria;
use crate::inputs::Inputs;
use crate::interpreter::{Interpreter, Judgement};
use crate::lane::Lane;
use crate::leftovers::{self, Goal};
use crate::model::{Case, Tree};
use crate::seek::Seeker;
use crate::suite::Writer;
use crate::tuning::{MAX_LISTED, MAX_SUITE_CELLS};
use crate::tuples::{Measure, Played};
use crate::walk::Walk;

pub fn measure(tree: &Tree, job: Job) -> Result<Report> {
    let (options, criteria) = (job.options, Criteria::new(tree, job.criteria, job.options)?);
    let (mut findings, mut cases) = (tree.parts.warnings.clone(), Vec::new());
    let generates = job.generates;
    if generates {
        findings.extend(check::blockers(tree, options));
        cases = check::usable_cases(tree, &mut findings, options);
    }
    let all = criteria.all_combinations.then(|| combinations::all(tree, options)).transpose()?;
    let (names, kept) = (criteria.names(), job.tests.len());
    let (interpreter, all) = (Interpreter::new(tree, options), all.unwrap_or_default());
    let boundaries = criteria.boundaries.then(|| Boundaries::new(tree, options)).transpose()?;
    let (played, unchecked) = Default::default();
    let mut plan = TreePlan {
        tree,
        options,
        criteria,
        all,
        boundaries,
        cases,
        kept,
        interpreter,
        played,
        unchecked,
    };
    let mut report = specwalk_coverage::measure(&mut plan, Job { criteria: &names, ..job })?;

    report.diagnostics.splice(0..0, findings);
    if !generates {
        report.diagnostics.extend(check::contradiction(tree, options));
    }
    if plan.all.only_allowed {
        report.notes.push("the combinations that are ruled out are too many to count".to_owned());
    }
    if report.requirements.len() < report.summary.tally.requirements {
        let limit = names::thousands(MAX_LISTED as u128);
        report.notes.push(format!(
            "the requirements are too many to list: all are counted, and up to {limit} that are not covered are listed"
        ));
    }
    Ok(Report { stats: check::stats(tree), ..report })
}

struct TreePlan<'a> {
    tree: &'a Tree,
    options: &'a Options,
    criteria: Criteria,
    /// Empty unless all combinations are asked for.
    all: Combinations,
    boundaries: Option<Boundaries<'a>>,
    cases: Vec<&'a Case>,
    /// How many tests the job came with.
    kept: usize,
    /// Steps share no state, so this one makes them all, and keeps what its oracle has learnt.
    interpreter: Interpreter<'a>,
    played: Vec<Played>,
    /// The results that the last step expects, and that depend on an input which it lacks.
    unchecked: Vec<String>,
}

impl<'a> Plan for TreePlan<'a> {
    type Run = Interpreter<'a>;

    fn start(&mut self, _: &Test, _: &mut Replay) -> Result<Option<Self::Run>> {
        Ok(Some(Interpreter::new(self.tree, self.options)))
    }

    fn step(
        &mut self,
        _: &mut Self::Run,
        test: &Test,
        index: usize,
    ) -> Result<(Outcome, Option<Diagnostic>)> {
        self.unchecked.clear();
        let (outcome, finding) = test.replay_step(index, &mut self.interpreter)?;
        if finding.is_none() || !outcome.accepted {
            return Ok((outcome, finding));
        }
        let mut test = test.clone();
        let expected = &mut test.steps[index].expect.values;
        self.unchecked
            .extend(expected.keys().filter(|name| self.interpreter.leaves_open(name)).cloned());
        expected.retain(|name, _| !self.unchecked.contains(name));
        test.replay_step(index, &mut self.interpreter)
    }

    fn observe(&mut self, _: &mut Self::Run, test: &Test, outcome: &Outcome, replay: &mut Replay) {
        if !outcome.accepted {
            return;
        }
        let (outline, inputs, moment) =
            (&self.tree.outline, &self.interpreter.inputs, replay.now());
        let row = &inputs.row;
        let mut warn = |code, what: String, help: String| {
            let warning = Diagnostic::warning(code, format!("`{}` {what}", test.name));
            replay.report(warning.at(test.place_of(moment.step).cloned()).help(help));
        };
        let Some(lane) = Lane::of(outline, row) else {
            let what = format!("has several faults: {}", outline.show(outline.faults(row)));
            let help = "one may hide another, so the test counts for nothing";
            return warn("several-faults", what, help.to_owned());
        };
        if let Some(open) = outline.inputs().find(|&p| inputs.is_open(outline, p)) {
            let mut help = "it counts for the values that it has".to_owned();
            if !self.unchecked.is_empty() {
                help += &format!(", but {} cannot be checked", names::list(&self.unchecked, "and"));
            }
            let name = &outline.parameter(open).name;
            warn("partial-test", format!("has no value for `{name}`"), help);
        }
        self.played.push(Played { moment, lane, inputs: inputs.clone() });
    }

    fn suite(&mut self, _: &[Aim], _: &Replay) -> Result<Suite> {
        let outline = &self.tree.outline;
        let given: Vec<Inputs> = self.played.iter().map(|played| played.inputs.clone()).collect();
        self.cases.retain(|case| !given.iter().any(|test| test.hold(outline, &case.inputs)));
        let mut found = if self.criteria.all_combinations {
            self.allowed_combinations(given.iter().map(|test| &test.row).collect())
        } else {
            self.arrays(given.clone())?
        };
        if outline.has_ranges() && self.options.monitor.stopped().is_none() {
            self.add_leftovers(&given, &mut found);
        }
        if found.rows.len() * self.tree.outline.parameters.len() > MAX_SUITE_CELLS {
            let (rows, limit) =
                (names::count(found.rows.len(), "test"), names::count(MAX_SUITE_CELLS, "value"));
            let message = format!("this needs {rows}, and a suite may hold at most {limit}");
            return Err(Diagnostic::error("limit", message).help("lower the strength").into());
        }
        let (mut writer, mut tests) = (Writer::new(self.tree, self.options), Vec::new());
        let grace = self.options.monitor.grace();
        for (index, (seed, inputs)) in (self.kept..).zip(found.rows) {
            if grace.ended().is_some() {
                break;
            }
            let mut test = writer.test(&inputs, seed.map(|seed| self.cases[seed]), index);
            if self.criteria.all_combinations {
                let cases = self.cases.iter().filter(|case| inputs.hold(outline, &case.inputs));
                test.tags.extend(cases.map(|case| case.name.clone()));
            }
            tests.push(test);
        }
        let stopped = self.options.monitor.stopped();
        let (lower_bound, limit) =
            (found.lower_bound.filter(|_| stopped.is_none()), found.undecided.or(stopped));
        Ok(Suite { tests, lower_bound, limit, ..Suite::default() })
    }

    fn judge_more(&mut self, judge: &mut Judge) -> Result<()> {
        let measure = Measure { tree: self.tree, options: self.options, judge, lists_all: true };
        measure.all(&self.criteria, &self.all.rows, &self.played);
        if let Some(boundaries) = &mut self.boundaries {
            boundaries.judge(judge, &self.played);
        }
        Ok(())
    }

    fn requirements(&mut self) -> Vec<Requirement> {
        Vec::new()
    }

    fn seek(&mut self, _: GoalId) -> Answer {
        unreachable!("there are no goals")
    }

    fn reason(&mut self, _: GoalId) -> String {
        unreachable!("there are no goals")
    }
}

impl TreePlan<'_> {
    /// The cases, completed, and the covering arrays.
    fn arrays(&mut self, mut given: Vec<Inputs>) -> Result<Rows> {
        // An array has only the points of a range, so a case with other numbers is completed here.
        let (mut seeds, mut seeded, mut completed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Case { inputs, .. }) in self.cases.iter().enumerate() {
            let (completer, picks) = (self.interpreter.completer(&inputs.row), picks(&inputs.row));
            if completer.ask_oracle(&picks, &inputs.numbers) == specwalk_covering::Answer::Yes {
                seeds.push(inputs.clone());
                seeded.push(index);
            } else if let Some(whole) = completer.complete(&picks, &inputs.numbers) {
                given.push(whole.clone());
                completed.push((Some(index), whole));
            }
        }
        let mut found = arrays::rows(self.tree, &self.criteria, &given, &seeds, self.options)?;
        found.rows.iter_mut().for_each(|(case, _)| *case = case.map(|seed| seeded[seed]));
        found.rows.extend(completed);
        found.rows.sort_by_key(|(case, _)| case.unwrap_or(usize::MAX));
        Ok(found)
    }

    fn allowed_combinations(&mut self, given: HashSet<&Row>) -> Rows {
        let mut found = Rows::default();
        for row in self.all.rows.iter().filter(|row| !given.contains(row)) {
            if self.options.monitor.stopped().is_some() {
                break;
            }
            let mut inputs = Inputs::from(row.clone());
            match self.interpreter.judge(&inputs) {
                Judgement::Allowed if self.tree.outline.has_ranges() => {
                    let whole =
                        self.interpreter.completer(row).complete(&picks(row), &inputs.numbers);
                    inputs = whole.unwrap_or(inputs);
                    found.rows.push((None, inputs));
                }
                Judgement::Allowed => found.rows.push((None, inputs)),
                Judgement::Forbidden(_) => {}
                Judgement::Unknown(limit) => found.undecided = Some(limit),
            }
        }
        Rows { lower_bound: Some(found.rows.len()), ..found }
    }

    /// Adds tests for the tuples and boundaries that need other numbers than these have.
    fn add_leftovers(&mut self, given: &[Inputs], found: &mut Rows) {
        let outline = &self.tree.outline;
        let tests = || given.iter().chain(found.rows.iter().map(|(_, inputs)| inputs));
        let mut own_seeker = None;
        let (seeker, unmet) = match &mut self.boundaries {
            Some(boundaries) => {
                let unmet = boundaries.unmet(tests());
                (&mut boundaries.seeker, unmet)
            }
            None => (own_seeker.insert(Seeker::new(self.tree, self.options)), Vec::new()),
        };
        let boundary = |[condition, faults]: [Term; 2]| Goal { picks: vec![], condition, faults };
        let mut goals: Vec<Goal> = unmet.into_iter().map(boundary).collect();
        let grace = self.options.monitor.grace();
        let lanes: Vec<_> = tests().map(|test| (Lane::of(outline, &test.row), &test.row)).collect();
        for lane in Lane::all(outline) {
            let in_lane = lanes.iter().filter(|(of, _)| *of == Some(lane));
            let rows: Vec<&Row> = in_lane.map(|&(_, row)| row).collect();
            let faults = seeker.no_fault_but(lane.0.map(|fault| fault.0).as_slice());
            for tuples in &self.criteria.tuples {
                let sets = tuples.sets_in(lane, outline, self.criteria.combine_faults);
                let walk = Walk { outline, sets: &sets, lane, rows: &rows, visits_held: false };
                walk.run(&grace, |tuple, _| {
                    goals.push(Goal { picks: tuple.to_vec(), condition: Term::TRUE, faults });
                });
            }
        }
        let (more, undecided) = leftovers::tests(seeker, goals);
        found.rows.extend(more.into_iter().map(|inputs| (None, inputs)));
        found.undecided = found.undecided.take().or(undecided);
    }
}
