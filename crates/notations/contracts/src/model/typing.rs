//! The type of a checked expression: its domain, and whether it may be null or is a list.

use super::{
    Arithmetic, Binder, Contracts, DataType, Decimal, Domain, Expr, Form, ListOperator, Quantifier,
    UseCase,
};

/// Far past any number that the resolver lets through, and safe to add and to negate.
const SATURATED: i128 = 1 << 61;

impl Contracts {
    /// `scope` holds the slots. A number's range holds every value that it can have.
    pub fn data_type(&self, scope: &mut Vec<Binder>, expr: &Expr) -> DataType {
        let exactly = |Decimal { digits, places }| Domain::Range(digits, digits, places).one();
        let mut of = |expr: &Expr| self.data_type(scope, expr);
        match expr {
            Expr::Number(number) => exactly(*number),
            Expr::Constant(index) => exactly(self.constants[*index]),
            Expr::Member(member) => Domain::Members(self.type_of(*member)).one(),
            Expr::Null => DataType { domain: Domain::Nothing, form: Form::Optional },
            Expr::Slot(slot) => scope[*slot].data_type(),
            Expr::Read(table, _) | Expr::Next(table, _) => self.tables[*table].data_type,
            Expr::Present(inner, ..) => of(inner).domain.one(),
            Expr::If(parts) => of(&parts[1]).or(of(&parts[2])),
            Expr::Arithmetic(operator, a, b) => result(*operator, of(a).domain, of(b).domain).one(),
            Expr::Abs(inner) => {
                let domain = of(inner).domain;
                let (low, high) = ends(domain);
                range(low.max(-high).max(0), high.max(-low), domain.places()).one()
            }
            Expr::Padded(inner, more) => {
                let DataType { domain, form } = of(inner);
                let ((low, high), factor) = (ends(domain), 10i128.pow(*more));
                DataType {
                    domain: range(
                        low.saturating_mul(factor),
                        high.saturating_mul(factor),
                        domain.places() + more,
                    ),
                    form,
                }
            }
            Expr::Round(inner, places, fewer) => {
                let (low, high) = ends(of(inner).domain);
                range(rounded(low, *fewer), rounded(high, *fewer), places - fewer).one()
            }
            Expr::Size(list) => Domain::Range(0, of(list).form.width() as i64, 0).one(),
            Expr::List(items) => {
                let domain =
                    items.iter().fold(Domain::Nothing, |all, item| all.or(of(item).domain));
                DataType { domain, form: Form::List(items.len()) }
            }
            Expr::OnList(operator, list, other) => on_list(*operator, of(list), of(other)),
            Expr::Quantified(quantifier @ (Quantifier::Count | Quantifier::Sum), binders, body) => {
                let times = self.count_bindings(binders).min(SATURATED as u128) as i128;
                scope.extend(binders.iter().cloned());
                let each = match quantifier {
                    Quantifier::Sum => self.data_type(scope, body).domain,
                    _ => Domain::Range(0, 1, 0),
                };
                scope.truncate(scope.len() - binders.len());
                let (low, high) = ends(each);
                range(low * times, high * times, each.places()).one()
            }
            Expr::Truth(_)
            | Expr::Not(_)
            | Expr::And(_)
            | Expr::Or(_)
            | Expr::Implies(..)
            | Expr::Compare(..)
            | Expr::Quantified(..)
            | Expr::Sound(_) => Domain::Truth.one(),
        }
    }

    /// The two sides of a comparison of numbers that are never null, and their domains.
    pub fn numeric_sides<'e>(
        &self,
        use_case: &UseCase,
        expr: &'e Expr,
    ) -> Option<[(&'e Expr, Domain); 2]> {
        let Expr::Compare(_, a, b) = expr else { return None };
        let side = |side: &'e Expr| {
            let DataType { domain, form } = self.data_type(&mut use_case.parameters.clone(), side);
            (domain.is_numeric() && form == Form::One).then_some((side, domain))
        };
        Some([side(a)?, side(b)?])
    }
}

impl Domain {
    /// One that holds both. They are of one kind, and numbers have the same places.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Range(a, b, places), Self::Range(c, d, _)) => {
                Self::Range(a.min(c), b.max(d), places)
            }
            (Self::Nothing, _) => other,
            _ => self,
        }
    }
}

impl DataType {
    fn or(self, other: Self) -> Self {
        let form = match (self.form, other.form) {
            (Form::List(a), Form::List(b)) => Form::List(a.max(b)),
            (Form::One, Form::One) => Form::One,
            _ => Form::Optional,
        };
        Self { domain: self.domain.or(other.domain), form }
    }
}

/// `value` with so many `fewer` places. A half goes away from zero.
pub(crate) fn rounded(value: i128, fewer: u32) -> i128 {
    let unit = 10i128.pow(fewer);
    (value + value.signum() * (unit / 2)) / unit
}

fn on_list(operator: ListOperator, list: DataType, other: DataType) -> DataType {
    let (most, (low, high)) = (list.form.width(), ends(other.domain));
    let count = |count: i128| count.clamp(0, most as i128) as usize;
    match operator {
        ListOperator::Join => {
            DataType { form: Form::List(most + other.form.width()), ..list.or(other) }
        }
        ListOperator::Take => DataType { form: Form::List(count(high)), ..list },
        ListOperator::Drop => DataType { form: Form::List(most - count(low)), ..list },
        ListOperator::Without => list,
        ListOperator::Has => Domain::Truth.one(),
        ListOperator::Item => DataType { form: Form::Optional, ..list },
    }
}

fn result(operator: Arithmetic, left: Domain, right: Domain) -> Domain {
    let (a, b) = (ends(left), ends(right));
    let places = match operator {
        Arithmetic::Multiply => left.places() + right.places(),
        Arithmetic::Divide => left.places() - right.places(),
        _ => left.places(),
    };
    if operator == Arithmetic::Modulo && (a.0 < a.1 || b.0 < b.1) {
        let most = b.0.abs().max(b.1.abs()) - 1;
        return range(a.0.clamp(-most, 0), a.1.clamp(0, most), places);
    }
    let mut corners =
        [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operator.apply(a, b));
    corners.sort_unstable();
    range(corners[0], corners[3], places)
}

fn ends(domain: Domain) -> (i128, i128) {
    if let Domain::Range(low, high, _) = domain { (low.into(), high.into()) } else { (0, 0) }
}

fn range(low: i128, high: i128, places: u32) -> Domain {
    let [low, high] = [low, high].map(|end| end.clamp(-SATURATED, SATURATED) as i64);
    Domain::Range(low, high, places)
}
