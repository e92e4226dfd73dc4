//! The numbers that trade time and memory against a suite's size and a report's detail.

/// Fault lanes are many and small, so together they get the search effort of this many lanes.
pub const FAULT_LANES_EFFORT: f64 = 4.0;
/// The part of the progress shown that goes to the tests with no fault.
pub const VALID_LANE_SHARE: f64 = 0.8;
/// Further draws of the sub-models' arrays. They share one draw's effort, so the time only doubles.
pub const SUBMODEL_RETRIES: u64 = 24;
/// Rows past which a suite gains too little from a lucky draw.
pub const MAX_RETRIED_ROWS: usize = 2_000;
/// Tests that the solver tries to add a leftover goal to, before the goal gets one of its own.
pub const PACKING_TRIES: usize = 8;
/// Boundaries in one such test. The solver meets them all again for each that joins.
pub const MAX_PACKED_CONDITIONS: usize = 4;
/// A test is sought near another if that frees at most one variable in so many.
pub const NEARBY_PARTS: usize = 4;
/// Rules that read one variable, or variables of one rule, past which it belongs to no one part.
pub const MAX_LINKS: usize = 12;
/// Conflicts of such a search. There is another way if it fails.
pub const NEARBY_CONFLICTS: u64 = 1_000;

/// Requirements that a report lists. Nobody reads more, and each takes some hundred bytes.
pub const MAX_LISTED: usize = 20_000;
/// Parameters in a model that gets hints: a hint is a whole test, and should fit a line or two.
pub const MAX_HINTED_PARAMETERS: usize = 12;

/// Values in a suite. Printed as a table, each takes some 600 bytes.
pub const MAX_SUITE_CELLS: usize = 3_000_000;
/// Rows, and cells of two bytes, that `all-combinations` may list before it judges them.
pub const MAX_COMBINATIONS: usize = 1_000_000;
pub const MAX_COMBINATION_CELLS: usize = 50_000_000;
