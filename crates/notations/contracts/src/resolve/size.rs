//! How large numbers can get, and how large the model is once every binding is written out.

use specwalk_core::{Diagnostic, names};

use super::Resolver;
use crate::contracts::{Arithmetic, Binder, Contracts, Domain, Effect, Expr, Quantifier, domains};
use crate::syntax::Span;

/// Larger integers do not survive JSON in every language.
pub(super) const MAX_NUMBER: i128 = 1 << 53;
pub(super) const MAX_CELLS: u128 = 200_000;
const MAX_INSTANCES: u128 = 200_000;
const MAX_TERMS: u128 = 30_000_000;
/// An effect takes about as much memory as so many terms of a condition.
pub(super) const WRITE: u128 = 10;

impl Resolver<'_> {
    pub(super) fn check_size(&mut self) {
        let (mut instances, mut terms) = (0u128, 0u128);
        for use_case in &self.model.use_cases {
            let own = self.model.count_bindings(domains(&use_case.parameters));
            let result = use_case.returns.as_ref().map_or(0, |(expr, _)| cost(&self.model, expr));
            let post = effects_cost(&self.model, &use_case.post).saturating_mul(WRITE);
            let each = cost(&self.model, &use_case.pre).saturating_add(post).saturating_add(result);
            instances = instances.saturating_add(own);
            terms = terms.saturating_add(own.saturating_mul(each));
            let error = match () {
                _ if instances > MAX_INSTANCES => {
                    too_many(instances, "use case instances", MAX_INSTANCES)
                }
                _ if terms > MAX_TERMS => {
                    too_many(terms, "terms, with every binding written out", MAX_TERMS)
                }
                _ => continue,
            };
            return self.diagnostics.push(error.at(use_case.place.clone()));
        }
    }

    pub(super) fn within_size(&mut self, terms: u128, span: &Span) -> bool {
        if terms > MAX_TERMS {
            let error = too_many(terms, "terms, with every binding written out", MAX_TERMS);
            self.diagnostics.push(error.at(self.place(span)));
        }
        terms <= MAX_TERMS
    }
}

pub(super) fn too_many(found: u128, what: &str, most: u128) -> Diagnostic {
    let found = if found < u128::MAX { names::thousands(found) } else { "over 10^38".to_owned() };
    let message =
        format!("this brings the model to {found} {what}; the limit is {}", names::thousands(most));
    Diagnostic::error("limit", message).help("use fewer entities, or fewer parameters")
}

pub(super) fn cost(model: &Contracts, expr: &Expr) -> u128 {
    let inner = expr.operands().into_iter().map(|e| cost(model, e)).fold(1, u128::saturating_add);
    match expr {
        Expr::Member(_) | Expr::Slot(_) => 0,
        Expr::Quantified(_, binders, _) => {
            inner.saturating_mul(model.count_bindings(domains(binders)))
        }
        Expr::Read(_, arguments) => inner.saturating_mul(cases(model, arguments)),
        _ => inner,
    }
}

pub(super) fn effects_cost(model: &Contracts, effects: &[Effect]) -> u128 {
    let each = effects.iter().map(|effect| match effect {
        Effect::Write { arguments, value, .. } => {
            cost(model, value).max(1).saturating_mul(cases(model, arguments))
        }
        Effect::When(condition, inner) => {
            cost(model, condition).div_ceil(WRITE).saturating_add(effects_cost(model, inner))
        }
        Effect::ForAll(binders, inner) => {
            effects_cost(model, inner).max(1).saturating_mul(model.count_bindings(domains(binders)))
        }
    });
    each.fold(0, u128::saturating_add)
}

/// How many cells arguments may pick, where they depend on the state.
fn cases(model: &Contracts, arguments: &[Expr]) -> u128 {
    let each = arguments.iter().map(|argument| match argument {
        Expr::Member(_) | Expr::Slot(_) => 1,
        Expr::Read(table, _) => model.count_bindings([model.tables[*table].domain]),
        _ => model.members.len() as u128,
    });
    each.fold(1, u128::saturating_mul)
}

/// The lowest and highest value of a number, or `None` for anything else. Its operands must be
/// within [`MAX_NUMBER`].
pub(crate) fn range_of(
    model: &Contracts,
    scope: &mut Vec<Binder>,
    expr: &Expr,
) -> Option<(i128, i128)> {
    let ends = |domain| {
        if let Domain::Range(low, high) = domain { Some((low.into(), high.into())) } else { None }
    };
    Some(match expr {
        Expr::Number(value) => ((*value).into(), (*value).into()),
        Expr::Constant(index) => (model.constants[*index].into(), model.constants[*index].into()),
        Expr::Slot(slot) => ends(scope[*slot].domain)?,
        Expr::Read(table, _) => ends(model.tables[*table].domain)?,
        Expr::Abs(inner) => {
            let (low, high) = range_of(model, scope, inner)?;
            (low.max(-high).max(0), high.max(-low))
        }
        Expr::If(parts) => {
            let (a, b) = (range_of(model, scope, &parts[1])?, range_of(model, scope, &parts[2])?);
            (a.0.min(b.0), a.1.max(b.1))
        }
        Expr::Arithmetic(operator, a, b) => {
            let (a, b) = (range_of(model, scope, a)?, range_of(model, scope, b)?);
            if *operator == Arithmetic::Modulo && (a.0 < a.1 || b.0 < b.1) {
                let most = b.0.abs().max(b.1.abs()) - 1;
                return Some((a.0.clamp(-most, 0), a.1.clamp(0, most)));
            }
            let mut corners =
                [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operator.apply(a, b));
            corners.sort_unstable();
            (corners[0], corners[3])
        }
        Expr::Quantified(quantifier @ (Quantifier::Count | Quantifier::Sum), binders, body) => {
            let times = model.count_bindings(domains(binders)).min(1 << 60) as i128;
            let outer = scope.len();
            scope.extend(binders.iter().cloned());
            let each = if *quantifier == Quantifier::Sum {
                range_of(model, scope, body)
            } else {
                Some((0, 1))
            };
            scope.truncate(outer);
            each.map(|(low, high)| (low * times, high * times))?
        }
        _ => return None,
    })
}
