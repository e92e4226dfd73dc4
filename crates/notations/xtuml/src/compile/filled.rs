//! Proves that the set of a `for each` cannot be empty.
//!
//! A path of unconditional steps leads somewhere only if it starts somewhere, so each body is
//! followed statement by statement with the variables that are known not to be empty.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use specwalk_logic::decision::Decision;

use crate::code::{
    Action, Block, Code, Effect, Expr, Predicate, Program, Proof, SELF, Select, Selection,
    SiteKind, Slot, Statement, Target,
};
use crate::oal::ast::Unary;
use crate::schema::{ClassId, Home, Routine, RoutineId, RoutineKind, Type, article};
use crate::value::{Value, holds};

/// `None` stands for any class.
type Classes = FxHashSet<Option<ClassId>>;
type Facts = FxHashMap<Slot, Proof>;

pub fn prove(program: &mut Program) {
    let deletions = Deletions::of(program);
    let mut proofs = Vec::new();
    for code in program.codes.iter().flatten() {
        let mut prover = Prover { program, deletions: &deletions, code, proofs: &mut proofs };
        prover.block(&code.block, Facts::from_iter([(SELF, plain("`self` exists"))]));
    }
    for (site, proof) in proofs {
        if let SiteKind::Loop(own) = &mut program.sites[site].kind {
            own.filled = Some(proof);
        }
    }
}

/// The classes whose instances a call may delete. A message or a deferred operation runs a
/// namesake, so routines are told apart by name alone.
#[derive(Default)]
struct Deletions<'p> {
    /// Derived attributes are under `None`.
    by_name: FxHashMap<Option<&'p str>, Classes>,
}

impl<'p> Deletions<'p> {
    fn of(program: &'p Program) -> Self {
        let (mut all, mut grown) = (Self::default(), true);
        while std::mem::take(&mut grown) {
            for code in program.codes.iter().flatten() {
                let name = match program.schema[code.body].home {
                    Home::Routine(id) => Some(program.schema[id].name.as_str()),
                    Home::Attribute(..) => None,
                    Home::State(_) | Home::Transition(_) => continue,
                };
                let classes = all.by(program, &code.effects);
                let known = all.by_name.entry(name).or_default();
                grown |= !classes.is_subset(known);
                known.extend(classes);
            }
        }
        all
    }

    fn by(&self, program: &'p Program, effects: &[Effect]) -> Classes {
        let mut classes = Classes::default();
        let is_signal = |id: RoutineId| {
            let Routine { kind, .. } = &program.schema[id];
            matches!(kind, RoutineKind::Message { signal: true, .. })
        };
        for &effect in effects {
            let name = match effect {
                Effect::Delete(class) => {
                    classes.insert(class);
                    continue;
                }
                Effect::Call(id) if !is_signal(id) => Some(program.schema[id].name.as_str()),
                Effect::Derive => None,
                Effect::Call(_) | Effect::Assign(_) => continue,
            };
            classes.extend(self.by_name.get(&name).into_iter().flatten());
        }
        classes
    }
}

struct Prover<'p> {
    program: &'p Program,
    deletions: &'p Deletions<'p>,
    code: &'p Code,
    proofs: &'p mut Vec<(usize, Proof)>,
}

impl Prover<'_> {
    /// What holds after a block, or `None` if it never ends normally.
    fn block(&mut self, block: &Block, facts: Facts) -> Option<Facts> {
        block.iter().try_fold(facts, |facts, statement| self.statement(statement, facts))
    }

    fn statement(&mut self, statement: &Statement, mut facts: Facts) -> Option<Facts> {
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
        known(facts, start).filter(|_| query.steps.iter().all(|step| !step.conditional))?;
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

    fn forget(&self, facts: &mut Facts, effects: &Range<usize>) {
        let effects = &self.code.effects[effects.clone()];
        for effect in effects {
            if let Effect::Assign(slot) = effect {
                facts.remove(slot);
            }
        }
        let deleted = self.deletions.by(self.program, effects);
        if !deleted.is_empty() {
            facts.retain(|&slot, _| match self.code.types[slot] {
                Type::Instance(class @ Some(_)) | Type::Set(class @ Some(_)) => {
                    !deleted.contains(&class) && !deleted.contains(&None)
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
        let other = second.get(slot);
        if let Some(other) = other.filter(|_| !proof.by_multiplicity) {
            proof.clone_from(other);
        }
        other.is_some()
    });
    first
}
