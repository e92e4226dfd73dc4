//! The columns of a sheet of tests: one for each input, and for each decision.

use std::path::Path;

use indexmap::IndexSet;
use specwalk_core::sheet::Cell;
use specwalk_core::{Error, Reader, Result, Test, Value};
use specwalk_sheets::{Shape, Variable};

use crate::machine::ACTION;
use crate::model::Definitions;
use crate::value::{Kind, Scalar};

pub fn read(definitions: &Definitions, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
    let variable = |name, is_input, kind: Option<Kind>| {
        Variable::new(name, is_input, move |cell| value(cell, kind).map(Some))
    };
    // A structure has a column for each component, or one that holds it whole.
    let components = definitions.inputs.values().filter(|input| input.path.len() > 1);
    let structures: IndexSet<&str> = components.map(|input| input.path[0].as_str()).collect();
    let mut variables = Vec::new();
    for (name, input) in &definitions.inputs {
        variables.push(variable(name.as_str(), true, Some(input.kind)));
    }
    variables.extend(structures.into_iter().map(|name| variable(name, true, None)));
    for decision in &definitions.decisions {
        let gives_list = decision.table().is_some_and(|table| table.policy.gives_list());
        let kind = match decision.results()[..] {
            [(_, kind)] if !gives_list => kind,
            _ => None,
        };
        variables.push(variable(&decision.name, false, kind));
    }
    specwalk_sheets::read(path, reader, Shape::Tests(ACTION), &variables)
}

/// What has no simple kind is written as JSON.
fn value(cell: Cell, kind: Option<Kind>) -> Result<Value> {
    let respelt = match kind {
        Some(Kind::Number) => cell.number()?,
        Some(Kind::Duration) => duration(cell.text()),
        Some(Kind::DateTime) => Some(cell.text().replacen(' ', "T", 1)),
        _ => None,
    };
    let value = match (respelt.as_deref().unwrap_or(cell.text()), kind) {
        ("", Some(Kind::Text)) => Some("".into()),
        ("" | "null", _) => Some(Value::Null),
        (text, Some(kind)) => Scalar::parse(kind, text).map(|scalar| scalar.to_exact_value()),
        (text, None) => serde_json::from_str(text).ok(),
    };
    value.ok_or_else(|| {
        let wanted = kind.map_or("JSON value".to_owned(), |kind| kind.to_string());
        Error::new("value", format!("`{}` is no {wanted}", cell.text()))
    })
}

/// A spreadsheet's `36:00:00` as FEEL writes it.
fn duration(text: &str) -> Option<String> {
    let (sign, size) = text.strip_prefix('-').map_or(("", text), |size| ("-", size));
    let (hours, rest) = size.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    Some(format!("{sign}PT{hours}H{minutes}M{seconds}S"))
}
