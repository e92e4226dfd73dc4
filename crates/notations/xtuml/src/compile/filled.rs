//! Proves that the set of a `for each` cannot be empty.
//!
//! A path of unconditional steps leads somewhere only if it starts somewhere, so each body is
//! followed statement by statement with the variables that are known not to be empty.
//!
//! Multiplicities are taken to hold when a body starts. The body may break them on its way, so a
//! step proves nothing once something may have taken its link away, or made an instance without one.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use specwalk_logic::decision::Decision;

use crate::code::{
    Action, Block, Code, Effect, Expr, Predicate, Program, Proof, SELF, Select, Selection,
    SiteKind, Slot, Statement, Target,
};
use crate::model::{Crossing, Home, Routine, RoutineId, RoutineKind, Schema, Type, article};
use crate::syntax::oal::ast::Unary;
use crate::value::{Value, holds};

/// The effects that create, delete and unrelate.
type Changes = FxHashSet<Effect>;
type Facts = FxHashMap<Slot, Proof>;

pub fn prove(program: &mut Program) {
    let (callees, copies) = (Callees::of(program), copies(&program.schema));
    let mut proofs = Vec::new();
    for code in program.codes.iter().flatten() {
        let mut changes = copies.clone();
        changes.extend(newborn(&program.schema, code));
        let mut prover =
            Prover { program, callees: &callees, code, changes, noted: 0, proofs: &mut proofs };
        prover.block(&code.block, Facts::from_iter([(SELF, plain("`self` exists"))]));
    }
    for (site, proof) in proofs {
        if let SiteKind::Loop(each) = &mut program.sites[site].kind {
            each.filled = Some(proof);
        }
    }
}

/// An instance that has crossed a port has no links.
fn copies(schema: &Schema) -> Changes {
    let messages = schema
        .routines
        .iter()
        .filter(|routine| matches!(routine.kind, RoutineKind::Message { .. }));
    let mut pending: Vec<&Type> = messages
        .flat_map(|message| {
            message.parameters.iter().map(|field| &field.ty).chain([&message.returns])
        })
        .collect();
    let (mut changes, mut structures) = (Changes::default(), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Instance(Some(class)) | Type::Set(Some(class)) => {
                _ = changes.insert(Effect::Create(*class))
            }
            Type::Instance(None) | Type::Set(None) => _ = changes.insert(Effect::Delete(None)),
            Type::Array(element, _) => pending.push(element),
            Type::Structure(id) if structures.insert(*id) => {
                pending.extend(schema[*id].members.iter().map(|field| &field.ty));
            }
            _ => {}
        }
    }
    changes
}

/// Nor has `self` any, in an action that a creation event or `--init` can run.
fn newborn(schema: &Schema, code: &Code) -> Option<Effect> {
    let state = match schema[code.body].home {
        Home::State(state) => state,
        Home::Transition(id) if schema[id].from.is_none() => schema[id].to,
        _ => return None,
    };
    let machine = &schema[schema[state].machine];
    let is_created = schema.transitions.iter().any(|way| way.from.is_none() && way.to == state);
    (is_created || machine.states.first() == Some(&state)).then_some(Effect::Create(machine.class))
}

/// What a call may change. A message or a deferred operation runs a namesake, so routines are
/// told apart by name alone.
#[derive(Default)]
struct Callees<'p> {
    /// Derived attributes are under `None`.
    by_name: FxHashMap<Option<&'p str>, Changes>,
}

impl<'p> Callees<'p> {
    fn of(program: &'p Program) -> Self {
        let (mut all, mut grown) = (Self::default(), true);
        while std::mem::take(&mut grown) {
            for code in program.codes.iter().flatten() {
                let name = match program.schema[code.body].home {
                    Home::Routine(id) => Some(program.schema[id].name.as_str()),
                    Home::Attribute(..) => None,
                    Home::State(_) | Home::Transition(_) => continue,
                };
                let changes = all.changes(program, &code.effects);
                let known = all.by_name.entry(name).or_default();
                grown |= !changes.is_subset(known);
                known.extend(changes);
            }
        }
        all
    }

    fn changes(&self, program: &'p Program, effects: &[Effect]) -> Changes {
        let mut changes = Changes::default();
        let is_signal = |id: RoutineId| {
            let Routine { kind, .. } = &program.schema[id];
            matches!(kind, RoutineKind::Message { signal: true, .. })
        };
        for &effect in effects {
            let name = match effect {
                Effect::Create(_) | Effect::Delete(_) | Effect::Unrelate(_) => {
                    changes.insert(effect);
                    continue;
                }
                Effect::Call(id) if !is_signal(id) => Some(program.schema[id].name.as_str()),
                Effect::Derive => None,
                Effect::Call(_) | Effect::Assign(_) => continue,
            };
            changes.extend(self.by_name.get(&name).into_iter().flatten());
        }
        changes
    }
}

struct Prover<'p> {
    program: &'p Program,
    callees: &'p Callees<'p>,
    code: &'p Code,
    /// What may have changed so far: by the first `noted` of the body's effects, or before it.
    changes: Changes,
    noted: usize,
    proofs: &'p mut Vec<(usize, Proof)>,
}

impl Prover<'_> {
    /// What holds after a block, or `None` if it never ends normally.
    fn block(&mut self, block: &Block, facts: Facts) -> Option<Facts> {
        block.iter().try_fold(facts, |facts, statement| self.statement(statement, facts))
    }

    fn statement(&mut self, statement: &Statement, mut facts: Facts) -> Option<Facts> {
        // A loop's later statements come before its next round.
        if !matches!(statement.action, Action::If(..)) && statement.effects.end > self.noted {
            let effects = &self.code.effects[self.noted..statement.effects.end];
            self.changes.extend(self.callees.changes(self.program, effects));
            self.noted = statement.effects.end;
        }
        let gained = match &statement.action {
            Action::Break | Action::Continue | Action::Return(_) => return None,
            Action::If(arms, otherwise) => {
                let mut ends = Vec::new();
                for (predicate, block) in arms {
                    self.forget(&mut facts, &predicate.effects);
                    ends.extend(self.block(block, self.assume(facts.clone(), predicate, true)));
                    facts = self.assume(facts, predicate, false);
                }
                ends.extend(self.block(otherwise, facts));
                return ends.into_iter().reduce(join);
            }
            Action::While(predicate, block) => {
                self.forget(&mut facts, &statement.effects);
                self.block(block, self.assume(facts.clone(), predicate, true));
                None
            }
            Action::ForEach { variable, set, block, site } => {
                self.proofs.extend(known(&facts, set).map(|proof| (*site, proof)));
                self.forget(&mut facts, &statement.effects);
                let mut inside = facts.clone();
                inside.insert(*variable, plain("it starts from the instance of a loop"));
                self.block(block, inside);
                None
            }
            Action::Create(Some(Target::Variable(slot)), _) => {
                Some((*slot, plain("it starts from a new instance")))
            }
            Action::Assign(Target::Variable(slot), value) => Some(*slot).zip(known(&facts, value)),
            Action::Select(Target::Variable(slot), select) => {
                Some(*slot).zip(self.navigation(&facts, select))
            }
            _ => None,
        };
        self.forget(&mut facts, &statement.effects);
        facts.extend(gained);
        Some(facts)
    }

    fn navigation(&self, facts: &Facts, select: &Select) -> Option<Proof> {
        let (Selection::Related(start, site), None) = (&select.from, &select.filter) else {
            return None;
        };
        let (schema, site) = (&self.program.schema, &self.program.sites[*site]);
        let SiteKind::Query(query) = &site.kind else { return None };
        if known(facts, start).is_none() || !query.steps.iter().all(|step| self.is_sure(step)) {
            return None;
        }
        let steps = query.steps.iter().map(|step| {
            let (from, number) = (&schema[step.from].name, schema[step.association].number);
            format!("every {from} has {} across R{number}", article(&schema[step.to].name))
        });
        let (steps, start) =
            (steps.collect::<Vec<_>>().join(", "), schema.excerpt(site.body, query.start));
        Some(Proof {
            reason: format!("{steps}, and `{start}` is not empty"),
            by_multiplicity: true,
        })
    }

    fn is_sure(&self, step: &Crossing) -> bool {
        let association = &self.program.schema[step.association];
        let breaks = |change: &Effect| match *change {
            Effect::Create(class) => class == step.from,
            Effect::Delete(class) => class.is_none_or(|class| association.involves(class)),
            _ => *change == Effect::Unrelate(step.association),
        };
        !step.conditional && !self.changes.iter().any(breaks)
    }

    fn forget(&self, facts: &mut Facts, effects: &Range<usize>) {
        let effects = &self.code.effects[effects.clone()];
        for effect in effects {
            if let Effect::Assign(slot) = effect {
                facts.remove(slot);
            }
        }
        let changes = self.callees.changes(self.program, effects);
        if changes.iter().any(|change| matches!(change, Effect::Delete(_))) {
            facts.retain(|&slot, _| match self.code.types[slot] {
                Type::Instance(class @ Some(_)) | Type::Set(class @ Some(_)) => {
                    [class, None].iter().all(|&class| !changes.contains(&Effect::Delete(class)))
                }
                _ => false,
            });
        }
    }

    /// Adds what an outcome shows. A later condition's effects can undo what an earlier one saw.
    fn assume(&self, mut facts: Facts, predicate: &Predicate, outcome: bool) -> Facts {
        let mut pending = vec![(&predicate.logic, outcome)];
        while let Some((logic, outcome)) = pending.pop() {
            match (logic, outcome) {
                (Decision::Not(inner), _) => pending.push((inner, !outcome)),
                (Decision::And(all), true) | (Decision::Or(all), false) => {
                    pending.extend(all.iter().map(|inner| (inner, outcome)));
                }
                (Decision::Condition(index), _) => {
                    if let Some((slot, if_empty)) = emptiness_test(&predicate.conditions[*index]) {
                        match if_empty == outcome {
                            true => facts.remove(&slot),
                            false => {
                                facts.insert(slot, plain("a decision before it has ruled that out"))
                            }
                        };
                    }
                }
                _ => {}
            }
        }
        self.forget(&mut facts, &predicate.effects);
        facts
    }
}

/// The variable whose size a condition tests, and the condition's value if that is empty.
fn emptiness_test(condition: &Expr) -> Option<(Slot, bool)> {
    let operand = |expr: &Expr, wanted| match expr {
        Expr::Unary(operator, inner) if *operator == wanted => match **inner {
            Expr::Variable(slot) => Some(slot),
            _ => None,
        },
        _ => None,
    };
    let Expr::Comparison(operator, pair) = condition else {
        let empty = operand(condition, Unary::Empty).map(|slot| (slot, true));
        return empty.or(operand(condition, Unary::NotEmpty).map(|slot| (slot, false)));
    };
    match &**pair {
        [size, Expr::Constant(Value::Integer(bound))] => {
            Some((operand(size, Unary::Cardinality)?, holds(*operator, 0.cmp(bound))))
        }
        [Expr::Constant(Value::Integer(bound)), size] => {
            Some((operand(size, Unary::Cardinality)?, holds(*operator, bound.cmp(&0))))
        }
        _ => None,
    }
}

fn known(facts: &Facts, expr: &Expr) -> Option<Proof> {
    let Expr::Variable(slot) = expr else { return None };
    facts.get(slot).cloned()
}

fn plain(reason: &str) -> Proof {
    Proof { reason: reason.to_owned(), by_multiplicity: false }
}

/// What holds after either of two branches. The reason kept is the one that assumes more.
fn join(mut first: Facts, second: Facts) -> Facts {
    first.retain(|slot, proof| {
        let Some(other) = second.get(slot) else { return false };
        if !proof.by_multiplicity {
            proof.clone_from(other);
        }
        true
    });
    first
}
