//! Parameters and constraints, arranged so that a changed cell is checked quickly.
//!
//! Constraints are split into *checks*, by the parameters that they read. Parameters that checks
//! join form a *component*. Values that no constraint tells apart form a *class*, and a check's
//! results are tabled by class.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use specwalk_logic::{Node, Term, Terms, Var};

use crate::job::Pick;
use crate::routes::Route;
use crate::tuning::{MAX_TABLE, MAX_TABLES};

pub struct Space {
    terms: Terms,
    constraints: Vec<Term>,
    sizes: Vec<usize>,
    /// Each value's class. No constraint tells two values of one class apart.
    class: Vec<Vec<u16>>,
    /// For each class, the values of the largest terms that read its parameter alone.
    profiles: Vec<Vec<Vec<i128>>>,
    pub(crate) checks: Vec<Check>,
    pub(crate) checks_of: Vec<Vec<u32>>,
    /// Constraints never join parameters of different components.
    pub(crate) component: Vec<usize>,
    pub(crate) members: Vec<Vec<u16>>,
    /// A constraint that is false whatever the values.
    pub(crate) contradiction: Option<usize>,
    /// For each value of a constrained parameter, that it is not chosen and that it is.
    literals: Vec<Vec<[Term; 2]>>,
}

/// The parts of the constraints that read exactly the parameters in `scope`.
pub(crate) struct Check {
    pub scope: Vec<u16>,
    /// A term that must hold, and the constraint that asks for it.
    pub parts: Vec<(Term, usize)>,
    /// Terms of one parameter, with their slots in its profiles.
    lookups: Vec<(Term, u16, usize)>,
    /// The other terms, in an order of evaluation.
    inner: Vec<Term>,
    /// Results by classes, filled as they are met: 0 for unknown, 1 for false, 2 for true.
    table: Vec<AtomicU8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Nothing,
    One(u16),
    Several,
}

impl Space {
    /// Variable `n` of `terms` is parameter `n`, and ranges from 0 over the indices of its values.
    pub fn new(mut terms: Terms, constraints: Vec<Term>) -> Self {
        let sizes: Vec<usize> = terms.variables().iter().map(|v| v.high as usize + 1).collect();
        let mut by_scope: BTreeMap<Vec<u16>, Vec<(Term, usize)>> = BTreeMap::new();
        let mut contradiction = None;
        for (index, &constraint) in constraints.iter().enumerate() {
            for (term, value) in conjuncts(&terms, constraint) {
                let term = terms.literal(term, value);
                let scope: Vec<u16> = terms.support([term]).iter().map(|v| v.0 as u16).collect();
                if !scope.is_empty() {
                    by_scope.entry(scope).or_default().push((term, index));
                } else if terms.eval(term, |_| 0) == 0 {
                    contradiction.get_or_insert(index);
                }
            }
        }

        let reads = reads(&terms);
        let mut unary: Vec<Vec<Term>> = vec![Vec::new(); sizes.len()];
        let mut slots: FxHashMap<Term, usize> = FxHashMap::default();
        let mut checks = Vec::new();
        for (scope, parts) in by_scope {
            let mut inner = terms.cone(parts.iter().map(|part| part.0));
            inner.retain(|term| !matches!(reads[term.0 as usize], Reads::One(_)));
            let mut used: Vec<Term> = inner.iter().flat_map(|&term| terms.operands(term)).collect();
            used.extend(parts.iter().map(|part| part.0));
            used.sort_unstable();
            used.dedup();
            let lookup = |term: Term| {
                let Reads::One(parameter) = reads[term.0 as usize] else { return None };
                let known = &mut unary[parameter as usize];
                let slot = *slots.entry(term).or_insert_with(|| {
                    known.push(term);
                    known.len() - 1
                });
                Some((term, parameter, slot))
            };
            let lookups = used.into_iter().filter_map(lookup).collect();
            checks.push(Check { scope, parts, lookups, inner, table: Vec::new() });
        }

        let mut scratch = vec![0; terms.size()];
        let classify =
            |(unary, &size): (&Vec<Term>, _)| classify(&terms, unary, size, &mut scratch);
        let (class, profiles): (_, Vec<Vec<_>>) = unary.iter().zip(&sizes).map(classify).unzip();
        let mut checks_of = vec![Vec::new(); sizes.len()];
        let mut room = MAX_TABLES;
        for (index, check) in checks.iter_mut().enumerate() {
            let classes = check.scope.iter().map(|&p| profiles[p as usize].len());
            let entries = classes.fold(1, usize::saturating_mul);
            if entries <= MAX_TABLE.min(room) {
                room -= entries;
                check.table.resize_with(entries, AtomicU8::default);
            }
            check.scope.iter().for_each(|&p| checks_of[p as usize].push(index as u32));
        }
        let (component, members) = components(&checks, sizes.len());
        let constrained = |p: usize| if checks_of[p].is_empty() { 0 } else { sizes[p] };
        let literals = (0..sizes.len()).map(|p| literals(&mut terms, p, constrained(p))).collect();
        Self {
            terms,
            constraints,
            sizes,
            class,
            profiles,
            checks,
            checks_of,
            component,
            members,
            contradiction,
            literals,
        }
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn constraints(&self) -> &[Term] {
        &self.constraints
    }

    /// How many values each parameter has.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    #[inline]
    pub(crate) fn class(&self, parameter: u16, value: u16) -> u16 {
        self.class[parameter as usize][value as usize]
    }

    pub(crate) fn literal(&self, (parameter, value): Pick, chosen: bool) -> Term {
        self.literals[parameter as usize][value as usize][usize::from(chosen)]
    }

    /// The checks that read a component's parameters.
    pub(crate) fn checks_in(&self, component: usize) -> impl Iterator<Item = &Check> {
        self.members[component].iter().flat_map(move |&parameter| {
            let checks =
                self.checks_of[parameter as usize].iter().map(|&n| &self.checks[n as usize]);
            checks.filter(move |check| check.scope[0] == parameter)
        })
    }

    /// Whether a full row passes a check. `scratch` has a slot for every term.
    #[inline]
    pub(crate) fn passes(&self, check: &Check, row: &[u16], scratch: &mut [i128]) -> bool {
        if check.table.is_empty() {
            Route::UntabledCheck.take();
            return self.failure(check, row, scratch).is_none();
        }
        let index = check.scope.iter().fold(0, |index, &p| {
            index * self.profiles[p as usize].len() + self.class(p, row[p as usize]) as usize
        });
        match check.table[index].load(Ordering::Relaxed) {
            0 => {
                let passes = self.failure(check, row, scratch).is_none();
                check.table[index].store(1 + u8::from(passes), Ordering::Relaxed);
                passes
            }
            known => {
                Route::TabledCheck.take();
                known == 2
            }
        }
    }

    /// A constraint whose part in `check` the row breaks.
    pub(crate) fn failure(
        &self,
        check: &Check,
        row: &[u16],
        scratch: &mut [i128],
    ) -> Option<usize> {
        for &(term, p, slot) in &check.lookups {
            let class = self.class(p, row[p as usize]);
            scratch[term.0 as usize] = self.profiles[p as usize][class as usize][slot];
        }
        for &term in &check.inner {
            scratch[term.0 as usize] = self.terms.eval_node(term, |_| 0, |t| scratch[t.0 as usize]);
        }
        check.parts.iter().find(|(term, _)| scratch[term.0 as usize] == 0).map(|part| part.1)
    }
}

impl Check {
    /// The work of one evaluation.
    #[inline]
    pub(crate) fn cost(&self) -> u64 {
        let terms = if self.table.is_empty() { self.lookups.len() + self.inner.len() } else { 0 };
        (self.scope.len() + terms) as u64
    }
}

/// Terms with the values that together make `constraint` true.
fn conjuncts(terms: &Terms, constraint: Term) -> Vec<(Term, bool)> {
    let (mut pending, mut parts) = (vec![(constraint, true)], Vec::new());
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((term, value)) = pending.pop() {
        match (terms.node(term), value) {
            _ if !seen.insert((term, value)) => {}
            (&Node::Not(inner), _) => pending.push((inner, !value)),
            (Node::And(all), true) | (Node::Or(all), false) => {
                pending.extend(all.iter().map(|&part| (part, value)));
            }
            _ => parts.push((term, value)),
        }
    }
    parts
}

fn literals(terms: &mut Terms, parameter: usize, size: usize) -> Vec<[Term; 2]> {
    let var = terms.var(Var(parameter as u32));
    let both = |value| {
        let value = terms.constant(value);
        [terms.ne(var, value), terms.eq(var, value)]
    };
    (0..size as i64).map(both).collect()
}

fn reads(terms: &Terms) -> Vec<Reads> {
    let mut reads = Vec::with_capacity(terms.size());
    for term in (0..terms.size() as u32).map(Term) {
        let itself = match *terms.node(term) {
            Node::Var(var) => Reads::One(var.0 as u16),
            _ => Reads::Nothing,
        };
        let join = |a, operand: Term| match (a, reads[operand.0 as usize]) {
            (Reads::Nothing, other) | (other, Reads::Nothing) => other,
            (a, b) if a == b => a,
            _ => Reads::Several,
        };
        let all = terms.operands(term).into_iter().fold(itself, join);
        reads.push(all);
    }
    reads
}

/// Sorts a parameter's values into classes by what the `unary` terms make of them.
fn classify(
    terms: &Terms,
    unary: &[Term],
    size: usize,
    scratch: &mut [i128],
) -> (Vec<u16>, Vec<Vec<i128>>) {
    let cone = terms.cone(unary.iter().copied());
    let mut classes: FxHashMap<Vec<i128>, u16> = FxHashMap::default();
    let class_of = |value| {
        for &term in &cone {
            scratch[term.0 as usize] = terms.eval_node(term, |_| value, |t| scratch[t.0 as usize]);
        }
        let next = classes.len() as u16;
        *classes.entry(unary.iter().map(|term| scratch[term.0 as usize]).collect()).or_insert(next)
    };
    let class = (0..size as i64).map(class_of).collect();
    let mut profiles: Vec<_> = classes.into_iter().collect();
    profiles.sort_unstable_by_key(|&(_, class)| class);
    (class, profiles.into_iter().map(|(profile, _)| profile).collect())
}

/// Each parameter's component, and each component's members in ascending order.
fn components(checks: &[Check], parameters: usize) -> (Vec<usize>, Vec<Vec<u16>>) {
    let mut joined = UnionFind::<u16>::new(parameters);
    for pair in checks.iter().flat_map(|check| check.scope.windows(2)) {
        joined.union(pair[0], pair[1]);
    }
    let (roots, mut members) = (joined.into_labeling(), IndexMap::<u16, Vec<u16>>::new());
    (0..)
        .zip(&roots)
        .for_each(|(parameter, &root)| members.entry(root).or_default().push(parameter));
    let component = roots.iter().filter_map(|root| members.get_index_of(root)).collect();
    (component, members.into_values().collect())
}
