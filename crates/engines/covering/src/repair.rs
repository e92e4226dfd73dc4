//! Repair: making a row valid again by changing few of its cells.
//!
//! Some free cell under a broken check must change, so trying each in turn is a complete search.
//! It settles nearly every question in microseconds, and gives up on the rest.

use crate::job::{Answer, FREE};
use crate::space::Space;
use crate::tuning::REPAIR_DEPTHS;

#[derive(Clone)]
pub(crate) struct Repairer<'a> {
    pub space: &'a Space,
    /// For each parameter, one value of each class that a row may have.
    pub choices: Vec<Vec<u16>>,
    /// Turns the order in which changes are tried.
    pub turn: usize,
    pub work: u64,
    pub scratch: Vec<i128>,
    /// The parameters whose checks may be broken.
    changed: Vec<u16>,
    deadline: u64,
}

impl<'a> Repairer<'a> {
    pub fn new(space: &'a Space, choices: Vec<Vec<u16>>) -> Self {
        let scratch = vec![0; space.terms().size()];
        Self { space, choices, turn: 0, work: 0, scratch, changed: Vec::new(), deadline: 0 }
    }

    /// Whether the checks that read `parameter` pass.
    #[inline]
    pub fn accepts(&mut self, row: &[u16], parameter: u16) -> bool {
        self.space.checks_of[parameter as usize].iter().all(|&check| {
            let check = &self.space.checks[check as usize];
            self.work += check.cost();
            self.space.passes(check, row, &mut self.scratch)
        })
    }

    /// Repairs a row that was valid before the cells in `changed` were set, and keeps the cells that
    /// are not free in `pins`. The row is left as it came unless the answer is yes.
    pub fn repair(
        &mut self,
        row: &mut [u16],
        pins: &mut [u16],
        changed: &[u16],
        work: u64,
    ) -> Answer {
        self.changed.clear();
        self.changed.extend(changed);
        self.deadline = self.work + work;
        for depth in REPAIR_DEPTHS {
            match self.descend(row, pins, depth) {
                Answer::Unknown => {}
                settled => return settled,
            }
        }
        Answer::Unknown
    }

    fn descend(&mut self, row: &mut [u16], pins: &mut [u16], depth: usize) -> Answer {
        let Some(mut open) = self.tightest_break(row, pins) else { return Answer::Yes };
        if open.is_empty() {
            return Answer::No;
        }
        if depth == 0 {
            return Answer::Unknown;
        }
        let turn = self.turn % open.len();
        open.rotate_left(turn);
        let mut answer = Answer::No;
        for &parameter in &open {
            // It stays pinned afterwards: every row in which it changes has then been ruled out.
            pins[parameter as usize] = row[parameter as usize];
            self.changed.push(parameter);
            let found = self.change(row, pins, parameter, depth);
            self.changed.pop();
            if found != Answer::No {
                answer = found;
            }
            if found == Answer::Yes {
                break;
            }
        }
        open.iter().for_each(|&parameter| pins[parameter as usize] = FREE);
        answer
    }

    fn change(
        &mut self,
        row: &mut [u16],
        pins: &mut [u16],
        parameter: u16,
        depth: usize,
    ) -> Answer {
        let at = parameter as usize;
        let (old, count) = (row[at], self.choices[at].len());
        let mut answer = Answer::No;
        for n in 0..count {
            let value = self.choices[at][(n + self.turn) % count];
            if self.space.class(parameter, value) == self.space.class(parameter, old) {
                continue;
            }
            if self.work > self.deadline {
                answer = Answer::Unknown;
                break;
            }
            row[at] = value;
            match self.descend(row, pins, depth - 1) {
                Answer::Yes => return Answer::Yes,
                Answer::Unknown => answer = Answer::Unknown,
                Answer::No => {}
            }
        }
        row[at] = old;
        answer
    }

    /// The free parameters of the broken check that has the fewest.
    fn tightest_break(&mut self, row: &[u16], pins: &[u16]) -> Option<Vec<u16>> {
        let space = self.space;
        let is_free = |parameter: &&u16| pins[**parameter as usize] == FREE;
        let mut tightest: Option<(usize, &[u16])> = None;
        for &check in self.changed.iter().rev().flat_map(|&p| &space.checks_of[p as usize]) {
            let check = &space.checks[check as usize];
            self.work += check.cost();
            if !space.passes(check, row, &mut self.scratch) {
                let free = check.scope.iter().filter(is_free).count();
                if free == 0 {
                    return Some(Vec::new());
                }
                if tightest.is_none_or(|(fewest, _)| free < fewest) {
                    tightest = Some((free, &check.scope));
                }
            }
        }
        tightest.map(|(_, scope)| scope.iter().filter(is_free).copied().collect())
    }
}
