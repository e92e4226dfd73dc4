//! Tokens. Keywords are words like any other, so that a model may have a `Post` or a `type`.

use logos::Logos;

use super::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9]+")]
    Number,
    #[regex(r"@[^\s,;#]+")]
    Tag,
    #[regex(r"[(){},;:=<>+*/%≠≤≥−-]|:=|==|/=|!=|<>|<=|>=|\.\.")]
    Sign,
    Unknown,
    End,
}

#[derive(Clone)]
pub(super) struct Lexeme<'a> {
    pub token: Token,
    /// A sign has its usual spelling here, whichever was typed.
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

/// Ends with [`Token::End`], placed right after the last other token.
pub(super) fn lex(text: &str) -> Vec<Lexeme<'_>> {
    let (mut lexemes, mut end) = (Vec::new(), 0);
    for (token, span) in Token::lexer(text).spanned() {
        let starts_line = end == 0 || text[end..span.start].contains('\n');
        let spelled = match &text[span.clone()] {
            "==" => "=",
            "!=" | "<>" | "≠" => "/=",
            "≤" => "<=",
            "≥" => ">=",
            "−" => "-",
            "%" => "mod",
            other => other,
        };
        end = span.end;
        lexemes.push(Lexeme {
            token: token.unwrap_or(Token::Unknown),
            text: spelled,
            span,
            starts_line,
        });
    }
    lexemes.push(Lexeme { token: Token::End, text: "", span: end..end, starts_line: true });
    lexemes
}
