//! Descent: optimising by a series of plain queries, each of which asks for a better solution.
//!
//! Fixing objectives first is quickest where their ends can be had. Where one cannot, the search
//! may creep through the values of all the later ones before it learns so. Here the choices come
//! first, so that one refutation rules out a whole interval.

use super::trail::{Bound, View};
use super::{Narrowed, Narrower};
use crate::probe::reached;
use crate::{Objective, Term, Terms};

impl Narrower {
    /// As [`solve`](Self::solve). All of its queries share `conflicts`.
    pub fn descend(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        objectives: &[Objective],
        conflicts: u64,
    ) -> Narrowed {
        (self.greedy, self.conflicts) = (true, conflicts);
        let mut best = match self.solve_within(terms, constraints, objectives, &[]) {
            Narrowed::Solved(found) => found,
            other => return other,
        };
        let mut values = self.values(objectives);
        let mut pins: Vec<Bound> = Vec::new();
        for (index, &objective) in objectives.iter().enumerate() {
            let (view, (low, high)) = (View::of(objective.term()), terms.bounds(objective.term()));
            let mut ask = |bounds: &[Bound], values: &mut Vec<i128>| {
                let all = [&pins, bounds].concat();
                match self.solve_within(terms, constraints, objectives, &all) {
                    Narrowed::Solved(found) => {
                        (best, *values) = (found, self.values(objectives));
                        Ok(true)
                    }
                    Narrowed::Empty(_) => Ok(false),
                    failure => Err(failure),
                }
            };
            let (view, sign, mut floor) = match objective {
                Objective::Minimize(_) => (view, 1, low),
                Objective::Maximize(_) => (view.minus(), -1, -high),
                Objective::Prefer(_, value) => {
                    let exactly = view.exactly(value);
                    if values[index] != value
                        && let Err(failure) = ask(&exactly, &mut values)
                    {
                        return failure;
                    }
                    if values[index] == value {
                        pins.extend(exactly);
                    }
                    continue;
                }
            };
            // A greedy solution is often the best, which one step down shows. Halving in between
            // keeps the steps few where it is not.
            let mut halve = false;
            while floor < sign * values[index] {
                let below = sign * values[index] - 1;
                let limit = if halve { floor + (below - floor) / 2 } else { below };
                match ask(&[view.at_most(limit)], &mut values) {
                    Ok(true) => reached("descent improves"),
                    Ok(false) => floor = limit + 1,
                    Err(failure) => return failure,
                }
                halve = !halve;
            }
            pins.extend(view.exactly(floor));
        }
        reached("descent");
        Narrowed::Solved(best)
    }

    /// Those of the solution that was just found.
    fn values(&self, objectives: &[Objective]) -> Vec<i128> {
        objectives.iter().map(|objective| self.trail.range(objective.term()).0).collect()
    }
}
