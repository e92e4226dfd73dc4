//! The fewest tests that cover what all of them do. An MC/DC pair may take two tests, so this is
//! more than a set cover.

use indexmap::IndexSet;
use specwalk_core::{Options, Test, names};
use specwalk_logic::{Answer, Objective, Solver, Term, Terms};

use super::Analysis;
use super::measure::Way;

/// A requirement's ways, each of which needs a test from both of its lists.
type Ways = Vec<[Vec<usize>; 2]>;

/// The subset is an aside in most reports, and gets this share of a query's usual budget.
const BUDGET_SHARE: u64 = 10;

pub struct Subset {
    pub tests: Vec<usize>,
    proved: bool,
}

/// The first `fixed` tests are kept whatever they cover.
pub fn smallest(analysis: &Analysis, fixed: usize, options: &Options) -> Subset {
    let tests_of =
        |way: &Way| way.each_ref().map(|moments| moments.iter().map(|own| own.test).collect());
    let covered = analysis.counted().filter(|own| !own.ways.is_empty());
    let mut needs: IndexSet<Ways> =
        covered.clone().map(|own| own.ways.iter().map(tests_of).collect()).collect();
    needs.extend((0..fixed).map(|test| vec![[vec![test], vec![test]]]));
    let exact = covered.clone().all(|own| analysis.measurement.knows_all_ways(own.demand.need));
    match optimum(&needs, analysis.tests.len(), options) {
        Some(tests) => Subset { tests, proved: exact },
        None => Subset { tests: irredundant(&needs, analysis.tests.len()), proved: false },
    }
}

fn optimum(needs: &IndexSet<Ways>, tests: usize, options: &Options) -> Option<Vec<usize>> {
    let mut options = options.clone();
    options.budget.conflicts = options.budget.conflicts.div_ceil(BUDGET_SHARE);
    let (mut terms, mut solver) = (Terms::default(), Solver::new(&options));
    let vars: Vec<_> = (0..tests).map(|test| terms.declare(format!("test {test}"), 0, 1)).collect();
    let kept: Vec<Term> = vars.iter().map(|&var| terms.var(var)).collect();
    for ways in needs {
        let way = |way: &[Vec<usize>; 2]| {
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
fn irredundant(needs: &IndexSet<Ways>, tests: usize) -> Vec<usize> {
    let mut serves = vec![IndexSet::new(); tests];
    for (need, ways) in needs.iter().enumerate() {
        for &test in ways.iter().flatten().flatten() {
            serves[test].insert(need);
        }
    }
    let (mut kept, mut order) = (vec![true; tests], Vec::from_iter((0..tests).rev()));
    order.sort_by_key(|&test| serves[test].len());
    for test in order {
        kept[test] = false;
        let holds =
            |way: &[Vec<usize>; 2]| way.iter().all(|half| half.iter().any(|&own| kept[own]));
        kept[test] = !serves[test].iter().all(|&need| needs[need].iter().any(holds));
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
