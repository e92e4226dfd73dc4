//! specwalk turns a model of what software should do into a small test suite that covers it, and
//! proves what cannot be covered.
//!
//! [`Spec`] is the way in. The command line and the workbench call nothing else.

mod notations;
mod render;
mod simulation;
mod spec;

pub use notations::{notation_for, notation_named, notations};
pub use render::common_formats;
pub use simulation::{Simulation, typed_value};
pub use spec::Spec;
pub use specwalk_core::*;
pub use specwalk_report as report;
pub use specwalk_tree::pict;
