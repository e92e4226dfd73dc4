//! Settling a goal where the reachable states are too many to visit: the cheap ways first.

use super::bounded::Bounded;
use super::pdr::{Pdr, Proof};
use super::prover::{Prover, Step};
use super::{Run, Search, Vector};
use crate::goal::Goal;
use crate::slice::Move;

/// How often an extreme is proved unreachable before the best one reached will do.
const REFINEMENTS: usize = 6;
const MAX_SHORTENED: usize = 3000;
const MAX_REPLAYED: usize = 32;

impl Prover<'_> {
    /// `ideal` is the most extreme step that the lemmas allow.
    pub(super) fn pursue(&mut self, goal: &Goal, ideal: &Step) -> Search {
        let rank = |step: &Step| goal.rank(&step.run.state, &step.new);
        let mut bound = rank(ideal);
        if let Some(step) = self.steer(&goal.pinned(&bound)) {
            return self.vector(goal, &step, true);
        }
        let steered = if bound.is_empty() { None } else { self.steer(goal) };
        let mut best = match steered.map_or_else(|| self.search(goal, 1), Search::Found) {
            Search::Found(step) => step,
            Search::Impossible => return Search::Impossible,
            Search::Unknown(limit) => {
                let visited =
                    self.reach.explicit.as_ref().and_then(|explicit| explicit.nearest(goal));
                let found = |vector| Search::Found(Vector { best: bound.is_empty(), ..vector });
                return visited.map_or(Search::Unknown(limit), found);
            }
        };
        for round in 0..REFINEMENTS {
            if rank(&best) == bound {
                break;
            }
            let pinned = goal.pinned(&bound);
            let steered = if round == 0 { None } else { self.steer(&pinned) };
            match steered.map_or_else(|| self.search(&pinned, 4), Search::Found) {
                Search::Found(step) => best = step,
                Search::Unknown(_) => break,
                Search::Impossible => match self.optimum(goal, &[]) {
                    Search::Found(step) => bound = rank(&step),
                    _ => break,
                },
            }
        }
        if rank(&best) != bound {
            best = self.approach(goal, &bound, best);
        }
        self.vector(goal, &best, rank(&best) == bound)
    }

    /// The nearest to an extreme that could not be reached: its weightier values, and then the
    /// best step from the state that has them.
    fn approach(&mut self, goal: &Goal, bound: &[i128], mut best: Step) -> Step {
        let lengths = std::iter::successors(Some(bound.len() / 2), |length| Some(length / 2));
        for length in lengths.take_while(|&length| length > 0) {
            if goal.rank(&best.run.state, &best.new)[..length] == bound[..length] {
                break;
            }
            if let Some(step) = self.steer(&goal.pinned(&bound[..length])) {
                best = step;
                break;
            }
        }
        let here: Vec<_> =
            self.slice.stored().map(|v| self.unrolling.fixed(v, 0, best.run.state[v])).collect();
        match self.optimum(goal, &here) {
            Search::Found(step) => self.take(best.run.clone(), step.last, goal).unwrap_or(best),
            _ => best,
        }
    }

    /// Bounded search from the latest run, and then a proof, each with a `share` of its budget.
    fn search(&mut self, goal: &Goal, share: usize) -> Search<Step> {
        let (reach, slice) = (self.reach, self.slice);
        let size = self.unrolling.terms.size();
        let from = self.pool[self.pool.len() - 1].clone();
        let bounded = self.bounded.get_or_insert_with(|| Bounded::new(reach, slice));
        let deepest = reach.effort((24_000 / size).clamp(4, 12)).min(64);
        let depths = [2, 4, 8, 12, 24, 64].into_iter().take_while(|&depth| depth <= deepest);
        let moves =
            depths.map(|depth| bounded.search(&from.state, goal, depth)).find_map(|found| {
                match found {
                    Search::Found(moves) => Some(Some(moves)),
                    Search::Impossible => None,
                    Search::Unknown(_) => Some(None),
                }
            });
        if let Some(step) = moves.flatten().and_then(|moves| self.follow(&from, moves, goal)) {
            return Search::Found(step);
        }
        let pdr = self.pdr.get_or_insert_with(|| Pdr::new(reach, slice, &self.lemmas));
        match pdr.prove(goal, reach.effort((400_000 / size).clamp(100, 4000)) / share) {
            Proof::Unreachable(lemmas) => {
                self.learn(lemmas);
                Search::Impossible
            }
            Proof::Run(moves) => match self.follow(&self.pool[0].clone(), moves, goal) {
                Some(step) => Search::Found(step),
                None => Search::Unknown(reach.limit()),
            },
            Proof::Unknown => Search::Unknown(reach.limit()),
        }
    }

    /// Makes `moves` after `from`. The last must meet `goal`.
    fn follow(&mut self, from: &Run, mut moves: Vec<Move>, goal: &Goal) -> Option<Step> {
        let last = moves.pop()?;
        let old = moves
            .iter()
            .try_fold(from.state.clone(), |state, next| self.slice.step(&state, next))?;
        let step = self.take(from.then(moves, old), last, goal)?;
        self.pool.push(step.run.clone());
        Some(step)
    }

    /// Replays a run of the slice in the whole model, from where an earlier one that it extends ended.
    fn vector(&mut self, goal: &Goal, step: &Step, best: bool) -> Search {
        let is_prefix =
            |(own, _): &&(Run, Run)| own.moves().eq(step.run.moves().take(own.length()));
        let earlier = self.replayed.iter().rev().find(is_prefix).map(|(_, whole)| whole.clone());
        let (from, mut moves) =
            (earlier.unwrap_or_else(|| Run::at(self.reach.start.clone())), Vec::new());
        let old =
            step.run.moves().skip(from.length()).try_fold(from.state.clone(), |state, own| {
                moves.push(self.slice.widen(&state, own));
                self.slice.spec.step(&state, moves.last()?)
            });
        let whole = old.map(|old| from.then(moves, old));
        self.replayed.drain(..self.replayed.len().saturating_sub(MAX_REPLAYED));
        self.replayed.extend(whole.clone().map(|whole| (step.run.clone(), whole)));
        self.confirm(goal, whole, &step.last, best)
    }

    /// Drops the moves that a run can do without, and then asks for each shorter length in turn.
    pub(super) fn shorten(&mut self, goal: &Goal, vector: Vector) -> Search {
        let (reach, slice) = (self.reach, self.slice);
        let last = slice.difference(&vector.run.state, &vector.new);
        let own = |all: &Move| {
            all.iter().copied().filter(|change| slice.inputs.contains(&change.0)).collect()
        };
        let mut moves: Vec<Move> = vector.run.moves().map(own).chain([last]).collect();
        let start = self.pool[0].clone();
        let until_met = |moves: &[Move]| {
            let mut old = start.state.clone();
            for (index, next) in moves.iter().enumerate() {
                let new = slice.step(&old, next)?;
                if goal.holds(&old, &new) {
                    return Some(moves[..=index].to_vec());
                }
                old = new;
            }
            None
        };
        moves = until_met(&moves).unwrap_or(moves);
        let mut width = if moves.len() <= MAX_SHORTENED { moves.len() / 2 } else { 0 };
        while width > 0 {
            let mut at = 0;
            while at + width < moves.len() {
                match until_met(&[&moves[..at], &moves[at + width..]].concat()) {
                    Some(shorter) => moves = shorter,
                    None => at += width.div_ceil(4),
                }
            }
            width = width * 3 / 4;
        }
        let deepest = reach.effort((100_000 / self.unrolling.terms.size()).clamp(6, 32));
        let bounded = self.bounded.get_or_insert_with(|| Bounded::new(reach, slice));
        let mut best = true;
        for depth in 1..moves.len() {
            match (depth <= deepest).then(|| bounded.search(&start.state, goal, depth)) {
                Some(Search::Impossible) => continue,
                Some(Search::Found(shortest)) => moves = shortest,
                _ => best = false,
            }
            break;
        }
        match self.follow(&start, moves, goal) {
            Some(step) => self.vector(goal, &step, best),
            None => Search::Found(Vector { best: false, ..vector }),
        }
    }
}
