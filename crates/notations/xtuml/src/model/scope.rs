//! Packages and components, and which of several namesakes a name means.

use specwalk_core::MAX_NESTING;

use super::{Schema, ScopeId};

pub struct Scope {
    pub name: String,
    pub parent: Option<ScopeId>,
    pub is_component: bool,
    /// The packages that stand for this one elsewhere.
    pub aliases: Vec<ScopeId>,
}

impl Scope {
    pub fn new(name: &str, parent: Option<ScopeId>, is_component: bool) -> Self {
        Self { name: name.to_owned(), parent, is_component, aliases: Vec::new() }
    }
}

impl ScopeId {
    /// Holds every project.
    pub const ROOT: Self = Self(0);
}

impl Schema {
    /// A scope and those around it. The bound ends the cycles that a damaged file can hold.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent).take(MAX_NESTING)
    }

    pub fn component(&self, scope: ScopeId) -> Option<ScopeId> {
        self.ancestors(scope).find(|&scope| self[scope].is_component)
    }

    /// `name`, after its component's if the model has several.
    pub fn qualified(&self, scope: ScopeId, name: &str) -> String {
        let several = || self.scopes.iter().filter(|scope| scope.is_component).nth(1).is_some();
        match self.component(scope) {
            Some(component) if several() => format!("{}::{name}", self[component].name),
            _ => name.to_owned(),
        }
    }

    /// Whether the innermost scopes around an element have these names.
    pub fn path_ends_with(&self, scope: ScopeId, path: &[&str]) -> bool {
        let names = self.ancestors(scope).map(|scope| self[scope].name.as_str());
        names.take(path.len()).eq(path.iter().rev().copied())
    }

    /// The candidate that a name used in `from` means: one that no other component hides, and then
    /// the one that shares the most enclosing scopes. The first wins a tie.
    pub fn nearest<T>(
        &self,
        from: ScopeId,
        candidates: impl IntoIterator<Item = (T, ScopeId)>,
    ) -> Option<T> {
        let mut candidates = candidates.into_iter().peekable();
        let first = candidates.next()?;
        if candidates.peek().is_none() {
            return Some(first.0);
        }
        let around: Vec<ScopeId> = self.ancestors(from).collect();
        let distance = |scope: ScopeId| {
            let hidden =
                self.component(scope).is_some_and(|component| !around.contains(&component));
            let shared = |outer| around.iter().position(|&scope| scope == outer);
            (hidden, self.ancestors(scope).find_map(shared).unwrap_or(usize::MAX))
        };
        let by_any_name = |&(_, scope): &(T, ScopeId)| {
            let aliases = self.ancestors(scope).flat_map(|outer| &self[outer].aliases);
            aliases.copied().chain([scope]).map(distance).min()
        };
        std::iter::once(first).chain(candidates).min_by_key(by_any_name).map(|(found, _)| found)
    }
}
