//! Proofs that no reachable state meets a condition, without visiting the states.
//!
//! Each method adds `lemma`s to the `prover`: `pairs` of literals that exclude each other, the
//! `guess`es that Houdini confirms, and the clauses of `ic3`.

mod guess;
mod ic3;
mod lemma;
mod pairs;
mod prover;

pub use ic3::Ic3Answer;
pub use lemma::Lemma;
pub use prover::Prover;
