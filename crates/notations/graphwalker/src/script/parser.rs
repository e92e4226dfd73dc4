//! Recursive descent over guards and actions. What is not supported is refused by name.

use std::ops::Range;

use specwalk_core::{Diagnostic, Error, Result, names};
use specwalk_syntax::{Cursor, Tokens};

use super::expr::{Expr, Script};
use super::lexer::{Lexeme, Token, lex, unquote};
use super::value::{Binary, Js, Unary, read_number};
use crate::syntax::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Condition,
    Action,
}

/// What the names in a script stand for.
pub(crate) trait Names {
    /// `name` may have dots. `None` if it is nothing that a script can use.
    fn resolve(&mut self, name: &str, written: &Text) -> Result<Option<Expr>>;

    fn assign(&mut self, _variable: usize) {}

    fn declare_const(&mut self, _variable: usize) {}
}

struct Parser<'a> {
    text: &'a Text,
    role: Role,
    names: &'a mut dyn Names,
    tokens: Tokens<'a, Token>,
    /// The operands of the last chain of `&&` that was read.
    conjuncts: Vec<(Range<usize>, Expr)>,
}

/// Bounds the depth of an expression whose brackets each hold a long chain.
const MAX_TOKENS: usize = 4000;

/// From the loosest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "===", "!=="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "%"],
];

const RESERVED: &[&str] = &[
    "break",
    "case",
    "class",
    "const",
    "continue",
    "delete",
    "do",
    "else",
    "for",
    "function",
    "if",
    "import",
    "in",
    "instanceof",
    "let",
    "new",
    "return",
    "switch",
    "this",
    "throw",
    "try",
    "typeof",
    "var",
    "void",
    "while",
    "with",
];

const SUPPORTED: &str = "scripts may have numbers, booleans, text, variables, arithmetic, \
    comparisons, assignments, `if`, and `Math.min`, `max`, `abs`, `floor` and `ceil`";

pub(crate) fn parse(text: &Text, role: Role, names: &mut dyn Names) -> Result<Script> {
    let mut parser = Parser { text, role, names, tokens: lex(&text.value), conjuncts: Vec::new() };
    if parser.tokens.all.len() > MAX_TOKENS + 1 {
        parser.skip(MAX_TOKENS);
        let most = names::count(MAX_TOKENS, "token");
        return Err(parser.error("limit", format!("this script is too large: the limit is {most}")));
    }
    let expr = match role {
        Role::Action => parser.statements()?,
        Role::Condition if parser.at_end() => Expr::Literal(Js::Bool(true)),
        Role::Condition => parser.expression()?,
    };
    while parser.eat(";") {}
    parser.expect_end("the end")?;
    let mut parts = parser.conjuncts;
    if !matches!(expr, Expr::Shortcut(false, _)) || parts.is_empty() {
        parts = vec![(0..text.value.len(), expr.clone())];
    }
    let words = |span| names::compose(text.value.get(span).unwrap_or_default());
    let tidy = |span| words(span).trim().trim_end_matches(';').to_owned();
    let parts = parts.into_iter().map(|(span, part)| (tidy(span), part)).collect();
    Ok(Script { text: text.clone(), expr, parts })
}

fn binary(sign: &str, left: Expr, right: Expr) -> Expr {
    let operands = Box::new([left, right]);
    let operator = match sign {
        "||" | "&&" => return Expr::Shortcut(sign == "||", operands),
        "+" => Binary::Add,
        "-" => Binary::Sub,
        "*" => Binary::Mul,
        "/" => Binary::Div,
        "%" => Binary::Rem,
        "<" => Binary::Less,
        "<=" => Binary::AtMost,
        ">" => Binary::Greater,
        ">=" => Binary::AtLeast,
        "==" | "!=" => Binary::Equal,
        "===" | "!==" => Binary::Identical,
        "Math.min" => Binary::Min,
        _ => Binary::Max,
    };
    let expr = Expr::Binary(operator, operands);
    if sign.starts_with('!') { Expr::Unary(Unary::Not, expr.into()) } else { expr }
}

impl<'a> Parser<'a> {
    fn statements(&mut self) -> Result<Expr> {
        let mut all = Vec::new();
        while !self.at_end() && !self.is("}") {
            all.push(self.nested(Self::statement)?);
        }
        Ok(Expr::Sequence(all))
    }

    fn statement(&mut self) -> Result<Expr> {
        let nothing = Expr::Sequence(Vec::new());
        if self.eat(";") {
            return Ok(nothing);
        }
        if self.eat("{") {
            let block = self.statements()?;
            return self.expect("}").map(|()| block);
        }
        if self.eat("if") {
            self.expect("(")?;
            let condition = self.expression()?;
            self.expect(")")?;
            let then = self.nested(Self::statement)?;
            let otherwise = if self.eat("else") { self.nested(Self::statement)? } else { nothing };
            return Ok(Expr::If(Box::new([condition, then, otherwise])));
        }
        let is_const = self.is("const");
        // In a block, `let` and `const` would make a variable of their own.
        let declares =
            self.eat("var") || self.tokens.depth == 1 && (self.eat("let") || self.eat("const"));
        let mut all = Vec::new();
        while all.is_empty() || self.eat(",") {
            all.push(match self.expression()? {
                Expr::Variable(variable) if declares => {
                    self.names.assign(variable);
                    Expr::Declare(variable)
                }
                Expr::Assign(variable, value) if is_const => {
                    self.names.declare_const(variable);
                    Expr::Assign(variable, value)
                }
                other => other,
            });
        }
        if !(self.eat(";") || self.peek(0).starts_line || self.is("}")) {
            return Err(self.expected("`;`"));
        }
        Ok(Expr::Sequence(all))
    }

    fn expression(&mut self) -> Result<Expr> {
        let left = self.level(0)?;
        let sign = self.peek(0).clone();
        if self.eat("?") {
            let then = self.nested(Self::expression)?;
            self.expect(":")?;
            return Ok(Expr::If(Box::new([left, then, self.nested(Self::expression)?])));
        }
        if !["=", "+=", "-=", "*=", "/=", "%="].iter().any(|known| self.eat(known)) {
            return Ok(left);
        }
        let variable = self.assigned(&left, &sign)?;
        let right = self.nested(Self::expression)?;
        let value = if sign.text == "=" { right } else { binary(&sign.text[..1], left, right) };
        Ok(Expr::Assign(variable, value.into()))
    }

    /// Reads the operators of `LEVELS[level..]`.
    fn level(&mut self, level: usize) -> Result<Expr> {
        let (start, depth) = (self.peek(0).span.start, self.tokens.depth);
        let mut left = self.unary()?;
        let mut conjuncts = Vec::new();
        loop {
            let sign = self.peek(0).text;
            let Some(found) = (level..LEVELS.len()).find(|&index| LEVELS[index].contains(&sign))
            else {
                break;
            };
            if sign == "&&" && conjuncts.is_empty() {
                conjuncts.push((self.since(start), left.clone()));
            }
            self.skip(1);
            self.deepen()?;
            let from = self.peek(0).span.start;
            let right = self.level(found + 1)?;
            conjuncts.extend((sign == "&&").then(|| (self.since(from), right.clone())));
            left = binary(sign, left, right);
        }
        self.tokens.depth = depth;
        if !conjuncts.is_empty() {
            self.conjuncts = conjuncts;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let sign = self.peek(0).clone();
        for (text, operator) in [("!", Unary::Not), ("+", Unary::Plus), ("-", Unary::Minus)] {
            if self.eat(text) {
                return Ok(Expr::Unary(operator, self.nested(Self::unary)?.into()));
            }
        }
        if self.eat("++") || self.eat("--") {
            let operand = self.primary()?;
            return self.count(operand, &sign).map(|[_, counted]| counted);
        }
        let operand = self.primary()?;
        let sign = self.peek(0).clone();
        if !sign.starts_line && (self.eat("++") || self.eat("--")) {
            return Ok(Expr::Sequence(self.count(operand, &sign)?.into()));
        }
        Ok(operand)
    }

    /// The old value of what `++` or `--` applies to, and its assignment.
    fn count(&mut self, operand: Expr, sign: &Lexeme) -> Result<[Expr; 2]> {
        let variable = self.assigned(&operand, sign)?;
        let old = Expr::Unary(Unary::Plus, operand.into());
        let new = binary(&sign.text[..1], old.clone(), Expr::Literal(Js::Number(1.0)));
        Ok([old, Expr::Assign(variable, new.into())])
    }

    fn assigned(&mut self, target: &Expr, sign: &Lexeme) -> Result<usize> {
        let fail = |message| self.error_at("syntax", message, sign.span.clone());
        match *target {
            _ if self.role == Role::Condition => {
                let error = fail(format!("a condition cannot change a value with `{}`", sign.text));
                Err(error.help("compare with `==`, and change values in an action").into())
            }
            Expr::Variable(variable) => {
                self.names.assign(variable);
                Ok(variable)
            }
            _ => Err(fail(format!("`{}` needs a variable", sign.text)).into()),
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let Lexeme { kind, text, span, .. } = self.peek(0).clone();
        if self.eat("(") {
            let inner = self.nested(Self::expression)?;
            return self.expect(")").map(|()| inner);
        }
        let value = match (kind, text) {
            (Token::Number, _) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => None,
            (Token::Number, _) => Some(Js::Number(read_number(text))),
            (Token::Text, _) => unquote(text).map(|text| Js::Text(text.into())),
            (Token::Word, "true" | "false") => Some(Js::Bool(text == "true")),
            (Token::Word, "null") => Some(Js::Null),
            (Token::Word, "undefined") => Some(Js::Undefined),
            (Token::Word, _) if !RESERVED.contains(&text) => return self.name(),
            (_, "{") => None,
            _ => return Err(self.expected("a value")),
        };
        self.skip(1);
        value.map(Expr::Literal).ok_or_else(|| self.unsupported(&format!("`{text}`"), span))
    }

    fn name(&mut self) -> Result<Expr> {
        let (start, mut name) = (self.peek(0).span.start, self.peek(0).text.to_owned());
        self.skip(1);
        while self.is(".") && self.peek(1).kind == Token::Word {
            name.extend([".", self.peek(1).text]);
            self.skip(2);
        }
        let span = self.since(start);
        if !self.eat("(") {
            let found = self.names.resolve(&name, &self.text.part(span.clone()))?;
            return found.ok_or_else(|| self.unsupported(&format!("the property `{name}`"), span));
        }
        let operator = match name.as_str() {
            "Math.abs" => Some(Unary::Abs),
            "Math.floor" => Some(Unary::Floor),
            "Math.ceil" => Some(Unary::Ceil),
            "Math.min" | "Math.max" => None,
            _ => return Err(self.unsupported(&format!("the call of `{name}`"), span)),
        };
        let (first, depth) = (self.nested(Self::expression)?, self.tokens.depth);
        let mut value = Expr::Unary(operator.unwrap_or(Unary::Plus), first.into());
        while operator.is_none() && self.eat(",") {
            self.deepen()?;
            value = binary(&name, value, self.expression()?);
        }
        self.tokens.depth = depth;
        self.expect(")").map(|()| value)
    }

    fn unsupported(&self, what: &str, span: Range<usize>) -> Error {
        self.error_at("unsupported", format!("{what} is not supported"), span)
            .help(SUPPORTED)
            .into()
    }

    fn error_at(&self, code: &str, message: String, span: Range<usize>) -> Diagnostic {
        let whole = if span.is_empty() { 0..self.text.value.len() } else { span };
        Diagnostic::error(code, message).at(self.text.part(whole).place())
    }
}

impl<'a> Cursor<'a> for Parser<'a> {
    type Kind = Token;
    type Error = Error;
    const WHOLE: &'static str = "script";

    fn tokens(&self) -> &Tokens<'a, Token> {
        &self.tokens
    }

    fn tokens_mut(&mut self) -> &mut Tokens<'a, Token> {
        &mut self.tokens
    }

    fn error(&self, code: &str, message: String) -> Error {
        self.error_at(code, message, self.peek(0).span.clone()).into()
    }

    fn expected(&self, what: &str) -> Error {
        let Lexeme { kind, text, span, .. } = self.peek(0).clone();
        if text == "[" {
            self.unsupported("an array", span)
        } else if kind == Token::Unknown && text.starts_with(['"', '\'']) {
            self.error("syntax", "this text has no closing quote".to_owned())
        } else if kind == Token::Unknown || RESERVED.contains(&text) {
            self.unsupported(&format!("`{text}`"), span)
        } else {
            self.mismatch(what)
        }
    }
}
