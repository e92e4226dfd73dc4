//! Characters that are part of a model although nobody sees them.
//!
//! They may be the very thing to test, so they stay, with a warning.

use specwalk_core::{Diagnostic, Error, names};

use crate::outline::Node;
use crate::scan::{Span, is_quote};

/// One cause, such as pasted text, usually accounts for all of them.
const MAX_TOLD: usize = 5;
const CODE: &str = "hidden-character";

/// The first invisible character of each line.
pub fn characters(whole: Span) -> Vec<Diagnostic> {
    let first = |line: Span| {
        let (at, c) = line.text().char_indices().find(|&(_, c)| names::is_invisible(c))?;
        let place = line.part(at..at + c.len_utf8()).place();
        let warning = Diagnostic::warning(CODE, format!("{} stands here", describe(c))).at(place);
        Some(warning.help("delete it, unless the tests should hold it"))
    };
    whole.lines().into_iter().filter_map(first).take(MAX_TOLD).collect()
}

/// The names with no quotes in which a space only looks like the usual one.
pub fn spaces(nodes: &[Node]) -> Vec<Diagnostic> {
    let odd = |node: &Node| {
        let c = node.name.chars().find(|&c| is_odd_space(c))?;
        let message = format!("`{}` holds {}", node.name, describe(c));
        let warning = Diagnostic::warning(CODE, message).at(node.place.clone());
        Some(warning.help("type a plain space, unless the tests should hold this one"))
    };
    nodes.iter().filter(|node| !is_quoted(node)).filter_map(odd).take(MAX_TOLD).collect()
}

pub fn is_quoted(node: &Node) -> bool {
    let span = node.place.span.as_ref();
    span.is_some_and(|(source, range)| source.text()[range.clone()].starts_with(is_quote))
}

/// Puts warnings before the errors that they may have caused.
pub fn before(warnings: &[Diagnostic], error: Error) -> Error {
    Error([warnings, &error.0].concat())
}

pub fn is_odd_space(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}')
}

/// `a no-break space (U+00A0)`.
pub fn describe(c: char) -> String {
    let what = match c {
        '\u{a0}' | '\u{202f}' => "a no-break space",
        '\u{1b}' => "a terminal's escape code",
        _ if is_odd_space(c) => "an unusual space",
        _ if c.is_control() => "a control character",
        _ => "an invisible character",
    };
    format!("{what} (U+{:04X})", u32::from(c))
}
