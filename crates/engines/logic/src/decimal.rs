//! Exact decimals. A variable holds a whole number of its [`Resolution`], so that "the value next
//! to 1.5" exists and the solver needs only integers.

use std::fmt;

use specwalk_core::Value;

/// A fraction in lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ratio {
    numerator: i128,
    denominator: i128,
}

impl Ratio {
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };

    /// `None` for a zero denominator, or on overflow.
    pub fn new(numerator: i128, denominator: i128) -> Option<Self> {
        let common = gcd(numerator.checked_abs()?, denominator.checked_abs()?);
        let common = common * denominator.signum();
        Some(Self { numerator: numerator.checked_div(common)?, denominator: denominator / common })
    }

    /// Reads `12`, `-0.25` or `1.5e3`. `None` for other text, and for more than some 38 digits.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mantissa: i128 = format!("{whole}{fraction}").parse().ok()?;
        let exponent =
            exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
        let power = 10i128.checked_pow(exponent.unsigned_abs())?;
        match exponent {
            0.. => Self::new(mantissa.checked_mul(power)?, 1),
            _ => Self::new(mantissa, power),
        }
    }

    /// The number that a JSON number was written as.
    pub fn from_value(value: &Value) -> Option<Self> {
        Self::parse(&value.as_number()?.to_string())
    }

    pub fn numerator(self) -> i128 {
        self.numerator
    }

    pub fn denominator(self) -> i128 {
        self.denominator
    }

    /// How many decimal places it takes, if they end.
    pub fn places(self) -> Option<u32> {
        (0..=38).find(|&places| 10i128.pow(places) % self.denominator == 0)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scaled = self.places().and_then(|places| {
            let factor = 10i128.pow(places) / self.denominator;
            Some((self.numerator.checked_mul(factor)?, places as usize))
        });
        match scaled {
            None => write!(f, "{}/{}", self.numerator, self.denominator),
            Some((whole, 0)) => write!(f, "{whole}"),
            Some((scaled, places)) => {
                let digits = format!("{:0>1$}", scaled.unsigned_abs(), places + 1);
                let (whole, fraction) = digits.split_at(digits.len() - places);
                write!(f, "{}{whole}.{fraction}", if scaled < 0 { "-" } else { "" })
            }
        }
    }
}

/// The distance between neighbouring values of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resolution(Ratio);

impl Resolution {
    pub const WHOLE: Self = Self(Ratio::ONE);

    /// `None` unless `step` is positive, and a decimal of at most 18 digits.
    pub fn new(step: Ratio) -> Option<Self> {
        let fits = (1..10i128.pow(18)).contains(&step.numerator) && step.places()? <= 18;
        fits.then_some(Self(step))
    }

    /// The resolution of numbers with so many decimal places.
    pub fn of_places(places: u32) -> Option<Self> {
        Self::new(Ratio::new(1, 10i128.checked_pow(places)?)?)
    }

    pub fn step(self) -> Ratio {
        self.0
    }

    /// How many steps make `value`. `None` if it lies between two.
    pub fn count(self, value: Ratio) -> Option<i128> {
        let count = Ratio::new(
            value.numerator.checked_mul(self.0.denominator)?,
            value.denominator.checked_mul(self.0.numerator)?,
        )?;
        (count.denominator == 1).then_some(count.numerator)
    }

    /// The value of so many steps. It saturates, which no count that fits an `i64` does.
    pub fn value(self, count: i128) -> Ratio {
        let numerator = count.saturating_mul(self.0.numerator).max(-i128::MAX);
        Ratio::new(numerator, self.0.denominator).expect("the denominator is positive")
    }

    /// Whether JSON carries the values up to `count` steps exactly: as 64-bit integers, or as
    /// decimals of 15 digits.
    pub fn is_exact_in_json(self, count: i128) -> bool {
        let most = count.saturating_mul(self.0.numerator);
        match self.0.places() {
            Some(0) => i64::try_from(most).is_ok(),
            Some(places) => {
                let digits = most.saturating_mul(10i128.pow(places) / self.0.denominator);
                digits.unsigned_abs() < 10u128.pow(15)
            }
            None => false,
        }
    }

    /// A whole resolution gives JSON integers, and any other gives floats, such as `2.0`.
    pub fn to_value(self, count: i128) -> Value {
        let value = self.value(count);
        match i64::try_from(value.numerator) {
            Ok(whole) if self.0.denominator == 1 => whole.into(),
            _ => value.to_string().parse::<f64>().map_or(Value::Null, Value::from),
        }
    }
}

/// The greatest common divisor of two numbers that are not negative.
pub fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ratio(text: &str) -> Ratio {
        Ratio::parse(text).unwrap()
    }

    #[test]
    fn decimals_read_and_print_exactly() {
        let printed = ["-0.250", "1.5e3", "25e-3", "7", "-0.0"].map(|text| ratio(text).to_string());
        assert_eq!(printed, ["-0.25", "1500", "0.025", "7", "0"]);
        for text in ["", "-", ".", "1.-5", "1e99", "x", "1.2.3"] {
            assert_eq!(Ratio::parse(text), None, "{text}");
        }
        assert_eq!(Ratio::new(1, 0), None);
        assert_eq!(Ratio::new(0, 0), None);
        assert_eq!(Ratio::new(2, -6).unwrap().to_string(), "-1/3");
    }

    #[test]
    fn every_count_survives_json() {
        for step in ["0.1", "0.25", "0.000001", "5"] {
            let resolution = Resolution::new(ratio(step)).unwrap();
            for count in (-2000..2000).chain([999_999_999_999]) {
                let value = Ratio::from_value(&resolution.to_value(count)).unwrap();
                assert_eq!(resolution.count(value), Some(count));
            }
        }
        assert_eq!(Resolution::of_places(1).unwrap().count(ratio("0.15")), None);
    }
}
