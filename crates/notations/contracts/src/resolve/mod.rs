//! From the syntax tree to a checked model. Every error is reported, not just the first.

mod declarations;
mod effects;
mod expressions;
mod predicates;
mod size;

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Error, Place, Result, Source};

use self::predicates::Usage;
pub(crate) use self::size::range_of;
use crate::contracts::{Binder, Contracts, Domain, Expr, UseCase};
use crate::syntax::{self, Name, Span};

struct Resolver<'a> {
    /// Borrowed while a lone expression is resolved against a finished model.
    model: Cow<'a, Contracts>,
    source: &'a Source,
    /// Names whose declarations failed. Using one is no new error.
    broken: Vec<String>,
    scope: Vec<Binder>,
    usages: IndexMap<(usize, Vec<usize>), Usage>,
    diagnostics: Vec<Diagnostic>,
}

/// Later errors mostly repeat the first ones, and each costs a search for a similar name.
const MAX_ERRORS: usize = 100;

pub(crate) fn resolve(source: &Source) -> Result<Contracts> {
    let (file, diagnostics) = syntax::parse_file(source);
    let model = Contracts {
        source: source.clone(),
        members: Vec::new(),
        named: HashMap::new(),
        types: Vec::new(),
        domains: IndexMap::new(),
        constants: IndexMap::new(),
        tables: IndexMap::new(),
        initial: Default::default(),
        use_cases: Vec::new(),
        invariants: Vec::new(),
        warnings: Vec::new(),
    };
    let mut resolver = Resolver { diagnostics, ..Resolver::new(Cow::Owned(model), source) };
    resolver.file(&file);
    resolver.diagnostics.sort_by_key(|d| d.place.as_ref().map(|place| (place.line, place.column)));
    let warnings = Error::on_errors(resolver.diagnostics)?;
    Ok(Contracts { warnings, ..resolver.model.into_owned() })
}

/// A condition on the state that is given apart from the model, as a goal or an invariant.
pub(crate) fn condition(model: &Contracts, source: &Source) -> Result<Expr> {
    let parsed = syntax::parse_expression(source).map_err(Error)?;
    let mut resolver = Resolver::new(Cow::Borrowed(model), source);
    let expr = resolver.closed_condition(&parsed);
    Error::on_errors(resolver.diagnostics).map(|_| expr.unwrap_or(Expr::Truth(false)))
}

impl<'a> Resolver<'a> {
    fn new(model: Cow<'a, Contracts>, source: &'a Source) -> Self {
        let (broken, scope, usages, diagnostics) = Default::default();
        Self { model, source, broken, scope, usages, diagnostics }
    }

    fn file(&mut self, file: &syntax::File) {
        self.entities(&file.entities);
        file.declarations.iter().for_each(|declaration| self.declaration(declaration));
        // An enumeration in a signature serves the whole model.
        let signatures: Vec<_> =
            file.use_cases.iter().map(|u| self.binders(&u.parameters)).collect();
        self.initial_state(&file.initial);
        let mut seen = HashMap::new();
        for (use_case, parameters) in file.use_cases.iter().zip(signatures) {
            if let Some(first) = seen.insert(&use_case.name.text, &use_case.name) {
                self.duplicate("use case", &use_case.name, Some(first));
            }
            let resolved = parameters.and_then(|parameters| self.use_case(use_case, parameters));
            self.model.to_mut().use_cases.extend(resolved);
        }
        for invariant in &file.invariants {
            let resolved =
                self.closed_condition(invariant).map(|e| (e, self.place(&invariant.span)));
            self.model.to_mut().invariants.extend(resolved);
        }
        if self.diagnostics.is_empty() && file.use_cases.is_empty() {
            let end = self.source.text().trim_end().len();
            let error = self.error("empty", "this model has no use case", &(end..end));
            self.diagnostics
                .push(error.help("`specwalk init contracts` writes a model to start from"));
        }
        self.check_size();
        if Error::on_errors(self.diagnostics.clone()).is_ok() {
            self.check_predicates();
        }
    }

    fn use_case(&mut self, use_case: &syntax::UseCase, parameters: Vec<Binder>) -> Option<UseCase> {
        self.scope = parameters;
        let pre = use_case.pre.as_ref().map_or(Some(Expr::Truth(true)), |pre| self.condition(pre));
        let post = use_case.post.as_ref().map_or(Some(Vec::new()), |post| self.effects(post, true));
        let returns = use_case.returns.as_ref().map(|result| {
            if self
                .model
                .tables
                .get(specwalk_core::RESULT)
                .is_some_and(|table| table.parameters == Some(vec![]))
            {
                let message = "a step's result is called `result`, so no variable may be";
                return self.report(self.error("duplicate", message, &result.span));
            }
            self.expr(result, None)
        });
        let place = self.place(&use_case.name.span);
        let [pre_place, post_place] = [&use_case.pre, &use_case.post]
            .map(|e| e.as_ref().map_or(place.clone(), |e| self.place(&e.span)));
        Some(UseCase {
            name: use_case.name.text.clone(),
            parameters: std::mem::take(&mut self.scope),
            pre: pre?,
            post: post?,
            returns: returns.map_or(Some(None), |result| result.map(Some))?,
            tags: use_case.tags.clone(),
            place,
            pre_place,
            post_place,
        })
    }

    fn closed_condition(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        let resolved = self.condition(expr)?;
        self.within_size(size::cost(&self.model, &resolved), &expr.span).then_some(resolved)
    }

    fn binders(&mut self, binders: &[(Name, syntax::Domain)]) -> Option<Vec<Binder>> {
        let mut seen = HashMap::new();
        let resolved = binders.iter().map(|(name, domain)| {
            if let Some(first) = seen.insert(&name.text, name) {
                self.duplicate("parameter", name, Some(first));
            }
            let is_variable =
                self.model.tables.get(&name.text).is_some_and(|t| t.parameters == Some(vec![]));
            if is_variable || self.model.constants.contains_key(&name.text) {
                let message = format!("this would hide the variable or constant `{}`", name.text);
                self.report::<()>(self.error("duplicate", message, &name.span));
            }
            Some(Binder { name: name.text.clone(), domain: self.domain(domain, None)? })
        });
        every(resolved)
    }

    /// Resolves `inner` with more names in scope.
    fn binding<T>(
        &mut self,
        binders: &[(Name, syntax::Domain)],
        inner: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(Vec<Binder>, T)> {
        let resolved = self.binders(binders)?;
        if let Some(index) = resolved.iter().position(|b| !matches!(b.domain, Domain::Members(_))) {
            let message = "a quantifier ranges over entities or an enumeration, not over numbers";
            return self.report(self.error("type", message, &binders[index].0.span));
        }
        let outer = self.scope.len();
        self.scope.extend(resolved);
        let result = inner(self);
        Some((self.scope.split_off(outer), result?))
    }

    fn duplicate(&mut self, what: &str, name: &Name, first: Option<&Name>) {
        let error = self.error(
            "duplicate",
            format!("the {what} `{}` is declared twice", name.text),
            &name.span,
        );
        let error =
            first.iter().fold(error, |e, first| e.related(self.place(&first.span), "first here"));
        self.report::<()>(error);
    }

    fn unknown<T>(
        &mut self,
        what: &str,
        name: &Name,
        known: impl FnOnce(&Self) -> Vec<String>,
    ) -> Option<T> {
        if self.broken.contains(&name.text) || self.diagnostics.len() >= MAX_ERRORS {
            return None;
        }
        let code = format!("unknown-{what}");
        let error = self.error(&code, format!("unknown {what} `{}`", name.text), &name.span);
        self.report(error.suggest(&name.text, known(self)))
    }

    fn place(&self, span: &Span) -> Place {
        self.source.place(span.clone())
    }

    fn error(&self, code: &str, message: impl Into<String>, span: &Span) -> Diagnostic {
        Diagnostic::error(code, message).at(self.place(span))
    }

    fn report<T>(&mut self, error: Diagnostic) -> Option<T> {
        if self.diagnostics.len() < MAX_ERRORS || error.code == "limit" {
            self.diagnostics.push(error);
        }
        None
    }
}

/// Like collecting into an `Option`, but goes on after a failure, to find the other errors.
fn every<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}
