//! Guessing invariants from sample runs. Induction decides which of the guesses are true.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use specwalk_logic::{Term, Var};

use super::pairs::Pairs;
use crate::guarded::machine::{InputValues, Machine};
use crate::guarded::program::{Program, conjuncts};
use crate::guarded::tuning;

/// States along random runs. The first is the initial state.
pub(super) fn samples(machine: &Machine) -> Vec<Vec<u64>> {
    let (mut rng, mut samples) = (fastrand::Rng::with_seed(0), IndexSet::new());
    for length in (0..tuning::SAMPLE_WALKS).map(|run| 8 << (run % 5)) {
        let mut state = machine.initial.clone();
        for _ in 0..length {
            samples.insert(state.clone());
            let Some(step) = rng.choice(machine.moves(&state, InputValues::Boundaries)) else {
                break;
            };
            machine.take(&step, &mut state);
        }
        samples.insert(state);
    }
    samples.into_iter().collect()
}

/// What holds in all `samples` and might help to rule out `condition`: its negation, the author's
/// claims, tallies, and bounds and orders of the numbers within `reach`, alone or beside another atom.
pub(super) fn invariants(
    program: &mut Program,
    machine: &Machine,
    pairs: &Pairs,
    samples: &[Vec<u64>],
    condition: Term,
    reach: usize,
) -> Vec<Term> {
    let rough = program.without_inputs(condition);
    let mut vars = neighbours(program, machine, condition, reach);
    let mut whole = vec![program.terms.not(rough)];
    for claim in program.claims.clone() {
        for (part, sign) in conjuncts(&program.terms, claim, true) {
            if program.reads([part]).iter().any(|var| vars.contains(var)) {
                whole.push(program.terms.literal(part, sign));
            }
        }
    }
    whole.extend(tallies(program, machine, condition));
    let tables = truth_tables(program, machine, samples, &whole);
    let unrefuted = whole.into_iter().zip(tables).filter(|(_, truths)| !truths.contains(&false));
    let mut guesses: IndexSet<Term> = unrefuted.map(|(guess, _)| guess).collect();
    if reach > 0 {
        let numbers = vars.iter().copied().filter(|&var| program.is_number(var));
        let numbers: Vec<Var> = numbers.take(tuning::GUESS_NUMBERS).collect();
        let mut atoms: IndexSet<Term> = program.comparisons([rough]).into_iter().collect();
        atoms.extend(bounds_and_orders(program, machine, samples, &numbers));
        vars.sort_unstable();
        atoms.extend(pairs.atoms_over(&program.terms, &vars));
        atoms.retain(|&atom| program.terms.as_constant(atom).is_none());
        let atoms: Vec<Term> = atoms.into_iter().take(tuning::GUESS_ATOMS).collect();
        guesses.extend(clauses(program, machine, samples, &atoms));
    }
    guesses.into_iter().filter(|&guess| guess != Term::TRUE).take(tuning::GUESSES).collect()
}

/// The variables that `condition` reads, then those of the commands that assign them.
fn neighbours(program: &Program, machine: &Machine, condition: Term, reach: usize) -> Vec<Var> {
    let direct = program.reads([condition]);
    let mut times = FxHashMap::<Var, usize>::default();
    let writers = |var: &Var| machine.writers[var.0 as usize].iter().take(tuning::GUESS_WRITERS);
    for &writer in direct.iter().flat_map(writers) {
        let command = &program.commands[writer];
        let values = command.assignments.iter().map(|&(_, value)| value);
        let read = program.reads(values.chain([command.guard]));
        for var in command.assignments.iter().map(|&(var, _)| var).chain(read) {
            *times.entry(var).or_default() += 1;
        }
    }
    let mut near: Vec<Var> = times.keys().copied().filter(|var| !direct.contains(var)).collect();
    near.sort_unstable_by_key(|var| (std::cmp::Reverse(times[var]), *var));
    near.truncate(reach);
    [direct, near].concat()
}

/// That a number in `condition` keeps in step with the sum of a predicate's cells that change with it.
fn tallies(program: &mut Program, machine: &Machine, condition: Term) -> Vec<Term> {
    let mut guesses = Vec::new();
    let numbers = program.reads([condition]).into_iter().filter(|&var| program.is_number(var));
    for number in numbers.take(tuning::GUESS_NUMBERS).collect::<Vec<_>>() {
        let mut groups = BTreeMap::<u32, BTreeSet<Var>>::new();
        let writers = machine.writers[number.0 as usize].iter();
        for &(var, _) in writers.flat_map(|&writer| &program.commands[writer].assignments) {
            if let Some(atom) = program.symmetry.variables.get(var.0 as usize)
                && var != number
            {
                groups.entry(atom.predicate).or_default().insert(var);
            }
        }
        for (group, sign) in groups.values().flat_map(|group| [(group, 1), (group, -1)]) {
            let parts: Vec<_> = group.iter().map(|&var| (sign, program.terms.var(var))).collect();
            let first = |var: &Var| i128::from(program.initial[var.0 as usize]);
            let offset = first(&number) - sign * group.iter().map(first).sum::<i128>();
            let (x, sum) = (program.terms.var(number), program.terms.sum(offset, parts));
            guesses.push(program.terms.eq(x, sum));
        }
    }
    guesses
}

fn bounds_and_orders(
    program: &mut Program,
    machine: &Machine,
    samples: &[Vec<u64>],
    numbers: &[Var],
) -> Vec<Term> {
    let (terms, mut atoms) = (&mut program.terms, Vec::new());
    for &var in numbers {
        let field = machine.code.packing.field(var.0 as usize);
        let seen = || samples.iter().map(|state| field.get(state));
        let x = terms.var(var);
        for value in [seen().next(), seen().min(), seen().max()].into_iter().flatten() {
            let value = terms.constant(value);
            atoms.extend([terms.le(x, value), terms.le(value, x)]);
        }
        for &other in numbers {
            let y = terms.var(other);
            atoms.push(terms.le(x, y));
            // What moves between two variables keeps their sum.
            let first = |var: Var| i128::from(program.initial[var.0 as usize]);
            let (sum, total) = (terms.add(x, y), terms.constant(first(var) + first(other)));
            let other_field = machine.code.packing.field(other.0 as usize);
            let of = |state: &Vec<u64>| {
                i128::from(field.get(state)) + i128::from(other_field.get(state))
            };
            if var < other && samples.iter().all(|state| of(state) == first(var) + first(other)) {
                atoms.push(terms.eq(sum, total));
            }
        }
    }
    atoms
}

/// The clauses of one or two literals that hold in all `samples`. Pairs that have no number in
/// them are known already.
fn clauses(
    program: &mut Program,
    machine: &Machine,
    samples: &[Vec<u64>],
    atoms: &[Term],
) -> Vec<Term> {
    let tables = truth_tables(program, machine, samples, atoms);
    let numeric: Vec<bool> =
        atoms.iter().map(|&atom| !program.comparisons([atom]).is_empty()).collect();
    let literals: Vec<(usize, bool)> =
        (0..atoms.len()).flat_map(|a| [(a, true), (a, false)]).collect();
    let always = |(atom, sign): (usize, bool)| !tables[atom].contains(&!sign);
    let (mut units, mut binary, mut weaker) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &a) in literals.iter().enumerate() {
        let first = program.terms.literal(atoms[a.0], a.1);
        units.extend(always(a).then_some(first));
        for &b in literals[..index].iter().filter(|b| b.0 != a.0 && (numeric[a.0] || numeric[b.0]))
        {
            if tables[a.0].iter().zip(&tables[b.0]).all(|(&x, &y)| x == a.1 || y == b.1) {
                let second = program.terms.literal(atoms[b.0], b.1);
                // These matter only if the samples were wrong about the literal alone.
                let list = if always(a) || always(b) { &mut weaker } else { &mut binary };
                list.push(program.terms.or([first, second]));
            }
        }
    }
    [units, binary, weaker].concat()
}

/// The truth of each of `roots` in each sample.
fn truth_tables(
    program: &Program,
    machine: &Machine,
    samples: &[Vec<u64>],
    roots: &[Term],
) -> Vec<Vec<bool>> {
    let cone = program.terms.cone(roots.iter().copied());
    let mut values = FxHashMap::default();
    let mut tables = vec![Vec::with_capacity(samples.len()); roots.len()];
    for state in samples {
        let read = |var: Var| machine.code.packing.field(var.0 as usize).get(state);
        for &term in &cone {
            let value = program.terms.eval_node(term, read, |operand| values[&operand]);
            values.insert(term, value);
        }
        tables.iter_mut().zip(roots).for_each(|(table, root)| table.push(values[root] != 0));
    }
    tables
}
