//! IC3 on the commands that bear on one condition, for the invariants that no guess is like.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use specwalk_logic::ic3::{Ic3, Proof, Register, Scale};
use specwalk_logic::{Assignment, Method, Solver, Term, Var};

use super::prover::Prover;
use crate::guarded::machine::Machine;
use crate::guarded::program::{Move, Program, Way};
use crate::guarded::tuning;

pub enum Ic3Answer {
    Refuted,
    /// It may fail in a replay, if variables were left out.
    Run(Vec<Move>),
    Unknown,
}

impl Prover<'_> {
    pub fn ic3(&mut self, program: &mut Program, machine: &Machine, way: Way) -> Ic3Answer {
        if self.refute(program, way.condition, true).is_some() {
            return Ic3Answer::Refuted;
        }
        let (vars, commands) = cone(program, machine, way.condition);
        if self.ic3_queries == 0 || vars.is_empty() {
            return Ic3Answer::Unknown;
        }
        let mut sorted: Vec<Var> = vars.iter().copied().collect();
        sorted.sort_unstable();
        let known = self.known(program, sorted);
        let known: Vec<Term> = known.iter().map(|lemma| lemma.term(&mut program.terms)).collect();
        let guards = commands.iter().map(|&command| program.commands[command].guard);
        let mut predicates = program.comparisons(guards.chain([way.condition]));
        predicates.retain(|&comparison| {
            let read = program.terms.support([comparison]);
            read.len() > 1 && read.iter().all(|var| vars.contains(var))
        });
        predicates.truncate(tuning::IC3_PREDICATES);

        // A copy, since its own variables would pass for inputs in the program's terms.
        let mut terms = program.terms.clone();
        let mut solver = Solver::new(self.options).using(Method::Sat);
        known.into_iter().for_each(|lemma| solver.assert(lemma));
        // Its highest value takes no command, so that every state has a step.
        let selector = terms.declare("command", 0, commands.len() as i64);
        let mut next: FxHashMap<Var, Term> = vars.iter().map(|&v| (v, terms.var(v))).collect();
        for (number, &command) in commands.iter().enumerate() {
            let (selector, number) = (terms.var(selector), terms.constant(number as i64));
            let (chosen, command) = (terms.eq(selector, number), &program.commands[command]);
            solver.assert(terms.implies(chosen, command.guard));
            for (var, value) in &command.assignments {
                next.entry(*var).and_modify(|rest| *rest = terms.ite(chosen, *value, *rest));
            }
        }
        let register = |&old: &Var| Register {
            old,
            new: next[&old],
            start: program.initial[old.0 as usize],
            scale: if program.is_number(old) { Scale::Numbers(Vec::new()) } else { Scale::Names },
        };
        let mut ic3 = Ic3::new(solver, vars.iter().map(register).collect());
        let numbered = predicates.into_iter().map(|old| {
            let new = terms.substitute(old, |var| next.get(&var).copied());
            ic3.predicate(&terms, old, new)
        });
        let predicates: Vec<usize> = numbered.collect();

        let mut queries = self.ic3_queries.min(tuning::IC3_QUERIES_PER_GOAL);
        self.ic3_queries -= queries;
        let proof = ic3.prove(&mut terms, &[way.condition], &predicates, &mut queries);
        self.ic3_queries += queries;
        match proof {
            Proof::Unreachable(cubes) if !terms.overflowed() => {
                for cube in &cubes {
                    let lemma = ic3.clause(&mut program.terms, cube);
                    self.kept.push((lemma, program.reads([lemma])));
                }
                Ic3Answer::Refuted
            }
            Proof::Run(steps) => {
                let make = |command: usize, step: &Assignment| {
                    let inputs = program.commands[command].inputs.iter();
                    Move { command, inputs: inputs.map(|&input| step.value(input)).collect() }
                };
                let moves = steps.iter().enumerate().filter_map(|(index, step)| {
                    let chosen = commands.get_index(step.value(selector) as usize).copied();
                    Some(make(if index + 1 == steps.len() { way.command } else { chosen }?, step))
                });
                Ic3Answer::Run(moves.collect())
            }
            _ => Ic3Answer::Unknown,
        }
    }
}

/// The variables that bear on `condition`, the nearest first, and all commands that assign them.
fn cone(program: &Program, machine: &Machine, condition: Term) -> (IndexSet<Var>, IndexSet<usize>) {
    let mut met: IndexSet<Var> = program.reads([condition]).into_iter().collect();
    let (mut vars, mut commands, mut index) = (IndexSet::new(), IndexSet::new(), 0);
    while let Some(&var) = met.get_index(index)
        && vars.len() < tuning::IC3_VARIABLES
    {
        index += 1;
        let writers = &machine.writers[var.0 as usize];
        if commands.len() + writers.len() <= tuning::IC3_COMMANDS {
            vars.insert(var);
            commands.extend(writers);
            for command in writers.iter().map(|&writer| &program.commands[writer]) {
                met.extend(program.reads(command.value_of(var).into_iter().chain([command.guard])));
            }
        }
    }
    (vars, commands)
}
