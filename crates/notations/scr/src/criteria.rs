//! What each criterion asks of a table.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use specwalk_core::{Criterion, Requirement};
use specwalk_coverage::faults::FAULTS;
use specwalk_logic::paths::paths;
use specwalk_logic::{Relation, mcdc};

use crate::expr::{Expr, Time, VarId};
use crate::goal::{Decides, Goal, Guard, Sense};
use crate::model::{Row, Spec, Table, TableKind};
use crate::picture;

pub const CRITERIA: &[Criterion] = &[
    Criterion::standard(FAULTS, "a test that fails for each small mistake in a row"),
    Criterion::standard("bounds", "a low and a high vector for each path through each table"),
    Criterion::optional("rows", "each row, and in each mode a step that fires none"),
    Criterion::optional("boundaries", "each comparison on its edge, and just off it"),
    Criterion::optional("mcdc", "each condition of each row decides it both ways"),
];

/// Past this many paths through a row, each alternative is taken but not each combination.
pub const MAX_PATHS: usize = 64;
/// How many numbers beneath a row, besides those that it reads itself, a bound takes to their ends.
const MAX_BENEATH: usize = 6;

/// The requirements that one criterion has for one table, and their goals.
pub struct Listing<'a> {
    spec: &'a Spec,
    table: &'a Table,
    criterion: &'a str,
    /// Their ways count from the first of `goals`.
    pub requirements: Vec<Requirement>,
    /// Each with the row that it is about.
    pub goals: Vec<(Goal, Option<usize>)>,
    /// Whether some row had more than [`MAX_PATHS`].
    pub thinned: bool,
    /// How many requirements have each text.
    namesakes: HashMap<String, usize>,
}

pub fn list<'a>(spec: &'a Spec, table: &'a Table, criterion: &'a str) -> Listing<'a> {
    let (requirements, goals, namesakes) = Default::default();
    let mut all =
        Listing { spec, table, criterion, requirements, goals, thinned: false, namesakes };
    // The second row of a defined condition is the same decision as the first.
    let decisions =
        table.live_rows().take(if table.kind == TableKind::Definition { 1 } else { usize::MAX });
    match criterion {
        "bounds" => table.live_rows().for_each(|(index, _)| all.bounds(spec, table, index)),
        "rows" => all.rows(spec, table),
        "boundaries" => decisions.for_each(|(index, _)| all.boundaries(spec, table, index)),
        "mcdc" => decisions.for_each(|(index, _)| all.mcdc(spec, table, index)),
        // Faults are no goals of the model's own steps.
        _ => {}
    }
    all
}

/// Whether each of a criterion's goals for a row makes that row apply.
pub fn fires_rows(criterion: &str) -> bool {
    matches!(criterion, "bounds" | "rows")
}

impl Listing<'_> {
    fn add(&mut self, text: &str, row: Option<usize>, goal: Goal) {
        self.add_ways(text, row, vec![vec![goal]]);
    }

    fn add_ways(&mut self, text: &str, row: Option<usize>, ways: Vec<Vec<Goal>>) {
        let Self { spec, table, .. } = *self;
        let mut number = |goal| {
            self.goals.push((goal, row));
            self.goals.len() - 1
        };
        let ways = ways.into_iter().map(|way| way.into_iter().map(&mut number).collect()).collect();
        let count = *self.namesakes.entry(text.to_owned()).and_modify(|n| *n += 1).or_insert(1);
        let text = if count > 1 { format!("{text} #{count}") } else { text.to_owned() };
        let row = row.map(|row| &table.rows[row]);
        let mut requirement = Requirement::open(self.criterion, text, ways)
            .at(spec.place(row.map_or(&table.span, |row| &row.span)))
            .on(picture::variable(spec, table.variable))
            .tagged(row.map_or(&[], |row| &row.tags));
        requirement.elements.extend(row.iter().flat_map(|row| picture::elements(table, row, None)));
        self.requirements.push(requirement);
    }

    fn rows(&mut self, spec: &Spec, table: &Table) {
        for (index, row) in table.live_rows() {
            self.add(&row.name, Some(index), Goal::of(&row.guard, table.has_memory()));
        }
        if !table.has_memory() {
            return;
        }
        for mode in table.modes(spec) {
            let within =
                table.mode_class.zip(mode).map(|(class, mode)| spec.domain(class).show(mode));
            let within = within.map_or(String::new(), |mode| format!(" in {mode}"));
            let text = format!("{}: nothing changes{within}", spec.name(table.variable));
            self.add(&text, None, Goal::of(&table.no_row(spec, mode), true));
        }
    }

    fn bounds(&mut self, spec: &Spec, table: &Table, index: usize) {
        let (row, two_state) = (&table.rows[index], table.has_memory());
        let guard = Guard::of(&Expr::and([split(spec, &row.guard, true), branches(&row.value)]));
        let found = paths(&guard.decision, MAX_PATHS);
        self.thinned |= !found.complete;
        if found.paths.is_empty() {
            return self.add(&row.name, Some(index), Goal::of(&row.guard, two_state));
        }
        for (number, path) in found.paths.iter().enumerate() {
            let literal =
                |&(condition, value): &(usize, bool)| guard.conditions[condition].literal(value);
            let distinct =
                path.iter().filter(|step| !found.paths.iter().all(|other| other.contains(step)));
            let distinct: Vec<String> =
                distinct.map(|step| spec.show(&literal(step), two_state)).collect();
            let name = match distinct.join(", ") {
                _ if found.paths.len() == 1 => row.name.clone(),
                distinct if (1..=80).contains(&distinct.len()) => {
                    format!("{} [{distinct}]", row.name)
                }
                _ => format!("{} [path {}]", row.name, number + 1),
            };
            let parts: Vec<Expr> = path.iter().map(literal).collect();
            let numbers = numbers(spec, row, &parts);
            for (sense, word) in [(Sense::Low, "low"), (Sense::High, "high")] {
                let extremes = numbers.iter().map(|number| (number.clone(), sense)).collect();
                let goal = Goal { parts: parts.clone(), decides: None, extremes, two_state };
                self.add(&format!("{name}, {word}"), Some(index), goal);
            }
        }
    }

    /// Code usually tests a threshold anew in each mode, so each mode of a row gets its own.
    fn boundaries(&mut self, spec: &Spec, table: &Table, index: usize) {
        let (row, two_state) = (&table.rows[index], table.has_memory());
        let time = if two_state { Time::Old } else { Time::New };
        let is =
            |class| row.modes.iter().map(move |&mode| spec.equals(class, time, mode, two_state));
        let modes: Vec<Expr> = table.mode_class.into_iter().flat_map(is).collect();
        // A row with `@T(Inmode)` can fire from outside its modes.
        if modes.len() > 1 && row.guard.conjuncts().contains(&Expr::or(modes.clone())) {
            modes.iter().for_each(|mode| self.boundaries_in(spec, table, index, Some(mode)));
        } else {
            self.boundaries_in(spec, table, index, None);
        }
    }

    fn boundaries_in(&mut self, spec: &Spec, table: &Table, index: usize, mode: Option<&Expr>) {
        let (row, two_state) = (&table.rows[index], table.has_memory());
        let guard = Arc::new(Guard::of(&row.guard));
        let in_value = Guard::of(&branches(&row.value)).conditions;
        for (number, condition) in guard.conditions.iter().chain(&in_value).enumerate() {
            let Expr::Compare(comparison) = condition else { continue };
            for side in if comparison.numeric { comparison.relation.sides() } else { Vec::new() } {
                let sense = if side.is_below() { Sense::High } else { Sense::Low };
                let parts =
                    mode.cloned().into_iter().chain([comparison.with(side.relation)]).collect();
                let extremes = vec![(comparison.difference(), sense)];
                let mut goal = Goal { parts, decides: None, extremes, two_state };
                if number < guard.conditions.len() {
                    let (guard, outcomes) = (guard.clone(), vec![true, false]);
                    goal.decides =
                        Some(Decides { guard, condition: number, value: side.inside, outcomes });
                } else {
                    goal.parts.extend(row.guard.conjuncts());
                }
                let place = match (comparison.relation, side.relation) {
                    (Relation::Equal | Relation::Unequal, Relation::Equal) => "equal",
                    (Relation::Equal | Relation::Unequal, Relation::Less) => "just below",
                    (Relation::Equal | Relation::Unequal, _) => "just above",
                    _ if side.inside => "on",
                    _ => "off",
                };
                let shown = mode.into_iter().chain([condition]).map(|e| spec.show(e, two_state));
                let shown = shown.collect::<Vec<_>>().join(", ");
                let text = format!("{} [{shown}], {place}", subject(spec, table, row));
                self.add(&text, Some(index), goal);
            }
        }
    }

    fn mcdc(&mut self, spec: &Spec, table: &Table, index: usize) {
        let (row, two_state) = (&table.rows[index], table.has_memory());
        let guard = Arc::new(Guard::of(&row.guard));
        for (condition, expr) in guard.conditions.iter().enumerate() {
            let half = |value: bool, outcome: bool| {
                let decides =
                    Decides { guard: guard.clone(), condition, value, outcomes: vec![outcome] };
                Goal { decides: Some(decides), two_state, ..Goal::default() }
            };
            let pair = |outcome: bool| vec![half(true, outcome), half(false, !outcome)];
            let ways = mcdc::outcomes(&guard.decision, condition).into_iter().map(pair).collect();
            let text = format!("{} [{}]", subject(spec, table, row), spec.show(expr, two_state));
            self.add_ways(&text, Some(index), ways);
        }
    }
}

fn subject<'a>(spec: &'a Spec, table: &Table, row: &'a Row) -> &'a str {
    if table.kind == TableKind::Definition { spec.name(table.variable) } else { &row.name }
}

/// A condition that is true where `expr` has `value`, with its hidden alternatives spelt out:
/// either side of `!=`, and each branch of an `abs`, `min`, `max` or `if` that it computes.
fn split(spec: &Spec, expr: &Expr, value: bool) -> Expr {
    match expr {
        Expr::Not(inner) => split(spec, inner, !value),
        Expr::And(all) | Expr::Or(all) => {
            let parts = all.iter().map(|part| split(spec, part, value));
            if matches!(expr, Expr::And(_)) == value { Expr::and(parts) } else { Expr::or(parts) }
        }
        Expr::Compare(c) if c.numeric => {
            let comparison = match if value { c.relation } else { c.relation.negated() } {
                Relation::Unequal => {
                    let sides = [Relation::Less, Relation::Greater].map(|side| c.with(side));
                    let is_typed = |side: &Expr| spec.bounds(side).1 > 0;
                    if sides.iter().all(is_typed) { Expr::or(sides) } else { expr.literal(value) }
                }
                _ => expr.literal(value),
            };
            Expr::and([comparison, branches(&c.left), branches(&c.right)])
        }
        _ => expr.literal(value),
    }
}

/// Always true, with a path for each way in which a value is computed.
fn branches(value: &Expr) -> Expr {
    match value {
        // The sign of a decimal divisor, which the model did not write.
        Expr::If(parts) if matches!(&parts[0], Expr::Compare(c) if c.words[0].is_empty()) => {
            Expr::TRUE
        }
        Expr::If(parts) => {
            let taken = |holds, branch| Expr::and([parts[0].literal(holds), branches(branch)]);
            Expr::or([taken(true, &parts[1]), taken(false, &parts[2])])
        }
        Expr::Pick(c) | Expr::Abs(c) => {
            let first = c.with(c.relation);
            Expr::and([
                branches(&c.left),
                branches(&c.right),
                Expr::or([first.clone(), first.negated()]),
            ])
        }
        Expr::Arithmetic(..) | Expr::Divisor(_) => {
            Expr::and(value.operands().into_iter().map(branches))
        }
        _ => Expr::TRUE,
    }
}

/// The numbers that a path depends on, down to inputs and old values, the nearest first. Each
/// variable's new value comes before its old one.
fn numbers(spec: &Spec, row: &Row, path: &[Expr]) -> Vec<Expr> {
    let mut reads: IndexSet<(VarId, Time), FxBuildHasher> =
        row.value.reads().chain(path.iter().flat_map(Expr::reads)).collect();
    let direct = reads.len();
    let mut found: IndexSet<VarId> = IndexSet::new();
    let (mut next, mut beneath) = (0, 0);
    while beneath < MAX_BENEATH
        && let Some(&(variable, time)) = reads.get_index(next)
    {
        let free = spec.is_input(variable) || (spec.is_memory(variable) && time == Time::Old);
        if !free && let Some(table) = spec.table_of(variable) {
            let seen_from = |&(read, at)| (read, if time == Time::Old { time } else { at });
            reads.extend(table.reads.iter().map(seen_from));
            reads.extend(table.has_memory().then_some((variable, Time::Old)));
        } else if spec.domain(variable).is_numeric() && found.insert(variable) {
            beneath += usize::from(next >= direct);
        }
        next += 1;
    }
    let times =
        found.into_iter().flat_map(|variable| [(variable, Time::New), (variable, Time::Old)]);
    let is_free = |&(variable, time): &(VarId, Time)| time == Time::Old || spec.is_input(variable);
    let free = times.filter(|read| reads.contains(read) && is_free(read));
    free.map(|(variable, time)| Expr::Read(variable, time)).collect()
}
