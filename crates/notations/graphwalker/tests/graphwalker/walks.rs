//! Suites, verdicts, paths and GraphWalker's own formats.

use specwalk_core::{Model, Options, Picture, Reader, Report, Result, Source};

use crate::{COURIER, KIOSK, actions, generate, load, load_with, locker, model, sketch, verdict};

fn set(name: &str, value: &str) -> Options {
    let mut options = Options::default();
    options.settings.set(name, value);
    options
}

fn written(model: &dyn Model, format: &str, report: &Report, options: &Options) -> Result<String> {
    model.render(format, report, options).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn one_walk_covers_both_models_and_the_rest_has_reasons() {
    let report = generate(&*locker(), &["all-edges", "all-vertices", "all-requirements"]);
    assert_eq!(
        (report.summary.tests, report.summary.tally.infeasible, report.summary.tally.covered),
        (1, 2, 18)
    );
    assert!(verdict(&report, "Kiosk.e_CallSupport").detail().contains("`attempts > 2`"));
    assert_eq!(verdict(&report, "courier.e_ReportDamage").detail(), "it is blocked");
}

#[test]
fn a_tour_without_guards_is_shortest_and_does_not_restart() {
    let edges = ["p a b", "q a b", "r a b", "s b c", "t c d", "u d a"].map(|ends| (ends, "", ""));
    let report = generate(&*model("", &edges), &["all-edges"]);
    assert_eq!((report.summary.tests, report.summary.steps), (1, 1 + 2 * 9));
}

#[test]
fn another_seed_gives_another_tour_as_short() {
    let model = model("", &["p a a", "q a a", "r a a", "s a a"].map(|ends| (ends, "", "")));
    let tour = |seed| {
        model.generate(&["all-edges"], Vec::new(), &Options { seed, ..Options::default() }).unwrap()
    };
    assert_ne!(actions(&tour(0).tests[0]), actions(&tour(1).tests[0]));
    assert_eq!(tour(1).summary.steps, 9);
}

#[test]
fn pairs_that_the_data_forbids_are_infeasible() {
    let edges = [("on a a", "!lit", "lit = true"), ("off a a", "lit", "lit = false")];
    let report = generate(&*model("lit = false", &edges), &["all-edge-pairs"]);
    let verdicts: Vec<&str> =
        report.requirements.iter().map(|requirement| requirement.verdict.name()).collect();
    assert_eq!(verdicts, ["infeasible", "covered", "covered", "infeasible"]);
    assert_eq!(actions(&report.tests[0]), "a on a off a on a");
}

#[test]
fn what_offline_prints_is_written_and_read() {
    let (model, options) = (locker(), Options::default());
    let report = generate(&*model, &["all-edges"]);
    let plain = written(&*model, "graphwalker", &report, &options).unwrap();
    assert!(plain.starts_with(
        "{\"currentElementName\":\"e_PowerOn\"}\n{\"currentElementName\":\"v_Welcome\"}\n"
    ));
    let verbose = written(&*model, "graphwalker-verbose", &report, &options).unwrap();
    assert!(
        verbose.starts_with(
            r#"{"modelName":"Kiosk","data":[{"attempts":"0"}],"currentElementID":"e0","#
        )
    );
    for lines in [plain, verbose] {
        let tests = model
            .read_tests("w.txt".as_ref(), &Reader::default().with_text("w.txt", lines))
            .unwrap();
        assert_eq!(model.cover(&["all-edges"], tests, &options).unwrap().criteria, report.criteria);
    }
    let steps: serde_json::Value =
        written(&*model, "altwalker", &report, &options).unwrap().parse().unwrap();
    assert_eq!(
        steps[0],
        serde_json::json!({"id": "e0", "name": "e_PowerOn", "modelName": "Kiosk"})
    );
}

#[test]
fn several_walks_are_joined_only_on_request() {
    let model = model("", &[("p a b", "", ""), ("q a c", "", "")]);
    let report = generate(&*model, &["all-edges"]);
    let lines = |options| {
        written(&*model, "graphwalker", &report, &options).map(|text| text.lines().count())
    };
    assert!(lines(Options::default()).unwrap_err().to_string().contains("--pick"));
    assert_eq!([lines(set("pick", "2")).unwrap(), lines(set("pick", "all")).unwrap()], [3, 6]);
    assert!(lines(set("pick", "3")).is_err());
}

#[test]
fn a_step_that_the_model_forbids_earns_nothing() {
    let (model, options) = (locker(), Options::default());
    let lines = ["e_PowerOn", "v_Welcome", "e_Collect", "v_AskForCode"]
        .map(|name| format!("{{\"currentElementName\":\"{name}\"}}\n"));
    let tests = model
        .read_tests("w.txt".as_ref(), &Reader::default().with_text("w.txt", lines.concat()))
        .unwrap();
    let report = model.cover(&["all-edges"], tests, &options).unwrap();
    assert!(report.diagnostics[0].to_string().starts_with("w.txt:3:1"));
    assert!(report.diagnostics[0].message.ends_with("its guard `global.parcels > 0` is false"));
    assert_eq!(report.summary.tally.covered, 1);
    assert!(verdict(&report, "Kiosk.e_Collect").detail().contains("courier.e_Deposit"));
}

#[test]
fn edges_that_share_a_name_are_told_apart_by_id() {
    let text = sketch("", &[("p a a", "", ""), ("q a a", "", "")])
        .replace("\"name\":\"q\"", "\"name\":\"p\"");
    let model = load(&[("m.json", &text)]);
    let mut report = generate(&*model, &["all-edges"]);
    assert_eq!(report.summary.tally.covered, 2);
    assert_eq!(report.requirements[1].text, "p: a -> a (q)");
    report.tests[0].steps[1].inputs.clear();
    let error = model.cover(&["all-edges"], report.tests, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("`p` can mean"));
}

#[test]
fn the_start_and_the_blocks_can_be_overridden() {
    let text = COURIER.replace("global.parcels++", "n = 1");
    let edges = |options: Options| {
        let model = load_with(&[("c.graphml", &text)], &options).unwrap();
        model.generate(&["all-edges"], Vec::new(), &options).unwrap()
    };
    let mut options = set("start-element", "v_Idle");
    assert_eq!(edges(options.clone()).summary.tally.covered, 2);
    options.settings.set("unblock", "");
    assert_eq!(edges(options).summary.tally.covered, 3);
}

#[test]
fn paths_lead_to_elements_and_conditions() {
    let (model, options) = (locker(), Options::default());
    let path = |goal, after| model.path(&Source::new("goal", goal), after, &options).unwrap();
    let deposit = path("e_Deposit", None);
    assert_eq!(deposit.summary.steps, 7);
    assert_eq!(path("v_AskForCode && attempts == 1", Some(&deposit.tests[0])).summary.steps, 5);
    assert_eq!(path("global.parcels == 3", None).summary.steps, 15);
    assert_eq!(path("e_CallSupport", None).summary.tally.infeasible, 1);
    assert_eq!(path("v_DoorOpen && attempts > 0", None).summary.tally.infeasible, 1);
}

#[test]
fn check_finds_dead_edges_and_broken_invariants() {
    let invariants = ["attempts <= 2", "parcels < 2"].map(|text| Source::new("invariant", text));
    let report = locker().check(&invariants, &Options::default()).unwrap();
    let codes: Vec<&str> = report.diagnostics.iter().map(|finding| finding.code.as_str()).collect();
    assert_eq!(codes, ["unreachable", "invariant"]);
    assert_eq!(report.diagnostics[1].witness.as_ref().unwrap().values["global.parcels"], 2);
    assert!(report.notes[0].starts_with("the invariant `attempts <= 2` holds"));
}

#[test]
fn a_predefined_path_is_the_models_own_test() {
    let with = |ids| {
        KIOSK.replace("\"vertices\"", &format!("\"predefinedPathEdgeIds\": {ids}, \"vertices\""))
    };
    let options = Options::default();
    let sound = load(&[("k.json", &with(r#"["e0"]"#))]);
    assert_eq!(actions(&sound.own_tests(&options).unwrap()[0]), "e_PowerOn v_Welcome");
    let broken = load(&[("k.json", &with(r#"["e7"]"#))]).check(&[], &options).unwrap();
    assert!(
        broken
            .diagnostics
            .iter()
            .any(|finding| finding.message.contains("it does not follow `v_Welcome`"))
    );
}

#[test]
fn a_picture_keeps_to_its_size() {
    for (most, expected) in [(None, 7), (Some(3), 3)] {
        let options = Options { max_nodes: most, ..Options::default() };
        let [Picture::Graph(graph)] = &locker().pictures(&[], &options).unwrap()[..] else {
            panic!()
        };
        assert_eq!(graph.nodes.len(), expected);
        let has = |id: &String| graph.nodes.iter().any(|node| node.id == *id);
        assert!(graph.edges.iter().all(|edge| has(&edge.from) && has(&edge.to)));
    }
}

#[test]
fn the_starter_is_sound() {
    let model = load(&[("m.json", specwalk_graphwalker::NOTATIONS[0].starter.unwrap())]);
    assert!(model.check(&[], &Options::default()).unwrap().diagnostics.is_empty());
}

#[test]
fn a_model_with_no_start_gets_no_verdicts() {
    let text = sketch("", &[("e a a", "", "")]).replace(r#""startElementId":"a","#, "");
    let (model, options) = (load(&[("m.json", &text)]), Options::default());
    for refused in [
        model.generate(&["all-edges"], Vec::new(), &options),
        model.cover(&["all-edges"], Vec::new(), &options),
        model.path(&specwalk_core::Source::new("EXPR", "e"), None, &options),
    ] {
        assert_eq!(refused.unwrap_err().0[0].code, "no-start");
    }
}
