//! The paths through a decision: the conjunctions of its disjunctive normal form.

use crate::decision::Decision;

/// Conditions, each with the value that it must have.
pub type Path = Vec<(usize, bool)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    pub paths: Vec<Path>,
    /// False if there were too many, so that these take each alternative but not each combination.
    pub complete: bool,
}

/// The ways in which `decision` is true, in the order in which they are written. One that needs a
/// condition to be both true and false is left out. Combinations stop past `most`.
pub fn paths(decision: &Decision, most: usize) -> Paths {
    let mut complete = true;
    let mut paths = expand(decision, true, most, &mut complete);
    let mut seen = rustc_hash::FxHashSet::default();
    paths.retain(|path| {
        let mut sorted = path.clone();
        sorted.sort_unstable();
        seen.insert(sorted)
    });
    Paths { paths, complete }
}

fn expand(decision: &Decision, outcome: bool, most: usize, complete: &mut bool) -> Vec<Path> {
    let all = match decision {
        Decision::Constant(value) => return vec![Vec::new(); usize::from(*value == outcome)],
        Decision::Condition(index) => return vec![vec![(*index, outcome)]],
        Decision::Not(inner) => return expand(inner, !outcome, most, complete),
        Decision::And(all) | Decision::Or(all) => all,
    };
    let operands: Vec<Vec<Path>> = all.iter().map(|d| expand(d, outcome, most, complete)).collect();
    if matches!(decision, Decision::Or(_)) == outcome {
        return operands.concat();
    }
    operands.iter().fold(vec![Vec::new()], |left, right| {
        if left.len() * right.len() <= most.max(left.len()).max(right.len()) {
            return left.iter().flat_map(|a| right.iter().filter_map(|b| join(a, b))).collect();
        }
        *complete = false;
        let partner = |i: usize| {
            let (fixed, others) =
                if left.len() < right.len() { (right, &left) } else { (&left, right) };
            (0..others.len()).find_map(|k| join(&fixed[i], &others[(i + k) % others.len()]))
        };
        (0..left.len().max(right.len())).filter_map(partner).collect()
    })
}

fn join(a: &Path, b: &Path) -> Option<Path> {
    let opposed = b.iter().any(|&(index, value)| a.contains(&(index, !value)));
    (!opposed).then(|| a.iter().chain(b.iter().filter(|step| !a.contains(step))).copied().collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decision::Decision::{And, Condition, Not, Or};

    #[test]
    fn a_rising_conjunction_has_a_path_for_each_operand() {
        let both = |a, b| And(vec![Condition(a), Condition(b)]);
        let found = paths(&And(vec![Not(Box::new(both(0, 1))), both(2, 3), Condition(1)]), 9);
        assert_eq!(found.paths, [[(0, false), (2, true), (3, true), (1, true)]]);
        assert!(found.complete);
    }

    #[test]
    fn past_the_limit_each_alternative_is_still_taken() {
        let wide = And((0..40).map(|i| Or(vec![Condition(2 * i), Condition(2 * i + 1)])).collect());
        let found = paths(&wide, 16);
        assert!(!found.complete && found.paths.len() == 16);
        assert!((0..80).all(|i| found.paths.iter().any(|path| path.contains(&(i, true)))));
    }
}
