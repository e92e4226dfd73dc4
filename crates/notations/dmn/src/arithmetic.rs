//! FEEL's arithmetic: decimals of 34 digits, rounded half to even, and null where it fails.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, One, RoundingMode, ToPrimitive, Zero};

use crate::temporal;
use crate::value::{Kind, Scalar};

const DIGITS: u64 = 34;
/// The largest exponent of a decimal128.
const MAX_EXPONENT: i64 = 6144;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Power => "**",
        }
    }

    /// The kind of the result, if the operator takes such operands.
    pub fn result(self, left: Kind, right: Kind) -> Option<Kind> {
        use Kind::{Date, DateTime, Duration, Months, Number, Text, Time};
        use Operator::{Add, Divide, Multiply, Subtract};
        match (left, self, right) {
            (Number, _, Number) | (Text, Add, Text) => Some(left),
            (Duration | Months, Add | Subtract, _) if left == right => Some(left),
            (Date | DateTime, Add | Subtract, Duration | Months) => Some(left),
            (Time, Add | Subtract, Duration) => Some(left),
            (Duration | Months, Add, Date | DateTime) | (Duration, Add, Time) => Some(right),
            (Date | DateTime | Time, Subtract, _) if left == right => Some(Duration),
            (Duration | Months, Multiply | Divide, Number) => Some(left),
            (Number, Multiply, Duration | Months) => Some(right),
            (Duration | Months, Divide, _) if left == right => Some(Number),
            _ => None,
        }
    }

    pub fn apply(self, left: &Scalar, right: &Scalar) -> Scalar {
        self.try_apply(left, right).unwrap_or(Scalar::Null)
    }

    fn try_apply(self, left: &Scalar, right: &Scalar) -> Option<Scalar> {
        /// Joining a string to itself, decision after decision, would double it each time.
        const MAX_TEXT: usize = 1 << 16;
        let kind = self.result(left.kind()?, right.kind()?)?;
        if let (Scalar::Text(a), Scalar::Text(b)) = (left, right) {
            return (a.len() + b.len() <= MAX_TEXT).then(|| Scalar::Text(format!("{a}{b}")));
        }
        let (a, b) = (left.amount()?, right.amount()?);
        let on_calendar = matches!(kind, Kind::Date | Kind::DateTime);
        let amount = match self {
            Self::Add if on_calendar && left.kind()? == Kind::Months => temporal::add_months(b, a)?,
            Self::Add | Self::Subtract if on_calendar && right.kind()? == Kind::Months => {
                temporal::add_months(a, &if self == Self::Add { b.clone() } else { -b })?
            }
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide if b.is_zero() => return None,
            Self::Divide => a / b,
            Self::Power => power(a, b)?,
        };
        Some(Scalar::Quantity(kind, temporal::normalize(kind, round(amount, DIGITS)?)?))
    }
}

/// Reads `12`, `-.5` or `1.5e3`, and keeps the decimal places that were written.
pub fn parse(text: &str) -> Option<BigDecimal> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = digits.strip_prefix(['-', '+']).unwrap_or(digits);
    let plain = unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    // Room for any number in plain digits.
    let small = text.len() as i64 <= 2 * MAX_EXPONENT && exponent.parse::<i16>().is_ok();
    round((plain && small).then(|| text.parse().ok())??, DIGITS)
}

/// `10^-places`.
pub fn unit(places: i64) -> BigDecimal {
    BigDecimal::new(1.into(), places)
}

fn round(amount: BigDecimal, digits: u64) -> Option<BigDecimal> {
    let exponent = amount.digits() as i64 - amount.fractional_digit_count() - 1;
    match () {
        _ if exponent < -MAX_EXPONENT => Some(BigDecimal::zero()),
        _ if exponent > MAX_EXPONENT => amount.is_zero().then(BigDecimal::zero),
        _ if amount.digits() <= digits => Some(amount),
        _ => Some(amount.with_precision_round(NonZeroU64::new(digits)?, RoundingMode::HalfEven)),
    }
}

/// A fractional exponent gives some 15 digits.
fn power(base: &BigDecimal, exponent: &BigDecimal) -> Option<BigDecimal> {
    const WORKING_DIGITS: u64 = 2 * DIGITS;
    if !exponent.is_integer() {
        return parse(&base.to_f64()?.powf(exponent.to_f64()?).to_string());
    }
    let exponent = exponent.to_i32()?;
    let mut result = BigDecimal::one();
    for bit in (0..u32::BITS).rev() {
        result = round(result.square(), WORKING_DIGITS)?;
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            result = round(result * base, WORKING_DIGITS)?;
        }
    }
    match exponent {
        0.. => Some(result),
        _ => (!result.is_zero()).then(|| BigDecimal::one() / result),
    }
}
