//! A saved suite follows its model with few changes.

use specwalk::export::{Export, target_named};
use specwalk::{Options, Report, Spec, Status, Updated};

const LENDING: &str = include_str!("../../../../../examples/lending/lending.contracts");
const COUNTER: &str = "var n : 0..9  UC Add() assume n < 5 post n := n + 1  UC Get() returns n";

/// The default suite of a model, and its update after an edit.
fn edited(model: &str, old: &str, new: &str) -> (Report, Updated) {
    assert!(model.contains(old));
    let options = Options::default();
    let before = Spec::parse("contracts", model).unwrap().generate(&[], &options).unwrap();
    let spec = Spec::parse("contracts", &model.replacen(old, new, 1)).unwrap();
    let updated = spec.update(&[], before.tests.clone(), &options).unwrap();
    assert_eq!(updated.report.status(), Status::Fine);
    let measured = spec.cover(&[], updated.report.tests.clone(), &options).unwrap();
    assert_eq!((measured.status(), measured.summary.tally.missed), (Status::Fine, 0));
    (before, updated)
}

fn exported(suite: &Report) -> String {
    String::from_utf8(Export::new(suite, "m").to(target_named("pytest").unwrap()).unwrap()).unwrap()
}

#[test]
fn a_comment_changes_nothing() {
    let (before, updated) = edited(LENDING, "UC Lend", "# A remark.\nUC Lend");
    assert_eq!(exported(&updated.report), exported(&before));
    assert_eq!(updated.changes, [format!("kept {} tests unchanged", before.tests.len())]);
}

#[test]
fn a_new_effect_changes_only_what_tests_expect() {
    let (before, updated) = edited(COUNTER, "returns n", "returns n + 10");
    for (old, new) in before.tests.iter().zip(&updated.report.tests) {
        let calls = |test: &specwalk::Test| Vec::from_iter(test.steps.iter().map(|s| s.call()));
        assert_eq!((&old.name, calls(old)), (&new.name, calls(new)));
    }
    assert!(updated.changes[1].starts_with("refreshed"), "{:?}", updated.changes);
}

#[test]
fn a_call_that_now_needs_another_first_is_mended() {
    let (before, updated) = edited(COUNTER, "UC Get()", "UC Open() post on()  UC Get() pre on()");
    assert!(updated.changes.iter().any(|line| line.starts_with("mended")), "{:?}", updated.changes);
    let old = before.tests.iter().find(|test| test.steps.len() > 1).unwrap();
    let new = updated.report.tests.iter().find(|test| test.name == old.name).unwrap();
    assert!(new.steps.iter().any(|step| step.action == "Open"));
}

#[test]
fn tests_of_a_use_case_that_is_gone_are_dropped_and_named() {
    let (before, updated) = edited(COUNTER, "UC Get()", "UC Read()");
    let dropped = updated.changes.iter().find(|line| line.starts_with("dropped")).unwrap();
    let gone = before.tests.iter().filter(|test| test.steps.iter().any(|s| s.action == "Get"));
    assert!(gone.map(|test| assert!(dropped.contains(&test.name))).count() > 0);
}
