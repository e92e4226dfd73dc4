//! Questions about the rows of a decision table: which overlap, and what none of them covers.

use specwalk_core::Limit;

use crate::{Answer, Assignment, Solver, Term, Terms};

#[derive(Clone, Debug)]
pub struct Row {
    pub guard: Term,
    /// Rows clash only where some result differs. With no results, they clash wherever they meet.
    pub results: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Overlap {
    /// The earlier row, then the later.
    pub rows: (usize, usize),
    /// Values for which they clash, or why that is not known.
    pub witness: Result<Assignment, Limit>,
}

/// Holds where no row applies.
pub fn gap(terms: &mut Terms, guards: impl IntoIterator<Item = Term>) -> Term {
    let covered = terms.or(guards);
    terms.not(covered)
}

/// Holds where both rows apply and disagree.
pub fn clash(terms: &mut Terms, a: &Row, b: &Row) -> Term {
    let differences: Vec<Term> =
        a.results.iter().zip(&b.results).map(|(&x, &y)| terms.ne(x, y)).collect();
    let differ = if differences.is_empty() { Term::TRUE } else { terms.or(differences) };
    terms.and([a.guard, b.guard, differ])
}

/// The pairs of rows that can clash under `assumptions`, in order, up to `most` of them.
///
/// It asks about each row against all that follow, so a sound table costs one query a row.
pub fn overlaps(
    terms: &mut Terms,
    solver: &mut Solver,
    assumptions: &[Term],
    rows: &[Row],
    most: usize,
) -> Vec<Overlap> {
    let mut found = Vec::new();
    for (first, row) in rows.iter().enumerate() {
        let same = |other: &Row| !row.results.is_empty() && row.results == other.results;
        let mut open: Vec<usize> = (first + 1..rows.len()).filter(|&i| !same(&rows[i])).collect();
        // With constant results, another row's guard is all there is to a clash: no term is added
        // for each pair.
        let anywhere = Row { guard: Term::TRUE, results: row.results.clone() };
        while !open.is_empty() && found.len() < most {
            let clashes: Vec<Term> =
                open.iter().map(|&i| clash(terms, &anywhere, &rows[i])).collect();
            let any = terms.or(clashes.iter().copied());
            let (witness, met) =
                match solver.solve(terms, &[assumptions, &[row.guard, any]].concat()) {
                    Answer::Unsat(_) => break,
                    Answer::Unknown(limit) => (Err(limit), vec![1; open.len()]),
                    Answer::Sat(values) => {
                        let met = values.eval_all(terms, &clashes);
                        (Ok(values), met)
                    }
                };
            let mut met = met.into_iter();
            open.retain(|&second| {
                let clashes = met.next() == Some(1);
                found.extend(
                    clashes.then(|| Overlap { rows: (first, second), witness: witness.clone() }),
                );
                !clashes
            });
        }
    }
    found.sort_by_key(|overlap| overlap.rows);
    found.truncate(most);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_and_gaps_agree_with_brute_force() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let bands = [(); 5].map(|()| (rng.i64(0..20), rng.i64(0..8), rng.i64(0..3)));
            let mut terms = Terms::default();
            let x = terms.declare("x", 0, 24);
            let rows = bands.map(|(low, width, result)| {
                let [low, high, result] = [low, low + width, result].map(|n| terms.constant(n));
                let x = terms.var(x);
                let within = [terms.le(low, x), terms.le(x, high)];
                Row { guard: terms.and(within), results: vec![result] }
            });
            let has = |i: usize, x: i64| (bands[i].0..=bands[i].0 + bands[i].1).contains(&x);
            let pairs = (0..5).flat_map(|i| (i + 1..5).map(move |j| (i, j)));
            let expected: Vec<_> = pairs
                .filter(|&(i, j)| {
                    bands[i].2 != bands[j].2 && (0..=24).any(|x| has(i, x) && has(j, x))
                })
                .collect();
            let mut solver = Solver::new(&Default::default());
            let found = overlaps(&mut terms, &mut solver, &[], &rows, 99);
            assert_eq!(found.iter().map(|o| o.rows).collect::<Vec<_>>(), expected, "seed {seed}");
            let uncovered = gap(&mut terms, rows.iter().map(|row| row.guard));
            assert_eq!(
                matches!(solver.solve(&terms, &[uncovered]), Answer::Sat(_)),
                (0..=24).any(|x| !(0..5).any(|i| has(i, x)))
            );
        }
    }
}
