//! The plain interpreter. It knows no solver, and all coverage is measured with it.

mod expression;

use rustc_hash::FxHashSet;
use specwalk_core::Value;

use self::expression::extreme;
use crate::arithmetic::Operator;
use crate::expr::{Expr, Tests};
use crate::model::{Decision, Definitions, Logic, Policy, Rule, Table};
use crate::value::Scalar;

/// The inputs of one test, and what each decision made of them.
#[derive(Clone, Default)]
pub struct Run {
    pub inputs: Vec<Scalar>,
    pub decisions: Vec<Evaluation>,
}

#[derive(Clone, Default)]
pub struct Evaluation {
    /// The value of each input column.
    pub columns: Vec<Scalar>,
    /// Whether the columns are within their input values. If not, no rule is tried.
    pub admitted: bool,
    pub matched: Vec<usize>,
    /// The matched rules that did not lose to another.
    pub winners: Vec<usize>,
    /// The outputs of each hit. With none, and no list, the result is null.
    pub hits: Vec<Vec<Scalar>>,
    pub list: bool,
    /// Why the decision failed, which makes its result null.
    pub fault: Option<String>,
}

impl Run {
    pub fn new(definitions: &Definitions, inputs: Vec<Scalar>) -> Self {
        let mut run = Self { inputs, decisions: Vec::new() };
        run.finish(definitions);
        run
    }

    /// Evaluates the decisions that it lacks.
    pub fn finish(&mut self, definitions: &Definitions) {
        for decision in &definitions.decisions[self.decisions.len()..] {
            let evaluation = decision.typed(decision.logic.evaluate(self), self);
            self.decisions.push(evaluation);
        }
    }

    pub fn faults(&self) -> usize {
        self.decisions.iter().filter(|decision| decision.fault.is_some()).count()
    }
}

impl Logic {
    pub fn evaluate(&self, run: &Run) -> Evaluation {
        match self {
            Self::Literal { expr, .. } => {
                Evaluation { hits: vec![vec![expr.eval(run)]], ..Evaluation::default() }
            }
            Self::Table(table) => evaluate(table, run),
        }
    }
}

impl Decision {
    /// The evaluation, which fails if the decision's type does not allow its result.
    pub fn typed(&self, mut evaluation: Evaluation, run: &Run) -> Evaluation {
        let result = evaluation.output(0);
        if !allows(&self.allowed, &result, run) {
            evaluation.fault = Some(format!("its type does not allow {result}"));
            evaluation.hits.clear();
        }
        evaluation
    }
}

impl Evaluation {
    pub fn output(&self, index: usize) -> Scalar {
        self.hits.first().map_or(Scalar::Null, |hit| hit[index].clone())
    }

    /// A simple value, an object for several outputs, or a list of either.
    pub fn result(&self, decision: &Decision) -> Value {
        let names = decision.results();
        let mut hits = self.hits.iter().map(|hit| match &hit[..] {
            [only] => only.to_value(),
            _ => {
                names.iter().zip(hit).map(|((name, _), value)| (*name, value.to_value())).collect()
            }
        });
        if self.list { hits.collect() } else { hits.next().unwrap_or_default() }
    }
}

/// Every type has null.
pub fn allows(allowed: &[Tests], value: &Scalar, run: &Run) -> bool {
    *value == Scalar::Null || allowed.iter().all(|tests| tests.passes(value, run))
}

pub fn values(entries: &[Expr], run: &Run) -> Vec<Scalar> {
    entries.iter().map(|entry| entry.eval(run)).collect()
}

/// The first value of `hit` that is not among its output's values.
pub fn stray<'a>(table: &Table, hit: &'a [Scalar], run: &Run) -> Option<&'a Scalar> {
    hit.iter()
        .zip(&table.outputs)
        .find(|(value, out)| !allows(&out.values, value, run))
        .map(|p| p.0)
}

/// Whether the other rules that match give the same result, with `rule` or without it.
pub fn is_masked(table: &Table, rule: usize, matched: &[usize], run: &Run) -> bool {
    let others = matched.iter().filter(|&&other| other != rule);
    let without: Vec<_> = others.map(|&other| values(&table.rules[other].outputs, run)).collect();
    let mut with = without.clone();
    with.insert(
        matched.partition_point(|&other| other < rule),
        values(&table.rules[rule].outputs, run),
    );
    combine(table, with, run) == combine(table, without, run)
}

/// `rule 2`, `rules 1 and 3`.
pub fn rules_text(rules: &[usize]) -> String {
    let numbers: Vec<String> = rules.iter().map(|rule| (rule + 1).to_string()).collect();
    match &numbers[..] {
        [] => "no rule".to_owned(),
        [only] => format!("rule {only}"),
        [first @ .., last] => format!("rules {} and {last}", first.join(", ")),
    }
}

fn evaluate(table: &Table, run: &Run) -> Evaluation {
    let columns = table.columns.iter().map(|column| column.expr.eval(run)).collect();
    let mut evaluation = Evaluation { columns, ..Evaluation::default() };
    for (column, value) in table.columns.iter().zip(&evaluation.columns) {
        if table.enforces_values && !column.values.passes(value, run) {
            evaluation.fault =
                Some(format!("{value} is not among the input values of `{}`", column.text));
            return evaluation;
        }
    }
    evaluation.admitted = true;
    let passes = |(cell, value): (&Tests, &Scalar)| cell.passes(value, run);
    evaluation.matched = (0..table.rules.len())
        .filter(|&rule| table.rules[rule].cells.iter().zip(&evaluation.columns).all(passes))
        .collect();
    let rules: Vec<&Rule> = evaluation.matched.iter().map(|&rule| &table.rules[rule]).collect();
    conclude(table, evaluation, &rules, run)
}

/// Completes an evaluation whose `matched` is known. `rules` are those rules, in the same order.
pub fn conclude(
    table: &Table,
    mut evaluation: Evaluation,
    rules: &[&Rule],
    run: &Run,
) -> Evaluation {
    if rules.is_empty() {
        (evaluation.hits, evaluation.list) = match (&table.default, table.policy) {
            (Some(default), _) => (vec![values(default, run)], table.listed_default),
            (None, Policy::Count) if table.empty_collect => (vec![vec![Scalar::number(0)]], false),
            (None, policy) => (Vec::new(), table.empty_collect && policy == Policy::Collect),
        };
        return evaluation;
    }

    let outputs = |rule: &&Rule| values(&rule.outputs, run);
    let hits: Vec<_> = rules.iter().filter(|rule| !rule.is_silent).map(outputs).collect();
    let result = combine(table, hits.clone(), run);
    let wins = |&at: &usize| match table.policy {
        Policy::First => at == 0,
        policy => !policy.has_losers() || rules[at].is_silent || outputs(&rules[at]) == result[0],
    };
    evaluation.winners = (0..rules.len()).filter(wins).map(|at| evaluation.matched[at]).collect();
    let clash = match table.policy {
        Policy::Unique => hits.len() > 1,
        Policy::Any => hits.iter().any(|hit| *hit != hits[0]),
        _ => false,
    };
    if clash {
        let rules = rules_text(&evaluation.matched);
        evaluation.fault = Some(format!("{rules} match, which {} forbids", table.policy));
    } else if table.enforces_values
        && let Some(value) = hits.iter().find_map(|hit| stray(table, hit, run))
    {
        evaluation.fault = Some(format!("{value} is not among its output values"));
    } else {
        (evaluation.hits, evaluation.list) = (result, table.policy.gives_list());
    }
    evaluation
}

/// What the hit policy makes of the outputs of the rules that match.
fn combine(table: &Table, mut hits: Vec<Vec<Scalar>>, run: &Run) -> Vec<Vec<Scalar>> {
    if matches!(table.policy, Policy::Priority | Policy::OutputOrder) {
        hits.sort_by_cached_key(|hit| {
            let outputs = table.outputs.iter().zip(hit);
            let ranks =
                outputs.filter_map(|(out, value)| Some(out.values.first()?.rank(value, run)));
            ranks.collect::<Vec<_>>()
        });
    }
    let firsts = hits.iter().map(|hit| hit[0].clone());
    let aggregate = match table.policy {
        Policy::Sum if hits.is_empty() => Scalar::Null,
        Policy::Sum => firsts.fold(Scalar::number(0), |sum, next| Operator::Add.apply(&sum, &next)),
        Policy::Count if table.counts_distinct => {
            Scalar::number(firsts.collect::<FxHashSet<_>>().len() as u64)
        }
        Policy::Count => Scalar::number(hits.len() as u64),
        Policy::Extreme(relation) => extreme(relation, firsts),
        policy => {
            hits.truncate(if policy.gives_list() { usize::MAX } else { 1 });
            return hits;
        }
    };
    vec![vec![aggregate]]
}
