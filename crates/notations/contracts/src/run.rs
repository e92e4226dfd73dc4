//! A model that is being run, one call at a time.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, RESULT, Result, Value, Values,
};

use crate::contracts::{Contracts, Domain, Expr, State, UseCase};
use crate::criteria::Decided;
use crate::interpreter::Scope;

#[derive(Clone)]
pub(crate) struct Run<'a> {
    model: &'a Contracts,
    pub state: State,
    /// A digest of `state`, kept up to date, which names it in pictures.
    digest: u64,
    result: Value,
}

/// How many forbidden calls of one kind are offered.
const REFUSALS_OFFERED: usize = 4;
const MAX_TUPLES: usize = 64;

impl<'a> Run<'a> {
    pub fn new(model: &'a Contracts, state: State) -> Self {
        let digest = state.iter().fold(0, |digest, (cell, &value)| digest ^ mark(cell, value));
        Self { model, state, digest, result: Value::Null }
    }

    /// `given` is the whole state: facts that it leaves out are false, and variables that it leaves
    /// out have their initial values.
    pub fn given(model: &'a Contracts, given: &Values) -> Result<Self> {
        let mut run = Self::new(model, model.initial.clone());
        for cell in model
            .initial
            .keys()
            .filter(|cell| !given.is_empty() && model.cell_domain(cell) == Domain::Truth)
        {
            run.set(cell, 0);
        }
        for (name, value) in given {
            let unknown = || {
                Error::new(
                    "unknown-name",
                    format!("`given` names `{name}`, which the model does not have"),
                )
            };
            let cell = model.parse_cell(name).ok_or_else(unknown)?;
            run.set(
                &cell,
                model.parse_value(model.cell_domain(&cell), value, || format!("`{name}`"))?,
            );
        }
        Ok(run)
    }

    pub fn scope(&self, arguments: &[i64]) -> Scope<'_> {
        Scope::new(self.model, &self.state, arguments)
    }

    pub fn node(&self) -> String {
        format!("state:{:016x}", self.digest)
    }

    /// The id of the edge that a call would take from here.
    pub fn edge(&self, use_case: &UseCase, arguments: &[i64]) -> String {
        format!("step:{:016x}:{}", self.digest, self.model.call_text(use_case, arguments))
    }

    pub fn call(&mut self, use_case: &UseCase, arguments: &[i64]) -> Outcome {
        let (model, mut scope) = (self.model, Scope::new(self.model, &self.state, arguments));
        self.result = Value::Null;
        if let Some(failed) = use_case.pre.conjuncts().into_iter().find(|part| !scope.holds(part)) {
            let needed = model.text(failed, &model.slot_names(use_case, Some(arguments)));
            let place = Some(use_case.pre_place.clone());
            return Outcome {
                refusal: Some(format!("it needs `{needed}`")),
                place,
                ..Outcome::default()
            };
        }
        let mut outcome =
            Outcome { place: Some(use_case.post_place.clone()), ..Outcome::default() };
        let writes = match scope.writes(&use_case.post) {
            Ok(writes) => writes,
            Err(Error(faults)) => {
                let call = model.call_text(use_case, arguments);
                let named = |fault: Diagnostic| Diagnostic {
                    message: format!("`{call}` {}", fault.message),
                    ..fault
                };
                outcome.findings = faults.into_iter().map(named).collect();
                outcome.refusal = outcome.findings.first().map(|fault| fault.message.clone());
                return outcome;
            }
        };
        let result =
            use_case.returns.as_ref().map(|(expr, domain)| model.json(*domain, scope.value(expr)));
        (outcome.accepted, outcome.elements) = (true, vec![self.edge(use_case, arguments)]);
        // A `forall` may restate thousands of values, which would bury the ones that change.
        let few = writes.len() <= 8;
        for (cell, (value, _)) in writes {
            if self.set(&cell, value) || few {
                outcome.values.extend([model.entry(&cell, value)]);
            }
        }
        self.result = result.clone().unwrap_or_default();
        outcome.values.extend(result.map(|result| (RESULT.to_owned(), result)));
        outcome
    }

    /// Says whether that changed anything.
    fn set(&mut self, cell: &[i64], value: i64) -> bool {
        let new = Some(value)
            .filter(|&value| value != 0 || self.model.cell_domain(cell) != Domain::Truth);
        let old = match new {
            Some(value) => self.state.insert(cell.to_vec(), value),
            None => self.state.remove(cell),
        };
        self.digest = old
            .into_iter()
            .chain(new)
            .fold(self.digest, |digest, value| digest ^ mark(cell, value));
        old != new
    }

    /// The tuples of arguments worth trying: every instance, with its numbers at the ends of their
    /// ranges and around where the precondition's comparisons turn.
    pub fn candidates(&self, use_case: &UseCase) -> Vec<Vec<i64>> {
        let mut all = Vec::new();
        let conditions = Decided::new(&use_case.pre).conditions;
        for instance in self.model.instances(use_case) {
            let mut tuples = vec![instance];
            for (slot, parameter) in use_case.parameters.iter().enumerate() {
                let Domain::Range(low, high) = parameter.domain else { continue };
                let longer = tuples.iter().flat_map(|tuple| {
                    let with = move |value| [&tuple[..slot], &[value], &tuple[slot + 1..]].concat();
                    let mut values = vec![low, low.midpoint(high), high];
                    for condition in &conditions {
                        let Expr::Compare(_, a, b) = &**condition else { continue };
                        let [first, last] = [low, high].map(|value| {
                            let mut scope = self.scope(&with(value));
                            i128::from(scope.value(a) - scope.value(b))
                        });
                        let offset = (first * i128::from(high - low)).checked_div(first - last);
                        let root =
                            offset.and_then(|offset| i64::try_from(offset + i128::from(low)).ok());
                        values.extend(
                            root.into_iter()
                                .flat_map(|root| [-1, 0, 1].map(|by| root.saturating_add(by))),
                        );
                    }
                    values.retain(|value| (low..=high).contains(value));
                    values.sort_unstable();
                    values.dedup();
                    values.into_iter().map(with)
                });
                let longer: Vec<Vec<i64>> = longer.collect();
                tuples =
                    longer.iter().step_by(longer.len().div_ceil(MAX_TUPLES)).cloned().collect();
            }
            all.extend(tuples);
        }
        all
    }
}

fn mark(cell: &[i64], value: i64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((cell, value))
}

impl Machine for Run<'_> {
    fn state(&self) -> Values {
        self.model.state_values(&self.state)
    }

    fn value(&self, name: &str) -> Option<Value> {
        if name == RESULT && self.model.use_cases.iter().any(|use_case| use_case.returns.is_some())
        {
            return Some(self.result.clone());
        }
        let cell = self.model.parse_cell(name)?;
        Some(
            self.model
                .json(self.model.cell_domain(&cell), self.state.get(&cell).copied().unwrap_or(0)),
        )
    }

    fn choices(&self) -> Vec<Choice> {
        let mut choices = Vec::new();
        for use_case in &self.model.use_cases {
            let (decided, mut offered) = (Decided::new(&use_case.pre), HashMap::new());
            let mut candidates = self.candidates(use_case);
            // Which forbidden calls are offered varies with the state.
            let turn = self.digest as usize % candidates.len();
            candidates.rotate_left(turn);
            let mut own = Vec::new();
            for arguments in candidates {
                let truths = decided.truths(&mut self.scope(&arguments));
                let accepted = decided.logic.eval(&truths);
                let way = format!("{} {truths:?}", use_case.name);
                if accepted
                    || *offered.entry(truths).and_modify(|n| *n += 1).or_insert(0)
                        < REFUSALS_OFFERED
                {
                    let instance = || {
                        format!(
                            "{} {:?}",
                            use_case.name,
                            self.model.slot_names(use_case, Some(&arguments))
                        )
                    };
                    let exercises = accepted.then(instance).into_iter().chain([way]).collect();
                    own.push((
                        Choice { call: self.model.call(use_case, &arguments), accepted, exercises },
                        arguments,
                    ));
                }
            }
            own.sort_by(|a, b| a.1.cmp(&b.1));
            choices.extend(own.into_iter().map(|(choice, _)| choice));
        }
        choices
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        let (use_case, arguments) = self.model.parse_call(call)?;
        Ok(self.call(&self.model.use_cases[use_case], &arguments))
    }

    fn elements(&self) -> Vec<String> {
        vec![self.node()]
    }
}
