//! What the provers learn. Each lemma serves later proofs, and is quoted in reasons.

use specwalk_logic::{Term, Terms};

/// Something that is true of every reachable state. A literal is an atom and its sign.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lemma {
    Never((Term, bool)),
    /// The two never hold together.
    Apart((Term, bool), (Term, bool)),
    /// Holds at the start, and every command keeps it.
    Kept(Term),
}

impl Lemma {
    pub(super) fn term(self, terms: &mut Terms) -> Term {
        match self {
            Self::Never((atom, sign)) => terms.literal(atom, !sign),
            Self::Apart(a, b) => {
                let either = [a, b].map(|(atom, sign)| terms.literal(atom, !sign));
                terms.or(either)
            }
            Self::Kept(term) => term,
        }
    }
}
