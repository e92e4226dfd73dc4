//! What is known of the reachable states, and the budgets of the searches among them.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use specwalk_core::{Budget, Limit, Options};
use specwalk_logic::{Method, Solver};

use super::atlas::Cache;
use super::diagram::Diagram;
use super::explicit::Explicit;
use super::tuning::{Effort, SMALL_MODEL};
use crate::expr::{Expr, VarId};
use crate::model::{Spec, State};
use crate::slice::Slice;

/// What is known of the states in which a step may start.
pub struct Reach<'a> {
    pub spec: &'a Spec,
    pub options: &'a Options,
    pub start: State,
    /// The states nearest to the start, or all of them.
    pub explicit: Option<Explicit<'a>>,
    /// Whether solvers write their queries down.
    pub recording: bool,
    pub whole: Slice<'a>,
    /// Without the tables that no stored value depends on.
    pub(super) stored: Slice<'a>,
    pub(super) scope: Scope,
    pub(super) zones: Cache,
}

pub(super) enum Scope {
    /// Any state that the types and assumptions allow.
    Any,
    Exactly(Diagram),
    /// At most the states in which the lemmas about each variable hold.
    Within(Vec<Vec<Expr>>),
}

impl<'a> Reach<'a> {
    pub fn any_state(spec: &'a Spec, options: &'a Options) -> Self {
        let (start, whole, zones) = (spec.initial.clone(), Slice::whole(spec), Cache::new(spec));
        Self {
            spec,
            options,
            start,
            explicit: None,
            recording: false,
            whole,
            stored: Slice::around(spec, spec.stored(), &spec.initial),
            scope: Scope::Any,
            zones,
        }
    }

    pub fn is_any_state(&self) -> bool {
        matches!(self.scope, Scope::Any)
    }

    /// Whether no run reaches `state`, as far as is known.
    pub fn excludes(&self, state: &[i64]) -> bool {
        match (&self.explicit, &self.scope) {
            (Some(explicit), _) if explicit.is_complete() => explicit.run_to(state).is_none(),
            (_, Scope::Within(lemmas)) => {
                lemmas.iter().flatten().any(|l| !l.holds(state, state))
                    || self.is_off_the_atlas(state)
            }
            _ => false,
        }
    }

    /// What a prover needs in order to answer questions about `roots`.
    pub fn slice(&self, roots: Vec<VarId>) -> Slice<'a> {
        match self.scope {
            Scope::Exactly(_) => self.whole.clone(),
            Scope::Any if self.is_small() => self.whole.clone(),
            _ => Slice::around(self.spec, roots, &self.start),
        }
    }

    /// Whether a person might read a whole vector, so that its idle values are worth tidying.
    pub fn is_small(&self) -> bool {
        // By the seed, the random tests send models small enough for brute force the other way too.
        self.spec.variables.len() <= SMALL_MODEL && !(cfg!(test) && self.options.seed == 1)
    }

    /// A solver whose queries each get one of so many `parts` of the conflict budget.
    pub(super) fn solver(&self, parts: u64) -> Solver {
        let budget =
            Budget { conflicts: self.options.budget.conflicts / parts, ..self.options.budget };
        let method = if parts == 1 || self.is_small() {
            Method::NarrowingFirst
        } else {
            Method::NarrowingOnly
        };
        let solver = Solver::new(&Options { budget, ..self.options.clone() }).using(method);
        if self.recording { solver.recording() } else { solver }
    }

    /// An amount of searching that the default conflict budget allows, scaled to the user's.
    pub fn effort(&self, by_default: usize) -> usize {
        let scaled = by_default as u128 * u128::from(self.options.budget.conflicts);
        (scaled / u128::from(Budget::default().conflicts)).min(1 << 40) as usize
    }

    pub(super) fn effort_for(&self, size: usize, (work, least, most): Effort) -> usize {
        self.effort((work / size).clamp(least, most))
    }

    /// Does a job about each table, in parallel, and reports the progress in that `unit`.
    pub fn each_table<J: Sync, T: Send>(
        &self,
        unit: &str,
        jobs: &[J],
        work: impl Fn(&J) -> T + Sync,
    ) -> Vec<T> {
        let done = Mutex::new(0);
        let count = |_: &T| {
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            self.options.monitor.progress(unit, *done, Some(jobs.len() as u64));
        };
        jobs.par_iter().with_max_len(1).map(&work).inspect(count).collect()
    }

    pub fn is_stopped(&self) -> bool {
        self.options.monitor.stopped().is_some()
    }

    pub fn limit(&self) -> Limit {
        self.options.monitor.stopped().unwrap_or_else(|| self.options.budget.conflicts_limit())
    }
}
