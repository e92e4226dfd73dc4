//! The fields of a yEd label, which may come in any order.

use specwalk_core::Diagnostic;

use super::drawing::{Drawn, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Vertex,
    Edge,
}

/// A vertex's `INIT` is given as its `actions`.
#[expect(clippy::result_large_err, reason = "it is reported at once")]
pub(super) fn read(label: &Text, owner: Owner, into: &mut Drawn) -> Result<(), Diagnostic> {
    let (text, is_edge) = (label.value.as_str(), owner == Owner::Edge);
    let offset = |rest: &str| text.len() - rest.len();
    let part = |from: &str, length| label.part(offset(from)..offset(from) + length);
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let line = rest.lines().next().unwrap_or_default().trim_end();
        let fail =
            |message: &str| Diagnostic::error("label", message).at(part(rest, line.len()).place());
        let word = &rest[..name_length(rest)];
        let value = rest[word.len()..].trim_start().strip_prefix([':', '=']).map(str::trim_start);
        let script = match (word, value) {
            ("INIT", Some(script)) if !is_edge => Some(script),
            _ if is_edge => rest.strip_prefix('/'),
            _ => None,
        };
        rest = if let Some(comment) = rest.strip_prefix("/*") {
            comment.split_once("*/").ok_or_else(|| fail("this comment is not closed"))?.1
        } else if rest.starts_with("//") {
            &rest[line.len()..]
        } else if let Some(script) = script {
            let end = script.rfind(';').ok_or_else(|| fail("an action must end with `;`"))? + 1;
            into.actions.push(part(script, end));
            &script[end..]
        } else if rest.starts_with('[') && is_edge && into.guard.is_none() {
            let end = closing(rest).ok_or_else(|| fail("this guard has no closing `]`"))?;
            into.guard = Some(part(&rest[1..], end - 1));
            &rest[end + 1..]
        } else if word == "BLOCKED" {
            into.blocked = true;
            &rest[word.len()..]
        } else if let ("SHARED", Some(value), false) = (word, value, is_edge) {
            let end = value.find(char::is_whitespace).unwrap_or(value.len());
            into.shared = Some(value[..end].to_owned()).filter(|name| !name.is_empty());
            &value[end..]
        } else if let ("REQTAG", Some(value)) = (word, value) {
            let mut ends = value.match_indices('\n').map(|(at, _)| at);
            let end = ends.find(|&at| !value[..at].trim_end().ends_with(',')).unwrap_or(value.len());
            let tags = value[..end].split(',').map(str::trim).filter(|tag| !tag.is_empty());
            into.tags.extend(tags.map(str::to_owned));
            &value[end..]
        } else if let Some(value) = value && is_edge && is_for_random_walks(word) {
            value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
        } else if !word.is_empty() && into.name.is_empty() {
            into.name = word.to_owned();
            into.place = part(rest, word.len()).place();
            &rest[word.len()..]
        } else {
            return Err(fail(&format!("`{line}` is no part of a label")).help(match owner {
                Owner::Vertex => "a vertex has one name with no spaces, `SHARED:name`, `INIT:action;`, `REQTAG=a,b` and `BLOCKED`",
                Owner::Edge => "an edge has one name with no spaces, `[guard]`, `/action;`, `REQTAG=a,b`, `BLOCKED`, `weight=` and `dependency=`",
            }));
        }
        .trim_start();
    }
    Ok(())
}

fn is_for_random_walks(word: &str) -> bool {
    ["weight", "dependency"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// A name may be several, joined by `.` or `;`.
fn name_length(text: &str) -> usize {
    let is_part = |c: char| c.is_alphanumeric() || "_$.;".contains(c) || is_accent(c);
    let name = &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())];
    if name.starts_with(['.', ';']) { 0 } else { name.trim_end_matches(['.', ';']).len() }
}

fn is_accent(c: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&c)
}

/// Where the bracket that `text` starts with is closed.
fn closing(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.find(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    })
}
