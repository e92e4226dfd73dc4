//! Text whose cells are parted by commas, semicolons or tabs.

use std::cmp::Reverse;
use std::ops::Range;

use super::{HEADER_SEARCH, Line, Origin, Sheet};
use crate::suite_file::MAX_STEPS;
use crate::{Diagnostic, Result, Source, names};

pub(super) fn parse(source: &Source, is_column: &dyn Fn(&str) -> bool) -> Result<Sheet> {
    let text = source.text();
    let first = text.lines().next().unwrap_or("");
    let (start, delimiter) = match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        &[b's', b'e', b'p', b'=', delimiter, ..] if delimiter.is_ascii() => {
            (first.len(), delimiter)
        }
        _ => {
            // Only one column names as many under each, and then its commas are decimal ones.
            let known = |&delimiter: &u8| {
                let top = split(source, 0, delimiter, HEADER_SEARCH);
                Reverse(top.header(is_column).map(|(_, known)| known))
            };
            (0, [b'\t', b';', b','].into_iter().min_by_key(known).unwrap_or(b','))
        }
    };
    let sheet = split(source, start, delimiter, MAX_STEPS + 1);
    if let Some(line) = sheet.lines.get(MAX_STEPS) {
        let message = format!("a table may have {}", names::count(MAX_STEPS, "row"));
        return Err(Diagnostic::error("limit", message).at(source.place(line.at..line.at)).into());
    }

    // An open quote takes in the rest of the file, so it can only be in the last cell.
    if let Some(last) = sheet.lines.last() {
        let range = field_range(text, last.at, delimiter, last.cells.len() - 1);
        let field = &text[range.clone()];
        if field.starts_with('"') && field.matches('"').count() % 2 == 1 {
            let at = source.place(range.start..range.start + 1);
            return Err(Diagnostic::error("sheet", "this quote is never closed").at(at).into());
        }
    }
    Ok(sheet)
}

fn split(source: &Source, start: usize, delimiter: u8, most: usize) -> Sheet {
    let text = &source.text()[start..];
    let records = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .into_records();
    // Reading valid UTF-8 from memory, with rows of any length, cannot fail.
    let lines = records.flatten().take(most).map(|cells| {
        let after_last = cells.position().map_or(0, |position| position.byte() as usize);
        let blank = text.as_bytes()[after_last..].iter().take_while(|&&byte| byte == b'\n').count();
        Line { at: start + after_last + blank, cells, kinds: Vec::new() }
    });
    Sheet::new(Origin::Text { source: source.clone(), delimiter }, lines.collect())
}

/// Where a field of the record at `record` is written; the record's end if it has no such field.
pub(super) fn field_range(text: &str, record: usize, delimiter: u8, column: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let (mut start, mut field, mut quoted) = (record, 0, false);
    for (at, &byte) in bytes.iter().enumerate().skip(record) {
        match byte {
            b'"' if bytes[start] == b'"' => quoted = !quoted,
            _ if quoted || (byte != delimiter && byte != b'\n') => {}
            _ if field == column => return start..at,
            b'\n' => return at..at,
            _ => (start, field) = (at + 1, field + 1),
        }
    }
    if field == column { start..text.len() } else { text.len()..text.len() }
}
