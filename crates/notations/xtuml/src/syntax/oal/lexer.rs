//! OAL's tokens. A body is read where it stands in its file, so spans need no mapping.

use crate::syntax::token::{Kind, Lexed, unclosed};

/// The token that `rest` starts with. `tick` encloses a phrase.
pub fn token(rest: &str, tick: &str) -> Lexed {
    let (kind, length, quote) = if let Some(string) = rest.strip_prefix('"') {
        let end = string.find(['"', '\n']).filter(|&end| string[end..].starts_with('"'));
        (Kind::String, end.ok_or_else(|| unclosed("string"))? + 2, 1)
    } else if let Some(phrase) = rest.strip_prefix(tick) {
        let end = phrase.find(tick).ok_or_else(|| unclosed("phrase"))?;
        (Kind::Quoted, end + 2 * tick.len(), tick.len())
    } else if let Some((kind, length)) = number(rest.as_bytes()) {
        (kind, length, 0)
    } else if rest.starts_with(is_word) {
        (Kind::Word, rest.find(|c| !is_word(c)).unwrap_or(rest.len()), 0)
    } else {
        // In `name:::f()` the first colon ends the argument's name.
        let long = ["::", "->", "==", "!=", "<=", ">="].iter().any(|s| rest.starts_with(s));
        (
            Kind::Symbol,
            rest.ceil_char_boundary(if long && !rest.starts_with(":::") { 2 } else { 1 }),
            0,
        )
    };
    Ok((kind, length, quote, quote))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '#' | '@' | '\u{300}'..='\u{36f}')
}

fn number(bytes: &[u8]) -> Option<(Kind, usize)> {
    let digits = |from: usize| bytes[from..].iter().take_while(|c| c.is_ascii_digit()).count();
    let whole = digits(0);
    let mut length = whole;
    if bytes.get(whole) == Some(&b'.') && whole + digits(whole + 1) > 0 {
        length += 1 + digits(whole + 1);
    }
    if length > 0 && matches!(bytes.get(length), Some(b'e' | b'E')) {
        let exponent = length + 1 + usize::from(matches!(bytes.get(length + 1), Some(b'+' | b'-')));
        if digits(exponent) > 0 {
            length = exponent + digits(exponent);
        }
    }
    match length {
        0 => None,
        _ if length == whole => Some((Kind::Number, length)),
        _ => {
            let suffix = matches!(bytes.get(length), Some(b'f' | b'F' | b'l' | b'L'));
            Some((Kind::Real, length + usize::from(suffix)))
        }
    }
}
