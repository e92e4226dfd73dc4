//! Bounded model checking: the solver looks for a few moves from a known state to a goal.

use specwalk_logic::{Answer, Solver};

use super::run::Search;
use super::scope::Reach;
use super::tuning::BOUNDED_SHARE;
use crate::goal::Goal;
use crate::slice::{Move, Slice};
use crate::unrolling::Unrolling;

pub struct Bounded<'a> {
    unrolling: Unrolling<'a>,
    pub solver: Solver,
}

impl<'a> Bounded<'a> {
    pub fn new(reach: &Reach, slice: &'a Slice<'a>) -> Self {
        Self { unrolling: Unrolling::new(slice), solver: reach.solver(BOUNDED_SHARE) }
    }

    /// Exactly `depth` moves, of which the last meets `goal`.
    pub fn search(&mut self, from: &[i64], goal: &Goal, depth: usize) -> Search<Vec<Move>> {
        let unrolling = &mut self.unrolling;
        while unrolling.length() < depth {
            unrolling.extend();
        }
        let slice = unrolling.slice;
        let mut query: Vec<_> = slice.stored().map(|v| unrolling.fixed(v, 0, from[v])).collect();
        query.extend((1..=depth).flat_map(|number| unrolling.rules(number)));
        query.extend(goal.lower(unrolling, depth));
        match self.solver.solve(&unrolling.terms, &query) {
            Answer::Sat(solution) => {
                Search::Found((1..=depth).map(|n| unrolling.chosen(&solution, n)).collect())
            }
            Answer::Unsat(_) => Search::Impossible,
            Answer::Unknown(limit) => Search::Unknown(limit),
        }
    }
}
