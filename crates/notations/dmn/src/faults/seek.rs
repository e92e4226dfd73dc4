//! Inputs that show a fault, or a proof that none do.
//!
//! The first question is only whether the changed part can differ, which costs the same in a table
//! of any size and settles most faults. The rest are asked of the whole decision and its mutant.

use specwalk_core::{Options, Result};
use specwalk_coverage::faults::{FaultId, Hunt, Seeker, Sought};
use specwalk_logic::Term;

use super::edits::{self, Edit};
use super::kinds::{Change, Mutant};
use super::mutants::FaultyDecisions;
use super::slice::sliced;
use crate::encode::Encoding;
use crate::expr::Expr;
use crate::interpreter::Run;
use crate::model::{Definitions, Logic, Table};
use crate::search::{Found, Part, Search};

pub struct FaultSeeker<'a> {
    pub faulty: &'a FaultyDecisions<'a>,
    pub options: &'a Options,
}

impl<'a> Seeker<FaultyDecisions<'a>> for FaultSeeker<'a> {
    fn seek(&self, hunt: &mut Hunt<FaultyDecisions<'a>>) -> Result<()> {
        let mut search = Search::new(self.faulty.definitions, &[], self.options);
        // These queries leave out what the interpreter goes on to check.
        search.encoding.is_exact = false;
        let plain = search.encoding.clone();
        let (open, monitor) = (hunt.open(), &self.options.monitor);
        for (done, &fault) in (0..).zip(&open) {
            monitor.progress("faults", done, Some(open.len() as u64));
            if monitor.stopped().is_none() && hunt.is_open(fault) {
                hunt.settle(fault, self.seek_one(&mut search, fault))?;
            }
            // Each query pays for all the terms, and a mutant's are of no use to the next.
            if search.encoding.terms.size() > plain.terms.size() * 5 / 4 {
                search.encoding = plain.clone();
            }
        }
        Ok(())
    }
}

impl<'a> FaultSeeker<'a> {
    fn seek_one(&self, search: &mut Search, fault: FaultId) -> Sought<FaultyDecisions<'a>> {
        let (definitions, mutant) = (self.faulty.definitions, &self.faulty.mutants[fault]);
        let shows = |run: &Run| self.faulty.shows(fault, run);
        let term = infection(definitions, mutant, &mut search.encoding);
        let mut parts = vec![Part { term, text: "the fault comes into play".to_owned() }];
        match search.attempt(&parts, &search.baseline, &shows) {
            Some(run) if run.faults() == 0 => return Sought::Found(FaultyDecisions::trial(run)),
            None if search.is_refuted(&parts) => return Sought::NoFault,
            _ => crate::reached("whole mutant"),
        }
        let term = propagation(definitions, mutant, &mut search.encoding);
        parts.push(Part { term, text: "the result differs".to_owned() });
        match search.find(&parts, &shows) {
            Found::Inputs(inputs) => {
                Sought::Found(FaultyDecisions::trial(Run::new(definitions, inputs)))
            }
            Found::Unknown(limit) => Sought::OutOfBudget(limit),
            Found::Impossible(_) => {
                let name = &definitions.decisions[mutant.decision].name;
                Sought::Impossible { reason: format!("`{name}` gives the same for every input") }
            }
        }
    }
}

/// Holds wherever the changed part makes a difference to what holds it.
fn infection(definitions: &Definitions, mutant: &Mutant, encoding: &mut Encoding) -> Term {
    let table = match (&definitions.decisions[mutant.decision].logic, &mutant.change) {
        (Logic::Table(table), _) => table,
        (Logic::Literal { expr, .. }, Change::Literal(edit)) => {
            return differs(expr, edit, encoding);
        }
        (Logic::Literal { .. }, _) => return Term::TRUE,
    };
    let rules = &encoding.tables[&mutant.decision].rules;
    let all = match &mutant.change {
        Change::Never { rule } => vec![rules[*rule].guard],
        Change::Cell { rule, column, tests } => {
            let mut cells = rules[*rule].cells.clone();
            let subject = encoding.tables[&mutant.decision].columns[*column];
            let changed = encoding.tests(tests, subject).holds;
            cells[*column] = encoding.terms.ne(cells[*column], changed);
            cells
        }
        Change::Output { rule, output, edit } => {
            vec![rules[*rule].guard, differs(&table.rules[*rule].outputs[*output], edit, encoding)]
        }
        Change::Order { rule, earlier } => {
            let [a, b] = [*rule, *earlier].map(|at| rules[at].clone());
            vec![a.guard, b.guard, encoding.differ(&a.outputs, &b.outputs)]
        }
        Change::Priority { output, at } => {
            [*at, at + 1].map(|at| is_given(table, mutant.decision, *output, at, encoding)).into()
        }
        Change::Column { column, edit } => {
            vec![differs(&table.columns[*column].expr, edit, encoding)]
        }
        Change::Default { output, edit } => {
            let guards: Vec<Term> = rules.iter().map(|rule| rule.guard).collect();
            let mut all: Vec<Term> =
                guards.into_iter().map(|guard| encoding.terms.not(guard)).collect();
            all.extend(
                table.default.iter().map(|default| differs(&default[*output], edit, encoding)),
            );
            all
        }
        Change::Literal(_) => Vec::new(),
    };
    encoding.terms.and(all)
}

/// Every part that holds the change must differ. The inner ones are often the easier to refute.
fn differs(written: &Expr, edit: &Edit, encoding: &mut Encoding) -> Term {
    let differ = |pair: [&Expr; 2]| {
        let [a, b] = pair.map(|part| encoding.symbol(part));
        encoding.differ(&[a], &[b])
    };
    let each: Vec<Term> = edit.parts(written).into_iter().map(differ).collect();
    encoding.terms.and(each)
}

/// Where a rule matches that gives the output's value at `at`.
fn is_given(
    table: &Table,
    decision: usize,
    output: usize,
    at: usize,
    encoding: &mut Encoding,
) -> Term {
    let value = edits::alternative(&table.outputs[output].values[0], at);
    let mut each = Vec::new();
    for rule in encoding.tables[&decision].rules.clone() {
        let gives = encoding.tests(&value, rule.outputs[output]).holds;
        each.push(encoding.terms.and([rule.guard, gives]));
    }
    encoding.terms.or(each)
}

/// Holds wherever an infection changes the decision's result.
fn propagation(definitions: &Definitions, mutant: &Mutant, encoding: &mut Encoding) -> Term {
    let (index, decision) = (mutant.decision, &definitions.decisions[mutant.decision]);
    let own = encoding.tables.remove(&index);
    let [(results, fault, rules), (faulty_results, faulty_fault, faulty_rules)] =
        sliced(&decision.logic, &mutant.change).map(|logic| {
            let (results, fault) = encoding.decision(index, decision, &logic);
            (results, fault, encoding.tables.remove(&index).map_or(Vec::new(), |table| table.rules))
        });
    encoding.tables.extend(own.map(|table| (index, table)));
    let Some(table) = decision.table().filter(|table| table.policy.gives_list()) else {
        return encoding.differ(&results, &faulty_results);
    };

    // A list has no terms. It changes with its hits, unless the decision fails either way.
    let both_fail = encoding.terms.and([fault, faulty_fault]);
    let mut all = vec![encoding.terms.not(both_fail)];
    let mut changes = vec![encoding.terms.ne(fault, faulty_fault)];
    match (&mutant.change, &table.default) {
        (Change::Column { .. }, _) => {
            let pairs = rules.iter().zip(&faulty_rules);
            changes.extend(pairs.map(|(a, b)| encoding.terms.ne(a.guard, b.guard)));
            all.push(encoding.terms.or(changes));
        }
        (Change::Priority { .. }, _) => {
            if let Logic::Table(changed) = &mutant.change.applied(&decision.logic) {
                all.push(encoding.reorders([table, changed], &rules));
            }
        }
        // A lone hit may be what the default is.
        (Change::Cell { rule, .. } | Change::Never { rule }, Some(default))
            if table.listed_default =>
        {
            let outputs = encoding.tables[&index].rules[*rule].outputs.clone();
            let default: Vec<_> = default.iter().map(|entry| encoding.symbol(entry)).collect();
            changes.push(encoding.differ(&outputs, &default));
            let any_hit = [rules, faulty_rules]
                .map(|rules| encoding.terms.or(rules.iter().map(|rule| rule.guard)));
            changes.push(encoding.terms.and(any_hit));
            all.push(encoding.terms.or(changes));
        }
        _ => {}
    }
    encoding.terms.and(all)
}
