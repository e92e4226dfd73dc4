//! The small mistakes that can be made in writing one cell as code.

use specwalk_logic::Relation;

use crate::domain::{Domain, Form};
use crate::model::{Role, Spec, Table};
use crate::number::Typed;
use crate::syntax::{Ast, Edge, Node, Operator, parse_expression};

/// An enumeration with more values than this is not tried with each.
pub const MAX_VALUES: usize = 8;
/// A definition of more parts than this has its faults only in its own table, not in each reader.
const MAX_OPENED: usize = 80;

pub struct Edit {
    /// The expression with the mistake. It may be ill typed, and is then no fault.
    pub ast: Ast,
    /// What is wrong, such as "`Ok` is ignored".
    pub wrong: String,
    /// What a test that shows it does, to follow the row's name: " needs Ok".
    pub right: String,
    pub kind: Kind,
}

/// In the order in which they name tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Limit,
    Relation,
    /// The row may fire without its event.
    Event,
    Other,
    /// Almost any test shows it.
    Negation,
}

impl Edit {
    fn new(ast: Ast, wrong: String, right: String) -> Self {
        Self { ast, wrong, right, kind: Kind::Other }
    }

    fn of(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

/// Where an expression stands in its cell.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    pub spec: &'a Spec,
    /// Whether a variable could be read at either time here.
    pub two_state: bool,
    /// Whether the row applies more often if the expression holds more often.
    pub is_positive: bool,
    /// How many levels of defined conditions may still be opened.
    pub levels: usize,
    /// The type of the cell's value, if that is what it computes.
    pub result: Option<&'a Domain>,
}

impl Editor<'_> {
    /// The edits within its operands, which need the most exact tests, and then its own.
    pub fn edits(self, ast: &Ast) -> Vec<Edit> {
        match &ast.node {
            _ if self.variables(ast).next().is_none() && !ast.has_event() => Vec::new(),
            // The terms of a `DUR` have its faults.
            node if node.duration_of().is_some() => Vec::new(),
            Node::Compare(all, relations) if relations.len() > 1 => {
                self.edits(&ast.with(Node::And(links(all, relations))))
            }
            _ => {
                let operands = 0..ast.operands().len();
                let mut all: Vec<Edit> = operands.flat_map(|at| self.within(ast, at)).collect();
                all.extend(self.own(ast));
                all
            }
        }
    }

    fn within(self, ast: &Ast, at: usize) -> Vec<Edit> {
        let operand = ast.operands()[at];
        let inner = match (&ast.node, at) {
            (Node::Event(Edge::Rises, _), _) => Self { two_state: false, ..self },
            (Node::Event(..), _) => Self { two_state: false, is_positive: false, ..self },
            (Node::Not(_), _) | (Node::Implies(..) | Node::If(_), 0) => {
                Self { is_positive: false, ..self }
            }
            _ => self,
        };
        let mut edits = inner.edits(operand);
        if matches!(ast.node, Node::Arithmetic(..) | Node::Call(..) | Node::If(_)) {
            edits.extend(self.constant(ast, operand));
        }
        let mut all = Vec::new();
        for edit in edits {
            let halves = self.halves(ast, &edit);
            all.push(Edit { ast: ast.with_operand(at, edit.ast), ..edit });
            all.extend(halves);
        }
        all
    }

    /// Code may compare the old value and the new one apart, and get only one limit wrong.
    fn halves(self, event: &Ast, edit: &Edit) -> Vec<Edit> {
        let Node::Event(edge @ (Edge::Rises | Edge::Falls), inner) = &event.node else {
            return Vec::new();
        };
        let half = |(old, new, time): (&Ast, &Ast, &str)| {
            let (old, new) = (read(old, false), read(new, true));
            let both = if *edge == Edge::Rises { [not(&old), new] } else { [old, not(&new)] };
            Edit::new(
                event.with(Node::And(both.into())),
                format!("{} {time} the step", edit.wrong),
                format!("{} {time} the step", edit.right),
            )
            .of(edit.kind)
        };
        let halves = [(&**inner, &edit.ast, "after"), (&edit.ast, &**inner, "before")];
        halves.into_iter().filter(|_| edit.kind <= Kind::Relation).map(half).collect()
    }

    fn own(self, ast: &Ast) -> Vec<Edit> {
        let text = self.text(ast);
        let mut all = match &ast.node {
            Node::And(all) => self.junction(ast, all, Node::And, Node::Or),
            Node::Or(all) => self.junction(ast, all, Node::Or, Node::And),
            Node::Implies(premise, conclusion) => vec![
                self.ignored(premise, (**conclusion).clone(), false),
                self.ignored(conclusion, not(premise), false),
            ],
            Node::When(event, condition) => vec![
                self.ignored(condition, (**event).clone(), true),
                self.ignored(event, read(condition, false), true),
            ],
            Node::Event(edge, inner) => self.event(ast, *edge, inner),
            Node::Compare(all, relations) => self.comparison(ast, &all[0], relations[0], &all[1]),
            Node::In(all) => self.membership(ast, all),
            Node::Name(name) | Node::Primed(name) => self
                .in_definition(ast, name)
                .into_iter()
                .flatten()
                .chain(self.variable(ast, name))
                .collect(),
            Node::If(parts) => {
                let branch = |(taken, word): (&Ast, &str)| {
                    let test = self.text(&parts[0]);
                    let wrong = format!("`{test}` is always {word}");
                    Edit::new(taken.clone(), wrong, format!(" depends on {test}"))
                };
                [(&parts[1], "true"), (&parts[2], "false")].map(branch).into()
            }
            _ => self.arithmetic(ast),
        };
        let is_condition = match &ast.node {
            Node::Compare(..) | Node::In(_) => true,
            Node::Not(inner) => matches!(inner.node, Node::And(_) | Node::Or(_)),
            Node::Name(_) | Node::Primed(_) => self.form(ast) == Some(&Form::Bool),
            _ => false,
        };
        all.extend(is_condition.then(|| {
            Edit::new(not(ast), format!("`{text}` is negated"), format!(" depends on {text}"))
                .of(Kind::Negation)
        }));
        all
    }

    /// `rest` is what remains without `part`, which `is_needed` or else is enough.
    fn ignored(self, part: &Ast, rest: Ast, is_needed: bool) -> Edit {
        let text = self.text(part);
        let right = match (self.is_positive && self.result.is_none(), is_needed) {
            (true, true) => format!(" needs {text}"),
            (true, false) => format!(" on {text} alone"),
            (false, _) => format!(" depends on {text}"),
        };
        let kind = if part.has_event() && is_needed { Kind::Event } else { Kind::Other };
        Edit::new(rest, format!("`{text}` is ignored"), right).of(kind)
    }

    fn junction(self, ast: &Ast, all: &[Ast], same: Junction, other: Junction) -> Vec<Edit> {
        if all.len() < 2 {
            return Vec::new();
        }
        let is_and = matches!(ast.node, Node::And(_));
        let without = |at: usize| {
            self.ignored(&all[at], ast.with(same([&all[..at], &all[at + 1..]].concat())), is_and)
        };
        let word = if is_and { "or" } else { "and" };
        let swapped = self.miswritten(ast, other(all.to_vec()), &format!("has `{word}`"));
        (0..all.len()).map(without).chain([swapped]).collect()
    }

    fn event(self, ast: &Ast, edge: Edge, inner: &Ast) -> Vec<Edit> {
        let (text, (old, new)) = (self.text(ast), (read(inner, false), read(inner, true)));
        let edit = |changed: Ast, wrong: &str, right: &str| {
            Edit::new(changed, format!("`{text}` {wrong}"), format!(" {right} {text}"))
        };
        let on = |edge| ast.with(Node::Event(edge, Box::new(inner.clone())));
        let (before, level, opposite) = match edge {
            Edge::Rises => (not(&old), new, Edge::Falls),
            Edge::Falls => (old, not(&new), Edge::Rises),
            Edge::Changes => {
                let [up, down] = [(Relation::Greater, Edge::Rises), (Relation::Less, Edge::Falls)]
                    .map(|(relation, edge)| match self.is_number(inner) {
                        true => compare(ast, &new, relation, &old),
                        false => on(edge),
                    });
                return vec![
                    edit(ast.with(Node::Truth(true)), "holds in every step", "waits for")
                        .of(Kind::Event),
                    edit(up, "misses a fall", "on a fall in"),
                    edit(down, "misses a rise", "on a rise in"),
                ];
            }
        };
        vec![
            edit(level, "is a level, not an edge", "waits for the edge of").of(Kind::Event),
            edit(before, "reads only the old state", "waits for").of(Kind::Event),
            edit(on(Edge::Changes), "takes both edges", "ignores the opposite of"),
            edit(on(opposite), "takes the wrong edge", "follows"),
        ]
    }

    fn comparison(self, ast: &Ast, left: &Ast, relation: Relation, right: &Ast) -> Vec<Edit> {
        use Relation::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
        if self.variables(left).next().is_none() && self.variables(right).next().is_some() {
            let turned = match relation {
                Less => Greater,
                AtMost => AtLeast,
                AtLeast => AtMost,
                Greater => Less,
                same => same,
            };
            return self.comparison(ast, right, turned, left);
        }
        let also = |value: Ast| {
            let either = ast.with(Node::In(vec![left.clone(), right.clone(), value]));
            if relation == Equal { either } else { not(&either) }
        };
        if !self.is_number(left) {
            return self.other_values(ast, left, also);
        }
        let (text, unit) = (self.text(ast), self.unit(ast, None));
        let tried = |at: &str| format!(", with {} {at} {}", self.text(left), self.text(right));
        let (above, below, others) = match relation {
            Less => ("at", "just below", [(Unequal, "above")].to_vec()),
            AtMost => ("just above", "at", [(Equal, "below")].to_vec()),
            AtLeast => ("at", "just below", [(Equal, "above")].to_vec()),
            Greater => ("just above", "at", [(Unequal, "below")].to_vec()),
            Equal => ("just above", "just below", [(AtMost, "below"), (AtLeast, "above")].to_vec()),
            Unequal => ("just above", "just below", [(Less, "above"), (Greater, "below")].to_vec()),
        };
        let shift = |(operator, side, at): (Operator, &str, &str)| {
            let limit = moved(right, operator, &unit);
            let changed = match relation {
                Equal | Unequal => also(limit),
                _ => compare(ast, left, relation, &limit),
            };
            let wrong = format!("a limit of `{text}` is {unit} too {side}");
            Edit::new(changed, wrong, tried(at)).of(Kind::Limit)
        };
        let other = |(other, at): (Relation, &str)| {
            let written = format!("{} {} {}", self.text(left), other.symbol(), self.text(right));
            Edit::new(
                compare(ast, left, other, right),
                format!("`{text}` is `{written}`"),
                tried(at),
            )
            .of(Kind::Relation)
        };
        let shifts = [(Operator::Add, "high", above), (Operator::Subtract, "low", below)];
        shifts.into_iter().map(shift).chain(others.into_iter().map(other)).collect()
    }

    fn membership(self, ast: &Ast, all: &[Ast]) -> Vec<Edit> {
        let text = self.text(ast);
        let without = |at: usize| {
            let value = self.text(&all[at]);
            Edit::new(
                ast.with(Node::In([&all[..at], &all[at + 1..]].concat())),
                format!("`{text}` lacks `{value}`"),
                format!(", with {} = {value}", self.text(&all[0])),
            )
        };
        let also = |value| ast.with(Node::In([all, &[value]].concat()));
        (1..all.len()).map(without).chain(self.other_values(ast, &all[0], also)).collect()
    }

    /// A test of an enumeration that takes one more value for the one that it names.
    fn other_values(self, ast: &Ast, subject: &Ast, also: impl Fn(Ast) -> Ast) -> Vec<Edit> {
        let Some(Form::Values(values)) = self.form(subject) else { return Vec::new() };
        let named = ast.names();
        let edit = |value: &String| {
            Edit::new(
                also(subject.with(Node::Name(value.clone()))),
                format!("`{}` mistakes `{value}`", self.text(ast)),
                format!(", with {} = {value}", self.text(subject)),
            )
        };
        let others = values.iter().filter(|value| !named.contains(&value.as_str()));
        others.take(MAX_VALUES).map(edit).collect()
    }

    /// Code often spells a term's condition out where it is used, and shows no value for it.
    fn in_definition(self, ast: &Ast, name: &str) -> Option<impl Iterator<Item = Edit>> {
        let (spec, levels) = (self.spec, self.levels.checked_sub(1)?);
        let variable =
            self.variable_named(name).filter(|&v| spec.variables[v].role == Role::Term)?;
        let is_short = |table: &&Table| table.is_defined_condition() && table.size() <= MAX_OPENED;
        let row = &spec.table_of(variable).filter(is_short)?.rows[0];
        let definition = parse_expression(&spec.source, row.guard_span.clone()).ok()?;
        let is_primed = matches!(ast.node, Node::Primed(_));
        let is_new = (is_primed || spec.old_name(name).is_some()).then_some(is_primed);
        let edits = Self { levels, two_state: false, ..self }.edits(&definition);
        Some(edits.into_iter().map(move |edit| Edit {
            ast: ast.with(Node::Read { is_new, operand: Box::new(edit.ast) }),
            wrong: format!("in `{}` {}", spec.name(variable), edit.wrong),
            right: edit.right,
            kind: edit.kind.max(Kind::Other),
        }))
    }

    fn variable(self, ast: &Ast, name: &str) -> Vec<Edit> {
        let Some(variable) = self.variable_named(name).filter(|_| self.two_state) else {
            return Vec::new();
        };
        let name = self.spec.name(variable);
        let at = |(is_new, time, other): (bool, &str, &str)| {
            Edit::new(
                read(&ast.with(Node::Name(name.to_owned())), is_new),
                format!("`{}` is read {time} the step", self.text(ast)),
                format!(" reads the {other} {name}"),
            )
        };
        [(false, "before", "new"), (true, "after", "old")].map(at).into()
    }

    fn arithmetic(self, ast: &Ast) -> Vec<Edit> {
        use Operator::{Add, Divide, Multiply, Remainder, Subtract};
        let only = |kept: &Ast| {
            self.miswritten(ast, kept.node.clone(), &format!("is just `{}`", self.text(kept)))
        };
        match &ast.node {
            Node::Negate(inner) => vec![only(inner)],
            Node::Arithmetic(operator, a, b) => {
                let others: &[(Operator, &str)] = match operator {
                    Add => &[(Subtract, "-")],
                    Subtract => &[(Add, "+")],
                    Multiply => &[(Add, "+"), (Divide, "/")],
                    Divide => &[(Multiply, "*"), (Remainder, "mod")],
                    Remainder => &[(Divide, "/")],
                };
                let swapped = |&(other, sign): &(Operator, &str)| {
                    let node = Node::Arithmetic(other, a.clone(), b.clone());
                    self.miswritten(ast, node, &format!("has `{sign}`"))
                };
                others.iter().map(swapped).chain([only(a), only(b)]).collect()
            }
            Node::Call(_, all) if all.len() == 1 => vec![only(&all[0])],
            Node::Call(name, all) => {
                let without = |at: usize| {
                    let rest = match &[&all[..at], &all[at + 1..]].concat()[..] {
                        [one] => one.clone(),
                        rest => ast.with(Node::Call(name.clone(), rest.to_vec())),
                    };
                    Self { is_positive: false, ..self }.ignored(&all[at], rest, false)
                };
                (0..all.len()).map(without).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A constant operand that is off by one, or by one step of the decimals around it.
    fn constant(self, whole: &Ast, operand: &Ast) -> Vec<Edit> {
        if !self.is_number(operand) || self.variables(operand).next().is_some() {
            return Vec::new();
        }
        let (text, within) = (self.text(operand), self.text(whole));
        let mut units = vec![self.unit(whole, self.result), "1".to_owned()];
        units.dedup();
        let mut all = Vec::new();
        for unit in &units {
            for (operator, side) in [(Operator::Add, "high"), (Operator::Subtract, "low")] {
                let wrong = format!("`{text}` in `{within}` is {unit} too {side}");
                let right = format!(" computes with {text} exactly");
                all.push(Edit::new(moved(operand, operator, unit), wrong, right));
            }
        }
        all
    }

    fn miswritten(self, ast: &Ast, node: Node, how: &str) -> Edit {
        let text = self.text(ast);
        Edit::new(ast.with(node), format!("`{text}` {how}"), format!(" computes {text}"))
    }

    /// The least step of the numbers that an expression reads, and of `result`.
    fn unit(self, ast: &Ast, result: Option<&Domain>) -> String {
        let (mut pending, mut read) = (vec![ast], Vec::new());
        while let Some(part) = pending.pop() {
            match (part.node.duration_of(), part.operands()) {
                (Some(condition), _) => {
                    read.extend(self.spec.durations.get(&self.spec.duration_key(condition)))
                }
                (None, operands) if operands.is_empty() => read.extend(self.variables(part)),
                (None, operands) => pending.extend(operands),
            }
        }
        let domains = read.into_iter().map(|variable| self.spec.domain(variable)).chain(result);
        let steps = domains.filter(|domain| domain.is_numeric()).map(|domain| domain.show(1));
        let size = |step: &String| step.parse().unwrap_or(1.0);
        steps.min_by(|a, b| f64::total_cmp(&size(a), &size(b))).unwrap_or_else(|| "1".to_owned())
    }

    fn is_number(self, ast: &Ast) -> bool {
        match &ast.node {
            Node::Number(_) | Node::Negate(_) | Node::Arithmetic(..) | Node::Call(..) => true,
            Node::If(parts) => self.is_number(&parts[1]),
            Node::Name(name) if let Some(constant) = self.spec.constants.get(name) => {
                matches!(constant.value, Typed::Number(_))
            }
            _ => matches!(self.form(ast), Some(Form::Number { .. })),
        }
    }

    /// That of a lone variable.
    fn form(&self, ast: &Ast) -> Option<&Form> {
        let (Node::Name(name) | Node::Primed(name)) = &ast.node else { return None };
        Some(&self.spec.domain(self.variable_named(name)?).form)
    }

    fn variables(self, ast: &Ast) -> impl Iterator<Item = usize> {
        ast.names().into_iter().filter_map(move |name| self.variable_named(name))
    }

    fn variable_named(self, name: &str) -> Option<usize> {
        self.spec.by_name.get(name).copied().or_else(|| self.spec.old_name(name))
    }

    fn text(self, ast: &Ast) -> String {
        self.spec.text(ast)
    }
}

type Junction = fn(Vec<Ast>) -> Node;

/// `a <= x` and `x < b`, of `a <= x < b`.
fn links(all: &[Ast], relations: &[Relation]) -> Vec<Ast> {
    let link = |(pair, &relation): (&[Ast], &Relation)| {
        let mut link = compare(&pair[0], &pair[0], relation, &pair[1]);
        link.span.end = pair[1].span.end;
        link
    };
    all.windows(2).zip(relations).map(link).collect()
}

fn compare(place: &Ast, left: &Ast, relation: Relation, right: &Ast) -> Ast {
    place.with(Node::Compare(vec![left.clone(), right.clone()], vec![relation]))
}

fn not(ast: &Ast) -> Ast {
    ast.with(Node::Not(Box::new(ast.clone())))
}

fn read(ast: &Ast, is_new: bool) -> Ast {
    ast.with(Node::Read { is_new: Some(is_new), operand: Box::new(ast.clone()) })
}

fn moved(number: &Ast, operator: Operator, unit: &str) -> Ast {
    let unit = number.with(Node::Number(unit.to_owned()));
    number.with(Node::Arithmetic(operator, Box::new(number.clone()), Box::new(unit)))
}
