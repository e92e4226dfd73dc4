//! The plain interpreter, behind `simulate`, `cover` and `run`.

use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, Result, Step, Value, Values, Witness, names,
    show_value,
};

use crate::defect::{Defect, shown};
use crate::expr::{Expr, Time, VarId};
use crate::jump::{Line, MIN_JUMP, go_on};
use crate::model::{Applied, Claim, Spec, State};
use crate::picture;
use crate::reach::ramp;
use crate::slice::{Move, Slice};
use crate::step::Stirred;
use crate::stretch::Stretch;

/// The one action: some inputs take new values.
pub const ACTION: &str = "step";

pub struct Interpreter<'a> {
    spec: &'a Spec,
    pub state: State,
    /// The state before the last call, if that call was a step.
    pub previous: Option<State>,
    /// For each table, the rows that applied in the last step.
    pub applied: Vec<Applied>,
    /// The variables whose value comes of a defect, so that no test may expect it.
    undefined: Vec<bool>,
    /// Whether the last step changed which those are.
    is_spreading: bool,
    /// Whether an outcome needs only its findings, and not the values, story and pictures.
    pub is_terse: bool,
}

impl<'a> Interpreter<'a> {
    /// A variable that `given` leaves out has its initial value, or follows from the others.
    pub fn start(spec: &'a Spec, given: &Values) -> Result<Self> {
        if !spec.fatal.is_empty() {
            return Err(Error(spec.fatal.clone()));
        }
        let given =
            given.iter().map(|(name, value)| read(spec, name, value)).collect::<Result<Move>>()?;
        let mut state = spec.initial.clone();
        given.iter().for_each(|&(variable, value)| state[variable] = value);
        spec.settle(&mut state);
        if let Some(&(variable, value)) =
            given.iter().find(|&&(variable, value)| state[variable] != value)
        {
            let (name, domain) = (spec.name(variable), spec.domain(variable));
            let message = format!(
                "`{name}` is given as {}, but the other values make it {}",
                domain.show(value),
                domain.show(state[variable])
            );
            return Err(Error::new("given", message));
        }
        if let Some(claim) =
            spec.assumptions.iter().find(|c| !c.two_state && !c.condition.holds(&state, &state))
        {
            return Err(Error::new(
                "assumption",
                format!("the given state breaks the assumption `{}`", claim.text),
            ));
        }
        Ok(Self::at(spec, state))
    }

    pub fn at(spec: &'a Spec, state: State) -> Self {
        let with = |state: State, applied: Vec<Applied>| Self {
            spec,
            undefined: vec![false; state.len()],
            state,
            previous: None,
            applied,
            is_spreading: false,
            is_terse: false,
        };
        let afresh = |state: State| {
            let mut machine = with(state, vec![Applied::new(); spec.tables.len()]);
            machine.inspect(None);
            machine
        };
        let initial_rows = || {
            let machine = afresh(spec.initial.clone());
            (!machine.undefined.contains(&true)).then_some(machine.applied)
        };
        let Some(applied) = spec.initial_rows.get_or_init(initial_rows) else {
            return afresh(state);
        };
        let mut machine = with(state, applied.clone());
        machine.inspect(Some(spec.stirred(&spec.initial, &machine.state)));
        machine
    }

    /// The values of `variables` that no defect has touched.
    pub fn defined(&self, variables: impl IntoIterator<Item = VarId>) -> Values {
        self.spec.values(
            &self.state,
            variables.into_iter().filter(|&variable| !self.undefined[variable]),
        )
    }

    /// Makes a stretch that is known to be possible, and gives it as a step that lists the inputs
    /// that change and expects the values that change.
    pub fn record(&mut self, stretch: &Stretch) -> Step {
        let (spec, old) = (self.spec, self.state.clone());
        let (mut outcome, mut made) = (self.apply(&stretch.first), 1);
        let is_set = |&input: &VarId| old[input] != self.state[input] || stretch.stride(input) != 0;
        let call =
            Call::new(ACTION, spec.values(&self.state, spec.inputs.iter().copied().filter(is_set)));
        while made < stretch.times {
            (outcome, made) = (self.apply(&stretch.nth(made)), made + 1);
            made += self.skip(stretch.times - made);
        }
        let changed = |&variable: &VarId| old[variable] != self.state[variable];
        let values = self.defined(self.outputs().filter(changed));
        let named = |&(v, stride): &(VarId, i64)| {
            (spec.name(v).to_owned(), spec.domain(v).to_value(stride))
        };
        let stride = stretch.strides().iter().map(named).collect();
        Step { stride, ..Step::new(call, &Outcome { values, ..outcome }) }.repeated(stretch.times)
    }

    /// Makes each call of a step.
    pub fn make(&mut self, step: &Step) -> Result<()> {
        let mut made = 0;
        while made < step.times() {
            self.step(&step.call_at(made))?;
            made += 1;
            if made > 1 {
                made += self.skip(step.times() - made);
            }
        }
        Ok(())
    }

    /// As [`Machine::skip`]. In each step that it passes over, the same rows apply as in the last,
    /// and every comparison comes out the same: those of the rows, the assumptions and the
    /// invariants, and those that `watch` shows the line.
    pub fn skip_while(&mut self, most: usize, watch: impl FnOnce(&mut Line)) -> usize {
        // A call that is no step changes nothing, however often it is made.
        let (spec, Some(old)) = (self.spec, &mut self.previous) else { return most };
        if most < MIN_JUMP || self.is_spreading {
            return 0;
        }
        let mut line = Line::after(old, &self.state, most);
        for &input in &spec.inputs {
            let (value, (low, high)) =
                (Expr::Read(input, Time::New), spec.domain(input).interval());
            line.keep_side(&value, low - 1);
            line.keep_side(&value, high + 1);
        }
        for table in &spec.tables {
            let result = line.result(spec, table);
            line.follow(spec, table.variable, result);
            for row in &table.rows {
                // Rows that overlap, or a value that is out of range, are made step by step.
                let agrees = !line.holds(&row.guard) || line.eval(&row.value) == result;
                line.require(agrees);
            }
        }
        for claim in spec.assumptions.iter().chain(&spec.invariants) {
            line.holds(&claim.condition);
        }
        if line.steps() > 0 {
            watch(&mut line);
        }
        let (steps, last_old) = (line.steps(), old.clone());
        if steps > 0 {
            #[cfg(test)]
            specwalk_fuzz::reached("calls skipped");
            old.clone_from(&self.state);
            go_on(old, &last_old, steps - 1);
            go_on(&mut self.state, &last_old, steps);
        }
        steps
    }

    pub fn outputs(&self) -> impl Iterator<Item = VarId> + use<'a> {
        let spec = self.spec;
        (0..spec.variables.len()).filter(|&variable| !spec.is_input(variable))
    }

    /// Takes a step. The outcome has no values yet.
    pub fn apply(&mut self, changes: &[(VarId, i64)]) -> Outcome {
        let spec = self.spec;
        let old = self.state.clone();
        changes.iter().for_each(|&(input, value)| self.state[input] = value);
        spec.advance_tables(&spec.order, &old, &mut self.state);
        let stirred = (!self.undefined.contains(&true)).then(|| spec.stirred(&old, &self.state));
        self.previous = Some(old);
        let mut outcome =
            Outcome { accepted: true, findings: self.inspect(stirred), ..Outcome::default() };
        for (table, rows) in spec
            .tables
            .iter()
            .zip(&self.applied)
            .filter(|(table, _)| table.has_memory() && !self.is_terse)
        {
            outcome.story.extend(rows.iter().map(|&row| table.rows[row].label().replace('`', "")));
        }
        outcome
    }

    /// The invariants that fail in this state, or in the step to it. A zero divisor in one is a
    /// defect of its own, which `check` reports.
    pub fn broken_invariants(&self) -> Vec<Diagnostic> {
        let (old, new) = (self.previous.as_ref().unwrap_or(&self.state), &self.state);
        let fails = |claim: &&Claim| {
            (self.previous.is_some() || !claim.two_state)
                && !claim.condition.holds(old, new)
                && !claim.condition.divides_by_zero().holds(old, new)
        };
        let finding = |claim: &Claim| {
            let name = claim.name.as_ref().unwrap_or(&claim.text);
            let values = shown(self.spec, [&claim.condition], claim.two_state, old, new);
            Diagnostic::error("invariant", format!("the invariant `{name}` fails"))
                .at(claim.place.clone())
                .witness(Witness { steps: Vec::new(), values })
        };
        self.spec.invariants.iter().filter(fails).map(finding).collect()
    }

    /// Finds the rows that apply, and the defects that they show. Until it meets a defect, it
    /// looks only at the tables that were `stirred` since a state that had none.
    fn inspect(&mut self, mut stirred: Option<Stirred>) -> Vec<Diagnostic> {
        let (spec, before) = (self.spec, self.undefined.clone());
        let (old, new) = (self.previous.as_ref().unwrap_or(&self.state), &self.state);
        let mut findings = Vec::new();
        for &index in &spec.order {
            let table = &spec.tables[index];
            if table.has_memory() && self.previous.is_none() {
                continue;
            }
            let rows = &mut self.applied[index];
            if stirred.as_ref().is_some_and(|stirred| !stirred.has(index)) {
                if table.has_memory() {
                    rows.clear();
                }
                continue;
            }
            if self.previous.is_none() || !table.rests(old, new) {
                rows.clear();
                rows.extend(
                    (0..table.rows.len()).filter(|&row| table.rows[row].guard.holds(old, new)),
                );
            } else if table.has_memory() {
                rows.clear();
            }
            let defects = Defect::in_step(spec, table, rows, old, new);
            let tainted = |&(variable, time): &(VarId, Time)| {
                if time == Time::Old { before[variable] } else { self.undefined[variable] }
            };
            self.undefined[table.variable] = !defects.is_empty()
                || (stirred.is_none() && table.reads.iter().any(tainted))
                || (table.has_memory() && rows.is_empty() && before[table.variable]);
            stirred = stirred.filter(|_| defects.is_empty());
            findings.extend(
                defects.iter().map(|defect| defect.diagnostic(spec, table, Some((old, new)))),
            );
        }
        self.is_spreading = before != self.undefined;
        findings
    }

    /// The values that a call gives to inputs.
    pub fn inputs(&self, call: &Call) -> Result<Move> {
        let spec = self.spec;
        if call.action != ACTION {
            let error =
                Diagnostic::error("unknown-action", format!("unknown action `{}`", call.action));
            return Err(error.help(format!("the action of an SCR model is `{ACTION}`")).into());
        }
        let mut changes = Move::new();
        for (name, value) in &call.inputs {
            match read(spec, name, value)? {
                (input, value) if spec.is_input(input) => changes.push((input, value)),
                _ => {
                    return Err(Error::new(
                        "unknown-input",
                        format!("`{name}` is not monitored, so a step cannot set it"),
                    ));
                }
            }
        }
        Ok(changes)
    }

    fn changes(&self, call: &Call) -> Result<Move> {
        let (spec, mut changes) = (self.spec, self.inputs(call)?);
        changes.retain(|&(input, value)| self.state[input] != value);
        if changes.len() > 1 && !spec.simultaneous && !spec.is_combinational() {
            let all = names::list(changes.iter().map(|change| spec.name(change.0)), "and");
            let error = Diagnostic::error("one-input", format!("{all} change in one step"));
            return Err(error.help("change one at a time, or allow it with `inputs simultaneous` or `--simultaneous`").into());
        }
        Ok(changes)
    }

    fn call(&self, new: &[i64]) -> Call {
        Call::new(ACTION, self.spec.values(new, self.spec.inputs.iter().copied()))
    }
}

fn read(spec: &Spec, name: &str, value: &Value) -> Result<(VarId, i64)> {
    let Some(&variable) = spec.by_name.get(name) else {
        let error =
            Diagnostic::error("unknown-name", format!("the model has no variable `{name}`"));
        return Err(error
            .suggest(name, spec.variables.iter().map(|variable| &variable.name))
            .into());
    };
    let domain = spec.domain(variable);
    let outside = || {
        Error::new(
            "value",
            format!("`{name}` is {domain}, so it cannot be `{}`", show_value(value)),
        )
    };
    Ok((variable, domain.read(value).ok_or_else(outside)?))
}

impl Machine for Interpreter<'_> {
    fn state(&self) -> Values {
        self.defined(0..self.state.len())
    }

    fn value(&self, name: &str) -> Option<Value> {
        let &variable = self.spec.by_name.get(name)?;
        Some(self.spec.domain(variable).to_value(self.state[variable]))
    }

    /// Each input at each of its thresholds, or as far toward it as one step can go.
    fn choices(&self) -> Vec<Choice> {
        let (spec, old) = (self.spec, &self.state);
        let slice = Slice::whole(spec);
        let samples: Vec<Vec<i64>> = spec.inputs.iter().map(|&input| spec.samples(input)).collect();
        let mut states = indexmap::IndexSet::new();
        for (&input, samples) in spec.inputs.iter().zip(&samples) {
            let beside =
                [-1, 1].map(|step| spec.domain(input).clamp(i128::from(old[input]) + step));
            for &value in samples.iter().chain(&beside) {
                let (mut new, mut moves) = (old.clone(), Vec::new());
                ramp(&slice, &mut new, (input, value), 1, &mut moves);
                states.extend((!moves.is_empty()).then_some(new));
            }
        }
        if spec.simultaneous {
            let mut rng = fastrand::Rng::with_seed(
                old.iter().fold(0, |seed: u64, &n| seed.wrapping_mul(31) ^ n as u64),
            );
            let mut any = || {
                spec.inputs
                    .iter()
                    .zip(&samples)
                    .map(|(&v, all)| (v, all[rng.usize(..all.len())]))
                    .collect::<Move>()
            };
            states
                .extend((0..16).filter_map(|_| spec.step(old, &any())).chain(spec.step(old, &[])));
        }
        let choice = |new: State| {
            let rows = spec
                .tables
                .iter()
                .flat_map(|table| &table.rows)
                .filter(|row| row.guard.holds(old, &new));
            Choice {
                exercises: rows.map(|row| row.name.clone()).collect(),
                call: self.call(&new),
                accepted: true,
            }
        };
        states.into_iter().map(choice).collect()
    }

    /// Where exactly one input changes in a step, a call that changes none is no step at all.
    fn step(&mut self, call: &Call) -> Result<Outcome> {
        let (spec, changes) = (self.spec, self.changes(call)?);
        if changes.is_empty() && !spec.simultaneous && !spec.is_combinational() {
            self.previous = None;
            return Ok(Outcome {
                accepted: true,
                values: self.defined(self.outputs()),
                ..Outcome::default()
            });
        }
        let (old, undefined) = (self.state.clone(), self.undefined.clone());
        let mut outcome = self.apply(&changes);
        if let Some(claim) = spec.broken_assumption(&old, &self.state) {
            let values = shown(spec, [&claim.condition], claim.two_state, &old, &self.state);
            let values: Vec<String> = values
                .iter()
                .map(|(name, value)| format!("{name} = {}", show_value(value)))
                .collect();
            (self.state, self.undefined, self.previous) = (old, undefined, None);
            self.inspect(None);
            let message = format!(
                "this step breaks the assumption `{}`, with {}",
                claim.text,
                values.join(", ")
            );
            return Err(Error::new("assumption", message));
        }
        outcome.findings.extend(self.broken_invariants());
        if self.is_terse {
            return Ok(outcome);
        }
        let mut applied = spec
            .tables
            .iter()
            .zip(&self.applied)
            .flat_map(|(table, rows)| rows.iter().map(move |&row| (table, &table.rows[row])));
        outcome.elements = applied
            .clone()
            .flat_map(|(table, row)| picture::elements(table, row, Some(&old)))
            .collect();
        outcome.place = applied
            .find(|(table, _)| old[table.variable] != self.state[table.variable])
            .map(|(_, row)| spec.place(&row.span));
        Ok(Outcome { values: self.defined(self.outputs()), ..outcome })
    }

    fn skip(&mut self, most: usize) -> usize {
        self.skip_while(most, |_| {})
    }

    fn elements(&self) -> Vec<String> {
        picture::current_modes(self.spec, &self.state)
    }
}
