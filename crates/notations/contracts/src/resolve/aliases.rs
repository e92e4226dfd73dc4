//! `def` and `let`. Each use of one is resolved as if its body stood there, so that criteria see
//! the conditions and boundaries inside it, and so that it may also be an effect or a result.

use std::rc::Rc;
use std::sync::Arc;

use specwalk_core::{MAX_NESTING, Source, names};

use super::Resolver;
use crate::model::DataType;
use crate::syntax::{self, Definition, Kind, Name};

/// Definitions that each use the last one twice grow fast. This many nodes take a moment.
const MAX_RESOLVED: usize = 200_000;

/// What the names in an expression mean where it was written.
#[derive(Clone)]
pub(super) struct Context {
    pub source: Source,
    pub names: Vec<(String, Meaning)>,
    /// Whether a prime makes variables read the state after the step.
    pub reads_next: bool,
    /// The definitions whose bodies it lies in.
    inside: Vec<String>,
    is_written_out: bool,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Slot(usize),
    Alias(Rc<Alias>),
}

#[derive(Clone)]
pub(super) struct Alias {
    body: Arc<syntax::Expr>,
    context: Context,
    /// The declared type, if it is a definition's argument.
    pub declared: Option<DataType>,
}

impl Context {
    pub fn new(source: &Source) -> Self {
        Self {
            source: source.clone(),
            names: Vec::new(),
            reads_next: false,
            inside: Vec::new(),
            is_written_out: false,
        }
    }

    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.names.iter().rfind(|(known, _)| known == name).map(|(_, meaning)| meaning)
    }

    fn alias(&self, body: &syntax::Expr, declared: Option<DataType>) -> Alias {
        Alias { body: body.clone().into(), context: self.clone(), declared }
    }

    pub fn define(&mut self, name: &Name, value: &syntax::Expr) {
        let alias = self.alias(value, None);
        self.names.push((name.text.clone(), Meaning::Alias(alias.into())));
    }
}

impl Resolver<'_> {
    /// What `expr` stands for. `None` if it stands for itself, and `Some(None)` after an error.
    pub(super) fn alias(&mut self, expr: &syntax::Expr) -> Option<Option<Alias>> {
        let (name, arguments) = match &expr.kind {
            Kind::Let(name, value, body) => {
                let mut context = self.context.clone();
                context.define(name, value);
                return Some(Some(context.alias(body, None)));
            }
            Kind::Next(inner) => {
                let mut alias = self.alias(inner)?;
                alias.iter_mut().for_each(|alias| alias.context.reads_next = true);
                return Some(alias);
            }
            Kind::Name(name) => match self.context.meaning(name) {
                Some(Meaning::Alias(alias)) => {
                    self.used_lets.insert(name.clone());
                    return Some(Some(Alias::clone(alias)));
                }
                Some(Meaning::Slot(_)) => return None,
                None => (name, &[][..]),
            },
            Kind::Call(name, arguments) => (&name.text, &arguments[..]),
            _ => return None,
        };
        let definition = self.model.definitions.get(name)?.clone();
        Some(self.application(&definition, arguments, expr))
    }

    fn application(
        &mut self,
        definition: &Definition,
        arguments: &[syntax::Expr],
        call: &syntax::Expr,
    ) -> Option<Alias> {
        let Definition { name, parameters, body } = definition;
        self.used_definitions.insert(name.text.clone());
        if self.context.inside.contains(&name.text) {
            let message = format!("`{}` is defined by itself", name.text);
            return self.report(self.error("recursion", message, &call.span));
        }
        if parameters.len() != arguments.len() {
            let takes = names::count(parameters.len(), "argument");
            let message =
                format!("`{}` takes {takes}, but has {} here", name.text, arguments.len());
            return self.report(self.error("arity", message, &call.span));
        }
        let mut context = Context {
            source: self.model.source.clone(),
            names: Vec::new(),
            ..self.context.clone()
        };
        context.inside.push(name.text.clone());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let declared = self
                .with_context(context.clone(), |this| this.data_type(&parameter.data_type, None))?;
            let alias = self.context.alias(argument, Some(declared));
            context.names.push((parameter.name.text.clone(), Meaning::Alias(alias.into())));
        }
        Some(Alias { body: Arc::clone(body), context, declared: None })
    }

    /// Resolves an alias's body, with the names that were in scope where it was written.
    pub(super) fn expand<T>(
        &mut self,
        alias: Alias,
        resolve: impl FnOnce(&mut Self, &syntax::Expr) -> Option<T>,
    ) -> Option<T> {
        self.with_context(Context { is_written_out: true, ..alias.context }, |this| {
            if this.resolved <= MAX_RESOLVED && this.depth <= MAX_NESTING {
                return resolve(this, &alias.body);
            }
            let is_known = this.diagnostics.iter().any(|known| known.code == "limit");
            let message = "this is too large with every `def` and `let` written out";
            if is_known {
                None
            } else {
                this.report(this.error("limit", message, &alias.body.span))
            }
        })
    }

    fn with_context<T>(&mut self, context: Context, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = inner(self);
        self.context = outer;
        result
    }

    /// Resolves one more node of the tree, and counts it against the limits.
    pub(super) fn node<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        self.resolved += usize::from(self.context.is_written_out);
        let result = resolve(self);
        self.depth -= 1;
        result
    }
}
