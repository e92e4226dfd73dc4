//! The first array, built a parameter at a time (IPOG: Lei et al., 2007).
//!
//! Each new column first takes the value that covers most in every row. Tuples that are left over
//! then go into free cells, or into new rows. On the way it finds a lower bound: the most feasible
//! tuples of any one set, since each of them needs a row.

use std::cmp::Reverse;

use crate::job::{Answer, Array, FREE, Job, Pick, Row, draw, picks};
use crate::oracle::Oracle;
use crate::routes::Route;
use crate::tuning::MAX_REFUSALS;

pub(crate) fn build(oracle: &mut Oracle, job: Job) -> Array {
    let sizes = oracle.space().sizes();
    let live = |p: usize| (0..sizes[p] as u16).filter(|&v| oracle.is_live((p as u16, v))).count();
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_cached_key(|&parameter| Reverse(live(parameter)));
    let mut rank = vec![0; sizes.len()];
    order.iter().enumerate().for_each(|(place, &parameter)| rank[parameter] = place);
    let mut closed_by = vec![Vec::new(); sizes.len()];
    for (index, set) in job.sets.iter().enumerate() {
        if let Some(&last) = set.iter().max_by_key(|&&parameter| rank[parameter as usize]) {
            closed_by[last as usize].push(index as u32);
        }
    }

    let mut rng = fastrand::Rng::with_seed(job.seed);
    let mut draft = Draft::new(sizes);
    for seed in job.seeds {
        draft.add(oracle, &picks(seed));
    }
    let mut lower_bound = draft.rows.len();
    for (done, &parameter) in order.iter().enumerate() {
        if oracle.feasible(&[]) != Answer::Yes || oracle.monitor().stopped().is_some() {
            break;
        }
        oracle.monitor().progress("parameters", done as u64, Some(order.len() as u64));
        let mut column = Column::new(oracle, job, parameter as u16, &closed_by[parameter]);
        column.fill(&mut draft, oracle, &mut rng);
        lower_bound = lower_bound.max(column.place_rest(&mut draft, oracle));
    }

    for (row, pins) in draft.rows.iter_mut().zip(&draft.pins) {
        for at in (0..row.len()).filter(|&at| pins[at] == FREE) {
            let value = draw(&mut rng, sizes[at], job.weights.get(at));
            let old = std::mem::replace(&mut row[at], value);
            if !oracle.is_live((at as u16, value)) || !oracle.repairer.accepts(row, at as u16) {
                row[at] = old;
            }
        }
    }
    Array { rows: draft.rows, lower_bound }
}

/// Partial rows, each with a valid row that completes it.
struct Draft {
    pins: Vec<Row>,
    rows: Vec<Row>,
    /// For each parameter and value, the rows that pin it, as bits.
    holding: Vec<Vec<Vec<u64>>>,
    /// For each parameter, the rows that leave it free.
    free: Vec<Vec<u64>>,
}

impl Draft {
    fn new(sizes: &[usize]) -> Self {
        let holding = sizes.iter().map(|&size| vec![Vec::new(); size]).collect();
        Self { pins: Vec::new(), rows: Vec::new(), holding, free: vec![Vec::new(); sizes.len()] }
    }

    fn add(&mut self, oracle: &mut Oracle, picks: &[Pick]) {
        let Some(row) = oracle.complete(picks) else { return };
        let index = self.rows.len();
        for free in &mut self.free {
            free.resize(index / 64 + 1, 0);
            free[index / 64] |= 1 << (index % 64);
        }
        self.pins.push(vec![FREE; row.len()]);
        self.rows.push(row);
        self.mark(index, picks);
    }

    fn pin(&mut self, oracle: &mut Oracle, index: usize, picks: &[Pick]) -> bool {
        let fits =
            oracle.impose(&mut self.rows[index], &mut self.pins[index], picks) == Answer::Yes;
        if fits {
            self.mark(index, picks);
        }
        fits
    }

    fn mark(&mut self, index: usize, picks: &[Pick]) {
        for &(parameter, value) in picks {
            self.pins[index][parameter as usize] = value;
            self.free[parameter as usize][index / 64] &= !(1 << (index % 64));
            let holding = &mut self.holding[parameter as usize][value as usize];
            holding.resize(holding.len().max(index / 64 + 1), 0);
            holding[index / 64] |= 1 << (index % 64);
        }
    }

    /// Among the 64 rows of a word, those that hold a tuple and those that have room for it.
    fn matches(&self, word: usize, tuple: &[Pick]) -> (u64, u64) {
        tuple.iter().fold((!0, !0), |(hold, room), &(parameter, value)| {
            let holding = self.holding[parameter as usize][value as usize].get(word).unwrap_or(&0);
            (hold & holding, room & (holding | self.free[parameter as usize][word]))
        })
    }

    /// Puts a feasible tuple into a row of `words` that has room, or else into a new row. Returns
    /// the row.
    fn place(&mut self, oracle: &mut Oracle, tuple: &[Pick], words: &[usize]) -> usize {
        let mut roomy = Vec::new();
        for &word in words {
            let (hold, room) = self.matches(word, tuple);
            if hold != 0 {
                Route::TupleHeld.take();
                return word * 64 + hold.trailing_zeros() as usize;
            }
            if roomy.len() < MAX_REFUSALS {
                roomy.extend(bits(room).map(|bit| word * 64 + bit));
            }
        }
        let spent =
            |&row: &usize| tuple.iter().filter(|p| self.pins[row][p.0 as usize] == FREE).count();
        roomy.sort_by_key(spent);
        let fitted = roomy.into_iter().find(|&row| self.pin(oracle, row, tuple));
        Route::TupleFitted.take_if(fitted.is_some());
        fitted.unwrap_or_else(|| {
            Route::TupleInNewRow.take();
            self.add(oracle, tuple);
            self.rows.len().saturating_sub(1)
        })
    }
}

/// The tuples that are still wanted over the sets that one parameter closes.
struct Column<'a> {
    parameter: u16,
    sizes: &'a [usize],
    /// How many words hold a bit for each of its values.
    width: usize,
    /// For each set and each tuple of its other parameters, the wanted values.
    wanted: Vec<u64>,
    /// Each set's other parameters.
    others: Vec<u16>,
    sets: Vec<Set>,
}

struct Set {
    others: std::ops::Range<usize>,
    /// Where its part of `wanted` starts.
    start: usize,
    /// The tuples that the given rows do not cover, and how many of them are still wanted.
    asked: usize,
    left: usize,
}

impl<'a> Column<'a> {
    fn new(oracle: &Oracle<'a>, job: Job, parameter: u16, sets: &[u32]) -> Self {
        let sizes = oracle.space().sizes();
        let width = sizes[parameter as usize].div_ceil(64);
        Route::WideColumn.take_if(width > 1);
        let mut all = vec![0; width];
        let is_wanted =
            |v: u16| oracle.is_live((parameter, v)) && job.idle_value(parameter) != Some(v);
        for value in (0..sizes[parameter as usize]).filter(|&value| is_wanted(value as u16)) {
            all[value / 64] |= 1 << (value % 64);
        }
        let live: usize = all.iter().map(|word: &u64| word.count_ones() as usize).sum();
        let (wanted, others) = (Vec::new(), Vec::new());
        let mut column = Self { parameter, sizes, width, wanted, others, sets: Vec::new() };
        for &set in sets {
            let (first, start) = (column.others.len(), column.wanted.len());
            column.others.extend(job.sets.get(set as usize).iter().filter(|&&p| p != parameter));
            let prefixes: usize =
                column.others[first..].iter().map(|&p| sizes[p as usize]).product();
            column.wanted.extend(all.iter().cycle().take(prefixes * width));
            let idle = job.idle_tuples(&column.others[first..], sizes);
            idle.iter().for_each(|n| column.wanted[start + n * width..][..width].fill(0));
            let (others, left) = (first..column.others.len(), (prefixes - idle.len()) * live);
            column.sets.push(Set { others, start, asked: 0, left });
        }
        job.given.iter().for_each(|row| column.strike_row(row));
        column.sets.iter_mut().for_each(|set| set.asked = set.left);
        column
    }

    /// Where a row's tuple over a set's other parameters stands in `wanted`.
    #[inline]
    fn slot(&self, set: &Set, pins: &[u16]) -> Option<usize> {
        let mut index = 0;
        for &other in &self.others[set.others.clone()] {
            let value = pins[other as usize];
            if value == FREE {
                return None;
            }
            index = index * self.sizes[other as usize] + value as usize;
        }
        Some(set.start + index * self.width)
    }

    #[inline]
    fn strike(&mut self, set: usize, slot: usize, value: u16) {
        let (word, bit) = (&mut self.wanted[slot + value as usize / 64], value % 64);
        self.sets[set].left -= (*word >> bit & 1) as usize;
        *word &= !(1 << bit);
    }

    fn strike_row(&mut self, pins: &[u16]) {
        let value = pins[self.parameter as usize];
        if value == FREE {
            return;
        }
        for set in 0..self.sets.len() {
            if let Some(slot) = self.slot(&self.sets[set], pins) {
                self.strike(set, slot, value);
            }
        }
    }

    /// Gives each row the value that covers most, or none if none covers anything.
    fn fill(&mut self, draft: &mut Draft, oracle: &mut Oracle, rng: &mut fastrand::Rng) {
        let at = self.parameter as usize;
        draft.pins.iter().for_each(|pins| self.strike_row(pins));
        let mut open: Vec<usize> = (0..self.sets.len()).collect();
        let mut gains = vec![0u32; self.sizes[at]];
        let mut slots = Vec::new();
        for row in 0..draft.rows.len() {
            open.retain(|&set| self.sets[set].left > 0);
            if open.is_empty() || (row % 256 == 0 && oracle.monitor().stopped().is_some()) {
                return;
            }
            if draft.pins[row][at] != FREE {
                continue;
            }
            gains.fill(0);
            slots.clear();
            for &set in &open {
                let Some(slot) = self.slot(&self.sets[set], &draft.pins[row]) else { continue };
                for (word, &wanted) in self.wanted[slot..slot + self.width].iter().enumerate() {
                    bits(wanted).for_each(|bit| gains[word * 64 + bit] += 1);
                }
                slots.push((set, slot));
            }
            let turn = rng.usize(..gains.len());
            while let Some(best) = (turn..gains.len()).chain(0..turn).max_by_key(|&v| gains[v])
                && gains[best] > 0
            {
                if draft.pin(oracle, row, &[(self.parameter, best as u16)]) {
                    slots.iter().for_each(|&(set, slot)| self.strike(set, slot, best as u16));
                    break;
                }
                Route::ClassRefused.take();
                let class = |value: usize| oracle.space().class(self.parameter, value as u16);
                (0..gains.len()).filter(|&v| class(v) == class(best)).for_each(|v| gains[v] = 0);
            }
        }
    }

    /// Places the tuples that are left. Returns the most feasible tuples that any set asked for.
    fn place_rest(&self, draft: &mut Draft, oracle: &mut Oracle) -> usize {
        let mut most = 0;
        // Words of rows that gained tuples here, which `wanted` does not know of.
        let mut touched = vec![false; draft.rows.len().div_ceil(64)];
        let mut tuple = Vec::new();
        for set in &self.sets {
            let mut feasible = set.asked - set.left;
            if set.left > 0 && oracle.monitor().stopped().is_none() {
                let others = &self.others[set.others.clone()];
                let members = || others.iter().chain([&self.parameter]);
                let has_room = |word: usize| members().any(|&p| draft.free[p as usize][word] != 0);
                let words: Vec<_> =
                    (0..touched.len()).filter(|&w| touched[w] || has_room(w)).collect();
                let prefixes: usize = others.iter().map(|&p| self.sizes[p as usize]).product();
                let wanted = &self.wanted[set.start..set.start + prefixes * self.width];
                for (index, &word) in wanted.iter().enumerate().filter(|(_, word)| **word != 0) {
                    let mut prefix = index / self.width;
                    tuple.clear();
                    for &other in others.iter().rev() {
                        let size = self.sizes[other as usize];
                        tuple.push((other, (prefix % size) as u16));
                        prefix /= size;
                    }
                    for bit in bits(word) {
                        tuple.truncate(others.len());
                        tuple.push((self.parameter, (index % self.width * 64 + bit) as u16));
                        if oracle.feasible(&tuple) == Answer::Yes {
                            feasible += 1;
                            let row = draft.place(oracle, &tuple, &words);
                            Route::TupleInLaterWord.take_if(row >= 64);
                            touched.resize(draft.rows.len().div_ceil(64), true);
                            touched.get_mut(row / 64).into_iter().for_each(|word| *word = true);
                        }
                    }
                }
            }
            most = most.max(feasible);
        }
        most
    }
}

fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
