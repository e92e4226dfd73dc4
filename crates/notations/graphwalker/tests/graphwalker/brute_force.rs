//! Random models, against walking every way in the interpreter.

use std::collections::{BTreeMap, HashSet, VecDeque};

use fastrand::Rng;
use serde_json::{Value, json};
use specwalk_core::{Budget, Call, Model, Options, Source, Values, Verdict};
use specwalk_fuzz::models;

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
    "ready",
    "!ready && n < 3",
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
    "if (ready) m = 2",
];

/// If it `is_endless`, an edge at the start can always raise `n`.
fn random_model(rng: &mut Rng, has_guards: bool, is_endless: bool) -> String {
    let most = [4, 4, 8][rng.usize(..3)];
    let mut models = Vec::new();
    for index in 0..rng.usize(1..=2) {
        let size = rng.usize(1..=most);
        let vertex = |id: usize| {
            json!({
                "id": format!("v{id}"), "name": format!("v{id}"),
                "sharedState": rng.choice(["", "S", "T"]),
                "actions": [rng.choice(ACTIONS).filter(|action| rng.u8(..5) == 0 && !action.contains("late"))],
                "properties": {"blocked": id > 0 && rng.u8(..15) == 0},
            })
        };
        let vertices: Value = (0..size).map(vertex).collect();
        let count = rng.usize(1..2 * most);
        let edge = |id: usize| {
            json!({
                "id": format!("e{id}"), "name": format!("e{id}"),
                "sourceVertexId": format!("v{}", rng.usize(..size.min(id + 1))),
                "targetVertexId": format!("v{}", rng.usize(..size)),
                "guard": has_guards.then(|| rng.choice(GUARDS)), "actions": [rng.choice(ACTIONS)],
            })
        };
        let mut edges: Vec<Value> = (0..count).map(edge).collect();
        edges.extend(is_endless.then(|| {
            json!({"id": "up", "name": "up", "sourceVertexId": "v0", "targetVertexId": "v0", "actions": ["n++"]})
        }));
        models.push(json!({
            "name": format!("M{index}"), "vertices": vertices, "edges": edges,
            "startElementId": (index == 0 || rng.u8(..4) == 0).then_some("v0"),
            "actions": ["n = 0; m = 0; f = false; s = 'a'; log = ''; if (f) late = 0; ready = false", "global.g = 0"],
        }));
    }
    json!({ "models": models }).to_string()
}

/// What the shortest walks meet.
#[derive(Default)]
struct Met {
    /// Elements and pairs of edges.
    texts: HashSet<String>,
    /// The values of the first model's `n` at vertices.
    counts: HashSet<i64>,
    fault: bool,
}

fn walk_everywhere(model: &dyn Model, options: &Options) -> Met {
    let (mut met, mut seen) = (Met::default(), HashSet::new());
    let mut queue = VecDeque::from([Vec::<(Call, String)>::new()]);
    let replay = |walk: &[(Call, String)]| {
        let mut machine = model.start(&Values::new(), options).unwrap();
        walk.iter().for_each(|(call, _)| assert!(machine.step(call).unwrap().accepted));
        machine
    };
    while let Some(walk) = queue.pop_front().filter(|walk| walk.len() < 20 && seen.len() < 100) {
        let (mut calls, mut unmoved) = (Vec::new(), Some(replay(&walk)));
        for choice in unmoved.iter().flat_map(|machine| machine.choices()) {
            let (mut other, label) = (choice.call.clone(), &choice.exercises[0]);
            if let Some((_, Value::Bool(ready))) = other.inputs.last_mut()
                && !walk.is_empty()
            {
                *ready = !*ready;
                calls.push((other, label.clone()));
            }
            calls.push((choice.call, label.clone()));
        }
        for (call, label) in calls {
            let mut machine = unmoved.take().unwrap_or_else(|| replay(&walk));
            let outcome = machine.step(&call).unwrap();
            met.fault |= !outcome.findings.is_empty();
            if !outcome.accepted {
                unmoved = Some(machine);
                continue;
            }
            met.texts.insert(label.clone());
            if let [.., (_, earlier), _] = &walk[..] {
                met.texts.insert(format!("{earlier}, then {label}"));
            }
            if !label.contains("->") {
                met.counts.extend(machine.value("n").or(machine.value("M0.n")).unwrap().as_i64());
            }
            let last = walk.last().map(|(_, last)| last.clone());
            if seen.insert(format!("{last:?} {:?}", machine.state())) {
                queue.push_back([&walk[..], &[(call, label)]].concat());
            }
        }
    }
    met
}

#[test]
fn what_any_walk_meets_is_covered() {
    let budget = Budget { states: 3000, conflicts: 5000 };
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut out_of_budget = 0;
    for seed in 0..models(70) {
        let (has_guards, is_declared, is_endless) = (seed % 7 != 0, seed % 2 == 0, seed % 5 == 1);
        let text = random_model(&mut Rng::with_seed(seed), has_guards, is_endless);
        let max_length = (seed % 5 == 0).then_some(8);
        let plain = Options { budget, max_length, ..Options::default() };
        let mut declared = plain.clone();
        declared.settings.set("test-sets", "ready=true,false");
        let load = |options| load_with(&[("m.json", &text)], options).unwrap();
        // The test may set `ready` whether or not the user says so.
        let met = walk_everywhere(&*load(&declared), &declared);
        let options = if is_declared { &declared } else { &plain };
        let model = load(options);

        let criteria = &["all-vertices", "all-edges", "all-edge-pairs"][..=seed as usize % 3];
        let report = model.generate(criteria, Vec::new(), options);
        let report = report.unwrap_or_else(|error| panic!("{seed}: {error}\n{text}"));
        for requirement in report.requirements.iter().filter(|r| met.texts.contains(&r.text)) {
            let is_right = match &requirement.verdict {
                Verdict::Undecided(limit) => !is_declared && limit.option == "--test-sets",
                verdict => matches!(verdict, Verdict::Covered { .. }),
            };
            assert!(is_right, "{seed}: {requirement:?}\n{text}");
        }
        let has_finding = report.diagnostics.iter().any(|finding| finding.witness.is_some());
        assert!(has_finding || !met.fault || !is_declared, "{seed}: a fault was missed\n{text}");
        assert!(report.diagnostics.iter().all(|finding| finding.code == "unset"), "{seed}\n{text}");
        let (summary, tally) = (report.summary, report.summary.tally);
        // A bound above the suite's length would have been left out.
        let has_edges = report.criteria.get("all-edges").is_some_and(|edges| edges.covered > 0);
        assert!(summary.lower_bound.is_some() || !has_edges, "{seed}\n{text}");
        assert_eq!(tally.missed, 0, "{seed}\n{text}");

        let name = if text.contains("M1") { "M0.n" } else { "n" };
        let invariants = ["!= 6", ">= 0"].map(|test| Source::new("i", format!("{name} {test}")));
        let checked = model.check(&invariants, options);
        let notes =
            checked.unwrap_or_else(|error| panic!("{seed}: {error}\n{text}")).notes.concat();
        assert!(!(notes.contains("6` holds") && met.counts.contains(&6)), "{seed}\n{text}");

        // A proof in doubt is no failure of the search.
        let ran_out = |verdict: &&Verdict| matches!(verdict, Verdict::Undecided(limit) if limit.option.starts_with("--max"));
        out_of_budget += report.requirements.iter().map(|r| &r.verdict).filter(ran_out).count();
        let is_tour = !has_guards && !met.fault && criteria.len() > 1;
        let sets = report.tests.iter().flat_map(|test| &test.steps).any(|s| !s.inputs.is_empty());
        for (what, times) in [
            ("covered", tally.covered),
            ("infeasible", tally.infeasible),
            ("tours", is_tour.into()),
            ("planned walks", (has_guards && summary.lower_bound < Some(summary.steps)).into()),
            ("counters made finite", (is_endless && notes.contains("checked in all")).into()),
            ("walks that set data", sets.into()),
            ("proofs in doubt", report.notes.concat().contains("no script changes").into()),
        ] {
            *counts.entry(what).or_default() += times;
        }
        if seed % 100 == 99 {
            println!("{} models: {counts:?}", seed + 1);
        }
    }
    assert!(counts.values().all(|&times| times > 0), "{counts:?}");
    assert!(out_of_budget * 20 < counts["infeasible"], "{out_of_budget} undecided: {counts:?}");
}
