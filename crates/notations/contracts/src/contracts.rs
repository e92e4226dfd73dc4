//! A model with its names resolved and its types checked.
//!
//! Every scalar is an integer: a truth value is 0 or 1, a decimal counts its last place, and an
//! entity or a value of an enumeration is its number among all the members of all types. `def`,
//! `let` and `in {…}` are written out, so each use case is a plain tree that stands alone.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Place, Shapes, Source, Value};

use crate::syntax::Definition;

/// The scalar that stands for null. No range reaches it.
pub(crate) const NULL: i64 = i64::MIN;

#[derive(Clone)]
pub(crate) struct Contracts {
    pub source: Source,
    /// As they are written, so text has its quotes.
    pub members: Vec<String>,
    /// The members that have each name. Enumerations may share one.
    pub named: HashMap<String, Vec<i64>>,
    pub types: Vec<Type>,
    /// Named types: entity types, enumerations and ranges.
    pub named_types: IndexMap<String, DataType>,
    pub constants: IndexMap<String, Decimal>,
    /// Kept for the goals and invariants that are given apart from the model.
    pub definitions: IndexMap<String, Definition>,
    pub tables: IndexMap<String, Table>,
    pub initial: State,
    pub use_cases: Vec<UseCase>,
    pub invariants: Vec<(Expr, Place)>,
    /// How the runner compares its values, and which of them the system chooses.
    pub shapes: Shapes,
    pub warnings: Vec<Diagnostic>,
}

/// An entity type or an enumeration.
#[derive(Clone)]
pub(crate) struct Type {
    pub name: String,
    pub members: RangeInclusive<i64>,
    pub has_entities: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Domain {
    Truth,
    Members(usize),
    /// The lowest and highest number, and how many of their digits follow the point.
    Range(i64, i64, u32),
    /// That of `null` and `[]`, which fit any other.
    Nothing,
}

/// The type of a variable or an expression: what its scalars may be, and how many it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DataType {
    pub domain: Domain,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    One,
    Optional,
    /// With the most items that it holds.
    List(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub digits: i64,
    /// How many of the digits follow the point.
    pub places: u32,
}

/// The value of a cell or an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Datum {
    Scalar(i64),
    List(Vec<i64>),
}

/// A predicate or a variable: a value for each tuple of members.
#[derive(Clone)]
pub(crate) struct Table {
    pub data_type: DataType,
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
pub(crate) type State = BTreeMap<Cell, Datum>;

#[derive(Clone)]
pub(crate) struct UseCase {
    pub name: String,
    /// They fill the first slots.
    pub parameters: Vec<Binder>,
    /// The bounds of the model. Of a call that breaks them, it says nothing.
    pub assume: Expr,
    /// The first clause that is false names the refusal.
    pub pre: Vec<Clause>,
    pub post: Vec<Effect>,
    pub returns: Option<Answer>,
    pub tags: Vec<String>,
    pub place: Place,
    pub pre_place: Place,
    pub post_place: Place,
}

#[derive(Clone)]
pub(crate) struct Clause {
    pub condition: Expr,
    pub refusal: Option<Value>,
    pub place: Place,
}

/// Two binders are equal if their domains are, so that renaming one gives the same formula.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub name: String,
    pub domain: Domain,
    /// Whether it may also be null.
    pub optional: bool,
    pub role: Role,
}

/// Who gives a parameter its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Sent,
    /// The test picks the entity, and the system gives it an id.
    New,
    /// The system picks any value for which the precondition holds.
    Out,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Truth(bool),
    Number(Decimal),
    Constant(usize),
    Member(i64),
    Null,
    /// A parameter or a bound name. Each binder takes the next slot.
    Slot(usize),
    Read(usize, Vec<Expr>),
    /// As `Read`, but after the step. Only a result has these.
    Next(usize, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Abs(Box<Expr>),
    If(Box<[Expr; 3]>),
    Quantified(Quantifier, Vec<Binder>, Box<Expr>),
    /// The same numbers with so many more places, to line them up with others.
    Padded(Box<Expr>, u32),
    /// A number with the first count of places, less the second. A half goes away from zero.
    Round(Box<Expr>, u32, u32),
    List(Vec<Expr>),
    Size(Box<Expr>),
    /// An operation on a list, which is the first operand.
    OnList(ListOperator, Box<Expr>, Box<Expr>),
    /// A value that must not be null: if it is, that is a fault of the model. The second operand
    /// then stands in, since criteria also evaluate the terms that `and` and `or` would skip.
    Present(Box<Expr>, Box<Expr>, Fault),
    /// Whether a condition holds and meets no fault, as a goal or an invariant must.
    Sound(Box<Expr>),
}

/// What to say if a value is missing. All are equal, so that a term is the same wherever it stands.
#[derive(Clone, Debug)]
pub(crate) struct Fault(pub Arc<Diagnostic>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListOperator {
    Join,
    Take,
    Drop,
    Without,
    Has,
    /// Null past either end.
    Item,
}

/// What a use case returns.
#[derive(Clone)]
pub(crate) enum Answer {
    Value(Expr, DataType),
    /// Text that belongs to no type.
    Text(String),
    Record(Vec<(String, Answer)>),
    /// An item for each binding that meets the condition, in any order.
    Set(Vec<Binder>, Expr, Box<Answer>),
    /// Unlike those of an `Expr`, its branches may differ in type.
    If(Expr, Box<[Answer; 2]>),
}

#[derive(Clone)]
pub(crate) enum Effect {
    Write {
        table: usize,
        arguments: Vec<Expr>,
        value: Expr,
        place: Box<Place>,
    },
    /// The effects if the condition holds, and those if it does not.
    If(Expr, [Vec<Effect>; 2]),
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

impl PartialEq for Fault {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Domain {
    pub fn places(self) -> u32 {
        if let Self::Range(.., places) = self { places } else { 0 }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Range(..))
    }

    pub fn one(self) -> DataType {
        DataType { domain: self, form: Form::One }
    }
}

impl Form {
    /// The most scalars that a value has.
    pub fn width(self) -> usize {
        if let Self::List(most) = self { most } else { 1 }
    }

    pub fn is_list(self) -> bool {
        matches!(self, Self::List(_))
    }
}

impl Datum {
    pub const FALSE: Self = Self::Scalar(0);

    /// Null has none.
    pub fn scalars(&self) -> &[i64] {
        match self {
            Self::Scalar(NULL) => &[],
            Self::Scalar(value) => std::slice::from_ref(value),
            Self::List(items) => items,
        }
    }
}

impl Binder {
    pub fn data_type(&self) -> DataType {
        DataType {
            domain: self.domain,
            form: if self.optional { Form::Optional } else { Form::One },
        }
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

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::Compare(comparison, self.into(), other.into())
    }

    pub fn number(digits: i64, places: u32) -> Self {
        Self::Number(Decimal { digits, places })
    }

    /// The conjunction of `parts`, of which there may be one or none.
    pub fn all(parts: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) if parts.is_empty() => Self::Truth(true),
            Err(parts) => Self::And(parts),
        }
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Truth(_)
            | Self::Number(_)
            | Self::Constant(_)
            | Self::Member(_)
            | Self::Null
            | Self::Slot(_) => vec![],
            Self::Read(_, all)
            | Self::Next(_, all)
            | Self::And(all)
            | Self::Or(all)
            | Self::List(all) => all.iter().collect(),
            Self::Not(a)
            | Self::Abs(a)
            | Self::Quantified(_, _, a)
            | Self::Padded(a, _)
            | Self::Round(a, ..)
            | Self::Size(a)
            | Self::Sound(a) => vec![a],
            Self::Implies(a, b)
            | Self::Compare(_, a, b)
            | Self::Arithmetic(_, a, b)
            | Self::OnList(_, a, b)
            | Self::Present(a, b, _) => vec![a, b],
            Self::If(all) => all.iter().collect(),
        }
    }

    /// Whether it, or any expression in it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    /// Whether evaluating it may meet a fault.
    pub fn is_partial(&self) -> bool {
        self.any(&|part| matches!(part, Self::Present(..)))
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
            Self::If(condition, branches) => {
                condition.visit(visitor);
                branches.iter().flatten().for_each(|effect| effect.visit(visitor));
            }
            Self::ForAll(_, inner) => inner.iter().for_each(|effect| effect.visit(visitor)),
        }
    }
}

impl Answer {
    /// Visits every expression in it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        match self {
            Self::Value(expr, _) => expr.visit(visitor),
            Self::Text(_) => {}
            Self::Record(fields) => fields.iter().for_each(|(_, field)| field.visit(visitor)),
            Self::Set(_, condition, item) => {
                condition.visit(visitor);
                item.visit(visitor);
            }
            Self::If(condition, branches) => {
                condition.visit(visitor);
                branches.iter().for_each(|branch| branch.visit(visitor));
            }
        }
    }
}

impl UseCase {
    /// All the clauses as one condition.
    pub fn precondition(&self) -> Expr {
        Expr::all(self.pre.iter().map(|clause| clause.condition.clone()).collect())
    }

    /// Whether the system picks some of its arguments.
    pub fn has_out(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.role == Role::Out)
    }

    /// The instance that a call belongs to: its arguments, with each number at its lowest.
    pub fn instance_of(&self, arguments: &[i64]) -> Vec<i64> {
        let each = self.parameters.iter().zip(arguments).map(|(parameter, &value)| match parameter
            .domain
        {
            Domain::Range(low, ..) if value != NULL => low,
            _ => value,
        });
        each.collect()
    }

    /// Visits every expression in it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        self.assume.visit(visitor);
        self.pre.iter().for_each(|clause| clause.condition.visit(visitor));
        self.post.iter().for_each(|effect| effect.visit(visitor));
        self.returns.iter().for_each(|answer| answer.visit(visitor));
    }
}

impl Contracts {
    pub fn values(&self, domain: Domain) -> RangeInclusive<i64> {
        match domain {
            Domain::Truth => 0..=1,
            Domain::Members(kind) => self.types[kind].members.clone(),
            Domain::Range(low, high, _) => low..=high,
            Domain::Nothing => 0..=0,
        }
    }

    pub fn cell_type(&self, cell: &[i64]) -> DataType {
        self.tables[cell[0] as usize].data_type
    }

    /// A state leaves these out.
    pub fn is_false_fact(&self, cell: &[i64], value: &Datum) -> bool {
        *value == Datum::FALSE && self.cell_type(cell).domain == Domain::Truth
    }

    pub fn type_of(&self, member: i64) -> usize {
        self.types.partition_point(|kind| *kind.members.end() < member)
    }

    /// How many tuples [`bindings`](Self::bindings) gives.
    pub fn count_bindings(&self, binders: &[Binder]) -> u128 {
        let sizes = binders.iter().map(|binder| {
            let (low, high) = self.ends(binder);
            (high - low + 1) as u128 + u128::from(binder.optional)
        });
        sizes.fold(1, u128::saturating_mul)
    }

    /// Every tuple of members, in ascending order. A number is null or at its lowest.
    pub fn bindings(&self, binders: &[Binder]) -> impl Iterator<Item = Vec<i64>> + use<> {
        let (lows, highs): (Vec<i64>, Vec<i64>) = binders.iter().map(|b| self.ends(b)).unzip();
        let firsts = binders.iter().zip(&lows).map(|(b, &low)| if b.optional { NULL } else { low });
        let firsts: Vec<i64> = firsts.collect();
        std::iter::successors(Some(firsts.clone()), move |tuple| {
            let place = (0..tuple.len()).rfind(|&place| tuple[place] < highs[place])?;
            let next = lows[place].max(tuple[place] + 1);
            Some([&tuple[..place], &[next], &firsts[place + 1..]].concat())
        })
    }

    fn ends(&self, binder: &Binder) -> (i64, i64) {
        match binder.domain {
            Domain::Range(low, ..) => (low, low),
            domain => self.values(domain).into_inner(),
        }
    }

    /// `arguments` with every value for the parameters that the system picks.
    pub fn picks(&self, use_case: &UseCase, arguments: &[i64]) -> Vec<Vec<i64>> {
        let mut tuples = vec![arguments.to_vec()];
        for (slot, parameter) in use_case.parameters.iter().enumerate() {
            if parameter.role == Role::Out {
                let with =
                    |tuple: &[i64], value| [&tuple[..slot], &[value], &tuple[slot + 1..]].concat();
                let longer = tuples.iter().flat_map(|tuple| {
                    self.values(parameter.domain).map(|value| with(tuple, value))
                });
                tuples = longer.collect();
            }
        }
        tuples
    }

    /// What the caller asks for: the instance, with what the system picks at its lowest.
    pub fn request_of(&self, use_case: &UseCase, arguments: &[i64]) -> Vec<i64> {
        let each = use_case.parameters.iter().zip(use_case.instance_of(arguments));
        each.map(|(p, value)| if p.role == Role::Out { self.ends(p).0 } else { value }).collect()
    }
}

/// A member's name or a refusal's, as the system knows it: text loses its quotes.
pub(crate) fn unquoted(name: &str) -> String {
    match name.starts_with('"').then(|| name.parse()) {
        Some(Ok(Value::String(text))) => text,
        _ => name.to_owned(),
    }
}
