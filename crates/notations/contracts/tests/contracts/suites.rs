use specwalk_core::{Status, parse_suite};

use super::*;

const DEFAULT: [&str; 3] = ["all-instances", "all-preconditions", "robustness"];

fn lending(members: usize, tools: usize) -> String {
    LENDING
        .replace("ada, bo ", &format!("m1..m{members}"))
        .replace("drill, ladder", &format!("drill, t2..t{tools}"))
}

fn suite(json: &str) -> Vec<Test> {
    parse_suite(&Source::new("s.json", json)).unwrap().tests
}

#[test]
fn suites_meet_their_lower_bounds() {
    for (criteria, verdicts, steps) in [
        (&["all-instances"][..], [13, 0, 1, 0], 13),
        (&["all-edges"], [122, 0, 0, 0], 167),
        (&["mcdc"], [7, 0, 0, 0], 12),
        (&DEFAULT, [27, 0, 3, 0], 22),
        (&["all-edges", "robustness"], [131, 0, 2, 0], 176),
    ] {
        let report = generate(LENDING, criteria);
        assert_eq!(
            (tally(&report), report.summary.steps, report.summary.lower_bound),
            (verdicts, steps, Some(steps))
        );
    }
}

const HOTEL: &str = "
    { r1, r2 : ROOM }
    var nights(ROOM) : 0..3
    var owed : 0..60000
    UC Book(r : ROOM; n : 1..3)  pre not booked(r) and owed = 0  post booked(r) and nights(r) := n
    UC Leave(r : ROOM)  pre booked(r)  post not booked(r) and owed := owed + nights(r) * 10000
    UC Pay(amount : 1..60000)  pre amount <= owed  post owed := owed - amount";

fn small_budget() -> Options {
    let mut options = with("no-state-graph");
    options.budget.states = 10_000;
    options
}

#[test]
fn a_range_is_proved_by_an_invariant_of_three_parts() {
    let codes = |text: &str| {
        let found = load(text).check(&[], &small_budget()).unwrap().diagnostics;
        found.into_iter().map(|found| found.severity.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(codes(HOTEL), [""; 0]);
    assert_eq!(codes(&HOTEL.replace("0..60000", "0..59999")), ["error"]);
}

#[test]
fn a_boundary_between_variables_is_also_tried_away_from_zero() {
    let report = load(HOTEL).generate(&["boundaries"], vec![], &small_budget()).unwrap();
    let text = "Pay at amount = owed + 1 and owed /= 0, for amount <= owed";
    let requirement = report.requirements.iter().find(|own| own.text == text).unwrap();
    assert_eq!(requirement.verdict.name(), "covered");
    let refused = report.tests.iter().flat_map(|test| &test.steps).filter(|s| !s.expect.accepted);
    assert!(refused.filter(|step| step.action == "Pay").any(|step| step.inputs["amount"] != 1));
}

#[test]
fn a_stop_keeps_the_runs_that_were_found() {
    let mut options = Options::default();
    let monitor = options.monitor.clone();
    let stop = move |at: specwalk_core::Progress| {
        if at.unit == "requirements" {
            monitor.cancel();
        }
    };
    options.monitor = options.monitor.with_listener(stop);
    let report = load(&lending(3, 4)).generate(&["all-instances"], vec![], &options).unwrap();
    assert!(options.monitor.stopped().is_some());
    assert_eq!(tally(&report), [34, 0, 1, 0]);
}

#[test]
fn a_stop_ends_the_preparation_of_a_huge_model() {
    let model = load(
        "{ m1..m100 : MEMBER  t1..t100 : TOOL }
        UC Lend(m : MEMBER; t : TOOL) pre count(o : TOOL) { holds(m, o) or o = t } < 3
        post holds(m, t)",
    );
    let options = Options::default();
    options.monitor.cancel();
    assert!(model.check(&[], &options).is_err_and(|error| error.is_stopped()));
}

#[test]
fn ways_can_be_counted_for_each_instance() {
    let count = |criterion| {
        tally(&load(LENDING).generate(&[criterion], vec![], &with("per-instance")).unwrap())
    };
    assert_eq!([count("all-preconditions"), count("robustness")], [[13, 0, 1, 0], [30, 0, 8, 0]]);
    assert_eq!(
        tally(&generate(
            "UC A() pre p() or q() or p() UC P() post p() UC Q() post q()",
            &["all-preconditions"]
        ))[0],
        5
    );
}

#[test]
fn a_model_too_large_to_visit_is_still_settled() {
    let text = lending(8, 12);
    let report = generate(&text, &DEFAULT);
    assert_eq!((tally(&report), report.summary.steps), ([223 + 5 + 9, 0, 3, 0], 223 + 9));
    let reason =
        "needs `not owned(drill)`, but `owned(drill)` holds at the start and no use case clears it";
    assert!(
        report
            .requirements
            .iter()
            .any(|r| r.verdict == Verdict::Infeasible { reason: reason.into() })
    );
    let checked = load(&text).check(&[], &with("no-state-graph")).unwrap();
    assert!(checked.notes[0].contains("never hold together") && checked.status() == Status::Fine);
    let refusal = load(&text).generate(&["all-edges"], vec![], &Options::default()).unwrap_err();
    assert!(refusal.to_string().contains("`all-instances`"));
}

#[test]
fn a_spent_budget_is_no_proof() {
    let mut options = Options::default();
    options.budget.states = 10;
    let far = load("var n : 0..9999 UC Up() pre n < 9999 post n := n + 1 UC Top() pre n = 9999");
    assert_eq!(tally(&far.generate(&["all-instances"], vec![], &options).unwrap()), [1, 0, 0, 1]);
    assert_eq!(
        tally(&far.generate(&["all-instances"], vec![], &Options::default()).unwrap()),
        [2, 0, 0, 0]
    );
    assert_eq!(
        load(LENDING).generate(&["all-edges"], vec![], &options).unwrap().status(),
        Status::Undecided
    );
}

#[test]
fn numbers_are_tried_at_their_boundaries() {
    let text = "var balance : 0..1000000 = 700 UC Take(n : 1..1000000) pre n <= balance post balance := balance - n";
    let report = generate(text, &["boundaries"]);
    let (mut balance, mut tried) = (700, Vec::new());
    for step in &report.tests[0].steps {
        let amount = step.inputs["n"].as_i64().unwrap();
        tried.push((amount, amount - balance));
        balance -= if step.expect.accepted { amount } else { 0 };
    }
    assert!(
        [1, 1_000_000].iter().all(|end| tried.iter().any(|(amount, _)| amount == end)),
        "{tried:?}"
    );
    assert!([0, 1].iter().all(|over| tried.iter().any(|(_, own)| own == over)), "{tried:?}");
    let hidden =
        "var n : 0..99999 UC Set(k : 0..99999) post n := k * 37 mod 1009 UC Hit() pre n = 500";
    assert_eq!(tally(&generate(hidden, &["all-preconditions"])), [2, 0, 0, 0]);
}

#[test]
fn induction_proves_what_pairs_cannot() {
    let text = "var a : 0..1000000 = 1000000 var b : 0..1000000
        UC Move(n : 1..9999) pre n <= a post a := a - n and b := b + n
        UC Both() pre a = 0 and b = 0";
    let report = generate(text, &["all-preconditions"]);
    assert_eq!((tally(&report), report.status()), ([1, 0, 1, 0], Status::Fine));
}

#[test]
fn a_counter_is_tied_to_what_it_counts() {
    let model = load(
        "{ u1..u12 : U } var n : 0..12
        UC In(u : U) pre not in(u) post in(u) and n := n + 1
        UC Out(u : U) pre in(u) post not in(u) and n := n - 1",
    );
    assert_eq!(model.check(&[], &with("no-state-graph")).unwrap().status(), Status::Fine);
}

#[test]
fn tests_keep_to_a_length() {
    let options = Options { max_length: Some(6), ..Options::default() };
    for criteria in [&DEFAULT[..], &["all-edges", "robustness"], &["all-vertices"]] {
        let report = load(LENDING).generate(criteria, vec![], &options).unwrap();
        assert_eq!(report.summary.tally.missed + report.summary.tally.undecided, 0);
        assert!(report.tests.iter().all(|test| test.steps.len() <= 6), "{criteria:?}");
    }
}

#[test]
fn extending_keeps_the_old_tests() {
    let old = suite(
        r#"{"tests": [{"name": "mine", "steps": [{"action": "Join", "inputs": {"m": "ada"}}]}]}"#,
    );
    let measured =
        load(LENDING).cover(&["all-instances"], old.clone(), &Options::default()).unwrap();
    assert_eq!(tally(&measured), [1, 12, 1, 0]);
    assert_eq!(
        measured.requirements[1].verdict,
        Verdict::Missed { hint: Some("try Join(bo)".into()) }
    );
    for criterion in ["all-instances", "all-edges"] {
        let report =
            load(LENDING).generate(&[criterion], old.clone(), &Options::default()).unwrap();
        assert_eq!(
            (
                report.tests[0].name.as_str(),
                report.tests[0].steps.len(),
                report.summary.tally.missed
            ),
            ("mine", 1, 0)
        );
    }
}

#[test]
fn a_test_that_disagrees_with_the_model_earns_nothing() {
    for json in [
        r#"{"tests": [{"steps": [{"action": "Buy", "inputs": {"t": "drill"}}]}]}"#,
        r#"{"tests": [{"given": {"joined(bo)": true}, "steps": [{"action": "Buy", "inputs": {"t": "drill"}}]}]}"#,
        r#"{"tests": [{"steps": [{"action": "Join", "inputs": {"m": "bo"}, "expect": {"values": {"joined(ada)": true}}}]}]}"#,
    ] {
        let report = load(LENDING).cover(&DEFAULT, suite(json), &Options::default()).unwrap();
        assert_eq!((report.summary.tally.covered, report.status()), (0, Status::Finding), "{json}");
    }
}

#[test]
fn threads_do_not_change_the_output() {
    let outputs = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        serde_json::to_string(
            &pool.install(|| generate(&lending(4, 4), &["all-vertices", "robustness"])),
        )
        .unwrap()
    });
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn a_boundary_that_no_value_meets_takes_the_nearest() {
    for (pre, accepted, refused) in [
        ("3 * x <= 10", "3 * x = 9", "3 * x = 12"),
        ("2 * x > 7", "2 * x = 8", "2 * x = 6"),
        ("x * 100 <= y * 80", "x * 100 = y * 80", "x * 100 = y * 80 + 20"),
        ("x < 2.5", "x = 2.0", "x = 3.0"),
        ("x * rate < 50", "x * rate = 49", "x * rate = 56"),
        ("even <= 5", "even = 4", "even = 6"),
        ("x * x <= 50", "x * x = 49", "x * x = 64"),
    ] {
        let text = format!(
            "var x : 0..20 var y : 0..20 var rate : 1..9 = 7 var even : 0..20
            UC Up(n : 0..2) assume even < 10 post even := even + 2 * n
            UC Set(m, n : 0..20) post x := m and y := n UC Go() pre {pre}"
        );
        let report = generate(&text, &["boundaries"]);
        assert_eq!(tally(&report)[1..], [0, 0, 0], "{pre}");
        for (point, is_accepted) in [(accepted, true), (refused, false)] {
            let text = format!("Go at {point}, for {pre}");
            let requirement = report.requirements.iter().find(|r| r.text == text).expect(&text);
            let (test, step) = requirement.verdict.step().unwrap();
            let test = report.tests.iter().find(|known| known.name == test).unwrap();
            assert_eq!(test.steps[step - 1].expect.accepted, is_accepted, "{text}");
        }
    }
}

#[test]
fn a_suite_that_breaks_an_invariant_is_a_finding() {
    let model = load("var n : 0..3 UC Inc() pre n < 3 post n := n + 1 invariant n < 2");
    let generated = model.generate(&DEFAULT, vec![], &Options::default()).unwrap();
    let measured = model.cover(&DEFAULT, generated.tests.clone(), &Options::default()).unwrap();
    for report in [generated, measured] {
        let messages: Vec<&str> = report.diagnostics.iter().map(|d| d.message.as_str()).collect();
        assert_eq!(messages, ["step 2 of `Inc() to Inc()` breaks the invariant"]);
        assert_eq!(report.status(), Status::Finding);
    }
}
