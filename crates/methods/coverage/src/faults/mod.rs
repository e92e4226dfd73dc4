//! The `faults` criterion: one requirement for each small, plausible fault of the model.
//!
//! A *mutant* is the model with one fault. A run *infects* it when their states come apart, and
//! *shows* the fault when they answer differently. A notation gives its [`Mutants`], and the work
//! goes in stages:
//!
//! | stage | does |
//! |---|---|
//! | `lockstep` | runs the model and its mutants side by side; only this can cover a fault |
//! | `shrink` | cuts a run to the steps that a fault needs |
//! | `focus` | walks beside one mutant, to infect it or to carry an infection to an answer |
//! | `hunt` | finds a run for each fault: random walks, then the notation's engine, which may prove that there is none, then walks on from each infection |
//! | `select` | makes few short tests of those runs |
//! | `criterion` | ties them to a suite and its report |

mod criterion;
mod focus;
mod hunt;
mod lockstep;
mod mutants;
mod select;
mod shrink;

pub(crate) use criterion::{Faults, Search};
pub use hunt::{Hunt, Seeker, Sought};
pub use mutants::{FAULTS, Fault, FaultId, Mutants, Stepped, Trial};
