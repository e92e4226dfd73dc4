//! Expressions. From loose to tight: `implies`, `or`, `and`, `not`, comparisons, `+`, `*`.
//! The paper's `{ a } implies { b }` brings its own brackets, and so binds tightest.

use specwalk_syntax::Cursor;

use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::{Arithmetic, COMPARISONS, Expr, Kind, Parameter, Quantifier, sign_of};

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
        } else if self.at_in(0) {
            self.membership(left)?
        } else if self.is("not") && self.at_in(1) {
            self.advance();
            let membership = self.membership(left)?;
            Kind::Not(self.node(start, membership).into())
        } else if let Some(comparison) = COMPARISONS.into_iter().find(|&c| self.eat(sign_of(c))) {
            Kind::Compare(comparison, left.into(), self.sum()?.into())
        } else {
            return Ok(left);
        };
        Ok(self.node(start, kind))
    }

    /// Whether `in` is an operator here. A fact or a variable may have that name too.
    fn at_in(&self, ahead: usize) -> bool {
        let next = self.peek(ahead + 1);
        let is_name = self.in_block && next.text == "(" || ["=", ":="].contains(&next.text);
        self.is_at(ahead, "in") && !self.in_ends_let && !is_name
    }

    fn membership(&mut self, item: Expr) -> Parsed<Kind> {
        self.advance();
        if self.eat("{") {
            return Ok(Kind::Among(item.into(), self.expressions("}")?));
        }
        Ok(Kind::In(item.into(), self.sum()?.into()))
    }

    pub fn sum(&mut self) -> Parsed<Expr> {
        use Arithmetic::{Add, Divide, Modulo, Multiply, Subtract};
        self.operations(&[Add, Subtract], |this| {
            this.operations(&[Multiply, Divide, Modulo], Self::indexed)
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

    fn indexed(&mut self) -> Parsed<Expr> {
        let (start, list) = (self.peek(0).span.start, self.primary()?);
        if !self.eat("[") {
            return Ok(list);
        }
        let index = self.closed_by("]")?;
        Ok(self.node(start, Kind::Item(list.into(), index.into())))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.peek(0).span.start;
        let kind = if self.eat("(") {
            self.closed_by(")")?.kind
        } else if self.eat("[") {
            Kind::List(self.expressions("]")?)
        } else if self.is("{") && self.is_at(2, ":") {
            self.advance();
            Kind::Record(self.list("}", |this| {
                let field = this.name_or_text("a field's name")?;
                this.expect(":")?;
                Ok((field, this.expression()?))
            })?)
        } else if self.eat("{") {
            let inner = self.closed_by("}")?;
            if self.peek(1).text == "{" && self.eat("implies") {
                self.advance();
                Kind::Implies(inner.into(), self.closed_by("}")?.into())
            } else {
                inner.kind
            }
        } else if self.eat("-") {
            match self.nested(Self::indexed)? {
                Expr { kind: Kind::Number(digits, places), .. } => Kind::Number(-digits, places),
                inner => Kind::Arithmetic(
                    Arithmetic::Subtract,
                    self.node(start, Kind::Number(0, 0)).into(),
                    inner.into(),
                ),
            }
        } else if self.peek(0).kind == Token::Number {
            self.number()?
        } else if let Some(quantifier) = self.quantifier() {
            let (binders, body) = self.binding()?;
            Kind::Quantified(quantifier, binders, body.into())
        } else if self.is("set") && self.at_binders() {
            let (binders, condition) = self.binding()?;
            let item = if self.eat("of") { Some(self.nested(Self::sum)?.into()) } else { None };
            Kind::Set(binders, condition.into(), item)
        } else if self.eat("if") {
            self.conditional(start)?
        } else if self.is("let")
            && self.peek(1).kind == Token::Word
            && self.is_at(2, "=")
            && !self.in_block
        {
            self.advance();
            let name = self.name("a name")?;
            self.advance();
            let value = self.with_let_ended_by_in(true, Self::expression)?;
            self.expect("in")?;
            Kind::Let(name, value.into(), self.expression()?.into())
        } else if self.is_any(&["and", "or", "not"]) {
            return Err(self.expected("a condition or a value"));
        } else {
            let name = self.name_or_text("a condition or a value")?;
            let is_next = self.eat("'");
            let read = match self.eat("(") {
                true => Kind::Call(name, self.expressions(")")?),
                false => Kind::Name(name.text),
            };
            if is_next { Kind::Next(self.node(start, read).into()) } else { read }
        };
        Ok(self.node(start, kind))
    }

    fn number(&mut self) -> Parsed<Kind> {
        let text = self.peek(0).text;
        let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let too_large = |_| self.error("limit", "this number does not fit in 64 bits".into());
        let digits = text.replace('.', "").parse().map_err(too_large)?;
        self.advance();
        Ok(Kind::Number(digits, places as u32))
    }

    /// What follows `if`.
    fn conditional(&mut self, start: usize) -> Parsed<Kind> {
        let condition = self.closed_by("then")?;
        let is_braced = self.is("{");
        let then = self.expression()?;
        if self.eat("else") {
            return Ok(Kind::If([condition, then, self.nested(Self::otherwise)?].into()));
        }
        // In `if c then { a } and b`, the braces end what is conditional.
        match then.kind {
            Kind::And(mut all) if is_braced && all[0].span.start == then.span.start => {
                let first = all.remove(0);
                let span = start..first.span.end;
                all.insert(0, Expr { kind: Kind::When(condition.into(), first.into()), span });
                Ok(Kind::And(all))
            }
            _ => Ok(Kind::When(condition.into(), then.into())),
        }
    }

    /// What follows `else`: a sum, or one effect.
    fn otherwise(&mut self) -> Parsed<Expr> {
        if self.is("not") {
            return self.negation();
        }
        let (start, value) = (self.peek(0).span.start, self.sum()?);
        if !self.eat(":=") {
            return Ok(value);
        }
        let assignment = Kind::Assign(value.into(), self.sum()?.into());
        Ok(self.node(start, assignment))
    }

    /// `count(b : BOOK)` is a quantifier, but `count(b)` is a predicate.
    fn quantifier(&self) -> Option<Quantifier> {
        let quantifier = Quantifier::ALL.into_iter().find(|q| self.is(q.word()))?;
        (self.at_binders() || quantifier == Quantifier::Forall).then_some(quantifier)
    }

    /// Whether the next word is followed by `(a, b :`.
    fn at_binders(&self) -> bool {
        let after_names = (3..).step_by(2).find(|&ahead| !self.is_at(ahead, ","));
        self.is_at(1, "(") && after_names.is_some_and(|ahead| self.is_at(ahead, ":"))
    }

    /// `word(x : T) { body }`.
    fn binding(&mut self) -> Parsed<(Vec<Parameter>, Expr)> {
        self.advance();
        self.expect("(")?;
        let binders = self.nested(Self::parameters)?;
        self.expect("{")?;
        Ok((binders, self.closed_by("}")?))
    }

    fn expressions(&mut self, close: &str) -> Parsed<Vec<Expr>> {
        self.with_let_ended_by_in(false, |this| this.list(close, Self::expression))
    }

    fn closed_by(&mut self, close: &str) -> Parsed<Expr> {
        let inner = self.with_let_ended_by_in(false, Self::expression)?;
        self.expect(close).map(|()| inner)
    }

    fn with_let_ended_by_in<T>(&mut self, ends: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_ends_let, ends);
        let parsed = parse(self);
        self.in_ends_let = outer;
        parsed
    }

    fn node(&self, start: usize, kind: Kind) -> Expr {
        Expr { kind, span: self.since(start) }
    }
}
