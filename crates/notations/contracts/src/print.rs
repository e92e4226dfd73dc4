//! Expressions, values and calls in the model's own words, and back.

use specwalk_core::{Call, Diagnostic, Error, Result, Value, Values, names, show_value};

use crate::contracts::{Arithmetic, Cell, Contracts, Domain, Expr, State, UseCase};

impl Contracts {
    /// The name of each parameter or, given an instance, the member that it stands for.
    pub fn slot_names(&self, use_case: &UseCase, instance: Option<&[i64]>) -> Vec<String> {
        let name = |(slot, parameter): (usize, &crate::contracts::Binder)| match (
            instance,
            parameter.domain,
        ) {
            (Some(instance), Domain::Members(_)) => self.members[instance[slot] as usize].clone(),
            _ => parameter.name.clone(),
        };
        use_case.parameters.iter().enumerate().map(name).collect()
    }

    pub fn text(&self, expr: &Expr, slots: &[String]) -> String {
        self.nested_text(expr, slots, 0)
    }

    /// `expr` as one of several that are joined with `and`.
    pub fn conjunct_text(&self, expr: &Expr, slots: &[String]) -> String {
        self.nested_text(expr, slots, 3)
    }

    /// In brackets if it binds less tightly than `level`.
    fn nested_text(&self, expr: &Expr, slots: &[String], level: u8) -> String {
        let of = |expr, level| self.nested_text(expr, slots, level);
        let joined = |all: &[Expr], joint, level| {
            all.iter().map(|e| self.nested_text(e, slots, level)).collect::<Vec<_>>().join(joint)
        };
        let (own, text) = match expr {
            Expr::Truth(value) => (9, value.to_string()),
            Expr::Number(value) => (9, value.to_string()),
            Expr::Constant(index) => {
                (9, self.constants.get_index(*index).map_or("", |(name, _)| name).to_owned())
            }
            Expr::Member(member) => (9, self.members[*member as usize].clone()),
            Expr::Slot(slot) => (9, slots[*slot].clone()),
            Expr::Read(table, arguments) => (9, self.applied(*table, &joined(arguments, ", ", 0))),
            Expr::Or(all) => (1, joined(all, " or ", 2)),
            Expr::And(all) => (2, joined(all, " and ", 3)),
            Expr::Not(inner) => (3, format!("not {}", of(inner, 5))),
            Expr::Implies(a, b) => (3, format!("{{ {} }} implies {{ {} }}", of(a, 0), of(b, 0))),
            Expr::Compare(comparison, a, b) => {
                (4, format!("{} {} {}", of(a, 5), comparison.sign(), of(b, 5)))
            }
            Expr::Arithmetic(operator @ (Arithmetic::Min | Arithmetic::Max), a, b) => {
                (9, format!("{}({}, {})", operator.sign(), of(a, 0), of(b, 0)))
            }
            Expr::Arithmetic(operator, a, b) => {
                let own =
                    if matches!(operator, Arithmetic::Add | Arithmetic::Subtract) { 5 } else { 6 };
                (own, format!("{} {} {}", of(a, own), operator.sign(), of(b, own + 1)))
            }
            Expr::Abs(inner) => (9, format!("abs({})", of(inner, 0))),
            Expr::If(parts) => (
                0,
                format!(
                    "if {} then {} else {}",
                    of(&parts[0], 0),
                    of(&parts[1], 0),
                    of(&parts[2], 5)
                ),
            ),
            Expr::Quantified(quantifier, binders, body) => {
                let declared: Vec<String> = binders
                    .iter()
                    .map(|b| format!("{} : {}", b.name, self.domain_text(b.domain)))
                    .collect();
                let slots: Vec<String> =
                    slots.iter().chain(binders.iter().map(|b| &b.name)).cloned().collect();
                (
                    9,
                    format!(
                        "{}({}) {{ {} }}",
                        quantifier.word(),
                        declared.join("; "),
                        self.text(body, &slots)
                    ),
                )
            }
        };
        if own < level { format!("({text})") } else { text }
    }

    pub fn domain_text(&self, domain: Domain) -> String {
        match domain {
            Domain::Truth => "true or false".to_owned(),
            Domain::Members(kind) => self.types[kind].name.clone(),
            Domain::Range(low, high) => format!("{low}..{high}"),
        }
    }

    fn applied(&self, table: usize, arguments: &str) -> String {
        match self.tables.get_index(table) {
            Some((name, table)) if table.parameters == Some(vec![]) => name.clone(),
            found => format!("{}({arguments})", found.map_or("", |(name, _)| name)),
        }
    }

    /// `has(peter, emma)`.
    pub fn cell_name(&self, cell: &[i64]) -> String {
        let members: Vec<&str> =
            cell[1..].iter().map(|&m| self.members[m as usize].as_str()).collect();
        self.applied(cell[0] as usize, &members.join(", "))
    }

    pub fn cell_domain(&self, cell: &[i64]) -> Domain {
        self.tables[cell[0] as usize].domain
    }

    pub fn json(&self, domain: Domain, value: i64) -> Value {
        match domain {
            Domain::Truth => (value != 0).into(),
            Domain::Members(_) => self.members[value as usize].as_str().into(),
            Domain::Range(..) => value.into(),
        }
    }

    pub fn entry(&self, cell: &[i64], value: i64) -> (String, Value) {
        (self.cell_name(cell), self.json(self.cell_domain(cell), value))
    }

    pub fn state_values(&self, state: &State) -> Values {
        state.iter().map(|(cell, &value)| self.entry(cell, value)).collect()
    }

    /// The true facts, and each variable with its value.
    pub fn state_lines(&self, state: &State) -> Vec<String> {
        let line = |(cell, &value): (&Cell, &i64)| match self.entry(cell, value) {
            (name, Value::Bool(_)) => name,
            (name, value) => format!("{name} = {}", show_value(&value)),
        };
        state.iter().map(line).collect()
    }

    pub fn call(&self, use_case: &UseCase, arguments: &[i64]) -> Call {
        let inputs = use_case.parameters.iter().zip(arguments);
        Call::new(
            &use_case.name,
            inputs.map(|(p, &value)| (p.name.clone(), self.json(p.domain, value))).collect(),
        )
    }

    /// `Borrow(peter, emma)`.
    pub fn call_text(&self, use_case: &UseCase, arguments: &[i64]) -> String {
        specwalk_core::Layout::Calls.call(&use_case.name, &self.call(use_case, arguments).inputs)
    }

    /// The cell that a name such as `has(peter,emma)` stands for.
    pub fn parse_cell(&self, name: &str) -> Option<Cell> {
        let name = names::compose(name);
        let (head, arguments) = match name.trim().strip_suffix(')') {
            Some(rest) => rest.split_once('(')?,
            None => (name.as_str(), ""),
        };
        let (index, _, table) = self.tables.get_full(head.trim())?;
        let mut cell = vec![index as i64];
        for (position, argument) in
            arguments.split(',').map(str::trim).filter(|a| !a.is_empty()).enumerate()
        {
            let kind = table.parameters.as_ref().and_then(|kinds| kinds.get(position));
            let mut members = self.named.get(argument)?.iter();
            cell.push(
                *members.find(|&&member| kind.is_none_or(|&kind| kind == self.type_of(member)))?,
            );
        }
        (cell.len() == table.arity + 1).then_some(cell)
    }

    /// `what` names the value in an error.
    pub fn parse_value(
        &self,
        domain: Domain,
        value: &Value,
        what: impl Fn() -> String,
    ) -> Result<i64> {
        let values = self.values(domain);
        let parsed = match (domain, value) {
            (Domain::Truth, Value::Bool(value)) => Some(i64::from(*value)),
            (Domain::Members(_), Value::String(name)) => {
                let members =
                    self.named.get(name).or_else(|| self.named.get(&names::compose(name)));
                members.and_then(|all| all.iter().copied().find(|member| values.contains(member)))
            }
            (Domain::Range(..), Value::Number(number)) => number
                .as_i64()
                .or_else(|| number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64)),
            _ => None,
        };
        parsed.filter(|value| values.contains(value)).ok_or_else(|| {
            let message =
                format!("{} takes `{}`, and {value} is not one", what(), self.domain_text(domain));
            let error = Diagnostic::error("input", message);
            match domain {
                Domain::Members(_) => {
                    error.suggest(&show_value(value), values.map(|m| &self.members[m as usize]))
                }
                _ => error,
            }
            .into()
        })
    }

    /// The use case that a call names, and its arguments.
    pub fn parse_call(&self, call: &Call) -> Result<(usize, Vec<i64>)> {
        let same = |a: &str, b: &str| a == b || !b.is_ascii() && a == names::compose(b);
        let Some(index) =
            self.use_cases.iter().position(|use_case| same(&use_case.name, &call.action))
        else {
            let error =
                Diagnostic::error("unknown-action", format!("unknown use case `{}`", call.action));
            return Err(error.suggest(&call.action, self.use_cases.iter().map(|u| &u.name)).into());
        };
        let UseCase { name, parameters, .. } = &self.use_cases[index];
        if let Some(extra) =
            call.inputs.keys().find(|key| !parameters.iter().any(|p| same(&p.name, key)))
        {
            let error =
                Diagnostic::error("unknown-input", format!("`{name}` has no parameter `{extra}`"));
            let known = names::list(parameters.iter().map(|p| &p.name), "and");
            return Err(if known.is_empty() {
                error
            } else {
                error.help(format!("it has {known}"))
            }
            .into());
        }
        let arguments = parameters.iter().map(|p| {
            let missing =
                || Error::new("arity", format!("`{name}` needs a value for `{}`", p.name));
            let (_, value) =
                call.inputs.iter().find(|(key, _)| same(&p.name, key)).ok_or_else(missing)?;
            self.parse_value(p.domain, value, || format!("`{}` of `{name}`", p.name))
        });
        Ok((index, arguments.collect::<Result<_>>()?))
    }
}
