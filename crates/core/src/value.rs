//! The values that steps take and expect.

/// A JSON value. A decimal of up to 15 significant digits passes through it exactly.
pub type Value = serde_json::Value;

/// Named values, in the model's order.
pub type Values = indexmap::IndexMap<String, Value>;

/// Equality in which `2` and `2.0` are one number, since languages differ in how they print it.
pub fn same_value(a: &Value, b: &Value) -> bool {
    alike(a, b, |a, b| a == b)
}

/// Equality but for the rounding of a system that computes with doubles. Two whole numbers must be
/// equal. The templates of exported tests follow the same rule.
pub fn same_but_for_rounding(expected: &Value, observed: &Value) -> bool {
    /// Less than the distance between any two decimals of 15 digits, as a part of their size.
    const RELATIVE: f64 = 7e-16;
    /// For what is left when larger numbers cancel. Below 1, it shrinks with the number.
    const ABSOLUTE: f64 = 1e-13;
    alike(expected, observed, |expected, observed| {
        let size = if expected == 0.0 { 1.0 } else { expected.abs() };
        let slack = RELATIVE * size + ABSOLUTE * size.min(1.0);
        let is_whole = expected.fract() == 0.0 && observed.fract() == 0.0;
        (expected - observed).abs() <= if is_whole { 0.0 } else { slack }
    })
}

fn alike(a: &Value, b: &Value, same: fn(f64, f64) -> bool) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| same(a, b))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b, same))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| alike(a, b, same)))
        }
        _ => a == b,
    }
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
    ] {
        assert_eq!(same_but_for_rounding(&expected, &observed), same, "{expected}, {observed}");
    }
}
