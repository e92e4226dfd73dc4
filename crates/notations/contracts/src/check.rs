//! `check` and `path`: the model's defects, and runs to states of the user's choosing.

use specwalk_core::{Diagnostic, Machine, Options, Report, Result, Source, Test, Witness, names};
use specwalk_search::guarded::Move;
use specwalk_transitions::{Reach, check_invariant, check_reached};

use crate::analysis::{Analysis, Goals};
use crate::contracts::{Contracts, Expr, Quantifier};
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
        looser: None,
    };
    let demands: Vec<Demand> = (0..model.use_cases.len()).map(any_call).collect();
    let mut goals = Goals::new(model, &model.initial, false)?;
    let calls =
        demands.iter().map(|demand| goals.demand(demand, false)).collect::<Result<Vec<usize>>>()?;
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
    report.diagnostics.extend(analysis.faults()?);
    analysis.engine.decide(&[calls.as_slice(), &breaches].concat());

    for (&goal, use_case) in calls.iter().zip(&model.use_cases) {
        let words = [use_case.name.as_str(), "can never run", "run"];
        let finding = check_reached(&mut analysis, goal, "never-runs", words);
        report.diagnostics.extend(finding.map(|finding| finding.at(use_case.pre_place.clone())));
    }
    for (&goal, (invariant, place)) in breaches.iter().zip(&invariants) {
        let written = (&*model.text(invariant, &[]), place.clone());
        let replay = |analysis: &Analysis, moves: &[Move]| breach(analysis, invariant, moves);
        check_invariant(&mut analysis, goal, written, &mut report, replay)?;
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

/// The finding, if `moves` do break the invariant.
fn breach(analysis: &Analysis, invariant: &Expr, moves: &[Move]) -> Option<Diagnostic> {
    let (model, (run, witness)) = (analysis.ground.model, witness(analysis, moves));
    if run.scope(&[]).holds(invariant) {
        return None;
    }
    let when = match moves.len() {
        0 => "at the start".to_owned(),
        steps => format!("after {}", names::count(steps, "step")),
    };
    let mut message = format!("the invariant fails {when}");
    let (mut inner, mut slots, mut bound) = (invariant, Vec::new(), Vec::new());
    if let Expr::Sound(condition) = inner {
        inner = condition;
    }
    while let Expr::Quantified(Quantifier::Forall, binders, body) = inner {
        let fails = |tuple: &Vec<i64>| {
            !run.scope(&[&slots[..], tuple].concat()).holds(&Expr::Sound(body.clone()))
        };
        let tuple = model.bindings(binders).find(fails).unwrap_or_default();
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
    Some(Diagnostic::error("invariant", message).witness(witness))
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
    let mut goals = Goals::new(model, &start.state, false)?;
    let goal = goals.state(&wanted, true);
    goals.ground.check_size(&place)?;
    let mut analysis = goals.start(options);
    analysis.engine.decide(&[goal]);
    let replay = |analysis: &Analysis, moves: &[Move]| {
        let test = Test { name: model.text(&wanted, &[]), ..analysis.test(moves) };
        (test, analysis.replay(moves).0.scope(&[]).holds(&wanted))
    };
    let mut report = specwalk_transitions::path(&mut analysis, goal, source.text().trim(), replay)?;
    if let Reach::Reached { shortest: true } = analysis.engine.reach(goal) {
        report.summary.lower_bound = Some(report.summary.steps);
    }
    Ok(report)
}
