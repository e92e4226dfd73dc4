//! The text models of NIST's ACTS.

use specwalk_core::names::fold;
use specwalk_core::{Diagnostic, Error, Result, Source};
use specwalk_covering::FREE;

use super::condition::{self, Dialect};
use super::hidden;
use crate::criteria;
use crate::expression::decimal;
use crate::model::{Case, Parts, Rule, Tree, title};
use crate::outline::{self, Kind, Node, Outline};
use crate::scan::{Span, noting};

const SECTIONS: [&str; 5] = ["System", "Parameter", "Relation", "Constraint", "Test Set"];

pub fn parse(source: &Source) -> Result<Tree> {
    let mut warnings = hidden::characters(Span::of(source));
    let mut tree = read(source, &mut warnings).map_err(|error| hidden::before(&warnings, error))?;
    tree.parts.warnings = warnings;
    Ok(tree)
}

fn read(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Tree> {
    let [system, parameters, relations, constraints, tests] = sections(source)?;
    let (mut nodes, mut errors) = (Vec::new(), Vec::new());
    for line in parameters {
        noting(parameter(line, &mut nodes), &mut errors);
    }
    warnings.extend(hidden::spaces(&nodes));
    errors.extend(outline::repeats(&nodes));
    Error::on_errors(errors)?;

    let outline = Outline::new(nodes, source.name())?;
    let name = system.into_iter().find_map(|mut line| line.eat("name:").then_some(line.text()));
    let parts = Parts {
        title: name.map_or_else(|| title(source.name()), str::to_owned),
        sources: vec![source.clone()],
        combine_faults: true,
        ..Parts::default()
    };
    Tree::new(outline, parts, |formulas, parts, errors| {
        for line in relations {
            let group = relation(line, formulas.outline).map_err(|e| e.or_at(Some(&line.place())));
            parts.groups.extend(noting(group, errors));
        }
        for line in constraints {
            // A label, as in `C1: …`, is no part of the expression.
            let label =
                line.split_once(':').filter(|(l, _)| l.text().chars().all(outline::is_wordy));
            let span = label.map_or(line, |(_, rest)| rest);
            let holds = noting(condition::constraint(formulas, span, Dialect::Acts, false), errors);
            parts.rules.extend(holds.map(|holds| Rule::new(holds, line.text(), line.place())));
        }
        parts.cases = noting(cases(&tests, formulas.outline), errors).unwrap_or_default();
    })
}

fn sections(source: &Source) -> Result<[Vec<Span<'_>>; 5]> {
    let mut sections: [Vec<Span>; 5] = Default::default();
    let mut current = None;
    for line in Span::of(source).lines().into_iter().map(Span::trim) {
        if line.is_empty() || line.sees("--") {
            continue;
        }
        let heading = line.text().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match (heading, current) {
            (Some(name), _) => {
                let folded = fold(name);
                let known =
                    SECTIONS.iter().position(|known| fold(known) == folded.trim_end_matches('s'));
                let unknown = || line.error("syntax", format!("unknown section `{name}`"));
                current = Some(known.ok_or_else(|| unknown().suggest(name, SECTIONS))?);
            }
            (None, Some(section)) => sections[section].push(line),
            (None, None) => return Err(line.expected("`[System]` or `[Parameter]`").into()),
        }
    }
    Ok(sections)
}

/// `name (type) : valid, [base choice], valid ; invalid, invalid`.
fn parameter(line: Span, nodes: &mut Vec<Node>) -> Result<()> {
    let malformed = || line.error("syntax", "expected `name (type) : value, value`");
    let (head, values) = line.split_once(':').ok_or_else(malformed)?;
    let (name, kind) = head.split_once('(').unwrap_or((head, head.part(0..0)));
    let kind = fold(kind.text().trim_end_matches(')'));
    if name.is_empty() || !["", "int", "enum", "bool", "boolean"].contains(&kind.as_str()) {
        return Err(malformed().help("the types are `int`, `enum` and `boolean`").into());
    }
    let parent = Some(nodes.len());
    nodes.push(Node::new(Kind::Classification, name.text(), name.place(), None));
    let (valid, invalid) = values.split_once(';').unwrap_or((values, values.part(0..0)));
    for (list, fault) in [(valid, false), (invalid, true)] {
        for value in list.split(',').into_iter().filter(|value| !value.is_empty()) {
            let within = |open, close| value.text().strip_prefix(open)?.strip_suffix(close);
            let name = within('[', ']').or_else(|| within('"', '"')).unwrap_or(value.text()).trim();
            if kind == "int" && !fault && decimal(name).is_none() {
                return Err(value.error("type", format!("`{name}` is not a number")).into());
            }
            nodes.push(Node { fault, ..Node::new(Kind::Class, name, value.place(), parent) });
        }
    }
    Ok(())
}

/// `R1 : (a, b, c, 3)`.
fn relation(line: Span, outline: &Outline) -> Result<specwalk_covering::Group> {
    let list = line.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
    let malformed = || Diagnostic::error("syntax", "expected `name : (a, b, c, strength)`");
    let mut names: Vec<&str> =
        list.ok_or_else(malformed)?.0.split(',').iter().map(|n| n.text()).collect();
    let strength = criteria::strength(names.pop().unwrap_or_default())?;
    criteria::group(outline, &names, strength)
}

/// A header and rows, with `*` for any value.
fn cases(lines: &[Span], outline: &Outline) -> Result<Vec<Case>> {
    let Some((header, rows)) = lines.split_first() else { return Ok(Vec::new()) };
    let column = |name: Span| {
        let found = outline.parameter_named(name.text());
        found.ok_or_else(|| outline.unknown_parameter(name.text()).at(name.place()).into())
    };
    let columns: Vec<u16> = header.split(',').into_iter().map(column).collect::<Result<_>>()?;
    let case = |(number, line): (usize, &Span)| {
        let cells = line.split(',');
        if cells.len() != columns.len() {
            return Err(line.error("syntax", format!("expected {} values", columns.len())).into());
        }
        let mut row = vec![FREE; outline.parameters.len()];
        for (cell, &parameter) in cells.iter().zip(&columns).filter(|(c, _)| c.text() != "*") {
            let unknown = || outline.unknown_value(parameter, cell.text()).at(cell.place());
            row[parameter as usize] =
                outline.value_named(parameter, cell.text()).ok_or_else(unknown)?;
        }
        Ok(Case { name: format!("given {number}"), row, place: line.place() })
    };
    (1..).zip(rows).map(case).collect()
}
