//! The bounds of every term, why each holds, and what is learnt when two of them cross.

mod cycle;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::{Not, Range};

use crate::probe::reached;
use crate::solver::tuning::{CYCLE_REPEATS, MAX_CLAUSES};
use crate::{Term, Terms};

/// A term or its negative, so that every bound is an upper bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View(u32);

impl View {
    pub fn of(term: Term) -> Self {
        Self(2 * term.0)
    }

    pub fn term(self) -> Term {
        Term(self.0 / 2)
    }

    pub fn minus(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn at_most(self, limit: i128) -> Bound {
        Bound { view: self, limit }
    }

    pub fn exactly(self, value: i128) -> [Bound; 2] {
        [self.at_most(value), self.minus().at_most(-value)]
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// `view <= limit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub view: View,
    pub limit: i128,
}

impl Bound {
    /// A term in `0..=1` has this value.
    pub fn truth(term: Term, value: bool) -> Self {
        if value { View::of(term).minus().at_most(-1) } else { View::of(term).at_most(0) }
    }

    pub fn firm(self) -> Cause {
        (self, 0)
    }
}

impl Not for Bound {
    type Output = Self;

    fn not(self) -> Self {
        self.view.minus().at_most(-self.limit - 1)
    }
}

/// A bound that has a part in another, and its weight there: 0 if it cannot be loosened.
pub type Cause = (Bound, i128);

/// How a looser conclusion loosens its causes. Without that, learning that `x` is not 0 would
/// teach nothing of 1.
#[derive(Clone, Copy)]
pub enum Slack {
    /// Each unit is worth this much weight, which the causes must share.
    Shared(i128),
    /// As `Shared`, from an inequality that holds for all values, so that tightening works alike.
    Linear(i128),
    /// Each unit loosens every cause by one, and likewise for tightening.
    All,
}

/// One narrowing of a bound.
struct Entry {
    bound: Bound,
    /// The limit before, and the entry that set it.
    before: (i128, Option<u32>),
    level: usize,
    /// How often its view was narrowed before it, at this level.
    repeats: u32,
    /// `None` for an assumption or a decision.
    reason: Option<(Range<usize>, Slack)>,
}

/// Some bounds cross. [`Trail::analyze`] knows which.
pub struct Conflict;

pub type Narrowing = Result<(), Conflict>;

/// What a conflict teaches.
pub enum Analysis {
    /// Undo the levels above this one, and then [`Trail::apply`] the clause.
    Backjump(usize, Vec<Bound>),
    /// These assumptions cannot hold together.
    Core(Vec<Term>),
}

/// Level 0 holds the assumptions, and each decision opens another.
#[derive(Default)]
pub struct Trail {
    /// Slack goes to the latest causes, which learns most about the latest decision. But a clause
    /// that leaves an objective no slack moves it by only one, so slack can go to all instead.
    pub shares_evenly: bool,
    /// Whether the saved values stay as they were given.
    pub keeps_saved: bool,
    /// For each view, its limit and the entry that set it.
    limits: Vec<(i128, Option<u32>)>,
    entries: Vec<Entry>,
    causes: Vec<Cause>,
    /// Where each decision stands in `entries`.
    decisions: Vec<usize>,
    /// How many entries have been passed on.
    propagated: usize,
    /// No cycle is looked for before this entry, so that looking costs no more than narrowing.
    next_cycle_check: usize,
    conflict: Vec<Bound>,
    /// One bound of each holds, whatever is assumed. The first two are watched.
    clauses: Vec<Vec<Bound>>,
    /// For each view, the clauses with a watched bound that its narrowing can refute.
    watchers: Vec<Vec<u32>>,
    /// The value at which each term was last fixed.
    saved: Vec<i128>,
}

impl Trail {
    /// Undoes everything, and makes room for new terms.
    pub fn restart(&mut self, terms: &Terms) {
        self.decisions.clear();
        self.truncate(0);
        for index in self.saved.len()..terms.size() {
            let (low, high) = terms.bounds(Term(index as u32));
            self.limits.extend([(high, None), (-low, None)]);
            self.saved.push(low);
        }
        self.watchers.resize_with(self.limits.len(), Vec::new);
        if self.clauses.len() > MAX_CLAUSES {
            reached("clauses forgotten");
            for clause in std::mem::take(&mut self.clauses) {
                clause[..2]
                    .iter()
                    .for_each(|bound| self.watchers[bound.view.minus().index()].clear());
            }
        }
    }

    #[inline]
    pub fn limit(&self, view: View) -> i128 {
        self.limits[view.index()].0
    }

    /// The bound that a view has now.
    pub fn bound(&self, view: View) -> Bound {
        view.at_most(self.limit(view))
    }

    #[inline]
    pub fn range(&self, term: Term) -> (i128, i128) {
        (-self.limit(View::of(term).minus()), self.limit(View::of(term)))
    }

    #[inline]
    pub fn holds(&self, bound: Bound) -> bool {
        self.limit(bound.view) <= bound.limit
    }

    #[inline]
    pub fn truth(&self, term: Term) -> Option<bool> {
        let (low, high) = self.range(term);
        (low == high).then_some(low != 0)
    }

    /// The value that a term last had.
    pub fn saved(&self, term: Term) -> i128 {
        self.saved[term.0 as usize]
    }

    pub fn save(&mut self, term: Term, value: i128) {
        self.saved[term.0 as usize] = value;
    }

    pub fn level(&self) -> usize {
        self.decisions.len()
    }

    /// Gives the assumptions that refute this one, itself included, if some do.
    pub fn assume(&mut self, bound: Bound) -> Option<Vec<Term>> {
        if self.holds(!bound) {
            self.conflict = vec![!bound];
            let Analysis::Core(others) = self.analyze() else {
                unreachable!("nothing is decided yet")
            };
            return Some(others.into_iter().chain([bound.view.term()]).collect());
        }
        if !self.holds(bound) {
            self.push(bound, None);
        }
        None
    }

    /// The bound must be open.
    pub fn decide(&mut self, bound: Bound) {
        self.decisions.push(self.entries.len());
        self.push(bound, None);
    }

    #[inline]
    pub fn narrow(
        &mut self,
        bound: Bound,
        slack: Slack,
        causes: impl IntoIterator<Item = Cause>,
    ) -> Narrowing {
        if self.holds(bound) {
            return Ok(());
        }
        let start = self.causes.len();
        self.causes.extend(causes);
        self.conclude(bound, start, slack)
    }

    /// Narrows for causes that cannot be loosened.
    #[inline]
    pub fn imply(&mut self, bound: Bound, causes: impl IntoIterator<Item = Bound>) -> Narrowing {
        self.narrow(bound, Slack::Shared(0), causes.into_iter().map(Bound::firm))
    }

    fn conclude(&mut self, bound: Bound, start: usize, slack: Slack) -> Narrowing {
        let reason = (start..self.causes.len(), slack);
        if !self.holds(!bound) {
            self.push(bound, Some(reason));
            return Ok(());
        }
        // What the two bounds overlap by goes to those with the best claim.
        let opposite = self.bound(bound.view.minus());
        let overlap = (!opposite).limit - bound.limit;
        let spare = match self.loosest(&reason.0).0.cmp(&self.claim(opposite)) {
            Ordering::Less => 0,
            Ordering::Equal => overlap / 2,
            Ordering::Greater => overlap,
        };
        let opposite = !bound.view.at_most(bound.limit + spare);
        self.conflict = self.explain(&reason, spare).chain([opposite]).collect();
        self.causes.truncate(start);
        Err(Conflict)
    }

    fn push(&mut self, bound: Bound, reason: Option<(Range<usize>, Slack)>) {
        let now = (bound.limit, Some(self.entries.len() as u32));
        let before = std::mem::replace(&mut self.limits[bound.view.index()], now);
        let (level, last) = (self.level(), before.1.map(|at| &self.entries[at as usize]));
        let repeats = last.filter(|last| last.level == level).map_or(0, |last| last.repeats + 1);
        self.entries.push(Entry { bound, before, level, repeats, reason });
    }

    /// The next term that was narrowed, after the clauses have drawn their conclusions from that.
    pub fn next_change(&mut self) -> Result<Option<Term>, Conflict> {
        let Some(entry) = self.entries.get(self.propagated) else { return Ok(None) };
        self.propagated += 1;
        let view = entry.bound.view;
        if entry.repeats >= CYCLE_REPEATS && self.propagated > self.next_cycle_check {
            self.shortcut_cycle(self.propagated - 1)?;
        }
        let mut watchers = std::mem::take(&mut self.watchers[view.index()]);
        let mut outcome = Ok(());
        watchers.retain(|&clause| {
            outcome.is_err()
                || self
                    .visit_watcher(clause, view)
                    .map_err(|error| outcome = Err(error))
                    .unwrap_or(true)
        });
        watchers.append(&mut self.watchers[view.index()]);
        self.watchers[view.index()] = watchers;
        outcome.map(|()| Some(view.term()))
    }

    /// Says whether the clause still watches `view`.
    fn visit_watcher(&mut self, index: u32, view: View) -> Result<bool, Conflict> {
        let holds = |bound: Bound| self.limits[bound.view.index()].0 <= bound.limit;
        let clause = &mut self.clauses[index as usize];
        if clause[0].view == view.minus() {
            clause.swap(0, 1);
        }
        if !holds(!clause[1]) || holds(clause[0]) {
            return Ok(true);
        }
        if let Some(open) = (2..clause.len()).find(|&other| !holds(!clause[other])) {
            clause.swap(1, open);
            self.watchers[clause[1].view.minus().index()].push(index);
            return Ok(false);
        }
        reached("learnt clause propagates");
        let (start, last) = (self.causes.len(), clause[0]);
        self.causes.extend(clause[1..].iter().map(|&bound| (!bound).firm()));
        self.conclude(last, start, Slack::Shared(0)).map(|()| true)
    }

    /// The first entry since which a bound holds, unless it always has.
    fn entry_of(&self, bound: Bound) -> Option<u32> {
        let mut at = self.limits[bound.view.index()].1;
        while let Some((before, earlier)) = at.map(|at| self.entries[at as usize].before)
            && before <= bound.limit
        {
            at = earlier;
        }
        at
    }

    /// A bound's claim to slack. One that always holds has none.
    pub fn claim(&self, bound: Bound) -> Option<usize> {
        self.level_of(bound).map(|level| if self.shares_evenly { 0 } else { level })
    }

    /// The level since which a bound holds, unless it always has.
    fn level_of(&self, bound: Bound) -> Option<usize> {
        self.entry_of(bound).map(|at| self.entries[at as usize].level)
    }

    /// The best claim among the causes that can be loosened, and how many of them have it.
    fn loosest(&self, causes: &Range<usize>) -> (Option<usize>, i128) {
        let loose = self.causes[causes.clone()].iter().filter(|cause| cause.1 > 0);
        let levels = loose.map(|cause| self.claim(cause.0));
        let latest = levels.clone().max().flatten();
        (latest, levels.filter(|&level| level == latest).count() as i128)
    }

    /// The causes of a conclusion that may be looser by `spare`. Causes of one level may come of
    /// one decision, so they share it.
    fn explain(
        &self,
        (causes, slack): &(Range<usize>, Slack),
        spare: i128,
    ) -> impl Iterator<Item = Bound> {
        let ((latest, sharers), slack) =
            (if spare > 0 { self.loosest(causes) } else { (None, 0) }, *slack);
        self.causes[causes.clone()].iter().map(move |&(bound, weight)| {
            let more = match slack {
                Slack::All => spare,
                Slack::Shared(worth) | Slack::Linear(worth)
                    if sharers > 0 && weight > 0 && self.claim(bound) == latest =>
                {
                    spare.saturating_mul(worth) / sharers / weight
                }
                Slack::Shared(_) | Slack::Linear(_) => 0,
            };
            bound.view.at_most(bound.limit.saturating_add(more))
        })
    }

    /// Traces the last conflict back to one bound of its level (the first unique implication
    /// point), or to the assumptions.
    pub fn analyze(&self) -> Analysis {
        let mut blamed: BTreeMap<u32, i128> = BTreeMap::new();
        let blame = |blamed: &mut BTreeMap<u32, i128>, bound: Bound| {
            if let Some(entry) = self.entry_of(bound) {
                let limit = blamed.entry(entry).or_insert(bound.limit);
                *limit = bound.limit.min(*limit);
            }
        };
        self.conflict.iter().for_each(|&bound| blame(&mut blamed, bound));
        let mut core = Vec::new();
        while let Some((last, limit)) = blamed.pop_last() {
            let entry = &self.entries[last as usize];
            let below =
                blamed.last_key_value().map_or(0, |(&at, _)| self.entries[at as usize].level);
            if below < entry.level {
                let all = [(last, limit)].into_iter().chain(blamed.into_iter().rev());
                let mut clause: Vec<Bound> = Vec::new();
                for bound in
                    all.map(|(at, limit)| !self.entries[at as usize].bound.view.at_most(limit))
                {
                    // A later bound on a view implies the earlier ones.
                    if clause.iter().all(|other| other.view != bound.view) {
                        clause.push(bound);
                    }
                }
                let second = clause.get(1).and_then(|&bound| self.level_of(!bound));
                return Analysis::Backjump(second.unwrap_or(0), clause);
            }
            match &entry.reason {
                Some(reason) => self
                    .explain(reason, limit - entry.bound.limit)
                    .for_each(|b| blame(&mut blamed, b)),
                None => core.push(entry.bound.view.term()),
            }
        }
        Analysis::Core(core)
    }

    /// Goes back to `level`, where the clause's first bound follows from the others.
    pub fn apply(&mut self, level: usize, clause: Vec<Bound>) -> Narrowing {
        self.truncate(self.decisions[level]);
        self.decisions.truncate(level);
        let outcome = self.imply(clause[0], clause[1..].iter().map(|&bound| !bound));
        if clause.len() > 1 {
            for bound in &clause[..2] {
                self.watchers[bound.view.minus().index()].push(self.clauses.len() as u32);
            }
            self.clauses.push(clause);
        }
        outcome
    }

    fn truncate(&mut self, length: usize) {
        while self.entries.len() > length
            && let Some(entry) = self.entries.pop()
        {
            let term = entry.bound.view.term();
            if let (low, high) = self.range(term)
                && low == high
                && !self.keeps_saved
            {
                self.saved[term.0 as usize] = low;
            }
            self.limits[entry.bound.view.index()] = entry.before;
            if let Some((causes, _)) = entry.reason {
                self.causes.truncate(causes.start);
            }
        }
        (self.propagated, self.next_cycle_check) = (self.propagated.min(length), 0);
    }
}
