//! What a notation says of its sheets.

use specwalk_core::sheet::Cell;
use specwalk_core::{Result, Value};

/// What a row is. Each carries the action of its steps.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// A whole test, of a model that has no state.
    Tests(&'a str),
    /// One step of a test.
    Steps(&'a str),
    /// One step of a test, with its action in a column unless the model has only this one. Values
    /// may stand in lists, and may have any names.
    Calls(Option<&'a str>),
}

type Read<'a> = dyn Fn(Cell) -> Result<Option<Value>> + 'a;

/// An input or a result that a column may be named after.
pub struct Variable<'a> {
    pub name: &'a str,
    pub is_input: bool,
    read: Box<Read<'a>>,
}

impl<'a> Variable<'a> {
    /// `read` fails on a cell that holds none of its values, and gives `None` if the cell leaves it
    /// open. It is asked of an input's empty cells too.
    pub fn new(
        name: &'a str,
        is_input: bool,
        read: impl Fn(Cell) -> Result<Option<Value>> + 'a,
    ) -> Self {
        Self { name, is_input, read: Box::new(read) }
    }

    /// A dash or `n/a` is no value, unless the variable has that very value.
    pub(crate) fn value(&self, cell: Cell) -> Result<Option<Value>> {
        match (self.read)(cell) {
            Err(_) if is_blank(cell.text()) => Ok(None),
            value => value.map_err(|error| error.or_at(Some(&cell.place()))),
        }
    }

    /// A result that the model cannot give is a wrong result, not a bad file.
    pub(crate) fn result(&self, cell: Cell) -> Result<Option<Value>> {
        if cell.text().is_empty() {
            return Ok(None);
        }
        self.value(cell).or_else(|_| {
            let number = cell.number()?.and_then(|number| number.parse().ok());
            Ok(Some(number.unwrap_or_else(|| cell.text().into())))
        })
    }
}

/// Whether this is what people write in a cell that has nothing to say.
pub fn is_blank(text: &str) -> bool {
    ["", "-", "–", "—", "n/a"].iter().any(|blank| blank.eq_ignore_ascii_case(text))
}
