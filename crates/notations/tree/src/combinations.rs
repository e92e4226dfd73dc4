//! Every combination that the tree's shape allows and that has at most one fault.

use specwalk_core::{Diagnostic, Result, names};
use specwalk_covering::{FREE, Row};

use crate::outline::Outline;

const MAX_COMBINATIONS: usize = 1_000_000;
const MAX_CELLS: usize = 50_000_000;

/// In ascending order, with results left free.
pub fn all(outline: &Outline) -> Result<Vec<Row>> {
    let inputs: Vec<u16> = outline.inputs().collect();
    let limit = MAX_COMBINATIONS.min(MAX_CELLS / outline.parameters.len());
    let (mut rows, mut row) = (Vec::new(), vec![FREE; outline.parameters.len()]);
    // For each cell that is being chosen, the next value to try and the faults before it.
    let mut pending = vec![(0u16, 0)];
    while let Some((value, faults)) = pending.pop() {
        let Some(&at) = inputs.get(pending.len()) else {
            if rows.len() == limit {
                let limit = names::count(limit, "combination");
                let error = Diagnostic::error("limit", format!("this model has over {limit}"));
                return Err(error.help("use `--strength` instead of all combinations").into());
            }
            rows.push(row.clone());
            continue;
        };
        let parameter = outline.parameter(at);
        let applies = parameter.under.is_none_or(|(above, class)| row[above as usize] == class);
        let count = parameter.values.len() as u16;
        if value == if applies { count } else { 1 } {
            continue;
        }
        pending.push((value + 1, faults));
        row[at as usize] = if applies { value } else { count };
        let faults = faults + usize::from(outline.is_fault((at, row[at as usize])));
        if faults <= 1 {
            pending.push((0, faults));
        }
    }
    Ok(rows)
}
