//! Comparisons of two numbers, and their boundary values.

use std::cmp::Ordering;

use crate::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

/// One of the places where a comparison's boundary is tested: where `relation` holds, with its
/// operands as near to each other as the other constraints let them come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub relation: Relation,
    /// Whether the comparison itself holds on this side.
    pub inside: bool,
}

impl Relation {
    #[inline]
    pub fn holds(self, a: i128, b: i128) -> bool {
        match self {
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Equal => a == b,
            Self::Unequal => a != b,
            Self::AtLeast => a >= b,
            Self::Greater => a > b,
        }
    }

    /// Whether it holds of two values that stand in this order.
    pub fn allows(self, order: Ordering) -> bool {
        self.holds(order as i128, 0)
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::AtLeast => Self::Less,
            Self::Greater => Self::AtMost,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Equal => "=",
            Self::Unequal => "!=",
            Self::AtLeast => ">=",
            Self::Greater => ">",
        }
    }

    pub fn term(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        match self {
            Self::Less => terms.lt(a, b),
            Self::AtMost => terms.le(a, b),
            Self::Equal => terms.eq(a, b),
            Self::Unequal => terms.ne(a, b),
            Self::AtLeast => terms.le(b, a),
            Self::Greater => terms.lt(b, a),
        }
    }

    /// Two sides for an inequality, and three for an equation.
    pub fn sides(self) -> Vec<Side> {
        let side = |relation, inside| Side { relation, inside };
        match self {
            Self::Equal | Self::Unequal => vec![
                side(Self::Equal, self == Self::Equal),
                side(Self::Less, self == Self::Unequal),
                side(Self::Greater, self == Self::Unequal),
            ],
            _ => vec![side(self, true), side(self.negated(), false)],
        }
    }
}

impl Side {
    /// Whether the left operand is the smaller one here.
    pub fn is_below(self) -> bool {
        matches!(self.relation, Relation::Less | Relation::AtMost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, Objective, Solver};

    #[test]
    fn sides_are_the_nearest_values_even_where_the_edge_is_no_value() {
        let mut terms = Terms::default();
        let x = terms.declare("x", -1000, 1000);
        let (read, limit) = (terms.var(x), terms.constant(10));
        let triple = terms.sum(0, [(3, read)]);
        let mut values = |relation: Relation, left| {
            let nearest = |side: Side| {
                let (above, below) = if side.is_below() { (limit, left) } else { (left, limit) };
                let objective = Objective::Minimize(terms.sub(above, below));
                let holds = side.relation.term(&mut terms, left, limit);
                match Solver::new(&Default::default()).optimize(&terms, &[holds], &[objective]) {
                    Answer::Sat(found) => Some(found.value(x)),
                    _ => None,
                }
            };
            relation.sides().into_iter().map(nearest).collect::<Vec<_>>()
        };
        assert_eq!(values(Relation::AtLeast, read), [Some(10), Some(9)]);
        assert_eq!(values(Relation::Less, read), [Some(9), Some(10)]);
        assert_eq!(values(Relation::Greater, triple), [Some(4), Some(3)]);
        assert_eq!(values(Relation::Equal, triple), [None, Some(3), Some(4)]);
    }
}
