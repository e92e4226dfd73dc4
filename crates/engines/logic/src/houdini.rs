//! Houdini (Flanagan and Leino): of some guessed invariants, the largest set that is inductive.
//!
//! Each transition in turn drops the guesses that it can break, from a state where all that are
//! left hold. When no transition can break any, those left hold in every reachable state.

use indexmap::IndexSet;

use crate::{Answer, Solver, Term, Terms};

/// The caller drives it: for each [`next_transition`](Self::next_transition), it passes what that
/// has [`changed`](Self::changed), if anything, to [`drop_broken`](Self::drop_broken).
pub struct Houdini {
    guesses: IndexSet<Term>,
    transitions: usize,
    /// How many turns the transitions have had.
    turns: usize,
    /// How many turns came before the last that dropped a guess. A whole round must follow them.
    round_start: usize,
}

impl Houdini {
    /// Each guess must hold in the initial state.
    pub fn new(guesses: impl IntoIterator<Item = Term>, transitions: usize) -> Self {
        Self { guesses: guesses.into_iter().collect(), transitions, turns: 0, round_start: 0 }
    }

    /// The number of the transition to try, or `None` once the guesses are inductive.
    pub fn next_transition(&mut self) -> Option<usize> {
        self.turns += 1;
        (self.turns <= self.round_start + self.transitions)
            .then(|| (self.turns - 1) % self.transitions)
    }

    /// The guesses that a transition might break, each with what `after` gives: a term that
    /// holds where the guess does after the transition.
    pub fn changed(&self, mut after: impl FnMut(Term) -> Term) -> Vec<(Term, Term)> {
        let pairs = self.guesses.iter().map(|&guess| (guess, after(guess)));
        pairs.filter(|&(guess, after)| guess != after && after != Term::TRUE).collect()
    }

    /// `solver` has asserted that the transition is taken. Where it gives up, all of `changed`
    /// are dropped. If `queries` run out, it gives `None`, and nothing is proved.
    pub fn drop_broken(
        &mut self,
        terms: &mut Terms,
        solver: &mut Solver,
        mut changed: Vec<(Term, Term)>,
        queries: &mut u64,
    ) -> Option<()> {
        while !changed.is_empty() {
            *queries = queries.checked_sub(1)?;
            let after: Vec<Term> = changed.iter().map(|&(_, after)| after).collect();
            let all_kept = terms.and(after.iter().copied());
            let query: Vec<Term> =
                self.guesses.iter().copied().chain([terms.not(all_kept)]).collect();
            let mut truths = match solver.solve(terms, &query) {
                Answer::Unsat(_) => break,
                Answer::Sat(found) => found.eval_all(terms, &after).into_iter(),
                Answer::Unknown(_) => vec![0; after.len()].into_iter(),
            };
            for (broken, _) in changed.extract_if(.., |_| truths.next() == Some(0)) {
                self.guesses.shift_remove(&broken);
            }
            // This transition ends its turn unable to break any, so it needs no other.
            self.round_start = self.turns - 1;
        }
        Some(())
    }

    /// What is left when there is no next transition, in the order in which it was guessed.
    pub fn into_invariants(self) -> IndexSet<Term> {
        self.guesses
    }
}
