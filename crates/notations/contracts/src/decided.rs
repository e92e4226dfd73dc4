//! A condition, seen as a decision over its terms.

use std::sync::Arc;

use specwalk_logic::decision::Decision;

use crate::interpreter::Scope;
use crate::model::{Contracts, Expr};

/// Criteria refuse a decision with more, so beyond this its terms need not be told apart.
pub(crate) const MAX_TERMS: usize = 256;

/// The terms are the distinct predicates, comparisons and quantified formulas.
pub(crate) struct Decided {
    pub logic: Decision,
    pub conditions: Vec<Arc<Expr>>,
}

impl Decided {
    pub fn new(expr: &Expr) -> Self {
        let mut conditions = Vec::new();
        Self { logic: decision(expr, &mut conditions), conditions }
    }

    pub fn truths(&self, scope: &mut Scope) -> Vec<bool> {
        self.conditions.iter().map(|condition| scope.holds(condition)).collect()
    }

    /// What must hold beside `condition` for it to decide the outcome, or `None` if nothing must.
    pub fn context(&self, model: &Contracts, slots: &[String], condition: usize) -> Option<String> {
        let text = |parts: &[Expr]| {
            parts.iter().map(|e| model.conjunct_text(e, slots)).collect::<Vec<_>>()
        };
        let mut parts = Vec::new();
        match self.beside(&self.logic, condition, &mut parts) {
            1 => Some(text(&parts).join(" and ")).filter(|text| !text.is_empty()),
            _ => Some(format!(
                "{} deciding the outcome",
                model.text(&self.conditions[condition], slots)
            )),
        }
    }

    /// Collects the siblings on the way to `condition`. Gives the number of times that it occurs.
    fn beside(&self, logic: &Decision, condition: usize, parts: &mut Vec<Expr>) -> usize {
        match logic {
            Decision::Constant(_) => 0,
            Decision::Condition(index) => usize::from(*index == condition),
            Decision::Not(inner) => self.beside(inner, condition, parts),
            Decision::And(all) | Decision::Or(all) => {
                let times: Vec<usize> =
                    all.iter().map(|inner| self.beside(inner, condition, parts)).collect();
                let others = all.iter().zip(&times).filter(|&(_, &n)| n == 0 && times.contains(&1));
                parts.extend(
                    others.map(|(other, _)| {
                        self.expr(other).signed(matches!(logic, Decision::And(_)))
                    }),
                );
                times.iter().sum()
            }
        }
    }

    fn expr(&self, logic: &Decision) -> Expr {
        match logic {
            Decision::Constant(value) => Expr::Truth(*value),
            Decision::Condition(index) => Expr::clone(&self.conditions[*index]),
            Decision::Not(inner) => self.expr(inner).negated(),
            Decision::And(all) => Expr::And(all.iter().map(|inner| self.expr(inner)).collect()),
            Decision::Or(all) => Expr::Or(all.iter().map(|inner| self.expr(inner)).collect()),
        }
    }
}

fn decision(expr: &Expr, conditions: &mut Vec<Arc<Expr>>) -> Decision {
    let not = |inner| Decision::Not(Box::new(inner));
    match expr {
        Expr::Truth(value) => Decision::Constant(*value),
        Expr::Not(inner) => not(decision(inner, conditions)),
        Expr::And(all) => Decision::And(all.iter().map(|e| decision(e, conditions)).collect()),
        Expr::Or(all) => Decision::Or(all.iter().map(|e| decision(e, conditions)).collect()),
        Expr::Implies(a, b) => {
            Decision::Or(vec![not(decision(a, conditions)), decision(b, conditions)])
        }
        _ => {
            let find = |wanted: &Expr| {
                conditions.iter().take(MAX_TERMS).position(|known| **known == *wanted)
            };
            let opposite =
                || matches!(expr, Expr::Compare(..)).then(|| find(&expr.clone().negated()));
            match (find(expr), opposite().flatten()) {
                (Some(index), _) => Decision::Condition(index),
                (_, Some(index)) => not(Decision::Condition(index)),
                _ => {
                    conditions.push(expr.clone().into());
                    Decision::Condition(conditions.len() - 1)
                }
            }
        }
    }
}
