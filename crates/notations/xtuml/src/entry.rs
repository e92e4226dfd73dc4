//! The names by which a test reaches into a model: what it can call, and what it can stub.

use rustc_hash::FxHashMap;
use specwalk_core::{Action, Call, Diagnostic, Error, Input, Result, Value as Json, Values, names};

use crate::interpreter::Stubs;
use crate::model::{Class, ClassId, Field, Routine, RoutineId, RoutineKind, Schema, ScopeId, Type};
use crate::settings::{FOR, HOLD, INIT, MAX_TIME};
use crate::value::Value;

#[derive(Clone, Copy)]
pub enum Entry {
    Routine(RoutineId),
    Init(ClassId),
}

/// An element with its shortest name, which may follow the names of scopes around it.
struct Named<T> {
    id: T,
    name: String,
    scope: ScopeId,
}

impl Schema {
    fn callable(&self) -> Vec<Named<RoutineId>> {
        let mut all = self.named_routines();
        all.retain(|named| match self[named.id].kind {
            RoutineKind::Function => true,
            RoutineKind::Operation { instance_based, .. } => !instance_based,
            RoutineKind::Message { incoming, .. } => incoming,
            RoutineKind::Bridge { .. } => self[named.id].body.is_some(),
        });
        all
    }

    fn named_routines(&self) -> Vec<Named<RoutineId>> {
        self.all::<Routine>()
            .map(|(id, routine)| Named { id, name: self.routine_name(id), scope: routine.scope })
            .collect()
    }

    fn named_classes(&self) -> Vec<Named<ClassId>> {
        self.all::<Class>()
            .map(|(id, class)| Named { id, name: class.key_letters.clone(), scope: class.scope })
            .collect()
    }

    /// By class, its key letters, qualified where another has the same.
    pub fn class_labels(&self) -> Vec<String> {
        self.labels(&self.named_classes())
    }

    /// Each name alone if that is enough, or else after its component's, or else after its path.
    fn labels<T>(&self, all: &[Named<T>]) -> Vec<String> {
        let mut namesakes: FxHashMap<&str, Vec<ScopeId>> = FxHashMap::default();
        for named in all {
            namesakes.entry(&named.name).or_default().push(named.scope);
        }
        let label = |named: &Named<T>| {
            let mut others = namesakes[named.name.as_str()]
                .iter()
                .filter(|&&scope| scope != named.scope)
                .peekable();
            if others.peek().is_none() {
                return named.name.clone();
            }
            let path = match self.component(named.scope) {
                Some(component)
                    if others.all(|&other| !self.is_within(other, &self[component].name)) =>
                {
                    vec![component]
                }
                _ => self.ancestors(named.scope).filter(|&scope| scope != ScopeId::ROOT).collect(),
            };
            path.iter()
                .fold(named.name.clone(), |inner, &scope| format!("{}::{inner}", self[scope].name))
        };
        all.iter().map(label).collect()
    }

    /// Whether the `::`-separated names are, in order, among those of the scopes around.
    fn is_within(&self, scope: ScopeId, path: &str) -> bool {
        let mut around = self.ancestors(scope);
        path.rsplit("::")
            .all(|name| name.is_empty() || around.any(|scope| self[scope].name == name))
    }

    fn matching<T: Copy>(&self, all: &[Named<T>], text: &str) -> Vec<T> {
        let labelled = all.iter().zip(self.labels(all)).filter(|(_, label)| label == text);
        let labelled: Vec<T> = labelled.map(|(named, _)| named.id).collect();
        let fits = |named: &&Named<T>| {
            let path = text
                .strip_suffix(named.name.as_str())
                .filter(|path| path.is_empty() || path.ends_with("::"));
            path.is_some_and(|path| self.is_within(named.scope, path))
        };
        if labelled.is_empty() {
            all.iter().filter(fits).map(|named| named.id).collect()
        } else {
            labelled
        }
    }

    fn only<T: Copy + PartialEq>(
        &self,
        all: &[Named<T>],
        found: &[T],
        (kind, text): (&str, &str),
    ) -> Result<T> {
        if let [only] = found {
            return Ok(*only);
        }
        let labels = self.labels(all);
        let error = if found.is_empty() {
            Diagnostic::error("unknown-action", format!("the model has no {kind} `{text}`"))
                .suggest(text, labels)
        } else {
            let labels = all
                .iter()
                .zip(labels)
                .filter(|(named, _)| found.contains(&named.id))
                .map(|(_, label)| label);
            Diagnostic::error(
                "unknown-action",
                format!("`{text}` could be {}", names::list(labels, "or")),
            )
        };
        Err(error.into())
    }

    pub fn actions(&self) -> Vec<Action> {
        let (routines, classes) = (self.callable(), self.named_classes());
        let calls = routines.iter().zip(self.labels(&routines)).map(|(routine, name)| {
            let input = |Field { name, ty, .. }: &Field| Input {
                name: name.clone(),
                domain: self.type_name(ty),
            };
            let inputs = self[routine.id].parameters.iter().map(input).collect();
            Action { name, inputs, place: self[routine.id].span.map(|span| self.place(span)) }
        });
        let inits = classes.iter().zip(self.labels(&classes)).filter_map(|(class, label)| {
            let (_, state) = self.initial_state(class.id)?;
            Some(Action {
                name: format!("{INIT}{label}"),
                inputs: Vec::new(),
                place: Some(self.place(self[state].span)),
            })
        });
        calls.chain(inits).collect()
    }

    /// What a step calls, and its arguments.
    pub fn entry(&self, call: &Call) -> Result<(Entry, Vec<Value>)> {
        let (text, mut inputs) = (call.action.trim(), call.inputs.clone());
        inputs.retain(|name, _| ![HOLD, FOR].contains(&name.as_str()));
        let routines = self.callable();
        let mut found = self.matching(&routines, text);
        if found.is_empty()
            && let Some(class) = text.strip_prefix(INIT)
        {
            return Ok((
                Entry::Init(self.init_class(class.trim())?),
                self.arguments(text, &[], &inputs)?,
            ));
        }
        let takes = |id: &RoutineId| {
            let declared = &self[*id].parameters;
            declared.len() == inputs.len()
                && declared.iter().all(|field| inputs.contains_key(&field.name))
        };
        if found.iter().any(takes) {
            found.retain(takes);
        }
        let id = self.only(&routines, &found, ("function", text))?;
        Ok((Entry::Routine(id), self.arguments(text, &self[id].parameters, &inputs)?))
    }

    fn init_class(&self, text: &str) -> Result<ClassId> {
        let classes = self.named_classes();
        let mut found = self.matching(&classes, text);
        if found.is_empty() {
            let named = self.all::<Class>().filter(|(_, class)| class.name == text);
            found.extend(named.map(|(id, _)| id));
        }
        let class = self.only(&classes, &found, ("class", text))?;
        let stateless = || {
            Error::new("unknown-action", format!("`{text}` has no state whose action could be run"))
        };
        self.initial_state(class).map(|_| class).ok_or_else(stateless)
    }

    fn arguments(&self, action: &str, parameters: &[Field], inputs: &Values) -> Result<Vec<Value>> {
        let known = || parameters.iter().map(|field| field.name.as_str());
        if let Some(name) = inputs.keys().find(|name| known().all(|parameter| parameter != *name)) {
            let error =
                Diagnostic::error("unknown-input", format!("`{action}` has no parameter `{name}`"));
            return Err(error.suggest(name, known().chain([HOLD, FOR])).into());
        }
        let argument = |Field { name, ty, .. }: &Field| {
            let missing = || {
                Error::new(
                    "arity",
                    format!("`{action}` needs `{name}`, of type {}", self.type_name(ty)),
                )
            };
            self.typed(
                ty,
                inputs.get(name).ok_or_else(missing)?,
                &format!("`{name}` of `{action}`"),
            )
        };
        parameters.iter().map(argument).collect()
    }

    fn typed(&self, ty: &Type, json: &Json, what: &str) -> Result<Value> {
        self.read_json(ty, json).ok_or_else(|| {
            let error = Diagnostic::error(
                "type",
                format!("{what} has the type {}, and {json} does not", self.type_name(ty)),
            );
            match ty {
                Type::Enumeration(id) => {
                    error.help(format!("use {}", names::list(&self[*id].enumerators, "or")))
                }
                _ => error,
            }
            .into()
        })
    }

    /// A name stands for its namesakes in every component, unless it is qualified.
    pub fn stubs(&self, given: &Values) -> Result<Stubs> {
        let mut stubs = Stubs::default();
        for (name, json) in given.iter().filter(|(name, _)| *name != MAX_TIME) {
            let all = self.named_routines();
            let found = self.matching(&all, name);
            if found.is_empty() {
                let error = Diagnostic::error(
                    "unknown-name",
                    format!("there is no bridge or other routine `{name}` to stub"),
                );
                return Err(error
                    .suggest(name, self.labels(&all).into_iter().chain([MAX_TIME.to_owned()]))
                    .into());
            }
            for id in found {
                let ty = &self[id].returns;
                let results = match json {
                    Json::Array(results)
                        if !results.is_empty() && self.read_json(ty, json).is_none() =>
                    {
                        &results[..]
                    }
                    _ => std::slice::from_ref(json),
                };
                let results = results
                    .iter()
                    .map(|result| self.typed(ty, result, &format!("the result of `{name}`")));
                stubs.insert(id, results.collect::<Result<_>>()?);
            }
        }
        Ok(stubs)
    }
}
