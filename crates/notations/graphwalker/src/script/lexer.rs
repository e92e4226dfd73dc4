//! JavaScript's tokens.

use logos::Logos;
use specwalk_syntax::Tokens;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*[^*]*\*+([^/*][^*]*\*+)*/")]
pub(super) enum Token {
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*")]
    Word,
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|0[xXoObB][0-9a-fA-F]+")]
    Number,
    #[regex(r#""([^"\\\n]|\\.)*"|'([^'\\\n]|\\.)*'"#)]
    Text,
    #[regex(r"[(){},;:?.]|[-+*/%<>=!]=?|[=!]==|\+\+|--|&&|\|\|")]
    Sign,
    #[regex(r"\*\*|<<|>>|=>|\?\?")]
    Unknown,
    End,
}

pub(super) type Lexeme<'a> = specwalk_syntax::Token<'a, Token>;

pub(super) fn lex(text: &str) -> Tokens<'_, Token> {
    let found = Token::lexer(text).spanned();
    let found = found.map(|(token, span)| (token.unwrap_or(Token::Unknown), span));
    Tokens::new(text, found, Token::End)
}

/// The value of a [`Token::Text`]. `None` if it has an escape that is not read.
pub(super) fn unquote(quoted: &str) -> Option<String> {
    let (mut chars, mut text) = (quoted[1..quoted.len() - 1].chars(), String::new());
    while let Some(c) = chars.next() {
        text.push(match (c == '\\').then(|| chars.next()).flatten() {
            None => c,
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some(kind @ ('u' | 'x')) => {
                let digits: String = chars.by_ref().take(if kind == 'u' { 4 } else { 2 }).collect();
                char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
            }
            Some('b' | 'f' | 'v' | '0'..='9') => return None,
            Some(other) => other,
        });
    }
    Some(text)
}
