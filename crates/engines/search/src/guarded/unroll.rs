//! Bounded model checking: short runs found by the solver, for goals that need inputs which no
//! boundary suggests. Only the commands nearest to the goal take part, so a failure proves nothing.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use specwalk_core::Options;
use specwalk_logic::{Answer, Solver, Term, Terms, Var};

use super::machine::Machine;
use super::program::{Move, Program, Way};
use super::tuning;

/// The variables of one step: which command, and its inputs.
struct Choice {
    selector: Var,
    inputs: FxHashMap<Var, Var>,
}

/// A run from the start whose last move fits `way`, using only the commands nearest to its cause.
pub fn unroll(
    program: &Program,
    machine: &Machine,
    way: Way,
    options: &Options,
) -> Option<Vec<Move>> {
    let commands = causes(program, machine, way.condition);
    let mut terms = program.terms.clone();
    let mut state: Vec<Term> = program.initial.iter().map(|&value| terms.constant(value)).collect();
    let (mut solver, mut choices) = (Solver::new(options), Vec::<Choice>::new());
    loop {
        let all = commands.iter().chain(&way.command).flat_map(|&c| &program.commands[c].inputs);
        let mut inputs = FxHashMap::default();
        for &input in all {
            inputs.entry(input).or_insert_with(|| copy(&mut terms, input));
        }
        let copies: FxHashMap<Var, Term> =
            inputs.iter().map(|(&v, &c)| (v, terms.var(c))).collect();
        let now = |var: Var| state.get(var.0 as usize).or(copies.get(&var)).copied();
        let selector = terms.declare("command", 0, commands.len().max(1) as i64 - 1);
        choices.push(Choice { selector, inputs });

        let met = terms.substitute(way.condition, now);
        match solver.solve(&terms, &[met]) {
            Answer::Sat(found) => {
                let moves = choices.iter().enumerate().map(|(depth, choice)| {
                    let command = match depth + 1 == choices.len() {
                        true => way.command?,
                        false => commands[found.value(choice.selector) as usize],
                    };
                    let inputs = program.commands[command].inputs.iter();
                    let inputs = inputs.map(|input| found.value(choice.inputs[input])).collect();
                    Some(Move { command, inputs })
                });
                return moves.collect();
            }
            Answer::Unsat(_) if choices.len() <= tuning::UNROLL_DEPTH && !commands.is_empty() => {}
            _ => return None,
        }

        let mut next = FxHashMap::<Var, Term>::default();
        for (number, &command) in commands.iter().enumerate() {
            let (selector, number) = (terms.var(selector), terms.constant(number as i64));
            let chosen = terms.eq(selector, number);
            let guard = terms.substitute(program.commands[command].guard, now);
            solver.assert(terms.implies(chosen, guard));
            for &(var, value) in &program.commands[command].assignments {
                let value = terms.substitute(value, now);
                let otherwise = next.entry(var).or_insert(state[var.0 as usize]);
                *otherwise = terms.ite(chosen, value, *otherwise);
            }
        }
        for (var, value) in next {
            // A variable of its own keeps the next step's terms within the declared range.
            let fresh = copy(&mut terms, var);
            state[var.0 as usize] = terms.var(fresh);
            solver.assert(terms.eq(state[var.0 as usize], value));
        }
    }
}

fn copy(terms: &mut Terms, var: Var) -> Var {
    let variable = terms.variable(var).clone();
    terms.declare(variable.name, variable.low, variable.high)
}

/// The commands that assign what `condition` reads, then what those read, and so on.
fn causes(program: &Program, machine: &Machine, condition: Term) -> Vec<usize> {
    let mut vars: IndexSet<Var> = program.reads([condition]).into_iter().collect();
    let (mut commands, mut index) = (IndexSet::new(), 0);
    while let Some(&var) = vars.get_index(index) {
        index += 1;
        for &writer in &machine.writers[var.0 as usize] {
            if commands.len() < tuning::UNROLL_COMMANDS && commands.insert(writer) {
                let command = &program.commands[writer];
                let causes = command.value_of(var).into_iter().chain([command.guard]);
                vars.extend(program.reads(causes));
            }
        }
    }
    commands.into_iter().collect()
}
