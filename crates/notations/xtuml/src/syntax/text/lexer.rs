//! The tokens of the textual syntax.

use crate::syntax::token::{Kind, Lexed, unclosed};

/// The token that `rest` starts with.
pub fn token(rest: &str) -> Lexed {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let run =
        |text: &str, part: &dyn Fn(char) -> bool| text.find(|c| !part(c)).unwrap_or(text.len());
    let first = rest.chars().next().unwrap_or_default();
    let digits = rest.strip_prefix('-').unwrap_or(rest);
    Ok(if rest.starts_with("@noparse") && !rest[8..].trim_start().starts_with(';') {
        let cut_off = || (8, "this body has no `@endnoparse`; the file may be cut off".to_owned());
        (Kind::Body, rest.find("@endnoparse").ok_or_else(cut_off)? + 11, 8, 11)
    } else if first == '@' {
        (Kind::Mark, 1 + run(&rest[1..], &is_word), 1, 0)
    } else if first == '\'' || first == '"' {
        let end = rest[1..].find([first, '\n']).filter(|end| rest[1 + end..].starts_with(first));
        let kind = if first == '"' { Kind::String } else { Kind::Quoted };
        (kind, end.ok_or_else(|| unclosed("quote"))? + 2, 1, 1)
    } else if digits.starts_with(|c: char| c.is_ascii_digit()) {
        let number = &rest[..1 + run(&rest[1..], &|c| c.is_ascii_digit() || c == '.')];
        (Kind::Number, number.find("..").unwrap_or(number.len()), 0, 0)
    } else if is_word(first) {
        (Kind::Word, run(rest, &is_word), 0, 0)
    } else if rest.starts_with("---") {
        (Kind::Divider, run(rest, &|c| c == '-'), 0, 0)
    } else {
        let long = ["::", "=>", "..", "-(o-", "-o)-"].into_iter().find(|s| rest.starts_with(s));
        (Kind::Symbol, long.map_or(first.len_utf8(), str::len), 0, 0)
    })
}
