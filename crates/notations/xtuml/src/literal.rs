//! Values as models and suites write them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use specwalk_core::{MAX_NESTING, Value as Json};

use crate::model::{Field, Schema, StructureId, Type};
use crate::value::{Handle, Value};

impl Schema {
    /// What a variable of this type holds before it is set.
    pub fn zero(&self, ty: &Type) -> Value {
        self.zero_within(ty, &mut FxHashMap::default(), 0)
    }

    /// `made` shares the structures that repeat, and ends those that contain themselves.
    fn zero_within(
        &self,
        ty: &Type,
        made: &mut FxHashMap<StructureId, Value>,
        depth: usize,
    ) -> Value {
        match ty {
            _ if depth > MAX_NESTING => Value::Void,
            Type::Boolean => Value::Boolean(false),
            Type::Integer | Type::UniqueId | Type::Enumeration(_) => Value::Integer(0),
            Type::Real => Value::Real(0.0),
            Type::String => Value::string(""),
            Type::Date => Value::Date(0),
            Type::Instance(_) => Value::Instance(Handle::EMPTY),
            Type::Set(_) => Value::Set(Arc::default()),
            Type::Array(element, length) => {
                Value::List(Arc::new(vec![self.zero_within(element, made, depth + 1); *length]))
            }
            Type::Structure(id) => made.get(id).cloned().unwrap_or_else(|| {
                made.insert(*id, Value::Void);
                let members = self[*id].members.iter();
                let members = members.map(|member| self.zero_within(&member.ty, made, depth + 1));
                let value = Value::List(Arc::new(members.collect()));
                made.insert(*id, value.clone());
                value
            }),
            Type::Void | Type::Timer | Type::Event | Type::Component | Type::Any => Value::Void,
        }
    }

    /// Reads a constant's value or an attribute's default.
    pub fn literal(&self, ty: &Type, text: &str) -> Option<Value> {
        let word = text.trim();
        Some(match ty {
            Type::String => {
                let inner = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
                Value::string(inner.unwrap_or(text))
            }
            _ if word.is_empty() => self.zero(ty),
            Type::Boolean => Value::Boolean(word.to_ascii_lowercase().parse().ok()?),
            Type::Integer | Type::UniqueId => Value::Integer(word.parse().ok()?),
            Type::Real => Value::Real(word.parse().ok()?),
            Type::Enumeration(id) => {
                let name = word.rsplit("::").next()?;
                Value::Integer(self[*id].enumerators.iter().position(|known| known == name)? as i64)
            }
            Type::Array(element, length) => {
                Value::List(Arc::new(vec![self.literal(element, text)?; *length]))
            }
            _ => return None,
        })
    }

    /// Reads an argument or a stub's result from a suite.
    pub fn read_json(&self, ty: &Type, json: &Json) -> Option<Value> {
        let list = |values: Option<Vec<Value>>| Some(Value::List(Arc::new(values?)));
        match (ty, json) {
            (Type::Void, _) => Some(Value::Void),
            (Type::Boolean | Type::Any, Json::Bool(value)) => Some(Value::Boolean(*value)),
            (Type::Integer | Type::UniqueId | Type::Any, _) if json.is_i64() => {
                json.as_i64().map(Value::Integer)
            }
            (Type::Real | Type::Any, Json::Number(number)) => number.as_f64().map(Value::Real),
            (Type::Date, _) => json.as_i64().map(Value::Date),
            (Type::String | Type::Any, Json::String(text)) => Some(Value::string(text)),
            (Type::Enumeration(_), Json::String(name)) if !name.trim().is_empty() => {
                self.literal(ty, name)
            }
            (Type::Array(element, _), Json::Array(all)) => {
                list(all.iter().map(|part| self.read_json(element, part)).collect())
            }
            (Type::Structure(id), Json::Object(given))
                if given.len() == self[*id].members.len() =>
            {
                let member = |field: &Field| self.read_json(&field.ty, given.get(&field.name)?);
                list(self[*id].members.iter().map(member).collect())
            }
            (
                Type::Instance(_) | Type::Set(_) | Type::Timer | Type::Component | Type::Any,
                Json::Null,
            ) => Some(self.zero(ty)),
            _ => None,
        }
    }

    /// A value as a suite holds it. Handles, timers and events mean nothing there, and are null,
    /// as is what follows the first `room` parts of a value.
    pub fn write_json(&self, ty: &Type, value: &Value, room: &mut usize) -> Json {
        let Some(left) = room.checked_sub(1) else { return Json::Null };
        *room = left;
        match (ty, value) {
            (Type::Enumeration(id), &Value::Integer(index)) => self[*id]
                .enumerators
                .get(index as usize)
                .map_or(Json::Null, |name| name.as_str().into()),
            (_, &Value::Boolean(value)) => value.into(),
            (_, &(Value::Integer(value) | Value::Date(value))) => value.into(),
            (_, &Value::Real(value)) => value.into(),
            (_, Value::String(text)) => text.as_str().into(),
            (Type::Array(element, _), Value::List(all)) => {
                all.iter().map(|part| self.write_json(element, part, room)).collect()
            }
            (Type::Structure(id), Value::List(all)) => {
                let members = self[*id].members.iter().zip(all.iter());
                members
                    .map(|(field, value)| (&field.name, self.write_json(&field.ty, value, room)))
                    .collect()
            }
            _ => Json::Null,
        }
    }
}
