//! The inputs' variables, and which of their values read best in a test.

use specwalk_logic::{Assignment, Objective, Term};

use super::{Encoding, Origin, Symbol};
use crate::expr::Expr;
use crate::model::{Definitions, Role};
use crate::temporal::{DAY, SOME_DAY};
use crate::value::{Datum, Kind, OTHER};

#[derive(Clone)]
pub struct InputTerms {
    pub symbol: Symbol,
    /// Where its type allows its value.
    pub allowed: Term,
    /// What a test should meet if it can, the weightiest first.
    pub preferences: Vec<Objective>,
    /// The cells of the constants that columns compare it with.
    pub marks: Vec<i128>,
    /// The cells from one of its round values to the next.
    pub unit: i128,
}

impl Encoding {
    pub(super) fn declare_inputs(&mut self, definitions: &Definitions, nullable: &[bool]) {
        let nulls: Vec<_> = nullable.iter().map(|&can| self.fresh(0, can.into())).collect();
        let mut columns: Vec<_> = definitions.inputs.iter().map(|_| Vec::new()).collect();
        for (_, table) in definitions.tables() {
            for (at, column) in table.columns.iter().enumerate() {
                if let Expr::Input(input) = column.expr {
                    columns[input].push((&column.values, table.endpoints(at)));
                }
            }
        }
        for ((index, input), columns) in definitions.inputs.values().enumerate().zip(columns) {
            let (kind, scale) = (input.domain.kind, self.grid.scale(input.domain.kind));
            let stride = match kind {
                Kind::Date => scale * i128::from(DAY),
                _ if input.domain.whole || kind == Kind::Months => scale,
                _ => 1,
            };
            let (low, high) =
                if input.role == Role::Structure { (1, 1) } else { self.grid.range(kind) };
            // The edge holds many values, and keeps sums from being exact. Few inputs can get there.
            let most = self.grid.past_constants;
            let is_bounded = input.domain.is_whole_within(most);
            let count = match is_bounded {
                true => {
                    crate::reached("bounded input");
                    self.fresh(-most, most)
                }
                false => self.fresh(low / stride, high / stride),
            };
            let null = self.terms.or(input.within.iter().chain([&index]).map(|&at| nulls[at].1));
            self.is_exact &=
                kind.zone().is_none() && kind != Kind::Compound && input.within.is_empty();
            self.origins.extend([count.0, nulls[index].0].map(|var| (var, Origin::Input(index))));
            let cell = self.terms.sum(0, [(stride, count.1)]);
            let exact = is_bounded || matches!(kind, Kind::Boolean | Kind::Date);
            let symbol = self.new_symbol(Some(kind), null, cell, exact);

            let mut preferences = vec![Objective::Prefer(symbol.null, 0)];
            let mut marks = Vec::new();
            for (values, endpoints) in columns {
                preferences.push(Objective::Prefer(self.tests(values, symbol).holds, 1));
                let constants =
                    endpoints.filter_map(Expr::constant).filter(|value| value.kind().is_some());
                marks.extend(constants.map(|value| self.grid.cell(value).0));
            }
            marks.sort_unstable();
            marks.dedup();
            preferences.extend(self.plain(symbol.cell, kind, &marks));
            preferences.retain(|preference| self.terms.as_constant(preference.term()).is_none());
            let allowed = self.allows(&input.domain.allowed, symbol);
            let unit = if kind.is_quantity() { stride.max(scale) } else { 1 };
            self.inputs.push(InputTerms { symbol, allowed, preferences, marks, unit });
        }
    }

    /// Prefers a string that the model names, and a quantity near 1 or near the model's own.
    fn plain(&mut self, cell: Term, kind: Kind, marks: &[i128]) -> Vec<Objective> {
        let (scale, terms) = (self.grid.scale(kind), &mut self.terms);
        let anchor = match kind {
            Kind::Boolean => return vec![Objective::Prefer(cell, 1)],
            Kind::Compound => return Vec::new(),
            Kind::Text => {
                let mut is = |mark: i128| {
                    let mark = terms.constant(mark);
                    terms.eq(cell, mark)
                };
                let other = is(self.grid.cell(&Datum::Text(OTHER.to_owned())).0);
                let named: Vec<Term> = marks.iter().map(|&mark| is(mark)).collect();
                let named = terms.or(named);
                return vec![
                    Objective::Prefer(named, 1),
                    Objective::Prefer(other, 1),
                    Objective::Minimize(cell),
                ];
            }
            Kind::Number | Kind::Months => scale,
            Kind::Duration => marks.first().copied().unwrap_or(scale * i128::from(DAY)),
            Kind::Time | Kind::ZonedTime(_) => marks.first().copied().unwrap_or(0),
            _ => marks.first().copied().unwrap_or(scale * i128::from(SOME_DAY * DAY)),
        };
        let anchor = terms.constant(anchor);
        let above = terms.le(anchor, cell);
        let flipped = terms.sum(0, [(-1, cell)]);
        vec![Objective::Prefer(above, 1), Objective::Minimize(terms.ite(above, cell, flipped))]
    }

    /// The solver knows no more of a list than whether it is null, so that stays `plain`.
    pub fn input_value(&self, input: usize, found: &Assignment, plain: &Datum) -> Datum {
        let Symbol { kind, null, cell, .. } = self.inputs[input].symbol;
        match kind {
            Some(Kind::Compound) if found.eval(&self.terms, null) == 0 => plain.clone(),
            Some(kind) if found.eval(&self.terms, null) == 0 => {
                self.grid.value(kind, found.eval(&self.terms, cell))
            }
            _ => Datum::Null,
        }
    }
}
