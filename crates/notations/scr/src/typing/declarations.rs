//! Constants, types and variables. They may be declared in any order.

use std::collections::HashMap;

use specwalk_logic::decimal::{Ratio, Resolution};

use super::expression::{Typer, Typing, constant};
use super::{Checker, dependency_order};
use crate::domain::{Domain, Form};
use crate::expr::Expr;
use crate::model::{Role, Variable};
use crate::number::{Constant, Number, Typed};
use crate::syntax::{Ast, Definition, File, Name, Node, Span, TypeSyntax};

const BUILT_IN: &[(&str, i64, i64)] = &[
    ("int", i32::MIN as i64, i32::MAX as i64),
    ("integer", i32::MIN as i64, i32::MAX as i64),
    ("int8", -128, 127),
    ("int16", -32_768, 32_767),
    ("int32", i32::MIN as i64, i32::MAX as i64),
    ("int64", i64::MIN, i64::MAX),
    ("uint8", 0, 255),
    ("uint16", 0, 65_535),
    ("uint32", 0, u32::MAX as i64),
];

/// Something that has a name, with its position among its kind.
#[derive(Clone, Copy)]
enum Item {
    Type(usize),
    Constant(usize),
    Variable(usize),
}

impl Checker {
    /// Declares every name, and gives all plain definitions.
    pub(super) fn declare(&mut self, file: &File) -> Vec<Definition> {
        let mut items: Vec<(&Name, Item)> = Vec::new();
        items.extend(file.types.iter().enumerate().map(|(i, ty)| (&ty.0, Item::Type(i))));
        items.extend(file.constants.iter().enumerate().map(|(i, c)| (&c.0, Item::Constant(i))));
        items.extend(file.variables.iter().enumerate().map(|(i, v)| (&v.name, Item::Variable(i))));
        items.sort_by_key(|(name, _)| name.span.start);
        // Types have names of their own, so that `mode Pressure : Pressure` can be written.
        let mut index: HashMap<(bool, &str), usize> = HashMap::new();
        for (position, &(name, item)) in items.iter().enumerate() {
            let first =
                *index.entry((matches!(item, Item::Type(_)), &name.text)).or_insert(position);
            if first != position {
                let error = self.error(
                    "duplicate",
                    &name.span,
                    format!("`{}` is declared twice", name.text),
                );
                self.errors
                    .push(error.related(self.spec.place(&items[first].0.span), "first here"));
            }
        }
        for (id, declaration) in file.variables.iter().enumerate() {
            let Name { text: name, span } = declaration.name.clone();
            self.spec.by_name.insert(name.clone(), id);
            self.spec.inputs.extend((declaration.role == Role::Monitored).then_some(id));
            let (role, domain) = (declaration.role, Domain::BOOL);
            self.spec.variables.push(Variable {
                name,
                role,
                domain,
                initial: None,
                span,
                table: None,
            });
        }

        let named = |is_type, name: &str| index.get(&(is_type, name)).copied();
        self.declare_durations(file);
        let clock = file.clock.as_ref().and_then(|clock| named(false, &clock.text));
        let of_value = |ast: &Ast| {
            let clock = clock.filter(|_| ast.has(&|node| node.duration_of().is_some()));
            ast.names().into_iter().filter_map(|n| named(false, n)).chain(clock).collect::<Vec<_>>()
        };
        let of_type = |ty: &TypeSyntax| match ty {
            TypeSyntax::Named(name) => named(true, &name.text).into_iter().collect(),
            TypeSyntax::Values(..) => Vec::new(),
            TypeSyntax::Range { low, high, step } => {
                [low, high].into_iter().chain(step.as_deref()).flat_map(of_value).collect()
            }
        };
        let needs = |&(_, item): &(&Name, Item)| match item {
            Item::Type(i) => of_type(&file.types[i].1),
            Item::Constant(i) => {
                let (_, ty, value) = &file.constants[i];
                ty.iter().flat_map(of_type).chain(of_value(value)).collect()
            }
            Item::Variable(i) => match &file.variables[i] {
                crate::syntax::Declaration { ty: Some(ty), .. } => of_type(ty),
                untyped => untyped.value.iter().flat_map(of_value).collect(),
            },
        };
        let needs: Vec<Vec<usize>> = items.iter().map(needs).collect();
        let (order, cycles) = dependency_order(&needs);
        let mut failed = vec![false; items.len()];
        for cycle in &cycles {
            // A cycle of variables is a defect of the model, which `check` reports.
            if let Some(&first) = cycle.iter().find(|&&i| !matches!(items[i].1, Item::Variable(_)))
            {
                let name = items[first].0;
                self.errors.push(self.error(
                    "circular",
                    &name.span,
                    format!("`{}` is defined by itself", name.text),
                ));
                cycle.iter().for_each(|&item| failed[item] = true);
            }
        }
        // Until it is typed, a definition is taken for what it looks like. Only a cycle sees that.
        for (variable, declaration) in self.spec.variables.iter_mut().zip(&file.variables) {
            let shape = declaration.value.as_ref().map(|value| &value.node);
            if matches!(shape, Some(Node::Arithmetic(..) | Node::Negate(_) | Node::Call(..))) {
                variable.domain = Domain::integers(0, 1);
            }
        }
        for position in order {
            failed[position] |= needs[position].iter().any(|&need| failed[need]);
            if !failed[position] {
                let mut declared = self.item(file, items[position].1);
                if let Some(name) = file.clock.as_ref().filter(|_| clock == Some(position)) {
                    declared = declared.and_then(|()| self.set_clock(name));
                }
                failed[position] = self.keep(declared).is_none();
            }
        }
        if let (Some(name), None) = (&file.clock, clock) {
            let unknown = self.set_clock(name);
            self.keep(unknown);
        }
        if self.errors.is_empty() { self.initial_values(file) } else { Vec::new() }
    }

    fn item(&mut self, file: &File, item: Item) -> Typing<()> {
        match item {
            Item::Type(i) => {
                let domain = self.domain(&file.types[i].1)?;
                self.types.insert(file.types[i].0.text.clone(), domain);
            }
            Item::Constant(i) => {
                let (name, ty, ast) = &file.constants[i];
                let domain = ty.as_ref().map(|ty| self.domain(ty)).transpose()?;
                let constant =
                    Constant { value: self.constant(ast, domain)?, places: self.places(ast) };
                self.spec.constants.insert(name.text.clone(), constant);
            }
            Item::Variable(id) => {
                let declaration = &file.variables[id];
                let domain = match (&declaration.ty, &declaration.value) {
                    (Some(ty), _) => self.domain(ty)?,
                    (None, Some(value)) => self.inferred(value, &declaration.name)?,
                    (None, None) => Domain::BOOL,
                };
                if declaration.role == Role::Mode && !matches!(domain.form, Form::Values(_)) {
                    let message = "a mode class lists its modes, as in `{Off, On}`";
                    return Err(self.error("type", &declaration.name.span, message).into());
                }
                self.spec.variables[id].domain = domain;
            }
        }
        Ok(())
    }

    /// What follows `=` is the initial value, unless it reads variables.
    fn initial_values(&mut self, file: &File) -> Vec<Definition> {
        let mut definitions = [file.definitions.clone(), self.duration_conditions()].concat();
        for (id, declaration) in file.variables.iter().enumerate() {
            let Some(ast) = &declaration.value else { continue };
            self.mention(ast);
            let (name, domain) = (&declaration.name, self.spec.domain(id).clone());
            let value = self.typer(ast).value(ast, &domain);
            let Some(value) = self.keep(value) else { continue };
            let elsewhere = file
                .tables
                .iter()
                .map(|table| &table.name)
                .chain(file.definitions.iter().map(|d| &d.name));
            let defines = declaration.ty.is_none()
                && !elsewhere.into_iter().any(|other| other.text == name.text);
            match constant(&value) {
                Some(value) if !defines => {
                    if !domain.contains(value) {
                        let message = format!(
                            "`{}` starts at {}, outside {domain}",
                            name.text,
                            domain.show(value)
                        );
                        self.spec.fatal.push(self.error("initial-value", &ast.span, message));
                    }
                    self.spec.variables[id].initial = Some((domain.clamp(value), ast.span.clone()));
                }
                _ if declaration.role == Role::Monitored => {
                    self.errors.push(*self.not_constant(ast))
                }
                _ => definitions.push(Definition {
                    name: name.clone(),
                    value: ast.clone(),
                    tags: declaration.tags.clone(),
                }),
            }
        }
        definitions
    }

    fn typer<'a>(&'a self, ast: &Ast) -> Typer<'a> {
        Typer::new(&self.spec, &self.spec.source, ast, false)
    }

    fn not_constant(&self, ast: &Ast) -> Box<specwalk_core::Diagnostic> {
        let message = "expected a constant, which reads no variable and divides by no zero";
        self.error("type", &ast.span, message).into()
    }

    fn constant(&mut self, ast: &Ast, domain: Option<Domain>) -> Typing<Typed> {
        self.mention(ast);
        let fixed = |expr: &Expr| constant(expr).ok_or_else(|| self.not_constant(ast));
        if let Some(domain) = domain {
            let value = fixed(&self.typer(ast).value(ast, &domain)?)?;
            if !domain.contains(value) {
                return Err(self
                    .error("type", &ast.span, format!("{} is outside {domain}", domain.show(value)))
                    .into());
            }
            return Ok(match domain.form {
                Form::Bool => Typed::Truth(Expr::Const(value)),
                Form::Values(values) => Typed::Value(Expr::Const(value), values),
                Form::Number { resolution, decimal } => {
                    Typed::Number(Number::steps(&Expr::Const(value), resolution, decimal))
                }
            });
        }
        Ok(match self.typer(ast).any(ast, None)? {
            Typed::Truth(expr) => Typed::Truth(Expr::Const(fixed(&expr)?)),
            Typed::Value(expr, values) => Typed::Value(Expr::Const(fixed(&expr)?), values),
            Typed::Number(number) => {
                let exact = Number::constant(self.ratio(ast, &number)?, number.decimal);
                Typed::Number(Number { truncated: number.truncated, ..exact })
            }
        })
    }

    fn ratio(&self, ast: &Ast, number: &Number) -> Typing<Ratio> {
        let typer = self.typer(ast);
        typer.checked(number.top.clone(), ast)?;
        typer.checked(number.bottom.clone(), ast)?;
        typer.ratio(number).ok_or_else(|| self.not_constant(ast))
    }

    fn places(&self, ast: &Ast) -> u32 {
        match &ast.node {
            Node::Number(text) => {
                let fraction =
                    text.split(['e', 'E']).next().and_then(|digits| digits.split_once('.'));
                let needed = Ratio::parse(text).and_then(Ratio::places).unwrap_or(0);
                needed.max(fraction.map_or(0, |(_, digits)| digits.len() as u32))
            }
            Node::Name(name) => self.spec.constants.get(name).map_or(0, |constant| constant.places),
            _ => ast.operands().into_iter().map(|operand| self.places(operand)).max().unwrap_or(0),
        }
    }

    fn domain(&mut self, ty: &TypeSyntax) -> Typing<Domain> {
        match ty {
            TypeSyntax::Named(name) => self.named_domain(name),
            TypeSyntax::Values(values, span) if values.is_empty() => {
                Err(self.error("empty-range", span, "this enumeration has no values").into())
            }
            TypeSyntax::Values(values, _) => {
                let mut seen = std::collections::HashSet::new();
                match values.iter().find(|value| !seen.insert(&value.text)) {
                    Some(again) => Err(self
                        .error(
                            "duplicate",
                            &again.span,
                            format!("`{}` is listed twice", again.text),
                        )
                        .into()),
                    None => {
                        Ok(Domain::values(values.iter().map(|value| value.text.clone()).collect()))
                    }
                }
            }
            TypeSyntax::Range { low, high, step } => self.range(low, high, step.as_deref()),
        }
    }

    fn named_domain(&self, name: &Name) -> Typing<Domain> {
        let word = name.text.to_lowercase();
        let built_in = BUILT_IN.iter().find(|(spelling, ..)| *spelling == word);
        match (self.types.get(&name.text), built_in) {
            (Some(domain), _) => Ok(domain.clone()),
            (_, Some(&(_, low, high))) => Ok(Domain::integers(low, high)),
            _ if word == "bool" || word == "boolean" => Ok(Domain::BOOL),
            _ => {
                let mut known: Vec<&str> = self.types.keys().map(String::as_str).collect();
                known.sort_unstable();
                let error = self
                    .error("unknown-type", &name.span, format!("unknown type `{}`", name.text))
                    .help("use `bool`, `int`, `{A, B}`, or a range such as `0..9` or `0..1 step 0.01`");
                Err(error.suggest(&name.text, known.into_iter().chain(["bool"])).into())
            }
        }
    }

    /// With no `step`, the resolution is the last decimal place that is written.
    fn range(&mut self, low: &Ast, high: &Ast, step: Option<&Ast>) -> Typing<Domain> {
        let mut decimal = false;
        let mut number = |ast: &Ast| {
            self.mention(ast);
            let number = self.typer(ast).number(ast)?;
            decimal |= number.decimal;
            self.ratio(ast, &number)
        };
        let ends = [(low, number(low)?), (high, number(high)?)];
        let resolution = match step.map(number).transpose()? {
            Some(step) => Resolution::new(step),
            None => Resolution::of_places(self.places(low).max(self.places(high))),
        };
        let span = low.span.start..high.span.end;
        let resolution = resolution.ok_or_else(|| {
            let message = "a resolution is above zero, and has at most 18 decimal places";
            self.error("type", step.map_or(&span, |step| &step.span), message)
        })?;
        let [low, high] = ends.map(|(ast, end)| {
            let message = || format!("{end} is no multiple of {}", resolution.step());
            resolution.count(end).ok_or_else(|| Box::new(self.error("type", &ast.span, message())))
        });
        let (low, high) = (low?, high?);
        if low > high {
            let message = format!("the range {}..{} is empty", ends[0].1, ends[1].1);
            return Err(self.error("empty-range", &span, message).into());
        }
        self.numbers((low, high), resolution, decimal, &span)
    }

    fn numbers(
        &self,
        (low, high): (i128, i128),
        resolution: Resolution,
        decimal: bool,
        span: &Span,
    ) -> Typing<Domain> {
        if !resolution.is_exact_in_json(low) || !resolution.is_exact_in_json(high) {
            let message = "integers have at most 64 bits, and decimals at most 15 digits";
            return Err(self.error("limit", span, message).help("declare a smaller range").into());
        }
        Ok(Domain {
            form: Form::Number { resolution, decimal },
            low: low as i64,
            high: high as i64,
        })
    }

    /// The type of a definition that declares none: wide enough for all of its values.
    fn inferred(&self, ast: &Ast, name: &Name) -> Typing<Domain> {
        let mut typer = self.typer(ast);
        let number = match typer.any(ast, None)? {
            Typed::Truth(_) => return Ok(Domain::BOOL),
            Typed::Value(_, values) => return Ok(Domain::values(values)),
            Typed::Number(number) => number,
        };
        let step = constant(&number.bottom).and_then(|bottom| Ratio::new(1, bottom));
        let resolution = step.and_then(Resolution::new).ok_or_else(|| {
            let message = format!("`{}` needs a type, since its decimals may not end", name.text);
            self.error("type", &name.span, message).help("add one such as `: 0..100 step 0.01`")
        })?;
        let bounds = self.spec.bounds(&typer.checked(number.top, ast)?);
        self.numbers(bounds, resolution, number.decimal, &name.span)
    }
}
