//! Random constraints, checked against every row.

use std::collections::HashSet;

use specwalk_core::Options;
use specwalk_covering::*;
use specwalk_logic::{Term, Terms, Var};

fn formula(terms: &mut Terms, rng: &mut fastrand::Rng, depth: u32) -> Term {
    let count = terms.variables().len() as u32;
    let [a, b, c] = [(); 3].map(|()| terms.var(Var(rng.u32(..count))));
    let constant = terms.constant(rng.i64(0..3));
    match if depth == 0 { rng.u8(..4) } else { rng.u8(4..8) } {
        0 => terms.eq(a, constant),
        1 => terms.ne(a, constant),
        2 => terms.le(a, b),
        3 => {
            let sum = terms.add(a, b);
            terms.ne(sum, c)
        }
        kind => {
            let parts = [(); 2].map(|()| formula(terms, rng, depth - 1));
            if kind == 4 { terms.and(parts) } else { terms.or(parts) }
        }
    }
}

fn all_rows(sizes: &[usize]) -> Vec<Row> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        rows.iter().flat_map(|row| (0..size as u16).map(|v| [&row[..], &[v]].concat())).collect()
    })
}

fn tuples(rows: &[Row], sets: &Sets) -> HashSet<Vec<Pick>> {
    let of = |row: &Row, set: &[u16]| set.iter().map(|&p| (p, row[p as usize])).collect();
    rows.iter().flat_map(|row| sets.iter().map(move |set| of(row, set))).collect()
}

fn space(sizes: &[usize], constraints: impl FnOnce(&mut Terms) -> Vec<Term>) -> Space {
    let mut terms = Terms::default();
    sizes.iter().for_each(|&size| _ = terms.declare("p", 0, size as i64 - 1));
    let constraints = constraints(&mut terms);
    Space::new(terms, constraints)
}

fn job(sets: &Sets) -> Job<'_> {
    Job { sets, given: &[], seeds: &[], weights: &[], idle: &[], effort: 1.0, seed: 0 }
}

fn sets(sizes: &[usize], strength: usize) -> Sets {
    let parameters = (0..sizes.len() as u16).collect();
    Sets::new(&[Group { parameters, strength }], sizes, |_| true).expect("a small model")
}

#[test]
fn arrays_answers_and_reasons_agree_with_brute_force() {
    for seed in 0..250 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let sizes: Vec<usize> = (0..rng.usize(2..7)).map(|_| rng.usize(1..5)).collect();
        let space = space(&sizes, |t| (0..rng.u8(..6)).map(|_| formula(t, rng, 2)).collect());
        let banned = (0, rng.u16(1..6));
        let holds = |row: &Row, n: usize| {
            space.terms().eval(space.constraints()[n], |var| row[var.0 as usize].into()) != 0
        };
        let every = all_rows(&sizes);
        let mut valid = every.clone();
        valid.retain(|row| {
            row[0] != banned.1 && (0..space.constraints().len()).all(|n| holds(row, n))
        });
        let groups = [
            Group { parameters: (0..sizes.len() as u16).collect(), strength: rng.usize(1..4) },
            Group { parameters: (1..sizes.len().min(5) as u16).collect(), strength: 4 },
        ];
        let sets = Sets::new(&groups[..rng.usize(1..3)], &sizes, |_| true).unwrap();
        let feasible = tuples(&valid, &sets);

        let mut oracle = Oracle::new(&space, |pick| pick != banned, &Options::default());
        let mut explainer = Explainer::default();
        let mut asked = Vec::from_iter(tuples(&every, &sets));
        asked.sort();
        for (n, tuple) in asked.iter().enumerate() {
            let expected = if feasible.contains(tuple) { Answer::Yes } else { Answer::No };
            assert_eq!(oracle.feasible(tuple), expected, "seed {seed}: {tuple:?}");
            if expected == Answer::No && n % 5 == 0 {
                let blame = explainer.blame(&mut oracle, tuple);
                let escapes = |row: &Row| {
                    tuple.iter().all(|&(p, v)| row[p as usize] == v)
                        && !(blame.bans && row[0] == banned.1)
                        && blame.constraints.iter().all(|&n| holds(row, n))
                };
                assert!(!every.iter().any(escapes), "seed {seed}: {tuple:?} by {blame:?}");
            }
        }
        let mut listed = Vec::new();
        assert!(oracle.each_row(&groups[0].parameters, |row| (listed.push(row.to_vec()), true).1));
        assert_eq!(listed, valid, "seed {seed}");

        let given = rng.choose_multiple(valid.iter().cloned(), seed as usize % 3);
        let mut seeds = rng.choose_multiple(valid.iter().cloned(), seed as usize % 4);
        seeds.iter_mut().flatten().filter(|_| rng.bool()).for_each(|cell| *cell = FREE);
        let weights = [(1..=sizes[0] as u32).collect()];
        for effort in [0.0, 0.01] {
            let job = Job { given: &given, seeds: &seeds, weights: &weights, effort, ..job(&sets) };
            let Array { rows, lower_bound } = generate(&mut oracle, job);
            assert!(rows.iter().all(|row| valid.contains(row)), "seed {seed}");
            assert_eq!(tuples(&[&given[..], &rows].concat(), &sets), feasible, "seed {seed}");
            let idle = [None, Some(0)];
            let mut wanted = feasible.clone();
            wanted.retain(|tuple| !tuple.contains(&(1, 0)));
            let fewer = generate(&mut oracle, Job { idle: &idle, ..job });
            assert!(
                tuples(&[&given[..], &fewer.rows].concat(), &sets).is_superset(&wanted),
                "seed {seed}"
            );
            assert!(fewer.lower_bound <= lower_bound.min(fewer.rows.len()), "seed {seed}");
            assert!(seeds.len() <= lower_bound && lower_bound <= rows.len(), "seed {seed}");
            for (partial, row) in seeds.iter().zip(&rows) {
                assert!(picks(partial).iter().all(|&(p, v)| row[p as usize] == v), "seed {seed}");
            }
        }
    }
}

/// Mending cannot count, so these answers are the solver's.
#[test]
fn pigeons_need_as_many_holes() {
    let space = space(&[7; 7], |terms| {
        let vars = [0, 1, 2, 3, 4, 5, 6].map(|n| terms.var(Var(n)));
        let pairs = (0..7).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.map(|(a, b)| terms.ne(vars[a], vars[b])).collect()
    });
    let mut oracle = Oracle::new(&space, |(_, hole)| hole > 0, &Options::default());
    assert_eq!(oracle.feasible(&[]), Answer::No);

    let mut options = Options::default();
    options.budget.conflicts = 1;
    assert_eq!(Oracle::new(&space, |(_, hole)| hole > 0, &options).feasible(&[]), Answer::Unknown);

    // Only the first pigeon may take hole 0, so it must.
    let mut oracle = Oracle::new(&space, |(p, hole)| hole > 0 || p == 0, &Options::default());
    assert_eq!(oracle.feasible(&[(0, 1)]), Answer::No);
    assert_eq!(oracle.complete(&[(3, 5)]).unwrap()[0], 0);
}

#[test]
fn known_optima_are_reached_on_any_number_of_threads() {
    for (sizes, strength, optimum) in [(&[3; 4][..], 2, 9), (&[2; 10], 2, 6), (&[2; 5], 3, 10)] {
        let (space, sets) = (space(sizes, |_| Vec::new()), sets(sizes, strength));
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut oracle = Oracle::new(&space, |_| true, &Options::default());
            pool.install(|| generate(&mut oracle, job(&sets)).rows)
        });
        assert_eq!(one.len(), optimum);
        assert_eq!(one, three);
    }
}

#[test]
fn a_strength_past_the_limit_is_refused() {
    let group = Group { parameters: (0..300).collect(), strength: 6 };
    let error = Sets::new(&[group], &[3; 300], |_| true).unwrap_err();
    assert!(error.to_string().contains("combinations, and the limit is 200,000,000"), "{error}");
}
