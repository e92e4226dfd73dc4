//! Expressions. From loose to tight: `implies`, `or`, `and`, `not`, comparisons, `+`, `*`.
//! The paper's `{ a } implies { b }` brings its own brackets, and so binds tightest.

use specwalk_syntax::Cursor;

use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::{Expr, Kind};
use crate::contracts::{Arithmetic, Comparison, Quantifier};

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|this| {
            let left = this
                .junction("or", Kind::Or, |this| this.junction("and", Kind::And, Self::negation))?;
            if !this.eat("implies") {
                return Ok(left);
            }
            let (start, right) = (left.span.start, this.expression()?);
            Ok(this.node(start, Kind::Implies(left.into(), right.into())))
        })
    }

    fn junction(
        &mut self,
        word: &str,
        kind: fn(Vec<Expr>) -> Kind,
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let (start, first) = (self.peek(0).span.start, operand(self)?);
        if !self.is(word) {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.eat(word) {
            all.push(operand(self)?);
        }
        Ok(self.node(start, kind(all)))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        let start = self.peek(0).span.start;
        if self.eat("not") {
            let inner = self.nested(Self::negation)?;
            return Ok(self.node(start, Kind::Not(inner.into())));
        }
        let left = self.sum()?;
        let kind = if self.eat(":=") {
            Kind::Assign(left.into(), self.sum()?.into())
        } else if let Some(comparison) = Comparison::ALL.into_iter().find(|c| self.eat(c.sign())) {
            Kind::Compare(comparison, left.into(), self.sum()?.into())
        } else {
            return Ok(left);
        };
        Ok(self.node(start, kind))
    }

    pub fn sum(&mut self) -> Parsed<Expr> {
        use Arithmetic::{Add, Divide, Modulo, Multiply, Subtract};
        self.operations(&[Add, Subtract], |this| {
            this.operations(&[Multiply, Divide, Modulo], Self::primary)
        })
    }

    fn operations(
        &mut self,
        operators: &[Arithmetic],
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let (start, depth) = (self.peek(0).span.start, self.tokens.depth);
        let mut left = operand(self)?;
        // Facts of the initial state stand side by side, and one might be called `mod`.
        while !(self.is("mod")
            && self.peek(1).span.start == self.peek(0).span.end
            && self.peek(0).starts_line)
            && let Some(&operator) = operators.iter().find(|o| self.eat(o.sign()))
        {
            let right = self.nested(operand)?;
            self.tokens.depth += 1;
            left = self.node(start, Kind::Arithmetic(operator, left.into(), right.into()));
        }
        self.tokens.depth = depth;
        Ok(left)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.peek(0).span.start;
        let is_call = self.peek(1).text == "(";
        let kind = if self.eat("(") {
            self.closed_by(")")?.kind
        } else if self.eat("{") {
            let inner = self.closed_by("}")?;
            if self.peek(1).text == "{" && self.eat("implies") {
                self.advance();
                Kind::Implies(inner.into(), self.closed_by("}")?.into())
            } else {
                inner.kind
            }
        } else if self.eat("-") {
            match self.nested(Self::primary)? {
                Expr { kind: Kind::Number(value), .. } => Kind::Number(-value),
                inner => Kind::Arithmetic(
                    Arithmetic::Subtract,
                    self.node(start, Kind::Number(0)).into(),
                    inner.into(),
                ),
            }
        } else if self.peek(0).kind == Token::Number {
            let too_large = |_| self.error("limit", "this number does not fit in 64 bits".into());
            let value = self.peek(0).text.parse().map_err(too_large)?;
            self.skip(1);
            Kind::Number(value)
        } else if let Some(quantifier) = self.quantifier() {
            self.expect("(")?;
            let binders = self.nested(Self::parameters)?;
            self.expect("{")?;
            Kind::Quantified(quantifier, binders, self.closed_by("}")?.into())
        } else if self.eat("if") {
            let (condition, then) = (self.closed_by("then")?, self.closed_by("else")?);
            Kind::If([condition, then, self.nested(Self::sum)?].into())
        } else if self.is_any(&["and", "or", "not"]) {
            return Err(self.expected("a condition or a value"));
        } else {
            let name = self.name("a condition or a value")?;
            if is_call {
                self.advance();
                Kind::Call(name, self.nested(|this| this.list(")", Self::sum))?)
            } else {
                Kind::Name(name.text)
            }
        };
        Ok(self.node(start, kind))
    }

    /// `count(b : BOOK)` is a quantifier, but `count(b)` is a predicate.
    fn quantifier(&mut self) -> Option<Quantifier> {
        let quantifier = Quantifier::ALL.into_iter().find(|q| self.is(q.word()))?;
        let after_names = (3..).step_by(2).find(|&ahead| self.peek(ahead).text != ",")?;
        let binds = self.peek(1).text == "(" && self.peek(after_names).text == ":";
        (binds || quantifier == Quantifier::Forall).then(|| self.advance()).map(|_| quantifier)
    }

    fn closed_by(&mut self, close: &str) -> Parsed<Expr> {
        let inner = self.expression()?;
        self.expect(close).map(|()| inner)
    }

    fn node(&self, start: usize, kind: Kind) -> Expr {
        Expr { kind, span: self.since(start) }
    }
}
