//! The solver's answers, optima and cores.

use fastrand::Rng;
use specwalk_core::Options;
use specwalk_fuzz::{assert_reached, models, reached};

use super::TruthTable;
use crate::{Answer, Method, Objective, Solver, Term, Terms, Var};

fn number(t: &mut Terms, rng: &mut Rng, depth: u32) -> Term {
    if depth == 0 || rng.u8(..5) == 0 {
        return if rng.u8(..4) == 0 {
            t.constant(rng.i32(-9..30))
        } else {
            t.var(Var(rng.u32(..3)))
        };
    }
    let [a, b] = [(); 2].map(|()| number(t, rng, depth - 1));
    match rng.u8(..9) {
        0 => t.sub(a, b),
        1 => t.sum(rng.i128(-5..5), [(rng.i128(-15..16), a), (1, b)]),
        2 => t.mul(a, b),
        3 => t.div(a, b),
        4 => t.rem(a, b),
        5 => t.min(a, b),
        6 => t.max(a, b),
        7 => t.abs(a),
        _ => {
            let condition = condition(t, rng, depth - 1);
            t.ite(condition, a, b)
        }
    }
}

fn condition(t: &mut Terms, rng: &mut Rng, depth: u32) -> Term {
    if depth > 0 && rng.u8(..3) == 0 {
        let both = [(); 2].map(|()| condition(t, rng, depth - 1));
        return if rng.bool() { t.and(both) } else { t.or(both) };
    }
    let (a, b) = (number(t, rng, depth), number(t, rng, depth / 2));
    let relation = if rng.u8(..4) == 0 { t.eq(a, b) } else { t.le(a, b) };
    t.literal(relation, rng.bool())
}

/// The sums, means, extremes and copies that make ranges shrink by one at a time.
fn linear_number(t: &mut Terms, rng: &mut Rng, depth: u32) -> Term {
    if depth == 0 || rng.u8(..4) == 0 {
        return t.var(Var(rng.u32(..3)));
    }
    let [a, b] = [(); 2].map(|()| linear_number(t, rng, depth - 1));
    let (sum, divisor) = (t.add(a, b), t.constant(rng.i32(2..4).min(rng.i32(2..4))));
    match rng.u8(..8) {
        0 => t.sum(rng.i128(-2..3), [(1, a)]),
        1 => t.sum(0, [(rng.i128(1..3), a), (-1, b)]),
        2 | 3 => t.div(sum, divisor),
        4 => t.min(a, b),
        5 => t.max(a, b),
        _ => {
            let condition = linear_condition(t, rng, depth - 1);
            t.ite(condition, a, b)
        }
    }
}

fn linear_condition(t: &mut Terms, rng: &mut Rng, depth: u32) -> Term {
    let [a, b] = [(); 2].map(|()| linear_number(t, rng, depth));
    let relation = if rng.u8(..6) == 0 { t.eq(a, b) } else { t.le(a, b) };
    t.literal(relation, rng.u8(..3) == 0)
}

/// Levels of tables, each a chain of choices among those beneath it. An answer rests on few of
/// their terms, which is what relaxation needs.
fn tables(t: &mut Terms, rng: &mut Rng) -> Vec<Term> {
    let mut all: Vec<Term> = (0..t.variables().len() as u32).map(|var| t.var(Var(var))).collect();
    for _ in 0..12 {
        let mut table = all[rng.usize(..all.len())];
        for _ in 0..3 {
            let [a, b, c] = [(); 3].map(|()| all[rng.usize(..all.len())]);
            let (low, high) = t.bounds(a);
            let limit = t.constant(rng.i128(low..=high));
            let guard = if rng.u8(..4) == 0 { t.eq(a, limit) } else { t.le(a, limit) };
            let value = match rng.u8(..4) {
                0 => t.sub(b, c),
                1 => t.max(b, c),
                _ => t.sum(rng.i128(-3..4), [(1, b)]),
            };
            table = t.ite(guard, value, table);
        }
        all.push(table);
    }
    all
}

/// Conditions, and numbers to optimise.
fn problem(seed: u64, t: &mut Terms, rng: &mut Rng) -> ([Term; 7], [Term; 3]) {
    let (spans, offset) = match seed % 5 {
        0 => (vec![70, rng.i64(0..4), rng.i64(1..3)], rng.i64(-70..0)),
        1 => (vec![12, rng.i64(0..6), rng.i64(1..4)], -8),
        2 => (vec![24, 14, 4], 0),
        3 => (vec![20, 12, 3], [i64::MIN + 8, i64::MAX - 40, 0][rng.usize(..3)]),
        _ => (vec![11, 7, 2, 1, 1], -2),
    };
    for span in spans {
        let low = offset + rng.i64(-2..6);
        t.declare("v", low, low + span);
    }
    match seed % 5 {
        0 | 1 => ([(); 7].map(|()| condition(t, rng, 2)), [(); 3].map(|()| number(t, rng, 1))),
        2 | 3 => (
            [(); 7].map(|()| linear_condition(t, rng, 2)),
            [(); 3].map(|()| linear_number(t, rng, 1)),
        ),
        _ => {
            let all = tables(t, rng);
            let mut pick = || all[rng.usize(..all.len())];
            let conditions = [0, 1, 2, 3, 4, 5, 6].map(|index| {
                let relation = if index == 6 { t.eq(pick(), pick()) } else { t.le(pick(), pick()) };
                t.literal(relation, index % 3 != 1)
            });
            (conditions, [(); 3].map(|()| pick()))
        }
    }
}

/// The lower, the better.
fn rank(objectives: &[Objective], value: impl Fn(Term) -> i128) -> Vec<i128> {
    let cost = |objective: &Objective| match *objective {
        Objective::Minimize(term) => value(term),
        Objective::Maximize(term) => -value(term),
        Objective::Prefer(term, wanted) => (value(term) != wanted).into(),
    };
    objectives.iter().map(cost).collect()
}

/// Puts a series of queries to one solver, so that each meets what the earlier ones left.
/// Says how many of the ten it left open.
fn compare(seed: u64) -> u64 {
    let mut unknown = 0;
    let (rng, mut terms) = (&mut Rng::with_seed(seed), Terms::default());
    let (conditions, numbers) = problem(seed, &mut terms, rng);
    assert!(!terms.overflowed(), "seed {seed}");
    let table = TruthTable::of(&terms);

    // A small budget makes each stage hand over to the next.
    let (method, conflicts) = match rng.u8(..10) {
        0 => (Method::Sat, 200_000),
        1 => (Method::Automatic, 200_000),
        2..=4 => (Method::NarrowingOnly, 200_000),
        5 => (Method::NarrowingOnly, 7),
        _ => (Method::NarrowingFirst, rng.u64(4..40)),
    };
    let may_give_up = method == Method::NarrowingOnly || conflicts < 200_000;
    let mut options = Options::default();
    options.budget.conflicts = conflicts;
    let mut solver = Solver::new(&options).using(method);
    let mut asserted = Vec::new();
    for query in 0..10 {
        if query == 2 {
            asserted.push(conditions[0]);
            solver.assert(conditions[0]);
        }
        let mut assumed = conditions[1..].to_vec();
        assumed.retain(|_| rng.u8(..5) < 2);
        let sense = |term| [Objective::Minimize(term), Objective::Maximize(term)][rng.usize(..2)];
        let mut objectives = numbers.map(sense).to_vec();
        objectives.truncate(rng.usize(..5));
        if rng.bool() {
            let (low, high) = terms.bounds(numbers[2]);
            objectives.push(Objective::Prefer(numbers[2], rng.i128(low..=high)));
        }
        let possible = |all: &[Term]| table.rows(&[all, &asserted].concat()).next().is_some();
        match solver.optimize(&terms, &assumed, &objectives) {
            Answer::Sat(found) => {
                reached("solved");
                let all = [&assumed[..], &asserted].concat();
                let ranks = table.rows(&all).map(|row| rank(&objectives, |t| row[t.0 as usize]));
                let best = ranks.min();
                // What the answer does not rest on may have any value.
                let value = |var| found.get(var).unwrap_or(terms.variable(var).high);
                assert!(all.iter().all(|&term| terms.eval(term, value) != 0), "seed {seed}");
                assert_eq!(Some(rank(&objectives, |t| terms.eval(t, value))), best, "seed {seed}");
            }
            Answer::Unsat(core) => {
                reached("refuted");
                assert!(!possible(&core), "seed {seed}");
                let core = solver.minimal_core(&terms, core);
                assert!(
                    core.iter().all(|t| assumed.contains(t)) && !possible(&core),
                    "seed {seed}"
                );
                for needed in &core {
                    let rest: Vec<Term> = core.iter().copied().filter(|t| t != needed).collect();
                    assert!(may_give_up || possible(&rest), "seed {seed}");
                }
            }
            Answer::Unknown(limit) => {
                unknown += 1;
                assert!(may_give_up, "seed {seed}: {limit}");
            }
        }
    }
    assert_eq!(options.monitor.bug(), None, "seed {seed}");
    unknown
}

#[test]
fn answers_optima_and_cores_agree_with_brute_force() {
    let unknown: u64 = (0..models(1000)).map(compare).sum();
    assert_reached(&[
        "solved",
        "refuted",
        "learning",
        "even slack",
        "learnt clause propagates",
        "clauses forgotten",
        "cycle refuted",
        "cycle skipped",
        "propagation cut off",
        "descent",
        "descent improves",
        "relaxation refutes",
        "relaxation completed",
        "relaxation refined",
        "narrowing abandoned",
        "bit-blasting",
        "threshold reused",
        "equality reused",
        "threshold of a sum reused",
        "choice of sums compared",
        "ordered decisions",
        "optimum bit by bit",
    ]);
    assert!(unknown < models(1000) * 3 / 4, "{unknown} queries are left open");
}
