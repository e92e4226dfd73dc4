//! A table's defects: gaps, forbidden overlaps, rules that never win, and stray outputs.

use specwalk_core::names::{self, count};
use specwalk_core::{Diagnostic, Limit, Options, Place, Report, Severity, Values, Witness};
use specwalk_logic::rows::{self, Row};
use specwalk_logic::{Solver, Term};

use crate::criteria::{Goal, GoalKind};
use crate::expr::Expr;
use crate::interpreter::{self, Run, rules_text};
use crate::model::{Definitions, Policy, Table};
use crate::search::{Found, Part, Search};
use crate::seek::admission;
use crate::value::Scalar;

// How many of each are shown for one table: as many as a person would mend at one sitting.
const MAX_GAPS: usize = 10;
const MAX_OVERLAPS: usize = 100;
const MAX_ALLOWED_OVERLAPS: usize = 20;

pub fn check(
    definitions: &Definitions,
    invariants: &[(Place, String, Expr)],
    options: &Options,
) -> Report {
    let claims: Vec<Expr> = invariants.iter().map(|(.., claim)| claim.clone()).collect();
    let mut search = Search::new(definitions, &claims, options);
    let mut report = Report { diagnostics: definitions.warnings.clone(), ..Report::default() };
    let mut allowed = Vec::new();
    for (decision, table) in definitions.tables() {
        let total = Some(definitions.decisions.len() as u64);
        options.monitor.progress("decisions", decision as u64, total);
        let admitted = match table.enforces_values {
            true => admission(table, &search.encoding.tables[&decision].admits),
            false => Vec::new(),
        };
        let mut checker =
            Checker { search: &mut search, report: &mut report, decision, table, admitted };
        if matches!(table.policy, Policy::Unique | Policy::Any) {
            checker.clashes();
        }
        if table.policy != Policy::Unique {
            allowed.extend(checker.allowed_overlaps());
        }
        checker.gaps();
        (0..table.rules.len()).for_each(|rule| checker.rule(rule));
    }
    for (place, text, claim) in invariants {
        let holds = search.encoding.truth(claim).holds;
        let fails = Part { term: search.encoding.terms.not(holds), text: String::new() };
        let found = match search.find(&[fails], &|run| claim.eval(run).truth() != Some(true)) {
            Found::Impossible(_) => {
                Diagnostic::note("invariant", format!("`{text}` holds for every input"))
            }
            Found::Unknown(limit) => {
                undecided("invariant", &format!("`{text}` always holds"), &limit)
            }
            Found::Inputs(inputs) => {
                let run = Run::new(definitions, inputs);
                let mut values = definitions.witness(None, &run.inputs);
                values.extend(definitions.outcome(&run).values);
                Diagnostic::error("invariant", format!("`{text}` does not always hold"))
                    .witness(Witness { values, ..Witness::default() })
            }
        };
        report.diagnostics.push(found.at(place.clone()));
    }
    if !allowed.is_empty() {
        let title = "Overlaps that the hit policy allows";
        report.tables.push(specwalk_core::Table::new(
            title,
            &["decision", "rules", "input"],
            allowed,
        ));
    }
    report.stats = stats(definitions);
    report.notes.extend(notes(definitions, true));
    report
}

pub fn stats(definitions: &Definitions) -> Values {
    specwalk_core::stats([
        ("decisions", definitions.decisions.len()),
        ("tables", definitions.tables().count()),
        ("rules", definitions.tables().map(|(_, table)| table.rules.len()).sum()),
        ("inputs", definitions.inputs.len()),
    ])
}

/// `proves` says whether the report holds anything that rests on a proof.
pub fn notes(definitions: &Definitions, proves: bool) -> Vec<String> {
    let inferred = definitions.inputs.iter().filter(|(_, input)| !input.declared);
    let inferred: Vec<String> =
        inferred.map(|(name, input)| format!("`{name}` ({})", input.type_name())).collect();
    let notes = [
        (!inferred.is_empty())
            .then(|| format!("inputs typed by their use: {}", inferred.join(", "))),
        proves.then(|| {
            "an input is taken never to be null, unless the model compares it with `null`"
                .to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}

fn undecided(code: &str, question: &str, limit: &Limit) -> Diagnostic {
    Diagnostic::undecided(code, format!("cannot tell whether {question}")).help(limit.to_string())
}

struct Checker<'c, 'a> {
    search: &'c mut Search<'a>,
    report: &'c mut Report,
    decision: usize,
    table: &'a Table,
    admitted: Vec<Part>,
}

impl Checker<'_, '_> {
    fn clashes(&mut self) {
        let (table, name, any) = (self.table, self.name(), self.table.policy == Policy::Any);
        let pairs = self.pairs(any, MAX_OVERLAPS);
        if pairs.len() == MAX_OVERLAPS {
            let message = format!("`{name}` may have more overlaps than the first {MAX_OVERLAPS}");
            self.tell(Diagnostic::undecided("overlap", message), self.place());
        }
        for (a, b) in pairs {
            let rules = format!("{} of `{name}`", rules_text(&[a, b]));
            let found = match self.overlap(a, b, any.then_some(false)) {
                Found::Impossible(_) => continue,
                Found::Unknown(limit) => undecided("overlap", &format!("{rules} overlap"), &limit),
                Found::Inputs(inputs) => {
                    let how = if any { " with different outputs" } else { "" };
                    let message = format!("{rules} overlap{how}, which {} forbids", table.policy);
                    Diagnostic::error("overlap", message).witness(self.witness(&inputs))
                }
            };
            let other = table.rules[a].place.clone();
            self.tell(found.related(other, rules_text(&[a])), table.rules[b].place.clone());
        }
    }

    fn allowed_overlaps(&mut self) -> Vec<specwalk_core::Row> {
        let mut pairs = self.pairs(false, MAX_ALLOWED_OVERLAPS + 1);
        if pairs.len() > MAX_ALLOWED_OVERLAPS {
            pairs.pop();
            let shown = count(MAX_ALLOWED_OVERLAPS, "allowed overlap");
            let note = format!("only the first {shown} of `{}` are listed", self.name());
            self.report.notes.push(note);
        }
        let row = |(a, b): (usize, usize)| {
            let same = (self.table.policy == Policy::Any).then_some(true);
            let Found::Inputs(inputs) = self.overlap(a, b, same) else { return None };
            let input = self.search.definitions.describe(self.decision, &inputs);
            Some(vec![self.name(), format!("{}-{}", a + 1, b + 1), input].into())
        };
        pairs.into_iter().filter_map(row).collect()
    }

    /// The pairs of rules that may overlap. `differing` leaves out those that write the same outputs.
    fn pairs(&mut self, differing: bool, most: usize) -> Vec<(usize, usize)> {
        let encoding = &mut self.search.encoding;
        let rows: Vec<Row> = (encoding.tables[&self.decision].rules.iter())
            .map(|rule| {
                let outputs = if differing { rule.outputs.iter() } else { [].iter() };
                Row {
                    guard: rule.guard,
                    results: outputs.map(|output| encoding.terms.constant(output.id)).collect(),
                }
            })
            .collect();
        let admitted = self.admitted.iter().map(|part| part.term);
        let givens = self.search.givens(rows.iter().map(|row| row.guard).chain(admitted.clone()));
        let mut solver = Solver::new(self.search.options);
        givens.into_iter().chain(admitted).for_each(|term| solver.assert(term));
        // The queries' terms are many, and nothing else needs them.
        let mut terms = self.search.encoding.terms.clone();
        let overlaps = rows::overlaps(&mut terms, &mut solver, &[], &rows, most);
        overlaps.iter().map(|overlap| overlap.rows).collect()
    }

    /// Inputs for which both rules match and, if `same` says so, their outputs agree or differ.
    fn overlap(&mut self, a: usize, b: usize, same: Option<bool>) -> Found {
        let encoding = &mut self.search.encoding;
        let rules = &encoding.tables[&self.decision].rules;
        let mut terms = vec![rules[a].guard, rules[b].guard];
        if let Some(same) = same {
            let agree = encoding.same(&rules[a].outputs.clone(), &rules[b].outputs.clone());
            terms.push(encoding.terms.literal(agree, same));
        }
        self.find(&terms, &|run| {
            let outputs = |rule: usize| interpreter::values(&self.table.rules[rule].outputs, run);
            [a, b].iter().all(|rule| run.decisions[self.decision].matched.contains(rule))
                && same.is_none_or(|same| same == (outputs(a) == outputs(b)))
        })
    }

    fn gaps(&mut self) {
        let (table, name) = (self.table, self.name());
        let (severity, effect) = match table.default {
            Some(_) => (Severity::Note, "its default applies"),
            None if table.policy.is_single_hit() => (Severity::Error, "it gives null"),
            None => (Severity::Warning, "it collects nothing"),
        };
        let encoding = &mut self.search.encoding;
        let guards = encoding.tables[&self.decision].rules.iter().map(|rule| rule.guard);
        let gap = rows::gap(&mut encoding.terms, guards);
        // A table need not decide values that it does not list, even if it would take them.
        let listed = encoding.tables[&self.decision].admits.iter().copied();
        let mut terms = vec![encoding.terms.and(listed.chain([gap]))];
        for _ in 0..if severity == Severity::Error { MAX_GAPS } else { 1 } {
            let unmatched = |run: &Run| {
                let evaluation = &run.decisions[self.decision];
                let mut columns = table.columns.iter().zip(&evaluation.columns);
                columns.all(|(column, value)| column.values.passes(value, run))
                    && evaluation.matched.is_empty()
            };
            let inputs = match self.find(&terms, &unmatched) {
                Found::Inputs(inputs) => inputs,
                Found::Unknown(limit) if terms.len() == 1 && severity == Severity::Error => {
                    let found = undecided("gap", &format!("`{name}` has a gap"), &limit);
                    return self.tell(found, self.place());
                }
                _ => return,
            };
            let message = format!("no rule of `{name}` matches this input, so {effect}");
            let found = Diagnostic::new(severity, "gap", message);
            let witness = self.witness(&inputs);
            let mut shown = self.report.diagnostics.iter().rev().take(terms.len() - 1);
            if shown.any(|earlier| {
                earlier.witness.as_ref().is_some_and(|other| other.values == witness.values)
            }) {
                return;
            }
            self.tell(found.witness(witness), self.place());
            terms.push(self.elsewhere(inputs));
        }
    }

    /// Holds outside the gap around `inputs`, which is where each rule fails as it does there.
    fn elsewhere(&mut self, inputs: Vec<Scalar>) -> Term {
        let run = Run::new(self.search.definitions, inputs);
        let columns = &run.decisions[self.decision].columns;
        let encoding = &mut self.search.encoding;
        let subjects = encoding.tables[&self.decision].columns.clone();
        let mut changes = Vec::new();
        for rule in &self.table.rules {
            let mut cells = rule.cells.iter().zip(columns).zip(&subjects);
            let Some(((cell, value), &subject)) =
                cells.find(|((cell, value), _)| !cell.passes(value, &run))
            else {
                continue;
            };
            for condition in &cell.conditions {
                let truth = encoding.condition(condition, subject);
                match (condition.eval(value, &run), cell.negated) {
                    (Some(false) | None, false) => changes.push(truth.holds),
                    (Some(true) | None, true) => changes.push(truth.fails),
                    _ => {}
                }
            }
        }
        encoding.terms.or(changes)
    }

    fn rule(&mut self, rule: usize) {
        let subject = format!("rule {} of `{}`", rule + 1, self.name());
        for found in [self.dead(rule, &subject), self.stray(rule, &subject)].into_iter().flatten() {
            self.tell(found, self.table.rules[rule].place.clone());
        }
    }

    fn dead(&mut self, rule: usize, subject: &str) -> Option<Diagnostic> {
        let (decision, policy) = (self.decision, self.table.policy);
        let inputs = match self.search.seek_unmoved(&Goal { decision, rule, kind: GoalKind::Match })
        {
            Found::Inputs(inputs) => inputs,
            Found::Unknown(limit) => {
                return Some(undecided("never-matches", &format!("{subject} can match"), &limit));
            }
            Found::Impossible(reason) => {
                let message = format!("{subject} can never match");
                return Some(Diagnostic::error("never-matches", message).help(reason));
            }
        };
        let run = Run::new(self.search.definitions, inputs);
        let winners = &run.decisions[decision].winners;
        if winners.contains(&rule) {
            return None;
        }
        match self.search.seek_unmoved(&Goal { decision, rule, kind: GoalKind::Win }) {
            Found::Inputs(_) => None,
            Found::Unknown(limit) => {
                Some(undecided("never-wins", &format!("{subject} can win"), &limit))
            }
            Found::Impossible(_) => {
                let severity =
                    if policy.is_single_hit() { Severity::Error } else { Severity::Warning };
                let message = format!("{subject} can never win under {policy}");
                let mut found = Diagnostic::new(severity, "never-wins", message);
                if let Some(&winner) = winners.first() {
                    let place = self.table.rules[winner].place.clone();
                    found = found.related(place, format!("here rule {} wins", winner + 1));
                }
                Some(found.witness(self.witness(&run.inputs)))
            }
        }
    }

    fn stray(&self, rule: usize, subject: &str) -> Option<Diagnostic> {
        let encoded = &self.search.encoding.tables[&self.decision].rules[rule];
        if encoded.stray == Term::FALSE {
            return None;
        }
        let stray = |run: &Run| {
            let hit = interpreter::values(&self.table.rules[rule].outputs, run);
            let matches = run.decisions[self.decision].matched.contains(&rule);
            if matches { interpreter::stray(self.table, &hit, run).cloned() } else { None }
        };
        match self.find(&[encoded.guard, encoded.stray], &|run| stray(run).is_some()) {
            Found::Impossible(_) => None,
            Found::Unknown(limit) => {
                let question = format!("{subject} keeps to its output values");
                Some(undecided("output-value", &question, &limit))
            }
            Found::Inputs(inputs) => {
                let witness = self.witness(&inputs);
                let value = stray(&Run::new(self.search.definitions, inputs))?;
                let listed = self
                    .table
                    .outputs
                    .iter()
                    .flat_map(|output| &output.values)
                    .map(|tests| &tests.text);
                let message =
                    format!("{subject} gives {value}, which is not among the output values");
                let help = format!("they are {}", names::list(listed, "and"));
                Some(Diagnostic::error("output-value", message).witness(witness).help(help))
            }
        }
    }

    fn find(&self, terms: &[Term], confirm: &dyn Fn(&Run) -> bool) -> Found {
        let parts = terms.iter().map(|&term| Part { term, text: String::new() });
        self.search.find(&parts.chain(self.admitted.clone()).collect::<Vec<_>>(), confirm)
    }

    fn tell(&mut self, finding: Diagnostic, place: Place) {
        self.report.diagnostics.push(finding.at(place));
    }

    fn witness(&self, inputs: &[Scalar]) -> Witness {
        let values = self.search.definitions.witness(Some(self.decision), inputs);
        Witness { values, ..Witness::default() }
    }

    fn name(&self) -> String {
        self.search.definitions.decisions[self.decision].name.clone()
    }

    fn place(&self) -> Place {
        self.search.definitions.decisions[self.decision].place.clone()
    }
}
