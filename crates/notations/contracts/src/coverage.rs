//! `generate` and `cover`. Both give verdicts by replaying tests in the plain interpreter.

use std::collections::{HashMap, HashSet};

use specwalk_core::{
    Diagnostic, Limit, Options, Report, Requirement, Result, Severity, Test, Verdict, name_tests,
    names,
};
use specwalk_logic::Term;
use specwalk_transitions::{Lowering, Reach};

use crate::analysis::{Analysis, Goals};
use crate::contracts::Contracts;
use crate::criteria::{Catalogue, EDGES, VERTICES, Wanted};
use crate::run::Run;
use crate::structure::Structure;

/// A demand's number in the catalogue is also its goal's in the engine. Where saved tests must
/// steer clear of the system's choices, each has a second goal that need not, after all the first.
struct Coverage<'a> {
    model: &'a Contracts,
    catalogue: &'a Catalogue,
    options: &'a Options,
    analysis: Analysis<'a>,
    is_steered: bool,
    structure: Option<Structure>,
    /// The demands not yet met, by use case and, unless any will do, instance.
    open: HashMap<(usize, Option<Vec<i64>>), Vec<usize>>,
    /// The test and step that first met each demand, and that step's edge in the picture.
    met: Vec<Option<(usize, usize, String)>>,
    findings: Vec<Diagnostic>,
    broken_invariants: HashSet<usize>,
}

/// A longer run is no help as a hint.
const MAX_HINT: usize = 12;

/// Measures `tests` and, if `extend`, adds tests for what they miss.
pub(crate) fn coverage(
    model: &Contracts,
    criteria: &[&str],
    mut tests: Vec<Test>,
    extend: bool,
    options: &Options,
) -> Result<Report> {
    let catalogue = Catalogue::new(model, criteria, options.settings.flag(crate::PER_INSTANCE))?;
    let (mut goals, mut open) =
        (Goals::new(model, &model.initial, extend)?, HashMap::<_, Vec<usize>>::new());
    for demand in &catalogue.demands {
        open.entry((demand.use_case, demand.instance.clone()))
            .or_default()
            .push(goals.demand(demand, extend)?);
    }
    let is_steered = goals.ground.has_chosen != Term::FALSE;
    if is_steered {
        catalogue.demands.iter().try_for_each(|demand| goals.demand(demand, false).map(drop))?;
    }
    let mut analysis = goals.start(options);
    let structure = Structure::new(&analysis, criteria, options)?;
    let faulty = |faults: Vec<Diagnostic>, tests| {
        let diagnostics = [model.warnings.clone(), faults].concat();
        Ok(Report { diagnostics, ..Report::new(&[], tests) })
    };
    if analysis.has_plain_fault() {
        return faulty(analysis.faults()?, tests);
    }
    let met = vec![None; catalogue.demands.len()];
    let mut coverage = Coverage {
        model,
        catalogue: &catalogue,
        options,
        analysis,
        is_steered,
        structure,
        open,
        met,
        findings: Vec::new(),
        broken_invariants: HashSet::new(),
    };

    let kept = tests.len();
    tests.iter().enumerate().try_for_each(|(index, test)| coverage.measure(index, test))?;
    let mut lower_bound = None;
    if extend {
        let (new, bound) = coverage.generate();
        lower_bound = Some(bound).filter(|_| kept == 0);
        tests.extend(new);
        name_tests(&mut tests);
        tests
            .iter()
            .enumerate()
            .skip(kept)
            .try_for_each(|(index, test)| coverage.measure(index, test))?;
    } else {
        coverage.settle(coverage.uncovered().collect());
    }

    // Ruling faults out can take long, so a time limit falls on that and not on the tests.
    let faults = coverage.analysis.faults()?;
    if faults.iter().any(|finding| finding.severity == Severity::Error) {
        tests.truncate(kept);
        return faulty(faults, tests);
    }

    let longest = options.max_length.unwrap_or(usize::MAX);
    let too_long = tests[kept..].iter().filter(|test| test.steps.len() > longest).count();
    let mut report = Report::new(criteria, tests);
    report.summary.lower_bound =
        lower_bound.filter(|bound| (1..=report.summary.steps).contains(bound));
    report.notes.extend((too_long > 0).then(|| {
        let (tests, steps) = (names::count(too_long, "test"), names::count(longest, "step"));
        format!(
            "{tests} could not be kept to {steps}: no shorter run to their requirements was found"
        )
    }));
    for &criterion in criteria {
        coverage.report(criterion, extend, &mut report);
    }
    Ok(Report {
        diagnostics: [model.warnings.clone(), faults, coverage.findings].concat(),
        ..report
    })
}

impl<'a> Coverage<'a> {
    fn measure(&mut self, index: usize, test: &Test) -> Result<()> {
        let model = self.model;
        let mut run =
            Run::given(model, &test.given).map_err(|error| error.or_at(test.place.as_deref()))?;
        let cells = || run.state.keys().chain(model.initial.keys());
        if let Some(cell) = cells().find(|&cell| run.state.get(cell) != model.initial.get(cell)) {
            let message = format!(
                "`{}` does not start in the model's initial state: `{}` differs",
                test.name,
                model.cell_name(cell)
            );
            let error =
                Diagnostic::error("wrong-start", message).at(test.place.as_deref().cloned());
            self.findings
                .push(error.help("leave `given` out, or list the whole initial state in it"));
            return Ok(());
        }
        self.check_invariants(&run, test, 0);
        let mut at =
            self.structure.as_mut().and_then(|graph| graph.visit(&self.analysis, &run, (index, 0)));
        for (position, step) in test.steps.iter().enumerate() {
            let (use_case, arguments) =
                model.parse_call(&step.call()).map_err(|e| e.or_at(test.place_of(position)))?;
            let own = &model.use_cases[use_case];
            let accepted = run.scope(&arguments).allows(own);
            let keys = [(use_case, None), (use_case, Some(model.request_of(own, &arguments)))];
            let candidates = keys.iter().filter_map(|key| self.open.get(key)).flatten();
            let is_met = |&&demand: &&usize| {
                let demand = &self.catalogue.demands[demand];
                demand.accepted == accepted && demand.is_met(model, &run, &arguments)
            };
            let met: Vec<usize> = candidates.filter(is_met).copied().collect();

            let (outcome, finding) = test.replay_step(position, &mut run)?;
            if let Some(finding) = outcome.findings.into_iter().next().or(finding) {
                self.findings.push(finding);
                return Ok(());
            }
            self.check_invariants(&run, test, position + 1);
            for &demand in &met {
                self.met[demand] = Some((index, position, outcome.elements.concat()));
            }
            for key in keys.into_iter().filter(|_| !met.is_empty()) {
                self.open
                    .entry(key)
                    .and_modify(|open| open.retain(|&demand| self.met[demand].is_none()));
            }
            if let Some(graph) = self.structure.as_mut().filter(|_| accepted) {
                let from = std::mem::replace(
                    &mut at,
                    graph.visit(&self.analysis, &run, (index, position)),
                );
                if let Some(ends) = from.zip(at) {
                    graph.traverse(
                        &self.analysis,
                        ends,
                        &self.analysis.ground.move_of(use_case, &arguments),
                        (index, position),
                    );
                }
            }
        }
        Ok(())
    }

    /// Reports each invariant once, at the first step that breaks it.
    fn check_invariants(&mut self, run: &Run, test: &Test, steps: usize) {
        if steps > 0 && !test.steps[steps - 1].expect.accepted {
            return;
        }
        for (index, (invariant, place)) in self.model.invariants.iter().enumerate() {
            if !run.scope(&[]).holds(invariant) && self.broken_invariants.insert(index) {
                let message = match steps {
                    0 => "the invariant fails at the start".to_owned(),
                    _ => format!("step {steps} of `{}` breaks the invariant", test.name),
                };
                let error = Diagnostic::error("invariant", message).at(place.clone());
                self.findings.push(error.help(
                    "the model or the invariant is wrong; `specwalk check` shows a shortest run",
                ));
            }
        }
    }

    fn uncovered(&self) -> impl Iterator<Item = &'a Wanted> {
        self.catalogue.wanted.iter().filter(|wanted| self.covered_by(wanted).is_none())
    }

    /// The first step by which all the demands of some option had been met.
    fn covered_by(&self, wanted: &Wanted) -> Option<&(usize, usize, String)> {
        let last = |option: &Vec<usize>| {
            option
                .iter()
                .map(|&d| self.met[d].as_ref())
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .max()
        };
        wanted.options.iter().filter_map(last).min()
    }

    /// Finds for each requirement an option that can be had. Only if none is easy are all pursued.
    fn settle(&mut self, mut wanted: Vec<&Wanted>) {
        let engine = &mut self.analysis.engine;
        let goals = |wanted: &[&Wanted]| {
            wanted.iter().flat_map(|own| own.options.concat()).collect::<Vec<_>>()
        };
        engine.try_for(&goals(&wanted));
        let is_reached = |&goal: &usize| matches!(engine.reach(goal), Reach::Reached { .. });
        wanted.retain(|own| !own.options.iter().any(|option| option.iter().all(is_reached)));
        engine.decide(&goals(&wanted));
    }

    /// Tests for what is not yet covered, and a lower bound on their steps.
    fn generate(&mut self) -> (Vec<Test>, usize) {
        let wanted: Vec<&Wanted> = self.uncovered().collect();
        // Half of a pair is worth steps only if the other half can be had too.
        self.settle(wanted.iter().copied().filter(|own| own.options.concat().len() > 1).collect());
        let engine = &self.analysis.engine;
        let goals = wanted.iter().filter_map(|wanted| {
            let is_simple = wanted.options.concat().len() == 1;
            let can_be_had =
                |&goal: &usize| is_simple || matches!(engine.reach(goal), Reach::Reached { .. });
            wanted.options.iter().find(|option| option.iter().all(can_be_had))
        });
        let goals: Vec<usize> =
            goals.flatten().copied().filter(|&demand| self.met[demand].is_none()).collect();

        let (base, tour_bound) = self
            .structure
            .as_ref()
            .map_or((Vec::new(), 0), |graph| graph.runs(&self.analysis, self.options));
        let mut suite = self.analysis.engine.suite(&goals, base);
        if suite.runs.is_empty() && self.structure.as_ref().is_some_and(Structure::lacks_start) {
            suite.runs.push(Vec::new());
        }
        let [taken, refused] = suite.lower_bounds;
        (
            suite.runs.iter().map(|run| self.analysis.test(run)).collect(),
            taken.max(tour_bound) + refused,
        )
    }

    fn report(&mut self, criterion: &str, generated: bool, report: &mut Report) {
        // A generated suite misses what can be had only if the clock stopped it.
        let stopped = self.options.monitor.stopped().filter(|_| generated);
        let missed = |hint| stopped.clone().map_or(Verdict::Missed { hint }, Verdict::Undecided);
        if let Some(graph) =
            self.structure.as_ref().filter(|_| [EDGES, VERTICES].contains(&criterion))
        {
            return graph.report(&self.analysis, criterion, &missed(None), report);
        }
        for wanted in self.catalogue.wanted.iter().filter(|wanted| wanted.criterion == criterion) {
            let mut elements = Vec::new();
            let verdict = match self.covered_by(wanted) {
                Some((test, step, edge)) => {
                    elements.extend((!edge.is_empty()).then(|| edge.clone()));
                    Verdict::covered(&report.tests[*test].name, *step)
                }
                None => self.uncovered_verdict(wanted, missed),
            };
            let tags = self.model.use_cases[wanted.use_case].tags.clone();
            report.add(
                Requirement {
                    tags,
                    elements,
                    ..Requirement::new(criterion, &wanted.text, verdict)
                }
                .at(wanted.place.clone()),
            );
        }
    }

    fn uncovered_verdict(
        &mut self,
        wanted: &Wanted,
        missed: impl Fn(Option<String>) -> Verdict,
    ) -> Verdict {
        let (engine, mut undecided, mut impossible) = (&self.analysis.engine, None, Vec::new());
        for option in &wanted.options {
            let unmet = || option.iter().copied().filter(|&demand| self.met[demand].is_none());
            let limit = |goal| {
                if let Reach::Undecided(limit) = engine.reach(goal) { Some(limit) } else { None }
            };
            if let Some(goal) =
                unmet().find(|&goal| matches!(engine.reach(goal), Reach::Impossible))
            {
                impossible.push(goal);
            } else if let Some(limit) = unmet().find_map(limit) {
                undecided = Some(limit);
            } else {
                let runs = unmet().map(|goal| {
                    let calls: Vec<String> = engine
                        .witness(goal, MAX_HINT)?
                        .iter()
                        .map(|step| self.analysis.call_text(step))
                        .collect();
                    Some(
                        calls.join(", ")
                            + if self.catalogue.demands[goal].accepted { "" } else { " (refused)" },
                    )
                });
                return missed(
                    runs.collect::<Option<Vec<_>>>()
                        .map(|runs| format!("try {}", runs.join("; and "))),
                );
            }
        }
        for goal in &mut impossible {
            *goal = self.catalogue.demands[*goal].looser.unwrap_or(*goal);
            if self.is_steered {
                *goal += self.catalogue.demands.len();
                self.analysis.engine.decide(&[*goal]);
                if !matches!(self.analysis.engine.reach(*goal), Reach::Impossible) {
                    undecided.get_or_insert(Limit::new(
                        "steps before the system's own choice",
                        "run --walk",
                    ));
                }
            }
        }
        impossible.dedup();
        undecided.map_or_else(
            || {
                let reasons: Vec<String> =
                    impossible.into_iter().map(|goal| self.analysis.reason(goal)).collect();
                Verdict::Infeasible { reason: reasons.join("; the other way round: ") }
            },
            Verdict::Undecided,
        )
    }
}
