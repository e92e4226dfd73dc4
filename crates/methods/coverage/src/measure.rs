//! `generate` and `cover`: replay the given tests, add tests if asked, and judge each requirement.

use specwalk_core::{
    Diagnostic, Error, GoalId, Grace, Job, Limit, Options, Report, Requirement, Result, Severity,
    Test, name_tests, names,
};

use crate::faults::{Faults, Mutants, Search, Seeker};
use crate::judge::{Evidence, Judge, Promise};
use crate::plan::{Aim, Answer, Plan, Suite};
use crate::replay::{ALWAYS_REPLAYED, Moment, Replay};

/// The report on a job. Its diagnostics are what the replay found; the notation adds its own.
pub fn measure(plan: &mut impl Plan, job: Job) -> Result<Report> {
    work_on(plan, None, job)
}

/// As [`measure`], for a job whose criteria include `faults`. Its tests come first, and the plan
/// adds what they leave open.
pub fn measure_with_faults<M: Mutants>(
    plan: &mut impl Plan,
    mutants: &M,
    seeker: &impl Seeker<M>,
    job: Job,
) -> Result<Report> {
    work_on(plan, Some(&mut Search::new(mutants, seeker, job.options)), job)
}

fn work_on(plan: &mut impl Plan, mut faults: Option<&mut dyn Faults>, job: Job) -> Result<Report> {
    let Job { criteria, tests, generates, options } = job;
    let (requirements, kept) = (plan.requirements(), tests.len());
    let (replay, grace) = (Replay::default(), options.monitor.grace());
    let mut work = Work { plan, options, tests: vec![], earned: vec![], replay, grace };
    let cut_short = work.add(tests, Author::User)?;
    let known = work.replay.findings.len();
    // Only `cover` has logs, so they stay right after the tests.
    let logs = work.plan.logs();
    let after_tests = |moment: Moment| Moment { test: kept + moment.test, ..moment };
    for (goal, moment) in logs.goals {
        work.replay.now = after_tests(moment);
        work.replay.meet(goal);
    }
    if let Some(faults) = &mut faults {
        logs.faults.into_iter().for_each(|(fault, moment)| faults.show(fault, after_tests(moment)));
        let tests = faults.search(&work.tests, &work.earned, generates)?;
        work.add(tests, Author::Generator)?;
    }
    let is_plain = work.tests.is_empty();

    let (mut suite, mut promise) =
        (Suite::default(), cut_short.map_or(Promise::Nothing, Promise::UpTo));
    if generates {
        suite = work.generate(&requirements)?;
        if let Some(faults) = &mut faults {
            let tests = faults.more(&work.tests, &work.earned);
            work.add(tests, Author::Generator)?;
        }
        let found = &work.replay.findings[known..];
        promise = match options.monitor.stopped().or(suite.limit) {
            Some(limit) => Promise::UpTo(limit),
            None if found.iter().any(|finding| finding.severity == Severity::Error) => promise,
            None => Promise::Everything,
        };
    } else {
        let open: Vec<&Requirement> = requirements.iter().filter(|r| work.is_open(r)).collect();
        work.plan.prepare(&open);
    }

    let Work { plan, mut tests, earned, replay, .. } = work;
    name_tests(&mut tests);
    let mut report = Report::new(criteria, tests);
    // The bound is on a whole suite, so it says nothing of one that was extended.
    let is_bound = |bound: &usize| is_plain && (1..=report.summary.steps).contains(bound);
    report.summary.lower_bound = suite.lower_bound.filter(is_bound);
    report.notes.extend(too_long(&report.tests[kept..], options));
    report.notes.extend(suite.notes);

    let mut judge = Judge::new(report, promise);
    judge.logs = logs.names;
    if let Some(faults) = faults {
        faults.judge(&earned, &mut judge)?;
    }
    for requirement in requirements {
        let evidence = evidence(plan, &replay, &requirement);
        judge.add(requirement, evidence);
    }
    plan.judge_more(&mut judge)?;
    Ok(Report { diagnostics: replay.findings, ..judge.finish()? })
}

/// The unmet goals of the way that has fewest, among the ways whose goals can all be had.
pub fn cheapest_way(
    ways: &[Vec<GoalId>],
    is_met: impl Fn(GoalId) -> bool,
    mut can_be_had: impl FnMut(GoalId) -> bool,
) -> Vec<GoalId> {
    let unmet = |way: &Vec<GoalId>| way.iter().copied().filter(|&goal| !is_met(goal)).collect();
    let mut ways: Vec<Vec<GoalId>> = ways.iter().map(unmet).collect();
    ways.sort_by_key(Vec::len);
    ways.into_iter().find(|way| way.iter().all(|&goal| can_be_had(goal))).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    User,
    Generator,
}

/// A suite that grows, with the record of its replay.
struct Work<'a, P> {
    plan: &'a mut P,
    options: &'a Options,
    tests: Vec<Test>,
    /// How many steps of each test count.
    earned: Vec<usize>,
    replay: Replay,
    grace: Grace<'a>,
}

impl<P: Plan> Work<'_, P> {
    fn is_open(&self, requirement: &Requirement) -> bool {
        self.replay.covering(requirement).is_none()
    }

    /// Gives the limit that kept some from being replayed. Those earn nothing, and are left out
    /// unless they are the user's.
    fn add(&mut self, tests: Vec<Test>, author: Author) -> Result<Option<Limit>> {
        let total = (self.tests.len() + tests.len()) as u64;
        let mut tests = tests.into_iter();
        while let Some(test) = tests.next() {
            if let Some(limit) = self.grace.ended().filter(|_| self.tests.len() >= ALWAYS_REPLAYED)
            {
                if author == Author::User {
                    let message = format!("the tests from `{}` on were not replayed", test.name);
                    self.replay
                        .report(Diagnostic::undecided("stopped", message).help(limit.to_string()));
                    self.tests.extend([test].into_iter().chain(tests));
                    self.earned.resize(self.tests.len(), 0);
                }
                return Ok(Some(limit));
            }
            self.options.monitor.progress("tests replayed", self.tests.len() as u64, Some(total));
            let earned = self.play(&test, author)?;
            self.earned.push(earned);
            self.tests.push(test);
        }
        Ok(None)
    }

    /// A step that disagrees with the model is a finding, and its test earns nothing from there on.
    /// Gives the number of steps before that.
    fn play(&mut self, test: &Test, author: Author) -> Result<usize> {
        let replay = &mut self.replay;
        (replay.now, replay.has_ended) = (Moment { test: self.tests.len(), step: 0 }, false);
        let started = self.plan.start(test, replay);
        let place = test.place.as_deref().or(test.place_of(0));
        let Some(mut run) = started.map_err(|error| error.or_at(place))? else { return Ok(0) };
        for index in 0..test.steps.len() {
            replay.now.step = index;
            let (outcome, disagreement) = self.plan.step(&mut run, test, index)?;
            for finding in outcome.findings.iter().filter(|f| f.severity != Severity::Note) {
                replay.report(finding.clone());
            }
            match disagreement {
                None => self.plan.observe(&mut run, test, &outcome, replay),
                Some(finding) if author == Author::Generator => {
                    return Err(Error::bug(format!("in a generated test, {}", finding.message)));
                }
                Some(finding) => {
                    replay.report(finding);
                    replay.end_test();
                }
            }
            if replay.has_ended {
                return Ok(index);
            }
        }
        Ok(test.steps.len())
    }

    /// Adds the notation's suite, and then a test for each goal that it left open.
    fn generate(&mut self, requirements: &[Requirement]) -> Result<Suite> {
        // Half of a pair is worth steps only if the other half can be had too.
        let is_compound = |requirement: &Requirement| requirement.ways.iter().flatten().count() > 1;
        let pairs: Vec<&Requirement> =
            requirements.iter().filter(|r| is_compound(r) && self.is_open(r)).collect();
        self.plan.prepare(&pairs);

        let mut aims = Vec::new();
        for (index, requirement) in requirements.iter().enumerate() {
            if !self.is_open(requirement) {
                continue;
            }
            let can_be_had = |goal| {
                !is_compound(requirement)
                    || matches!(self.plan.seek(goal), Answer::Found | Answer::Met(_))
            };
            let is_met = |goal| self.replay.is_met(goal);
            let mut goals = cheapest_way(&requirement.ways, is_met, can_be_had);
            if goals.is_empty() {
                // A test may meet an undecided half by luck, and must not then lack the other.
                for way in requirement.ways.chunks(1) {
                    let may_be_had = |goal| !matches!(self.plan.seek(goal), Answer::Impossible);
                    goals.extend(cheapest_way(way, is_met, may_be_had));
                }
            }
            aims.extend(goals.into_iter().map(|goal| Aim { goal, requirement, index }));
        }
        let mut suite = self.plan.suite(&aims, &self.replay)?;
        self.add(std::mem::take(&mut suite.tests), Author::Generator)?;

        for Aim { goal, requirement, .. } in aims {
            if self.is_open(requirement)
                && !self.replay.is_met(goal)
                && matches!(self.plan.seek(goal), Answer::Found)
                && let Some(test) = self.plan.test_for(goal)
            {
                let (name, tags) = (requirement.text.clone(), requirement.tags.clone());
                self.add(vec![Test { name, tags, ..test }], Author::Generator)?;
            }
        }
        Ok(suite)
    }
}

/// A requirement is as well off as its best way, and a way as badly off as its worst goal.
fn evidence(plan: &mut impl Plan, replay: &Replay, requirement: &Requirement) -> Evidence {
    if let Some(moment) = replay.covering(requirement) {
        let doubt = requirement.ways.iter().flatten().find_map(|&goal| plan.doubt(goal));
        return doubt.map_or(Evidence::Met(moment), Evidence::OutOfBudget);
    }
    let (mut possible, mut limit, mut impossible) = (None::<Vec<GoalId>>, None, Vec::new());
    for way in &requirement.ways {
        match prospect(plan, replay, way) {
            Prospect::Met(moment) => return Evidence::Met(moment),
            Prospect::Possible(goals) => {
                if possible.as_ref().is_none_or(|best| goals.len() < best.len()) {
                    possible = Some(goals);
                }
            }
            Prospect::OutOfBudget(spent) => limit = limit.or(Some(spent)),
            Prospect::Impossible(goal) => impossible.push(goal),
        }
    }
    if let Some(goals) = possible {
        let hints: Option<Vec<String>> = goals.into_iter().map(|goal| plan.hint(goal)).collect();
        return Evidence::Possible { hint: hints.map(|hints| hints.join("; and ")) };
    }
    if let Some(limit) = limit {
        return Evidence::OutOfBudget(limit);
    }
    let mut reasons: Vec<String> = impossible.into_iter().map(|goal| plan.reason(goal)).collect();
    reasons.dedup();
    Evidence::Impossible { reason: reasons.join("; the other way round: ") }
}

/// How one way stands.
enum Prospect {
    Met(Moment),
    /// With the goals that it lacks.
    Possible(Vec<GoalId>),
    OutOfBudget(Limit),
    /// With the goal that cannot be met.
    Impossible(GoalId),
}

fn prospect(plan: &mut impl Plan, replay: &Replay, way: &[GoalId]) -> Prospect {
    let (mut last, mut lacking, mut limit) = (None, Vec::new(), None);
    for &goal in way {
        match replay.first_met(goal).map_or_else(|| plan.seek(goal), Answer::Met) {
            Answer::Met(moment) => last = last.max(Some(moment)),
            Answer::Found => lacking.push(goal),
            Answer::OutOfBudget(spent) => limit = limit.or(Some(spent)),
            Answer::Impossible => return Prospect::Impossible(goal),
        }
    }
    match (limit, last) {
        (Some(limit), _) => Prospect::OutOfBudget(limit),
        (None, Some(moment)) if lacking.is_empty() => Prospect::Met(moment),
        (None, _) => Prospect::Possible(lacking),
    }
}

fn too_long(generated: &[Test], options: &Options) -> Option<String> {
    let longest = options.max_length?;
    let count = generated.iter().filter(|test| test.steps.len() > longest).count();
    let (tests, steps) = (names::count(count, "test"), names::count(longest, "step"));
    (count > 0).then(|| {
        format!(
            "{tests} could not be kept to {steps}: no shorter run to their requirements was found"
        )
    })
}
