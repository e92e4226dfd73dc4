//! The solver: interval narrowing first, and SAT on a circuit of bits for what that leaves open.

mod blast;
mod circuit;
mod narrow;
mod sat;
mod smtlib;

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_core::{Budget, Limit, Monitor, Options, names};

use self::blast::Blaster;
use self::narrow::{Narrowed, Narrower};
use self::smtlib::Script;
use crate::probe::reached;
use crate::{Node, Term, Terms, Var};

/// About a gigabyte of clauses.
const MAX_GATES: usize = 4_000_000;
/// SAT is as quick as narrowing where no variable has this many values.
const WIDE_RANGE: u64 = 64;
/// Narrowing hands a query over after this many conflicts.
const NARROWING_CONFLICTS: u64 = 300;
/// An optimum that takes more than this to find directly is sought by descent.
const DIRECT_CONFLICTS: u64 = 40;
/// How often a relaxed circuit is tried before the whole one.
const RELAXATIONS: usize = 5;

/// Answers questions about the terms of one [`Terms`], which may grow between calls.
///
/// Assert what always holds, then solve any number of times under assumptions. A solver keeps
/// what it has learnt, and also every term that it has met, all of which each later query pays
/// for: share one among queries about the same terms, and start another for the rest.
///
/// ```
/// use specwalk_logic::{Answer, Objective, Solver, Terms};
///
/// let mut terms = Terms::default();
/// let temp = terms.declare("temp", -100, 300);
/// let (t, low, high) = (terms.var(temp), terms.constant(120), terms.constant(180));
/// let (cold, hot) = (terms.lt(t, low), terms.le(high, t));
///
/// let mut solver = Solver::new(&Default::default());
/// solver.assert(cold);
/// let warmest = solver.optimize(&terms, &[], &[Objective::Maximize(t)]);
/// assert!(matches!(warmest, Answer::Sat(found) if found.value(temp) == 119));
/// assert!(matches!(solver.solve(&terms, &[hot]), Answer::Unsat(core) if core == [hot]));
/// ```
pub struct Solver {
    budget: Budget,
    monitor: Monitor,
    method: Method,
    narrower: Narrower,
    /// How many queries narrowing has settled, less four for each that it gave up on.
    credit: i64,
    asserted: Vec<Term>,
    /// How many of `asserted` the circuit holds.
    blasted: usize,
    blaster: Blaster,
    /// The evaluator's value of each term in the circuit, by the term's number.
    values: Vec<i128>,
    script: Option<Script>,
}

/// How a solver goes about a query. Every method gives answers that are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Narrowing first if some variable has a wide range, and otherwise SAT alone.
    Automatic,
    /// For many queries that each rest on a small part of the terms.
    NarrowingFirst,
    /// For attempts that are not worth building a circuit for.
    NarrowingOnly,
    Sat,
}

#[derive(Clone, Debug)]
pub enum Answer {
    /// The exact evaluator has confirmed that these values meet every constraint.
    Sat(Assignment),
    /// These assumptions cannot hold together with the assertions. Not all of them need be
    /// needed: see [`Solver::minimal_core`].
    Unsat(Vec<Term>),
    /// Nothing is known.
    Unknown(Limit),
}

/// A value for every variable.
#[derive(Clone, Debug)]
pub struct Assignment {
    values: Vec<i64>,
    chosen: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    Minimize(Term),
    Maximize(Term),
    /// This value if it is possible, and otherwise any.
    Prefer(Term, i128),
}

impl Solver {
    /// Each query may meet `options.budget.conflicts`, and gives up when `options.monitor` stops.
    pub fn new(options: &Options) -> Self {
        Self {
            budget: options.budget,
            monitor: options.monitor.clone(),
            method: Method::Automatic,
            narrower: Narrower::default(),
            credit: 16,
            asserted: Vec::new(),
            blasted: 0,
            blaster: Blaster::new(options.monitor.clone()),
            values: Vec::new(),
            script: None,
        }
    }

    pub fn using(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    /// Makes the solver write its work down: see [`smtlib`](Self::smtlib).
    pub fn recording(mut self) -> Self {
        self.script = Some(Script::default());
        self
    }

    /// The queries of a [`recording`](Self::recording) solver as an SMT-LIB script, each followed
    /// by its answer in a comment. Objectives use Z3's `minimize` and `maximize`; preferences are
    /// left out. The script starts with `(reset)`, so scripts can be joined.
    pub fn smtlib(&self) -> &str {
        self.script.as_ref().map_or("", Script::text)
    }

    /// Makes `term` hold in every later query.
    pub fn assert(&mut self, term: Term) {
        self.asserted.push(term);
    }

    /// Whether the assertions and `assumptions` can all hold.
    pub fn solve(&mut self, terms: &Terms, assumptions: &[Term]) -> Answer {
        self.optimize(terms, assumptions, &[])
    }

    /// The solution that is best by the first objective, among those by the second, and so on.
    /// If the budget runs out before it is proved best, the answer is unknown.
    pub fn optimize(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        objectives: &[Objective],
    ) -> Answer {
        let answer = match self.narrow(terms, assumptions, objectives) {
            Narrowed::Solved(found) => Answer::Sat(found),
            Narrowed::Empty(core) => Answer::Unsat(
                assumptions.iter().copied().filter(|term| core.contains(term)).collect(),
            ),
            Narrowed::Wrong => self.bug("interval narrowing"),
            Narrowed::Open if self.method == Method::NarrowingOnly => Answer::Unknown(
                self.monitor.stopped().unwrap_or_else(|| self.budget.conflicts_limit()),
            ),
            Narrowed::Open => self.search(terms, assumptions, objectives),
        };
        if let Some(script) = &mut self.script {
            script.query(terms, &self.asserted, assumptions, objectives, &answer);
        }
        answer
    }

    /// Shrinks the core of an [`Answer::Unsat`] until each assumption in it is needed, as far as
    /// the budget can tell. Later assumptions are dropped first.
    pub fn minimal_core(&mut self, terms: &Terms, mut core: Vec<Term>) -> Vec<Term> {
        for candidate in core.clone().into_iter().rev() {
            let rest: Vec<Term> = core.iter().copied().filter(|&term| term != candidate).collect();
            if rest.len() < core.len()
                && let Answer::Unsat(smaller) = self.solve(terms, &rest)
            {
                core = smaller;
            }
        }
        core
    }

    fn narrow(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        objectives: &[Objective],
    ) -> Narrowed {
        let is_wide = || terms.variables().iter().any(|v| v.high.abs_diff(v.low) >= WIDE_RANGE);
        let conflicts = match self.method {
            _ if self.monitor.stopped().is_some() => return Narrowed::Open,
            Method::NarrowingOnly => self.budget.conflicts,
            Method::Sat => return Narrowed::Open,
            _ if self.credit < 0 => {
                reached("narrowing abandoned");
                return Narrowed::Open;
            }
            Method::Automatic if !is_wide() => return Narrowed::Open,
            _ => NARROWING_CONFLICTS.min(self.budget.conflicts / 8),
        };
        let constraints = [&self.asserted, assumptions].concat();
        let first =
            if objectives.is_empty() { conflicts } else { (conflicts / 8).min(DIRECT_CONFLICTS) };
        let mut narrowed = self.narrower.solve(terms, &constraints, objectives, &[], first);
        if matches!(narrowed, Narrowed::Open) && !objectives.is_empty() {
            narrowed = self.narrower.descend(terms, &constraints, objectives, conflicts);
        }
        if matches!(narrowed, Narrowed::Open) && self.method != Method::NarrowingOnly {
            narrowed = self.relax(terms, &constraints, objectives, conflicts);
        }
        self.credit += if matches!(narrowed, Narrowed::Open) { -4 } else { 1 };
        narrowed
    }

    /// Gives SAT just the terms that narrowing got stuck in, and leaves the rest free. No solution
    /// is better than the best of those, so one that narrowing then completes is the best of all.
    fn relax(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
        conflicts: u64,
    ) -> Narrowed {
        let mut opened = FxHashSet::default();
        for _ in 0..RELAXATIONS {
            let known = opened.len();
            opened.extend(self.narrower.visited());
            if opened.len() == known || 2 * opened.len() > terms.size() {
                break;
            }
            let mut blaster = Blaster::relaxed(self.monitor.clone(), opened.clone());
            let roots = constraints.iter().copied().chain(objectives.iter().map(|o| o.term()));
            if !blaster.add(terms, roots, MAX_GATES) {
                break;
            }
            match blaster.best(constraints, objectives, self.budget.conflicts / 8) {
                Some(Ok(())) => {}
                Some(Err(core)) => {
                    reached("relaxation refutes");
                    return Narrowed::Empty(core);
                }
                None => break,
            }
            let best: Vec<i128> = objectives.iter().map(|o| blaster.value(o.term())).collect();
            let completed =
                self.narrower.solve(terms, constraints, objectives, &best, 4 * conflicts);
            if matches!(completed, Narrowed::Solved(_) | Narrowed::Wrong) {
                reached("relaxation completed");
                return completed;
            }
            reached("relaxation refined");
        }
        Narrowed::Open
    }

    fn search(&mut self, terms: &Terms, assumptions: &[Term], objectives: &[Objective]) -> Answer {
        if let Some(limit) = self.monitor.stopped() {
            return Answer::Unknown(limit);
        }
        reached("bit-blasting");
        let fresh = &self.asserted[self.blasted..];
        let roots = fresh.iter().chain(assumptions).copied();
        if !self.blaster.add(terms, roots.chain(objectives.iter().map(|o| o.term())), MAX_GATES) {
            return Answer::Unknown(Limit::new(names::count(MAX_GATES, "gate"), "smaller ranges"));
        }
        for &term in fresh {
            let holds = self.blaster.truth(term);
            self.blaster.circuit.sat.clause(&[holds]);
        }
        self.blasted = self.asserted.len();

        match self.blaster.best(assumptions, objectives, self.budget.conflicts) {
            Some(Ok(())) => self.confirm(terms, assumptions),
            Some(Err(core)) => Answer::Unsat(core),
            None => {
                let stopped = self.blaster.circuit.sat.stopped();
                Answer::Unknown(stopped.unwrap_or_else(|| self.budget.conflicts_limit()))
            }
        }
    }

    /// Reads the variables from the circuit, and has the evaluator check them.
    fn confirm(&mut self, terms: &Terms, assumptions: &[Term]) -> Answer {
        let mut found = Assignment::lowest(terms);
        let mut in_range = true;
        self.values.resize(terms.size(), 0);
        for &term in self.blaster.order() {
            if let Node::Var(var) = *terms.node(term) {
                let (value, (low, high)) = (self.blaster.value(term), terms.bounds(term));
                in_range &= (low..=high).contains(&value);
                found.set(var, value.clamp(low, high));
            }
            let value = terms.eval_node(term, |v| found.value(v), |t| self.values[t.0 as usize]);
            self.values[term.0 as usize] = value;
        }
        let holds = |term: &Term| self.values[term.0 as usize] != 0;
        let confirmed = in_range && self.asserted.iter().chain(assumptions).all(holds);
        if confirmed { Answer::Sat(found) } else { self.bug("bit-blasting") }
    }

    /// The monitor voids the whole job, so the answer only has to claim nothing.
    fn bug(&self, stage: &str) -> Answer {
        self.monitor.report_bug(format!("the solver's {stage} gave values that break its query"));
        Answer::Unknown(Limit::new("a faulty solver", "a fix to specwalk"))
    }
}

impl Assignment {
    /// A variable that the answer does not rest on has its lowest value.
    pub fn value(&self, var: Var) -> i64 {
        self.values[var.0 as usize]
    }

    /// `None` for a variable that the answer does not rest on, which may have any value.
    pub fn get(&self, var: Var) -> Option<i64> {
        self.chosen[var.0 as usize].then(|| self.value(var))
    }

    pub fn eval(&self, terms: &Terms, term: Term) -> i128 {
        terms.eval(term, |var| self.value(var))
    }

    /// The values of several terms, whose shared parts are evaluated once.
    pub fn eval_all(&self, terms: &Terms, roots: &[Term]) -> Vec<i128> {
        let mut known = FxHashMap::default();
        for part in terms.cone(roots.iter().copied()) {
            let value = terms.eval_node(part, |var| self.value(var), |operand| known[&operand]);
            known.insert(part, value);
        }
        roots.iter().map(|root| known[root]).collect()
    }

    fn lowest(terms: &Terms) -> Self {
        let values: Vec<i64> = terms.variables().iter().map(|variable| variable.low).collect();
        Self { chosen: vec![false; values.len()], values }
    }

    /// `value` is within the variable's range, so it fits.
    pub(crate) fn set(&mut self, var: Var, value: i128) {
        self.values[var.0 as usize] = value as i64;
        self.chosen[var.0 as usize] = true;
    }
}

impl Objective {
    pub fn term(self) -> Term {
        match self {
            Self::Minimize(term) | Self::Maximize(term) | Self::Prefer(term, _) => term,
        }
    }
}
