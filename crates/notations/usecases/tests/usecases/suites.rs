//! Tests as people write them, and the simulator's questions.

use specwalk_core::{Call, Values};

use super::*;

const TWICE: &str = "
use_case_name(Trip); actors(Rider, Driver);
actions_stream(inclusion(Stop); inclusion(Stop););
use_case_name(Stop); initial_states({board, alight});
actions_stream(action(halt); if(board) { extension(In); } if(alight) { extension(Out); });
use_case_name(In); use_case_name(Out);
";

fn trip(inputs: Value) -> Result<Report> {
    cover(&*open("m.usecases", TWICE), &[C2], &[json!({"action": "trip", "inputs": inputs})])
}

#[test]
fn combinations_count_within_one_execution() {
    let report = trip(json!({"actor": "Rider", "states": ["board"], "Trip > Stop #2": "alight"}));
    assert_eq!(
        with_verdict(&report.unwrap(), "covered"),
        ["r2 (E NE): Stop with In", "r3 (NE E): Stop with Out"]
    );
}

#[test]
fn mistakes_in_a_test_are_named() {
    for (inputs, message) in [
        (json!({"states": ["board"]}), "needs an `actor`: `Rider` or `Driver`"),
        (json!({"actor": "Ryder"}), "did you mean `Rider`?"),
        (json!({"actor": "Rider"}), "needs one of the states `board` or `alight`"),
        (json!({"actor": "Rider", "states": ["bord"]}), "did you mean `board`?"),
        (json!({"actor": "Rider", "states": ["board", "alight"]}), "only one can hold"),
        (json!({"actor": "Rider", "state": ["board"]}), "did you mean `states`?"),
    ] {
        let error = trip(inputs).unwrap_err().to_string();
        assert_has(&error, "suite.json:1:");
        assert_has(&error, message);
    }
}

#[test]
fn a_test_that_disagrees_with_the_model_earns_nothing() {
    let model = open("b.usecases", billing::FLOWS);
    let inputs = json!({"actor": "Client", "states": ["used card"]});
    for step in [
        json!({"action": "Recharge Phone", "inputs": {"actor": "Operator"}}),
        json!({"action": "Recharge Phone", "inputs": inputs, "expect": {"values": {"4-10": true}}}),
    ] {
        let report = cover(&*model, &[C1], &[step]).unwrap();
        assert_findings(&report, &["error: step 1"]);
        assert_eq!(report.summary.tally.covered, 0);
    }
    let overruled = json!({"action": "4", "inputs": {"states": ["unused card", "charge"]}});
    assert_has(&cover(&*model, &[C1], &[overruled]).unwrap_err().to_string(), "cannot hold");
}

#[test]
fn the_simulator_asks_at_each_call() {
    let model = open("m.usecases", TWICE);
    let mut machine = model.start(&Values::new(), &Options::default()).unwrap();
    let mut call = Call::new("Trip", Values::new());
    for answer in ["Driver", "alight", "board"] {
        let question = machine.ask(&call).unwrap().unwrap();
        assert!(question.answers.contains(&answer.into()));
        call.inputs.insert(question.input, answer.into());
    }
    assert!(machine.ask(&call).unwrap().is_none());
    assert_eq!(
        machine.step(&call).unwrap().story,
        [
            "Driver starts Trip",
            "  Trip includes Stop, given alight",
            "    halt",
            "    Out extends Stop",
            "  Trip includes Stop, given board",
            "    halt",
            "    In extends Stop",
        ]
    );
}

#[test]
fn a_call_can_be_typed_as_it_is_listed_or_more_briefly() {
    let model = open("b.usecases", billing::FLOWS);
    let mut machine = model.start(&Values::new(), &Options::default()).unwrap();
    for choice in machine.choices() {
        let listed = model.layout().call(&choice.call.action, &choice.call.inputs);
        assert_eq!(model.read_call(&listed).unwrap().unwrap(), choice.call);
    }
    for typed in [
        "call user's service (Client, invalid number, known number)",
        "5(states = [\"invalid number\"], Check Numbers = known number)",
    ] {
        let story = machine.step(&model.read_call(typed).unwrap().unwrap()).unwrap().story;
        assert_eq!(story[0], "Client starts Call User’s Service, given invalid number");
    }
    let error = model.read_call("Make Cal(Client)").unwrap().unwrap_err();
    assert_has(&error.to_string(), "did you mean `Make Call`?");
}

#[test]
fn what_a_scenario_repeats_is_told_once() {
    let model = open("m.usecases", TWICE);
    let mut machine = model.start(&Values::new(), &Options::default()).unwrap();
    let story =
        machine.step(&model.read_call("Trip(Rider, board)").unwrap().unwrap()).unwrap().story;
    assert_eq!(story[4..], ["  Trip includes Stop, given board, as above"]);
}

#[test]
fn an_action_lists_the_inputs_of_all_that_it_runs() {
    let model = open(
        "m.usecases",
        "use_case_name(Book); actors(start Patient); initial_states(slot: {free, taken});
         actions_stream(inclusion(Notify) with(sms););
         use_case_name(Notify); initial_states(by: {sms, email}, size: {short, long});
         actions_stream(if(long) { extension(Shorten); });
         use_case_name(Shorten); actions_stream(action(System shortens););
         use_case_name(Book Urgent); specializes(Book); actions_stream(action(System pages););",
    );
    let inputs = |action: specwalk_core::Action| {
        action.inputs.into_iter().map(|input| input.name).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        model.actions().into_iter().map(inputs).collect::<Vec<_>>(),
        ["actor, Book.slot, Book.specialization, Notify.size", "actor, Book.slot, Notify.size"]
    );
}
