//! Assigning to variables, attributes and their parts.

use std::sync::Arc;

use specwalk_core::names;

use super::{Flow, Run};
use crate::code::Target;
use crate::model::MAX_ELEMENTS;
use crate::value::Value;

/// A way from a variable or an attribute into its parts: an index, and for an element what fills
/// the array if it must grow.
type Way<'p> = Vec<(usize, Option<&'p Value>)>;

impl<'p> Run<'p> {
    #[inline]
    pub(super) fn store(&mut self, target: &'p Target, value: Value) -> Flow<()> {
        match target {
            Target::Variable(slot) => self.stack[self.frame.base + slot].replace(value),
            Target::Attribute(owner, index) => {
                let instance = self.instance(owner)?;
                self.world.attribute_mut(instance, *index).replace(value);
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
                let Some(index) = usize::try_from(index).ok().filter(|&index| index < MAX_ELEMENTS)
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
