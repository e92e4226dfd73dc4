//! The faults of a model: what each changes, and its words.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use specwalk_core::{Diagnostic, Grace, Limit, Requirement, Result, names};
use specwalk_coverage::faults::{FAULTS, Fault};

use super::edits::{self, Edit};
use crate::expr::{Expr, Tests};
use crate::model::{Decision, Definitions, Logic, Policy, Table};
use crate::picture;
use crate::value::{Datum, Kind};

/// The most values, names and operators of a model whose default criteria include `faults`. Each
/// has several faults, and each of those takes over a kilobyte.
pub const MAX_DEFAULT_SIZE: usize = 100_000;
/// The most in one cell or expression, since each of its faults holds a copy.
const MAX_ENTRY_SIZE: usize = 500;
/// How far apart two rules may stand, and still be taken in the wrong order.
pub const ORDER_REACH: usize = 6;
/// So many are listed even after a stop, so that a small model always has them all in its report.
const FEW_FAULTS: usize = 20_000;
/// The most strings of a column for each to be tried in each list that lacks it.
const MAX_ADDED: usize = 6;

pub struct Mutant {
    pub decision: usize,
    pub change: Change,
}

#[derive(Clone)]
pub enum Change {
    Cell {
        rule: usize,
        column: usize,
        tests: Tests,
    },
    /// The rule never matches.
    Never {
        rule: usize,
    },
    Output {
        rule: usize,
        output: usize,
        edit: Edit,
    },
    /// Where both match, `rule` and `earlier` change places.
    Order {
        rule: usize,
        earlier: usize,
    },
    /// The output's values at `at` and after it change priorities.
    Priority {
        output: usize,
        at: usize,
    },
    Column {
        column: usize,
        edit: Edit,
    },
    Default {
        output: usize,
        edit: Edit,
    },
    Literal(Edit),
}

impl Change {
    /// The rule that must match, in the model or in the mutant, for the change to matter.
    pub fn rule(&self) -> Option<usize> {
        match *self {
            Self::Cell { rule, .. }
            | Self::Never { rule }
            | Self::Output { rule, .. }
            | Self::Order { rule, .. } => Some(rule),
            _ => None,
        }
    }

    /// The whole logic with this change. That of `Order` is right only where both rules match.
    pub fn applied(&self, logic: &Logic) -> Logic {
        let mut logic = logic.clone();
        match (self, &mut logic) {
            (Self::Literal(edit), Logic::Literal { expr, .. }) => *expr = edit.whole.clone(),
            (_, Logic::Table(table)) => self.apply(table),
            (_, Logic::Literal { .. }) => {}
        }
        logic
    }

    fn apply(&self, table: &mut Table) {
        // A test for a prefix reads the column as it was written, which the index would not.
        let keeps_index = match *self {
            Self::Column { column, .. } => table.columns[column].kind != Some(Kind::Text),
            _ => matches!(self, Self::Default { .. }),
        };
        if !keeps_index {
            table.index = None;
        }
        match self {
            Self::Cell { rule, column, tests } => {
                Arc::make_mut(&mut table.rules)[*rule].cells[*column] = tests.clone()
            }
            Self::Never { rule } => drop(Arc::make_mut(&mut table.rules).remove(*rule)),
            Self::Output { rule, output, edit } => {
                Arc::make_mut(&mut table.rules)[*rule].outputs[*output] = edit.whole.clone();
            }
            Self::Order { rule, earlier } => Arc::make_mut(&mut table.rules).swap(*rule, *earlier),
            Self::Priority { output, at } => {
                let values = &mut table.outputs[*output].values[0];
                *values = edits::exchanged(values, *at);
            }
            Self::Column { column, edit } => table.columns[*column].expr = edit.whole.clone(),
            Self::Default { output, edit } => {
                if let Some(default) = &mut table.default {
                    default[*output] = edit.whole.clone();
                }
            }
            Self::Literal(_) => {}
        }
    }
}

pub fn suits_default(definitions: &Definitions) -> bool {
    let size = definitions.decisions.iter().flat_map(Decision::expressions).count();
    size <= MAX_DEFAULT_SIZE && check_size(definitions).is_ok()
}

/// Refuses, before any work, a model whose faults would fill the memory.
pub fn check_size(definitions: &Definitions) -> Result<()> {
    for decision in &definitions.decisions {
        let rules = decision.table().into_iter().flat_map(|table| table.rules.iter());
        let cells = rules.flat_map(|rule| &rule.cells);
        let mut sizes = (cells.map(|cell| cell.endpoints().flat_map(Expr::parts).count()))
            .chain(decision.expressions().map(|expr| expr.parts().count()));
        if sizes.any(|size| size > MAX_ENTRY_SIZE) {
            let message = format!(
                "`{}` has an entry of more than {}, which is too long for `{FAULTS}`",
                decision.name,
                names::count(MAX_ENTRY_SIZE, "part")
            );
            let error = Diagnostic::error("limit", message).at(decision.place.clone());
            return Err(error.help("use `--criterion rows,boundaries,mcdc`").into());
        }
    }
    Ok(())
}

pub fn list(
    definitions: &Definitions,
    grace: &Grace,
) -> std::result::Result<(Vec<Fault>, Vec<Mutant>), Limit> {
    let (faults, mutants, counts) = Default::default();
    let mut list = List { definitions, decision: 0, faults, mutants, counts };
    for (index, decision) in definitions.decisions.iter().enumerate() {
        list.decision = index;
        match &decision.logic {
            Logic::Literal { expr, .. } => {
                list.expression(expr, edits::of_expression(expr), Change::Literal)
            }
            Logic::Table(table) => list.table(table, grace)?,
        }
    }
    Ok((list.faults, list.mutants))
}

struct List<'a> {
    definitions: &'a Definitions,
    /// The one whose faults are being listed.
    decision: usize,
    faults: Vec<Fault>,
    mutants: Vec<Mutant>,
    /// How often each text has been used.
    counts: FxHashMap<String, usize>,
}

impl List<'_> {
    /// `wrong` and `right` follow the name of the rule or decision.
    fn add(&mut self, change: Change, wrong: &str, right: &str) {
        let (definitions, index) = (self.definitions, self.decision);
        let decision = &definitions.decisions[index];
        let (name, place) = match change.rule() {
            Some(rule) => {
                (definitions.rule_name(index, rule), &definitions.table(index).rules[rule].place)
            }
            None => (decision.name.clone(), &decision.place),
        };
        let mut text = format!("{name} {wrong}");
        let count = self.counts.entry(text.clone()).and_modify(|n| *n += 1).or_insert(1);
        if *count > 1 {
            text += &format!(" #{count}");
        }
        let mut requirement = Requirement::open(FAULTS, text, Vec::new()).at(place.clone());
        requirement.elements.extend(change.rule().map(|rule| picture::rule_id(index, rule)));
        requirement.elements.push(picture::decision_id(index));
        self.faults.push(Fault { requirement, purpose: format!("{name} {right}") });
        self.mutants.push(Mutant { decision: index, change });
    }

    fn expression(&mut self, written: &Expr, edits: Vec<Edit>, change: impl Fn(Edit) -> Change) {
        for edit in edits {
            let [right, wrong] = edit.words(written, self.definitions);
            let verb = if edit.path.is_empty() { "gives" } else { "uses" };
            let wrong_words = format!("{verb} {wrong} for {right}");
            self.add(change(edit), &wrong_words, &format!("{verb} {right}"));
        }
    }

    fn table(&mut self, table: &Table, grace: &Grace) -> std::result::Result<(), Limit> {
        for (column, written) in table.columns.iter().enumerate() {
            let edits = edits::of_expression(&written.expr);
            self.expression(&written.expr, edits, |edit| Change::Column { column, edit });
        }
        let columns: Vec<ColumnValues> = (0..table.columns.len())
            .map(|at| ColumnValues::new(self.definitions, table, at))
            .collect();
        for (rule, written) in table.rules.iter().enumerate().filter(|(_, rule)| !rule.is_silent) {
            if let Some(limit) = grace.ended().filter(|_| self.faults.len() > FEW_FAULTS) {
                return Err(limit);
            }
            let gives = written.output_texts.join(", ");
            let right = format!("gives {}", if gives.trim().is_empty() { "null" } else { &gives });
            self.add(Change::Never { rule }, "never matches", &right);
            for (column, values) in columns.iter().enumerate() {
                self.cell(table, rule, column, values);
            }
            for (output, expr) in written.outputs.iter().enumerate() {
                if table.policy != Policy::Count {
                    let edits = wrong_outputs(table, output, expr);
                    self.expression(expr, edits, |edit| Change::Output { rule, output, edit });
                }
            }
            if matches!(table.policy, Policy::First | Policy::RuleOrder) {
                for earlier in rule.saturating_sub(ORDER_REACH)..rule {
                    if !table.rules[earlier].is_silent {
                        let [wrong, right] = ["before", "after"]
                            .map(|side| format!("comes {side} rule {}", earlier + 1));
                        self.add(Change::Order { rule, earlier }, &wrong, &right);
                    }
                }
            }
        }
        for (output, expr) in table.default.iter().flatten().enumerate() {
            for edit in wrong_outputs(table, output, expr) {
                let [right, wrong] = edit.words(expr, self.definitions);
                let wrong = format!("has {wrong} for {right} in its default");
                self.add(Change::Default { output, edit }, &wrong, "gives its default");
            }
        }
        if matches!(table.policy, Policy::Priority | Policy::OutputOrder) {
            self.priorities(table);
        }
        Ok(())
    }

    fn cell(&mut self, table: &Table, rule: usize, column: usize, values: &ColumnValues) {
        let written = &table.rules[rule].cells[column];
        let mut all = Vec::new();
        if written.conditions.is_empty() {
            // Code may apply a neighbour's test to this rule too.
            let above = values.tested.partition_point(|&other| other < rule);
            if let Some(&near) = values.tested.get(above.saturating_sub(1)) {
                let near = &table.rules[near].cells[column];
                all.extend([near.clone(), edits::negated(near)]);
            }
        } else {
            all.extend(edits::of_tests(written, values.step.as_ref()));
            all.extend(edits::of_endpoints(written, self.definitions));
            let is_new =
                |text: &&&Datum| written.endpoints().all(|end| end.constant() != Some(text));
            all.extend(
                values.texts.iter().filter(is_new).map(|text| edits::listing(written, text)),
            );
            all.push(Tests::any());
        }
        let subject = &table.columns[column].text;
        let right = if written.conditions.is_empty() { "-" } else { &written.text };
        for tests in all {
            let wrong = format!("tests {subject} with {} for {right}", tests.text);
            let right = match (written.conditions.is_empty(), tests.conditions.is_empty()) {
                (true, _) => format!("takes any {subject}"),
                (_, true) => format!("needs {subject} {right}"),
                _ => format!("tells {subject} {right} from {}", tests.text),
            };
            self.add(Change::Cell { rule, column, tests }, &wrong, &right);
        }
    }

    fn priorities(&mut self, table: &Table) {
        for (output, written) in table.outputs.iter().enumerate() {
            let Some(values) = written.values.first() else { continue };
            for at in 0..values.alternatives.len().saturating_sub(1) {
                let [high, low] = [at, at + 1].map(|at| edits::alternative(values, at).text);
                let (wrong, right) =
                    (format!("puts {low} before {high}"), format!("puts {high} before {low}"));
                self.add(Change::Priority { output, at }, &wrong, &right);
            }
        }
    }
}

/// What the faults of a column's cells are made from.
struct ColumnValues<'a> {
    step: Option<bigdecimal::BigDecimal>,
    /// The strings that it is known to take, if they are few.
    texts: IndexSet<&'a Datum>,
    /// The rules whose cell is no `-`.
    tested: Vec<usize>,
}

impl<'a> ColumnValues<'a> {
    fn new(definitions: &'a Definitions, table: &'a Table, column: usize) -> Self {
        let input = match table.columns[column].expr {
            Expr::Input(input) => Some(&definitions.inputs[input].domain),
            _ => None,
        };
        let allowed = input.into_iter().flat_map(|input| &input.allowed).flat_map(Tests::endpoints);
        let constants = table.endpoints(column).chain(allowed).filter_map(Expr::constant);
        let mut texts: IndexSet<_> =
            constants.filter(|value| value.kind() == Some(Kind::Text)).collect();
        if texts.len() > MAX_ADDED || table.columns[column].kind != Some(Kind::Text) {
            texts.clear();
        }
        let step = match input {
            Some(input) if input.whole => Some(1.into()),
            _ => table.index().columns[column].step.clone(),
        };
        let is_tested = |&rule: &usize| !table.rules[rule].cells[column].conditions.is_empty();
        Self { step, texts, tested: (0..table.rules.len()).filter(is_tested).collect() }
    }
}

/// Another rule's output, which the table is sure to allow, and the faults of an expression.
fn wrong_outputs(table: &Table, output: usize, written: &Expr) -> Vec<Edit> {
    let mut others = table.rules.iter().map(|rule| &rule.outputs[output]);
    let is_other =
        |other: &&Expr| *other != written && other.constant().and_then(Datum::kind).is_some();
    let other = others.find(is_other).map(|other| Edit { whole: other.clone(), path: Vec::new() });
    let all = other.into_iter().chain(edits::of_expression(written));
    all.take(if written.constant().is_some() { 1 } else { usize::MAX }).collect()
}
