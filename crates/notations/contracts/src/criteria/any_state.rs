//! What arithmetic alone says of a call: its arguments and the state may have any values in their
//! ranges, whether or not a run leads there.

use rustc_hash::FxHashMap;
use specwalk_core::Options;
use specwalk_logic::{Answer, Objective, Solver, Term, Terms};

use super::strides::{Movement, Stride};
use super::{Known, Need};
use crate::lower::{Lowering, Memory, Reads, Scalar};
use crate::model::{Contracts, Expr, UseCase};

/// For each query. It is not the user's budget, so that the requirements are the same under any.
const CONFLICTS: u64 = 2_000;

pub(super) struct AnyState<'a> {
    model: &'a Contracts,
    use_case: &'a UseCase,
    movements: &'a [Movement],
    fixed: Vec<bool>,
    terms: Terms,
    solver: Solver,
    slots: Vec<Scalar>,
    reads: Reads,
    known: Known,
    answers: FxHashMap<Term, bool>,
}

impl<'a> AnyState<'a> {
    pub fn new(model: &'a Contracts, use_case: &'a UseCase, movements: &'a [Movement]) -> Self {
        let mut options = Options::default();
        options.budget.conflicts = CONFLICTS;
        let (terms, slots, reads, known, answers) = Default::default();
        let solver = Solver::new(&options);
        let fixed = movements.iter().map(|movement| movement.is_fixed).collect();
        let mut any =
            Self { model, use_case, movements, fixed, terms, solver, slots, reads, known, answers };
        let mut lowering = any.lowering();
        let slots =
            use_case.parameters.iter().flat_map(|p| lowering.unknown(p.data_type())).collect();
        Self { slots, ..any }
    }

    /// False only if it is proved that no values meet all of `needs`.
    pub fn allows(&mut self, needs: &[Need]) -> bool {
        let compares = |need: &Need| match need {
            Need::Holds(expr, _) => {
                expr.any(&|part| matches!(part, Expr::Compare(..) | Expr::OnList(..)))
            }
            _ => true,
        };
        if !needs.iter().any(compares) {
            return true;
        }
        let condition = self.all(needs);
        self.is_possible(condition)
    }

    /// Whether `needs` leave `expr` without a value, as `x = null` does `x > 3`.
    pub fn masks(&mut self, needs: &[Need], expr: &Expr) -> bool {
        let (condition, fault) = (self.all(needs), self.lowering().fault(expr));
        let is_sound = self.terms.not(fault);
        let both = self.terms.and([condition, is_sound]);
        !self.is_possible(both)
    }

    /// The value of `a - b` that is nearest to `offset`, and not on the other side of it from
    /// `direction`, where any one of `ways` holds. If there is none, `offset` itself.
    pub fn nearest(
        &mut self,
        [a, b]: [&Expr; 2],
        (offset, direction): (i64, i64),
        ways: &[&[Need]],
    ) -> i64 {
        let ways: Vec<Term> = ways.iter().map(|needs| self.all(needs)).collect();
        let (a, b) = (self.lowering().term(a), self.lowering().term(b));
        let direction = i128::from(direction);
        let past =
            self.terms.sum(-direction * i128::from(offset), [(direction, a), (-direction, b)]);
        let deciding = [self.terms.or(ways), self.in_stride()];
        let (deciding, exact) = (self.terms.and(deciding), self.terms.eq(past, Term::FALSE));
        let (exact, beyond) = (self.terms.and([deciding, exact]), self.terms.le(Term::TRUE, past));
        if direction == 0 || self.is_possible(exact) {
            return offset;
        }
        let side = [deciding, beyond];
        let answer = match self.solver.optimize(&self.terms, &side, &[Objective::Minimize(past)]) {
            // A value that may not be the nearest still tests that side.
            Answer::Unknown(_) => self.solver.solve(&self.terms, &side),
            answer => answer,
        };
        let Answer::Sat(values) = answer else { return offset };
        offset + (direction * values.eval(&self.terms, past)) as i64
    }

    /// That each number read so far is one that its variable's steps can lead to.
    fn in_stride(&mut self) -> Term {
        let mut each = Vec::new();
        for ((table, ..), row) in &self.reads {
            let Stride { base, step } = self.movements[*table].stride;
            if step > 1 {
                let (moved, step) =
                    (self.terms.sum(-base, [(1, row[0].value)]), self.terms.constant(step));
                let rest = self.terms.rem(moved, step);
                each.push(self.terms.eq(rest, Term::FALSE));
            }
        }
        self.terms.and(each)
    }

    fn is_possible(&mut self, condition: Term) -> bool {
        let solve = || !matches!(self.solver.solve(&self.terms, &[condition]), Answer::Unsat(_));
        self.terms.overflowed() || *self.answers.entry(condition).or_insert_with(solve)
    }

    fn all(&mut self, needs: &[Need]) -> Term {
        let (mut known, use_case) = (std::mem::take(&mut self.known), self.use_case);
        let mut lowering = self.lowering();
        let each: Vec<Term> =
            needs.iter().map(|need| need.term(use_case, &mut lowering, (&mut known, 0))).collect();
        self.known = known;
        self.terms.and(each)
    }

    fn lowering(&mut self) -> Lowering<'_> {
        let memory = Memory::Free { fixed: &self.fixed, reads: &mut self.reads };
        Lowering { model: self.model, terms: &mut self.terms, memory, slots: self.slots.clone() }
    }
}
