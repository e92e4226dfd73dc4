//! A call as a person types it at the simulator's prompt.

use specwalk_core::{Call, Result, Value, Values};

use crate::inputs::{ACTOR, STATES};
use crate::model::System;
use crate::name::{key, split_commas, unquote};

/// A use case, and in brackets any of its actor, states, and `input = state`.
pub fn call(system: &System, text: &str) -> Result<Call> {
    let whole = system.case_keys.get(&key(text)).map(|&case| (case, ""));
    // A name may have brackets of its own, so the longest that fits is meant.
    let before_bracket = |(at, _): (usize, &str)| {
        Some((*system.case_keys.get(&key(&text[..at]))?, text[at + 1..].strip_suffix(')')?))
    };
    let (case, arguments) = match whole
        .or_else(|| text.rmatch_indices('(').find_map(before_bracket))
    {
        Some(found) => found,
        None => {
            let name = text.strip_suffix(')').and_then(|call| call.split_once('('));
            (system.case(name.map_or(text, |(name, _)| name.trim())).map_err(|error| *error)?, "")
        }
    };
    let (mut inputs, mut states) = (Values::new(), Vec::new());
    for argument in split_commas(arguments) {
        let bare = unquote(argument);
        match argument.split_once('=') {
            _ if system.actor_keys.contains_key(&key(bare)) && !inputs.contains_key(ACTOR) => {
                inputs.insert(ACTOR.to_owned(), bare.into());
            }
            Some((name, value)) if !system.state_keys.contains(&key(bare)) => {
                let (name, value) = (name.trim(), value.trim());
                let list = value.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
                let items =
                    || split_commas(list.unwrap_or(value)).map(|item| Value::from(unquote(item)));
                if key(name) == STATES {
                    states.extend(items());
                } else {
                    let value = list.map_or_else(|| unquote(value).into(), |_| items().collect());
                    inputs.insert(name.to_owned(), value);
                }
            }
            _ => states.push(bare.into()),
        }
    }
    inputs.extend((!states.is_empty()).then(|| (STATES.to_owned(), states.into())));
    Ok(Call::new(system.cases[case].name.clone(), inputs))
}
