//! The `boundaries` criterion: the points of each range, and each comparison where it turns.
//!
//! A test with `Age = 20` says nothing of `Age < 21 and Car = sports` unless the car is a sports
//! car, and no single number is the boundary of `Weight * Quantity <= 10`. So a comparison has
//! requirements of its own: a test in which it alone decides its statement, and in which one step of
//! one of its numbers would turn it.

use std::collections::HashMap;

use specwalk_core::{Error, Options, Place, Requirement, Result};
use specwalk_coverage::{Evidence, Judge};
use specwalk_logic::{Relation, Term};

use crate::criteria::BOUNDARIES;
use crate::expression::{Expression, Id, Meaning, TRUE, evaluate};
use crate::inputs::Inputs;
use crate::model::Tree;
use crate::picture;
use crate::seek::Seeker;
use crate::tuning::MAX_HINTED_PARAMETERS;
use crate::tuples::Played;

pub struct Boundaries<'a> {
    /// Its formulas hold the conditions.
    pub seeker: Seeker<'a>,
    all: Vec<Boundary>,
}

struct Boundary {
    text: String,
    place: Place,
    condition: Id,
    /// The parameters that a test's fault may be in. Any other could hide what happens here.
    may_fail: Vec<u16>,
    /// The classes that a picture marks for it.
    nodes: Vec<usize>,
}

impl<'a> Boundaries<'a> {
    pub fn new(tree: &'a Tree, options: &Options) -> Result<Self> {
        let mut boundaries = Self { seeker: Seeker::new(tree, options), all: Vec::new() };
        boundaries.add_points();
        let always = boundaries.add(Expression::Boolean(true));
        for rule in tree.parts.rules.iter().filter(|rule| !rule.structural) {
            // Past its limit a constraint is broken, so only one side has tests.
            boundaries.add_turns(rule.holds, always, &rule.place, &[("at its limit", None)]);
        }
        let mut undecided: HashMap<&str, Id> = HashMap::new();
        for line in &tree.parts.expectations {
            let reached = *undecided.get(line.name.as_str()).unwrap_or(&always);
            let sides = [("just true", Some(true)), ("just false", Some(false))];
            boundaries.add_turns(line.condition, reached, &line.place, &sides);
            let passed = boundaries.seeker.formulas.unless(line.condition);
            undecided.insert(&line.name, boundaries.add(Expression::All(vec![reached, passed])));
        }
        if boundaries.seeker.formulas.terms.overflowed() {
            return Err(Error::new("limit", "the arithmetic at a boundary could pass 2^100"));
        }
        Ok(boundaries)
    }

    fn add(&mut self, expression: Expression) -> Id {
        self.seeker.formulas.add(expression)
    }

    fn add_points(&mut self) {
        let (tree, outline) = (self.seeker.tree, &self.seeker.tree.outline);
        for (parameter, scale) in outline.scales() {
            let (owner, amount) =
                (outline.parameter(parameter), self.add(Expression::Amount(parameter)));
            for ((value, class), points) in (0..).zip(&owner.values).zip(&tree.points[&parameter]) {
                let needs = outline.conditions(Some((parameter, value)));
                let may_fail: Vec<u16> =
                    needs.filter(|&pick| outline.is_fault(pick)).map(|pick| pick.0).collect();
                for &point in points {
                    let number = self.add(Expression::Constant(point.into(), scale.unit));
                    let condition = self.add(Expression::Compare(amount, Relation::Equal, number));
                    self.all.push(Boundary {
                        text: format!("{} = {}", owner.name, scale.show(point)),
                        place: outline.nodes[class.node].place.clone(),
                        condition,
                        may_fail: may_fail.clone(),
                        nodes: vec![class.node],
                    });
                }
            }
        }
    }

    /// For each comparison of ranges in a `statement` that counts where `reached` holds.
    fn add_turns(
        &mut self,
        statement: Id,
        reached: Id,
        place: &Place,
        sides: &[(&str, Option<bool>)],
    ) {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for id in self.seeker.formulas.cone(statement) {
            let formulas = &mut self.seeker.formulas;
            let Some(text) = formulas.comparisons.get(&id).cloned() else { continue };
            let count = uses.entry(text.clone()).and_modify(|count| *count += 1).or_insert(1);
            let again = if *count > 1 { format!(", use {count}") } else { String::new() };
            let [if_true, if_false] = [true, false].map(|truth| {
                let constant = formulas.add(Expression::Boolean(truth));
                formulas.replace(statement, id, constant)
            });
            let same = self.add(Expression::Agree(if_true, if_false));
            let (decides, (turns, parameters)) = (self.add(Expression::Not(same)), self.turns(id));
            for &(side, truth) in sides {
                let mut parts = vec![reached, decides, turns];
                parts.extend(truth.map(|t| if t { id } else { self.add(Expression::Not(id)) }));
                let condition = self.add(Expression::All(parts));
                self.all.push(Boundary {
                    text: format!("`{text}` {side} (line {}{again})", place.line),
                    place: place.clone(),
                    condition,
                    may_fail: parameters.clone(),
                    nodes: Vec::new(),
                });
            }
        }
    }

    /// That one step of one of its numbers would turn a comparison, and the numbers' parameters.
    fn turns(&mut self, comparison: Id) -> (Id, Vec<u16>) {
        let formulas = &mut self.seeker.formulas;
        let (mut ways, mut parameters) = (Vec::new(), Vec::new());
        for amount in formulas.cone(comparison) {
            let Expression::Amount(parameter) = formulas.expressions[amount] else { continue };
            let unit = formulas.outline.parameter(parameter).scale.as_ref().map_or(1, |s| s.unit);
            for direction in [-1, 1] {
                let step = formulas.add(Expression::Constant(direction, unit));
                let moved = formulas.add(Expression::Arithmetic(amount, '+', step));
                let beside = formulas.replace(comparison, amount, moved);
                let same = formulas.add(Expression::Same(comparison, beside));
                ways.push(formulas.add(Expression::Not(same)));
            }
            parameters.push(parameter);
        }
        (formulas.add(Expression::Any(ways)), parameters)
    }

    /// For each boundary, the first of these tests that meets it.
    fn first_met<'t>(&self, tests: impl Iterator<Item = &'t Inputs>) -> Vec<Option<usize>> {
        let (outline, mut first) = (&self.seeker.tree.outline, vec![None; self.all.len()]);
        let grace = self.seeker.options.monitor.grace();
        for (index, inputs) in tests.enumerate().take_while(|_| grace.ended().is_none()) {
            let meanings: Vec<Option<Meaning>> =
                evaluate(&self.seeker.formulas.expressions, outline, inputs);
            let faults = outline.faults(&inputs.row);
            for (first, boundary) in first.iter_mut().zip(&self.all) {
                let counts = faults.iter().all(|fault| boundary.may_fail.contains(&fault.0));
                if counts && meanings[boundary.condition] == TRUE {
                    first.get_or_insert(index);
                }
            }
        }
        first
    }

    /// A boundary's condition, and what it asks of a test's faults.
    fn goal(&mut self, index: usize) -> [Term; 2] {
        let Boundary { condition, may_fail, .. } = &self.all[index];
        let faults = [self.seeker.no_fault_but(may_fail), self.seeker.one_fault];
        [self.seeker.formulas.term(*condition, true), self.seeker.formulas.terms.and(faults)]
    }

    /// The goals that none of these tests meets.
    pub fn unmet<'t>(&mut self, tests: impl Iterator<Item = &'t Inputs>) -> Vec<[Term; 2]> {
        let first = self.first_met(tests);
        (0..first.len()).filter(|&index| first[index].is_none()).map(|n| self.goal(n)).collect()
    }

    pub fn judge(&mut self, judge: &mut Judge, played: &[Played]) {
        let first = self.first_met(played.iter().map(|played| &played.inputs));
        for (index, first) in first.into_iter().enumerate() {
            let evidence = match first {
                Some(test) => Evidence::Met(played[test].moment),
                None => self.uncovered(index),
            };
            let Boundary { text, place, nodes, .. } = &self.all[index];
            let mut requirement = Requirement::open(BOUNDARIES, text.clone(), Vec::new());
            requirement.place = Some(place.clone());
            requirement.elements = nodes.iter().copied().map(picture::id).collect();
            judge.add(requirement, evidence);
        }
    }

    fn uncovered(&mut self, index: usize) -> Evidence {
        let (tree, [condition, faults]) = (self.seeker.tree, self.goal(index));
        if let Some(limit) = self.seeker.options.monitor.stopped() {
            return Evidence::OutOfBudget(limit);
        }
        match self.seeker.solve(&[condition, faults]) {
            Ok(Some(inputs)) => {
                let is_short = inputs.row.len() <= MAX_HINTED_PARAMETERS;
                let hint = is_short.then(|| format!("try {}", inputs.show(&tree.outline)));
                Evidence::Possible { hint }
            }
            Ok(None) => {
                let blame = self.seeker.blame(&[condition], faults);
                Evidence::Impossible { reason: tree.reason(&blame, true) }
            }
            Err(limit) => Evidence::OutOfBudget(limit),
        }
    }
}
