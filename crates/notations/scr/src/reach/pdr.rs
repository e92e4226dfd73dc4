//! Property-directed reachability (IC3): proves a goal unreachable, and gives the lemmas that do.
//!
//! Frame `k` holds in every state that `k` steps or fewer reach. A state that threatens the goal
//! is traced back until it is the start or cannot be entered; then a cube around it is blocked.

use indexmap::IndexSet;
use specwalk_logic::{Answer, Relation, Solver, Term};

use super::Reach;
use crate::cuts::Cuts;
use crate::expr::{Expr, Time, VarId};
use crate::goal::Goal;
use crate::slice::{Move, Slice};
use crate::spec::State;
use crate::unrolling::Unrolling;

const MAX_PREDICATES: usize = 24;

pub enum Proof {
    Unreachable(Vec<Expr>),
    /// From the start. The last move meets the goal.
    Run(Vec<Move>),
    Unknown,
}

pub struct Pdr<'a> {
    unrolling: Unrolling<'a>,
    pub solver: Solver,
    start: &'a [i64],
    cuts: &'a Cuts,
    /// The model's own comparisons between variables, which bounds alone could not express.
    predicates: Vec<Expr>,
    /// Frame `k`, from 1, blocks the cubes of `levels[k - 1..]`.
    levels: Vec<Level>,
    queries_left: usize,
}

struct Level {
    /// Assumed, it switches the level's clauses on.
    switch: Term,
    cubes: Vec<Cube>,
}

type Cube = Vec<Literal>;

#[derive(Clone, PartialEq)]
enum Literal {
    Bound(VarId, Relation, i64),
    Predicate(Expr),
}

impl Literal {
    fn expr(&self) -> Expr {
        match self {
            &Self::Bound(variable, relation, value) => Expr::bound(variable, relation, value),
            Self::Predicate(expr) => expr.clone(),
        }
    }
}

/// What a query found: a state and its move, or the assumptions that rule one out.
type Entry = Result<(State, Move), Vec<Term>>;

impl<'a> Pdr<'a> {
    pub fn new(reach: &'a Reach, slice: &'a Slice<'a>, cuts: &'a Cuts, lemmas: &[Expr]) -> Self {
        let (mut unrolling, mut solver) = (Unrolling::new(slice), reach.solver_with(100));
        lemmas.iter().for_each(|lemma| solver.assert(unrolling.lower(lemma, 0)));
        unrolling.rules(1).into_iter().for_each(|rule| solver.assert(rule));
        let spec = slice.spec;
        let rows =
            slice.variables.iter().filter_map(|&v| spec.table_of(v)).flat_map(|table| &table.rows);
        let relational = |part: &&Expr| {
            let reads: Vec<_> =
                if matches!(part, Expr::Compare(_)) { part.reads().collect() } else { Vec::new() };
            reads.iter().all(|read| read.1 == Time::New)
                && reads.iter().any(|read| *read != reads[0])
        };
        let parts = rows.flat_map(|row| row.guard.parts()).filter(relational).cloned();
        let predicates = parts.collect::<IndexSet<_>>().into_iter().take(MAX_PREDICATES).collect();
        Self {
            unrolling,
            solver,
            start: &reach.start,
            cuts,
            predicates,
            levels: Vec::new(),
            queries_left: 0,
        }
    }

    /// What is learnt for one goal serves the next.
    pub fn prove(&mut self, goal: &Goal, queries: usize) -> Proof {
        self.queries_left = queries;
        let shared = self.predicates.len();
        let comparisons = goal.parts.iter().flat_map(Expr::parts).filter(|part| {
            matches!(part, Expr::Compare(c) if c.numeric)
                && part.reads().all(|read| read.1 == Time::New)
        });
        self.predicates.extend(comparisons.take(MAX_PREDICATES).cloned());
        let proof = self.run(goal).unwrap_or(Proof::Unknown);
        self.predicates.truncate(shared);
        proof
    }

    fn run(&mut self, goal: &Goal) -> Option<Proof> {
        let wanted = goal.lower(&mut self.unrolling, 1);
        for frame in 0.. {
            while self.levels.len() <= frame {
                let switch =
                    self.unrolling.terms.declare(format!("frame {}", self.levels.len() + 1), 0, 1);
                self.levels
                    .push(Level { switch: self.unrolling.terms.var(switch), cubes: Vec::new() });
            }
            while let Ok(threat) = self.ask(frame, &wanted)? {
                if let Some(moves) = self.block(threat, frame)? {
                    return Some(Proof::Run(moves));
                }
            }
            for level in 1..=frame {
                self.push_forward(level)?;
                if self.levels[level - 1].cubes.is_empty() {
                    return Some(Proof::Unreachable(self.promote(level)));
                }
            }
        }
        None
    }

    /// Blocks a state in `frame`, or gives the moves from the start through it.
    fn block(&mut self, threat: (State, Move), frame: usize) -> Option<Option<Vec<Move>>> {
        let mut trail = vec![threat];
        while let Some((state, _)) = trail.last() {
            let slice = self.unrolling.slice;
            if slice.stored().all(|variable| state[variable] == self.start[variable]) {
                return Some(Some(trail.into_iter().rev().map(|(_, next)| next).collect()));
            }
            // Frame 0 holds only the start, so this is at least 1.
            let level = frame + 1 - trail.len();
            let cube = self.cube(state);
            match self.enter(&cube, level)? {
                Ok(before) => trail.push(before),
                Err(core) => {
                    let cube = self.generalize(cube, &core, level)?;
                    self.add(cube, level);
                    trail.pop();
                }
            }
        }
        Some(None)
    }

    /// The literals that are likeliest to generalise come first.
    fn cube(&self, state: &[i64]) -> Cube {
        let (slice, mut numbers) = (self.unrolling.slice, Vec::new());
        let mut cube = Vec::new();
        for variable in slice.stored() {
            let bound = |relation| Literal::Bound(variable, relation, state[variable]);
            match slice.spec.domain(variable).is_numeric() {
                true => numbers.extend([bound(Relation::AtLeast), bound(Relation::AtMost)]),
                false => cube.push(bound(Relation::Equal)),
            }
        }
        cube.extend(
            self.predicates.iter().map(|p| Literal::Predicate(p.literal(p.holds(state, state)))),
        );
        cube.extend(numbers);
        cube
    }

    fn generalize(&mut self, cube: Cube, core: &[Term], level: usize) -> Option<Cube> {
        let mut cube = self.within_core(cube, core);
        for literal in cube.clone().into_iter().rev() {
            let rest: Cube = cube.iter().filter(|&other| *other != literal).cloned().collect();
            if rest.len() < cube.len()
                && !self.has_start(&rest)
                && let Err(core) = self.enter(&rest, level)?
            {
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
        let Literal::Bound(variable, relation @ (Relation::AtLeast | Relation::AtMost), mut good) =
            cube[index]
        else {
            return Some(());
        };
        let (cuts, spec) = (self.cuts.at(variable), self.unrolling.slice.spec);
        let region = self.cuts.region(variable, good);
        let (mut ends, mut bad): (Vec<i64>, i64) = match relation {
            Relation::AtMost => (cuts[region..].to_vec(), spec.domain(variable).high),
            _ => (
                cuts[..region].iter().rev().map(|cut| cut + 1).collect(),
                spec.domain(variable).low,
            ),
        };
        let mut blocked = |value| {
            let mut wider = cube.clone();
            wider[index] = Literal::Bound(variable, relation, value);
            Some(!self.has_start(&wider) && self.enter(&wider, level)?.is_err())
        };
        while !ends.is_empty() {
            let middle = ends.len() / 2;
            if blocked(ends[middle])? {
                good = ends[middle];
                ends.drain(..=middle);
            } else {
                bad = ends[middle];
                ends.truncate(middle);
            }
        }
        // A stored number can have a limit that no comparison names.
        while spec.is_memory(variable) && good.abs_diff(bad) > 1 {
            let middle = good.midpoint(bad);
            *(if blocked(middle)? { &mut good } else { &mut bad }) = middle;
        }
        cube[index] = Literal::Bound(variable, relation, good);
        Some(())
    }

    /// The literals that a refutation used, and if need be one more to keep the start out.
    fn within_core(&mut self, cube: Cube, core: &[Term]) -> Cube {
        let (mut used, rest): (Cube, Cube) = cube
            .into_iter()
            .partition(|literal| core.contains(&self.unrolling.lower(&literal.expr(), 1)));
        if self.has_start(&used) {
            used.extend(
                rest.into_iter().find(|literal| !literal.expr().holds(self.start, self.start)),
            );
        }
        used
    }

    fn has_start(&self, cube: &Cube) -> bool {
        cube.iter().all(|literal| literal.expr().holds(self.start, self.start))
    }

    fn push_forward(&mut self, level: usize) -> Option<()> {
        for cube in self.levels[level - 1].cubes.clone() {
            if self.enter(&cube, level + 1)?.is_err() {
                self.levels[level - 1].cubes.retain(|other| *other != cube);
                self.add(cube, level + 1);
            }
        }
        Some(())
    }

    /// Two frames are equal, so the cubes above them are blocked for good.
    fn promote(&mut self, level: usize) -> Vec<Expr> {
        let cubes =
            self.levels[level..].iter_mut().flat_map(|level| std::mem::take(&mut level.cubes));
        let lemmas: Vec<Expr> = cubes.map(|cube| clause(&cube)).collect();
        lemmas.iter().for_each(|lemma| self.solver.assert(self.unrolling.lower(lemma, 0)));
        lemmas
    }

    fn add(&mut self, cube: Cube, level: usize) {
        let (outside, level) =
            (self.unrolling.lower(&clause(&cube), 0), &mut self.levels[level - 1]);
        self.solver.assert(self.unrolling.terms.implies(level.switch, outside));
        level.cubes.push(cube);
    }

    /// A step into `cube` from outside it, within the frame before `level`.
    fn enter(&mut self, cube: &Cube, level: usize) -> Option<Entry> {
        let mut wanted = vec![self.unrolling.lower(&clause(cube), 0)];
        wanted.extend(cube.iter().map(|literal| self.unrolling.lower(&literal.expr(), 1)));
        self.ask(level - 1, &wanted)
    }

    /// `None` when a budget runs out.
    fn ask(&mut self, frame: usize, wanted: &[Term]) -> Option<Entry> {
        self.queries_left = self.queries_left.checked_sub(1)?;
        let slice = self.unrolling.slice;
        let mut query: Vec<Term> = match frame {
            0 => slice.stored().map(|v| self.unrolling.fixed(v, 0, self.start[v])).collect(),
            _ => self.levels[frame - 1..].iter().map(|level| level.switch).collect(),
        };
        query.extend(wanted);
        match self.solver.solve(&self.unrolling.terms, &query) {
            Answer::Sat(found) => Some(Ok((
                self.unrolling.first_state(&found, self.start),
                self.unrolling.chosen(&found, 1),
            ))),
            Answer::Unsat(core) => Some(Err(core)),
            Answer::Unknown(_) => None,
        }
    }
}

fn clause(cube: &Cube) -> Expr {
    Expr::or(cube.iter().map(|literal| literal.expr().negated()))
}
