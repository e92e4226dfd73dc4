//! `check` and `path`: the model's defects, and runs to states of the user's choosing.

use specwalk_core::{
    Diagnostic, Machine, Options, Report, Requirement, Result, Source, Test, Verdict, Witness,
    names,
};
use specwalk_search::guarded::{Move, Reach};

use crate::analysis::{Analysis, DOER, Goals};
use crate::contracts::{Contracts, Expr, Quantifier, domains};
use crate::criteria::Demand;
use crate::resolve;
use crate::run::Run;

pub(crate) fn check(model: &Contracts, asked: &[Source], options: &Options) -> Result<Report> {
    let mut invariants = model.invariants.clone();
    for source in asked {
        invariants.push((resolve::condition(model, source)?, source.place(0..source.text().len())));
    }
    let any_call = |use_case| Demand {
        use_case,
        instance: None,
        accepted: true,
        needs: Vec::new(),
        family: None,
    };
    let demands: Vec<Demand> = (0..model.use_cases.len()).map(any_call).collect();
    let mut goals = Goals::new(model, &model.initial)?;
    let calls =
        demands.iter().map(|demand| goals.demand(demand)).collect::<Result<Vec<usize>>>()?;
    let mut breaches = Vec::new();
    for (invariant, place) in &invariants {
        breaches.push(goals.state(invariant, false));
        goals.ground.check_size(place)?;
    }
    let dead_end = goals.dead_end();
    let mut analysis = goals.start(options);

    let mut report = Report { diagnostics: model.warnings.clone(), ..Report::default() };
    report.stats.insert("use_cases".to_owned(), model.use_cases.len().into());
    report.stats.insert("instances".to_owned(), analysis.ground.instances.len().into());
    let size = analysis.engine.explore().map(|space| (space.len(), space.transitions()));
    if let Some((states, transitions)) = size {
        report.stats.extend([
            ("states".to_owned(), states.into()),
            ("transitions".to_owned(), transitions.into()),
        ]);
    }
    report.diagnostics.extend(analysis.faults());
    analysis.engine.decide(&[calls.as_slice(), &breaches].concat());

    for (&goal, use_case) in calls.iter().zip(&model.use_cases) {
        let finding = match analysis.engine.reach(goal) {
            Reach::Reached { .. } => continue,
            Reach::Impossible => {
                Diagnostic::warning("never-runs", format!("`{}` can never run", use_case.name))
                    .help(analysis.reason(goal))
            }
            Reach::Undecided(limit) => Diagnostic::undecided(
                "never-runs",
                format!("no run to `{}` was found", use_case.name),
            )
            .help(limit.to_string()),
        };
        report.diagnostics.push(finding.at(use_case.pre_place.clone()));
    }
    for (&goal, (invariant, place)) in breaches.iter().zip(&invariants) {
        let text = model.text(invariant, &[]);
        let finding = match (analysis.shortest(goal), analysis.engine.reach(goal)) {
            (Some(moves), reach) => breach(
                &analysis,
                invariant,
                &moves,
                matches!(reach, Reach::Reached { shortest: true }),
            ),
            (_, Reach::Undecided(limit)) => Diagnostic::undecided(
                "invariant",
                format!("`{text}` was neither proved nor broken"),
            )
            .help(limit.to_string()),
            _ => {
                report.notes.push(format!(
                    "the invariant `{text}` holds: {}",
                    analysis.engine.justify(goal, DOER)
                ));
                continue;
            }
        };
        report.diagnostics.push(finding.at(place.clone()));
    }
    let stuck = analysis.engine.dead_end(dead_end);
    if size.is_none() {
        let unsure =
            stuck.is_none() && !matches!(analysis.engine.reach(dead_end), Reach::Impossible);
        let rest =
            if unsure { ", and there may be dead ends that random runs did not meet" } else { "" };
        report.notes.push(format!(
            "the states were not all visited: these findings rest on planning and induction{rest}"
        ));
    }
    report.diagnostics.extend(stuck.map(|moves| {
        let message = format!(
            "there is a dead end: after {}, no use case can run",
            names::count(moves.len(), "step")
        );
        Diagnostic::warning("dead-end", message).witness(witness(&analysis, &moves).1)
    }));
    Ok(report)
}

fn witness<'a>(analysis: &'a Analysis, moves: &[Move]) -> (Run<'a>, Witness) {
    let (run, steps) = analysis.replay(moves);
    let values = run.state();
    (run, Witness { steps, values })
}

fn breach(analysis: &Analysis, invariant: &Expr, moves: &[Move], shortest: bool) -> Diagnostic {
    let (model, (run, witness)) = (analysis.ground.model, witness(analysis, moves));
    assert!(!run.scope(&[]).holds(invariant), "the interpreter does not confirm a counterexample");
    let when = match moves.len() {
        0 => "at the start".to_owned(),
        steps => format!("after {}", names::count(steps, "step")),
    };
    let mut message = format!("the invariant fails {when}");
    let (mut inner, mut slots, mut bound) = (invariant, Vec::new(), Vec::new());
    while let Expr::Quantified(Quantifier::Forall, binders, body) = inner {
        let fails = |tuple: &Vec<i64>| !run.scope(&[&slots[..], tuple].concat()).holds(body);
        let tuple = model.bindings(domains(binders)).find(fails).unwrap_or_default();
        bound.extend(
            binders
                .iter()
                .zip(&tuple)
                .map(|(b, &member)| format!("{} = {}", b.name, model.members[member as usize])),
        );
        slots.extend(tuple);
        inner = body;
    }
    if !bound.is_empty() {
        message += &format!(", for {}", names::list(bound, "and"));
    }
    let error = Diagnostic::error("invariant", message).witness(witness);
    if shortest { error } else { error.help("this run is not known to be the shortest") }
}

pub(crate) fn path(
    model: &Contracts,
    source: &Source,
    after: Option<&Test>,
    options: &Options,
) -> Result<Report> {
    let (wanted, place) =
        (resolve::condition(model, source)?, source.place(0..source.text().len()));
    let mut start = Run::given(model, after.map_or(&Default::default(), |test| &test.given))?;
    after
        .iter()
        .flat_map(|test| &test.steps)
        .try_for_each(|step| start.step(&step.call()).map(drop))?;
    let mut goals = Goals::new(model, &start.state)?;
    let goal = goals.state(&wanted, true);
    goals.ground.check_size(&place)?;
    let mut analysis = goals.start(options);
    analysis.engine.shortest(goal);

    let mut report = Report::new(&["path"], Vec::new());
    let verdict = match analysis.engine.reach(goal) {
        Reach::Impossible => Verdict::Infeasible { reason: analysis.reason(goal) },
        Reach::Undecided(limit) => Verdict::Undecided(limit),
        Reach::Reached { shortest } => {
            let moves = analysis.engine.witness(goal, usize::MAX).unwrap_or_default();
            assert!(
                analysis.replay(&moves).0.scope(&[]).holds(&wanted),
                "the interpreter does not confirm a path"
            );
            let test = Test { name: model.text(&wanted, &[]), ..analysis.test(&moves) };
            let verdict = Verdict::Covered { test: test.name.clone(), step: moves.len() };
            report.set_tests(vec![test]);
            report.summary.lower_bound = shortest.then_some(moves.len());
            report.stats.insert("shortest".to_owned(), shortest.into());
            report.notes.extend((!shortest).then(|| {
                "this run was found by planning, and is not known to be the shortest".to_owned()
            }));
            verdict
        }
    };
    report.add(Requirement::new("path", source.text().trim(), verdict));
    Ok(report)
}
