//! The solver on ranges too wide for brute force, and at the end of its budget.

use specwalk_core::Options;
use specwalk_logic::{Answer, Assignment, Method, Objective, Solver, Term, Terms, Var};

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
