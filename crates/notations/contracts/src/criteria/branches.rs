//! The decisions inside a postcondition or a result.

use crate::model::{Answer, Binder, Effect, Expr, Quantifier, UseCase};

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
    use_case.returns.iter().for_each(|answer| in_answer(answer, &[], &mut found));
    found
}

fn in_effects(effects: &[Effect], path: &[Around], found: &mut Vec<Branch>) {
    for effect in effects {
        match effect {
            Effect::Write { value, .. } => in_value(value, path, found),
            Effect::ForAll(binders, inner) => {
                in_effects(inner, &[path, &[Around::ForAll(binders.clone())]].concat(), found)
            }
            Effect::If(expr, branches) => {
                for (inner, path) in branches.iter().zip(decide(expr, path, found)) {
                    in_effects(inner, &path, found);
                }
            }
        }
    }
}

fn in_answer(answer: &Answer, path: &[Around], found: &mut Vec<Branch>) {
    match answer {
        Answer::Value(expr, _) => in_value(expr, path, found),
        Answer::Text(_) => {}
        Answer::Record(fields) => {
            fields.iter().for_each(|(_, field)| in_answer(field, path, found))
        }
        Answer::Set(binders, expr, item) => {
            let [taken, _] =
                decide(expr, &[path, &[Around::ForAll(binders.clone())]].concat(), found);
            in_answer(item, &taken, found);
        }
        Answer::If(expr, branches) => {
            for (inner, path) in branches.iter().zip(decide(expr, path, found)) {
                in_answer(inner, &path, found);
            }
        }
    }
}

/// Notes a decision, and gives the paths on which it is true and false.
fn decide(expr: &Expr, path: &[Around], found: &mut Vec<Branch>) -> [Vec<Around>; 2] {
    found.push(Branch { expr: expr.clone(), path: path.to_vec() });
    let when = |expr| [path, &[Around::When(expr)]].concat();
    [when(expr.clone()), when(expr.clone().negated())]
}

fn in_value(expr: &Expr, path: &[Around], found: &mut Vec<Branch>) {
    match expr {
        Expr::If(parts) => {
            for (value, path) in parts[1..].iter().zip(decide(&parts[0], path, found)) {
                in_value(value, &path, found);
            }
        }
        Expr::Quantified(..) => {}
        _ => expr.operands().into_iter().for_each(|operand| in_value(operand, path, found)),
    }
}
