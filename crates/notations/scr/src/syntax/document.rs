//! Models that are kept with their requirements: in Markdown, or in a workbook.

use std::path::Path;

use specwalk_core::sheet::{Row, is_workbook, read_workbook, refuse_errors};
use specwalk_core::{Place, Reader, Result, Source};

use super::tree::{Name, Span, TableKind};

/// A model's text and, if that was made of a workbook, where each of its cells starts.
#[derive(Clone)]
pub struct Document {
    pub source: Source,
    cells: Vec<(usize, Option<String>)>,
}

impl From<Source> for Document {
    fn from(source: Source) -> Self {
        Self { source, cells: Vec::new() }
    }
}

impl Document {
    /// In a workbook, a row with one cell is a line of a model, and other rows are those of tables.
    pub fn read(path: &Path, reader: &Reader) -> Result<Self> {
        if !is_workbook(path) {
            return Ok(reader.text(path)?.into());
        }
        let (mut text, mut cells) = (String::new(), Vec::new());
        let is_wide = |row: &Row| row.filled().count() > 1;
        for sheet in read_workbook(path, reader)? {
            refuse_errors(sheet.rows().flat_map(Row::filled))?;
            let rows: Vec<Row> = sheet.rows().collect();
            for block in
                rows.chunk_by(|a, b| is_wide(a) && is_wide(b) && a.number() + 1 == b.number())
            {
                let columns = || block.iter().flat_map(|row| row.filled()).map(|cell| cell.column);
                let (first, last) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
                let pipe = if first < last { "|" } else { "" };
                for row in block {
                    for cell in (first..=last).map(|column| row.cell(column)) {
                        cells.push((text.len(), cell.place().cell));
                        let words = cell.text().replace("||", " or ").replace(['\r', '\n'], " ");
                        // A `#` in a remark must not hide the cells after it.
                        text += &match first < last {
                            true => format!("| {} ", words.replace('|', "\\|").replace('#', "＃")),
                            false => cell.text().to_owned(),
                        };
                    }
                    text += &format!("{pipe}\n");
                }
            }
        }
        Ok(Self { source: Source::new(path.display().to_string(), text), cells })
    }

    /// Adds the workbook's cell to a place in the text.
    pub fn locate(&self, place: &mut Place) {
        if let Some((_, span)) = &place.span {
            let before = self.cells.partition_point(|cell| cell.0 <= span.start);
            place.cell = self.cells[..before].last().and_then(|cell| cell.1.clone());
        }
    }
}

pub fn is_markdown(source: &Source) -> bool {
    let name = source.name().to_lowercase();
    name.ends_with(".md") || name.ends_with(".markdown")
}

/// The table that a title such as `Table 2: Event table for Overridden` opens.
pub fn title(text: &str, line: &Span) -> Option<(TableKind, Name)> {
    const PHRASES: [(&str, TableKind); 5] = [
        ("mode class", TableKind::Transitions),
        ("mode table", TableKind::Transitions),
        ("transition table", TableKind::Transitions),
        ("event table", TableKind::Events),
        ("condition table", TableKind::Conditions),
    ];
    let is_noise = |c: char| c.is_whitespace() || "#*`.:".contains(c);
    let words = text[line.clone()].trim_end_matches(is_noise);
    let name = words.rsplit(is_noise).next()?;
    let before = words[..words.len() - name.len()].trim_end_matches(is_noise).to_lowercase();
    let before = before.trim_end_matches(" for").trim_end_matches(" of");
    let &(_, kind) = PHRASES.iter().find(|(phrase, _)| before.ends_with(phrase))?;
    let end = line.start + words.len();
    let name = Name { text: specwalk_core::names::compose(name), span: end - name.len()..end };
    Some((kind, name))
}
