//! Tokens. Keywords are words like any other, so that a model may have a `Post` or a `type`.

use logos::Logos;
use specwalk_syntax::Tokens;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9]+(\.[0-9]+)?")]
    Number,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    Text,
    #[regex(r"@[^\s,;#]+")]
    Tag,
    #[regex(r"[(){}\[\],;:=<>+*/%?'’′≠≤≥−-]|:=|==|/=|!=|<>|<=|>=|\.\.")]
    Sign,
    Unknown,
    End,
}

/// A sign gets its usual spelling, whichever was typed.
pub(super) fn lex(text: &str) -> Tokens<'_, Token> {
    let found = Token::lexer(text).spanned();
    let found = found.map(|(token, span)| (token.unwrap_or(Token::Unknown), span));
    let mut tokens = Tokens::new(text, found, Token::End);
    for token in &mut tokens.all {
        token.text = match token.text {
            "==" => "=",
            "!=" | "<>" | "≠" => "/=",
            "≤" => "<=",
            "≥" => ">=",
            "−" => "-",
            "%" => "mod",
            "’" | "′" => "'",
            other => other,
        };
    }
    tokens
}
