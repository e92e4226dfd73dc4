//! Seeded random walks through a model, steered to what they have not yet exercised.

use std::collections::HashSet;

use specwalk_core::{Call, Choice, Machine, Model, Options, Result, Step, Test, Values};

use crate::session::is_sound;

const DEFAULT_LENGTH: usize = 50;
/// One step in so many is a forbidden call, where there is one and nothing is new.
const FORBIDDEN_EVERY: usize = 5;
/// A model that keeps refusing the calls it offers has no more walks to give.
const MAX_EMPTY_WALKS: usize = 20;

/// Walks with `steps` steps in all. Each ends at `options.max_length`, or where nothing is allowed.
pub fn walks(model: &dyn Model, steps: usize, options: &Options) -> Result<Vec<Test>> {
    let usual = if model.is_stateless(options) { 1 } else { DEFAULT_LENGTH };
    let longest = options.max_length.unwrap_or(usual);
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(options.seed), HashSet::new());
    let (mut tests, mut left, mut empty) = (Vec::new(), steps, 0);
    while left > 0 && empty < MAX_EMPTY_WALKS && options.monitor.stopped().is_none() {
        let mut machine = model.start(&Values::new(), options)?;
        let mut test = Test::new(format!("walk {}", tests.len() + 1), machine.state(), Vec::new());
        while test.steps.len() < longest.min(left) {
            let mut choices = machine.choices();
            choices.retain(|choice| choice.accepted || model.demands_refusals());
            let is_stuck = !choices.iter().any(|choice| choice.accepted);
            let Some(choice) = pick(choices, &seen, &mut rng) else { break };
            seen.extend(choice.exercises);
            let Some(step) = take(&mut *machine, choice.call, &mut rng) else { break };
            test.steps.push(step);
            if is_stuck {
                break;
            }
        }
        left -= test.steps.len();
        empty = if test.steps.is_empty() { empty + 1 } else { 0 };
        options.monitor.progress("steps", (steps - left) as u64, Some(steps as u64));
        tests.extend((empty == 0).then_some(test));
    }
    Ok(tests)
}

fn pick(choices: Vec<Choice>, seen: &HashSet<String>, rng: &mut fastrand::Rng) -> Option<Choice> {
    let allowed = rng.usize(..FORBIDDEN_EVERY) > 0;
    let rank = |choice: &Choice| {
        (choice.exercises.iter().any(|name| !seen.contains(name)), choice.accepted == allowed)
    };
    let best = choices.iter().map(rank).max()?;
    let choices: Vec<Choice> = choices.into_iter().filter(|choice| rank(choice) == best).collect();
    // The action first, so that one with many tuples of inputs does not crowd out the rest.
    let actions: indexmap::IndexSet<&String> =
        choices.iter().map(|choice| &choice.call.action).collect();
    let action = rng.choice(actions)?.clone();
    rng.choice(
        choices.into_iter().filter(|choice| choice.call.action == action).collect::<Vec<_>>(),
    )
}

/// `None` if the model cannot say what the call does.
fn take(machine: &mut dyn Machine, mut call: Call, rng: &mut fastrand::Rng) -> Option<Step> {
    while let Some(question) = machine.ask(&call).ok()? {
        call.inputs.insert(question.input, rng.choice(question.answers)?);
    }
    let outcome = machine.step(&call).ok()?;
    is_sound(&outcome).then(|| Step::new(call, &outcome))
}
