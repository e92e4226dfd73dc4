//! The syntax of the Object Action Language.

pub mod ast;
mod expression;
mod lexer;
mod statement;

use specwalk_core::MAX_NESTING;

use self::ast::{Block, Name};
use self::lexer::{Kind, Token};
use crate::schema::Span;

/// A syntax error's place and message.
type Parsed<T> = Result<T, (Span, String)>;

/// Parses the body `text`, which stands at `span`. If `quoted`, every `'` in it is doubled.
pub fn parse(text: &str, span: Span, quoted: bool) -> Parsed<Block<'_>> {
    let mut parser = Parser { tokens: lexer::tokens(text, span, quoted)?, at: 0, depth: 0 };
    let block = parser.block()?;
    match parser.peek(0).kind {
        Kind::End => Ok(block),
        _ => Err(parser.expected("a statement")),
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err((
                self.peek(0).span,
                format!("this is nested more than {MAX_NESTING} deep"),
            ));
        }
        Ok(())
    }

    fn name(&mut self, what: &str) -> Parsed<Name<'a>> {
        match self.peek(0).kind {
            Kind::Word => Ok(self.next().name()),
            _ => Err(self.expected(what)),
        }
    }

    /// The phrase after `joint`, if there is one. One word needs no quotes.
    fn phrase(&mut self, joint: &str) -> Parsed<Option<Name<'a>>> {
        if !self.eat(joint) {
            return Ok(None);
        }
        match self.peek(0).kind {
            Kind::Phrase => Ok(Some(self.next().name())),
            _ => self.name("a phrase in single quotes").map(Some),
        }
    }

    /// From `start` to the end of the last token that was read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, wanted: &str) -> (Span, String) {
        let Token { kind, text, span, .. } = self.peek(0);
        match kind {
            Kind::End => (span, format!("expected {wanted}, but the body ends")),
            _ => (span, format!("expected {wanted}, found `{text}`")),
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(0, text);
        self.at += usize::from(found);
        found
    }

    /// Keywords ignore case.
    fn is(&self, ahead: usize, text: &str) -> bool {
        let token = self.peek(ahead);
        matches!(token.kind, Kind::Word | Kind::Symbol) && token.text.eq_ignore_ascii_case(text)
    }

    /// Whether the next word is being assigned to or reached into, which a keyword never is.
    fn at_variable(&self) -> bool {
        ["=", ".", "["].iter().any(|symbol| self.is(1, symbol))
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }
}
