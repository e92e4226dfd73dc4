//! The values that steps take and expect, and the one rule by which two of them are equal.

use crate::Shape;

/// A JSON value. A decimal of up to 15 significant digits passes through it exactly.
pub type Value = serde_json::Value;

/// Named values, in the model's order.
pub type Values = indexmap::IndexMap<String, Value>;

impl Shape {
    /// Whether `observed` is the value that was `expected`. Replay and `run` ask this, and the
    /// templates of exported tests follow it.
    pub fn matches(&self, expected: &Value, observed: &Value) -> bool {
        match (expected, observed, self) {
            (Value::Array(expected), Value::Array(observed), _) => {
                let mut unmatched: std::collections::VecDeque<&Value> = observed.iter().collect();
                let reach = if matches!(self, Self::Set(_)) { usize::MAX } else { 1 };
                expected.len() == observed.len()
                    && expected.iter().all(|item| {
                        let mut candidates = unmatched.iter().take(reach);
                        let found = candidates.position(|other| self.item().matches(item, other));
                        found.and_then(|index| unmatched.remove(index)).is_some()
                    })
            }
            (Value::Object(expected), Value::Object(observed), _) => {
                (matches!(self, Self::Open(_)) || expected.len() == observed.len())
                    && expected.iter().all(|(name, field)| {
                        observed
                            .get(name)
                            .is_some_and(|other| self.field(name).matches(field, other))
                    })
            }
            _ if expected == observed => true,
            // An id may be a number in one reply, and its digits in the next.
            (
                Value::String(_) | Value::Number(_),
                Value::String(_) | Value::Number(_),
                Self::Id(_),
            ) => show_value(expected) == show_value(observed),
            (Value::String(a), Value::String(b), Self::Duration) => {
                duration(a).is_some_and(|a| Some(a) == duration(b))
            }
            (Value::String(a), Value::String(b), Self::Time) => {
                time(a).is_some_and(|a| Some(a) == time(b))
            }
            (Value::Number(a), Value::Number(b), _) => same_number(a, b),
            _ => false,
        }
    }
}

/// [`Shape::matches`], for a plain value.
pub fn same_value(expected: &Value, observed: &Value) -> bool {
    Shape::Plain.matches(expected, observed)
}

/// Equality but for the rounding of a system that computes with doubles. Two whole numbers must be
/// equal, however they are written: `2` is `2.0`.
fn same_number(expected: &serde_json::Number, observed: &serde_json::Number) -> bool {
    /// Less than the distance between any two decimals of 15 digits, as a part of their size.
    const RELATIVE: f64 = 7e-16;
    /// For what is left when larger numbers cancel. Below 1, it shrinks with the number.
    const ABSOLUTE: f64 = 1e-13;
    let (Some(a), Some(b)) = (expected.as_f64(), observed.as_f64()) else { return false };
    if a.fract() == 0.0 && b.fract() == 0.0 {
        // Above 2^53, one double stands for several whole numbers.
        return a == b
            && expected.as_i128().unwrap_or(a as i128) == observed.as_i128().unwrap_or(b as i128);
    }
    let size = if a == 0.0 { 1.0 } else { a.abs() };
    (a - b).abs() <= RELATIVE * size + ABSOLUTE * size.min(1.0)
}

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// Digits with or without a fraction, in billionths.
fn billionths(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let fraction: u32 = format!("{fraction:0<9.9}").parse().ok()?;
    Some(i128::from(whole.parse::<u64>().ok()?) * SECOND + i128::from(fraction))
}

/// The months, and the seconds beside them, both in billionths. Java signs each part: `PT-1H-5M`.
fn duration(text: &str) -> Option<(i128, i128)> {
    let signed = |text: &str| match text.strip_prefix('-') {
        Some(rest) => (-1, rest.to_owned()),
        None => (1, text.to_owned()),
    };
    let (sign, text) = signed(text);
    let parts = text.strip_prefix('P').filter(|parts| !parts.is_empty())?;
    let (mut months, mut seconds, mut is_time) = (0i128, 0i128, false);
    for part in parts.split_inclusive(char::is_alphabetic) {
        let unit = part.chars().next_back()?;
        let (total, size) = match (unit, is_time) {
            ('T', false) if part == "T" => {
                is_time = true;
                continue;
            }
            ('Y', false) => (&mut months, 12),
            ('M', false) => (&mut months, 1),
            ('W', false) => (&mut seconds, 7 * 86_400),
            ('D', false) => (&mut seconds, 86_400),
            ('H', true) => (&mut seconds, 3600),
            ('M', true) => (&mut seconds, 60),
            ('S', true) => (&mut seconds, 1),
            _ => return None,
        };
        let (part_sign, amount) = signed(part.strip_suffix(unit)?);
        *total = total.checked_add(sign * part_sign * size * billionths(&amount)?)?;
    }
    Some((months, seconds))
}

/// Whether it has a date, whether it has a zone, and its billionths of a second from a fixed start.
fn time(text: &str) -> Option<(bool, bool, i128)> {
    let clock = |text: &str| {
        let (hours, rest) = text.split_once(':')?;
        let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
        Some(billionths(hours)? * 3600 + billionths(minutes)? * 60 + billionths(seconds)?)
    };
    let (days, text) = match text.split_once('T') {
        Some((date, rest)) => (Some(day_number(date)?), rest),
        None => (None, text),
    };
    let (local, zone) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let offset = match zone.split_at_checked(1) {
        None | Some(("Z", "")) => 0,
        Some(("+", offset)) => clock(offset)?,
        Some(("-", offset)) => -clock(offset)?,
        Some(_) => return None,
    };
    Some((days.is_some(), !zone.is_empty(), days.unwrap_or(0) * DAY + clock(local)? - offset))
}

/// Counts years from March, so that a leap day comes last.
fn day_number(date: &str) -> Option<i128> {
    let parts = date.split('-').map(|part| part.parse::<u32>().ok().map(i128::from));
    let [year, month, day] = parts.collect::<Option<Vec<_>>>()?[..] else { return None };
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    Some(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day)
}

/// A value as a person writes it: text has no quotes.
pub fn show_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[test]
fn only_rounding_is_forgiven() {
    use serde_json::json;
    for (expected, observed, same) in [
        (json!(0.3), json!(0.1 + 0.2), true),
        (json!([{"a": 3}]), json!([{"a": 0.1 * 3.0 * 10.0}]), true),
        (json!(0), json!(0.1 + 0.2 - 0.3), true),
        (json!(0.3), json!(0.300000000001), false),
        (json!(1e-20), json!(2e-20), false),
        (json!(0.1), json!(100.1 - 100.0), true),
        (json!(0.0), json!(0.1 + 0.2 - 0.3), true),
        (json!(9_999_999_999_999.98), json!(9_999_999_999_999.99), false),
        (json!(0.5), json!(0.500_000_000_001), false),
        (json!(1e-15), json!(2e-15), false),
        (json!(1e15), json!(1e15 + 1.0), false),
        (json!(i64::MAX), json!(i64::MAX - 1), false),
        (json!(9_007_199_254_740_993_i64), json!(9_007_199_254_740_992.0), false),
        (json!(2), json!(2.0), true),
    ] {
        assert_eq!(same_value(&expected, &observed), same, "{expected}, {observed}");
    }
}

#[test]
fn a_shape_says_what_else_is_equal() {
    use serde_json::json;
    let nested = json!({"open": {"tags": {"set": "plain"}}});
    for (shape, expected, observed, same) in [
        (json!("plain"), json!([1, 2]), json!([2, 1]), false),
        (json!({"set": "plain"}), json!([1, 2, 1]), json!([2, 1, 1]), true),
        (json!({"set": "plain"}), json!([1, 2, 1]), json!([2, 2, 1]), false),
        (nested.clone(), json!({"tags": [1, 2]}), json!({"at": 0, "tags": [2, 1]}), true),
        (nested, json!({"tags": [], "n": null}), json!({"tags": []}), false),
        (json!({"record": {}}), json!({"n": 1}), json!({"n": 1, "at": 0}), false),
        (json!("plain"), json!("P1D"), json!("PT24H"), false),
        (json!({"list": "duration"}), json!(["P1D", "P1Y"]), json!(["PT24H", "P12M"]), true),
        (json!("duration"), json!("-PT1H0.5S"), json!("PT-60M-0.500S"), true),
        (json!("duration"), json!("P1M"), json!("PT1M"), false),
        (json!("duration"), json!("soon"), json!("later"), false),
        (json!("time"), json!("10:00:00Z"), json!("11:00+01:00"), true),
        (json!("time"), json!("10:00:00"), json!("10:00:00Z"), false),
        (json!("time"), json!("2024-03-01T00:30:00Z"), json!("2024-02-29T23:30:00.0-01:00"), true),
        (json!({"id": "JOB"}), json!(7), json!("7"), true),
    ] {
        let shape: Shape = serde_json::from_value(shape).unwrap();
        assert_eq!(shape.matches(&expected, &observed), same, "{expected}, {observed}");
    }
}
