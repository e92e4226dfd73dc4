//! Postconditions. Each must say exactly what the next state is.

use super::{Resolver, every};
use crate::model::{Comparison, Domain, Effect, Expr, Quantifier};
use crate::syntax::{self, Kind, Name};

impl Resolver<'_> {
    /// The effects that give `expr` the truth value `sign`.
    pub(super) fn effects(&mut self, expr: &syntax::Expr, sign: bool) -> Option<Vec<Effect>> {
        self.node(|this| match this.alias(expr) {
            Some(alias) => this.expand(alias?, |this, body| this.effects(body, sign)),
            None => this.written_effects(expr, sign),
        })
    }

    fn written_effects(&mut self, expr: &syntax::Expr, sign: bool) -> Option<Vec<Effect>> {
        let place = self.place(&expr.span).into();
        let (what, help) = match (&expr.kind, sign) {
            (Kind::Not(inner), _) => return self.effects(inner, !sign),
            (Kind::And(all), true) if all.iter().rev().skip(1).any(|e| self.has_open_end(e)) => (
                "with `and` after `else`, it is not clear which effects are conditional",
                "write `if condition then { effect } else { effect }`",
            ),
            (Kind::And(all), true) | (Kind::Or(all), false) => {
                return Some(every(all.iter().map(|inner| self.effects(inner, sign)))?.concat());
            }
            (Kind::Name(word), true) if word.eq_ignore_ascii_case("true") => {
                return Some(Vec::new());
            }
            (Kind::Call(name, arguments), _)
                if self.model.tables.get(&name.text).is_none_or(|t| t.parameters.is_none()) =>
            {
                let (table, arguments) =
                    self.cell(name, arguments, &expr.span, (sign, Some(Domain::Truth)))?;
                return Some(vec![Effect::Write {
                    table,
                    arguments,
                    value: Expr::Truth(sign),
                    place,
                }]);
            }
            (Kind::Assign(target, value), true) => {
                let (name, arguments) = match &target.kind {
                    Kind::Call(name, arguments) => (name.clone(), &arguments[..]),
                    Kind::Name(text) => {
                        (Name { text: text.clone(), span: target.span.clone() }, &[][..])
                    }
                    _ => {
                        let error =
                            self.error("effect", "only a variable can be assigned", &target.span);
                        return self
                            .report(error.help(
                                "write its name with no prime, and assign a list as a whole",
                            ));
                    }
                };
                let (table, arguments) = self.cell(&name, arguments, &target.span, (true, None))?;
                let value = self.stored(value, self.model.tables[table].data_type)?;
                return Some(vec![Effect::Write { table, arguments, value, place }]);
            }
            (Kind::Implies(a, b), true) if is_bare_and(a, expr) || is_bare_and(b, expr) => (
                "with `and` beside `implies`, it is not clear which effects are conditional",
                "write `{ condition } implies { effect }`",
            ),
            (Kind::When(_, inner), true) if is_bare_and(inner, expr) => (
                "with `and` after `then`, it is not clear which effects are conditional",
                "write `if condition then { effect }`",
            ),
            (Kind::Implies(condition, inner) | Kind::When(condition, inner), true) => {
                let (condition, inner) = (self.condition(condition), self.effects(inner, true));
                return Some(vec![Effect::If(condition?, [inner?, Vec::new()])]);
            }
            (Kind::If(parts), true) => {
                let condition = self.condition(&parts[0]);
                let [then, otherwise] = [1, 2].map(|branch| self.effects(&parts[branch], true));
                return Some(vec![Effect::If(condition?, [then?, otherwise?])]);
            }
            (Kind::Quantified(Quantifier::Forall, binders, inner), true)
            | (Kind::Quantified(Quantifier::Exists, binders, inner), false) => {
                let (binders, inner) = self.binding(binders, |this| this.effects(inner, sign))?;
                return Some(vec![Effect::ForAll(binders, inner)]);
            }
            (Kind::Or(_), true) => (
                "`or` cannot be an effect: it does not say which side becomes true",
                "write `{ condition } implies { effect }` for each case, or a use case for each",
            ),
            (Kind::Quantified(Quantifier::Exists, ..), true) => (
                "`exists` cannot be an effect: it does not say for which entity it becomes true",
                "make that entity a parameter of the use case",
            ),
            (
                Kind::And(_) | Kind::Implies(..) | Kind::Quantified(Quantifier::Forall, ..),
                false,
            ) => (
                "`not` of this cannot be an effect: it does not say which part becomes false",
                "put `not` before each fact that is cleared",
            ),
            (Kind::Compare(Comparison::Equal, ..), true) => (
                "a comparison cannot be an effect",
                "to assign, write `:=`; to require it, move it to `pre`",
            ),
            (Kind::Compare(..), _) => (
                "a comparison cannot be an effect",
                "move it to `pre`, or make it the condition in `{ condition } implies { effect }`",
            ),
            (Kind::Name(_), _) if self.condition(expr).is_none() => return None,
            _ => (
                "this cannot be an effect",
                "an effect is a fact, `not` a fact, or `variable := value`",
            ),
        };
        self.report(self.error("effect", what, &expr.span).help(help))
    }

    /// Whether `expr` is an `if` whose last effect has no brackets to end it.
    fn has_open_end(&self, expr: &syntax::Expr) -> bool {
        let is_bare = |expr: &syntax::Expr| !self.quote(&expr.span).starts_with(['(', '{']);
        match &expr.kind {
            Kind::If(parts) if is_bare(expr) => match parts[2].kind {
                Kind::If(_) => self.has_open_end(&parts[2]),
                _ => is_bare(&parts[2]),
            },
            _ => false,
        }
    }
}

/// Whether one side of `whole` is a conjunction with no brackets around it.
fn is_bare_and(side: &syntax::Expr, whole: &syntax::Expr) -> bool {
    let Kind::And(all) = &side.kind else { return false };
    let touches = side.span.start == whole.span.start || side.span.end == whole.span.end;
    touches && all[0].span.start == side.span.start
}
