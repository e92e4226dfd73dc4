//! Evaluating expressions.

use std::sync::Arc;

use specwalk_core::{MAX_NESTING, names};

use super::{Flow, Halt, Run};
use crate::code::{Expr, Operand};
use crate::schema::AttributeKind;
use crate::value::{Handle, Value, on_integers};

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
            Expr::Element(parts) => self.element(parts)?,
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

    fn element(&mut self, (array, index, unset): &'p (Expr, Expr, Option<Value>)) -> Flow<Value> {
        let (array, index) = (self.list(array)?, self.integer(index)?);
        match (usize::try_from(index).map(|index| array.get(index)), unset) {
            (Ok(Some(element)), _) => Ok(element.clone()),
            (Ok(None), Some(unset)) => {
                self.warn("unset-element", |_| format!("element {index} is read before it is set"));
                Ok(unset.clone())
            }
            _ => {
                let size = names::count(array.len(), "element");
                Err(self.fault(format!("index {index} is outside an array of {size}")))
            }
        }
    }

    #[inline]
    pub(super) fn boolean(&mut self, expr: &'p Expr) -> Flow<bool> {
        match self.eval(expr)? {
            Value::Boolean(value) => Ok(value),
            _ => Err(self.mismatch()),
        }
    }

    pub(super) fn integer(&mut self, expr: &'p Expr) -> Flow<i64> {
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
}
