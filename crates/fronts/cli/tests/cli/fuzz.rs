//! A damaged model, and what people type or save beside one, gives an error or a result: never a
//! panic.

#[path = "../../../../../fuzz/src/readers.rs"]
mod readers;

use specwalk::export::{Export, target_named};
use specwalk::{Budget, Options, Simulation, Source, Spec, Values, parse_suite, report};
use specwalk_fuzz::{Rng, damage, rounds};

use super::*;

/// An example of each notation, and a goal in its language.
const EXAMPLES: &[(&str, &str)] = &[
    ("lending/lending.contracts", "exists(m : MEMBER) { joined(m) and not holds(m, ladder) }"),
    ("regulator.scr", "Sensor in {READY, HIGH} and abs(Temp - 2) * 3 < High"),
    ("checkout.tree", "express and (Quantity > 1 or not Card)"),
    ("billing.usecases", "Make Call includes Update Credit"),
    ("shipping.dmn", "if Weight in ([1..2), > 5) then max(Price, 1) ** 2 > 60 else Zone != \"x\""),
    ("locker", "v_LockedOut && Math.abs(attempts) == 2"),
    ("bookstore/bookstore.xtuml", "census"),
];

fn options() -> Options {
    let mut options =
        Options { budget: Budget { states: 300, conflicts: 300 }, ..Options::default() };
    options.settings.set("effort", "first");
    options.settings.set("max-steps", "3000");
    options
}

/// Tries damaged copies of each example's `sample`, and requires that some of them are usable.
fn survives(
    usual: u64,
    sample: impl Fn(&Spec, &str) -> Vec<String>,
    is_usable: impl Fn(&Spec, &str) -> bool,
) {
    let mut usable = 0;
    for (file, goal) in EXAMPLES {
        let spec = Spec::open(root().join("examples").join(file)).unwrap();
        let samples = sample(&spec, goal);
        for (seed, sample) in (0..rounds(usual)).zip(samples.iter().cycle()) {
            let text = damage(sample, "", &mut Rng::with_seed(seed));
            println!("{file}, seed {seed}");
            usable += u64::from(is_usable(&spec, &text));
        }
    }
    assert!(usable > rounds(usual) / 4, "only {usable} were usable");
}

/// Runs the fuzz targets with no fuzzer, and puts every model that they read to work.
#[test]
fn the_fuzz_targets_seeds() {
    let mut usable = 0;
    for line in include_str!("../../../../../fuzz/seeds.txt").lines() {
        let (target, file) = line.split_once(' ').unwrap();
        let sample = std::fs::read_to_string(root().join(file)).unwrap();
        assert!(readers::read(target, &sample).is_some(), "`{target}` refuses {file}");
        for seed in 0..rounds(15) {
            println!("{file}, seed {seed}");
            let text = damage(&sample, "", &mut Rng::with_seed(seed));
            if let Some(spec) = readers::read(target, &text) {
                readers::exercise(&spec);
                usable += 1;
            }
        }
    }
    assert!(usable > rounds(15) * 3, "only {usable} were usable");
}

#[test]
fn goals_and_invariants() {
    let options = options();
    survives(
        60,
        |_, goal| vec![goal.to_owned()],
        |spec, goal| {
            spec.path(goal, None, &options).is_ok() | spec.check(&[goal], &options).is_ok()
        },
    );
}

#[test]
fn typed_calls() {
    let options = options();
    let calls = |spec: &Spec, _: &str| {
        let choices = spec.model().start(&Values::new(), &options).unwrap().choices();
        let calls = choices.iter().map(|choice| &choice.call);
        calls.map(|call| spec.model().layout().call(&call.action, &call.inputs)).collect()
    };
    survives(200, calls, |spec, line| {
        let mut simulation = Simulation::start(spec, &Values::new(), &options).unwrap();
        let call = simulation.parse_call(line);
        call.and_then(|call| simulation.machine().ask(&call).and(simulation.step(call))).is_ok()
    });
}

#[test]
fn json_suites() {
    let options = options();
    let suite = |spec: &Spec, _: &str| {
        let mut tests = spec.generate(&[], &options).unwrap().tests;
        tests.truncate(2);
        tests.iter_mut().for_each(|test| test.steps.truncate(3));
        vec![serde_json::json!({"format": 1, "tests": tests}).to_string()]
    };
    survives(60, suite, |spec, text| {
        let Ok(suite) = parse_suite(&Source::new("s.json", text)) else { return false };
        _ = Export::new(&suite, "s").to(target_named("pytest").unwrap());
        let measured = spec.cover(&[], suite.tests, &options);
        measured.map(|measured| report::json(&measured, specwalk::Command::Cover)).is_ok()
    });
}

#[test]
fn the_simulators_commands() {
    let folder = Folder::new();
    let script =
        "1\nJoin(m = bo)\nundo 1\nenabled\npath holds(bo, ladder)\nstate\nhistory\nreset\n";
    let codes: Vec<i32> = (0..rounds(300) / 10)
        .map(|seed| {
            let lines = damage(script, "undo ¦help¦invariant ¦quit", &mut Rng::with_seed(seed));
            let output = folder.pipe("simulate m.contracts", &[], &lines);
            assert!([0, 2].contains(&output.code), "{lines}\n{}", output.err);
            output.code
        })
        .collect();
    assert!(codes.contains(&0) && codes.contains(&2));
}
