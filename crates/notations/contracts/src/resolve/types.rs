//! Making a value fit where it stands: its type, whether it may be null, and its decimal places.

use specwalk_core::names;

use super::{Resolver, every};
use crate::model::{DataType, Domain, Expr, Fault, Form};
use crate::syntax::{self, Span};

pub(super) const ANY_NUMBER: Domain = Domain::Range(i64::MIN, i64::MAX, 0);

/// Larger integers do not survive JSON in every language.
const MAX_INTEGER: u64 = 1 << 53;
/// Nor do decimals of more digits.
const MAX_DIGITS: u32 = 15;
/// Joining or filtering lists takes terms by the square of their length.
const MAX_ITEMS: usize = 100;

pub(super) type Typed = (Expr, DataType);

impl Resolver<'_> {
    pub(super) fn condition(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        self.typed(expr, Domain::Truth.one()).map(|(condition, _)| condition)
    }

    pub(super) fn number(&mut self, expr: &syntax::Expr) -> Option<Typed> {
        self.typed(expr, ANY_NUMBER.one())
    }

    pub(super) fn whole_number(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        self.stored(expr, ANY_NUMBER.one())
    }

    /// A value of the kind of `wanted`. Ranges, places and lengths are not compared.
    pub(super) fn typed(&mut self, expr: &syntax::Expr, wanted: DataType) -> Option<Typed> {
        let found = self.expr(expr, Some(wanted.domain))?;
        self.fit(found, wanted, &expr.span)
    }

    /// As [`typed`](Self::typed), and with just the places of `wanted`.
    pub(super) fn stored(&mut self, expr: &syntax::Expr, wanted: DataType) -> Option<Expr> {
        let (found, places) = (self.typed(expr, wanted)?, wanted.domain.places());
        if found.1.domain.places() > places {
            let has = names::count(found.1.domain.places() as usize, "decimal place");
            let error =
                self.error("type", format!("this has {has}, but {places} fit here"), &expr.span);
            return self.report(error.help(format!("write `round(…, {places})`")));
        }
        self.padded(found, places, &expr.span).map(|(value, _)| value)
    }

    pub(super) fn fit(
        &mut self,
        (expr, found): Typed,
        wanted: DataType,
        span: &Span,
    ) -> Option<Typed> {
        let is_null = found.domain == Domain::Nothing;
        match (found.form, wanted.form) {
            _ if !agree(found.domain, wanted.domain) => {}
            (Form::Optional, Form::One) if !is_null => {
                let text = self.quote(span);
                let fault =
                    self.error("null", format!("needs a value for `{text}`, which is null"), span);
                let help = format!(
                    "test `{text} /= null` first: before an `and`, or in `pre`, `assume` or `if`"
                );
                return Some(self.present(expr, found.domain, Fault(fault.help(help).into())));
            }
            (Form::One, Form::One)
            | (Form::One | Form::Optional, Form::Optional)
            | (Form::List(_), Form::List(_)) => {
                return Some((expr, found));
            }
            _ => {}
        }
        let message =
            format!("expected {}, but this is {}", self.describe(wanted), self.describe(found));
        let error = self.error("type", message, span);
        self.report(match (found.form, wanted.form) {
            (Form::Optional, Form::One) if is_null => {
                error.help("a type that takes null ends in `?`")
            }
            (Form::One, Form::List(_)) => {
                error.help("a list of one item has brackets, as in `[x]`")
            }
            _ => error,
        })
    }

    /// A value that may be null, where one that is not is needed.
    pub(super) fn present(&self, expr: Expr, domain: Domain, fault: Fault) -> Typed {
        let stand_in = match domain {
            Domain::Range(low, _, places) => Expr::number(low, places),
            Domain::Members(_) => Expr::Member(*self.model.values(domain).start()),
            Domain::Truth | Domain::Nothing => Expr::Truth(false),
        };
        (Expr::Present(expr.into(), stand_in.into(), fault), domain.one())
    }

    /// Gives all the numbers the places of the most precise one.
    pub(super) fn aligned(&mut self, all: Vec<Typed>, span: &Span) -> Option<Vec<Expr>> {
        let places = all.iter().map(|(_, data_type)| data_type.domain.places()).max().unwrap_or(0);
        every(all.into_iter().map(|typed| Some(self.padded(typed, places, span)?.0)))
    }

    pub(super) fn aligned_pair(&mut self, a: Typed, b: Typed, span: &Span) -> Option<[Expr; 2]> {
        self.aligned(vec![a, b], span)?.try_into().ok()
    }

    pub(super) fn padded(
        &mut self,
        (expr, data_type): Typed,
        places: u32,
        span: &Span,
    ) -> Option<Typed> {
        match data_type.domain {
            Domain::Range(.., has) if has < places => {
                self.checked(Expr::Padded(expr.into(), places - has), span)
            }
            _ => Some((expr, data_type)),
        }
    }

    /// An expression with its type, if that is within the limits.
    pub(super) fn checked(&mut self, expr: Expr, span: &Span) -> Option<Typed> {
        let data_type = self.model.data_type(&mut self.scope, &expr);
        self.within_limits(data_type, span).map(|()| (expr, data_type))
    }

    pub(super) fn within_limits(&mut self, data_type: DataType, span: &Span) -> Option<()> {
        let (size, places) = match data_type.domain {
            Domain::Range(low, high, places) => {
                (low.unsigned_abs().max(high.unsigned_abs()), places)
            }
            _ => (0, 0),
        };
        let message = if places > MAX_DIGITS || places > 0 && size >= 10u64.pow(MAX_DIGITS) {
            format!("this can be a decimal of more than {MAX_DIGITS} digits")
        } else if size > MAX_INTEGER {
            "this can be a number beyond ±2^53".to_owned()
        } else if data_type.form.width() > MAX_ITEMS {
            format!("this can be a list of more than {MAX_ITEMS} items")
        } else {
            return Some(());
        };
        self.report(self.error("limit", message, span))
    }

    pub(super) fn describe(&self, data_type: DataType) -> String {
        let one = match (data_type.domain, data_type.form) {
            (Domain::Nothing, Form::List(_)) => return "a list".to_owned(),
            (Domain::Nothing, _) => return "null".to_owned(),
            (Domain::Truth, _) => "a condition".to_owned(),
            (Domain::Range(..), _) => "a number".to_owned(),
            (Domain::Members(kind), _) => format!("a `{}`", self.model.types[kind].name),
        };
        match data_type.form {
            Form::One => one,
            Form::Optional => one + " or null",
            Form::List(_) => format!("a list, each item {one}"),
        }
    }
}

/// Whether values of the two can be compared.
pub(super) fn agree(a: Domain, b: Domain) -> bool {
    a == b || a.is_numeric() && b.is_numeric() || a == Domain::Nothing || b == Domain::Nothing
}
