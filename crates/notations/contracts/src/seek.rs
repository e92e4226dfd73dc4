//! The model in the search engine: goals become terms, and the engine's answers become tests,
//! reasons and findings.

use std::sync::Arc;

use specwalk_core::{Call, Diagnostic, Options, Result, Step, Test, Values, Witness};
use specwalk_logic::Term;
use specwalk_search::guarded::{self, Move, Way};
use specwalk_transitions::ladder::CHEAP;
use specwalk_transitions::{Engine, Lowering, Reach, check_fault};

use crate::criteria::{Goal, Known, Need};
use crate::ground::Ground;
use crate::model::{Contracts, Expr, NULL, Role, State};
use crate::run::Run;
use crate::symmetry::note_member;

/// Collects what the engine is to seek. Each target is then known by the number that it got here.
pub(crate) struct Targets<'a> {
    pub ground: Ground<'a>,
    goals: Vec<guarded::Goal>,
    samples: Vec<Option<SampleWay>>,
    known: Known,
    /// Whether a goal that any instance may meet has a way for each. One of those that are mirror
    /// images is enough to settle it, but a chained suite is shorter if it has the choice.
    pub has_every_way: bool,
}

/// One way of a goal, in the model's words, from which to explain why the goal is impossible.
struct SampleWay {
    command: Option<usize>,
    is_one_of_many: bool,
    needs: Vec<(Need, Term)>,
}

pub(crate) struct Seeker<'a> {
    pub ground: Ground<'a>,
    pub engine: Engine<'a>,
    samples: Vec<Option<SampleWay>>,
    faults: Vec<usize>,
}

impl<'a> Targets<'a> {
    pub fn new(
        model: &'a Contracts,
        start: &'a State,
        tracks_choices: bool,
        options: &Options,
    ) -> Result<Self> {
        Ok(Self {
            ground: Ground::new(model, start, tracks_choices, &options.monitor)?,
            goals: Vec::new(),
            samples: Vec::new(),
            known: Known::default(),
            has_every_way: false,
        })
    }

    /// With `is_sure`, the step must be one that a test can count on: it meets the goal whatever the
    /// system picks and, where that is tracked, the system has had no choice before it.
    pub fn call(&mut self, goal: &Goal, is_sure: bool) -> Result<usize> {
        let use_case = &self.ground.model.use_cases[goal.use_case];
        let arguments = use_case.parameters.iter().zip(goal.instance.iter().flatten());
        let members =
            arguments.filter(|&(p, &m)| !p.domain.is_numeric() && p.role != Role::Out && m != NULL);
        let mut pinned = members.map(|(_, &member)| member as u32).collect();
        let instances = self.ground.commands[goal.use_case].clone();
        let commands: Vec<usize> = match &goal.instance {
            Some(instance) => self.ground.picks(goal.use_case, instance),
            None if self.has_every_way => instances.clone().collect(),
            None => self.ground.representatives(goal.use_case, &mut pinned),
        };
        let is_one_of_many = commands.len() > 1 || goal.instance.is_none() && instances.len() > 1;
        let mut target = guarded::Goal { refused: !goal.accepted, pinned, ..Default::default() };
        target.family = goal.family.map(|family| (goal.use_case, family));
        let mut shown = None;
        for &command in &commands {
            let mut all = self.needs(goal, command);
            let instance = &self.ground.instances[command];
            all.extend([
                instance.bounds,
                if goal.accepted { instance.pre } else { instance.refused },
            ]);
            if is_sure {
                all.push(self.ground.program.terms.not(self.ground.has_chosen));
            }
            if is_sure && goal.accepted && use_case.has_out() {
                for pick in
                    self.ground.picks(goal.use_case, &self.ground.instances[command].arguments)
                {
                    let needs = self.needs(goal, pick);
                    let fits = self.ground.program.terms.and(needs);
                    all.push(
                        self.ground.program.terms.implies(self.ground.instances[pick].pre, fits),
                    );
                }
            }
            let condition = self.ground.program.terms.and(all);
            shown = shown.or((condition != Term::FALSE).then_some(command));
            target.ways.push(Way { command: Some(command), condition });
        }
        self.ground.check_size(&use_case.place)?;

        let command = shown.unwrap_or(commands[0]);
        let mut needs: Vec<(Need, Term)> =
            goal.needs.iter().cloned().zip(self.needs(goal, command)).collect();
        for (part, &term) in self.ground.parts(command, goal.accepted) {
            if needs.iter().all(|&(_, known)| known != term) {
                needs.push((Need::Holds(Arc::clone(part), true), term));
            }
        }
        Ok(self.add(target, Some(SampleWay { command: Some(command), is_one_of_many, needs })))
    }

    /// A state where `expr` has `sign`.
    pub fn state(&mut self, expr: &Expr, sign: bool) -> usize {
        let whole = expr.clone().signed(sign);
        let need = |part: &Expr| {
            (Need::Holds(part.clone().into(), true), self.ground.lowering(None).term(part))
        };
        let needs: Vec<(Need, Term)> = whole.conjuncts().into_iter().map(need).collect();
        let mut target = guarded::Goal::state(
            self.ground.program.terms.and(needs.iter().map(|&(_, term)| term)),
        );
        expr.visit(&mut |part| note_member(&mut target.pinned, part));
        self.add(target, Some(SampleWay { command: None, is_one_of_many: false, needs }))
    }

    pub fn goal(&mut self, goal: guarded::Goal) -> usize {
        self.add(goal, None)
    }

    pub fn dead_end(&mut self) -> usize {
        let goal = guarded::Goal::dead_end(&mut self.ground.program);
        self.add(goal, None)
    }

    pub fn start(mut self, options: &'a Options) -> Seeker<'a> {
        let faults = (0..self.ground.commands.len()).map(|use_case| {
            let mut pinned = Vec::new();
            let commands = self.ground.representatives(use_case, &mut pinned).into_iter();
            let way = |command| Way {
                command: Some(command),
                condition: self.ground.instances[command].fault,
            };
            let ways = commands.map(way).filter(|way| way.condition != Term::FALSE).collect();
            self.add(guarded::Goal { pinned, ..guarded::Goal::refusal(ways) }, None)
        });
        let faults = faults.collect();
        self.ground.program.command_noun = "use case";
        let engine = Engine::new(std::mem::take(&mut self.ground.program), self.goals, options);
        let engine = if options.settings.flag(crate::NO_STATE_GRAPH) {
            engine.without_state_graph()
        } else {
            engine
        };
        Seeker { ground: self.ground, engine, samples: self.samples, faults }
    }

    fn add(&mut self, goal: guarded::Goal, sample: Option<SampleWay>) -> usize {
        self.goals.push(goal);
        self.samples.push(sample);
        self.goals.len() - 1
    }

    fn needs(&mut self, goal: &Goal, command: usize) -> Vec<Term> {
        let use_case = &self.ground.model.use_cases[goal.use_case];
        let mut lowering = self.ground.lowering(Some(command));
        goal.needs
            .iter()
            .map(|need| need.term(use_case, &mut lowering, (&mut self.known, command)))
            .collect()
    }
}

impl Seeker<'_> {
    /// Whether a short search shows one of [`faults`](Self::faults).
    pub fn has_plain_fault(&mut self) -> bool {
        self.engine.climb(CHEAP, &self.faults);
        self.faults.iter().any(|&goal| self.engine.is_reached(goal))
    }

    /// The use cases that can contradict themselves, leave a range or need null, each with a run.
    pub fn faults(&mut self) -> Result<Vec<Diagnostic>> {
        self.engine.refute(&self.faults);
        let mut found = Vec::new();
        for (&goal, use_case) in self.faults.clone().iter().zip(&self.ground.model.use_cases) {
            if let Reach::Undecided(limit) = self.engine.reach(goal) {
                let message = format!(
                    "`{}` may contradict itself, leave a range or need a value that is null",
                    use_case.name
                );
                found.push(
                    Diagnostic::undecided("fault", message)
                        .at(use_case.post_place.clone())
                        .help(format!("{limit}, or state an `invariant` that rules it out")),
                );
            }
            found.extend(check_fault(self, goal, Self::faults_at_end)?);
        }
        Ok(found)
    }

    /// What the interpreter finds wrong with the last of `moves`.
    fn faults_at_end(&self, moves: &[Move]) -> Vec<Diagnostic> {
        let Some((last, before)) = moves.split_last() else { return Vec::new() };
        let (mut run, mut steps) = self.replay(before);
        let (use_case, arguments) = self.ground.call_of(last);
        let Call { action, inputs } = self.ground.model.call(use_case, &arguments);
        steps.push(Step { action, inputs, ..Step::default() });
        let witness = Witness { steps, values: Values::new() };
        let faults = run.call(use_case, &arguments).findings.into_iter();
        faults.map(|fault| fault.witness(witness.clone())).collect()
    }

    /// Runs moves in the interpreter, which alone says what each step expects.
    pub fn replay(&self, moves: &[Move]) -> (Run<'_>, Vec<Step>) {
        let mut run = Run::new(self.ground.model, self.ground.start.clone());
        let steps = moves.iter().map(|step| {
            let (use_case, arguments) = self.ground.call_of(step);
            Step::new(self.ground.model.call(use_case, &arguments), &run.call(use_case, &arguments))
        });
        let steps = steps.collect();
        (run, steps)
    }

    pub fn call_text(&self, step: &Move) -> String {
        let (use_case, arguments) = self.ground.call_of(step);
        self.ground.model.call_text(use_case, &arguments)
    }

    pub fn test(&self, moves: &[Move]) -> Test {
        let name = match moves {
            [] => "the start".to_owned(),
            [only] => self.call_text(only),
            [first, .., last] => format!("{} to {}", self.call_text(first), self.call_text(last)),
        };
        let tags = moves.iter().flat_map(|step| &self.ground.call_of(step).0.tags);
        let tags = tags.collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect();
        Test {
            tags,
            ..Test::new(
                name,
                self.ground.model.state_values(self.ground.start),
                self.replay(moves).1,
            )
        }
    }
}

impl<'a> Lowering<'a> for Seeker<'a> {
    fn engine(&mut self) -> &mut Engine<'a> {
        &mut self.engine
    }

    fn reason(&mut self, goal: usize) -> String {
        let Some(SampleWay { command, is_one_of_many, needs }) = &self.samples[goal] else {
            return String::new();
        };
        let (model, instance) =
            (self.ground.model, command.map(|command| &self.ground.instances[command]));
        let use_case = &model.use_cases[instance.map_or(0, |instance| instance.use_case)];
        let arguments = instance.map(|instance| instance.arguments.as_slice());
        let slots = arguments.map_or(Vec::new(), |all| model.pick_names(use_case, all));
        let text = |need: &Need| need.text(model, use_case, &slots);
        let reason = match needs.iter().find(|&&(_, term)| term == Term::FALSE) {
            Some((need, _)) => {
                let fixed = self.ground.fixed_fact(need, arguments.unwrap_or_default());
                format!(
                    "needs `{}`, {}",
                    text(need),
                    fixed.as_deref().unwrap_or("which is never true")
                )
            }
            None => {
                let needs: Vec<_> = needs.iter().map(|(need, term)| (text(need), *term)).collect();
                self.engine.explain(*command, &needs)
            }
        };
        match is_one_of_many {
            true => format!(
                "no instance allows it: `{}({})`, for one, {reason}",
                use_case.name,
                slots.join(", ")
            ),
            false => reason,
        }
    }
}

impl Ground<'_> {
    /// If `need` is about one fact that no use case writes, says so.
    fn fixed_fact(&self, need: &Need, arguments: &[i64]) -> Option<String> {
        let Need::Holds(expr, sign) = need else { return None };
        let (fact, sign) =
            if let Expr::Not(inner) = &**expr { (&**inner, !sign) } else { (&**expr, *sign) };
        let Expr::Read(table, members) = fact else { return None };
        let members = members.iter().map(|member| match member {
            Expr::Member(member) => Some(*member),
            Expr::Slot(slot) if arguments[*slot] != NULL => Some(arguments[*slot]),
            _ => None,
        });
        let name = self.model.cell_name(
            &[Some(*table as i64)].into_iter().chain(members).collect::<Option<Vec<_>>>()?,
        );
        let (start, verb) = if sign { ("is false", "sets") } else { ("holds", "clears") };
        Some(format!("but `{name}` {start} at the start and no use case {verb} it"))
    }
}
