//! Expressions and unary tests, by precedence climbing.

use std::ops::Range;

use specwalk_core::MAX_NESTING;
use specwalk_logic::Relation;

use super::lexer::{Token, tokens};
use super::{Fault, Form, Parsed, Syntax, Vocabulary, tidy};
use crate::arithmetic::Operator;
use crate::expr::{Condition, Tests};
use crate::value::Scalar;

const ANYTHING: u8 = 0;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const NEGATION: u8 = 7;

/// An empty text is null.
pub fn expression(text: &str, vocabulary: &Vocabulary) -> Parsed<Syntax> {
    let mut parser = Parser::new(text, vocabulary)?;
    if parser.peek() == &Token::End {
        return Ok(Syntax { form: Form::Literal(Scalar::Null), span: 0..0 });
    }
    let syntax = parser.expression(ANYTHING)?;
    parser.end(syntax)
}

/// An empty text is `-`.
pub fn unary_tests(text: &str, vocabulary: &Vocabulary) -> Parsed<Tests<Syntax>> {
    let mut parser = Parser::new(text, vocabulary)?;
    let negated = match &parser.tokens[..] {
        [_] | [(Token::Mark("-"), _), _] => return Ok(Tests::any()),
        [(Token::Name(name), _), (Token::Mark("("), _), ..] => name == "not",
        _ => false,
    };
    parser.next += if negated { 2 } else { 0 };
    let mut tests = Tests { text: tidy(text), negated, ..Tests::any() };
    parser.alternatives(&mut tests)?;
    if negated {
        parser.expect(")")?;
    }
    if parser.binary().is_some() {
        return Err(Fault::unsupported("a Boolean expression as a unary test", &parser.span())
            .help("write tests such as `< 10`, `[1..5]` or `not(\"a\")`, with commas between"));
    }
    parser.end(tests)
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
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, vocabulary: &Vocabulary) -> Parsed<Self> {
        Ok(Self { text, tokens: tokens(text, vocabulary)?, next: 0, depth: 0 })
    }

    fn alternatives(&mut self, tests: &mut Tests<Syntax>) -> Parsed<()> {
        self.alternative(tests)?;
        while self.eat(",") {
            self.alternative(tests)?;
        }
        Ok(())
    }

    fn alternative(&mut self, tests: &mut Tests<Syntax>) -> Parsed<()> {
        let first = tests.conditions.len();
        if self.at_interval() {
            let closed = self.peek() == &Token::Mark("[");
            self.next += 1;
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
            let relation = self.relation().inspect(|_| self.next += 1);
            tests.conditions.push(self.condition(relation.unwrap_or(Relation::Equal))?);
        }
        tests.alternatives.push(first..tests.conditions.len());
        Ok(())
    }

    /// Whether a bracket here opens an interval: `..` comes before it closes.
    fn at_interval(&self) -> bool {
        let mut depth = 0;
        matches!(self.peek(), Token::Mark("(" | "[" | "]"))
            && self.tokens[self.next + 1..].iter().find_map(|(token, _)| match token {
                Token::Mark(".." | ")" | "[" | "]" | ",") if depth == 0 => Some(token),
                _ => {
                    depth += i32::from(token == &Token::Mark("("));
                    depth -= i32::from(token == &Token::Mark(")"));
                    None
                }
            }) == Some(&Token::Mark(".."))
    }

    fn condition(&mut self, relation: Relation) -> Parsed<Condition<Syntax>> {
        let endpoint = self.expression(SUM)?;
        Ok(Condition { relation, text: tidy(&self.text[endpoint.span.clone()]), endpoint })
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Parsed<Syntax> {
        let (start, depth) = (self.span().start, self.depth);
        self.descend()?;
        let mut left = Syntax { form: self.operand()?, span: self.since(start) };
        while let Some((binary, power)) = self.binary().filter(|(_, power)| *power >= least) {
            self.descend()?;
            self.next += 1;
            let form = match binary {
                Binary::In => Form::In(Box::new(left), self.members()?),
                Binary::Between => Form::In(Box::new(left), self.between()?),
                Binary::Junction(settles) => Form::Junction(settles, self.pair(left, power)?),
                Binary::Compare(relation) => Form::Compare(relation, self.pair(left, power)?),
                Binary::Arithmetic(operator) => Form::Arithmetic(operator, self.pair(left, power)?),
            };
            left = Syntax { form, span: self.since(start) };
        }
        self.depth = depth;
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
        let token = self.peek().clone();
        if !matches!(
            token,
            Token::Literal(_) | Token::Name(_) | Token::Mark("-" | "(" | "if" | "@")
        ) {
            return Err(self.unexpected("a value"));
        }
        self.next += 1;
        match token {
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
        let start = self.tokens[self.next - 1].1.start;
        while self.eat(".") {
            let Token::Name(part) = self.peek() else { return Err(self.unexpected("a name")) };
            name = format!("{name}.{part}");
            self.next += 1;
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
        let mut arguments = vec![self.expression(ANYTHING)?];
        while self.eat(",") {
            arguments.push(self.expression(ANYTHING)?);
        }
        self.expect(")").map(|()| Form::Call(name, arguments))
    }

    fn binary(&self) -> Option<(Binary, u8)> {
        let Token::Mark(mark) = self.peek() else { return None };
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
        all.into_iter().find(|relation| self.peek() == &Token::Mark(relation.symbol()))
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("this expression is nested more than {MAX_NESTING} deep");
            return Err(Fault::new("limit", message, &self.span()));
        }
        Ok(())
    }

    fn end<T>(&self, result: T) -> Parsed<T> {
        if self.peek() == &Token::End { Ok(result) } else { Err(self.unexpected("the end")) }
    }

    /// Names the FEEL feature that starts here, if one does.
    fn unexpected(&self, wanted: &str) -> Fault {
        let span = self.span();
        let feature = match self.peek() {
            Token::Mark("[") if wanted == "a value" => "a list or a range as a value".to_owned(),
            Token::Mark("[") => "a filter".to_owned(),
            Token::Mark("{") => "a context".to_owned(),
            Token::Mark("?") => "`?` for the input's value".to_owned(),
            Token::Mark(":") => "a named argument".to_owned(),
            Token::Mark(".") => "a property of a computed value".to_owned(),
            Token::Mark("instance") => "`instance of`".to_owned(),
            Token::Mark(word @ ("for" | "some" | "every" | "function")) => format!("`{word}`"),
            Token::End => {
                return Fault::new(
                    "syntax",
                    format!("expected {wanted}, but the text ends"),
                    &span,
                );
            }
            _ => {
                let found = &self.text[span.clone()];
                return Fault::new("syntax", format!("expected {wanted}, found `{found}`"), &span);
            }
        };
        Fault::unsupported(&feature, &span)
    }

    fn expect(&mut self, mark: &'static str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    fn eat(&mut self, mark: &'static str) -> bool {
        let found = self.peek() == &Token::Mark(mark);
        self.next += usize::from(found);
        found
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].1.end
    }
}
