//! Facts about every reachable state, such as that a mode goes with a band of an input.
//!
//! Whatever a walk never saw is guessed to be impossible. Guesses that some step can break are
//! dropped until the rest hold by induction (Houdini).

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use specwalk_logic::{Houdini, Relation, Term};

use super::scope::Reach;
use super::tuning::{LEMMA_PATIENCE, LEMMA_SHARE, MAX_GUESSES};
use super::walk::walk;
use crate::expr::{Expr, Time, VarId};
use crate::model::Spec;
use crate::slice::Slice;
use crate::unrolling::Unrolling;

/// The lemmas about each variable. They read only the variables that bear on it.
pub fn infer(reach: &Reach) -> Vec<Vec<Expr>> {
    let spec = reach.spec;
    let slices: Vec<Option<Slice>> = (0..spec.variables.len())
        .into_par_iter()
        .map(|v| {
            (spec.is_memory(v) && !reach.is_stopped())
                .then(|| Slice::around(spec, vec![v], &reach.start))
        })
        .collect();
    let each = || slices.par_iter().enumerate();
    let guesses: Vec<Vec<Expr>> = each()
        .map(|(v, slice)| {
            slice
                .as_ref()
                .filter(|_| !reach.is_stopped())
                .map_or(Vec::new(), |s| guess(reach, s, v))
        })
        .collect();
    // The second round may lean on what the first proved of the other variables.
    let mut known: Vec<Vec<Expr>> = vec![Vec::new(); slices.len()];
    for round in 0..2 {
        let prove = |(variable, slice): (VarId, &Option<Slice>)| {
            let (slice, guesses, before) = (
                slice.as_ref().filter(|_| !reach.is_stopped())?,
                &guesses[variable],
                known[variable].len(),
            );
            let can_lean = slice.memory.iter().any(|&v| v != variable && !known[v].is_empty());
            let may_gain = before < guesses.len() && (round == 0 || can_lean);
            let proved =
                if may_gain { inductive(reach, slice, guesses, &known)? } else { Vec::new() };
            (proved.len() > before).then_some((variable, proved))
        };
        for (variable, proved) in each().filter_map(prove).collect::<Vec<_>>() {
            #[cfg(test)]
            specwalk_fuzz::reached(if round == 0 {
                "lemmas"
            } else {
                "lemmas in the second round"
            });
            known[variable] = proved;
        }
    }
    known
}

/// Each holds at the start, which the walk saw.
fn guess(reach: &Reach, slice: &Slice, variable: VarId) -> Vec<Expr> {
    let (spec, walk) = (reach.spec, walk(reach, slice, &[variable], LEMMA_PATIENCE));
    let outside = |variable: VarId, first: usize, last: usize| {
        let cuts = spec.cuts(variable);
        let below =
            first.checked_sub(1).map(|cut| Expr::bound(variable, Relation::AtMost, cuts[cut]));
        let above = cuts.get(last).map(|&cut| Expr::bound(variable, Relation::Greater, cut));
        Expr::or(below.into_iter().chain(above))
    };
    let (least, most) = walk.spans[0];
    let mut guesses = vec![
        Expr::bound(variable, Relation::AtLeast, least),
        Expr::bound(variable, Relation::AtMost, most),
    ];
    // A count that is guarded by a limit ends one past it, which a walk may not get to see.
    for &cut in spec.cuts(variable).iter().filter(|_| spec.is_counter(variable)) {
        guesses.extend((cut >= most).then(|| Expr::bound(variable, Relation::AtMost, cut + 1)));
        guesses.extend((cut < least).then(|| Expr::bound(variable, Relation::AtLeast, cut)));
    }
    let holds = |guess: &Expr| walk.runs.iter().all(|run| guess.holds(&run.state, &run.state));
    guesses.extend(
        [orderings(spec, variable), deadlines(spec, variable)].concat().into_iter().filter(holds),
    );
    let regions = |variable| 0..=spec.cuts(variable).len();
    for region in regions(variable).take(MAX_GUESSES) {
        let seen = |other: VarId, other_region| {
            walk.seen.contains(&[variable, region, other, other_region].map(|n| n as u32))
        };
        if !seen(variable, region) {
            guesses.push(outside(variable, region, region));
            continue;
        }
        for &other in &walk.watched[0].1[1..] {
            let regions: Vec<usize> = regions(other).collect();
            let gaps = regions.chunk_by(|&a, &b| !seen(other, a) && !seen(other, b));
            for gap in gaps.filter(|gap| !seen(other, gap[0])) {
                let not_in_gap = outside(other, gap[0], gap[gap.len() - 1]);
                guesses.push(Expr::or([outside(variable, region, region), not_in_gap]));
            }
        }
    }
    guesses.retain(|guess| spec.bounds(guess) != (1, 1));
    guesses.truncate(MAX_GUESSES);
    guesses
}

/// That a number stays on one side of what it copies, as a peak or a stored time does: always, or
/// in one mode.
fn orderings(spec: &Spec, variable: VarId) -> Vec<Expr> {
    let Some(table) = spec.table_of(variable).filter(|_| spec.domain(variable).is_numeric()) else {
        return Vec::new();
    };
    let is_copy = |value: &Expr| {
        value.reads().next().is_some() && value.reads().all(|read| read.0 != variable)
    };
    let values = table.rows.iter().map(|row| row.value.at(Time::New));
    let mut all = Vec::new();
    for value in values.filter(is_copy).collect::<IndexSet<_>>() {
        for relation in [Relation::AtMost, Relation::AtLeast] {
            let order = Expr::compare(relation, Expr::Read(variable, Time::New), value.clone());
            let modes = table.modes(spec).into_iter().filter_map(|mode| table.mode_class.zip(mode));
            let elsewhere = modes.map(|(class, mode)| Expr::bound(class, Relation::Unequal, mode));
            all.extend(elsewhere.map(|elsewhere| Expr::or([elsewhere, order.clone()])));
            all.push(order);
        }
    }
    all
}

/// That a mode lies before or after a deadline: a comparison of its table that reads a timer and
/// another variable.
fn deadlines(spec: &Spec, variable: VarId) -> Vec<Expr> {
    let domain = spec.domain(variable);
    let table = spec.table_of(variable).filter(|_| !domain.is_numeric());
    let parts = table.into_iter().flat_map(|table| &table.rows).flat_map(|row| row.guard.parts());
    let is_deadline = |part: &&Expr| {
        let reads = || part.reads().map(|read| read.0);
        matches!(part, Expr::Compare(_))
            && reads().any(|v| {
                (spec.is_timer(v) || spec.is_duration(v)) && reads().any(|other| other != v)
            })
    };
    let unworded = |part: &Expr| match part.at(Time::New) {
        Expr::Compare(c) => Expr::compare(c.relation, c.left.clone(), c.right.clone()),
        other => other,
    };
    let mut all = Vec::new();
    for deadline in parts.filter(is_deadline).map(unworded).collect::<IndexSet<_>>() {
        for mode in domain.low..=domain.high {
            let elsewhere = Expr::bound(variable, Relation::Unequal, mode);
            all.extend(
                [true, false].map(|side| Expr::or([elsewhere.clone(), deadline.literal(side)])),
            );
        }
    }
    all
}

/// The guesses that hold together by induction. Few or none are left if the solver gives up.
fn inductive(
    reach: &Reach,
    slice: &Slice,
    guesses: &[Expr],
    known: &[Vec<Expr>],
) -> Option<Vec<Expr>> {
    let (mut unrolling, mut solver) = (Unrolling::new(slice), reach.solver(LEMMA_SHARE));
    for lemma in slice.memory.iter().flat_map(|&variable| &known[variable]) {
        solver.assert(unrolling.lower(lemma, 0));
    }
    unrolling.rules(1).into_iter().for_each(|rule| solver.assert(rule));
    let lower = |guess| [0, 1].map(|frame| unrolling.lower(guess, frame));
    let terms: Vec<[Term; 2]> = guesses.iter().map(lower).collect();
    let after: FxHashMap<Term, Term> = terms.iter().map(|&[old, new]| (old, new)).collect();
    // A step is the only transition, so one turn settles it. Each query drops a guess, or is last.
    let mut houdini = Houdini::new(terms.iter().map(|terms| terms[0]), 1);
    houdini.next_transition();
    let changed = houdini.changed(|guess| after[&guess]);
    houdini.drop_broken(&mut unrolling.terms, &mut solver, changed, &mut (guesses.len() as u64))?;
    let proved = houdini.into_invariants();
    let kept = guesses.iter().zip(terms).filter(|(_, terms)| proved.contains(&terms[0]));
    Some(kept.map(|(guess, _)| guess.clone()).collect())
}
