//! Calls and events.

use specwalk_core::names;

use super::Compiler;
use super::expression::Typed;
use super::names::position;
use crate::code::{Call, Effect, Expr, NewEvent, Recipient, SELF};
use crate::interpreter::builtin;
use crate::model::{Event, EventId, Field, Routine, RoutineId, RoutineKind, ScopeId, Span, Type};
use crate::syntax::oal::ast::{self, Arguments, EventSpec, Name, Receiver};

impl<'a> Compiler<'a, '_> {
    pub(super) fn call(&mut self, call: &ast::Call<'a>, span: Span) -> Option<Typed> {
        let mut receiver = None;
        let routine = match &call.receiver {
            Receiver::Function => self.routine(call, "function", |routine| {
                matches!(routine.kind, RoutineKind::Function)
            })?,
            Receiver::Instance(instance) => {
                let operand = self.instance(instance)?;
                let class = self.class_of(&operand)?;
                receiver = Some(operand);
                let kind = format!("instance operation of `{}`,", self.schema[class].key_letters);
                self.routine(call, &kind, |routine| {
                    matches!(routine.kind, RoutineKind::Operation { class: of, instance_based: true, .. } if of == class)
                })?
            }
            Receiver::Named(owner) => self.named_routine(*owner, call)?,
        };
        let (name, parameters) =
            (self.schema.routine_name(routine), self.schema[routine].parameters.clone());
        let written = self.in_order(&call.arguments, &parameters, (&name, span))?;
        let arguments = self.arguments(&written, &parameters)?;
        let mut results = Vec::new();
        for (index, parameter) in
            parameters.iter().enumerate().filter(|(_, field)| field.by_reference)
        {
            if is_assignable(&arguments[index]) {
                results.push((index, self.target(written[index], &parameter.ty)?.0));
            }
        }
        let to = match &call.to {
            Some(to) => Some(self.typed(to, &Type::Component)?),
            None => None,
        };
        self.effect(Effect::Call(routine));
        let call = Call { routine, receiver, arguments, results, to };
        Some((Expr::Call(Box::new(call)), self.schema[routine].returns.clone()))
    }

    /// The nearest routine that `fits`. Of overloads, the arguments' names choose.
    fn find_routine(&self, call: &ast::Call, fits: impl Fn(&Routine) -> bool) -> Option<RoutineId> {
        let found = self.shared.names.routines.find(call.name.text, |id| fits(&self.schema[id]));
        let takes = |id: &RoutineId| {
            let known = self.schema[*id].parameters.iter().map(|field| &field.name);
            known.len() == call.arguments.len()
                && call
                    .arguments
                    .iter()
                    .all(|(name, _)| position(known.clone(), name.text).is_some())
        };
        let matching: Vec<_> = found.iter().copied().filter(takes).collect();
        self.nearest(if matching.is_empty() { &found } else { &matching }, |id| {
            self.schema[id].scope
        })
    }

    fn routine(
        &mut self,
        call: &ast::Call,
        kind: &str,
        fits: impl Fn(&Routine) -> bool,
    ) -> Option<RoutineId> {
        self.find_routine(call, &fits).or_else(|| {
            let known = self.shared.names.routines.names(|id| fits(&self.schema[id]));
            self.report(self.unknown(kind, call.name).suggest(call.name.text, known))
        })
    }

    /// `N::m` is a class operation, a port's message or a bridge, in that order.
    fn named_routine(&mut self, owner: Name, call: &ast::Call<'a>) -> Option<RoutineId> {
        let schema = &*self.schema;
        let is = |name: &str| name.eq_ignore_ascii_case(owner.text);
        let rank = |routine: &Routine| match &routine.kind {
            RoutineKind::Operation { class, instance_based: false, .. } => {
                is(&schema[*class].key_letters).then_some(0)
            }
            RoutineKind::Message { port, .. } if is(&schema[*port].name) => Some(1),
            RoutineKind::Message { port, incoming, .. } => {
                is(&schema[*port].interface).then_some(2 + usize::from(*incoming))
            }
            RoutineKind::Bridge { entity, .. } => is(entity).then_some(4),
            _ => None,
        };
        let ranked = (0..5)
            .filter_map(|wanted| self.find_routine(call, |routine| rank(routine) == Some(wanted)));
        let hidden = |id: &RoutineId| {
            let component = schema.component(schema[*id].scope);
            component.is_some_and(|component| {
                !schema.ancestors(self.scope).any(|scope| scope == component)
            })
        };
        if let Some(found) = ranked.min_by_key(hidden) {
            return Some(found);
        }
        let standard = builtin::find(owner.text, call.name.text);
        let mut known = self
            .shared
            .names
            .routines
            .names(|id| rank(&schema[id]).is_some() && schema[id].span.is_some());
        builtin::names(owner.text).for_each(|name| known.push(name));
        let is_class = !self.shared.names.classes.find(owner.text, |_| true).is_empty();
        if standard.is_none() && (is_class || !known.is_empty()) {
            let message = format!(
                "`{}` has no class operation, message or bridge `{}`",
                owner.text, call.name.text
            );
            let error = schema.error("unknown-name", call.name.span, message);
            return self.report(error.suggest(call.name.text, known));
        }
        let field = |name: &str, ty: &Type| Field {
            name: name.to_owned(),
            ty: ty.clone(),
            by_reference: false,
        };
        let (parameters, returns) = match standard {
            Some(builtin) => (
                builtin.parameters.iter().map(|(name, ty)| field(name, ty)).collect(),
                builtin.returns.clone(),
            ),
            None => {
                let message =
                    format!("`{}` is not declared, and is taken for native code", owner.text);
                let warning = schema.warning("undeclared-entity", owner.span, message);
                self.diagnostics
                    .push(warning.help("if another project declares it, name that project too"));
                (
                    call.arguments.iter().map(|(name, _)| field(name.text, &Type::Any)).collect(),
                    Type::Any,
                )
            }
        };
        let (entity, name) =
            standard.map_or((owner.text, call.name.text), |builtin| (builtin.entity, builtin.name));
        let id = self.schema.add(Routine {
            name: name.to_owned(),
            kind: RoutineKind::Bridge { entity: entity.to_owned(), realized: true },
            scope: ScopeId::ROOT,
            parameters,
            returns,
            body: None,
            span: None,
        });
        self.shared.names.routines.add(name, id);
        Some(id)
    }

    /// The argument for each parameter.
    fn in_order<'w>(
        &mut self,
        written: &'w Arguments<'a>,
        parameters: &[Field],
        (owner, span): (&str, Span),
    ) -> Option<Vec<&'w ast::Expr<'a>>> {
        let known = parameters.iter().map(|field| &field.name);
        let mut given = vec![None; parameters.len()];
        for (name, argument) in written {
            let Some(index) = position(known.clone(), name.text) else {
                let message = format!("`{owner}` has no parameter `{}`", name.text);
                let error = self.schema.error("unknown-name", name.span, message);
                return self.report(error.suggest(name.text, known));
            };
            if given[index].replace(argument).is_some() {
                return self.error("arity", name.span, format!("`{}` is given twice", name.text));
            }
        }
        given.iter().copied().collect::<Option<_>>().or_else(|| {
            let missing = known.zip(&given).filter(|(_, given)| given.is_none());
            let missing = names::list(missing.map(|(name, _)| name), "and");
            self.error("arity", span, format!("`{owner}` needs {missing}"))
        })
    }

    fn arguments(&mut self, written: &[&ast::Expr<'a>], parameters: &[Field]) -> Option<Vec<Expr>> {
        written
            .iter()
            .zip(parameters)
            .map(|(argument, field)| self.typed(argument, &field.ty))
            .collect()
    }

    pub(super) fn event(&mut self, spec: &EventSpec<'a>) -> Option<Expr> {
        let (operand, class) = match &spec.target {
            ast::Target::Instance(instance) => {
                let operand = self.instance(instance)?;
                let class = operand.class;
                (Some(operand), class)
            }
            ast::Target::Class(name) => (None, Some(self.class(*name)?)),
        };
        let (schema, events) = (&*self.schema, &self.shared.names.events);
        let owner = |event: EventId| schema[schema[event].machine].class;
        let fits = |event: EventId| {
            let class_based = schema[schema[event].machine].class_based;
            !(class_based && operand.is_some())
                && class.is_none_or(|class| {
                    owner(event) == class || schema.supertypes(class).contains(&owner(event))
                })
        };
        let takes = || schema.all::<Event>().map(|(id, _)| id).filter(|&id| fits(id));
        let meant = |meaning: &str| takes().find(|&event| means(&schema[event], meaning));
        let found = events.find(spec.label.text, fits);
        let Some(event) = self.nearest(&found, |event| schema[owner(event)].scope) else {
            let Some(&other) = events.find(spec.label.text, |_| true).first() else {
                let written = spec.meaning.unwrap_or(spec.label).text;
                let meanings = || takes().map(|event| &schema[event].meaning);
                let close = names::closest(written, meanings()).and_then(|close| meant(close));
                let error = self.unknown("event", spec.label);
                return self.report(match close {
                    Some(event) => {
                        error.help(format!("did you mean {}?", spelling(&schema[event])))
                    }
                    None => error.suggest(spec.label.text, events.names(fits)),
                });
            };
            let (title, machine) =
                (schema[other].title(), schema.machine_name(schema[other].machine));
            let message = format!("`{title}` is an event of `{machine}`, and cannot be sent here");
            return self.error("type", spec.label.span, message);
        };
        if let Some(written) = spec.meaning.filter(|meaning| !means(&schema[event], meaning.text)) {
            let Event { label, meaning, .. } = &schema[event];
            let message = format!("`{label}` is `{meaning}`, not `{}`", written.text);
            // BridgePoint goes by the label, so a meaning that is merely stale does no harm.
            let finding = match meant(written.text) {
                Some(other) => schema.error("event-meaning", written.span, message).help(format!(
                    "write {} or {}",
                    spelling(&schema[other]),
                    spelling(&schema[event])
                )),
                None => schema.warning("event-meaning", written.span, message),
            };
            self.diagnostics.push(finding);
        }
        let machine = schema[event].machine;
        let to = match operand {
            Some(operand) => Recipient::Instance(operand),
            None if schema[machine].class_based => Recipient::Class(machine),
            None => Recipient::Creator(
                class.and_then(|class| schema[class].lifecycle).unwrap_or(machine),
            ),
        };
        let parameters = schema[event].parameters.clone();
        let written =
            self.in_order(&spec.arguments, &parameters, (spec.label.text, spec.label.span))?;
        let arguments = self.arguments(&written, &parameters)?;
        Some(Expr::Event(Box::new(NewEvent { event, arguments, to })))
    }
}

fn is_assignable(argument: &Expr) -> bool {
    match argument {
        Expr::Variable(slot) => *slot != SELF,
        Expr::Stored(..) => true,
        Expr::Member(inner, _) | Expr::ToReal(inner) | Expr::ToInteger(inner) => {
            is_assignable(inner)
        }
        Expr::Element(parts) => is_assignable(&parts.0),
        _ => false,
    }
}

/// Case, spaces and punctuation do not tell meanings apart.
fn means(event: &Event, meaning: &str) -> bool {
    let letters = |text: &str| names::fold(text).replace(|c: char| !c.is_alphanumeric(), "");
    letters(&event.meaning) == letters(meaning)
}

/// An event as `generate` names it.
fn spelling(Event { label, meaning, .. }: &Event) -> String {
    let is_word = meaning.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word { format!("`{label}:{meaning}`") } else { format!("`{label}:'{meaning}'`") }
}
