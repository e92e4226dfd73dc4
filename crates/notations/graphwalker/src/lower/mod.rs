//! The graph as guarded commands. A command is a *hop*: an edge with the vertex after it, a jump to
//! a shared vertex, or the way to a walk's first vertex.
//!
//! Variables have no declared types. So `symbolic` runs the scripts in rounds, until each variable's
//! `kind` is known: a few values, whole numbers, or something on which no guard may depend.
//! `counters` then drops what no guard reads, and stops one-way counters past their last threshold,
//! which makes most models finite.

mod counters;
mod kind;
mod symbolic;

use specwalk_core::{Diagnostic, Error, Result};
use specwalk_logic::{Term, Terms, Var};
use specwalk_search::guarded::{Command, Program, Sort};
use specwalk_transitions::Conjunct;

use self::kind::Kind;
pub(crate) use self::symbolic::is_among;
use self::symbolic::{Execution, Opaque, Slot, Symbolic};
use crate::dataflow::Flows;
use crate::doubt::Doubt;
use crate::interpreter::Entry;
use crate::model::Graph;
use crate::script::Script;

pub(crate) struct Lowered {
    pub program: Program,
    /// One for each command. The entries come first.
    pub hops: Vec<Hop>,
    /// The vertex at which the walk stands.
    pub vertex: Term,
    /// The edge by which it came there.
    pub last_edge: Term,
    /// For each condition that was asked for, its parts.
    pub conditions: Vec<Vec<Conjunct>>,
    /// The variables that have a value from the first vertex on, and never another.
    pub single_valued: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Hop {
    pub elements: Vec<usize>,
    /// Whether it begins with a start element, whose guard is not asked.
    pub is_start: bool,
    /// The parts of its guard.
    pub needs: Vec<Conjunct>,
    /// When it reads a variable that has no value, if it can.
    pub fault: Option<Term>,
    /// Whether it may soon take a number past what the engine follows.
    pub can_leap: bool,
}

/// One try at lowering. It is the last if no variable's kind had to grow.
struct Round<'a> {
    graph: &'a Graph,
    doubt: &'a Doubt,
    kinds: &'a mut [Kind],
    widen: bool,
    grew: bool,
    program: Program,
    slots: Vec<Slot>,
    /// For each variable, where its value is held and, if it can lack one, whether it has one.
    vars: Vec<(Var, Option<Var>)>,
    vertex: Term,
    hops: Vec<Hop>,
    errors: Vec<Diagnostic>,
}

/// A bound that still moves after so many rounds belongs to a counter.
const ROUNDS_BEFORE_WIDENING: usize = 4;

/// How a reason names the condition that no fault occurs.
const ALL_SET: &str = "a value for each variable that it reads";

const VERTEX: Var = Var(0);
const LAST_EDGE: Var = Var(1);

/// `conditions` are asked to have the truth `sought`. With `pairs`, the program keeps track of
/// `last_edge`.
pub(crate) fn lower(
    graph: &Graph,
    entries: &[Entry],
    (conditions, sought): (&[Script], bool),
    pairs: bool,
    doubt: &Doubt,
) -> Result<Lowered> {
    let mut kinds = vec![Kind::Few(Vec::new()); graph.variables.len()];
    let matters = Flows::new(graph).upstream(conditions, true);
    for (variable, kind) in kinds.iter_mut().enumerate() {
        // Following a log of growing text would take a round for each of its values.
        if !matters[variable] {
            *kind =
                Kind::Opaque(Opaque(graph.variables[variable].first.clone(), "is not followed"));
        }
        for value in entries.iter().filter_map(|entry| entry.walk.data[variable].as_ref()) {
            let blame = |cause| Opaque(graph.variables[variable].first.clone(), cause);
            kind.admit(&Symbolic::constant(value), &mut Terms::default(), false, blame);
        }
    }
    let mut rounds = 0;
    loop {
        rounds += 1;
        let mut round =
            Round::new(graph, doubt, &mut kinds, entries, rounds > ROUNDS_BEFORE_WIDENING);
        entries.iter().for_each(|entry| round.enter(entry));
        graph.open().for_each(|element| round.hop(element, false));
        if doubt.handovers {
            graph.starts.iter().for_each(|&start| round.hop(start, true));
        }
        if !round.grew {
            return round.finish(conditions, sought, pairs);
        }
    }
}

impl<'a> Round<'a> {
    fn new(
        graph: &'a Graph,
        doubt: &'a Doubt,
        kinds: &'a mut [Kind],
        entries: &[Entry],
        widen: bool,
    ) -> Self {
        let mut program = Program { command_noun: "step", ..Program::default() };
        let Program { terms, sorts, initial, .. } = &mut program;
        let nowhere = graph.elements.len() as i64;
        let names =
            graph.elements.iter().map(|element| element.label.clone()).chain(["none".to_owned()]);
        let names = Sort::Named(names.collect());
        for name in ["vertex", "last edge"] {
            terms.declare(name, 0, nowhere);
            sorts.push(names.clone());
            initial.push(nowhere);
        }
        let (mut slots, mut vars) = (Vec::new(), Vec::new());
        for (index, (variable, kind)) in graph.variables.iter().zip(kinds.iter()).enumerate() {
            let (var, sort, value) = kind.declare(&variable.name, terms);
            let first = entries.iter().find_map(|entry| entry.walk.data[index].as_ref());
            let first = first.and_then(|first| kind.encode(&Symbolic::constant(first), terms));
            let first = first.and_then(|first| terms.as_constant(first));
            let range = terms.variable(var);
            initial.push(first.map_or(0.clamp(range.low, range.high), |first| first as i64));
            sorts.push(sort);
            let flag = entries.iter().any(|entry| entry.walk.data[index].is_none()).then(|| {
                sorts.push(Sort::Fact);
                initial.push(0);
                terms.declare(format!("defined({})", variable.name), 0, 1)
            });
            slots.push(Slot { value, is_set: flag.map_or(Term::TRUE, |flag| terms.var(flag)) });
            vars.push((var, flag));
        }
        let vertex = terms.var(VERTEX);
        Self {
            graph,
            doubt,
            kinds,
            widen,
            grew: false,
            program,
            slots,
            vars,
            vertex,
            hops: Vec::new(),
            errors: Vec::new(),
        }
    }

    fn enter(&mut self, entry: &Entry) {
        let (terms, mut assignments) = (&mut self.program.terms, Vec::new());
        for ((value, kind), &(var, flag)) in
            entry.walk.data.iter().zip(&*self.kinds).zip(&self.vars)
        {
            let Some(value) = value else { continue };
            let held = kind.encode(&Symbolic::constant(value), terms);
            let differs = |term: &Term| {
                terms.as_constant(*term) != Some(self.program.initial[var.0 as usize].into())
            };
            assignments.extend(held.filter(differs).map(|term| (var, term)));
            assignments.extend(flag.map(|flag| (flag, Term::TRUE)));
        }
        let guard = is_among(terms, self.vertex, [self.graph.elements.len()]);
        let elements = entry.visits.iter().map(|visit| visit.element).collect();
        let hop = Hop { elements, is_start: true, ..Hop::default() };
        self.add(
            hop,
            entry.walk.at.unwrap_or_default(),
            Command { guard, inputs: Vec::new(), assignments },
        );
    }

    /// With `is_start`, the hop is GraphWalker's from another model to this start element.
    fn hop(&mut self, element: usize, is_start: bool) {
        let (graph, terms) = (self.graph, &mut self.program.terms);
        let drawn = &graph.elements[element];
        let sources: Vec<usize> = if is_start {
            graph.vertices().filter(|&vertex| graph.elements[vertex].model != drawn.model).collect()
        } else {
            let peers = graph.peers(element).filter(|&peer| graph.is_open(peer));
            drawn.source.into_iter().chain(peers).collect()
        };
        let here = is_among(terms, self.vertex, sources);
        if here == Term::FALSE {
            return;
        }
        let mut hop = Hop { elements: graph.hop(element).collect(), is_start, ..Hop::default() };
        let mut choice = |&input: &usize| {
            let variable = &graph.variables[input];
            let name = format!("the test's choice of {}", variable.name);
            (input, terms.declare(name, 0, variable.test_values.len() as i64))
        };
        let inputs = hop.elements.iter().map(|&element| &graph.elements[element].inputs);
        let choices: Vec<Vec<_>> =
            inputs.map(|all| all.iter().map(&mut choice).collect()).collect();
        let (allowed, unsure) = match &drawn.guard {
            Some(guard) if !is_start => self.condition(guard, &choices[0], true, &mut hop.needs),
            _ => (Term::TRUE, Term::FALSE),
        };

        let terms = &mut self.program.terms;
        let mut execution = Execution::new(terms, &self.slots, self.vertex);
        for (&element, choices) in hop.elements.iter().zip(&choices) {
            execution.set(&graph.variables, choices);
            for action in &graph.elements[element].actions {
                let statements = action.expr.statements().into_iter();
                let known = statements.filter(|statement| !self.doubt.touches(statement));
                known.for_each(|statement| execution.run(action, statement));
            }
        }
        let Execution { written, fault, .. } = execution;
        let written: Vec<_> = written
            .into_iter()
            .map(|(variable, (slot, script))| (variable, slot, script.cloned()))
            .collect();
        let fault = fault.unwrap_or_else(|why| {
            self.errors.push(unsupported(&why, "whether a variable has a value depends on it"));
            Term::FALSE
        });
        let mut assignments = Vec::new();
        for (variable, Slot { value, is_set }, script) in written {
            let (kind, (var, flag)) = (&mut self.kinds[variable], self.vars[variable]);
            let blame = |cause| {
                Opaque(script.as_ref().unwrap_or(&graph.variables[variable].first).clone(), cause)
            };
            self.grew |= kind.admit(&value, terms, self.widen, blame);
            assignments.extend(kind.encode(&value, terms).map(|term| (var, term)));
            assignments.extend(flag.map(|flag| (flag, is_set)));
        }
        let fault = terms.and([allowed, fault]);
        let fault = terms.or([unsure, fault]);
        let sound = terms.not(fault);
        if fault != Term::FALSE {
            hop.fault = Some(terms.and([here, fault]));
            hop.needs.push((ALL_SET.to_owned(), sound));
        }
        let guard = terms.and([here, allowed, sound]);
        let inputs = choices.into_iter().flatten().map(|(_, choice)| choice).collect();
        self.add(hop, drawn.target.unwrap_or(element), Command { guard, inputs, assignments });
    }

    /// When a condition holds, and when it reads a variable that has no value. A part that
    /// is in doubt is taken to have the truth `sought`.
    fn condition(
        &mut self,
        script: &Script,
        choices: &[(usize, Var)],
        sought: bool,
        needs: &mut Vec<Conjunct>,
    ) -> (Term, Term) {
        let terms = &mut self.program.terms;
        let (mut all, mut fault) = (Term::TRUE, Term::FALSE);
        for (text, part) in &script.parts {
            if self.doubt.touches(part) {
                needs.push((text.clone(), Term(sought.into())));
                continue;
            }
            let mut execution = Execution::new(terms, &self.slots, self.vertex);
            execution.set(&self.graph.variables, choices);
            match execution.holds(script, part).and_then(|holds| Ok((holds, execution.fault?))) {
                Ok((holds, unset)) => {
                    let unset = terms.and([all, unset]);
                    (all, fault) = (terms.and([all, holds]), terms.or([fault, unset]));
                    needs.push((text.clone(), holds));
                }
                Err(why) => self.errors.push(
                    unsupported(&why, &format!("the condition `{text}` depends on it"))
                        .related(script.text.place(), "the condition"),
                ),
            }
        }
        (all, fault)
    }

    fn add(&mut self, hop: Hop, target: usize, mut command: Command) {
        let elements = &self.graph.elements;
        let edge = hop.elements.iter().copied().find(|&element| elements[element].is_edge());
        for (var, value) in [(VERTEX, target), (LAST_EDGE, edge.unwrap_or(elements.len()))] {
            command.assignments.push((var, self.program.terms.constant(value as i64)));
        }
        self.program.commands.push(command);
        self.hops.push(hop);
    }

    fn finish(mut self, conditions: &[Script], sought: bool, pairs: bool) -> Result<Lowered> {
        let parts = |script| {
            let mut needs = Vec::new();
            let (_, unset) = self.condition(script, &[], sought, &mut needs);
            needs.push((ALL_SET.to_owned(), self.program.terms.not(unset)));
            needs
        };
        let conditions: Vec<Vec<Conjunct>> = conditions.iter().map(parts).collect();
        let single_valued = (0..self.vars.len()).filter(|&v| self.is_single_valued(v)).collect();
        let Self { mut program, mut hops, vertex, errors, graph, .. } = self;
        Error::on_errors(errors)?;

        let last_edge = program.terms.var(LAST_EDGE);
        let needs = conditions.iter().flatten().chain(hops.iter().flat_map(|hop| &hop.needs));
        let observed = needs.map(|&(_, term)| term).chain(hops.iter().filter_map(|hop| hop.fault));
        let observed = observed.chain([vertex]).chain(pairs.then_some(last_edge));
        counters::reduce(&mut program, observed.collect());
        if program.terms.overflowed() {
            let message = "a product in a guard or an action can grow too large";
            let error = Diagnostic::error("limit", message).at(graph.models[0].place.clone());
            return Err(error.help("multiply at most two counters").into());
        }
        for (hop, command) in hops.iter_mut().zip(&program.commands) {
            let mut values = command.assignments.iter().map(|&(_, value)| value);
            hop.can_leap = values.any(|value| counters::can_leap(&program.terms, value));
        }
        Ok(Lowered { program, hops, vertex, last_edge, conditions, single_valued })
    }

    fn is_single_valued(&self, variable: usize) -> bool {
        let (Kind::Few(values), (_, None)) = (&self.kinds[variable], self.vars[variable]) else {
            return false;
        };
        values.len() == 1 && self.graph.initial[variable].iter().all(|v| v.is_same(&values[0]))
    }
}

fn unsupported(Opaque(script, cause): &Opaque, consequence: &str) -> Diagnostic {
    let message = format!("this script {cause}, and {consequence}");
    let help =
        "conditions may depend on whole numbers, and on variables that have a few fixed values";
    Diagnostic::error("unsupported", message).at(script.place()).help(help)
}
