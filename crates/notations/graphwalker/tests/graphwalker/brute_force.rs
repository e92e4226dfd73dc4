//! Random models, against walking every way in the interpreter.

use std::collections::{HashSet, VecDeque};

use fastrand::Rng;
use serde_json::{Value, json};
use specwalk_core::{Budget, Call, Model, Options, Values, Verdict};
use specwalk_fuzz::rounds;

use crate::load_with;

const GUARDS: &[&str] = &[
    "",
    "",
    "",
    "",
    "n > 2",
    "n == 1",
    "n < 2 && !f",
    "2 * n != 4",
    "m < n",
    "m % 2 == 1",
    "m <= -2",
    "n + m == 3",
    "f",
    "f == false || n >= 3",
    "s == 'b'",
    "s != null && f",
    "s",
    "late > 0",
    "f && late == 1",
    "global.g >= 2",
    "Math.floor(m / 2) == -1",
    "(f ? n : m) > 1",
    "!n",
    "n < 0",
];
const ACTIONS: &[&str] = &[
    "",
    "",
    "",
    "n++",
    "n += 2",
    "n = 0",
    "n = 5",
    "m--",
    "m = (m + 1) % 3",
    "m = n",
    "f = !f",
    "f = n > 1",
    "s = 'b'",
    "s = f ? null : ''",
    "late = 1",
    "late++",
    "global.g++",
    "if (f) n++; else { m = 1; f = true }",
    "n = Math.min(n + 1, 2)",
    "log += 'x'",
];

fn random_model(rng: &mut Rng) -> String {
    let mut models = Vec::new();
    for index in 0..rng.usize(1..=2) {
        let size = rng.usize(1..=4);
        let vertex = |id: usize| {
            json!({
                "id": format!("v{id}"), "name": format!("v{id}"),
                "sharedState": rng.choice(["", "S", "T"]),
                "actions": [rng.choice(ACTIONS).filter(|action| rng.u8(..5) == 0 && !action.contains("late"))],
                "properties": {"blocked": id > 0 && rng.u8(..15) == 0},
            })
        };
        let vertices: Value = (0..size).map(vertex).collect();
        let count = rng.usize(1..=7);
        let edge = |id: usize| {
            json!({
                "id": format!("e{id}"), "name": format!("e{id}"),
                "sourceVertexId": format!("v{}", rng.usize(..size.min(id + 1))),
                "targetVertexId": format!("v{}", rng.usize(..size)),
                "guard": rng.choice(GUARDS), "actions": [rng.choice(ACTIONS)],
            })
        };
        let edges: Value = (0..count).map(edge).collect();
        models.push(json!({
            "name": format!("M{index}"), "vertices": vertices, "edges": edges,
            "startElementId": (index == 0 || rng.u8(..4) == 0).then_some("v0"),
            "actions": ["n = 0; m = 0; f = false; s = 'a'; log = ''; if (f) late = 0", "global.g = 0"],
        }));
    }
    json!({ "models": models }).to_string()
}

/// The elements and pairs of edges on the shortest walks, and whether one of those meets a fault.
fn walk_everywhere(model: &dyn Model, options: &Options) -> (HashSet<String>, bool) {
    let (mut met, mut seen, mut faulty) = (HashSet::new(), HashSet::new(), false);
    let mut queue = VecDeque::from([Vec::<(Call, String)>::new()]);
    let replay = |walk: &[(Call, String)]| {
        let mut machine = model.start(&Values::new(), options).unwrap();
        walk.iter().for_each(|(call, _)| assert!(machine.step(call).unwrap().accepted));
        machine
    };
    while let Some(walk) = queue.pop_front().filter(|walk| walk.len() < 20 && seen.len() < 250) {
        for choice in replay(&walk).choices() {
            let (mut machine, label) = (replay(&walk), choice.exercises[0].clone());
            faulty |= !machine.step(&choice.call).unwrap().findings.is_empty();
            if !choice.accepted {
                continue;
            }
            met.insert(label.clone());
            if let [.., (_, earlier), _] = &walk[..] {
                met.insert(format!("{earlier}, then {label}"));
            }
            let last = walk.last().map(|(_, last)| last.clone());
            if seen.insert(format!("{last:?} {:?}", machine.state())) {
                queue.push_back([&walk[..], &[(choice.call, label)]].concat());
            }
        }
    }
    (met, faulty)
}

#[test]
fn what_any_walk_meets_is_covered() {
    let budget = Budget { states: 3000, ..Budget::default() };
    let (mut covered, mut infeasible, mut undecided) = (0, 0, 0);
    for seed in 0..rounds(60) {
        let text = random_model(&mut Rng::with_seed(seed));
        let max_length = (seed % 5 == 0).then_some(8);
        let options = Options { budget, max_length, ..Options::default() };
        let model = load_with(&[("m.json", &text)], &options).unwrap();
        let (met, faulty) = walk_everywhere(&*model, &options);
        let criteria = &["all-vertices", "all-edges", "all-edge-pairs"][..=seed as usize % 3];
        let report = model.generate(criteria, Vec::new(), &options).unwrap();
        for requirement in &report.requirements {
            let is_covered = matches!(requirement.verdict, Verdict::Covered { .. });
            assert!(
                is_covered || !met.contains(&requirement.text),
                "{seed}: {requirement:?}\n{text}"
            );
        }
        let has_finding = report.diagnostics.iter().any(|finding| finding.witness.is_some());
        assert!(has_finding || !faulty, "{seed}: a fault was missed\n{text}");
        assert!(report.diagnostics.iter().all(|finding| finding.code == "unset"), "{seed}\n{text}");
        assert!(report.summary.lower_bound <= Some(report.summary.steps), "{seed}\n{text}");
        let tally = report.summary.tally;
        assert_eq!(tally.missed, 0, "{seed}\n{text}");
        covered += tally.covered;
        infeasible += tally.infeasible;
        undecided += tally.undecided;
    }
    println!("{covered} covered, {infeasible} infeasible, {undecided} undecided");
    assert!(covered > 100 && infeasible > 100 && undecided * 20 < infeasible);
}
