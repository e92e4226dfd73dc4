//! Ranged variables, packed into words.

/// Where each variable lies in a state. No variable straddles two words.
#[derive(Clone, Debug)]
pub struct Packing {
    fields: Vec<Field>,
    words: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    /// The field's bits, in place.
    pub mask: u64,
    low: i64,
}

impl Packing {
    /// Takes each variable's lowest and highest value.
    pub fn new(ranges: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let (mut word, mut shift) = (0, 0);
        let fields = ranges.into_iter().map(|(low, high)| {
            let bits = (u64::BITS - high.abs_diff(low).leading_zeros()).max(1);
            if shift + bits > u64::BITS {
                (word, shift) = (word + 1, 0);
            }
            let field = Field { word, shift, mask: (u64::MAX >> (u64::BITS - bits)) << shift, low };
            shift += bits;
            field
        });
        Self { fields: fields.collect(), words: word + 1 }
    }

    pub fn field(&self, variable: usize) -> Field {
        self.fields[variable]
    }

    /// Each value must be within its range.
    pub fn pack(&self, values: &[i64]) -> Vec<u64> {
        let mut state = vec![0; self.words];
        self.fields.iter().zip(values).for_each(|(field, &value)| field.set(&mut state, value));
        state
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<i64> {
        self.fields.iter().map(|field| field.get(state)).collect()
    }
}

impl Field {
    #[inline]
    pub fn get(self, state: &[u64]) -> i64 {
        self.low.wrapping_add_unsigned((state[self.word] & self.mask) >> self.shift)
    }

    #[inline]
    pub fn set(self, state: &mut [u64], value: i64) {
        state[self.word] = state[self.word] & !self.mask | self.bits(value);
    }

    /// The bits that stand for `value`, in place.
    #[inline]
    pub fn bits(self, value: i64) -> u64 {
        (value.abs_diff(self.low) << self.shift) & self.mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_survive() {
        let ranges = [(0, 1), (i64::MIN, i64::MAX), (5, 5), (-3, 1 << 40), (0, 1 << 30)];
        let packing = Packing::new(ranges);
        for values in [ranges.map(|range| range.0), ranges.map(|range| range.1)] {
            assert_eq!(packing.unpack(&packing.pack(&values)), values);
        }
    }
}
