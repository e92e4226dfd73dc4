//! The solver against brute force, and on ranges too wide for it.

use fastrand::Rng;
use specwalk_core::Options;
use specwalk_logic::{Answer, Assignment, Method, Objective, Solver, Term, Terms, Var};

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

/// The value of every term, at every point.
fn truth_table(terms: &Terms) -> Vec<Vec<i128>> {
    let points = terms.variables().iter().fold(vec![vec![]], |points, variable| {
        let extend = |point: Vec<i64>| {
            (variable.low..=variable.high).map(move |x| [&point[..], &[x]].concat())
        };
        points.into_iter().flat_map(extend).collect()
    });
    let row = |point: Vec<i64>| {
        let mut row: Vec<i128> = Vec::new();
        for term in (0..terms.size() as u32).map(Term) {
            row.push(terms.eval_node(term, |v| point[v.0 as usize], |t| row[t.0 as usize]));
        }
        row
    };
    points.into_iter().map(row).collect()
}

#[test]
fn answers_optima_and_cores_agree_with_brute_force() {
    compare_with_brute_force(1500, |seed, terms, rng| {
        for span in [if seed % 2 == 0 { 70 } else { 12 }, rng.i64(0..6), rng.i64(1..4)] {
            let low = rng.i64(-span - 3..6);
            terms.declare("v", low, low + span);
        }
        let methods = [Method::Sat, Method::NarrowingOnly, Method::Automatic];
        ([(); 6].map(|()| condition(terms, rng, 2)), methods[seed as usize % 3])
    });
}

#[test]
fn creeping_ranges_agree_with_brute_force() {
    compare_with_brute_force(250, |_, terms, rng| {
        for span in [30, 20, 9] {
            let low = rng.i64(-2..8);
            terms.declare("v", low, low + span);
        }
        ([(); 6].map(|()| linear_condition(terms, rng, 2)), Method::NarrowingOnly)
    });
}

/// `problem` declares three variables, and gives conditions of which the first is asserted.
fn compare_with_brute_force(
    rounds: u64,
    problem: impl Fn(u64, &mut Terms, &mut Rng) -> ([Term; 6], Method),
) {
    let (mut solved, mut refuted, mut open) = (0, 0, 0);
    for seed in 0..specwalk_fuzz::rounds(rounds).max(rounds) {
        let (rng, mut terms) = (&mut Rng::with_seed(seed), Terms::default());
        let (conditions, method) = problem(seed, &mut terms, rng);
        let wanted =
            [(); 3].map(|()| (number(&mut terms, rng, 1), if rng.bool() { 1 } else { -1 }));
        let objectives =
            wanted.map(
                |(t, sign)| if sign == 1 { Objective::Minimize(t) } else { Objective::Maximize(t) },
            );
        let table = truth_table(&terms);
        let best = |assumed: &[Term]| {
            let holds = |row: &&Vec<i128>| {
                assumed.iter().chain(&conditions[..1]).all(|t| row[t.0 as usize] != 0)
            };
            table
                .iter()
                .filter(holds)
                .map(|row| wanted.map(|(t, sign)| sign * row[t.0 as usize]))
                .min()
        };

        // On a small budget, narrowing turns to descent at its first conflict.
        let (may_give_up, mut options) = (method == Method::NarrowingOnly, Options::default());
        options.budget.conflicts = if may_give_up && seed % 4 < 2 { 7 } else { 200_000 };
        let mut solver = Solver::new(&options).using(method);
        solver.assert(conditions[0]);
        for _ in 0..5 {
            let assumed: Vec<Term> =
                conditions[1..].iter().copied().filter(|_| rng.bool()).collect();
            match solver.optimize(&terms, &assumed, &objectives) {
                Answer::Sat(found) => {
                    let key = wanted.map(|(t, sign)| sign * found.eval(&terms, t));
                    assert_eq!(Some(key), best(&assumed), "seed {seed}");
                    solved += 1;
                }
                Answer::Unsat(core) => {
                    assert_eq!(best(&core), None, "seed {seed}");
                    let core = solver.minimal_core(&terms, core);
                    assert!(core.iter().all(|t| assumed.contains(t)) && best(&core).is_none());
                    for needed in &core {
                        let rest: Vec<Term> =
                            core.iter().copied().filter(|t| t != needed).collect();
                        assert!(may_give_up || best(&rest).is_some(), "seed {seed}");
                    }
                    refuted += 1;
                }
                Answer::Unknown(_) if may_give_up => open += 1,
                Answer::Unknown(limit) => panic!("seed {seed}: {limit}"),
            }
        }
    }
    assert!(solved > rounds / 3 && refuted > rounds / 3, "{solved} and {refuted}");
    assert!(open < solved / 5, "{open} of {solved}");
}

fn variable(terms: &mut Terms, low: i64, high: i64) -> Term {
    let var = terms.declare("x", low, high);
    terms.var(var)
}

fn solution(answer: Answer) -> Assignment {
    match answer {
        Answer::Sat(found) => found,
        other => panic!("{other:?}"),
    }
}

#[test]
fn sixty_four_bits_do_not_overflow() {
    let mut terms = Terms::default();
    let [x, y] = [(); 2].map(|()| variable(&mut terms, i64::MIN, i64::MAX));
    let (sum, big, seven) = (terms.add(x, y), terms.constant(1i128 << 63), terms.constant(7));
    let rest = terms.rem(x, seven);
    let goal = [terms.le(big, sum), terms.eq(rest, Term::FALSE)];
    let objectives = [Objective::Minimize(x), Objective::Minimize(y)];
    let found = solution(Solver::new(&Options::default()).optimize(&terms, &goal, &objectives));
    assert_eq!([Var(0), Var(1)].map(|var| found.value(var)), [7, i64::MAX - 6]);
}

#[test]
fn narrowing_alone_refutes_cycles_over_wide_ranges() {
    let mut terms = Terms::default();
    let [x, y] = [(); 2].map(|()| variable(&mut terms, 0, 1 << 40));
    let (two, sum) = (terms.constant(2), terms.add(x, y));
    let (mean, greater) = (terms.div(sum, two), terms.max(x, y));
    let impossible = [
        vec![terms.lt(x, y), terms.lt(y, x)],
        vec![terms.lt(x, mean), terms.lt(y, mean)],
        vec![terms.lt(x, greater), terms.lt(y, greater)],
    ];
    let mut options = Options::default();
    options.budget.conflicts = 100;
    for query in impossible {
        let answer = Solver::new(&options).using(Method::NarrowingOnly).solve(&terms, &query);
        assert!(matches!(answer, Answer::Unsat(_)), "{query:?}: {answer:?}");
    }
}

/// Pigeons in holes, each in its own.
fn pigeons(count: usize, holes: i64) -> (Terms, Vec<Term>, Vec<Term>) {
    let mut terms = Terms::default();
    let all: Vec<Term> = (0..count).map(|_| variable(&mut terms, 1, holes)).collect();
    let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
    let apart = pairs.map(|(i, j)| terms.ne(all[i], all[j])).collect();
    (terms, all, apart)
}

#[test]
fn a_spent_budget_or_a_stop_is_no_proof() {
    let (terms, _, apart) = pigeons(7, 6);
    let mut options = Options::default();
    assert!(matches!(Solver::new(&options).solve(&terms, &apart), Answer::Unsat(_)));
    options.budget.conflicts = 20;
    let answer = Solver::new(&options).solve(&terms, &apart);
    assert!(matches!(answer, Answer::Unknown(limit) if limit.option == "--max-conflicts"));
    options.monitor.cancel();
    let answer = Solver::new(&options).solve(&terms, &apart);
    assert!(matches!(answer, Answer::Unknown(limit) if limit.option == "--time-limit"));
}

#[test]
fn an_optimum_that_is_hard_to_prove_is_still_found() {
    let (mut terms, all, apart) = pigeons(8, 20);
    let highest = all.iter().fold(Term::FALSE, |most, &pigeon| terms.max(most, pigeon));
    let objectives = [Objective::Minimize(highest), Objective::Prefer(all[0], 5)];
    let found = solution(Solver::new(&Options::default()).optimize(&terms, &apart, &objectives));
    assert_eq!(found.eval_all(&terms, &[highest, all[0]]), [8, 5]);
}

#[test]
fn queries_are_written_with_their_answers() {
    let mut terms = Terms::default();
    let (x, limit) = (variable(&mut terms, -5, 9), terms.constant(3));
    let small = terms.le(x, limit);
    let mut solver = Solver::new(&Options::default()).recording();
    solver.optimize(&terms, &[small], &[Objective::Maximize(x)]);
    let expected = "(declare-const t2 Int) ; x\n(assert (<= (- 5) t2 9))\n\
        (define-fun t4 () Bool (<= t2 3))\n(push 1)\n(assert t4)\n(maximize t2)\n\
        (check-sat) ; sat\n(get-value (t2)) ; 3\n(pop 1)\n";
    assert!(solver.smtlib().ends_with(expected), "{}", solver.smtlib());
}
