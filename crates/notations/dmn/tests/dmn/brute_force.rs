//! On random chains of tables, nothing that some input does is ever proved impossible.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use specwalk_core::{Step, Test};

use crate::*;

const POLICIES: &[&str] = &[
    "UNIQUE",
    "ANY",
    "FIRST",
    "PRIORITY",
    "COLLECT/SUM",
    "COLLECT/COUNT",
    "COLLECT/MIN",
    "COLLECT/MAX",
];
const PLAIN: &[&str] = &["x", "n"];
const COMPUTED: &[&str] = &[
    "x + n",
    "x - y",
    "x * y",
    "x / y",
    "x / 3",
    "-1.5 * x",
    "max(x, y)",
    "abs(x - 1)",
    "x ** 2",
    "if x < y then x else null",
    "x + x - y",
];

fn pick<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn cell(rng: &mut Rng, computed: bool) -> String {
    let (a, b) = (rng.i8(-1..4), rng.i8(0..5));
    let relation = pick(rng, &["<", "<=", ">", ">=", "", "!="]);
    match rng.u8(..9) {
        0 | 1 => "-".to_owned(),
        2 => format!("{}{a}..{b}{}", pick(rng, &["[", "("]), pick(rng, &["]", ")"])),
        3 => format!("not({relation}{a}, {b})"),
        4 => format!("{relation}{a}, {b}"),
        5 if computed => format!("{relation}{}", pick(rng, &["y", "x", "y + 1"])),
        _ => format!("{relation}{a}"),
    }
}

fn random_table(rng: &mut Rng, column: &str, computed: bool) -> String {
    let rule = |rng: &mut Rng| {
        let word = pick(rng, &["-", "-", "\"a\"", "not(\"a\")", "\"a\", \"b\"", "> \"a\""]);
        let output = pick(rng, &["1", "2", "3", "3", if computed { "y" } else { "1" }]);
        format!("{} | {} | {word} => {output}", cell(rng, computed), cell(rng, false))
    };
    let rules: Vec<String> = (0..rng.usize(1..5)).map(|_| rule(rng)).collect();
    let (limit, default) = (pick(rng, &["", "", ": >= 0"]), pick(rng, &["", " = 2"]));
    let header = format!("{column} | {}{limit} | s => o: 2, 3, >= 0{default}", pick(rng, PLAIN));
    table(pick(rng, POLICIES), &header, &rules)
}

fn samples(computed: bool) -> Vec<Value> {
    let numbers =
        [-1e9, -2.0, -1.0, -0.5, 0.0, 1e-7, 1.0, 1.5, 2.0, 2.5, 3.0, 3.9999999, 4.0, 5.0, 1e9];
    let others: &[f64] =
        if computed { &[-2e9, -1.0, 0.0, 2e-7, 1.0, 2.4, 3.0, 2e9] } else { &[0.0] };
    let mut all = Vec::new();
    for (x, y) in numbers.iter().flat_map(|x| others.iter().map(move |y| (x, y))) {
        for (n, s) in (-2..6).flat_map(|n| ["a", "b", "", "z"].map(|s| (n, s))) {
            all.push(json!({"x": x, "y": y, "n": n, "s": s}));
        }
    }
    all
}

fn compare(seed: u64, computed: bool) -> usize {
    let (rng, mut options) = (&mut Rng::with_seed(seed), Options::default());
    options.budget.conflicts = 300;
    let column = pick(rng, if computed { COMPUTED } else { PLAIN });
    let decisions =
        [("A", random_table(rng, column, computed)), ("B", random_table(rng, "A", computed))];
    let xml = model("x: number, y: number, n: integer, s: string", &decisions);
    let model = load(&xml);
    let mut machine = model.start(&Default::default(), &options).expect("it starts");
    let mut inputs = samples(computed);
    rng.shuffle(&mut inputs);
    let step = |inputs: Value| {
        let call = call(inputs);
        Step::new(call.clone(), &machine.step(&call).expect("the inputs fit"))
    };
    let steps: Vec<Step> = inputs.into_iter().take(500).map(step).collect();

    let results =
        |step: &Step| step.expect.values.values().map(Value::to_string).collect::<Vec<_>>();
    let short = steps.iter().map(results).filter(|own| own.iter().all(|value| value.len() < 6));
    for own in short.collect::<BTreeSet<_>>() {
        let goal = format!("A = {} and B = {}", own[0], own[1]);
        let found = model.path(&Source::new("EXPR", &goal), None, &options).expect("it is FEEL");
        assert_eq!(found.summary.tally.infeasible, 0, "seed {seed}: {goal}\n{xml}");
    }

    let checked = model.check(&[], &options).expect("no invariants were given").diagnostics;
    for name in ["A", "B"] {
        let happens = |what: &str| {
            steps
                .iter()
                .flat_map(|step| &step.story)
                .any(|line| line.starts_with(name) && line.contains(what))
        };
        let reported = |code: &str| {
            checked.iter().any(|own| own.code == code && own.message.contains(&format!("`{name}`")))
        };
        assert!(!happens("forbids") || reported("overlap"), "seed {seed}\n{xml}");
        assert!(computed || !happens("no rule") || reported("gap"), "seed {seed}\n{xml}");
    }

    let generated = model.generate(ALL, Vec::new(), &options).expect("no tests were given");
    let sampled = model.cover(ALL, vec![Test::new("samples", Default::default(), steps)], &options);
    let sampled = sampled.expect("the inputs fit");
    for (own, other) in generated.requirements.iter().zip(&sampled.requirements) {
        match (own.verdict.name(), other.verdict.name()) {
            ("covered", "covered" | "missed") | ("infeasible", "infeasible") => {}
            ("undecided", _) | ("covered", "undecided") if computed => {}
            verdicts => panic!("seed {seed}: {} is {verdicts:?}\n{xml}", own.id),
        }
    }
    generated.summary.tally.infeasible
}

/// A rule or a condition counts just where the table would give another result without it.
#[test]
fn masking_agrees_with_trying_every_input() {
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let (rng, policy) = (&mut Rng::with_seed(seed), ["FIRST", "PRIORITY"][seed as usize % 2]);
        let rules: Vec<([u8; 2], u8)> =
            (0..4).map(|_| ([rng.u8(..4), rng.u8(..4)], rng.u8(..3))).collect();
        let matches = |rule: usize, [x, y]: [u8; 2]| [x >= rules[rule].0[0], y <= rules[rule].0[1]];
        // `forced` says whether one rule matches, whatever its cells say.
        let winner = |inputs: [u8; 2], forced: (usize, bool)| {
            let hit = |&rule: &usize| match forced {
                (own, value) if own == rule => value,
                _ => matches(rule, inputs) == [true; 2],
            };
            (0..4).filter(hit).min_by_key(|&rule| if policy == "FIRST" { 0 } else { rules[rule].1 })
        };
        let result = |inputs, forced| winner(inputs, forced).map(|rule| rules[rule].1);
        let verdicts = |tests: &[[u8; 2]]| -> Vec<bool> {
            let wins = |rule: usize, own: [u8; 2]| {
                matches(rule, own) == [true; 2]
                    && (winner(own, (rule, true)) == Some(rule)
                        || policy == "PRIORITY" && result(own, (rule, true)) == Some(rules[rule].1))
            };
            let decides = |rule: usize, column: usize, value: bool| {
                tests.iter().any(|&own| {
                    matches(rule, own)[column] == value
                        && matches(rule, own)[1 - column]
                        && result(own, (rule, true)) != result(own, (rule, false))
                })
            };
            let rows = (0..4).map(|rule| tests.iter().any(|&own| wins(rule, own)));
            let both = |at: usize| [true, false].iter().all(|&own| decides(at / 2, at % 2, own));
            rows.chain((0..8).map(both)).collect()
        };

        let texts: Vec<String> =
            rules.iter().map(|([x, y], out)| format!(">= {x} | <= {y} => {out}")).collect();
        let header = "x: [0..3] | y: [0..3] => o: 0, 1, 2";
        let xml = model("x: integer, y: integer", &[("D", table(policy, header, &texts))]);
        let mut all: Vec<[u8; 2]> = (0..16).map(|at| [at / 4, at % 4]).collect();
        rng.shuffle(&mut all);
        let step = |[x, y]: &[u8; 2]| {
            let Call { action, inputs } = call(json!({"x": x, "y": y}));
            Step { action, inputs, ..Step::default() }
        };
        let given = Test::new("some", Default::default(), all[..6].iter().map(step).collect());
        let (model, criteria) = (load(&xml), ["rows", "mcdc"]);
        let measured = model.cover(&criteria, vec![given], &Options::default()).expect("they fit");
        for (report, tests) in [(measured, &all[..6]), (generate(&*model, &criteria), &all[..])] {
            let expected = verdicts(tests).into_iter().zip(verdicts(&all)).map(|pair| match pair {
                (true, _) => "covered",
                (_, true) => "missed",
                _ => "infeasible",
            });
            let found: Vec<_> = report.requirements.iter().map(|own| own.verdict.name()).collect();
            assert_eq!(found, expected.collect::<Vec<_>>(), "seed {seed}\n{xml}");
            seen.extend(found);
        }
    }
    assert_eq!(seen.len(), 3);
}

#[test]
fn plain_tables_are_decided_exactly() {
    assert!(
        (0..specwalk_fuzz::rounds(400) / 20).map(|seed| compare(seed, false)).sum::<usize>() > 0
    );
}

#[test]
fn proofs_about_arithmetic_hold_of_every_sample() {
    assert!(
        (0..specwalk_fuzz::rounds(400) / 100).map(|seed| compare(seed, true)).sum::<usize>() > 0
    );
}
