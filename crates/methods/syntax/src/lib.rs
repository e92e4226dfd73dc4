//! What the notations' parsers share, so that they stop at the same depth and word their errors
//! alike.
//!
//! A notation splits its text into [`Tokens`], and its recursive-descent parser implements
//! [`Cursor`] to walk them. A language whose names may hold almost anything has no tokens: its
//! parser scans the text itself, and takes only [`mismatch`] and [`too_deep`] from here.

use std::borrow::Borrow;
use std::ops::Range;

use specwalk_core::{Diagnostic, MAX_NESTING};

/// A word or a sign. `K` is the lexer's kinds of token, and `S` its kind of position.
#[derive(Clone, Copy)]
pub struct Token<'a, K, S = Range<usize>> {
    pub kind: K,
    pub text: &'a str,
    pub span: S,
    pub starts_line: bool,
}

/// Tokens, the last of which marks the end, and how far a parser has come in them.
pub struct Tokens<'a, K, S = Range<usize>> {
    pub all: Vec<Token<'a, K, S>>,
    pub at: usize,
    pub depth: usize,
}

impl<'a, K> Tokens<'a, K> {
    /// The tokens that a lexer found in `text`, and `end` right after the last.
    pub fn new(text: &'a str, found: impl IntoIterator<Item = (K, Range<usize>)>, end: K) -> Self {
        let (mut all, mut last) = (Vec::new(), 0);
        for (kind, span) in found {
            let span = span.start..text.ceil_char_boundary(span.end);
            let starts_line = last == 0 || text[last..span.start].contains('\n');
            last = span.end;
            all.push(Token { kind, text: &text[span.clone()], span, starts_line });
        }
        all.push(Token { kind: end, text: "", span: last..last, starts_line: true });
        Self { all, at: 0, depth: 0 }
    }
}

/// The steps of recursive descent, for a parser that holds [`Tokens`]. None passes the end.
pub trait Cursor<'a, S: Clone = Range<usize>>: Sized {
    type Kind: Clone + PartialEq;
    type Error;

    /// What is being read, as in "but the text ends".
    const WHOLE: &'static str = "text";

    fn tokens(&self) -> &Tokens<'a, Self::Kind, S>;

    fn tokens_mut(&mut self) -> &mut Tokens<'a, Self::Kind, S>;

    /// An error at the next token.
    fn error(&self, code: &str, message: String) -> Self::Error;

    /// Whether `token` is the keyword or sign `text`.
    fn spells(token: &Token<'a, Self::Kind, S>, text: &str) -> bool {
        token.text == text
    }

    /// The error for a token that is not `what`. A parser may know better than [`Self::mismatch`].
    fn expected(&self, what: &str) -> Self::Error {
        self.mismatch(what)
    }

    fn mismatch(&self, what: &str) -> Self::Error {
        let found = if self.at_end() { None } else { Some(self.peek(0).text) };
        self.error("syntax", mismatch(what, found, Self::WHOLE))
    }

    fn peek(&self, ahead: usize) -> &Token<'a, Self::Kind, S> {
        let Tokens { all, at, .. } = self.tokens();
        &all[(at + ahead).min(all.len() - 1)]
    }

    /// The last token that was taken, or else the first.
    fn previous(&self) -> &Token<'a, Self::Kind, S> {
        &self.tokens().all[self.tokens().at.saturating_sub(1)]
    }

    /// From `start` to the end of the last token that was taken.
    fn since(&self, start: usize) -> Range<usize>
    where
        S: Borrow<Range<usize>>,
    {
        start..self.previous().span.borrow().end.max(start)
    }

    fn at_end(&self) -> bool {
        self.tokens().at + 1 >= self.tokens().all.len()
    }

    fn is(&self, text: &str) -> bool {
        self.is_at(0, text)
    }

    fn is_at(&self, ahead: usize, text: &str) -> bool {
        Self::spells(self.peek(ahead), text)
    }

    fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    fn skip(&mut self, count: usize) {
        let tokens = self.tokens_mut();
        tokens.at = (tokens.at + count).min(tokens.all.len() - 1);
    }

    fn advance(&mut self) -> Token<'a, Self::Kind, S> {
        let token = self.peek(0).clone();
        self.skip(1);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        self.is(text).then(|| self.skip(1)).is_some()
    }

    fn eat_kind(&mut self, kind: Self::Kind) -> bool {
        (self.peek(0).kind == kind).then(|| self.skip(1)).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), Self::Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// `what` is what else could have come here.
    fn expect_end(&self, what: &str) -> Result<(), Self::Error> {
        if self.at_end() { Ok(()) } else { Err(self.expected(what)) }
    }

    /// One or more items, with `joint` between them.
    fn separated<T>(
        &mut self,
        joint: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<Vec<T>, Self::Error> {
        let mut items = vec![item(self)?];
        while self.eat(joint) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses one level deeper, and then returns to this level.
    fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<T, Self::Error> {
        let depth = self.tokens().depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.tokens_mut().depth = depth;
        parsed
    }

    /// Counts a level of the syntax tree, so that what walks the tree may recurse.
    fn deepen(&mut self) -> Result<(), Self::Error> {
        self.tokens_mut().depth += 1;
        if self.tokens().depth > MAX_NESTING {
            return Err(self.error("limit", too_deep("this is").message));
        }
        Ok(())
    }
}

/// The error for what passes [`MAX_NESTING`]. `subject` ends in its verb, as in "boundaries are".
pub fn too_deep(subject: &str) -> Diagnostic {
    Diagnostic::error("limit", format!("{subject} nested more than {MAX_NESTING} deep"))
}

/// The most characters of a token that a message repeats: a string or a body may be pages long.
const MAX_SHOWN: usize = 60;

/// The message for what was `found`, or for the end of the `whole`, in the place of `what`.
pub fn mismatch(what: &str, found: Option<&str>, whole: &str) -> String {
    let Some(found) = found else { return format!("expected {what}, but the {whole} ends") };
    let mut shown: String = found.chars().take(MAX_SHOWN).collect();
    // A stray character may be one that cannot be seen.
    if shown.chars().count() == 1 && !shown.starts_with(|c: char| c.is_ascii_graphic()) {
        shown = shown.escape_debug().to_string();
    }
    format!("expected {what}, found `{shown}`")
}

/// What follows the white space and C's comments at the start of `text`. A comment that is not
/// closed is left for the caller to report.
pub fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some((_, rest)) = text.strip_prefix("/*").and_then(|t| t.split_once("*/")) {
            text = rest;
        } else {
            return text;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_closed_comments_are_passed() {
        assert_eq!(after_comments(" // a */\n/* b\n// */ /**/c // d"), "c // d");
        assert_eq!(after_comments("/**/ /*/ a"), "/*/ a");
        assert_eq!(after_comments("// a"), "");
    }

    #[test]
    fn only_what_cannot_be_seen_is_escaped() {
        assert_eq!(mismatch("`;`", Some("\0"), "file"), "expected `;`, found `\\0`");
        assert_eq!(mismatch("`;`", Some("\""), "file"), "expected `;`, found `\"`");
        assert_eq!(mismatch("`;`", None, "file"), "expected `;`, but the file ends");
    }
}
