//! The part of a specification that bears on some variables.

use crate::expr::VarId;
use crate::model::{Claim, Spec, State};

/// The inputs that change in one step, with their new values.
pub type Move = Vec<(VarId, i64)>;

/// Its runs are exactly those of the whole model, seen through its variables.
#[derive(Clone)]
pub struct Slice<'a> {
    pub spec: &'a Spec,
    /// The nearest to the roots first.
    pub variables: Vec<VarId>,
    pub inputs: Vec<VarId>,
    pub memory: Vec<VarId>,
    /// In an order of evaluation.
    pub tables: Vec<usize>,
    pub assumptions: Vec<&'a Claim>,
    /// An input outside it that is free to change, so that a step can leave its own inputs alone.
    pub spare: Option<VarId>,
    may_idle: bool,
}

impl<'a> Slice<'a> {
    pub fn whole(spec: &'a Spec) -> Self {
        Self::around(spec, (0..spec.variables.len()).collect(), &spec.initial)
    }

    /// Inputs outside it keep the values that they have in `start`.
    pub fn around(spec: &'a Spec, mut roots: Vec<VarId>, start: &[i64]) -> Self {
        let reads = |claim: &Claim| claim.condition.reads().map(|read| read.0).collect::<Vec<_>>();
        let mut outside: Vec<(&Claim, Vec<VarId>)> =
            spec.assumptions.iter().map(|claim| (claim, reads(claim))).collect();
        let mut assumptions = Vec::new();
        let mut assumed = vec![false; spec.variables.len()];
        outside.iter().flat_map(|(_, reads)| reads).for_each(|&variable| assumed[variable] = true);
        loop {
            let within = spec.influences(roots);
            let bears = |(claim, reads): &mut (&Claim, Vec<VarId>)| {
                reads.iter().any(|&read| within.contains(&read) || !spec.is_input(read))
                    || !claim.condition.holds(start, start)
            };
            let mut more = Vec::new();
            for (claim, reads) in outside.extract_if(.., bears) {
                assumptions.push(claim);
                more.extend(reads);
            }
            let others = || spec.inputs.iter().copied().filter(|input| !within.contains(input));
            let spare = others().find(|&input| !assumed[input] && spec.domain(input).size() > 1);
            if spare.is_none() && !spec.simultaneous {
                more.extend(others());
            }
            if more.is_empty() {
                let only = |test: fn(&Spec, VarId) -> bool| {
                    within.iter().copied().filter(|&variable| test(spec, variable)).collect()
                };
                let inside = |&table: &usize| within.contains(&spec.tables[table].variable);
                return Self {
                    spec,
                    inputs: only(Spec::is_input),
                    memory: only(Spec::is_memory),
                    tables: spec.order.iter().copied().filter(inside).collect(),
                    variables: only(|_, _| true),
                    assumptions,
                    spare,
                    may_idle: spec.simultaneous || spare.is_some(),
                };
            }
            roots = within.into_iter().chain(more).collect();
        }
    }

    pub fn stored(&self) -> impl Iterator<Item = VarId> {
        self.memory.iter().chain(&self.inputs).copied()
    }

    /// Whether a step may change none of its inputs.
    pub fn may_idle(&self) -> bool {
        self.may_idle
    }

    /// The same, as if it may.
    pub fn idling(&self) -> Self {
        Self { may_idle: true, ..self.clone() }
    }

    /// Whether it stores a number, such as a timer.
    pub fn has_numeric_memory(&self) -> bool {
        self.memory.iter().any(|&variable| self.spec.domain(variable).is_numeric())
    }

    /// Those of its timers that may count while its inputs rest.
    pub fn long_counters(&self) -> Vec<VarId> {
        let is_one =
            |&v: &VarId| self.may_idle() && self.spec.is_counter(v) && self.spec.is_timer(v);
        self.memory.iter().copied().filter(is_one).collect()
    }

    /// Computes its variables that follow from the stored ones, as they do in `known`.
    pub fn settle(&self, known: &[i64], state: &mut [i64]) {
        self.spec.settle_from(known, &self.tables, state);
    }

    /// As [`Spec::step`], for its own variables.
    pub fn step(&self, old: &[i64], inputs: &[(VarId, i64)]) -> Option<State> {
        let changes = inputs.iter().filter(|&&(input, value)| old[input] != value).count();
        if (changes == 0 && !self.may_idle()) || (changes > 1 && !self.spec.simultaneous) {
            return None;
        }
        let mut new = old.to_vec();
        inputs.iter().for_each(|&(input, value)| new[input] = value);
        self.spec.advance_tables(&self.tables, old, &mut new);
        self.assumptions.iter().all(|claim| claim.condition.holds(old, &new)).then_some(new)
    }

    /// The move of the whole model that makes this one in `state`.
    pub fn widen(&self, state: &[i64], inputs: &[(VarId, i64)]) -> Move {
        let mut changes: Move = inputs.iter().copied().filter(|&(v, to)| state[v] != to).collect();
        if changes.is_empty()
            && !self.spec.simultaneous
            && let Some(spare) = self.spare
        {
            let up = state[spare] < self.spec.domain(spare).high;
            changes.push((spare, if up { state[spare] + 1 } else { state[spare] - 1 }));
        }
        changes
    }

    /// The move that gives its inputs the values that they have in `new`.
    pub fn difference(&self, old: &[i64], new: &[i64]) -> Move {
        self.inputs.iter().filter(|&&v| old[v] != new[v]).map(|&v| (v, new[v])).collect()
    }
}
