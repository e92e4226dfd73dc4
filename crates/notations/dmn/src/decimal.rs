//! FEEL's numbers: decimals of 34 digits, rounded half to even.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, One, RoundingMode, ToPrimitive, Zero};

/// The precision of a decimal128.
pub const DIGITS: u64 = 34;
/// The largest exponent of a decimal128.
const MAX_EXPONENT: i64 = 6144;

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

pub fn round(amount: BigDecimal, digits: u64) -> Option<BigDecimal> {
    let exponent = amount.digits() as i64 - amount.fractional_digit_count() - 1;
    match () {
        _ if exponent < -MAX_EXPONENT => Some(BigDecimal::zero()),
        _ if exponent > MAX_EXPONENT => amount.is_zero().then(BigDecimal::zero),
        _ if amount.digits() <= digits => Some(amount),
        _ => Some(amount.with_precision_round(NonZeroU64::new(digits)?, RoundingMode::HalfEven)),
    }
}

/// A fractional exponent gives some 15 digits.
pub fn power(base: &BigDecimal, exponent: &BigDecimal) -> Option<BigDecimal> {
    /// Enough that rounding at each squaring does not show in the result.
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
