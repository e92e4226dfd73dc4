//! Interchangeable objects. Of moves that are mirror images of each other, search tries one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Packing;

/// Exchanging two objects of one class, in every variable and command, must give the same program.
/// The initial state need not be symmetric. The default has no objects.
#[derive(Clone, Default)]
pub struct Symmetry {
    /// Each object's class.
    pub classes: Vec<u32>,
    /// What each state variable is about.
    pub variables: Vec<Atom>,
    /// The objects that each command is about.
    pub commands: Vec<Vec<u32>>,
}

/// A predicate, applied to objects.
#[derive(Clone)]
pub struct Atom {
    pub predicate: u32,
    pub objects: Vec<u32>,
}

/// For each object, the first one that it can be exchanged with in some state, and how many such
/// come before it.
pub(super) struct Twins(Vec<(u32, u32)>);

impl Symmetry {
    pub fn has_twins(&self) -> bool {
        self.classes.iter().collect::<FxHashSet<_>>().len() < self.classes.len()
    }

    /// Objects that stand in the same relations to the same others are twins.
    pub(super) fn twins(&self, packing: &Packing, state: &[u64], pinned: &[u32]) -> Twins {
        let mut marks = vec![0u64; self.classes.len()];
        for (index, atom) in self.variables.iter().enumerate() {
            let field = packing.field(index);
            let bits = (state[field.word] & field.mask) >> field.shift;
            if bits == 0 {
                continue;
            }
            for &object in &atom.objects {
                let others: Vec<_> =
                    atom.objects.iter().map(|&o| (o != object).then_some(o)).collect();
                let hasher = BuildHasherDefault::<DefaultHasher>::default();
                let mark = &mut marks[object as usize];
                *mark = mark.wrapping_add(hasher.hash_one((atom.predicate, others, bits)));
            }
        }
        let mut seen = FxHashMap::default();
        let twins = (0..).zip(&self.classes).zip(marks).map(|((object, class), mark)| {
            let key = (class, mark, pinned.contains(&object).then_some(object));
            *seen.entry(key).and_modify(|(_, rank)| *rank += 1).or_insert((object, 0))
        });
        Twins(twins.collect())
    }

    /// Whether a command takes the twins of each kind in their order, as one of any mirror images does.
    pub(super) fn is_first_image(&self, twins: &Twins, command: usize) -> bool {
        let objects = self.commands.get(command).map_or(&[][..], Vec::as_slice);
        objects.iter().enumerate().all(|(position, &object)| {
            let (first, rank) = twins.0[object as usize];
            rank == 0
                || objects[..position].iter().any(|&o| twins.0[o as usize] == (first, rank - 1))
        })
    }
}
