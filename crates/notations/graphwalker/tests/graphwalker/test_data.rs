//! What a harness can do beyond the model's scripts: set data, and go on to another model.

use serde_json::json;
use specwalk_core::{Model, Options, Reader, Report, Result, Source};

use crate::{actions, generate, load, load_with, model, sketch, verdict};

const JOB: &[(&str, &str, &str)] = &[("poll a a", "!ready", ""), ("finish a b", "ready", "")];

fn declared(text: &str, declaration: &str) -> Result<Box<dyn Model>> {
    let mut options = Options::default();
    options.settings.set("test-sets", declaration);
    load_with(&[("m.json", text)], &options)
}

fn verdicts(report: &Report) -> Vec<&str> {
    report.requirements.iter().map(|requirement| requirement.verdict.name()).collect()
}

#[test]
fn no_proof_rests_on_a_variable_that_no_script_changes() {
    let (job, options) = (model("ready = false", JOB), Options::default());
    let report = generate(&*job, &["all-edges", "all-vertices"]);
    assert_eq!(verdicts(&report), ["covered", "undecided", "covered", "undecided"]);
    assert!(report.notes[0].starts_with("no script changes `ready`"));
    let path = job.path(&Source::new("goal", "b"), None, &options).unwrap();
    assert_eq!(verdicts(&path), ["undecided"]);
    let checked = job.check(&[Source::new("invariant", "!ready")], &options).unwrap();
    assert!(checked.notes.iter().all(|note| !note.contains("holds")));
    assert!(checked.diagnostics.iter().all(|found| !found.message.contains("cannot be reached")));
}

#[test]
fn nor_on_one_that_is_only_reset_or_copied() {
    let edges = [("reset a a", "", "ready = false; seen = ready"), ("finish a b", "seen", "")];
    let report = generate(&*model("ready = false; seen = false", &edges), &["all-edges"]);
    assert_eq!(verdicts(&report), ["covered", "undecided"]);
}

#[test]
fn proofs_that_need_no_such_variable_stand() {
    let edges = [("flip a a", "", "n = 1 - n"), ("finish a b", "ready && n == 2", "")];
    let report = generate(&*model("ready = false; n = 0", &edges), &["all-edges"]);
    assert!(verdict(&report, "finish").detail().starts_with("needs `n == 2`"));
    assert!(report.notes.is_empty());
    let fixed = declared(&sketch("ready = false", JOB), "ready=false").unwrap();
    for constant in [model("const ready = false", JOB), fixed] {
        assert_eq!(verdicts(&generate(&*constant, &["all-edges"])), ["covered", "infeasible"]);
    }
}

#[test]
fn what_the_test_sets_is_an_input_of_the_steps_that_read_it() {
    let options = Options::default();
    for opening in ["ready = false", ""] {
        let job = declared(&sketch(opening, JOB), "ready=true,false").unwrap();
        let report = generate(&*job, &["all-edges"]);
        assert_eq!(actions(&report.tests[0]), "a poll a finish b");
        let inputs = [1, 3].map(|step| report.tests[0].steps[step].inputs["ready"].clone());
        assert_eq!(inputs, [json!(false), json!(true)]);
        assert!(job.check(&[], &options).unwrap().diagnostics[0].message.ends_with("from `b`"));

        let lines = String::from_utf8(job.render("graphwalker", &report, &options).unwrap());
        let reader = Reader::default().with_text("w.txt", lines.unwrap());
        let tests = job.read_tests("w.txt".as_ref(), &reader).unwrap();
        assert_eq!(verdicts(&job.cover(&["all-edges"], tests, &options).unwrap()), ["covered"; 2]);
    }
}

#[test]
fn the_values_that_actions_need_are_chosen() {
    let edges = [("pay a a", "", "paid += coin"), ("vend a b", "paid == 7", "")];
    let machine = declared(&sketch("paid = 0", &edges), "coin=2,5").unwrap();
    let report = generate(&*machine, &["all-edges"]);
    let steps = report.tests[0].steps.iter();
    let coins: Vec<_> = steps.filter_map(|step| step.inputs.get("coin")?.as_i64()).collect();
    assert_eq!((coins.len(), coins.iter().sum::<i64>()), (2, 7));
}

#[test]
fn a_wrong_declaration_or_value_is_refused() {
    let text = sketch("ready = false", JOB);
    for (declaration, cause) in [("redy=true", "did you mean"), ("ready", "list of values")] {
        assert!(declared(&text, declaration).err().unwrap().to_string().contains(cause));
    }
    let job = declared(&text, "ready=true,false").unwrap();
    let mut tests = generate(&*job, &["all-edges"]).tests;
    tests[0].steps[3].inputs["ready"] = json!(7);
    let error = job.cover(&["all-edges"], tests, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("the test cannot set `ready = 7`"));
}

#[test]
fn what_another_models_data_may_open_is_not_infeasible() {
    let first = sketch("global.open = false", &[("unlock a a", "", "global.open = true")]);
    let second = sketch("", &[("enter a b", "global.open", "")]);
    let report = generate(&*load(&[("one.json", &first), ("two.json", &second)]), &["all-edges"]);
    assert_eq!(verdicts(&report), ["covered", "undecided"]);
}

#[test]
fn text_that_outgrows_its_limit_is_no_bug_and_no_budget() {
    let edges = [("grow a a", "", "n++; log += log"), ("leave a b", "n > 20", "")];
    let model = model("n = 0; log = 'x'", &edges);
    let error = model.generate(&["all-edges"], Vec::new(), &Options::default()).unwrap_err();
    assert!(error.to_string().contains("grows past"));
}
