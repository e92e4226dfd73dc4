//! Source text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A named text whose lines end in `\n`. Cloning is cheap.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    name: String,
    text: String,
    /// Built on first use: most files of a large project are never pointed at.
    line_starts: OnceLock<Vec<usize>>,
    /// Spares counting characters, which is slow when a program wrote everything on one line.
    is_ascii: OnceLock<bool>,
}

impl Source {
    /// Line ends of every platform become `\n`, so no parser meets a `\r`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self(Arc::new(Text {
            name: name.into(),
            text,
            line_starts: OnceLock::new(),
            is_ascii: OnceLock::new(),
        }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of a byte range, which is clamped to the text.
    pub fn place(&self, range: Range<usize>) -> Place {
        let start = self.text().floor_char_boundary(range.start);
        let end = self.text().ceil_char_boundary(range.end.max(start));
        let (line, column) = self.position(start);
        let (end_line, end_column) = self.position(end);
        Place {
            file: self.name().to_owned(),
            line,
            column,
            end_line,
            end_column,
            cell: None,
            span: Some((self.clone(), start..end)),
        }
    }

    /// The place of all its text.
    pub fn whole(&self) -> Place {
        self.place(0..self.text().len())
    }

    /// The byte range of a line, counted from 1, without its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let length = self.text().len();
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(length);
        start..starts.get(line.max(1)).map_or(length, |next| next - 1)
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        let before = &self.text()[starts[line - 1]..offset];
        let is_ascii = *self.0.is_ascii.get_or_init(|| self.text().is_ascii());
        let column = 1 + if is_ascii { before.len() } else { before.chars().count() };
        (line as u32, column as u32)
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let breaks = self.text().match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Source({})", self.name())
    }
}

/// Where something stands. Lines and columns count characters from 1; line 0 is the whole file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// A workbook's cell, such as `Tree!B7`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<String>,
    /// The text to underline.
    #[serde(skip)]
    pub span: Option<(Source, Range<usize>)>,
}

impl Place {
    pub fn file(file: impl Into<String>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    pub fn cell(file: impl Into<String>, cell: impl Into<String>) -> Self {
        Self { cell: Some(cell.into()), ..Self::file(file) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.cell, self.line) {
            (Some(cell), _) => write!(f, "{}, cell {cell}", self.file),
            (None, 0) => write!(f, "{}", self.file),
            (None, line) => write!(f, "{}:{line}:{}", self.file, self.column),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_count_characters_whatever_the_line_ends() {
        for text in ["a\nбуква x", "a\r\nбуква x", "a\rбуква x"] {
            let source = Source::new("m", text);
            let at = source.text().find('x').unwrap();
            assert_eq!(source.place(at..at + 1).to_string(), "m:2:7");
        }
    }

    #[test]
    fn ranges_past_the_end_are_clamped() {
        let source = Source::new("m", "ab\n");
        assert_eq!(source.place(7..9).to_string(), "m:2:1");
        assert_eq!(source.line_range(1), 0..2);
        assert_eq!(source.line_range(5), 3..3);
    }
}
