//! The compiled search, the planner and the prover, against trying every call in every state.

use std::collections::HashSet;

use specwalk_core::{Call, Severity, Step, Values};

use super::random::{Writer, values_of};
use super::*;

const CRITERIA: [&str; 6] =
    ["all-instances", "all-preconditions", "robustness", "mcdc", "boundaries", "all-effects"];
const FAULTS: [&str; 4] = ["conflict", "out-of-range", "null", "index"];
const MAX_STATES: usize = 120;

struct Truth {
    /// Each state, and a shortest run to it.
    states: Vec<(Values, Vec<Step>)>,
    transitions: usize,
    /// Every call in every state.
    tests: Vec<Test>,
    has_fault: bool,
    has_dead_end: bool,
    /// Whether the system ever has a choice.
    has_choice: bool,
    /// The truths of a precondition's terms that some call has, with its use case.
    ways: HashSet<String>,
}

fn explore(model: &dyn Model) -> Option<Truth> {
    let mut calls = Vec::new();
    for action in model.actions() {
        let mut tuples = vec![Values::new()];
        for input in &action.inputs {
            let values = values_of(&input.name);
            let longer = |tuple: &Values| {
                let with = |value: &serde_json::Value| {
                    tuple.clone().into_iter().chain([(input.name.clone(), value.clone())]).collect()
                };
                values.as_array().unwrap().iter().map(with).collect::<Vec<Values>>()
            };
            tuples = tuples.iter().flat_map(longer).collect();
        }
        calls.extend(tuples.into_iter().map(|inputs| Call::new(&action.name, inputs)));
    }
    let start = || model.start(&Values::new(), &Options::default()).unwrap();
    let states = vec![(start().state(), Vec::new())];
    let mut truth = Truth {
        states,
        transitions: 0,
        tests: Vec::new(),
        has_fault: false,
        has_dead_end: false,
        has_choice: false,
        ways: HashSet::new(),
    };
    for index in 0..MAX_STATES {
        let Some((_, run)) = truth.states.get(index).cloned() else { return Some(truth) };
        let before = truth.transitions;
        let at_state = || {
            let mut machine = start();
            run.iter().for_each(|step| drop(machine.step(&step.call())));
            machine
        };
        truth.ways.extend(at_state().choices().into_iter().filter_map(|mut c| c.exercises.pop()));
        for call in &calls {
            let mut machine = at_state();
            // The call is past the model's bounds, or one that the system would not pick.
            let Ok(outcome) = machine.step(call) else { continue };
            truth.has_choice |= !outcome.allowed.is_empty();
            let steps = [&run[..], &[Step::new(call.clone(), &outcome)]].concat();
            truth.has_fault |= !outcome.findings.is_empty();
            truth.transitions += usize::from(outcome.accepted);
            if truth.states.iter().all(|(state, _)| *state != machine.state()) {
                truth.states.push((machine.state(), steps.clone()));
            }
            truth.tests.push(Test::new(format!("{}", truth.tests.len()), Values::new(), steps));
        }
        truth.has_dead_end |= truth.transitions == before;
    }
    None
}

fn ids(report: &Report, verdict: &str) -> HashSet<String> {
    report
        .requirements
        .iter()
        .filter(|r| r.verdict.name() == verdict)
        .map(|r| r.id.clone())
        .collect()
}

fn has(report: &Report, codes: &[&str]) -> bool {
    report
        .diagnostics
        .iter()
        .any(|d| codes.contains(&d.code.as_str()) && d.severity != Severity::Undecided)
}

#[test]
fn no_verdict_contradicts_brute_force() {
    let (mut judged, mut sound, mut services, mut proved, mut undecided) = (0, 0, 0, 0, 0);
    for seed in 0..specwalk_fuzz::models(120) {
        let mut writer = Writer::new(seed);
        let text = writer.model();
        let model = load(&text);
        let Some(truth) = explore(&*model) else { continue };
        judged += 1;
        if judged % 250 == 0 {
            println!("{judged} models so far");
        }
        let about = format!("seed {seed}\n{text}");
        let mut modes = [Options::default(), with("no-state-graph")];
        for options in modes.iter_mut().filter(|_| seed % 3 == 0) {
            options.settings.set("per-instance", "");
        }

        let [whole, planned] = modes.each_ref().map(|options| model.check(&[], options).unwrap());
        assert_eq!(has(&whole, &FAULTS), truth.has_fault, "{about}");
        assert_eq!(has(&planned, &FAULTS), truth.has_fault, "{about}");
        assert_eq!(whole.stats["states"], truth.states.len(), "{about}");
        assert_eq!(whole.stats["transitions"], truth.transitions, "{about}");
        assert_eq!(has(&whole, &["dead-end"]), truth.has_dead_end, "{about}");
        assert!(truth.has_dead_end || !has(&planned, &["dead-end"]), "{about}");
        if truth.has_fault {
            continue;
        }
        sound += 1;
        services += usize::from(writer.is_service());

        // The verdicts of this call rest on the engine, but what it covers does not.
        let feasible =
            ids(&model.cover(&CRITERIA, truth.tests.clone(), &modes[0]).unwrap(), "covered");
        // No way is left out as impossible by arithmetic, if some call takes it.
        if !writer.is_service() && seed % 3 > 0 {
            let is_way =
                |id: &&String| id.starts_with("all-preconditions") || id.starts_with("robustness");
            assert_eq!(feasible.iter().filter(is_way).count(), truth.ways.len(), "{about}");
        }
        for (options, is_whole) in modes.iter().zip([true, false]) {
            let sought = model.cover(&CRITERIA, Vec::new(), options).unwrap();
            let (missed, infeasible) = (ids(&sought, "missed"), ids(&sought, "infeasible"));
            assert!(missed.is_subset(&feasible) && infeasible.is_disjoint(&feasible), "{about}");
            assert!(
                !is_whole
                    || missed == feasible
                        && (truth.has_choice || sought.summary.tally.undecided == 0),
                "{about}"
            );
            proved += usize::from(!is_whole) * infeasible.len();
            undecided += usize::from(!truth.has_choice) * sought.summary.tally.undecided;
            // Polishing a suite takes longer than all the rest.
            if seed % 5 > 0 {
                continue;
            }
            let suite = model.generate(&CRITERIA, Vec::new(), options).unwrap();
            let (covered, infeasible) = (ids(&suite, "covered"), ids(&suite, "infeasible"));
            assert!(covered.is_subset(&feasible) && infeasible.is_disjoint(&feasible), "{about}");
            assert_eq!(suite.summary.tally.missed, 0, "{about}");
            assert!(
                !is_whole
                    || truth.has_choice
                    || covered == feasible && suite.summary.tally.undecided == 0,
                "{about}"
            );
            assert!(suite.summary.lower_bound.is_some() || suite.summary.steps == 0, "{about}");
            let mut inner_steps =
                suite.tests.iter().flat_map(|test| test.steps.iter().rev().skip(1));
            assert!(inner_steps.all(|step| step.expect.allowed.is_empty()), "{about}");
            assert_eq!(
                ids(&model.cover(&CRITERIA, suite.tests.clone(), options).unwrap(), "covered"),
                covered,
                "{about}"
            );
        }

        let edges = model.generate(&["all-edges", "all-vertices"], Vec::new(), &modes[0]);
        let whole_graph = [truth.transitions + truth.states.len(), 0, 0, 0];
        assert_eq!(
            edges.ok().map(|edges| tally(&edges)),
            (!truth.has_choice).then_some(whole_graph),
            "{about}"
        );

        let goal = writer.condition(2);
        let oracle = load(&format!("{text}UC Goal() pre {goal}"));
        let meets = |(_, run): &&(Values, Vec<Step>)| {
            let mut machine = oracle.start(&Values::new(), &modes[0]).unwrap();
            run.iter().for_each(|step| drop(machine.step(&step.call())));
            machine.step(&Call::new("Goal", Values::new())).unwrap().accepted
        };
        let distance = truth.states.iter().find(meets).map(|(_, run)| run.len());
        assert_eq!(
            path(&*model, &goal, &modes[0]).tests.first().map(|t| t.steps.len()),
            distance,
            "{goal}\n{about}"
        );
        let planned = path(&*model, &goal, &modes[1]);
        assert!(planned.summary.tally.infeasible == 0 || distance.is_none(), "{goal}\n{about}");
        assert!(
            planned.summary.lower_bound.is_none_or(|bound| Some(bound) == distance),
            "{goal}\n{about}"
        );
    }
    let counts = format!(
        "{judged} models judged, {sound} sound, {services} of them services, {proved} proved, {undecided} undecided"
    );
    println!("{counts}");
    assert!(sound > 30 && services > 10 && undecided * 20 < proved, "{counts}");
}

/// Every call in every state infects every mutant that can be, and a proof that such a call belies
/// is an error.
#[test]
fn no_fault_is_proved_harmless_that_some_call_meets() {
    let (mut judged, mut shown, mut hidden, mut proved) = (0, 0, 0, 0);
    for seed in 0..specwalk_fuzz::models(24) {
        let text = Writer::new(seed).model();
        let model = load(&text);
        let Some(truth) = explore(&*model).filter(|truth| !truth.has_fault) else { continue };
        let options = if seed % 2 == 0 { Options::default() } else { with("no-state-graph") };
        let about = format!("seed {seed}\n{text}");
        let fail = |error| -> Report { panic!("{error}\n{about}") };
        let suite = model.generate(&["faults"], Vec::new(), &options).unwrap_or_else(fail);
        let all = model.cover(&["faults"], truth.tests, &options).unwrap_or_else(fail);
        assert!(ids(&all, "covered").is_disjoint(&ids(&suite, "infeasible")), "{about}");
        assert_eq!(suite.summary.tally.missed, 0, "{about}");
        if seed % 2 == 0 && !truth.has_choice {
            assert!(ids(&all, "covered").is_subset(&ids(&suite, "covered")), "{about}");
        }
        let mut inner_steps = suite.tests.iter().flat_map(|test| test.steps.iter().rev().skip(1));
        assert!(inner_steps.all(|step| step.expect.allowed.is_empty()), "{about}");
        judged += 1;
        hidden += suite.summary.shown_in_state;
        shown += suite.summary.tally.covered - suite.summary.shown_in_state;
        proved += suite.summary.tally.infeasible;
    }
    println!(
        "{judged} models: {shown} faults shown, {hidden} only in the state, {proved} harmless"
    );
    assert!(shown > 0 && hidden > 0 && proved > 0);
}
