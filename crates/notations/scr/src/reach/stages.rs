//! Settling a goal. One query gives the most extreme step in scope. Where the scope is wider than
//! the reachable states, these stages follow, the cheapest first:
//!
//! 1. the run that the zones give, in a slice that has them;
//! 2. steering, to that extreme and then to any step that meets the goal;
//! 3. bounded model checking;
//! 4. IC3, which finds a run or rules the goal out;
//! 5. refinement: the same for the extreme, and for the next if that one is ruled out.

use super::bounded::Bounded;
use super::ic3::{Proof, SliceIc3};
use super::prover::{Prover, Step};
use super::run::{Run, Search, Vector};
use super::scope::{Reach, Scope};
use super::tuning::{
    BOUNDED_DEPTH, IC3_QUERIES, MAX_REPLAYED, MAX_SHORTENED, MAX_STEPPED, REFINEMENT_SHARE,
    REFINEMENTS, SHORTEST_DEPTH,
};
use crate::goal::Goal;
use crate::slice::{Move, Slice};
use crate::stretch::{Pace, Stretch};

impl Prover<'_> {
    /// The most extreme step that meets `goal`.
    pub fn find(&mut self, goal: &Goal) -> Search {
        let step = match self.optimum(goal, &[]) {
            Search::Found(step) => step,
            Search::Impossible => return Search::Impossible,
            Search::Unknown(limit) => return Search::Unknown(limit),
        };
        let run = match (&self.reach.scope, &self.reach.explicit) {
            (Scope::Any, _) => {
                let mut old = step.run.state;
                self.slice.spec.settle(&mut old);
                Some(Run::at(old))
            }
            (Scope::Exactly(_), Some(explicit)) => explicit.run_to(&step.run.state),
            _ => return self.find_run(goal, &step),
        };
        self.confirm(goal, run, &step.last, true)
    }

    /// The step that meets `goal` after the fewest others.
    pub fn nearest(&mut self, goal: &Goal) -> Search {
        let found = self.find(goal);
        if matches!(found, Search::Impossible) || self.reach.is_any_state() {
            return found;
        }
        let explicit = self.reach.explicit.as_ref();
        let nearest = explicit.and_then(|all| all.nearest(goal));
        let visited_all = explicit.is_some_and(|all| all.is_complete()) && !self.reach.is_stopped();
        match (nearest, found) {
            (Some(nearest), _) => Search::Found(nearest),
            (None, Search::Found(_)) if visited_all => self.disagreement(),
            (None, Search::Found(vector)) => self.shorten(goal, &vector),
            (None, _) if visited_all => Search::Impossible,
            (None, unknown) => unknown,
        }
    }

    /// As [`find`](Self::find), by only the stages that steering and the lemmas seldom leave work for.
    #[cfg(test)]
    pub fn find_by_model_checking(&mut self, goal: &Goal) -> Search {
        self.lemmas.clear();
        match self.model_check(goal, 1) {
            Search::Found(step) => self.vector(goal, &step, goal.extremes.is_empty()),
            Search::Impossible => Search::Impossible,
            Search::Unknown(limit) => Search::Unknown(limit),
        }
    }

    /// `ideal` is the most extreme step that the lemmas allow.
    fn find_run(&mut self, goal: &Goal, ideal: &Step) -> Search {
        let bound = goal.rank(&ideal.run.state, &ideal.new);
        let pinned = goal.pinned(&bound);
        if let Some(step) = self.navigate(ideal, &pinned) {
            #[cfg(test)]
            specwalk_fuzz::reached("navigated");
            return self.vector(goal, &step, true);
        }
        if let Some(step) = self.steer(&pinned).or_else(|| self.regress(&pinned)) {
            #[cfg(test)]
            specwalk_fuzz::reached("steered to the extreme");
            return self.vector(goal, &step, true);
        }
        let steered = if bound.is_empty() { None } else { self.steer(goal) };
        match steered.map_or_else(|| self.model_check(goal, 1), Search::Found) {
            Search::Found(step) => self.refine(goal, bound, step),
            Search::Impossible => Search::Impossible,
            Search::Unknown(limit) => {
                let visited = self.reach.explicit.as_ref().and_then(|all| all.nearest(goal));
                #[cfg(test)]
                specwalk_fuzz::reached(if visited.is_some() {
                    "found among the visited"
                } else {
                    "left open"
                });
                let found = |vector| Search::Found(Vector { best: bound.is_empty(), ..vector });
                visited.map_or(Search::Unknown(limit), found)
            }
        }
    }

    /// Closes the gap between the `best` step that a run reaches, and the `bound` on all ranks.
    fn refine(&mut self, goal: &Goal, mut bound: Vec<i128>, mut best: Step) -> Search {
        let rank = |step: &Step| goal.rank(&step.run.state, &step.new);
        for round in 0..REFINEMENTS {
            if rank(&best) == bound {
                break;
            }
            #[cfg(test)]
            specwalk_fuzz::reached("refinement");
            let pinned = goal.pinned(&bound);
            let steered = if round == 0 { None } else { self.steer(&pinned) };
            match steered.map_or_else(|| self.model_check(&pinned, REFINEMENT_SHARE), Search::Found)
            {
                Search::Found(step) => best = step,
                Search::Unknown(_) => break,
                Search::Impossible => match self.optimum(goal, &[]) {
                    Search::Found(step) => bound = rank(&step),
                    _ => break,
                },
            }
        }
        if rank(&best) != bound {
            #[cfg(test)]
            specwalk_fuzz::reached("extreme approached");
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

    /// Bounded model checking from the latest run, and then IC3 with a `share` of its queries.
    fn model_check(&mut self, goal: &Goal, share: usize) -> Search<Step> {
        let (reach, slice, size) = (self.reach, self.slice, self.unrolling.terms.size());
        let from = self.pool[self.pool.len() - 1].clone();
        let bounded = self.bounded.get_or_insert_with(|| Bounded::new(reach, slice));
        let deepest = reach.effort_for(size, BOUNDED_DEPTH);
        for depth in [2, 4, 8, 12, 24, 64].into_iter().filter(|&depth| depth <= deepest) {
            match bounded.search(&from.state, goal, depth) {
                Search::Found(moves) => {
                    #[cfg(test)]
                    specwalk_fuzz::reached("bounded model checking");
                    return self.follow(&from, moves, goal);
                }
                Search::Impossible => {}
                Search::Unknown(_) => break,
            }
        }
        let ic3 = self.ic3.get_or_insert_with(|| SliceIc3::new(reach, slice, &self.lemmas));
        match ic3.prove(goal, reach.effort_for(size, IC3_QUERIES) / share) {
            Proof::Unreachable(lemmas) => {
                #[cfg(test)]
                specwalk_fuzz::reached("IC3 proves");
                self.learn(lemmas);
                Search::Impossible
            }
            Proof::Run(moves) => {
                #[cfg(test)]
                specwalk_fuzz::reached("IC3 finds a run");
                self.follow(&self.pool[0].clone(), moves, goal)
            }
            Proof::Unknown => Search::Unknown(reach.limit()),
        }
    }

    /// Makes `moves` after `from`. The last must meet `goal`.
    fn follow(&mut self, from: &Run, mut moves: Vec<Move>, goal: &Goal) -> Search<Step> {
        let last = moves.pop().unwrap_or_default();
        let old =
            moves.iter().try_fold(from.state.clone(), |old, next| self.slice.step(&old, next));
        let step = old.and_then(|old| self.take(from.then(moves, old), last, goal));
        self.pool.extend(step.as_ref().map(|step| step.run.clone()));
        step.map_or_else(|| self.disagreement(), Search::Found)
    }

    /// Replays a run of the slice in the whole model, from where an earlier one that it extends ended.
    fn vector(&mut self, goal: &Goal, step: &Step, best: bool) -> Search {
        let is_prefix =
            |run: &Run| run.stretches().eq(step.run.stretches().take(run.stretches().count()));
        let earlier = self.replayed.iter().rev().find(|(sliced, _)| is_prefix(sliced));
        #[cfg(test)]
        specwalk_fuzz::reached(if earlier.is_some() {
            "replay resumed"
        } else {
            "replay from the start"
        });
        let known = earlier.map_or(0, |(sliced, _)| sliced.stretches().count());
        let from = earlier.map_or(&self.pool[0], |(_, whole)| whole);
        let mut work = 3 * MAX_STEPPED;
        let whole =
            widen(self.reach, self.slice, from, step.run.stretches().skip(known), &mut work);
        if whole.is_none() && work == 0 {
            return Search::Unknown(self.reach.limit());
        }
        self.replayed.drain(..self.replayed.len().saturating_sub(MAX_REPLAYED));
        self.replayed.extend(whole.clone().map(|whole| (step.run.clone(), whole)));
        self.confirm(goal, whole, &step.last, best)
    }

    /// Drops the moves that a run can do without, and then asks for each shorter length in turn.
    fn shorten(&mut self, goal: &Goal, vector: &Vector) -> Search {
        let (reach, slice, start) = (self.reach, self.slice, self.pool[0].clone());
        #[cfg(test)]
        specwalk_fuzz::reached("run shortened");
        if vector.run.length() > MAX_SHORTENED {
            return Search::Found(Vector { best: false, ..vector.clone() });
        }
        let last = slice.difference(&vector.run.state, &vector.new);
        let mut moves: Vec<Move> = vector.run.moves().chain([last]).collect();
        moves.iter_mut().for_each(|all| all.retain(|change| slice.inputs.contains(&change.0)));
        let mut moves = drop_moves(slice, &start.state, moves, goal);
        let deepest = reach.effort_for(self.unrolling.terms.size(), SHORTEST_DEPTH);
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
            Search::Found(step) => self.vector(goal, &step, best),
            _ => self.disagreement(),
        }
    }
}

/// Goes on from a run of the whole model with stretches of a slice, for as long as `work` lasts.
fn widen<'s>(
    reach: &Reach,
    slice: &Slice,
    from: &Run,
    stretches: impl Iterator<Item = &'s Stretch>,
    work: &mut usize,
) -> Option<Run> {
    let (mut state, mut made) = (from.state.clone(), Vec::new());
    for stretch in stretches {
        let first = slice.widen(&state, &stretch.first);
        let stretch = match first[..] {
            _ if stretch.times == 1 => first.into(),
            // The spare input goes to and fro.
            [(spare, _)] if stretch.first.is_empty() => {
                Stretch { first, pace: Pace::Alternating(vec![(spare, state[spare])]), ..*stretch }
            }
            _ => stretch.clone(),
        };
        // An output that blinks would end each jump, and the state does not depend on it.
        let needed = if stretch.times > 1 { &reach.stored } else { &reach.whole };
        (needed.make(&stretch, &mut state, work, |_, _| true) == stretch.times).then_some(())?;
        if stretch.times > 1 {
            slice.spec.settle(&mut state);
        }
        made.push(stretch);
    }
    Some(from.then(made, state))
}

/// Delta debugging: drops ever narrower stretches of `moves`, while the rest still meet `goal`.
fn drop_moves(slice: &Slice, start: &[i64], moves: Vec<Move>, goal: &Goal) -> Vec<Move> {
    let until_met = |moves: &[Move]| {
        let mut old = start.to_vec();
        for (index, next) in moves.iter().enumerate() {
            let new = slice.step(&old, next)?;
            if goal.holds(&old, &new) {
                return Some(moves[..=index].to_vec());
            }
            old = new;
        }
        None
    };
    let mut moves = until_met(&moves).unwrap_or(moves);
    let mut width = moves.len() / 2;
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
    moves
}
