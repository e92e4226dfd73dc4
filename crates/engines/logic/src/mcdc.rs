//! Modified condition/decision coverage, for every notation.
//!
//! A condition *decides* an evaluation if changing its value alone would change the outcome. A
//! condition is covered by two evaluations that it decides, one with each of its values, and with
//! different outcomes. That is masking MC/DC. Unique-cause MC/DC also asks that the other
//! conditions be the same in both, where both evaluated them.

use crate::decision::Decision;
use crate::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Masking,
    UniqueCause,
}

/// The value of each condition in one evaluation: `None` if short-circuiting skipped it.
pub type Evaluation = [Option<bool>];

/// Whether `condition` decides `evaluation`. A skipped condition may have any value that lets it.
pub fn decides(decision: &Decision, condition: usize, evaluation: &Evaluation) -> bool {
    let Some(value) = evaluation[condition] else { return false };
    let with = |value| {
        decision.eval_partial(&|i| if i == condition { Some(value) } else { evaluation[i] })
    };
    with(value).is_some() && with(value) != with(!value)
}

/// The first pair of `evaluations` that covers `condition`: the index of the one in which it is
/// true, then of the one in which it is false.
pub fn pair<E: AsRef<Evaluation>>(
    decision: &Decision,
    condition: usize,
    evaluations: &[E],
    variant: Variant,
) -> Option<(usize, usize)> {
    let side = |value| {
        let all = evaluations.iter().map(E::as_ref).enumerate();
        all.filter(|(_, e)| e[condition] == Some(value) && decides(decision, condition, e))
            .map(|(index, e)| (index, e, decision.eval_partial(&|i| e[i])))
            .collect::<Vec<_>>()
    };
    let others_agree = |a: &Evaluation, b: &Evaluation| {
        (0..a.len()).all(|i| i == condition || a[i].is_none() || b[i].is_none() || a[i] == b[i])
    };
    let when_false = side(false);
    side(true).into_iter().find_map(|(first, a, outcome)| {
        let fits = |&&(_, b, other): &&(usize, &Evaluation, Option<bool>)| {
            outcome != other && (variant == Variant::Masking || others_agree(a, b))
        };
        when_false.iter().find(fits).map(|&(second, ..)| (first, second))
    })
}

/// What a generator must reach for one half of a masking pair: `condition` has `value` and
/// decides, and the decision's outcome is `outcome`.
///
/// A pair is `(true, outcome)` with `(false, !outcome)`, for either `outcome`.
pub fn half(
    decision: &Decision,
    terms: &mut Terms,
    conditions: &[Term],
    condition: usize,
    (value, outcome): (bool, bool),
) -> Term {
    let mut fixed = conditions.to_vec();
    let [kept, changed] = [value, !value].map(|value| {
        fixed[condition] = Term(value.into());
        decision.term(terms, &fixed)
    });
    let parts = [(conditions[condition], value), (kept, outcome), (changed, !outcome)];
    let parts = parts.map(|(term, value)| terms.literal(term, value));
    terms.and(parts)
}

/// The outcomes that `decision` can have where `condition` is true and decides: one, unless the
/// condition is written both plain and negated. Each gives a pair to look for with [`half`].
pub fn outcomes(decision: &Decision, condition: usize) -> Vec<bool> {
    fn occurs(decision: &Decision, condition: usize, plain: bool) -> bool {
        match decision {
            Decision::Constant(_) => false,
            Decision::Condition(index) => plain && *index == condition,
            Decision::Not(inner) => occurs(inner, condition, !plain),
            Decision::And(all) | Decision::Or(all) => {
                all.iter().any(|operand| occurs(operand, condition, plain))
            }
        }
    }
    [true, false].into_iter().filter(|&plain| occurs(decision, condition, plain)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decision::Decision::{And, Condition, Or};

    fn evaluations(rows: &[&str]) -> Vec<Vec<Option<bool>>> {
        let value = |c| (c != '-').then_some(c == 'T');
        rows.iter().map(|row| row.chars().map(value).collect()).collect()
    }

    fn a_and_b_or_c() -> Decision {
        And(vec![Condition(0), Or(vec![Condition(1), Condition(2)])])
    }

    #[test]
    fn masking_lets_other_conditions_change() {
        let rows = evaluations(&["TTF", "FFF", "FFT"]);
        assert_eq!(pair(&a_and_b_or_c(), 0, &rows, Variant::Masking), Some((0, 2)));
        assert_eq!(pair(&a_and_b_or_c(), 0, &rows, Variant::UniqueCause), None);
    }

    #[test]
    fn skipped_conditions_match_anything() {
        let rows = evaluations(&["F--", "TT-", "TFF"]);
        assert_eq!(pair(&a_and_b_or_c(), 0, &rows, Variant::UniqueCause), Some((1, 0)));
        assert_eq!(pair(&a_and_b_or_c(), 1, &rows, Variant::UniqueCause), Some((1, 2)));
        assert_eq!(pair(&a_and_b_or_c(), 2, &rows, Variant::Masking), None);
    }

    #[test]
    fn halves_hold_exactly_where_the_condition_decides() {
        let decision = a_and_b_or_c();
        let mut terms = Terms::default();
        let vars = [(); 3].map(|()| terms.declare("c", 0, 1));
        let conditions = vars.map(|var| terms.var(var));
        for (condition, bits) in (0..3).flat_map(|c| (0..8).map(move |bits| (c, bits))) {
            let values = [0, 1, 2].map(|i| bits >> i & 1 == 1);
            let wanted = (values[condition], decision.eval(&values));
            let term = half(&decision, &mut terms, &conditions, condition, wanted);
            let holds = terms.eval(term, |var| values[var.0 as usize].into()) == 1;
            assert_eq!(holds, decides(&decision, condition, &values.map(Some)));
        }
    }
}
