//! Expressions as terms of the logic engine.
//!
//! Every value becomes a row of scalars, each of which may be null. A plain value is a row of one,
//! and a list has its items and then nulls. So one rule each compares, chooses and stores them all.

use rustc_hash::FxHashMap;
use specwalk_logic::{Term, Terms, Var};

use crate::model::{
    Answer, Arithmetic, Binder, Cell, Comparison, Contracts, DataType, Datum, Effect, Expr, Form,
    ListOperator, NULL, Quantifier, State,
};

#[derive(Clone, Copy)]
pub(crate) struct Scalar {
    pub null: Term,
    /// Means nothing where `null` holds.
    pub value: Term,
}

pub(crate) struct Lowering<'a> {
    pub model: &'a Contracts,
    pub terms: &'a mut Terms,
    pub memory: Memory<'a>,
    pub slots: Vec<Scalar>,
}

/// What reading a cell gives.
pub(crate) enum Memory<'a> {
    /// The first variable of each cell that can change, the other cells, and a step's assignments.
    State { variables: &'a FxHashMap<Cell, Var>, start: &'a State, next: &'a [(Var, Term)] },
    /// Any value, but for the tables that are `fixed` at their initial values. Reads are known by
    /// their table, whether they are after the step, and their arguments.
    Free { fixed: &'a [bool], reads: &'a mut Reads },
}

pub(crate) type Reads = FxHashMap<(usize, bool, Vec<Term>), Vec<Scalar>>;

/// A cell, the condition under which it is written, and the value.
pub(crate) type Write = (Cell, Term, Vec<Scalar>);

impl Scalar {
    pub const NULL: Self = Self { null: Term::TRUE, value: Term::FALSE };

    pub fn of(value: Term) -> Self {
        Self { null: Term::FALSE, value }
    }

    pub fn constant(terms: &mut Terms, value: i64) -> Self {
        if value == NULL { Self::NULL } else { Self::of(terms.constant(value)) }
    }

    /// The item at `index` of a row, which goes on with nulls.
    pub fn at(row: &[Self], index: usize) -> Self {
        row.get(index).copied().unwrap_or(Self::NULL)
    }
}

impl Contracts {
    /// The lowest and highest value of a variable for one scalar. Null lies just below the others.
    pub fn codes(&self, data_type: DataType) -> (i64, i64) {
        let (low, high) = self.values(data_type.domain).into_inner();
        (low - i64::from(data_type.form != Form::One), high)
    }
}

impl Lowering<'_> {
    /// A condition, or a scalar that is never null.
    pub fn term(&mut self, expr: &Expr) -> Term {
        match expr {
            Expr::Truth(value) => Term((*value).into()),
            Expr::Number(number) => self.terms.constant(number.digits),
            Expr::Constant(index) => self.terms.constant(self.model.constants[*index].digits),
            Expr::Member(member) => self.terms.constant(*member),
            Expr::Not(inner) => {
                let inner = self.term(inner);
                self.terms.not(inner)
            }
            Expr::And(all) | Expr::Or(all) => {
                let all: Vec<Term> = all.iter().map(|inner| self.term(inner)).collect();
                if matches!(expr, Expr::And(_)) { self.terms.and(all) } else { self.terms.or(all) }
            }
            Expr::Implies(a, b) => {
                let (a, b) = (self.term(a), self.term(b));
                self.terms.implies(a, b)
            }
            Expr::Compare(comparison, a, b) => self.compare(*comparison, a, b),
            Expr::Arithmetic(operator, a, b) => {
                let apply = match operator {
                    Arithmetic::Add => Terms::add,
                    Arithmetic::Subtract => Terms::sub,
                    Arithmetic::Multiply => Terms::mul,
                    Arithmetic::Divide => Terms::div,
                    Arithmetic::Modulo => Terms::rem,
                    Arithmetic::Min => Terms::min,
                    Arithmetic::Max => Terms::max,
                };
                let (a, b) = (self.term(a), self.term(b));
                apply(self.terms, a, b)
            }
            Expr::Abs(inner) => {
                let inner = self.term(inner);
                self.terms.abs(inner)
            }
            Expr::Quantified(quantifier, binders, body) => {
                let all = self.each(binders, |this| this.term(body));
                match quantifier {
                    Quantifier::Forall => self.terms.and(all),
                    Quantifier::Exists => self.terms.or(all),
                    Quantifier::Count | Quantifier::Sum => self.total(all),
                }
            }
            Expr::Round(inner, _, fewer) => {
                let (value, unit) = (self.term(inner), 10i128.pow(*fewer));
                let [up, down] = [unit / 2, -unit / 2].map(|by| self.terms.sum(by, [(1, value)]));
                let (is_positive, unit) =
                    (self.terms.le(Term::FALSE, value), self.terms.constant(unit));
                let moved = self.terms.ite(is_positive, up, down);
                self.terms.div(moved, unit)
            }
            Expr::Size(list) => {
                let present = self.row(list).iter().map(|item| self.terms.not(item.null)).collect();
                self.total(present)
            }
            Expr::Present(inner, stand_in, _) => {
                let (Scalar { null, value }, stand_in) = (self.scalar(inner), self.term(stand_in));
                self.terms.ite(null, stand_in, value)
            }
            Expr::Sound(condition) => {
                let (holds, fault) = (self.term(condition), self.fault(condition));
                let sound = self.terms.not(fault);
                self.terms.and([holds, sound])
            }
            Expr::Null
            | Expr::Slot(_)
            | Expr::Read(..)
            | Expr::Next(..)
            | Expr::If(_)
            | Expr::Padded(..)
            | Expr::List(_)
            | Expr::OnList(..) => self.scalar(expr).value,
        }
    }

    fn scalar(&mut self, expr: &Expr) -> Scalar {
        Scalar::at(&self.row(expr), 0)
    }

    pub fn row(&mut self, expr: &Expr) -> Vec<Scalar> {
        match expr {
            Expr::Null => Vec::new(),
            Expr::Slot(slot) => vec![self.slots[*slot]],
            Expr::Read(table, arguments) => self.read(*table, arguments, false),
            Expr::Next(table, arguments) => self.read(*table, arguments, true),
            Expr::If(parts) => {
                let (condition, then, otherwise) =
                    (self.term(&parts[0]), self.row(&parts[1]), self.row(&parts[2]));
                self.choose(condition, &then, &otherwise)
            }
            Expr::Padded(inner, more) => {
                let mut row = self.row(inner);
                row.iter_mut().for_each(|item| {
                    item.value = self.terms.sum(0, [(10i128.pow(*more), item.value)])
                });
                row
            }
            Expr::List(items) => items.iter().map(|item| Scalar::of(self.term(item))).collect(),
            Expr::OnList(operator, list, other) => self.on_list(*operator, list, other),
            _ => vec![Scalar::of(self.term(expr))],
        }
    }

    fn on_list(&mut self, operator: ListOperator, list: &Expr, other: &Expr) -> Vec<Scalar> {
        let (mut items, others) = (self.row(list), self.row(other));
        let other = Scalar::at(&others, 0);
        match operator {
            ListOperator::Join => {
                items.iter().rfold(others, |rest, &item| self.prepend(item.null, item, rest))
            }
            ListOperator::Without => items.iter().rfold(Vec::new(), |rest, &item| {
                // A null is only put before other nulls.
                let unwanted = self.equal(item, other);
                self.prepend(unwanted, item, rest)
            }),
            ListOperator::Has => {
                let mut each: Vec<Term> =
                    items.iter().map(|&item| self.equal(item, other)).collect();
                each = vec![self.terms.or(each), self.terms.not(other.null)];
                vec![Scalar::of(self.terms.and(each))]
            }
            ListOperator::Take => {
                for (index, item) in items.iter_mut().enumerate() {
                    let is_cut = self.at_most(other.value, index);
                    item.null = self.terms.or([item.null, is_cut]);
                }
                items
            }
            ListOperator::Drop => (0..items.len()).rfold(Vec::new(), |more, count| {
                let is_enough = self.at_most(other.value, count);
                self.choose(is_enough, &items[count..], &more)
            }),
            ListOperator::Item => (0..items.len()).rfold(Vec::new(), |later, index| {
                let position = self.terms.constant(index as i64);
                let is_it = self.terms.eq(other.value, position);
                self.choose(is_it, &items[index..=index], &later)
            }),
        }
    }

    fn at_most(&mut self, number: Term, most: usize) -> Term {
        let most = self.terms.constant(most as i64);
        self.terms.le(number, most)
    }

    /// `item` before `rest`, unless it is `skipped`.
    fn prepend(&mut self, skipped: Term, item: Scalar, rest: Vec<Scalar>) -> Vec<Scalar> {
        self.choose(skipped, &rest, &[&[item], &rest[..]].concat())
    }

    fn choose(&mut self, condition: Term, then: &[Scalar], otherwise: &[Scalar]) -> Vec<Scalar> {
        let each = (0..then.len().max(otherwise.len())).map(|index| {
            let (a, b) = (Scalar::at(then, index), Scalar::at(otherwise, index));
            let value = match (a.null, b.null) {
                (Term::TRUE, _) => b.value,
                (_, Term::TRUE) => a.value,
                _ => self.terms.ite(condition, a.value, b.value),
            };
            Scalar { null: self.terms.ite(condition, a.null, b.null), value }
        });
        each.collect()
    }

    /// Whether any condition holds, and the row of the first that does. Halving keeps it shallow.
    pub fn first_of(&mut self, cases: &[(Term, Vec<Scalar>)]) -> (Term, Vec<Scalar>) {
        if cases.len() <= 1 {
            return cases.first().cloned().unwrap_or((Term::FALSE, Vec::new()));
        }
        let (early, late) = cases.split_at(cases.len() / 2);
        let (early, late) = (self.first_of(early), self.first_of(late));
        (self.terms.or([early.0, late.0]), self.choose(early.0, &early.1, &late.1))
    }

    fn compare(&mut self, comparison: Comparison, a: &Expr, b: &Expr) -> Term {
        let (a, b) = (self.row(a), self.row(b));
        let (left, right) = (Scalar::at(&a, 0).value, Scalar::at(&b, 0).value);
        match comparison {
            Comparison::Equal | Comparison::Unequal => {
                let same = self.same(&a, &b);
                self.terms.literal(same, comparison == Comparison::Equal)
            }
            _ => comparison.term(self.terms, left, right),
        }
    }

    pub fn same(&mut self, a: &[Scalar], b: &[Scalar]) -> Term {
        let each = (0..a.len().max(b.len()))
            .map(|index| self.equal(Scalar::at(a, index), Scalar::at(b, index)));
        let each: Vec<Term> = each.collect();
        self.terms.and(each)
    }

    fn equal(&mut self, a: Scalar, b: Scalar) -> Term {
        if a.null == Term::TRUE || b.null == Term::TRUE {
            return self.terms.and([a.null, b.null]);
        }
        // Where both can spell null in one way, one comparison says it all. Search is quickest so.
        let codes = [a, b].map(|side| self.code_of_null(side));
        let is_plain = |side: Scalar, code: Option<i128>| {
            side.null == Term::FALSE
                && code.is_some_and(|code| code < self.terms.bounds(side.value).0)
        };
        let is_direct = is_plain(a, codes[1])
            || is_plain(b, codes[0])
            || codes[0].is_some() && codes[0] == codes[1];
        let same = self.terms.eq(a.value, b.value);
        if is_direct || [a.null, b.null] == [Term::FALSE; 2] {
            return same;
        }
        let present = [self.terms.not(a.null), self.terms.not(b.null), same];
        let cases = [self.terms.and([a.null, b.null]), self.terms.and(present)];
        self.terms.or(cases)
    }

    /// The lowest value of a scalar, if that is what it has when it is null, and only then.
    fn code_of_null(&mut self, scalar: Scalar) -> Option<i128> {
        if scalar.null == Term::FALSE {
            return None;
        }
        let code = self.terms.bounds(scalar.value).0;
        let lowest = self.terms.constant(code);
        (self.terms.eq(scalar.value, lowest) == scalar.null).then_some(code)
    }

    /// What a variable of `data_type` holds for `scalar`.
    pub fn encode(&mut self, data_type: DataType, scalar: Scalar) -> Term {
        let code = self.model.codes(data_type).0;
        if scalar.null == Term::FALSE || self.code_of_null(scalar) == Some(code.into()) {
            return scalar.value;
        }
        let code = self.terms.constant(code);
        self.terms.ite(scalar.null, code, scalar.value)
    }

    fn decode(&mut self, data_type: DataType, value: Term) -> Scalar {
        if data_type.form == Form::One {
            return Scalar::of(value);
        }
        let code = self.terms.constant(self.model.codes(data_type).0);
        Scalar { null: self.terms.eq(value, code), value }
    }

    /// New variables that may hold any value of `data_type`.
    pub fn unknown(&mut self, data_type: DataType) -> Vec<Scalar> {
        let (low, high) = self.model.codes(data_type);
        let each = (0..data_type.form.width()).map(|_| {
            let variable = self.terms.declare("", low, high);
            let value = self.terms.var(variable);
            self.decode(data_type, value)
        });
        each.collect()
    }

    fn read(&mut self, table: usize, arguments: &[Expr], is_next: bool) -> Vec<Scalar> {
        let arguments: Vec<Term> = arguments.iter().map(|argument| self.term(argument)).collect();
        if let Memory::Free { fixed, reads } = &self.memory
            && !fixed[table]
        {
            let key = (table, is_next, arguments);
            let known = reads.get(&key).cloned();
            let row = known.unwrap_or_else(|| self.unknown(self.model.tables[table].data_type));
            if let Memory::Free { reads, .. } = &mut self.memory {
                reads.insert(key, row.clone());
            }
            return row;
        }
        let picked = self.pick(table, &arguments).into_iter();
        let cases: Vec<_> = picked.map(|(when, cell)| (when, self.cell(&cell, is_next))).collect();
        self.first_of(&cases).1
    }

    pub fn cell(&mut self, cell: &Cell, is_next: bool) -> Vec<Scalar> {
        let (first, start, next) = match self.memory {
            Memory::State { variables, start, next } => (variables.get(cell), start, next),
            Memory::Free { .. } => (None, &self.model.initial, &[][..]),
        };
        let Some(first) = first else {
            let scalars = start.get(cell).unwrap_or(&Datum::FALSE).scalars();
            return scalars.iter().map(|&value| Scalar::constant(self.terms, value)).collect();
        };
        let data_type = self.model.cell_type(cell);
        let each = (first.0..).take(data_type.form.width()).map(|index| {
            let value = match next.binary_search_by_key(&Var(index), |&(var, _)| var) {
                Ok(position) if is_next => next[position].1,
                _ => self.terms.var(Var(index)),
            };
            self.decode(data_type, value)
        });
        each.collect()
    }

    /// The cells that arguments may pick, each with the condition under which they do.
    fn pick(&mut self, table: usize, arguments: &[Term]) -> Vec<(Term, Cell)> {
        let mut cases = vec![(Term::TRUE, Cell::from_slice(&[table as i64]))];
        for &argument in arguments {
            let (low, high) = self.terms.bounds(argument);
            if low == high {
                cases.iter_mut().for_each(|(_, cell)| cell.push(low as i64));
                continue;
            }
            let mut longer = Vec::new();
            for (when, cell) in &cases {
                for member in low..=high {
                    let value = self.terms.constant(member);
                    let picked = self.terms.eq(argument, value);
                    longer.push((
                        self.terms.and([*when, picked]),
                        [&cell[..], &[member as i64]].concat().into(),
                    ));
                }
            }
            cases = longer;
        }
        cases
    }

    /// Adds what `effects` write where `when` holds, and the faults that their expressions meet.
    pub fn effects(
        &mut self,
        effects: &[Effect],
        when: Term,
        writes: &mut Vec<Write>,
        faults: &mut Vec<Term>,
    ) {
        if when == Term::FALSE {
            return;
        }
        for effect in effects {
            let evaluated = match effect {
                Effect::If(condition, branches) => {
                    let holds = self.term(condition);
                    for (inner, sign) in
                        branches.iter().zip([true, false]).filter(|(inner, _)| !inner.is_empty())
                    {
                        let both = [when, self.terms.literal(holds, sign)];
                        let when = self.terms.and(both);
                        self.effects(inner, when, writes, faults);
                    }
                    vec![condition]
                }
                Effect::ForAll(binders, inner) => {
                    self.each(binders, |this| this.effects(inner, when, writes, faults));
                    Vec::new()
                }
                Effect::Write { table, arguments, value, .. } => {
                    let row = self.row(value);
                    let members: Vec<Term> =
                        arguments.iter().map(|argument| self.term(argument)).collect();
                    for (picked, cell) in self.pick(*table, &members) {
                        writes.push((cell, self.terms.and([when, picked]), row.clone()));
                    }
                    arguments.iter().chain([value]).collect()
                }
            };
            for expr in evaluated {
                let fault = self.fault(expr);
                faults.push(self.terms.and([when, fault]));
            }
        }
    }

    /// When evaluating `expr` needs a value that is null. `and`, `or`, `implies` and `if` evaluate
    /// no more than they must, from left to right.
    pub fn fault(&mut self, expr: &Expr) -> Term {
        let mut faults = Vec::new();
        match expr {
            _ if !expr.is_partial() => {}
            Expr::Sound(_) => {}
            Expr::Present(inner, ..) => faults = vec![self.fault(inner), self.scalar(inner).null],
            Expr::Quantified(_, binders, body) => {
                faults = self.each(binders, |this| this.fault(body))
            }
            Expr::If(parts) => {
                let [then, otherwise] = [1, 2].map(|branch| self.fault(&parts[branch]));
                return self.branching_fault(&parts[0], then, otherwise);
            }
            Expr::Implies(a, b) => {
                let then = self.fault(b);
                return self.branching_fault(a, then, Term::FALSE);
            }
            Expr::And(all) | Expr::Or(all) => {
                let mut reached = Term::TRUE;
                for part in all {
                    let (fault, value) = (self.fault(part), self.term(part));
                    faults.push(self.terms.and([reached, fault]));
                    let goes_on = self.terms.literal(value, matches!(expr, Expr::And(_)));
                    reached = self.terms.and([reached, goes_on]);
                }
            }
            _ => faults = expr.operands().into_iter().map(|part| self.fault(part)).collect(),
        }
        self.terms.or(faults)
    }

    /// As [`fault`](Self::fault), for a result.
    pub fn answer_fault(&mut self, answer: &Answer) -> Term {
        let faults = match answer {
            Answer::Value(expr, _) => vec![self.fault(expr)],
            Answer::Text(_) => Vec::new(),
            Answer::Record(fields) => {
                fields.iter().map(|(_, field)| self.answer_fault(field)).collect()
            }
            Answer::Set(binders, condition, item) => self.each(binders, |this| {
                let then = this.answer_fault(item);
                this.branching_fault(condition, then, Term::FALSE)
            }),
            Answer::If(condition, branches) => {
                let [then, otherwise] = branches.each_ref().map(|branch| self.answer_fault(branch));
                vec![self.branching_fault(condition, then, otherwise)]
            }
        };
        self.terms.or(faults)
    }

    /// The fault of a condition, or of the branch that it takes.
    pub fn branching_fault(&mut self, condition: &Expr, then: Term, otherwise: Term) -> Term {
        let mut faults = vec![self.fault(condition)];
        for (fault, sign) in [(then, true), (otherwise, false)] {
            if fault != Term::FALSE {
                let holds = self.term(condition);
                let taken = self.terms.literal(holds, sign);
                faults.push(self.terms.and([taken, fault]));
            }
        }
        self.terms.or(faults)
    }

    fn total(&mut self, parts: Vec<Term>) -> Term {
        self.terms.sum(0, parts.into_iter().map(|part| (1, part)))
    }

    /// What `inner` gives for each binding.
    pub fn each<T>(&mut self, binders: &[Binder], mut inner: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let outer = self.slots.len();
        let each = self.model.bindings(binders).map(|tuple| {
            self.slots.extend(tuple.iter().map(|&member| Scalar::constant(self.terms, member)));
            let result = inner(self);
            self.slots.truncate(outer);
            result
        });
        each.collect()
    }
}
