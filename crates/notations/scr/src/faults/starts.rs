//! Wrong initial values. Only a run can show one, since a vector sets its own state.

use specwalk_core::Requirement;
use specwalk_coverage::faults::{FAULTS, Fault};

use super::edits::MAX_VALUES;
use crate::expr::VarId;
use crate::model::{Spec, State};
use crate::picture;
use crate::reach::ramp;
use crate::slice::{Move, Slice};

pub struct WrongStart {
    pub variable: VarId,
    value: i64,
    /// A first step after which the mutant's state is still not the model's.
    pub infection: Move,
}

impl WrongStart {
    pub fn state(&self, spec: &Spec) -> State {
        let mut state = spec.initial.clone();
        state[self.variable] = self.value;
        spec.settle(&mut state);
        state
    }
}

/// A value that is overwritten in each first step to a threshold is not worth listing.
pub fn wrong_starts(spec: &Spec) -> Vec<(WrongStart, Fault)> {
    let (slice, mut first_moves, mut all) = (Slice::whole(spec), Vec::new(), Vec::new());
    for &input in &spec.inputs {
        for value in spec.samples(input) {
            ramp(&slice, &mut spec.initial.clone(), (input, value), 0, &mut first_moves);
        }
    }
    for table in spec.tables.iter().filter(|table| table.has_memory()) {
        let variable = table.variable;
        let (name, domain, right) =
            (spec.name(variable), spec.domain(variable), spec.initial[variable]);
        let values: Vec<i64> = match domain.is_numeric() {
            true => [-1, 1].map(|by| domain.clamp(i128::from(right) + by)).into(),
            false => (domain.low..=domain.high).take(MAX_VALUES).collect(),
        };
        for value in values.into_iter().filter(|&value| value != right) {
            let mut start = WrongStart { variable, value, infection: Vec::new() };
            let states = [spec.initial.clone(), start.state(spec)];
            let infects = |changes: &&Move| {
                let [model, mutant] = states.each_ref().map(|old| spec.advance(old, changes));
                model != mutant
            };
            let Some(infection) = first_moves.iter().find(infects) else { continue };
            start.infection = infection.clone();
            let text = format!("{name}, where it starts at {}", domain.show(value));
            let requirement = Requirement::open(FAULTS, text, Vec::new())
                .at(spec.place(&spec.variables[variable].span))
                .on(picture::variable(spec, variable));
            let purpose = format!("{name} starts at {}", domain.show(right));
            all.push((start, Fault { requirement, purpose }));
        }
    }
    all
}
