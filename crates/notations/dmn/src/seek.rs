//! Seeks inputs for one goal. It states the goal to the solver in named parts, so that the parts
//! which cannot hold together are the reason for an `infeasible`.

use bigdecimal::{RoundingMode, Zero};
use specwalk_logic::{Relation, Term, mcdc};

use crate::criteria::{Goal, GoalKind, comparison};
use crate::encode::Encoding;
use crate::interpreter::Run;
use crate::model::{Column, Definitions, Table};
use crate::search::{Found, Part, Search};
use crate::value::Scalar;

/// How often a nearer value is taken for a boundary, before its place is left undecided.
const NEARER_TRIES: usize = 8;

impl Search<'_> {
    /// Inputs for a goal, or why there are none. A boundary that no value comes within a step of is
    /// moved out to the nearest value, so the goal may hold of more runs afterwards.
    pub fn seek(&mut self, goal: &mut Goal) -> Found {
        let (definitions, mut moved) = (self.definitions, goal.clone());
        let tight = self.seek_unmoved(goal);
        let (Some(edge), Found::Impossible(_) | Found::Unknown(_)) = (moved.edge(), &tight) else {
            return tight;
        };
        let (step, written) = (edge.step.clone(), edge.reach.take());
        edge.is_sought = true;
        if let loose @ (Found::Impossible(_) | Found::Unknown(_)) = self.seek_unmoved(&moved) {
            return loose;
        }
        let (parts, distance) = moved.parts(definitions, &mut self.encoding);
        let mut run = match self.nearest(&parts, distance, &|run| moved.holds(definitions, run)) {
            Ok(run) => run,
            Err(limit) => return Found::Unknown(limit),
        };
        // What is nearest to the solver may not be so in fact, and only a proof that no value is
        // nearer may move a boundary.
        for tries in 1.. {
            let nearest = moved.distance(definitions, &run).unwrap_or_default();
            let reach = (nearest / &step).with_scale_round(0, RoundingMode::Up) * &step;
            if Some(&reach) <= written.as_ref() {
                let is_met = goal.holds(definitions, &run);
                return if is_met { Found::Inputs(run.inputs) } else { tight };
            }
            moved.set_reach(&reach - &step, true);
            match self.seek_unmoved(&moved) {
                Found::Impossible(_) => {
                    moved.set_reach(reach, false);
                    break;
                }
                Found::Inputs(inputs) if tries < NEARER_TRIES => {
                    run = Run::new(definitions, inputs)
                }
                Found::Inputs(_) => return Found::Unknown(self.imprecise()),
                unknown => return unknown,
            }
        }
        crate::reached("boundary moved");
        *goal = moved;
        match self.seek_unmoved(goal) {
            found @ Found::Inputs(_) => found,
            _ if goal.holds(definitions, &run) => Found::Inputs(run.inputs),
            masked => masked,
        }
    }

    pub fn seek_unmoved(&mut self, goal: &Goal) -> Found {
        let (parts, _) = goal.parts(self.definitions, &mut self.encoding);
        self.find(&parts, &|run| goal.holds(self.definitions, run))
    }
}

/// That each column is within its input values.
pub fn admission(table: &Table, admits: &[Term]) -> Vec<Part> {
    let listed = table.columns.iter().zip(admits).filter(|(_, term)| **term != Term::TRUE);
    let part = |(column, &term): (&Column, _)| Part {
        term,
        text: format!("`{}` is among its input values, `{}`", column.text, column.values.text),
    };
    listed.map(part).collect()
}

impl Goal {
    /// What the solver must meet, and the distance from the edge if there is one.
    pub fn parts(&self, definitions: &Definitions, encoding: &mut Encoding) -> (Vec<Part>, Term) {
        let (table, encoded) = (definitions.table(self.decision), &encoding.tables[&self.decision]);
        let (cells, rule) = (&table.rules[self.rule].cells, &encoded.rules[self.rule]);
        let decided =
            if let GoalKind::Decide { column, .. } = self.kind { Some(column) } else { None };
        let others =
            (0..cells.len()).filter(|&at| Some(at) != decided && rule.cells[at] != Term::TRUE);
        let passes = |at: usize| Part {
            term: rule.cells[at],
            text: format!("`{}` is `{}`", table.columns[at].text, cells[at].text),
        };
        let mut parts: Vec<Part> = others.map(passes).collect();
        if table.enforces_values {
            parts.extend(admission(table, &encoded.admits));
        }
        let &GoalKind::Decide { column, condition, value, ref edge } = &self.kind else {
            let wins = Part { term: rule.wins, text: "the rule wins".to_owned() };
            parts.extend(matches!(self.kind, GoalKind::Win).then_some(wins));
            return (parts, Term::FALSE);
        };

        let shows = Part {
            term: rule.shows,
            text: "the result depends on this rule, whatever others match".to_owned(),
        };
        parts.extend(self.minds_masks(table).then_some(shows));
        let (cell, subject) = (&cells[column], encoded.columns[column]);
        let truths: Vec<_> =
            cell.conditions.iter().map(|compared| encoding.condition(compared, subject)).collect();
        let terms = &mut encoding.terms;
        let values: Vec<Term> = truths
            .iter()
            .map(|truth| if cell.negated { terms.not(truth.fails) } else { truth.holds })
            .collect();
        let decides =
            mcdc::half(&cell.decision(), terms, &values, condition, (value, value != cell.negated));
        let known = if value { truths[condition].holds } else { truths[condition].fails };
        let deciding = &cell.conditions[condition];
        let mut text =
            format!("`{}` is {value}", comparison(table, column, deciding, deciding.relation));
        if cell.conditions.len() > 1 {
            text += &format!(" and decides `{}`", cell.text);
        }
        parts.insert(0, Part { term: terms.and([known, decides]), text });
        let Some((edge, kind)) = edge.as_ref().zip(table.columns[column].kind) else {
            return (parts, Term::FALSE);
        };

        let endpoint = encoding.symbol(&deciding.endpoint);
        let touches = edge.reach.as_ref().is_some_and(Zero::is_zero);
        let relation = if touches { Relation::Equal } else { edge.relation };
        let mut side = vec![encoding.compare(relation, subject, endpoint).holds];
        let sign = if matches!(edge.relation, Relation::Less | Relation::AtMost) { -1 } else { 1 };
        let distance = encoding.terms.sum(0, [(sign, subject.cell), (-sign, endpoint.cell)]);
        if !touches && let Some(reach) = edge.reach.clone() {
            let (cells, exact) = encoding.grid.cell(&Scalar::Quantity(kind, reach));
            encoding.is_exact &= exact;
            let most = encoding.terms.constant(cells + cells % 2);
            side.push(encoding.terms.le(distance, most));
        }
        let mut text = format!("`{}`", comparison(table, column, deciding, relation));
        text += if side.len() > 1 { ", as near to the edge as a value can be" } else { "" };
        parts.push(Part { term: encoding.terms.and(side), text });
        (parts, distance)
    }
}
