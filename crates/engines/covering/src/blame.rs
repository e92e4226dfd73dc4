//! Naming the constraints that rule a tuple out, from the solver's unsatisfiable cores.

use rustc_hash::FxHashMap;
use specwalk_logic::{Answer as Solved, Solver, Term};

use crate::job::{Answer, Pick};
use crate::oracle::Oracle;
use crate::prover::bans;
use crate::routes::Route;

/// Why no valid row holds some picks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blame {
    /// The constraints that together rule them out, in ascending order.
    pub constraints: Vec<usize>,
    /// Whether the values that the oracle does not allow have a part in it.
    pub bans: bool,
}

/// Names the constraints behind an oracle's noes.
#[derive(Default)]
pub struct Explainer {
    solvers: FxHashMap<usize, Solver>,
    known: FxHashMap<Vec<Pick>, Blame>,
}

impl Explainer {
    /// `oracle` is the same in every call, and has found `picks` infeasible.
    pub fn blame(&mut self, oracle: &mut Oracle, picks: &[Pick]) -> Blame {
        let space = oracle.space();
        if let Some(constraint) = space.contradiction.or_else(|| broken_outright(oracle, picks)) {
            Route::BlamedOutright.take();
            return Blame { constraints: vec![constraint], bans: false };
        }
        let mut needed = picks.to_vec();
        for pick in picks {
            let fewer: Vec<Pick> = needed.iter().copied().filter(|other| other != pick).collect();
            if oracle.feasible(&fewer) == Answer::No {
                needed = fewer;
            }
        }
        if needed.iter().any(|&(p, v)| !oracle.allowed[p as usize][v as usize]) {
            Route::BlamedBan.take();
            return Blame { constraints: Vec::new(), bans: true };
        }
        let component = needed.first().map(|pick| space.component[pick.0 as usize]);
        let Some(component) = component.or(oracle.unsatisfiable) else {
            return Blame { constraints: Vec::new(), bans: true };
        };
        let key = needed.iter().map(|&(p, v)| (p, space.class(p, v))).collect();
        Route::CachedBlame.take_if(self.known.contains_key(&key));
        let solver = self.solvers.entry(component).or_insert_with(|| Solver::new(&oracle.options));
        self.known.entry(key).or_insert_with(|| core(oracle, solver, component, &needed)).clone()
    }
}

/// A constraint that the picks break with no other value's help.
fn broken_outright(oracle: &mut Oracle, picks: &[Pick]) -> Option<usize> {
    let space = oracle.space();
    let mut row = vec![0; space.sizes().len()];
    picks.iter().for_each(|&(parameter, value)| row[parameter as usize] = value);
    let checks = picks.iter().flat_map(|pick| &space.checks_of[pick.0 as usize]);
    checks
        .map(|&check| &space.checks[check as usize])
        .filter(|check| check.scope.iter().all(|&p| picks.iter().any(|pick| pick.0 == p)))
        .filter_map(|check| space.failure(check, &row, &mut oracle.repairer.scratch))
        .min()
}

/// If the solver's budget runs out, all of the component's constraints are named.
fn core(oracle: &Oracle, solver: &mut Solver, component: usize, picks: &[Pick]) -> Blame {
    let space = oracle.space();
    let mut parts: Vec<_> = space.checks_in(component).flat_map(|check| &check.parts).collect();
    parts.sort_by_key(|part| part.1);
    let bans: Vec<Term> = bans(space, component, &oracle.allowed).collect();
    let picked: Vec<Term> = picks.iter().map(|&pick| space.literal(pick, true)).collect();
    let mut assumed: Vec<Term> = picked.iter().copied().chain(parts.iter().map(|p| p.0)).collect();
    let without_bans = assumed.len();
    assumed.extend(&bans);
    let attempts = [&assumed[..without_bans], &assumed[..]];
    let found = attempts.iter().enumerate().find_map(|(attempt, assumed)| {
        let Solved::Unsat(core) = solver.solve(space.terms(), assumed) else { return None };
        Some((solver.minimal_core(space.terms(), core), attempt == 1))
    });
    Route::CoreWithBans.take_if(matches!(found, Some((_, true))));
    Route::CoreGaveUp.take_if(found.is_none());
    let (core, bans) = found.unwrap_or_else(|| (assumed.clone(), !bans.is_empty()));
    let owner = |term: &Term| parts.iter().find(|part| part.0 == *term).map(|part| part.1);
    let mut constraints: Vec<usize> =
        core.iter().filter(|term| !picked.contains(term)).filter_map(owner).collect();
    constraints.sort_unstable();
    constraints.dedup();
    Blame { constraints, bans }
}
