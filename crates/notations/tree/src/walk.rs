//! Going through the tuples that a lane asks for, with the rows that hold them.

use specwalk_core::Grace;
use specwalk_covering::{Group, Pick, Row, Sets, each_missing};

use crate::lane::Lane;
use crate::outline::Outline;

/// Stands for no row, and for no place among a set's tuples.
const NONE: u32 = u32::MAX;

pub struct Walk<'a> {
    pub outline: &'a Outline,
    pub sets: &'a Sets,
    pub lane: Lane,
    pub rows: &'a [&'a Row],
    /// If not, the tuples that a row holds are only counted.
    pub visits_held: bool,
}

/// The tuples that were not visited.
pub struct Passed {
    pub held: usize,
    /// Those that a stop came before.
    pub unseen: usize,
}

impl Walk<'_> {
    /// Visits each tuple with the first row that holds it.
    pub fn run(&self, grace: &Grace, mut visit: impl FnMut(&[Pick], Option<usize>)) -> Passed {
        let (outline, lane) = (self.outline, self.lane);
        // Each parameter's values in this lane, and each row's place among them.
        let (mut values, mut columns) = (Vec::new(), Vec::new());
        for (p, parameter) in (0..).zip(&outline.parameters) {
            let mut allowed: Vec<u16> = (0..parameter.values.len() as u16).collect();
            allowed.retain(|&value| lane.allows(outline, (p, value)));
            let place =
                |row: &&Row| allowed.binary_search(&row[p as usize]).map_or(NONE, |n| n as u32);
            columns.push(Vec::from_iter(self.rows.iter().map(place)));
            values.push(allowed);
        }
        let mut visited = 0;
        let mut offer = |tuple: &[Pick], row: Option<usize>| {
            visited += 1;
            if row.is_some() || self.has_shape(tuple) {
                visit(tuple, row);
            }
        };

        let whole = self.sets.whole().filter(|_| !self.visits_held);
        let mut seen = whole.map_or(0, |group| self.scan(group, grace, |tuple| offer(tuple, None)));
        let (mut places, mut first, mut tuple) =
            (vec![0u32; self.rows.len()], Vec::new(), Vec::new());
        let each_set = |set: &[u16]| {
            if grace.ended().is_some() {
                return false;
            }
            places.fill(0);
            for &parameter in set {
                let size = values[parameter as usize].len() as u32;
                for (place, &cell) in places.iter_mut().zip(&columns[parameter as usize]) {
                    // Saturating, so that a row with a free or idle cell ends at `NONE`.
                    *place = place.saturating_mul(size).saturating_add(cell);
                }
            }
            first.clear();
            first.resize(set.iter().map(|&p| values[p as usize].len()).product(), NONE);
            for (row, &place) in places.iter().enumerate().rev().filter(|(_, p)| **p != NONE) {
                first[place as usize] = row as u32;
            }
            seen += first.len();
            let wanted =
                first.iter().enumerate().filter(|&(_, &row)| row == NONE || self.visits_held);
            for (mut place, &row) in wanted {
                tuple.clear();
                for &parameter in set.iter().rev() {
                    let allowed = &values[parameter as usize];
                    tuple.push((parameter, allowed[place % allowed.len()]));
                    place /= allowed.len();
                }
                tuple.reverse();
                offer(&tuple, (row != NONE).then_some(row as usize));
            }
            true
        };
        match whole {
            Some(_) => _ = self.sets.listed().all(each_set),
            None => self.sets.each(each_set),
        }
        let total = self.sets.tuples(&Vec::from_iter(values.iter().map(Vec::len))) as usize;
        Passed { held: seen - visited, unseen: total - seen }
    }

    /// Visits the tuples of a whole group that no row holds, and returns how many were looked at.
    fn scan(&self, group: &Group, grace: &Grace, visit: impl FnMut(&[Pick])) -> usize {
        let outline = self.outline;
        let sizes: Vec<usize> =
            outline.parameters.iter().map(|parameter| parameter.size()).collect();
        let rows: Vec<&[u16]> = self.rows.iter().map(|row| row.as_slice()).collect();
        let is_wanted = |pick| outline.class(pick).is_some() && self.lane.allows(outline, pick);
        each_missing(group, &sizes, &rows, is_wanted, visit, || grace.ended().is_none())
    }

    /// Whether the tree's shape lets a test of this lane hold the tuple. If not, it is no
    /// requirement: nobody wants to read that cash has no card brand.
    fn has_shape(&self, tuple: &[Pick]) -> bool {
        let needs = || tuple.iter().flat_map(|&pick| self.outline.conditions(Some(pick)));
        needs().all(|a| self.lane.allows(self.outline, a) && needs().all(|b| a.0 != b.0 || a == b))
    }
}
