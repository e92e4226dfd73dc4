//! Builds a suite: each test starts from one goal, and takes on the others that fit.

use bigdecimal::BigDecimal;
use specwalk_core::{Options, Report, Result, Test, drop_needless, name_tests};

use crate::cover;
use crate::criteria::{self, Aim, Goal};
use crate::definitions::Definitions;
use crate::expr::Expr;
use crate::interpreter::Run;
use crate::plan::Plan;
use crate::search::{Found, Part};
use crate::value::{Kind, Scalar};

/// The failed tries that the whole suite may spend on sharing tests, beyond a few for each test.
const SPARE_TRIES: usize = 4_000;
const LEAST_TRIES: usize = 3;

/// A goal that the suite should meet.
struct Target {
    goal: usize,
    name: String,
    inputs: Vec<Scalar>,
    parts: Vec<Part>,
    reads: Vec<usize>,
}

pub fn generate(
    definitions: &Definitions,
    criteria: &[&str],
    mut tests: Vec<Test>,
    options: &Options,
) -> Result<Report> {
    let mut plan = Plan::new(definitions, criteria, options);
    let kept: Vec<Run> =
        cover::replay(definitions, &tests)?.runs.into_iter().map(|(_, run)| run).collect();
    let targets = targets(&mut plan, &kept);
    let mut open = vec![false; plan.goals.len()];
    targets.iter().for_each(|target| open[target.goal] = true);
    let wanted = open.clone();

    let packer = Packer::new(&plan, &targets);
    let mut made = Vec::new();
    for (number, target) in targets.iter().enumerate() {
        if open[target.goal] {
            options.monitor.progress("goals in tests", number as u64, Some(targets.len() as u64));
            let run = packer.pack(target, &open);
            let met: Vec<usize> =
                plan.met_by(&run).into_iter().filter(|&goal| wanted[goal]).collect();
            met.iter().for_each(|&goal| open[goal] = false);
            made.push((definitions.test(&target.name, &run), met));
        }
    }
    drop_needless(&mut made, plan.goals.len(), |(_, met)| met);
    tests.extend(made.into_iter().map(|(test, _)| test));
    if tests.is_empty() {
        tests.push(
            definitions.test("plain inputs", &Run::new(definitions, plan.search.baseline.clone())),
        );
    }
    for test in tests.iter_mut().filter(|test| test.data.is_empty()) {
        test.data = definitions.data(Vec::new());
    }
    name_tests(&mut tests);
    cover::report(&mut plan, criteria, tests)
}

/// The goals of the feasible requirements that `kept` does not meet.
fn targets(plan: &mut Plan, kept: &[Run]) -> Vec<Target> {
    let definitions = plan.search.definitions;
    let mut met = vec![false; plan.goals.len()];
    kept.iter().flat_map(|run| plan.met_by(run)).for_each(|goal| met[goal] = true);
    let mut targets = Vec::new();
    for need in 0..plan.needs.len() {
        let goals: Vec<usize> =
            plan.needs[need].goals.iter().copied().filter(|&goal| !met[goal]).collect();
        if goals.iter().any(|&goal| matches!(plan.settle(goal), Found::Impossible(_))) {
            continue;
        }
        for mut goal in goals {
            let Goal { decision, rule, aim } = plan.goals[goal].clone();
            let mut name = plan.needs[need].text.clone();
            match aim {
                // A test shows a rule's outputs only if the rule wins.
                Aim::Match if definitions.table(decision).policy.has_losers() => {
                    let win = plan.add(Goal { decision, rule, aim: Aim::Win });
                    goal = if matches!(plan.settle(win), Found::Inputs(_)) { win } else { goal };
                }
                Aim::Decide { value, edge: None, .. } => name += &format!(", {value}"),
                Aim::Decide { .. } if kept.iter().any(|run| plan.holds(goal, run)) => continue,
                _ => {}
            }
            let Found::Inputs(inputs) = plan.settle(goal).clone() else { continue };
            let (parts, _) = plan.goals[goal].parts(definitions, &mut plan.search.encoding);
            let (_, reads) = plan.search.encoding.context(parts.iter().map(|part| part.term));
            targets.push(Target { goal, name, inputs, parts, reads });
        }
    }
    targets
}

struct Packer<'a> {
    plan: &'a Plan<'a>,
    /// The targets of each decision.
    groups: Vec<Vec<&'a Target>>,
    tries: usize,
    /// The distance between the neighbouring values of each input, if it is a number.
    steps: Vec<BigDecimal>,
}

impl<'a> Packer<'a> {
    fn new(plan: &'a Plan<'a>, targets: &'a [Target]) -> Self {
        let definitions = plan.search.definitions;
        let mut groups = vec![Vec::new(); definitions.decisions.len()];
        targets.iter().for_each(|target| groups[plan.goals[target.goal].decision].push(target));
        let mut steps = vec![crate::arithmetic::unit(definitions.places); definitions.inputs.len()];
        for (_, table) in definitions.tables() {
            for (at, column) in table.columns.iter().enumerate() {
                if let (&Expr::Input(input), Some(step)) =
                    (&column.expr, criteria::step(definitions, table, at))
                {
                    steps[input] = step.min(steps[input].clone());
                }
            }
        }
        Self { plan, groups, tries: LEAST_TRIES.max(SPARE_TRIES / targets.len().max(1)), steps }
    }

    /// A run that meets `first`, and as many of the `open` goals as were found to fit.
    fn pack(&self, first: &'a Target, open: &[bool]) -> Run {
        let search = &self.plan.search;
        let mut run = Run::new(search.definitions, first.inputs.clone());
        let mut taken = vec![first];
        let mut rng = fastrand::Rng::with_seed(search.options.seed ^ first.goal as u64);
        for group in &self.groups {
            let mut others: Vec<&Target> = group
                .iter()
                .copied()
                .filter(|own| open[own.goal] && own.goal != first.goal)
                .collect();
            let start = if others.len() > self.tries { rng.usize(..others.len()) } else { 0 };
            others.rotate_left(start);
            let mut tries = self.tries;
            for other in others {
                if tries == 0 || search.options.monitor.stopped().is_some() {
                    break;
                }
                taken.push(other);
                if self.plan.holds(other.goal, &run) {
                    continue;
                }
                let all_hold = |run: &Run| taken.iter().all(|own| self.plan.holds(own.goal, run));
                let joint =
                    search.attempt(&entangled(&taken), &run.inputs, &all_hold).filter(|joint| {
                        joint.faults() <= run.faults()
                            && self.fractions(&joint.inputs)
                                <= self.fractions(&run.inputs).max(self.fractions(&other.inputs))
                    });
                match joint {
                    Some(joint) => run = joint,
                    None => {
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

/// The parts of the last target, and of those that a change of its inputs could disturb.
fn entangled(taken: &[&Target]) -> Vec<Part> {
    let mut rest = taken.to_vec();
    let mut found: Vec<&Target> = rest.pop().into_iter().collect();
    let mut next = 0;
    while let Some(&target) = found.get(next) {
        let shares = |other: &mut &Target| other.reads.iter().any(|own| target.reads.contains(own));
        found.extend(rest.extract_if(.., shares));
        next += 1;
    }
    found.iter().flat_map(|target| target.parts.clone()).collect()
}
