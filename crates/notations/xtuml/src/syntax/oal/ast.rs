//! A body as it was written.

use crate::model::Span;
use crate::syntax::token::Token;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl<'a> From<Token<'a>> for Name<'a> {
    fn from(Token { text, span, .. }: Token<'a>) -> Self {
        Self { text, span }
    }
}

pub type Block<'a> = Vec<Statement<'a>>;

pub struct Statement<'a> {
    /// For a statement that holds a block, only its head.
    pub span: Span,
    pub kind: StatementKind<'a>,
}

pub enum StatementKind<'a> {
    Assign(Expr<'a>, Expr<'a>),
    Call(Expr<'a>),
    If(Vec<(Expr<'a>, Block<'a>)>, Block<'a>),
    While(Expr<'a>, Block<'a>),
    ForEach(Name<'a>, Expr<'a>, Block<'a>),
    Break,
    Continue,
    Return(Option<Expr<'a>>),
    Stop,
    Create(Option<Expr<'a>>, Name<'a>),
    Delete(Expr<'a>),
    /// The operands are the two participants, and then any link instance.
    Relate {
        undo: bool,
        operands: Vec<Expr<'a>>,
        across: Across<'a>,
    },
    Select {
        many: bool,
        target: Expr<'a>,
        from: Selection<'a>,
        filter: Option<Expr<'a>>,
    },
    /// An event that is sent, or else kept in a variable.
    Event(Option<Expr<'a>>, Box<EventSpec<'a>>),
    /// Sends an event that was made earlier.
    Generate(Expr<'a>),
}

pub enum Selection<'a> {
    Instances(Name<'a>),
    Related(Expr<'a>, Vec<(Name<'a>, Across<'a>)>),
}

/// `R1.'phrase'`.
pub struct Across<'a> {
    /// In a navigation, up to the closing bracket.
    pub span: Span,
    pub association: Name<'a>,
    pub phrase: Option<Name<'a>>,
}

pub struct EventSpec<'a> {
    pub label: Name<'a>,
    pub meaning: Option<Name<'a>>,
    pub arguments: Arguments<'a>,
    pub target: Target<'a>,
}

pub enum Target<'a> {
    Instance(Expr<'a>),
    /// `K class`, `K assigner` or `K creator`.
    Class(Name<'a>),
}

pub type Arguments<'a> = Vec<(Name<'a>, Expr<'a>)>;

pub struct Expr<'a> {
    pub span: Span,
    pub kind: ExprKind<'a>,
}

pub enum ExprKind<'a> {
    Boolean(bool),
    Integer(i64),
    Real(f64),
    String(&'a str),
    Name(&'a str),
    /// An enumerator, or a constant with its group.
    Scoped(Name<'a>, Name<'a>),
    Member(Box<Expr<'a>>, Name<'a>),
    Index(Box<Expr<'a>>, Box<Expr<'a>>),
    Call(Box<Call<'a>>),
    Unary(Unary, Box<Expr<'a>>),
    /// Operators of one precedence, applied from the left. A long sum stays shallow this way.
    Chain(Box<Expr<'a>>, Vec<(Operator, Expr<'a>)>),
    And(Vec<Expr<'a>>),
    Or(Vec<Expr<'a>>),
}

pub struct Call<'a> {
    pub receiver: Receiver<'a>,
    pub name: Name<'a>,
    pub arguments: Arguments<'a>,
    /// The component that a message is addressed to.
    pub to: Option<Expr<'a>>,
}

pub enum Receiver<'a> {
    Function,
    /// A class, port or external entity.
    Named(Name<'a>),
    Instance(Expr<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Not,
    Minus,
    Plus,
    Cardinality,
    Empty,
    NotEmpty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Union,
    Multiply,
    Divide,
    Remainder,
    Intersection,
    SymmetricDifference,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    /// By precedence, loosest first.
    pub const LEVELS: [&[Self]; 3] = [
        &[Self::Equal, Self::NotEqual, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast],
        &[Self::Add, Self::Subtract, Self::Union],
        &[
            Self::Multiply,
            Self::Divide,
            Self::Remainder,
            Self::Intersection,
            Self::SymmetricDifference,
        ],
    ];

    pub fn compares(self) -> bool {
        Self::LEVELS[0].contains(&self)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Union => "|",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Intersection => "&",
            Self::SymmetricDifference => "^",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}
