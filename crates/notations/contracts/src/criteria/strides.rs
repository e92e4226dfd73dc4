//! The steps in which numbers move. A counter that goes up by 2 is never 5, so the nearest values
//! to the boundary of `n <= 5` are 4 and 6. This is Granger's analysis of congruences.

use crate::model::{Arithmetic, Contracts, Effect, Expr, Form, Quantifier};

/// The numbers `base + k * step`, for any whole `k`. With a step of 0, that is just `base`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stride {
    pub base: i128,
    pub step: i128,
}

/// What holds of a table in every state.
pub(super) struct Movement {
    /// Whether it holds numbers that no use case changes, and that so count as constants.
    pub is_fixed: bool,
    pub stride: Stride,
}

pub(super) fn movements(model: &Contracts) -> Vec<Movement> {
    let mut starts = vec![None::<Stride>; model.tables.len()];
    for (cell, value) in &model.initial {
        let (start, data_type) = (&mut starts[cell[0] as usize], model.cell_type(cell));
        if data_type.domain.is_numeric() && data_type.form == Form::One {
            let value = Stride::exactly(value.scalars()[0]);
            *start = Some(start.map_or(value, |known| known.or(value)));
        }
    }
    let mut strides: Vec<Stride> =
        starts.iter().map(|start| start.unwrap_or(Stride::ANY)).collect();
    let mut writes = Vec::new();
    model.use_cases.iter().for_each(|use_case| find_writes(&use_case.post, &mut writes));
    // A step only ever shrinks to one of its divisors, so this ends.
    loop {
        let before = strides.clone();
        for &(table, value) in &writes {
            strides[table] = strides[table].or(stride_of(model, &strides, value));
        }
        if strides == before {
            break;
        }
    }
    let mut fixed: Vec<bool> =
        model.tables.values().map(|table| table.data_type.domain.is_numeric()).collect();
    writes.iter().for_each(|&(table, _)| fixed[table] = false);
    fixed.into_iter().zip(strides).map(|(is_fixed, stride)| Movement { is_fixed, stride }).collect()
}

fn find_writes<'a>(effects: &'a [Effect], writes: &mut Vec<(usize, &'a Expr)>) {
    for effect in effects {
        match effect {
            Effect::Write { table, value, .. } => writes.push((*table, value)),
            Effect::If(_, branches) => branches.iter().for_each(|inner| find_writes(inner, writes)),
            Effect::ForAll(_, inner) => find_writes(inner, writes),
        }
    }
}

fn stride_of(model: &Contracts, strides: &[Stride], expr: &Expr) -> Stride {
    let of = |expr| stride_of(model, strides, expr);
    match expr {
        Expr::Number(number) => Stride::exactly(number.digits),
        Expr::Constant(index) => Stride::exactly(model.constants[*index].digits),
        Expr::Read(table, _) => strides[*table],
        Expr::Padded(inner, more) => of(inner).times(Stride::exactly(10i64.pow(*more))),
        Expr::If(parts) => of(&parts[1]).or(of(&parts[2])),
        Expr::Quantified(Quantifier::Sum, _, body) => of(body).or(Stride::exactly(0)),
        Expr::Arithmetic(operator, a, b) => {
            let (a, b) = (of(a), of(b));
            match operator {
                Arithmetic::Add => Stride::new(a.base + b.base, gcd(a.step, b.step)),
                Arithmetic::Subtract => Stride::new(a.base - b.base, gcd(a.step, b.step)),
                Arithmetic::Multiply => a.times(b),
                Arithmetic::Min | Arithmetic::Max => a.or(b),
                Arithmetic::Divide | Arithmetic::Modulo => Stride::ANY,
            }
        }
        _ => Stride::ANY,
    }
}

impl Stride {
    const ANY: Self = Self { base: 0, step: 1 };

    /// One too large to multiply again says nothing.
    fn new(base: i128, step: i128) -> Self {
        match base.abs().max(step) > 1 << 60 {
            true => Self::ANY,
            false => Self { base: base.checked_rem_euclid(step).unwrap_or(base), step },
        }
    }

    fn exactly(value: i64) -> Self {
        Self::new(value.into(), 0)
    }

    fn or(self, other: Self) -> Self {
        Self::new(self.base, gcd(gcd(self.step, other.step), self.base - other.base))
    }

    fn times(self, other: Self) -> Self {
        let mixed = gcd(self.base * other.step, other.base * self.step);
        Self::new(self.base * other.base, gcd(self.step * other.step, mixed))
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}
