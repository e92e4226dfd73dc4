//! Expressions, by precedence climbing.

use specwalk_core::{MAX_NESTING, Source};
use specwalk_syntax::Cursor;

use super::lexer::{Parsed, Parser, Token};
use super::tree::{Ast, Node, Operator, Span};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Implies,
    Or,
    When,
    And,
    Compare,
    Sum,
    Product,
    Operand,
}

/// Reads all of `span` as one expression.
pub fn parse_expression(source: &Source, span: Span) -> Parsed<Ast> {
    let mut parser = Parser::new(source, span)?;
    let ast = parser.expression(Level::Implies)?;
    parser.expect_end("an operator")?;
    Ok(ast)
}

impl Parser<'_> {
    /// An expression whose operators bind at least as tightly as `level`.
    pub fn expression(&mut self, level: Level) -> Parsed<Ast> {
        self.deepen().map_err(|_| self.too_deep(self.span()))?;
        let mut left = self.operand()?;
        while let Some(next) = self.level().filter(|&next| next >= level) {
            let start = left.span.start;
            let node = self.operation(next, left)?;
            left = self.build(node, start)?;
        }
        self.tokens.depth -= 1;
        Ok(left)
    }

    fn level(&self) -> Option<Level> {
        let words = [
            ("implies", Level::Implies),
            ("or", Level::Or),
            ("when", Level::When),
            ("and", Level::And),
            ("in", Level::Compare),
            ("mod", Level::Product),
        ];
        Some(match self.peek(0).kind {
            Token::Implies => Level::Implies,
            Token::Or => Level::Or,
            Token::And => Level::And,
            Token::Relation(_) => Level::Compare,
            Token::Plus | Token::Minus => Level::Sum,
            Token::Times | Token::Slash | Token::Mod => Level::Product,
            _ => words.into_iter().find(|(word, _)| self.is(word))?.1,
        })
    }

    fn operation(&mut self, level: Level, left: Ast) -> Parsed<Node> {
        match level {
            Level::Or => return self.alternatives(left),
            Level::And => return self.conjunction(left),
            Level::Compare => return self.comparison(left),
            _ => {}
        }
        let operator = match self.peek(0).kind {
            Token::Plus => Operator::Add,
            Token::Minus => Operator::Subtract,
            Token::Times => Operator::Multiply,
            Token::Slash => Operator::Divide,
            _ => Operator::Remainder,
        };
        self.advance();
        let right = Box::new(self.expression(match level {
            Level::Implies => Level::Implies,
            Level::When => Level::And,
            Level::Sum => Level::Product,
            _ => Level::Operand,
        })?);
        Ok(match level {
            Level::Implies => Node::Implies(Box::new(left), right),
            Level::When => Node::When(Box::new(left), right),
            _ => Node::Arithmetic(operator, Box::new(left), right),
        })
    }

    fn conjunction(&mut self, first: Ast) -> Parsed<Node> {
        let mut all = vec![first];
        while self.level() == Some(Level::And) {
            self.advance();
            all.push(self.expression(Level::Compare)?);
        }
        Ok(Node::And(all))
    }

    /// A `when` reaches over each `or` up to the next event: `@T(a) when b or c or @T(d)`.
    fn alternatives(&mut self, first: Ast) -> Parsed<Node> {
        let mut all = vec![first];
        while self.level() == Some(Level::Or) {
            self.advance();
            let next = self.expression(Level::When)?;
            match all.pop() {
                // Equal ends mean that no bracket closes the `when`.
                Some(Ast { node: Node::When(event, condition), span, .. })
                    if condition.span.end == span.end && !next.has_event() =>
                {
                    let start = condition.span.start;
                    let either = self.build(Node::Or(vec![*condition, next]), start)?;
                    all.push(self.build(Node::When(event, Box::new(either)), span.start)?);
                }
                last => all.extend(last.into_iter().chain([next])),
            }
        }
        Ok(Node::Or(all))
    }

    fn comparison(&mut self, first: Ast) -> Parsed<Node> {
        let (mut all, mut relations) = (vec![first], Vec::new());
        if self.eat("in") {
            self.expect("{")?;
            all.extend(self.list("}")?);
            return Ok(Node::In(all));
        }
        while let Token::Relation(relation) = self.peek(0).kind {
            self.advance();
            relations.push(relation);
            all.push(self.expression(Level::Sum)?);
        }
        Ok(Node::Compare(all, relations))
    }

    fn operand(&mut self) -> Parsed<Ast> {
        let start = self.span().start;
        let node = if self.eat("(") {
            let inner = self.expression(Level::Implies)?;
            self.expect(")")?;
            return Ok(Ast { span: self.since(start), ..inner });
        } else if self.eat_kind(Token::Not) || self.eat("not") {
            Node::Not(Box::new(self.expression(Level::Compare)?))
        } else if self.eat_kind(Token::Minus) {
            Node::Negate(Box::new(self.expression(Level::Operand)?))
        } else if self.eat_kind(Token::Plus) {
            return self.expression(Level::Operand);
        } else if self.eat("if") {
            self.choice()?
        } else {
            self.simple()?
        };
        self.build(node, start)
    }

    fn choice(&mut self) -> Parsed<Node> {
        let (condition, ()) = (self.expression(Level::Implies)?, self.expect("then")?);
        let (then, ()) = (self.expression(Level::Implies)?, self.expect("else")?);
        Ok(Node::If(Box::new([condition, then, self.expression(Level::Implies)?])))
    }

    fn simple(&mut self) -> Parsed<Node> {
        if let Token::Event(edge) = self.peek(0).kind {
            self.advance();
            self.expect("(")?;
            let inner = self.expression(Level::Implies)?;
            self.expect(")")?;
            return Ok(Node::Event(edge, Box::new(inner)));
        }
        Ok(match () {
            _ if self.peek(0).kind == Token::Number => {
                Node::Number(self.advance().text.replace('_', ""))
            }
            _ if self.eat("true") => Node::Truth(true),
            _ if self.eat("false") => Node::Truth(false),
            _ if self.eat("inmode") => Node::Inmode,
            _ => match self.name("a value")? {
                name if self.eat_kind(Token::Prime) => Node::Primed(name.text),
                name if self.eat("(") => Node::Call(name, self.list(")")?),
                name => Node::Name(name.text),
            },
        })
    }

    fn list(&mut self, close: &str) -> Parsed<Vec<Ast>> {
        let all = self.separated(",", |this| this.expression(Level::Implies))?;
        if self.eat(close) { Ok(all) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    fn build(&self, node: Node, start: usize) -> Parsed<Ast> {
        let mut ast = Ast { node, span: self.since(start), height: 0 };
        let operands = ast.operands();
        // `min` of many operands becomes a chain of pairs.
        let levels = if matches!(ast.node, Node::Call(..)) { operands.len() } else { 1 };
        ast.height = levels + operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        if ast.height > MAX_NESTING { Err(self.too_deep(ast.span)) } else { Ok(ast) }
    }

    fn too_deep(&self, span: Span) -> Box<specwalk_core::Diagnostic> {
        let error = self.error_at(span, format!("this is more than {MAX_NESTING} operations deep"));
        Box::new(error.help("name a part of it as a `term`"))
    }
}
