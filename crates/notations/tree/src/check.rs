//! A model's defects: contradictions, dead values, impossible cases and bindings that clash.

mod conflicts;
mod project;

use std::collections::HashMap;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Options, Report, Result, Source, Values};
use specwalk_covering::{Answer, Oracle, Pick, Row};
use specwalk_logic::Term;

use crate::completer::Completer;
use crate::inputs::Numbers;
use crate::interpreter::{Interpreter, Judgement};
use crate::lane::Lane;
use crate::model::{Case, Tree};
use crate::scan::Span;
use crate::seek::Seeker;
use crate::suite::bound;
use crate::syntax::condition::{self, Dialect};

use conflicts::{Binding, conflicts};

pub fn check(tree: &Tree, invariants: &[Source], options: &Options) -> Result<Report> {
    let mut seeker = Seeker::new(tree, options);
    let read = |source| condition::read(&mut seeker.formulas, Span::of(source), Dialect::Tree);
    let truths: Vec<_> = invariants.iter().map(read).collect::<Result<_>>()?;
    let mut found = tree.parts.warnings.clone();
    let blockers = blockers(tree, options);
    let has_tests = blockers.iter().all(|finding| finding.code != CONTRADICTION);
    found.extend(blockers);
    if has_tests {
        found.extend(dead_values(&mut seeker, options));
        usable_cases(tree, &mut found, options);
        found.extend(idle_expectations(&mut seeker));
    }
    for (source, truth) in invariants.iter().zip(truths) {
        let span = Span::of(source).trim();
        let finding = span.error("invariant", format!("a test breaks `{}`", span.text()));
        found.extend(seeker.show(seeker.formulas.term(truth, false), finding));
    }
    Ok(Report { diagnostics: found, stats: stats(tree), ..Report::default() })
}

pub fn stats(tree: &Tree) -> Values {
    let (outline, parts) = (&tree.outline, &tree.parts);
    specwalk_core::stats([
        ("parameters", outline.parameters.len()),
        ("values", outline.classes().count()),
        ("faults", outline.classes().filter(|(_, class)| class.fault).count()),
        ("constraints", parts.rules.iter().filter(|rule| !rule.structural).count()),
        ("cases", parts.cases.len()),
    ])
}

const CONTRADICTION: &str = "contradiction";

/// The defects that make any suite unfit for use.
pub fn blockers(tree: &Tree, options: &Options) -> Vec<Diagnostic> {
    if let Some(contradiction) = contradiction(tree, options) {
        return vec![contradiction];
    }
    let outline = &tree.outline;
    if tree.parts.project.is_none() && outline.nodes.iter().all(|node| node.data.is_empty()) {
        return Vec::new();
    }
    let mut seeker = Seeker::new(tree, options);
    let bindings = outline.classes().flat_map(|(pick, class)| {
        bound(outline, class.node).into_iter().map(move |(key, value)| Binding {
            pick,
            name: format!("`{key}`"),
            thing: value.to_string(),
            place: outline.nodes[class.node].place.clone(),
        })
    });
    // A classification under a class may override that class's data.
    let is_above =
        |a: u16, b: u16| outline.conditions(outline.parameter(b).under).any(|c| c.0 == a);
    let mut found = conflicts(&mut seeker, &bindings.collect::<Vec<_>>(), is_above);
    found.extend(tree.parts.project.iter().flat_map(|project| project.check(&mut seeker)));
    found
}

pub fn contradiction(tree: &Tree, options: &Options) -> Option<Diagnostic> {
    let mut valid = Completer::new(tree, Vec::new(), options);
    match valid.feasible(&[], &Numbers::new()) {
        Ok(true) => None,
        Ok(false) => {
            let blame = valid.blame(&[], &Numbers::new());
            let message = format!("no test is possible: all are {}", tree.reason(&blame, false));
            let place = blame.constraints.last().map(|&rule| tree.parts.rules[rule].place.clone());
            Some(Diagnostic::error(CONTRADICTION, message).at(place))
        }
        Err(limit) => {
            let message = format!("it is not known whether any test is possible: {limit}");
            Some(Diagnostic::undecided(CONTRADICTION, message))
        }
    }
}

/// The values that no test can have, or that only a test with a fault can.
fn dead_values(seeker: &mut Seeker, options: &Options) -> Vec<Diagnostic> {
    let (tree, outline) = (seeker.tree, &seeker.tree.outline);
    let (mut valid, any) = (Completer::new(tree, Vec::new(), options), Numbers::new());
    let mut lenient = Oracle::new(&tree.space, |_| true, options);
    let mut dead: Vec<(Pick, Diagnostic)> = Vec::new();
    for (pick, class) in outline.classes() {
        let is_said = |above: Pick| dead.iter().any(|(other, _)| *other == above);
        if valid.ask_oracle(&[pick], &any) == Answer::Yes
            || outline.conditions(Some(pick)).skip(1).any(is_said)
        {
            continue;
        }
        let (shown, goal) =
            (outline.show([pick]), seeker.formulas.such(pick.0, |v| v == usize::from(pick.1)));
        let has_fault = outline.conditions(Some(pick)).any(|pick| outline.is_fault(pick));
        // Far quicker than the solver, and enough for nearly every fault.
        let alone = |row: Row| Lane::of(outline, &row).is_some();
        if has_fault && lenient.complete(&[pick]).is_some_and(alone) {
            continue;
        }
        let finding = match seeker.find(goal) {
            Ok(None) => Diagnostic::warning(
                "dead-value",
                format!("no test can have `{shown}`: {}", seeker.why_not(goal)),
            ),
            Ok(Some(_)) if has_fault || outline.parameter(pick.0).result => continue,
            Ok(Some(_)) if valid.feasible(&[pick], &any) != Ok(false) => continue,
            Ok(Some(_)) => {
                let why = valid.reason(&[pick], &any);
                Diagnostic::warning("only-with-fault", format!("`{shown}` is {why}"))
            }
            Err(limit) => Diagnostic::undecided(
                "dead-value",
                format!("it is not known whether a test can have `{shown}`: {limit}"),
            ),
        };
        dead.push((pick, finding.at(outline.nodes[class.node].place.clone())));
    }
    dead.into_iter().map(|(_, finding)| finding).collect()
}

/// The hand-picked cases that a suite can hold. Each of the others is a finding.
pub fn usable_cases<'a>(
    tree: &'a Tree,
    found: &mut Vec<Diagnostic>,
    options: &Options,
) -> Vec<&'a Case> {
    let (outline, mut interpreter) = (&tree.outline, Interpreter::new(tree, options));
    let is_usable = |Case { name, inputs, place }: &&Case| {
        let row = &inputs.row;
        let finding = match interpreter.judge(inputs) {
            Judgement::Allowed if Lane::of(outline, row).is_some() => return true,
            Judgement::Allowed => {
                let faults = outline.show(outline.faults(row));
                let message = format!("case `{name}` has several faults: {faults}");
                Diagnostic::error("several-faults", message)
                    .help("give each fault a case of its own")
            }
            Judgement::Forbidden(why) => {
                Diagnostic::error("forbidden-case", format!("case `{name}` is {why}"))
            }
            Judgement::Unknown(limit) => Diagnostic::undecided(
                "forbidden-case",
                format!("it is not known whether case `{name}` is possible: {limit}"),
            ),
        };
        found.push(finding.at(place.clone()));
        false
    };
    tree.parts.cases.iter().filter(is_usable).collect()
}

fn idle_expectations(seeker: &mut Seeker) -> Vec<Diagnostic> {
    let mut earlier: IndexMap<&str, Term> = IndexMap::new();
    // Many lines have one condition, such as `if fault`.
    let (mut found, mut is_idle) = (Vec::new(), HashMap::new());
    for expectation in &seeker.tree.parts.expectations {
        let before = earlier.entry(&expectation.name).or_insert(Term::FALSE);
        let fits = seeker.formulas.term(expectation.condition, true);
        let terms = &mut seeker.formulas.terms;
        let open = terms.not(*before);
        let decides = terms.and([open, fits]);
        *before = terms.or([*before, fits]);
        if *is_idle.entry(decides).or_insert_with(|| seeker.find(decides) == Ok(None)) {
            let message = format!("this line never decides `{}`", expectation.name);
            let help = "the first line that fits a test decides, so put the general one last";
            let warning = Diagnostic::warning("dead-expectation", message).help(help);
            found.push(warning.at(expectation.place.clone()));
        }
    }
    found
}
