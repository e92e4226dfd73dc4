//! What OAL does.

use specwalk_core::{Diagnostic, Severity};

use crate::{ZOO, function, simulate, zoo};

const MAIN: &[(&str, &str)] = &[("call", "main")];

pub fn log(body: &str) -> Vec<String> {
    let (log, findings) = simulate(&zoo(body), MAIN);
    assert!(findings.is_empty(), "{findings:?}");
    log
}

pub fn finding(text: &str, settings: &[(&str, &str)]) -> Diagnostic {
    let (_, mut findings) = simulate(text, &[MAIN, settings].concat());
    assert_eq!(findings.len(), 1, "{findings:?}");
    findings.remove(0)
}

/// Requires each of `claims` to hold after `setup`.
pub fn holds(setup: &str, claims: &[&str]) {
    let checks = claims
        .iter()
        .enumerate()
        .map(|(index, own)| format!("if {own} LOG::LogInteger(message: {index}); end if;"));
    let log = log(&format!("{setup} {}", checks.collect::<String>()));
    let failed: Vec<_> =
        claims.iter().enumerate().filter(|(index, _)| !log.contains(&index.to_string())).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn arithmetic_follows_verifier() {
    holds(
        "i = 1; i = 2.9; r = 0.5; r = 7;",
        &[
            "7 / 2 == 3",
            "-7 / 2 == -3",
            "-7 % 2 == -1",
            "7 / 2.0 == 3.5",
            "2 * 7 % 4 == 2",
            "i == 2",
            "r / 2 == 3.5",
            "1 + 2 * 3 == 7",
            "\"a\" + \"b\" == \"ab\"",
            "\"a\" < \"b\"",
            "true or false and false",
            "Limits::most == most",
        ],
    );
}

#[test]
fn arrays_and_structures_are_values() {
    holds(
        "a[2][1] = 5; b = a; b[2][1] = 6; create object instance x of Animal;
         x.spot.marks[1] = 2; s = x.spot; s.x = 9; i = 1; j = 2; Keeper::swap(a: i, b: j);",
        &[
            "a[2][1] == 5",
            "a.length == 3",
            "a != b",
            "x.spot.x == 0",
            "s.marks == x.spot.marks",
            "i == 2 and j == 1",
            "x.diet == Diet::plants",
        ],
    );
}

#[test]
fn every_kind_of_association_is_crossed() {
    holds(
        "create object instance k of Keeper; create object instance pupil of Keeper;
         create object instance a of Animal; create object instance l of Lion; create object instance p of Pen;
         create object instance s of Shift; unlinked = a.keeper;
         relate k to a across R1; relate k to pupil across R2.'trains'; relate l to a across R4;
         relate k to p across R3 using s;
         select one teacher related by pupil->Keeper[R2.'is trained by'];
         select any none related by pupil->Keeper[R2.trains];
         select any direct related by k->Pen[R3]; select any linked related by k->Shift[R3]->Pen[R3];
         select one zebra related by l->Animal[R4]->Zebra[R4];",
        &["teacher == k", "empty none", "direct == p", "linked == p", "empty zebra", "unlinked == 0", "a.keeper == k.id",
          "k.id != pupil.id", "k.load == 1", "k.name == \"nobody\"", "a.noise() == \"roar\""],
    );
}

#[test]
fn a_deleted_instance_leaves_its_handles_and_sets() {
    holds(
        "create object instance a of Pen; create object instance b of Pen; old = a;
         select many both from instances of Pen; delete object instance a; create object instance c of Pen;
         select many now from instances of Pen; select any first from instances of Pen;",
        &["empty old", "old != c", "cardinality both == 1", "first == b", "cardinality (now - both) == 1",
          "(now & both) == both", "(both | c) == now", "(now ^ both) == (now - b)"],
    );
}

#[test]
fn self_directed_events_go_first_and_a_final_state_deletes() {
    let text = zoo("generate Visit1 to Visit creator;")
        + &function(
            "count()",
            "select many all from instances of Visit; LOG::LogInteger(message: cardinality all);",
        );
    assert_eq!(simulate(&text, MAIN).0, ["inside", "leaving", "gone", "shut"]);
    let tests = crate::suite(
        r#"{"tests": [{"steps": [{"action": "main", "expect": {"values":
        {"count(Visit)": 0, "events": 3, "Keeper.current_state": "Shut"}}}]}]}"#,
    );
    assert!(
        crate::load(&text)
            .unwrap()
            .cover(&[], tests, &crate::options(&[]))
            .unwrap()
            .diagnostics
            .is_empty()
    );
}

const LION: &str = "create object instance a of Animal; create object instance l of Lion; relate l to a across R4;";

#[test]
fn a_polymorphic_event_reaches_the_subtype_and_cant_happen_fails() {
    assert_eq!(log(&format!("{LION} generate Animal1*:feed(grams: 5) to a;")), ["5"]);
    let twice = finding(
        &zoo(&format!("{LION} generate Animal1(grams: 5) to a; generate Animal1(grams: 6) to l;")),
        &[],
    );
    assert_eq!(
        (twice.severity, twice.message.as_str()),
        (Severity::Error, "`Animal1: feed` can't happen to `Lion` in state `Fed`")
    );
}

#[test]
fn timers_fire_in_model_time() {
    let start = |name: &str, delay: u32| {
        format!(
            "{LION} create event instance e of Animal1(grams: {delay}) to a; {name} = TIM::timer_start(microseconds: {delay}, event_inst: e);"
        )
    };
    let body = [start("late", 30), start("early", 10), start("moved", 5), start("gone", 1)].concat()
        + "ok = TIM::timer_add_time(timer_inst_ref: moved, microseconds: 15) and TIM::timer_cancel(timer_inst_ref: gone);
           if ok and not TIM::timer_cancel(timer_inst_ref: gone)
             LOG::LogInteger(message: TIM::timer_remaining_time(timer_inst_ref: moved)); end if;";
    assert_eq!(log(&body), ["20", "10", "5", "30"]);
}

#[test]
fn a_reflexive_link_with_one_phrase_holds_both_ways() {
    for (halves, using) in [
        (["''", "joins"], ""),
        (["joins", "''"], ""),
        (["joins", "joins"], ""),
        (["''", "joins"], "using"),
    ] {
        let [class, instance] =
            if using.is_empty() { ["", ""] } else { ["using one Road", "using r"] };
        let text = format!(
            "class Town is end class; class Road is end class;
             relationship R1 is Town conditionally {} many Town, Town conditionally {} many Town {class};",
            halves[0], halves[1]
        ) + &function("main()", &format!(
            "create object instance a of Town; create object instance b of Town; create object instance r of Road;
             relate a to b across R1.joins {instance};
             select many there related by a->Town[R1.joins]; select many back related by b->Town[R1.joins];
             unrelate b from a across R1.joins {instance}; select many left related by a->Town[R1.joins];
             LOG::LogInteger(message: 100 * cardinality there + 10 * cardinality back + cardinality left);"));
        let (log, findings) = simulate(&text, MAIN);
        assert_eq!((log, findings.len()), (vec!["110".to_owned()], 0), "{text}");
    }
}

#[test]
fn a_deferred_operation_has_its_own_body_as_a_default() {
    let text = r#"class Animal is
          deferred (R1) operation sound() return string is @noparse return "silence"; @endnoparse end operation;
        end class;
        class Fish is end class;
        class Dog is operation sound() return string is @noparse return "woof"; @endnoparse end operation; end class;
        relationship R1 is Animal is_a (Fish, Dog);"#;
    for (subtype, sound) in [("Fish", "silence"), ("Dog", "woof")] {
        let main = function("main()", &format!(
            "create object instance a of Animal; LOG::LogInfo(message: a.sound());
             create object instance s of {subtype}; relate s to a across R1; LOG::LogInfo(message: a.sound());"));
        assert_eq!(simulate(&(text.to_owned() + &main), MAIN).0, ["silence", sound]);
    }
}

#[test]
fn an_instance_crosses_a_port_as_a_copy_with_no_links() {
    let (log, findings) = simulate(include_str!("post.xtuml"), &[("call", "unload")]);
    assert!(findings.is_empty(), "{findings:?}");
    let expected = ["20 g, sack 7, 0 links", "a set with 0 links", "sent 20 g, got 21 g, 1 here"];
    assert_eq!(log, expected);
}

#[test]
fn an_operation_blocks_its_sender_and_a_signal_waits() {
    assert_eq!(simulate(ZOO, &[("call", "admit")]).0, ["14", "sold"]);
    assert_eq!(simulate(ZOO, &[("call", "Office::Desk::sold")]).0, ["sold"]);
}

#[test]
fn a_native_result_needs_a_stub() {
    let text = zoo(&"LOG::LogInteger(message: Scale::weigh());".repeat(3));
    assert_eq!(
        simulate(&text, &[("call", "main"), ("stub", "Scale::weigh=[4, 5]")]).0,
        ["4", "5", "5"]
    );
    let missing = finding(&text, &[]);
    assert_eq!((missing.severity, missing.code.as_str()), (Severity::Error, "missing-stub"));
    assert_eq!(finding(&zoo("Scale::tare();"), &[]).severity, Severity::Warning);
}

#[test]
fn a_call_takes_named_arguments() {
    let text =
        function("f(s: in string, n: in real)", "LOG::LogReal(r: param.n, message: param.s);");
    assert_eq!(simulate(&text, &[("call", "f(s: \"a, b: c\", n = 2)")]).0, ["2.0  a, b: c"]);
}

#[test]
fn a_fault_shows_its_line_and_call_stack() {
    let text = function("main()", "::inner();") + &function("inner()", "x = 0;\ny = 1 / x;");
    let fault = finding(&text, &[]);
    assert_eq!(fault.to_string(), "m/model.xtuml:6:1: error: division by zero (in `inner`)");
    assert_eq!(
        (fault.related[0].place.line, fault.related[0].message.as_str()),
        (2, "called from `main`")
    );
    for (body, expected) in [
        ("select any k from instances of Keeper; x = k.name;", "`k` is empty"),
        ("a[1] = 0; x = a[2];", "index 2 is outside an array of 2 elements"),
        ("x = 2; while true x = x * x; end while;", "does not fit in 64 bits"),
        ("s = \"a\"; while true s = s + s; end while;", "has grown past 16 MiB"),
        ("LOG::LogFailure(message: \"no\");", "the model logs a failure: no"),
    ] {
        let fault = finding(&zoo(body), &[]);
        assert!(fault.severity == Severity::Error && fault.message.contains(expected), "{fault}");
    }
}

#[test]
fn every_kind_of_runaway_meets_a_limit() {
    let recurring = "create event instance e of Keeper_A1 to Keeper class;
        t = TIM::timer_start_recurring(microseconds: 1000000, event_inst: e);";
    for (body, settings, option) in [
        ("while true end while;", &[("max-steps", "1000")][..], "--max-steps"),
        ("::main();", &[], "--max-depth"),
        (
            "while true create object instance of Pen; end while;",
            &[("max-instances", "50")],
            "--max-instances",
        ),
        (
            "while true generate Visit1 to Visit creator; end while;",
            &[("max-instances", "50")],
            "--max-instances",
        ),
        (recurring, &[], "--max-time"),
    ] {
        let limit = finding(&zoo(body), settings);
        assert!(limit.severity == Severity::Undecided && limit.message.contains(option), "{limit}");
    }
    assert!(simulate(&zoo(recurring), &[("call", "main"), ("max-time", "5")]).1.is_empty());
}
