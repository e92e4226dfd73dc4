//! Local search for a smaller array.
//!
//! The row that covers least is removed, and cells are changed until its tuples are covered again.
//! Tuples that stay uncovered (*gaps*) gain weight, which drives the search out of local optima.

use crate::counts::{Counted, Gap, Index, MAX_ARITY};
use crate::job::{Answer, Array, FREE, Job, Pick, Row, draw};
use crate::oracle::Oracle;
use crate::repair::Repairer;
use crate::routes::Route;
use crate::tuning::*;

/// Two searchers run in rounds of fixed work, and after each the one behind joins the other. So
/// the result depends on neither the clock nor the number of threads.
pub(crate) fn shrink(oracle: &Oracle, job: Job, array: &mut Array) {
    let sizes = oracle.space().sizes();
    let weighted = job.weights.iter().any(|weights| !weights.is_empty());
    if array.rows.len() <= array.lower_bound {
        return;
    }
    let Some(index) = Index::new(job, sizes, array.rows.len()) else {
        return Route::TooLargeToSearch.take();
    };
    let tuples = index.tuples as f64;
    let spell = job.effort * (STAGNATION_PER_TUPLE * tuples).clamp(STAGNATION.0, STAGNATION.1);
    let total = SPELLS * spell + job.effort * SHEDDING_PER_TUPLE * tuples;
    let spell = spell.max(total * LEAST_STAGNATION);
    let round =
        (spell / ROUNDS_PER_SPELL).min(MAX_ROUND).max(LEAST_ROUND_PER_TUPLE * tuples) as u64;

    let mut first = Searcher::new(oracle, job, &index, array);
    let mut second: Option<Searcher> = None;
    let (mut spent, mut improved) = (0.0, 0.0);
    while first.best.len() > array.lower_bound && spent < total && spent - improved < spell {
        if oracle.monitor().stopped().is_some() {
            break;
        }
        oracle.monitor().progress("search steps", spent as u64, Some(total as u64));
        let before = first.best.len();
        if let Some(second) = &mut second {
            rayon::join(|| first.run(round), || second.run(round));
            match first.best.len().cmp(&second.best.len()) {
                std::cmp::Ordering::Less => second.join(&first),
                std::cmp::Ordering::Greater => first.join(second),
                std::cmp::Ordering::Equal => {}
            }
        } else {
            first.run(round);
            second = (first.best.len() > array.lower_bound).then(|| first.fork());
        }
        spent += round as f64;
        if first.best.len() < before {
            improved = spent;
        }
    }
    drop(second);
    array.rows = std::mem::take(&mut first.best);
    if weighted {
        first.array = Counted::new(&index, job, sizes, &array.rows);
        array.rows = first.reweigh(oracle, job);
    }
}

#[derive(Clone)]
struct Searcher<'a> {
    array: Counted<'a>,
    repairer: Repairer<'a>,
    /// The first rows keep the cells that these pin.
    seeds: &'a [Row],
    lower_bound: usize,
    /// The smallest array that covered everything.
    best: Vec<Row>,
    step: u64,
    /// For each row and parameter, the step that last changed the cell.
    changed: Vec<Vec<u64>>,
    rng: fastrand::Rng,
    /// For each pick of the tuple at hand, the uncovered tuples that share it, with their weights.
    sharing: [Vec<(Gap, i64)>; MAX_ARITY],
    trial: Row,
}

impl<'a> Searcher<'a> {
    fn new(oracle: &Oracle<'a>, job: Job<'a>, index: &'a Index, array: &Array) -> Self {
        let sizes = oracle.space().sizes();
        Self {
            array: Counted::new(index, job, sizes, &array.rows),
            repairer: oracle.repairer.clone(),
            seeds: job.seeds,
            lower_bound: array.lower_bound,
            best: array.rows.clone(),
            step: 100,
            changed: vec![vec![0; sizes.len()]; array.rows.len()],
            rng: fastrand::Rng::with_seed(job.seed),
            sharing: Default::default(),
            trial: Vec::new(),
        }
    }

    fn fork(&mut self) -> Self {
        Self { rng: self.rng.fork(), ..self.clone() }
    }

    fn join(&mut self, leader: &Self) {
        Route::SearchersJoined.take();
        self.array.copy_from(&leader.array);
        self.best.clone_from(&leader.best);
    }

    fn work(&self) -> u64 {
        self.array.work + self.repairer.work
    }

    fn run(&mut self, work: u64) {
        let end = self.work() + work;
        loop {
            if self.array.gaps.is_empty() && !self.keep_and_remove() {
                return;
            }
            if self.work() >= end {
                return;
            }
            if !self.array.gaps.is_empty() {
                self.step();
            }
        }
    }

    /// Records an array that covers everything. Returns whether a row could then be removed.
    fn keep_and_remove(&mut self) -> bool {
        let array = &mut self.array;
        self.best = array.rows.iter().map(|&row| array.row(row).to_vec()).collect();
        array.work += self.best.iter().map(|row| 8 + row.len() as u64).sum::<u64>();
        let loose = array.rows.iter().copied().filter(|&row| row >= self.seeds.len());
        let weakest = loose.min_by_key(|&row| array.losses(row).iter().sum::<i64>());
        self.best.len() > self.lower_bound && weakest.map(|row| array.remove(row)).is_some()
    }

    fn step(&mut self) {
        self.step += 1;
        let gap = self.array.gaps[self.rng.usize(..self.array.gaps.len())];
        let is_greedy = self.rng.u32(..RANDOM_WALK_PERIOD) > 0;
        match is_greedy.then(|| self.best_change(&gap)).flatten() {
            Some((row, pick, score)) => {
                Route::CellChanged.take();
                self.change(row, pick);
                if score <= 0 {
                    self.array.raise_weights();
                }
            }
            None => {
                let rows = if is_greedy { self.cheapest(&gap) } else { Vec::new() };
                self.force(&gap, rows);
                self.array.raise_weights();
            }
        }
    }

    fn change(&mut self, row: usize, pick: Pick) {
        self.array.set(row, pick);
        self.changed[row][pick.0 as usize] = self.step;
    }

    fn is_pinned(&self, row: usize, parameter: u16) -> bool {
        self.seeds.get(row).is_some_and(|seed| seed[parameter as usize] != FREE)
    }

    fn allows(&mut self, row: usize, (parameter, value): Pick) -> bool {
        if self.repairer.space.checks_of[parameter as usize].is_empty() {
            return true;
        }
        self.trial.clear();
        self.trial.extend_from_slice(self.array.row(row));
        self.trial[parameter as usize] = value;
        self.repairer.accepts(&self.trial, parameter)
    }

    /// The valid change of one cell that covers `gap` and gains most, with its gain.
    fn best_change(&mut self, gap: &Gap) -> Option<(usize, Pick, i64)> {
        let picks = gap.picks();
        for (sharing, pick) in self.sharing.iter_mut().zip(picks) {
            let gaps = self.array.gaps.iter().filter(|other| other.picks().contains(pick));
            sharing.clear();
            sharing.extend(gaps.map(|other| (*other, self.array.weight(other))));
        }
        let mut work = (20 + self.array.rows.len() + self.array.gaps.len()) * picks.len();
        // Ties go to the cell that has rested longest.
        let mut best: Option<((i64, u64), usize, Pick)> = None;
        for place in 0..self.array.rows.len() {
            let row = self.array.rows[place];
            let cells = self.array.row(row);
            let wrong = |bits: u32, &(p, v): &Pick| bits << 1 | u32::from(cells[p as usize] != v);
            let wrong = picks.iter().rev().fold(0, wrong);
            if !wrong.is_power_of_two() {
                continue;
            }
            let at = wrong.trailing_zeros() as usize;
            let parameter = picks[at].0;
            let rest = self.step - self.changed[row][parameter as usize].min(self.step);
            if rest <= TABU_TENURE || self.is_pinned(row, parameter) {
                continue;
            }
            let held = |&(p, v): &Pick| p == parameter || cells[p as usize] == v;
            let won = self.sharing[at].iter().filter(|(other, _)| other.picks().iter().all(held));
            let gain: i64 = won.map(|(_, weight)| weight).sum();
            work += 2 + self.sharing[at].len();
            let rank = (gain - self.array.losses(row)[parameter as usize], rest);
            if best.is_none_or(|(top, ..)| rank > top) && self.allows(row, picks[at]) {
                best = Some((rank, row, picks[at]));
            }
        }
        self.array.work += work as u64 / 2;
        best.map(|((score, _), row, pick)| (row, pick, score))
    }

    /// The rows that would lose least by taking `gap`, before constraints ask for more changes.
    fn cheapest(&mut self, gap: &Gap) -> Vec<usize> {
        let width = self.repairer.space.sizes().len();
        self.array.work += (self.array.rows.len() * (gap.picks().len() + width / 8)) as u64;
        let mut ranked = Vec::new();
        for &row in &self.array.rows {
            let (cells, losses) = (self.array.row(row), self.array.losses(row));
            // A cell of average loss stands for those further changes.
            let (mut loss, mut last) = (losses.iter().sum::<i64>() / losses.len() as i64, 0);
            for &(p, _) in gap.picks().iter().filter(|&&(p, v)| cells[p as usize] != v) {
                (loss, last) = (loss + losses[p as usize], self.changed[row][p as usize].max(last));
            }
            ranked.extend((last + TABU_TENURE < self.step).then_some((loss, last, row)));
        }
        if ranked.len() > CHEAPEST_TRIES {
            ranked.select_nth_unstable(CHEAPEST_TRIES);
            ranked.truncate(CHEAPEST_TRIES);
            ranked.sort_unstable();
        }
        ranked.into_iter().map(|(.., row)| row).collect()
    }

    /// Writes `gap` into the best of `rows` and a few random ones, with whatever else the
    /// constraints then ask for.
    fn force(&mut self, gap: &Gap, mut rows: Vec<usize>) {
        self.array.work += 50;
        let count = self.array.rows.len();
        rows.extend((0..RANDOM_TRIES.min(count)).map(|_| self.array.rows[self.rng.usize(..count)]));
        let mut best: Option<(i64, usize, Row)> = None;
        for row in rows {
            let Some(cells) = self.repaired(row, gap.picks()) else { continue };
            self.array.work += self.array.gaps.len() as u64;
            let array = &self.array;
            let lose =
                |((old, new), loss): ((&u16, &u16), &i64)| if old == new { 0 } else { 1 + loss };
            let loss: i64 =
                array.row(row).iter().zip(&cells).zip(array.losses(row)).map(lose).sum();
            let is_won = |gap: &&Gap| gap.picks().iter().all(|&(p, v)| cells[p as usize] == v);
            let cost =
                loss - array.gaps.iter().filter(is_won).map(|gap| array.weight(gap)).sum::<i64>();
            if best.as_ref().is_none_or(|best| cost < best.0) {
                best = Some((cost, row, cells));
            }
        }
        let Some((_, row, cells)) = best else { return };
        Route::TupleForced.take();
        for (parameter, value) in (0..).zip(cells) {
            if self.array.row(row)[parameter as usize] != value {
                self.change(row, (parameter, value));
            }
        }
    }

    /// A valid row near `row` that holds `picks`.
    fn repaired(&mut self, row: usize, picks: &[Pick]) -> Option<Row> {
        let mut cells = self.array.row(row).to_vec();
        self.array.work += cells.len() as u64 + 20;
        let mut pins = self.seeds.get(row).cloned().unwrap_or_else(|| vec![FREE; cells.len()]);
        for &(parameter, value) in picks {
            if ![FREE, value].contains(&pins[parameter as usize]) {
                return None;
            }
            (cells[parameter as usize], pins[parameter as usize]) = (value, value);
        }
        let changed: Vec<u16> = picks.iter().map(|pick| pick.0).collect();
        self.repairer.turn = self.rng.usize(..1 << 16);
        if self.repairer.repair(&mut cells, &mut pins, &changed, SEARCH_REPAIR_WORK) == Answer::Yes
        {
            return Some(cells);
        }
        // The best array has a valid row that holds the picks, whose components can be borrowed.
        self.array.work += self.best.len() as u64;
        if row < self.seeds.len() {
            return None;
        }
        let holds = |row: &&Row| picks.iter().all(|&(p, v)| row[p as usize] == v);
        let donor = self.best.iter().find(holds)?;
        Route::ComponentBorrowed.take();
        let space = self.repairer.space;
        for &member in changed.iter().flat_map(|&p| &space.members[space.component[p as usize]]) {
            cells[member as usize] = donor[member as usize];
        }
        Some(cells)
    }

    /// Draws a value by weight for each cell that covers nothing alone.
    fn reweigh(&mut self, oracle: &Oracle, job: Job) -> Vec<Row> {
        for row in 0..self.array.rows.len() {
            for (parameter, weights) in (0..).zip(job.weights).filter(|(_, all)| !all.is_empty()) {
                let pick = (parameter, draw(&mut self.rng, weights.len(), Some(weights)));
                if oracle.is_live(pick)
                    && self.array.row(row)[parameter as usize] != pick.1
                    && self.array.losses(row)[parameter as usize] == 0
                    && !self.is_pinned(row, parameter)
                    && self.allows(row, pick)
                {
                    Route::Reweighed.take();
                    self.array.set(row, pick);
                }
            }
        }
        self.array.rows.iter().map(|&row| self.array.row(row).to_vec()).collect()
    }
}
