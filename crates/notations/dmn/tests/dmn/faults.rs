//! The `faults` criterion.

use std::path::Path;

use crate::*;

fn cover(model: &dyn Model, sheet: &str) -> Report {
    let reader = Reader::default().with_text("t.csv", sheet);
    let tests = model.read_tests(Path::new("t.csv"), &reader).expect("the sheet fits");
    model.cover(&["faults"], tests, &Options::default()).expect("the tests fit")
}

#[test]
fn the_examples_leave_nothing_undecided() {
    for example in [SHIPPING, DISCOUNT, include_str!("../../src/starter.dmn")] {
        let tally = generate(&*load(example), &["rows", "faults"]).summary.tally;
        assert_eq!(tally.covered + tally.infeasible, tally.requirements);
        assert!(tally.covered > 20);
    }
}

#[test]
fn a_bound_is_tested_on_its_edge_off_it_and_beyond() {
    let model = load(&one("x: integer", "FIRST", "x => o", &[">= 18 => 1", "- => 0"]));
    let report = generate(&*model, &["faults"]);
    let ages: Vec<_> =
        report.tests.iter().filter_map(|test| test.steps[0].inputs["x"].as_i64()).collect();
    assert!(ages.contains(&17) && ages.contains(&18), "{ages:?}");
    assert!(ages.iter().any(|&age| age < 17) && ages.iter().any(|&age| age > 18), "{ages:?}");
}

#[test]
fn a_fault_that_another_rule_hides_is_infeasible() {
    let model = load(&one("x: number", "FIRST", "x => o", &["< 10 => x", ">= 10 => 2"]));
    let report = generate(&*model, &["faults"]);
    assert_eq!(verdict(&report, "D rule 2 tests x with - for >= 10"), "infeasible");
    assert_eq!(verdict(&report, "D rule 2 tests x with > 10 for >= 10"), "covered");
    assert_eq!(verdict(&report, "D rule 2 comes before rule 1"), "unlisted");
    assert_eq!(report.summary.tally.undecided, 0);
}

#[test]
fn a_cap_is_the_same_whether_its_bound_is_open_or_closed() {
    let model = load(&model("x: number", &[("D", literal("(if x > 10 then 10 else x) * 2"))]));
    let report = generate(&*model, &["faults"]);
    assert_eq!(verdict(&report, "D uses x >= 10 for x > 10"), "unlisted");
    assert_eq!(verdict(&report, "D uses x > 11 for x > 10"), "covered");
    assert_eq!(report.summary.tally.undecided, 0);
}

#[test]
fn the_order_of_hits_is_tested_where_the_policy_cares() {
    for (policy, fault, expected) in [
        ("FIRST", "D rule 2 comes before rule 1", "covered"),
        ("RULE ORDER", "D rule 2 comes before rule 1", "covered"),
        ("COLLECT", "D rule 2 comes before rule 1", "unlisted"),
        ("PRIORITY", "D puts 2 before 1", "covered"),
        ("OUTPUT ORDER", "D puts 2 before 1", "covered"),
    ] {
        let model = load(&one("x: integer", policy, "x => o: 1, 2", &["> 5 => 1", "< 9 => 2"]));
        let report = generate(&*model, &["faults"]);
        assert_eq!(verdict(&report, fault), expected, "{policy}");
        assert_eq!(report.summary.tally.undecided, 0, "{policy}");
    }
}

#[test]
fn a_test_shows_a_fault_only_in_the_results_that_it_expects() {
    let points = table("FIRST", "x => o", &["1 => 10", "2 => 20", "- => 0"]);
    let model = load(&model("x: integer", &[("Points", points), ("Pass", literal("Points > 5"))]));
    let (final_only, both) =
        ("x,expect Pass\n1,true\n", "x,expect Pass,expect Points\n1,true,10\n");
    assert_eq!(verdict(&cover(&*model, final_only), "Points rule 1 never matches"), "covered");
    assert_eq!(verdict(&cover(&*model, final_only), "Points rule 1 gives 20 for 10"), "missed");
    assert_eq!(verdict(&cover(&*model, both), "Points rule 1 gives 20 for 10"), "covered");
}

#[test]
fn a_large_table_has_its_faults_tested_by_default() {
    let rules: Vec<String> = (0..400).map(|at| format!("{at} => {at}")).collect();
    let large = load(&model("x: integer", &[("D", table("UNIQUE", "x => o", &rules))]));
    assert_eq!(large.default_criteria(&Options::default()), None);
    assert!(whole_suite(&*large).tests.len() <= 404);
}

#[test]
fn tables_with_inputs_of_their_own_share_their_tests() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let of_input = |name| table("UNIQUE", &format!("{name} => o"), &["< 5 => 1", ">= 5 => 2"]);
    let tables: Vec<_> =
        ["A", "B", "C", "D", "E", "F"].into_iter().zip(names.map(of_input)).collect();
    let inputs = names.map(|name| format!("{name}: integer")).join(", ");
    assert!(whole_suite(&*load(&model(&inputs, &tables))).tests.len() <= 6);
}

#[test]
fn an_entry_that_is_too_long_for_faults_keeps_the_default_to_rows() {
    let values: Vec<String> = (0..600).map(|at| at.to_string()).collect();
    let long =
        load(&one("x: integer", "FIRST", "x => o", &[&format!("{} => 1", values.join(", "))]));
    assert_eq!(long.default_criteria(&Options::default()), Some(vec!["rows"]));
}

#[test]
fn a_difference_is_zero_just_where_its_operands_are_equal() {
    for kind in ["integer", "number"] {
        let used = literal("if closing >= opening then closing - opening else 0");
        let bill = literal("Used * 0.231 + 12.5");
        let inputs = format!("opening: {kind}, closing: {kind}");
        let suite = whole_suite(&*load(&model(&inputs, &[("Used", used), ("Bill", bill)])));
        assert_eq!(
            verdict(&suite, "Used uses closing > opening for closing >= opening"),
            "unlisted"
        );
        assert_eq!(verdict(&suite, "Used uses closing + opening for closing - opening"), "covered");
    }
}
