//! Evaluating expressions and predicates, and storing values.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use specwalk_core::{MAX_NESTING, names};
use specwalk_logic::decision::Decision;

use super::trace::Cursor;
use super::{Flow, Halt, Run};
use crate::code::{Expr, Operand, Predicate, Target};
use crate::oal::ast::{Operator, Unary};
use crate::schema::{AttributeKind, MAX_ELEMENTS};
use crate::value::{Handle, OVERFLOW, Set, Value, on_integers, on_scalars};

pub const MAX_STRING_BYTES: usize = 16 << 20;
/// Copying this much text counts as a step.
pub const BYTES_PER_STEP: usize = 16;

/// A way from a variable or an attribute into its parts: an index, and for an element what fills
/// the array if it must grow.
type Way<'p> = Vec<(usize, Option<&'p Value>)>;

impl<'p> Run<'p> {
    /// Most operands are variables and constants, which are not worth a call.
    #[inline(always)]
    pub(super) fn eval(&mut self, expr: &'p Expr) -> Flow<Value> {
        let value = match expr {
            Expr::Variable(slot) => &self.stack[self.frame.base + slot],
            Expr::Constant(value) => value,
            _ => return self.compute(expr),
        };
        Ok(if let Value::Integer(integer) = value {
            Value::Integer(*integer)
        } else {
            value.clone()
        })
    }

    fn compute(&mut self, expr: &'p Expr) -> Flow<Value> {
        match expr {
            Expr::Chain(first, rest) => {
                let mut left = self.eval(first)?;
                for (operator, right) in rest {
                    left = match (left, self.eval(right)?) {
                        (Value::Integer(a), Value::Integer(b)) => {
                            on_integers(*operator, a, b).map_err(|why| self.fault(why))?
                        }
                        (left, right) => self.binary(*operator, left, &right)?,
                    };
                }
                Ok(left)
            }
            Expr::Stored(owner, index) => {
                let instance = self.instance(owner)?;
                Ok(self.world.attribute(instance, *index).clone())
            }
            _ => self.compute_rare(expr),
        }
    }

    #[inline(never)]
    fn compute_rare(&mut self, expr: &'p Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Variable(_) | Expr::Constant(_) | Expr::Chain(..) | Expr::Stored(..) => {
                self.eval(expr)?
            }
            Expr::Computed(owner, index) => {
                let instance = self.instance(owner)?;
                self.computed(instance, *index)?
            }
            Expr::Member(owner, index) => {
                self.list(owner)?.get(*index).cloned().ok_or_else(|| self.mismatch())?
            }
            Expr::Element(parts) => {
                let (array, index) = (self.list(&parts[0])?, self.integer(&parts[1])?);
                let element = usize::try_from(index).ok().and_then(|index| array.get(index));
                element.cloned().ok_or_else(|| {
                    let size = names::count(array.len(), "element");
                    self.fault(format!("index {index} is outside an array of {size}"))
                })?
            }
            Expr::Length(array) => Value::Integer(self.list(array)?.len() as i64),
            Expr::Unary(operator, operand) => {
                let operand = self.eval(operand)?;
                self.unary(*operator, operand)?
            }
            Expr::Junction(settles, all) => {
                let mut outcome = !settles;
                for operand in all {
                    if self.boolean(operand)? == *settles {
                        outcome = *settles;
                        if self.rules.short_circuit {
                            break;
                        }
                    }
                }
                Value::Boolean(outcome)
            }
            Expr::ToInteger(inner) => Value::Integer(self.integer(inner)?),
            Expr::ToReal(inner) => {
                Value::Real(self.eval(inner)?.as_real().ok_or_else(|| self.mismatch())?)
            }
            Expr::Call(call) => self.call(call, false)?,
            Expr::Event(event) => Value::Event(Arc::new(self.occurrence(event)?)),
            Expr::Sender => self.sender.clone(),
        })
    }

    #[inline]
    fn boolean(&mut self, expr: &'p Expr) -> Flow<bool> {
        match self.eval(expr)? {
            Value::Boolean(value) => Ok(value),
            _ => Err(self.mismatch()),
        }
    }

    fn integer(&mut self, expr: &'p Expr) -> Flow<i64> {
        self.eval(expr)?.as_integer().ok_or_else(|| self.mismatch())
    }

    fn list(&mut self, expr: &'p Expr) -> Flow<Arc<Vec<Value>>> {
        match self.eval(expr)? {
            Value::List(all) => Ok(all),
            _ => Err(self.mismatch()),
        }
    }

    /// The living instance that an operand names, if there is one.
    #[inline]
    pub(super) fn handle(&mut self, operand: &'p Operand) -> Flow<Option<Handle>> {
        match self.eval(&operand.expr)? {
            Value::Instance(instance) if self.world.is_alive(instance) => match operand.class {
                Some(class) if class != instance.class() => Err(self.mismatch()),
                _ => Ok(Some(instance)),
            },
            _ => Ok(None),
        }
    }

    #[inline]
    pub(super) fn instance(&mut self, operand: &'p Operand) -> Flow<Handle> {
        self.handle(operand)?.ok_or_else(|| self.empty(operand))
    }

    #[cold]
    fn empty(&self, operand: &Operand) -> Halt {
        self.fault(format!("`{}` is empty", self.text(operand.span)))
    }

    fn computed(&mut self, mut instance: Handle, mut index: usize) -> Flow<Value> {
        let schema = &self.program.schema;
        for _ in 0..MAX_NESTING {
            let class = &schema[instance.class()];
            match &class.attributes[index].kind {
                AttributeKind::Derived(Some(body)) => return self.derive(*body, instance, index),
                AttributeKind::CurrentState
                    if class.lifecycle.is_some_and(|own| !schema[own].states.is_empty()) =>
                {
                    return Ok(Value::string(&schema[self.world.state(instance)].name));
                }
                AttributeKind::Referential(all) => {
                    let mut linked = all.iter().filter_map(|own| {
                        Some((self.world.first(instance, own.role)?, own.attribute))
                    });
                    if let Some(next) = linked.next() {
                        (instance, index) = next;
                        continue;
                    }
                }
                _ => {}
            }
            return Ok(self.world.attribute(instance, index).clone());
        }
        Err(self.fault("a referential attribute refers to itself"))
    }

    fn unary(&mut self, operator: Unary, operand: Value) -> Flow<Value> {
        Ok(match (operator, operand) {
            (Unary::Not, Value::Boolean(value)) => Value::Boolean(!value),
            (Unary::Minus, Value::Integer(value)) => {
                Value::Integer(value.checked_neg().ok_or_else(|| self.fault(OVERFLOW))?)
            }
            (Unary::Minus, Value::Real(value)) => Value::Real(-value),
            (Unary::Plus, value) => value,
            (Unary::Not | Unary::Minus, _) => return Err(self.mismatch()),
            (_, handle) => {
                let size = match handle {
                    Value::Instance(instance) => usize::from(self.world.is_alive(instance)),
                    Value::Timer(timer) => usize::from(self.clock.due(timer).is_some()),
                    Value::Set(set) if set.deletions == self.world.deletions => set.members.len(),
                    Value::Set(set) => {
                        let enough = if operator == Unary::Cardinality { usize::MAX } else { 1 };
                        let mut members = set.members.iter();
                        let size = members
                            .by_ref()
                            .filter(|&&own| self.world.is_alive(own))
                            .take(enough)
                            .count();
                        self.charge(set.members.len() - members.len())?;
                        size
                    }
                    _ => 0,
                };
                match operator {
                    Unary::Cardinality => Value::Integer(size as i64),
                    _ => Value::Boolean((size == 0) == (operator == Unary::Empty)),
                }
            }
        })
    }

    #[inline(never)]
    fn binary(&mut self, operator: Operator, left: Value, right: &Value) -> Flow<Value> {
        match (left, right) {
            (left, _) if matches!(operator, Operator::Equal | Operator::NotEqual) => {
                Ok(Value::Boolean(self.equal(&left, right)? == (operator == Operator::Equal)))
            }
            (Value::String(mut text), Value::String(more)) if operator == Operator::Add => {
                self.charge_text(text.len() + more.len())?;
                Arc::make_mut(&mut text).push_str(more);
                Ok(Value::String(text))
            }
            (left @ (Value::Instance(_) | Value::Set(_)), _) => {
                let (mut members, others) = (self.members(&left)?, self.members(right)?);
                let second: FxHashSet<Handle> = others.iter().copied().collect();
                let first: FxHashSet<Handle> = members.iter().copied().collect();
                match operator {
                    Operator::Add | Operator::Union => {}
                    Operator::Intersection => members.retain(|own| second.contains(own)),
                    _ => members.retain(|own| !second.contains(own)),
                }
                if !matches!(operator, Operator::Subtract | Operator::Intersection) {
                    members.extend(others.into_iter().filter(|own| !first.contains(own)));
                }
                Ok(self.set(members))
            }
            (left, _) => on_scalars(operator, &left, right).map_err(|why| self.fault(why)),
        }
    }

    pub(super) fn charge_text(&mut self, bytes: usize) -> Flow<()> {
        if bytes > MAX_STRING_BYTES {
            return Err(
                self.fault(format!("a string has grown past {} MiB", MAX_STRING_BYTES >> 20))
            );
        }
        self.charge(bytes / BYTES_PER_STEP)
    }

    fn equal(&mut self, a: &Value, b: &Value) -> Flow<bool> {
        Ok(match (a, b) {
            (&Value::Instance(a), &Value::Instance(b)) => {
                a == b || !self.world.is_alive(a) && !self.world.is_alive(b)
            }
            (Value::Set(_), Value::Set(_)) => {
                let (a, b) = (FxHashSet::from_iter(self.members(a)?), self.members(b)?);
                a.len() == b.len() && b.iter().all(|own| a.contains(own))
            }
            (Value::List(a), Value::List(b)) => {
                self.charge(a.len())?;
                let mut same = a.len() == b.len();
                for (a, b) in a.iter().zip(b.iter()) {
                    same = same && self.equal(a, b)?;
                }
                same
            }
            (Value::Event(a), Value::Event(b)) => Arc::ptr_eq(a, b),
            (Value::Timer(a), Value::Timer(b)) => a == b,
            (Value::Component(a), Value::Component(b)) => a == b,
            (Value::Void, other) | (other, Value::Void) => match other {
                Value::Instance(instance) => !self.world.is_alive(*instance),
                _ => matches!(other, Value::Void),
            },
            _ => {
                let same = on_scalars(Operator::Equal, a, b).map_err(|why| self.fault(why))?;
                matches!(same, Value::Boolean(true))
            }
        })
    }

    /// The living instances of a set or a handle.
    pub(super) fn members(&mut self, value: &Value) -> Flow<Vec<Handle>> {
        let all = match value {
            Value::Set(set) => &set.members[..],
            Value::Instance(instance) => std::slice::from_ref(instance),
            _ => &[],
        };
        self.charge(all.len())?;
        Ok(all.iter().copied().filter(|&own| self.world.is_alive(own)).collect())
    }

    pub(super) fn set(&self, members: Vec<Handle>) -> Value {
        Value::Set(Arc::new(Set { members, deletions: self.world.deletions }))
    }

    #[inline]
    pub(super) fn decide(&mut self, predicate: &'p Predicate) -> Flow<bool> {
        let outcome = if let Decision::Condition(_) = predicate.logic {
            self.condition(predicate, 0)?
        } else {
            let mut cursor = self.trace.begin(predicate.site);
            let outcome = self.logic(predicate, &predicate.logic, &mut cursor)?;
            self.trace.end(predicate.site, cursor, predicate.conditions.len());
            outcome
        };
        self.trace.hit(predicate.probe + usize::from(outcome));
        Ok(outcome)
    }

    #[inline]
    fn condition(&mut self, predicate: &'p Predicate, index: usize) -> Flow<bool> {
        let value = self.boolean(&predicate.conditions[index])?;
        self.trace.hit(predicate.probe + 2 + 2 * index + usize::from(value));
        Ok(value)
    }

    fn logic(
        &mut self,
        predicate: &'p Predicate,
        logic: &Decision,
        cursor: &mut Cursor,
    ) -> Flow<bool> {
        match logic {
            Decision::Constant(value) => Ok(*value),
            Decision::Condition(index) => {
                let value = self.condition(predicate, *index)?;
                self.trace.advance(predicate.site, cursor, *index, value);
                Ok(value)
            }
            Decision::Not(inner) => Ok(!self.logic(predicate, inner, cursor)?),
            Decision::And(all) | Decision::Or(all) => {
                let settles = matches!(logic, Decision::Or(_));
                let mut outcome = !settles;
                for operand in all {
                    if self.logic(predicate, operand, cursor)? == settles {
                        outcome = settles;
                        if self.rules.short_circuit {
                            break;
                        }
                    }
                }
                Ok(outcome)
            }
        }
    }

    #[inline]
    pub(super) fn store(&mut self, target: &'p Target, value: Value) -> Flow<()> {
        match target {
            Target::Variable(slot) => self.stack[self.frame.base + slot] = value,
            Target::Attribute(owner, index) => {
                let instance = self.instance(owner)?;
                *self.world.attribute_mut(instance, *index) = value;
            }
            _ => self.store_within(target, Vec::new(), value)?,
        }
        Ok(())
    }

    /// `way` leads on from `target`, and is held last step first.
    #[inline(never)]
    fn store_within(&mut self, target: &'p Target, mut way: Way<'p>, value: Value) -> Flow<()> {
        let mut place = match target {
            Target::Member(owner, index) => {
                way.push((*index, None));
                return self.store_within(owner, way, value);
            }
            Target::Element(parts) => {
                let index = self.integer(&parts.1)?;
                let Some(index) = usize::try_from(index).ok().filter(|&own| own < MAX_ELEMENTS)
                else {
                    let last = names::thousands(MAX_ELEMENTS as u128 - 1);
                    return Err(self.fault(format!("index {index} is not between 0 and {last}")));
                };
                way.push((index, Some(&parts.2)));
                return self.store_within(&parts.0, way, value);
            }
            Target::Variable(slot) => &mut self.stack[self.frame.base + slot],
            Target::NewArray(slot) => {
                let place = &mut self.stack[self.frame.base + slot];
                *place = Value::List(Arc::default());
                place
            }
            Target::Attribute(owner, index) => {
                let instance = self.instance(owner)?;
                self.world.attribute_mut(instance, *index)
            }
        };
        let mut copied = 0;
        for (index, filler) in way.into_iter().rev() {
            let Value::List(shared) = place else { return Err(self.mismatch()) };
            copied += if Arc::strong_count(shared) > 1 { shared.len() } else { 0 };
            let list = Arc::make_mut(shared);
            if index >= list.len() {
                copied += index - list.len();
                list.resize(index + 1, filler.cloned().unwrap_or_default());
            }
            place = &mut list[index];
        }
        *place = value;
        self.charge(copied)
    }
}
