//! The faults that no walk met, as goals for the engine: a call on which mutant and model differ.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use specwalk_core::{Budget, Limit, Options, Result};
use specwalk_coverage::faults::{FaultId, Hunt, Seeker, Sought};
use specwalk_logic::{Answer as Solved, Solver, Term};
use specwalk_search::guarded::{Goal, Way};
use specwalk_transitions::ladder::{CHEAP, COSTLY, LOCAL, MODEST};
use specwalk_transitions::{Engine, Reach};

use super::kinds::{Mutant, Part};
use super::mutants::FaultyContracts;
use super::outcome::Move;
use crate::ground::Ground;
use crate::lower::{Lowering, Scalar};
use crate::model::{Answer, Cell, Domain, Effect, Form, UseCase};
use crate::seek::Targets;
use crate::symmetry::note_member;

/// For each query that asks whether a mutant differs in any state at all. It is not the user's
/// budget, so that the same faults are listed under any.
const CONFLICTS: u64 = 500;

/// Faults are many, and one that is hard must not hold up the suite. So the engine gets one of so
/// many parts of the user's budgets.
const BUDGET_PARTS: u64 = 10;
/// The ladder ends with so many long searches, which seldom meet what walks and the planner have
/// not. They wait until the user raises `--max-states`.
const LAST_RESORTS: usize = 3;
/// Runs that are tried for each fault that is left, and then for each at a boundary.
const VARIATIONS: [usize; 2] = [500, 5_000];

pub(crate) struct FaultSeeker<'a> {
    pub faulty: &'a FaultyContracts<'a>,
    pub options: &'a Options,
    /// Whether the model's states are few enough to look through.
    pub is_small: bool,
}

impl<'a> Seeker<FaultyContracts<'a>> for FaultSeeker<'a> {
    /// Proofs must hold whatever the system picks, but a saved test cannot go on after a free pick.
    /// So a fault whose run has one is sought again among the runs that have none.
    fn seek(&self, hunt: &mut Hunt<FaultyContracts<'a>>) -> Result<()> {
        let unfit = self.settle(hunt, hunt.open(), false)?;
        let has_out = self.faulty.model.use_cases.iter().any(UseCase::has_out);
        for fault in if has_out { self.settle(hunt, unfit, true)? } else { unfit } {
            let limit = match has_out {
                true => Limit::new("steps before the system's own choice", "run --walk"),
                false => Limit::new("runs on which a result may differ", "--seed"),
            };
            hunt.settle(fault, Sought::OutOfBudget(limit))?;
        }
        Ok(())
    }
}

impl<'a> FaultSeeker<'a> {
    /// Most of these faults are harmless or lie deep, which the local stages settle. The rest are
    /// more often met by a walk than by the planner, and a proof attempt on one of them is dear.
    fn decide(
        &self,
        engine: &mut Engine,
        hunt: &mut Hunt<FaultyContracts<'a>>,
        sought: &[(FaultId, Vec<usize>)],
    ) -> Result<()> {
        let unsettled = |engine: &Engine, hunt: &Hunt<_>, only_boundaries: bool| {
            let is_undecided = |&goal: &usize| matches!(engine.reach(goal), Reach::Undecided(_));
            let mut open = sought.to_vec();
            open.retain(|(fault, goals)| {
                hunt.is_open(*fault)
                    && (self.faulty.mutants[*fault].is_at_boundary || !only_boundaries)
                    && goals.iter().any(is_undecided)
                    && !goals.iter().any(|&goal| engine.is_reached(goal))
            });
            let (faults, goals): (Vec<FaultId>, Vec<Vec<usize>>) = open.into_iter().unzip();
            (faults, goals.concat())
        };
        if !self.is_small {
            engine.apply(LOCAL, &unsettled(engine, hunt, false).1);
            hunt.walk_near(&unsettled(engine, hunt, false).0, VARIATIONS[0])?;
            hunt.walk_near(&unsettled(engine, hunt, true).0, VARIATIONS[1])?;
        }
        let is_raised = self.options.budget.states > Budget::default().states;
        let costly = if is_raised { COSTLY } else { &COSTLY[..COSTLY.len() - LAST_RESORTS] };
        for stages in [[CHEAP, MODEST].concat(), costly.to_vec()] {
            let (_, goals) = unsettled(engine, hunt, false);
            if !goals.is_empty() {
                engine.climb(&stages, &goals);
            }
        }
        Ok(())
    }

    /// Gives the faults for which there may be a run, but not one that a test can hold.
    fn settle(
        &self,
        hunt: &mut Hunt<FaultyContracts<'a>>,
        faults: Vec<FaultId>,
        is_steered: bool,
    ) -> Result<Vec<FaultId>> {
        let (model, mut unfit, mut sought) = (self.faulty.model, Vec::new(), Vec::new());
        if faults.is_empty() || self.options.monitor.stopped().is_some() {
            return Ok(unfit);
        }
        let mut targets = match Targets::new(model, &model.initial, is_steered, self.options) {
            Err(error) if error.is_stopped() => return Ok(unfit),
            targets => targets?,
        };
        let mut any_state = AnyState::new();
        for fault in faults {
            if let Some(limit) = self.options.monitor.stopped() {
                hunt.settle(fault, Sought::OutOfBudget(limit))?;
                continue;
            }
            let mutant = &self.faulty.mutants[fault];
            let mut goals = goals(&mut targets.ground, mutant);
            targets.ground.check_size(&mutant.use_case.place)?;
            goals.retain(|goal| any_state.allows(&targets.ground, goal));
            match (goals.is_empty(), is_steered) {
                (true, true) => unfit.push(fault),
                (true, false) => hunt.settle(fault, Sought::NoFault)?,
                _ => sought.push((
                    fault,
                    goals.into_iter().map(|goal| targets.goal(goal)).collect::<Vec<_>>(),
                )),
            }
        }
        let mut options = self.options.clone();
        options.budget.conflicts /= BUDGET_PARTS;
        options.budget.states = options.budget.states.div_ceil(BUDGET_PARTS as usize);
        let mut seeker = targets.start(&options);
        self.decide(&mut seeker.engine, hunt, &sought)?;
        sought.retain(|(fault, _)| hunt.is_open(*fault));

        let has_out = model.use_cases.iter().any(UseCase::has_out);
        for (fault, goals) in sought {
            let (engine, ground) = (&seeker.engine, &seeker.ground);
            let limit = goals.iter().find_map(|&goal| match engine.reach(goal) {
                Reach::Undecided(limit) => Some(limit),
                _ => None,
            });
            let mutant = &self.faulty.mutants[fault];
            let answer = match (goals.iter().find_map(|&g| engine.witness(g, usize::MAX)), limit) {
                (Some(run), _) => {
                    let moves = run.iter().map(|step| Move {
                        use_case: ground.instances[step.command].use_case,
                        arguments: ground.call_of(step).1,
                        is_recorded: false,
                    });
                    let trial = self.faulty.trial(moves.collect());
                    // Results are compared roughly here, so only elsewhere must the run be right.
                    if has_out || mutant.part == Part::Returns {
                        hunt.offer(&trial)?;
                        unfit.extend(hunt.is_open(fault).then_some(fault));
                        continue;
                    }
                    Sought::Found(trial)
                }
                (None, Some(limit)) => Sought::OutOfBudget(limit),
                (None, None) if is_steered => {
                    unfit.push(fault);
                    continue;
                }
                (None, None) => {
                    let name = &mutant.use_case.name;
                    let reason =
                        format!("in no reachable state does this change what `{name}` does");
                    Sought::Impossible { reason }
                }
            };
            hunt.settle(fault, answer)?;
        }
        Ok(unfit)
    }
}

/// Whether a goal can be met in some state, reachable or not.
struct AnyState {
    solver: Solver,
    known: FxHashMap<Term, bool>,
}

impl AnyState {
    fn new() -> Self {
        let mut options = Options::default();
        options.budget.conflicts = CONFLICTS;
        Self { solver: Solver::new(&options), known: FxHashMap::default() }
    }

    fn allows(&mut self, ground: &Ground, goal: &Goal) -> bool {
        goal.ways.iter().any(|way| {
            *self.known.entry(way.condition).or_insert_with(|| {
                self.solver.clear();
                let answer = self.solver.solve(&ground.program.terms, &[way.condition]);
                !matches!(answer, Solved::Unsat(_))
            })
        })
    }
}

/// The calls on which a mutant differs: those that the model accepts, and those that it refuses.
fn goals(ground: &mut Ground, mutant: &Mutant) -> Vec<Goal> {
    let original = &ground.model.use_cases[mutant.number];
    let mut pinned = Vec::new();
    mutant.use_case.visit(&mut |expr| note_member(&mut pinned, expr));
    mutant.only_at.iter().for_each(|at| at.visit(&mut |expr| note_member(&mut pinned, expr)));
    let mut commands = ground.representatives(mutant.number, &mut pinned);
    let post = &mutant.use_case.post;
    if commands.iter().any(|&command| ground.lowering(Some(command)).may_depend_on_order(post)) {
        pinned = (0..ground.model.members.len() as u32).collect();
        commands = ground.commands[mutant.number].clone().collect();
    }
    let mut goals =
        [false, true].map(|refused| Goal { refused, pinned: pinned.clone(), ..Goal::default() });
    for command in commands {
        let picks = ground.picks(mutant.number, &ground.instances[command].arguments);
        let differs = match mutant.part {
            Part::Pre => replies_differ(ground, &picks, original, &mutant.use_case),
            Part::Post => {
                ground.lowering(Some(command)).states_differ(&original.post, &mutant.use_case.post)
            }
            Part::Refusal => {
                ground.lowering(Some(command)).states_differ(&[], &mutant.use_case.post)
            }
            Part::Returns => match (&original.returns, &mutant.use_case.returns) {
                (Some(a), Some(b)) => ground.lowering(Some(command)).answers_may_differ(a, b),
                _ => Term::FALSE,
            },
        };
        let at = mutant
            .only_at
            .as_ref()
            .map_or(Term::TRUE, |at| ground.lowering(Some(command)).term(at));
        let (terms, instance) = (&mut ground.program.terms, &ground.instances[command]);
        let mut needs = vec![at, differs, instance.bounds, terms.not(ground.has_chosen)];
        if ground.has_chosen != Term::FALSE && mutant.part != Part::Pre {
            let allowed = terms.sum(0, picks.iter().map(|&pick| (1, ground.instances[pick].pre)));
            needs.push(terms.le(allowed, Term::TRUE));
        }
        let fates = match mutant.part {
            Part::Pre => [instance.pre, instance.refused],
            Part::Post | Part::Returns => [instance.pre, Term::FALSE],
            Part::Refusal => [Term::FALSE, instance.refused],
        };
        for (goal, fate) in goals.iter_mut().zip(fates) {
            let condition = terms.and(needs.iter().copied().chain([fate]));
            if condition != Term::FALSE {
                goal.ways.push(Way { command: Some(command), condition });
            }
        }
    }
    goals.into()
}

/// When the mutant refuses or accepts what the model does not, or names a refusal otherwise.
fn replies_differ(ground: &mut Ground, picks: &[usize], model: &UseCase, mutant: &UseCase) -> Term {
    // For each pick and count of clauses, whether it passes so many.
    let [right, wrong] = [model, mutant].map(|use_case| {
        let passes = |&pick: &usize| {
            let (mut lowering, mut passed) = (ground.lowering(Some(pick)), vec![Term::TRUE]);
            for (index, clause) in use_case.pre.iter().enumerate() {
                let both = [passed[index], lowering.term(&clause.condition)];
                passed.push(lowering.terms.and(both));
            }
            passed
        };
        picks.iter().map(passes).collect::<Vec<_>>()
    });
    let (terms, mut cases) = (&mut ground.program.terms, Vec::new());
    for (right, wrong) in right.iter().zip(&wrong) {
        let is_forbidden = terms.not(right[model.pre.len()]);
        cases.push(terms.and([is_forbidden, wrong[mutant.pre.len()]]));
    }
    let [right, wrong] = [(model, right), (mutant, wrong)].map(|(use_case, picks)| {
        let passed = |count: usize| terms.or(picks.iter().map(|passed| passed[count]));
        (0..=use_case.pre.len()).map(passed).collect::<Vec<_>>()
    });
    let is_refused = terms.not(wrong[mutant.pre.len()]);
    cases.push(terms.and([right[model.pre.len()], is_refused]));
    for (i, clause) in model.pre.iter().enumerate() {
        for (j, other) in mutant.pre.iter().enumerate() {
            if clause.refusal.as_ref().zip(other.refusal.as_ref()).is_some_and(|(a, b)| a != b) {
                let stops = [right[i], terms.not(right[i + 1]), wrong[j], terms.not(wrong[j + 1])];
                cases.push(terms.and(stops));
            }
        }
    }
    terms.or(cases)
}

impl Lowering<'_> {
    /// Whether a loop may give a cell two values. The first counts, so entities then have an order,
    /// and none stands for another.
    fn may_depend_on_order(&mut self, effects: &[Effect]) -> bool {
        effects.iter().any(|effect| match effect {
            Effect::Write { .. } => false,
            Effect::If(_, branches) => branches.iter().any(|inner| self.may_depend_on_order(inner)),
            Effect::ForAll(..) => {
                let mut writes = Vec::new();
                self.effects(
                    std::slice::from_ref(effect),
                    Term::TRUE,
                    &mut writes,
                    &mut Vec::new(),
                );
                writes.sort_by(|a, b| a.0.cmp(&b.0));
                writes.chunk_by(|a, b| a.0 == b.0).any(|own| match own {
                    [a, b] if self.terms.and([a.1, b.1]) == Term::FALSE => false,
                    _ => own.iter().any(|write| self.same(&write.2, &own[0].2) != Term::TRUE),
                })
            }
        })
    }

    /// When two postconditions lead to different states. Of two writes to a cell, the first counts.
    fn states_differ(&mut self, a: &[Effect], b: &[Effect]) -> Term {
        let mut cells = BTreeMap::<Cell, [Vec<(Term, Vec<Scalar>)>; 2]>::new();
        for (side, effects) in [a, b].into_iter().enumerate() {
            let mut writes = Vec::new();
            self.effects(effects, Term::TRUE, &mut writes, &mut Vec::new());
            for (cell, when, row) in writes {
                cells.entry(cell).or_default()[side].push((when, row));
            }
        }
        let mut differences = Vec::new();
        for (cell, sides) in cells {
            let kept = (Term::TRUE, self.cell(&cell, false));
            let [a, b] =
                sides.map(|writes| self.first_of(&[writes, vec![kept.clone()]].concat()).1);
            differences.push(self.rows_differ(&a, &b));
        }
        self.terms.or(differences)
    }

    fn rows_differ(&mut self, a: &[Scalar], b: &[Scalar]) -> Term {
        let same = self.same(a, b);
        self.terms.not(same)
    }

    /// Holds wherever two results differ, and seldom elsewhere: two sets may have the same items
    /// from different entities.
    fn answers_may_differ(&mut self, a: &Answer, b: &Answer) -> Term {
        match (a, b) {
            (Answer::If(condition, branches), other) | (other, Answer::If(condition, branches)) => {
                let [then, otherwise] =
                    branches.each_ref().map(|branch| self.answers_may_differ(branch, other));
                let condition = self.term(condition);
                self.terms.ite(condition, then, otherwise)
            }
            (Answer::Value(a, a_type), Answer::Value(b, b_type)) => {
                let is_list = |form: Form| form.is_list();
                if is_list(a_type.form) != is_list(b_type.form) {
                    return Term::TRUE;
                }
                let (a, b) = (self.row(a), self.row(b));
                match (a_type.domain, b_type.domain) {
                    (Domain::Range(.., a_places), Domain::Range(.., b_places))
                        if a_places == b_places => {}
                    (Domain::Members(_), Domain::Members(_)) | (Domain::Truth, Domain::Truth) => {}
                    _ => {
                        let either = [self.rows_differ(&a, &[]), self.rows_differ(&b, &[])];
                        return self.terms.or(either);
                    }
                }
                self.rows_differ(&a, &b)
            }
            (Answer::Text(a), Answer::Text(b)) => Term((a != b).into()),
            (Answer::Record(a), Answer::Record(b))
                if a.iter().map(|f| &f.0).eq(b.iter().map(|f| &f.0)) =>
            {
                let fields: Vec<Term> =
                    a.iter().zip(b).map(|(a, b)| self.answers_may_differ(&a.1, &b.1)).collect();
                self.terms.or(fields)
            }
            (Answer::Set(binders, a, a_item), Answer::Set(others, b, b_item))
                if binders == others =>
            {
                let each = self.each(binders, |this| {
                    let (a, b, items) =
                        (this.term(a), this.term(b), this.answers_may_differ(a_item, b_item));
                    let cases = [this.terms.ne(a, b), this.terms.and([a, items])];
                    this.terms.or(cases)
                });
                self.terms.or(each)
            }
            _ => Term::TRUE,
        }
    }
}
