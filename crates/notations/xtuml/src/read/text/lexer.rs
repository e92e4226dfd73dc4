//! The tokens of the textual syntax.

use crate::schema::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in single quotes, which is never a keyword.
    Quoted,
    String,
    Number,
    /// `@name`.
    Mark,
    /// What stands between `@noparse` and `@endnoparse`.
    Body,
    Divider,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without its quotes or `@`.
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of a file, the last of which is [`Kind::End`].
pub fn tokens(file: u32, source: &str) -> Result<Vec<Token<'_>>, (Span, String)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let run =
        |text: &str, part: &dyn Fn(char) -> bool| text.find(|c| !part(c)).unwrap_or(text.len());
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let unclosed =
            |what: &str| (Span::new(file, at..at + 1), format!("this {what} is not closed"));
        let digits = rest.strip_prefix('-').unwrap_or(rest);
        // The length, and how much of it opens and closes the token.
        let (kind, length, open, close) = if first.is_whitespace() {
            at += first.len_utf8();
            continue;
        } else if rest.starts_with("//") {
            at += run(rest, &|c| c != '\n');
            continue;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            at += comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4;
            continue;
        } else if rest.starts_with("@noparse") && !rest[8..].trim_start().starts_with(';') {
            let end = rest.find("@endnoparse").ok_or_else(|| {
                let message = "this body has no `@endnoparse`; the file may be cut off";
                (Span::new(file, at..at + 8), message.to_owned())
            })?;
            (Kind::Body, end + 11, 8, 11)
        } else if first == '@' {
            (Kind::Mark, 1 + run(&rest[1..], &is_word), 1, 0)
        } else if first == '\'' || first == '"' {
            let end =
                rest[1..].find([first, '\n']).filter(|end| rest[1 + end..].starts_with(first));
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
        };
        let inner = at + open..at + length - close;
        tokens.push(Token { kind, text: &source[inner.clone()], span: Span::new(file, inner) });
        at += length;
    }
    let span = tokens.last().map_or(Span::new(file, 0..0), |last| last.span);
    tokens.push(Token { kind: Kind::End, text: "", span });
    Ok(tokens)
}
