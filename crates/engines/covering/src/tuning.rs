//! The numbers that trade time against the size of an array. None decides whether an answer is right.
//!
//! A unit of *work* is about one tuple's update, or one cell read by a check. Work is counted, never
//! timed, so that the rows are the same on any machine. Where a test build has a smaller capacity,
//! that is so that models whose rows can be listed outgrow it.

// Checks

/// Entries, of a byte each, in one check's table of results. A larger table would stay mostly
/// empty, and miss the processor's cache.
pub const MAX_TABLE: usize = if cfg!(test) { 1 << 8 } else { 1 << 16 };
/// Entries in all such tables: 64 MiB.
pub const MAX_TABLES: usize = 1 << 26;

// The oracle

/// Work that repair may take before the solver is asked. Repair that needs more is usually caught
/// in an exponential search, which the solver's learning avoids.
pub const ORACLE_REPAIR_WORK: u64 = 20_000;
/// Cells that a repair may change, in each round of its iterative deepening. One or two are nearly
/// always enough, and the last number bounds the recursion.
pub const REPAIR_DEPTHS: [usize; 3] = [1, 2, 64];
/// Picks in a question whose refusal by repair is cached. Longer questions seldom come twice.
pub const MAX_CACHED_PICKS: usize = 6;
/// Questions in the cache, which bounds it to a few hundred megabytes.
pub const MAX_CACHED: usize = if cfg!(test) { 200 } else { 1 << 21 };
/// Values of a cached row that weigh as much as a further question.
pub const VALUES_PER_ENTRY: usize = 32;

// The first array

/// Rows with room for a tuple that may refuse it before it gets a new row. Each refusal is a
/// question to the oracle.
pub const MAX_REFUSALS: usize = 48;

// Local search

/// Bytes that the index and the two searchers' arrays may take. A larger job keeps its first array.
pub const MAX_SEARCH_BYTES: usize = 1_200 << 20;
/// Work that repairing one row may take. A row that resists is passed over, so this is far less
/// than the oracle's.
pub const SEARCH_REPAIR_WORK: u64 = 3_000;
/// Rows that are tried when a tuple is forced in: those that lose least, and some at random so
/// that the same few are not tried forever.
pub const CHEAPEST_TRIES: usize = 8;
pub const RANDOM_TRIES: usize = 3;
/// Steps for which a changed cell is tabu, so that the next step does not just undo the change.
pub const TABU_TENURE: u64 = 3;
/// One step in so many is a random walk, which breaks the cycles that outlast the tabu.
pub const RANDOM_WALK_PERIOD: u32 = 1_000;

/// Work that may pass with no smaller array, for each tuple and within these bounds. They keep
/// normal effort to about a second, and give a tiny model enough steps to reach its optimum.
pub const STAGNATION_PER_TUPLE: f64 = 10_000.0;
pub const STAGNATION: (f64, f64) = (3e6, 7e7);
/// The whole search, in spells of stagnation, since later gains are rare.
pub const SPELLS: f64 = 2.5;
/// Further work for each tuple, which a large array needs just to shed its spare rows.
pub const SHEDDING_PER_TUPLE: f64 = 20.0;
/// The share of the whole search that may always pass with no gain, as large arrays gain slowly.
pub const LEAST_STAGNATION: f64 = 0.25;
/// Rounds in a spell, and the most work in one: the searcher that is behind soon joins the leader,
/// and a cancellation is soon seen.
pub const ROUNDS_PER_SPELL: f64 = 16.0;
pub const MAX_ROUND: f64 = 2e7;
/// The least work in a round for each tuple, since joining copies every tuple's count.
pub const LEAST_ROUND_PER_TUPLE: f64 = 4.0;
