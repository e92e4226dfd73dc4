//! Results. Only they may be records and sets, mix types, and read the state after the step.

use std::collections::HashMap;

use super::{Resolver, every};
use crate::model::{Answer, Domain, Expr, unquoted};
use crate::syntax::{self, Kind};

impl Resolver<'_> {
    pub(super) fn answer(&mut self, expr: &syntax::Expr, hint: Option<Domain>) -> Option<Answer> {
        self.node(|this| match this.alias(expr) {
            Some(Some(alias)) if alias.declared.is_some() => this.value_answer(expr, hint),
            Some(alias) => this.expand(alias?, |this, body| this.answer(body, hint)),
            None => this.written_answer(expr, hint),
        })
    }

    fn written_answer(&mut self, expr: &syntax::Expr, hint: Option<Domain>) -> Option<Answer> {
        match &expr.kind {
            Kind::Name(text) if text.starts_with('"') => Some(Answer::Text(unquoted(text))),
            Kind::Record(fields) => {
                let mut seen = HashMap::new();
                let fields = fields.iter().map(|(name, field)| {
                    if let Some(first) = seen.insert(unquoted(&name.text), name) {
                        self.duplicate("field", name, Some(first));
                    }
                    Some((unquoted(&name.text), self.answer(field, None)?))
                });
                every(fields).map(Answer::Record)
            }
            Kind::Set(binders, _, None) if binders.len() > 1 => {
                let error = self.error("type", "this does not say what the items are", &expr.span);
                self.report(
                    error.help("add them, as in `set(a, b : T) { … } of { from: a, to: b }`"),
                )
            }
            Kind::Set(binders, condition, item) => {
                let (binders, (condition, item)) = self.binding(binders, |this| {
                    let slot = this.scope.len().checked_sub(1);
                    let item = match item {
                        Some(item) => this.answer(item, None),
                        None if binders.is_empty() => None,
                        None => slot.map(|slot| {
                            Answer::Value(Expr::Slot(slot), this.scope[slot].data_type())
                        }),
                    };
                    this.condition(condition).zip(item)
                })?;
                Some(Answer::Set(binders, condition, item.into()))
            }
            Kind::If(parts) => {
                let (condition, then) = (self.condition(&parts[0]), self.answer(&parts[1], hint)?);
                let hint = if let Answer::Value(_, data_type) = &then {
                    Some(data_type.domain)
                } else {
                    hint
                };
                Some(Answer::If(condition?, [then, self.answer(&parts[2], hint)?].into()))
            }
            _ => self.value_answer(expr, hint),
        }
    }

    fn value_answer(&mut self, expr: &syntax::Expr, hint: Option<Domain>) -> Option<Answer> {
        self.expr(expr, hint).map(|(value, data_type)| Answer::Value(value, data_type))
    }
}
