//! UCT's notation, and the faults that `check` finds in it.

use super::*;

pub const PAYMENTS: &str = "
actor(Member) specializes(Customer);
use_case_name(Pay); actors(Customer);
initial_states({receipt wanted, no receipt});
actions_stream(action(show total); if(receipt wanted) { extension(Print); });
use_case_name(Pay by Card); specializes(Pay);
actions_stream(inclusion(Ask Bank););
use_case_name(Ask Bank); actors(supporting Bank); actions_stream(action(ask););
use_case_name(Print); actions_stream(action(print););
";

pub const POINTS: &str = "
use_case_name(Order); actors(Buyer); extension_points(extras);
initial_states({cash and carry, not paid, paid (in full)});
actions_stream(action(start); extension_point(extras););
use_case_name(Wrap); extends(Order) at(extras) if(cash and carry or not not paid);
use_case_name(Remind); extends(Order) at(extras) if(not paid);
use_case_name(Survey); extends(Order) at(extras);
";

fn checked(text: &str) -> Report {
    check(&*open("m.usecases", text))
}

#[test]
fn the_papers_spelling_is_read() {
    let model = open(
        "m.usecases",
        "use_case_identifier(5);

        use_case_name(Dial Owner’s Line); actors(startClient);
        include_relationships(5-7); extend_relationships(15-5);
        initial_states({valid code *10, valid code *20, invalid code});
        actions_stream(
        if(valid code *10)

        {inclusion(Line *10);} extension_condition(line*20):if(valid code *20)

        {extension(line*20);} if(invalid code)

        {action(System shows: ‘it's wrong’);}
        );
        use_case_identifier(7); use_case_name(Line *10);
        use_case_identifier(15); use_case_name(Balance);",
    );
    assert_findings(&check(&*model), &[]);
    assert_eq!(
        with_verdict(&generate(&*model, &[C1]), "covered"),
        [
            "Client starts Dial Owner’s Line",
            "Dial Owner’s Line includes Line *10 (5-7)",
            "Balance extends Dial Owner’s Line (15-5)"
        ]
    );
}

#[test]
fn a_folder_is_one_model() {
    let reader = (Reader::default())
        .with_text("m/a.usecases", "use_case_name(A); actors(X); actions_stream(inclusion(B););")
        .with_text("m/more/b.usecases", "use_case_name(B);")
        .with_text("m/notes.txt", "not a use case");
    let model = (NOTATIONS[0].load)(&["m".into()], &reader, &Options::default()).unwrap();
    assert_eq!(counts(&*model), [1, 2, 1, 1, 0, 0]);
}

#[test]
fn the_starter_is_clean() {
    let model = open("m.usecases", NOTATIONS[0].starter.unwrap());
    assert_findings(&check(&*model), &[]);
    let tally = generate(&*model, &[C1, C2, "all-scenarios"]).summary.tally;
    assert_eq!(tally.covered, tally.requirements);
}

#[test]
fn a_state_may_be_spelt_like_an_operator() {
    let report = generate(&*open("m.usecases", POINTS), &[C2]);
    let rows: Vec<&str> = with_verdict(&report, "infeasible").iter().map(|t| &t[..2]).collect();
    assert_eq!(rows, ["r1", "r2", "r7", "r8"]);
    assert_has(&report.notes[0], "independent");
}

#[test]
fn specializations_exercise_what_they_inherit() {
    let model = open("m.usecases", PAYMENTS);
    assert_eq!(counts(&*model), [3, 4, 2, 1, 1, 2]);
    let inputs = json!({"actor": "Member", "states": ["receipt wanted"]});
    let report = cover(&*model, &[C1], &[json!({"action": "Pay by Card", "inputs": inputs})]);
    assert_eq!(report.unwrap().summary.tally.covered, 4);
    assert_eq!(generate(&*model, &[C1]).summary.tally.covered, 4);
}

#[test]
fn callers_can_make_a_relationship_infeasible() {
    let model = open(
        "m.usecases",
        "use_case_name(A); actors(X); actions_stream(inclusion(B) with(dry););
        use_case_name(B); initial_states({dry, wet});
        actions_stream(action(go); if(wet) { inclusion(C); });
        use_case_name(C);",
    );
    let report = generate(&*model, &["all-inclusions"]);
    assert_eq!(with_verdict(&report, "infeasible"), ["B includes C"]);
    assert_has(&report.requirements[1].verdict.detail(), "`A` fixes `dry`");
    assert_findings(&check(&*model), &["`wet` is never taken", "no actor can reach `C`"]);
}

#[test]
fn dead_steps_are_found() {
    let flow = |flow| {
        checked(&format!(
            "use_case_name(A); actors(X); initial_states({{a, b}}); actions_stream({flow});"
        ))
    };
    assert_findings(&flow("if(a) { if(b) { action(x); } }"), &["`b` is never taken"]);
    assert_findings(&flow("if(a or b) { action(x); } else { action(y); }"), &["the `else` of"]);
    assert_findings(&flow("if(a) { end; } if(b) { end; } action(x);"), &["always ends"]);
    assert_findings(&flow("end; action(x);"), &["always ends"]);
    assert_findings(&flow("if(a) { end; } else if(b) { action(x); } action(y);"), &[]);
}

#[test]
fn cycles_are_errors_and_do_not_hang_the_generator() {
    let model = open(
        "m.usecases",
        "use_case_name(A); actors(X); actions_stream(inclusion(B););
        use_case_name(B); actions_stream(inclusion(A););",
    );
    assert_findings(&generate(&*model, &[C1]), &["error: `A` includes itself, through `B`"]);
    let text = "use_case_name(A); actors(X); specializes(B); use_case_name(B); specializes(A);";
    assert_findings(&generate(&*open("m.usecases", text), &[C1]), &["specializes itself"]);
}

#[test]
fn a_missing_extension_point_is_found() {
    let report = checked(&POINTS.replace("at(extras);", "at(extra);"));
    assert_findings(&report, &["no extension point `extra` (did you mean `extras`?)", "`Survey`"]);
}

#[test]
fn lists_are_checked_against_the_flows() {
    let report = checked(&billing::FLOWS.replace("(2-3, 2-11)", "(2-3, 2-7)"));
    assert_findings(&report, &["includes `Check Numbers`, but", "leaves out", "no behaviour"]);
}

#[test]
fn bad_input_is_told_with_its_place_and_cause() {
    let deep = format!("actions_stream({}end;);", "if(a) ".repeat(500));
    for (clauses, message) in [
        ("actions_stream(inclusion(Bill););", ":2:26: error: unknown use case `Bill`"),
        ("actions_stream(if(c) { end; });", ":2:19: error: `Bell` has no state `c`"),
        ("actions_stream(if(a and) { end; });", "expected a state"),
        ("actions_stream(acton(x););", "did you mean `action`?"),
        ("actions_stream(action(x);", "the file ends"),
        ("actions_stream(inclusion(Bell) with(a, b););", "only one can hold"),
        ("actions_stream(extension(nothing););", "`nothing` is no use case"),
        ("initial_states({c});", "already has `initial_states`"),
        ("include_relationships(1-2);", "not a pair of known use cases"),
        ("use_case_name(bell);", "two use cases are called"),
        (&deep, "nested more than 200 deep"),
    ] {
        let text = format!("use_case_name(Bell); initial_states({{a, b}});\n{clauses}");
        assert_has(&refusal("m.usecases", &text), message);
    }
    assert_has(&refusal("m.usecases", ""), "no use cases");
}

#[test]
fn forty_extensions_are_refused_for_c2_and_covered_in_pairs() {
    let links: String = (0..40).map(|n| format!("(E{n}) ..> (Base) : <<extend>>\n")).collect();
    let model = open("m.puml", &format!("User --> (Base)\n{links}"));
    let error = model.generate(&[C2], Vec::new(), &Options::default()).unwrap_err();
    assert_has(&error.to_string(), "--criterion pairwise");
    let report = generate(&*model, &model.default_criteria(&Options::default()).unwrap());
    assert_eq!(report.criteria["pairwise"].covered, 40 * 39 * 2);
    assert!(report.tests.len() <= 16, "{}", report.tests.len());
}

#[test]
fn work_does_not_follow_the_number_of_paths() {
    let level = |n| {
        let next = n + 1;
        format!("use_case_name(U{n}); actions_stream(inclusion(U{next}); inclusion(U{next}););\n")
    };
    let levels: String = (1..60).map(level).collect();
    let top = "use_case_name(U0); actors(X); actions_stream(inclusion(U1););";
    let report =
        generate(&*open("m.usecases", &format!("{top}{levels}use_case_name(U60);")), &[C1]);
    assert_eq!((report.summary.tally.covered, report.tests.len()), (61, 1));
}
