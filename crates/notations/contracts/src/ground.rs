//! Contracts as guarded commands: one for each use case instance, over the cells that can change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use specwalk_core::{Diagnostic, Error, Grace, Monitor, Place, Result};
use specwalk_logic::{Term, Var};
use specwalk_search::guarded::{Command, Move, Program, Sort};

use crate::lower::{Lowering, Memory, Scalar};
use crate::model::{
    Cell, Contracts, Datum, Domain, Effect, Expr, Form, ListOperator, NULL, State, UseCase,
};

pub(crate) struct Ground<'a> {
    pub model: &'a Contracts,
    pub start: &'a State,
    pub program: Program,
    /// The cells that can change. Every other keeps its value from `start`.
    pub cells: Vec<Cell>,
    /// The first state variable of each. A list has one for each item that it can hold.
    pub variables: FxHashMap<Cell, Var>,
    /// Whether the system has had a choice, after which a saved test cannot go on. It is the last
    /// state variable, or false if that is not tracked.
    pub has_chosen: Term,
    /// One for each command.
    pub instances: Vec<Instance>,
    /// The commands of each use case.
    pub commands: Vec<std::ops::Range<usize>>,
    /// The conjuncts of each use case's bounds and precondition.
    parts: Vec<Vec<Arc<Expr>>>,
}

pub(crate) struct Instance {
    pub use_case: usize,
    /// A number is at its lowest here: it is an input of the command.
    pub arguments: Vec<i64>,
    pub slots: Vec<Scalar>,
    /// When the call is within the model's bounds, whatever the system picks.
    pub bounds: Term,
    pub pre: Term,
    /// When the precondition holds for no pick.
    pub refused: Term,
    /// The terms of the conjuncts of the bounds and the precondition.
    parts: Vec<Term>,
    /// When the call meets a fault of the model: it needs a value that is null, contradicts itself,
    /// or leaves a range.
    pub fault: Term,
}

/// Distinct terms. With the engine's compiled copy, so many take about a gigabyte.
const MAX_TERMS: usize = 5_000_000;
/// So many are written out even after a stop, so that a small model always gets its report.
const FEW_INSTANCES: usize = 2_000;

impl<'a> Ground<'a> {
    pub fn new(
        model: &'a Contracts,
        start: &'a State,
        tracks_choices: bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (program, cells, variables, instances, commands, parts) = Default::default();
        let has_chosen = Term::FALSE;
        let mut ground = Self {
            model,
            start,
            program,
            cells,
            variables,
            has_chosen,
            instances,
            commands,
            parts,
        };
        ground.declare_cells();
        if tracks_choices && model.use_cases.iter().any(UseCase::has_out) {
            let flag = ground.program.terms.declare("the system has had a choice", 0, 1);
            ground.has_chosen = ground.program.terms.var(flag);
            ground.program.sorts.push(Sort::Fact);
        }
        ground.program.initial = ground.values_of(start);
        let grace = monitor.grace();
        for (index, use_case) in model.use_cases.iter().enumerate() {
            ground.add_use_case(index, use_case, &grace)?;
        }
        for (invariant, place) in &model.invariants {
            let claim = ground.lowering(None).term(invariant);
            ground.program.claims.push(claim);
            ground.check_size(place)?;
        }
        ground.program.symmetry = ground.symmetry();
        Ok(ground)
    }

    /// Lowers expressions on the state or, given a command, on its arguments and next state too.
    pub fn lowering(&mut self, command: Option<usize>) -> Lowering<'_> {
        let slots = command.map_or(Vec::new(), |command| self.instances[command].slots.clone());
        let next = command.and_then(|command| self.program.commands.get(command));
        let next = next.map_or(&[][..], |command| &command.assignments);
        let memory = Memory::State { variables: &self.variables, start: self.start, next };
        Lowering { model: self.model, terms: &mut self.program.terms, memory, slots }
    }

    pub fn check_size(&self, place: &Place) -> Result<()> {
        if self.program.terms.size() > MAX_TERMS || self.program.terms.overflowed() {
            let error =
                Diagnostic::error("limit", "this is too large with every binding written out");
            return Err(error
                .at(place.clone())
                .help("use fewer entities, or fewer parameters")
                .into());
        }
        Ok(())
    }

    /// The use case that a move calls, and all its arguments.
    pub fn call_of(&self, step: &Move) -> (&'a UseCase, Vec<i64>) {
        let Instance { use_case, arguments, .. } = &self.instances[step.command];
        let (use_case, mut inputs) = (&self.model.use_cases[*use_case], step.inputs.iter());
        let each = use_case.parameters.iter().zip(arguments).map(|(parameter, member)| {
            let input = if parameter.domain.is_numeric() { inputs.next() } else { None };
            if *member == NULL { NULL } else { *input.unwrap_or(member) }
        });
        (use_case, each.collect())
    }

    pub fn command_of(&self, use_case: usize, instance: &[i64]) -> usize {
        let commands = self.commands[use_case].clone();
        commands.start
            + self.instances[commands]
                .partition_point(|other| other.arguments.as_slice() < instance)
    }

    /// The commands that differ from an instance only in what the system picks.
    pub fn picks(&self, use_case: usize, instance: &[i64]) -> Vec<usize> {
        let picks = self.model.picks(&self.model.use_cases[use_case], instance);
        picks.iter().map(|pick| self.command_of(use_case, pick)).collect()
    }

    /// The move that makes a call.
    pub fn move_of(&self, index: usize, arguments: &[i64]) -> Move {
        let use_case = &self.model.use_cases[index];
        let numbers =
            use_case.parameters.iter().zip(arguments).filter_map(|(p, &value)| match p.domain {
                Domain::Range(low, ..) => Some(value.max(low)),
                _ => None,
            });
        Move {
            command: self.command_of(index, &use_case.instance_of(arguments)),
            inputs: numbers.collect(),
        }
    }

    /// The conjuncts of a command's bounds and, if it is to be `accepted`, of its precondition.
    pub fn parts(
        &self,
        command: usize,
        accepted: bool,
    ) -> impl Iterator<Item = (&Arc<Expr>, &Term)> {
        let instance = &self.instances[command];
        let bounds = self.model.use_cases[instance.use_case].assume.conjuncts().len();
        let all = self.parts[instance.use_case].iter().zip(&instance.parts);
        all.take(if accepted { usize::MAX } else { bounds })
    }

    pub fn values_of(&self, state: &State) -> Vec<i64> {
        let mut values = Vec::new();
        for cell in &self.cells {
            let (data_type, scalars) =
                (self.model.cell_type(cell), state.get(cell).unwrap_or(&Datum::FALSE).scalars());
            let null = self.model.codes(data_type).0;
            values.extend(
                (0..data_type.form.width()).map(|index| *scalars.get(index).unwrap_or(&null)),
            );
        }
        values.extend((self.has_chosen != Term::FALSE).then_some(0));
        values
    }

    pub fn state_of(&self, values: &[i64]) -> State {
        let mut state = self.start.clone();
        for cell in &self.cells {
            let data_type = self.model.cell_type(cell);
            let mut scalars =
                values[self.variables[cell].0 as usize..][..data_type.form.width()].to_vec();
            scalars.retain(|scalar| self.model.values(data_type.domain).contains(scalar));
            let value = match data_type.form {
                Form::List(_) => Datum::List(scalars),
                _ => Datum::Scalar(scalars.pop().unwrap_or(NULL)),
            };
            state.insert(cell.clone(), value);
        }
        state.retain(|cell, value| !self.model.is_false_fact(cell, value));
        state
    }

    fn declare_cells(&mut self) {
        let (model, mut written) = (self.model, BTreeSet::new());
        for use_case in &model.use_cases {
            for mut instance in model.bindings(&use_case.parameters) {
                self.find_written(&use_case.post, &mut instance, &mut written);
            }
        }
        let sort = |table: &crate::model::Table| {
            let nullable = table.data_type.form != Form::One;
            match table.data_type.domain {
                Domain::Truth | Domain::Nothing => Sort::Fact,
                Domain::Range(.., 0) if !nullable => Sort::Number,
                Domain::Range(.., places) => Sort::Decimal { places, nullable },
                Domain::Members(kind) => {
                    let names = model.types[kind]
                        .members
                        .clone()
                        .map(|m| model.members[m as usize].clone());
                    Sort::Named(
                        nullable.then(|| "null".to_owned()).into_iter().chain(names).collect(),
                    )
                }
            }
        };
        let sorts: Vec<Sort> = model.tables.values().map(sort).collect();
        for cell in written {
            let (name, data_type) = (model.cell_name(&cell), model.cell_type(&cell));
            let (low, high) = model.codes(data_type);
            self.variables.insert(cell.clone(), Var(self.program.sorts.len() as u32));
            for index in 0..data_type.form.width() {
                let name = if data_type.form.is_list() {
                    format!("{name}[{index}]")
                } else {
                    name.clone()
                };
                let variable = self.program.terms.declare(name, low, high);
                self.program.terms.var(variable);
                self.program.sorts.push(sorts[cell[0] as usize].clone());
            }
            self.cells.push(cell);
        }
    }

    fn find_written(&self, effects: &[Effect], slots: &mut Vec<i64>, written: &mut BTreeSet<Cell>) {
        for effect in effects {
            match effect {
                Effect::If(_, branches) => {
                    branches.iter().for_each(|inner| self.find_written(inner, slots, written))
                }
                Effect::ForAll(binders, inner) => {
                    for tuple in self.model.bindings(binders) {
                        slots.extend(&tuple);
                        self.find_written(inner, slots, written);
                        slots.truncate(slots.len() - tuple.len());
                    }
                }
                Effect::Write { table, arguments, .. } => {
                    let mut cells = vec![vec![*table as i64]];
                    for argument in arguments {
                        let members = self.members_of(argument, slots);
                        cells = cells
                            .iter()
                            .flat_map(|cell| members.iter().map(|&m| [&cell[..], &[m]].concat()))
                            .collect();
                    }
                    written.extend(cells.into_iter().map(Cell::from));
                }
            }
        }
    }

    /// The members that an argument may be.
    fn members_of(&self, argument: &Expr, slots: &[i64]) -> Vec<i64> {
        match argument {
            Expr::Member(member) => vec![*member],
            Expr::Slot(slot) if slots[*slot] != NULL => vec![slots[*slot]],
            Expr::Read(table, _) => {
                self.model.values(self.model.tables[*table].data_type.domain).collect()
            }
            Expr::If(parts) => {
                parts[1..].iter().flat_map(|part| self.members_of(part, slots)).collect()
            }
            Expr::OnList(operator, list, _) if *operator != ListOperator::Join => {
                self.members_of(list, slots)
            }
            _ => argument
                .operands()
                .into_iter()
                .flat_map(|part| self.members_of(part, slots))
                .collect(),
        }
    }

    fn add_use_case(&mut self, index: usize, use_case: &UseCase, grace: &Grace) -> Result<()> {
        let declare = |parameter: &crate::model::Binder| match parameter.domain {
            Domain::Range(low, high, _) => {
                Some(self.program.terms.declare(&parameter.name, low, high))
            }
            _ => None,
        };
        let inputs: Vec<Option<Var>> = use_case.parameters.iter().map(declare).collect();
        let (first, precondition) = (self.instances.len(), use_case.precondition());
        let conjuncts = [use_case.assume.conjuncts(), precondition.conjuncts()].concat();
        self.parts.push(conjuncts.into_iter().map(|part| part.clone().into()).collect());
        for arguments in self.model.bindings(&use_case.parameters) {
            self.add_instance(index, arguments, &inputs, &precondition);
            self.check_size(&use_case.place)?;
            if let Some(limit) = grace.ended().filter(|_| self.instances.len() > FEW_INSTANCES) {
                return Err(Error::stopped(&limit));
            }
        }
        self.commands.push(first..self.instances.len());
        for command in first..self.instances.len() {
            let arguments = &self.instances[command].arguments;
            if self.model.request_of(use_case, arguments) == *arguments {
                self.finish_request(&self.picks(index, arguments), use_case, &precondition);
            }
        }
        self.check_size(&use_case.place)
    }

    /// Adds a command as it would be with no other picks beside it. It has no guard yet.
    fn add_instance(
        &mut self,
        index: usize,
        arguments: Vec<i64>,
        inputs: &[Option<Var>],
        precondition: &Expr,
    ) {
        let (use_case, command) = (&self.model.use_cases[index], self.instances.len());
        let (terms, mut bounds) = (&mut self.program.terms, Vec::new());
        let slot = |(input, &member): (&Option<Var>, &i64)| match *input {
            Some(input) if member != NULL => Scalar::of(terms.var(input)),
            // A number that is null has one value, so that the call is one transition.
            Some(input) => {
                let (value, low) = (terms.var(input), terms.constant(terms.variable(input).low));
                bounds.push(terms.eq(value, low));
                Scalar::NULL
            }
            None => Scalar::constant(terms, member),
        };
        let slots: Vec<Scalar> = inputs.iter().zip(&arguments).map(slot).collect();

        let mut lowering = Lowering { slots: slots.clone(), ..self.lowering(None) };
        let assumed: Vec<Term> =
            use_case.assume.conjuncts().iter().map(|e| lowering.term(e)).collect();
        let needed: Vec<Term> = precondition.conjuncts().iter().map(|e| lowering.term(e)).collect();
        let bounds = lowering.terms.and(bounds.into_iter().chain(assumed.iter().copied()));
        let pre = lowering.terms.and(needed.iter().copied());
        let (mut writes, mut faults) = (Vec::new(), Vec::new());
        lowering.effects(&use_case.post, Term::TRUE, &mut writes, &mut faults);
        let mut cases = BTreeMap::<Cell, Vec<_>>::new();
        writes
            .into_iter()
            .for_each(|(cell, when, row)| cases.entry(cell).or_default().push((when, row)));
        let mut assignments = Vec::new();
        for (cell, cases) in cases {
            let Some(first) = self.variables.get(&cell).copied() else { continue };
            let values = self.assigned(&cell, &cases, &mut faults);
            assignments.extend((first.0..).map(Var).zip(values));
        }

        let inputs = inputs.iter().flatten().copied().collect();
        self.program.commands.push(Command { guard: Term::FALSE, inputs, assignments });
        let (parts, refused, fault) = ([assumed, needed].concat(), Term::FALSE, Term::FALSE);
        self.instances.push(Instance {
            use_case: index,
            arguments,
            slots,
            bounds,
            pre,
            refused,
            parts,
            fault,
        });
        let mut lowering = self.lowering(Some(command));
        faults.extend(use_case.returns.as_ref().map(|answer| lowering.answer_fault(answer)));
        self.instances[command].fault = self.program.terms.or(faults);
    }

    /// Gives their guards to the commands among which the system picks, or to a lone command.
    fn finish_request(&mut self, commands: &[usize], use_case: &UseCase, precondition: &Expr) {
        let (terms, picks) =
            (&mut self.program.terms, commands.iter().map(|&c| &self.instances[c]));
        let bounds = terms.and(picks.clone().map(|pick| pick.bounds));
        let any = terms.or(picks.clone().map(|pick| pick.pre));
        let refused = terms.not(any);
        if use_case.has_out() && self.has_chosen != Term::FALSE {
            let allowed = terms.sum(0, picks.map(|pick| (1, pick.pre)));
            let chosen = [self.has_chosen, terms.lt(Term::TRUE, allowed)];
            let assignment = (Var(self.program.initial.len() as u32 - 1), terms.or(chosen));
            commands
                .iter()
                .for_each(|&command| self.program.commands[command].assignments.push(assignment));
        }
        for &command in commands {
            let Instance { pre, fault: in_effects, .. } = self.instances[command];
            let mut lowering = self.lowering(Some(command));
            let (in_bounds, in_pre) =
                (lowering.fault(&use_case.assume), lowering.fault(precondition));
            let terms = lowering.terms;
            let faulty = terms.or([in_bounds, in_pre, in_effects]);
            let sound = terms.not(faulty);
            let faults =
                [in_bounds, terms.and([bounds, in_pre]), terms.and([bounds, pre, in_effects])];
            let (guard, fault) = (terms.and([bounds, pre, sound]), terms.or(faults));
            self.program.commands[command].guard = guard;
            let instance = &mut self.instances[command];
            (instance.bounds, instance.refused, instance.fault) = (bounds, refused, fault);
        }
    }

    /// The next values of a cell's variables. Adds the conditions under which its writes clash, or
    /// do not fit in it.
    fn assigned(
        &mut self,
        cell: &Cell,
        cases: &[(Term, Vec<Scalar>)],
        faults: &mut Vec<Term>,
    ) -> Vec<Term> {
        let (data_type, (low, high)) = (
            self.model.cell_type(cell),
            self.model.values(self.model.cell_type(cell).domain).into_inner(),
        );
        let mut lowering = self.lowering(None);
        let old = lowering.cell(cell, false);
        if data_type.domain == Domain::Truth {
            let terms = lowering.terms;
            let [set, cleared] = [true, false].map(|sign| {
                let each = cases.iter().map(|(when, row)| {
                    let value = terms.literal(row[0].value, sign);
                    terms.and([*when, value])
                });
                let each: Vec<Term> = each.collect();
                terms.or(each)
            });
            faults.push(terms.and([set, cleared]));
            let spared = terms.not(cleared);
            let kept = terms.and([old[0].value, spared]);
            return vec![terms.or([set, kept])];
        }
        let (written, first) = lowering.first_of(cases);
        let (low, high) = (lowering.terms.constant(low), lowering.terms.constant(high));
        for (when, row) in cases {
            let agrees = lowering.same(row, &first);
            let terms = &mut *lowering.terms;
            let mut wrong = vec![terms.not(agrees)];
            for (index, item) in row.iter().enumerate() {
                let outside = [terms.lt(item.value, low), terms.lt(high, item.value)];
                let misfit = if index < old.len() { terms.or(outside) } else { Term::TRUE };
                let is_present = terms.not(item.null);
                wrong.push(terms.and([is_present, misfit]));
            }
            let wrong = terms.or(wrong);
            faults.push(terms.and([*when, wrong]));
        }
        let next = old.iter().enumerate().map(|(index, old)| {
            let value = lowering.encode(data_type, Scalar::at(&first, index));
            lowering.terms.ite(written, value, old.value)
        });
        next.collect()
    }
}
