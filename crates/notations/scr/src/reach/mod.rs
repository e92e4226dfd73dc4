//! Which steps a run can reach. A [`Reach`] holds what is known of the states, and a [`Prover`]
//! settles goals about one slice of the model with it.
//!
//! | The states are | A step is found by | It is ruled out by |
//! |---|---|---|
//! | any (`--any-state`) | one query | the same query |
//! | few enough to visit ([`explicit`]) | one query against a decision [`diagram`] of them | the same query |
//! | too many, with timers | [`navigate`], from an [`atlas`] of [`zones`] | lemmas that the zones give |
//! | too many even for those | [`steer`]ing inputs from known runs, setting [`timers`] and working back ([`regress`]); then [`bounded`] model checking | [`lemmas`] guessed from a random [`walk`] and proved by Houdini; then [`ic3`] |
//!
//! [`stages`] puts these in order, and [`reason`] words a proof. The interpreter replays every run
//! that is found before it is believed.
//!
//! Each of these uses only those before it: `tuning`, `run`, `explicit`, `diagram`, `zones`,
//! `scope`, `atlas`, `walk`, `lemmas`, `bounded`, `ic3`, `prover`, `navigate`, `steer`, `timers`,
//! `regress`, `stages`, `reason`.

mod atlas;
mod bounded;
mod diagram;
mod explicit;
mod ic3;
mod lemmas;
mod navigate;
mod prover;
mod reason;
mod regress;
mod run;
mod scope;
mod stages;
mod steer;
mod timers;
pub mod tuning;
mod walk;
mod zones;

use specwalk_core::Options;

use self::diagram::Diagram;
use self::explicit::Explicit;
pub use self::prover::Prover;
pub use self::run::{Packed, Search, Vector, ramp, ramp_by_jumps};
pub use self::scope::Reach;
use self::scope::Scope;
pub use self::walk::wait;
use crate::model::{Spec, State};

impl<'a> Reach<'a> {
    /// The states that runs from `start` reach.
    pub fn from(spec: &'a Spec, start: State, options: &'a Options) -> Self {
        Self::with(Explicit::search(spec, &start, options), spec, start, options)
    }

    /// As for a model whose states are too many to visit.
    #[cfg(test)]
    pub fn unvisited(spec: &'a Spec, options: &'a Options) -> Self {
        Self::with(None, spec, spec.initial.clone(), options)
    }

    fn with(
        explicit: Option<Explicit<'a>>,
        spec: &'a Spec,
        start: State,
        options: &'a Options,
    ) -> Self {
        let diagram = explicit.as_ref().and_then(Diagram::of);
        let mut reach = Self { start, explicit, ..Self::any_state(spec, options) };
        reach.scope = diagram.map_or_else(|| Scope::Within(lemmas::infer(&reach)), Scope::Exactly);
        reach
    }
}
