//! The solver's tuning constants. They decide which stage answers and how soon, never what is true.
//!
//! This crate's tests lower two of them, so that problems small enough for brute force pass them.

/// Values of one variable. Where none has so many, SAT is as quick as narrowing.
pub const WIDE_RANGE: u64 = 64;
/// Conflicts, after which narrowing hands a query over. What it can settle, it settles in few.
pub const NARROWING_CONFLICTS: u64 = 300;
/// Conflicts. An optimum that takes more to find directly is creeping, so descent takes over.
pub const DIRECT_CONFLICTS: u64 = 40;
/// An early stage gets at most one part in so many of its budget, which leaves most to the last.
pub const BUDGET_PARTS: u64 = 8;
/// Queries. Narrowing starts with this credit and earns one with each query that it settles, so a
/// few hard queries at the start do not rule it out.
pub const INITIAL_CREDIT: i64 = 16;
/// Queries of credit that narrowing loses by giving up, which wastes its whole budget.
pub const FAILURE_COST: i64 = 4;

/// Bounds narrowed with no decision. Ranges can shrink by one a round for as long as they last.
pub const MAX_PROPAGATIONS: usize = if cfg!(test) { 200 } else { 30_000 };
/// Learnt clauses about the same terms. So many mean that each rules out only a value or two.
pub const MAX_SIMILAR_CLAUSES: u32 = 32;
/// Conflicts, after which a query is taken to be creeping, and slack goes to all causes alike.
pub const EVEN_SLACK_CONFLICTS: u64 = 12;
/// Learnt clauses. Past this all are forgotten, since every later query pays to watch them.
pub const MAX_CLAUSES: usize = if cfg!(test) { 20 } else { 4000 };
/// Narrowings of one bound with no decision, after which it may be in an endless cycle.
pub const CYCLE_REPEATS: u32 = 4;
/// Rounds of a cycle that are analysed. One that divides shifts by a whole number only in several.
pub const CYCLE_ROUNDS: u32 = 4;

/// Relaxed circuits that are tried before the whole one. Each is built anew, and is larger.
pub const RELAXATIONS: usize = 20;
/// Times its usual conflicts that narrowing gets to complete a relaxed optimum, which is dear to lose.
pub const COMPLETION_FACTOR: u64 = 4;

/// Gates in one circuit: about a gigabyte of clauses.
pub const MAX_GATES: usize = 4_000_000;
/// Levels of if-then-else that a comparison with a constant is pushed through. Comparing the
/// branches propagates much better than comparing the selected bits.
pub const PUSH_DEPTH: usize = 12;
/// The same for a choice between sums that is compared with no constant. Each level doubles the adders.
pub const SPLIT_DEPTH: usize = 2;
/// Conflicts in which SAT decides in a fixed order: far quicker on easy problems, and at times far
/// slower on hard ones.
pub const ORDERED_CONFLICTS: u64 = 1000;
