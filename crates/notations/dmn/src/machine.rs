//! Steps and tests: their values to and from the interpreter.

use std::path::Path;

use serde_json::{Map, json};
use specwalk_core::names::tidy;
use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, Result, Shapes, Step, Test, Value, Values,
    names,
};

use crate::interpreter::{Run, allows, rules_text};
use crate::model::{Definitions, Input};
use crate::picture;
use crate::value::{Kind, Scalar};

/// The one action: to evaluate every decision.
pub const ACTION: &str = "decide";

impl Definitions {
    /// Evaluates a call. An input that it leaves out is null, and so is one that its type does
    /// not allow, as DMN has it; the latter come with a warning.
    pub fn run(&self, call: &Call) -> Result<(Run, Vec<Diagnostic>)> {
        if call.action != ACTION {
            let message = format!("unknown action `{}`", call.action);
            let help = format!("every step of a DMN model is `{ACTION}`");
            return Err(Diagnostic::error("unknown-action", message).help(help).into());
        }
        let mut inputs = vec![Scalar::Null; self.inputs.len()];
        for (name, value) in &call.inputs {
            self.bind(&tidy(name), value, &mut inputs)?;
        }
        let mut warnings = Vec::new();
        for ((name, input), value) in self.inputs.iter().zip(&mut inputs) {
            if !allows(&input.allowed, value, &Run::default()) {
                let message = format!("the type of `{name}` does not allow {value}, so it is null");
                warnings.push(Diagnostic::warning("not-allowed", message));
                *value = Scalar::Null;
            }
        }
        Ok((Run::new(self, inputs), warnings))
    }

    fn bind(&self, name: &str, value: &Value, inputs: &mut [Scalar]) -> Result<()> {
        if let Some((index, _, input)) = self.inputs.get_full(name) {
            let fits =
                |scalar: &Scalar| !input.whole || scalar.amount().is_none_or(|n| n.is_integer());
            inputs[index] =
                Scalar::from_value(input.kind, value).filter(fits).ok_or_else(|| {
                    let message =
                        format!("`{name}` is a {}, so it cannot be {value}", input.type_name());
                    Error::new("value", message)
                })?;
            return Ok(());
        }
        match value {
            Value::Object(components) if self.is_structure(name) => (components.iter())
                .try_for_each(|(component, value)| {
                    self.bind(&format!("{name}.{}", tidy(component)), value, inputs)
                }),
            Value::Null if self.is_structure(name) => Ok(()),
            _ if self.is_structure(name) => Err(Error::new(
                "value",
                format!("`{name}` is a structure, so it cannot be {value}"),
            )),
            _ if self.unread.contains(name) => Ok(()),
            _ => {
                Err(Diagnostic::error("unknown-input", format!("the model has no input `{name}`"))
                    .suggest(name, self.inputs.keys())
                    .into())
            }
        }
    }

    pub fn is_structure(&self, name: &str) -> bool {
        self.inputs.keys().any(|input| input.strip_prefix(name).is_some_and(|r| r.starts_with('.')))
    }

    /// The call that gives these inputs, with an object for each structure.
    pub fn call(&self, values: &[Scalar]) -> Call {
        let mut root = Value::Object(Map::new());
        for (input, value) in self.inputs.values().zip(values) {
            let slot = input.path.iter().fold(&mut root, |parent, name| {
                if !parent.is_object() {
                    *parent = Value::Null;
                }
                &mut parent[name]
            });
            *slot = value.to_exact_value();
        }
        let inputs = root.as_object().into_iter().flatten();
        Call::new(ACTION, inputs.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    pub fn outcome(&self, run: &Run) -> Outcome {
        let mut outcome = Outcome { accepted: true, ..Outcome::default() };
        for (index, (decision, evaluation)) in self.decisions.iter().zip(&run.decisions).enumerate()
        {
            let name = &decision.name;
            outcome.values.insert(name.clone(), evaluation.result(decision));
            if decision.table().is_some() || outcome.place.is_none() {
                outcome.place = Some(decision.place.clone());
            }
            if let Some(fault) = &evaluation.fault {
                outcome.story.push(format!("{name}: fails, as {fault}"));
            } else if let Some(table) = decision.table() {
                outcome.story.push(format!("{name}: {}", rules_text(&evaluation.matched)));
                if let Some(&rule) = evaluation.winners.first() {
                    outcome.place = Some(table.rules[rule].place.clone());
                }
            }
            outcome
                .elements
                .extend(evaluation.matched.iter().map(|&rule| picture::rule_id(index, rule)));
        }
        outcome
    }

    pub fn test(&self, name: &str, run: &Run) -> Test {
        let step = Step::new(self.call(&run.inputs), &self.outcome(run));
        let failing = self
            .decisions
            .iter()
            .zip(&run.decisions)
            .filter(|(_, evaluation)| evaluation.fault.is_some());
        let data = self.data(failing.map(|(decision, _)| decision.name.clone()).collect());
        Test { data, ..Test::new(name, Values::new(), vec![step]) }
    }

    /// What the TCK's format needs beyond a test's values: the model's file, the XML Schema type
    /// of each value that JSON holds as a string, and the decisions that are to fail.
    pub fn data(&self, errors: Vec<String>) -> Values {
        let inputs = self.inputs.iter().map(|(name, input)| (name.clone(), Some(input.kind)));
        let results = self.decisions.iter().flat_map(|decision| {
            let parts = decision.results();
            let simple = parts.len() == 1;
            parts.into_iter().map(move |(part, kind)| match simple {
                true => (decision.name.clone(), kind),
                false => (format!("{}.{part}", decision.name), kind),
            })
        });
        let schema_type = |kind| match kind {
            Kind::Boolean | Kind::Text => None,
            Kind::Number => Some("decimal"),
            Kind::Date => Some("date"),
            Kind::Time => Some("time"),
            Kind::DateTime => Some("dateTime"),
            Kind::Duration | Kind::Months => Some("duration"),
        };
        let types: Value = inputs
            .chain(results)
            .filter_map(|(name, kind)| Some((name, schema_type(kind?)?)))
            .collect();
        let file = Path::new(self.source.name()).file_name().unwrap_or_default().to_string_lossy();
        [("dmn".to_owned(), json!({"model": file, "types": types, "errors": errors}))].into()
    }

    /// The inputs that a decision depends on, or all, under their dotted names.
    pub fn witness(&self, decision: Option<usize>, inputs: &[Scalar]) -> Values {
        let shown = self.inputs.keys().zip(inputs).enumerate();
        shown
            .filter(|(input, _)| {
                decision.is_none_or(|index| self.decisions[index].inputs.contains(input))
            })
            .map(|(_, (name, value))| (name.clone(), value.to_exact_value()))
            .collect()
    }

    /// `Age = 18, Risk = "Low"`.
    pub fn describe(&self, decision: impl Into<Option<usize>>, inputs: &[Scalar]) -> String {
        let values = self.witness(decision.into(), inputs);
        let each: Vec<String> =
            values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        if each.is_empty() { "any input".to_owned() } else { each.join(", ") }
    }
}

impl Input {
    pub fn type_name(&self) -> String {
        if self.whole { "whole number".to_owned() } else { self.kind.to_string() }
    }
}

/// Decisions have no state, so this holds only the last step.
pub struct Simulator<'a> {
    definitions: &'a Definitions,
    /// Gives the calls to offer. They come from a generated suite, so only when asked for.
    sample: Box<dyn Fn() -> Vec<Choice> + 'a>,
    pub last: Run,
}

impl<'a> Simulator<'a> {
    pub fn start(
        definitions: &'a Definitions,
        given: &Values,
        sample: impl Fn() -> Vec<Choice> + 'a,
    ) -> Result<Self> {
        if !given.is_empty() {
            let help = format!("put {} in the step's `inputs`", names::list(given.keys(), "and"));
            let error = Diagnostic::error("suite", "a DMN model has no state to give");
            return Err(error.help(help).into());
        }
        Ok(Self { definitions, sample: Box::new(sample), last: Run::default() })
    }
}

impl Machine for Simulator<'_> {
    fn value(&self, name: &str) -> Option<Value> {
        let (index, decision) = self.definitions.decision(name)?;
        Some(self.last.decisions.get(index).map_or(Value::Null, |last| last.result(decision)))
    }

    fn shapes(&self) -> &Shapes {
        &self.definitions.shapes
    }

    fn choices(&self) -> Vec<Choice> {
        (self.sample)()
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        let (run, findings) = self.definitions.run(call)?;
        self.last = run;
        Ok(Outcome { findings, ..self.definitions.outcome(&self.last) })
    }
}
