//! IC3 (Bradley): proves a goal unreachable, and gives the lemmas that do.
//!
//! Frame `k` holds in every state that `k` steps or fewer reach. A bad state, from which a step
//! meets the goal, is traced back until it is the start or has no predecessor; then it is
//! generalised to a cube, which is blocked. Blocked cubes are propagated to later frames, and two
//! equal frames are an inductive invariant.

use rustc_hash::FxHashMap;

use crate::probe::reached;
use crate::{Answer, Assignment, Relation, Solver, Term, Terms, Var};

/// A part of the state.
pub struct Register {
    pub old: Var,
    pub new: Term,
    pub start: i64,
    pub scale: Scale,
}

/// Which sets of a register's values a lemma may speak of.
pub enum Scale {
    /// One value at a time.
    Names,
    /// Intervals that end at these values, which ascend, or just above them.
    Cuts(Vec<i64>),
    /// Any intervals, but those first.
    Numbers(Vec<i64>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Literal {
    /// A register, by its position, is so related to a value.
    Bound(usize, Relation, i64),
    /// One that [`Ic3::predicate`] numbered has this truth.
    Predicate(usize, bool),
}

/// The states in which all of its literals hold.
pub type Cube = Vec<Literal>;

pub enum Proof {
    /// No reachable state is in any of these, and that rules the goal out.
    Unreachable(Vec<Cube>),
    /// A solution for each step from the start. The last meets the goal.
    Run(Vec<Assignment>),
    Unknown,
}

pub struct Ic3 {
    pub solver: Solver,
    registers: Vec<Register>,
    /// Each in the old state and in the new, and whether it holds at the start.
    predicates: Vec<([Term; 2], bool)>,
    /// Frame `k`, from 1, blocks the cubes of `levels[k - 1..]`.
    levels: Vec<Level>,
}

struct Level {
    /// Assumed, it switches the level's clauses on.
    activation: Term,
    cubes: Vec<Cube>,
}

/// The work on one goal. Its methods give `None` when a budget runs out.
struct Attempt<'a> {
    ic3: &'a mut Ic3,
    terms: &'a mut Terms,
    predicates: &'a [usize],
    queries: &'a mut usize,
}

/// What a query found: a state and its step, or the assumptions that rule one out.
type Found = Result<Assignment, Vec<Term>>;

const OLD: usize = 0;
const NEW: usize = 1;

impl Ic3 {
    /// `solver` has asserted what makes a step possible. A goal is a step too, so if it is about a
    /// state alone, every state must have some step.
    pub fn new(solver: Solver, registers: Vec<Register>) -> Self {
        Self { solver, registers, predicates: Vec::new(), levels: Vec::new() }
    }

    /// Numbers a condition that bounds alone could not express. `old` reads only registers.
    pub fn predicate(&mut self, terms: &Terms, old: Term, new: Term) -> usize {
        let start: FxHashMap<Var, i64> = self.registers.iter().map(|r| (r.old, r.start)).collect();
        self.predicates.push(([old, new], terms.eval(old, |var| start[&var]) != 0));
        self.predicates.len() - 1
    }

    /// Whether a step from a reachable state meets all of `goal`. It uses up `queries`, and what
    /// is learnt for one goal serves the next.
    pub fn prove(
        &mut self,
        terms: &mut Terms,
        goal: &[Term],
        predicates: &[usize],
        queries: &mut usize,
    ) -> Proof {
        Attempt { ic3: self, terms, predicates, queries }.run(goal).unwrap_or(Proof::Unknown)
    }

    /// Holds in the old states outside `cube`.
    pub fn clause(&self, terms: &mut Terms, cube: &Cube) -> Term {
        let inside: Vec<Term> = cube.iter().map(|&l| self.term(terms, l, OLD)).collect();
        let outside: Vec<Term> = inside.into_iter().map(|term| terms.not(term)).collect();
        terms.or(outside)
    }

    fn term(&self, terms: &mut Terms, literal: Literal, time: usize) -> Term {
        match literal {
            Literal::Bound(index, relation, value) => {
                let Register { old, new, .. } = self.registers[index];
                let (register, value) = ([terms.var(old), new][time], terms.constant(value));
                relation.term(terms, register, value)
            }
            Literal::Predicate(index, truth) => {
                terms.literal(self.predicates[index].0[time], truth)
            }
        }
    }

    fn has_start(&self, cube: &[Literal]) -> bool {
        cube.iter().all(|&literal| match literal {
            Literal::Bound(index, relation, value) => {
                relation.holds(self.registers[index].start.into(), value.into())
            }
            Literal::Predicate(index, truth) => self.predicates[index].1 == truth,
        })
    }
}

impl Attempt<'_> {
    fn run(&mut self, goal: &[Term]) -> Option<Proof> {
        for frame in 0.. {
            while self.ic3.levels.len() <= frame {
                let activation =
                    self.terms.declare(format!("frame {}", self.ic3.levels.len() + 1), 0, 1);
                self.ic3
                    .levels
                    .push(Level { activation: self.terms.var(activation), cubes: Vec::new() });
            }
            while let Ok(bad_state) = self.ask(frame, goal)? {
                if let Some(steps) = self.block(bad_state, frame)? {
                    return Some(Proof::Run(steps));
                }
            }
            for level in 1..=frame {
                self.propagate(level)?;
                if self.ic3.levels[level - 1].cubes.is_empty() {
                    return Some(Proof::Unreachable(self.promote(level)));
                }
            }
        }
        None
    }

    /// Blocks a state in `frame`, or gives the steps from the start through it.
    fn block(&mut self, bad_state: Assignment, frame: usize) -> Option<Option<Vec<Assignment>>> {
        let mut obligations = vec![bad_state];
        while let Some(step) = obligations.last() {
            let cube = self.cube(step);
            if self.ic3.has_start(&cube) {
                obligations.reverse();
                return Some(Some(obligations));
            }
            // Frame 0 holds only the start, so this is at least 1.
            let level = frame + 1 - obligations.len();
            match self.predecessor(&cube, level)? {
                Ok(before) => obligations.push(before),
                Err(core) => {
                    let cube = self.generalize(cube, &core, level)?;
                    self.add(cube, level);
                    obligations.pop();
                }
            }
        }
        Some(None)
    }

    /// Just the old state of `step`. The literals that are likeliest to generalise come first.
    fn cube(&self, step: &Assignment) -> Cube {
        let (mut cube, mut numbers) = (Vec::new(), Vec::new());
        for (index, register) in self.ic3.registers.iter().enumerate() {
            let bound = |relation| Literal::Bound(index, relation, step.value(register.old));
            match register.scale {
                Scale::Names => cube.push(bound(Relation::Equal)),
                _ => numbers.extend([bound(Relation::AtLeast), bound(Relation::AtMost)]),
            }
        }
        let old: Vec<Term> =
            self.predicates.iter().map(|&p| self.ic3.predicates[p].0[OLD]).collect();
        let truths = self.predicates.iter().zip(step.eval_all(self.terms, &old));
        cube.extend(truths.map(|(&index, truth)| Literal::Predicate(index, truth != 0)));
        cube.extend(numbers);
        cube
    }

    /// Makes a blocked cube as large as it can: drops literals, and then widens those left.
    fn generalize(&mut self, cube: Cube, core: &[Term], level: usize) -> Option<Cube> {
        let mut cube = self.within_core(cube, core);
        for literal in cube.clone().into_iter().rev() {
            let rest: Cube = cube.iter().copied().filter(|&other| other != literal).collect();
            if rest.len() < cube.len()
                && !self.ic3.has_start(&rest)
                && let Err(core) = self.predecessor(&rest, level)?
            {
                reached("literal dropped");
                cube = self.within_core(rest, &core);
            }
        }
        for index in 0..cube.len() {
            self.widen(&mut cube, index, level)?;
        }
        Some(cube)
    }

    /// Moves a bound outward while the cube stays blocked: from cut to cut, and then by halving.
    fn widen(&mut self, cube: &mut Cube, index: usize, level: usize) -> Option<()> {
        let Literal::Bound(register, relation, mut good) = cube[index] else { return Some(()) };
        let Register { old, scale, .. } = &self.ic3.registers[register];
        let (Scale::Cuts(cuts) | Scale::Numbers(cuts)) = scale else { return Some(()) };
        let (halve, variable) = (matches!(scale, Scale::Numbers(_)), self.terms.variable(*old));
        let (below, above) = cuts.split_at(cuts.partition_point(|&cut| cut < good));
        let (mut ends, mut bad): (Vec<i64>, i64) = match relation {
            Relation::AtMost => (above.to_vec(), variable.high),
            _ => (below.iter().rev().map(|cut| cut + 1).collect(), variable.low),
        };
        let mut blocked = |value| {
            let mut wider = cube.clone();
            wider[index] = Literal::Bound(register, relation, value);
            Some(!self.ic3.has_start(&wider) && self.predecessor(&wider, level)?.is_err())
        };
        while !ends.is_empty() {
            let middle = ends.len() / 2;
            if blocked(ends[middle])? {
                reached("widened to a cut");
                good = ends[middle];
                ends.drain(..=middle);
            } else {
                bad = ends[middle];
                ends.truncate(middle);
            }
        }
        while halve && good.abs_diff(bad) > 1 {
            reached("widened by halving");
            let middle = good.midpoint(bad);
            *(if blocked(middle)? { &mut good } else { &mut bad }) = middle;
        }
        cube[index] = Literal::Bound(register, relation, good);
        Some(())
    }

    /// The literals that a refutation used, and if need be one more to keep the start out.
    fn within_core(&mut self, cube: Cube, core: &[Term]) -> Cube {
        let (mut used, rest): (Cube, Cube) =
            cube.into_iter().partition(|&l| core.contains(&self.ic3.term(self.terms, l, NEW)));
        if self.ic3.has_start(&used) {
            reached("start kept out");
            used.extend(rest.into_iter().find(|&literal| !self.ic3.has_start(&[literal])));
        }
        used
    }

    /// Moves each cube that the next frame blocks too up to that.
    fn propagate(&mut self, level: usize) -> Option<()> {
        for cube in self.ic3.levels[level - 1].cubes.clone() {
            if self.predecessor(&cube, level + 1)?.is_err() {
                reached("cube pushed");
                self.ic3.levels[level - 1].cubes.retain(|other| *other != cube);
                self.add(cube, level + 1);
            }
        }
        Some(())
    }

    /// Two frames are equal, so the cubes above them are blocked for good.
    fn promote(&mut self, level: usize) -> Vec<Cube> {
        let above = self.ic3.levels[level..].iter_mut();
        let cubes: Vec<Cube> = above.flat_map(|level| std::mem::take(&mut level.cubes)).collect();
        for cube in &cubes {
            let outside = self.ic3.clause(self.terms, cube);
            self.ic3.solver.assert(outside);
        }
        cubes
    }

    fn add(&mut self, cube: Cube, level: usize) {
        let outside = self.ic3.clause(self.terms, &cube);
        let level = &mut self.ic3.levels[level - 1];
        self.ic3.solver.assert(self.terms.implies(level.activation, outside));
        level.cubes.push(cube);
    }

    /// A step into `cube` from outside it, within the frame before `level`.
    fn predecessor(&mut self, cube: &Cube, level: usize) -> Option<Found> {
        let mut conditions = vec![self.ic3.clause(self.terms, cube)];
        conditions.extend(cube.iter().map(|&literal| self.ic3.term(self.terms, literal, NEW)));
        self.ask(level - 1, &conditions)
    }

    /// A step from a state of `frame` that meets `conditions`.
    fn ask(&mut self, frame: usize, conditions: &[Term]) -> Option<Found> {
        *self.queries = self.queries.checked_sub(1)?;
        let (ic3, terms) = (&mut *self.ic3, &mut *self.terms);
        let at_start = |(index, register): (usize, &Register)| {
            ic3.term(terms, Literal::Bound(index, Relation::Equal, register.start), OLD)
        };
        let mut query: Vec<Term> = match frame {
            0 => ic3.registers.iter().enumerate().map(at_start).collect(),
            _ => ic3.levels[frame - 1..].iter().map(|level| level.activation).collect(),
        };
        query.extend(conditions);
        match ic3.solver.solve(terms, &query) {
            Answer::Sat(mut found) => {
                for Register { old, start, .. } in &ic3.registers {
                    found.set(*old, found.get(*old).unwrap_or(*start).into());
                }
                Some(Ok(found))
            }
            Answer::Unsat(core) => Some(Err(core)),
            Answer::Unknown(_) => None,
        }
    }
}
