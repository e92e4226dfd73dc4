//! Guards and actions mean what they do in JavaScript, or are refused.

use serde_json::{Value, json};
use specwalk_core::{Budget, Options, Values};

use crate::{generate, model, refusal, sketch, verdict};

#[test]
fn values_are_those_of_javascript() {
    let cases: [(&str, Value); 18] = [
        ("x = 1 + 2 * 3 - -4", json!(11)),
        ("x = 7 / 2", json!(3.5)),
        ("x = -7 % 3", json!(-1)),
        ("x = 1 + 2 + 'a' + 1.5 + null", json!("3a1.5null")),
        ("x = '5' * '2' + true", json!(11)),
        ("x = '1' == 1 && '1' !== 1 && null == undefined && null != 0", json!(true)),
        ("x = '10' < '9' && '10' > 9", json!(true)),
        ("x = 0 || '' || 'b'", json!("b")),
        ("x = 1 && 0 && 2", json!(0)),
        ("y = 1; x = y++ + ++y", json!(4)),
        ("x = '1'; x++", json!(2)),
        ("y = 1\nx = y\n++y", json!(1)),
        ("var x = 2, y; x *= y === undefined ? 3 : 4", json!(6)),
        ("x = y = 0x10; var x", json!(16)),
        ("x = 0 / 0 == 0 / 0", json!(false)),
        ("if (0) x = 1; else if (2) { x = 2 } else x = 3", json!(2)),
        ("x = Math.max(1, Math.abs(-5), 2) + Math.floor(-0.5) // done", json!(4)),
        ("x = /* a */ 'it\\'s \\u00e9'", json!("it's é")),
    ];
    for (script, expected) in cases {
        let model = model(script, &[]);
        let machine = model.start(&Values::new(), &Options::default()).unwrap();
        assert_eq!(machine.value("x"), Some(expected), "{script}");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let deep = "(".repeat(5000) + "1" + &")".repeat(5000);
    for (guard, action, expected) in [
        ("Java.type('java.io.File')", "", "the call of `Java.type` is not supported"),
        ("x.length > 0", "", "the property `x.length` is not supported"),
        ("", "x = []", "an array is not supported"),
        ("", "while (true) {}", "`while` is not supported"),
        ("x & 1", "", "`&` is not supported"),
        ("", "x = 010", "`010` is not supported"),
        ("x = 1", "", "a condition cannot change a value"),
        ("x >", "", "expected a value, but the script ends"),
        ("x < 5", "x += 0.5", "ever new text, fractions"),
        ("x / 2 < 5", "x++", "divides, which may leave a fraction"),
        (&deep, "", "this script is too large"),
    ] {
        let found = refusal("m.json", &sketch("x = 0", &[("e a a", guard, action)]));
        assert!(found.starts_with("m.json:1:") && found.contains(expected), "{found}");
    }
}

#[test]
fn what_no_guard_reads_may_be_anything() {
    let model = model(
        "total = 0; log = ''; n = 1",
        &[("e a a", "", "total += 0.25; log += total; n += n * n * n")],
    );
    let report = generate(&*model, &["all-edges"]);
    assert_eq!(report.tests[0].steps[1].expect.values["log"], "0.25");
}

#[test]
fn counters_without_bounds_end_in_verdicts() {
    let edges = [
        ("up a a", "", "n++"),
        ("down a a", "n > 0", "n--"),
        ("far a a", "n == 40", ""),
        ("negative a a", "n < 0", ""),
    ];
    let report = generate(&*model("n = 0", &edges), &["all-edges"]);
    assert_eq!(verdict(&report, "far").name(), "covered");
    assert_eq!(verdict(&report, "negative").name(), "infeasible");
}

#[test]
fn a_number_that_outgrows_the_engine_is_no_proof() {
    let edges = [("grow a a", "x != 7", "x *= 1000; n++"), ("late a a", "n == 8", "")];
    let options =
        Options { budget: Budget { states: 1000, ..Budget::default() }, ..Options::default() };
    let report =
        model("x = 1; n = 0", &edges).generate(&["all-edges"], Vec::new(), &options).unwrap();
    assert_eq!(verdict(&report, "late").name(), "undecided");
}

#[test]
fn reading_a_variable_too_early_is_found_with_a_walk() {
    let edges = [("set a b", "", "n = 1"), ("skip a b", "", ""), ("use b c", "n > 0", "")];
    let report = model("", &edges).check(&[], &Options::default()).unwrap();
    let finding = &report.diagnostics[0];
    assert_eq!(finding.message, "`n` is read before it has a value");
    assert_eq!(finding.witness.as_ref().unwrap().steps[1].action, "skip");
    let sound = model("", &[edges[0], edges[2]]).check(&[], &Options::default()).unwrap();
    assert!(sound.diagnostics.iter().all(|finding| finding.code == "dead-end"));
}
