//! What each variable can hold. JavaScript declares nothing, so this grows until every script fits.

use specwalk_logic::{Term, Terms, Var};
use specwalk_search::guarded::Sort;

use super::symbolic::{LARGEST, Opaque, Symbolic, integer};
use crate::script::Js;

#[derive(Clone)]
pub(super) enum Kind {
    /// One of these, held as its position.
    Few(Vec<Js>),
    Integer(i64, i64),
    /// Nothing may depend on it.
    Opaque(Opaque),
}

/// Integers that grow without end are followed this far.
pub(super) const LIMIT: i64 = 100 * LARGEST;
const MAX_VALUES: usize = 256;

impl Kind {
    pub fn declare(&self, name: &str, terms: &mut Terms) -> (Var, Sort, Symbolic) {
        let (low, high) = match *self {
            Self::Few(ref all) => (0, all.len().saturating_sub(1) as i64),
            Self::Integer(low, high) => (low, high),
            Self::Opaque(_) => (0, 0),
        };
        let var = terms.declare(name, low, high);
        let term = terms.var(var);
        let (sort, value) = match self {
            Self::Few(all) if all[..] == [Js::Bool(false), Js::Bool(true)] => {
                (Sort::Fact, Symbolic::Flag(term))
            }
            Self::Few(all) => {
                let guarded = |(value, index): (&Js, i64)| {
                    let index = terms.constant(index);
                    (if all.len() == 1 { Term::TRUE } else { terms.eq(term, index) }, value.clone())
                };
                let shown = all.iter().map(|value| value.json().to_string());
                let cases = all.iter().zip(0..).map(guarded).collect();
                (Sort::Named(shown.collect()), Symbolic::Cases(cases))
            }
            Self::Integer(..) => (Sort::Number, Symbolic::Integer(term)),
            Self::Opaque(why) => (Sort::Number, Symbolic::Opaque(why.clone())),
        };
        (var, sort, value)
    }

    /// `value` as a variable of this kind holds it. `None` if it does not fit, or nothing is held.
    pub fn encode(&self, value: &Symbolic, terms: &mut Terms) -> Option<Term> {
        match (self, value) {
            (Self::Few(all), Symbolic::Flag(flag))
                if all[..] == [Js::Bool(false), Js::Bool(true)] =>
            {
                Some(*flag)
            }
            (Self::Few(all), _) => {
                let position = |case: &Js| {
                    all.iter().position(|other| other.is_same(case)).map(|at| at as i64)
                };
                Symbolic::pick(&value.cases(terms)?, position, terms)
            }
            (Self::Integer(..), _) => value.integer(terms),
            (Self::Opaque(_), _) => None,
        }
    }

    /// Makes room for `value`, and says whether any was needed. With `widen`, a bound that moves
    /// is given up, as in abstract interpretation. `blame` gives the reason if the values have no kind in common.
    pub fn admit(
        &mut self,
        value: &Symbolic,
        terms: &mut Terms,
        widen: bool,
        blame: impl Fn(&'static str) -> Opaque,
    ) -> bool {
        let span = |all: &[Js]| {
            let all = all.iter().map(integer).collect::<Option<Vec<i64>>>()?;
            let (least, most) = (all.iter().copied().min(), all.iter().copied().max());
            Some((least.unwrap_or(LIMIT), most.unwrap_or(-LIMIT)))
        };
        let mixed = || Self::Opaque(blame("gives a variable both whole numbers and other values"));
        let grown = match (&*self, value, value.cases(terms)) {
            (Self::Opaque(_), ..) => return false,
            (_, Symbolic::Opaque(why), _) => Self::Opaque(why.clone()),
            (Self::Few(known), _, Some(cases)) => {
                let mut all = known.clone();
                let values = cases.into_iter().map(|(_, value)| value);
                all.extend(values.filter(|value| !known.iter().any(|old| old.is_same(value))));
                all.sort_by_key(|case| *case == Js::Bool(true));
                match span(&all) {
                    _ if all.len() == known.len() => return false,
                    Some((low, high)) if low < high => Self::Integer(low, high),
                    _ if all.len() > MAX_VALUES => {
                        Self::Opaque(blame("makes ever new text, fractions or huge numbers"))
                    }
                    _ => Self::Few(all),
                }
            }
            (_, _, Some(cases)) if cases.is_empty() => return false,
            (old, ..) => {
                let known = match *old {
                    Self::Integer(low, high) => Some((low, high)),
                    Self::Few(ref all) => span(all),
                    Self::Opaque(_) => None,
                };
                let (Some((low, high)), Some(term)) = (known, value.integer(terms)) else {
                    *self = mixed();
                    return true;
                };
                let (least, most) = terms.bounds(term);
                let [least, most] =
                    [least, most].map(|end| end.clamp((-LIMIT).into(), LIMIT.into()) as i64);
                let is_integer = matches!(old, Self::Integer(..));
                if is_integer && low <= least && most <= high {
                    return false;
                }
                let widen = widen && is_integer;
                Self::Integer(
                    if widen && least < low { -LIMIT } else { low.min(least) },
                    if widen && most > high { LIMIT } else { high.max(most) },
                )
            }
        };
        *self = grown;
        true
    }
}
