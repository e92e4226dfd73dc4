//! What a new notation gets for nothing. `conformance` checks its verdicts, as it does the others'.

use specwalk::report::Style;
use specwalk::{Command, Options, Reader, Spec, Verdict};

use crate::mealy::NOTATION;

fn turnstile() -> Spec {
    let reader = Reader::default().with_text("gate.mealy", NOTATION.starter.unwrap());
    Spec::read(&NOTATION, &["gate.mealy".into()], reader, &Options::default()).unwrap()
}

#[test]
fn it_gets_a_suite_and_a_report() {
    let (spec, options) = (turnstile(), Options::default());
    let suite = spec.generate(&[], &options).unwrap();
    assert_eq!((suite.summary.tally.covered, suite.summary.tally.infeasible), (4, 1));
    let reason = "nothing leads to `broken`".to_owned();
    assert_eq!(suite.requirements[4].verdict, Verdict::Infeasible { reason });

    let page = spec.render(&suite, Command::Generate, "html", Style::default(), &options).unwrap();
    assert!(String::from_utf8(page).unwrap().contains("push in open"));
}

#[cfg(unix)]
#[test]
fn it_runs_against_a_system() {
    use specwalk::{Runner, Selection};
    // A turnstile that thanks for every coin, and so keeps the second.
    let adapter = r#"while read -r line; do case $line in
        *reset*) push=alarm; echo '{"ok": true}';;
        *coin*) push=turn; echo '{"accepted": true, "observed": {"result": "thanks"}}';;
        *) echo '{"accepted": true, "observed": {"result": "'$push'"}}'; push=alarm;;
    esac; done"#;
    let report = turnstile().run(Selection::default(), &Runner::new(adapter), &Options::default());
    let tests = report.unwrap().tests;
    let failed: Vec<_> = tests.iter().filter(|t| t.failure.is_some()).map(|t| &t.name).collect();
    assert_eq!(failed, ["coin in open"]);
}
