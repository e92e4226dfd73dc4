//! Alternative flows, specializations and failures.

use super::*;

const ATM: &str = "
use_case_name(Withdraw Cash);
actors(start Customer, supporting Bank);
initial_states(pin: {PIN right, PIN wrong once, PIN wrong three times}, amount: {amount ok, over balance}, {no cancel, cancels});
actions_stream(
  action(Customer inserts card);
  action(Customer enters PIN);
  if(PIN wrong once) { action(System shows an error); action(Customer enters PIN); }
  if(PIN wrong three times) { action(System retains card); end; }
  if(cancels) { action(System returns the card); end; }
  action(Customer enters an amount);
  if(over balance) { action(System refuses); end; }
  action(System dispenses cash);
);
use_case_name(Log In);
actors(start Customer);
initial_states({password right, password wrong});
actions_stream(
  action(Customer enters password);
  if(password wrong) { action(System denies access); end; }
  action(System opens session);
);
use_case_name(Transfer Money);
actors(start Customer);
initial_states({payee known, payee unknown});
actions_stream(
  inclusion(Log In);
  action(Customer picks payee);
  if(payee unknown) { action(System rejects payee); end; }
  action(System transfers the money);
);
";

const GARDEN: &str = "@startuml
actor Gardener
Gardener --> (Tend beds)
(Tend beds) <|-- (Weed)
(Tend beds) <|-- (Water)
(Tend beds) <|-- (Prune)
@enduml
";

const LOGIN: &str = "
use_case_name(Log In); initial_states({right, wrong});
actions_stream(if(wrong) { action(System denies access); fail; } action(System opens session););
use_case_name(Transfer); actors(start Customer);
actions_stream(inclusion(Log In); action(System transfers the money););
";

fn by_default(model: &dyn Model) -> Report {
    let defaults = NOTATIONS[0].criteria.iter().filter(|criterion| criterion.default);
    generate(model, &defaults.map(|criterion| criterion.name).collect::<Vec<_>>())
}

fn stories(report: &Report) -> Vec<String> {
    report.tests.iter().map(|test| test.steps[0].story.join("\n")).collect()
}

#[test]
fn the_default_takes_each_alternative_flow_and_each_main_one() {
    let told = stories(&by_default(&*open("m.usecases", ATM))).join("\n");
    for action in ATM.split("action(").skip(1).filter_map(|rest| rest.split(')').next()) {
        assert_has(&told, action);
    }
}

#[test]
fn the_default_runs_each_specialization() {
    let told = stories(&by_default(&*open("m.puml", GARDEN))).join("\n");
    for kind in ["Weed", "Water", "Prune"] {
        assert_has(&told, &format!("{kind} specializes Tend beds"));
    }
}

#[test]
fn a_failure_ends_the_caller_and_an_end_does_not() {
    for (text, transfers) in [(LOGIN.to_owned(), false), (LOGIN.replace("fail;", "end;"), true)] {
        let model = open("m.usecases", &text);
        assert_findings(&check(&*model), &[]);
        for report in [generate(&*model, &["all-scenarios"]), by_default(&*model)] {
            assert_eq!(report.summary.tally.covered, report.summary.tally.requirements);
            let stories = stories(&report);
            assert_eq!(stories.len(), 2);
            for story in stories {
                assert_eq!(story.contains("transfers"), transfers || !story.contains("denies"));
            }
        }
    }
}

#[test]
fn a_caller_may_handle_a_failure_and_try_again() {
    let retry = "inclusion(Log In) on_failure { action(System warns); inclusion(Log In); }";
    let model = open("m.usecases", &LOGIN.replace("inclusion(Log In);", retry));
    let report = generate(&*model, &["all-scenarios"]);
    let mut counts: Vec<_> = (stories(&report).iter())
        .map(|story| (story.matches("given wrong").count(), story.contains("transfers")))
        .collect();
    counts.sort();
    assert_eq!(counts, [(0, true), (1, true), (2, false)]);
    assert_eq!(model.actions()[0].inputs.len(), 2);
}

#[test]
fn a_call_that_cannot_fail_is_proved_not_to() {
    let model =
        open("m.usecases", &LOGIN.replace("inclusion(Log In)", "inclusion(Log In) with(right)"));
    assert_eq!(
        with_verdict(&generate(&*model, &["all-flows"]), "infeasible"),
        ["Log In when wrong", "Transfer when Log In fails"]
    );
}

#[test]
fn a_failure_with_no_meaning_is_refused() {
    for (from, to, cause) in [
        ("inclusion(Log In);", "on_failure { end; }", "must directly follow an `inclusion`"),
        ("fail;", "inclusion(Log In); fail;", "`Log In` can fail, so it cannot run itself again"),
        ("actors(", "specializes(Log In); actors(", "cannot take part in a generalization"),
    ] {
        assert_has(&refusal("m.usecases", &LOGIN.replace(from, to)), cause);
    }
}
