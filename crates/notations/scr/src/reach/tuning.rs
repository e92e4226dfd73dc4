//! The tuning constants of [`reach`](super). They decide how much is settled and how soon, never
//! what is true. Those marked *scaled* grow with `--max-conflicts`.

/// An amount of search that shrinks as a slice grows: some work divided by the slice's size, and
/// then the least and the most that this may come to. It is scaled.
pub type Effort = (usize, usize, usize);

/// Variables. A person might read the whole vector of so small a model, so its idle values are
/// tidied, and it can afford the dearer ways of searching.
pub const SMALL_MODEL: usize = 32;
/// Pairs of rows in a table. More overlaps would bury the reader, and have the same causes.
pub const MAX_OVERLAPS: usize = 200;

/// Parts of expressions that the explicit search may evaluate for each state of its budget.
pub const WORK_PER_STATE: usize = 200;
/// Parts of expressions that it may always evaluate, so that a small budget is taken at its word.
pub const MIN_WORK: usize = 1 << 26;
/// Steps from one state. With more, the solver is quicker than listing them.
pub const MAX_FAN_OUT: usize = 1 << 14;
/// Edges of the decision diagram, which every query pays for. This crate's tests lower it, so that
/// models small enough for brute force pass it.
pub const MAX_EDGES: usize = if cfg!(test) { 20 } else { 50_000 };

/// Stored variables of a slice that has zones. A zone has a bound for each two.
pub const MAX_AXES: usize = 24;
/// Tables of such a slice, through which a path may nest.
pub const MAX_ZONE_TABLES: usize = 64;
/// Paths that the search through one slice's zones may follow. Scaled.
pub const ZONE_PATHS: usize = 100_000;
/// Zones that it may find. Scaled.
pub const ZONES: usize = 10_000;
/// The product of the zones of a slice's parts, past which the whole is not searched. Scaled. This
/// crate's tests lower it.
pub const MAX_JOINT_ZONES: usize = if cfg!(test) { 2 } else { 600 };
/// Times that the solver's answer to one goal is ruled out by the zones, and it is asked again.
pub const ZONE_LEMMAS: usize = 300;

/// Steps of a random walk, by the parts of the slice's tables that each step evaluates.
pub const WALK_STEPS: Effort = (40_000_000, 1000, 200_000);
/// Moves from one kept state before another is picked, so that the walk stays near what is new.
pub const WALK_LEG: usize = 6;
/// Steps of one ramp in a walk, so that a slow input does not use the walk up. Scaled.
pub const WALK_RAMP_STEPS: usize = 5000;
/// Runs that a walk keeps. Steering may have to try each.
pub const MAX_KEPT_RUNS: usize = 1500;
/// Variables that are watched beside one with memory. Each adds guesses about the pair.
pub const NEIGHBOURS: usize = 10;
/// Moves that show nothing new, after which a walk for lemmas ends. A wrong guess is soon dropped.
pub const LEMMA_PATIENCE: usize = 400;
/// The same for steering, which loses goals by each state that the walk misses.
pub const STEERING_PATIENCE: usize = 1000;
/// Guesses about one variable. Houdini may need a query for each.
pub const MAX_GUESSES: usize = 400;

/// A query of Houdini gets one part in so many of the conflict budget, since there are many.
pub const LEMMA_SHARE: u64 = 20;
/// The same for IC3, which asks more and easier questions.
pub const IC3_SHARE: u64 = 100;
/// The same for bounded model checking, whose hard queries IC3 answers sooner.
pub const BOUNDED_SHARE: u64 = 200;

/// Queries of one attempt to steer, detours included. Scaled.
pub const STEERING_QUERIES: usize = 100;
/// Attempts to work back from a goal, after steering has failed in a large model. Scaled.
pub const REGRESSIONS: usize = 8;
/// Queries of each. Scaled.
pub const REGRESSION_QUERIES: usize = 200;
/// Levels of detours: a chain of modes that must change before the goal's can.
pub const MAX_DETOURS: usize = 6;
/// Variables in the way, past which a large model makes no detour: one at random would not help.
/// This crate's tests lower it.
pub const MAX_BLAMED: usize = if cfg!(test) { 0 } else { 4 };
/// Times that the inputs are moved into place for one goal, since each may disturb history. Scaled.
pub const MAX_DRIVES: usize = 8;
/// Steps that a test lists one by one. A longer test is of little use. Scaled.
pub const RAMP_STEPS: usize = 20_000;
/// Steps of a wait or a ramp, which a test lists as one, but the system must still make.
pub const MAX_WAIT: usize = 1_000_000;
/// Steps of one ramp or wait that are made one by one, since they cannot be jumped over.
pub const MAX_STEPPED: usize = 100_000;
/// Queries of one attempt to set timers. Scaled.
pub const TIMER_QUERIES: usize = 200;
/// Times that the old state for one step is chosen anew, since setting one variable may move others.
pub const TIMER_ROUNDS: usize = 12;
/// Steps to a counter's threshold, past which jumping is quicker than visiting the states.
pub const LONG_COUNT: u64 = 200;

/// Steps that bounded model checking looks ahead, by the terms of one step.
pub const BOUNDED_DEPTH: Effort = (24_000, 4, 12);
/// Queries of IC3 for one goal, by the terms of one step.
pub const IC3_QUERIES: Effort = (400_000, 100, 4000);
/// Comparisons, of the model and of the goal, that lemmas may speak of. Each lengthens every cube.
pub const MAX_PREDICATES: usize = 24;
/// Extremes that are proved unreachable, one after another, before the best one reached will do.
pub const REFINEMENTS: usize = 6;
/// IC3 gets one part in so many of its queries for an extreme, since the goal has a vector by then.
pub const REFINEMENT_SHARE: usize = 4;

/// Moves. Dropping moves from a run takes quadratic time, so a longer one is left as it is.
pub const MAX_SHORTENED: usize = 3000;
/// Steps up to which a shorter run is ruled out, by the terms of one step.
pub const SHORTEST_DEPTH: Effort = (100_000, 6, 32);
/// Runs whose replay in the whole model is remembered. The next usually extends a recent one.
pub const MAX_REPLAYED: usize = 32;
