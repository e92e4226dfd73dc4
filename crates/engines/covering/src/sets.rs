//! The sets of parameters whose tuples an array covers.

use specwalk_core::{Diagnostic, Result, names};

// These keep a job within a few gigabytes. Past them it is refused at once.
const MAX_SETS: f64 = 2e7;
const MAX_TUPLES: f64 = 2e8;
/// An array has at least as many rows as its largest set has tuples.
const MAX_ROWS: f64 = 1e6;
const MAX_CELLS: f64 = 2e7;

/// Asks for every combination of values of any `strength` of these parameters.
#[derive(Clone, Debug)]
pub struct Group {
    /// In ascending order.
    pub parameters: Vec<u16>,
    /// One above the number of parameters means all of them.
    pub strength: usize,
}

/// Distinct sets, each in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Sets {
    members: Vec<u16>,
    ends: Vec<u32>,
}

impl Sets {
    /// The sets that the groups ask for and `keep` holds for. Refuses more than can be covered.
    pub fn new(groups: &[Group], sizes: &[usize], keep: impl Fn(&[u16]) -> bool) -> Result<Self> {
        refuse_excess(groups, sizes)?;
        let mut sets = Self::default();
        for (index, group) in groups.iter().enumerate() {
            let strength = group.arity();
            let earlier: Vec<_> =
                groups[..index].iter().filter(|g| g.arity() == strength).collect();
            let mut at: Vec<usize> = (0..strength).collect();
            let mut set = Vec::new();
            while !at.is_empty() {
                set.clear();
                set.extend(at.iter().map(|&n| group.parameters[n]));
                if !earlier.iter().any(|other| other.holds(&set)) && keep(&set) {
                    sets.push(&set);
                }
                let last = group.parameters.len() - strength;
                let Some(moved) = (0..strength).rfind(|&n| at[n] < last + n) else { break };
                let first = at[moved] + 1;
                at[moved..].iter_mut().zip(first..).for_each(|(slot, n)| *slot = n);
            }
        }
        Ok(sets)
    }

    pub fn push(&mut self, set: &[u16]) {
        self.members.extend_from_slice(set);
        self.ends.push(self.members.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, index: usize) -> &[u16] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.members[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u16]> {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl Group {
    /// The size of its sets.
    pub fn arity(&self) -> usize {
        self.strength.min(self.parameters.len())
    }

    pub fn holds(&self, set: &[u16]) -> bool {
        set.iter().all(|parameter| self.parameters.binary_search(parameter).is_ok())
    }

    /// The sum over its sets of the product of their members' `size`.
    fn total(&self, size: impl Fn(u16) -> f64) -> f64 {
        let mut sums = vec![0.0; self.arity() + 1];
        sums[0] = 1.0;
        for &parameter in &self.parameters {
            for n in (1..sums.len()).rev() {
                sums[n] += sums[n - 1] * size(parameter);
            }
        }
        sums[self.arity()]
    }

    fn largest(&self, sizes: &[usize]) -> f64 {
        let mut members: Vec<usize> = self.parameters.iter().map(|&p| sizes[p as usize]).collect();
        members.sort_unstable();
        members.iter().rev().take(self.arity()).map(|&size| size as f64).product()
    }
}

fn refuse_excess(groups: &[Group], sizes: &[usize]) -> Result<()> {
    let rows = groups.iter().map(|group| group.largest(sizes)).fold(0.0, f64::max);
    let sets = groups.iter().map(|group| group.total(|_| 1.0)).sum();
    let members = groups.iter().map(|group| group.total(|_| 1.0) * group.arity() as f64).sum();
    let tuples = groups.iter().map(|group| group.total(|p| sizes[p as usize] as f64)).sum();
    let demands = [
        (rows, MAX_ROWS, "tests"),
        (rows * sizes.len() as f64, MAX_CELLS, "cells in its tests"),
        (tuples, MAX_TUPLES, "combinations"),
        (sets, MAX_SETS, "sets of parameters"),
        (members, 5.0 * MAX_SETS, "members in its sets of parameters"),
    ];
    let Some((need, limit, what)) = demands.into_iter().find(|(need, limit, _)| need > limit)
    else {
        return Ok(());
    };
    let need = if need < 1e15 { names::thousands(need as u128) } else { format!("{need:.1e}") };
    let limit = names::thousands(limit as u128);
    let message = format!("this strength asks for {need} {what}, and the limit is {limit}");
    let help = "lower the strength, or raise it for a few parameters only";
    Err(Diagnostic::error("limit", message).help(help).into())
}
