//! A slice as a system for the logic engine's IC3, and that engine's answers in the model's terms.

use indexmap::IndexSet;
use specwalk_logic::ic3::{self, Cube, Ic3, Literal, Register, Scale};

use super::scope::Reach;
use super::tuning::{IC3_SHARE, MAX_PREDICATES};
use crate::expr::{Expr, Time};
use crate::goal::Goal;
use crate::slice::{Move, Slice};
use crate::unrolling::Unrolling;

pub enum Proof {
    Unreachable(Vec<Expr>),
    /// From the start. The last move meets the goal.
    Run(Vec<Move>),
    Unknown,
}

pub struct SliceIc3<'a> {
    unrolling: Unrolling<'a>,
    pub ic3: Ic3,
    /// In the order of their numbers in `ic3`.
    predicates: IndexSet<Expr>,
    /// The model's own comparisons between variables.
    relational: Vec<Expr>,
}

impl<'a> SliceIc3<'a> {
    pub fn new(reach: &Reach, slice: &'a Slice<'a>, lemmas: &[Expr]) -> Self {
        let (mut unrolling, mut solver) = (Unrolling::new(slice), reach.solver(IC3_SHARE));
        lemmas.iter().for_each(|lemma| solver.assert(unrolling.lower(lemma, 0)));
        unrolling.rules(1).into_iter().for_each(|rule| solver.assert(rule));
        let spec = slice.spec;
        let register = |&(variable, old)| {
            let cuts = spec.cuts(variable).to_vec();
            let scale = match (spec.domain(variable).is_numeric(), spec.is_memory(variable)) {
                (false, _) => Scale::Names,
                (true, false) => Scale::Cuts(cuts),
                // A stored number can have a limit that no comparison names.
                (true, true) => Scale::Numbers(cuts),
            };
            let (new, start) = (unrolling.variable(variable, 1), reach.start[variable]);
            Register { old, new, start, scale }
        };
        let ic3 = Ic3::new(solver, unrolling.first.iter().map(register).collect());
        let rows =
            slice.variables.iter().filter_map(|&v| spec.table_of(v)).flat_map(|table| &table.rows);
        let is_relational = |part: &&Expr| {
            let reads: Vec<_> =
                if matches!(part, Expr::Compare(_)) { part.reads().collect() } else { Vec::new() };
            reads.iter().all(|read| read.1 == Time::New)
                && reads.iter().any(|read| *read != reads[0])
        };
        let parts = rows.flat_map(|row| row.guard.parts()).filter(is_relational).cloned();
        let relational = parts.collect::<IndexSet<_>>().into_iter().take(MAX_PREDICATES).collect();
        Self { unrolling, ic3, predicates: IndexSet::new(), relational }
    }

    /// What is learnt for one goal serves the next.
    pub fn prove(&mut self, goal: &Goal, mut queries: usize) -> Proof {
        let of_goal = goal.parts.iter().flat_map(Expr::parts).filter(|part| {
            matches!(part, Expr::Compare(c) if c.numeric)
                && part.reads().all(|read| read.1 == Time::New)
        });
        let mut predicates = Vec::new();
        for predicate in self.relational.iter().chain(of_goal.take(MAX_PREDICATES)) {
            let (number, is_new) = self.predicates.insert_full(predicate.clone());
            if is_new {
                let [old, new] = [0, 1].map(|frame| self.unrolling.lower(predicate, frame));
                self.ic3.predicate(&self.unrolling.terms, old, new);
            }
            predicates.push(number);
        }
        let wanted = goal.lower(&mut self.unrolling, 1);
        match self.ic3.prove(&mut self.unrolling.terms, &wanted, &predicates, &mut queries) {
            ic3::Proof::Unreachable(cubes) => {
                Proof::Unreachable(cubes.iter().map(|cube| self.clause(cube)).collect())
            }
            ic3::Proof::Run(steps) => {
                Proof::Run(steps.iter().map(|step| self.unrolling.chosen(step, 1)).collect())
            }
            ic3::Proof::Unknown => Proof::Unknown,
        }
    }

    fn clause(&self, cube: &Cube) -> Expr {
        Expr::or(cube.iter().map(|&literal| match literal {
            Literal::Bound(index, relation, value) => {
                Expr::bound(self.unrolling.first[index].0, relation, value).negated()
            }
            Literal::Predicate(index, truth) => self.predicates[index].literal(!truth),
        }))
    }
}
