//! Expressions and unary tests, by precedence climbing.

use std::ops::Range;

use specwalk_core::names::tidy;
use specwalk_logic::Relation;
use specwalk_syntax::{Cursor, Tokens};

use super::lexer::{self, Token};
use super::{Fault, Form, Parsed, Syntax, Vocabulary};
use crate::arithmetic::Operator;
use crate::expr::{Condition, Tests};
use crate::value::Scalar;

// How tightly the operators bind that are named outside `binary`.
const ANYTHING: u8 = 0;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const NEGATION: u8 = 7;

/// An empty text is null.
pub fn expression(text: &str, vocabulary: &Vocabulary) -> Parsed<Syntax> {
    let mut parser = Parser::new(text, vocabulary)?;
    if parser.at_end() {
        return Ok(Syntax { form: Form::Literal(Scalar::Null), span: 0..0 });
    }
    let syntax = parser.expression(ANYTHING)?;
    parser.expect_end("the end").map(|()| syntax)
}

/// An empty text is `-`.
pub fn unary_tests(text: &str, vocabulary: &Vocabulary) -> Parsed<Tests<Syntax>> {
    let mut parser = Parser::new(text, vocabulary)?;
    if parser.at_end() || parser.is("-") && parser.peek(1).kind == Token::End {
        return Ok(Tests::any());
    }
    let is_not = matches!(&parser.peek(0).kind, Token::Name(name) if name == "not");
    let negated = is_not && parser.is_at(1, "(");
    parser.skip(if negated { 2 } else { 0 });
    let mut tests = Tests { text: tidy(text), negated, ..Tests::any() };
    parser.alternatives(&mut tests)?;
    if negated {
        parser.expect(")")?;
    }
    if parser.binary().is_some() {
        return Err(Fault::unsupported("a Boolean expression as a unary test", &parser.span())
            .help("write tests such as `< 10`, `[1..5]` or `not(\"a\")`, with commas between"));
    }
    parser.expect_end("the end").map(|()| tests)
}

enum Binary {
    Junction(bool),
    Compare(Relation),
    In,
    Between,
    Arithmetic(Operator),
}

struct Parser<'a> {
    text: &'a str,
    tokens: Tokens<'a, Token>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, vocabulary: &Vocabulary) -> Parsed<Self> {
        Ok(Self { text, tokens: lexer::tokens(text, vocabulary)? })
    }

    fn alternatives(&mut self, tests: &mut Tests<Syntax>) -> Parsed<()> {
        self.separated(",", |this| this.alternative(tests)).map(drop)
    }

    fn alternative(&mut self, tests: &mut Tests<Syntax>) -> Parsed<()> {
        let first = tests.conditions.len();
        if self.at_interval() {
            let closed = self.advance().text == "[";
            let low = self.condition(if closed { Relation::AtLeast } else { Relation::Greater })?;
            self.expect("..")?;
            let mut high = self.condition(Relation::Less)?;
            if self.eat("]") {
                high.relation = Relation::AtMost;
            } else if !self.eat("[") {
                self.expect(")")?;
            }
            tests.conditions.extend([low, high]);
        } else {
            let relation = self.relation().inspect(|_| self.skip(1));
            tests.conditions.push(self.condition(relation.unwrap_or(Relation::Equal))?);
        }
        tests.alternatives.push(first..tests.conditions.len());
        Ok(())
    }

    /// Whether a bracket here opens an interval: `..` comes before it closes.
    fn at_interval(&self) -> bool {
        let mut depth = 0;
        let mut later = self.tokens.all[self.tokens.at + 1..].iter().map(|token| &token.kind);
        let settles = |token: &&Token| {
            let is_outermost = depth == 0;
            depth +=
                i32::from(**token == Token::Mark("(")) - i32::from(**token == Token::Mark(")"));
            is_outermost && matches!(token, Token::Mark(".." | ")" | "[" | "]" | ","))
        };
        self.is_any(&["(", "[", "]"]) && later.find(settles) == Some(&Token::Mark(".."))
    }

    fn condition(&mut self, relation: Relation) -> Parsed<Condition<Syntax>> {
        let endpoint = self.expression(SUM)?;
        Ok(Condition { relation, text: tidy(&self.text[endpoint.span.clone()]), endpoint })
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Parsed<Syntax> {
        let (start, depth) = (self.span().start, self.tokens.depth);
        self.deepen()?;
        let mut left = Syntax { form: self.operand()?, span: self.since(start) };
        while let Some((binary, power)) = self.binary().filter(|(_, power)| *power >= least) {
            self.deepen()?;
            self.skip(1);
            let form = match binary {
                Binary::In => Form::In(Box::new(left), self.members()?),
                Binary::Between => Form::In(Box::new(left), self.between()?),
                Binary::Junction(settles) => Form::Junction(settles, self.pair(left, power)?),
                Binary::Compare(relation) => Form::Compare(relation, self.pair(left, power)?),
                Binary::Arithmetic(operator) => Form::Arithmetic(operator, self.pair(left, power)?),
            };
            left = Syntax { form, span: self.since(start) };
        }
        self.tokens.depth = depth;
        Ok(left)
    }

    fn pair(&mut self, left: Syntax, power: u8) -> Parsed<Box<[Syntax; 2]>> {
        Ok(Box::new([left, self.expression(power + 1)?]))
    }

    /// What follows `in`.
    fn members(&mut self) -> Parsed<Tests<Syntax>> {
        let mut tests = Tests::any();
        if !self.at_interval() && self.eat("(") {
            self.alternatives(&mut tests)?;
            self.expect(")")?;
        } else {
            self.alternative(&mut tests)?;
        }
        Ok(tests)
    }

    fn between(&mut self) -> Parsed<Tests<Syntax>> {
        let mut tests = Tests::any();
        tests.conditions.push(self.condition(Relation::AtLeast)?);
        self.expect("and")?;
        tests.conditions.push(self.condition(Relation::AtMost)?);
        tests.alternatives.push(0..2);
        Ok(tests)
    }

    fn operand(&mut self) -> Parsed<Form> {
        if !matches!(
            self.peek(0).kind,
            Token::Literal(_) | Token::Name(_) | Token::Mark("-" | "(" | "if" | "@")
        ) {
            return Err(self.expected("a value"));
        }
        match self.advance().kind {
            Token::Literal(value) => Ok(Form::Literal(value)),
            Token::Name(name) => self.name_or_call(name),
            Token::Mark("-") => Ok(Form::Negate(Box::new(self.expression(NEGATION)?))),
            Token::Mark("@") => Ok(Form::Call("@".to_owned(), vec![self.expression(NEGATION)?])),
            Token::Mark("(") => {
                let inner = self.expression(ANYTHING)?;
                self.expect(")").map(|()| inner.form)
            }
            _ => {
                let condition = self.expression(ANYTHING)?;
                self.expect("then")?;
                let then = self.expression(ANYTHING)?;
                self.expect("else")?;
                Ok(Form::If(Box::new([condition, then, self.expression(ANYTHING)?])))
            }
        }
    }

    fn name_or_call(&mut self, mut name: String) -> Parsed<Form> {
        let start = self.previous().span.start;
        while self.eat(".") {
            let Token::Name(part) = &self.peek(0).kind else { return Err(self.expected("a name")) };
            name = format!("{name}.{part}");
            self.skip(1);
        }
        let span = self.since(start);
        if !self.eat("(") {
            return Ok(Form::Name(name));
        }
        let known = ["not", "min", "max", "abs", "date", "time", "date and time", "duration"];
        if !known.contains(&name.as_str()) {
            let help = format!("the functions are {}", specwalk_core::names::list(known, "and"));
            return Err(Fault::unsupported(&format!("the function `{name}`"), &span).help(help));
        }
        let arguments = self.separated(",", |this| this.expression(ANYTHING))?;
        self.expect(")").map(|()| Form::Call(name, arguments))
    }

    fn binary(&self) -> Option<(Binary, u8)> {
        let Token::Mark(mark) = &self.peek(0).kind else { return None };
        Some(match *mark {
            "or" => (Binary::Junction(true), 1),
            "and" => (Binary::Junction(false), 2),
            "in" => (Binary::In, COMPARISON),
            "between" => (Binary::Between, COMPARISON),
            "+" => (Binary::Arithmetic(Operator::Add), SUM),
            "-" => (Binary::Arithmetic(Operator::Subtract), SUM),
            "*" => (Binary::Arithmetic(Operator::Multiply), 5),
            "/" => (Binary::Arithmetic(Operator::Divide), 5),
            "**" => (Binary::Arithmetic(Operator::Power), 6),
            _ => (Binary::Compare(self.relation()?), COMPARISON),
        })
    }

    fn relation(&self) -> Option<Relation> {
        use Relation::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
        let all = [Less, AtMost, Equal, Unequal, AtLeast, Greater];
        all.into_iter().find(|relation| self.is(relation.symbol()))
    }

    fn span(&self) -> Range<usize> {
        self.peek(0).span.clone()
    }
}

impl<'a> Cursor<'a> for Parser<'a> {
    type Kind = Token;
    type Error = Fault;

    fn tokens(&self) -> &Tokens<'a, Token> {
        &self.tokens
    }

    fn tokens_mut(&mut self) -> &mut Tokens<'a, Token> {
        &mut self.tokens
    }

    fn error(&self, code: &str, message: String) -> Fault {
        Fault::new(code, message, &self.span())
    }

    fn spells(token: &specwalk_syntax::Token<Token>, text: &str) -> bool {
        matches!(token.kind, Token::Mark(mark) if mark == text)
    }

    /// Names the FEEL feature that starts here, if one does.
    fn expected(&self, wanted: &str) -> Fault {
        let feature = match &self.peek(0).kind {
            Token::Mark("[") if wanted == "a value" => "a list or a range as a value".to_owned(),
            Token::Mark("[") => "a filter".to_owned(),
            Token::Mark("{") => "a context".to_owned(),
            Token::Mark("?") => "`?` for the input's value".to_owned(),
            Token::Mark(":") => "a named argument".to_owned(),
            Token::Mark(".") => "a property of a computed value".to_owned(),
            Token::Mark("instance") => "`instance of`".to_owned(),
            Token::Mark(word @ ("for" | "some" | "every" | "function")) => format!("`{word}`"),
            _ => return self.mismatch(wanted),
        };
        Fault::unsupported(&feature, &self.span())
    }
}
