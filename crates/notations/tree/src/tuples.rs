//! The evidence on each tuple: a replayed row that holds it, or else what the oracle says.

use std::collections::HashMap;

use specwalk_core::{Grace, Options, Requirement};
use specwalk_coverage::{Evidence, Judge, Moment};
use specwalk_covering::{Pick, Row, picks};

use crate::completer::Completer;
use crate::criteria::{ALL_COMBINATIONS, Criteria, Tuples};
use crate::inputs::{Inputs, Numbers};
use crate::interpreter::{Interpreter, Judgement};
use crate::lane::Lane;
use crate::model::Tree;
use crate::picture;
use crate::tuning::{MAX_HINTED_PARAMETERS, MAX_LISTED};
use crate::walk::{Passed, Walk};

/// A step that earns coverage.
pub struct Played {
    pub moment: Moment,
    pub lane: Lane,
    pub inputs: Inputs,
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
        let count: usize = sets.map(|sets| sets.tuples(sizes) as usize).sum();
        let grace = self.options.monitor.grace();
        self.lists_all &= count + combinations.len() <= MAX_LISTED;
        for tuples in &criteria.tuples {
            for lane in Lane::all(&self.tree.outline) {
                let played = lanes.get(&lane).map_or(&[][..], Vec::as_slice);
                self.lane(tuples, lane, criteria.combine_faults, played, &grace);
            }
        }
        self.combinations(combinations, played, &grace);
    }

    fn lane(
        &mut self,
        tuples: &Tuples,
        lane: Lane,
        combine: bool,
        played: &[&Played],
        grace: &Grace,
    ) {
        let outline = &self.tree.outline;
        let sets = tuples.sets_in(lane, outline, combine);
        let rows: Vec<&Row> = played.iter().map(|played| &played.inputs.row).collect();
        let mut completer = None;
        let walk = Walk { outline, sets: &sets, lane, rows: &rows, visits_held: self.lists_all };
        let Passed { held, unseen } = walk.run(grace, |tuple, row| {
            let evidence = match row {
                Some(row) => Evidence::Met(played[row].moment),
                None => self.uncovered(tuple, lane, &mut completer),
            };
            self.add(tuples.criterion, tuple, evidence);
        });
        if let Some(played) = played.first() {
            self.judge.count(tuples.criterion, held, Evidence::Met(played.moment));
        }
        if let Some(limit) = self.options.monitor.stopped() {
            self.judge.count(tuples.criterion, unseen, Evidence::OutOfBudget(limit));
        }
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

    fn combinations(&mut self, all: &[Row], earned: &[Played], grace: &Grace) {
        let first: HashMap<&Row, &Played> =
            earned.iter().rev().map(|one| (&one.inputs.row, one)).collect();
        let mut interpreter = Interpreter::new(self.tree, self.options);
        for (done, row) in all.iter().enumerate() {
            if let Some(limit) = grace.ended() {
                return self.judge.count(
                    ALL_COMBINATIONS,
                    all.len() - done,
                    Evidence::OutOfBudget(limit),
                );
            }
            let evidence = match first.get(row) {
                Some(played) => Evidence::Met(played.moment),
                None => match interpreter.judge(&row.clone().into()) {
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
        completer: &mut Option<Completer<'a>>,
    ) -> Evidence {
        if let Some(limit) = self.options.monitor.stopped() {
            return Evidence::OutOfBudget(limit);
        }
        let (tree, listed) = (self.tree, self.lists_more());
        let new = || Completer::new(tree, Vec::from_iter(lane.0), self.options);
        let (completer, any) = (completer.get_or_insert_with(new), Numbers::new());
        match completer.feasible(tuple, &any) {
            Ok(true) => {
                let width = tree.outline.parameters.len();
                let is_whole = tuple.len() == width && !tree.outline.has_ranges();
                let hinted = listed && !is_whole && width <= MAX_HINTED_PARAMETERS;
                let test = hinted.then(|| completer.complete(tuple, &any)).flatten();
                Evidence::Possible { hint: test.map(|t| format!("try {}", t.show(&tree.outline))) }
            }
            Ok(false) if listed => Evidence::Impossible { reason: completer.reason(tuple, &any) },
            Ok(false) => Evidence::Impossible { reason: String::new() },
            Err(limit) => Evidence::OutOfBudget(limit),
        }
    }
}
