//! The parts of the language that describe a real service.

use serde_json::{Value, json};
use specwalk_core::{Call, Chosen, Machine, Outcome, Shape, Status, Values};

use super::*;

const CACHE: &str = include_str!("../../../../../examples/cache.contracts");

const BANK: &str = r#"
    { a1, a2 : ACCOUNT }
    type Money = 0.00..500.00
    type Label = { "", "rent", "Zoë's" }
    var balance(ACCOUNT) : 0.00..2000.00
    var label(ACCOUNT)   : Label?
    var recent(ACCOUNT)  : list of Money max 3
    def affords(a : ACCOUNT; n : Money) = n <= balance(a)

    UC Open(new a : ACCOUNT)  assume not open(a)  post open(a)
    UC Name(a : ACCOUNT; l : Label?)  pre open(a)  post label(a) := l
    UC Deposit(a : ACCOUNT; n : Money)
    assume balance(a) + n <= 2000
    pre  open(a) else NotFound
    post balance(a) := balance(a) + n
    UC Withdraw(a : ACCOUNT; n : Money)
    pre  n > 0          else Invalid
    pre  open(a)        else NotFound
    pre  affords(a, n)  else 409
    post balance(a) := balance(a) - n and recent(a) := take([n] + recent(a), 3)
    returns { balance: balance'(a), recent: recent'(a), label: label(a) }
    UC Accounts()  returns set(a : ACCOUNT) { open(a) }"#;

const QUEUE: &str = "
    { j1, j2 : JOB }
    UC Submit(j : JOB)  pre not waiting(j) and not taken(j)  post waiting(j)
    UC Claim(out j : JOB)  pre waiting(j) else Empty  post not waiting(j) and taken(j)";

fn start(model: &dyn Model) -> Box<dyn Machine + '_> {
    model.start(&Values::new(), &Options::default()).unwrap()
}

fn call(action: &str, inputs: Value) -> Call {
    Call::new(action, serde_json::from_value(inputs).unwrap())
}

fn step(machine: &mut dyn Machine, action: &str, inputs: Value) -> Outcome {
    machine.step(&call(action, inputs)).unwrap()
}

fn result(expr: &str) -> Value {
    let model = load(&format!("var xs : list of 0..9 max 4 = [3, 1, 3] UC A() returns {expr}"));
    step(&mut *start(&*model), "A", json!({})).values["result"].clone()
}

fn texts(report: &Report) -> Vec<&str> {
    report.requirements.iter().map(|requirement| requirement.text.as_str()).collect()
}

#[test]
fn a_bank_answers_as_its_model_says() {
    let model = load(BANK);
    let bank = &mut *start(&*model);
    let refusal =
        |bank: &mut dyn Machine, n| step(bank, "Withdraw", json!({"a": "a1", "n": n})).refusal_name;
    assert_eq!(
        [refusal(bank, 0), refusal(bank, 1)],
        [Some(json!("Invalid")), Some(json!("NotFound"))]
    );
    step(bank, "Open", json!({"a": "a1"}));
    assert_eq!(refusal(bank, 1), Some(json!(409)));
    assert_eq!(step(bank, "Open", json!({"a": "a2"})).in_use, ["a1"]);
    let again = bank.step(&call("Open", json!({"a": "a1"}))).unwrap_err().to_string();
    assert!(again.contains("`Open(a1)` goes past the model's bound `not open(a1)`"), "{again}");

    step(bank, "Deposit", json!({"a": "a1", "n": 0.1}));
    step(bank, "Deposit", json!({"a": "a1", "n": 0.2}));
    assert!(bank.step(&call("Deposit", json!({"a": "a1", "n": 0.001}))).is_err());
    let withdraw = |bank: &mut dyn Machine, n| {
        step(bank, "Withdraw", json!({"a": "a1", "n": n})).values["result"].clone()
    };
    assert_eq!(withdraw(bank, 0.05), json!({"balance": 0.25, "recent": [0.05], "label": null}));
    step(bank, "Name", json!({"a": "a1", "l": "Zoë's"}));
    assert_eq!(
        withdraw(bank, 0.25),
        json!({"balance": 0.0, "recent": [0.25, 0.05], "label": "Zoë's"})
    );
    assert_eq!(step(bank, "Accounts", json!({})).values["result"], json!(["a1", "a2"]));
    assert_eq!(model.start(&bank.state(), &Options::default()).unwrap().state(), bank.state());

    let (shapes, id) = (model.shapes(), Shape::Id("ACCOUNT".into()));
    assert_eq!(shapes.chosen("Open", "a"), Some(Chosen::New));
    assert_eq!(shapes.actions["Accounts"].result, Shape::Set(id.into()));
}

#[test]
fn expressions_have_their_values() {
    for (expr, value) in [
        ("0.1 + 0.2 = 0.3", json!(true)),
        ("[1.5 * 0.25, 7 / 2, 1.00 / 3, 1 / 0.3, 5.5 mod 2]", json!([0.375, 3.0, 0.33, 3.3, 1.5])),
        ("[round(0.125, 2), round(-0.125, 2), round(0.124, 2)]", json!([0.13, -0.13, 0.12])),
        ("[size(xs), xs[1]] + drop(xs, 2) + take(xs, -1) + without(xs, 3)", json!([3, 1, 3, 1])),
        (
            "{ a: 1 in xs, \"b c\": 2 not in xs, d: 2 in {1, 3} }",
            json!({"a": true, "b c": true, "d": false}),
        ),
        ("let n = size(xs) in n * n", json!(9)),
        ("if xs = [] then 0 else \"OK\"", json!("OK")),
    ] {
        assert_eq!(result(expr), value, "{expr}");
    }
}

#[test]
fn a_definition_does_not_capture_its_callers_names() {
    let text = "{ a, b : T } { p(a) } def only(y : T) = forall(x : T) { p(x) implies x = y }
        UC A(x : T) pre only(x) post p(x)";
    let report = generate(text, &["all-instances", "robustness"]);
    assert_eq!(tally(&report), [2, 0, 1, 0]);
    assert_eq!(
        texts(&report)[2],
        "A refused when not forall(x1 : T) { { p(x1) } implies { x1 = x } }"
    );
}

#[test]
fn the_new_keywords_are_still_names() {
    let text =
        "{ new, out, null : list } const let = 1 var in : 0..3 var assume : 0..3 var max : list
        { def(null) in = let  size(new) set(out) }
        UC def(new : list; out : list) pre size(new) and set(out) and def(null) and in =
        assume + let post take(new, out) and max := null
        UC let() pre take(new, out) = size(new) post without(out)";
    assert_eq!(tally(&generate(text, &["all-preconditions"])), [2, 0, 0, 0]);
    assert_eq!(
        tally(&generate("{ a : T } { p() in(a) } UC A() pre in(a)", &["all-instances"]))[0],
        1
    );
}

#[test]
fn a_test_makes_one_clause_false_at_a_time() {
    let text = "UC A(n : 0..3) pre n > 0 else 400 pre ready() else 503 UC B() post ready()";
    let report = generate(text, &["robustness"]);
    assert_eq!(
        texts(&report),
        ["A refused with 400 when n <= 0", "A refused with 503 when not ready()"]
    );
    let steps = report.tests[0].steps.iter().map(|step| step.expect.refusal.clone());
    assert_eq!(steps.collect::<Vec<_>>(), [Some(json!(503)), None, Some(json!(400))]);
}

#[test]
fn no_test_goes_past_a_bound() {
    let text =
        "var xs : list of 0..1 max 2 UC Push(n : 0..1) assume size(xs) < 2 post xs := xs + [n]";
    let report = generate(text, &["all-edges", "robustness"]);
    assert_eq!(tally(&report), [6, 0, 0, 0]);
    let reason = generate("UC A(n : 0..3) assume n < 2 pre n < 3", &["robustness"]).requirements[0]
        .verdict
        .detail();
    assert_eq!(reason, "needs `n >= 3` and `n < 2`, which contradict each other");
}

#[test]
fn what_arithmetic_rules_out_is_not_listed() {
    let ways = |text: &str| texts(&generate(text, &["robustness"])).join("; ");
    assert_eq!(
        ways("UC A(n : 0..9) pre n >= 1 and n <= 2"),
        "A refused when n >= 1 and n > 2; A refused when n < 1 and n <= 2"
    );
    assert_eq!(
        ways("UC A(n : 0..9?) pre n /= null and n > 2"),
        "A refused when n /= null and n <= 2; A refused when n = null"
    );
}

#[test]
fn a_saved_test_ends_where_the_system_has_a_choice() {
    let model = load(QUEUE);
    let queue = &mut *start(&*model);
    assert_eq!(step(queue, "Claim", json!({})).refusal_name, Some(json!("Empty")));
    step(queue, "Submit", json!({"j": "j2"}));
    assert!(queue.step(&call("Claim", json!({"j": "j1"}))).is_err());
    step(queue, "Submit", json!({"j": "j1"}));
    assert_eq!(
        json!(step(queue, "Claim", json!({"j": "j1"})).allowed),
        json!([{"j": "j1"}, {"j": "j2"}])
    );
    let report = generate(QUEUE, &["all-instances", "robustness"]);
    assert_eq!(tally(&report), [6, 0, 1, 0]);

    // Only the system's own choices lead to `Empty`, which is so neither covered nor infeasible.
    let report = generate(
        "{ a, b : JOB } UC Claim(out j : JOB) pre not taken(j) else Empty post taken(j)",
        &["all-instances", "robustness"],
    );
    assert_eq!(tally(&report), [1, 0, 0, 1]);
}

#[test]
fn a_slip_that_can_be_reached_gets_its_mend() {
    for (text, message, help) in [
        (
            "var xs : list of 0..1 max 1 UC A() post xs := xs + [1]",
            "`A()` gives `xs` 2 items, but it holds 1 at most",
            "`assume size(",
        ),
        (
            "var xs : list of 0..1 max 1 UC A() returns xs[0]",
            "`A()` reads `xs[0]`, past the end of the list",
            "`0 < size(xs)`",
        ),
        (
            "var n : 0..3? UC A() pre n + 1 > 2",
            "`A()` needs a value for `n`, which is null",
            "`n /= null`",
        ),
        (
            "var n : 0.0..0.1 UC A() post n := n + 0.1",
            "`A()` sets `n` to 0.2, outside 0.0..0.1",
            "`assume`",
        ),
    ] {
        let report = check(text);
        assert_eq!(
            (report.diagnostics[0].message.as_str(), report.status()),
            (message, Status::Finding)
        );
        assert!(report.diagnostics[0].help.as_ref().unwrap().contains(help), "{text}");
    }
    assert_eq!(check("var n : 0..3? UC A() pre n = null or n < 3 post n := if n = null then 0 else n + 1 UC B() post n := null").status(), Status::Fine);
}

#[test]
fn a_slip_in_the_text_gets_its_cause() {
    let doubling: String = (1..40).map(|n| format!("def d{n} = d{0} + d{0}\n", n - 1)).collect();
    for (text, cause) in [
        ("var n : 0.0..1.0 UC A() post n := n * 0.5", "write `round(…, 1)`"),
        ("var n : 0..1 UC A() post n := null", "a type that takes null ends in `?`"),
        ("var n : 0..1 UC A() pre n' > 0", "only `returns` can read"),
        ("var xs : list of 0..1 UC A()", "expected `max`"),
        ("var xs : list of 0..1 max 2 UC A() post xs := xs + 1", "as in `[x]`"),
        ("UC A() post if p() then q() else r() and s()", "with `and` after `else`"),
        ("UC A() post if p() then q() and r()", "with `and` after `then`"),
        ("{ a : T } UC A(new x : T) pre not p(x) post p(x)", "with `assume`"),
        ("UC A(out n : 0..3)", "can be `out`"),
        ("var s : {\"a\"} UC A() post s := \"b\"", "no type has the text \"b\""),
        ("def a = b def b = a UC A() pre a", "`a` is defined by itself"),
        (&format!("def d0 = 0\n{doubling} UC A() returns d39"), "too large with every `def`"),
    ] {
        let found = try_load(text).err().expect(text).to_string();
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn a_goal_does_not_hold_of_null() {
    let model = load("var n : 1..3? def set = n > 0 UC A() post n := 2");
    assert_eq!(path(&*model, "set", &Options::default()).summary.steps, 1);
}

#[test]
fn a_reason_speaks_of_decimals_and_null() {
    let model = load("var n : 0.00..9.99? = 5 UC A(m : 2.50..5.00) post n := m");
    let reason =
        |goal| path(&*model, goal, &with("no-state-graph")).requirements[0].verdict.detail();
    assert!(reason("n = null").contains("`n /= null` holds"), "{}", reason("n = null"));
    assert!(reason("n = 1.25").contains("`n /= 1.25` holds"), "{}", reason("n = 1.25"));
}

#[test]
fn the_cache_is_short_and_settled() {
    let criteria = ["all-instances", "robustness", "boundaries", "all-effects", "mcdc"];
    assert!(CACHE.lines().count() < 25 && generate(CACHE, &criteria).status() == Status::Fine);
}

#[test]
fn what_is_unused_or_unbounded_gets_a_warning() {
    let report =
        check("{ a : T } def spare = 1 UC A(new x : T) let n = 1 let m = 2 post p(x) returns m");
    let codes: Vec<&str> = report.diagnostics.iter().map(|found| found.code.as_str()).collect();
    assert_eq!(codes, ["unused", "new", "unused"]);
}

#[test]
fn what_only_a_lucky_pick_would_cover_is_not_called_missed() {
    let model = load("{ a, b : T } { p(a) } UC A(out x : T) post if p(x) then q()");
    let report = model.cover(&["all-effects"], vec![], &Options::default()).unwrap();
    assert_eq!(tally(&report), [0, 0, 0, 2]);
}
