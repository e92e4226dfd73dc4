//! What the notations that are transition systems share: contracts and GraphWalker.
//!
//! A notation lowers its model to a [`Program`](specwalk_search::guarded::Program) of guarded
//! commands, and each thing that it wants to know to a [`Goal`](specwalk_search::guarded::Goal).
//! The [`Engine`] *settles* a goal: it finds a run that meets it, or proves that there is none.
//!
//! Read in this order: `engine` holds what is known, `stages` are the means of learning more, and
//! [`ladder`] says which to try when. On those stand `suite`, `explain` and `questions`.

mod engine;
mod explain;
pub mod ladder;
mod questions;
mod stages;
mod suite;
mod tuning;

pub use engine::{Engine, Reach};
pub use explain::Conjunct;
pub use questions::{Lowering, check_fault, check_invariant, check_reached, path};
pub use suite::Suite;
