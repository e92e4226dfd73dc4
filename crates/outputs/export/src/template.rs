//! The template engine, its filters, and its errors in our form.

use std::path::Path;

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use specwalk_core::{Diagnostic, Error, Place, Reader, Result, Source, names, show_value};

use crate::context::Context;
use crate::literal::{self, Language};

/// Enough for millions of steps, and still an end to a template that would never finish.
const FUEL: u64 = 2_000_000_000;

pub(crate) fn render(template: &Source, context: &Context, reader: &Reader) -> Result<String> {
    let rendered = environment(template, reader).render_named_str(
        template.name(),
        template.text(),
        Serde(context),
    );
    rendered.map_err(|error| explain(template, &error))
}

pub(crate) fn fill_scenarios(
    context: &mut Context,
    scenarios: &[(String, Source)],
    reader: &Reader,
) -> Result<()> {
    for (name, fragment) in scenarios {
        let known = || context.actions.keys().copied();
        let alike = |action: &&str| {
            names::fold(action) == names::fold(name) || action.to_snake_case() == *name
        };
        let Some(action) = known().find(|action| action == name).or_else(|| known().find(alike))
        else {
            let error = Diagnostic::error("scenario", format!("the suite has no action `{name}`"));
            return Err(error.at(Place::file(fragment.name())).suggest(name, known()).into());
        };
        let (environment, failed) =
            (environment(fragment, reader), |error| explain(fragment, &error));
        let template = environment
            .template_from_named_str(fragment.name(), fragment.text())
            .map_err(failed)?;
        for test in &mut context.tests {
            let about = context! { name => test.name, given => Serde(test.given), data => Serde(test.data) };
            for step in test.steps.iter_mut().filter(|step| step.action == action) {
                let seen = context! { test => about.clone(), inputs => Serde(step.inputs), step => Serde(&*step) };
                step.scenario = Some(template.render(seen).map_err(failed)?.trim_end().to_owned());
            }
        }
    }
    Ok(())
}

fn environment(template: &Source, reader: &Reader) -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(true);
    let folder = Path::new(template.name()).parent().unwrap_or(Path::new("")).to_owned();
    let reader = reader.clone();
    environment.set_loader(move |name| {
        let is_inside =
            name.split('/').all(|part| !part.starts_with('.') && !part.contains(['\\', ':']));
        let path = name.split('/').fold(folder.clone(), |path, part| path.join(part));
        let text = (is_inside && reader.is_file(&path)).then(|| reader.text(&path)).transpose();
        text.map(|found| found.map(|source| source.text().to_owned())).map_err(|error| {
            minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, error.to_string())
        })
    });
    environment.set_auto_escape_callback(|name| {
        let name = name.to_lowercase();
        let is_markup = name
            .split('.')
            .skip(1)
            .any(|part| ["xml", "html", "htm", "svg", "bpts"].contains(&part));
        if is_markup { AutoEscape::Html } else { AutoEscape::None }
    });

    for (name, language) in [
        ("python", Language::Python),
        ("rust", Language::Rust),
        ("java", Language::Java),
        ("javascript", Language::JavaScript),
        ("c", Language::C),
    ] {
        environment.add_filter(name, move |value: &Value, kind: Option<&str>| {
            json(value).map(|value| literal::literal(language, &value, kind.unwrap_or_default()))
        });
    }
    environment.add_filter("xml", |value: &Value| {
        let text = literal::xml(&show_value(&json(value)?));
        let refusal = |cause| minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, cause);
        text.map(Value::from_safe_string).map_err(refusal)
    });
    environment
        .add_filter("decimal", |value: &Value| json(value).map(|value| literal::decimal(&value)));
    type OnText = fn(&str) -> String;
    for (name, filter) in [
        ("text", str::to_owned as OnText),
        ("comment", literal::comment),
        ("line", literal::line),
        ("cell", literal::cell),
        ("shell", |text| format!("'{}'", text.replace('\'', r"'\''"))),
        ("snake", str::to_snake_case),
        ("camel", str::to_lower_camel_case),
        ("pascal", str::to_upper_camel_case),
    ] {
        environment.add_filter(name, move |value: &Value| {
            json(value).map(|value| filter(&show_value(&value)))
        });
    }
    environment
}

fn json(value: &Value) -> std::result::Result<serde_json::Value, minijinja::Error> {
    use minijinja::ErrorKind::{InvalidOperation, UndefinedError};
    if value.is_undefined() {
        return Err(UndefinedError.into());
    }
    serde_json::to_value(value)
        .map_err(|error| minijinja::Error::new(InvalidOperation, error.to_string()))
}

fn explain(template: &Source, mut error: &minijinja::Error) -> Error {
    while let Some(inner) = std::error::Error::source(error).and_then(|inner| inner.downcast_ref())
    {
        error = inner;
    }
    let source = match (error.name(), error.template_source()) {
        (Some(name), Some(text)) => Source::new(name, text),
        _ => template.clone(),
    };
    let place = error
        .range()
        .or_else(|| error.line().map(|line| source.line_range(line)))
        .map(|at| source.place(at));
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    let diagnostic = Diagnostic::error("template", format!("{}{detail}", error.kind()));
    diagnostic.at(place.unwrap_or_else(|| Place::file(source.name()))).into()
}
