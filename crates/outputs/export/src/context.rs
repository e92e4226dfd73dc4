//! What a template sees. `docs/export.md` describes it to users, so it only ever grows.

use heck::ToUpperCamelCase;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use specwalk_core::{
    Expect, Layout, RESULT, Report, Requirement, Summary, Value, Values, covered_by_step,
};

use crate::identifier::{Identifier, Scope};

#[derive(Default, Serialize)]
pub(crate) struct Context<'a> {
    name: String,
    pub id: String,
    pub class: String,
    pub file: Option<String>,
    pub package: Option<String>,
    notation: &'a str,
    summary: Summary,
    requirements: &'a [Requirement],
    pub actions: IndexMap<&'a str, Action<'a>>,
    /// Every name in the suite.
    fields: IndexMap<&'a str, Field<'a>>,
    /// The names whose values last from step to step, unless a step expects another.
    state: Vec<&'a str>,
    pub tests: Vec<Test<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Action<'a> {
    name: &'a str,
    #[serde(flatten)]
    identifier: Identifier,
    inputs: Vec<Field<'a>>,
    /// Whether every call has the same few inputs. If not, they are passed as one map.
    positional: bool,
}

#[derive(Serialize)]
struct Field<'a> {
    name: &'a str,
    #[serde(flatten)]
    identifier: Identifier,
    /// `bool`, `integer`, `number`, `text` or `any`.
    kind: &'static str,
    /// Its type in the model's words, where the model is at hand.
    domain: &'a str,
}

#[derive(Serialize)]
pub(crate) struct Test<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    identifier: Identifier,
    pub given: &'a Values,
    tags: &'a [String],
    pub data: &'a Values,
    pub steps: Vec<Step<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Step<'a> {
    number: usize,
    pub action: &'a str,
    pub inputs: &'a Values,
    expect: &'a Expect,
    story: &'a [String],
    /// The ids of the requirements that this step is the first to cover.
    covers: Vec<&'a str>,
    /// What replaces the default call.
    pub scenario: Option<String>,
}

const MAX_POSITIONAL: usize = 8;

impl<'a> Context<'a> {
    fn named(name: &str) -> Self {
        let id = Scope::new().name(name, "suite").id;
        Self { name: name.to_owned(), class: id.to_upper_camel_case(), id, ..Self::default() }
    }

    pub fn of_suite(report: &'a Report, name: &str) -> Self {
        let mut covers = covered_by_step(&report.requirements);
        let mut scope = Scope::new();
        let tests = report.tests.iter().map(|test| {
            let steps = test.steps.iter().zip(1..).map(|(step, number)| Step {
                number,
                action: &step.action,
                inputs: &step.inputs,
                expect: &step.expect,
                story: &step.story,
                covers: covers.remove(&(test.name.as_str(), number)).unwrap_or_default(),
                scenario: None,
            });
            let (identifier, steps) = (scope.name(&test.name, "test"), steps.collect());
            Test {
                name: &test.name,
                identifier,
                given: &test.given,
                tags: &test.tags,
                data: &test.data,
                steps,
            }
        });
        let tests = tests.collect();

        let steps = || report.tests.iter().flat_map(|test| &test.steps);
        let mut calls = IndexMap::<&str, Vec<&Values>>::new();
        steps().for_each(|step| calls.entry(&step.action).or_default().push(&step.inputs));
        let mut scope = Scope::new();
        let actions = calls.into_iter().map(|(name, calls)| {
            let inputs: Vec<Field> = fields(calls.iter().copied()).into_values().collect();
            let positional = inputs.len() <= MAX_POSITIONAL
                && calls.iter().all(|call| call.len() == inputs.len());
            (name, Action { name, identifier: scope.name(name, "action"), inputs, positional })
        });

        let givens = || report.tests.iter().map(|test| &test.given);
        let lasting = report.tests.iter().any(|test| test.steps.len() > 1);
        let changes = steps().map(|step| &step.expect.values);
        let mut state: IndexSet<&str> = givens()
            .chain(changes.clone().filter(|_| lasting))
            .flat_map(Values::keys)
            .map(String::as_str)
            .collect();
        let inputs: IndexSet<&str> =
            steps().flat_map(|step| step.inputs.keys()).map(String::as_str).collect();
        // A sketch does not list all that changes, so nothing can be taken to stay the same.
        let is_whole = !report.tests.iter().any(|test| test.sketch);
        state.retain(|name| is_whole && *name != RESULT && !inputs.contains(name));
        Self {
            notation: &report.notation,
            summary: report.summary,
            requirements: &report.requirements,
            actions: actions.collect(),
            fields: fields(givens().chain(steps().map(|step| &step.inputs)).chain(changes)),
            state: state.into_iter().collect(),
            tests,
            ..Self::named(name)
        }
    }

    pub fn of_model(name: &str, actions: &'a [specwalk_core::Action], layout: Layout) -> Self {
        let mut scope = Scope::new();
        let actions = actions.iter().map(|action| {
            let mut own = Scope::new();
            let inputs = action.inputs.iter().map(|input| Field {
                name: &input.name,
                identifier: own.name(&input.name, "input"),
                kind: if input.domain.contains("..") { "integer" } else { "text" },
                domain: &input.domain,
            });
            let (name, inputs) = (action.name.as_str(), inputs.collect());
            (
                name,
                Action {
                    name,
                    identifier: scope.name(name, "action"),
                    inputs,
                    positional: layout == Layout::Calls,
                },
            )
        });
        Self { actions: actions.collect(), ..Self::named(name) }
    }
}

/// Each name, with the narrowest kind that all its values have.
fn fields<'a>(all: impl Iterator<Item = &'a Values>) -> IndexMap<&'a str, Field<'a>> {
    let (mut fields, mut scope) = (IndexMap::new(), Scope::new());
    for (name, value) in all.flatten() {
        let kind = match value {
            Value::Bool(_) => "bool",
            Value::Number(number) if number.is_i64() => "integer",
            Value::Number(_) => "number",
            Value::String(_) => "text",
            _ => "any",
        };
        let new = || Field { name, identifier: scope.name(name, "value"), kind, domain: "" };
        let field = fields.entry(name.as_str()).or_insert_with(new);
        field.kind = match (field.kind, kind) {
            (old, new) if old == new => old,
            ("integer" | "number", "integer" | "number") => "number",
            _ => "any",
        };
    }
    fields
}
