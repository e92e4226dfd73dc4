//! `generate` and `cover`.

use specwalk_core::{Options, Reader, Report, Result, Status, Test};

use crate::{REGULATOR, generate, load, options, show};

/// The old and new temperature of each vector whose name starts so.
fn temperatures(report: &Report, name: &str) -> Vec<String> {
    let named = report.tests.iter().filter(|test| test.name.starts_with(name));
    named.map(|test| format!("{}/{}", test.given["Temp"], test.steps[0].inputs["Temp"])).collect()
}

fn read(csv: &str) -> Result<Vec<Test>> {
    load(REGULATOR).read_tests("t.csv".as_ref(), &Reader::default().with_text("t.csv", csv))
}

fn cover(csv: &str, settings: &[&str]) -> Result<Report> {
    load(REGULATOR).cover(&["rows"], read(csv)?, &options(settings))
}

#[test]
fn bounds_are_those_of_the_paper() {
    for settings in [&[][..], &["any-state"]] {
        let report = generate(REGULATOR, "bounds", settings);
        assert_eq!(temperatures(&report, "Sensor: LOW -> READY"), ["-100/120", "119/179"]);
        assert_eq!((report.summary.tally.covered, report.status()), (16, Status::Fine));
        let first = &report.tests[0];
        assert_eq!(show(&first.steps[0].expect.values), "Sensor = READY, Valve = 0");
        assert_eq!(
            (first.tags.concat(), first.data["row"].as_u64()),
            ("REQ-1".to_owned(), Some(1))
        );
    }
}

#[test]
fn vectors_start_in_reachable_states_however_wide_the_range() {
    let wide = REGULATOR.replace("-100..Max_Temp", "-4000000000..Max_Temp");
    let name = "Sensor: LOW, READY -> HIGH [Sensor = READY]";
    assert_eq!(temperatures(&generate(&wide, "bounds", &[]), name), ["120/180", "179/300"]);
    assert_eq!(
        temperatures(&generate(&wide, "bounds", &["any-state"]), name),
        ["-4000000000/180", "179/300"]
    );
}

#[test]
fn an_extreme_that_only_a_very_long_run_reaches_is_for_vectors_alone() {
    let slow = REGULATOR.replace("-100..Max_Temp", "-4000000000..Max_Temp")
        + "assume abs(Temp' - Temp) <= 10";
    assert_eq!(generate(&slow, "bounds", &[]).status(), Status::Fine);
    let mut options = options(&["sequences"]);
    options.budget.conflicts = 40_000;
    let report = load(&slow).generate(&["bounds"], Vec::new(), &options).unwrap();
    let marked = report.requirements.iter().filter(|r| r.verdict.name() == "undecided");
    assert_eq!(
        marked.map(|r| &r.id).collect::<Vec<_>>(),
        ["bounds:Valve = 0 in LOW, READY [Sensor = LOW], low"]
    );
}

#[test]
fn a_side_that_the_type_rules_out_is_no_path() {
    let report = generate("monitored v : 0..9 = 0\nterm Empty = v = 0", "bounds", &[]);
    assert_eq!((report.summary.tally.covered, report.summary.tally.infeasible), (4, 0));
}

#[test]
fn boundaries_of_decimals_are_one_resolution_apart() {
    let report =
        generate("monitored v : 0..5 step 0.25 = 0\nterm High = 2 * v > 2.9", "boundaries", &[]);
    assert_eq!(
        report.tests.iter().map(|test| show(&test.steps[0].inputs)).collect::<Vec<_>>(),
        ["v = 1.5", "v = 1.25"]
    );
}

#[test]
fn mcdc_finds_the_condition_that_decides_nothing() {
    let report =
        generate("monitored a, b : 0..9 = 0\nterm t = a > 5 and (a > 2 or b = 1)", "mcdc", &[]);
    let verdicts: Vec<_> =
        report.requirements.iter().map(|r| (r.text.as_str(), r.verdict.name())).collect();
    assert_eq!(
        verdicts,
        [("t [a > 5]", "covered"), ("t [a > 2]", "infeasible"), ("t [b = 1]", "infeasible")]
    );
}

#[test]
fn sequences_are_few_and_keep_to_a_length() {
    let model = load(REGULATOR);
    let mut options = options(&["sequences"]);
    let report = model.generate(&["bounds"], Vec::new(), &options).unwrap();
    assert_eq!((report.tests.len(), report.summary.tally.covered), (1, 16));
    options.max_length = Some(5);
    let report = model.generate(&["bounds"], Vec::new(), &options).unwrap();
    assert!(
        report.summary.tally.covered == 16 && report.tests.iter().all(|test| test.steps.len() <= 5)
    );
}

#[test]
fn no_test_expects_a_value_that_comes_of_a_defect() {
    let report = generate(&REGULATOR.replace("| 255 - ", "| 999 - "), "rows", &[]);
    assert_eq!(report.status(), Status::Finding);
    let hot = report
        .tests
        .iter()
        .map(|test| &test.steps[0].expect.values)
        .filter(|values| values["Sensor"] == "HIGH");
    assert_eq!(hot.map(show).collect::<Vec<_>>(), ["Sensor = HIGH"; 2]);
}

#[test]
fn a_trace_covers_rows_until_it_disagrees() {
    let trace = "time;temp;Sensor\n0;20;LOW\n1;150;ready\n2;150;READY\n3;200;HIGH\n";
    let report = cover(trace, &[]).unwrap();
    assert_eq!((report.summary.tally.covered, report.summary.tally.missed), (4, 4));
    let wrong = cover(&trace.replace("200;HIGH", "200;READY"), &[]).unwrap();
    assert_eq!((wrong.summary.tally.covered, wrong.status()), (2, Status::Finding));
    assert_eq!(wrong.diagnostics[0].place.as_ref().unwrap().line, 5);
    let errors = ["Temp,Valv\n1,0", "Temp\n301", "given Temp,given Valve,Temp\n0,9,1"];
    assert_eq!(
        errors.map(|csv| cover(csv, &[]).unwrap_err().0[0].code.clone()),
        ["unknown-name", "value", "given"]
    );
}

#[test]
fn a_vector_from_an_unreachable_state_counts_only_from_any_state() {
    let vector = "_Sensor,_Temp,Temp\nREADY,0,200\n";
    assert_eq!(cover(vector, &[]).unwrap().summary.tally.covered, 0);
    assert_eq!(cover(vector, &["any-state"]).unwrap().summary.tally.covered, 2);
}

#[test]
fn extending_keeps_tests_and_adds_only_what_they_miss() {
    let own = read("given Temp,Temp\n-100,120\n119,178\n").unwrap();
    let report = load(REGULATOR).generate(&["bounds"], own, &Options::default()).unwrap();
    assert_eq!(temperatures(&report, "row "), ["-100/120", "119/178"]);
    assert_eq!(temperatures(&report, "Sensor: LOW -> READY"), ["119/179"]);
}

#[test]
fn each_mode_of_a_row_gets_its_own_boundaries() {
    let report = generate(REGULATOR, "boundaries", &[]);
    for mode in ["READY", "HIGH"] {
        let stays =
            |test: &Test| test.given["Sensor"] == mode && test.steps[0].inputs["Temp"] == 120;
        assert!(report.tests.iter().any(stays), "{mode}");
    }
}

fn errors(report: &Report) -> Vec<&str> {
    report.diagnostics.iter().map(|finding| finding.message.as_str()).collect()
}

#[test]
fn tests_that_break_an_invariant_are_one_finding() {
    let text = format!("{REGULATOR}invariant Cool: Temp < 200\n");
    for settings in [&[][..], &["sequences"]] {
        let report = generate(&text, "bounds", settings);
        assert_eq!((errors(&report).len(), report.status()), (1, Status::Finding));
        assert!(errors(&report)[0].starts_with("the invariant `Cool` fails, "));
    }
    for (trace, settings, finding) in [
        ("Temp\n150\n250\n260", &[][..], "the invariant `Cool` fails, in step 2 of `t`"),
        ("Temp\n250", &["any-state"], "the invariant `Cool` fails, in step 1 of `t`"),
    ] {
        let report = load(&text).cover(&["rows"], read(trace).unwrap(), &options(settings));
        assert_eq!(errors(&report.unwrap()).last(), Some(&finding));
    }
    let from_hot = read("_Sensor,_Temp,Temp\nHIGH,250,150").unwrap();
    let report = load(&text).cover(&["rows"], from_hot, &Options::default()).unwrap();
    assert!(errors(&report)[0].starts_with("the invariant `Cool` fails, at the start of "));
    // States that no run reaches may break what holds of all runs.
    assert_eq!(generate(REGULATOR, "bounds", &["any-state"]).status(), Status::Fine);
}

#[test]
fn a_trace_shows_a_defect_that_the_search_left_open() {
    let text =
        "monitored Temp : 0..9 = 0\nterm n : 0..3 = 0\nevents n\n|event|value|\n|@C(Temp)|n + 1|";
    let mut options = Options::default();
    (options.budget.states, options.budget.conflicts) = (1, 1);
    let report = load(text).cover(&["rows"], read("Temp\n1\n2\n3\n4\n5").unwrap(), &options);
    assert_eq!(errors(&report.unwrap()), ["`n` is 4, out of range 0..3, in step 4 of `t`"]);
}

#[test]
fn a_boundary_that_no_value_meets_gets_the_nearest_values() {
    let inputs = |range: &str, condition: &str| {
        let report =
            generate(&format!("monitored x : {range}\nterm t = {condition}"), "boundaries", &[]);
        assert_eq!(report.summary.tally.infeasible, 0);
        report.tests.iter().map(|test| show(&test.steps[0].inputs)).collect::<Vec<_>>()
    };
    assert_eq!(inputs("0..9", "3 * x <= 10"), ["x = 3", "x = 4"]);
    assert_eq!(inputs("int64", "2 * x > 7"), ["x = 4", "x = 3"]);
    let highest = [i64::MAX - 1, i64::MAX].map(|x| format!("x = {x}"));
    assert_eq!(inputs("int64", "x < 9223372036854775807"), highest);
}

#[test]
fn a_trace_is_exact_to_the_last_of_64_bits() {
    let model =
        load("monitored x : int64\ncontrolled y : int64\ndefine y = if x > 0 then x - 1 else x");
    let findings = |y: i64| {
        let reader = Reader::default().with_text("t.csv", format!("x,y\n{},{y}", i64::MAX));
        let tests = model.read_tests("t.csv".as_ref(), &reader).unwrap();
        errors(&model.cover(&["rows"], tests, &Options::default()).unwrap()).len()
    };
    assert_eq!([i64::MAX - 1, i64::MAX].map(findings), [0, 1]);
}

#[test]
fn each_call_of_a_repeated_step_counts_unless_the_step_disagrees() {
    let model = load(
        "inputs simultaneous\nmonitored Temp : 0..9 = 0\nterm n : 0..3 = 0
        events n\n|event|value|\n|Temp' > 0 and n < 3|n + 1|",
    );
    let covered = |expected: &[i64]| {
        let test = |&n: &i64| {
            let mut test = read("Temp\n1").unwrap().remove(0);
            test.steps[0] = test.steps[0].clone().repeated(5);
            test.steps[0].expect.values.insert("n".to_owned(), n.into());
            test
        };
        let report =
            model.cover(&["rows"], expected.iter().map(test).collect(), &Options::default());
        report.unwrap().summary.tally.covered
    };
    assert_eq!([covered(&[3]), covered(&[2]), covered(&[2, 3])], [2, 0, 2]);
}
