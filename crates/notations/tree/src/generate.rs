//! The rows that meet a plan.

use std::collections::{HashMap, HashSet};

use specwalk_core::{Limit, Options, Result};
use specwalk_covering::{FREE, Job, Row, Sets, generate};

use crate::interpreter::Interpreter;
use crate::plan::{Demand, Lane, Plan, submodels};
use crate::submodels;
use crate::tree::Tree;

#[derive(Default)]
pub struct Rows {
    /// Each row, with the seed that it completes. Those with seeds come first, in their order.
    pub rows: Vec<(Option<usize>, Row)>,
    pub lower_bound: Option<usize>,
    /// The budget that may have cost a tuple its row.
    pub undecided: Option<Limit>,
}

/// `given` are valid rows that exist already. Each of `seeds` is a feasible partial row. The
/// interpreter has confirmed every row that is returned.
pub fn rows(
    tree: &Tree,
    plan: &Plan,
    given: &[Row],
    seeds: &[Row],
    options: &Options,
) -> Result<Rows> {
    let outline = &tree.outline;
    let merged;
    let sets = match &plan.demands[..] {
        [only] => &only.sets,
        several => {
            merged = merge(several.iter().map(|demand| &demand.sets));
            &merged
        }
    };
    let strength = plan.demands.iter().map(|demand| demand.strength).max().unwrap_or(1);
    let idle: Vec<_> = outline.parameters.iter().map(|parameter| parameter.idle()).collect();
    let weights = weights(tree);
    let lanes = Lane::all(outline);
    let (mut given_in, mut seeds_in) = (by_lane(tree, given), by_lane(tree, seeds));
    let mut all = Rows { lower_bound: Some(0), ..Rows::default() };
    for &lane in &lanes {
        let (_, given) = given_in.remove(&lane).unwrap_or_default();
        let (numbers, seeds) = seeds_in.remove(&lane).unwrap_or_default();
        let share_of = |demand: &Demand| demand.sets_in(lane, outline, plan.combine_faults);
        let shares: Option<Vec<Sets>> = plan.demands.iter().map(share_of).collect();
        let own = shares.map(|shares| merge(shares.iter()));
        // Fault lanes are many and small, so they share the work of a few.
        let share = if own.is_some() { (4.0 / lanes.len() as f64).min(1.0) } else { 1.0 };
        let job = Job {
            sets: own.as_ref().unwrap_or(sets),
            given: &given,
            seeds: &seeds,
            weights: &weights,
            idle: &idle,
            effort: plan.effort * share,
            seed: options.seed,
        };
        let mut oracle = lane.oracle(tree, options);
        let groups = submodels(tree, strength);
        let rows = if lane == Lane::VALID && !groups.is_empty() && given.is_empty() && strength > 1
        {
            all.lower_bound = None;
            submodels::rows(tree, &mut oracle, job, &groups, strength, options)?
        } else {
            let array = generate(&mut oracle, job);
            all.lower_bound = all.lower_bound.map(|sum| sum + array.lower_bound);
            array.rows
        };
        all.undecided = all.undecided.or(oracle.gave_up());
        let mut seeds = numbers.into_iter().zip(&seeds).peekable();
        for row in rows {
            all.rows.push((seeds.next_if(|(_, seed)| holds(&row, seed)).map(|seed| seed.0), row));
        }
    }
    let mut interpreter = Interpreter::new(tree, options);
    all.rows.iter().try_for_each(|(_, row)| interpreter.confirm(row))?;
    all.rows.sort_by_key(|(seed, _)| seed.unwrap_or(usize::MAX));
    all.lower_bound = all.lower_bound.filter(|_| all.undecided.is_none());
    Ok(all)
}

/// Whether `row` has every value that `partial` chooses.
pub fn holds(row: &[u16], partial: &[u16]) -> bool {
    row.iter().zip(partial).all(|(own, chosen)| *chosen == FREE || own == chosen)
}

fn by_lane(tree: &Tree, rows: &[Row]) -> HashMap<Lane, (Vec<usize>, Vec<Row>)> {
    let mut lanes: HashMap<Lane, (Vec<usize>, Vec<Row>)> = HashMap::new();
    for (number, row) in rows.iter().enumerate() {
        let Some(lane) = Lane::of(&tree.outline, row) else { continue };
        let (numbers, rows) = lanes.entry(lane).or_default();
        numbers.push(number);
        rows.push(row.clone());
    }
    lanes
}

fn merge<'a>(all: impl Iterator<Item = &'a Sets>) -> Sets {
    let (mut merged, mut seen) = (Sets::default(), HashSet::new());
    all.flat_map(Sets::iter).filter(|set| seen.insert(*set)).for_each(|set| merged.push(set));
    merged
}

fn weights(tree: &Tree) -> Vec<Vec<u32>> {
    let nodes = &tree.outline.nodes;
    let of = |parameter: &crate::outline::Parameter| {
        let own = || parameter.values.iter().map(|class| nodes[class.node].weight);
        let weighted = own().any(|weight| weight.is_some());
        own().filter(|_| weighted).map(|weight| weight.unwrap_or(1)).collect()
    };
    tree.outline.parameters.iter().map(of).collect()
}

#[cfg(test)]
mod tests {
    use specwalk_core::Source;
    use specwalk_covering::Space;

    use super::*;

    /// The error from generating for a model whose engine was given another constraint.
    fn disagreement(model_rule: &str, engine_rule: &str) -> String {
        let parse = |rule| Source::new("m.tree", format!("A: a, b\nB: c, d\n{rule}"));
        let mut tree = crate::text::parse(&parse(model_rule)).unwrap();
        let mut formulas = tree.formulas();
        let dialect = crate::expression::Dialect::Tree;
        let source = Source::new("", engine_rule);
        let rule =
            crate::expression::condition(&mut formulas, crate::scan::Span::of(&source), dialect);
        let (rule, terms) = (rule.unwrap().yes, formulas.terms);
        tree.space = Space::new(terms, vec![rule]);
        let options = Options::default();
        let plan = Plan::new(&tree, &["pairwise"], &options).unwrap();
        let error = rows(&tree, &plan, &[], &[], &options).err().expect("no rows");
        error.0[0].to_string()
    }

    #[test]
    fn a_row_that_the_interpreter_forbids_is_a_bug() {
        let error = disagreement("forbid a and c", "true");
        assert!(error.contains("bug") && error.contains("`forbid a and c` (line 3)"), "{error}");
    }
}
