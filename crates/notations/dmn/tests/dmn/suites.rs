//! Generating suites, and measuring those that exist.

use std::path::Path;

use serde_json::json;

use crate::*;

fn cover(model: &dyn Model, file: &str, text: &str) -> Result<Report> {
    let tests = model.read_tests(Path::new(file), &Reader::default().with_text(file, text))?;
    model.cover(&["rows"], tests, &Options::default())
}

fn values(report: &Report, input: &str) -> Vec<String> {
    let mut all: Vec<_> =
        report.tests.iter().map(|test| test.steps[0].inputs[input].to_string()).collect();
    all.sort();
    all
}

#[test]
fn boundaries_are_as_fine_as_the_column_is_written() {
    for (kind, cell, expected) in [
        ("number", "[18..65)", &["17", "18", "64", "65"][..]),
        ("number", "> 9.50", &["9.5", "9.51"]),
        ("integer", "<= 2.5", &["2", "3"]),
        ("number", "7", &["6", "7", "8"]),
        ("date", "< date(\"2024-03-01\")", &["\"2024-02-29\"", "\"2024-03-01\""]),
    ] {
        let model =
            load(&one(&format!("x: {kind}"), "UNIQUE", "x => o", &[&format!("{cell} => 1")]));
        assert_eq!(values(&generate(&*model, &["boundaries"]), "x"), expected, "{cell}");
    }
    let mut options = Options::default();
    options.settings.set("places", "2");
    let model =
        load_with(&one("x: number", "UNIQUE", "x => o", &[">= 18 => 1"]), &options).unwrap();
    assert_eq!(values(&generate(&*model, &["boundaries"]), "x"), ["17.99", "18"]);
}

#[test]
fn a_boundary_that_no_value_touches_takes_the_nearest() {
    let points = table("FIRST", "x => o", &["1 => 0", "2 => 10", "3 => 40", "- => 90"]);
    let model = load(&model(
        "x: integer",
        &[("Points", points), ("D", table("FIRST", "Points => o", &["> 25 => 1"]))],
    ));
    let report = generate(&*model, &["boundaries"]);
    let points = |text: &str| {
        let found =
            report.requirements.iter().find(|requirement| requirement.text == text).unwrap();
        let Verdict::Covered { test, .. } = &found.verdict else { panic!("{found:?}") };
        report.tests.iter().find(|other| other.name == *test).unwrap().steps[0].expect.values["Points"]
            .clone()
    };
    assert_eq!(
        [points("D rule 1 [Points > 25], on"), points("D rule 1 [Points > 25], off")],
        [40, 10]
    );
}

#[test]
fn a_ratio_of_two_inputs_is_tested_on_its_edge() {
    let rules = ["<= 0.36 | >= 30000 => 1", "(0.36..0.43] | >= 30000 => 2"];
    let model = load(&one("debt: number, pay: number", "UNIQUE", "debt / pay | pay => o", &rules));
    let tally = generate(&*model, ALL).summary.tally;
    assert_eq!((tally.covered, tally.requirements), (17, 17));
}

#[test]
fn a_rule_is_tested_where_it_wins() {
    let model = load(&one("x: number", "FIRST", "x => o", &["< 10 => 1", "< 20 => 2", "- => 3"]));
    let results: Vec<_> = generate(&*model, &["rows"])
        .tests
        .iter()
        .map(|test| test.steps[0].expect.values["D"].clone())
        .collect();
    assert_eq!(results, [1, 2, 3]);
}

#[test]
fn notes_and_totals_in_a_sheet_are_no_tests() {
    let model = load(&one("b: boolean, x: integer", "FIRST", "b | x => o: 0, 1", &["- | - => 0"]));
    let text = "b,x,note\ntrue,65,\n,,check these\nfalse,5,\nTotal,70,\n";
    let reader = Reader::default().with_text("t.csv", text);
    assert_eq!(model.read_tests(Path::new("t.csv"), &reader).unwrap().len(), 2);
}

#[test]
fn a_rule_that_loses_earns_nothing() {
    let rules = ["true | - => 0", "- | >= 65 => 1", "- | - => 2"];
    for policy in ["FIRST", "PRIORITY"] {
        let model = load(&one("b: boolean, x: integer", policy, "b | x => o: 0, 1, 2", &rules));
        let reader = Reader::default().with_text("t.csv", "b,x\ntrue,65\ntrue,64\n");
        let tests = model.read_tests(Path::new("t.csv"), &reader).unwrap();
        let report = model.cover(ALL, tests, &Options::default()).unwrap();
        let covered = report
            .requirements
            .iter()
            .filter(|requirement| requirement.verdict.name() == "covered");
        assert_eq!(
            covered.map(|requirement| &requirement.id).collect::<Vec<_>>(),
            ["rows:D rule 1"]
        );
        let tally = generate(&*model, ALL).summary.tally;
        assert_eq!((tally.covered, tally.requirements), (7, 7));
    }
}

#[test]
fn a_masked_boundary_is_not_moved_to_where_it_shows() {
    let model = load(&one("x: integer", "FIRST", "x => o", &["[3..7] => 1", ">= 5 => 2"]));
    let report = generate(&*model, &["boundaries"]);
    let verdicts: Vec<_> =
        report.requirements.iter().map(|requirement| requirement.verdict.name()).collect();
    assert_eq!(verdicts, [&["covered"; 4][..], &["infeasible"; 2]].concat());
    assert!(report.requirements[4].verdict.detail().contains("the result depends on this rule"));
}

#[test]
fn mcdc_needs_each_test_of_a_cell_to_decide() {
    let header = "s: \"a\", \"b\" | x => o";
    let model =
        load(&one("s: string, x: number", "FIRST", header, &["\"a\", \"b\" | not(< 1, 5) => 1"]));
    let report = generate(&*model, &["mcdc"]);
    let verdicts: Vec<_> =
        report.requirements.iter().map(|requirement| requirement.verdict.name()).collect();
    assert_eq!(verdicts, ["infeasible", "infeasible", "covered", "covered"]);
    assert!(report.requirements[0].verdict.detail().contains("`s` is among its input values"));
    assert_eq!(report.tests.len(), 3);
}

#[test]
fn the_kits_cases_are_measured_and_extended() {
    let model = load(SHIPPING);
    let report = cover(&*model, "t.xml", SHIPPING_TESTS).unwrap();
    assert!(report.diagnostics.is_empty());
    assert_eq!((report.summary.tally.covered, report.summary.tally.missed), (3, 2));
    let extended = model.generate(&["rows"], report.tests, &Options::default()).unwrap();
    assert_eq!((extended.summary.tally.covered, extended.tests.len()), (5, 3));
    assert_eq!(extended.tests[2].steps[0].expect.values["Price"], json!(22.9));
}

#[test]
fn a_wrong_result_is_a_finding_and_earns_nothing() {
    let report =
        cover(&*load(SHIPPING), "t.xml", &SHIPPING_TESTS.replace("16.50", "16.500000001")).unwrap();
    assert_eq!(
        report.diagnostics[0].to_string(),
        "t.xml:12:3: error: `a vase sent abroad` expects `Price` to be 16.500000001, but the model gives 16.5"
    );
    assert_eq!(report.summary.tally.covered, 1);
}

#[test]
fn an_empty_value_with_no_type_is_null() {
    let tests = "<testCases><testCase><resultNode name='D'><expected><value/></expected>\
                 </resultNode></testCase></testCases>";
    for (feel, findings) in [("1 / 0", 0), ("1", 1)] {
        let model = load(&model("", &[("D", literal(feel))]));
        assert_eq!(cover(&*model, "t.xml", tests).unwrap().diagnostics.len(), findings);
    }
}

#[test]
fn a_result_too_large_for_json_is_expected_as_its_digits() {
    let report = generate(&*load(&model("", &[("D", literal("10 ** 2000"))])), &["rows"]);
    assert_eq!(report.tests[0].steps[0].expect.values["D"], format!("1{}", "0".repeat(2000)));
    assert!(report.diagnostics.is_empty());
}

#[test]
fn only_collect_may_list_its_hits_in_any_order() {
    let tests = "x,expect D\n1,\"[0.3333333333333333, 2]\"\n";
    for (policy, findings) in [("COLLECT", 0), ("RULE ORDER", 1)] {
        let model = load(&one("x: number", policy, "x => o", &["- => 2", "- => x / 3"]));
        assert_eq!(cover(&*model, "t.csv", tests).unwrap().diagnostics.len(), findings);
    }
}

#[test]
fn only_a_tck_case_may_cut_a_decimal_short_and_it_is_read_in_full() {
    let model = load(&model("x: number", &[("D", literal("x / 3"))]));
    let case = "<testCases><testCase><inputNode name='x'><value>1</value></inputNode>\
        <resultNode name='D'><expected><value>0.33333333</value></expected></resultNode>\
        </testCase></testCases>";
    let report = cover(&*model, "t.xml", case).unwrap();
    assert!(report.diagnostics.is_empty());
    assert_eq!(report.tests[0].steps[0].expect.values["D"], json!(1.0 / 3.0));
    for (file, text) in
        [("t.csv", "x,expect D\n1,0.33333333\n"), ("t.xml", &case.replace("333<", "<"))]
    {
        assert_eq!(cover(&*model, file, text).unwrap().diagnostics[0].code, "wrong-expectation");
    }
}

#[test]
fn bad_test_files_are_refused_with_a_place() {
    for (from, to, cause) in [
        ("name=\"Zone\"", "name=\"Zones\"", "did you mean `Zone`?"),
        (">0.1<", ">0,1<", "`0,1` is no number"),
        (
            "xsd:boolean\">false",
            "xsd:string\">no",
            "`Fragile` is a boolean, so it cannot be \"no\"",
        ),
        ("expected>", "expect>", "`expect` does not belong in `resultNode`"),
        ("id=\"001\"", "type=\"bkm\"", "type `bkm` is not supported"),
    ] {
        let found = cover(&*load(SHIPPING), "t.xml", &SHIPPING_TESTS.replace(from, to))
            .unwrap_err()
            .to_string();
        assert!(found.starts_with("t.xml:") && found.contains(cause), "{found}");
    }
}
