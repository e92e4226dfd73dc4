//! Evaluating predicates, condition by condition.

use specwalk_logic::decision::Decision;

use super::trace::Cursor;
use super::{Flow, Run};
use crate::code::Predicate;

impl<'p> Run<'p> {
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

    #[inline(always)]
    fn recorded(
        &mut self,
        predicate: &'p Predicate,
        index: usize,
        cursor: &mut Cursor,
    ) -> Flow<bool> {
        let value = self.condition(predicate, index)?;
        self.trace.advance(predicate.site, cursor, index, value);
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
            Decision::Condition(index) => self.recorded(predicate, *index, cursor),
            Decision::Not(inner) => Ok(!self.logic(predicate, inner, cursor)?),
            Decision::And(all) | Decision::Or(all) => {
                let settles = matches!(logic, Decision::Or(_));
                let mut outcome = !settles;
                for operand in all {
                    let value = match operand {
                        Decision::Condition(index) => self.recorded(predicate, *index, cursor)?,
                        _ => self.logic(predicate, operand, cursor)?,
                    };
                    if value == settles {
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
}
