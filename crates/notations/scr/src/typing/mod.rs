//! A syntax tree to a checked [`Spec`].

mod declarations;
mod durations;
mod expression;
mod layouts;
mod table;

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use specwalk_core::{Diagnostic, Error, Result, Severity, Source};

use self::expression::{Typer, Typing};
use crate::expr::{Expr, Time, VarId};
use crate::model::{Claim, Role, Spec, Table};
use crate::syntax::{self, Ast, Document, File, parse_expression, parse_file};

/// Reads a specification, and reports all of its syntax errors or else all name and type errors.
pub fn load(document: &Document, simultaneous: bool) -> Result<Spec> {
    let (file, errors) = parse_file(&document.source);
    located(document, Error::on_errors(errors).and_then(|_| check(document, &file, simultaneous)))
}

/// Conditions that were given on the command line. If one has a `DUR`, they are about another
/// model, which has the terms for that too, and whose inputs are the same.
pub fn claims(spec: &Spec, sources: &[Source]) -> Result<(Option<Spec>, Vec<Claim>)> {
    let parsed =
        |source: &Source, span| parse_expression(source, span).map_err(|error| Error::from(*error));
    let asts: Vec<Ast> = sources
        .iter()
        .map(|source| parsed(source, 0..source.text().len()))
        .collect::<Result<_>>()?;
    if !asts.iter().any(|ast| ast.has(&|node| node.duration_of().is_some())) {
        let typed = |(source, ast)| {
            expression::claim(spec, source, None, ast).map_err(|error| (*error).into())
        };
        return Ok((None, sources.iter().zip(&asts).map(typed).collect::<Result<_>>()?));
    }
    let ((mut file, _), (document, spans)) =
        (parse_file(&spec.source), spec.document.followed_by(sources));
    for span in spans {
        file.invariants
            .push(syntax::Claim { name: None, condition: parsed(&document.source, span)? });
    }
    let mut timed = located(&document, check(&document, &file, spec.simultaneous))?;
    let claims = timed.invariants.split_off(spec.invariants.len());
    Ok((Some(timed), claims))
}

fn located(document: &Document, result: Result<Spec>) -> Result<Spec> {
    result.map_err(|mut error| {
        error
            .0
            .iter_mut()
            .flat_map(|found| &mut found.place)
            .for_each(|place| document.locate(place));
        error
    })
}

fn check(document: &Document, file: &File, simultaneous: bool) -> Result<Spec> {
    let source = &document.source;
    let whole = || specwalk_core::Place::file(source.name());
    let mut checker = Checker {
        spec: Spec {
            source: source.clone(),
            document: document.clone(),
            variables: Vec::new(),
            by_name: Default::default(),
            constants: HashMap::new(),
            durations: HashMap::new(),
            inputs: Vec::new(),
            tables: Vec::new(),
            order: Vec::new(),
            assumptions: Vec::new(),
            invariants: Vec::new(),
            simultaneous: simultaneous || file.simultaneous,
            initial: Vec::new(),
            cuts: Default::default(),
            readers: Default::default(),
            initial_rows: Default::default(),
            fatal: Vec::new(),
            warnings: Vec::new(),
        },
        types: HashMap::new(),
        errors: Vec::new(),
        used: HashSet::new(),
        late_rows: Vec::new(),
        clock: None,
        durations: Vec::new(),
    };
    let definitions = checker.declare(file);
    // A declaration that failed would show again as an unknown name at each use.
    checker.stop_on_errors()?;
    checker.define(file, &definitions);
    checker.spec.assumptions = checker.claims(&file.assumptions);
    checker.spec.invariants = checker.claims(&file.invariants);
    checker.define_durations(file);
    checker.refuse_late_inputs();
    if checker.spec.inputs.is_empty() {
        let error = Diagnostic::error("no-inputs", "the model has no monitored variable");
        checker
            .errors
            .push(error.at(whole()).help("declare one, as in `monitored Temp : 0..99 = 20`"));
    }
    checker.stop_on_errors()?;
    checker.order();
    checker.start();
    checker.warn_of_unused(file);
    Ok(checker.spec)
}

/// A mutant's cell, if it is well typed. Its names are read as in the `original`.
pub fn edited_cell(
    spec: &Spec,
    table: &Table,
    modes: &[i64],
    original: &Ast,
    edited: &Ast,
    is_guard: bool,
) -> Option<Expr> {
    let mut typer = Typer::new(spec, &spec.source, original, table.has_memory())
        .in_modes(table.mode_class.map(|class| (class, modes)));
    match is_guard {
        true => typer.guard(edited).and_then(|guard| typer.checked(guard, edited)).ok(),
        false => typer.value(edited, spec.domain(table.variable)).ok(),
    }
}

struct Checker {
    spec: Spec,
    types: HashMap<String, crate::domain::Domain>,
    errors: Vec<Diagnostic>,
    /// The names that some expression or table header mentions.
    used: HashSet<String>,
    /// The guards of events that mark no value as old or new, each with the index of its warning.
    late_rows: Vec<(usize, Expr)>,
    clock: Option<VarId>,
    durations: Vec<durations::Duration>,
}

impl Checker {
    fn keep<T>(&mut self, result: Typing<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(*error)).ok()
    }

    fn error(&self, code: &str, span: &syntax::Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.spec.place(span))
    }

    fn mention(&mut self, ast: &Ast) {
        let spellings =
            ast.names().into_iter().flat_map(|name| [name, name.trim_start_matches('_')]);
        self.used.extend(spellings.map(String::from));
    }

    fn stop_on_errors(&mut self) -> Result<()> {
        let mut errors = std::mem::take(&mut self.errors);
        errors.sort_by_key(|error| error.place.as_ref().map(|place| (place.line, place.column)));
        errors.dedup_by(|a, b| a.to_string() == b.to_string());
        Error::on_errors(errors).map(drop)
    }

    fn claims(&mut self, claims: &[syntax::Claim]) -> Vec<Claim> {
        let typed = |claim: &syntax::Claim| {
            self.mention(&claim.condition);
            let name = claim.name.as_ref().map(|name| name.text.clone());
            let typed = self.keep(expression::claim(
                &self.spec,
                &self.spec.source,
                name,
                &claim.condition,
            ))?;
            Some(Claim { place: self.spec.place(&claim.condition.span), ..typed })
        };
        claims.iter().filter_map(typed).collect()
    }

    /// It is usual for a row to read a counter or a mode as it was. But one that reads an input so,
    /// or what follows from one, is as likely to mean the new value.
    fn refuse_late_inputs(&mut self) {
        let spec = &self.spec;
        for (warning, guard) in &self.late_rows {
            let mut reads: IndexSet<VarId> = guard.reads().map(|read| read.0).collect();
            let mut next = 0;
            while let Some(&variable) = reads.get_index(next) {
                let table = spec.table_of(variable).filter(|table| !table.has_memory());
                reads.extend(table.iter().flat_map(|table| &table.reads).map(|read| read.0));
                next += 1;
            }
            if reads.iter().any(|&variable| spec.is_input(variable)) {
                let finding = spec.warnings[*warning].clone();
                self.errors.push(Diagnostic { severity: Severity::Error, ..finding });
            }
        }
    }

    /// An old value orders nothing, so a table may read its own.
    fn order(&mut self) {
        let spec = &self.spec;
        let needs = |table: &Table| {
            let new = table.reads.iter().filter(|&&(_, time)| time == Time::New);
            new.filter_map(|&(variable, _)| spec.variables[variable].table).collect()
        };
        let (order, cycles) = dependency_order(&spec.tables.iter().map(needs).collect::<Vec<_>>());
        for cycle in cycles {
            let name = |&table: &usize| self.spec.name(self.spec.tables[table].variable);
            let chain: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(name).collect();
            let message = format!("`{}` is defined by itself: {}", chain[0], chain.join(" -> "));
            let mut error = self
                .error("circular", &self.spec.tables[cycle[0]].span, message)
                .help("let one of them read an old value, as an event's `when` does");
            for (table, pair) in cycle.iter().zip(chain.windows(2)).skip(1).take(10) {
                let place = self.spec.place(&self.spec.tables[*table].span);
                error = error.related(place, format!("needs the new value of `{}`", pair[1]));
            }
            self.spec.fatal.push(error);
        }
        self.spec.order = order;
    }

    fn start(&mut self) {
        let declared = |variable: &crate::model::Variable| {
            variable.initial.as_ref().map_or(variable.domain.neutral(), |(value, _)| *value)
        };
        let mut initial: Vec<i64> = self.spec.variables.iter().map(declared).collect();
        self.spec.settle_tables(&self.spec.order, &mut initial);
        let spec = &mut self.spec;
        let broken =
            |claim: &&Claim| !claim.two_state && !claim.condition.holds(&initial, &initial);
        if spec.fatal.is_empty()
            && let Some(claim) = spec.assumptions.iter().find(broken)
        {
            let values = spec.values(&initial, claim.condition.reads().map(|read| read.0));
            let message = format!("the initial values break the assumption `{}`", claim.text);
            let error = Diagnostic::error("initial-value", message).at(claim.place.clone());
            spec.fatal.push(error.witness(specwalk_core::Witness { steps: Vec::new(), values }));
        }
        spec.initial = initial;
    }

    fn warn_of_unused(&mut self, file: &File) {
        let read = file.variables.iter().filter(|v| matches!(v.role, Role::Monitored | Role::Term));
        let outputs = file.variables.iter().any(|variable| variable.role == Role::Controlled);
        // With no controlled variable, the terms are what the model is for.
        let read = read.filter(|variable| outputs || variable.role == Role::Monitored);
        for name in file.constants.iter().map(|constant| &constant.0).chain(read.map(|v| &v.name)) {
            if !self.used.contains(&name.text) {
                let warning =
                    Diagnostic::warning("unused", format!("nothing reads `{}`", name.text));
                self.spec.warnings.push(warning.at(self.spec.place(&name.span)));
            }
        }
    }
}

/// Orders items after those that they need. Also gives cycles, no two of which share an item.
fn dependency_order(needs: &[Vec<usize>]) -> (Vec<usize>, Vec<Vec<usize>>) {
    let (mut order, mut cycles) = (Vec::new(), Vec::new());
    let (mut seen, mut open) = (vec![false; needs.len()], vec![None; needs.len()]);
    let mut reported = vec![false; needs.len()];
    for root in 0..needs.len() {
        let mut stack: Vec<(usize, usize)> = Vec::new();
        let mut visit = Some(root);
        loop {
            match visit.take().map(|item| (item, open[item])) {
                Some((item, None)) if !std::mem::replace(&mut seen[item], true) => {
                    open[item] = Some(stack.len());
                    stack.push((item, 0));
                }
                Some((_, Some(depth)))
                    if !stack[depth..].iter().any(|&(item, _)| reported[item]) =>
                {
                    let cycle: Vec<usize> = stack[depth..].iter().map(|&(item, _)| item).collect();
                    cycle.iter().for_each(|&item| reported[item] = true);
                    cycles.push(cycle);
                }
                _ => {}
            }
            let Some((item, next)) = stack.last_mut() else { break };
            visit = needs[*item].get(*next).copied();
            *next += 1;
            if visit.is_none() {
                open[*item] = None;
                order.push(*item);
                stack.pop();
            }
        }
    }
    (order, cycles)
}
