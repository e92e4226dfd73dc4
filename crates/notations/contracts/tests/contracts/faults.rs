//! The `faults` criterion. A faulty system is here another model, made by editing the text.

use specwalk_core::{Shown, Values};

use super::*;

const JOBS: &str = include_str!("jobs.contracts");
const CACHE: &str = include_str!("cache.contracts");

/// Whether a suite fails on a system, seeing only its refusals and results.
fn fails(suite: &Report, system: &str) -> bool {
    let system = load(system);
    suite.tests.iter().any(|test| {
        let mut machine = system.start(&Values::new(), &Options::default()).unwrap();
        test.steps.iter().any(|step| {
            let outcome = machine.step(&step.call()).unwrap();
            outcome.accepted != step.expect.accepted
                || outcome.values.get("result") != step.expect.values.get("result")
        })
    })
}

#[track_caller]
fn notices(model: &str, edits: &[(&str, &str)]) -> Report {
    let suite = generate(model, &["faults"]);
    assert_eq!((suite.summary.tally.missed, suite.summary.tally.undecided), (0, 0));
    assert!(!fails(&suite, model));
    for (right, wrong) in edits {
        assert!(model.contains(right), "{right}");
        assert!(fails(&suite, &model.replacen(right, wrong, 1)), "`{wrong}` for `{right}`");
    }
    suite
}

#[test]
fn a_job_queue_is_tested_through_its_answers() {
    let suite = notices(
        JOBS,
        &[
            ("lease(j) := lease(j) - 1", "lease(j) := lease(j)"),
            ("post lease(j) := 3", "post lease(j) := 2"),
            ("priority(o) > priority(j)", "priority(o) >= priority(j)"),
            ("absent and failures(j) := 0", "absent"),
            (
                "pre  holds(w, j)\npost phase(j) := done",
                "pre  phase(j) = leased\npost phase(j) := done",
            ),
        ],
    );
    assert!(suite.tests.iter().any(|test| test.name.starts_with("Purge ends a life cycle")));
}

#[test]
fn a_cache_must_evict_and_expire() {
    notices(
        CACHE,
        &[
            ("age(o) := 0 and life(o) := 0 and val(o) := 0", "val(o) := val(o)"),
            ("life(o) := life(o) - d", "life(o) := life(o)"),
            ("life(k) := Ttl", "life(k) := Ttl - 1"),
        ],
    );
}

#[test]
fn a_boundary_that_no_value_meets_is_tried_on_both_sides() {
    let model = "UC Go(x : 0..1000) pre 30 * x <= 10000";
    notices(model, &[("10000", "9989"), ("10000", "10020")]);
}

#[test]
fn a_fault_that_no_answer_shows_names_the_value_to_expose() {
    let suite =
        generate("var hits : 0..3  UC Hit() assume hits < 3 post hits := hits + 1", &["faults"]);
    let left_out = suite.requirements.iter().find(|r| r.text.contains("leaves out")).unwrap();
    assert_eq!((left_out.verdict.name(), left_out.shown), ("covered", Some(Shown::State)));
    assert!(suite.summary.shown_in_state > 0 && suite.notes[0].ends_with("exposes `hits`"));
}

#[test]
fn cover_misses_a_fault_that_the_tests_cause_and_never_look_at() {
    let text = "var n : 0..3  UC Add() assume n < 3 post n := n + 1  UC Get() returns n";
    let (model, options) = (load(text), Options::default());
    let blind = path(&*model, "n = 1", &options).tests;
    let report = model.cover(&["faults"], blind, &options).unwrap();
    let left_out = report.requirements.iter().find(|r| r.text.contains("leaves out")).unwrap();
    assert!(
        matches!(&left_out.verdict, Verdict::Missed { hint: Some(hint) } if hint.contains("Get()"))
    );
}

#[test]
fn a_comment_changes_no_test() {
    let tests = |text: &str| serde_json::to_value(generate(text, &["faults"]).tests).unwrap();
    assert_eq!(tests(LENDING), tests(&format!("# A remark.\n{LENDING}")));
}

#[test]
fn histories_keep_to_the_longest_length() {
    let options = Options { max_length: Some(6), ..Options::default() };
    let suite = load(LENDING).generate(&["faults"], Vec::new(), &options).unwrap();
    let lengths = suite.tests.iter().filter(|test| test.name.contains("nothing behind"));
    assert!(matches!(lengths.map(|test| test.steps.len()).max(), Some(..=6)));
}

#[test]
fn a_mutant_cannot_double_a_list_without_end() {
    let model = "var xs : list of 0..1 max 2  UC Grow() post xs := take(xs + xs + [1], 2)";
    assert!(generate(model, &["faults"]).summary.shown_in_state > 0);
}

#[test]
fn a_queue_that_is_served_as_a_stack_is_noticed() {
    let model = |next: &str, rest: &str| {
        crate::load(&format!(
            "{{ a, b : JOB }}  var queue : list of JOB max 2
             UC Add(j : JOB) pre j not in queue and not done(j) post queue := queue + [j]
             UC Work() pre size(queue) > 0 post done(queue[{next}]) and queue := {rest}
             UC Clear(j : JOB) pre done(j) post not done(j)"
        ))
    };
    let (right, stack) =
        (model("0", "drop(queue, 1)"), model("size(queue) - 1", "take(queue, size(queue) - 1)"));
    for seed in 0..5 {
        let options = specwalk_core::Options { seed, ..Default::default() };
        let suite = right.generate(&["faults"], Vec::new(), &options).unwrap();
        let notices = |test: &specwalk_core::Test| {
            let mut machine = stack.start(&test.given, &options).unwrap();
            test.steps
                .iter()
                .any(|step| machine.step(&step.call()).unwrap().accepted != step.expect.accepted)
        };
        assert!(suite.tests.iter().any(notices), "seed {seed}");
    }
}

#[test]
fn a_list_is_read_with_an_item_of_each_status() {
    let report = crate::generate(
        "{ a, b : JOB }  var all : list of JOB max 2  var phase(JOB) : { waiting, done, lost }
         UC Add(j : JOB) pre j not in all post all := all + [j]
         UC Finish(j : JOB) pre j in all post phase(j) := done
         UC List() returns all",
        &["faults"],
    );
    let hiding = report.requirements.iter().filter(|r| r.text.contains("hides an item"));
    assert_eq!(
        hiding.map(|r| r.verdict.name()).collect::<Vec<_>>(),
        ["covered", "covered", "infeasible"]
    );
}

#[test]
fn a_cap_that_takes_many_entities_to_reach_is_tested() {
    let model = "{ s1..s3 : STUDENT  c1..c40 : COURSE }
        var earned(STUDENT) : 0..180  var due(STUDENT) : 0..400
        UC Offer(c : COURSE) pre not offered(c) post offered(c)
        UC Withdraw(c : COURSE) pre offered(c) post not offered(c)
        UC Enrol(s : STUDENT; c : COURSE) pre offered(c) and due(s) = 0 and not passed(s, c)
        post enrolled(s, c) and due(s) := 400
        UC Pay(s : STUDENT; n : 1..400) pre n <= due(s) post due(s) := due(s) - n
        UC Pass(s : STUDENT; c : COURSE) pre enrolled(s, c) and due(s) = 0
        post not enrolled(s, c) and passed(s, c) and earned(s) := min(earned(s) + 7, 180)
        returns earned'(s)";
    notices(model, &[("7, 180)", "7, 179)")]);
}

#[test]
fn a_total_that_follows_its_parts_is_proved_never_to_be_short_of_one() {
    let model = "{ b1..b5 : BACKER  p1, p2 : PROJECT }
        var pledge(BACKER, PROJECT) : 0..1000  var spent(BACKER) : 0..10000
        UC Pledge(b : BACKER; p : PROJECT; n : 10..1000) pre pledge(b, p) + n <= 1000
        post pledge(b, p) := pledge(b, p) + n and spent(b) := spent(b) + n returns spent'(b)
        UC Cancel(b : BACKER; p : PROJECT) pre pledge(b, p) > 0
        post spent(b) := max(spent(b) - pledge(b, p), 0) and pledge(b, p) := 0";
    let suite = notices(model, &[(" and pledge(b, p) := 0", "")]);
    let unclamped = suite.requirements.iter().find(|r| r.text.contains("`-1` for `0` in `max("));
    assert_eq!(unclamped.unwrap().verdict.name(), "infeasible");
}
