//! IC3 and Houdini, on small machines whose states can all be visited.

use std::collections::BTreeSet;

use fastrand::Rng;
use specwalk_core::Options;
use specwalk_fuzz::{assert_reached, models, reached};

use super::TruthTable;
use crate::ic3::{Ic3, Proof, Register, Scale};
use crate::{Houdini, Method, Solver, Term, Terms, Var};

/// The highest value of each register: a mode and two counters. All start at 0.
const HIGHEST: [i64; 3] = [2, 9, 5];
/// The variable after the registers picks one of so many commands.
const COMMANDS: usize = 4;

struct Machine {
    terms: Terms,
    old: [Term; 3],
    new: [Term; 3],
    /// For each command, that the step takes it.
    chosen: [Term; COMMANDS],
}

fn atom(t: &mut Terms, rng: &mut Rng, old: [Term; 3]) -> Term {
    let register = rng.usize(..3);
    let value = t.constant(rng.i64(0..=HIGHEST[register]));
    let atom = match rng.u8(..5) {
        0 => t.le(old[1], old[2]),
        1 => t.eq(old[register], value),
        _ => t.le(old[register], value),
    };
    t.literal(atom, rng.u8(..3) > 0)
}

fn machine(rng: &mut Rng) -> Machine {
    let mut t = Terms::default();
    let old = HIGHEST.map(|high| t.declare("register", 0, high)).map(|var| t.var(var));
    let command = t.declare("command", 0, COMMANDS as i64 - 1);
    let mut new = old;
    let chosen = std::array::from_fn(|number| {
        let (command, number) = (t.var(command), t.constant(number as i64));
        let (chosen, guard) = (t.eq(command, number), atom(&mut t, rng, old));
        let fires = t.and([chosen, guard]);
        for register in 0..3 {
            let high = t.constant(HIGHEST[register]);
            let value = match rng.u8(..6) {
                0 => t.constant(rng.i64(0..3)),
                1 | 2 => t.sum(rng.i128(1..3), [(1, old[register])]),
                3 => old[rng.usize(..3)],
                _ => continue,
            };
            let value = t.min(value, high);
            new[register] = t.ite(fires, value, new[register]);
        }
        chosen
    });
    Machine { terms: t, old, new, chosen }
}

impl Machine {
    fn after(&mut self, term: Term) -> Term {
        let new = self.new;
        self.terms.substitute(term, |var| new.get(var.0 as usize).copied())
    }

    /// The rows of `table` that are steps from reachable states.
    fn steps<'t>(&self, table: &'t TruthTable) -> Vec<&'t [i128]> {
        let state = |row: &[i128], terms: [Term; 3]| terms.map(|term| row[term.0 as usize]);
        let mut states = BTreeSet::from([[0; 3]]);
        loop {
            let steps = table.rows(&[]).filter(|row| states.contains(&state(row, self.old)));
            let (steps, known): (Vec<_>, _) = (steps.collect(), states.len());
            states.extend(steps.iter().map(|row| state(row, self.new)));
            if states.len() == known {
                return steps;
            }
        }
    }
}

fn compare_ic3(seed: u64) {
    let (rng, options) = (&mut Rng::with_seed(seed), Options::default());
    let mut machine = machine(rng);
    let old = machine.old;
    let goals = [(); 4].map(|()| [(); 3].map(|()| atom(&mut machine.terms, rng, old)));
    let table = TruthTable::of(&machine.terms);
    let steps = machine.steps(&table);

    let scales = [Scale::Names, Scale::Numbers(vec![rng.i64(0..9)]), Scale::Cuts(vec![1, 3])];
    let registers = scales.into_iter().zip(machine.new).zip(0..);
    let registers =
        registers.map(|((scale, new), var)| Register { old: Var(var), new, start: 0, scale });
    let method = [Method::Sat, Method::NarrowingFirst][rng.usize(..2)];
    let mut ic3 = Ic3::new(Solver::new(&options).using(method), registers.collect());
    let order = machine.terms.le(old[1], old[2]);
    let order_after = machine.after(order);
    let predicates = [ic3.predicate(&machine.terms, order, order_after)];
    for goal in goals {
        // A goal that is given up must leave the frames fit for the next.
        let mut queries = if rng.u8(..4) == 0 { rng.usize(..30) } else { 100_000 };
        match ic3.prove(&mut machine.terms, &goal, &predicates[..rng.usize(..2)], &mut queries) {
            Proof::Unreachable(cubes) => {
                reached("unreachable");
                let meets = |row: &&[i128]| goal.iter().all(|term| row[term.0 as usize] != 0);
                assert!(!steps.iter().any(meets), "seed {seed}");
                let lemmas: Vec<Term> =
                    cubes.iter().map(|cube| ic3.clause(&mut machine.terms, cube)).collect();
                let lemmas = machine.terms.and(lemmas);
                for row in steps.iter().filter(|row| row[machine.chosen[0].0 as usize] != 0) {
                    let value = |var: Var| row[old[var.0 as usize].0 as usize] as i64;
                    assert_eq!(machine.terms.eval(lemmas, value), 1, "seed {seed}");
                }
            }
            Proof::Run(run) => {
                reached(if run.len() > 4 { "long run" } else { "short run" });
                let (mut state, mut met) = ([0; 3], false);
                for step in &run {
                    let value = |var: Var| *state.get(var.0 as usize).unwrap_or(&step.value(var));
                    met = goal.iter().all(|&term| machine.terms.eval(term, value) != 0);
                    state = machine.new.map(|term| machine.terms.eval(term, value) as i64);
                }
                assert!(met, "seed {seed}");
            }
            Proof::Unknown => {
                reached("out of queries");
                assert_eq!(queries, 0, "seed {seed}");
            }
        }
    }
    assert_eq!(options.monitor.bug(), None, "seed {seed}");
}

#[test]
fn ic3_agrees_with_visiting_every_state() {
    (0..models(300)).for_each(compare_ic3);
    assert_reached(&[
        "unreachable",
        "long run",
        "out of queries",
        "literal dropped",
        "widened to a cut",
        "widened by halving",
        "start kept out",
        "cube pushed",
    ]);
}

fn compare_houdini(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let mut machine = machine(rng);
    let (mut guesses, old) = (Vec::new(), machine.old);
    for _ in 0..12 {
        let either = [(); 2].map(|()| atom(&mut machine.terms, rng, old));
        let guess = machine.terms.or(either);
        guesses.push((guess, machine.after(guess)));
    }
    let table = TruthTable::of(&machine.terms);

    let mut houdini = Houdini::new(guesses.iter().map(|guess| guess.0), COMMANDS);
    while let Some(command) = houdini.next_transition() {
        let mut solver = Solver::new(&Options::default());
        solver.assert(machine.chosen[command]);
        let changed = houdini.changed(|guess| machine.after(guess));
        houdini.drop_broken(&mut machine.terms, &mut solver, changed, &mut 1000).expect("enough");
    }
    loop {
        let before: Vec<Term> = guesses.iter().map(|guess| guess.0).collect();
        guesses.retain(|(_, after)| table.rows(&before).all(|row| row[after.0 as usize] != 0));
        if guesses.len() == before.len() {
            return assert_eq!(
                houdini.into_invariants(),
                indexmap::IndexSet::<Term>::from_iter(before)
            );
        }
    }
}

#[test]
fn houdini_keeps_the_largest_inductive_set() {
    (0..models(200)).for_each(compare_houdini);
}
