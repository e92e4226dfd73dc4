//! What the notation means, and what it refuses.

use specwalk_core::{Call, Options, Values};

use crate::{REGULATOR, generate, load, show, try_load, values};

/// The tables' values after each step.
#[track_caller]
fn run(text: &str, steps: &[&str]) -> Vec<String> {
    let model = load(text);
    let mut machine = model.start(&Values::new(), &Options::default()).expect("it can start");
    let step = |inputs: &&str| match machine.step(&Call::new("step", values(inputs))) {
        Ok(outcome) => show(&outcome.values),
        Err(error) => error.0[0].code.clone(),
    };
    steps.iter().map(step).collect()
}

/// The one error's code, and what it underlines.
#[track_caller]
fn refusal(text: &str) -> String {
    let Err(error) = try_load(text) else { panic!("it was accepted") };
    assert_eq!(error.0.len(), 1, "{error}");
    let (source, span) = error.0[0].place.clone().and_then(|place| place.span).expect("a span");
    format!("{}: {}", error.0[0].code, &source.text()[span])
}

#[test]
fn bad_models_are_refused_at_the_cell() {
    let cases = [
        ("@T(Temp >= High) ", "@T(Temp >= LOW)", "type: LOW"),
        ("@T(Temp >= High) ", "@T(Temp)", "type: Temp"),
        ("@T(Temp >= High) ", "@T(Tmp >= High)", "unknown-name: Tmp"),
        ("@T(Temp >= High) ", "@T(Temp' >= High)", "two-states: Temp'"),
        ("@T(Temp >= High) ", "@T(Temp >= )", "syntax: )"),
        ("@T(Temp >= High) ", "_Temp < Temp' and Temp > 0", "two-states: Temp"),
        ("| HIGH  | REQ-2", "| HOT | REQ-2", "unknown-name: HOT"),
        ("| HIGH  | REQ-2", "| 3 | REQ-2", "type: 3"),
        ("| READY, HIGH |", "| READY, HI |", "unknown-name: READY, HI"),
        ("| REQ-2 |", "| REQ-2 | more |", "ragged-row: more"),
        ("| HIGH       | true      |", "| HIGH | Temp' > 0 |", "two-states: Temp'"),
        ("| 0   ", "| 0.5 ", "type: 0.5"),
        ("0..255", "255..0", "empty-range: 255..0"),
        ("{LOW, READY, HIGH}", "{}", "empty-range: {}"),
        ("{LOW, READY, HIGH}", "{LOW, READY, LOW}", "duplicate: LOW"),
        ("0..255", "byte", "unknown-type: byte"),
        ("0..255 = 0", "0..255 = true", "type: true"),
        ("0..255", "0..1 step 0.3", "type: 1"),
        ("0..255", "0..99999999999999999999", "limit: 0..99999999999999999999"),
        ("Low = 120", "Low = Low + 1", "circular: Low"),
        ("Low = 120", "Low = 1 / 0", "type: 1 / 0"),
        ("| Sensor     |", "| Sensr |", "unknown-name: Sensr"),
        ("constant High", "konstant High", "syntax: konstant"),
        ("constant High = 180", "constant High = 180\nterm Lost : bool = true", "undefined: Lost"),
    ];
    for (good, bad, expected) in cases {
        assert!(REGULATOR.contains(good), "{good}");
        assert_eq!(refusal(&REGULATOR.replacen(good, bad, 1)), expected);
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let define = |value: &str| format!("monitored x : int64 = 0\nterm y : 0..1 = {value}");
    assert_eq!(refusal(&define("x * x")), "limit: x * x");
    assert!(refusal(&define(&"(".repeat(5000))).starts_with("syntax"));
    assert!(refusal(&define(&("x + ".repeat(5000) + "x"))).starts_with("syntax"));
    let nested =
        (0..40).fold("x".to_owned(), |inner, _| format!("(if 0 < {inner} < 2 then 1 else 0)"));
    assert!(refusal(&define(&nested)).starts_with("limit"));
}

#[test]
fn markdown_and_typography_change_nothing() {
    let suite = |text: &str| {
        let tests = generate(text, "bounds", &[]).tests;
        tests
            .iter()
            .map(|t| format!("{} {} {:?}", show(&t.given), show(&t.steps[0].inputs), t.tags))
            .collect::<Vec<_>>()
    };
    let lines = |change: fn(&str) -> String| {
        REGULATOR.lines().map(|line| change(line) + "\n").collect::<String>()
    };
    let spellings = [
        lines(|line| if line.starts_with("|-") { String::new() } else { line.to_owned() }),
        lines(|line| line.trim_matches('|').to_owned()),
        lines(|line| line.replace("|---", "|:--").replace("@T(Temp < Low)", "`@T(Temp < Low)`")),
        lines(|line| {
            line.replace(">=", "≥")
                .replace('\'', "’")
                .replace(" - ", "\u{a0}− ")
                .replace("and", "AND")
        }),
        REGULATOR.replace("@T(Temp >= Low) and Temp' < High", "_Temp < Low and Low <= Temp < High"),
        REGULATOR.replace('\n', "\r\n"),
    ];
    let expected = suite(REGULATOR);
    for text in spellings {
        assert_eq!(suite(&text), expected, "{text}");
    }
}

#[test]
fn when_reads_the_old_state_up_to_the_next_event() {
    let text = "inputs simultaneous\nmonitored a, b, c, d : bool = false\nterm n : 0..9 = 0
        events n\n| event | value |\n| @T(a) when b or c or @C(d) | n + 1 |";
    let steps = [
        "a = true, b = true",
        "a = false",
        "a = true, b = false",
        "c = true",
        "a = false",
        "a = true",
        "d = true",
    ];
    assert_eq!(run(text, &steps), [0, 0, 1, 1, 1, 2, 3].map(|n| format!("n = {n}")));
}

#[test]
fn inmode_fires_on_entering_the_rows_modes_but_not_between_them() {
    let text = "monitored x : 0..2 = 0\nmode M : {A, B, C} = A\nterm n : 0..9 = 0
        conditions M\n| condition | value |\n| x = 0 | A |\n| x = 1 | B |\n| otherwise | C |
        events n\n| M | event | value |\n| B, C | @T(Inmode) | n + 1 |\n| | @F(Inmode) | n + 3 |";
    assert_eq!(
        run(text, &["x = 1", "x = 2", "x = 0"]),
        ["M = B, n = 1", "M = C, n = 1", "M = A, n = 4"]
    );
}

#[test]
fn integers_divide_as_in_c_and_decimals_exactly() {
    let text = "monitored x : -9..9 = 1\nmonitored v : -2.0..2.0 = 0.1
        term q = x / 2\nterm r = x mod 4\nterm sum = v + 0.2 = 0.3
        term third : -9..9 step 0.25 = v / 3 * x\nterm back = v / x * x = v\nterm half = v / 2";
    assert_eq!(
        run(text, &["x = -7", "v = 1.5", "v = 0.15", "x = 10"]),
        [
            "q = -3, r = -3, sum = true, third = 0.0, back = true, half = 0.05",
            "q = -3, r = -3, sum = false, third = -3.5, back = true, half = 0.75",
            "value",
            "value",
        ]
    );
}

#[test]
fn a_value_may_share_its_name_with_a_variable_or_another_value() {
    let text =
        "type Switch = {on, off}\nmonitored standby : bool = false\nmonitored s : Switch = off
        mode M : {off, standby} = off
        transitions M\n| from | event | to |\n| off | standby' and off = s | standby |";
    assert_eq!(run(text, &["standby = true"]), ["M = standby"]);
}

#[test]
fn a_step_that_the_environment_cannot_make_changes_nothing() {
    let text = "monitored x, y : 0..9 = 0\nassume x' <= x + 2\nterm n : 0..9 = 0
        events n\n| event | value |\n| @C(x) | x' |";
    let steps = ["x = 3", "x = 1, y = 1", "x = 0", "x = 2, y = 0", "n = 1"];
    assert_eq!(run(text, &steps), ["assumption", "one-input", "n = 0", "n = 2", "unknown-input"]);
}
