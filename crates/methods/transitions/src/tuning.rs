//! The budgets of the stages, each with its unit and its reason. None can make a verdict wrong.
//!
//! *Work* is roughly the number of conditions tested.

/// States that are visited before anything cleverer is tried. Most models have no more, and so
/// many take less time than a person notices.
pub const NEAREST_STATES: usize = 50_000;
/// The same where each has very many moves.
pub const VERY_NEAREST_STATES: usize = 2_000;
/// Work for looking through those for all the goals, at about the cost of visiting them: without
/// inputs, and with them.
pub const NEAREST_WORK: [usize; 2] = [10_000_000, 1_500_000];
/// Work for looking through states that are not all there are, once little else is left to try.
pub const LAST_SCAN_WORK: usize = 500_000_000;
/// States. Looking through so few for every goal is cheaper than starting the prover.
pub const FEW_STATES: usize = 4096;
/// States. So many are visited in about a second.
pub const MODEST_STATES: usize = 400_000;
/// Goals. For more, one pass over the states' moves is cheaper than a look for each.
pub const FEW_GOALS: usize = 100;
/// Commands, and calculated assignments. The pairs of a program with no more take a fraction of a second.
pub const FEW_COMMANDS: usize = 2_500;
/// Variables. A condition that reads no more is cheap enough to give to the solver early.
pub const FEW_VARIABLES: usize = 12;

/// How far counts are told apart in the views: first, and then for what search has not met.
pub const VIEWED_COUNTS: [i128; 2] = [3, 20];
/// Work for setting goals against the views, for each stage: about half a second.
pub const EXCLUSION_WORK: u64 = 30_000_000;

/// Objects of each orbit in the small programs. The last is for one orbit at a time.
pub const FEW_OBJECTS: [u32; 4] = [1, 2, 4, 32];
/// Commands. A program with more is not small.
pub const SMALL_PROGRAM: usize = 600;
/// Objects that goals may name and still have them all in each small program.
pub const NAMED_OBJECTS: usize = 8;
/// States that a search for one goal may rate in a small program: first, and then for what no
/// proof has ruled out.
pub const SMALL_RATINGS: [u64; 2] = [2_000, 8_000];
/// Work for each of those ratings: for the walks, and at most for all the goals' searches.
pub const ROAMING_WORK: u64 = 500;
pub const SEARCH_WORK: u64 = 10_000;

/// Goals that one stage pumps for, since each takes a search of its own.
pub const PUMPED_GOALS: usize = 100;
/// Goals that one stage unrolls, since each takes a new solver.
pub const UNROLLED_GOALS: usize = 100;
/// Ways of each. Further ones are mostly other instances of the same command.
pub const UNROLLED_WAYS: usize = 3;
/// Quick unrolling gets one of so many parts of the budget of conflicts: it is there for easy runs.
pub const QUICK_UNROLLING_PARTS: u64 = 100;

/// Work for the three best-first stages, for each state in the user's budget, shared among the
/// goals. Each comes before a dearer means, and costs about as much as that.
pub const BEST_FIRST_EFFORTS: [u64; 3] = [5, 50, 100];
/// Times the user's budget that the states as near as a goal may be guessed at, for them to be
/// visited all the same. The guess is high, since states grow ever more slowly.
pub const GROWTH_MARGIN: f64 = 20.0;
/// States for the search that is reduced by symmetry, in which each state is dear.
pub const REDUCED_STATES: usize = 30_000;

/// States. Naming the conjuncts that clash takes a pass over the states for each conjunct.
pub const RESCANNED_STATES: usize = 200_000;
/// Terms in a condition that is still tested for a plain contradiction, for each reason.
pub const SMALL_CONDITION: usize = 100;
/// Moves. A longer run is no help as a hint.
pub const HINT_MOVES: usize = 12;
