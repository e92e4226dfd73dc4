//! The criteria on the state graph: every state, and every transition.

use specwalk_core::{Diagnostic, Options, Report, Requirement, Result, Verdict, names};
use specwalk_logic::Term;
use specwalk_search::guarded::Move;
use specwalk_search::{Edge, Ending, Space, StateId, split, tour, vertex_tour};

use crate::analysis::Analysis;
use crate::criteria::{EDGES, VERTICES};
use crate::run::Run;

/// The graph, and the test and step that first covered each part of it.
pub(crate) struct Structure {
    space: Space,
    has_edges: bool,
    vertices: Vec<Option<(usize, usize)>>,
    /// For each state, by the position of the edge among its own.
    edges: Vec<Vec<Option<(usize, usize)>>>,
}

/// A suite for more would take gigabytes, and nobody could run it.
const MAX_STATES: usize = 100_000;
const MAX_EDGES: u64 = 100_000;

impl Structure {
    /// `None` if no criterion is about the graph.
    pub fn new(analysis: &Analysis, criteria: &[&str], options: &Options) -> Result<Option<Self>> {
        let Some(criterion) = [EDGES, VERTICES].into_iter().find(|c| criteria.contains(c)) else {
            return Ok(None);
        };
        let has_edges = criterion == EDGES;
        let cut_short = options.budget.states < MAX_STATES || options.monitor.stopped().is_some();
        let has_chosen = |space: &Space, id| {
            analysis.ground.has_chosen != Term::FALSE
                && analysis.engine.unpack(space.state(id)).last() == Some(&1)
        };
        let what = match analysis.engine.graph(MAX_STATES) {
            None => "a parameter has too many values to give each a transition".to_owned(),
            Some(space) if !space.is_complete() && !cut_short => {
                format!(
                    "this state graph is too large: the limit is {}",
                    names::count(MAX_STATES, "state")
                )
            }
            Some(space) if (0..space.len() as StateId).any(|id| has_chosen(&space, id)) => {
                "no saved test can steer through the choices that the system has in it".to_owned()
            }
            Some(space) if has_edges && space.transitions() > MAX_EDGES => {
                let [own, most] =
                    [space.transitions(), MAX_EDGES].map(|n| names::thousands(n.into()));
                format!("this model has {own} transitions or more: the limit is {most}")
            }
            Some(space) => {
                let edges = (0..space.len() as StateId)
                    .map(|id| vec![None; space.edges(id).len()])
                    .collect();
                return Ok(Some(Self {
                    vertices: vec![None; space.len()],
                    edges,
                    has_edges,
                    space,
                }));
            }
        };
        let error = Diagnostic::error(
            "limit",
            format!("`{criterion}` needs the whole state graph, and {what}"),
        );
        Err(error.help("`all-instances`, `all-preconditions`, `robustness`, `boundaries` and `mcdc` work at any size").into())
    }

    /// Notes that a test stands in the state of `run`, and gives that state's id.
    pub fn visit(&mut self, analysis: &Analysis, run: &Run, by: (usize, usize)) -> Option<StateId> {
        let id = self.space.id_of(&analysis.engine.pack(&analysis.ground.values_of(&run.state)))?;
        self.vertices[id as usize].get_or_insert(by);
        Some(id)
    }

    pub fn traverse(
        &mut self,
        analysis: &Analysis,
        (from, to): (StateId, StateId),
        step: &Move,
        by: (usize, usize),
    ) {
        let is_it = |&edge: &Edge| {
            edge.target == to && analysis.engine.move_of(&self.space, from, edge) == *step
        };
        if let Some(position) = self.space.edges(from).iter().position(is_it) {
            self.edges[from as usize][position].get_or_insert(by);
        }
    }

    /// Runs that cover the rest, and a lower bound on their steps.
    pub fn runs(&self, analysis: &Analysis, options: &Options) -> (Vec<Vec<Move>>, usize) {
        let (mut edges, mut vertices) = (self.edges.clone(), self.vertices.clone());
        let position =
            |from, edge| self.space.edges(from).iter().take_while(|&&other| other != edge).count();
        let found = match self.has_edges {
            true => {
                tour(&self.space, |from, edge| edges[from as usize][position(from, edge)].is_none())
            }
            false => vertex_tour(&self.space, |id| vertices[id as usize].is_none()),
        };
        let needed = |from: StateId, edge: Edge| {
            let mark = match self.has_edges {
                true => &mut edges[from as usize][position(from, edge)],
                false => &mut vertices[edge.target as usize],
            };
            mark.replace((0, 0)).is_none() && (self.has_edges || edge.target != 0)
        };
        let runs = match options.max_length {
            Some(longest) => split(&self.space, found.runs, longest, needed),
            None => found.runs,
        };
        let moves = runs.iter().map(|run| {
            let sources = [0].into_iter().chain(run.iter().map(|edge| edge.target));
            sources
                .zip(run)
                .map(|(from, &edge)| analysis.engine.move_of(&self.space, from, edge))
                .collect()
        });
        (moves.collect(), found.lower_bound)
    }

    pub fn lacks_start(&self) -> bool {
        self.vertices[0].is_none()
    }

    /// Lists the requirements of one criterion. `open` is the verdict of what is not covered.
    pub fn report(
        &self,
        analysis: &Analysis,
        criterion: &str,
        open: &Verdict,
        report: &mut Report,
    ) {
        let (ground, engine) = (&analysis.ground, &analysis.engine);
        for id in 0..self.space.len() as StateId {
            let run = Run::new(ground.model, ground.state_of(&engine.unpack(self.space.state(id))));
            let mut changing = run.state.clone();
            changing.retain(|cell, _| ground.cells.binary_search(cell).is_ok());
            let state = format!("{{{}}}", ground.model.state_lines(&changing).join(", "));
            let verdict = |by: Option<(usize, usize)>, report: &Report| match by {
                Some((test, _)) if report.tests[test].steps.is_empty() => {
                    Verdict::Covered { test: report.tests[test].name.clone(), step: 0 }
                }
                Some((test, step)) => Verdict::covered(&report.tests[test].name, step),
                None => open.clone(),
            };
            if criterion == VERTICES {
                report.add(
                    Requirement::new(VERTICES, state, verdict(self.vertices[id as usize], report))
                        .on(run.node()),
                );
                continue;
            }
            for (&edge, &by) in self.space.edges(id).iter().zip(&self.edges[id as usize]) {
                let (use_case, arguments) = ground.call_of(&engine.move_of(&self.space, id, edge));
                let text = format!("{} in {state}", ground.model.call_text(use_case, &arguments));
                let requirement = Requirement {
                    tags: use_case.tags.clone(),
                    ..Requirement::new(EDGES, text, verdict(by, report))
                };
                report
                    .add(requirement.at(use_case.place.clone()).on(run.edge(use_case, &arguments)));
            }
        }
        if let Ending::Stopped(limit) = self.space.ending() {
            let text = format!(
                "whatever lies beyond the first {}",
                names::count(self.space.len(), "state")
            );
            report.add(Requirement::new(criterion, text, Verdict::Undecided(limit.clone())));
        }
    }
}
