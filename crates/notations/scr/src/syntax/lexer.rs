//! Tokens, and a cursor over those of one statement or cell.

use logos::Logos;
use specwalk_core::{Diagnostic, Source, names};
use specwalk_logic::Relation;

use super::{Edge, Name, Span};

/// Backticks are Markdown's code marks. Documents bring typographic signs with them.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s`\u{200b}\u{feff}]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9][0-9_]*(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[regex("@[Tt]", |_| Edge::Rises)]
    #[regex("@[Ff]", |_| Edge::Falls)]
    #[regex("@[Cc]", |_| Edge::Changes)]
    Event(Edge),
    #[token("<", |_| Relation::Less)]
    #[regex("<=|≤", |_| Relation::AtMost)]
    #[regex("==?", |_| Relation::Equal)]
    #[regex("!=|<>|/=|≠", |_| Relation::Unequal)]
    #[regex(">=|≥", |_| Relation::AtLeast)]
    #[token(">", |_| Relation::Greater)]
    Relation(Relation),
    #[regex("['’′]")]
    Prime,
    #[regex("&&?|∧")]
    And,
    #[regex(r"\|\||\\\|\\\||∨")]
    Or,
    #[regex("[!¬]")]
    Not,
    #[regex("=>|->|⇒|→")]
    Implies,
    #[token("+")]
    Plus,
    #[regex("[-−–]")]
    Minus,
    #[regex(r"\\?\*|×")]
    Times,
    #[regex("[/÷]")]
    Slash,
    #[token("%")]
    Mod,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("{")]
    OpenSet,
    #[token("}")]
    CloseSet,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(":=")]
    Define,
    #[token("..")]
    To,
    #[regex(r"\[[^\]\n]*\]")]
    Tags,
}

/// Words that no variable or value may be called, in any letter case.
const RESERVED: &[&str] = &[
    "and", "or", "not", "implies", "when", "if", "then", "else", "mod", "true", "false", "inmode",
];

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

pub struct Cursor<'a> {
    pub source: &'a Source,
    tokens: Vec<(Token, Span)>,
    next: usize,
    whole: Span,
    pub depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source, whole: Span) -> Parsed<Self> {
        let mut cursor =
            Self { source, tokens: Vec::new(), next: 0, whole: whole.clone(), depth: 0 };
        for (token, span) in Token::lexer(&source.text()[whole.clone()]).spanned() {
            let span = whole.start + span.start..whole.start + span.end;
            let Ok(token) = token else {
                let rest = source.text().get(span.start..).unwrap_or("");
                let sign = rest.chars().next().unwrap_or(' ').escape_debug();
                return Err(cursor.error(span, format!("`{sign}` has no meaning here")));
            };
            cursor.tokens.push((token, span));
        }
        Ok(cursor)
    }

    pub fn peek(&self) -> Option<Token> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<Token> {
        self.tokens.get(self.next + ahead).map(|&(token, _)| token)
    }

    /// The next token's span, or else the last one's.
    pub fn span(&self) -> Span {
        let token = self.tokens.get(self.next).or(self.tokens.last());
        token.map_or(self.whole.clone(), |(_, span)| span.clone())
    }

    pub fn text(&self) -> &'a str {
        if self.peek().is_some() { &self.source.text()[self.span()] } else { "" }
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: usize) -> Span {
        start..self.tokens[..self.next].last().map_or(start, |(_, span)| span.end)
    }

    pub fn advance(&mut self) -> &'a str {
        let text = self.text();
        self.next = (self.next + 1).min(self.tokens.len());
        text
    }

    pub fn eat(&mut self, token: Token) -> bool {
        self.peek() == Some(token) && !self.advance().is_empty()
    }

    pub fn at_word(&self, word: &str) -> bool {
        self.text().eq_ignore_ascii_case(word)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && !self.advance().is_empty()
    }

    pub fn expect(&mut self, token: Token, what: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.peek() != Some(Token::Word) || RESERVED.iter().any(|word| self.at_word(word)) {
            return Err(self.expected(what));
        }
        let span = self.span();
        Ok(Name { text: names::compose(self.advance()), span })
    }

    pub fn finish(&self, what: &str) -> Parsed<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let message = match self.tokens.last() {
            None => format!("expected {what}, but there is nothing"),
            Some(_) if self.peek().is_some() => format!("expected {what}, found `{}`", self.text()),
            Some((_, last)) => {
                format!("expected {what} after `{}`", &self.source.text()[last.clone()])
            }
        };
        self.error(self.span(), message)
    }

    pub fn error(&self, span: Span, message: String) -> Box<Diagnostic> {
        Box::new(Diagnostic::error("syntax", message).at(self.source.place(span)))
    }
}
