//! The built-in bridges. The expected values are those of Verifier's Java classes.

use crate::running::{finding, holds};
use crate::{function, simulate, zoo};

#[test]
fn the_standard_entities_need_no_declaration() {
    holds(
        "d = TIM::create_date(year: 2024, month: 2, day: 29, hour: 1, minute: 2, second: 3);",
        &[
            "TIM::get_month(date: d) == 2 and TIM::get_day(date: d) == 29",
            "MATH::sqrt(x: 9) == 3",
            "TIM::timestamp_format(timestamp: 61500000, format: \"yyyy-MM-dd'T'mm:ss[.SSS]\") == \"1970-01-01T01:01.500\"",
            "STRING::substr(s: \"héllo\", begin: 1, end: -1) == \"éllo\"",
            "STRING::indexof(haystack: \"é😀a\", needle: \"a\") == 3",
            "STRING::strlen(s: \"😀\") == 2 and STRING::substr(s: \"😀a\", begin: 2, end: 3) == \"a\"",
            "STRING::trim(s: \" \u{c}a \") == \"a\"",
            "STRING::atoi(s: STRING::itoa(i: -4)) == -4",
            "PERSIST::commit() == 0",
        ],
    );
}

#[test]
fn replaceall_takes_a_regular_expression() {
    let claims = [
        ("a1b22c", "[0-9]+", "_", "a_b_c"),
        ("abc", "b*", "-", "-a--c-"),
        ("ab", "(a)(b)", r"$2$1x\$", "bax$"),
        ("ab", "(?<first>a)", "${first}$12", "aa2b"),
        ("<a>", r"\<|\>", "", "a"),
        ("a.é", r"\.", "", "aé"),
    ];
    let claims = claims.map(|(text, pattern, replacement, result)| {
        format!(r#"STRING::replaceall(s: "{text}", pattern: "{pattern}", replacement: "{replacement}") == "{result}""#)
    });
    holds("", &claims.each_ref().map(String::as_str));
}

#[test]
fn what_verifier_throws_on_is_a_fault() {
    for (call, expected) in [
        (r#"x = STRING::atoi(s: "12x")"#, "is no integer"),
        (r#"x = STRING::atoi(s: " 1")"#, "is no integer"),
        (r#"x = STRING::replaceall(s: "a", pattern: "(", replacement: "")"#, "regular expression"),
        (r#"x = STRING::replaceall(s: "a", pattern: "a", replacement: "$1")"#, "needs a group"),
        (
            "x = TIM::create_date(year: 2024, month: 2, day: 30, hour: 0, minute: 0, second: 0)",
            "no such date",
        ),
        (
            "x = TIM::create_date(year: 2024, month: 2, day: 1, hour: 24, minute: 0, second: 0)",
            "no such date",
        ),
        ("TIM::set_epoch(year: 2024, month: 0, day: 1)", "no such date"),
        (
            "x = TIM::set_time(year: 1, month: 1, day: 1, hour: 0, minute: 0, second: 59, microsecond: 1000000)",
            "no such date",
        ),
    ] {
        let fault = finding(&zoo(&format!("{call};")), &[]);
        assert!(fault.message.contains(expected), "{fault}");
    }
}

/// The log of `body`, which follows the start of a timer that recurs every 10 s.
fn ticks(body: &str) -> Vec<String> {
    let clock = "class Clock is
        state Ticking is @noparse LOG::LogInteger(message: TIM::current_seconds()); @endnoparse end state;
        event tick;
        state model is
          |         | tick    |
          | ------- | ------- |
          | Ticking | Ticking |
        end state model;
      end class;";
    let start = "create object instance c of Clock; create event instance e of Clock1 to c;
        t = TIM::timer_start_recurring(microseconds: 10000000, event_inst: e);";
    let text = clock.to_owned() + &function("main()", &format!("{start} {body}"));
    simulate(&text, &[("call", "main"), ("max-time", "25")]).0
}

#[test]
fn a_recurring_timer_keeps_its_period_when_it_is_reset() {
    assert_eq!(
        ticks("ok = TIM::timer_reset_time(timer_inst_ref: t, microseconds: 1000000);"),
        ["1", "11", "21"]
    );
}

#[test]
fn advancing_the_clock_moves_no_timer() {
    let body = "x = TIM::advance_time(microseconds: 4000000);
        LOG::LogInteger(message: TIM::timer_remaining_time(timer_inst_ref: t));";
    assert_eq!(ticks(body), ["10000000", "14", "24"]);
}
