//! The fewest tests that cover what all of them do. An MC/DC pair may take two tests, so this is
//! more than a set cover.

use indexmap::IndexSet;
use specwalk_core::{Options, Test, names};
use specwalk_logic::{Answer, Objective, Solver, Term, Terms};

use crate::record::Pairing;

/// A requirement's pairings, each of which needs a test from both of its lists.
type Ways = Vec<Pairing>;

/// The subset is an aside in most reports, and gets this share of a query's usual budget.
const BUDGET_SHARE: u64 = 10;

pub struct Subset {
    pub tests: Vec<usize>,
    pub proved: bool,
}

/// Takes the pairings of each requirement. The first `fixed` of the `count` tests are kept
/// whatever they cover.
pub fn smallest(
    ways: impl Iterator<Item = Ways>,
    count: usize,
    fixed: usize,
    options: &Options,
) -> Subset {
    let mut requirements: IndexSet<Ways> = ways.filter(|ways| !ways.is_empty()).collect();
    requirements.extend((0..fixed).map(|test| vec![[vec![test].into(), vec![test].into()]]));
    match optimum(&requirements, count, options) {
        Some(tests) => Subset { tests, proved: true },
        None => Subset { tests: irredundant(&requirements, count), proved: false },
    }
}

fn optimum(requirements: &IndexSet<Ways>, tests: usize, options: &Options) -> Option<Vec<usize>> {
    let mut options = options.clone();
    options.budget.conflicts = options.budget.conflicts.div_ceil(BUDGET_SHARE);
    let (mut terms, mut solver) = (Terms::default(), Solver::new(&options));
    let vars: Vec<_> = (0..tests).map(|test| terms.declare(format!("test {test}"), 0, 1)).collect();
    let kept: Vec<Term> = vars.iter().map(|&var| terms.var(var)).collect();
    for ways in requirements {
        let way = |way: &Pairing| {
            let halves = way.each_ref().map(|tests| terms.or(tests.iter().map(|&test| kept[test])));
            terms.and(halves)
        };
        let ways: Vec<Term> = ways.iter().map(way).collect();
        solver.assert(terms.or(ways));
    }
    let size = terms.sum(0, kept.iter().map(|&test| (1, test)));
    match solver.optimize(&terms, &[], &[Objective::Minimize(size)]) {
        Answer::Sat(found) => {
            Some((0..tests).filter(|&test| found.value(vars[test]) == 1).collect())
        }
        Answer::Unsat(_) | Answer::Unknown(_) => None,
    }
}

/// Drops each test that the rest can do without, those that do least first.
fn irredundant(requirements: &IndexSet<Ways>, tests: usize) -> Vec<usize> {
    let mut serves = vec![IndexSet::new(); tests];
    for (requirement, ways) in requirements.iter().enumerate() {
        for &test in ways.iter().flatten().flat_map(|half| half.iter()) {
            serves[test].insert(requirement);
        }
    }
    let (mut kept, mut order) = (vec![true; tests], Vec::from_iter((0..tests).rev()));
    order.sort_by_key(|&test| serves[test].len());
    for test in order {
        kept[test] = false;
        let holds = |way: &Pairing| way.iter().all(|half| half.iter().any(|&other| kept[other]));
        kept[test] =
            !serves[test].iter().all(|&requirement| requirements[requirement].iter().any(holds));
    }
    (0..tests).filter(|&test| kept[test]).collect()
}

impl Subset {
    pub fn note(&self, all: &[Test]) -> String {
        if self.tests.len() == all.len() && self.proved {
            return "every test is needed for this coverage".to_owned();
        }
        let which = names::list(self.tests.iter().map(|&test| &all[test].name), "and");
        let kind =
            if self.proved { "the smallest subset" } else { "a subset, not proved the smallest," };
        let joint = if which.is_empty() { "" } else { ": " };
        format!(
            "{kind} with the same coverage has {} of the {} tests{joint}{which}",
            self.tests.len(),
            all.len()
        )
    }
}
