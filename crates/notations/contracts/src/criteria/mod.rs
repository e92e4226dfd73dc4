//! The criteria that are read off the contracts. Those on the state graph are in `structure`.

mod any_state;
mod branches;
mod decided;
mod demand;
mod ways;

use std::collections::HashSet;
use std::sync::Arc;

use specwalk_core::{Diagnostic, Place, Result, names, show_value};
use specwalk_logic::decision::Decision;

use self::any_state::{AnyState, fixed_tables};
use self::branches::{Branch, branches};
pub(crate) use self::decided::Decided;
use self::decided::MAX_TERMS;
pub(crate) use self::demand::{Demand, Known, Need};
pub(crate) use self::ways::has_too_many_ways;
use self::ways::{MAX_WAYS, Way, ways};
use crate::contracts::{Arithmetic, Comparison, Contracts, Domain, Expr, NULL, UseCase};

pub(crate) const INSTANCES: &str = "all-instances";
pub(crate) const PRECONDITIONS: &str = "all-preconditions";
pub(crate) const ROBUSTNESS: &str = "robustness";
pub(crate) const BOUNDARIES: &str = "boundaries";
pub(crate) const EFFECTS: &str = "all-effects";
pub(crate) const MCDC: &str = "mcdc";
pub(crate) const VERTICES: &str = "all-vertices";
pub(crate) const EDGES: &str = "all-edges";

/// Demands, counted once for each instance that could meet them.
const MAX_PAIRS: u128 = 2_000_000;

/// A requirement, before it has a verdict.
pub(crate) struct Wanted {
    pub criterion: &'static str,
    pub text: String,
    pub use_case: usize,
    pub place: Place,
    /// It is covered once all the demands of any one of these are met.
    pub options: Vec<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    pub wanted: Vec<Wanted>,
    pub demands: Vec<Demand>,
    pairs: u128,
}

/// Adds requirements for a use case, or for one instance of it.
struct Subject<'a, 'm> {
    any: &'a mut AnyState<'m>,
    catalogue: &'a mut Catalogue,
    model: &'a Contracts,
    criterion: &'static str,
    index: usize,
    use_case: &'a UseCase,
    instance: Option<Vec<i64>>,
    slots: Vec<String>,
    /// Two comparisons may ask for the same thing.
    seen: HashSet<String>,
}

pub(crate) fn compares_numbers(model: &Contracts) -> bool {
    Catalogue::new(model, &[BOUNDARIES], false).is_ok_and(|found| !found.wanted.is_empty())
}

impl Catalogue {
    pub fn new(model: &Contracts, criteria: &[&str], per_instance: bool) -> Result<Self> {
        let (mut catalogue, fixed) = (Self::default(), fixed_tables(model));
        let own = [INSTANCES, PRECONDITIONS, ROBUSTNESS, BOUNDARIES, EFFECTS, MCDC];
        for criterion in criteria.iter().filter_map(|name| own.into_iter().find(|own| own == name))
        {
            for (index, use_case) in model.use_cases.iter().enumerate() {
                let (pre, branches) =
                    (Arc::new(Decided::new(&use_case.precondition())), branches(use_case));
                let mut any = AnyState::new(model, use_case, &fixed);
                let refuse = |message: String, help: &str| {
                    Err(Diagnostic::error("limit", message)
                        .at(use_case.pre_place.clone())
                        .help(help)
                        .into())
                };
                if criterion != INSTANCES && pre.conditions.len() > MAX_TERMS {
                    let message =
                        format!("`{criterion}` takes preconditions of up to {MAX_TERMS} terms");
                    return refuse(message, "use `--criterion all-instances`");
                }
                let accepted = criterion == PRECONDITIONS;
                let ways = match accepted || criterion == ROBUSTNESS {
                    true => ways(use_case, accepted, &mut any),
                    false => Some(Vec::new()),
                };
                let Some(ways) = ways else {
                    let most = names::thousands(MAX_WAYS as u128);
                    let message =
                        format!("this precondition can be {accepted} in more than {most} ways");
                    return refuse(
                        message,
                        "use `--criterion mcdc`, which needs two steps a term at most",
                    );
                };
                let each = per_instance || criterion == INSTANCES;
                let instances = model
                    .bindings(&use_case.parameters)
                    .filter(|instance| model.request_of(use_case, instance) == *instance);
                let instances = instances.take(if each { usize::MAX } else { 1 });
                for instance in instances.map(|instance| each.then_some(instance)) {
                    let (slots, seen) =
                        (model.slot_names(use_case, instance.as_deref()), HashSet::new());
                    let mut subject = Subject {
                        any: &mut any,
                        catalogue: &mut catalogue,
                        model,
                        criterion,
                        index,
                        use_case,
                        instance,
                        slots,
                        seen,
                    };
                    match criterion {
                        INSTANCES => subject.instance(),
                        MCDC => subject.mcdc(&pre),
                        BOUNDARIES => subject.boundaries(&pre, &branches),
                        EFFECTS => subject.effects(&branches),
                        _ => ways.iter().for_each(|way| subject.way(way, accepted)),
                    }
                    if catalogue.pairs > MAX_PAIRS {
                        let most = names::thousands(MAX_PAIRS);
                        let message = format!(
                            "`{criterion}` has over {most} pairs of a requirement and an instance"
                        );
                        return refuse(
                            message,
                            "use `--criterion all-instances,mcdc`, or fewer entities",
                        );
                    }
                }
            }
        }
        Ok(catalogue)
    }
}

impl Subject<'_, '_> {
    fn instance(&mut self) {
        let numbers = self.numbers().into_iter();
        let extremes: Vec<Need> =
            numbers.flat_map(|(slot, _)| [-1, 1].map(|by| Need::Extreme { slot, by })).collect();
        if extremes.is_empty() {
            let demand = self.demand(true, Vec::new(), Some(0));
            self.want(String::new(), vec![vec![demand]], false);
        }
        for (position, need) in extremes.into_iter().enumerate() {
            let text = format!(" with {}", self.text(&need));
            let demand = self.demand(true, vec![need], (position == 0).then_some(0));
            self.want(text, vec![vec![demand]], false);
        }
    }

    /// The slots that hold one of several numbers, and the ends of their ranges.
    fn numbers(&self) -> Vec<(usize, [Expr; 2])> {
        let is_null = |slot: usize| self.instance.as_ref().is_some_and(|all| all[slot] == NULL);
        let each =
            self.use_case.parameters.iter().enumerate().filter_map(|(slot, p)| match p.domain {
                Domain::Range(low, high, places) if low < high && !is_null(slot) => {
                    Some((slot, [low, high].map(|end| Expr::number(end, places))))
                }
                _ => None,
            });
        each.collect()
    }

    fn way(&mut self, way: &Way, accepted: bool) {
        let mut text = if accepted { String::new() } else { " refused".to_owned() };
        // Where the system picks, another pick may get further and name the refusal.
        if let Some(name) = way.clause.and_then(|clause| clause.refusal.as_ref())
            && !self.use_case.has_out()
        {
            text += &format!(" with {}", show_value(name));
        }
        if !way.needs.is_empty() {
            let when: Vec<String> = way.needs.iter().map(|need| self.text(need)).collect();
            text += &format!(" when {}", when.join(" and "));
        }
        let needs = [&way.needs[..], &way.earlier].concat();
        let loose = self.demand(accepted, needs.clone(), Some(1));
        let mut options = vec![vec![loose]];
        if !way.later.is_empty() {
            let strict = self.demand(accepted, [needs, way.later.clone()].concat(), None);
            self.catalogue.demands[strict].looser = Some(loose);
            options.insert(0, vec![strict]);
        }
        self.want(text, options, false);
        if let Some((wanted, clause)) = self.catalogue.wanted.last_mut().zip(way.clause) {
            wanted.place = clause.place.clone();
        }
    }

    fn mcdc(&mut self, pre: &Arc<Decided>) {
        let is_literal = |d: &Decision| {
            matches!(d, Decision::Condition(_))
                || matches!(d, Decision::Not(inner) if matches!(**inner, Decision::Condition(_)))
        };
        // In a plain conjunction, a refusal that one term decides shows nothing about another.
        let apart = match &pre.logic {
            Decision::And(all) | Decision::Or(all) if all.iter().all(is_literal) => {
                Some(matches!(pre.logic, Decision::Or(_)))
            }
            _ => None,
        };
        for condition in 0..pre.conditions.len() {
            let options = outcomes(&pre.logic, condition, true).into_iter().map(|outcome| {
                let halves = [(true, outcome), (false, !outcome)].map(|(value, outcome)| {
                    let need =
                        Need::Decides { decided: Arc::clone(pre), condition, value, outcome };
                    let family = if apart == Some(outcome) { 2 } else { self.own_family() };
                    self.demand(outcome, vec![need], Some(family))
                });
                halves.to_vec()
            });
            let options = options.collect();
            self.want(
                format!(": {} decides", self.model.text(&pre.conditions[condition], &self.slots)),
                options,
                false,
            );
        }
    }

    fn boundaries(&mut self, pre: &Arc<Decided>, branches: &[Branch]) {
        for (slot, ends) in self.numbers() {
            for end in ends {
                let at = Need::holds(Expr::Slot(slot).compare(Comparison::Equal, end));
                let options = [true, false]
                    .map(|accepted| vec![self.demand(accepted, vec![at.clone()], None)]);
                self.want(
                    format!(" at {}, an end of its range", self.text(&at)),
                    options.into(),
                    false,
                );
            }
        }
        self.edges_of(pre, None);
        for branch in branches.iter().filter(|branch| branch.is_unbound()) {
            self.edges_of(&Arc::new(Decided::new(&branch.expr)), Some(&branch.with(Vec::new())));
        }
    }

    /// The values next to where each comparison turns. `path` is `None` for the precondition.
    fn edges_of(&mut self, decided: &Arc<Decided>, path: Option<&[Expr]>) {
        for (condition, expr) in decided.conditions.iter().enumerate() {
            let (Expr::Compare(comparison, ..), Some(sides)) =
                (&**expr, self.model.numeric_sides(self.use_case, expr))
            else {
                continue;
            };
            // Each offset from the right side, and the way to go if no values have it exactly.
            let offsets: &[(i64, i64)] = match comparison {
                Comparison::Equal | Comparison::Unequal => &[(-1, -1), (0, 0), (1, 1)],
                Comparison::Less | Comparison::AtLeast => &[(-1, -1), (0, 1)],
                Comparison::AtMost | Comparison::Greater => &[(0, -1), (1, 1)],
            };
            let family = self.own_family();
            for &(offset, direction) in offsets {
                let value = comparison.holds(offset, 0);
                let deciding =
                    outcomes(&decided.logic, condition, value).into_iter().map(|outcome| {
                        let decides = Need::Decides {
                            decided: Arc::clone(decided),
                            condition,
                            value,
                            outcome,
                        };
                        let before = path.into_iter().flatten().cloned().map(Need::holds);
                        (path.is_some() || outcome, [decides].into_iter().chain(before).collect())
                    });
                let deciding: Vec<(bool, Vec<Need>)> = deciding.collect();
                let options: Vec<&[Need]> = deciding.iter().map(|(_, needs)| &needs[..]).collect();
                let offset =
                    self.any.nearest(sides.map(|side| side.0), (offset, direction), &options);
                let at = Need::holds(point(sides, offset));
                let away = away_from_zero(sides, offset);
                let mut points = vec![(vec![at.clone()], Some(family))];
                points.extend((!away.is_empty()).then(|| ([vec![at], away].concat(), None)));
                for (point, family) in points {
                    let mut options = Vec::new();
                    for (accepted, deciding) in &deciding {
                        let needs = [&point[..], deciding].concat();
                        if self.any.allows(&needs) {
                            options.push(vec![self.demand(*accepted, needs, family)]);
                        }
                    }
                    let at: Vec<String> = point.iter().map(|need| self.text(need)).collect();
                    let (at, edge) = (at.join(" and "), self.model.text(expr, &self.slots));
                    if !options.is_empty() {
                        self.want(format!(" at {at}, for {edge}"), options, path.is_some());
                    }
                }
            }
        }
    }

    fn effects(&mut self, branches: &[Branch]) {
        for branch in branches {
            for sign in [true, false] {
                let all = branch.with(vec![branch.expr.clone().signed(sign)]);
                let needs: Vec<Need> =
                    all.into_iter().map(|expr| Need::Holds(expr.into(), true)).collect();
                let when =
                    needs.iter().map(|need| self.text(need)).collect::<Vec<_>>().join(" and ");
                let demand = self.demand(true, needs, Some(self.own_family()));
                self.want(format!(" with {when}"), vec![vec![demand]], true);
            }
        }
    }

    fn text(&self, need: &Need) -> String {
        need.text(self.model, self.use_case, &self.slots)
    }

    fn own_family(&self) -> usize {
        3 + self.catalogue.demands.len()
    }

    fn demand(&mut self, accepted: bool, needs: Vec<Need>, family: Option<usize>) -> usize {
        let all = self.model.count_bindings(&self.use_case.parameters);
        self.catalogue.pairs += if self.instance.is_some() { 1 } else { all };
        let (use_case, instance) = (self.index, self.instance.clone());
        self.catalogue.demands.push(Demand {
            use_case,
            instance,
            accepted,
            needs,
            family,
            looser: None,
        });
        self.catalogue.demands.len() - 1
    }

    fn want(&mut self, text: String, options: Vec<Vec<usize>>, in_post: bool) {
        let UseCase { name, place, pre_place, post_place, .. } = self.use_case;
        let place = if in_post {
            post_place
        } else if self.criterion == INSTANCES {
            place
        } else {
            pre_place
        };
        let subject = if self.instance.is_some() {
            format!("{name}({})", self.slots.join(", "))
        } else {
            name.clone()
        };
        let mut again = (1..).map(|n| if n == 1 { text.clone() } else { format!("{text} #{n}") });
        let text = subject + &again.find(|text| self.seen.insert(text.clone())).unwrap_or_default();
        // With a choice, a suite need not meet any one demand.
        for &demand in options.iter().flatten().filter(|_| options.len() > 1) {
            self.catalogue.demands[demand].family = None;
        }
        let (criterion, use_case) = (self.criterion, self.index);
        self.catalogue.wanted.push(Wanted {
            criterion,
            text,
            use_case,
            place: place.clone(),
            options,
        });
    }
}

/// The left side at `offset` from the right one.
fn point([(a, _), (b, domain)]: [Side; 2], offset: i64) -> Expr {
    let places = domain.places();
    let operator = if offset < 0 { Arithmetic::Subtract } else { Arithmetic::Add };
    let is_literal = |expr: &Expr| matches!(expr, Expr::Number(_));
    let target = match (b, domain) {
        _ if offset == 0 => b.clone(),
        (Expr::Padded(inner, _), Domain::Range(value, ..)) if is_literal(inner) => {
            Expr::number(value + offset, places)
        }
        (Expr::Number(number), _) => Expr::number(number.digits + offset, places),
        _ => {
            Expr::Arithmetic(operator, b.clone().into(), Expr::number(offset.abs(), places).into())
        }
    };
    a.clone().compare(Comparison::Equal, target)
}

/// Between two variables the edge `a = b + offset` is a line. At 0, `amount <= owed` could as well
/// be `owed > 0`, so this keeps a second point off 0 on each side that could be 0 there.
fn away_from_zero([(a, left), (b, right)]: [Side; 2], offset: i64) -> Vec<Need> {
    let has = |domain, value| matches!(domain, Domain::Range(low, high, _) if low < high && (low..=high).contains(&value));
    // With no offset, one side's being off 0 says the same of the other.
    let sides = [
        (a, has(left, 0) && has(right, -offset) && (offset != 0 || a == b)),
        (b, has(right, 0) && has(left, offset)),
    ];
    let nonzero =
        |side: &Expr| Need::holds(side.clone().compare(Comparison::Unequal, Expr::number(0, 0)));
    sides.into_iter().filter(|side| side.1).map(|(side, _)| nonzero(side)).collect()
}

/// An operand of a comparison, and its range.
type Side<'a> = (&'a Expr, Domain);

/// The outcomes that a condition can force by having `value`: by the signs under which it occurs.
fn outcomes(logic: &Decision, condition: usize, value: bool) -> Vec<bool> {
    let mut found = match logic {
        Decision::Condition(index) if *index == condition => vec![value],
        Decision::Condition(_) | Decision::Constant(_) => Vec::new(),
        Decision::Not(inner) => outcomes(inner, condition, !value),
        Decision::And(all) | Decision::Or(all) => {
            all.iter().flat_map(|d| outcomes(d, condition, value)).collect()
        }
    };
    found.sort_unstable();
    found.dedup();
    found
}
