//! Models as their files hold them, before ids and scripts mean anything.

mod graphml;
mod json;
mod label;

use std::ops::Range;
use std::path::{Path, PathBuf};

use specwalk_core::{Error, Place, Reader, Result, Source, Values};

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

pub(crate) fn is_model(path: &Path) -> bool {
    crate::NOTATIONS[0].has_extension_of(path)
}

pub(crate) fn all(paths: &[PathBuf], reader: &Reader) -> Result<(Vec<Source>, Vec<Drawing>)> {
    let (mut sources, mut drawings) = (Vec::new(), Vec::new());
    for path in paths {
        let in_folder = reader.is_folder(path);
        let files = if in_folder { reader.files_below(path)? } else { vec![path.clone()] };
        for file in files.iter().filter(|file| !in_folder || is_model(file)) {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let is_json = file.extension().is_some_and(|e| e.eq_ignore_ascii_case("json"));
            let source = if is_json { reader.text(file)? } else { reader.xml(file)? };
            let is_graphml = file.extension().is_some_and(|e| e.eq_ignore_ascii_case("graphml"));
            if is_graphml || source.text().trim_start().starts_with('<') {
                drawings.push(graphml::read(&source, &stem)?);
            } else {
                drawings.extend(json::read(&source, &stem, in_folder)?);
            }
            sources.push(source);
        }
    }
    if drawings.is_empty() {
        return Err(Error::new("model", "no `.json` or `.graphml` file with a model was found"));
    }
    Ok((sources, drawings))
}
