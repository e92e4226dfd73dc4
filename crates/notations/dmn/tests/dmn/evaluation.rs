//! What expressions and hit policies give.

use serde_json::json;

use crate::*;

#[test]
fn expressions_have_feel_values() {
    for (feel, expected) in [
        ("0.1 + 0.2 = 0.3", json!(true)),
        ("1 / 3 * 3 = 1", json!(false)),
        ("2 + 3 * 4 ** 2 - .5", json!(49.5)),
        ("-2 ** 2", json!(4)),
        ("10 ** -2", json!(0.01)),
        ("10 - 4 - 3", json!(3)),
        ("1 / 0", json!(null)),
        ("1 + null", json!(null)),
        ("null and false", json!(false)),
        ("null or false", json!(null)),
        ("not(null)", json!(null)),
        ("null = null", json!(true)),
        ("if null then 1 else 2 // a comment", json!(2)),
        ("max(1, 7, 3) + min(2, abs(-1))", json!(8)),
        ("5 in ]1..5[ or 5 between 1 and 4", json!(false)),
        ("5 in (< 2, (4..5])", json!(true)),
        (r#""a\"\u00e9" + "\d""#, json!("a\"é\\d")),
        (r#"date("2024-01-31") + duration("P1M")"#, json!("2024-02-29")),
        (r#"date("2024-03-01") - date("2024-02-28")"#, json!("P2D")),
        (r#"date and time("2024-01-01T23:00:00") + @"PT90M""#, json!("2024-01-02T00:30:00")),
        (r#"time("00:10:00") - duration("PT20M")"#, json!("23:50:00")),
        (r#"duration("P1Y") / duration("P3M")"#, json!(4)),
    ] {
        assert_eq!(
            decide(&*load(&model("", &[("D", literal(feel))])), json!({})),
            expected,
            "{feel}"
        );
    }
}

#[test]
fn each_hit_policy_combines_its_matches() {
    let rules = ["> 0 => 20", "> 1 => 30", "> 2 => 10", "> 3 => 20"];
    for (policy, expected) in [
        ("UNIQUE", json!(null)),
        ("ANY", json!(null)),
        ("FIRST", json!(20)),
        ("PRIORITY", json!(30)),
        ("RULE ORDER", json!([20, 30, 10, 20])),
        ("OUTPUT ORDER", json!([30, 10, 20, 20])),
        ("COLLECT", json!([20, 30, 10, 20])),
        ("COLLECT/SUM", json!(80)),
        ("COLLECT/COUNT", json!(4)),
        ("COLLECT/MIN", json!(10)),
        ("COLLECT/MAX", json!(30)),
    ] {
        let model = load(&one("x: number", policy, "x => o: 30, 10, 20", &rules));
        assert_eq!(decide(&*model, json!({"x": 9})), expected, "{policy}");
        assert_eq!(decide(&*model, json!({"x": 0})), json!(null), "{policy}");
    }
}

#[test]
fn defaults_apply_only_where_no_rule_matches() {
    let model = load(&one(
        "x: number",
        "UNIQUE",
        "x: >= 0 => a = 7 | b",
        &["> 5 => 1 | 2", "> 8 => 1 | 2"],
    ));
    let results = [1, 6, 9, -1].map(|x| decide(&*model, json!({"x": x})));
    assert_eq!(
        results,
        [json!({"a": 7, "b": null}), json!({"a": 1, "b": 2}), json!(null), json!(null)]
    );
}

#[test]
fn an_empty_collection_can_be_asked_for() {
    let mut options = Options::default();
    options.settings.set("empty-collect", "");
    for (policy, expected) in
        [("COLLECT", json!([])), ("COLLECT/COUNT", json!(0)), ("COLLECT/SUM", json!(null))]
    {
        let model =
            load_with(&one("x: number", policy, "x => o", &["> 5 => 1"]), &options).unwrap();
        assert_eq!(decide(&*model, json!({"x": 0})), expected);
    }
}

#[test]
fn a_table_collects_as_the_engine_that_it_was_saved_for() {
    let rules = ["> 1 => 5", "> 0 => ", "> 2 => 5", "> 2 => 7"];
    // By the standard, in Camunda 7, in Camunda 8 and in Drools.
    for (policy, x, expected) in [
        ("COLLECT/SUM", 3, json!([null, 17, null, null])),
        ("COLLECT/SUM", 1, json!([null, null, null, null])),
        ("COLLECT/MIN", 3, json!([null, 5, null, null])),
        ("COLLECT/MAX", 3, json!([null, 7, null, null])),
        ("COLLECT/COUNT", 3, json!([4, 3, 4, 3])),
        ("COLLECT/COUNT", 1, json!([1, 0, 1, 1])),
        ("COLLECT/COUNT", 0, json!([null, 0, null, 0])),
        ("COLLECT", 2, json!([[5, null], [5], [5, null], [5, null]])),
        ("COLLECT", 0, json!([null, null, null, []])),
    ] {
        let xml = one("x: number", policy, "x => o", &rules);
        let result = |engine| decide(&*load(&saved_for(engine, &xml)), json!({"x": x}));
        let results: Value = [""].into_iter().chain(ENGINES).map(result).collect();
        assert_eq!(results, expected, "{policy}, {x}");
    }
}

#[test]
fn camundas_predefined_values_bound_only_the_search_for_gaps() {
    let xml = one("x: number", "UNIQUE", "x: 1, 2 => o: 7", &["1, 2 => 7", "3 => 8"]);
    assert_eq!(decide(&*load(&xml), json!({"x": 3})), json!(null));
    let model = load(&saved_for(ENGINES[0], &xml));
    assert_eq!(decide(&*model, json!({"x": 3})), json!(8));
    assert_eq!(generate(&*model, &["rows"]).summary.tally.covered, 2);
    let found = model.check(&[], &Options::default()).unwrap().diagnostics;
    assert_eq!(found.iter().map(|finding| &finding.code).collect::<Vec<_>>(), ["output-value"]);
}

#[test]
fn null_passes_only_tests_that_need_no_order() {
    let rules =
        ["- => 1", "null => 2", "< 5 => 3", "not(< 5) => 4", "not(5) => 5", "not(null) => 6"];
    assert_eq!(
        decide(&*load(&one("x: number", "COLLECT", "x => o", &rules)), json!({})),
        json!([1, 2, 5])
    );
}

#[test]
fn names_hold_spaces_operators_and_components() {
    let types = "<itemDefinition name='tP'><itemComponent name='Terms and Fees'><typeRef>feel:number\
                 </typeRef></itemComponent></itemDefinition><inputData";
    let decisions = [
        ("Pre-Check", table("FIRST", "P.Terms and Fees => Yes/No | n", &["> 1 => true | 5"])),
        ("Sum", literal("if Pre-Check.Yes/No then Pre-Check.n - Net\n   Pay else 0")),
    ];
    let model =
        load(&model("P: tns:tP, Net Pay: number", &decisions).replacen("<inputData", types, 1));
    assert_eq!(decide(&*model, json!({"P": {"Terms and Fees": 2}, "Net Pay": 1.5})), json!(3.5));
    assert_eq!(
        generate(&*model, &["rows"]).tests[0].steps[0].inputs["P"],
        json!({"Terms and Fees": 2})
    );
}
