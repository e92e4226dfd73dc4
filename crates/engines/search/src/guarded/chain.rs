//! Chaining goals into runs: on to the nearest open goal, but last to one that shuts out others.
//!
//! The next goal is sought breadth first and, if none is near, best first. A goal *shuts out* another
//! if the relaxation reaches the other before it, and no longer after it. A run ends when a fresh
//! start would be the shorter way to each goal that is left.

use std::cmp::Reverse;

use super::machine::InputValues;
use super::plan::{Nearest, Planner};
use super::program::{Move, Witness};
use super::tuning;

pub struct Chain<'a> {
    planner: &'a Planner<'a>,
    witnesses: &'a [Option<Witness>],
    open: Vec<bool>,
    /// The commands that have open goals, in the order in which they are tried: those with
    /// refusals, which cost no other goal anything, and the rest.
    live: [Vec<usize>; 2],
    /// The place of each command in that order, among those that are taken.
    order: Vec<usize>,
    /// One link in so many is looked at for what it shuts out.
    glances: usize,
    /// How many more steps than a fresh start a goal may cost.
    slack: usize,
    /// The goals that were given up. Each shrinks the budget of later searches.
    failures: u32,
    closed: usize,
    /// The planner's work at which the chaining is cut short.
    end: u64,
}

/// A run that is being built.
struct Run {
    moves: Vec<Move>,
    state: Vec<u64>,
    standing: Vec<Standing>,
    /// The goals that wait, each with the goals that meeting it would shut out.
    waiting: Vec<(usize, Vec<usize>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Wanted,
    Waiting,
    /// Has waited, and is now taken whatever it shuts out.
    Due,
    /// Left for another run.
    Later,
}

impl<'a> Chain<'a> {
    /// With no `rng`, commands are tried in the program's order.
    pub fn new(
        planner: &'a Planner<'a>,
        witnesses: &'a [Option<Witness>],
        goals: &[usize],
        mut rng: Option<&mut fastrand::Rng>,
    ) -> Self {
        let mut open = vec![false; planner.goals.len()];
        goals.iter().for_each(|&goal| open[goal] = true);
        let live = [true, false].map(|refused| {
            let mut commands: Vec<usize> = (0..planner.machine.commands()).collect();
            commands.retain(|&command| {
                let mut ways = planner.machine.ways[command].iter();
                ways.any(|&(goal, _)| open[goal] && planner.goals[goal].refused == refused)
            });
            rng.iter_mut().for_each(|rng| rng.shuffle(&mut commands));
            commands
        });
        let slack = rng.map_or(1, |rng| rng.usize(..4));
        let slack = if planner.objective.fewest_runs { usize::MAX } else { slack };
        let mut order = vec![usize::MAX; planner.machine.commands()];
        live[1].iter().enumerate().for_each(|(place, &command)| order[command] = place);
        // In a graph no one move leads back, so that every link would need a look.
        let looks = planner.relaxed.size() * goals.len() as u64 / tuning::SHUTTING_WORK;
        let glances =
            planner.machine.local(&planner.machine.initial).map_or(1, |_| looks as usize + 1);
        let (failures, closed, end) = (0, 0, u64::MAX);
        Self { planner, witnesses, open, live, order, glances, slack, failures, closed, end }
    }

    pub fn until(self, end: u64) -> Self {
        Self { end, ..self }
    }

    pub fn open(&self) -> Vec<usize> {
        (0..self.open.len()).filter(|&goal| self.open[goal]).collect()
    }

    /// Counts the goals of `runs` as met.
    pub fn after(mut self, runs: &[Vec<Move>]) -> Self {
        runs.iter().for_each(|run| drop(self.credit(run)));
        self
    }

    /// The same for one run. It gives the state in which the run ends.
    fn credit(&mut self, moves: &[Move]) -> Vec<u64> {
        let mut state = self.planner.machine.initial.clone();
        moves.iter().for_each(|step| self.take(step, &mut state));
        state
    }

    /// The known runs to the goals that are open, for when the clock has stopped the chaining.
    pub fn known_runs(mut self) -> Vec<Vec<Move>> {
        let known = |goal: usize| Some((goal, self.witnesses[goal].as_ref()?.moves()));
        let mut left: Vec<(usize, &[Move])> = self.open().into_iter().filter_map(known).collect();
        // A longer run often meets the goals of shorter ones.
        left.sort_by_key(|(_, run)| Reverse(run.len()));
        let mut runs = Vec::new();
        for (goal, run) in left {
            if self.open[goal] {
                self.credit(run);
                runs.push(run.to_vec());
            }
        }
        runs
    }

    /// The run, with the open refusals put in where they fit.
    pub fn weave(&mut self, moves: Vec<Move>) -> Vec<Move> {
        let mut room = self.max_length().saturating_sub(moves.len());
        let (mut state, mut woven) = (self.planner.machine.initial.clone(), Vec::new());
        for step in moves.into_iter().map(Some).chain([None]) {
            while let Some((_, refusal)) = self.finish(&state, 0, &|_| room > 0) {
                self.take(&refusal, &mut state);
                woven.push(refusal);
                room -= 1;
            }
            step.iter().for_each(|step| self.take(step, &mut state));
            woven.extend(step);
        }
        woven
    }

    /// Runs that meet the open goals, as far as search can find ways. The first goes on from `start`.
    pub fn runs(mut self, mut start: Vec<Move>) -> Vec<Vec<Move>> {
        let mut runs = Vec::new();
        loop {
            let run = self.run(std::mem::take(&mut start));
            if run.is_empty() {
                return runs;
            }
            runs.push(run);
        }
    }

    fn run(&mut self, moves: Vec<Move>) -> Vec<Move> {
        let (state, standing) = (self.credit(&moves), vec![Standing::Wanted; self.open.len()]);
        let mut run = Run { moves, state, standing, waiting: Vec::new() };
        let mut alive = self.alive(&run.state);
        while run.moves.len() < self.max_length() && !self.planner.must_stop(self.end) {
            let Some((goal, moves)) = self.next(&mut run, &alive) else {
                // Only goals that shut out others are left: take the one that costs fewest.
                run.waiting.retain(|&(goal, _)| self.open[goal]);
                let lost =
                    |all: &[usize]| all.iter().filter(|&&g| self.open[g] && alive[g]).count();
                let least = (0..run.waiting.len()).min_by_key(|&index| lost(&run.waiting[index].1));
                let Some(index) = least else { break };
                run.standing[run.waiting.remove(index).0] = Standing::Due;
                continue;
            };
            let afresh = self.witnesses[goal].as_ref().map_or(usize::MAX, |witness| witness.length);
            let too_long = run.moves.len() + moves.len() > self.max_length();
            if !run.moves.is_empty()
                && (too_long || moves.len().saturating_sub(self.slack) > afresh)
            {
                run.standing[goal] = Standing::Later;
                continue;
            }
            let (mut end, mut met) = (run.state.clone(), Vec::new());
            for step in &moves {
                met.extend(self.planner.machine.met(&end, step));
                self.planner.machine.take(step, &mut end);
            }
            if run.moves.len().is_multiple_of(self.glances)
                && !self.can_undo(&run.state, &end, &moves[0])
            {
                let after = self.alive(&end);
                let lost = |g: &usize| self.open[*g] && alive[*g] && !after[*g] && !met.contains(g);
                let lost: Vec<usize> = (0..after.len()).filter(lost).collect();
                if !lost.is_empty() && run.standing[goal] != Standing::Due {
                    run.standing[goal] = Standing::Waiting;
                    run.waiting.push((goal, lost));
                    continue;
                }
                alive = after;
            }
            moves.iter().for_each(|step| self.take(step, &mut run.state));
            run.moves.extend(moves);
            run.waiting.retain_mut(|(goal, lost)| {
                while lost.pop_if(|&mut other| !self.open[other] || !alive[other]).is_some() {}
                if lost.is_empty() {
                    run.standing[*goal] = Standing::Wanted;
                }
                !lost.is_empty()
            });
        }
        run.moves
    }

    /// The next goal to meet, and the moves that meet it.
    fn next(&mut self, run: &mut Run, alive: &[bool]) -> Option<(usize, Vec<Move>)> {
        let (planner, fresh) = (self.planner, run.moves.is_empty());
        let wanted = |goal: usize| {
            matches!(run.standing[goal], Standing::Wanted | Standing::Due) && (fresh || alive[goal])
        };
        let finish = |state: &[u64]| (0..2).find_map(|list| self.finish(state, list, &wanted));
        if let Some((goal, last)) = finish(&run.state) {
            return Some((goal, vec![last]));
        }
        let mut goals: Vec<usize> =
            (0..alive.len()).filter(|&g| self.open[g] && wanted(g)).collect();
        if goals.is_empty() {
            return None;
        }
        match planner.nearest(&run.state, tuning::NEAREST_WORK, finish) {
            Nearest::Found(goal, moves) => return Some((goal, moves)),
            Nearest::Nowhere if !fresh => {}
            _ => {
                let costs = planner.costs(&run.state, None);
                let is_unknown = |goal: usize| fresh && self.witnesses[goal].is_none();
                goals.sort_by_key(|&goal| (is_unknown(goal), costs.of(goal).unwrap_or(u32::MAX)));
                for &goal in
                    goals.iter().take(if fresh { usize::MAX } else { tuning::TRIES_PER_STATE })
                {
                    let known = if fresh { self.witnesses[goal].as_ref() } else { None };
                    let ratings = (tuning::RATED_STATES[usize::from(!fresh)]
                        >> (self.failures / 4).min(6))
                    .max(50);
                    let budget = planner.work_of(ratings);
                    let found = known.map(|witness| witness.moves().to_vec());
                    match found.or_else(|| planner.towards(&run.state, goal, budget)) {
                        Some(moves) => return Some((goal, moves)),
                        None if fresh => {
                            (self.open[goal], self.failures) = (false, self.failures + 1)
                        }
                        None => {}
                    }
                }
            }
        }
        goals.iter().for_each(|&goal| run.standing[goal] = Standing::Later);
        None
    }

    /// A move that meets a wanted goal here, with the inputs that meet the most.
    fn finish(
        &self,
        state: &[u64],
        list: usize,
        wanted: &impl Fn(usize) -> bool,
    ) -> Option<(usize, Move)> {
        let (planner, machine) = (self.planner, self.planner.machine);
        let counts =
            |g: usize| self.open[g] && planner.goals[g].refused == (list == 0) && wanted(g);
        let local = machine.local(state).filter(|_| list == 1).map(|commands| {
            let mut commands = commands.to_vec();
            commands.sort_unstable_by_key(|&command| self.order[command]);
            commands
        });
        local.as_ref().unwrap_or(&self.live[list]).iter().find_map(|&command| {
            let ways = &machine.ways[command];
            planner.spend(1);
            ways.iter().find(|(goal, cube)| counts(*goal) && machine.code.may_hold(cube, state))?;
            let tuples = machine.tuples(command, state, InputValues::Boundaries);
            planner.spend((tuples.len() * (16 + 4 * ways.len())) as u64);
            let rated = tuples.into_iter().filter_map(|inputs| {
                let step = Move { command, inputs };
                let met: Vec<usize> = machine.met(state, &step).filter(|&g| counts(g)).collect();
                Some((met.len(), *met.first()?, step))
            });
            rated.min_by_key(|&(met, ..)| Reverse(met)).map(|(_, goal, step)| (goal, step))
        })
    }

    fn take(&mut self, step: &Move, state: &mut [u64]) {
        let (planner, before) = (self.planner, self.closed);
        for goal in planner.machine.met(state, step) {
            self.closed += usize::from(std::mem::take(&mut self.open[goal]));
        }
        planner.machine.take(step, state);
        planner.spend(8);
        if self.closed / tuning::GOALS_PER_SWEEP > before / tuning::GOALS_PER_SWEEP {
            for (list, live) in self.live.iter_mut().enumerate() {
                let is_open = |g: usize| self.open[g] && planner.goals[g].refused == (list == 0);
                live.retain(|&command| {
                    planner.machine.ways[command].iter().any(|way| is_open(way.0))
                });
            }
            planner.options.monitor.progress("requirements", self.closed as u64, None);
        }
    }

    /// Whether one move leads back from `end`, so that nothing has been shut out.
    fn can_undo(&self, start: &[u64], end: &[u64], first: &Move) -> bool {
        let machine = self.planner.machine;
        let undoes = |command| {
            let mut state = end.to_vec();
            machine.take(&Move { command, inputs: Vec::new() }, &mut state) && state == start
        };
        start == end || machine.rivals(first.command).any(undoes)
    }

    /// The goals that the relaxation can still reach.
    fn alive(&self, state: &[u64]) -> Vec<bool> {
        let costs = self.planner.costs(state, None);
        (0..self.open.len()).map(|goal| self.open[goal] && costs.of(goal).is_some()).collect()
    }

    fn max_length(&self) -> usize {
        self.planner.objective.longest.or(self.planner.options.max_length).unwrap_or(usize::MAX)
    }
}
