//! Finding the elements that OAL names.

use rustc_hash::FxHashMap;
use specwalk_core::Diagnostic;

use super::Compiler;
use crate::model::{
    Association, AssociationId, Class, ClassId, Constant, ConstantId, Enumeration, EnumerationId,
    Event, EventId, Routine, RoutineId, Schema, ScopeId,
};
use crate::syntax::oal::ast::Name;

/// Elements by name. Letter case counts only where it tells two of them apart.
pub struct Index<T>(FxHashMap<String, Vec<(String, T)>>);

impl<T: Copy> Index<T> {
    fn new<'n>(all: impl Iterator<Item = (&'n String, T)>) -> Self {
        let mut index = Self(FxHashMap::default());
        all.for_each(|(name, id)| index.add(name, id));
        index
    }

    pub fn add(&mut self, name: &str, id: T) {
        self.0.entry(name.to_lowercase()).or_default().push((name.to_owned(), id));
    }

    pub fn find(&self, name: &str, fits: impl Fn(T) -> bool) -> Vec<T> {
        let alike = self.0.get(&name.to_lowercase()).into_iter().flatten();
        let alike = alike.filter(|(_, id)| fits(*id));
        let exact = alike.clone().any(|(spelling, _)| spelling == name);
        alike.filter(|(spelling, _)| !exact || spelling == name).map(|(_, id)| *id).collect()
    }

    /// Sorted, so that a suggestion does not depend on hashing.
    pub fn names(&self, fits: impl Fn(T) -> bool) -> Vec<&str> {
        let all = self.0.values().flatten().filter(|(_, id)| fits(*id));
        let mut names: Vec<&str> = all.map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        names
    }
}

pub struct Names {
    pub classes: Index<ClassId>,
    pub routines: Index<RoutineId>,
    pub events: Index<EventId>,
    pub constants: Index<ConstantId>,
    pub enumerations: Index<EnumerationId>,
    pub associations: FxHashMap<u32, Vec<AssociationId>>,
}

impl Names {
    pub fn new(schema: &Schema) -> Self {
        let mut associations: FxHashMap<u32, Vec<_>> = FxHashMap::default();
        for (id, association) in schema.all::<Association>() {
            associations.entry(association.number).or_default().push(id);
        }
        Self {
            classes: Index::new(schema.all::<Class>().map(|(id, class)| (&class.key_letters, id))),
            routines: Index::new(schema.all::<Routine>().map(|(id, routine)| (&routine.name, id))),
            events: Index::new(schema.all::<Event>().map(|(id, event)| (&event.label, id))),
            constants: Index::new(schema.all::<Constant>().map(|(id, item)| (&item.name, id))),
            enumerations: Index::new(schema.all::<Enumeration>().map(|(id, ty)| (&ty.name, id))),
            associations,
        }
    }
}

/// The position of `name` among `known`, by the rule of an [`Index`].
pub fn position<'n>(known: impl Iterator<Item = &'n String> + Clone, name: &str) -> Option<usize> {
    let exact = known.clone().position(|other| other == name);
    exact.or_else(|| known.clone().position(|other| other.eq_ignore_ascii_case(name)))
}

impl Compiler<'_, '_> {
    pub(super) fn nearest<T: Copy>(&self, all: &[T], scope: impl Fn(T) -> ScopeId) -> Option<T> {
        self.schema.nearest(self.scope, all.iter().map(|&id| (id, scope(id))))
    }

    pub(super) fn unknown(&self, kind: &str, name: Name) -> Diagnostic {
        self.schema.error("unknown-name", name.span, format!("unknown {kind} `{}`", name.text))
    }

    /// The classes with these key letters, of which there is at least one.
    pub(super) fn namesakes(&mut self, name: Name) -> Option<Vec<ClassId>> {
        let classes = &self.shared.names.classes;
        let found = classes.find(name.text, |_| true);
        if !found.is_empty() {
            return Some(found);
        }
        let error = self.unknown("class", name).suggest(name.text, classes.names(|_| true));
        self.report(match self.schema.classes.iter().find(|class| class.name == name.text) {
            Some(class) => {
                error.help(format!("OAL names a class by its key letters, `{}`", class.key_letters))
            }
            None => error,
        })
    }

    pub(super) fn class(&mut self, name: Name) -> Option<ClassId> {
        let found = self.namesakes(name)?;
        self.nearest(&found, |class| self.schema[class].scope)
    }

    /// The associations of `class` that `Rn` can mean, of which there is at least one.
    pub(super) fn associations(
        &mut self,
        name: Name,
        class: ClassId,
    ) -> Option<Vec<AssociationId>> {
        let number = name.text.strip_prefix(['R', 'r']).and_then(|number| number.parse().ok());
        let all = number.and_then(|number| self.shared.names.associations.get(&number));
        let involved = all.into_iter().flatten().filter(|&&id| self.schema[id].involves(class));
        let involved: Vec<_> = involved.copied().collect();
        if involved.is_empty() {
            let class = &self.schema[class].key_letters;
            let message = format!("`{class}` has no association `{}`", name.text);
            return self.error("unknown-name", name.span, message);
        }
        Some(involved)
    }

    /// Finds a member, a parameter or the like, or says that `owner` has none of that name.
    pub(super) fn part(
        &mut self,
        known: impl Fn(&Self) -> Vec<&String>,
        name: Name,
        (owner, kind): (impl FnOnce(&Schema) -> String, &str),
    ) -> Option<usize> {
        let known = known(self);
        if let Some(index) = position(known.iter().copied(), name.text) {
            return Some(index);
        }
        let message = format!("`{}` has no {kind} `{}`", owner(self.schema), name.text);
        self.report(self.schema.error("unknown-name", name.span, message).suggest(name.text, known))
    }
}
