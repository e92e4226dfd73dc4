//! Packs goals into few tests: each starts from one goal, and takes on the others that fit.

use bigdecimal::BigDecimal;
use specwalk_core::GoalId;

use crate::criteria::{self, Goal};
use crate::decimal::unit;
use crate::expr::Expr;
use crate::interpreter::Run;
use crate::search::{Part, Search};
use crate::value::{Kind, Scalar};

/// The failed tries that a whole suite may spend on sharing tests. Each is a small query, so a
/// small table gets a near-least suite and a large one stays quick.
const SPARE_TRIES: usize = 4_000;
/// The failed tries that one test may spend on each table, however large the suite.
const LEAST_TRIES: usize = 3;

/// A goal that the suite should meet, with inputs that meet it.
pub struct Solved {
    pub id: GoalId,
    pub goal: Goal,
    /// For a test that starts from it.
    pub name: String,
    pub inputs: Vec<Scalar>,
    pub parts: Vec<Part>,
    /// The inputs that its parts depend on.
    pub reads: Vec<usize>,
}

pub struct Packer<'a> {
    search: &'a Search<'a>,
    /// The goals of each decision.
    groups: Vec<Vec<&'a Solved>>,
    tries: usize,
    /// The distance between the neighbouring values of each input, if it is a number.
    steps: Vec<BigDecimal>,
}

impl<'a> Packer<'a> {
    pub fn new(search: &'a Search<'a>, all: &'a [Solved]) -> Self {
        let definitions = search.definitions;
        let mut groups = vec![Vec::new(); definitions.decisions.len()];
        all.iter().for_each(|solved| groups[solved.goal.decision].push(solved));
        let mut steps = vec![unit(definitions.places); definitions.inputs.len()];
        for (_, table) in definitions.tables() {
            for (at, column) in table.columns.iter().enumerate() {
                if let (&Expr::Input(input), Some(step)) =
                    (&column.expr, criteria::step(definitions, table, at))
                {
                    steps[input] = step.min(steps[input].clone());
                }
            }
        }
        Self { search, groups, tries: LEAST_TRIES.max(SPARE_TRIES / all.len().max(1)), steps }
    }

    /// A run that meets `first`, and as many of the `open` goals as were found to fit.
    pub fn pack(&self, first: &'a Solved, open: &[bool]) -> Run {
        let search = self.search;
        let mut run = Run::new(search.definitions, first.inputs.clone());
        let mut taken = vec![first];
        let mut rng = fastrand::Rng::with_seed(search.options.seed ^ first.id as u64);
        for group in &self.groups {
            let mut others: Vec<&Solved> = group
                .iter()
                .copied()
                .filter(|other| open[other.id] && other.id != first.id)
                .collect();
            if others.len() > self.tries {
                crate::reached("more goals than tries");
                let start = rng.usize(..others.len());
                others.rotate_left(start);
            }
            let mut tries = self.tries;
            for other in others {
                if tries == 0 || search.options.monitor.stopped().is_some() {
                    break;
                }
                taken.push(other);
                if other.goal.holds(search.definitions, &run) {
                    continue;
                }
                let all_hold = |run: &Run| {
                    taken.iter().all(|solved| solved.goal.holds(search.definitions, run))
                };
                let joint =
                    search.attempt(&entangled(&taken), &run.inputs, &all_hold).filter(|joint| {
                        joint.faults() <= run.faults()
                            && self.fractions(&joint.inputs)
                                <= self.fractions(&run.inputs).max(self.fractions(&other.inputs))
                    });
                match joint {
                    Some(joint) => run = joint,
                    None => {
                        crate::reached("goal left for another test");
                        taken.pop();
                        tries -= 1;
                    }
                }
            }
        }
        run
    }

    /// How many numbers are finer than the model writes them. Sharing a test is not worth one.
    fn fractions(&self, inputs: &[Scalar]) -> usize {
        let fine = |(value, step): &(&Scalar, &BigDecimal)| matches!(value, Scalar::Quantity(Kind::Number, amount) if !(amount / *step).is_integer());
        inputs.iter().zip(&self.steps).filter(fine).count()
    }
}

/// The parts of the last goal, and of those that a change of its inputs could disturb.
fn entangled(taken: &[&Solved]) -> Vec<Part> {
    let mut rest = taken.to_vec();
    let mut found: Vec<&Solved> = rest.pop().into_iter().collect();
    let mut next = 0;
    while let Some(&solved) = found.get(next) {
        let shares =
            |other: &mut &Solved| other.reads.iter().any(|input| solved.reads.contains(input));
        found.extend(rest.extract_if(.., shares));
        next += 1;
    }
    found.iter().flat_map(|solved| solved.parts.clone()).collect()
}
