//! A model with its names resolved and its types checked.
//!
//! Every value is an integer: a truth value is 0 or 1, and an entity or a value of an enumeration
//! is its number among all the members of all types.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Place, Source};

#[derive(Clone)]
pub(crate) struct Contracts {
    pub source: Source,
    pub members: Vec<String>,
    /// The members that have each name. Enumerations may share one.
    pub named: HashMap<String, Vec<i64>>,
    pub types: Vec<Type>,
    /// Named types: entity types, enumerations and ranges.
    pub domains: IndexMap<String, Domain>,
    pub constants: IndexMap<String, i64>,
    pub tables: IndexMap<String, Table>,
    pub initial: State,
    pub use_cases: Vec<UseCase>,
    pub invariants: Vec<(Expr, Place)>,
    pub warnings: Vec<Diagnostic>,
}

/// An entity type or an enumeration.
#[derive(Clone)]
pub(crate) struct Type {
    pub name: String,
    pub members: RangeInclusive<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Domain {
    Truth,
    Members(usize),
    Range(i64, i64),
}

/// A predicate or a variable: a value for each tuple of members.
#[derive(Clone)]
pub(crate) struct Table {
    pub domain: Domain,
    pub arity: usize,
    /// A predicate is not declared, and takes members of any type.
    pub parameters: Option<Vec<usize>>,
    /// The types that a predicate is set with.
    pub signatures: Vec<Vec<usize>>,
    pub place: Place,
}

/// A table's number, and then the members that it is applied to.
pub(crate) type Cell = Vec<i64>;
/// Every variable's value, and the facts that are true.
pub(crate) type State = BTreeMap<Cell, i64>;

#[derive(Clone)]
pub(crate) struct UseCase {
    pub name: String,
    /// They fill the first slots.
    pub parameters: Vec<Binder>,
    pub pre: Expr,
    pub post: Vec<Effect>,
    pub returns: Option<(Expr, Domain)>,
    pub tags: Vec<String>,
    pub place: Place,
    pub pre_place: Place,
    pub post_place: Place,
}

/// Two binders are equal if their domains are, so that renaming one gives the same formula.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub name: String,
    pub domain: Domain,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Truth(bool),
    Number(i64),
    Constant(usize),
    Member(i64),
    /// A parameter or a bound name. Each binder takes the next slot.
    Slot(usize),
    Read(usize, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Abs(Box<Expr>),
    If(Box<[Expr; 3]>),
    Quantified(Quantifier, Vec<Binder>, Box<Expr>),
}

#[derive(Clone)]
pub(crate) enum Effect {
    Write { table: usize, arguments: Vec<Expr>, value: Expr, place: Box<Place> },
    When(Expr, Vec<Effect>),
    ForAll(Vec<Binder>, Vec<Effect>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtLeast,
    Greater,
    AtMost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Forall,
    Exists,
    Count,
    Sum,
}

impl PartialEq for Binder {
    fn eq(&self, other: &Self) -> bool {
        self.domain == other.domain
    }
}

impl Comparison {
    /// Each stands beside its negation.
    pub const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtLeast, Self::Greater, Self::AtMost];

    pub fn sign(self) -> &'static str {
        ["=", "/=", "<", ">=", ">", "<="][self as usize]
    }

    pub fn negated(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn holds(self, a: i64, b: i64) -> bool {
        [a == b, a != b, a < b, a >= b, a > b, a <= b][self as usize]
    }
}

impl Arithmetic {
    pub fn sign(self) -> &'static str {
        ["+", "-", "*", "/", "mod", "min", "max"][self as usize]
    }

    /// The resolver has made sure that no divisor can be zero.
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Modulo => a % b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

impl Quantifier {
    pub const ALL: [Self; 4] = [Self::Forall, Self::Exists, Self::Count, Self::Sum];

    pub fn word(self) -> &'static str {
        ["forall", "exists", "count", "sum"][self as usize]
    }
}

impl Expr {
    /// A comparison turns into its opposite, and two negations cancel.
    pub fn negated(self) -> Self {
        match self {
            Self::Truth(value) => Self::Truth(!value),
            Self::Not(inner) => *inner,
            Self::Compare(comparison, a, b) => Self::Compare(comparison.negated(), a, b),
            other => Self::Not(other.into()),
        }
    }

    pub fn signed(self, sign: bool) -> Self {
        if sign { self } else { self.negated() }
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Truth(_)
            | Self::Number(_)
            | Self::Constant(_)
            | Self::Member(_)
            | Self::Slot(_) => vec![],
            Self::Read(_, all) | Self::And(all) | Self::Or(all) => all.iter().collect(),
            Self::Not(a) | Self::Abs(a) | Self::Quantified(_, _, a) => vec![a],
            Self::Implies(a, b) | Self::Compare(_, a, b) | Self::Arithmetic(_, a, b) => vec![a, b],
            Self::If(all) => all.iter().collect(),
        }
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.operands().into_iter().for_each(|operand| operand.visit(visitor));
    }

    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(all) => all.iter().flat_map(Self::conjuncts).collect(),
            Self::Truth(true) => Vec::new(),
            other => vec![other],
        }
    }
}

impl Effect {
    /// Visits every expression in it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        match self {
            Self::Write { arguments, value, .. } => {
                arguments.iter().chain([value]).for_each(|e| e.visit(visitor))
            }
            Self::When(condition, _) => condition.visit(visitor),
            Self::ForAll(..) => {}
        }
        if let Self::When(_, inner) | Self::ForAll(_, inner) = self {
            inner.iter().for_each(|effect| effect.visit(visitor));
        }
    }
}

impl UseCase {
    /// The instance that a call belongs to: its arguments, with each number at its lowest.
    pub fn instance_of(&self, arguments: &[i64]) -> Vec<i64> {
        let each = self.parameters.iter().zip(arguments);
        each.map(|(p, &value)| if let Domain::Range(low, _) = p.domain { low } else { value })
            .collect()
    }
}

impl Contracts {
    pub fn values(&self, domain: Domain) -> RangeInclusive<i64> {
        match domain {
            Domain::Truth => 0..=1,
            Domain::Members(kind) => self.types[kind].members.clone(),
            Domain::Range(low, high) => low..=high,
        }
    }

    pub fn type_of(&self, member: i64) -> usize {
        self.types.partition_point(|kind| *kind.members.end() < member)
    }

    /// How many tuples [`bindings`](Self::bindings) gives.
    pub fn count_bindings(&self, domains: impl IntoIterator<Item = Domain>) -> u128 {
        let sizes = domains.into_iter().map(|domain| match domain {
            Domain::Range(..) => 1,
            _ => self.values(domain).size_hint().0 as u128,
        });
        sizes.fold(1, u128::saturating_mul)
    }

    /// Every tuple of members, the last place changing fastest. A number stays at its lowest.
    pub fn bindings(
        &self,
        domains: impl IntoIterator<Item = Domain>,
    ) -> impl Iterator<Item = Vec<i64>> {
        let ends = domains.into_iter().map(|domain| match domain {
            Domain::Range(low, _) => (low, low),
            _ => self.values(domain).into_inner(),
        });
        let (lows, highs): (Vec<i64>, Vec<i64>) = ends.unzip();
        std::iter::successors(Some(lows.clone()), move |tuple| {
            let place = (0..tuple.len()).rfind(|&place| tuple[place] < highs[place])?;
            Some([&tuple[..place], &[tuple[place] + 1], &lows[place + 1..]].concat())
        })
    }

    /// A use case's instances: its tuples of members.
    pub fn instances(&self, use_case: &UseCase) -> impl Iterator<Item = Vec<i64>> {
        self.bindings(domains(&use_case.parameters))
    }
}

pub(crate) fn domains(binders: &[Binder]) -> impl Iterator<Item = Domain> {
    binders.iter().map(|binder| binder.domain)
}
