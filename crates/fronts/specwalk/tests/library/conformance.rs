//! What holds of every notation. The tests run over the list of notations, so a new one meets them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use specwalk::report::Style;
use specwalk::{
    Budget, Command, Monitor, Notation, Options, Reader, Report, Requirement, Spec, Status, Test,
    Value, Verdict, notations,
};

use crate::mealy;

/// Models for the notations that have no starter.
const SAMPLES: &[(&str, &str)] = &[
    ("pict", "A: 1, 2, 3\nB: x, y\nC: p, q\nIF [A] = 1 THEN [B] = \"x\";\n"),
    (
        "acts",
        "[System]\nName: s\n\n[Parameter]\nA (int): 1, 2, 3\nB (boolean): true, false\n\
         C (enum): p, q\n\n[Constraint]\nA = 1 => B = true\n",
    ),
    (
        "ctwedge",
        "Model m\nParameters:\nA: [1 .. 3]\nB: Boolean\nC: {p q}\nConstraints:\n# A = 1 => B #\n",
    ),
];

/// A notation's sample, with the suite for its default criteria.
struct Case {
    spec: Spec,
    suite: Report,
}

fn open(notation: &'static Notation, reader: Reader) -> Spec {
    let sample = SAMPLES.iter().find(|(name, _)| *name == notation.name).map(|(_, text)| *text);
    let text = notation.starter.or(sample).expect("a notation needs a starter or a sample");
    let path = PathBuf::from(format!("model.{}", notation.extensions[0]));
    let reader = reader.with_text(&path, text);
    Spec::read(notation, &[path], reader, &Options::default()).unwrap()
}

fn for_each_notation(check: impl Fn(&Case)) {
    for notation in notations().chain([&mealy::NOTATION]) {
        println!("notation: {}", notation.name);
        let spec = open(notation, Reader::default());
        let suite = spec.generate(&[], &Options::default()).unwrap();
        assert!(suite.summary.tally.covered > 1);
        check(&Case { spec, suite });
    }
}

impl Case {
    fn cover(&self, tests: Vec<Test>) -> Report {
        self.spec.cover(&[], tests, &Options::default()).unwrap()
    }

    /// The suite up to a test, and of that test only so many steps.
    fn up_to(&self, name: &str, steps: usize) -> Vec<Test> {
        let index = self.suite.tests.iter().position(|test| test.name == name).unwrap();
        let mut tests = self.suite.tests[..=index].to_vec();
        tests[index].steps.truncate(steps);
        tests.retain(|test| !test.steps.is_empty());
        tests
    }
}

fn ids<'a>(report: &'a Report, verdict: &str) -> BTreeSet<&'a str> {
    let with_verdict = report.requirements.iter().filter(|r| r.verdict.name() == verdict);
    with_verdict.map(|requirement| requirement.id.as_str()).collect()
}

fn json(tests: &[Test]) -> Value {
    let without_data = tests.iter().map(|test| Test { data: Default::default(), ..test.clone() });
    serde_json::to_value(Vec::from_iter(without_data)).unwrap()
}

#[test]
fn generate_misses_nothing_and_cover_agrees_with_it() {
    for_each_notation(|case @ Case { suite, .. }| {
        assert_eq!(suite.summary.tally.missed, 0);
        let is_settled = suite.summary.tally.undecided == 0;
        assert_eq!(suite.status(), if is_settled { Status::Fine } else { Status::Undecided });
        let names: BTreeSet<&str> = suite.tests.iter().map(|test| test.name.as_str()).collect();
        assert_eq!(names.len(), suite.tests.len());

        let measured = case.cover(suite.tests.clone());
        assert_eq!(ids(&measured, "covered"), ids(suite, "covered"));
        assert_eq!(ids(&measured, "infeasible"), ids(suite, "infeasible"));
    });
}

#[test]
fn covered_names_the_first_step_that_covers() {
    for_each_notation(|case| {
        let covered = case.suite.requirements.iter().filter(|r| r.verdict.step().is_some());
        let covered: Vec<&Requirement> = covered.collect();
        for requirement in covered.iter().step_by(covered.len().div_ceil(3)) {
            let Verdict::Covered { test, step } = &requirement.verdict else { unreachable!() };
            let covers = |steps| {
                ids(&case.cover(case.up_to(test, steps)), "covered").contains(&*requirement.id)
            };
            assert!(covers(*step) && !covers(step - 1), "{}", requirement.id);
        }
    });
}

#[test]
fn no_tests_miss_all_that_is_feasible_and_that_is_no_finding() {
    for_each_notation(|case| {
        let mut measured = case.cover(Vec::new());
        assert_eq!(measured.summary.tally.covered, 0);
        assert_eq!(ids(&measured, "infeasible"), ids(&case.suite, "infeasible"));
        assert!(ids(&measured, "missed").is_superset(&ids(&case.suite, "covered")));
        for requirement in &measured.requirements {
            assert_ne!(requirement.verdict, Verdict::Infeasible { reason: String::new() });
        }
        assert_eq!(measured.status(), Status::Fine);
        measured.fail_under(1.0);
        assert_eq!(measured.status(), Status::Finding);
    });
}

#[test]
fn a_step_that_disagrees_is_a_finding_and_earns_nothing() {
    for_each_notation(|case| {
        let mut test = case.suite.tests[0].clone();
        test.steps[0].expect.accepted ^= true;
        let measured = case.cover(vec![test]);
        assert_eq!((measured.status(), measured.summary.tally.covered), (Status::Finding, 0));
        assert!(measured.diagnostics.iter().any(|found| found.code == "wrong-expectation"));
    });
}

#[test]
fn extend_keeps_tests_and_adds_only_what_they_miss() {
    for_each_notation(|Case { spec, suite }| {
        let extend =
            |tests: &[Test]| spec.extend(&[], tests.to_vec(), &Options::default()).unwrap();
        assert_eq!(json(&extend(&suite.tests).tests), json(&suite.tests));

        let mut half = suite.tests[..suite.tests.len().div_ceil(2)].to_vec();
        let steps = half[0].steps.len().div_ceil(2);
        half[0].steps.truncate(steps);
        let extended = extend(&half);
        assert_eq!(json(&extended.tests[..half.len()]), json(&half));
        assert_eq!(ids(&extended, "covered"), ids(suite, "covered"));
        assert_eq!(extended.summary.lower_bound, None);
    });
}

#[test]
fn update_changes_nothing_while_the_model_is_the_same() {
    for_each_notation(|Case { spec, suite }| {
        let updated = spec.update(&[], suite.tests.clone(), &Options::default()).unwrap();
        assert_eq!(json(&updated.report.tests), json(&suite.tests));
    });
}

#[test]
fn a_budget_that_runs_out_gives_undecided_and_never_a_proof() {
    let stopped = Options::default();
    stopped.monitor.cancel();
    let poor = Options { budget: Budget { states: 1, conflicts: 0 }, ..Options::default() };
    for_each_notation(|Case { spec, suite }| {
        for options in [&stopped, &poor] {
            let report = spec.generate(&[], options).unwrap();
            assert_eq!(report.summary.tally.missed, 0);
            assert!(ids(&report, "infeasible").is_disjoint(&ids(suite, "covered")));
            assert!(ids(&report, "covered").is_disjoint(&ids(suite, "infeasible")));
            if report.summary.tally.covered < suite.summary.tally.covered {
                assert_eq!(report.status(), Status::Undecided);
            }
        }
    });
}

#[test]
fn tests_that_a_stop_kept_from_being_replayed_are_kept_and_miss_nothing() {
    for_each_notation(|Case { spec, suite }| {
        let mut tests = vec![suite.tests[0].clone(); 120];
        tests.extend(suite.tests.clone());
        let (count, monitor) = (tests.len(), Monitor::default());
        let stopper = monitor.clone();
        let monitor = monitor.with_listener(move |progress| match (progress.unit, progress.done) {
            ("tests replayed", 50) => stopper.cancel(),
            ("tests replayed", 60) => std::thread::sleep(Duration::from_millis(80)),
            _ => {}
        });
        let report = spec.cover(&[], tests, &Options { monitor, ..Options::default() }).unwrap();
        assert_eq!((report.tests.len(), report.summary.tally.missed), (count, 0));
        assert!(report.diagnostics.iter().any(|found| found.message.contains("not replayed")));
        assert_eq!(report.status(), Status::Undecided);
    });
}

#[test]
fn a_number_is_the_same_however_it_is_written() {
    fn as_floats(value: &mut Value) {
        match value {
            Value::Number(number) => *value = number.as_f64().into(),
            Value::Array(items) => items.iter_mut().for_each(as_floats),
            Value::Object(fields) => fields.values_mut().for_each(as_floats),
            _ => {}
        }
    }
    for_each_notation(|case| {
        let mut tests = case.suite.tests.clone();
        let steps = tests.iter_mut().flat_map(|test| &mut test.steps);
        steps.flat_map(|step| step.expect.values.values_mut()).for_each(as_floats);
        assert_eq!(case.cover(tests).summary.tally.covered, case.suite.summary.tally.covered);
    });
}

#[test]
fn a_saved_suite_is_read_back_whole_or_refused() {
    for_each_notation(|case @ Case { spec, suite }| {
        for format in ["json", "csv"] {
            let (path, options) = (PathBuf::from(format!("suite.{format}")), Options::default());
            let saved = spec.render(suite, Command::Generate, format, Style::default(), &options);
            let saved = String::from_utf8(saved.unwrap()).unwrap();
            let reader = Reader::default().with_text(&path, saved);
            match open(spec.notation(), reader).read_tests(&[path], &options) {
                Ok(tests) => {
                    let measured = case.cover(tests);
                    assert_eq!(ids(&measured, "covered"), ids(suite, "covered"), "{format}");
                    assert_ne!(measured.status(), Status::Finding, "{format}");
                }
                Err(error) => {
                    assert_eq!(format, "csv", "{error}");
                    assert!(error.0[0].place.is_some() && !error.is_bug(), "{error}");
                }
            }
        }
    });
}
