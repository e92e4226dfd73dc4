//! The budgets of the stages, each with its unit and its reason. None can make a verdict wrong.
//!
//! *Work* is roughly the number of conditions tested.

/// States that are visited before anything cleverer is tried. Most models have no more, and so
/// many take less time than a person notices.
pub const NEAREST_STATES: usize = 50_000;
/// Work for looking through those for all the goals, at about the cost of visiting them.
pub const NEAREST_WORK: usize = 10_000_000;
/// Work for looking through states that are not all there are, once little else is left to try.
pub const LAST_SCAN_WORK: usize = 50 * NEAREST_WORK;
/// States. Looking through so few for every goal is cheaper than starting the prover.
pub const FEW_STATES: usize = 4096;
/// States. So many are visited in about a second.
pub const MODEST_STATES: usize = 400_000;
/// Variables. A condition that reads no more is cheap enough to give to the solver early.
pub const FEW_VARIABLES: usize = 12;

/// Goals that one stage unrolls, since each takes a new solver.
pub const UNROLLED_GOALS: usize = 100;
/// Ways of each. Further ones are mostly other instances of the same command.
pub const UNROLLED_WAYS: usize = 3;
/// Quick unrolling gets one of so many parts of the budget of conflicts: it is there for easy runs.
pub const QUICK_UNROLLING_PARTS: u64 = 100;

/// Work for the three best-first stages, for each state in the user's budget, shared among the
/// goals. Each comes before a dearer means, and costs about as much as that.
pub const BEST_FIRST_EFFORTS: [u64; 3] = [5, 50, 100];
/// States for the search that is reduced by symmetry, in which each state is dear.
pub const REDUCED_STATES: usize = 30_000;

/// States. Naming the conjuncts that clash takes a pass over the states for each conjunct.
pub const RESCANNED_STATES: usize = 200_000;
/// Terms in a condition that is still tested for a plain contradiction, for each reason.
pub const SMALL_CONDITION: usize = 100;
/// Moves. A longer run is no help as a hint.
pub const HINT_MOVES: usize = 12;
