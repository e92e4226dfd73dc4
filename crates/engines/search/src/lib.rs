//! The search engine: state graphs, paths and tours. It knows no notation's syntax.
//!
//! [`Search`] visits the states of any [`System`] breadth first, and [`tour`] covers a graph's
//! edges in the fewest steps. [`guarded`] builds on both, for models that are guarded commands.

mod chunk;
mod flow;
pub mod guarded;
mod packing;
mod space;
mod store;
mod system;
mod tour;

pub use packing::{Field, Packing};
pub use space::{Edge, Ending, Search, Space};
pub use system::{StateId, Successors, System};
pub use tour::{Tour, split, tour, tour_in_few_runs, vertex_tour};
