//! The inputs' variables, and which of their values read best in a test.

use rustc_hash::FxHashSet;
use specwalk_logic::{Assignment, Objective, Relation, Term};

use super::grid::OTHER;
use super::{Encoding, Origin, Symbol};
use crate::expr::{Expr, Tests};
use crate::model::{Definitions, Logic};
use crate::temporal::DAY;
use crate::value::{Kind, Scalar};

/// 2025-01-01, for a date that the model says nothing about.
const SOME_DAY: i64 = 20_089;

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
    pub(super) fn declare_inputs(&mut self, definitions: &Definitions, claims: &[Expr]) {
        let nullable = nullable(definitions, claims);
        let mut columns: Vec<_> = definitions.inputs.iter().map(|_| Vec::new()).collect();
        for (_, table) in definitions.tables() {
            for (at, column) in table.columns.iter().enumerate() {
                if let Expr::Input(input) = column.expr {
                    columns[input].push((&column.values, table.endpoints(at)));
                }
            }
        }
        for ((index, input), columns) in definitions.inputs.values().enumerate().zip(columns) {
            let (kind, scale) = (input.kind, self.grid.scale(input.kind));
            let stride = match kind {
                Kind::Date => scale * i128::from(DAY),
                _ if input.whole || kind == Kind::Months => scale,
                _ => 1,
            };
            let (low, high) = self.grid.range(kind);
            let (count, null) = (
                self.fresh(low / stride, high / stride),
                self.fresh(0, nullable.contains(&index).into()),
            );
            self.origins.extend([count.0, null.0].map(|var| (var, Origin::Input(index))));
            let cell = self.terms.sum(0, [(stride, count.1)]);
            let exact = matches!(kind, Kind::Boolean | Kind::Date);
            let symbol = self.new_symbol(Some(kind), null.1, cell, exact);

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
            let allowed = self.allows(&input.allowed, symbol);
            let unit = if kind.is_quantity() { stride.max(scale) } else { 1 };
            self.inputs.push(InputTerms { symbol, allowed, preferences, marks, unit });
        }
    }

    /// Prefers a string that the model names, and a quantity near 1 or near the model's own.
    fn plain(&mut self, cell: Term, kind: Kind, marks: &[i128]) -> Vec<Objective> {
        let (scale, terms) = (self.grid.scale(kind), &mut self.terms);
        let anchor = match kind {
            Kind::Boolean => return vec![Objective::Prefer(cell, 1)],
            Kind::Text => {
                let mut is = |mark: i128| {
                    let mark = terms.constant(mark);
                    terms.eq(cell, mark)
                };
                let other = is(self.grid.cell(&Scalar::Text(OTHER.to_owned())).0);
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
            Kind::Time => marks.first().copied().unwrap_or(0),
            _ => marks.first().copied().unwrap_or(scale * i128::from(SOME_DAY * DAY)),
        };
        let anchor = terms.constant(anchor);
        let above = terms.le(anchor, cell);
        let flipped = terms.sum(0, [(-1, cell)]);
        vec![Objective::Prefer(above, 1), Objective::Minimize(terms.ite(above, cell, flipped))]
    }

    pub fn input_value(&self, input: usize, found: &Assignment) -> Scalar {
        let Symbol { kind, null, cell, .. } = self.inputs[input].symbol;
        match kind {
            Some(kind) if found.eval(&self.terms, null) == 0 => {
                self.grid.value(kind, found.eval(&self.terms, cell))
            }
            _ => Scalar::Null,
        }
    }
}

/// The inputs that the model, or a claim, compares with null, be it through literal expressions.
fn nullable(definitions: &Definitions, claims: &[Expr]) -> FxHashSet<usize> {
    let is_null = |expr: &Expr| expr.constant() == Some(&Scalar::Null);
    let tests_null = |tests: &Tests| tests.endpoints().any(is_null);
    let mut tested: Vec<&Expr> = Vec::new();
    let of_model = definitions.decisions.iter().flat_map(|decision| decision.expressions());
    for expr in of_model.chain(claims.iter().flat_map(Expr::parts)) {
        match expr {
            Expr::Compare(Relation::Equal | Relation::Unequal, pair)
                if pair.iter().any(is_null) =>
            {
                tested.extend(pair.iter())
            }
            Expr::In(subject, tests) if tests_null(tests) => tested.push(subject),
            _ => {}
        }
    }
    for (_, table) in definitions.tables() {
        let columns = table.columns.iter().zip(0..);
        tested.extend(
            columns
                .filter(|(_, at)| table.endpoints(*at).any(is_null))
                .map(|(column, _)| &column.expr),
        );
    }
    let (mut inputs, mut followed) = (FxHashSet::default(), FxHashSet::default());
    while let Some(expr) = tested.pop() {
        match *expr {
            Expr::Input(input) => drop(inputs.insert(input)),
            Expr::Output(decision, _) if followed.insert(decision) => {
                if let Logic::Literal { expr, .. } = &definitions.decisions[decision].logic {
                    tested.push(expr);
                }
            }
            _ => tested.extend(expr.operands()),
        }
    }
    inputs
}
