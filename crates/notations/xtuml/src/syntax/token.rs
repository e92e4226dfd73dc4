//! The tokens of OAL and of the textual syntax, and the cursor over them. The two languages differ
//! in their words but not in their gaps.

use specwalk_syntax::{Cursor, after_comments};

use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name or a phrase in single quotes, which is never a keyword.
    Quoted,
    String,
    /// In OAL, a whole number.
    Number,
    Real,
    /// `@name`.
    Mark,
    /// What stands between `@noparse` and `@endnoparse`.
    Body,
    Divider,
    Symbol,
    End,
}

/// Its text has no quotes or `@`.
pub type Token<'a> = specwalk_syntax::Token<'a, Kind, Span>;
pub type Tokens<'a> = specwalk_syntax::Tokens<'a, Kind, Span>;

/// A syntax error's place and message.
pub type Parsed<T> = Result<T, (Span, String)>;

/// A token's kind and length, and how much of it opens and closes it. Or else the length of what is
/// wrong, and a message.
pub type Lexed = Result<(Kind, usize, usize, usize), (usize, String)>;

/// Splits `text`, which stands at `whole`. `first` reads the token that a text starts with.
pub fn scan(text: &str, whole: Span, first: impl Fn(&str) -> Lexed) -> Parsed<Tokens<'_>> {
    let span = |from: usize, to: usize| {
        Span::new(whole.file, whole.start as usize + from..whole.start as usize + to)
    };
    let (mut all, mut end) = (Vec::with_capacity(text.len() / 6), 0);
    while let rest = after_comments(&text[end..])
        && !rest.is_empty()
    {
        let at = text.len() - rest.len();
        let lexed = if rest.starts_with("/*") { Err(unclosed("comment")) } else { first(rest) };
        let (kind, length, open, close) =
            lexed.map_err(|(length, message)| (span(at, at + length), message))?;
        let starts_line = end == 0 || text[end..at].contains('\n');
        end = at + length;
        let span = if kind == Kind::Body { span(at + open, end - close) } else { span(at, end) };
        all.push(Token { kind, text: &rest[open..length - close], span, starts_line });
    }
    let span = all.last().map_or(span(0, 0), |last| last.span);
    all.push(Token { kind: Kind::End, text: "", span, starts_line: true });
    Ok(Tokens { all, at: 0, depth: 0 })
}

pub fn unclosed(what: &str) -> (usize, String) {
    (1, format!("this {what} is not closed"))
}

/// What sets one of the two languages apart. It also holds whatever its parser builds.
pub trait Language {
    /// What a text in it is called, as in "but the body ends".
    const WHOLE: &'static str;
    const IGNORES_CASE: bool;
}

pub struct Parser<'a, L> {
    pub tokens: Tokens<'a>,
    /// The names of the definitions that have not ended yet. OAL has none.
    pub open: Vec<&'a str>,
    pub language: L,
}

impl<'a, L> Parser<'a, L> {
    pub fn new(tokens: Tokens<'a>, language: L) -> Self {
        Self { tokens, open: Vec::new(), language }
    }
}

impl<'a, L: Language> Cursor<'a, Span> for Parser<'a, L> {
    type Kind = Kind;
    type Error = (Span, String);
    const WHOLE: &'static str = L::WHOLE;

    fn tokens(&self) -> &Tokens<'a> {
        &self.tokens
    }

    fn tokens_mut(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn error(&self, _: &str, message: String) -> Self::Error {
        (self.peek(0).span, message)
    }

    fn spells(token: &Token, text: &str) -> bool {
        matches!(token.kind, Kind::Word | Kind::Symbol)
            && if L::IGNORES_CASE {
                token.text.eq_ignore_ascii_case(text)
            } else {
                token.text == text
            }
    }

    fn expected(&self, what: &str) -> Self::Error {
        let message = match (self.peek(0).kind, self.open.last()) {
            (Kind::End, Some(open)) => format!("the file is cut off: it ends inside `{open}`"),
            (Kind::Body, _) => specwalk_syntax::mismatch(what, Some("@noparse"), Self::WHOLE),
            _ => return self.mismatch(what),
        };
        self.error("syntax", message)
    }
}
