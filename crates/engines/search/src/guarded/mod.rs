//! Methods for guarded commands over ranged variables: ways to reach a goal, to prove that it
//! cannot be reached, and to pass through many goals in few moves.
//!
//! Each method stands alone here. The crate `specwalk-transitions` decides which to try when.
//! A module uses only those above it in this table, and the constants in `tuning`:
//!
//! | Modules | For |
//! | --- | --- |
//! | `symmetry`, `program` | what a notation lowers its model and its requirements to |
//! | `rough`, `restrict` | plainer conditions and smaller programs, for search |
//! | `code`, `index`, `machine`, `walker` | running it quickly, on packed states |
//! | `census` | random walks |
//! | `relaxed`, `plan` | heuristic search for one goal |
//! | `roam` | random walks towards the extremes, for several |
//! | `pump` | one lap after another, for a goal that is very far |
//! | `chain`, `shorten`, `polish` | a short suite for many |
//! | `improve` | a short run for one |
//! | `unroll` | bounded model checking |
//! | `proof`, `words` | invariants that rule a goal out, and their text |

mod census;
mod chain;
mod code;
mod improve;
mod index;
mod machine;
mod plan;
mod polish;
mod program;
mod proof;
mod pump;
mod relaxed;
mod restrict;
mod roam;
mod rough;
mod shorten;
mod symmetry;
mod tuning;
mod unroll;
mod walker;
mod words;

pub use census::{has_more_states_than, random_dead_end};
pub use chain::Chain;
pub use improve::improve;
pub use machine::{InputValues, Machine};
pub use plan::{Objective, Planner};
pub use polish::polish;
pub use program::{Command, Goal, Move, Program, Sort, Way, Witness};
pub use proof::{Ic3Answer, Lemma, Prover, Views};
pub use pump::Pump;
pub use relaxed::Relaxed;
pub use roam::roam;
pub use rough::Memo;
pub use shorten::shorten;
pub use symmetry::{Atom, Symmetry, Twins};
pub use unroll::unroll;
pub use walker::Walker;
