//! `generate` and `cover`: what the coverage layer needs to know of a graph.
//!
//! A suite has as few walks as can be, and then as few steps, since GraphWalker's harnesses play
//! one walk and cannot reset. A shortest tour of the drawing is tried first. If the guards forbid
//! it, it is the lower bound, and the engine plans.

use specwalk_core::{Error, GoalId, Job, Options, Outcome, Report, Requirement, Result, Test};
use specwalk_coverage::{Aim, Answer, Plan, Replay, Suite};
use specwalk_search::guarded::Objective;
use specwalk_transitions::{Lowering, Reach};

use crate::criteria::{Catalogue, EDGES, PAIRS};
use crate::interpreter::{Visit, Walk};
use crate::model::Graph;
use crate::postman;
use crate::seek::{Analysis, Questions};

struct GraphPlan<'a> {
    graph: &'a Graph,
    criteria: &'a [&'a str],
    options: &'a Options,
    analysis: Analysis<'a>,
    /// The last two elements of the test that is being replayed, the later one last.
    recent: [Option<usize>; 2],
    /// How many tests the job came with.
    given: usize,
}

/// Rounds of polish. A walk is long, so each costs much and the later ones gain little.
const POLISH_ROUNDS: usize = 300;

pub(crate) fn measure(graph: &Graph, job: Job) -> Result<Report> {
    graph.expect_start()?;
    let Job { criteria, options, .. } = job;
    let catalogue = Catalogue::new(graph, criteria.contains(&PAIRS))?;
    let mut analysis = Analysis::new(&catalogue, Walk::new(graph), &Questions::default(), options)?;
    let faults = analysis.faults()?;
    let given = job.tests.len();
    let mut plan = GraphPlan { graph, criteria, options, analysis, recent: [None; 2], given };
    let mut report = specwalk_coverage::measure(&mut plan, job)?;
    report.notes.extend(plan.analysis.note());
    report.diagnostics.splice(0..0, faults);
    Ok(report)
}

impl<'a> Plan for GraphPlan<'a> {
    type Run = Walk<'a>;

    fn requirements(&mut self) -> Vec<Requirement> {
        let catalogue = self.analysis.catalogue;
        let goals = self.criteria.iter().flat_map(|criterion| catalogue.of(criterion));
        goals.map(|goal| catalogue.requirement(goal)).collect()
    }

    fn start(&mut self, test: &Test, replay: &mut Replay) -> Result<Option<Walk<'a>>> {
        self.recent = [None; 2];
        let walk = Walk::given(self.graph, &test.given).map_err(|error| {
            error.or_at(test.place.as_deref()).0.into_iter().for_each(|wrong| replay.report(wrong));
        });
        Ok(walk.ok())
    }

    fn observe(&mut self, walk: &mut Walk<'a>, _: &Test, outcome: &Outcome, replay: &mut Replay) {
        if let (true, Some(element)) = (outcome.accepted, walk.at) {
            let [earlier, last] = self.recent;
            self.analysis.catalogue.met_by(earlier, element).for_each(|goal| replay.meet(goal));
            self.recent = [last, walk.at];
        }
    }

    fn prepare(&mut self, open: &[&Requirement]) {
        let goals: Vec<GoalId> = open.iter().map(|requirement| requirement.ways[0][0]).collect();
        self.analysis.decide(&goals);
    }

    fn seek(&mut self, goal: GoalId) -> Answer {
        self.analysis.reach(goal).into()
    }

    fn reason(&mut self, goal: GoalId) -> String {
        self.analysis.reason(goal)
    }

    fn hint(&mut self, goal: GoalId) -> Option<String> {
        let visits = self.analysis.visits(&self.analysis.engine.hint(goal)?);
        let action = |visit: &Visit| self.graph.elements[visit.element].action.as_str();
        Some(format!("try {}", visits.iter().map(action).collect::<Vec<_>>().join(", ")))
    }

    fn suite(&mut self, aims: &[Aim], _: &Replay) -> Result<Suite> {
        let mut goals: Vec<GoalId> = aims.iter().map(|aim| aim.goal).collect();
        goals.retain(|&goal| !self.analysis.is_cut_off(goal));
        let (walks, least_hops) = self.walks(&mut goals);
        let mut tests = Vec::new();
        for (visits, number) in walks.iter().zip(self.given + 1..) {
            let test = Walk::new(self.graph).test(format!("walk {number}"), visits);
            // The engine does not follow text that no guard reads, so it misses text that grows.
            if test.steps.len() < visits.len() {
                return Err(match Walk::new(self.graph).fault_in(visits) {
                    Some(fault) if fault.code == "limit" => fault.into(),
                    _ => Error::bug("the search found a walk that the interpreter refuses"),
                });
            }
            tests.push(test);
        }
        let lower_bound = Some(self.lower_bound(&goals, least_hops));
        Ok(Suite { tests, lower_bound, ..Suite::default() })
    }
}

impl GraphPlan<'_> {
    /// Walks that meet as many of `goals` as can be met, and a lower bound on their hops. The other
    /// goals are taken out of `goals`.
    fn walks(&mut self, goals: &mut Vec<GoalId>) -> (Vec<Vec<Visit>>, usize) {
        let (graph, analysis, seed) = (self.graph, &mut self.analysis, self.options.seed);
        let catalogue = analysis.catalogue;
        let mut usable: Vec<bool> =
            (0..graph.elements.len()).map(|element| graph.is_open(element)).collect();
        let longest = self.options.max_length.map(|steps| (steps / 2).max(1));
        let is_tour = goals.iter().any(|&goal| [EDGES, PAIRS].contains(&catalogue.criterion(goal)));
        let allowed = |round: &postman::Round| {
            let walks = round.walks.iter().map(|elements| Walk::new(graph).follow(elements));
            if is_tour { walks.collect() } else { None }
        };
        let mut round = postman::round(catalogue, goals, &usable, longest, seed);
        if let Some(walks) = allowed(&round) {
            return (walks, round.least_hops);
        }
        analysis.decide(goals);
        let (asked, engine) = (goals.len(), &mut analysis.engine);
        goals.retain(|&goal| engine.is_reached(goal));
        if goals.len() < asked {
            for edge in graph.edges() {
                usable[edge] &= !matches!(engine.reach(edge), Reach::Impossible);
            }
            round = postman::round(catalogue, goals, &usable, longest, seed);
            if let Some(walks) = allowed(&round) {
                return (walks, round.least_hops);
            }
        }
        let enough = if is_tour { round.hops } else { 0 };
        engine.objective = Objective { fewest_runs: true, longest, enough, rounds: POLISH_ROUNDS };
        let runs = engine.suite(goals, Vec::new()).runs;
        (runs.iter().map(|run| analysis.visits(run)).collect(), round.least_hops)
    }

    /// In steps. A hop is two, unless it is a jump or a start at a vertex.
    fn lower_bound(&self, goals: &[GoalId], least_hops: usize) -> usize {
        let (graph, catalogue) = (self.graph, self.analysis.catalogue);
        let jumps = graph.vertices().any(|vertex| graph.peers(vertex).next().is_some());
        let starts_at_vertex = graph.starts.iter().any(|&start| !graph.elements[start].is_edge());
        let edges = goals.iter().filter(|&&goal| catalogue.criterion(goal) == EDGES).count();
        let hops = least_hops.max(edges);
        hops + if jumps || starts_at_vertex { edges } else { hops }
    }
}
