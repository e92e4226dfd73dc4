//! The values that steps take and expect.

/// A JSON value. A decimal of up to 15 significant digits passes through it exactly.
pub type Value = serde_json::Value;

/// Named values, in the model's order.
pub type Values = indexmap::IndexMap<String, Value>;

/// Equality in which `2` and `2.0` are one number, since languages differ in how they print it.
pub fn same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| same_value(a, b)))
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
