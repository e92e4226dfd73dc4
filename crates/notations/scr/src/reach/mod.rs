//! Which steps a run can reach.
//!
//! A model with few states has them all visited, and handed to the solver as one formula. For
//! any other, runs are found by steering inputs ([`steer`]) and by bounded search ([`bounded`]),
//! and their absence is proved by lemmas: guessed beforehand ([`lemmas`]), or learnt for one goal
//! ([`pdr`]). Every run that is found is replayed by the interpreter before it is believed.

mod bounded;
mod diagram;
mod explicit;
mod explore;
mod lemmas;
mod pdr;
mod prover;
mod pursue;
mod reason;
mod run;
mod steer;

use specwalk_core::{Budget, Limit, Options};
use specwalk_logic::{Method, Solver};

use self::diagram::Diagram;
pub use self::explicit::Explicit;
pub use self::prover::Prover;
pub use self::run::{Run, ramp};
use crate::expr::{Expr, VarId};
use crate::slice::{Move, Slice};
use crate::spec::{Spec, State};

/// What is known of the states in which a step may start.
pub struct Reach<'a> {
    pub spec: &'a Spec,
    pub options: &'a Options,
    pub start: State,
    /// The states nearest to the start, or all of them.
    pub explicit: Option<Explicit<'a>>,
    /// Whether solvers write their queries down.
    recording: bool,
    scope: Scope,
}

enum Scope {
    /// Any state that the types and assumptions allow.
    Any,
    Exactly(Diagram),
    /// At most the states in which the lemmas about each variable hold.
    Within {
        lemmas: Vec<Vec<Expr>>,
    },
}

/// A step, and how to get there.
#[derive(Clone)]
pub struct Vector {
    /// Ends in the old state. It has no moves if any state may be assumed.
    pub run: Run,
    pub new: State,
    /// Whether it is proved that no step is more extreme, or for a shortest run, nearer.
    pub best: bool,
}

impl Vector {
    /// The inputs that its own step changes.
    pub fn last(&self, spec: &Spec) -> Move {
        spec.changed_inputs(&self.run.state, &self.new)
            .map(|input| (input, self.new[input]))
            .collect()
    }
}

/// A [`Vector`] as its differences from the start, since a large model has very many.
pub struct Packed {
    /// With no state.
    run: Run,
    old: Move,
    new: Move,
    pub best: bool,
}

impl Packed {
    pub fn new(vector: &Vector, start: &[i64]) -> Self {
        let difference = |from: &[i64], to: &[i64]| {
            let mut changes: Move =
                to.iter().copied().enumerate().filter(|&(v, to)| from[v] != to).collect();
            changes.shrink_to_fit();
            changes
        };
        let Vector { run, new, best } = vector;
        let (old, new) = (difference(start, &run.state), difference(&run.state, new));
        Self { run: run.ending_in(State::new()), old, new, best: *best }
    }

    pub fn unpack(&self, start: &[i64]) -> Vector {
        let changed = |from: &[i64], changes: &Move| {
            let mut state = from.to_vec();
            changes.iter().for_each(|&(variable, value)| state[variable] = value);
            state
        };
        let run = self.run.ending_in(changed(start, &self.old));
        Vector { new: changed(&run.state, &self.new), run, best: self.best }
    }
}

#[derive(Clone)]
pub enum Search<T = Vector> {
    Found(T),
    Impossible,
    Unknown(Limit),
}

impl<'a> Reach<'a> {
    pub fn any_state(spec: &'a Spec, options: &'a Options) -> Self {
        let start = spec.initial.clone();
        Self { spec, options, start, explicit: None, recording: false, scope: Scope::Any }
    }

    /// The states that runs from `start` reach.
    pub fn from(spec: &'a Spec, start: State, options: &'a Options) -> Self {
        let explicit = Explicit::search(spec, &start, options);
        let diagram = explicit.as_ref().and_then(Diagram::of);
        let mut reach = Self { start, explicit, ..Self::any_state(spec, options) };
        reach.scope = diagram
            .map(Scope::Exactly)
            .unwrap_or_else(|| Scope::Within { lemmas: lemmas::infer(&reach, spec.cuts()) });
        reach
    }

    pub fn recording(self, recording: bool) -> Self {
        Self { recording, ..self }
    }

    pub fn is_any_state(&self) -> bool {
        matches!(self.scope, Scope::Any)
    }

    /// Whether no run reaches `state`, as far as is known.
    pub fn excludes(&self, state: &[i64]) -> bool {
        match (&self.explicit, &self.scope) {
            (Some(explicit), _) if explicit.is_complete() => explicit.run_to(state).is_none(),
            (_, Scope::Within { lemmas, .. }) => {
                lemmas.iter().flatten().any(|l| !l.holds(state, state))
            }
            _ => false,
        }
    }

    /// What a prover needs in order to answer questions about `roots`.
    pub fn slice(&self, roots: Vec<VarId>) -> Slice<'a> {
        match self.scope {
            Scope::Exactly(_) => Slice::whole(self.spec),
            Scope::Any if self.is_small() => Slice::whole(self.spec),
            _ => Slice::around(self.spec, roots, &self.start),
        }
    }

    /// Whether a person might read a whole vector, so that its idle values are worth tidying.
    fn is_small(&self) -> bool {
        self.spec.variables.len() <= 32
    }

    fn solver(&self) -> Solver {
        self.solver_with(1)
    }

    /// A solver for one of many attempts, which gets a part of the conflict budget.
    fn solver_with(&self, parts: u64) -> Solver {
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
    fn effort(&self, by_default: usize) -> usize {
        let scaled = by_default as u128 * u128::from(self.options.budget.conflicts);
        (scaled / u128::from(Budget::default().conflicts)).min(1 << 40) as usize
    }

    pub fn limit(&self) -> Limit {
        self.options.monitor.stopped().unwrap_or_else(|| self.options.budget.conflicts_limit())
    }
}
