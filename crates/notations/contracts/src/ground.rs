//! Contracts as guarded commands: one for each use case instance, over the cells that can change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use specwalk_core::{Diagnostic, Place, Result};
use specwalk_logic::{Term, Var};
use specwalk_search::guarded::{Atom, Command, Move, Program, Sort, Symmetry};

use crate::contracts::{
    Arithmetic, Cell, Comparison, Contracts, Domain, Effect, Expr, Quantifier, State, UseCase,
    domains,
};

pub(crate) struct Ground<'a> {
    pub model: &'a Contracts,
    pub start: &'a State,
    pub program: Program,
    /// The cell of each state variable. Every other cell keeps its value from `start`.
    pub cells: Vec<Cell>,
    variables: FxHashMap<Cell, Term>,
    /// One for each command.
    pub instances: Vec<Instance>,
    /// The commands of each use case.
    pub commands: Vec<std::ops::Range<usize>>,
    /// The conjuncts of each use case's precondition.
    parts: Vec<Vec<Arc<Expr>>>,
}

pub(crate) struct Instance {
    pub use_case: usize,
    /// A number is at its lowest here: it is an input of the command.
    pub arguments: Vec<i64>,
    pub slots: Vec<Term>,
    pub pre: Term,
    /// The terms of the precondition's conjuncts.
    parts: Vec<Term>,
    /// When the precondition holds, but the postcondition contradicts itself or leaves a range.
    pub fault: Term,
}

/// For each cell, the conditions under which it is written, and the values.
type Writes = BTreeMap<Cell, Vec<(Term, Term)>>;

const MAX_TERMS: usize = 5_000_000;

impl<'a> Ground<'a> {
    pub fn new(model: &'a Contracts, start: &'a State) -> Result<Self> {
        let (program, cells, variables, instances, commands, parts) = Default::default();
        let mut ground =
            Self { model, start, program, cells, variables, instances, commands, parts };
        ground.declare_cells();
        for (index, use_case) in model.use_cases.iter().enumerate() {
            ground.add_use_case(index, use_case)?;
        }
        for (invariant, place) in &model.invariants {
            let claim = ground.term(invariant, &mut Vec::new());
            ground.program.claims.push(claim);
            ground.check_size(place)?;
        }
        ground.program.symmetry = ground.symmetry();
        Ok(ground)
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
            match parameter.domain {
                Domain::Range(..) => *inputs.next().unwrap_or(member),
                _ => *member,
            }
        });
        (use_case, each.collect())
    }

    pub fn command_of(&self, use_case: usize, instance: &[i64]) -> usize {
        let own = self.commands[use_case].clone();
        own.start
            + self.instances[own].partition_point(|other| other.arguments.as_slice() < instance)
    }

    /// The move that makes a call.
    pub fn move_of(&self, use_case: usize, arguments: &[i64]) -> Move {
        let parameters = &self.model.use_cases[use_case].parameters;
        let numbers =
            parameters.iter().zip(arguments).filter(|(p, _)| matches!(p.domain, Domain::Range(..)));
        let command =
            self.command_of(use_case, &self.model.use_cases[use_case].instance_of(arguments));
        Move { command, inputs: numbers.map(|(_, &value)| value).collect() }
    }

    pub fn pre_parts(&self, command: usize) -> impl Iterator<Item = (&Arc<Expr>, &Term)> {
        let instance = &self.instances[command];
        self.parts[instance.use_case].iter().zip(&instance.parts)
    }

    pub fn values_of(&self, state: &State) -> Vec<i64> {
        self.cells.iter().map(|cell| state.get(cell).copied().unwrap_or(0)).collect()
    }

    pub fn state_of(&self, values: &[i64]) -> State {
        let mut state = self.start.clone();
        state.extend(self.cells.iter().cloned().zip(values.iter().copied()));
        state.retain(|cell, value| *value != 0 || self.model.cell_domain(cell) != Domain::Truth);
        state
    }

    fn declare_cells(&mut self) {
        let (model, mut written) = (self.model, BTreeSet::new());
        for use_case in &model.use_cases {
            for mut instance in model.instances(use_case) {
                self.find_written(&use_case.post, &mut instance, &mut written);
            }
        }
        let names = |kind: &crate::contracts::Type| {
            kind.members.clone().map(|m| model.members[m as usize].clone()).collect()
        };
        let names: Vec<Arc<[String]>> = model.types.iter().map(names).collect();
        for cell in written {
            let domain = model.cell_domain(&cell);
            let (low, high) = model.values(domain).into_inner();
            let var = self.program.terms.declare(model.cell_name(&cell), low, high);
            self.program.sorts.push(match domain {
                Domain::Truth => Sort::Fact,
                Domain::Range(..) => Sort::Number,
                Domain::Members(kind) => Sort::Named(Arc::clone(&names[kind])),
            });
            self.variables.insert(cell.clone(), self.program.terms.var(var));
            self.cells.push(cell);
        }
        self.program.initial = self.values_of(self.start);
    }

    fn find_written(&self, effects: &[Effect], slots: &mut Vec<i64>, written: &mut BTreeSet<Cell>) {
        for effect in effects {
            match effect {
                Effect::When(_, inner) => self.find_written(inner, slots, written),
                Effect::ForAll(binders, inner) => {
                    for tuple in self.model.bindings(domains(binders)) {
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
                    written.extend(cells);
                }
            }
        }
    }

    /// The members that an argument may be.
    fn members_of(&self, argument: &Expr, slots: &[i64]) -> Vec<i64> {
        match argument {
            Expr::Member(member) => vec![*member],
            Expr::Slot(slot) => vec![slots[*slot]],
            Expr::Read(table, _) => self.model.values(self.model.tables[*table].domain).collect(),
            Expr::If(parts) => {
                [self.members_of(&parts[1], slots), self.members_of(&parts[2], slots)].concat()
            }
            _ => Vec::new(),
        }
    }

    fn add_use_case(&mut self, index: usize, use_case: &UseCase) -> Result<()> {
        let declare = |parameter: &crate::contracts::Binder| match parameter.domain {
            Domain::Range(low, high) => {
                Some(self.program.terms.declare(&parameter.name, low, high))
            }
            _ => None,
        };
        let inputs: Vec<Option<Var>> = use_case.parameters.iter().map(declare).collect();
        let (first, conjuncts) = (self.instances.len(), use_case.pre.conjuncts());
        for arguments in self.model.instances(use_case) {
            let terms = &mut self.program.terms;
            let slot = |(input, &member): (&Option<Var>, &i64)| match input {
                Some(var) => terms.var(*var),
                None => terms.constant(member),
            };
            let mut slots: Vec<Term> = inputs.iter().zip(&arguments).map(slot).collect();
            let parts: Vec<Term> =
                conjuncts.iter().map(|part| self.term(part, &mut slots)).collect();
            let (pre, mut writes) = (self.program.terms.and(parts.iter().copied()), Writes::new());
            self.collect(&use_case.post, Term::TRUE, &mut slots, &mut writes);
            let (mut assignments, mut faults) = (Vec::new(), Vec::new());
            for (cell, cases) in writes {
                let Ok(position) = self.cells.binary_search(&cell) else { continue };
                assignments.push((Var(position as u32), self.assigned(&cell, &cases, &mut faults)));
            }
            let terms = &mut self.program.terms;
            let faulty = terms.or(faults);
            let sound = terms.not(faulty);
            let (guard, fault) = (terms.and([pre, sound]), terms.and([pre, faulty]));
            self.program.commands.push(Command {
                guard,
                inputs: inputs.iter().flatten().copied().collect(),
                assignments,
            });
            self.instances.push(Instance { use_case: index, arguments, slots, pre, parts, fault });
            self.check_size(&use_case.place)?;
        }
        self.commands.push(first..self.instances.len());
        self.parts.push(conjuncts.into_iter().map(|part| part.clone().into()).collect());
        Ok(())
    }

    fn collect(
        &mut self,
        effects: &[Effect],
        when: Term,
        slots: &mut Vec<Term>,
        writes: &mut Writes,
    ) {
        for effect in effects.iter().filter(|_| when != Term::FALSE) {
            match effect {
                Effect::When(condition, inner) => {
                    let both = [when, self.term(condition, slots)];
                    let when = self.program.terms.and(both);
                    self.collect(inner, when, slots, writes);
                }
                Effect::ForAll(binders, inner) => {
                    for tuple in self.model.bindings(domains(binders)) {
                        self.bound(&tuple, slots, |this, slots| {
                            this.collect(inner, when, slots, writes)
                        });
                    }
                }
                Effect::Write { table, arguments, value, .. } => {
                    let value = self.term(value, slots);
                    for (picked, cell) in self.pick(*table, arguments, slots) {
                        writes
                            .entry(cell)
                            .or_default()
                            .push((self.program.terms.and([when, picked]), value));
                    }
                }
            }
        }
    }

    /// A cell's next value. Adds the conditions under which its writes clash or leave its range.
    fn assigned(&mut self, cell: &Cell, cases: &[(Term, Term)], faults: &mut Vec<Term>) -> Term {
        let (old, domain) = (self.variables[cell], self.model.cell_domain(cell));
        if domain == Domain::Truth {
            let terms = &mut self.program.terms;
            let [set, cleared] = [true, false].map(|sign| {
                let each = cases.iter().map(|&(when, value)| {
                    let value = terms.literal(value, sign);
                    terms.and([when, value])
                });
                let each: Vec<Term> = each.collect();
                terms.or(each)
            });
            faults.push(terms.and([set, cleared]));
            let spared = terms.not(cleared);
            let kept = terms.and([old, spared]);
            return terms.or([set, kept]);
        }
        let (written, value) = self.first_of(cases);
        let terms = &mut self.program.terms;
        let (low, high) = self.model.values(domain).into_inner();
        let (low, high) = (terms.constant(low), terms.constant(high));
        for &(when, own) in cases {
            let wrong = [terms.ne(own, value), terms.lt(own, low), terms.lt(high, own)];
            let wrong = terms.or(wrong);
            faults.push(terms.and([when, wrong]));
        }
        terms.ite(written, value, old)
    }

    /// Whether any condition holds, and the value of the first that does. Halving keeps it shallow.
    fn first_of(&mut self, cases: &[(Term, Term)]) -> (Term, Term) {
        if let [only] = cases {
            return *only;
        }
        let (early, late) = cases.split_at(cases.len() / 2);
        let (early, late) = (self.first_of(early), self.first_of(late));
        (self.program.terms.or([early.0, late.0]), self.program.terms.ite(early.0, early.1, late.1))
    }

    /// The cells that arguments may pick, each with the condition under which they do.
    fn pick(
        &mut self,
        table: usize,
        arguments: &[Expr],
        slots: &mut Vec<Term>,
    ) -> Vec<(Term, Cell)> {
        let mut cases = vec![(Term::TRUE, vec![table as i64])];
        for argument in arguments {
            let (term, terms) = (self.term(argument, slots), &mut self.program.terms);
            let (low, high) = terms.bounds(term);
            if low == high {
                cases.iter_mut().for_each(|(_, cell)| cell.push(low as i64));
                continue;
            }
            let mut longer = Vec::new();
            for ((when, cell), member) in
                cases.iter().flat_map(|case| (low..=high).map(move |m| (case, m)))
            {
                let value = terms.constant(member);
                let picked = terms.eq(term, value);
                longer.push((terms.and([*when, picked]), [&cell[..], &[member as i64]].concat()));
            }
            cases = longer;
        }
        cases
    }

    pub fn term(&mut self, expr: &Expr, slots: &mut Vec<Term>) -> Term {
        if let Expr::Quantified(quantifier, binders, body) = expr {
            let tuples = self.model.bindings(domains(binders));
            let all: Vec<Term> = tuples
                .map(|t| self.bound(&t, slots, |this, slots| this.term(body, slots)))
                .collect();
            return match quantifier {
                Quantifier::Forall => self.program.terms.and(all),
                Quantifier::Exists => self.program.terms.or(all),
                Quantifier::Count | Quantifier::Sum => {
                    self.program.terms.sum(0, all.into_iter().map(|term| (1, term)))
                }
            };
        }
        if let Expr::Read(table, arguments) = expr {
            let mut cases = Vec::new();
            for (when, cell) in self.pick(*table, arguments, slots) {
                let fixed =
                    || self.program.terms.constant(self.start.get(&cell).copied().unwrap_or(0));
                cases.push((when, self.variables.get(&cell).copied().unwrap_or_else(fixed)));
            }
            return self.first_of(&cases).1;
        }
        let of: Vec<Term> =
            expr.operands().into_iter().map(|operand| self.term(operand, slots)).collect();
        let terms = &mut self.program.terms;
        match expr {
            Expr::Truth(value) => Term((*value).into()),
            Expr::Number(value) | Expr::Member(value) => terms.constant(*value),
            Expr::Constant(index) => terms.constant(self.model.constants[*index]),
            Expr::Slot(slot) => slots[*slot],
            Expr::Not(_) => terms.not(of[0]),
            Expr::And(_) => terms.and(of),
            Expr::Or(_) => terms.or(of),
            Expr::Implies(..) => terms.implies(of[0], of[1]),
            Expr::Compare(Comparison::Equal, ..) => terms.eq(of[0], of[1]),
            Expr::Compare(Comparison::Unequal, ..) => terms.ne(of[0], of[1]),
            Expr::Compare(Comparison::Less, ..) => terms.lt(of[0], of[1]),
            Expr::Compare(Comparison::AtMost, ..) => terms.le(of[0], of[1]),
            Expr::Compare(Comparison::Greater, ..) => terms.lt(of[1], of[0]),
            Expr::Compare(Comparison::AtLeast, ..) => terms.le(of[1], of[0]),
            Expr::Arithmetic(Arithmetic::Add, ..) => terms.add(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Subtract, ..) => terms.sub(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Multiply, ..) => terms.mul(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Divide, ..) => terms.div(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Modulo, ..) => terms.rem(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Min, ..) => terms.min(of[0], of[1]),
            Expr::Arithmetic(Arithmetic::Max, ..) => terms.max(of[0], of[1]),
            Expr::Abs(_) => terms.abs(of[0]),
            Expr::If(_) => terms.ite(of[0], of[1], of[2]),
            Expr::Quantified(..) | Expr::Read(..) => unreachable!("handled above"),
        }
    }

    fn bound<T>(
        &mut self,
        tuple: &[i64],
        slots: &mut Vec<Term>,
        inner: impl FnOnce(&mut Self, &mut Vec<Term>) -> T,
    ) -> T {
        slots.extend(tuple.iter().map(|&member| self.program.terms.constant(member)));
        let result = inner(self, slots);
        slots.truncate(slots.len() - tuple.len());
        result
    }

    /// Members of one type are interchangeable if no use case names them, no variable can hold
    /// them, and the cells that never change do not tell them apart.
    fn symmetry(&self) -> Symmetry {
        let model = self.model;
        let mut apart = vec![false; model.members.len()];
        let mut note = |expr: &Expr| {
            if let Expr::Member(member) = expr {
                apart[*member as usize] = true;
            }
        };
        for use_case in &model.use_cases {
            use_case.pre.visit(&mut note);
            use_case.post.iter().for_each(|effect| effect.visit(&mut note));
        }
        for table in
            model.tables.values().filter(|table| matches!(table.domain, Domain::Members(_)))
        {
            model.values(table.domain).for_each(|member| apart[member as usize] = true);
        }
        let mut marks = vec![BTreeSet::new(); apart.len()];
        for (cell, value) in
            self.start.iter().filter(|(cell, _)| !self.variables.contains_key(*cell))
        {
            for &member in &cell[1..] {
                let others: Vec<_> =
                    cell[1..].iter().map(|&other| (other != member).then_some(other)).collect();
                marks[member as usize].insert((cell[0], others, value));
            }
        }
        let mut classes = HashMap::new();
        let class = |(member, mark): (u32, _)| {
            let key =
                (model.type_of(member.into()), apart[member as usize].then_some(member), mark);
            *classes.entry(key).or_insert(member)
        };
        let objects = |members: &[i64]| members.iter().map(|&member| member as u32).collect();
        let command = |instance: &Instance| {
            let each =
                model.use_cases[instance.use_case].parameters.iter().zip(&instance.arguments);
            each.filter(|(p, _)| matches!(p.domain, Domain::Members(_)))
                .map(|(_, &m)| m as u32)
                .collect()
        };
        Symmetry {
            classes: (0..).zip(marks).map(class).collect(),
            variables: self
                .cells
                .iter()
                .map(|cell| Atom { predicate: cell[0] as u32, objects: objects(&cell[1..]) })
                .collect(),
            commands: self.instances.iter().map(command).collect(),
        }
    }
}
