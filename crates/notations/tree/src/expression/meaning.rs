//! What expressions mean: exact arithmetic, and a logic with a third value.
//!
//! A comparison is neither true nor false if it reads a classification that does not apply, or a
//! fault that is no number, or divides by zero. As in SQL's `CHECK`, only false rules a test out.

use specwalk_logic::{Term, Terms};

use crate::formula::Relation;

/// Keeps a number, counted in the smallest unit of its classification, far inside 128 bits.
const MAX_DIGITS: usize = 20;
const MAX_DECIMALS: usize = 12;

#[derive(Clone, Copy)]
pub struct Truth {
    pub yes: Term,
    pub no: Term,
}

impl Truth {
    pub fn plain(terms: &mut Terms, yes: Term) -> Self {
        Self { yes, no: terms.not(yes) }
    }

    pub fn where_defined(terms: &mut Terms, defined: Term, holds: Term) -> Self {
        let fails = terms.not(holds);
        Self { yes: terms.and([defined, holds]), no: terms.and([defined, fails]) }
    }

    pub fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }

    pub fn all(terms: &mut Terms, parts: &[Self]) -> Self {
        let yes = terms.and(parts.iter().map(|part| part.yes));
        Self { yes, no: terms.or(parts.iter().map(|part| part.no)) }
    }

    pub fn any(terms: &mut Terms, parts: &[Self]) -> Self {
        let negated: Vec<Self> = parts.iter().map(|part| part.negated()).collect();
        Self::all(terms, &negated).negated()
    }

    pub fn implies(self, terms: &mut Terms, other: Self) -> Self {
        Self::any(terms, &[self.negated(), other])
    }

    pub fn same(self, terms: &mut Terms, other: Self) -> Self {
        let both = [self.implies(terms, other), other.implies(terms, self)];
        Self::all(terms, &both)
    }
}

/// A fraction whose denominator is above zero wherever it is defined.
#[derive(Clone, Copy)]
pub struct Number {
    pub numerator: Term,
    pub denominator: Term,
    pub defined: Term,
}

impl Number {
    pub fn constant(terms: &mut Terms, (digits, unit): (i128, i128)) -> Self {
        let (numerator, denominator) = (terms.constant(digits), terms.constant(unit));
        Self { numerator, denominator, defined: Term::TRUE }
    }

    /// Both numerators over one denominator.
    fn align(self, terms: &mut Terms, other: Self) -> (Term, Term, Term) {
        if self.denominator == other.denominator {
            return (self.numerator, other.numerator, self.denominator);
        }
        (
            terms.mul(self.numerator, other.denominator),
            terms.mul(other.numerator, self.denominator),
            terms.mul(self.denominator, other.denominator),
        )
    }

    pub fn compare(self, terms: &mut Terms, relation: Relation, other: Self) -> Truth {
        let (a, b, _) = self.align(terms, other);
        let (defined, holds) =
            (terms.and([self.defined, other.defined]), relation.term(terms, a, b));
        Truth::where_defined(terms, defined, holds)
    }

    /// `whole` drops the fraction of a quotient.
    pub fn apply(self, terms: &mut Terms, operator: char, other: Self, whole: bool) -> Self {
        let divides = matches!(operator, '/' | '%');
        let divisor = if divides { terms.ne(other.numerator, Term::FALSE) } else { Term::TRUE };
        let defined = terms.and([self.defined, other.defined, divisor]);
        if operator == '*' {
            let numerator = terms.mul(self.numerator, other.numerator);
            let denominator = terms.mul(self.denominator, other.denominator);
            return Self { numerator, denominator, defined };
        }
        let (a, b, unit) = self.align(terms, other);
        let (numerator, denominator) = match operator {
            '+' => (terms.add(a, b), unit),
            '-' => (terms.sub(a, b), unit),
            '%' => (terms.rem(a, b), unit),
            _ if whole => (terms.div(a, b), terms.constant(1)),
            _ => {
                let (positive, negated) = (terms.le(Term::FALSE, b), terms.sum(0, [(-1, a)]));
                (terms.ite(positive, a, negated), terms.abs(b))
            }
        };
        Self { numerator, denominator, defined }
    }
}

/// `-1.50` as −150 hundredths.
pub fn decimal(text: &str) -> Option<(i128, i128)> {
    let unsigned = text.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) || digits.len() > MAX_DIGITS {
        return None;
    }
    let sign = if text.starts_with(['-', '\u{2212}']) { -1 } else { 1 };
    let digits = digits.parse::<i128>().ok().filter(|_| fraction.len() <= MAX_DECIMALS)?;
    Some((sign * digits, 10i128.pow(fraction.len() as u32)))
}
