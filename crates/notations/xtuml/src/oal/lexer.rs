//! OAL's tokens. A body is read where it stands in its file, so spans need no mapping.

use super::Parsed;
use super::ast::Name;
use crate::schema::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Integer,
    Real,
    String,
    Phrase,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without its quotes.
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub fn name(self) -> Name<'a> {
        Name { text: self.text, span: self.span }
    }
}

/// The tokens of a body, the last of which is [`Kind::End`].
pub fn tokens(source: &str, whole: Span, quoted: bool) -> Parsed<Vec<Token<'_>>> {
    let span = |at: usize, length: usize| {
        let start = whole.start as usize + at;
        Span::new(whole.file, start..start + length)
    };
    let tick = if quoted { "''" } else { "'" };
    let mut tokens = Vec::with_capacity(source.len() / 6);
    let (mut at, mut starts_line) = (0, true);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let unclosed = |what: &str| (span(at, 1), format!("this {what} is not closed"));
        let (kind, length, quote) = if first.is_whitespace() {
            starts_line |= first == '\n';
            at += first.len_utf8();
            continue;
        } else if rest.starts_with("//") {
            at += rest.find('\n').unwrap_or(rest.len());
            continue;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            at += comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4;
            continue;
        } else if let Some(string) = rest.strip_prefix('"') {
            let end = string.find(['"', '\n']).filter(|&end| string[end..].starts_with('"'));
            (Kind::String, end.ok_or_else(|| unclosed("string"))? + 2, 1)
        } else if let Some(phrase) = rest.strip_prefix(tick) {
            let end = phrase.find(tick).ok_or_else(|| unclosed("phrase"))?;
            (Kind::Phrase, end + 2 * tick.len(), tick.len())
        } else if let Some((kind, length)) = number(rest.as_bytes()) {
            (kind, length, 0)
        } else if is_word(first) {
            (Kind::Word, rest.find(|c| !is_word(c)).unwrap_or(rest.len()), 0)
        } else {
            // In `name:::f()` the first colon ends the argument's name.
            let long = ["::", "->", "==", "!=", "<=", ">="].iter().any(|s| rest.starts_with(s));
            (Kind::Symbol, if long && !rest.starts_with(":::") { 2 } else { first.len_utf8() }, 0)
        };
        let text = &rest[quote..length - quote];
        tokens.push(Token { kind, text, span: span(at, length), starts_line });
        (at, starts_line) = (at + length, false);
    }
    let span = tokens.last().map_or(span(0, 0), |last| last.span);
    tokens.push(Token { kind: Kind::End, text: "", span, starts_line });
    Ok(tokens)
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
        _ if length == whole => Some((Kind::Integer, length)),
        _ => {
            let suffix = matches!(bytes.get(length), Some(b'f' | b'F' | b'l' | b'L'));
            Some((Kind::Real, length + usize::from(suffix)))
        }
    }
}
