//! Predicates are not declared, so slips in them show only in how they are used.

use specwalk_core::{Diagnostic, Place, Severity};

use super::Resolver;

/// Where a predicate, with arguments of certain types, is first set and first otherwise used.
#[derive(Default)]
pub(super) struct Usage {
    set: Option<Place>,
    read: Option<Place>,
}

impl Usage {
    pub fn note(&mut self, sets: bool, place: Place) {
        if sets { &mut self.set } else { &mut self.read }.get_or_insert(place);
    }
}

impl Resolver<'_> {
    pub(super) fn check_predicates(&mut self) {
        let mut by_table = vec![Vec::new(); self.model.tables.len()];
        for ((table, kinds), usage) in &self.usages {
            by_table[*table].push((kinds, usage));
        }
        let is_set = |table: &usize| by_table[*table].iter().any(|(_, usage)| usage.set.is_some());
        let name = |table| self.model.tables.get_index(table).map_or("", |(name, _)| name);
        let mut found = Vec::new();
        for (table, usages) in by_table.iter().enumerate() {
            let signature = |kinds: &[usize]| self.signature(table, kinds);
            for &(kinds, usage) in usages {
                let sorted = |kinds: &[usize]| {
                    kinds.iter().copied().collect::<std::collections::BTreeSet<_>>()
                };
                let mut others = usages
                    .iter()
                    .filter_map(|(kinds, u)| Some((kinds, u.set.as_ref()?, u.read.is_some())));
                let (place, how, other) = match (&usage.set, &usage.read) {
                    (None, Some(read)) => (read, "is never set", others.next()),
                    (Some(set), None) => (
                        set,
                        "is never read",
                        others.find(|(o, _, read)| *read && sorted(o) == sorted(kinds)),
                    ),
                    _ => continue,
                };
                if let Some((other, set, _)) = other {
                    let message = format!(
                        "`{}` {how}: elsewhere it is `{}`",
                        signature(kinds),
                        signature(other)
                    );
                    found.push(
                        Diagnostic::error("type", message)
                            .at(place.clone())
                            .related(set.clone(), "set here"),
                    );
                } else if usage.set.is_none() && found.len() < super::MAX_ERRORS {
                    let message =
                        format!("`{}` is read but never set, so it is always false", name(table));
                    let error = Diagnostic::error("never-set", message).at(place.clone());
                    let error =
                        error.suggest(name(table), (0..by_table.len()).filter(is_set).map(name));
                    found.push(Diagnostic { severity: Severity::Warning, ..error });
                }
            }
        }
        self.diagnostics.extend(found);
        for ((table, kinds), _) in self.usages.iter().filter(|(_, usage)| usage.set.is_some()) {
            self.model.to_mut().tables[*table].signatures.push(kinds.clone());
        }
    }

    pub(super) fn signature(&self, table: usize, kinds: &[usize]) -> String {
        let name = self.model.tables.get_index(table).map_or("", |(name, _)| name);
        let kinds: Vec<&str> =
            kinds.iter().map(|&kind| self.model.types[kind].name.as_str()).collect();
        format!("{name}({})", kinds.join(", "))
    }
}
