//! Random problems, judged by trying every value. `SPECWALK_MODELS` sets how many.

mod queries;
mod systems;

use crate::{Term, Terms};

/// The value of every term, for each combination of the variables' values.
struct TruthTable {
    width: usize,
    values: Vec<i128>,
}

impl TruthTable {
    fn of(terms: &Terms) -> Self {
        let (width, variables) = (terms.size(), terms.variables());
        let mut point: Vec<i64> = variables.iter().map(|variable| variable.low).collect();
        let mut values = Vec::new();
        loop {
            let row = values.len();
            for term in (0..width as u32).map(Term) {
                let of = |operand: Term| values[row + operand.0 as usize];
                values.push(terms.eval_node(term, |var| point[var.0 as usize], of));
            }
            let Some(next) = (0..point.len()).find(|&i| point[i] < variables[i].high) else {
                return Self { width, values };
            };
            point[next] += 1;
            (0..next).for_each(|i| point[i] = variables[i].low);
        }
    }

    /// The rows in which all of `conditions` hold.
    fn rows(&self, conditions: &[Term]) -> impl Iterator<Item = &[i128]> {
        let rows = self.values.chunks(self.width);
        rows.filter(|row| conditions.iter().all(|term| row[term.0 as usize] != 0))
    }
}
