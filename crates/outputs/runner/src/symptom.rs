//! How a step fails, so that shrinking can tell one bug from another in the same action.

use std::cmp::Ordering;

use specwalk_core::{Call, Difference, Failure, Value, same_value, show_value};

use crate::judge::ACCEPTED;

pub(crate) struct Symptom {
    action: String,
    /// The failure's message without the call's inputs. It holds the reason for a refusal.
    words: Vec<String>,
    /// The part of the model that decided the step.
    place: Option<String>,
    /// If acceptance differs, only that, since the rest follows from it.
    differences: Vec<Difference>,
}

/// How alike two failures must be.
#[derive(Clone, Copy)]
pub(crate) enum Likeness {
    /// The same values are wrong, each by as much or as the same value.
    Exact,
    /// Some of the same values are wrong, in the same direction.
    Rough,
}

impl Symptom {
    pub fn of(call: &Call, failure: &Failure) -> Self {
        let inputs: Vec<String> = call.inputs.values().map(show_value).collect();
        let is_kept = |word: &&str| {
            word.contains(char::is_alphabetic) && !inputs.iter().any(|input| input == word)
        };
        let message = failure.message.split(" (call ").next().unwrap_or_default();
        let words = message.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_kept);
        let mut differences = failure.differences.clone();
        if differences.first().is_some_and(|first| first.name == ACCEPTED) {
            differences.truncate(1);
        }
        Self {
            action: call.action.clone(),
            words: words.map(str::to_owned).collect(),
            place: failure.place.as_ref().map(ToString::to_string),
            differences,
        }
    }

    pub fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
        let explains = |these: &Self, those: &Self| {
            let is_known = |b| these.differences.iter().any(|a| are_alike(a, b, likeness));
            those.differences.iter().all(is_known)
        };
        (&self.action, &self.words) == (&other.action, &other.words)
            && explains(self, other)
            && match likeness {
                Likeness::Exact => self.place == other.place && explains(other, self),
                Likeness::Rough => true,
            }
    }
}

fn are_alike(a: &Difference, b: &Difference, likeness: Likeness) -> bool {
    let stem = |name| str::split(name, ['(', '[']).next();
    let (excess_a, excess_b) = (excess(a), excess(b));
    let direction = |excess: Option<f64>| -> Option<Ordering> { excess?.partial_cmp(&0.0) };
    stem(&a.name) == stem(&b.name)
        && direction(excess_a) == direction(excess_b)
        && match (likeness, excess_a.zip(excess_b)) {
            (Likeness::Exact, Some((x, y))) => {
                same_value(&a.observed, &b.observed) || (x - y).abs() <= 1e-9 * x.abs()
            }
            _ => true,
        }
}

/// By how much the observed value is too large, or a list too long. A record's is that of its first
/// field that is off.
fn excess(difference: &Difference) -> Option<f64> {
    fn of(expected: &Value, observed: &Value) -> Option<f64> {
        let size = |value: &Value| match value {
            Value::Bool(holds) => Some(f64::from(*holds)),
            Value::Array(items) => Some(items.len() as f64),
            other => other.as_f64(),
        };
        let Value::Object(fields) = expected else {
            return Some(size(observed)? - size(expected)?);
        };
        fields.iter().filter_map(|(name, field)| of(field, &observed[name])).find(|&by| by != 0.0)
    }
    of(&difference.expected, &difference.observed)
}
