//! The simulator. The page holds the calls so far, and each request replays them.

use std::time::Duration;

use serde_json::{Value, json};
use specwalk::report::{self, html, show_values};
use specwalk::{Call, Options, Outcome, Picture, Report, Result, Simulation, Spec, Test, Values};
use specwalk_language::Problem;

use crate::folder::fingerprint;
use crate::request::Request;

/// A larger graph is drawn as the neighbourhood of the current state.
const MAX_NODES: usize = 20;
const MAX_CHOICES: usize = 300;
const MAX_VALUES: usize = 500;
const MAX_STORY_LINES: usize = 200;
/// How long a step waits for the coverage of independent rows, and then for rows to offer. In a
/// large model, each is as much work as a whole suite.
const PATIENCE: Duration = Duration::from_millis(200);

pub(crate) struct Replay<'a> {
    simulation: Simulation<'a>,
    pub outcomes: Vec<Outcome>,
    /// The state before the last step.
    before: Values,
}

impl<'a> Replay<'a> {
    /// Stops at a call that an edit of the model has made meaningless.
    pub fn new(spec: &'a Spec, calls: &[Call], options: &'a Options) -> Result<Self> {
        let simulation = Simulation::start(spec, &Values::new(), options)?;
        let mut replay =
            Self { before: simulation.machine().state(), simulation, outcomes: Vec::new() };
        _ = calls.iter().try_for_each(|call| replay.step(call.clone()));
        Ok(replay)
    }

    fn step(&mut self, call: Call) -> Result<()> {
        let before = self.simulation.machine().state();
        self.outcomes.push(self.simulation.step(call)?);
        self.before = before;
        Ok(())
    }

    /// The history as one test or, where steps are independent rows, a test for each.
    pub fn tests(&self, is_stateless: bool) -> Vec<Test> {
        let history = self.simulation.history();
        if !is_stateless {
            return vec![history.clone()];
        }
        let allowed = history.steps.iter().filter(|step| step.expect.accepted);
        allowed
            .zip(1..)
            .map(|(step, n)| Test::new(format!("case {n}"), Values::new(), vec![step.clone()]))
            .collect()
    }
}

pub(crate) fn simulate(spec: &Spec, request: &Request, options: &Options) -> Result<Value> {
    let (layout, mut replay) = (spec.model().layout(), Replay::new(spec, &request.calls, options)?);
    let (fitting, mut notes) = (replay.outcomes.len(), Vec::new());
    let mut question = Value::Null;
    let typed =
        request.typed.as_deref().map(|text| replay.simulation.parse_call(text)).transpose()?;
    if let Some(call) = typed.or_else(|| request.call.clone()) {
        match replay.simulation.machine().ask(&call)? {
            Some(asked) => {
                question = json!({"call": call, "input": asked.input, "text": asked.text, "answers": asked.answers})
            }
            None => replay.step(call)?,
        }
    }
    if let Some(goal) = &request.goal {
        let found = replay.simulation.path(goal)?;
        found
            .tests
            .iter()
            .flat_map(|test| &test.steps)
            .try_for_each(|step| replay.step(step.call()))?;
        notes.extend(found.requirements.iter().map(|r| match found.tests.first() {
            Some(_) => format!("Found a run: {}.", report::size_line(&found)),
            None => format!("No run ({}): {}", r.verdict.name(), r.verdict.detail()),
        }));
        notes.extend(found.notes);
    }

    // The page keeps the steps that do not fit, since the edit may be a passing typo.
    let unfit = if replay.outcomes.len() == fitting { &request.calls[fitting..] } else { &[] };
    if !unfit.is_empty() {
        notes.push("The struck steps do not fit the model. They come back when they do; a new step replaces them.".to_owned());
    }
    let unfit = unfit
        .iter()
        .map(|call| json!({"call": call, "text": layout.call(&call.action, &call.inputs)}));

    let is_stateless = spec.model().is_stateless(options);
    let tests = replay.tests(is_stateless);
    let hurried = || Options {
        monitor: options.monitor.clone().with_time_limit(PATIENCE),
        ..options.clone()
    };
    let coverage =
        if is_stateless { spec.cover(&[], tests.clone(), &hurried())? } else { Report::default() };
    let mut pictures = spec
        .model()
        .pictures(&tests, &Options { max_nodes: Some(MAX_NODES), ..options.clone() })?;
    let mut action = None;
    for picture in &mut pictures {
        if let Picture::Matrix(matrix) = picture {
            matrix.rows.truncate(tests.len());
            action = Some(matrix.action.clone());
        }
    }
    // Laying out a graph takes far longer than noticing that it is the same.
    let drawn = format!("{:x}", fingerprint(format!("{pictures:?}{:?}", coverage.summary)));

    let (machine, history) = (replay.simulation.machine(), replay.simulation.history());
    let last = replay.outcomes.last().cloned().unwrap_or_default();
    let steps = history.steps.iter().zip(&replay.outcomes).map(|(step, outcome)| {
        let result = match outcome.accepted {
            true => show_values(&outcome.values),
            false => specwalk::refusal_text(outcome),
        };
        let story = &outcome.story[..outcome.story.len().min(MAX_STORY_LINES)];
        json!({"call": step.call(), "text": layout.call(&step.action, &step.inputs), "result": result, "story": story})
    });
    let choices = match is_stateless {
        true => spec.model().start(&Values::new(), &hurried())?.choices(),
        false => machine.choices(),
    };
    let choices = [true, false].map(|accepted| {
        let alike = choices.iter().filter(|choice| choice.accepted == accepted);
        let shown = alike
            .clone()
            .take(MAX_CHOICES)
            .map(|c| json!({"call": c.call, "text": layout.call(&c.call.action, &c.call.inputs)}));
        json!({"shown": shown.collect::<Value>(), "count": alike.count()})
    });
    let tally = coverage.summary.tally;
    let covered = match tally.undecided {
        0 => format!("{} of {}", tally.covered, tally.requirements - tally.infeasible),
        _ => format!("At least {}", tally.covered),
    };
    Ok(json!({
        "steps": steps.collect::<Value>(),
        "unfit": unfit.collect::<Value>(),
        "state": state(&replay.before, &machine.state()),
        "enabled": choices[0],
        "forbidden": choices[1],
        "question": question,
        "notes": notes,
        "problems": Problem::all(&last.findings, layout),
        "pictures": (drawn != request.drawn).then(|| html::pictures(&pictures, &coverage, true)),
        "drawn": drawn,
        "lit": ([last.elements, machine.elements()].concat()),
        "run": html::plotted(history).collect::<Vec<_>>(),
        "isPlotFirst": html::is_plot_first(layout),
        "pickAction": action,
        "coverage": is_stateless.then(|| format!("{covered} requirements covered")),
    }))
}

/// The values that changed come first. A fact that has just become false is among them.
fn state(before: &Values, now: &Values) -> Vec<Value> {
    let gone = before.iter().filter(|&(name, value)| !now.contains_key(name) && value.is_boolean());
    let gone = gone.map(|(name, _)| (name, &Value::Bool(false), true));
    let mut all: Vec<_> = now
        .iter()
        .map(|(name, value)| (name, value, before.get(name) != Some(value)))
        .chain(gone)
        .collect();
    all.sort_by_key(|&(.., changed)| !changed);
    let show = |(name, value, changed): (&String, &Value, bool)| json!({"text": show_values(&Values::from([(name.clone(), value.clone())])), "changed": changed});
    all.into_iter().take(MAX_VALUES).map(show).collect()
}
