//! Entities, types, constants, variables and the initial state.

use std::collections::HashMap;

use indexmap::IndexMap;
use specwalk_core::Error;

use super::{Resolver, every, size};
use crate::contracts::{Domain, Expr, Table, Type};
use crate::interpreter::Scope;
use crate::syntax::{self, Declaration, Kind, Name};

impl Resolver<'_> {
    pub(super) fn entities(&mut self, entities: &[(Name, Name)]) {
        let (mut by_type, mut seen) = (IndexMap::<&str, Vec<&Name>>::new(), HashMap::new());
        for (entity, kind) in entities {
            match seen.insert(&entity.text, entity) {
                Some(first) => self.duplicate("entity", entity, Some(first)),
                None => by_type.entry(&kind.text).or_default().push(entity),
            }
        }
        for (name, members) in by_type {
            let domain = self.add_type(name.to_owned(), members);
            self.model.to_mut().domains.insert(name.to_owned(), domain);
        }
    }

    fn add_type(&mut self, name: String, members: Vec<&Name>) -> Domain {
        let model = self.model.to_mut();
        let first = model.members.len() as i64;
        for member in members {
            model.named.entry(member.text.clone()).or_default().push(model.members.len() as i64);
            model.members.push(member.text.clone());
        }
        model.types.push(Type { name, members: first..=model.members.len() as i64 - 1 });
        Domain::Members(model.types.len() - 1)
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        let (Declaration::Constant(name, _)
        | Declaration::Type(name, _)
        | Declaration::Variable { name, .. }) = declaration;
        let (model, text) = (&self.model, name.text.clone());
        let taken = match declaration {
            Declaration::Type(..) => model.domains.contains_key(&text),
            _ => {
                model.constants.contains_key(&text)
                    || model.tables.contains_key(&text)
                    || model.named.contains_key(&text)
            }
        };
        if taken {
            return self.duplicate("name", name, None);
        }
        let declared = match declaration {
            Declaration::Constant(_, value) => self
                .constant(value)
                .map(|value| _ = self.model.to_mut().constants.insert(text, value)),
            Declaration::Type(_, domain) => self
                .domain(domain, Some(name))
                .map(|domain| _ = self.model.to_mut().domains.insert(text, domain)),
            Declaration::Variable { name, parameters, domain, initial } => {
                self.variable(name, parameters, domain, initial.as_ref())
            }
        };
        self.broken.extend(declared.is_none().then(|| name.text.clone()));
    }

    fn variable(
        &mut self,
        name: &Name,
        parameters: &[Name],
        domain: &syntax::Domain,
        initial: Option<&syntax::Expr>,
    ) -> Option<()> {
        let kinds = every(parameters.iter().map(|kind| match self.named_domain(kind)? {
            Domain::Members(kind) => Some(kind),
            _ => self.report(self.error(
                "type",
                "a variable is kept for each entity, not for each number",
                &kind.span,
            )),
        }));
        let (domain, kinds) = (self.domain(domain, None)?, kinds?);
        let values = self.model.values(domain);
        let value = match (initial, domain) {
            (None, Domain::Range(low, high)) => 0.clamp(low, high),
            (None, _) => *values.start(),
            (Some(initial), _) => {
                let expr = self.typed(initial, domain)?;
                let value = self.fixed(&expr, initial)?;
                if !values.contains(&value) {
                    let message =
                        format!("{value} is outside `{}`", self.model.domain_text(domain));
                    return self.report(self.error("out-of-range", message, &initial.span));
                }
                value
            }
        };
        let domains = || kinds.iter().map(|&kind| Domain::Members(kind));
        let cells =
            self.model.count_bindings(domains()).saturating_add(self.model.initial.len() as u128);
        if cells > size::MAX_CELLS {
            return self.report(
                size::too_many(cells, "values", size::MAX_CELLS).at(self.place(&name.span)),
            );
        }
        let index = self.model.tables.len() as i64;
        let cells: Vec<_> = self
            .model
            .bindings(domains())
            .map(|tuple| ([&[index], &tuple[..]].concat(), value))
            .collect();
        let table = Table {
            domain,
            arity: kinds.len(),
            parameters: Some(kinds),
            signatures: Vec::new(),
            place: self.place(&name.span),
        };
        let model = self.model.to_mut();
        model.tables.insert(name.text.clone(), table);
        model.initial.extend(cells);
        Some(())
    }

    /// `name` is the one that a `type` declaration gives it.
    pub(super) fn domain(
        &mut self,
        domain: &syntax::Domain,
        name: Option<&Name>,
    ) -> Option<Domain> {
        match domain {
            syntax::Domain::Named(name) => self.named_domain(name),
            syntax::Domain::Range(low, high) => match (self.constant(low), self.constant(high)) {
                (Some(low), Some(high)) if low <= high => Some(Domain::Range(low, high)),
                (Some(_), Some(_)) => self.report(self.error(
                    "type",
                    "this range is empty",
                    &(low.span.start..high.span.end),
                )),
                _ => None,
            },
            syntax::Domain::Enumeration(values) => {
                let texts: Vec<&str> = values.iter().map(|value| value.text.as_str()).collect();
                let model = &self.model;
                let same = |kind: &Type| {
                    kind.members.clone().map(|m| &model.members[m as usize]).eq(&texts)
                };
                if let Some(kind) = model.types.iter().position(same).filter(|_| name.is_none()) {
                    return Some(Domain::Members(kind));
                }
                let mut seen = HashMap::new();
                for value in values {
                    if let Some(first) = seen.insert(&value.text, value) {
                        self.duplicate("value", value, Some(first));
                    }
                }
                let name = name
                    .map_or_else(|| format!("{{{}}}", texts.join(", ")), |name| name.text.clone());
                Some(self.add_type(name, values.iter().collect()))
            }
        }
    }

    fn named_domain(&mut self, name: &Name) -> Option<Domain> {
        if let Some(&domain) = self.model.domains.get(&name.text) {
            return Some(domain);
        }
        let help = match name.text.to_lowercase().as_str() {
            "bool" | "boolean" => {
                "a fact such as `open()` needs no declaration; for a parameter, use `{yes, no}`"
            }
            "int" | "integer" | "nat" | "number" => "give a range, such as `0..100`",
            _ => {
                return self
                    .unknown("type", name, |this| this.model.domains.keys().cloned().collect());
            }
        };
        self.report(
            self.error("unknown-type", format!("unknown type `{}`", name.text), &name.span)
                .help(help),
        )
    }

    fn constant(&mut self, expr: &syntax::Expr) -> Option<i64> {
        let resolved = self.number(expr)?;
        self.fixed(&resolved, expr)
    }

    fn fixed(&mut self, resolved: &Expr, written: &syntax::Expr) -> Option<i64> {
        let mut varies = false;
        resolved.visit(&mut |e| {
            varies |= matches!(e, Expr::Read(..) | Expr::Slot(_) | Expr::Quantified(..))
        });
        if varies {
            return self.report(self.error("type", "this must be a constant", &written.span));
        }
        Some(Scope::new(&self.model, &self.model.initial, &[]).value(resolved))
    }

    pub(super) fn initial_state(&mut self, items: &[syntax::Expr]) {
        // A `forall` gives defaults, which other lines may override.
        let mut stated = HashMap::new();
        for item in items {
            let Some(effects) = self.effects(&as_assignments(item.clone()), true) else { continue };
            if !self.within_size(
                size::effects_cost(&self.model, &effects).saturating_mul(size::WRITE),
                &item.span,
            ) {
                continue;
            }
            match Scope::new(&self.model, &self.model.initial, &[]).writes(&effects) {
                Ok(writes) => {
                    for (cell, (value, _)) in writes {
                        let is_default = matches!(item.kind, Kind::Quantified(..));
                        if is_default && stated.contains_key(&cell) {
                            continue;
                        }
                        if !is_default
                            && stated.insert(cell.clone(), value).is_some_and(|old| old != value)
                        {
                            let message = format!(
                                "`{}` has another value earlier",
                                self.model.cell_name(&cell)
                            );
                            self.report::<()>(self.error("conflict", message, &item.span));
                        }
                        let model = self.model.to_mut();
                        let is_false =
                            value == 0 && model.tables[cell[0] as usize].domain == Domain::Truth;
                        _ = if is_false {
                            model.initial.remove(&cell)
                        } else {
                            model.initial.insert(cell, value)
                        };
                    }
                }
                Err(Error(faults)) => self.diagnostics.extend(faults),
            }
        }
    }
}

/// The initial state has no old values, so `x = 3` can only give `x` its value there.
fn as_assignments(expr: syntax::Expr) -> syntax::Expr {
    let kind = match expr.kind {
        Kind::Compare(crate::contracts::Comparison::Equal, target, value) => {
            Kind::Assign(target, value)
        }
        Kind::And(all) => Kind::And(all.into_iter().map(as_assignments).collect()),
        Kind::Implies(condition, inner) => Kind::Implies(condition, as_assignments(*inner).into()),
        Kind::Quantified(quantifier, binders, inner) => {
            Kind::Quantified(quantifier, binders, as_assignments(*inner).into())
        }
        other => other,
    };
    syntax::Expr { kind, span: expr.span }
}
