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
