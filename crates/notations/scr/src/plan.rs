//! A job as the coverage layer sees it.

use std::collections::HashSet;

use specwalk_core::{
    Diagnostic, GoalId, Job, Limit, Outcome, Report, Requirement, Result, Test, names,
};
use specwalk_coverage::faults::FAULTS;
use specwalk_coverage::{Aim, Answer, Plan, Replay, Suite};

use crate::check::Findings;
use crate::criteria::{CRITERIA, MAX_PATHS};
use crate::faults::{self, FaultSeeker, FaultyTables, Size};
use crate::interpreter::Interpreter;
use crate::reach::Reach;
use crate::seek::{Goals, Solved, Tracker};
use crate::{check, suite};

/// A finding's code, with its line and column.
type DefectKey = (String, Option<(u32, u32)>);

fn key(finding: &Diagnostic) -> DefectKey {
    (finding.code.clone(), finding.place.as_ref().map(|place| (place.line, place.column)))
}

struct TablePlan<'a> {
    reach: &'a Reach<'a>,
    goals: Goals<'a>,
    tracker: Tracker,
    /// The goals that the last step was the first to meet.
    met: Vec<GoalId>,
    /// If `faults` is among the criteria.
    faulty: Option<&'a FaultyTables<'a>>,
    /// Whether the test that is being replayed may start where it does.
    counts: bool,
    /// Whether it may start where no run does, so that what it breaks is no defect of the model's.
    is_hypothetical: bool,
    /// The defects that the report has already.
    reported: HashSet<DefectKey>,
}

pub fn measure(reach: &Reach, job: Job) -> Result<Report> {
    measure_with(reach, check::for_suite(reach), job)
}

/// `found` is what is wrong with the model itself.
pub fn measure_with(reach: &Reach, found: Findings, job: Job) -> Result<Report> {
    let without_faults: Vec<&str> = job.criteria.iter().copied().filter(|&c| c != FAULTS).collect();
    let obstacle = obstacle_to_faults(reach, job.criteria, &found)?;
    let job = if obstacle.is_some() { Job { criteria: &without_faults, ..job } } else { job };
    let faulty = job.criteria.contains(&FAULTS).then(|| FaultyTables::new(reach, &found.defects));
    let goals = Goals::seek(reach, job.criteria, &found.defects);
    let (tracker, reported) = (goals.nothing_met(), found.diagnostics.iter().map(key).collect());
    let mut plan = TablePlan {
        reach,
        goals,
        tracker,
        met: Vec::new(),
        faulty: faulty.as_ref(),
        counts: true,
        is_hypothetical: false,
        reported,
    };
    let has_doubt = |r: &&Requirement| r.ways.iter().flatten().any(|&g| plan.doubt(g).is_some());
    let unproved = plan.goals.requirements.iter().filter(has_doubt).count();

    let mut report = match &faulty {
        Some(faulty) => {
            specwalk_coverage::measure_with_faults(&mut plan, faulty, &FaultSeeker(faulty), job)?
        }
        None => specwalk_coverage::measure(&mut plan, job)?,
    };
    report.stats = check::stats(reach);
    let mut notes = check::notes(reach);
    notes.extend(obstacle.map(|why| format!("`{FAULTS}` is left out, since {why}")));
    if plan.goals.thinned {
        notes.push(format!(
            "a row with over {MAX_PATHS} paths gets each alternative, but not each combination"
        ));
    }
    if unproved > 0 {
        report.stats.insert("unproved_extremes".to_owned(), unproved.into());
        notes.push(format!(
            "for {}, the vector is the most extreme that a run was found to, but a more extreme \
             step was not ruled out; narrower ranges or `--any-state` settle that",
            names::count(unproved, "requirement")
        ));
    }
    report.notes.splice(0..0, notes);
    report.diagnostics.splice(0..0, found.diagnostics);
    Ok(report)
}

/// Why `faults`, if it is among the criteria, is left out.
fn obstacle_to_faults(
    reach: &Reach,
    criteria: &[&str],
    found: &Findings,
) -> Result<Option<&'static str>> {
    if !criteria.contains(&FAULTS) {
        return Ok(None);
    }
    let is_default = CRITERIA.iter().all(|c| c.default == criteria.contains(&c.name));
    Ok(match faults::size(reach.spec) {
        _ if !found.defects.is_empty() && !reach.is_any_state() => {
            Some("the tables have a defect of their own")
        }
        Size::Large if is_default => {
            Some("the tables are large and deep; `--criterion faults` asks for it")
        }
        Size::TooLarge if is_default => Some("the tables are too large for it"),
        Size::TooLarge => {
            let error = Diagnostic::error("limit", "the tables are too large for `faults`");
            return Err(error.help("split the largest, or name other criteria").into());
        }
        Size::Usual | Size::Large => None,
    })
}

impl TablePlan<'_> {
    /// A defect is reported once: with a shortest run if the search found one, and otherwise with
    /// the first test that shows it.
    fn news(
        &mut self,
        mut findings: Vec<Diagnostic>,
        moment: impl Fn() -> String,
    ) -> Vec<Diagnostic> {
        findings.retain(|finding| !self.is_hypothetical && self.reported.insert(key(finding)));
        findings.iter_mut().for_each(|finding| finding.message += &format!(", {}", moment()));
        findings
    }
}

impl<'a> Plan for TablePlan<'a> {
    type Run = Interpreter<'a>;

    fn requirements(&mut self) -> Vec<Requirement> {
        std::mem::take(&mut self.goals.requirements)
    }

    fn start(&mut self, test: &Test, replay: &mut Replay) -> Result<Option<Self::Run>> {
        let mut run = Interpreter::start(self.reach.spec, &test.given)?;
        run.is_terse = true;
        self.counts = !self.reach.excludes(&run.state);
        if !self.counts {
            let name = &test.name;
            let message =
                format!("`{name}` starts in a state that no run reaches, so it covers nothing");
            let warning =
                Diagnostic::warning("unreachable-start", message).at(test.place_of(0).cloned());
            replay.report(warning.help("`--any-state` counts it"));
        }
        self.is_hypothetical =
            !self.counts || (self.reach.is_any_state() && run.state != self.reach.start);
        for finding in
            self.news(run.broken_invariants(), || format!("at the start of `{}`", test.name))
        {
            replay.report(finding);
        }
        Ok(Some(run))
    }

    fn step(
        &mut self,
        run: &mut Self::Run,
        test: &Test,
        index: usize,
    ) -> Result<(Outcome, Option<Diagnostic>)> {
        let (mut findings, mut disagreement) = (Vec::new(), None);
        self.met.clear();
        // Each call of a repeated step is a step of the model.
        let (times, mut made) = (test.steps[index].times(), 0);
        while made < times {
            let outcome;
            (outcome, disagreement) = test.replay_call(index, made, run)?;
            let moment = || format!("in step {} of `{}`", index + 1, test.name);
            findings.extend(self.news(outcome.findings, moment));
            if disagreement.is_some() {
                // The step earns nothing, so what its earlier calls met is open again.
                self.goals.reopen(&mut self.tracker, &self.met);
                break;
            }
            if let (true, Some(old)) = (self.counts, &run.previous) {
                self.met.extend(self.goals.observe(&mut self.tracker, old, &run.state));
            }
            made += 1;
            // Only calls that meet no goal are passed over, and never the last, which is checked.
            if 1 < made && made < times {
                made +=
                    run.skip_while(times - made - 1, |line| self.goals.watch(&self.tracker, line));
            }
        }
        Ok((Outcome { findings, ..Outcome::default() }, disagreement))
    }

    fn observe(&mut self, _: &mut Self::Run, _: &Test, _: &Outcome, replay: &mut Replay) {
        self.met.iter().for_each(|&goal| replay.meet(goal));
    }

    fn seek(&mut self, goal: GoalId) -> Answer {
        match &self.goals.all[goal].result {
            Solved::Found(..) => Answer::Found,
            Solved::Impossible(_) => Answer::Impossible,
            Solved::Unknown(limit) => Answer::OutOfBudget(limit.clone()),
        }
    }

    fn reason(&mut self, goal: GoalId) -> String {
        let Solved::Impossible(reason) = &self.goals.all[goal].result else { return String::new() };
        reason.clone()
    }

    /// `from Sensor = LOW, Temp = 119, set Temp = 179`.
    fn hint(&mut self, goal: GoalId) -> Option<String> {
        let (spec, sought) = (self.reach.spec, &self.goals.all[goal]);
        let vector = sought.vector()?.unpack(&self.reach.start);
        let bearing = spec.influences([sought.table.variable]);
        let stored = bearing.into_iter().filter(|&v| spec.is_stored(v));
        let old = spec.show_values(&stored.map(|v| (v, vector.run.state[v])).collect::<Vec<_>>());
        let new = spec.show_values(&vector.last(spec));
        let step = if new.is_empty() { "change nothing".to_owned() } else { format!("set {new}") };
        Some(if old.is_empty() { step } else { format!("from {old}, {step}") })
    }

    fn doubt(&self, goal: GoalId) -> Option<Limit> {
        (!self.goals.all[goal].vector()?.best).then(|| self.reach.limit())
    }

    fn suite(&mut self, aims: &[Aim], _: &Replay) -> Result<Suite> {
        Ok(suite::suite(self.reach, &self.goals, aims, self.tracker.clone(), self.faulty))
    }
}
