//! Recursive descent over guards and actions. What is not supported is refused by name.

use std::ops::Range;

use specwalk_core::{Diagnostic, Error, MAX_NESTING, Result, names};

use super::lexer::{Lexeme, Token, lex, unquote};
use super::value::read_number;
use super::{Binary, Expr, Js, Script, Unary};
use crate::read::Text;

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
}

struct Parser<'a> {
    text: &'a Text,
    role: Role,
    names: &'a mut dyn Names,
    lexemes: Vec<Lexeme<'a>>,
    at: usize,
    depth: usize,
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
    let lexemes = lex(&text.value);
    let mut parser = Parser { text, role, names, lexemes, at: 0, depth: 0, conjuncts: Vec::new() };
    let expr = match role {
        Role::Action => parser.statements()?,
        Role::Condition if parser.peek().token == Token::End => Expr::Literal(Js::Bool(true)),
        Role::Condition => parser.expression()?,
    };
    while parser.eat(";") {}
    if parser.peek().token != Token::End {
        return Err(parser.unexpected("the end"));
    }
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
        while self.peek().token != Token::End && self.peek().text != "}" {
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
        // In a block, `let` and `const` would make a variable of their own.
        let declares = self.eat("var") || self.depth == 1 && (self.eat("let") || self.eat("const"));
        let mut all = Vec::new();
        while all.is_empty() || self.eat(",") {
            all.push(match self.expression()? {
                Expr::Variable(variable) if declares => {
                    self.names.assign(variable);
                    Expr::Declare(variable)
                }
                other => other,
            });
        }
        if !(self.eat(";") || self.peek().starts_line || self.peek().text == "}") {
            return Err(self.unexpected("`;`"));
        }
        Ok(Expr::Sequence(all))
    }

    fn expression(&mut self) -> Result<Expr> {
        let left = self.level(0)?;
        let sign = self.peek().clone();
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
        let (start, depth) = (self.peek().span.start, self.depth);
        let mut left = self.unary()?;
        let mut conjuncts = Vec::new();
        loop {
            let sign = self.peek().text;
            let Some(own) = (level..LEVELS.len()).find(|&own| LEVELS[own].contains(&sign)) else {
                break;
            };
            if sign == "&&" && conjuncts.is_empty() {
                conjuncts.push((self.since(start), left.clone()));
            }
            self.at += 1;
            self.deepen()?;
            let from = self.peek().span.start;
            let right = self.level(own + 1)?;
            conjuncts.extend((sign == "&&").then(|| (self.since(from), right.clone())));
            left = binary(sign, left, right);
        }
        self.depth = depth;
        if !conjuncts.is_empty() {
            self.conjuncts = conjuncts;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let sign = self.peek().clone();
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
        let sign = self.peek().clone();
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
        let fail = |message| self.error("syntax", message, sign.span.clone());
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
        let Lexeme { token, text, span, .. } = self.peek().clone();
        if self.eat("(") {
            let inner = self.nested(Self::expression)?;
            return self.expect(")").map(|()| inner);
        }
        let value = match (token, text) {
            (Token::Number, _) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => None,
            (Token::Number, _) => Some(Js::Number(read_number(text))),
            (Token::Text, _) => unquote(text).map(|text| Js::Text(text.into())),
            (Token::Word, "true" | "false") => Some(Js::Bool(text == "true")),
            (Token::Word, "null") => Some(Js::Null),
            (Token::Word, "undefined") => Some(Js::Undefined),
            (Token::Word, _) if !RESERVED.contains(&text) => return self.name(),
            (_, "{") => None,
            _ => return Err(self.unexpected("a value")),
        };
        self.at += 1;
        value.map(Expr::Literal).ok_or_else(|| self.unsupported(&format!("`{text}`"), span))
    }

    fn name(&mut self) -> Result<Expr> {
        let (start, mut name) = (self.peek().span.start, self.peek().text.to_owned());
        self.at += 1;
        while self.peek().text == "." && self.lexemes[self.at + 1].token == Token::Word {
            name.extend([".", self.lexemes[self.at + 1].text]);
            self.at += 2;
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
        let (first, depth) = (self.nested(Self::expression)?, self.depth);
        let mut value = Expr::Unary(operator.unwrap_or(Unary::Plus), first.into());
        while operator.is_none() && self.eat(",") {
            self.deepen()?;
            value = binary(&name, value, self.expression()?);
        }
        self.depth = depth;
        self.expect(")").map(|()| value)
    }

    fn nested(&mut self, read: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        self.deepen()?;
        let expr = read(self);
        self.depth -= 1;
        expr
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING || self.at > MAX_TOKENS {
            let message = format!(
                "this script is too large: the limits are {MAX_NESTING} levels and {} tokens",
                names::thousands(MAX_TOKENS as u128)
            );
            return Err(self.error("limit", message, self.peek().span.clone()).into());
        }
        Ok(())
    }

    fn peek(&self) -> &Lexeme<'a> {
        &self.lexemes[self.at]
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.lexemes[self.at - 1].span.end
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn unexpected(&self, expected: &str) -> Error {
        let Lexeme { token, text, span, .. } = self.peek().clone();
        let message = match token {
            Token::End => format!("expected {expected}, but the script ends"),
            _ if text == "[" => return self.unsupported("an array", span),
            _ if token == Token::Unknown && text.starts_with(['"', '\'']) => {
                "this text has no closing quote".to_owned()
            }
            _ if token == Token::Unknown || RESERVED.contains(&text) => {
                return self.unsupported(&format!("`{text}`"), span);
            }
            _ => format!("expected {expected}, but found `{text}`"),
        };
        self.error("syntax", message, span).into()
    }

    fn unsupported(&self, what: &str, span: Range<usize>) -> Error {
        self.error("unsupported", format!("{what} is not supported"), span).help(SUPPORTED).into()
    }

    fn error(&self, code: &str, message: String, span: Range<usize>) -> Diagnostic {
        let whole = if span.is_empty() { 0..self.text.value.len() } else { span };
        Diagnostic::error(code, message).at(self.text.part(whole).place())
    }
}
