//! The evidence on each tuple: a replayed row that holds it, or else what the oracle says.

use std::collections::HashMap;

use specwalk_core::{Options, Requirement};
use specwalk_coverage::{Evidence, Judge, Moment};
use specwalk_covering::{Answer, Explainer, Oracle, Pick, Row, picks};

use crate::criteria::{ALL_COMBINATIONS, Criteria, Tuples};
use crate::interpreter::{Interpreter, Judgement, reason};
use crate::lane::Lane;
use crate::model::Tree;
use crate::picture;
use crate::tuning::{MAX_HINTED_PARAMETERS, MAX_LISTED};

/// Stands for no row, and for no place among a set's tuples.
const NONE: u32 = u32::MAX;

/// A step that earns coverage.
pub struct Played {
    pub moment: Moment,
    pub lane: Lane,
    pub row: Row,
}

pub struct Measure<'a> {
    pub tree: &'a Tree,
    pub options: &'a Options,
    pub judge: &'a mut Judge,
    /// Cleared if there are so many requirements that the covered ones are only counted.
    pub lists_all: bool,
}

impl<'a> Measure<'a> {
    /// `combinations` are the requirements of `all-combinations`.
    pub fn all(mut self, criteria: &Criteria, combinations: &[Row], played: &[Played]) {
        let mut lanes: HashMap<Lane, Vec<&Played>> = HashMap::new();
        played.iter().for_each(|played| lanes.entry(played.lane).or_default().push(played));
        let (sizes, sets) = (self.tree.space.sizes(), criteria.tuples.iter().map(|t| &t.sets));
        let size = |set: &[u16]| set.iter().map(|&p| sizes[p as usize]).product::<usize>();
        let count: usize = sets.flat_map(|sets| sets.iter()).map(size).sum();
        self.lists_all &= count + combinations.len() <= MAX_LISTED;
        for tuples in &criteria.tuples {
            for lane in Lane::all(&self.tree.outline) {
                let played = lanes.get(&lane).map_or(&[][..], Vec::as_slice);
                self.lane(tuples, lane, criteria.combine_faults, played);
            }
        }
        self.combinations(combinations, played);
    }

    fn lane(&mut self, tuples: &Tuples, lane: Lane, combine: bool, played: &[&Played]) {
        let outline = &self.tree.outline;
        let share = tuples.sets_in(lane, outline, combine);
        let sets = share.as_ref().unwrap_or(&tuples.sets);
        // Each parameter's values in this lane, and each row's place among them.
        let (mut values, mut columns) = (Vec::new(), Vec::new());
        for (p, parameter) in (0..).zip(&outline.parameters) {
            let mut allowed: Vec<u16> = (0..parameter.values.len() as u16).collect();
            allowed.retain(|&value| lane.allows(outline, (p, value)));
            let place =
                |row: &Row| allowed.binary_search(&row[p as usize]).map_or(NONE, |n| n as u32);
            columns.push(Vec::from_iter(played.iter().map(|played| place(&played.row))));
            values.push(allowed);
        }

        let mut oracle = None;
        let (mut places, mut first, mut tuple) = (vec![0u32; played.len()], Vec::new(), Vec::new());
        let mut covered = 0;
        for set in sets.iter() {
            places.fill(0);
            for &parameter in set {
                let size = values[parameter as usize].len() as u32;
                for (place, &cell) in places.iter_mut().zip(&columns[parameter as usize]) {
                    // Saturating, so that a row with a free or idle cell ends at `NONE`.
                    *place = place.saturating_mul(size).saturating_add(cell);
                }
            }
            first.clear();
            first.resize(set.iter().map(|&p| values[p as usize].len()).product(), NONE);
            for (row, &place) in places.iter().enumerate().rev().filter(|(_, p)| **p != NONE) {
                first[place as usize] = row as u32;
            }
            for (mut place, &row) in first.iter().enumerate() {
                if row != NONE && !self.lists_all {
                    covered += 1;
                    continue;
                }
                tuple.clear();
                for &parameter in set.iter().rev() {
                    let allowed = &values[parameter as usize];
                    tuple.push((parameter, allowed[place % allowed.len()]));
                    place /= allowed.len();
                }
                tuple.reverse();
                let evidence = match played.get(row as usize) {
                    Some(played) => Evidence::Met(played.moment),
                    None if !self.has_shape(&tuple, lane) => continue,
                    None => self.uncovered(&tuple, lane, &mut oracle),
                };
                self.add(tuples.criterion, &tuple, evidence);
            }
        }
        if let Some(played) = played.first() {
            self.judge.count(tuples.criterion, covered, Evidence::Met(played.moment));
        }
    }

    /// Whether the tree's shape lets a test of this lane hold the tuple. If not, it is no
    /// requirement: nobody wants to read that cash has no card brand.
    fn has_shape(&self, tuple: &[Pick], lane: Lane) -> bool {
        let outline = &self.tree.outline;
        let needs = || tuple.iter().flat_map(|&pick| outline.conditions(Some(pick)));
        needs().all(|a| lane.allows(outline, a) && needs().all(|b| a.0 != b.0 || a == b))
    }

    fn lists_more(&self) -> bool {
        self.lists_all || self.judge.listed() < MAX_LISTED
    }

    fn add(&mut self, criterion: &str, tuple: &[Pick], evidence: Evidence) {
        if !self.lists_more() || !self.lists_all && matches!(evidence, Evidence::Met(_)) {
            return self.judge.count(criterion, 1, evidence);
        }
        let outline = &self.tree.outline;
        let nodes = || tuple.iter().filter_map(|&pick| outline.class(pick)).map(|class| class.node);
        let mut requirement =
            Requirement::open(criterion, outline.show(tuple.iter().copied()), Vec::new());
        requirement.place = nodes().next_back().map(|node| outline.nodes[node].place.clone());
        requirement.elements = nodes().map(picture::id).collect();
        self.judge.add(requirement, evidence);
    }

    fn combinations(&mut self, all: &[Row], earned: &[Played]) {
        let first: HashMap<&Row, &Played> =
            earned.iter().rev().map(|one| (&one.row, one)).collect();
        let mut interpreter = Interpreter::new(self.tree, self.options);
        for row in all {
            let evidence = match first.get(row) {
                Some(played) => Evidence::Met(played.moment),
                None => match interpreter.judge(row) {
                    Judgement::Allowed => Evidence::Possible { hint: None },
                    Judgement::Forbidden(reason) => Evidence::Impossible { reason },
                    Judgement::Unknown(limit) => Evidence::OutOfBudget(limit),
                },
            };
            self.add(ALL_COMBINATIONS, &picks(row), evidence);
        }
    }

    fn uncovered(
        &self,
        tuple: &[Pick],
        lane: Lane,
        oracle: &mut Option<(Oracle<'a>, Explainer)>,
    ) -> Evidence {
        if let Some(limit) = self.options.monitor.stopped() {
            return Evidence::OutOfBudget(limit);
        }
        let (tree, listed) = (self.tree, self.lists_more());
        let (oracle, explainer) =
            oracle.get_or_insert_with(|| (lane.oracle(tree, self.options), Explainer::default()));
        match oracle.feasible(tuple) {
            Answer::Yes => {
                let width = tree.space.sizes().len();
                let hinted = listed && tuple.len() < width && width <= MAX_HINTED_PARAMETERS;
                let row = hinted.then(|| oracle.complete(tuple)).flatten();
                row.iter().for_each(|row| Interpreter::new(tree, self.options).vouch_for(row));
                let show =
                    |row: Row| tree.outline.show(tree.outline.chosen(&row).map(|(pick, _)| pick));
                Evidence::Possible { hint: row.map(|row| format!("try {}", show(row))) }
            }
            Answer::No if listed => {
                Evidence::Impossible { reason: reason(tree, &explainer.blame(oracle, tuple), lane) }
            }
            Answer::No => Evidence::Impossible { reason: String::new() },
            Answer::Unknown => Evidence::OutOfBudget(oracle.limit()),
        }
    }
}
