//! `generate` and `cover`: the plain interpreter observes the goals, and the engine seeks them.

use std::collections::{HashMap, HashSet};

use specwalk_core::{
    Diagnostic, Error, GoalId, Job, Limit, Log, Options, Outcome, Report, Requirement, Result,
    Severity, Test,
};
use specwalk_coverage::faults::FAULTS;
use specwalk_coverage::{Aim, Answer, Judge, Logs, Plan, Replay, Suite, measure_with_faults};
use specwalk_histories::summarize;
use specwalk_transitions::{Lowering, Reach};

use crate::criteria::{Criteria, Goal};
use crate::faults::{FaultSeeker, FaultyContracts};
use crate::graph::{Graph, Transition};
use crate::logs::Watch;
use crate::model::{Cell, Contracts};
use crate::run::Run;
use crate::seek::{Seeker, Targets};

struct ContractsPlan<'a> {
    model: &'a Contracts,
    options: &'a Options,
    requirements: Vec<Requirement>,
    /// The engine knows them by the same numbers.
    goals: Vec<Goal>,
    /// Whether tests must steer clear of the system's choices. The engine then has each goal a
    /// second time, after all the first, for runs in which the system happens to pick well.
    is_steered: bool,
    /// Whether `faults` is among the criteria, whose suite is many short tests.
    has_faults: bool,
    seeker: Seeker<'a>,
    graph: Option<Graph>,
    /// The goals not yet met, by use case and, unless any will do, instance.
    open: HashMap<(usize, Option<Vec<i64>>), Vec<GoalId>>,
    last_step: Sighting,
    broken_invariants: HashSet<usize>,
    logs: Logs,
}

/// What a step did. It counts only if the step also did what it expects.
#[derive(Default)]
struct Sighting {
    goals: Vec<GoalId>,
    transitions: Vec<Transition>,
    broken_invariants: Vec<usize>,
}

pub(crate) fn measure(model: &Contracts, job: Job) -> Result<Report> {
    let (mut plan, kept) = (ContractsPlan::new(model, &job)?, job.tests.len());
    let mut report = match plan.seeker.has_plain_fault() {
        true => Report::new(&[], job.tests),
        false if plan.has_faults => plan.measure(Some(&FaultyContracts::new(model)?), job)?,
        false => plan.measure(None, job)?,
    };
    // Ruling faults out can take long, so a time limit falls on that and not on the tests.
    let faults = plan.seeker.faults()?;
    if faults.iter().any(|fault| fault.severity == Severity::Error) {
        report.tests.truncate(kept);
        report = Report::new(&[], report.tests);
    }
    report.diagnostics = [model.warnings.clone(), faults, report.diagnostics].concat();
    Ok(report)
}

/// The model's own faults are not sought here: a log shows those that it meets.
pub(crate) fn measure_logs(
    model: &Contracts,
    logs: &[&dyn Log],
    job: Job,
    may_narrow: bool,
) -> Result<Report> {
    let mut plan = ContractsPlan::new(model, &job)?;
    if plan.graph.is_some() {
        let message =
            "a log is not measured on the state graph, which only the declared entities have";
        return Err(Error::new("option", message));
    }
    let faulty = plan.has_faults.then(|| FaultyContracts::new(model)).transpose()?;
    let watch = Watch { goals: &plan.goals, faulty: faulty.as_ref(), at_any_cost: !may_narrow };
    let measured = watch.measure(model, logs, job.options)?;
    plan.logs = measured.logs;
    let mut criteria = job.criteria.to_vec();
    let lacks_faults = plan.has_faults && !measured.has_faults;
    if lacks_faults && may_narrow {
        criteria.retain(|&name| name != FAULTS);
        plan.has_faults = false;
    }
    let faulty = faulty.filter(|_| plan.has_faults);
    let mut report = plan.measure(faulty.as_ref(), Job { criteria: &criteria, ..job })?;
    report.diagnostics.splice(..0, model.warnings.clone());
    if lacks_faults {
        report.notes.push(String::from(match may_narrow {
            true => {
                "`faults` is left out: by default it is for short logs whose calls do not overlap"
            }
            false => "a log whose calls overlap earns nothing for `faults`",
        }));
    }
    if measured.has_more_entities && report.summary.tally.infeasible > 0 {
        let note =
            "`infeasible` is proved for the entities that the model declares, and a log has more";
        report.notes.push(note.to_owned());
    }
    summarize(&mut report, logs, measured.summaries);
    Ok(report)
}

impl<'a> ContractsPlan<'a> {
    fn new(model: &'a Contracts, job: &Job<'a>) -> Result<Self> {
        let per_instance = job.options.settings.flag(crate::PER_INSTANCE);
        let Criteria { requirements, goals, .. } =
            Criteria::new(model, job.criteria, per_instance)?;
        let mut targets = Targets::new(model, &model.initial, job.generates, job.options)?;
        let has_faults = job.criteria.contains(&FAULTS);
        targets.has_every_way = job.generates && !has_faults;
        let mut open = HashMap::<_, Vec<GoalId>>::new();
        for goal in &goals {
            let id = targets.call(goal, true)?;
            open.entry((goal.use_case, goal.instance.clone())).or_default().push(id);
        }
        let is_steered = model.use_cases.iter().any(|use_case| use_case.has_out());
        if is_steered {
            goals.iter().try_for_each(|goal| targets.call(goal, false).map(drop))?;
        }
        let seeker = targets.start(job.options);
        let graph = Graph::new(&seeker, job.criteria, job.options)?;
        let (last_step, broken_invariants) = Default::default();
        Ok(Self {
            model,
            options: job.options,
            requirements,
            goals,
            is_steered,
            has_faults,
            seeker,
            graph,
            open,
            last_step,
            broken_invariants,
            logs: Logs::default(),
        })
    }

    fn measure(&mut self, faulty: Option<&FaultyContracts>, job: Job) -> Result<Report> {
        match faulty {
            Some(faulty) => {
                let (options, is_small) = (job.options, self.seeker.engine.has_all_states());
                measure_with_faults(self, faulty, &FaultSeeker { faulty, options, is_small }, job)
            }
            None => specwalk_coverage::measure(self, job),
        }
    }

    /// Takes note of the open goals that a call is about to meet.
    fn sight_goals(&mut self, run: &Run, number: usize, arguments: &[i64]) {
        let use_case = &self.model.use_cases[number];
        let mut scope = run.scope(arguments);
        let accepted = scope.allows(use_case);
        for instance in [None, Some(self.model.request_of(use_case, arguments))] {
            let open = self.open.get(&(number, instance)).into_iter().flatten();
            self.last_step.goals.extend(open.filter(|&&id| {
                self.goals[id].accepted == accepted
                    && self.goals[id].is_met(run.view(), &mut scope, arguments)
            }));
        }
    }

    fn broken_invariants(&self, run: &Run) -> Vec<usize> {
        let is_broken = |index: &usize| !run.scope(&[]).holds(&self.model.invariants[*index].0);
        (0..self.model.invariants.len()).filter(is_broken).collect()
    }

    /// Each invariant is reported once.
    fn report_invariants(&mut self, broken: Vec<usize>, message: &str, replay: &mut Replay) {
        for index in broken.into_iter().filter(|&index| self.broken_invariants.insert(index)) {
            let error =
                Diagnostic::error("invariant", message).at(self.model.invariants[index].1.clone());
            replay.report(error.help(
                "the model or the invariant is wrong; `specwalk check` shows a shortest run",
            ));
        }
    }

    /// The engine's goal whose being impossible makes this one infeasible.
    fn loosest(&self, id: GoalId) -> usize {
        self.goals[id].looser.unwrap_or(id) + if self.is_steered { self.goals.len() } else { 0 }
    }
}

impl<'a> Plan for ContractsPlan<'a> {
    type Run = Run<'a>;

    fn requirements(&mut self) -> Vec<Requirement> {
        std::mem::take(&mut self.requirements)
    }

    fn logs(&mut self) -> Logs {
        std::mem::take(&mut self.logs)
    }

    fn start(&mut self, test: &Test, replay: &mut Replay) -> Result<Option<Run<'a>>> {
        let (model, run) = (self.model, Run::given(self.model, &test.given)?);
        let differs = |cell: &&Cell| run.state.get(*cell) != model.initial.get(*cell);
        if let Some(cell) = run.state.keys().chain(model.initial.keys()).find(differs) {
            let (test_name, cell) = (&test.name, model.cell_name(cell));
            let message = format!(
                "`{test_name}` does not start in the model's initial state: `{cell}` differs"
            );
            let error =
                Diagnostic::error("wrong-start", message).at(test.place.as_deref().cloned());
            replay.report(error.help("leave `given` out, or list the whole initial state in it"));
            return Ok(None);
        }
        self.graph.iter_mut().for_each(|graph| graph.start(replay.now()));
        self.report_invariants(
            self.broken_invariants(&run),
            "the invariant fails at the start",
            replay,
        );
        Ok(Some(run))
    }

    fn step(
        &mut self,
        run: &mut Run<'a>,
        test: &Test,
        index: usize,
    ) -> Result<(Outcome, Option<Diagnostic>)> {
        let (step, mut whole) = (&test.steps[index], Outcome::default());
        let (number, arguments) = self
            .model
            .parse_call(&step.call())
            .map_err(|error| error.or_at(test.place_of(index)))?;
        self.last_step = Sighting::default();
        for round in 0..step.times() {
            self.sight_goals(run, number, &arguments);
            let from = self.graph.as_ref().and_then(|graph| graph.id_of(&self.seeker, run));
            let (outcome, disagreement) = test.replay_call(index, round, run)?;
            if outcome.accepted {
                let to = self.graph.as_ref().and_then(|graph| graph.id_of(&self.seeker, run));
                let transition =
                    |(from, to)| (from, self.seeker.ground.move_of(number, &arguments), to);
                self.last_step.transitions.extend(from.zip(to).map(transition));
                self.last_step.broken_invariants.extend(self.broken_invariants(run));
            }
            whole = whole.followed_by(outcome);
            if disagreement.is_some() {
                return Ok((whole, disagreement));
            }
        }
        Ok((whole, None))
    }

    fn observe(&mut self, _: &mut Run<'a>, test: &Test, outcome: &Outcome, replay: &mut Replay) {
        if !outcome.findings.is_empty() {
            return replay.end_test();
        }
        let Sighting { goals, transitions, broken_invariants } =
            std::mem::take(&mut self.last_step);
        for id in goals {
            replay.meet(id);
            let key = (self.goals[id].use_case, self.goals[id].instance.clone());
            self.open.entry(key).or_default().retain(|&open| open != id);
        }
        if let Some(graph) = &mut self.graph {
            transitions
                .iter()
                .for_each(|transition| graph.traverse(&self.seeker, transition, replay.now()));
        }
        let message =
            format!("step {} of `{}` breaks the invariant", replay.now().step + 1, test.name);
        self.report_invariants(broken_invariants, &message, replay);
    }

    /// Only if no way of a requirement is easy are all of them pursued.
    fn prepare(&mut self, open: &[&Requirement]) {
        let engine = &mut self.seeker.engine;
        let goals = |all: &[&Requirement]| -> Vec<GoalId> {
            all.iter().flat_map(|r| r.ways.concat()).collect()
        };
        engine.try_for(&goals(open));
        let mut hard = open.to_vec();
        hard.retain(|r| !r.ways.iter().any(|way| way.iter().all(|&goal| engine.is_reached(goal))));
        engine.decide(&goals(&hard));
    }

    fn seek(&mut self, id: GoalId) -> Answer {
        let (unsteered, engine) = (id + self.goals.len(), &mut self.seeker.engine);
        if self.is_steered && matches!(engine.reach(id), Reach::Impossible) {
            engine.decide(&[unsteered]);
            if !matches!(engine.reach(unsteered), Reach::Impossible) {
                return Answer::OutOfBudget(Limit::new(
                    "steps before the system's own choice",
                    "run --walk",
                ));
            }
        }
        engine.reach(id).into()
    }

    fn reason(&mut self, id: GoalId) -> String {
        self.seeker.reason(self.loosest(id))
    }

    fn hint(&mut self, id: GoalId) -> Option<String> {
        let calls: Vec<String> =
            self.seeker.engine.hint(id)?.iter().map(|step| self.seeker.call_text(step)).collect();
        Some(format!(
            "try {}{}",
            calls.join(", "),
            if self.goals[id].accepted { "" } else { " (refused)" }
        ))
    }

    fn suite(&mut self, aims: &[Aim], _: &Replay) -> Result<Suite> {
        let goals: Vec<GoalId> = aims.iter().map(|aim| aim.goal).collect();
        if self.has_faults && self.graph.is_none() {
            self.seeker.engine.refute(&goals);
            return Ok(Suite::default());
        }
        let tour = self.graph.as_ref().map(|graph| graph.runs(&self.seeker, self.options));
        let (tour, tour_bound) = tour.unwrap_or_default();
        let mut suite = self.seeker.engine.suite(&goals, tour);
        if suite.runs.is_empty() && self.graph.as_ref().is_some_and(Graph::lacks_start) {
            suite.runs.push(Vec::new());
        }
        let [taken, refused] = suite.lower_bounds;
        let tests = suite.runs.iter().map(|run| self.seeker.test(run)).collect();
        Ok(Suite { tests, lower_bound: Some(taken.max(tour_bound) + refused), ..Suite::default() })
    }

    fn test_for(&mut self, id: GoalId) -> Option<Test> {
        Some(self.seeker.test(&self.seeker.engine.witness(id, usize::MAX)?))
    }

    fn judge_more(&mut self, judge: &mut Judge) -> Result<()> {
        self.graph.iter().for_each(|graph| graph.judge(&self.seeker, judge));
        Ok(())
    }
}
