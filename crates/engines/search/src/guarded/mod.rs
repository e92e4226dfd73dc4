//! Guarded commands over ranged variables: which goals can be reached, and a short way through them.
//!
//! A notation lowers its model to a [`Program`] and its requirements to [`Goal`]s. The [`Engine`]
//! visits every state where that is cheap. Where it is not, it plans its way to each goal and
//! proves the rest impossible by induction.

mod census;
mod chain;
mod code;
mod engine;
mod explain;
mod machine;
mod plan;
mod program;
mod proof;
mod relaxed;
mod shorten;
mod suite;
mod symmetry;
mod unroll;
mod words;

use engine::Witness;

pub use engine::{Engine, Reach};
pub use explain::Need;
pub use program::{Command, Goal, Move, Program, Sort, Way};
pub use suite::{Aim, Suite};
pub use symmetry::{Atom, Symmetry};
