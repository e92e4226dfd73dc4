//! The decisions inside a postcondition or a result.

use crate::contracts::{Binder, Effect, Expr, Quantifier, UseCase};

pub(super) struct Branch {
    pub expr: Expr,
    /// What encloses it, outermost first.
    path: Vec<Around>,
}

#[derive(Clone)]
enum Around {
    When(Expr),
    ForAll(Vec<Binder>),
}

impl Branch {
    /// Whether it stands outside any `forall`.
    pub fn is_unbound(&self) -> bool {
        self.path.iter().all(|around| matches!(around, Around::When(_)))
    }

    /// What must all hold for the decision to be made, for some binding, while `inner` holds.
    pub fn with(&self, inner: Vec<Expr>) -> Vec<Expr> {
        self.path.iter().rev().fold(inner, |inner, around| match around {
            Around::When(condition) => [vec![condition.clone()], inner].concat(),
            Around::ForAll(binders) => {
                vec![Expr::Quantified(Quantifier::Exists, binders.clone(), Expr::And(inner).into())]
            }
        })
    }
}

pub(super) fn branches(use_case: &UseCase) -> Vec<Branch> {
    let mut found = Vec::new();
    in_effects(&use_case.post, &[], &mut found);
    use_case.returns.iter().for_each(|(result, _)| in_value(result, &[], &mut found));
    found
}

fn in_effects(effects: &[Effect], path: &[Around], found: &mut Vec<Branch>) {
    for effect in effects {
        match effect {
            Effect::Write { value, .. } => in_value(value, path, found),
            Effect::ForAll(binders, inner) => {
                in_effects(inner, &[path, &[Around::ForAll(binders.clone())]].concat(), found)
            }
            Effect::When(expr, inner) => {
                found.push(Branch { expr: expr.clone(), path: path.to_vec() });
                in_effects(inner, &[path, &[Around::When(expr.clone())]].concat(), found);
            }
        }
    }
}

fn in_value(expr: &Expr, path: &[Around], found: &mut Vec<Branch>) {
    match expr {
        Expr::If(parts) => {
            found.push(Branch { expr: parts[0].clone(), path: path.to_vec() });
            for (value, sign) in [(&parts[1], true), (&parts[2], false)] {
                in_value(
                    value,
                    &[path, &[Around::When(parts[0].clone().signed(sign))]].concat(),
                    found,
                );
            }
        }
        Expr::Quantified(..) => {}
        _ => expr.operands().into_iter().for_each(|operand| in_value(operand, path, found)),
    }
}
