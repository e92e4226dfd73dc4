//! `check` and `path`: the model's defects, and runs to states of the user's choosing.

use specwalk_core::{
    Diagnostic, Machine, Options, Report, Result, Source, Test, Witness, names, stats,
};
use specwalk_coverage::Path;
use specwalk_search::guarded::Move;
use specwalk_transitions::{Reach, check_invariant, check_reached};

use crate::criteria::Goal;
use crate::model::{Contracts, Expr, Quantifier};
use crate::resolve;
use crate::run::Run;
use crate::seek::{Seeker, Targets};

pub(crate) fn check(model: &Contracts, asked: &[Source], options: &Options) -> Result<Report> {
    let mut invariants = model.invariants.clone();
    for source in asked {
        invariants.push((resolve::condition(model, source)?, source.whole()));
    }
    let any_call = |use_case| Goal {
        reads_next: false,
        use_case,
        instance: None,
        accepted: true,
        needs: Vec::new(),
        family: None,
        looser: None,
    };
    let mut targets = Targets::new(model, &model.initial, false, options)?;
    let calls = (0..model.use_cases.len())
        .map(|use_case| targets.call(&any_call(use_case), false))
        .collect::<Result<Vec<usize>>>()?;
    let mut breaches = Vec::new();
    for (invariant, place) in &invariants {
        breaches.push(targets.state(invariant, false));
        targets.ground.check_size(place)?;
    }
    let dead_end = targets.dead_end();
    let mut seeker = targets.start(options);

    let mut report = Report { diagnostics: model.warnings.clone(), ..Report::default() };
    let instances = seeker.ground.instances.len();
    report.stats = stats([("use_cases", model.use_cases.len()), ("instances", instances)]);
    seeker.engine.survey();
    report.diagnostics.extend(seeker.faults()?);
    seeker.engine.decide(&calls);
    seeker.engine.challenge(&breaches);

    for (&goal, use_case) in calls.iter().zip(&model.use_cases) {
        let words = [use_case.name.as_str(), "can never run", "run"];
        let finding = check_reached(&mut seeker, goal, "never-runs", words);
        report.diagnostics.extend(finding.map(|finding| finding.at(use_case.pre_place.clone())));
    }
    for (&goal, (invariant, place)) in breaches.iter().zip(&invariants) {
        let written = (&*model.text(invariant, &[]), place.clone());
        let replay = |seeker: &Seeker, moves: &[Move]| breach(seeker, invariant, moves);
        check_invariant(&mut seeker, goal, written, &mut report, replay)?;
    }
    // A proof may have needed all the states.
    let size = seeker.engine.survey().map(|space| (space.len(), space.transitions()));
    if let Some((states, transitions)) = size {
        report.stats.extend(stats([("states", states), ("transitions", transitions as usize)]));
    }
    let stuck = seeker.engine.dead_end(dead_end);
    if size.is_none() {
        let unsure = stuck.is_none() && !matches!(seeker.engine.reach(dead_end), Reach::Impossible);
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
        Diagnostic::warning("dead-end", message).witness(witness(&seeker, &moves).1)
    }));
    Ok(report)
}

fn witness<'a>(seeker: &'a Seeker, moves: &[Move]) -> (Run<'a>, Witness) {
    let (run, steps) = seeker.replay(moves);
    let values = run.state();
    (run, Witness { steps, values })
}

/// The finding, if `moves` do break the invariant.
fn breach(seeker: &Seeker, invariant: &Expr, moves: &[Move]) -> Option<Diagnostic> {
    let (model, (run, witness)) = (seeker.ground.model, witness(seeker, moves));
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
    let (wanted, place) = (resolve::condition(model, source)?, source.whole());
    let mut start = Run::given(model, after.map_or(&Default::default(), |test| &test.given))?;
    after
        .iter()
        .flat_map(|test| &test.steps)
        .try_for_each(|step| start.step(&step.call()).map(drop))?;
    let mut targets = Targets::new(model, &start.state, false, options)?;
    let goal = targets.state(&wanted, true);
    targets.ground.check_size(&place)?;
    let mut seeker = targets.start(options);
    seeker.engine.decide(&[goal]);
    let replay = |seeker: &Seeker, moves: &[Move]| {
        let test = Test { name: model.text(&wanted, &[]), ..seeker.test(moves) };
        let confirmed = seeker.replay(moves).0.scope(&[]).holds(&wanted);
        Path::Found { test: test.into(), confirmed }
    };
    let mut report = specwalk_transitions::path(&mut seeker, goal, source.text().trim(), replay)?;
    if let Reach::Reached { shortest: true } = seeker.engine.reach(goal) {
        report.summary.lower_bound = Some(report.summary.steps);
    }
    Ok(report)
}
