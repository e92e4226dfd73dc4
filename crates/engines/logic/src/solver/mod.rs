//! The solver. A query passes through these stages until one of them answers it:
//!
//! | Stage | Does | Gives up when |
//! |---|---|---|
//! | narrowing ([`narrow`]) | propagates bounds over only the terms that an answer rests on, learns clauses over bounds, and refutes cycles such as `x < y < x` at once | it keeps learning the same clause with other numbers |
//! | descent | finds an optimum by a series of such queries, where fixing the objectives first creeps | likewise |
//! | relaxation | bit-blasts just the terms that narrowing looked into, and lets narrowing complete that optimum | the completion keeps failing |
//! | bit-blasting ([`blast`]) | turns the whole query into a [`circuit`] for [`sat`] | the conflict budget runs out |
//!
//! Narrowing comes first because SAT assigns every gate, even those that the answer does not rest
//! on: on twelve levels of tables that takes 20 to 40 ms a query. The exact evaluator checks every
//! solution, and one that fails is reported to the monitor as a bug.

mod blast;
mod circuit;
mod narrow;
mod query;
mod sat;
mod smtlib;
mod tuning;

use rustc_hash::FxHashSet;
use specwalk_core::{Budget, Limit, Monitor, Options, names};

use self::blast::Blaster;
use self::narrow::{Narrowed, Narrower};
pub use self::query::{Answer, Assignment, Objective};
use self::smtlib::Script;
use self::tuning::{
    BUDGET_PARTS, COMPLETION_FACTOR, DIRECT_CONFLICTS, FAILURE_COST, INITIAL_CREDIT, MAX_GATES,
    NARROWING_CONFLICTS, RELAXATIONS, WIDE_RANGE,
};
use crate::probe::reached;
use crate::{Node, Term, Terms};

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
    /// Narrowing earns it by settling queries, and is no longer tried once it has lost it all.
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

impl Solver {
    /// Each query may meet `options.budget.conflicts`, and gives up when `options.monitor` stops.
    pub fn new(options: &Options) -> Self {
        Self {
            budget: options.budget,
            monitor: options.monitor.clone(),
            method: Method::Automatic,
            narrower: Narrower::default(),
            credit: INITIAL_CREDIT,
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

    /// Takes back all assertions. Among very many terms, this is far cheaper than a new solver.
    pub fn clear(&mut self) {
        self.asserted.clear();
        (self.blasted, self.credit) = (0, INITIAL_CREDIT);
        self.blaster = Blaster::new(self.monitor.clone());
        debug_assert!(self.script.is_none(), "a script cannot take its assertions back");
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
            Narrowed::Open => self.bit_blast(terms, assumptions, objectives),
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

    /// The stages before bit-blasting: narrowing, descent and relaxation.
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
            _ => NARROWING_CONFLICTS.min(self.budget.conflicts / BUDGET_PARTS),
        };
        let constraints = [&self.asserted, assumptions].concat();
        let direct = if objectives.is_empty() {
            conflicts
        } else {
            (conflicts / BUDGET_PARTS).min(DIRECT_CONFLICTS)
        };
        let mut narrowed = self.narrower.solve(terms, &constraints, objectives, &[], direct);
        if matches!(narrowed, Narrowed::Open) && !objectives.is_empty() {
            narrowed = self.narrower.descend(terms, &constraints, objectives, conflicts);
        }
        if matches!(narrowed, Narrowed::Open) && self.method != Method::NarrowingOnly {
            narrowed = self.relax(terms, &constraints, objectives, conflicts);
        }
        self.credit += if matches!(narrowed, Narrowed::Open) { -FAILURE_COST } else { 1 };
        narrowed
    }

    /// Gives SAT just the terms that narrowing looked into, and leaves the rest free. No solution
    /// is better than the best of those, so one that narrowing then completes is the best of all.
    fn relax(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
        conflicts: u64,
    ) -> Narrowed {
        let mut encoded = FxHashSet::from_iter(self.narrower.visited(terms));
        // Clauses of earlier queries could refute a completion without showing which terms do.
        let (mut completer, mut known) = (Narrower::default(), 0);
        for _ in 0..RELAXATIONS {
            // With most of the terms in it, the whole circuit costs little more, and is kept.
            if encoded.len() == known || 2 * encoded.len() > terms.size() {
                break;
            }
            known = encoded.len();
            let mut blaster = Blaster::relaxed(self.monitor.clone(), encoded.clone());
            let roots = constraints.iter().copied().chain(objectives.iter().map(|o| o.term()));
            if !blaster.add(terms, roots) {
                break;
            }
            match blaster.best(constraints, objectives, self.budget.conflicts / BUDGET_PARTS) {
                Some(Ok(())) => {}
                Some(Err(core)) => {
                    reached("relaxation refutes");
                    return Narrowed::Empty(core);
                }
                None => break,
            }
            let best: Vec<i128> = objectives.iter().map(|o| blaster.value(o.term())).collect();
            // Left to itself, narrowing would run into the same trouble that made it give up.
            completer.lean_to(terms, blaster.values());
            let conflicts = COMPLETION_FACTOR * conflicts;
            let completed = completer.solve(terms, constraints, objectives, &best, conflicts);
            if matches!(completed, Narrowed::Solved(_) | Narrowed::Wrong) {
                reached("relaxation completed");
                return completed;
            }
            reached("relaxation refined");
            encoded.extend(completer.visited(terms));
        }
        Narrowed::Open
    }

    /// The last stage. The circuit is kept, so only terms that are new to it are built.
    fn bit_blast(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        objectives: &[Objective],
    ) -> Answer {
        if let Some(limit) = self.monitor.stopped() {
            return Answer::Unknown(limit);
        }
        reached("bit-blasting");
        let fresh = &self.asserted[self.blasted..];
        let roots = fresh.iter().chain(assumptions).copied();
        if !self.blaster.add(terms, roots.chain(objectives.iter().map(|o| o.term()))) {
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
