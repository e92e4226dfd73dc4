//! Parses expressions.

use specwalk_syntax::Cursor;

use super::Parser;
use super::ast::{Arguments, Call, Expr, ExprKind, Name, Operator, Receiver, Unary};
use crate::syntax::token::{Kind, Parsed};

const UNARY: [(&str, Unary); 6] = [
    ("not", Unary::Not),
    ("-", Unary::Minus),
    ("+", Unary::Plus),
    ("cardinality", Unary::Cardinality),
    ("empty", Unary::Empty),
    ("not_empty", Unary::NotEmpty),
];

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Parsed<Expr<'a>> {
        let conjunction = |parser: &mut Self| parser.junction("and", ExprKind::And, |p| p.chain(0));
        self.nested(|parser| parser.junction("or", ExprKind::Or, conjunction))
    }

    fn junction(
        &mut self,
        word: &str,
        join: fn(Vec<Expr<'a>>) -> ExprKind<'a>,
        operand: impl Fn(&mut Self) -> Parsed<Expr<'a>>,
    ) -> Parsed<Expr<'a>> {
        let (start, first) = (self.peek(0).span, operand(self)?);
        if !self.is(word) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        Ok(Expr { span: self.span_from(start), kind: join(operands) })
    }

    fn chain(&mut self, level: usize) -> Parsed<Expr<'a>> {
        let Some(operators) = Operator::LEVELS.get(level) else { return self.unary() };
        let (start, first) = (self.peek(0).span, self.chain(level + 1)?);
        let mut rest = Vec::new();
        while let Some(&operator) = operators.iter().find(|operator| self.is(operator.symbol())) {
            let symbol = self.advance();
            if level == 0 && !rest.is_empty() {
                return Err((symbol.span, "comparisons cannot be chained; add brackets".into()));
            }
            rest.push((operator, self.chain(level + 1)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expr { span: self.span_from(start), kind: ExprKind::Chain(Box::new(first), rest) })
    }

    fn unary(&mut self) -> Parsed<Expr<'a>> {
        let Some(&(_, operator)) = UNARY.iter().find(|(word, _)| self.is(word)) else {
            return self.postfix();
        };
        let start = self.advance().span;
        let operand = Box::new(self.nested(Self::unary)?);
        Ok(Expr { span: self.span_from(start), kind: ExprKind::Unary(operator, operand) })
    }

    /// A primary with its members, elements and operations.
    pub(super) fn postfix(&mut self) -> Parsed<Expr<'a>> {
        let (start, depth) = (self.peek(0).span, self.tokens.depth);
        let mut expr = self.primary()?;
        loop {
            let kind = if self.eat(".") {
                let name = self.name("an attribute or operation")?;
                if self.is("(") {
                    self.call(Receiver::Instance(expr), name)?
                } else {
                    ExprKind::Member(Box::new(expr), name)
                }
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                ExprKind::Index(Box::new(expr), Box::new(index))
            } else {
                self.tokens.depth = depth;
                return Ok(expr);
            };
            self.deepen()?;
            expr = Expr { span: self.span_from(start), kind };
        }
    }

    fn primary(&mut self) -> Parsed<Expr<'a>> {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if !self.is("::") && matches!(self.peek(0).kind, Kind::Symbol | Kind::Quoted | Kind::End) {
            return Err(self.expected("a value"));
        }
        let token = self.advance();
        let too_large = || (token.span, format!("`{}` is too large", token.text));
        let kind = match token.kind {
            Kind::Number => ExprKind::Integer(token.text.parse().map_err(|_| too_large())?),
            Kind::Real => {
                let real = token.text.trim_end_matches(['f', 'F', 'l', 'L']).parse::<f64>();
                ExprKind::Real(real.ok().filter(|real| real.is_finite()).ok_or_else(too_large)?)
            }
            Kind::String => ExprKind::String(token.text),
            Kind::Symbol => {
                let name = self.name("a function")?;
                self.call(Receiver::Function, name)?
            }
            _ if token.text.eq_ignore_ascii_case("true") => ExprKind::Boolean(true),
            _ if token.text.eq_ignore_ascii_case("false") => ExprKind::Boolean(false),
            // A `::` that starts a line begins a call in the block after `if name`.
            _ if !self.peek(0).starts_line && self.eat("::") => {
                let name = self.name("a name")?;
                if self.is("(") {
                    self.call(Receiver::Named(token.into()), name)?
                } else {
                    ExprKind::Scoped(token.into(), name)
                }
            }
            _ => ExprKind::Name(token.text),
        };
        Ok(Expr { span: self.span_from(token.span), kind })
    }

    fn call(&mut self, receiver: Receiver<'a>, name: Name<'a>) -> Parsed<ExprKind<'a>> {
        let arguments = self.arguments()?;
        let addressed =
            matches!(receiver, Receiver::Named(_)) && self.is("to") && !self.at_variable();
        let to = if addressed && self.eat("to") { Some(self.nested(Self::postfix)?) } else { None };
        Ok(ExprKind::Call(Box::new(Call { receiver, name, arguments, to })))
    }

    pub(super) fn arguments(&mut self) -> Parsed<Arguments<'a>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            if !self.is_at(1, ":") {
                return Err(self.expected("a named argument, like `name: value`"));
            }
            let (name, _) = (self.name("an argument's name")?, self.advance());
            arguments.push((name, self.expression()?));
        }
        Ok(arguments)
    }
}
