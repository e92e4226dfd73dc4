//! The graph in the search engine: its goals and faults, and the answers as walks and reasons.

use rustc_hash::FxHashMap;
use specwalk_core::{Diagnostic, Limit, Machine, Options, Result, Witness, names};
use specwalk_logic::Term;
use specwalk_search::guarded::{self, Move, Way};
use specwalk_transitions::{Conjunct, Engine, Lowering, Reach, check_fault};

use crate::criteria::{Catalogue, Goal};
use crate::doubt::Doubt;
use crate::interpreter::{Visit, Walk};
use crate::lower::{Hop, Lowered, is_among, lower};
use crate::model::Element;
use crate::postman;
use crate::script::Script;

/// A goal has the same number in the catalogue and in the engine.
pub(crate) struct Analysis<'a> {
    pub catalogue: &'a Catalogue<'a>,
    pub engine: Engine<'a>,
    pub start: Walk<'a>,
    /// The goals of the questions, in their order.
    pub questions: Vec<usize>,
    pub dead_end: usize,
    asked: Questions<'a>,
    options: &'a Options,
    /// The visits of the first commands, which lead to a walk's first vertex.
    entries: Vec<Vec<Visit>>,
    hops: Vec<Hop>,
    /// The command whose hop begins with each element, entries aside.
    commands: Vec<Option<usize>>,
    connected: Vec<bool>,
    /// For each element, the terms for standing at it and for having come by it.
    places: Vec<[Term; 2]>,
    conditions: Vec<Vec<Conjunct>>,
    /// The goal for each hop that may read a variable with no value, and the hop's first element.
    faults: Vec<(usize, usize)>,
    /// Met where a number leaves the range that the engine follows.
    leap: usize,
    /// Whether that is known to be no concern.
    proofs_hold: Option<bool>,
    doubt: Option<Doubt>,
    /// The same goals in the model as `doubt` loosens it, once a proof has to be confirmed there.
    loosened: Option<Box<Self>>,
    /// Each goal that was decided there, and whether its proof stands.
    confirmed: FxHashMap<usize, bool>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Questions<'a> {
    /// Each asks for a vertex at which it has the truth `sought`.
    pub conditions: &'a [Script],
    pub sought: bool,
    /// Asks for a step onto one of these, if there are any.
    pub elements: &'a [usize],
}

impl<'a> Analysis<'a> {
    pub fn new(
        catalogue: &'a Catalogue,
        start: Walk<'a>,
        asked: &Questions<'a>,
        options: &'a Options,
    ) -> Result<Self> {
        Self::lowered(catalogue, start, asked, options, None)
    }

    fn lowered(
        catalogue: &'a Catalogue,
        start: Walk<'a>,
        asked: &Questions<'a>,
        options: &'a Options,
        loosening: Option<&Doubt>,
    ) -> Result<Self> {
        let (graph, entries) = (catalogue.graph, start.entries()?);
        let pairs = matches!(catalogue.goals.last(), Some(Goal::Pair(..)));
        let Lowered { mut program, hops, vertex, last_edge, conditions, single_valued } = lower(
            graph,
            &entries,
            (asked.conditions, asked.sought),
            pairs,
            loosening.unwrap_or(&Doubt::default()),
        )?;
        let doubt = match loosening {
            None => Doubt::new(graph, &single_valued, asked.conditions),
            Some(_) => None,
        };
        let terms = &mut program.terms;
        let mut commands = vec![None; graph.elements.len()];
        let mut through = vec![Vec::new(); graph.elements.len()];
        for (command, hop) in hops.iter().enumerate() {
            hop.elements.iter().for_each(|&element| through[element].push(command));
            if !hop.is_start {
                commands[hop.elements[0]] = Some(command);
            }
        }
        let place = |element| [vertex, last_edge].map(|var| is_among(terms, var, [element]));
        let places: Vec<[Term; 2]> = (0..graph.elements.len()).map(place).collect();
        let way = |command, condition| Way { command: Some(command), condition };
        let onto = |elements: &[usize]| {
            let commands = elements.iter().flat_map(|&element| &through[element]);
            guarded::Goal::taken(commands.map(|&command| way(command, Term::TRUE)).collect())
        };
        let goals = catalogue.goals.iter().enumerate().map(|(index, goal)| match *goal {
            Goal::Pair(first, second) => {
                let ways = commands[second].map(|command| way(command, places[first][1]));
                guarded::Goal::taken(Vec::from_iter(ways))
            }
            _ => onto(&catalogue.last_steps(index)),
        });
        let mut goals: Vec<guarded::Goal> = goals.collect();
        let mut add = |goal| {
            goals.push(goal);
            goals.len() - 1
        };

        let unstarted = is_among(terms, vertex, [graph.elements.len()]);
        let state = |needs: &Vec<Conjunct>| {
            let holds = terms.and(needs.iter().map(|&(_, term)| term));
            let parts = [terms.not(unstarted), terms.literal(holds, asked.sought)];
            add(guarded::Goal::state(terms.and(parts)))
        };
        let mut questions: Vec<usize> = conditions.iter().map(state).collect();
        questions.extend((!asked.elements.is_empty()).then(|| add(onto(asked.elements))));
        let faults = hops.iter().enumerate().filter_map(|(command, hop)| {
            Some((add(guarded::Goal::refusal(vec![way(command, hop.fault?)])), hop.elements[0]))
        });
        let faults = faults.collect();
        let leaps = (0..hops.len()).filter(|&command| hops[command].can_leap);
        let leaps = leaps.map(|command| way(command, program.commands[command].guard));
        let leap = add(guarded::Goal::refusal(leaps.collect()));
        let dead_end = add(guarded::Goal::dead_end(&mut program));
        Ok(Self {
            engine: Engine::new(program, goals, options),
            connected: postman::connected(graph),
            proofs_hold: None,
            asked: *asked,
            entries: entries.into_iter().map(|entry| entry.visits).collect(),
            loosened: None,
            confirmed: FxHashMap::default(),
            doubt,
            options,
            catalogue,
            start,
            questions,
            dead_end,
            hops,
            commands,
            places,
            conditions,
            faults,
            leap,
        })
    }

    /// Whether a goal is impossible whatever the guards say.
    pub fn is_cut_off(&self, goal: usize) -> bool {
        match self.catalogue.goals.get_index(goal) {
            Some(&Goal::Pair(first, second)) => !self.connected[first] || !self.connected[second],
            Some(_) => {
                self.catalogue.last_steps(goal).iter().all(|&element| !self.connected[element])
            }
            None => false,
        }
    }

    pub fn decide(&mut self, goals: &[usize]) {
        let is_new = |&goal: &usize| {
            !self.is_cut_off(goal) && matches!(self.engine.reach(goal), Reach::Undecided(_))
        };
        let goals: Vec<usize> = goals.iter().copied().filter(is_new).collect();
        if !goals.is_empty() {
            self.engine.decide(&goals);
        }
    }

    fn proofs_hold(&mut self) -> bool {
        if self.proofs_hold.is_none() {
            self.decide(&[self.leap]);
        }
        *self.proofs_hold.insert(matches!(self.engine.reach(self.leap), Reach::Impossible))
    }

    /// Why the proof that `goal` is impossible does not count, if it fails in the looser model.
    fn doubt_about(&mut self, goal: usize) -> Option<Limit> {
        let doubt = self.doubt.as_ref()?;
        if !self.confirmed.contains_key(&goal) {
            let Self { catalogue, asked, options, .. } = *self;
            if self.loosened.is_none() {
                let lowered =
                    Self::lowered(catalogue, self.start.clone(), &asked, options, Some(doubt));
                self.loosened = lowered.ok().map(Box::new);
            }
            // The other proofs will be asked about too, and are settled for the price of one.
            let is_new_proof = |goal: &usize| {
                matches!(self.engine.reach(*goal), Reach::Impossible)
                    && !self.confirmed.contains_key(goal)
            };
            let goals = 0..catalogue.goals.len() + self.questions.len();
            let goals: Vec<usize> = goals.filter(is_new_proof).collect();
            if let Some(loosened) = &mut self.loosened {
                loosened.decide(&goals);
            }
            for goal in goals {
                let stands = self.loosened.as_mut().is_some_and(|model| model.is_impossible(goal));
                self.confirmed.insert(goal, stands);
            }
        }
        (!self.confirmed[&goal]).then(|| doubt.limit(self.catalogue.graph))
    }

    /// What the user must know if a proof did not count.
    pub fn note(&self) -> Option<String> {
        let has_failed = self.confirmed.values().any(|stands| !stands);
        let doubt = self.doubt.as_ref()?;
        has_failed.then(|| doubt.note(self.catalogue.graph))
    }

    pub fn visits(&self, moves: &[Move]) -> Vec<Visit> {
        let (graph, mut visits) = (self.catalogue.graph, Vec::new());
        for step in moves {
            if let Some(entry) = self.entries.get(step.command) {
                visits.extend(entry.iter().cloned());
                continue;
            }
            let mut choices = step.inputs.iter();
            for &element in &self.hops[step.command].elements {
                let inputs = graph.elements[element].inputs.iter().zip(&mut choices);
                let sets = inputs.filter(|&(_, &choice)| choice > 0).map(|(&input, &choice)| {
                    (input, graph.variables[input].test_values[choice as usize - 1].clone())
                });
                visits.push(Visit { element, sets: sets.collect() });
            }
        }
        visits
    }

    /// The walk through `moves`, as far as the interpreter allows it.
    pub fn witness(&self, moves: &[Move]) -> (Walk<'a>, Witness) {
        let mut walk = self.start.clone();
        let steps = walk.steps(&self.visits(moves));
        let values = walk.state();
        (walk, Witness { steps, values })
    }

    /// The scripts that can read a variable before it has a value, each with a walk.
    pub fn faults(&mut self) -> Result<Vec<Diagnostic>> {
        let mut found = Vec::new();
        self.decide(&self.faults.iter().map(|&(goal, _)| goal).collect::<Vec<_>>());
        for (goal, first) in self.faults.clone() {
            if let Reach::Undecided(limit) = self.engine.reach(goal) {
                let Element { label, place, .. } = &self.catalogue.graph.elements[first];
                let message = format!("`{label}` may read a variable before it has a value");
                let finding = Diagnostic::undecided("unset", message).at(place.clone());
                found.push(finding.help(limit.to_string()));
            }
            found.extend(check_fault(self, goal, Self::fault_on)?);
        }
        Ok(found)
    }

    /// The fault that stops the interpreter on its way through `moves`, if one does.
    fn fault_on(&self, moves: &[Move]) -> Vec<Diagnostic> {
        let fault = self.start.clone().fault_in(&self.visits(moves));
        Vec::from_iter(fault.map(|fault| fault.witness(self.witness(moves).1)))
    }

    /// Why the first of `elements`, none of which can be reached, cannot.
    fn blame(&mut self, elements: &[usize]) -> String {
        self.decide(&elements[..1]);
        let label = &self.catalogue.graph.elements[elements[0]].label;
        let others = if elements.len() > 1 { ", for one," } else { "" };
        format!("`{label}`{others} cannot be reached: {}", self.element_reason(elements[0]))
    }

    fn is_impossible(&mut self, goal: usize) -> bool {
        matches!(self.reach(goal), Reach::Impossible)
    }

    fn element_reason(&mut self, element: usize) -> String {
        let graph = self.catalogue.graph;
        let (drawn, label) =
            (&graph.elements[element], |other: usize| &graph.elements[other].label);
        match (drawn.blocker, drawn.source) {
            (Some(blocker), _) if blocker == element => "it is blocked".to_owned(),
            (Some(blocker), _) => format!("its vertex `{}` is blocked", label(blocker)),
            (_, Some(source)) => {
                self.decide(&[source]);
                if self.is_impossible(source) {
                    return format!("it starts at `{}`, which cannot be reached", label(source));
                }
                self.explain(
                    element,
                    (format!("vertex = {}", label(source)), self.places[source][0]),
                )
            }
            _ if drawn.is_edge() => "it has no source vertex, and is no start element".to_owned(),
            _ => {
                let ways: Vec<usize> =
                    drawn.entering.iter().copied().chain(graph.peers(element)).collect();
                let shown = names::list(ways.iter().take(3).map(|&way| label(way)), "or");
                match ways.len() {
                    0 if drawn.leaving.iter().any(|edge| graph.starts.contains(edge)) => {
                        "the walk begins on the edge that leaves it, and no edge leads to it"
                            .to_owned()
                    }
                    0 => "no edge leads to it".to_owned(),
                    1..=3 => format!("no walk comes to it by {shown}"),
                    all => format!("no walk comes to it by any of {all} ways, such as {shown}"),
                }
            }
        }
    }

    fn explain(&mut self, edge: usize, place: Conjunct) -> String {
        let Some(command) = self.commands[edge] else { return "it only begins a walk".to_owned() };
        let needs = [&[place][..], &self.hops[command].needs].concat();
        match needs.iter().find(|(_, term)| *term == Term::FALSE) {
            Some((text, _)) => {
                format!("needs `{text}`, which no value that the actions give makes true")
            }
            None => self.engine.explain(Some(command), &needs),
        }
    }
}

impl<'a> Lowering<'a> for Analysis<'a> {
    fn engine(&mut self) -> &mut Engine<'a> {
        &mut self.engine
    }

    fn reach(&mut self, goal: usize) -> Reach {
        match self.engine.reach(goal) {
            _ if self.is_cut_off(goal) => Reach::Impossible,
            Reach::Impossible if !self.proofs_hold() => {
                Reach::Undecided(Limit::new("numbers up to 10^15", "a guard that bounds them"))
            }
            Reach::Impossible => self.doubt_about(goal).map_or(Reach::Impossible, Reach::Undecided),
            reach => reach,
        }
    }

    fn reason(&mut self, goal: usize) -> String {
        if let Some(loosened) = &mut self.loosened
            && self.confirmed.contains_key(&goal)
        {
            return loosened.reason(goal);
        }
        let graph = self.catalogue.graph;
        match self.catalogue.goals.get_index(goal) {
            Some(&Goal::Element(element)) => self.element_reason(element),
            Some(&Goal::Pair(first, second)) => {
                self.decide(&[first, second]);
                if let Some(edge) =
                    [first, second].into_iter().find(|&edge| self.is_impossible(edge))
                {
                    return self.blame(&[edge]);
                }
                let came =
                    (format!("last edge = {}", graph.elements[first].label), self.places[first][1]);
                self.explain(second, came)
            }
            Some(Goal::Tag(_)) => self.blame(&self.catalogue.last_steps(goal)),
            None if !self.asked.elements.is_empty() => self.blame(self.asked.elements),
            None => {
                let question = self.questions.iter().position(|&other| other == goal);
                let needs = question.and_then(|index| self.conditions.get(index)).cloned();
                self.engine.explain(None, &needs.unwrap_or_default())
            }
        }
    }
}
