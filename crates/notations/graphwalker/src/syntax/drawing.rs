//! What both formats give: a model with its ids unresolved, and its scripts as text.

use std::ops::Range;

use specwalk_core::{Place, Source, Values};

pub(crate) struct Drawing {
    pub name: Text,
    pub start: Option<Text>,
    pub actions: Vec<Text>,
    pub tags: Vec<String>,
    pub vertices: Vec<Drawn>,
    pub edges: Vec<Drawn>,
    /// The ids of the edges of the predefined path.
    pub path: Vec<Text>,
}

/// A vertex or an edge.
#[derive(Default)]
pub(crate) struct Drawn {
    pub id: String,
    pub name: String,
    pub place: Place,
    pub shared: Option<String>,
    pub source: Option<Text>,
    pub target: Option<Text>,
    pub guard: Option<Text>,
    pub actions: Vec<Text>,
    pub tags: Vec<String>,
    pub blocked: bool,
    pub properties: Values,
}

/// Text with its escapes undone, and where the file has it.
#[derive(Clone)]
pub(crate) struct Text {
    pub value: String,
    source: Source,
    range: Range<usize>,
}

impl Text {
    /// `range` is narrowed to `value` if the file spells it without escapes.
    pub fn new(value: impl Into<String>, source: &Source, range: Range<usize>) -> Self {
        let value = value.into();
        let found = source.text().get(range.clone()).and_then(|raw| raw.find(&value));
        let range =
            found.map_or(range.clone(), |at| range.start + at..range.start + at + value.len());
        Self { value, source: source.clone(), range }
    }

    pub fn place(&self) -> Place {
        self.source.place(self.range.clone())
    }

    pub fn part(&self, part: Range<usize>) -> Self {
        let value = &self.value[part.clone()];
        let Range { start, end } = self.range;
        let is_verbatim = end - start == self.value.len();
        let range = if is_verbatim { start + part.start..start + part.end } else { start..end };
        Self::new(value, &self.source, range)
    }
}
