//! Replaying tests, and giving every requirement its verdict.

use std::borrow::Cow;
use std::collections::HashMap;

use specwalk_core::{
    Diagnostic, Limit, Options, Report, Requirement, Result, Tally, Test, Verdict, names,
};
use specwalk_covering::{Answer, Explainer, FREE, Oracle, Pick, Row, picks};

use crate::interpreter::{Interpreter, Judgement, reason};
use crate::plan::{ALL_COMBINATIONS, Demand, Lane, Plan};
use crate::tree::Tree;
use crate::{combinations, picture};

/// With more requirements than this, the covered ones are only counted.
const MAX_LISTED: usize = 20_000;
/// A missed tuple's hint is a whole test, so only narrow models get one.
const MAX_HINTED: usize = 12;
const NONE: u32 = u32::MAX;

/// A step that earns coverage.
pub struct Played {
    test: usize,
    step: usize,
    pub row: Row,
}

pub fn replay(
    tree: &Tree,
    tests: &[Test],
    diagnostics: &mut Vec<Diagnostic>,
    options: &Options,
) -> Result<Vec<Played>> {
    let (outline, mut interpreter) = (&tree.outline, Interpreter::new(tree, options));
    let mut earned = Vec::new();
    for (index, test) in tests.iter().enumerate() {
        let mut test = Cow::Borrowed(test);
        for step in 0..test.steps.len() {
            let (outcome, mut finding) = test.replay_step(step, &mut interpreter)?;
            let mut unchecked = Vec::new();
            if finding.is_some() && outcome.accepted {
                let expected = &mut test.to_mut().steps[step].expect.values;
                unchecked
                    .extend(expected.keys().filter(|name| interpreter.leaves_open(name)).cloned());
                expected.retain(|name, _| !unchecked.contains(name));
                finding = test.replay_step(step, &mut interpreter)?.1;
            }
            if let Some(finding) = finding {
                diagnostics.push(finding);
                break;
            }
            if !outcome.accepted {
                continue;
            }
            let row = &interpreter.row;
            let warn = |code, what: String| {
                Diagnostic::warning(code, format!("`{}` {what}", test.name))
                    .at(test.place_of(step).cloned())
            };
            if Lane::of(outline, row).is_none() {
                let faults = outline.show(outline.faults(row));
                let warning = warn("several-faults", format!("has several faults: {faults}"));
                diagnostics
                    .push(warning.help("one may hide another, so the test counts for nothing"));
                continue;
            }
            if let Some(open) = outline.inputs().find(|&p| row[p as usize] == FREE) {
                let warning = warn(
                    "partial-test",
                    format!("has no value for `{}`", outline.parameter(open).name),
                );
                let but = match unchecked.is_empty() {
                    true => String::new(),
                    false => format!(", but {} cannot be checked", names::list(&unchecked, "and")),
                };
                diagnostics
                    .push(warning.help(format!("it counts for the values that it has{but}")));
            }
            earned.push(Played { test: index, step, row: row.clone() });
        }
    }
    Ok(earned)
}

/// `gave_up` is the budget that ran out while the tests were generated, if one did.
pub fn report(
    tree: &Tree,
    plan: &Plan,
    tests: Vec<Test>,
    gave_up: Option<Limit>,
    options: &Options,
) -> Result<Report> {
    let mut report = Report::new(&plan.criteria(), Vec::new());
    let earned = replay(tree, &tests, &mut report.diagnostics, options)?;
    let mut lanes: HashMap<Option<Lane>, Vec<&Played>> = HashMap::new();
    earned.iter().for_each(|played| {
        lanes.entry(Lane::of(&tree.outline, &played.row)).or_default().push(played)
    });

    let sizes = tree.space.sizes();
    let size = |set: &[u16]| set.iter().map(|&p| sizes[p as usize]).product::<usize>();
    let all = plan.all_combinations.then(|| combinations::all(tree, options)).transpose()?;
    if all.as_ref().is_some_and(|all| all.only_allowed) {
        report.notes.push("the combinations that are ruled out are too many to count".to_owned());
    }
    let all = all.map(|all| all.rows).unwrap_or_default();
    let tuples: usize = plan.demands.iter().flat_map(|demand| demand.sets.iter()).map(size).sum();
    let lists_all = tuples + all.len() <= MAX_LISTED;
    let mut measure = Measure { tree, tests: &tests, gave_up, options, lists_all, report };
    for demand in &plan.demands {
        for lane in Lane::all(&tree.outline) {
            let played = lanes.get(&Some(lane)).map_or(&[][..], Vec::as_slice);
            measure.lane(demand, lane, plan.combine_faults, played);
        }
    }
    measure.combinations(&all, &earned);

    let mut report = measure.report;
    if report.requirements.len() < report.summary.tally.requirements {
        let limit = names::thousands(MAX_LISTED as u128);
        report.notes.push(format!(
            "the requirements are too many to list: all are counted, and up to {limit} that are not covered are listed"
        ));
    }
    report.stats = crate::check::stats(tree);
    report.set_tests(tests);
    Ok(report)
}

struct Measure<'a> {
    tree: &'a Tree,
    tests: &'a [Test],
    gave_up: Option<Limit>,
    options: &'a Options,
    lists_all: bool,
    report: Report,
}

impl<'a> Measure<'a> {
    fn lane(&mut self, demand: &Demand, lane: Lane, combine: bool, played: &[&Played]) {
        let outline = &self.tree.outline;
        let own = demand.sets_in(lane, outline, combine);
        let sets = own.as_ref().unwrap_or(&demand.sets);
        // Each parameter's values in this lane, and each row's place among them.
        let values: Vec<Vec<u16>> = (0..)
            .zip(&outline.parameters)
            .map(|(p, own)| {
                (0..own.values.len() as u16).filter(|&v| lane.allows(outline, (p, v))).collect()
            })
            .collect();
        let columns: Vec<Vec<u32>> = values
            .iter()
            .enumerate()
            .map(|(p, values)| {
                played
                    .iter()
                    .map(|one| values.binary_search(&one.row[p]).map_or(NONE, |n| n as u32))
                    .collect()
            })
            .collect();

        let mut oracle = None;
        let (mut places, mut first, mut tuple) = (vec![0u32; played.len()], Vec::new(), Vec::new());
        let mut covered = 0;
        for set in sets.iter() {
            places.fill(0);
            for &parameter in set {
                let size = values[parameter as usize].len() as u32;
                for (place, &own) in places.iter_mut().zip(&columns[parameter as usize]) {
                    // Saturating, so that a row with a free or idle cell ends at `NONE`.
                    *place = place.saturating_mul(size).saturating_add(own);
                }
            }
            first.clear();
            first.resize(set.iter().map(|&p| values[p as usize].len()).product(), NONE);
            for (row, &place) in
                places.iter().enumerate().rev().filter(|(_, place)| **place != NONE)
            {
                first[place as usize] = row as u32;
            }
            for (mut place, &row) in first.iter().enumerate() {
                if row != NONE && !self.lists_all {
                    covered += 1;
                    continue;
                }
                tuple.clear();
                for &parameter in set.iter().rev() {
                    let own = &values[parameter as usize];
                    tuple.push((parameter, own[place % own.len()]));
                    place /= own.len();
                }
                tuple.reverse();
                let verdict = match played.get(row as usize) {
                    Some(played) => self.covered(played),
                    None if !self.has_shape(&tuple, lane) => continue,
                    None => self.uncovered(&tuple, lane, &mut oracle),
                };
                self.add(demand.criterion, &tuple, verdict);
            }
        }
        self.report
            .count(demand.criterion, Tally { requirements: covered, covered, ..Tally::default() });
    }

    fn covered(&self, played: &Played) -> Verdict {
        Verdict::covered(&self.tests[played.test].name, played.step)
    }

    /// Whether the tree's shape lets a test of this lane hold the tuple. If not, it is no
    /// requirement: nobody wants to read that cash has no card brand.
    fn has_shape(&self, tuple: &[Pick], lane: Lane) -> bool {
        let outline = &self.tree.outline;
        let needs = || tuple.iter().flat_map(|&pick| outline.conditions(Some(pick)));
        needs().all(|a| lane.allows(outline, a) && needs().all(|b| a.0 != b.0 || a == b))
    }

    fn lists_more(&self) -> bool {
        self.lists_all || self.report.requirements.len() < MAX_LISTED
    }

    fn add(&mut self, criterion: &str, tuple: &[Pick], verdict: Verdict) {
        if !self.lists_more() || !self.lists_all && matches!(verdict, Verdict::Covered { .. }) {
            return self.report.count(criterion, Tally::of(&verdict, 1));
        }
        let outline = &self.tree.outline;
        let nodes = || tuple.iter().filter_map(|&pick| outline.class(pick)).map(|class| class.node);
        let mut requirement =
            Requirement::new(criterion, outline.show(tuple.iter().copied()), verdict);
        requirement.place = nodes().next_back().map(|node| outline.nodes[node].place.clone());
        requirement.elements = nodes().map(picture::id).collect();
        self.report.add(requirement);
    }

    fn missed(&self, hint: Option<String>) -> Verdict {
        self.gave_up.clone().map_or(Verdict::Missed { hint }, Verdict::Undecided)
    }

    fn combinations(&mut self, all: &[Row], earned: &[Played]) {
        let first: HashMap<&Row, &Played> =
            earned.iter().rev().map(|one| (&one.row, one)).collect();
        let mut interpreter = Interpreter::new(self.tree, self.options);
        for row in all {
            let verdict = match first.get(row) {
                Some(played) => self.covered(played),
                None => match interpreter.judge(row) {
                    Judgement::Allowed => self.missed(None),
                    Judgement::Forbidden(reason) => Verdict::Infeasible { reason },
                    Judgement::Unknown(limit) => Verdict::Undecided(limit),
                },
            };
            self.add(ALL_COMBINATIONS, &picks(row), verdict);
        }
    }

    fn uncovered(
        &self,
        tuple: &[Pick],
        lane: Lane,
        oracle: &mut Option<(Oracle<'a>, Explainer)>,
    ) -> Verdict {
        if let Some(limit) = self.options.monitor.stopped() {
            return Verdict::Undecided(limit);
        }
        let (tree, listed) = (self.tree, self.lists_more());
        let (oracle, explainer) =
            oracle.get_or_insert_with(|| (lane.oracle(tree, self.options), Explainer::default()));
        match oracle.feasible(tuple) {
            Answer::Yes => {
                let hinted =
                    listed && (tuple.len() + 1..=MAX_HINTED).contains(&tree.space.sizes().len());
                let row = hinted.then(|| oracle.complete(tuple)).flatten();
                let show = |row: Row| tree.outline.show(tree.outline.chosen(&row).map(|own| own.0));
                self.missed(row.map(|row| format!("try {}", show(row))))
            }
            Answer::No if listed => {
                Verdict::Infeasible { reason: reason(tree, &explainer.blame(oracle, tuple), lane) }
            }
            Answer::No => Verdict::Infeasible { reason: String::new() },
            Answer::Unknown => Verdict::Undecided(oracle.limit()),
        }
    }
}
