//! Settling goals by the cheapest means that works: a glance at the nearest states, pairs of
//! literals, planning, induction, and last of all every state.

use std::sync::Arc;

use specwalk_core::{Limit, Options};
use specwalk_logic::{Answer, Solver, Term};

use super::chain::Chain;
use super::machine::{Machine, Values, Walker};
use super::plan::Planner;
use super::proof::{Directed, Prover};
use super::relaxed::Relaxed;
use super::shorten::shorten;
use super::symmetry::Unmirrored;
use super::unroll::unroll;
use super::{Aim, Command, Goal, Move, Program, census};
use crate::{Edge, Ending, Search, Space, StateId};

/// Goals are known by their positions in the list that [`Engine::new`] was given.
pub struct Engine<'a> {
    pub(super) program: Program,
    pub(super) goals: Vec<Goal>,
    pub(super) machine: Machine,
    pub(super) options: &'a Options,
    pub(super) aim: Aim,
    pub(super) witnesses: Vec<Option<Witness>>,
    impossible: Vec<bool>,
    pub(super) space: Option<Space>,
    /// Whether `space` is as large as it will get.
    explored: bool,
    pub(super) prover: Option<Prover<'a>>,
}

#[derive(Clone, Debug)]
pub enum Reach {
    /// See [`Engine::witness`]. `shortest` if it is known that no run is shorter.
    Reached {
        shortest: bool,
    },
    /// Proved: see [`Engine::explain`].
    Impossible,
    Undecided(Limit),
}

/// A run from the start that meets a goal.
#[derive(Clone, Debug)]
pub(super) struct Witness {
    pub(super) run: Arc<[Move]>,
    pub(super) length: usize,
    shortest: bool,
}

/// The states that are visited before anything cleverer is tried.
const PROBE_STATES: usize = 50_000;
/// How many conditions a glance at them may test.
const GLANCE_WORK: usize = 10_000_000;

impl<'a> Engine<'a> {
    pub fn new(mut program: Program, mut goals: Vec<Goal>, options: &'a Options) -> Self {
        for index in 0..program.commands.len() {
            let mut command = program.commands[index].clone();
            command.assignments.sort_unstable();
            let mut guard = vec![command.guard];
            for (var, value) in &mut command.assignments {
                guard.push(program.in_range(*var, *value));
                let (flag, (low, high)) = (program.terms.var(*var), program.terms.bounds(*value));
                // A variable in 0..=1 also serves as a condition, so its value must be one too.
                if program.terms.bounds(flag) == (0, 1) && (low < 0 || high > 1) {
                    *value = program.terms.ne(*value, Term::FALSE);
                }
            }
            command.guard = program.terms.and(guard);
            program.commands[index] = command;
        }
        // Looking at the state is a command that can never be taken.
        program.commands.push(Command { guard: Term::FALSE, inputs: vec![], assignments: vec![] });
        for goal in &mut goals {
            for way in &mut goal.ways {
                let command = *way.command.get_or_insert(program.commands.len() - 1);
                let is_look = command + 1 == program.commands.len();
                let fate = program
                    .terms
                    .literal(program.commands[command].guard, !goal.refused && !is_look);
                way.condition = program.terms.and([way.condition, fate]);
            }
            goal.ways.retain(|way| way.condition != Term::FALSE);
        }
        Self {
            machine: Machine::new(&mut program, &goals),
            witnesses: vec![None; goals.len()],
            impossible: goals.iter().map(|goal| goal.ways.is_empty()).collect(),
            program,
            goals,
            options,
            aim: Aim::default(),
            space: None,
            explored: false,
            prover: None,
        }
    }

    /// Relies on planning and proof alone.
    pub fn without_state_graph(self) -> Self {
        Self { explored: true, ..self }
    }

    pub fn reach(&self, goal: usize) -> Reach {
        match &self.witnesses[goal] {
            Some(witness) => Reach::Reached { shortest: witness.shortest },
            None if self.impossible[goal] => Reach::Impossible,
            None => {
                let stopped = self.options.monitor.stopped();
                let is_full = self
                    .space
                    .as_ref()
                    .is_some_and(|space| space.len() >= self.options.budget.states);
                Reach::Undecided(stopped.unwrap_or_else(|| match is_full {
                    true => self.options.budget.states_limit(),
                    false => Limit::new("planning and induction", "--max-states"),
                }))
            }
        }
    }

    /// A run from the start that meets a goal, if one of at most `longest` moves is known.
    pub fn witness(&self, goal: usize, longest: usize) -> Option<Vec<Move>> {
        let Witness { run, length, .. } = self.witnesses[goal].as_ref()?;
        let (last, before) = run[..*length].split_last().filter(|(_, all)| all.len() < longest)?;
        let mut state = self.machine.initial.clone();
        let taken = before.iter().filter(|step| self.machine.take(step, &mut state));
        Some(taken.chain(Some(last).filter(|last| !self.is_look(last))).cloned().collect())
    }

    /// Settles as many of `goals` as the budgets allow.
    pub fn decide(&mut self, goals: &[usize]) {
        self.try_for(goals);
        self.insist(goals);
    }

    /// Settles those of `goals` that are easy, for when any one of several will do.
    pub fn try_for(&mut self, goals: &[usize]) {
        self.glance(goals);
        self.attempt(&self.unsettled(goals));
    }

    /// Visits every reachable state, unless they are too many.
    pub fn explore(&mut self) -> Option<&Space> {
        self.probe();
        if !std::mem::replace(&mut self.explored, true)
            && self.machine.is_enumerable()
            && !census::exceeds(&self.machine, self.options.budget.states)
        {
            self.space = None;
            self.space = Some(Search::new(&self.walker(), self.options).run());
        }
        self.whole_space()
    }

    /// Settles one goal, and makes its witness as short as it can.
    pub fn shortest(&mut self, goal: usize) {
        const UNMIRRORED_STATES: usize = 30_000;
        self.decide(&[goal]);
        let Some(witness) = self.witnesses[goal].take_if(|witness| !witness.shortest) else {
            return;
        };
        let run = witness.run[..witness.length].to_vec();
        let runs = self.plan(&[], |planner, _| shorten(planner, &[goal], vec![run]));
        self.record(&runs);
        let work = if self.explore().is_some() { usize::MAX } else { 50 * GLANCE_WORK };
        self.scan(&[goal], work);
        let settled = self.witnesses[goal].as_ref().is_some_and(|witness| witness.shortest);
        if !settled && self.space.is_some() && self.program.symmetry.has_twins() {
            let pinned = &self.goals[goal].pinned;
            let system =
                Unmirrored { walker: self.walker(), symmetry: &self.program.symmetry, pinned };
            let meets = |state: &[u64]| self.machine.finish(state, goal, system.walker.1).is_some();
            let space =
                Search::new(&system, self.options).at_most(UNMIRRORED_STATES).until(&meets).run();
            if let Ending::Found(id) = *space.ending() {
                self.offer(goal, self.witness_in(&space, id, goal));
            }
        }
    }

    /// A run to a state in which no command can be taken, if one is found. `goal` is
    /// [`Goal::dead_end`].
    pub fn dead_end(&mut self, goal: usize) -> Option<Vec<Move>> {
        let run = if let Some(space) = self.whole_space() {
            self.run_to(space, space.dead_end()?)
        } else {
            self.glance(&[goal]);
            if !self.unsettled(&[goal]).is_empty() {
                let mut run = census::stumble(&self.machine)?;
                run.push(Move { command: self.machine.commands() - 1, inputs: Vec::new() });
                let runs = self.plan(&[], |planner, _| shorten(planner, &[goal], vec![run]));
                self.record(&runs);
            }
            self.witness(goal, usize::MAX)?
        };
        let mut state = self.machine.initial.clone();
        run.iter().for_each(|step| _ = self.machine.take(step, &mut state));
        let (values, terms) = (self.machine.code.packing.unpack(&state), &mut self.program.terms);
        let values: Vec<Term> = values.into_iter().map(|value| terms.constant(value)).collect();
        let any = terms.or(self.program.commands.iter().map(|command| command.guard));
        let any = terms.substitute(any, |var| values.get(var.0 as usize).copied());
        matches!(Solver::new(self.options).solve(terms, &[any]), Answer::Unsat(_)).then_some(run)
    }

    /// The state graph with its edges, as far as `states` reach. `None` if inputs have too many
    /// values to draw an edge for each.
    pub fn graph(&self, states: usize) -> Option<Space> {
        let search =
            || Search::new(&self.walker(), self.options).with_edges().at_most(states).run();
        self.machine.is_enumerable().then(search)
    }

    /// The move that an edge of [`graph`](Self::graph) stands for.
    pub fn move_of(&self, space: &Space, from: StateId, edge: Edge) -> Move {
        self.walker().decode(space.state(from), edge.label)
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<i64> {
        self.machine.code.packing.unpack(state)
    }

    /// Each value must be within its range.
    pub fn pack(&self, values: &[i64]) -> Vec<u64> {
        self.machine.code.packing.pack(values)
    }

    pub(super) fn whole_space(&self) -> Option<&Space> {
        self.space.as_ref().filter(|space| space.is_complete() && self.machine.is_enumerable())
    }

    pub(super) fn walker(&self) -> Walker<'_> {
        let every = self.machine.is_enumerable();
        Walker(&self.machine, if every { Values::Every } else { Values::Boundaries })
    }

    pub(super) fn is_look(&self, step: &Move) -> bool {
        step.command + 1 == self.program.commands.len()
    }

    pub(super) fn possible(&self, goals: &[usize]) -> Vec<usize> {
        goals.iter().copied().filter(|&goal| !self.impossible[goal]).collect()
    }

    /// None once the time is up, which ends all further work.
    pub(super) fn unsettled(&self, goals: &[usize]) -> Vec<usize> {
        let in_time = self.options.monitor.stopped().is_none();
        self.possible(goals)
            .into_iter()
            .filter(|&goal| in_time && self.witnesses[goal].is_none())
            .collect()
    }

    fn probe(&mut self) {
        if self.space.is_none() && !self.explored {
            let space = Search::new(&self.walker(), self.options).at_most(PROBE_STATES).run();
            self.explored = space.is_complete();
            self.space = Some(space);
        }
    }

    /// What the nearest states and the cheap proofs settle.
    pub(super) fn glance(&mut self, goals: &[usize]) {
        /// A condition that reads no more variables than this is cheap enough for the solver.
        const FEW_VARIABLES: usize = 12;
        /// Looking through so few states for every goal is cheaper than starting the prover.
        const FEW_STATES: usize = 4096;
        self.probe();
        let is_small = self.whole_space().is_some_and(|space| space.len() <= FEW_STATES);
        self.scan(&self.unsettled(goals), if is_small { usize::MAX } else { GLANCE_WORK });
        for goal in self.unsettled(goals) {
            self.start_prover();
            let Some(prover) = &self.prover else { continue };
            let mut ways = self.goals[goal].ways.iter().zip(&self.machine.places[goal]);
            self.impossible[goal] = ways.all(|(way, &(command, index))| {
                let is_cube = self.machine.ways[command][index].1.rest.is_empty();
                let ask = !is_cube && self.program.reads([way.condition]).len() <= FEW_VARIABLES;
                prover.refute(&mut self.program, way.condition, ask).is_some()
            });
        }
        if self.whole_space().is_some() {
            self.scan(&self.unsettled(goals), usize::MAX);
        }
    }

    /// What the dear means settle. Says whether they found a new witness.
    pub(super) fn insist(&mut self, goals: &[usize]) -> bool {
        let goals = self.unsettled(goals);
        self.induct(&goals, true);
        self.unroll(&goals, 100);
        self.induct(&goals, false);
        self.persevere(&goals, 5);
        self.unsettled(&goals).into_iter().for_each(|goal| self.direct(goal));
        self.unroll(&goals, 1);
        // With amounts as inputs, the states can seldom all be visited.
        if self.machine.has_inputs() {
            self.persevere(&goals, 50);
        }
        if !self.unsettled(&goals).is_empty() {
            let work = if self.explore().is_some() { usize::MAX } else { 50 * GLANCE_WORK };
            self.scan(&self.unsettled(&goals), work);
            self.persevere(&goals, 100);
        }
        goals.iter().any(|&goal| self.witnesses[goal].is_some())
    }

    fn induct(&mut self, goals: &[usize], briefly: bool) {
        for goal in self.unsettled(goals) {
            self.start_prover();
            let in_time = self.options.monitor.stopped().is_none();
            let Some(prover) = self.prover.as_mut().filter(|_| in_time) else { return };
            self.impossible[goal] = self.goals[goal].ways.iter().all(|way| {
                prover.refute_by_induction(&mut self.program, &self.machine, way.condition, briefly)
            });
        }
    }

    /// Has the solver look for short runs, each query with one of `parts` of its budget.
    fn unroll(&mut self, goals: &[usize], parts: u64) {
        /// How many goals, and how many ways of each.
        const UNROLLED: (usize, usize) = (100, 3);
        if !self.machine.has_inputs() {
            return;
        }
        let mut options = self.options.clone();
        options.budget.conflicts /= parts;
        for goal in self.unsettled(goals).into_iter().take(UNROLLED.0) {
            // An earlier goal's run may have met it.
            if self.unsettled(&[goal]).is_empty() {
                continue;
            }
            let mut ways = self.goals[goal].ways.iter().take(UNROLLED.1);
            let run = ways.find_map(|&way| unroll(&self.program, &self.machine, way, &options));
            self.record(run.as_slice());
        }
    }

    /// Gives the ways of a goal to IC3, until one is not refuted.
    fn direct(&mut self, goal: usize) {
        for way in self.goals[goal].ways.clone() {
            let Some(prover) = &mut self.prover else { return };
            if self.witnesses[goal].is_some() || self.options.monitor.stopped().is_some() {
                return;
            }
            if prover.refute(&mut self.program, way.condition, true).is_none() {
                match prover.direct(&mut self.program, &self.machine, way) {
                    Directed::Refuted => {}
                    Directed::Run(run) => return self.record(&[run]),
                    Directed::Unknown => return,
                }
            }
        }
        self.impossible[goal] = true;
    }

    pub(super) fn start_prover(&mut self) {
        if self.prover.is_none() {
            let ways = self.goals.iter().flat_map(|goal| &goal.ways);
            let conditions: Vec<Term> = ways.map(|way| way.condition).collect();
            self.prover = Some(Prover::new(&mut self.program, &conditions, self.options));
        }
    }

    /// Chains goals together just to see which can be met.
    fn attempt(&mut self, goals: &[usize]) {
        if !goals.is_empty() {
            let runs = self
                .plan(goals, |planner, known| Chain::new(planner, known, goals, None).runs(vec![]));
            self.record(&runs);
        }
    }

    /// Searches for each unsettled goal alone, sharing out `effort` times the budget of states.
    fn persevere(&mut self, goals: &[usize], effort: u64) {
        let goals = self.unsettled(goals);
        let Some(budget) = (self.options.budget.states as u64)
            .saturating_mul(effort)
            .checked_div(goals.len() as u64)
        else {
            return;
        };
        let runs: Vec<Vec<Move>> = self.plan(&goals, |planner, _| {
            goals
                .iter()
                .filter_map(|&goal| planner.towards(&planner.machine.initial, goal, budget))
                .collect()
        });
        self.record(&runs);
    }

    pub(super) fn plan<T>(
        &mut self,
        goals: &[usize],
        job: impl FnOnce(&Planner, &[Option<Witness>]) -> T,
    ) -> T {
        let relaxed = Relaxed::new(&mut self.program, &mut self.machine, &self.goals, goals);
        let planner = Planner {
            machine: &self.machine,
            relaxed: &relaxed,
            goals: &self.goals,
            symmetry: &self.program.symmetry,
            options: self.options,
            aim: self.aim,
            work: 0.into(),
        };
        job(&planner, &self.witnesses)
    }

    /// Looks through the visited states, nearest first, as far as `work` goes.
    fn scan(&mut self, goals: &[usize], work: usize) {
        let Some(space) = self.space.take() else { return };
        let (values, exact) = (self.walker().1, self.machine.is_enumerable());
        for &goal in goals.iter().take_while(|_| self.options.monitor.stopped().is_none()) {
            let meets = |state: &[u64]| self.machine.finish(state, goal, values).is_some();
            let states = work / goals.len() / self.machine.tests_for(goal, values).max(1);
            let found = match states >= space.len() {
                true => space.find(meets),
                false => (0..=states as StateId).find(|&id| meets(space.state(id))),
            };
            match found {
                Some(id) => self.offer(goal, self.witness_in(&space, id, goal)),
                None => {
                    self.impossible[goal] |= exact && space.is_complete() && states >= space.len()
                }
            }
        }
        self.space = Some(space);
    }

    fn run_to(&self, space: &Space, id: StateId) -> Vec<Move> {
        let (walker, mut state) = (self.walker(), self.machine.initial.clone());
        let moves = space.path(&walker, id).into_iter().map(|label| {
            let step = walker.decode(&state, label);
            self.machine.take(&step, &mut state);
            step
        });
        moves.collect()
    }

    fn witness_in(&self, space: &Space, id: StateId, goal: usize) -> Witness {
        let mut run = self.run_to(space, id);
        run.extend(self.machine.finish(space.state(id), goal, self.walker().1));
        let shortest = self.machine.is_enumerable() || id == 0;
        Witness { length: run.len(), run: run.into(), shortest }
    }

    /// Replays runs, and keeps them as the witnesses of the goals that they meet.
    pub(super) fn record(&mut self, runs: &[Vec<Move>]) {
        for run in runs {
            let (shared, mut state) = (Arc::from(run.as_slice()), self.machine.initial.clone());
            for (index, step) in run.iter().enumerate() {
                for goal in self.machine.met(&state, step).collect::<Vec<_>>() {
                    let shortest = index == 0;
                    self.offer(
                        goal,
                        Witness { run: Arc::clone(&shared), length: index + 1, shortest },
                    );
                }
                self.machine.take(step, &mut state);
            }
        }
    }

    fn offer(&mut self, goal: usize, witness: Witness) {
        assert!(!self.impossible[goal], "a goal that was proved impossible has been met");
        let rank = |witness: &Witness| (witness.length, !witness.shortest);
        if self.witnesses[goal].as_ref().is_none_or(|old| rank(&witness) < rank(old)) {
            self.witnesses[goal] = Some(witness);
        }
    }
}
