//! Decision tables.

use specwalk_core::names::count;
use specwalk_core::names::tidy;
use specwalk_core::xml::Node;
use specwalk_logic::Relation;

use super::engine::Engine;
use super::types::Shape;
use super::{Reading, ambiguity, child, children, name, text};
use crate::expr::{Expr, Tests};
use crate::feel::{self, Form};
use crate::model::{Column, Output, Policy, Rule, Table};
use crate::value::{Kind, Scalar};

// Far above any table that people keep, so that a runaway export is refused at once.
const MAX_RULES: usize = 10_000;
const MAX_COLUMNS: usize = 500;

/// A rule's element, with those of its input entries and its output entries.
type Row<'a, 'x> = (Node<'a, 'x>, Vec<Node<'a, 'x>>, Vec<Node<'a, 'x>>);

impl<'a, 'x> Reading<'a, 'x> {
    /// `result` is the decision's type. It goes on after an error, so as to report them all.
    pub fn table(&mut self, node: Node<'a, 'x>, result: &Shape<'a, 'x>) -> Option<Table> {
        let policy = self.policy(node)?;
        let [inputs, outputs] = ["input", "output"].map(|tag| children(node, tag).collect());
        let [inputs, outputs]: [Vec<Node>; 2] = [inputs, outputs];
        let rows = self.rows(node, inputs.len(), outputs.len())?;
        if outputs.len() > 1 && policy.aggregates() {
            self.error("dmn", format!("a {policy} table can have only one output"), node);
            return None;
        }
        let columns: Vec<Option<Column>> =
            inputs.iter().zip(0..).map(|(&input, at)| self.column(input, &rows, at)).collect();
        let declared_types: Vec<Shape> =
            outputs.iter().map(|&output| self.shape(output.attribute("typeRef"), output)).collect();
        // The decision's type is that of the aggregate, which may allow other values than a rule's.
        let types: Vec<&Shape> = (outputs.iter().zip(&declared_types))
            .map(|(&output, declared)| match declared {
                Shape::Any if !policy.aggregates() => result.of_output(&name(output)),
                declared => declared.of_output(&name(output)),
            })
            .collect();
        let sum = (policy == Policy::Sum).then_some(Kind::Number);
        let mut kinds: Vec<Option<Kind>> = types.iter().map(|shape| sum.or(shape.kind())).collect();

        let filled = |entry: &Node| !text::of(*entry).trim().is_empty();
        let skips_empty = self.engine == Engine::Camunda7 && !policy.is_single_hit();
        let mut rules = Vec::new();
        for (rule, cells, entries) in &rows {
            let cells: Vec<Option<Tests>> = (cells.iter().zip(&columns))
                .map(|(&cell, column)| self.tests(cell, column.as_ref()?.kind))
                .collect();
            let values = self.entries(entries.iter().copied().map(Some), &mut kinds);
            rules.push(cells.into_iter().collect::<Option<_>>().zip(values).map(
                |(cells, outputs)| Rule {
                    place: self.place(*rule),
                    cells,
                    outputs,
                    output_texts: entries.iter().map(|&entry| tidy(&text::of(entry))).collect(),
                    is_silent: skips_empty && matches!(&entries[..], [only] if !filled(only)),
                },
            ));
        }
        let defaults =
            outputs.iter().map(|&output| child(output, "defaultOutputEntry").filter(filled));
        let mut counted = [Some(Kind::Number)];
        let default_kinds = if policy == Policy::Count { &mut counted[..] } else { &mut kinds };
        let default = self.entries(defaults.clone(), default_kinds)?;
        Some(Table {
            policy,
            outputs: self.outputs(&outputs, &types, &kinds, policy)?,
            columns: columns.into_iter().collect::<Option<_>>()?,
            rules: rules.into_iter().collect::<Option<_>>()?,
            default: defaults.flatten().next().map(|_| default),
            listed_default: policy.gives_list() && matches!(result, Shape::Collection(_)),
            empty_collect: self.empty_collect
                || self.engine == Engine::Drools
                || self.engine == Engine::Camunda7 && policy == Policy::Count,
            counts_distinct: self.engine == Engine::Drools,
            // Camunda's editor offers these values in a menu, and its engines never read them.
            enforces_values: !self.engine.is_camunda(),
        })
    }

    fn policy(&mut self, node: Node) -> Option<Policy> {
        let word = |attribute| {
            tidy(&node.attribute(attribute).unwrap_or_default().to_uppercase().replace('_', " "))
        };
        Some(match (word("hitPolicy").as_str(), word("aggregation").as_str()) {
            ("" | "UNIQUE", _) => Policy::Unique,
            ("ANY", _) => Policy::Any,
            ("FIRST", _) => Policy::First,
            ("PRIORITY", _) => Policy::Priority,
            ("RULE ORDER", _) => Policy::RuleOrder,
            ("OUTPUT ORDER", _) => Policy::OutputOrder,
            ("COLLECT", "") => Policy::Collect,
            ("COLLECT", "SUM") => Policy::Sum,
            ("COLLECT", "COUNT") => Policy::Count,
            ("COLLECT", "MIN") => Policy::Extreme(Relation::Less),
            ("COLLECT", "MAX") => Policy::Extreme(Relation::Greater),
            (policy, aggregation) => {
                let words = format!("{policy} {aggregation}");
                self.error("dmn", format!("unknown hit policy `{}`", words.trim()), node);
                return None;
            }
        })
    }

    fn rows(&mut self, node: Node<'a, 'x>, ins: usize, outs: usize) -> Option<Vec<Row<'a, 'x>>> {
        let entries = |rule, tag| children(rule, tag).collect::<Vec<_>>();
        let row = |rule| (rule, entries(rule, "inputEntry"), entries(rule, "outputEntry"));
        let rows: Vec<Row> = children(node, "rule").map(row).collect();
        let before = self.found.len();
        if outs == 0 {
            self.error("dmn", "this table has no output", node);
        } else if rows.len() > MAX_RULES || ins + outs > MAX_COLUMNS {
            let (rules, columns) = (count(MAX_RULES, "rule"), count(MAX_COLUMNS, "column"));
            self.error("limit", format!("this table has more than {rules} or {columns}"), node);
        }
        for ((rule, cells, values), number) in rows.iter().zip(1..) {
            for (found, wanted, noun) in
                [(cells.len(), ins, "input"), (values.len(), outs, "output")]
            {
                if found != wanted {
                    let (found, wanted) =
                        (count(found, &format!("{noun} cell")), count(wanted, noun));
                    let message = format!("rule {number} has {found}, but the table has {wanted}");
                    self.error("dmn", message, *rule);
                }
            }
        }
        (self.found.len() == before).then_some(rows)
    }

    fn column(&mut self, input: Node, rows: &[Row], at: usize) -> Option<Column> {
        let holder = child(input, "inputExpression").unwrap_or(input);
        let shape = self.shape(holder.attribute("typeRef"), holder);
        let listed = child(input, "inputValues");
        let cells = || rows.iter().map(|(_, cells, _)| cells[at]);
        let text = tidy(&text::of(holder));
        let (expr, kind) = self.with_text(holder, |reading, text| {
            let syntax = feel::expression(text, &reading.scope.vocabulary)?;
            let scope = &mut reading.scope;
            let Form::Name(name) = &syntax.form else { return scope.expect(&syntax, shape.kind()) };
            if scope.is_open(name) {
                let written = cells().chain(listed).find_map(|cell| {
                    scope.kind_in(&feel::unary_tests(&text::of(cell), &scope.vocabulary).ok()?)
                });
                let kind = match (shape.kind(), written) {
                    // Camunda 7's type `date` holds a time too.
                    (Some(Kind::Date), Some(Kind::DateTime)) => Kind::DateTime,
                    (declared, written) => declared.or(written).unwrap_or(Kind::Text),
                };
                scope.infer(name, kind, matches!(shape, Shape::Simple { whole: true, .. }));
            }
            // An input is whole only if no column says that it has fractions.
            if let (Some(input), Shape::Simple { whole: false, .. }) =
                (scope.inputs.get_mut(name), &shape)
            {
                input.whole &= input.declared;
            }
            scope.expect(&syntax, None)
        })?;
        let tested = |cell: Node| !matches!(text::of(cell).trim(), "" | "-");
        if text.is_empty() && cells().any(tested) {
            self.error("dmn", "this input has no expression", holder);
            return None;
        }
        let values = match listed.and_then(|listed| self.values(listed, kind)) {
            Some(values) => Some(values),
            None => self.allowed(&shape, kind).into_iter().next(),
        };
        Some(Column { text, expr, kind, values: values.unwrap_or_else(Tests::any) })
    }

    /// A value for each output, null where there is no entry. The first settles an open kind.
    fn entries(
        &mut self,
        entries: impl Iterator<Item = Option<Node<'a, 'x>>>,
        kinds: &mut [Option<Kind>],
    ) -> Option<Vec<Expr>> {
        let read = |(entry, kind): (Option<Node>, &mut Option<Kind>)| {
            let Some(entry) = entry else { return Some(Expr::Const(Scalar::Null)) };
            self.unambiguous(entry, ambiguity::of_value(text::of(entry).trim()))?;
            let (expr, found) = self.expression(entry, *kind)?;
            *kind = found;
            Some(expr)
        };
        entries.zip(kinds).map(read).collect::<Vec<_>>().into_iter().collect()
    }

    fn outputs(
        &mut self,
        nodes: &[Node],
        types: &[&Shape],
        kinds: &[Option<Kind>],
        policy: Policy,
    ) -> Option<Vec<Output>> {
        let mut outputs: Vec<Output> = Vec::new();
        for ((&node, shape), &kind) in nodes.iter().zip(types).zip(kinds) {
            let name = name(node);
            if nodes.len() > 1
                && (name.is_empty() || outputs.iter().any(|earlier| earlier.name == name))
            {
                self.error("dmn", "each output of this table needs a name of its own", node);
                return None;
            }
            if kind == Some(Kind::Boolean) && matches!(policy, Policy::Extreme(_)) {
                self.error("type", format!("booleans have no order for {policy}"), node);
                return None;
            }
            let listed = child(node, "outputValues").and_then(|listed| self.values(listed, kind));
            let values = listed.into_iter().chain(self.allowed(shape, kind)).collect();
            outputs.push(Output { name, kind, values });
        }
        let ranked = matches!(policy, Policy::Priority | Policy::OutputOrder);
        if ranked && outputs.iter().all(|output| output.values.is_empty()) {
            let message =
                format!("this {policy} table lists no output values, so rule order decides");
            let warning = specwalk_core::Diagnostic::warning("no-priorities", message);
            self.found.push(warning.at(self.place(nodes[0])));
        }
        Some(outputs)
    }
}
