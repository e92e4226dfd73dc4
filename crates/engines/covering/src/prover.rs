//! The questions that repair gives up on, put to the general solver.

use specwalk_core::Options;
use specwalk_logic::{Answer as Solved, Solver, Term, Var};

use crate::job::{Answer, Pick};
use crate::routes::Route;
use crate::space::Space;

/// Decides picks within one component.
pub(crate) struct Prover {
    solver: Solver,
    component: usize,
}

impl Prover {
    pub fn new(space: &Space, component: usize, live: &[Vec<bool>], options: &Options) -> Self {
        let mut solver = Solver::new(options);
        let parts = space.checks_in(component).flat_map(|check| &check.parts).map(|part| part.0);
        parts.chain(bans(space, component, live)).for_each(|term| solver.assert(term));
        Self { solver, component }
    }

    /// With a yes come values for the component's members.
    pub fn solve(&mut self, space: &Space, picks: &[Pick]) -> (Answer, Vec<u16>) {
        let assumed: Vec<Term> = picks.iter().map(|&pick| space.literal(pick, true)).collect();
        match self.solver.solve(space.terms(), &assumed) {
            Solved::Sat(found) => {
                Route::SolverFound.take_if(!picks.is_empty());
                Route::SolverFoundBase.take_if(picks.is_empty());
                let members = space.members[self.component].iter();
                (Answer::Yes, members.map(|&p| found.value(Var(p.into())) as u16).collect())
            }
            Solved::Unsat(_) => {
                Route::SolverRefuted.take();
                (Answer::No, Vec::new())
            }
            Solved::Unknown(_) => {
                Route::SolverGaveUp.take();
                (Answer::Unknown, Vec::new())
            }
        }
    }
}

/// That no member of a component has a value that is not allowed.
pub(crate) fn bans(
    space: &Space,
    component: usize,
    allowed: &[Vec<bool>],
) -> impl Iterator<Item = Term> {
    space.members[component].iter().flat_map(move |&parameter| {
        let banned = (0..).zip(&allowed[parameter as usize]).filter(|(_, allowed)| !**allowed);
        banned.map(move |(value, _)| space.literal((parameter, value), false))
    })
}
