//! PICT's language and command.

use specwalk_core::{Options, Reader};
use specwalk_tree::pict::{self, Failure, Output, Request, Strength, Syntax};

use super::assert_has;

fn request(strength: Strength) -> Request {
    Request { model: "m".into(), strength, effort: Some("0.01".to_owned()), ..Request::default() }
}

fn run(model: &str, seeds: &str, request: &Request) -> Result<Output, Failure> {
    let reader = Reader::default().with_text("m", model).with_text("seeds", seeds);
    pict::run(request, true, &reader, &Options::default())
}

fn sorted(output: &Output) -> Vec<String> {
    let mut rows: Vec<String> = output.rows.iter().map(|row| row.join(" ")).collect();
    rows.sort();
    rows
}

fn rows(model: &str) -> Vec<String> {
    sorted(&run(model, "", &request(Strength::Max)).unwrap())
}

#[test]
fn parameters_have_all_of_their_forms() {
    assert_eq!(rows("A,x y,,z # z"), ["", "x y", "z # z"]);
    assert_eq!(rows("A: a | b (3), c\nB: x, y"), ["a x", "b y", "c x", "c y"]);
    assert_eq!(rows("A: a, ~ n\nB: <a>, f(x), f(x)"), ["a a", "a f(x)", "a ~n", "~n a", "~n f(x)"]);
    assert_eq!(rows("IFace: a[0]\nNotes [x]: 1\nNOT [IFace] = \"b\";"), ["a[0] 1"]);
    let syntax = Syntax {
        value_separator: ';',
        alias_separator: '/',
        negative_prefix: '!',
        case_sensitive: true,
    };
    let output = run(
        "A: 1,5; !x/y\na: p; P\n[a] = \"P\";",
        "",
        &Request { syntax, ..request(Strength::Usual) },
    );
    assert_eq!(sorted(&output.unwrap()), ["!x P", "1,5 P"]);
}

#[test]
fn constraints_have_all_of_their_forms() {
    assert_eq!(rows("A: ab, c\nB: a*, ?\n[A] LIKE [B];"), ["ab a*", "c ?"]);
    let model = "N: 1, 2.0, 10\nM: 2, ~9\nT: ab, A\"c, b]\n";
    for (constraint, count) in [
        ("[n] = 2;", 6),
        ("[N] >= 2e0 AND [T] > \"AB\";", 4),
        ("[N] < [M];", 9),
        ("[N] = 0xA;", 6),
        ("[T] < \"_\";", 18),
        ("[T] IN {\"a\\\"c\", \"b\\]\"};", 12),
        ("[T] NOT LIKE \"a*\";", 6),
        ("[T] like \"?b\";", 6),
        ("NOT [N] = 1 AND [N] = 2 OR [N] = 1;", 12),
        ("IF\n# why\n[N]=1THEN[T]=\"ab\"ELSE[T]<>\"ab\";", 10),
        ("IF IsNegative(M) THEN [N] = 1;", 12),
        ("IsPositive() OR [N] NOT IN {1};", 15),
    ] {
        assert_eq!(rows(&format!("{model}{constraint}")).len(), count, "{constraint}");
    }
}

#[test]
fn failures_have_picts_exit_codes() {
    for (model, code, message) in [
        ("A", 4, "has no values"),
        ("A: 1\na: 2", 4, "named twice"),
        ("A: ~1", 4, "is a fault"),
        ("A: 1\nB: 1\n{A, C}", 4, "no parameter `C`"),
        ("A: 1\nB: 1\n{A, B} @ 3", 4, "order"),
        (
            "Size: 1, 2\n[Sise] = 1;",
            5,
            "m:2:2: error: the model has no parameter `Sise` (did you mean `Size`?)",
        ),
        ("A: 1, 2\n[A] = \"1\";", 5, "`A` is a number"),
        ("A: 1, 2\n[A] = [A];", 5, "itself"),
        ("A: 1, 2\n[A] = 1", 5, "expected `;`"),
        ("A: 1, 2\nIF A = 1 THEN [A] IN {1, 2};", 5, "square brackets"),
        ("A: 1, 2\n[A] = 1; [A] = 2;", 5, "no test is possible"),
    ] {
        let failure = run(model, "", &request(Strength::Usual)).unwrap_err();
        assert_eq!(failure.code(), code, "{model}");
        assert_has(&failure.into_error().to_string(), message);
    }
    assert_eq!(run("A: 1\nB: 1", "", &request(Strength::Exactly(3))).unwrap_err().code(), 4);
}

#[test]
fn results_are_shown_where_the_constraints_decide_them() {
    let model =
        "A: 1, 2, 3\n$R: t, f\nIF [A] = 1 THEN [$R] = \"t\";\nIF [A] = 2 THEN [$R] <> \"t\";";
    assert_eq!(rows(model), ["1 t", "2 f", "3 ?"]);
}

#[test]
fn a_sub_model_has_few_configurations_and_an_order_holds_for_its_parameters() {
    let parameters = "A: 1, 2\nB: 1, 2\nC: 1, 2\nD: 1, 2, 3\n";
    let output =
        run(&format!("{parameters}{{A, B, C}} @ 2"), "", &request(Strength::Usual)).unwrap();
    let mut configurations: Vec<String> =
        sorted(&output).iter().map(|row| row[..5].to_owned()).collect();
    configurations.dedup();
    assert_eq!(
        (configurations.len(), output.rows.len(), output.combinations),
        (4, 12, 12 + 3 + 12)
    );
    let ordered = parameters.replacen(':', " @ 3:", 3);
    assert_eq!(run(&ordered, "", &request(Strength::Usual)).unwrap().combinations, 18 + 8);
}

#[test]
fn seed_rows_come_first_unless_they_are_forbidden() {
    let model = "A: 1, 2 | two, ~3\nB: x, y, z\nIF [A] = 1 THEN [B] = \"x\";\n[B] <> \"z\";";
    let request = Request { seeds: Some("seeds".into()), ..request(Strength::Usual) };
    let output = run(model, "b\tC\tA\nY\t\ttwo\ny\t\t1\nx\t\t~3\nw\t\t1\n", &request).unwrap();
    assert_has(&output.text(), "A\tB\n2\ty\n~3\tx\n1\tx\n");
    assert_eq!((output.rows.len(), output.seed_warnings.len()), (5, 3));
    assert_eq!(output.unused, ["B: z"]);
    assert_eq!(
        output.json().parse::<specwalk_core::Value>().unwrap()[1][0].to_string(),
        r#"{"key":"A","value":"3"}"#
    );
}

/// Only the solver finds the first valid dish, and the drinks have constraints of their own.
#[test]
fn one_group_of_constraints_does_not_take_the_answer_of_another() {
    let toppings = ["Ham", "Egg", "Corn", "Leek", "Tofu"];
    let plain = toppings.map(|name| format!("[{name}] = \"no\"")).join(" AND ");
    let topped = toppings.map(|name| format!("[{name}] = \"yes\"")).join(" OR ");
    let dishes = [
        ("soup", "=", &plain, "="),
        ("salad", "<>", &plain, "="),
        ("pasta", "=", &plain, "="),
        ("pizza", "<>", &plain, "<>"),
        ("stew", "=", &topped, "="),
    ];
    let dishes = dishes.map(|(dish, bread, toppings, side)| {
        format!(
            "IF [Dish] = \"{dish}\" THEN [Bread] {bread} \"none\" AND [Dip] {bread} \"none\" \
             AND ({toppings}) AND [Side] {side} \"none\";\n"
        )
    });
    for ice in ["none", "crushed"] {
        let model = format!(
            "Dish: soup, salad, pasta, pizza, stew\nBread: white, rye, none\nDip: mild, hot, none\n\
             {}Side: rice, fries, none\nSalt: d, e, none\n\
             Drink: tea, milk, juice, none\nIce: cubes, crushed, none\n{}\
             IF [Side] = \"none\" THEN [Salt] = \"none\";\n\
             IF [Drink] <> \"juice\" THEN [Ice] = \"{ice}\";",
            toppings.map(|name| format!("{name}: yes, no\n")).concat(),
            dishes.concat(),
        );
        let output = run(&model, "", &request(Strength::Usual)).unwrap();
        assert!(output.rows.iter().all(|row| row[10] == "juice" || row[11] == ice));
        assert!(output.rows.len() >= 20 && output.unused.is_empty());
    }
}

#[test]
fn weights_favour_a_value_where_coverage_does_not_care() {
    let many: Vec<String> = (0..12).map(|n| n.to_string()).collect();
    let model = format!("A: {0}\nB: {0}\nC: rare, usual (20)", many.join(","));
    let output = run(&model, "", &request(Strength::Usual)).unwrap();
    let usual = output.rows.iter().filter(|row| row[2] == "usual").count();
    assert!(output.rows.len() == 144 && usual > 100, "{usual}");
}

fn warnings(model: &str) -> String {
    let output = run(model, "", &request(Strength::Usual)).unwrap();
    output.model_warnings.iter().map(|warning| format!("{warning}\n")).collect()
}

#[test]
fn constraints_take_names_as_they_look() {
    for (declared, used) in [("a\u{a0}b", "a b"), ("a b", "a\u{202f}b"), ("e\u{301}\u{200b}", "é")]
    {
        for relation in [format!("<> \"{used}\""), format!("NOT LIKE \"{used}*\"")] {
            let model = format!("{declared}: {declared}, c\n{{{used}}}\n[{used}] {relation};");
            assert_eq!(rows(&model), ["c"], "{model}");
        }
    }
    assert_eq!(rows("A: a b, a\u{a0}b\n[A] <> \"a b\";"), ["a\u{a0}b"]);
    assert_has(&warnings("A: a\u{a0}b"), "m:1:4: warning: `a\u{a0}b` holds a no-break space");
    assert_has(&warnings("A: a, b\0"), "m:1:8: warning: a control character (U+0000)");
    let coloured = run("\u{1b}[32mA: a, b\n[A] = \"a\";", "", &request(Strength::Usual));
    let error = coloured.unwrap_err().into_error().to_string();
    assert!(error.starts_with("m:1:1: warning: a terminal's escape code"), "{error}");
}

#[test]
fn an_unknown_value_gets_the_likely_one() {
    for (constraint, warning) in [
        ("[F] <> \"GFI\";", "every value satisfies `[F] <> \"GFI\"` (did you mean `GIF`?)"),
        (
            "[F] IN {\"MP4\", \"GFI\"};",
            "m:2:16: warning: `F` has no value `GFI` (did you mean `GIF`?)",
        ),
        ("[F] <> \"film\";", "(constraints know it as `MP4`)"),
    ] {
        assert_has(&warnings(&format!("F: MP4 | film, GIF\n{constraint}")), warning);
    }
    assert_eq!(warnings("F: MP4, GIF\n[F] > \"H\";"), "");
}
