//! Lines, comments, quotes, lists and data.

use specwalk_core::{Result, Value, Values};

use crate::outline::typed;
use crate::scan::{Span, is_quote};

const TAB: usize = 4;

pub struct Line<'a> {
    pub indent: usize,
    pub span: Span<'a>,
}

/// The characters outside quotes, each with how many braces are open before it. A quote inside a
/// word, as in `3.5" disk`, opens nothing.
fn unquoted_chars(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut quoted, mut depth, mut last) = (false, 0usize, ' ');
    text.char_indices().filter_map(move |(at, c)| {
        let opens = is_quote(c) && !quoted && !last.is_alphanumeric();
        let inside = quoted || opens;
        (quoted, last) = (opens || quoted && !is_quote(c) && c != '\n', c);
        let before = depth;
        match c {
            _ if inside => return None,
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((at, c, before))
    })
}

/// Blanks out comments. Inside a line, `#` starts one only between spaces, so `C#` is a name.
pub fn without_comments(text: &str) -> String {
    let blank = |line: &str| {
        let starts = |&(at, c, _): &(usize, char, usize)| {
            c == '#'
                && (line[..at].trim().is_empty()
                    || line[..at].ends_with(char::is_whitespace)
                        && line[at + 1..].chars().next().is_none_or(char::is_whitespace))
        };
        let end = unquoted_chars(line).find(starts).map_or(line.len(), |found| found.0);
        line[..end].to_owned() + &" ".repeat(line.len() - end)
    };
    text.split('\n').map(blank).collect::<Vec<_>>().join("\n")
}

/// The lines that hold text. One goes on while a brace is open, or if it ends in a comma and the
/// next holds only values.
pub fn logical(whole: Span) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut open = 0usize;
    for physical in whole.lines() {
        let mut span = physical.trim();
        if span.is_empty() {
            continue;
        }
        let width = |width, c| if c == '\t' { width + TAB - width % TAB } else { width + 1 };
        let indent = physical.text()[..span.start - physical.start].chars().fold(0, width);
        let goes_on = |last: &Line| {
            open > 0
                || last.span.text().ends_with(',') && indent > last.indent && colon(span).is_none()
        };
        match lines.last_mut() {
            Some(last) if goes_on(last) => last.span.end = span.end,
            _ => {
                _ = ["- ", "* ", "• "].iter().any(|bullet| span.eat(bullet));
                lines.push(Line { indent, span });
            }
        }
        open = unquoted_chars(span.text()).fold(open, |open, (_, c, _)| match c {
            '{' => open + 1,
            '}' => open.saturating_sub(1),
            _ => open,
        });
    }
    lines
}

fn outermost(span: Span<'_>, wanted: char) -> impl Iterator<Item = (usize, char)> {
    let found = unquoted_chars(span.text()).filter(move |&(_, c, depth)| c == wanted && depth == 0);
    found.map(|(at, c, _)| (at, c))
}

/// The first such character outside quotes and braces.
pub fn find(span: Span, wanted: char) -> Option<usize> {
    outermost(span, wanted).next().map(|(at, _)| at)
}

/// The first colon that ends a word, which the one in `12:30` does not.
pub fn colon(span: Span) -> Option<usize> {
    let ends = |&at: &usize| span.text()[at + 1..].chars().next().is_none_or(char::is_whitespace);
    outermost(span, ':').map(|(at, _)| at).find(ends)
}

/// The pieces between commas and line ends. A comma may end the list.
pub fn items(span: Span) -> Vec<Span> {
    let mut pieces: Vec<Span> = Vec::new();
    let cuts = unquoted_chars(span.text()).filter(|&(_, c, depth)| ",\n".contains(c) && depth == 0);
    for piece in span.cut(cuts.map(|(at, c, _)| (at, c))) {
        let before_comma = span.text()[piece.end - span.start..].starts_with(',');
        if before_comma || !piece.trim().is_empty() {
            pieces.push(piece.trim());
        }
    }
    pieces
}

/// A name, with or without quotes.
pub fn unquoted(mut span: Span) -> Result<String> {
    match span.quoted()? {
        None => Ok(span.text().to_owned()),
        Some(name) if span.is_empty() => Ok(name),
        Some(_) => Err(span.expected("a comma after the quote").into()),
    }
}

/// `{key = value, key = "text"}`.
pub fn bindings(span: Span) -> Result<Values> {
    let mut inner = span;
    if span.sees("{") {
        if !span.text().ends_with('}') || span.text().len() < 2 {
            let error = span.error("syntax", "data must end with `}`");
            return Err(error.help("write `name (fault) {key = value}`, in this order").into());
        }
        inner = span.part(1..span.text().len() - 1).trim();
    }
    let mut data = Values::new();
    for item in items(inner) {
        let Some(sign) = find(item, '=').or_else(|| colon(item)) else {
            let error = item.error("syntax", "expected `key = value`");
            return Err(error.help("put text that holds a comma or a brace in quotes").into());
        };
        let (key, value) = (unquoted(item.before(sign))?, item.after(sign + 1));
        let text = unquoted(value)?;
        let value = if text == value.text() { typed(&text) } else { Value::from(text) };
        if data.insert(key.clone(), value).is_some() {
            return Err(item.error("duplicate", format!("`{key}` is set twice")).into());
        }
    }
    Ok(data)
}
