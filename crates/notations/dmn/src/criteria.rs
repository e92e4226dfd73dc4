//! What each criterion asks of a table. The interpreter and the solver each read a goal in their way.

use bigdecimal::{BigDecimal, Zero};
use rustc_hash::FxHashMap;
use specwalk_core::Criterion;
use specwalk_logic::{Relation, Term, mcdc};

use crate::arithmetic::unit;
use crate::definitions::{Definitions, Table};
use crate::encode::Encoding;
use crate::expr::{Condition, Tests};
use crate::interpreter::{Run, is_masked};
use crate::search::Part;
use crate::temporal::DAY;
use crate::value::{Kind, Scalar};

pub const CRITERIA: &[Criterion] = &[
    Criterion {
        name: "rows",
        summary: "each rule matches, and wins if only one can",
        default: true,
    },
    Criterion {
        name: "boundaries",
        summary: "each comparison on its edge, and just off it",
        default: false,
    },
    Criterion {
        name: "mcdc",
        summary: "each test of each rule decides it both ways",
        default: false,
    },
];

/// One requirement. It is met when all of its goals are.
pub struct Demand {
    pub criterion: String,
    pub text: String,
    pub goals: Vec<Goal>,
}

/// What is asked of one test.
#[derive(Clone)]
pub struct Goal {
    pub decision: usize,
    pub rule: usize,
    pub aim: Aim,
}

#[derive(Clone)]
pub enum Aim {
    Match,
    Win,
    /// A condition of a cell has `value`, and changing it alone would change whether the rule matches.
    /// No other rule masks that.
    Decide {
        column: usize,
        condition: usize,
        value: bool,
        edge: Option<Edge>,
    },
}

/// The column's value stands in `relation` to the condition's endpoint, and within `reach` of it.
#[derive(Clone)]
pub struct Edge {
    pub relation: Relation,
    /// The distance between neighbouring values of the column.
    pub step: BigDecimal,
    pub reach: Option<BigDecimal>,
}

pub fn demands(definitions: &Definitions, criteria: &[&str]) -> Vec<Demand> {
    let mut all = Vec::new();
    let mut counts = FxHashMap::<(&str, String), usize>::default();
    for (&criterion, (decision, table)) in
        criteria.iter().flat_map(|c| definitions.tables().map(move |t| (c, t)))
    {
        let steps: Vec<_> =
            (0..table.columns.len()).map(|at| step(definitions, table, at)).collect();
        for rule in 0..table.rules.len() {
            for (detail, aims) in aims(criterion, table, rule, &steps) {
                let mut text = definitions.rule_name(decision, rule) + &detail;
                let count =
                    counts.entry((criterion, text.clone())).and_modify(|n| *n += 1).or_insert(1);
                if *count > 1 {
                    text += &format!(" #{count}");
                }
                let goals = aims.into_iter().map(|aim| Goal { decision, rule, aim }).collect();
                all.push(Demand { criterion: criterion.to_owned(), text, goals });
            }
        }
    }
    all
}

fn aims(
    criterion: &str,
    table: &Table,
    rule: usize,
    steps: &[Option<BigDecimal>],
) -> Vec<(String, Vec<Aim>)> {
    if criterion == "rows" {
        let aim = if table.policy.masks() { Aim::Win } else { Aim::Match };
        return vec![(String::new(), vec![aim])];
    }
    let mut all = Vec::new();
    for (column, cell) in table.rules[rule].cells.iter().enumerate() {
        for (condition, own) in cell.conditions.iter().enumerate() {
            let text = format!(" [{}]", comparison(table, column, own, own.relation));
            let decide = |value, edge| Aim::Decide { column, condition, value, edge };
            if criterion == "mcdc" {
                all.push((text, vec![decide(true, None), decide(false, None)]));
                continue;
            }
            let Some(step) = &steps[column] else { continue };
            let sides = own.relation.sides().into_iter();
            for side in sides.filter(|_| own.endpoint.constant() != Some(&Scalar::Null)) {
                let place = match (own.relation, side.relation) {
                    (Relation::Equal | Relation::Unequal, Relation::Equal) => "equal",
                    (Relation::Equal | Relation::Unequal, Relation::Less) => "just below",
                    (Relation::Equal | Relation::Unequal, _) => "just above",
                    _ if side.inside => "on",
                    _ => "off",
                };
                let strict = matches!(side.relation, Relation::Less | Relation::Greater);
                let reach = Some(if strict { step.clone() } else { BigDecimal::zero() });
                let edge = Edge { relation: side.relation, step: step.clone(), reach };
                all.push((format!("{text}, {place}"), vec![decide(side.inside, Some(edge))]));
            }
        }
    }
    all
}

/// A column's numbers are as fine as the finest that it is compared with.
pub fn step(definitions: &Definitions, table: &Table, column: usize) -> Option<BigDecimal> {
    let mut amounts = table.endpoints(column).filter_map(|own| own.constant()?.amount());
    let day = BigDecimal::from(DAY);
    Some(match table.columns[column].kind? {
        Kind::Boolean | Kind::Text => return None,
        Kind::Number => {
            unit(amounts.map(BigDecimal::fractional_digit_count).fold(definitions.places, i64::max))
        }
        Kind::Date => day,
        Kind::Duration if amounts.all(|amount| (amount % &day).is_zero()) => day,
        _ => 1.into(),
    })
}

fn comparison(table: &Table, column: usize, condition: &Condition, relation: Relation) -> String {
    format!("{} {} {}", table.columns[column].text, relation.symbol(), condition.text)
}

/// That each column is within its input values.
pub fn admission(table: &Table, admits: &[Term]) -> Vec<Part> {
    let listed = table.columns.iter().zip(admits).filter(|(_, term)| **term != Term::TRUE);
    let part = |(column, &term): (&crate::definitions::Column, _)| Part {
        term,
        text: format!("`{}` is among its input values, `{}`", column.text, column.values.text),
    };
    listed.map(part).collect()
}

impl Goal {
    pub fn holds(&self, definitions: &Definitions, run: &Run) -> bool {
        let own = &run.decisions[self.decision];
        let &Aim::Decide { column, condition, value, ref edge } = &self.aim else {
            let rules = if matches!(self.aim, Aim::Win) { &own.winners } else { &own.matched };
            return rules.binary_search(&self.rule).is_ok();
        };
        let table = definitions.table(self.decision);
        let cells = &table.rules[self.rule].cells;
        let (cell, subject) = (&cells[column], &own.columns[column]);
        let passes =
            |(at, cell): (usize, &Tests)| at == column || cell.passes(&own.columns[at], run);
        let near = |edge: &Edge| {
            let endpoint = cell.conditions[condition].endpoint.eval(run);
            subject.compare(edge.relation, &endpoint) == Some(true)
                && self
                    .distance(definitions, run)
                    .is_some_and(|own| edge.reach.as_ref().is_none_or(|most| own <= *most))
        };
        let decides = || {
            let values =
                cell.conditions.iter().map(|own| own.eval(subject, run).or(Some(cell.negated)));
            mcdc::decides(&cell.decision(), condition, &values.collect::<Vec<_>>())
        };
        own.admitted
            && cell.conditions[condition].eval(subject, run) == Some(value)
            && cells.iter().enumerate().all(passes)
            && edge.as_ref().is_none_or(near)
            && decides()
            && !(self.minds_masks(table) && is_masked(table, self.rule, &own.matched, run))
    }

    /// An edge with no reach is still being looked for. It lies where it does whatever masks it.
    fn minds_masks(&self, table: &Table) -> bool {
        let is_sought =
            matches!(self.aim, Aim::Decide { edge: Some(Edge { reach: None, .. }), .. });
        table.policy.masks() && !is_sought
    }

    /// How far the column's value is from the condition's endpoint.
    pub fn distance(&self, definitions: &Definitions, run: &Run) -> Option<BigDecimal> {
        let Aim::Decide { column, condition, .. } = self.aim else { return None };
        let cell = &definitions.table(self.decision).rules[self.rule].cells[column];
        let endpoint = cell.conditions[condition].endpoint.eval(run);
        Some((run.decisions[self.decision].columns[column].amount()? - endpoint.amount()?).abs())
    }

    pub fn edge(&mut self) -> Option<&mut Edge> {
        if let Aim::Decide { edge, .. } = &mut self.aim { edge.as_mut() } else { None }
    }

    /// What the solver must meet, and the distance from the edge if there is one.
    pub fn parts(&self, definitions: &Definitions, encoding: &mut Encoding) -> (Vec<Part>, Term) {
        let (table, encoded) = (definitions.table(self.decision), &encoding.tables[&self.decision]);
        let (cells, rule) = (&table.rules[self.rule].cells, &encoded.rules[self.rule]);
        let own = if let Aim::Decide { column, .. } = self.aim { Some(column) } else { None };
        let others = (0..cells.len()).filter(|&at| Some(at) != own && rule.cells[at] != Term::TRUE);
        let passes = |at: usize| Part {
            term: rule.cells[at],
            text: format!("`{}` is `{}`", table.columns[at].text, cells[at].text),
        };
        let mut parts: Vec<Part> = others.map(passes).collect();
        if table.enforces_values {
            parts.extend(admission(table, &encoded.admits));
        }
        let &Aim::Decide { column, condition, value, ref edge } = &self.aim else {
            let wins = Part { term: rule.wins, text: "the rule wins".to_owned() };
            parts.extend(matches!(self.aim, Aim::Win).then_some(wins));
            return (parts, Term::FALSE);
        };

        let shows = Part {
            term: rule.shows,
            text: "the result depends on this rule, whatever others match".to_owned(),
        };
        parts.extend(self.minds_masks(table).then_some(shows));
        let (cell, subject) = (&cells[column], encoded.columns[column]);
        let truths: Vec<_> =
            cell.conditions.iter().map(|own| encoding.condition(own, subject)).collect();
        let terms = &mut encoding.terms;
        let values: Vec<Term> = truths
            .iter()
            .map(|own| if cell.negated { terms.not(own.fails) } else { own.holds })
            .collect();
        let decides =
            mcdc::half(&cell.decision(), terms, &values, condition, (value, value != cell.negated));
        let known = if value { truths[condition].holds } else { truths[condition].fails };
        let own = &cell.conditions[condition];
        let mut text = format!("`{}` is {value}", comparison(table, column, own, own.relation));
        if cell.conditions.len() > 1 {
            text += &format!(" and decides `{}`", cell.text);
        }
        parts.insert(0, Part { term: terms.and([known, decides]), text });
        let Some((edge, kind)) = edge.as_ref().zip(table.columns[column].kind) else {
            return (parts, Term::FALSE);
        };

        let endpoint = encoding.symbol(&own.endpoint);
        let touches = edge.reach.as_ref().is_some_and(Zero::is_zero);
        let relation = if touches { Relation::Equal } else { edge.relation };
        let mut side = vec![encoding.compare(relation, subject, endpoint).holds];
        let sign = if matches!(edge.relation, Relation::Less | Relation::AtMost) { -1 } else { 1 };
        let distance = encoding.terms.sum(0, [(sign, subject.cell), (-sign, endpoint.cell)]);
        if let Some(reach) = edge.reach.clone().filter(|_| !touches) {
            let (cells, _) = encoding.grid.cell(&Scalar::Quantity(kind, reach));
            let most = encoding.terms.constant(cells + cells % 2);
            side.push(encoding.terms.le(distance, most));
        }
        let mut text = format!("`{}`", comparison(table, column, own, relation));
        text += if side.len() > 1 { ", as near to the edge as a value can be" } else { "" };
        parts.push(Part { term: encoding.terms.and(side), text });
        (parts, distance)
    }
}
