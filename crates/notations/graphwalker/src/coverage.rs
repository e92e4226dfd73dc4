//! `generate` and `cover`. Both give verdicts by replaying tests in the plain interpreter.

use specwalk_core::{Diagnostic, Options, Report, Result, Test, Verdict, name_tests, names};
use specwalk_search::guarded::Objective;
use specwalk_transitions::{Lowering, Reach};

use crate::analysis::{Analysis, Questions};
use crate::check::expect_start;
use crate::criteria::{Catalogue, EDGES, PAIRS};
use crate::graph::Graph;
use crate::postman;
use crate::walk::Walk;

struct Coverage<'a> {
    graph: &'a Graph,
    catalogue: &'a Catalogue<'a>,
    options: &'a Options,
    analysis: Analysis<'a>,
    /// The test and step that first met each target.
    met: Vec<Option<(usize, usize)>>,
    findings: Vec<Diagnostic>,
}

/// A longer walk is no help as a hint.
const MAX_HINT: usize = 12;
const POLISH_ROUNDS: usize = 300;

/// Measures `tests` and, if `extend`, adds tests for what they miss.
pub(crate) fn coverage(
    graph: &Graph,
    criteria: &[&str],
    mut tests: Vec<Test>,
    extend: bool,
    options: &Options,
) -> Result<Report> {
    expect_start(graph)?;
    let catalogue = Catalogue::new(graph, criteria.contains(&PAIRS))?;
    let mut analysis = Analysis::new(&catalogue, Walk::new(graph), &Questions::default(), options)?;
    let findings = analysis.faults()?;
    let met = vec![None; catalogue.targets.len()];
    let mut coverage = Coverage { graph, catalogue: &catalogue, options, analysis, met, findings };
    let wanted: Vec<usize> =
        criteria.iter().flat_map(|criterion| catalogue.of(criterion)).collect();

    let (kept, mut lower_bound) = (tests.len(), None);
    coverage.measure(&tests, 0)?;
    let open = coverage.open(&wanted);
    if extend {
        let (walks, bound) = coverage.generate(&open);
        lower_bound = Some(bound).filter(|_| kept == 0);
        let walk = |(own, number): (&Vec<usize>, usize)| {
            Walk::new(graph).test(format!("walk {number}"), own)
        };
        tests.extend(walks.iter().zip(kept + 1..).map(walk));
        name_tests(&mut tests);
        coverage.measure(&tests, kept)?;
    } else {
        coverage.analysis.decide(&open);
    }

    let longest = options.max_length.unwrap_or(usize::MAX);
    let too_long = tests[kept..].iter().filter(|test| test.steps.len() > longest).count();
    let mut report = Report::new(criteria, tests);
    report.summary.lower_bound = lower_bound;
    report.notes.extend((too_long > 0).then(|| {
        let (tests, steps) = (names::count(too_long, "test"), names::count(longest, "step"));
        format!(
            "{tests} could not be kept to {steps}: no shorter walk to their requirements was found"
        )
    }));
    for target in wanted {
        let verdict = match coverage.met[target] {
            Some((test, step)) => Verdict::covered(&report.tests[test].name, step),
            None => coverage.verdict(target, extend),
        };
        report.add(catalogue.requirement(target, verdict));
    }
    Ok(Report { diagnostics: coverage.findings, ..report })
}

impl Coverage<'_> {
    fn measure(&mut self, tests: &[Test], first: usize) -> Result<()> {
        for (index, test) in tests.iter().enumerate().skip(first) {
            let mut walk = match Walk::given(self.graph, &test.given) {
                Ok(walk) => walk,
                Err(error) => {
                    self.findings.extend(error.or_at(test.place.as_deref()).0);
                    continue;
                }
            };
            let mut earlier = None;
            for position in 0..test.steps.len() {
                let last = walk.at;
                let (outcome, finding) = test.replay_step(position, &mut walk)?;
                if let Some(finding) = finding {
                    self.findings.push(finding);
                    break;
                }
                let Some(element) = walk.at.filter(|_| outcome.accepted) else { continue };
                for target in self.catalogue.met_by(earlier, element) {
                    self.met[target].get_or_insert((index, position));
                }
                earlier = last;
            }
        }
        Ok(())
    }

    fn open(&self, wanted: &[usize]) -> Vec<usize> {
        let is_open =
            |&target: &usize| self.met[target].is_none() && !self.analysis.is_cut_off(target);
        wanted.iter().copied().filter(is_open).collect()
    }

    /// Walks that meet as many of `targets` as can be met, and a lower bound on their steps.
    ///
    /// They are as few as can be, since GraphWalker's harnesses play one walk and cannot reset.
    fn generate(&mut self, targets: &[usize]) -> (Vec<Vec<usize>>, usize) {
        let (graph, catalogue, analysis) = (self.graph, self.catalogue, &mut self.analysis);
        let mut targets = targets.to_vec();
        let mut usable: Vec<bool> =
            (0..graph.elements.len()).map(|own| graph.is_open(own)).collect();
        let longest = self.options.max_length.map(|steps| (steps / 2).max(1));
        let is_tour =
            targets.iter().any(|&target| [EDGES, PAIRS].contains(&catalogue.criterion(target)));
        let is_allowed = |walks: &[Vec<usize>]| {
            walks.iter().all(|elements| {
                let mut walk = Walk::new(graph);
                elements.iter().all(|&element| walk.visit(element).is_ok())
            })
        };
        let mut round = postman::round(catalogue, &targets, &usable, longest, self.options.seed);
        if !(is_tour && is_allowed(&round.walks)) {
            analysis.decide(&targets);
            let (asked, reach) = (targets.len(), |goal| analysis.engine.reach(goal));
            targets.retain(|&target| matches!(reach(target), Reach::Reached { .. }));
            if targets.len() < asked {
                graph
                    .edges()
                    .for_each(|edge| usable[edge] &= !matches!(reach(edge), Reach::Impossible));
                round = postman::round(catalogue, &targets, &usable, longest, self.options.seed);
            }
            if !(is_tour && is_allowed(&round.walks)) {
                analysis.engine.objective = Objective {
                    fewest_runs: true,
                    longest,
                    enough: round.hops * usize::from(is_tour),
                    rounds: POLISH_ROUNDS,
                };
                let suite = analysis.engine.suite(&targets, Vec::new());
                round.walks = suite.runs.iter().map(|run| analysis.elements(run)).collect();
            }
        }
        // A hop is two steps, unless it is a jump or a start at a vertex.
        let jumps = graph.vertices().any(|own| graph.peers(own).next().is_some());
        let is_short = |&start: &usize| !graph.elements[start].is_edge();
        let edges = targets.iter().filter(|&&target| catalogue.criterion(target) == EDGES).count();
        let bound = match jumps || graph.starts.iter().any(is_short) {
            true => round.least_hops.max(edges) + edges,
            false => 2 * round.least_hops.max(edges),
        };
        (round.walks, bound)
    }

    fn verdict(&mut self, target: usize, generated: bool) -> Verdict {
        // A generated suite misses what can be had only if the clock stopped it.
        let stopped = self.options.monitor.stopped().filter(|_| generated);
        match (self.analysis.reach(target), stopped) {
            (Reach::Impossible, _) => Verdict::Infeasible { reason: self.analysis.reason(target) },
            (Reach::Undecided(limit), _) | (_, Some(limit)) => Verdict::Undecided(limit),
            (Reach::Reached { .. }, None) => {
                let hint = self.analysis.engine.witness(target, MAX_HINT).map(|moves| {
                    let elements = self.analysis.elements(&moves).into_iter();
                    let actions: Vec<&str> =
                        elements.map(|own| self.graph.elements[own].action.as_str()).collect();
                    format!("try {}", actions.join(", "))
                });
                Verdict::Missed { hint }
            }
        }
    }
}
