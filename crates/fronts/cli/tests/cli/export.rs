use super::*;

fn with_suite() -> Folder {
    let folder = Folder::new();
    folder.expect(0, "generate m.contracts -o shed.json", &[]);
    folder
}

#[test]
fn exporting_again_spares_the_driver() {
    let folder = with_suite();
    folder.expect(0, "export shed.json --to pytest -o tests", &[]);
    assert!(
        folder
            .read("tests/shed_driver.py")
            .contains("def return_action(self, m: str, t: str) -> bool:")
    );
    folder.write("tests/shed_driver.py", "mine");
    folder.expect(0, "export shed.json --to pytest -o tests", &[]);
    folder.expect(2, "export shed.json --to pytest -o tests/shed_driver.py", &[]);
    assert_eq!(folder.read("tests/shed_driver.py"), "mine");
}

#[test]
fn a_printed_template_gives_what_its_target_does() {
    let folder = Folder::new();
    folder.expect(0, "init dmn", &[]);
    for target in specwalk::export::TARGETS.iter().filter(|target| target.template.is_some()) {
        let model = if target.name == "dmn-tck" { "model.dmn" } else { "m.contracts" };
        folder.expect(0, "generate -o shed.json", &[model]);
        folder
            .write("own.j2", folder.expect(0, "export --print-template --to", &[target.name]).out);
        let built_in = folder.expect(0, "export shed.json --to", &[target.name]).out;
        assert_eq!(folder.expect(0, "export shed.json --template own.j2", &[]).out, built_in);
    }
}

#[test]
fn a_scenario_replaces_the_default_call() {
    let folder = with_suite();
    folder.write("scenarios/Lend.py", "page = driver.log_in({{ inputs.m | python }})\naccepted = page.lend({{ inputs.t | python }})\n");
    let tests = folder.expect(0, "export shed.json --to pytest --scenario scenarios", &[]).out;
    assert!(tests.contains("\n    page = driver.log_in(\"ada\")\n    accepted = page.lend(\"drill\")\n    model.accepts(accepted,"));
    assert!(!tests.contains("driver.lend(") && tests.contains("driver.join("));
    let misspelt =
        folder.expect(2, "export shed.json --to pytest --scenario Lnd=scenarios/Lend.py", &[]);
    assert!(misspelt.err.contains("did you mean `Lend`?"));
}

#[test]
fn a_fault_in_a_template_has_its_place() {
    let folder = with_suite();
    folder.write("own.j2", "{% for test in tests %}\n{{ test.nmae }}\n{% endfor %}");
    assert!(folder.expect(2, "export shed.json --template own.j2", &[]).err.contains("own.j2:2:"));
    assert!(
        folder.expect(2, "export m.contracts --to pytest", &[]).err.contains("specwalk generate")
    );
}

#[test]
fn only_a_dmn_suite_becomes_tck_cases() {
    let refused = with_suite().expect(2, "export shed.json --to dmn-tck", &[]);
    assert!(refused.err.contains("not a `contracts` one"), "{}", refused.err);
}

#[test]
fn a_template_for_markup_escapes_by_itself() {
    let folder = Folder::new();
    folder.write("s.json", r#"{"tests": [{"name": "<b>&", "steps": []}]}"#);
    folder.write("own.xml.j2", "<t>{{ tests[0].name }}</t>");
    assert_eq!(
        folder.expect(0, "export s.json --template own.xml.j2", &[]).out,
        "<t>&lt;b&gt;&amp;</t>"
    );
}

#[test]
fn exporting_replaces_an_export_but_no_model() {
    let folder = with_suite();
    folder.write("m.tree", include_str!("../../../../../examples/checkout.tree"));
    folder.expect(0, "generate m.tree --effort first -o book.xlsx", &[]);
    for (code, file) in [(2, "book.xlsx"), (2, "m.contracts"), (0, "out.xlsx"), (0, "out.xlsx")] {
        folder.expect(code, "export shed.json --to xlsx -o", &[file]);
    }
    folder.expect(0, "check book.xlsx", &[]);
}

#[test]
fn only_a_whole_suite_asserts_that_the_rest_stays_the_same() {
    let folder = Folder::new();
    let asserts_rest =
        |file| !folder.expect(0, "export --to pytest", &[file]).out.contains("sketch=True");
    // It starts with no facts, and `Look` changes none.
    folder.write(
        "m.contracts",
        "UC Look() UC Start() pre not on() post on() UC Stop() pre on() post not on()",
    );
    folder.expect(0, "generate m.contracts -o made.json", &[]);
    folder.write("m.contracts", "{ on() } UC Stop() pre on() post not on()");
    folder.write(
        "hand.json",
        r#"{"tests": [{"given": {"on()": true}, "steps": [{"action": "Stop"}]}]}"#,
    );
    folder.expect(0, "cover m.contracts hand.json -o measured.json", &[]);
    folder.expect(0, "generate m.contracts --extend hand.json -o filled.json", &[]);
    let files = ["made.json", "hand.json", "measured.json", "filled.json"];
    assert_eq!(files.map(asserts_rest), [true, false, false, true]);
    let filled: Value = serde_json::from_str(&folder.read("filled.json")).unwrap();
    assert_eq!(filled["tests"][0]["steps"][0]["expect"]["values"]["on()"], false);
}

#[test]
fn tags_reach_every_target_and_a_change_stays_in_its_test() {
    let folder = Folder::new();
    let export = |first: &str, target: &str| {
        let step = |n| format!(r#"{{"action": "Set", "inputs": {{"n": {n}}}}}"#);
        let (first, second) = (step(first), step("2"));
        let tests = format!(r#"{{"steps": [{first}]}}, {{"tags": ["R-7"], "steps": [{second}]}}"#);
        folder.write("s.json", format!(r#"{{"tests": [{tests}]}}"#));
        folder.expect(0, "export s.json --to", &[target]).out
    };
    for target in specwalk::export::TARGETS.iter().filter(|target| target.name != "xlsx") {
        let (old, new) = (export("1", target.name), export("3", target.name));
        let changed = old.lines().zip(new.lines()).filter(|(old, new)| old != new).count();
        assert!(old.contains("R-7") && changed == 1, "{}: {changed} lines", target.name);
    }
}

#[test]
fn a_cell_that_no_workbook_holds_is_named() {
    let folder = Folder::new();
    let inputs = serde_json::json!({"essay": "x".repeat(40_000)});
    folder.write(
        "s.json",
        format!(r#"{{"tests": [{{"steps": [{{"action": "A", "inputs": {inputs}}}]}}]}}"#),
    );
    let refused = folder.expect(2, "export s.json --to xlsx -o s.xlsx", &[]).err;
    assert!(refused.contains("row 2 has 40,000 characters under `essay`"), "{refused}");
}

#[test]
fn where_nothing_can_be_covered_there_is_no_percentage() {
    let folder = Folder::new();
    folder.write("m.contracts", "UC Start() post on() UC Stop() pre stuck() post not stuck()");
    for format in ["text", "markdown", "html"] {
        let none = folder.pipe("generate m.contracts -c boundaries -f", &[format], "").out;
        let unreachable = folder.pipe("path m.contracts stuck() -f", &[format], "").out;
        for report in [none, unreachable] {
            assert!(
                !report.is_empty() && !report.split("</style>").last().unwrap().contains("100%"),
                "{report}"
            );
        }
    }
}
