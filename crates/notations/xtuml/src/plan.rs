//! What the coverage layer needs: the requirements, an observer of the interpreter, and the proofs.

use specwalk_core::{
    Diagnostic, GoalId, Job, Limit, Options, Outcome, Report, Requirement, Result, Severity,
    Status, Test, names,
};
use specwalk_coverage::{Aim, Answer, Plan, Replay, Suite};
use specwalk_logic::mcdc::Variant;

use crate::code::Program;
use crate::criteria::{self, Goal};
use crate::interpreter::trace::{MAX_EVALUATIONS, Trace};
use crate::record::{Record, TestRun};
use crate::seek::{self, Faults, Search};
use crate::session::Session;
use crate::{hints, settings};

pub struct XtumlPlan<'p> {
    program: &'p Program,
    options: &'p Options,
    pub variant: Variant,
    requirements: Vec<Requirement>,
    /// One for each requirement, in their order.
    pub goals: Vec<Goal>,
    pub record: Record,
    /// The tests that a generated suite extends.
    kept: Vec<Test>,
    faults: Faults,
}

/// The report on a job, with the plan that has observed its tests.
pub fn measure<'p>(program: &'p Program, job: Job<'p>) -> Result<(Report, XtumlPlan<'p>)> {
    let mut plan = XtumlPlan::new(program, job.options)?;
    (plan.requirements, plan.goals) = criteria::requirements(program, job.criteria);
    let generates = job.generates;
    plan.kept = if generates { job.tests.clone() } else { Vec::new() };
    let mut report = specwalk_coverage::measure(&mut plan, job)?;
    report.errors_spare_tests = generates && report.status() != Status::Finding;
    for known in &report.diagnostics {
        plan.faults.shift_remove(&seek::fault_key(known));
    }
    report.diagnostics.extend(plan.faults.values().cloned());
    Ok((report, plan))
}

impl<'p> XtumlPlan<'p> {
    /// A plan with no requirements, which only keeps a record.
    fn new(program: &'p Program, options: &'p Options) -> Result<Self> {
        let (variant, record) = (settings::variant(options)?, Record::new(program));
        let (requirements, goals, kept, faults) = Default::default();
        Ok(Self { program, options, variant, requirements, goals, record, kept, faults })
    }
}

impl<'p> Plan for XtumlPlan<'p> {
    type Run = Session<'p>;

    fn requirements(&mut self) -> Vec<Requirement> {
        std::mem::take(&mut self.requirements)
    }

    fn start(&mut self, test: &Test, _: &mut Replay) -> Result<Option<Session<'p>>> {
        self.record.runs.push(TestRun::default());
        Session::start(self.program, &test.given, Trace::new(self.program), self.options).map(Some)
    }

    fn step(
        &mut self,
        session: &mut Session<'p>,
        test: &Test,
        index: usize,
    ) -> Result<(Outcome, Option<Diagnostic>)> {
        let (mut outcome, mut disagreement) = test.replay_step(index, session)?;
        // What a step expects cannot be judged if it did not finish.
        if session.ending.is_halted() {
            disagreement = None;
        }
        let mut worst = disagreement.as_ref().map(|finding| finding.severity);
        for finding in &mut outcome.findings {
            worst = worst.into_iter().chain([finding.severity]).min();
            if finding.severity != Severity::Warning {
                finding.message = format!("test `{}`: {}", test.name, finding.message);
            }
        }
        if let Some(run) = self.record.runs.last_mut() {
            run.severity = worst.into_iter().chain(run.severity).min();
            (run.totals, run.time, run.ending) =
                (session.run.totals, session.run.clock.now, session.ending);
        }
        Ok((outcome, disagreement))
    }

    /// A pair of evaluations is met by the step that completes it.
    fn observe(&mut self, session: &mut Session<'p>, _: &Test, _: &Outcome, replay: &mut Replay) {
        self.record.earn(&mut session.run.trace, replay.now().test);
        for (id, goal) in self.goals.iter().enumerate() {
            if !replay.is_met(id)
                && !self.record.pairings(self.program, goal.kind, self.variant).is_empty()
            {
                replay.meet(id);
            }
        }
        if session.ending.is_halted() {
            replay.end_test();
        }
    }

    fn seek(&mut self, goal: GoalId) -> Answer {
        if self.goals[goal].infeasible.is_some() {
            Answer::Impossible
        } else if self.record.overflowed(self.goals[goal].kind) {
            let budget = names::count(MAX_EVALUATIONS, "distinct evaluation");
            Answer::OutOfBudget(Limit::new(budget + " of one decision in a test", "smaller tests"))
        } else {
            Answer::Found
        }
    }

    fn reason(&mut self, goal: GoalId) -> String {
        self.goals[goal].infeasible.clone().unwrap_or_default()
    }

    fn hint(&mut self, goal: GoalId) -> Option<String> {
        Some(hints::hint(self.program, &self.record, &self.goals[goal]))
    }

    fn suite(&mut self, _: &[Aim], _: &Replay) -> Result<Suite> {
        let replay = |tests: &[Test], options: &Options| {
            let mut plan = XtumlPlan::new(self.program, options)?;
            let job = Job { criteria: &[], tests: tests.to_vec(), generates: false, options };
            let report = specwalk_coverage::measure(&mut plan, job)?;
            Ok((plan.record, report.diagnostics))
        };
        let mut search = Search::new(self.program, &self.goals, &replay);
        let suite = search.suite(&self.kept, self.options)?;
        self.faults = search.faults;
        Ok(suite)
    }
}
