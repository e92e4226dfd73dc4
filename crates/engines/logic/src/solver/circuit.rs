//! Gates, and two's complement arithmetic made of them. Equal gates are built once.

use rustc_hash::FxHashMap;
use specwalk_core::Monitor;

use super::sat::{Lit, Sat};

/// A number's bits, lowest first. The last is the sign, and repeats for ever.
pub type Word = Vec<Lit>;

pub fn bit(word: &[Lit], index: usize) -> Lit {
    word[index.min(word.len() - 1)]
}

pub fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

/// The bits that a value needs, its sign included.
pub fn width(value: i128) -> usize {
    129 - (if value < 0 { !value } else { value }).leading_zeros() as usize
}

#[derive(PartialEq, Eq, Hash)]
enum Gate {
    And(Box<[Lit]>),
    Ite(Lit, Lit, Lit),
    Majority([Lit; 3]),
}

pub struct Circuit {
    pub sat: Sat,
    pub yes: Lit,
    gates: FxHashMap<Gate, Lit>,
}

impl Circuit {
    pub fn new(monitor: Monitor) -> Self {
        let mut sat = Sat::new(monitor);
        let yes = sat.fresh();
        sat.clause(&[yes]);
        Self { sat, yes, gates: FxHashMap::default() }
    }

    pub fn truth(&self, value: bool) -> Lit {
        if value { self.yes } else { !self.yes }
    }

    pub fn and(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let mut all: Vec<Lit> = inputs.into_iter().filter(|&lit| lit != self.yes).collect();
        all.sort_unstable();
        all.dedup();
        match all[..] {
            [] => self.yes,
            [only] => only,
            _ if all[0] == !self.yes || all.windows(2).any(|pair| pair[0] == !pair[1]) => !self.yes,
            _ => self.gate(Gate::And(all.into())),
        }
    }

    pub fn or(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(inputs.into_iter().map(|lit| !lit))
    }

    pub fn ite(&mut self, condition: Lit, a: Lit, b: Lit) -> Lit {
        let (yes, no) = (self.yes, !self.yes);
        match () {
            _ if condition == yes || a == b => a,
            _ if !condition.sign() => self.ite(!condition, b, a),
            _ if a == yes || a == condition => self.or([condition, b]),
            _ if a == no || a == !condition => self.and([!condition, b]),
            _ if b == yes || b == !condition => self.or([!condition, a]),
            _ if b == no || b == condition => self.and([condition, a]),
            _ if !a.sign() => !self.gate(Gate::Ite(condition, !a, !b)),
            _ => self.gate(Gate::Ite(condition, a, b)),
        }
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.ite(a.min(b), !a.max(b), a.max(b))
    }

    pub fn constant(&self, value: i128) -> Word {
        (0..width(value)).map(|index| self.truth(value >> index & 1 == 1)).collect()
    }

    pub fn select(&mut self, condition: Lit, a: &[Lit], b: &[Lit], width: usize) -> Word {
        (0..width).map(|i| self.ite(condition, bit(a, i), bit(b, i))).collect()
    }

    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let same: Word =
            (0..a.len().max(b.len())).map(|i| !self.xor(bit(a, i), bit(b, i))).collect();
        self.and(same)
    }

    pub fn at_most(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let top = a.len().max(b.len()) - 1;
        let below =
            (0..top).fold(self.yes, |so_far, i| self.majority(!bit(a, i), bit(b, i), so_far));
        self.majority(sign(a), !sign(b), below)
    }

    /// `a <= limit`, with one gate for each run of equal bits in `limit`.
    pub fn at_most_constant(&mut self, a: &[Lit], limit: i128) -> Lit {
        let top = a.len().max(width(limit)) - 1;
        // Flipping both signs makes it a comparison of unsigned numbers.
        let places: Vec<(bool, Lit)> = (0..top)
            .map(|i| (limit >> i & 1 == 1, !bit(a, i)))
            .chain([(limit >= 0, sign(a))])
            .collect();
        places.chunk_by(|x, y| x.0 == y.0).fold(self.yes, |so_far, run| {
            let inputs = run.iter().map(|&(_, clear)| clear).chain([so_far]);
            if run[0].0 { self.or(inputs) } else { self.and(inputs) }
        })
    }

    /// `a + b`, or `a - b` where `minus` holds, in `width` bits.
    pub fn add(&mut self, a: &[Lit], b: &[Lit], minus: Lit, width: usize) -> Word {
        let mut carry = minus;
        let place = |i| {
            let (x, y) = (bit(a, i), self.xor(bit(b, i), minus));
            let half = self.xor(x, y);
            let sum = self.xor(half, carry);
            if i + 1 < width {
                carry = self.majority(x, y, carry);
            }
            sum
        };
        (0..width).map(place).collect()
    }

    /// `total + factor * a` in `width` bits. A run of ones in `factor` costs two additions.
    pub fn add_multiple(&mut self, mut total: Word, factor: i128, a: &[Lit], width: usize) -> Word {
        let (mut rest, mut shifted) = (factor.unsigned_abs(), a.to_vec());
        while rest != 0 && shifted.len() - a.len() < width {
            if rest & 1 == 1 {
                let borrow = rest & 3 == 3;
                total = self.add(&total, &shifted, self.truth(borrow != (factor < 0)), width);
                rest = if borrow { rest + 1 } else { rest - 1 };
            }
            rest >>= 1;
            shifted.insert(0, !self.yes);
        }
        total
    }

    pub fn multiply(&mut self, a: &[Lit], b: &[Lit], width: usize) -> Word {
        let mut total = self.constant(0);
        for (shift, &digit) in b.iter().enumerate().take(width) {
            let mut row = vec![!self.yes; shift];
            row.extend(a.iter().map(|&lit| self.and([lit, digit])));
            total = self.add(&total, &row, self.truth(shift + 1 == b.len()), width);
        }
        total
    }

    /// The quotient and the remainder, as [`Node::Div`](crate::Node::Div) and
    /// [`Node::Rem`](crate::Node::Rem) define them.
    pub fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Word) {
        let (no, zero) = (!self.yes, self.constant(0));
        let [dividend, divisor] = [a, b].map(|x| self.add(&zero, x, sign(x), x.len() + 1));
        let mut quotient = vec![no; a.len() + 1];
        let mut rest = zero.clone();
        for i in (0..a.len()).rev() {
            rest.insert(0, dividend[i]);
            let reduced = self.add(&rest, &divisor, self.yes, rest.len().max(divisor.len()) + 1);
            quotient[i] = !sign(&reduced);
            rest = self.select(quotient[i], &reduced, &rest, (rest.len() - 1).min(b.len()));
            rest.push(no);
        }
        let (by_zero, negative) = (self.equal(b, &zero), self.xor(sign(a), sign(b)));
        let quotient = self.add(&zero, &quotient, negative, quotient.len());
        let rest = self.add(&zero, &rest, sign(a), rest.len());
        (
            self.select(by_zero, &zero, &quotient, a.len() + 1),
            self.select(by_zero, a, &rest, a.len()),
        )
    }

    fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        let mut all = [a, b, c];
        all.sort_unstable();
        let [a, b, c] = all;
        match () {
            _ if a == b || b == c => b,
            _ if a == !b => c,
            _ if b == !c => a,
            _ if a == self.yes => self.or([b, c]),
            _ if a == !self.yes => self.and([b, c]),
            _ => self.gate(Gate::Majority(all)),
        }
    }

    fn gate(&mut self, gate: Gate) -> Lit {
        let sat = &mut self.sat;
        *self.gates.entry(gate).or_insert_with_key(|gate| {
            let out = sat.fresh();
            match *gate {
                Gate::And(ref all) => {
                    all.iter().for_each(|&input| sat.clause(&[!out, input]));
                    sat.clause(&all.iter().map(|&input| !input).chain([out]).collect::<Word>());
                }
                Gate::Ite(condition, a, b) => {
                    for (guard, input) in [(!condition, a), (condition, b)] {
                        sat.clause(&[guard, !input, out]);
                        sat.clause(&[guard, input, !out]);
                    }
                    // Implied, but they propagate before the condition is known.
                    sat.clause(&[!a, !b, out]);
                    sat.clause(&[a, b, !out]);
                }
                Gate::Majority([a, b, c]) => {
                    for (x, y) in [(a, b), (a, c), (b, c)] {
                        sat.clause(&[!x, !y, out]);
                        sat.clause(&[x, y, !out]);
                    }
                }
            }
            out
        })
    }
}
