//! Parses statements.

use specwalk_syntax::Cursor;

use super::Parser;
use super::ast::{
    Across, Block, EventSpec, ExprKind, Selection, Statement, StatementKind as Is, Target,
};
use crate::syntax::token::{Kind, Parsed};

impl<'a> Parser<'a> {
    pub(super) fn block(&mut self) -> Parsed<Block<'a>> {
        let mut block = Vec::new();
        loop {
            let closes = self.is_any(&["end", "elif", "else"]);
            if self.at_end() || closes && !self.at_variable() {
                return Ok(block);
            }
            if self.eat("_debug") {
                while !self.is(";") && self.advance().kind != Kind::End {}
            } else if !self.is(";") {
                block.push(self.statement()?);
            }
            if !self.eat(";") {
                let (_, message) = self.expected("`;`");
                return Err((self.previous().span, message));
            }
        }
    }

    fn statement(&mut self) -> Parsed<Statement<'a>> {
        let first = *self.peek(0);
        let is_keyword = first.kind == Kind::Word && !self.at_variable();
        let keyword = if is_keyword { first.text.to_ascii_lowercase() } else { String::new() };
        let start = self.tokens.at;
        self.advance();
        let kind = match keyword.as_str() {
            "if" | "while" | "for" => return self.compound(&keyword, start),
            "break" => Is::Break,
            "continue" => Is::Continue,
            "return" if self.is(";") => Is::Return(None),
            "return" => Is::Return(Some(self.expression()?)),
            "control" => self.expect("stop").map(|()| Is::Stop)?,
            "create" => self.create()?,
            "delete" => {
                self.words("object instance").and_then(|()| self.postfix()).map(Is::Delete)?
            }
            "relate" | "unrelate" => self.relate(keyword == "unrelate")?,
            "select" => self.select()?,
            "generate" if [";", ".", "["].iter().any(|next| self.is_at(1, next)) => {
                Is::Generate(self.postfix()?)
            }
            "generate" => Is::Event(None, self.event()?),
            "assign" | "bridge" | "transform" | "send" => self.simple()?,
            _ => {
                self.tokens.at = start;
                self.simple()?
            }
        };
        Ok(Statement { span: self.span_from(first.span), kind })
    }

    /// An assignment or a call.
    fn simple(&mut self) -> Parsed<Is<'a>> {
        let first = self.postfix()?;
        if self.eat("=") {
            return Ok(Is::Assign(first, self.expression()?));
        }
        match first.kind {
            ExprKind::Call(_) => Ok(Is::Call(first)),
            ExprKind::Name(name) if self.is("(") => {
                Err((first.span, format!("a function is called as `::{name}(...)`")))
            }
            _ => Err(self.expected("`=`")),
        }
    }

    fn compound(&mut self, keyword: &str, start: usize) -> Parsed<Statement<'a>> {
        let mut variable = None;
        if keyword == "for" {
            self.expect("each")?;
            variable = Some(self.name("a variable")?);
            self.expect("in")?;
        }
        let head = self.expression()?;
        let span = self.span_from(self.tokens.all[start].span);
        let block = self.block_after(if keyword == "if" { "then" } else { "loop" })?;
        let kind = match variable {
            Some(variable) => Is::ForEach(variable, head, block),
            None if keyword == "while" => Is::While(head, block),
            None => {
                let mut arms = vec![(head, block)];
                while self.eat("elif") {
                    arms.push((self.expression()?, self.block_after("then")?));
                }
                Is::If(arms, if self.eat("else") { self.nested(Self::block)? } else { Vec::new() })
            }
        };
        if !(self.is("end") && self.is_at(1, keyword)) {
            return Err((span, format!("this `{keyword}` has no `end {keyword}`")));
        }
        self.skip(2);
        Ok(Statement { span, kind })
    }

    fn block_after(&mut self, optional: &str) -> Parsed<Block<'a>> {
        if !self.at_variable() {
            self.eat(optional);
        }
        self.nested(Self::block)
    }

    fn create(&mut self) -> Parsed<Is<'a>> {
        if self.eat("event") {
            let ((), variable, ()) =
                (self.expect("instance")?, self.postfix()?, self.expect("of")?);
            return Ok(Is::Event(Some(variable), self.event()?));
        }
        self.words("object instance")?;
        let variable =
            if self.is("of") && !self.is_at(1, "of") { None } else { Some(self.postfix()?) };
        self.expect("of")?;
        Ok(Is::Create(variable, self.name("a class's key letters")?))
    }

    fn relate(&mut self, undo: bool) -> Parsed<Is<'a>> {
        let (first, ()) = (self.postfix()?, self.expect(if undo { "from" } else { "to" })?);
        let mut operands = vec![first, self.postfix()?];
        self.expect("across")?;
        let across = self.across()?;
        if self.eat("using") {
            operands.push(self.postfix()?);
        }
        Ok(Is::Relate { undo, operands, across })
    }

    fn select(&mut self) -> Parsed<Is<'a>> {
        let many = self.eat("many");
        if !many && !self.eat("any") && !self.eat("one") {
            return Err(self.expected("`one`, `any` or `many`"));
        }
        let target = self.postfix()?;
        let from = if self.eat("from") {
            if self.is("instances") && self.is_at(1, "of") {
                self.skip(2);
            }
            Selection::Instances(self.name("a class's key letters")?)
        } else {
            self.words("related by")?;
            let (start, mut steps) = (self.postfix()?, Vec::new());
            while steps.is_empty() || self.is("->") {
                self.expect("->")?;
                let (class, ()) = (self.name("a class's key letters")?, self.expect("[")?);
                let (across, ()) = (self.across()?, self.expect("]")?);
                steps.push((class, Across { span: self.span_from(across.span), ..across }));
            }
            Selection::Related(start, steps)
        };
        let filter = if self.eat("where") { Some(self.expression()?) } else { None };
        Ok(Is::Select { many, target, from, filter })
    }

    fn across(&mut self) -> Parsed<Across<'a>> {
        let (association, phrase) = (self.name("an association, like `R1`")?, self.phrase(".")?);
        Ok(Across { span: self.span_from(association.span), association, phrase })
    }

    fn event(&mut self) -> Parsed<Box<EventSpec<'a>>> {
        let label = self.name("an event's label")?;
        self.eat("*");
        let meaning = self.phrase(":")?;
        let arguments = if self.is("(") { self.arguments()? } else { Vec::new() };
        self.expect("to")?;
        let target = if ["class", "assigner", "creator"].iter().any(|word| self.is_at(1, word)) {
            let (class, _) = (self.name("a class's key letters")?, self.advance());
            Target::Class(class)
        } else {
            Target::Instance(self.postfix()?)
        };
        Ok(Box::new(EventSpec { label, meaning, arguments, target }))
    }

    fn words(&mut self, words: &str) -> Parsed<()> {
        words.split(' ').try_for_each(|word| self.expect(word))
    }
}
