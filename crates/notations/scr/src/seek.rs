//! Seeking the goals of some criteria, and telling which of them a step meets.
//!
//! All goals are sought before any test is replayed: a step meets a bound only if it is as extreme
//! as the best vector, so that must be known.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use specwalk_core::{GoalId, Limit, Requirement};
use specwalk_coverage::faults::FAULTS;

use crate::criteria;
use crate::expr::{Expr, VarId};
use crate::goal::Goal;
use crate::jump::Line;
use crate::model::{State, Table};
use crate::reach::{Packed, Prover, Reach, Search, Vector};

/// How many of the latest vectors are tried for a goal before the solver is asked.
const RECENT_VECTORS: usize = 64;
/// Steps that a tracker remembers. Low and high vectors take turns, so each is like the last but one.
const LATEST_STEPS: usize = 2;

static ALWAYS: Expr = Expr::TRUE;

/// The goals of a job, each with what seeking it gave.
#[derive(Default)]
pub struct Goals<'a> {
    pub all: Vec<Sought<'a>>,
    pub requirements: Vec<Requirement>,
    pub smtlib: String,
    /// Whether some row had too many paths for each combination to be listed.
    pub thinned: bool,
    /// Runs of goals, each with a guard that all of them imply.
    groups: Vec<(&'a Expr, Range<GoalId>)>,
    /// For each variable, the groups with a goal that reads it.
    readers: Vec<Vec<usize>>,
}

pub struct Sought<'a> {
    goal: Goal,
    pub table: &'a Table,
    pub row: Option<usize>,
    pub result: Solved,
}

pub enum Solved {
    /// With its rank.
    Found(Packed, Vec<i128>),
    /// With the reason.
    Impossible(String),
    Unknown(Limit),
}

/// Which goals a series of steps has met.
#[derive(Clone)]
pub struct Tracker {
    pub met: Vec<bool>,
    /// For each group, the goals that may still be met.
    open: Vec<Vec<GoalId>>,
    /// The old and new states of the steps that were observed last.
    latest: VecDeque<[State; 2]>,
}

impl Sought<'_> {
    /// Whether a step is as good as the vector. With no vector, no extreme is known to match.
    pub fn is_met(&self, old: &[i64], new: &[i64]) -> bool {
        let goal = &self.goal;
        match &self.result {
            Solved::Found(_, rank) => {
                goal.ranks(old, new).le(rank.iter().copied()) && goal.holds(old, new)
            }
            Solved::Unknown(_) => goal.extremes.is_empty() && goal.holds(old, new),
            Solved::Impossible(_) => false,
        }
    }

    pub fn vector(&self) -> Option<&Packed> {
        if let Solved::Found(vector, _) = &self.result { Some(vector) } else { None }
    }
}

impl<'a> Goals<'a> {
    /// `defects` are the tables' defects: each a table, and what holds in the steps that have it.
    pub fn seek(reach: &'a Reach<'a>, criteria: &[&str], defects: &[(usize, Expr)]) -> Self {
        let spec = reach.spec;
        // Each job has its own solver, so that a criterion gives the same vectors in any company.
        let jobs: Vec<(&str, &Table)> = criteria
            .iter()
            .filter(|&&c| c != FAULTS)
            .flat_map(|&c| spec.tables.iter().map(move |t| (c, t)))
            .collect();
        let solved = reach.each_table("tables solved", &jobs, |&(criterion, table)| {
            let mut listing = criteria::list(spec, table, criterion);
            if reach.is_stopped() {
                let open = |(goal, row)| Sought {
                    goal,
                    table,
                    row,
                    result: Solved::Unknown(reach.limit()),
                };
                let sought = std::mem::take(&mut listing.goals).into_iter().map(open).collect();
                return (criterion, listing, sought, String::new());
            }
            let slice = reach.slice(table.roots());
            let near =
                defects.iter().filter(|f| reach.is_any_state() && slice.tables.contains(&f.0));
            let sound: Vec<Expr> = near.map(|defect| defect.1.negated()).collect();
            let mut prover = Prover::for_tests(reach, &slice);
            let sought = seek_each(&mut prover, table, std::mem::take(&mut listing.goals), &sound);
            (criterion, listing, sought, prover.smtlib())
        });
        let mut goals = Self { readers: vec![Vec::new(); spec.variables.len()], ..Self::default() };
        for (criterion, mut listing, sought, smtlib) in solved {
            let ways =
                listing.requirements.iter_mut().flat_map(|requirement| &mut requirement.ways);
            ways.flatten().for_each(|goal| *goal += goals.all.len());
            goals.requirements.extend(listing.requirements);
            sought.into_iter().for_each(|goal| goals.push(goal, criteria::fires_rows(criterion)));
            goals.smtlib += &smtlib;
            goals.thinned |= listing.thinned;
        }
        let reads = |(_, range): &(&Expr, Range<GoalId>)| {
            let group = goals.all[range.clone()].iter().map(|sought| &sought.goal);
            let extremes = group.clone().flat_map(|goal| &goal.extremes).flat_map(|e| e.0.reads());
            group.flat_map(Goal::reads).chain(extremes.map(|read| read.0)).collect()
        };
        let reads: Vec<FxHashSet<VarId>> = goals.groups.par_iter().map(reads).collect();
        for (group, reads) in reads.into_iter().enumerate() {
            reads.into_iter().for_each(|variable| goals.readers[variable].push(group));
        }
        goals
    }

    fn push(&mut self, sought: Sought<'a>, fires_row: bool) {
        let guard = match sought.row {
            Some(row) if fires_row => &sought.table.rows[row].guard,
            _ => &ALWAYS,
        };
        match self.groups.last_mut() {
            Some((last, range)) if std::ptr::eq(*last, guard) => range.end += 1,
            _ => self.groups.push((guard, self.all.len()..self.all.len() + 1)),
        }
        self.all.push(sought);
    }

    pub fn nothing_met(&self) -> Tracker {
        let is_possible = |&goal: &GoalId| !matches!(self.all[goal].result, Solved::Impossible(_));
        let open = self.groups.iter().map(|(_, range)| range.clone().filter(is_possible).collect());
        Tracker { met: vec![false; self.all.len()], open: open.collect(), latest: VecDeque::new() }
    }

    /// The goals that a step is the first to meet.
    pub fn observe(&self, tracker: &mut Tracker, old: &[i64], new: &[i64]) -> Vec<GoalId> {
        // A goal that reads nothing in which this step differs from an earlier one is still not met.
        let differences = |[last_old, last_new]: &[State; 2]| -> Vec<VarId> {
            (0..old.len()).filter(|&v| last_old[v] != old[v] || last_new[v] != new[v]).collect()
        };
        let fewest = tracker.latest.iter().map(differences).min_by_key(Vec::len);
        let mut due = vec![fewest.is_none(); self.groups.len()];
        fewest
            .iter()
            .flatten()
            .flat_map(|&v| &self.readers[v])
            .for_each(|&group| due[group] = true);
        tracker.latest.truncate(LATEST_STEPS - 1);
        tracker.latest.push_front([old.to_vec(), new.to_vec()]);
        let mut met = Vec::new();
        for (((guard, _), open), due) in self.groups.iter().zip(&mut tracker.open).zip(due) {
            if due && !open.is_empty() && guard.holds(old, new) {
                met.extend(open.extract_if(.., |goal| self.all[*goal].is_met(old, new)));
            }
        }
        met.iter().for_each(|&goal| tracker.met[goal] = true);
        met
    }

    /// Shows a jump all that decides whether a step meets a goal that is still open.
    pub fn watch(&self, tracker: &Tracker, line: &mut Line) {
        for ((guard, _), open) in self.groups.iter().zip(&tracker.open) {
            if open.is_empty() || !line.holds(guard) {
                continue;
            }
            for Sought { goal, result, .. } in open.iter().map(|&goal| &self.all[goal]) {
                goal.watch(line, if let Solved::Found(_, rank) = result { rank } else { &[] });
            }
        }
    }

    /// Takes back what [`observe`](Self::observe) gave.
    pub fn reopen(&self, tracker: &mut Tracker, goals: &[GoalId]) {
        for &goal in goals {
            tracker.open[self.groups.partition_point(|(_, range)| range.end <= goal)].push(goal);
            tracker.met[goal] = false;
            tracker.latest.clear();
        }
    }

    /// The goals whose vectors would cover a requirement, or none if it is covered or cannot be.
    pub fn lacking(&self, requirement: &Requirement, tracker: &Tracker) -> Vec<GoalId> {
        let has_vector = |goal: GoalId| self.all[goal].vector().is_some();
        specwalk_coverage::cheapest_way(&requirement.ways, |goal| tracker.met[goal], has_vector)
    }
}

/// A goal with the same steps as the one before it is its twin, as a path's high vector is of the
/// low one. It fails as that did, with no query. Twins are sought last, since it takes few moves to
/// get from one low vector to the next, and many to get to a high one.
fn seek_each<'a>(
    prover: &mut Prover,
    table: &'a Table,
    goals: Vec<(Goal, Option<usize>)>,
    sound: &[Expr],
) -> Vec<Sought<'a>> {
    let is_twin = |at: usize| at > 0 && goals[at].0.has_steps_of(&goals[at - 1].0);
    let (twins, firsts): (Vec<usize>, Vec<usize>) = (0..goals.len()).partition(|&at| is_twin(at));
    let mut results: Vec<Option<Solved>> = goals.iter().map(|_| None).collect();
    let mut recent = VecDeque::new();
    for at in firsts.into_iter().chain(twins) {
        let goal = &goals[at].0;
        results[at] = Some(match is_twin(at).then(|| results[at - 1].as_ref()).flatten() {
            Some(Solved::Impossible(reason)) => Solved::Impossible(reason.clone()),
            Some(Solved::Unknown(limit)) if !prover.is_exact() => Solved::Unknown(limit.clone()),
            _ => match find(prover, goal, &recent, sound) {
                Search::Found(vector) => {
                    let rank = goal.rank(&vector.run.state, &vector.new);
                    let packed = Packed::new(&vector, &prover.reach.start);
                    recent.truncate(RECENT_VECTORS - 1);
                    recent.push_front(vector);
                    Solved::Found(packed, rank)
                }
                Search::Impossible => Solved::Impossible(prover.explain(goal).text),
                Search::Unknown(limit) => Solved::Unknown(limit),
            },
        });
    }
    let sought = |((goal, row), result)| Sought { goal, table, row, result };
    goals.into_iter().zip(results.into_iter().flatten()).map(sought).collect()
}

/// `sound` keeps the vector clear of the tables' defects, where the goal can be met without them.
fn find(prover: &mut Prover, goal: &Goal, recent: &VecDeque<Vector>, sound: &[Expr]) -> Search {
    if goal.extremes.is_empty()
        && let Some(known) = recent.iter().find(|vector| goal.holds(&vector.run.state, &vector.new))
    {
        return Search::Found(Vector { best: true, ..known.clone() });
    }
    let clear = || Goal { parts: [&goal.parts, sound].concat(), ..goal.clone() };
    match (!sound.is_empty()).then(|| prover.find(&clear())) {
        Some(found @ Search::Found(_)) => found,
        _ => prover.find(goal),
    }
}
