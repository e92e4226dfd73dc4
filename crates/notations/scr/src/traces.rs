//! The columns of recorded traces, and of vectors with their old state.

use std::path::Path;

use specwalk_core::sheet::Cell;
use specwalk_core::{Error, Reader, Result, Test, Value, names};
use specwalk_sheets::{Shape, Variable};

use crate::expr::VarId;
use crate::interpreter::ACTION;
use crate::model::Spec;

pub fn read(spec: &Spec, path: &Path, reader: &Reader) -> Result<Vec<Test>> {
    let variable = |id| {
        Variable::new(spec.name(id), spec.is_input(id), move |cell| value(spec, id, cell).map(Some))
    };
    let variables: Vec<Variable> = (0..spec.variables.len()).map(variable).collect();
    specwalk_sheets::read(path, reader, Shape::Steps(ACTION), &variables)
}

fn value(spec: &Spec, id: VarId, cell: Cell) -> Result<Value> {
    let domain = spec.domain(id);
    let number = if domain.is_numeric() { cell.number()? } else { None };
    let text = number.unwrap_or_else(|| names::visible(cell.text()).trim().to_owned());
    domain.read(&text.into()).map(|value| domain.to_value(value)).ok_or_else(|| {
        let message = format!("`{}` is {domain}, so it cannot be `{}`", spec.name(id), cell.text());
        Error::new("value", message)
    })
}
