//! The lemmas at hand, what they rule out, and induction to find more.
//!
//! A condition is refuted if the pairs alone exclude it, or if the solver finds it unsatisfiable
//! beside the lemmas on its variables. The lemmas in the solver's core are then the reason.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use specwalk_core::Options;
use specwalk_logic::{Answer, Houdini, Solver, Term, Var};

use super::guess;
use super::lemma::Lemma;
use super::pairs::Pairs;
use crate::guarded::machine::Machine;
use crate::guarded::program::{Program, disjuncts};
use crate::guarded::tuning;

pub struct Prover<'a> {
    pub(super) options: &'a Options,
    pairs: Pairs,
    /// Cleared for each use.
    solver: Solver,
    /// What induction has shown, with the variables that each reads.
    pub(super) kept: Vec<(Term, Vec<Var>)>,
    /// Reachable states, which weed out wrong guesses before the solver sees them.
    samples: Vec<Vec<u64>>,
    tried: FxHashSet<Vec<Term>>,
    /// How many more questions induction may put to the solver.
    queries: u64,
    /// The same for IC3.
    pub(super) ic3_queries: usize,
}

impl<'a> Prover<'a> {
    pub fn new(program: &mut Program, conditions: &[Term], options: &'a Options) -> Self {
        Self {
            options,
            pairs: Pairs::new(program, conditions, options),
            solver: solver(options),
            kept: Vec::new(),
            samples: Vec::new(),
            tried: FxHashSet::default(),
            queries: options.budget.conflicts / tuning::CONFLICTS_PER_QUERY,
            ic3_queries: (options.budget.conflicts / tuning::CONFLICTS_PER_QUERY) as usize,
        }
    }

    /// The lemmas at hand that rule `condition` out. The solver is asked only if `ask`.
    pub fn refute(
        &mut self,
        program: &mut Program,
        condition: Term,
        ask: bool,
    ) -> Option<Vec<Lemma>> {
        let mut lemmas = Vec::new();
        for case in disjuncts(&program.terms, condition, true) {
            if !self.pairs.refutes(&program.terms, case, &[], &mut lemmas) {
                let case = program.terms.literal(case.0, case.1);
                if !ask {
                    return None;
                }
                lemmas.extend(self.solve(program, case)?);
            }
        }
        Some(lemmas)
    }

    /// Whether `condition` is ruled out, with whatever new lemmas induction can find.
    /// Without `guessing`, it tries only the condition itself, the author's claims and tallies.
    pub fn refute_by_induction(
        &mut self,
        program: &mut Program,
        machine: &Machine,
        condition: Term,
        guessing: bool,
    ) -> bool {
        if self.samples.is_empty() {
            self.samples = guess::samples(machine);
        }
        disjuncts(&program.terms, condition, true).into_iter().all(|(part, sign)| {
            let case = program.terms.literal(part, sign);
            for reach in
                tuning::GUESS_REACHES.into_iter().take(if guessing { usize::MAX } else { 1 })
            {
                if self.refute(program, case, true).is_some() {
                    return true;
                }
                let guesses =
                    guess::invariants(program, machine, &self.pairs, &self.samples, case, reach);
                if self.tried.insert(guesses.clone()) {
                    let kept = self.inductive(program, machine, guesses).unwrap_or_default();
                    self.kept.extend(kept.into_iter().map(|term| (term, program.reads([term]))));
                }
            }
            self.refute(program, case, true).is_some()
        })
    }

    fn solve(&mut self, program: &mut Program, condition: Term) -> Option<Vec<Lemma>> {
        self.solver.clear();
        self.solver.assert(condition);
        if let Answer::Unsat(_) = self.solver.solve(&program.terms, &[]) {
            return Some(Vec::new());
        }
        let lemmas = self.known(program, program.reads([condition]));
        let assumed: Vec<Term> =
            lemmas.iter().map(|lemma| lemma.term(&mut program.terms)).collect();
        let Answer::Unsat(mut core) = self.solver.solve(&program.terms, &assumed) else {
            return None;
        };
        if core.len() <= tuning::SHRUNK_CORE {
            core = self.solver.minimal_core(&program.terms, core);
        }
        let mut core: FxHashSet<Term> = core.into_iter().collect();
        let used = lemmas.into_iter().zip(assumed).filter(|(_, term)| core.remove(term));
        Some(used.map(|(lemma, _)| lemma).collect())
    }

    /// The lemmas that bear on `vars`, which are in order.
    pub(super) fn known(&self, program: &Program, mut vars: Vec<Var>) -> Vec<Lemma> {
        let touches = |read: &[Var]| read.iter().any(|var| vars.binary_search(var).is_ok());
        let kept: Vec<_> = self.kept.iter().filter(|(_, read)| touches(read)).collect();
        vars.extend(kept.iter().flat_map(|(_, read)| read));
        vars.sort_unstable();
        vars.dedup();
        let mut atoms = self.pairs.atoms_over(&program.terms, &vars);
        atoms.truncate(tuning::SOLVER_ATOMS);
        let mut lemmas = self.pairs.lemmas(&atoms);
        lemmas.extend(kept.iter().map(|&&(term, _)| Lemma::Kept(term)));
        lemmas
    }

    /// The guesses that Houdini confirms. All hold at the start. `None` if the budget ran out.
    fn inductive(
        &mut self,
        program: &mut Program,
        machine: &Machine,
        mut guesses: Vec<Term>,
    ) -> Option<IndexSet<Term>> {
        let old: FxHashSet<Term> = self.kept.iter().map(|&(term, _)| term).collect();
        guesses.retain(|term| !old.contains(term));
        let vars = program.reads(guesses.iter().copied());
        let writers: IndexSet<usize> =
            vars.iter().flat_map(|v| &machine.writers[v.0 as usize]).copied().collect();
        let mut houdini = Houdini::new(guesses, writers.len());
        while let Some(index) = houdini.next_transition() {
            if self.options.monitor.stopped().is_some() {
                return None;
            }
            let changed = houdini.changed(|guess| program.regress(guess, writers[index]));
            if changed.is_empty() {
                continue;
            }
            let guard = program.commands[writers[index]].guard;
            self.solver.clear();
            self.solver.assert(guard);
            let read = program.reads(changed.iter().flat_map(|&(a, b)| [a, b]).chain([guard]));
            for lemma in self.known(program, read) {
                self.solver.assert(lemma.term(&mut program.terms));
            }
            houdini.drop_broken(
                &mut program.terms,
                &mut self.solver,
                changed,
                &mut self.queries,
            )?;
        }
        (!program.terms.overflowed()).then(|| houdini.into_invariants())
    }
}

/// Queries here are many, and one that is hard is seldom worth its answer.
fn solver(options: &Options) -> Solver {
    let (mut options, whole) = (options.clone(), options.budget.conflicts);
    let share = (whole / tuning::INDUCTION_PARTS).max(tuning::INDUCTION_CONFLICTS);
    options.budget.conflicts = whole.min(share);
    Solver::new(&options)
}
