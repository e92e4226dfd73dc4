//! Lists, and the operations on them.

use super::types::Typed;
use super::{Resolver, every};
use crate::model::{DataType, Domain, Expr, Fault, Form, ListOperator};
use crate::syntax::{self, Span};

impl Resolver<'_> {
    /// `[a, b]`.
    pub(super) fn list_of(
        &mut self,
        items: &[syntax::Expr],
        hint: Option<Domain>,
        span: &Span,
    ) -> Option<Expr> {
        let Some(first) = items.first() else { return Some(Expr::List(Vec::new())) };
        let found = self.expr(first, hint)?;
        let wanted = found.1.domain.one();
        let first = self.fit(found, wanted, &first.span);
        let all =
            every([first].into_iter().chain(items[1..].iter().map(|e| self.typed(e, wanted))))?;
        self.aligned(all, span).map(Expr::List)
    }

    pub(super) fn list(&mut self, expr: &syntax::Expr, hint: Option<Domain>) -> Option<Typed> {
        let found = self.expr(expr, hint)?;
        self.fit(found, DataType { domain: Domain::Nothing, form: Form::List(0) }, &expr.span)
    }

    pub(super) fn on_list(
        &mut self,
        operator: ListOperator,
        list: Typed,
        other: &syntax::Expr,
        span: &Span,
    ) -> Option<Expr> {
        let domain = list.1.domain;
        let form = match operator {
            ListOperator::Join => list.1.form,
            ListOperator::Has | ListOperator::Without => Form::Optional,
            ListOperator::Take | ListOperator::Drop | ListOperator::Item => {
                return Some(Expr::OnList(
                    operator,
                    list.0.into(),
                    self.whole_number(other)?.into(),
                ));
            }
        };
        let other = self.typed(other, DataType { domain, form })?;
        let [list, other] = self.aligned_pair(list, other, span)?;
        Some(Expr::OnList(operator, list.into(), other.into()))
    }

    /// `xs[i]`.
    pub(super) fn item(
        &mut self,
        list: &syntax::Expr,
        index: &syntax::Expr,
        span: &Span,
    ) -> Option<Expr> {
        let found = self.list(list, None)?;
        let domain = found.1.domain;
        if domain == Domain::Nothing {
            return self.report(self.error("type", "this list has no items", &list.span));
        }
        let item = self.on_list(ListOperator::Item, found, index, span)?;
        let (whole, list, index) =
            (self.quote(span), self.quote(&list.span), self.quote(&index.span));
        let fault = self.error("index", format!("reads `{whole}`, past the end of the list"), span);
        let help = format!(
            "items count from 0; test `{index} < size({list})` first: before an `and`, or in `pre`, `assume` or `if`"
        );
        Some(self.present(item, domain, Fault(fault.help(help).into())).0)
    }
}
