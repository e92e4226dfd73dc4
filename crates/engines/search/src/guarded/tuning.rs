//! The limits and budgets of the methods, each with its unit and its reason.
//!
//! None can make a verdict wrong: they trade time against goals left open and longer suites.
//! *Work* is roughly the number of conditions tested. Budgets count it, and not seconds, so that
//! the same model gives the same suite on any machine.

// Compiling

/// Bits. A wider number is an amount, whose exact value seldom matters to a plan.
pub const SMALL_BITS: u32 = 3;
/// Tuples of inputs for one command in one state. With 2^20 commands, a label still fits 32 bits.
pub const MAX_TUPLES: usize = 4096;
/// Tuples. An estimate, for budgets, of how many the boundaries of a command make at worst.
pub const BOUNDARY_TUPLES: usize = 200;
/// Words in the table of enabled commands: 2 MB, since it is quick only while it fits the cache.
pub const MAX_TABLE_WORDS: usize = 1 << 18;
/// Commands. With fewer, the table is as quick as a list for each place of a graph.
pub const PLACED_COMMANDS: usize = 64;
/// Commands that a graph may have which can start at any place.
pub const ROAMING_COMMANDS: usize = 8;
/// Comparisons, for each variable, that a later move will make and that suggest inputs to this
/// one. Each adds boundaries to try in every state.
pub const COMPARISONS_AHEAD: usize = 24;
/// Operands. A condition with so many is cached, since guards share those that quantifiers make.
pub const WIDE_CONDITION: usize = 8;
/// Inputs that are eliminated from one condition. Its size grows exponentially with them.
pub const ELIMINATED_INPUTS: usize = 3;
/// Values tried for each eliminated input: the base of that growth.
pub const ELIMINATION_CASES: usize = 6;
/// Conditions of `if` whose sides are taken one by one, which doubles the cases each time.
pub const CONDITION_SPLITS: usize = 3;
/// Parts of a sum whose conditions are still taken one by one. Longer ones come from quantifiers.
pub const SHORT_SUM: usize = 6;

// Random walks

/// Ends of walks that would occur twice, were the states within the budget. Fewer would leave the
/// estimate to chance.
pub const CENSUS_REPEATS: usize = 12;
/// Moves in a walk of the census. Short walks do not get far, and long ones drain into dead ends.
pub const CENSUS_LENGTHS: [usize; 3] = [12, 40, 150];
/// Moves in the one walk whose end has its mirror images counted.
pub const IMAGE_WALK: usize = 40;
/// Work for the walks that look for a dead end. Every `check` of a large, sound model spends it
/// all.
pub const DEAD_END_WORK: usize = 30_000_000;
/// Walks that share that work, since one may be caught in a part that has no dead end.
pub const DEAD_END_WALKS: usize = 8;
/// Times as often that a walk tries a command with inputs, which leads to many more states.
pub const INPUT_FAVOUR: u8 = 8;
/// Moves in a walk that goes on from a state that stood out.
pub const ROAMING_MOVES: usize = 24;
/// Moves from the start, past which no state stands out, since its runs would be too long to use.
pub const ROAMING_DEPTH: u32 = 500;
/// Work for each command that such walks go on for at least.
pub const ROAMING_WORK_PER_COMMAND: u64 = 1_000;
/// States among which a lap is sought. A life cycle of a few objects has far fewer, but for amounts.
pub const LAP_STATES: u32 = 2_000;
/// Numbers of one goal that are each pumped. A goal that reads more reads a sum over objects.
pub const PUMPED_NUMBERS: usize = 6;

// Planning

/// Terms that are rewritten to find which commands bring which comparisons nearer. After so many,
/// every command is taken to: wide sums over many objects would take gigabytes.
pub const REWRITTEN_TERMS: usize = 2_000_000;
/// Turns that helpful moves get each time that the estimate improves. Fast Downward's value.
pub const HELPFUL_BOOST: i64 = 1000;
/// Moves that it is taken to cost to bring a number one stride nearer. It often takes a whole life
/// cycle, and a search that counted one would never leave the end of the first.
pub const STRIDE_COST: i128 = 4;
/// Strides that a comparison is taken to be away from the start at least, so that each part of the
/// way counts as progress.
pub const FEWEST_STRIDES: i128 = 8;
/// Moves that it is taken to cost to bring about again a part of a goal that must be undone.
pub const REDOING_COST: u32 = 2;
/// The weights of the estimate in the searches for a shorter run.
pub const REPLANNING_WEIGHTS: [u32; 3] = [3, 2, 1];
/// Work for each of those searches, and for the states around each run. Together they take less
/// than a second.
pub const REPLANNING_WORK: u64 = 10_000_000;
pub const NEIGHBOURHOOD_WORK: u64 = 3_000_000;
/// Work for seeing what the links of a suite shut out, in a graph. A large one looks at only some.
pub const SHUTTING_WORK: u64 = 20_000_000;
/// Work for a breadth-first search to the next goal. It gives the shortest link, but only near
/// ones.
pub const NEAREST_WORK: u64 = 100_000;
/// States that a best-first search for one goal may rate: from the start, and from anywhere else,
/// where a failure only costs a new run.
pub const RATED_STATES: [u64; 2] = [2000, 200];
/// Failed searches from one state, after which the run's other goals are likely out of reach too.
pub const TRIES_PER_STATE: usize = 3;
/// Goals met between two passes that drop the finished commands, since a pass visits all of them.
pub const GOALS_PER_SWEEP: usize = 16;
/// Work for dropping needless moves, which is quadratic in a run's length.
pub const SHORTEN_WORK: u64 = 20_000_000;
/// Work for chaining a suite again in other orders. It keeps `generate` within seconds.
pub const POLISH_WORK: u64 = 30_000_000;
/// Rounds of that, for small suites, which would never use up the work.
pub const POLISH_ROUNDS: usize = 1500;

// Proof by views. Its work is the number of terms looked at.

/// Variables, with each object that one can hold. More take longer to describe than to search.
pub const VIEWED_CELLS: usize = 200_000;
/// Commands that are no mirror images of each other. With more, the work would run out anyway.
pub const VIEWED_COMMANDS: usize = 150;
/// Values of a status that still tell cases apart, and that are each counted.
pub const VIEWED_NAMES: i64 = 16;
/// Cases of one kind of view. Every command that changes it is tried on each.
pub const VIEW_CASES: usize = 200;
/// Work for finding all the cases: about a second. A usual model takes a fiftieth of it.
pub const VIEW_WORK: u64 = 50_000_000;
/// Work for ruling out one condition. A typical one takes a hundredth of it.
pub const EXCLUSION_WORK: u64 = 10_000_000;
/// Views that are asked about the state in which a command is taken.
pub const CONTEXT_VIEWS: usize = 8;
/// Sums and differences of two features that one view follows.
pub const RELATED_FEATURES: usize = 6;
/// Rounds in which a range may grow before it is given up. A bound that depends on a count grows
/// about once for each value of that.
pub const ROUNDS_OF_GROWTH: u32 = 8;
/// Rounds of narrowing. Ranges can shrink by one a round for as long as they last.
pub const NARROWING_ROUNDS: usize = 6;
/// Assumed sums that are combined to bound another. The work is exponential in this.
pub const COMBINED_SUMS: usize = 2;
/// Objects whose views are set against a condition, and the terms of it that are read to find them.
pub const SUBJECTS: usize = 4;
pub const SUBJECT_TERMS: usize = 40;

// Proof with the solver

/// One query of induction gets one of so many parts of the user's conflicts, or else this many.
pub const INDUCTION_PARTS: u64 = 50;
pub const INDUCTION_CONFLICTS: u64 = 1000;
/// Atoms whose pairs are followed. The table then takes 200 MB.
pub const PAIR_ATOMS: usize = 20_000;
/// Variables in such an atom. One with more changes with so many commands that it teaches nothing.
pub const PAIR_ATOM_VARIABLES: usize = 4;
/// Operations on words for the fixed point of pairs: a few seconds.
pub const PAIR_WORD_OPERATIONS: usize = 4_000_000_000;
/// Those that it takes to set two effects against each other that are not constant.
pub const PAIR_TEST_OPERATIONS: usize = 40;
/// Atoms whose pairs the solver is told. The clauses grow with the square of this.
pub const SOLVER_ATOMS: usize = 600;
/// Conflicts of the user's budget that pay for one query of Houdini or IC3, so that `--max-
/// conflicts` bounds how many there are too.
pub const CONFLICTS_PER_QUERY: u64 = 10;
/// Lemmas in a core that is still made minimal, which takes a query for each.
pub const SHRUNK_CORE: usize = 300;
/// Variables beyond a condition's that the guesses may read, in the order tried: narrow guesses
/// are cheap, and make the better reasons.
pub const GUESS_REACHES: [usize; 4] = [0, 1, 4, 12];
/// Random walks, of 8 to 128 moves, whose states weed out wrong guesses without the solver.
pub const SAMPLE_WALKS: usize = 32;
/// Commands, for each variable, that are read to find its neighbours. Further ones are mostly
/// instances of the same.
pub const GUESS_WRITERS: usize = 16;
/// Numbers whose bounds and orders are guessed. Each two of them give an atom.
pub const GUESS_NUMBERS: usize = 6;
/// Atoms in the guessed clauses. Each two of them are tested on every sample.
pub const GUESS_ATOMS: usize = 80;
/// Guesses for one run of Houdini, which may need a query to drop each.
pub const GUESSES: usize = 600;
/// Variables that IC3 follows. The rest may have any value in any step, which only weakens a
/// proof.
pub const IC3_VARIABLES: usize = 48;
/// Commands in its transition relation, all of which every query carries.
pub const IC3_COMMANDS: usize = 200;
/// Comparisons between variables that its lemmas may use. Each lengthens every cube.
pub const IC3_PREDICATES: usize = 16;
/// Queries for one goal, so that a hard one leaves most of the budget to the rest.
pub const IC3_QUERIES_PER_GOAL: usize = 4000;
/// Commands that an unrolled run chooses from. Each step holds a copy of each.
pub const UNROLL_COMMANDS: usize = 64;
/// Moves in an unrolled run. Planning finds longer ones sooner than the solver does.
pub const UNROLL_DEPTH: usize = 8;

// Reasons, which must fit in a line or two

/// Lemmas that are spelled out.
pub const SHOWN_LEMMAS: usize = 3;
/// Operands of one term that are spelled out.
pub const SHOWN_OPERANDS: usize = 6;
/// Bytes in a lemma that is still quoted.
pub const SHOWN_BYTES: usize = 90;
