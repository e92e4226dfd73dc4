//! What a notation gives: its kinds of fault, and a plain interpreter that can run each.

use fastrand::Rng;
use specwalk_core::{Options, Requirement, Step, Test};

/// The criterion's name.
pub const FAULTS: &str = "faults";

/// A fault's place in [`Mutants::faults`].
pub type FaultId = usize;

pub struct Fault {
    /// Its text says what is wrong. It has no ways.
    pub requirement: Requirement,
    /// What the model does right, as the name of a test that shows the fault.
    pub purpose: String,
}

/// A model and its mutants, in the plain interpreter.
pub trait Mutants: Sync + Sized {
    /// What lasts from one step to the next.
    type State: Clone + PartialEq + Send + Sync;
    /// A call, in a form that is cheap to make.
    type Move: Clone + Send + Sync;
    /// What can be seen of a step from outside.
    type Answer: PartialEq;

    fn faults(&self) -> &[Fault];

    /// The model's step, or `None` if no test may make it, as against an assumption.
    fn step(&self, state: &Self::State, step: &Self::Move) -> Option<Stepped<Self>>;

    /// A mutant's step. Assumptions and ranges bound the model's tests, and not a faulty system.
    fn faulty_step(&self, fault: FaultId, state: &Self::State, step: &Self::Move) -> Stepped<Self>;

    /// Whether a test fails if a step gives `actual`.
    fn rejects(&self, _step: &Self::Move, expected: &Self::Answer, actual: &Self::Answer) -> bool {
        expected != actual
    }

    /// At least the faults that could change this step, if their mutant is in the same state.
    /// `answer` is the model's.
    fn suspects(
        &self,
        state: &Self::State,
        step: &Self::Move,
        answer: &Self::Answer,
    ) -> Vec<FaultId>;

    /// The first `steps` steps of a test that agrees with the model, with a move for each call.
    fn read(&self, test: &Test, steps: usize) -> Option<Trial<Self>>;

    /// The step of a test that makes one of the moves that were [`read`](Self::read) from it.
    fn step_of(&self, test: &Test, number: usize) -> usize {
        let mut calls = 0;
        let reaches = |step: &Step| {
            calls += step.times();
            calls > number
        };
        test.steps.iter().position(reaches).unwrap_or(number)
    }

    /// The test that makes these moves, with what the model expects of each.
    fn write(&self, trial: &Trial<Self>) -> Test;

    /// The moves, as the hint for a missed fault.
    fn hint(&self, trial: &Trial<Self>) -> String;

    /// The names of the values in which two states differ.
    fn differing(&self, _model: &Self::State, _mutant: &Self::State) -> Vec<String> {
        Vec::new()
    }

    /// The state from which random walks start. With none, there are no walks.
    fn initial(&self) -> Option<Self::State> {
        None
    }

    /// A random next move for a walk. `style` stays the same during one walk, so that each can
    /// have a bias of its own, such as leaving some actions out.
    fn sample(
        &self,
        _state: &Self::State,
        _earlier: &[Self::Move],
        _style: u64,
        _rng: &mut Rng,
    ) -> Option<Self::Move> {
        None
    }

    /// A run that shows a fault, where random walks on from its infections found none.
    fn carry(&self, _fault: FaultId, _infections: &[Trial<Self>]) -> Option<Trial<Self>> {
        None
    }

    /// The same moves on other entities. Some faults need a second entity to get as far as the first.
    fn twin(&self, _moves: &[Self::Move], _rng: &mut Rng) -> Vec<Self::Move> {
        Vec::new()
    }

    /// The run with what makes it more telling for real code, such as a clock that is not at 0. It
    /// is used only if it still shows its fault.
    fn enrich(&self, _trial: &Trial<Self>) -> Option<Trial<Self>> {
        None
    }

    /// Named runs for faults that have no mutant, such as state that only the real code keeps.
    /// They need not repeat what `suite` does.
    fn more(&self, _suite: &[&Trial<Self>], _options: &Options) -> Vec<(String, Trial<Self>)> {
        Vec::new()
    }
}

/// What a step gave.
pub struct Stepped<M: Mutants> {
    pub answer: M::Answer,
    /// `None` if the state is unchanged.
    pub next: Option<M::State>,
}

/// A run with no expectations yet.
pub struct Trial<M: Mutants> {
    pub start: M::State,
    pub moves: Vec<M::Move>,
}

impl<M: Mutants> Trial<M> {
    /// Its first `length` moves.
    pub fn prefix(&self, length: usize) -> Self {
        Self { start: self.start.clone(), moves: self.moves[..length].to_vec() }
    }
}

impl<M: Mutants> Clone for Trial<M> {
    fn clone(&self) -> Self {
        self.prefix(self.moves.len())
    }
}
