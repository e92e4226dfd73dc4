//! `check` and `path`: the model's defects, and walks to places of the user's choosing.

use specwalk_core::{
    Diagnostic, Machine, Options, Report, Result, Severity, Source, Test, names, stats,
};
use specwalk_coverage::Path;
use specwalk_search::guarded::Move;
use specwalk_transitions::{check_invariant, check_reached};

use crate::criteria::Catalogue;
use crate::interpreter::Walk;
use crate::model::Graph;
use crate::offline;
use crate::script::{self, Expr, Names, Role, Script};
use crate::seek::{Analysis, Questions};
use crate::syntax::Text;

/// In a goal or an invariant, a name is a variable of any model, or a vertex.
struct Everything<'a>(&'a Graph);

impl Names for Everything<'_> {
    fn resolve(&mut self, name: &str, written: &Text) -> Result<Option<Expr>> {
        let Graph { variables, elements, .. } = self.0;
        let exact = variables.iter().position(|variable| variable.name == name);
        let loose: Vec<usize> =
            (0..variables.len()).filter(|&index| variables[index].bare == name).collect();
        let mut vertices = self.0.named(name);
        vertices.retain(|&element| !elements[element].is_edge());
        let error = match (exact, &loose[..]) {
            (Some(variable), _) | (None, &[variable]) => return Ok(Some(Expr::Variable(variable))),
            (None, []) if !vertices.is_empty() => return Ok(Some(Expr::At(vertices))),
            (None, []) => {
                let known = variables.iter().map(|variable| &variable.bare);
                let known = known.chain(elements.iter().map(|element| &element.name));
                Diagnostic::error("unknown-name", format!("`{name}` is no variable or vertex"))
                    .suggest(name, known.filter(|other| *other != name))
            }
            _ => {
                let meant = names::list(loose.iter().map(|&index| &variables[index].name), "or");
                let message = format!("several models have a `{name}`");
                Diagnostic::error("ambiguous", message).help(format!("write {meant}"))
            }
        };
        Err(error.at(written.place()).into())
    }
}

fn condition(graph: &Graph, source: &Source) -> Result<Script> {
    let text = Text::new(source.text(), source, 0..source.text().len());
    let script = script::parse(&text, Role::Condition, &mut Everything(graph))?;
    let mut read = script.expr.uses().read.into_iter().map(|variable| &graph.variables[variable]);
    let Some(set) = read.find(|variable| !variable.test_values.is_empty()) else {
        return Ok(script);
    };
    let message =
        format!("the test can set `{}` at any time, so this cannot depend on it", set.name);
    Err(Diagnostic::error("unsupported", message).at(text.place()).into())
}

pub(crate) fn check(graph: &Graph, asked: &[Source], options: &Options) -> Result<Report> {
    let invariants =
        asked.iter().map(|source| condition(graph, source)).collect::<Result<Vec<_>>>()?;
    let catalogue = Catalogue::new(graph, false)?;
    let questions = Questions { conditions: &invariants, ..Questions::default() };
    let mut analysis = Analysis::new(&catalogue, Walk::new(graph), &questions, options)?;
    let open: Vec<usize> = graph.open().collect();
    let counts = [
        ("models", graph.models.len()),
        ("vertices", graph.vertices().count()),
        ("edges", graph.edges().count()),
        ("guards", graph.elements.iter().filter(|element| element.guard.is_some()).count()),
        ("blocked", graph.elements.len() - open.len()),
        ("variables", graph.variables.len()),
        ("requirements", catalogue.tags.len()),
    ];
    let mut report = Report { stats: stats(counts), ..Report::default() };
    if let Some(mut finding) = graph.no_start() {
        // A model that others jump into is sound without a start of its own.
        if !graph.shared.is_empty() && asked.is_empty() {
            finding.severity = Severity::Warning;
        }
        report.diagnostics.push(finding);
        return Ok(report);
    }

    report.diagnostics.extend(analysis.faults()?);
    analysis.decide(&[&open[..], &analysis.questions].concat());
    let findings = open.into_iter().filter_map(|element| unreached(&mut analysis, element));
    report.diagnostics.extend(findings);
    for (goal, invariant) in analysis.questions.clone().into_iter().zip(&invariants) {
        let replay = |analysis: &Analysis, moves: &[Move]| {
            let (walk, witness) = analysis.witness(moves);
            let steps = names::count(witness.steps.len(), "step");
            let error =
                Diagnostic::error("invariant", format!("the invariant fails after {steps}"));
            (!walk.holds(invariant)).then(|| error.witness(witness))
        };
        let written = (invariant.text.value.trim(), invariant.text.place());
        check_invariant(&mut analysis, goal, written, &mut report, replay)?;
    }
    report.notes.extend(analysis.note());
    report.diagnostics.extend(dead_end(&mut analysis));
    for test in offline::predefined(graph) {
        let mut walk = Walk::new(graph);
        let mut findings = (0..test.steps.len())
            .map(|step| test.replay_step(step, &mut walk).map(|(_, found)| found));
        report.diagnostics.extend(findings.find_map(Result::transpose).transpose()?);
    }
    Ok(report)
}

/// An edge is not reported again if its source is.
fn unreached(analysis: &mut Analysis, element: usize) -> Option<Diagnostic> {
    let graph = analysis.catalogue.graph;
    let drawn = &graph.elements[element];
    let only_begins = drawn.entering.is_empty()
        && drawn.leaving.len() == 1
        && graph.starts.contains(&drawn.leaving[0]);
    if only_begins || drawn.source.is_some_and(|source| !analysis.engine.is_reached(source)) {
        return None;
    }
    let words = [drawn.label.as_str(), "cannot be reached", "walk"];
    Some(check_reached(analysis, element, "unreachable", words)?.at(drawn.place.clone()))
}

fn dead_end(analysis: &mut Analysis) -> Option<Diagnostic> {
    let moves = analysis.engine.dead_end(analysis.dead_end)?;
    let (walk, witness) = analysis.witness(&moves);
    let drawn = &walk.graph.elements[walk.at?];
    let (steps, label) = (names::count(witness.steps.len(), "step"), &drawn.label);
    let message =
        format!("there is a dead end: after {steps}, no edge can be taken from `{label}`");
    // The engine also stops where a number would leave the range that it follows.
    let is_stuck = walk.choices().iter().all(|choice| !choice.accepted);
    is_stuck
        .then(|| Diagnostic::warning("dead-end", message).at(drawn.place.clone()).witness(witness))
}

pub(crate) fn path(
    graph: &Graph,
    source: &Source,
    after: Option<&Test>,
    options: &Options,
) -> Result<Report> {
    graph.expect_start()?;
    let text = source.text().trim();
    let is_variable =
        graph.variables.iter().any(|variable| variable.name == text || variable.bare == text);
    let mut elements = if is_variable || text.is_empty() { Vec::new() } else { graph.named(text) };
    let conditions = if elements.is_empty() { vec![condition(graph, source)?] } else { Vec::new() };
    let mut start = Walk::new(graph);
    for step in after.iter().flat_map(|test| &test.steps) {
        start.step(&step.call())?;
    }
    elements.sort_by_key(|&element| !graph.is_open(element));

    let catalogue = Catalogue::new(graph, false)?;
    let questions = Questions { conditions: &conditions, sought: true, elements: &elements };
    let mut analysis = Analysis::new(&catalogue, start.clone(), &questions, options)?;
    let goal = analysis.questions[0];
    analysis.decide(&[goal]);
    let mut report = specwalk_transitions::path(&mut analysis, goal, text, |analysis, moves| {
        let found = analysis.visits(moves);
        let (end, _) = analysis.witness(moves);
        let test = Box::new(start.test(text.to_owned(), &found));
        let confirmed =
            test.steps.len() == found.len() && conditions.iter().all(|goal| end.holds(goal));
        // A walk to an edge goes on to the edge's vertex.
        match found.iter().position(|visit| elements.contains(&visit.element)) {
            Some(step) if confirmed => Path::Through { test, step },
            _ => Path::Found { test, confirmed },
        }
    })?;
    report.notes.extend(analysis.note());
    Ok(report)
}
