//! Maps values, of which there are endlessly many, to the solver's integers, keeping their order.
//!
//! An even *cell* is one value: a multiple of the resolution, or a string that the model names. An
//! odd cell is all the values between its neighbours. The outermost cells of a quantity, at the
//! *edge*, hold all that lies beyond. So every value has a cell, and what holds of no cell holds
//! of no value. A fixed grid would be simpler, but would call `x * 1000 in (1..2)` impossible.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use crate::arithmetic::Operator;
use crate::decimal::unit;
use crate::expr::Expr;
use crate::functions::calendar::{MONTHS, WEEKDAYS};
use crate::functions::number;
use crate::functions::text::after_prefix;
use crate::temporal::{DAY, DAYS};
use crate::value::{Datum, Kind, OTHER};

/// This leaves room for numbers up to a billion within the edge.
const MAX_PLACES: i64 = 9;
/// The solver's variables have 64 bits.
const MAX_EDGE: i128 = 1 << 61;
/// Over 10,000 years.
const TEMPORAL_EDGE: i128 = 2 * DAY as i128 * 4_000_000;

#[derive(Clone)]
pub struct Grid {
    pub places: i64,
    number_edge: i128,
    /// A whole number that is larger than the model's own, and well within the edge if that can be.
    pub past_constants: i128,
    /// Sorted.
    pub texts: Vec<String>,
}

impl Grid {
    /// A grid that is fine and wide enough for the constants of `expressions`, and for some
    /// arithmetic on them.
    pub fn new<'a>(expressions: impl Iterator<Item = &'a Expr>, mut places: i64) -> Self {
        let mut texts = vec![OTHER.to_owned()];
        let mut total: i128 = 100;
        // The places that multiplying or dividing may call for.
        let mut finer = 0;
        for expr in expressions {
            match expr {
                Expr::Const(Datum::Text(text)) => texts.push(text.clone()),
                Expr::Const(Datum::Quantity(Kind::Number, amount)) => {
                    // A constant that no grid could hold must not cost the others their cells.
                    let written = amount.fractional_digit_count();
                    places = places.max(if written <= MAX_PLACES { written } else { 2 });
                    total += amount
                        .abs()
                        .to_i128()
                        .filter(|&size| size < MAX_EDGE / 8)
                        .map_or(0, |size| size + 1);
                }
                Expr::Arithmetic(Operator::Add | Operator::Subtract, _) => {}
                Expr::Arithmetic(_, pair) => {
                    let factors = pair.iter().filter_map(|operand| operand.constant()?.amount());
                    let digits = factors
                        .map(|factor| factor.digits() as i64 - factor.fractional_digit_count());
                    finer = digits.fold(finer.max(2), i64::max);
                }
                Expr::Call(function, _, arguments) => {
                    let second = arguments.get(1).and_then(Expr::constant);
                    match function.name() {
                        "starts with" => {
                            texts.extend(second.and_then(Datum::text).and_then(after_prefix))
                        }
                        "day of week" => texts.extend(WEEKDAYS.map(String::from)),
                        "month of year" => texts.extend(MONTHS.map(String::from)),
                        // A fault may round to one more place, and the half of that needs another.
                        name if number::rounding(name).is_some() => {
                            finer = finer.max(number::scale(second).unwrap_or(0) + 2);
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        texts.sort_unstable();
        texts.dedup();
        let room = if finer > 0 { 1_000 } else { 4 };
        let reach = (total * room).min(MAX_EDGE / 2);
        let edge = |places: i64| 2 * reach * 10i128.pow(places as u32);
        let places = (places + finer).min(MAX_PLACES);
        let places = (0..=places).rev().find(|&fewer| edge(fewer) <= MAX_EDGE).unwrap_or(0);
        Self { places, number_edge: edge(places), past_constants: total.min(reach / 4), texts }
    }

    /// The cells from one whole number, second or month to the next.
    pub fn scale(&self, kind: Kind) -> i128 {
        2 * 10i128.pow(self.places_of(kind) as u32)
    }

    pub fn edge(&self, kind: Kind) -> i128 {
        if kind == Kind::Number { self.number_edge } else { TEMPORAL_EDGE }
    }

    /// The lowest and highest cell that a value of `kind` can have.
    pub fn range(&self, kind: Kind) -> (i128, i128) {
        let day = 2 * i128::from(DAY);
        match kind {
            Kind::Boolean | Kind::Compound => (0, 1),
            Kind::Text => {
                (1 + i128::from(self.texts[0].is_empty()), 2 * self.texts.len() as i128 + 1)
            }
            Kind::Time => (0, day - 1),
            Kind::ZonedTime(_) => (-day, 2 * day),
            Kind::Date | Kind::DateTime | Kind::ZonedDateTime(_) => {
                (day * i128::from(DAYS.0), day * i128::from(DAYS.1 + 1) - 1)
            }
            _ => (-self.edge(kind), self.edge(kind)),
        }
    }

    /// A value's cell, and whether that holds no other value.
    pub fn cell(&self, value: &Datum) -> (i128, bool) {
        match value {
            Datum::Null => (0, true),
            Datum::List(_) | Datum::Context(_) => (0, false),
            Datum::Boolean(truth) => ((*truth).into(), true),
            Datum::Text(text) => match self.texts.binary_search(text) {
                Ok(at) => (2 * at as i128 + 2, true),
                Err(at) => (2 * at as i128 + 1, false),
            },
            Datum::Quantity(kind, amount) => {
                let (edge, steps) = (self.edge(*kind), amount * unit(-self.places_of(*kind)));
                let steps = steps.clamp((-edge / 2).into(), (edge / 2).into());
                let below = steps.with_scale_round(0, RoundingMode::Floor);
                let cell =
                    2 * below.to_i128().unwrap_or(0) + i128::from(!(steps - below).is_zero());
                (cell, cell % 2 == 0 && cell.abs() < edge)
            }
        }
    }

    /// A value in the cell: its middle, or a string next to its neighbour.
    pub fn value(&self, kind: Kind, cell: i128) -> Datum {
        match kind {
            Kind::Boolean => Datum::Boolean(cell != 0),
            Kind::Text if cell < 2 => Datum::Text(String::new()),
            Kind::Text => {
                let named = &self.texts[cell as usize / 2 - 1];
                let longer = |end| format!("{named}{end}");
                let within = |text: &String| self.cell(&Datum::Text(text.clone())).0 == cell;
                Datum::Text(
                    ["", "x", " ", "\t"].map(longer).into_iter().find(within).unwrap_or_default(),
                )
            }
            _ => {
                let amount = BigDecimal::new((5 * cell).into(), self.places_of(kind) + 1);
                Datum::quantity(kind, amount.normalized()).unwrap_or(Datum::Null)
            }
        }
    }

    fn places_of(&self, kind: Kind) -> i64 {
        if kind == Kind::Number { self.places } else { 0 }
    }
}
