//! An array under change, which knows what each of its cells alone covers.
//!
//! Each tuple keeps how many rows cover it and the XOR of their numbers, which names the row when
//! there is just one. So a changed cell updates every cell's loss with no search.

use crate::job::{FREE, Job, Pick, Row};
use crate::tuning::MAX_SEARCH_BYTES;

/// An uncovered tuple is kept in an array of this length.
pub(crate) const MAX_ARITY: usize = 8;
/// A tuple's count, with the two that a given row adds, fits 16 bits.
const MAX_ROWS: usize = 65_000;

/// Where each tuple stands.
pub(crate) struct Index {
    /// For each parameter and arity, a record for each of its sets: where the set's tuples start,
    /// the parameter's stride, and then each other parameter with its stride.
    records: Vec<[Vec<u32>; MAX_ARITY]>,
    /// For each parameter, how many sets it is in.
    degree: Vec<u64>,
    pub tuples: usize,
}

impl Index {
    /// `None` if the job is too large to search.
    pub fn new(job: Job, sizes: &[usize], rows: usize) -> Option<Self> {
        let size = |set: &[u16]| set.iter().map(|&p| sizes[p as usize]).product::<usize>();
        let bytes = job.sets.iter().map(|set| 8 * set.len() * set.len() + 16 * size(set));
        let bytes = bytes.sum::<usize>() + 48 * rows * sizes.len();
        if rows > MAX_ROWS
            || bytes > MAX_SEARCH_BYTES
            || job.sets.iter().any(|set| set.len() > MAX_ARITY)
        {
            return None;
        }
        let records = vec![[const { Vec::new() }; MAX_ARITY]; sizes.len()];
        let mut index = Self { records, degree: vec![0; sizes.len()], tuples: 0 };
        for set in job.sets.iter() {
            let stride = |n: usize| size(&set[n + 1..]) as u32;
            for (place, &parameter) in set.iter().enumerate() {
                let records = &mut index.records[parameter as usize][set.len() - 1];
                records.extend([index.tuples as u32, stride(place)]);
                for other in (0..set.len()).filter(|&other| other != place) {
                    records.extend([set[other].into(), stride(other)]);
                }
                index.degree[parameter as usize] += 1;
            }
            index.tuples += size(set);
        }
        index.records.iter_mut().flatten().for_each(Vec::shrink_to_fit);
        Some(index)
    }
}

#[derive(Clone, Copy)]
struct Count {
    /// The XOR of the covering rows; with none, the tuple's place among the uncovered.
    owner: u32,
    rows: u16,
    weight: u16,
}

/// A tuple that was covered once, and is not now.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    tuple: u32,
    arity: u8,
    picks: [Pick; MAX_ARITY],
}

impl Gap {
    pub fn picks(&self) -> &[Pick] {
        &self.picks[..self.arity as usize]
    }
}

#[derive(Clone)]
pub(crate) struct Counted<'a> {
    index: &'a Index,
    width: usize,
    cells: Vec<u16>,
    /// For each cell, the weight of the tuples that only it covers.
    loss: Vec<i64>,
    counts: Vec<Count>,
    /// The rows that were not removed, in ascending order.
    pub rows: Vec<usize>,
    pub gaps: Vec<Gap>,
    pub work: u64,
}

impl<'a> Counted<'a> {
    /// Tuples that `rows` do not cover are infeasible. They weigh nothing and never become gaps,
    /// although a row may hold one between two of its changes.
    pub fn new(index: &'a Index, job: Job, sizes: &[usize], rows: &[Row]) -> Self {
        let width = sizes.len();
        let mut loss = vec![0; rows.len() * width];
        let mut counts = vec![Count { owner: 0, rows: 0, weight: 1 }; index.tuples];
        let column = |p: usize| rows.iter().map(|row| u32::from(row[p])).collect();
        let columns: Vec<Vec<u32>> = (0..width).map(column).collect();
        let mut tuples = vec![0u32; rows.len()];
        let mut rest = &mut counts[..];
        for set in job.sets.iter() {
            let set_counts;
            (set_counts, rest) =
                rest.split_at_mut(set.iter().map(|&p| sizes[p as usize]).product());
            for row in job.given.iter().filter(|row| set.iter().all(|&p| row[p as usize] != FREE)) {
                let tuple =
                    set.iter().fold(0, |n, &p| n * sizes[p as usize] + row[p as usize] as usize);
                set_counts[tuple].rows = 2;
            }
            job.idle_tuples(set, sizes).into_iter().for_each(|tuple| set_counts[tuple].rows = 2);
            tuples.fill(0);
            for &parameter in set {
                let size = sizes[parameter as usize] as u32;
                for (tuple, &value) in tuples.iter_mut().zip(&columns[parameter as usize]) {
                    *tuple = tuple.wrapping_mul(size).wrapping_add(value);
                }
            }
            for (row, &tuple) in tuples.iter().enumerate() {
                let count = &mut set_counts[tuple as usize];
                (count.rows, count.owner) = (count.rows.wrapping_add(1), count.owner ^ row as u32);
            }
            for count in set_counts {
                let start = count.owner as usize * width;
                match count.rows {
                    0 => count.weight = 0,
                    1 => set.iter().for_each(|&p| loss[start + p as usize] += 1),
                    _ => {}
                }
            }
        }
        let (cells, rows) = (rows.concat(), (0..rows.len()).collect());
        Self { index, width, cells, loss, counts, rows, gaps: Vec::new(), work: 0 }
    }

    /// As `clone_from`, but never holds a third copy of the counts.
    pub fn copy_from(&mut self, other: &Self) {
        self.cells.copy_from_slice(&other.cells);
        self.loss.copy_from_slice(&other.loss);
        self.counts.copy_from_slice(&other.counts);
        self.rows.clone_from(&other.rows);
        self.gaps.clone_from(&other.gaps);
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u16] {
        &self.cells[row * self.width..][..self.width]
    }

    #[inline]
    pub fn losses(&self, row: usize) -> &[i64] {
        &self.loss[row * self.width..][..self.width]
    }

    #[inline]
    pub fn weight(&self, gap: &Gap) -> i64 {
        self.counts[gap.tuple as usize].weight.into()
    }

    /// Makes the tuples that stay uncovered count for more.
    pub fn raise_weights(&mut self) {
        for gap in &self.gaps {
            let count = &mut self.counts[gap.tuple as usize];
            count.weight = count.weight.saturating_add(1);
        }
    }

    pub fn remove(&mut self, row: usize) {
        self.rows.retain(|&other| other != row);
        let index = self.index;
        for (parameter, records) in index.records.iter().enumerate() {
            self.work += index.degree[parameter];
            let value = self.row(row)[parameter];
            for (arity, records) in (1..).zip(records) {
                // Each set is met once, at its first parameter.
                let leads = |record: &&[u32]| record.get(2).is_none_or(|&p| p as usize > parameter);
                for record in records.chunks_exact(2 * arity).filter(leads) {
                    let tuple = self.prefix(row, record) + u32::from(value) * record[1];
                    self.leave(tuple, row, (parameter as u16, value), record);
                }
            }
        }
    }

    pub fn set(&mut self, row: usize, (parameter, value): Pick) {
        let index = self.index;
        self.work += index.degree[parameter as usize];
        let old = std::mem::replace(&mut self.cells[row * self.width + parameter as usize], value);
        for (arity, records) in (1..).zip(&index.records[parameter as usize]) {
            // The usual arities get loops of their own, which the compiler unrolls.
            match arity {
                _ if records.is_empty() => {}
                2 => self.shift(row, parameter, (old, value), records.chunks_exact(4)),
                3 => self.shift(row, parameter, (old, value), records.chunks_exact(6)),
                _ => self.shift(row, parameter, (old, value), records.chunks_exact(2 * arity)),
            }
        }
    }

    #[inline(always)]
    fn shift<'r>(
        &mut self,
        row: usize,
        parameter: u16,
        (old, new): (u16, u16),
        records: impl Iterator<Item = &'r [u32]>,
    ) {
        for record in records {
            let prefix = self.prefix(row, record);
            let tuple = |value: u16| prefix.wrapping_add(u32::from(value).wrapping_mul(record[1]));
            self.leave(tuple(old), row, (parameter, old), record);
            self.enter(tuple(new), row, parameter, record);
        }
    }

    #[inline(always)]
    fn prefix(&self, row: usize, record: &[u32]) -> u32 {
        let cells = self.row(row);
        record[2..].chunks_exact(2).fold(record[0], |sum, other| {
            sum.wrapping_add(u32::from(cells[other[0] as usize]).wrapping_mul(other[1]))
        })
    }

    #[inline(always)]
    fn leave(&mut self, tuple: u32, row: usize, pick: Pick, record: &[u32]) {
        let count = &mut self.counts[tuple as usize];
        (count.rows, count.owner) = (count.rows.wrapping_sub(1), count.owner ^ row as u32);
        let (owner, weight) = (count.owner as usize, i64::from(count.weight));
        match count.rows {
            1 => self.charge(owner, pick.0, record, weight),
            0 if weight > 0 => {
                count.owner = self.gaps.len() as u32;
                let mut picks = [pick; MAX_ARITY];
                for (slot, other) in picks[1..].iter_mut().zip(record[2..].chunks_exact(2)) {
                    *slot = (other[0] as u16, self.row(row)[other[0] as usize]);
                }
                self.gaps.push(Gap { tuple, arity: (record.len() / 2) as u8, picks });
                self.charge(row, pick.0, record, -weight);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn enter(&mut self, tuple: u32, row: usize, parameter: u16, record: &[u32]) {
        let count = &mut self.counts[tuple as usize];
        let (before, owner, weight) = (count.rows, count.owner as usize, i64::from(count.weight));
        (count.rows, count.owner) = (before.wrapping_add(1), count.owner ^ row as u32);
        match before {
            1 => self.charge(owner, parameter, record, -weight),
            0 if weight > 0 => {
                count.owner = row as u32;
                self.gaps.swap_remove(owner);
                if let Some(moved) = self.gaps.get(owner) {
                    self.counts[moved.tuple as usize].owner = owner as u32;
                }
                self.charge(row, parameter, record, weight);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn charge(&mut self, row: usize, parameter: u16, record: &[u32], weight: i64) {
        let losses = &mut self.loss[row * self.width..];
        losses[parameter as usize] = losses[parameter as usize].wrapping_add(weight);
        for other in record[2..].chunks_exact(2) {
            losses[other[0] as usize] = losses[other[0] as usize].wrapping_add(weight);
        }
    }
}
