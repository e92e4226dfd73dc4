//! Names and types in OAL.

use specwalk_core::Options;

use crate::{load, zoo};

#[test]
fn each_mistake_gets_one_message() {
    let keeper = "create object instance k of Keeper;";
    for (body, expected) in [
        ("x = y; z = x.a + 1;", "unknown variable `y`"),
        ("if true x = 1; end if; y = x;", "unknown variable `x`"),
        ("x = 1; x = \"a\";", "expected integer, but `\"a\"` has the type string"),
        ("x = 1 + true;", "`+` does not apply to integer and boolean"),
        ("if 1 end if;", "expected boolean"),
        ("select any a from instances of Animl; a.diet = 1;", "did you mean `Animal`?"),
        ("k.nme = \"\";", "`Keeper` has no attribute `nme`"),
        ("k.load = 1;", "`load` is derived"),
        ("select any a related by k->Animal[R1]; a.keeper = 1;", "`keeper` is referential"),
        ("select one p related by k->Pen[R1];", "R1 does not join `Keeper` to `Pen`"),
        ("select one p related by k->Pen[R5];", "`Keeper` has no association `R5`"),
        ("relate k to k across R2;", "R2 is reflexive"),
        ("create object instance p of Pen; relate k to p across R3;", "R3 needs `using`"),
        ("generate Visit2:arrive to Visit creator;", "write `Visit1:arrive` or `Visit2:leave`"),
        ("generate arive to Visit creator;", "did you mean `Visit1:arrive`?"),
        ("generate Visit:arrive to Visit creator;", "did you mean `Visit1:arrive`?"),
        ("generate Visit2 to k;", "is an event of `Visit`"),
        (
            "select any a from instances of Animal; generate Animal1 to a;",
            "`Animal1` needs `grams`",
        ),
        ("Keeper::swap(a: 1, c: 2);", "has no parameter `c`"),
        ("LOG::LogInf(message: \"\");", "did you mean `LogInfo`?"),
        ("x = Scale::tare();", "expected a value"),
        ("x = Diet::fish;", "`Diet` has no enumerator `fish`"),
        ("for each x in k end for;", "expected a set"),
        ("x = self;", "only the actions and operations of an instance"),
        ("break;", "this belongs in a loop"),
        ("return 1;", "expected void"),
        ("x = 1 < 2 < 3;", "comparisons cannot be chained"),
        ("while true x = 1;", "this `while` has no `end while`"),
        (&format!("x = {}1;", "(".repeat(5_000)), "nested more than 200 deep"),
    ] {
        let error =
            load(&zoo(&format!("{keeper} {body}"))).err().unwrap_or_else(|| panic!("{body}"));
        assert!(error.0.len() == 1 && error.to_string().contains(expected), "{body}: {error}");
    }
}

#[test]
fn check_warns_of_what_can_never_run() {
    let report =
        load(&zoo("return; x = 1; y = 2;")).unwrap().check(&[], &Options::default()).unwrap();
    let messages: Vec<&str> = report.diagnostics.iter().map(|own| own.message.as_str()).collect();
    assert_eq!(
        messages,
        ["no transitions lead `Visit` to `Lost`", "this is never run: it follows `return`"]
    );
}

#[test]
fn a_meaning_that_no_event_has_is_a_warning() {
    let body =
        "generate Visit1:'come in' to Visit creator; generate Visit1:'Arrive' to Visit creator;";
    let report = load(&zoo(body)).unwrap().check(&[], &Options::default()).unwrap();
    let found = report.diagnostics.iter().filter(|own| own.code == "event-meaning");
    let messages: Vec<&str> = found.map(|own| own.message.as_str()).collect();
    assert_eq!(messages, ["`Visit1` is `arrive`, not `come in`"]);
}

#[test]
fn the_manuals_model_is_sound() {
    let manual = include_str!("../../../../../docs/xtuml.md");
    let text = manual.split("```xtuml\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(load(text).unwrap().check(&[], &Options::default()).unwrap().diagnostics.is_empty());
    let (log, findings) = crate::simulate(text, &[("call", "test_paying")]);
    assert_eq!((log, findings.len()), (vec!["paid".to_owned()], 0));
}
