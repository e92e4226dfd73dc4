//! The requirements of some criteria, each solved, and which steps meet them.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use specwalk_core::{Diagnostic, Limit, Requirement, Severity, Test, Verdict, names};

use crate::check;
use crate::criteria::{self, Demand, MAX_PATHS};
use crate::expr::{Expr, VarId};
use crate::goal::Goal;
use crate::pictures;
use crate::reach::{Packed, Prover, Reach, Search, Vector};
use crate::spec::{Row, Spec, State};

static ALWAYS: Expr = Expr::TRUE;

pub struct Plan<'a> {
    pub reach: &'a Reach<'a>,
    pub needs: Vec<Need<'a>>,
    pub targets: Vec<Target>,
    /// The defects of the tables that were shown.
    pub defects: Vec<Diagnostic>,
    pub smtlib: String,
    thinned: bool,
    /// Runs of targets, each with a guard that all of them imply.
    groups: Vec<(&'a Expr, Range<usize>)>,
    /// For each variable, the groups with a goal that reads it.
    readers: Vec<Vec<usize>>,
}

/// A requirement. The ways of its demand are indices of targets.
pub struct Need<'a> {
    pub criterion: &'a str,
    pub table: usize,
    pub demand: Demand,
}

pub struct Target {
    goal: Goal,
    pub result: Solved,
}

pub enum Solved {
    /// With its rank.
    Found(Packed, Vec<i128>),
    Impossible(String),
    Unknown(Limit),
}

pub struct Met {
    /// For each target, the first test and step that met it.
    pub at: Vec<Option<(usize, usize)>>,
    /// For each group, the targets that may still be met.
    open: Vec<Vec<usize>>,
    /// The old and new state of the step that was observed last.
    last: Option<[State; 2]>,
}

impl Target {
    /// Whether a step is as good as the vector. With no vector, no extreme is known to match.
    pub fn is_met(&self, old: &[i64], new: &[i64]) -> bool {
        match &self.result {
            Solved::Found(_, rank) => {
                self.goal.holds(old, new) && self.goal.rank(old, new) <= *rank
            }
            Solved::Unknown(_) => self.goal.extremes.is_empty() && self.goal.holds(old, new),
            Solved::Impossible(_) => false,
        }
    }

    pub fn vector(&self) -> Option<&Packed> {
        if let Solved::Found(vector, _) = &self.result { Some(vector) } else { None }
    }
}

impl<'a> Plan<'a> {
    pub fn solve(reach: &'a Reach<'a>, criteria: &[&'a str]) -> Self {
        let spec = reach.spec;
        let check::Findings { diagnostics: mut defects, faults, smtlib } =
            check::tables(reach, false);
        defects.retain(|defect| defect.severity == Severity::Error);
        if reach.is_any_state() {
            defects.iter_mut().for_each(|defect| defect.severity = Severity::Warning);
        }
        defects.extend(check::initial_values(reach));
        defects.extend(spec.warnings.iter().filter(|warning| warning.code != "unused").cloned());
        let mut plan = Self {
            reach,
            needs: Vec::new(),
            targets: Vec::new(),
            defects,
            smtlib,
            thinned: false,
            groups: Vec::new(),
            readers: vec![Vec::new(); spec.variables.len()],
        };

        // Each job has its own solver, so that a criterion gives the same vectors in any company.
        let jobs: Vec<(&str, usize)> =
            criteria.iter().flat_map(|&c| (0..spec.tables.len()).map(move |t| (c, t))).collect();
        let progress = crate::Progress::new(reach.options, "tables", jobs.len());
        let job = |&(criterion, table): &(&str, usize)| {
            let mut demands = criteria::demands(spec, &spec.tables[table], criterion);
            let slice = reach.slice(spec.tables[table].roots());
            let near = faults
                .iter()
                .filter(|fault| reach.is_any_state() && slice.tables.contains(&fault.0));
            let sound: Vec<Expr> = near.map(|fault| fault.1.negated()).collect();
            let mut prover = Prover::new(reach, &slice);
            let targets =
                solve_goals(reach, &mut prover, std::mem::take(&mut demands.goals), &sound);
            progress.advance();
            (demands, targets, prover.smtlib())
        };
        let solved: Vec<_> = jobs.par_iter().with_max_len(1).map(job).collect();
        for ((criterion, table), (demands, targets, smtlib)) in jobs.into_iter().zip(solved) {
            for mut demand in demands.demands {
                demand.ways.iter_mut().flatten().for_each(|target| *target += plan.targets.len());
                let row = demand.row.filter(|_| demands.fire_rows);
                let guard = row.map_or(&ALWAYS, |row| &spec.tables[table].rows[row].guard);
                for &target in demand.ways.iter().flatten() {
                    match plan.groups.last_mut() {
                        Some((last, range)) if std::ptr::eq(*last, guard) => range.end = target + 1,
                        _ => plan.groups.push((guard, target..target + 1)),
                    }
                }
                plan.needs.push(Need { criterion, table, demand });
            }
            plan.targets.extend(targets);
            plan.smtlib += &smtlib;
            plan.thinned |= demands.thinned;
        }
        let reads = |(_, range): &(&Expr, Range<usize>)| {
            let goals = plan.targets[range.clone()].iter().map(|target| &target.goal);
            let extremes = goals.clone().flat_map(|goal| &goal.extremes).flat_map(|e| e.0.reads());
            goals
                .flat_map(Goal::reads)
                .chain(extremes.map(|read| read.0))
                .collect::<FxHashSet<VarId>>()
        };
        for (group, reads) in
            plan.groups.par_iter().map(reads).collect::<Vec<_>>().into_iter().enumerate()
        {
            reads.into_iter().for_each(|variable| plan.readers[variable].push(group));
        }
        plan
    }

    pub fn nothing_met(&self) -> Met {
        let is_possible =
            |&target: &usize| !matches!(self.targets[target].result, Solved::Impossible(_));
        let open = self.groups.iter().map(|(_, range)| range.clone().filter(is_possible).collect());
        Met { at: vec![None; self.targets.len()], open: open.collect(), last: None }
    }

    /// Credits a step, which stands at a test and step, with the targets that it is first to meet.
    pub fn observe(&self, met: &mut Met, old: &[i64], new: &[i64], at: (usize, usize)) {
        // A goal that reads nothing in which this step differs from the last is still not met.
        let mut due = vec![met.last.is_none(); self.groups.len()];
        if let Some([last_old, last_new]) = met.last.replace([old.to_vec(), new.to_vec()]) {
            let differing =
                (0..old.len()).filter(|&v| last_old[v] != old[v] || last_new[v] != new[v]);
            differing.flat_map(|v| &self.readers[v]).for_each(|&group| due[group] = true);
        }
        for (((guard, _), open), due) in self.groups.iter().zip(&mut met.open).zip(due) {
            if due && !open.is_empty() && guard.holds(old, new) {
                let is_met = |target: &mut usize| self.targets[*target].is_met(old, new);
                open.extract_if(.., is_met).for_each(|target| met.at[target] = Some(at));
            }
        }
    }

    /// The targets whose vectors would cover a need, or none if it is covered or cannot be.
    pub fn wanted(&self, need: &Need, met: &Met) -> Vec<usize> {
        let open = |way: &Vec<usize>| {
            way.iter().copied().filter(|&t| met.at[t].is_none()).collect::<Vec<_>>()
        };
        let ways = need.demand.ways.iter().map(open);
        ways.filter(|way| way.iter().all(|&t| self.targets[t].vector().is_some()))
            .min_by_key(Vec::len)
            .unwrap_or_default()
    }

    pub fn row(&self, need: &Need) -> Option<&'a Row> {
        Some(&self.reach.spec.tables[need.table].rows[need.demand.row?])
    }

    /// Whether the need's vector is only the most extreme that a run was found to.
    fn is_approximate(&self, need: &Need) -> bool {
        need.demand
            .ways
            .iter()
            .flatten()
            .any(|&t| self.targets[t].vector().is_some_and(|vector| !vector.best))
    }

    pub fn approximate(&self) -> usize {
        self.needs.iter().filter(|need| self.is_approximate(need)).count()
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = check::notes(self.reach);
        if self.thinned {
            notes.push(format!(
                "a row with over {MAX_PATHS} paths gets each alternative, but not each combination"
            ));
        }
        if let count @ 1.. = self.approximate() {
            notes.push(format!(
                "for {}, the vector is the most extreme that a run was found to, but a more extreme step was not \
                 ruled out; narrower ranges or `--any-state` settle that",
                names::count(count, "requirement")
            ));
        }
        notes
    }

    pub fn requirement(&self, need: &Need, met: &Met, tests: &[Test]) -> Requirement {
        let spec = self.reach.spec;
        let (table, row) = (&spec.tables[need.table], self.row(need));
        let mut requirement =
            Requirement::new(need.criterion, &need.demand.text, self.verdict(need, met, tests))
                .at(spec.place(row.map_or(&table.span, |row| &row.span)))
                .on(pictures::variable(spec, table.variable));
        if let Some(row) = row {
            requirement.tags = row.tags.clone();
            requirement.elements.extend(pictures::elements(table, row, None));
        }
        requirement
    }

    fn verdict(&self, need: &Need, met: &Met, tests: &[Test]) -> Verdict {
        let ways = &need.demand.ways;
        let completed = |way: &Vec<usize>| {
            way.iter().map(|&t| met.at[t]).collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        if let Some((test, step)) = ways.iter().filter_map(completed).min() {
            if self.is_approximate(need) {
                return Verdict::Undecided(self.reach.limit());
            }
            return Verdict::covered(&tests[test].name, step);
        }
        let vectors = self.wanted(need, met).into_iter().filter_map(|t| self.targets[t].vector());
        let hints: Vec<String> = vectors
            .map(|vector| hint(self.reach.spec, need, &vector.unpack(&self.reach.start)))
            .collect();
        if !hints.is_empty() {
            return Verdict::Missed { hint: Some(hints.join("\n")) };
        }
        let mut reasons = Vec::new();
        for way in ways {
            let results = || way.iter().map(|&target| &self.targets[target].result);
            let reason = results()
                .find_map(|r| if let Solved::Impossible(reason) = r { Some(reason) } else { None });
            let limit = results()
                .find_map(|r| if let Solved::Unknown(limit) = r { Some(limit) } else { None });
            match (reason, limit) {
                (None, Some(limit)) => return Verdict::Undecided(limit.clone()),
                (reason, _) => reasons.extend(reason.cloned()),
            }
        }
        reasons.dedup();
        Verdict::Infeasible { reason: reasons.join("; ") }
    }
}

/// `sound` keeps vectors clear of the tables' defects, where a goal can be met without them.
fn solve_goals(
    reach: &Reach,
    prover: &mut Prover,
    goals: Vec<Goal>,
    sound: &[Expr],
) -> Vec<Target> {
    /// How many of the latest vectors are tried before the solver is asked.
    const RECENT: usize = 64;
    let (mut targets, mut recent) = (Vec::<Target>::new(), VecDeque::<Vector>::new());
    for goal in goals {
        let result = match targets.last().map(|last| (&last.goal, &last.result)) {
            Some((last, Solved::Impossible(reason))) if goal.has_steps_of(last) => {
                Solved::Impossible(reason.clone())
            }
            Some((last, Solved::Unknown(limit)))
                if goal.has_steps_of(last) && !prover.is_exact() =>
            {
                Solved::Unknown(limit.clone())
            }
            _ => {
                let serves = |vector: &&Vector| {
                    goal.extremes.is_empty() && goal.holds(&vector.run.state, &vector.new)
                };
                let known = recent.iter().find(serves);
                let known =
                    known.map(|vector| Search::Found(Vector { best: true, ..vector.clone() }));
                let clear = || {
                    let parts = [&goal.parts, sound].concat();
                    let found =
                        (!sound.is_empty()).then(|| prover.find(&Goal { parts, ..goal.clone() }));
                    found.filter(|found| matches!(found, Search::Found(_)))
                };
                match known.or_else(clear).unwrap_or_else(|| prover.find(&goal)) {
                    Search::Found(vector) => {
                        let rank = goal.rank(&vector.run.state, &vector.new);
                        let packed = Packed::new(&vector, &reach.start);
                        recent.truncate(RECENT - 1);
                        recent.push_front(vector);
                        Solved::Found(packed, rank)
                    }
                    Search::Impossible => Solved::Impossible(prover.explain(&goal).text),
                    Search::Unknown(limit) => Solved::Unknown(limit),
                }
            }
        };
        targets.push(Target { goal, result });
    }
    targets
}

/// `from Sensor = LOW, Temp = 119, set Temp = 179`.
fn hint(spec: &Spec, need: &Need, vector: &Vector) -> String {
    const MAX_NAMED: usize = 12;
    let assign = |variable: usize, value: i64| {
        format!("{} = {}", spec.name(variable), spec.domain(variable).show(value))
    };
    let bearing = spec
        .influences([spec.tables[need.table].variable])
        .into_iter()
        .filter(|&v| spec.is_stored(v));
    let mut old: Vec<String> =
        bearing.take(MAX_NAMED + 1).map(|v| assign(v, vector.run.state[v])).collect();
    old.iter_mut().skip(MAX_NAMED).for_each(|more| *more = "...".to_owned());
    let new: Vec<String> =
        vector.last(spec).into_iter().map(|(input, value)| assign(input, value)).collect();
    let step = if new.is_empty() {
        "change nothing".to_owned()
    } else {
        format!("set {}", new.join(", "))
    };
    if old.is_empty() { step } else { format!("from {}, {step}", old.join(", ")) }
}
