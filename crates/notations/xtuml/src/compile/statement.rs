//! Statements and decisions.

use specwalk_logic::decision::Decision;

use super::Compiler;
use super::expression::Typed;
use crate::code::{
    Action, Block, Choice, Effect, Expr, Keyword, Loop, Predicate, SiteKind, Statement, Target,
};
use crate::model::{Span, Type};
use crate::syntax::oal::ast::{self, ExprKind, Name, StatementKind as Is, Unary};
use crate::value::{Value, on_scalars};

impl<'a> Compiler<'a, '_> {
    pub(super) fn block(&mut self, block: &ast::Block<'a>) -> Block {
        let (outer, guard, dead) = (self.declared.len(), self.guard, self.dead.clone());
        let block = block.iter().filter_map(|statement| self.statement(statement)).collect();
        for name in self.declared.drain(outer..) {
            self.variables.remove(name);
        }
        (self.guard, self.dead) = (guard, dead);
        block
    }

    fn statement(&mut self, statement: &ast::Statement<'a>) -> Option<Statement> {
        let (span, probe, first) = (statement.span, self.shared.probes, self.code.effects.len());
        self.site(span, 1, SiteKind::Statement);
        let action = self.action(statement)?;
        match &action {
            Action::Create(_, class) => self.effect(Effect::Create(*class)),
            Action::Relate(link) if link.undo => self.effect(Effect::Unrelate(link.association)),
            _ => {}
        }
        if matches!(action, Action::Break | Action::Continue | Action::Return(_)) {
            let text = self.schema.excerpt(self.code.body, span);
            self.dead.get_or_insert_with(|| format!("it follows `{text}`"));
        }
        Some(Statement { span, probe, effects: first..self.code.effects.len(), action })
    }

    fn action(&mut self, statement: &ast::Statement<'a>) -> Option<Action> {
        let span = statement.span;
        Some(match &statement.kind {
            Is::Assign(target, written) => {
                let value = match self.expr(written) {
                    Some((_, Type::Void)) => self.mismatch(written.span, &Type::Void, "a value"),
                    value => value,
                };
                self.assign(target, value, written.span)?
            }
            Is::Call(call) => match self.expr(call)? {
                (Expr::Call(call), _) => Action::Call(call),
                _ => return self.error("syntax", span, "expected a call"),
            },
            Is::If(arms, otherwise) => self.branches(arms, otherwise)?,
            Is::While(condition, block) => {
                let predicate = self.predicate(Keyword::While, condition);
                let block =
                    self.loop_block(predicate.as_ref().map(|predicate| predicate.site), block);
                Action::While(predicate?, block)
            }
            Is::ForEach(variable, set, block) => self.for_each(span, *variable, set, block)?,
            Is::Break | Is::Continue if self.loops == 0 => {
                return self.error("syntax", span, "this belongs in a loop");
            }
            Is::Break => Action::Break,
            Is::Continue => Action::Continue,
            Is::Return(None) => Action::Return(None),
            Is::Return(Some(value)) => {
                Action::Return(Some(self.typed(value, &self.returns.clone())?))
            }
            Is::Stop => Action::Stop,
            Is::Create(None, class) => Action::Create(None, self.class(*class)?),
            Is::Create(Some(target), class) => {
                let class = self.class(*class);
                let target = self.receiver(target, class.map(|class| Type::Instance(Some(class))));
                Action::Create(Some(target?), class?)
            }
            Is::Delete(instance) => {
                let operand = self.instance(instance)?;
                self.effect(Effect::Delete(operand.class));
                Action::Delete(operand)
            }
            Is::Relate { undo, operands, across } => self.relate(*undo, operands, across)?,
            Is::Select { many, target, from, filter } => {
                self.select(*many, target, from, filter.as_ref())?
            }
            Is::Event(None, spec) => Action::Generate(self.event(spec)?),
            Is::Event(Some(target), spec) => {
                let event = self.event(spec).map(|event| (event, Type::Event));
                self.assign(target, event, span)?
            }
            Is::Generate(event) => Action::Generate(self.typed(event, &Type::Event)?),
        })
    }

    /// A variable is declared even if its value has an error, so that its uses raise no more.
    fn assign(
        &mut self,
        target: &ast::Expr<'a>,
        value: Option<Typed>,
        span: Span,
    ) -> Option<Action> {
        let (target, ty) = self.target(target, value.as_ref().map_or(&Type::Any, |(_, ty)| ty))?;
        Some(Action::Assign(target, self.convert(value?, &ty, span)?))
    }

    /// Where a `create` or a `select` puts its result.
    pub(super) fn receiver(&mut self, written: &ast::Expr<'a>, ty: Option<Type>) -> Option<Target> {
        let (target, declared) = self.target(written, ty.as_ref().unwrap_or(&Type::Any))?;
        let ty = ty?;
        if declared.accepts(&ty) {
            return Some(target);
        }
        self.mismatch(written.span, &declared, &self.schema.type_name(&ty))
    }

    fn branches(
        &mut self,
        arms: &[(ast::Expr<'a>, ast::Block<'a>)],
        otherwise: &ast::Block<'a>,
    ) -> Option<Action> {
        let outer = (self.guard, self.dead.clone());
        let mut compiled = Vec::new();
        for (condition, block) in arms {
            let keyword = if compiled.is_empty() { Keyword::If } else { Keyword::Elif };
            let predicate = self.predicate(keyword, condition);
            let (site, dead) =
                (predicate.as_ref().map(|predicate| predicate.site), self.dead.clone());
            self.follow(site, true);
            let block = self.block(block);
            self.dead = dead;
            self.follow(site, false);
            compiled.push(predicate.map(|predicate| (predicate, block)));
        }
        let otherwise = self.block(otherwise);
        (self.guard, self.dead) = outer;
        Some(Action::If(compiled.into_iter().collect::<Option<_>>()?, otherwise))
    }

    /// Makes the sites to come depend on an outcome of `site`.
    fn follow(&mut self, site: Option<usize>, outcome: bool) {
        let Some(index) = site else { return };
        self.guard = Some((index, outcome));
        let site = &self.shared.sites[index];
        if matches!(&site.kind, SiteKind::Decision(choice) if choice.constant() == Some(!outcome)) {
            let text = self.schema.excerpt(site.body, site.span);
            self.dead.get_or_insert_with(|| format!("`{text}` is always {}", !outcome));
        }
    }

    fn loop_block(&mut self, site: Option<usize>, block: &ast::Block<'a>) -> Block {
        let outer = (self.guard, self.dead.clone());
        self.follow(site, true);
        self.loops += 1;
        let block = self.block(block);
        self.loops -= 1;
        (self.guard, self.dead) = outer;
        block
    }

    fn for_each(
        &mut self,
        span: Span,
        variable: Name<'a>,
        written: &ast::Expr<'a>,
        block: &ast::Block<'a>,
    ) -> Option<Action> {
        let (set, element) = match self.expr(written) {
            Some((set, Type::Set(class))) => Some((set, Type::Instance(class))),
            Some((_, ty)) => self.mismatch(written.span, &ty, "a set"),
            None => None,
        }
        .unzip();
        let variable = ast::Expr { span: variable.span, kind: ExprKind::Name(variable.text) };
        let variable = self.receiver(&variable, element);
        let site = self.site(span, 2, SiteKind::Loop(Loop { set: written.span, filled: None }));
        let block = self.loop_block(Some(site), block);
        let Target::Variable(variable) = variable? else { return None };
        Some(Action::ForEach { variable, set: set?, block, site })
    }

    pub(super) fn predicate(
        &mut self,
        keyword: Keyword,
        written: &ast::Expr<'a>,
    ) -> Option<Predicate> {
        let (mut leaves, first) = (Vec::new(), self.code.effects.len());
        let logic = split(written, &mut leaves);
        let conditions: Vec<_> =
            leaves.iter().map(|leaf| self.typed(leaf, &Type::Boolean)).collect();
        let conditions: Vec<Expr> = conditions.into_iter().collect::<Option<_>>()?;
        let truth = |expr| match constant(expr)? {
            Value::Boolean(value) => Some(value),
            _ => None,
        };
        let described =
            leaves.iter().zip(&conditions).map(|(leaf, condition)| (leaf.span, truth(condition)));
        let choice = Choice { keyword, logic: logic.clone(), conditions: described.collect() };
        let probe = self.shared.probes;
        let site = self.site(written.span, 2 + 2 * conditions.len(), SiteKind::Decision(choice));
        Some(Predicate {
            span: written.span,
            site,
            probe,
            logic,
            conditions,
            effects: first..self.code.effects.len(),
        })
    }
}

/// Splits a predicate at `and`, `or` and `not`.
fn split<'w, 'a>(expr: &'w ast::Expr<'a>, leaves: &mut Vec<&'w ast::Expr<'a>>) -> Decision {
    match &expr.kind {
        ExprKind::And(all) => Decision::And(all.iter().map(|part| split(part, leaves)).collect()),
        ExprKind::Or(all) => Decision::Or(all.iter().map(|part| split(part, leaves)).collect()),
        ExprKind::Unary(Unary::Not, inner) => Decision::Not(Box::new(split(inner, leaves))),
        _ => {
            leaves.push(expr);
            Decision::Condition(leaves.len() - 1)
        }
    }
}

fn constant(expr: &Expr) -> Option<Value> {
    match expr {
        Expr::Constant(value) => Some(value.clone()),
        Expr::Comparison(operator, pair) => {
            on_scalars(*operator, &constant(&pair[0])?, &constant(&pair[1])?).ok()
        }
        Expr::Chain(first, rest) | Expr::Arithmetic(first, rest) => {
            rest.iter().try_fold(constant(first)?, |left, (operator, right)| {
                on_scalars(*operator, &left, &constant(right)?).ok()
            })
        }
        _ => None,
    }
}
