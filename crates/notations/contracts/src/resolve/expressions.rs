//! Names and types in expressions.

use std::borrow::Cow;

use specwalk_core::{Diagnostic, names};

use super::{Resolver, every, size};
use crate::contracts::{Arithmetic, Comparison, Domain, Expr, Quantifier, Table};
use crate::syntax::{self, Kind, Name, Span};

const ANY_NUMBER: Domain = Domain::Range(i64::MIN, i64::MAX);

impl Resolver<'_> {
    pub(super) fn condition(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        self.typed(expr, Domain::Truth)
    }

    pub(super) fn number(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        self.typed(expr, ANY_NUMBER)
    }

    pub(super) fn typed(&mut self, expr: &syntax::Expr, wanted: Domain) -> Option<Expr> {
        let (resolved, found) = self.expr(expr, Some(wanted))?;
        if found == wanted || matches!((found, wanted), (Domain::Range(..), Domain::Range(..))) {
            return Some(resolved);
        }
        let message =
            format!("expected {}, but this is {}", self.describe(wanted), self.describe(found));
        self.report(self.error("type", message, &expr.span))
    }

    /// `hint` is the type that the context wants, which tells apart members that share a name.
    pub(super) fn expr(
        &mut self,
        expr: &syntax::Expr,
        hint: Option<Domain>,
    ) -> Option<(Expr, Domain)> {
        let resolved = match &expr.kind {
            Kind::Name(text) => {
                return self.name(&Name { text: text.clone(), span: expr.span.clone() }, hint);
            }
            Kind::Call(name, arguments) => match self.function(name, arguments, hint) {
                Some(call) => call?,
                None => {
                    let (table, arguments) =
                        self.cell(name, arguments, &expr.span, (false, hint))?;
                    return Some((Expr::Read(table, arguments), self.model.tables[table].domain));
                }
            },
            Kind::Number(value) => Expr::Number(*value),
            Kind::Not(inner) => Expr::Not(self.condition(inner)?.into()),
            Kind::And(all) => Expr::And(every(all.iter().map(|e| self.condition(e)))?),
            Kind::Or(all) => Expr::Or(every(all.iter().map(|e| self.condition(e)))?),
            Kind::Implies(a, b) => {
                let (a, b) = (self.condition(a), self.condition(b));
                Expr::Implies(a?.into(), b?.into())
            }
            Kind::Compare(comparison, a, b) => self.comparison(*comparison, a, b, &expr.span)?,
            Kind::Arithmetic(operator, a, b) => self.arithmetic(*operator, a, b)?,
            Kind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let (condition, (then, domain)) =
                    (self.condition(condition), self.expr(then, hint)?);
                let choice = Expr::If([condition?, then, self.typed(otherwise, domain)?].into());
                if !matches!(domain, Domain::Range(..)) {
                    return Some((choice, domain));
                }
                choice
            }
            Kind::Quantified(quantifier, binders, body) => {
                let wanted =
                    if *quantifier == Quantifier::Sum { ANY_NUMBER } else { Domain::Truth };
                let (binders, body) = self.binding(binders, |this| this.typed(body, wanted))?;
                Expr::Quantified(*quantifier, binders, body.into())
            }
            Kind::Assign(..) => {
                let error = self.error("type", "only a postcondition can assign", &expr.span);
                return self.report(error.help("to compare, write `=`"));
            }
        };
        let Some((low, high)) = size::range_of(&self.model, &mut self.scope, &resolved) else {
            return Some((resolved, Domain::Truth));
        };
        if low.abs().max(high.abs()) > size::MAX_NUMBER {
            return self.report(self.error(
                "limit",
                "this can be a number beyond ±2^53",
                &expr.span,
            ));
        }
        Some((resolved, Domain::Range(low as i64, high as i64)))
    }

    fn name(&mut self, name: &Name, hint: Option<Domain>) -> Option<(Expr, Domain)> {
        if let Some(slot) = self.scope.iter().rposition(|binder| binder.name == name.text) {
            return Some((Expr::Slot(slot), self.scope[slot].domain));
        }
        let members = self.model.named.get(&name.text).map_or(&[][..], Vec::as_slice);
        let typed =
            |&member: &i64| (Expr::Member(member), Domain::Members(self.model.type_of(member)));
        if let Some(fitting) = members.iter().map(typed).find(|(_, domain)| Some(*domain) == hint) {
            return Some(fitting);
        }
        if let Some((index, _, &value)) = self.model.constants.get_full(&name.text) {
            return Some((Expr::Constant(index), Domain::Range(value, value)));
        }
        let table = self.model.tables.get_full(&name.text);
        if let Some((index, _, table)) = table.filter(|(.., t)| t.parameters == Some(vec![])) {
            return Some((Expr::Read(index, Vec::new()), table.domain));
        }
        let truth = ["false", "true"].iter().position(|word| name.text.eq_ignore_ascii_case(word));
        let message = match (members, truth, table) {
            (_, Some(value), _) if members.is_empty() || hint == Some(Domain::Truth) => {
                return Some((Expr::Truth(value == 1), Domain::Truth));
            }
            ([only], ..) => return Some(typed(only)),
            ([], _, Some((.., table))) if table.arity > 0 => {
                format!("`{}` takes {}", name.text, names::count(table.arity, "argument"))
            }
            ([], ..) if hint == Some(Domain::Truth) && !self.broken.contains(&name.text) => {
                let error =
                    self.error("unknown-name", format!("unknown name `{}`", name.text), &name.span);
                return self
                    .report(error.help(format!("a fact has brackets, as in `{}()`", name.text)));
            }
            ([], ..) => {
                return self.unknown("name", name, |this| {
                    let variables = this
                        .model
                        .tables
                        .iter()
                        .filter(|(_, t)| t.arity == 0)
                        .map(|(name, _)| name);
                    let all =
                        this.scope.iter().map(|binder| &binder.name).chain(&this.model.members);
                    all.chain(this.model.constants.keys()).chain(variables).cloned().collect()
                });
            }
            _ => {
                format!("`{}` is a value of several types, and nothing here tells which", name.text)
            }
        };
        self.report(self.error("type", message, &name.span))
    }

    /// `None` if this is no call of `min`, `max` or `abs`. A predicate may have such a name too.
    fn function(
        &mut self,
        name: &Name,
        arguments: &[syntax::Expr],
        hint: Option<Domain>,
    ) -> Option<Option<Expr>> {
        if hint == Some(Domain::Truth)
            || self.model.tables.get(&name.text).is_some_and(|t| t.parameters.is_some())
        {
            return None;
        }
        match (name.text.to_lowercase().as_str(), arguments) {
            ("abs", [a]) => Some(self.number(a).map(|a| Expr::Abs(a.into()))),
            ("min", [a, b]) => Some(self.arithmetic(Arithmetic::Min, a, b)),
            ("max", [a, b]) => Some(self.arithmetic(Arithmetic::Max, a, b)),
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        operator: Arithmetic,
        a: &syntax::Expr,
        b: &syntax::Expr,
    ) -> Option<Expr> {
        let (left, right) = (self.number(a), self.number(b)?);
        if matches!(operator, Arithmetic::Divide | Arithmetic::Modulo)
            && size::range_of(&self.model, &mut self.scope, &right)
                .is_some_and(|(low, high)| low <= 0 && 0 <= high)
        {
            let error = self.error("division-by-zero", "this divisor's range holds 0", &b.span);
            return self.report(error.help("narrow its range, or divide by `max(1, …)`"));
        }
        Some(Expr::Arithmetic(operator, left?.into(), right.into()))
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        a: &syntax::Expr,
        b: &syntax::Expr,
        span: &Span,
    ) -> Option<Expr> {
        if !matches!(comparison, Comparison::Equal | Comparison::Unequal) {
            let (a, b) = (self.number(a), self.number(b));
            return Some(Expr::Compare(comparison, a?.into(), b?.into()));
        }
        let is_shared = matches!(&a.kind, Kind::Name(name) if self.model.named.get(name).is_some_and(|m| m.len() > 1));
        let (first, second) = if is_shared { (b, a) } else { (a, b) };
        let (first, domain) = self.expr(first, None)?;
        let second = match (domain, self.expr(second, Some(domain))?) {
            (Domain::Truth, (expr, Domain::Truth))
            | (Domain::Range(..), (expr, Domain::Range(..))) => expr,
            (_, (expr, other)) if other == domain => expr,
            (_, (expr, other)) => {
                let message = format!(
                    "this compares {} with {}",
                    self.describe(domain),
                    self.describe(other)
                );
                let error = self.error("type", message, span);
                // The paper's format compares any two entities.
                if ![&first, &expr].iter().all(|e| matches!(e, Expr::Slot(_) | Expr::Member(_)))
                    || ![domain, other].iter().all(|d| matches!(d, Domain::Members(_)))
                {
                    return self.report(error);
                }
                let severity = specwalk_core::Severity::Warning;
                self.diagnostics
                    .push(Diagnostic { severity, ..error.help("they are never equal") });
                expr
            }
        };
        let (a, b) = if is_shared { (second, first) } else { (first, second) };
        Some(Expr::Compare(comparison, a.into(), b.into()))
    }

    /// A predicate or variable with its arguments. The first use of a predicate declares it.
    pub(super) fn cell(
        &mut self,
        name: &Name,
        arguments: &[syntax::Expr],
        span: &Span,
        (sets, hint): (bool, Option<Domain>),
    ) -> Option<(usize, Vec<Expr>)> {
        if !self.model.tables.contains_key(&name.text) {
            let is_fact = hint == Some(Domain::Truth);
            if !is_fact
                || matches!(self.model, Cow::Borrowed(_))
                || self.broken.contains(&name.text)
            {
                let what = if is_fact { "predicate" } else { "variable" };
                return self
                    .unknown(what, name, |this| this.model.tables.keys().cloned().collect());
            }
            let table = Table {
                domain: Domain::Truth,
                arity: arguments.len(),
                parameters: None,
                signatures: Vec::new(),
                place: self.place(span),
            };
            self.model.to_mut().tables.insert(name.text.clone(), table);
        }
        let (index, _, table) = self.model.tables.get_full(&name.text)?;
        if table.arity != arguments.len() {
            let takes = names::count(table.arity, "argument");
            let message =
                format!("`{}` takes {takes}, but has {} here", name.text, arguments.len());
            let origin =
                if table.parameters.is_some() { "declared here" } else { "first used here" };
            return self
                .report(self.error("arity", message, span).related(table.place.clone(), origin));
        }
        if let Some(kinds) = table.parameters.clone() {
            let typed =
                arguments.iter().zip(kinds).map(|(e, kind)| self.typed(e, Domain::Members(kind)));
            return Some((index, every(typed)?));
        }
        let resolved = every(arguments.iter().map(|argument| match self.expr(argument, None)? {
            (expr, Domain::Members(kind)) => Some((expr, kind)),
            (_, other) => {
                let message =
                    format!("a predicate takes entities, but this is {}", self.describe(other));
                self.report(self.error("type", message, &argument.span))
            }
        }));
        let (arguments, kinds): (_, Vec<usize>) = resolved?.into_iter().unzip();
        let known = &self.model.tables[index].signatures;
        if let Some(other) = known.first().filter(|_| !known.contains(&kinds)) {
            let [own, other] = [&kinds, other].map(|kinds| self.signature(index, kinds));
            return self.report(self.error(
                "type",
                format!("`{own}` is never set: in the model it is `{other}`"),
                span,
            ));
        }
        self.usages.entry((index, kinds)).or_default().note(sets, span);
        Some((index, arguments))
    }

    fn describe(&self, domain: Domain) -> String {
        match domain {
            Domain::Truth => "a condition".to_owned(),
            Domain::Range(..) => "a number".to_owned(),
            Domain::Members(kind) => format!("a `{}`", self.model.types[kind].name),
        }
    }
}
