use specwalk_core::{Call, Severity, Status, Values};

use super::*;

fn errors(text: &str) -> String {
    try_load(text).err().expect("the model is refused").to_string()
}

/// The state after calls that take no arguments.
fn after(text: &str, calls: &[&str]) -> String {
    let model = load(text);
    let mut machine = model.start(&Values::new(), &Options::default()).unwrap();
    calls
        .iter()
        .for_each(|&call| assert!(machine.step(&Call::new(call, Values::new())).unwrap().accepted));
    machine.state().iter().map(|(name, value)| format!("{name}={value} ")).collect()
}

#[test]
fn not_binds_tightly_and_other_facts_stay() {
    assert_eq!(after("{} { p() r() } UC A() post not p() and q()", &["A"]), "r()=true q()=true ");
}

#[test]
fn conditions_and_values_are_read_in_the_old_state() {
    let toggle = "UC A() post { p() } implies { not p() } and { not p() } implies { p() }";
    assert_eq!([after(toggle, &["A"]), after(toggle, &["A", "A"])], ["p()=true ", ""]);
    assert_eq!(
        after("var a : 0..9 = 1 var b : 0..9 = 2 UC A() post a := b and b := a", &["A"]),
        "a=2 b=1 "
    );
}

#[test]
fn forall_and_not_exists_reach_every_binding() {
    let text =
        "{ t1..t3 : T } UC A() post forall(x : T) { p(x) } UC B() post not exists(x : T) { p(x) }";
    assert_eq!(after(text, &["A"]), "p(t1)=true p(t2)=true p(t3)=true ");
    assert_eq!(after(text, &["A", "B"]), "");
}

#[test]
fn keywords_take_any_case_and_can_be_names() {
    let text = "{ книга, 本 : POST }\n{ post(本) }\nuc Post(type : POST)\nPRE NOT post(type) AND\ncount(type) OR Exists(x : POST) { min(x) }\nPost\npost(type)";
    assert_eq!(load(text).actions()[0].name, "Post");
    assert_eq!(after("UC cafe\u{301}() post ok()", &["café"]), "ok()=true ");
}

#[test]
fn enumerations_may_share_a_value() {
    let text =
        "var door : {shut, open} var bug : {open, fixed} UC A() pre open = bug post door := open";
    assert_eq!(after(text, &["A"]), "door=\"open\" bug=\"open\" ");
}

#[test]
fn every_error_is_found_in_one_pass() {
    let found = errors(
        "{ a : BOOK }\nUC A(b : BOK)\nUC B(b : BOOK)\npre p(b) and\npost p(b) and p(b, b) and q(c)",
    );
    let lines: Vec<&str> = found.lines().collect();
    assert_eq!(lines.len(), 4, "{found}");
    assert_eq!(lines[0], "m.contracts:2:10: error: unknown type `BOK` (did you mean `BOOK`?)");
    assert!(lines[1].starts_with("m.contracts:5:1: error: expected a condition"));
    assert!(
        lines[2].contains("`p` takes 1 argument, but has 2 here")
            && lines[3].contains("unknown name `c`")
    );
}

#[test]
fn bad_models_are_refused_with_the_cause() {
    let deep = format!("UC A() pre {}", "(".repeat(200_000));
    let long = format!("var n : 0..1 UC A() pre n{} > 0", " + 1".repeat(200_000));
    for (text, cause) in [
        ("UC A() post p() or q()", "`or` cannot be an effect"),
        ("{ a : T } UC A() post exists(x : T) { p(x) }", "`exists` cannot be an effect"),
        ("UC A() post p() and q() implies r()", "not clear which effects are conditional"),
        ("var n : 0..3 { n = 1 n = 2 } UC A()", "`n` has another value earlier"),
        ("var n : 0..3 UC A(n : 0..1)", "would hide"),
        ("var n : 0..3 UC A() post n = 1", "write `:=`"),
        ("var n : 0..3 UC A() pre 6 / n > 1", "divisor's range holds 0"),
        ("var n : 0..3 = 4 UC A()", "4 is outside `0..3`"),
        ("var n : 0..3 UC A() pre n", "expected a condition, but this is a number"),
        ("{ a : T b : U } UC A(x : T; y : U) pre p(y, x) post p(x, y)", "`p(U, T)` is never set"),
        ("{ a : T\nUC A()", "expected `}`"),
        ("{ a, a : T } UC A()", "declared twice"),
        ("{ t1..t1000 : T } UC A(a, b, c, d, e : T)", "1,000,000,000,000,000 use case instances"),
        ("{ t1..t1000 : T } UC A() pre forall(a, b, c, d : T) { p(a) }", "the limit is 30,000,000"),
        ("var n : 0..9000000000 UC A() pre n * n > 1", "beyond ±2^53"),
        ("# nothing", "no use case"),
        (&deep, "nested more than 200 deep"),
        (&long, "nested more than 200 deep"),
    ] {
        let refuse = std::thread::Builder::new().stack_size(64 << 20);
        let found = std::thread::scope(|s| {
            refuse.spawn_scoped(s, || errors(text)).unwrap().join().unwrap()
        });
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn a_fault_is_an_error_only_where_it_can_be_reached() {
    let swap = "{ a, b : T } { p(a) } UC Move(x, y : T) pre p(x) GUARD post not p(x) and p(y)";
    let report = check(&swap.replace("GUARD", ""));
    assert_eq!(report.diagnostics[0].message, "`Move(a, a)` both sets and clears `p(a)`");
    assert_eq!(generate(&swap.replace("GUARD", ""), &["all-instances"]).status(), Status::Finding);
    assert_eq!(check(&swap.replace("GUARD", "and not p(y)")).status(), Status::Fine);

    let report = check("var n : 0..1000000 UC Add(k : 1..400000) post n := n + k");
    assert_eq!(
        (report.diagnostics[0].code.as_str(), report.status()),
        ("out-of-range", Status::Finding)
    );
    assert_eq!(report.diagnostics[0].witness.as_ref().unwrap().steps.len(), 3);
}

#[test]
fn check_warns_of_what_can_never_happen() {
    let report = check("UC A() pre not done() post done() UC B() pre don()");
    let codes: Vec<&str> = report.diagnostics.iter().map(|d| d.code.as_str()).collect();
    assert_eq!(codes, ["never-set", "never-runs", "dead-end"]);
    assert!(report.diagnostics.iter().all(|d| d.severity == Severity::Warning));
    assert_eq!(report.diagnostics[0].help.as_deref(), Some("did you mean `done`?"));
}

#[test]
fn a_failed_invariant_has_a_shortest_run() {
    let report =
        check(&format!("{LENDING} invariant forall(m : MEMBER) {{ not holds(m, ladder) }}"));
    assert_eq!(report.diagnostics[0].message, "the invariant fails after 3 steps, for `m = ada`");
}

#[test]
fn a_goal_is_type_checked_as_the_model_is() {
    let swapped =
        load(LENDING).check(&[Source::new("i", "not holds(drill, ada)")], &Options::default());
    assert!(swapped.unwrap_err().to_string().contains("`holds(TOOL, MEMBER)` is never set"));
}

#[test]
fn planning_puzzles_have_their_known_sizes() {
    let size = |text: &str| {
        ["states", "transitions"].map(|name| check(text).stats[name].as_u64().unwrap())
    };
    assert_eq!(size(BLOCKS), [125, 272]);
    assert_eq!(size(&BLOCKS.replace("a, b, c, d", "b1..b5")), [866, 2090]);
    assert_eq!(size(&BLOCKS.replace("a, b, c, d", "b1..b6")), [7057, 18_552]);
    // PDDL's gripper also moves from a room to itself, once in each state.
    assert_eq!(size(GRIPPER), [256, 1152 - 256]);
    assert_eq!(size(&GRIPPER.replace("ball4", "ball6")), [1856, 9088 - 1856]);
    let all_there = path(&*load(GRIPPER), "forall(b : BALL) { at(b, there) }", &Options::default());
    assert_eq!((all_there.summary.steps, all_there.summary.lower_bound), (11, Some(11)));
}
