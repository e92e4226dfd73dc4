//! Which rules and conditions count under `FIRST` and `PRIORITY`, judged with no interpreter.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use specwalk_core::{Step, Test};

use crate::*;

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
