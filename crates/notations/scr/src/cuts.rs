//! The thresholds at which a specification treats a variable's values differently.

use std::collections::BTreeSet;

use crate::expr::{Expr, VarId};
use crate::model::{Spec, Table, Variable};

impl Spec {
    /// In ascending order, the values of a variable that differ in kind from the next one up.
    pub fn cuts(&self, variable: VarId) -> &[i64] {
        &self.cuts.get_or_init(|| self.find_cuts())[variable]
    }

    fn find_cuts(&self) -> Vec<Vec<i64>> {
        let mut cuts = vec![BTreeSet::new(); self.variables.len()];
        for (cuts, Variable { domain, .. }) in cuts.iter_mut().zip(&self.variables) {
            if !domain.is_numeric() {
                cuts.extend(domain.low..domain.high);
            }
        }
        // A long count usually rests at its lowest value.
        let is_long_count =
            |table: &&Table| self.is_counter(table.variable) && self.is_timer(table.variable);
        for table in self.tables.iter().filter(is_long_count) {
            let low = self.domain(table.variable).low;
            cuts[table.variable].insert(low);
        }
        let rows = self.tables.iter().flat_map(|table| &table.rows);
        let claims = self.assumptions.iter().chain(&self.invariants).map(|claim| &claim.condition);
        let mut state = self.initial.clone();
        for part in
            rows.flat_map(|row| [&row.guard, &row.value]).chain(claims).flat_map(Expr::parts)
        {
            let (Expr::Compare(c) | Expr::Pick(c) | Expr::Abs(c)) = part else { continue };
            let mut reads = part.reads();
            let Some(read) = reads.next().filter(|&first| reads.all(|read| read == first)) else {
                continue;
            };
            let (variable, domain) = (read.0, self.domain(read.0));
            let mut sign = |value| {
                state[variable] = value;
                c.left.eval(&state, &state).cmp(&c.right.eval(&state, &state))
            };
            // Halving finds where the sign changes. It is a heuristic, exact for a linear operand.
            let mut pending = vec![(domain.low, domain.high)];
            while domain.is_numeric()
                && let Some((low, high)) = pending.pop()
            {
                match (sign(low), sign(high)) {
                    (a, b) if a == b => {}
                    (a, b) if low + 1 < high => {
                        let middle = low.midpoint(high);
                        let at = sign(middle);
                        pending.extend((at != b).then_some((middle, high)));
                        // An operand that swings has more changes than are worth finding.
                        pending.extend((at != a && pending.len() < 2).then_some((low, middle)));
                    }
                    (a, b) if c.relation.holds(a as i128, 0) != c.relation.holds(b as i128, 0) => {
                        cuts[variable].insert(low);
                    }
                    _ => {}
                }
            }
        }
        // An input is often stored only within some of its limits.
        for table in self.tables.iter().filter(|table| self.is_timer(table.variable)) {
            let domain = self.domain(table.variable);
            for row in &table.rows {
                if let Expr::Read(input, _) = row.value {
                    let shared: Vec<i64> =
                        cuts[input].range(domain.low..domain.high).copied().collect();
                    cuts[table.variable].extend(shared);
                }
            }
        }
        cuts.into_iter().map(Vec::from_iter).collect()
    }

    /// The number of cuts below `value`.
    pub fn region(&self, variable: VarId, value: i64) -> usize {
        self.cuts(variable).partition_point(|&cut| cut < value)
    }

    /// The ends of a variable's range, and both sides of each cut.
    pub fn samples(&self, variable: VarId) -> Vec<i64> {
        let domain = self.domain(variable);
        let sides = self.cuts(variable).iter().flat_map(|&cut| [cut, cut + 1]);
        let mut samples: Vec<i64> =
            [domain.low].into_iter().chain(sides).chain([domain.high]).collect();
        samples.dedup();
        samples
    }
}
