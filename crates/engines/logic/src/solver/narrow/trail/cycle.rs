//! Refuting `x < y and y < x` at once, where narrowing would take a round for each value.
//!
//! Say that a bound on `x` follows from older, looser bounds on `x`, by rules that pass any shift
//! of those on unchanged. Then whatever value `x` has, the same rules show that it is lower. So
//! their other causes cannot hold together. If the cycle passes through the greater of two bounds,
//! that holds only until the other is the greater, and `x` can skip to there.

use rustc_hash::FxHashMap;

use super::{Cause, Conflict, Narrowing, Slack, Trail};
use crate::probe::reached;
use crate::solver::tuning::CYCLE_ROUNDS;

impl Trail {
    /// Draws the conclusion of the cycle that led to entry `from`, if there is one.
    pub(super) fn shortcut_cycle(&mut self, from: usize) -> Narrowing {
        let (last, walked) = self.on_cycle(from);
        self.next_cycle_check = from + (from - walked);
        let Some(last) = last else { return Ok(()) };
        let (end, rounds) =
            (self.entries[last].bound, self.entries[last].repeats.min(CYCLE_ROUNDS));
        let earlier = |at: usize, _| self.entries[at].before.1.map_or(at, |at| at as usize);
        let first = (0..rounds).fold(last, earlier);
        self.next_cycle_check = from + (from - first.min(walked));
        let rates = self.rates(first, last);
        if first == last || rates.last() != Some(&1) {
            return Ok(());
        }
        let (mut others, mut skip) = (Vec::new(), None::<i128>);
        let mut within = vec![false; rates.len()];
        within[last - first] = true;
        for at in (0..rates.len()).rev() {
            let reason = &self.entries[first + at].reason;
            let (true, Some((causes, slack))) = (within[at], reason) else { continue };
            for &cause in &self.causes[causes.clone()] {
                match (self.moving(first, &rates, cause), slack) {
                    (Some(index), _) => within[index] |= cause.0.view != end.view,
                    (None, Slack::All) => {
                        let now = self.bound(cause.0.view);
                        let room = (cause.0.limit - now.limit) / rates[at];
                        skip = Some(skip.map_or(room, |skip| skip.min(room)));
                        others.push(now);
                    }
                    (None, _) => others.push(cause.0),
                }
            }
        }
        reached(if skip.is_some() { "cycle skipped" } else { "cycle refuted" });
        let Some(skip) = skip else {
            self.conflict = others;
            return Err(Conflict);
        };
        self.imply(end.view.at_most(end.limit - skip), others)
    }

    /// Follows the latest causes back to an entry whose view recurs. Also says how far it went.
    fn on_cycle(&self, mut at: usize) -> (Option<usize>, usize) {
        let mut seen = FxHashMap::default();
        loop {
            let entry = &self.entries[at];
            if let Some(later) = seen.insert(entry.bound.view.0, at) {
                return (Some(later), at);
            }
            let causes = entry.reason.iter().flat_map(|reason| &self.causes[reason.0.clone()]);
            let loose = causes.filter(|cause| cause.1 > 0);
            match loose.filter_map(|cause| self.entry_of(cause.0)).max() {
                Some(latest) if entry.repeats > 0 => at = latest as usize,
                _ => return (None, at),
            }
        }
    }

    /// How far each entry from `first` shifts, up or down, when the older bounds on the view of
    /// `last` shift by one. 0 unless that is a whole number.
    fn rates(&self, first: usize, last: usize) -> Vec<i128> {
        let (view, mut rates) = (self.entries[last].bound.view, Vec::new());
        for (at, entry) in (first..).zip(&self.entries[first..=last]) {
            let rate = match &entry.reason {
                _ if entry.bound.view == view && at < last => Some(1),
                Some((causes, slack @ (Slack::Linear(_) | Slack::All))) => {
                    let causes = self.causes[causes.clone()].iter();
                    let rated =
                        |&cause: &Cause| Some((rates[self.moving(first, &rates, cause)?], cause.1));
                    exact_rate(*slack, causes.filter_map(rated))
                }
                _ => None,
            };
            rates.push(rate.unwrap_or(0));
        }
        rates
    }

    /// The position in `rates` of a cause that shifts.
    fn moving(&self, first: usize, rates: &[i128], (bound, weight): Cause) -> Option<usize> {
        let at = (self.entry_of(bound)? as usize).checked_sub(first)?;
        (weight > 0 && *rates.get(at)? > 0).then_some(at)
    }
}

/// A conclusion's rate, given the rate and weight of each cause that shifts.
fn exact_rate(slack: Slack, mut causes: impl Iterator<Item = (i128, i128)>) -> Option<i128> {
    let Slack::Linear(worth) = slack else {
        let (rate, _) = causes.next()?;
        return causes.all(|other| other.0 == rate).then_some(rate);
    };
    let total =
        causes.try_fold(0i128, |sum, (rate, weight)| sum.checked_add(rate.checked_mul(weight)?))?;
    (total % worth == 0).then(|| total / worth)
}
