//! Interval narrowing, as T-VEC does it: narrow every range by the constraints, fix one value at
//! an end of its range, and narrow again.
//!
//! Two things let it finish on large models. It looks only at the terms that an answer rests on:
//! one false operand of a conjunction, one branch of a choice. And when ranges become empty, it
//! learns a clause over bounds and jumps back, as a SAT solver does (lazy clause generation).
//! Where ranges shrink only by one at a time, and no cycle explains that, it gives up.
//!
//! Read [`trail`] first (bounds, their reasons, conflict analysis), then [`rules`] (a propagator
//! for each kind of term), then the search here, and last [`descent`].

mod descent;
mod rules;
mod trail;

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::trail::{Analysis, Bound, Conflict, Narrowing, Trail, View};
use super::query::{Assignment, Objective};
use crate::probe::reached;
use crate::solver::tuning::{EVEN_SLACK_CONFLICTS, MAX_PROPAGATIONS, MAX_SIMILAR_CLAUSES};
use crate::{Node, Term, Terms};

/// How a query ended.
pub enum Narrowed {
    Solved(Assignment),
    /// These constraints cannot hold together.
    Empty(Vec<Term>),
    /// Narrowing gave up.
    Open,
    /// The evaluator rejects the solution, which is a bug.
    Wrong,
}

#[derive(Default)]
pub struct Narrower {
    trail: Trail,
    marks: Vec<Mark>,
    /// The terms whose rules are applied in this query.
    active: Vec<Term>,
    /// The active terms that have each term as an operand.
    parents: Vec<Vec<Term>>,
    /// Terms whose rules are due, though no bound has changed.
    pending: Vec<Term>,
    /// The terms that the answer rests on.
    needed: Vec<Term>,
    /// Those of them that called for a choice.
    choices: Vec<Term>,
    progress: Progress,
    /// The progress, and the lengths of `needed` and `choices`, before each decision.
    levels: Vec<(Progress, usize, usize)>,
    /// Set when the query is one for SAT.
    gave_up: bool,
    /// Whether objectives wait until every choice is made, so that they prove nothing.
    greedy: bool,
    /// The conflicts that the present query may still meet.
    conflicts: u64,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    active: bool,
    needed: bool,
    /// The longest way down to a variable.
    height: u32,
}

/// How far the search has come in each of its four lists, which it works through in this order.
#[derive(Clone, Copy, Default)]
struct Progress {
    needed: usize,
    objectives: usize,
    choices: usize,
    variables: usize,
}

impl Narrower {
    /// The terms that the last query looked into. The rule for a `min` or `max` knows its condition.
    pub fn visited(&self, terms: &Terms) -> impl Iterator<Item = Term> {
        let conditions = self.active.iter().filter_map(|&term| match *terms.node(term) {
            Node::Ite(condition, ..) if matches!(terms.node(condition), Node::Le(..)) => {
                Some(condition)
            }
            _ => None,
        });
        self.active.iter().copied().chain(conditions)
    }

    /// Makes later queries try these values first, and not those that the terms last had.
    pub fn lean_to(&mut self, terms: &Terms, values: impl Iterator<Item = (Term, i128)>) {
        self.restart(terms);
        self.trail.keeps_saved = true;
        values.for_each(|(term, value)| self.trail.save(term, value));
    }

    /// `pinned` are values that the first objectives must have, and count as constraints.
    pub fn solve(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
        pinned: &[i128],
        conflicts: u64,
    ) -> Narrowed {
        let pins =
            objectives.iter().zip(pinned).flat_map(|(o, &value)| View::of(o.term()).exactly(value));
        (self.greedy, self.conflicts) = (false, conflicts);
        self.solve_within(terms, constraints, objectives, &pins.collect::<Vec<_>>())
    }

    /// Searches, and at each conflict learns a clause and jumps back.
    fn solve_within(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
        bounds: &[Bound],
    ) -> Narrowed {
        self.restart(terms);
        if !constraints.iter().all(|&term| is_truth(terms, term)) {
            return Narrowed::Open;
        }
        let truths = constraints.iter().map(|&term| Bound::truth(term, true));
        for bound in truths.chain(bounds.iter().copied()) {
            if let Some(core) = self.trail.assume(bound) {
                return Narrowed::Empty(core);
            }
            self.need(terms, bound.view.term());
        }
        objectives.iter().for_each(|objective| self.need(terms, objective.term()));
        let mut outcome = self.search(terms, objectives);
        let mut shapes = FxHashMap::default();
        for conflict in 0..=self.conflicts {
            self.trail.shares_evenly = conflict >= EVEN_SLACK_CONFLICTS;
            if outcome.is_ok() || self.gave_up {
                break;
            }
            self.conflicts = self.conflicts.saturating_sub(1);
            match self.trail.analyze() {
                Analysis::Core(core) => return Narrowed::Empty(core),
                Analysis::Backjump(level, clause) => {
                    let shape = FxBuildHasher
                        .hash_one(clause.iter().map(|bound| bound.view).collect::<Vec<_>>());
                    let similar = *shapes.entry(shape).and_modify(|n| *n += 1).or_insert(1);
                    self.gave_up = similar > MAX_SIMILAR_CLAUSES;
                    reached(if self.trail.shares_evenly { "even slack" } else { "learning" });
                    self.backjump(level);
                    outcome = self
                        .trail
                        .apply(level, clause)
                        .and_then(|()| self.search(terms, objectives));
                }
            }
        }
        if outcome.is_err() || self.gave_up {
            return Narrowed::Open;
        }
        self.confirm(terms, constraints, objectives).map_or(Narrowed::Wrong, Narrowed::Solved)
    }

    fn restart(&mut self, terms: &Terms) {
        self.trail.restart(terms);
        self.trail.shares_evenly = false;
        for term in self.active.drain(..) {
            let mark = &mut self.marks[term.0 as usize];
            (mark.active, mark.needed) = (false, false);
            terms.each_operand(term, |operand| self.parents[operand.0 as usize].clear());
        }
        for index in self.marks.len()..terms.size() {
            let mut height = 0;
            terms.each_operand(Term(index as u32), |a| {
                height = height.max(1 + self.marks[a.0 as usize].height)
            });
            self.marks.push(Mark { height, ..Mark::default() });
        }
        self.parents.resize_with(terms.size(), Vec::new);
        for list in [&mut self.pending, &mut self.needed, &mut self.choices] {
            list.clear();
        }
        self.levels.clear();
        (self.progress, self.gave_up) = (Progress::default(), false);
    }

    /// Decides until every needed term has its value. Objectives come before all other choices,
    /// so the end of a range at which one is fixed is a proved bound.
    fn search(&mut self, terms: &Terms, objectives: &[Objective]) -> Narrowing {
        loop {
            self.propagate(terms)?;
            let at = self.progress;
            let decision = if let Some(&term) = self.needed.get(at.needed) {
                rules::narrow(&mut self.trail, terms, term)?;
                if self.justify(terms, term).is_some() {
                    self.choices.push(term);
                }
                self.progress.needed += 1;
                None
            } else if let Some(&objective) = objectives.get(at.objectives)
                && !(self.greedy && at.choices < self.choices.len())
            {
                let decision = self.toward(
                    objective.term(),
                    match objective {
                        Objective::Minimize(_) => i128::MIN,
                        Objective::Maximize(_) => i128::MAX,
                        Objective::Prefer(_, value) => value,
                    },
                );
                self.progress.objectives += usize::from(decision.is_none());
                decision
            } else if let Some(&term) = self.choices.get(at.choices) {
                let decision = self.justify(terms, term);
                self.progress.choices += usize::from(decision.is_none());
                decision
            } else if let Some(&term) = self.needed.get(at.variables) {
                let free = matches!(terms.node(term), Node::Var(_));
                let decision = if free { self.toward(term, self.trail.saved(term)) } else { None };
                self.progress.variables += usize::from(decision.is_none());
                decision
            } else {
                return Ok(());
            };
            if let Some(bound) = decision {
                self.levels.push((self.progress, self.needed.len(), self.choices.len()));
                self.trail.decide(bound);
            }
        }
    }

    fn backjump(&mut self, level: usize) {
        let (progress, needed, choices) = self.levels[level];
        self.levels.truncate(level);
        self.needed.drain(needed..).for_each(|term| self.marks[term.0 as usize].needed = false);
        self.choices.truncate(choices);
        self.progress = progress;
    }

    /// Applies the rules of active terms until no range shrinks.
    fn propagate(&mut self, terms: &Terms) -> Narrowing {
        while let Some(term) = self.pending.pop() {
            rules::narrow(&mut self.trail, terms, term)?;
        }
        for _ in 0..MAX_PROPAGATIONS + self.active.len() {
            let Some(term) = self.trail.next_change()? else {
                return if self.gave_up { Err(Conflict) } else { Ok(()) };
            };
            if self.marks[term.0 as usize].active {
                rules::narrow(&mut self.trail, terms, term)?;
            }
            for &parent in &self.parents[term.0 as usize] {
                // A junction learns nothing from an operand that has its own value. To look
                // through a wide one for each of those would take quadratic time.
                let is_junction = matches!(terms.node(parent), Node::And(_) | Node::Or(_));
                if !is_junction || self.trail.range(parent) != self.trail.range(term) {
                    rules::narrow(&mut self.trail, terms, parent)?;
                }
            }
        }
        reached("propagation cut off");
        self.gave_up = true;
        Err(Conflict)
    }

    /// Needs the operands that give a term its value, or names the choice that must come first.
    fn justify(&mut self, terms: &Terms, term: Term) -> Option<Bound> {
        let as_before = |this: &Self, term| Bound::truth(term, this.trail.saved(term) != 0);
        match *terms.node(term) {
            Node::And(ref all) | Node::Or(ref all) => {
                let controlling = matches!(terms.node(term), Node::Or(_));
                let Some(value) = self.trail.truth(term) else {
                    return Some(as_before(self, term));
                };
                if value == controlling {
                    // Best is an operand that has the value already, and then one that adds least.
                    let cost = |&&operand: &&Term| {
                        let (mark, open) =
                            (self.marks[operand.0 as usize], self.trail.truth(operand).is_none());
                        (
                            open,
                            !mark.needed,
                            open && (self.trail.saved(operand) != 0) != controlling,
                            mark.height,
                        )
                    };
                    let candidates = all
                        .iter()
                        .filter(|&&operand| self.trail.truth(operand) != Some(!controlling));
                    let &best = candidates.min_by_key(cost)?;
                    if self.trail.truth(best).is_none() {
                        return Some(Bound::truth(best, controlling));
                    }
                    self.need(terms, best);
                    return None;
                }
            }
            Node::Ite(condition, a, b) => {
                self.need(terms, condition);
                let Some(first) = self.trail.truth(condition) else {
                    return Some(as_before(self, condition));
                };
                self.need(terms, if first { a } else { b });
                return None;
            }
            _ => {}
        }
        terms.each_operand(term, |operand| self.need(terms, operand));
        None
    }

    /// The next bound that brings a term toward a value, unless it is fixed.
    fn toward(&self, term: Term, value: i128) -> Option<Bound> {
        let (low, high) = self.trail.range(term);
        match value.clamp(low, high) {
            _ if low == high => None,
            value if value < high => Some(View::of(term).at_most(value)),
            value => Some(View::of(term).minus().at_most(-value)),
        }
    }

    /// Notes that the answer rests on `term`, and activates the rules beneath it.
    fn need(&mut self, terms: &Terms, term: Term) {
        if std::mem::replace(&mut self.marks[term.0 as usize].needed, true) {
            return;
        }
        self.needed.push(term);
        let mut next = self.active.len();
        if !std::mem::replace(&mut self.marks[term.0 as usize].active, true) {
            self.active.push(term);
        }
        // What lies under a choice stays out of sight until it is needed.
        while let Some(&term) = self.active.get(next) {
            let (node, mut position) = (terms.node(term), 0);
            terms.each_operand(term, |operand| {
                let tested = matches!(
                    (node, position),
                    (Node::Not(_) | Node::And(_) | Node::Or(_), _) | (Node::Ite(..), 0)
                );
                self.gave_up |= tested && !is_truth(terms, operand);
                position += 1;
                if terms.as_constant(operand).is_none() {
                    self.parents[operand.0 as usize].push(term);
                    let mark = &mut self.marks[operand.0 as usize];
                    if !matches!(node, Node::Ite(..)) && !std::mem::replace(&mut mark.active, true)
                    {
                        self.active.push(operand);
                    }
                }
            });
            self.pending.push(term);
            next += 1;
        }
    }

    /// Has the evaluator compute the needed terms from the variables alone. No other term may
    /// matter, so that the variables which were not met may have any value.
    fn confirm(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
    ) -> Option<Assignment> {
        let mut found = Assignment::lowest(terms);
        let mut order = self.needed.clone();
        order.sort_unstable();
        for term in order {
            let (value, node) = (self.trail.range(term).0, terms.node(term));
            if let Node::Var(var) = *node {
                found.set(var, value);
            }
            // Older terms have passed already, so their values are the evaluator's.
            let unknown = Cell::new(false);
            let with = |other| {
                terms.eval_node(
                    term,
                    |var| found.value(var),
                    |operand| match self.marks[operand.0 as usize].needed {
                        true => self.trail.range(operand).0,
                        false => {
                            unknown.set(true);
                            other
                        }
                    },
                )
            };
            let settled = || matches!(node, Node::And(_) | Node::Or(_)) && with(1) == value;
            if with(0) != value || (unknown.get() && !settled()) {
                return None;
            }
        }
        let fixed = |term| self.trail.truth(term).is_some();
        let met = constraints.iter().all(|&term| self.trail.truth(term) == Some(true));
        (met && objectives.iter().all(|objective| fixed(objective.term()))).then_some(found)
    }
}

fn is_truth(terms: &Terms, term: Term) -> bool {
    let (low, high) = terms.bounds(term);
    0 <= low && high <= 1
}
