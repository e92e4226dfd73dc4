//! A slice as terms of the logic engine, for a state and the states that follow it.
//!
//! A table becomes one chain of if-then-else that reads the tables beneath it by reference, so
//! the solver picks a way through them and no disjunctive form is expanded across levels.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use specwalk_logic::{Assignment, Term, Terms, Var};

use crate::expr::{Expr, Interval, Operator, Time, VarId};
use crate::model::{State, Table};
use crate::slice::{Move, Slice};

pub struct Unrolling<'a> {
    pub slice: &'a Slice<'a>,
    pub terms: Terms,
    /// Each variable's term in each state.
    frames: Vec<Vec<Term>>,
    /// The frames that follow the first by a change of one given input.
    branches: FxHashMap<VarId, usize>,
    /// The stored variables of the first state, which are free.
    pub first: Vec<(VarId, Var)>,
    steps: Vec<Step>,
}

/// The step into the frame after its own position.
struct Step {
    /// The frame that it starts in.
    from: usize,
    choices: Vec<Choice>,
    /// Holds if as many inputs change as may.
    pace: Term,
    /// One for each of the slice's assumptions.
    assumptions: Vec<Term>,
}

struct Choice {
    input: VarId,
    value: Var,
    /// Where only one of several inputs may change: whether this one takes `value`.
    taken: Option<Var>,
}

impl<'a> Unrolling<'a> {
    /// Any state, and one step from it.
    pub fn new(slice: &'a Slice<'a>) -> Self {
        let frames = vec![vec![Term::FALSE; slice.spec.variables.len()]];
        let (terms, branches, first, steps) = Default::default();
        let mut this = Self { slice, terms, frames, branches, first, steps };
        for variable in slice.stored() {
            let var = this.declare(variable, 0);
            this.frames[0][variable] = this.terms.var(var);
            this.first.push((variable, var));
        }
        for table in slice.tables.iter().map(|&table| &slice.spec.tables[table]) {
            if !table.has_memory() {
                this.frames[0][table.variable] = this.result(table, 0);
            }
        }
        this.extend();
        this
    }

    pub fn length(&self) -> usize {
        self.steps.len()
    }

    /// Adds a step at the end. There must be no [`branch`](Self::branch).
    pub fn extend(&mut self) {
        let (slice, now) = (self.slice, self.frames.len());
        let mut frame = self.frames[now - 1].clone();
        let selects = !slice.spec.simultaneous && slice.inputs.len() > 1;
        let (mut choices, mut differences) = (Vec::new(), Vec::new());
        let (mut earlier, mut twice) = (Term::FALSE, Vec::new());
        for &input in &slice.inputs {
            let value = self.declare(input, now);
            let name = format!("{} changes in step {now}", slice.spec.name(input));
            let taken = selects.then(|| self.terms.declare(name, 0, 1));
            let terms = &mut self.terms;
            let (old, fresh) = (frame[input], terms.var(value));
            let takes = taken.map_or(Term::TRUE, |taken| terms.var(taken));
            // Selecting, unlike comparing, tells the solver at once that the others keep their values.
            frame[input] = terms.ite(takes, fresh, old);
            twice.push(terms.and([earlier, takes]));
            earlier = terms.or([earlier, takes]);
            if !slice.may_idle() {
                let differs = terms.ne(fresh, old);
                differences.push(terms.implies(takes, differs));
            }
            choices.push(Choice { input, value, taken });
        }
        let several = if selects { self.terms.or(twice) } else { Term::FALSE };
        differences.push(self.terms.not(several));
        differences.extend((!slice.may_idle()).then_some(earlier));
        let pace = self.terms.and(differences);

        self.add_step(Step { from: now - 1, choices, pace, assumptions: Vec::new() }, frame);
    }

    /// The frame after a first step that changes just `input`. What does not depend on that has
    /// the same term in both states, which the solver would find very hard to work out.
    pub fn branch(&mut self, input: VarId) -> usize {
        if let Some(&known) = self.branches.get(&input) {
            return known;
        }
        let (value, mut frame) = (self.declare(input, 1), self.frames[0].clone());
        frame[input] = self.terms.var(value);
        let pace = self.terms.ne(frame[input], self.frames[0][input]);
        let choices = vec![Choice { input, value, taken: None }];
        self.add_step(Step { from: 0, choices, pace, assumptions: Vec::new() }, frame);
        self.branches.insert(input, self.length());
        self.length()
    }

    /// `frame` has the new inputs.
    fn add_step(&mut self, step: Step, frame: Vec<Term>) {
        let (slice, from, now) = (self.slice, step.from, self.frames.len());
        self.frames.push(frame);
        self.steps.push(step);
        for table in slice.tables.iter().map(|&table| &slice.spec.tables[table]) {
            if !table.rests(&self.frames[from], &self.frames[now]) {
                self.frames[now][table.variable] = self.result(table, now);
            }
        }
        for claim in &slice.assumptions {
            let first = if claim.two_state { now } else { from };
            let both = [first, now].map(|frame| self.lower(&claim.condition, frame));
            let holds = self.terms.and(both);
            self.steps[now - 1].assumptions.push(holds);
        }
    }

    /// A variable's term before the step into `frame`.
    fn old(&self, variable: VarId, frame: usize) -> Term {
        self.frames[self.steps[frame - 1].from][variable]
    }

    /// What makes step `number` possible: each assumption, and then the number of changes.
    pub fn rules(&self, number: usize) -> Vec<Term> {
        let step = &self.steps[number - 1];
        step.assumptions.iter().copied().chain([step.pace]).collect()
    }

    pub fn variable(&self, variable: VarId, frame: usize) -> Term {
        self.frames[frame][variable]
    }

    /// `variable = value` in a frame.
    pub fn fixed(&mut self, variable: VarId, frame: usize, value: i64) -> Term {
        let value = self.terms.constant(value);
        self.terms.eq(self.frames[frame][variable], value)
    }

    /// An expression whose new state is `frame`.
    pub fn lower(&mut self, expr: &Expr, frame: usize) -> Term {
        let mut operands = SmallVec::<[Term; 4]>::new();
        expr.each_operand(|operand| operands.push(self.lower(operand, frame)));
        let terms = &mut self.terms;
        match (expr, &operands[..]) {
            (&Expr::Const(value), _) => terms.constant(value),
            (&Expr::Read(variable, Time::New), _) => self.frames[frame][variable],
            (&Expr::Read(variable, Time::Old), _) => self.old(variable, frame),
            (Expr::And(_), _) => terms.and(operands),
            (Expr::Or(_), _) => terms.or(operands),
            (Expr::Not(_), &[a]) => terms.not(a),
            (Expr::Compare(c), &[a, b]) => c.relation.term(terms, a, b),
            (Expr::Arithmetic(Operator::Add, _), &[a, b]) => terms.add(a, b),
            (Expr::Arithmetic(Operator::Subtract, _), &[a, b]) => terms.sub(a, b),
            (Expr::Arithmetic(Operator::Multiply, _), &[a, b]) => terms.mul(a, b),
            (Expr::Arithmetic(Operator::Divide, _), &[a, b]) => terms.div(a, b),
            (Expr::Arithmetic(Operator::Remainder, _), &[a, b]) => remainder(terms, a, b),
            (Expr::Divisor(_), &[a]) => {
                let zero = terms.eq(a, Term::FALSE);
                terms.ite(zero, Term::TRUE, a)
            }
            (Expr::If(_), &[test, a, b]) => terms.ite(test, a, b),
            (Expr::Pick(c), &[a, b]) if c.relation.holds(0, 1) => terms.min(a, b),
            (Expr::Pick(_), &[a, b]) => terms.max(a, b),
            (Expr::Abs(_), &[a, _]) => terms.abs(a),
            _ => unreachable!("each kind of expression has a fixed number of operands"),
        }
    }

    /// The first state of a solution. What it leaves open is as in `base`.
    pub fn first_state(&self, solution: &Assignment, base: &[i64]) -> State {
        let mut state = base.to_vec();
        for &(variable, var) in &self.first {
            state[variable] = solution.get(var).unwrap_or(base[variable]);
        }
        self.slice.settle(base, &mut state);
        state
    }

    /// The inputs that step `number` of a solution sets.
    pub fn chosen(&self, solution: &Assignment, number: usize) -> Move {
        let choices = self.steps[number - 1].choices.iter();
        let taken =
            choices.filter(|choice| choice.taken.is_none_or(|var| solution.value(var) == 1));
        taken.filter_map(|choice| Some((choice.input, solution.get(choice.value)?))).collect()
    }

    fn declare(&mut self, variable: VarId, frame: usize) -> Var {
        let (name, domain) = (self.slice.spec.name(variable), self.slice.spec.domain(variable));
        self.terms.declare(format!("{name}{}", "'".repeat(frame)), domain.low, domain.high)
    }

    /// Mirrors what the interpreter computes, defects included.
    fn result(&mut self, table: &Table, frame: usize) -> Term {
        let domain = self.slice.spec.domain(table.variable);
        // The order of terms steers the solver, and so picks among equally good vectors.
        let [_, _, neutral] =
            [domain.low, domain.high, domain.neutral()].map(|n| self.terms.constant(n));
        let otherwise = if table.has_memory() { self.old(table.variable, frame) } else { neutral };
        table.rows.iter().rev().fold(otherwise, |rest, row| {
            let (guard, value) = (self.lower(&row.guard, frame), self.lower(&row.value, frame));
            let value = within(&mut self.terms, value, domain.interval());
            self.terms.ite(guard, value, rest)
        })
    }
}

/// A divisor is never zero, but its bounds may not show that. The remainder would then get the
/// dividend's bounds, and a product that passed the size check could overflow.
fn remainder(terms: &mut Terms, dividend: Term, divisor: Term) -> Term {
    let (rest, (low, high)) = (terms.rem(dividend, divisor), terms.bounds(divisor));
    let size = low.abs().max(high.abs());
    within(terms, rest, (-size, size))
}

/// `term`, held in an interval.
fn within(terms: &mut Terms, term: Term, (low, high): Interval) -> Term {
    let (least, most) = terms.bounds(term);
    let mut held = term;
    if least < low {
        let low = terms.constant(low);
        held = terms.max(held, low);
    }
    if most > high {
        let high = terms.constant(high);
        held = terms.min(held, high);
    }
    held
}
