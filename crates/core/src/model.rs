//! The interface through which everything above the notations sees a model.

use std::path::Path;

use crate::{
    Call, Concurrent, Diagnostic, Error, Layout, Options, Picture, Place, Reader, Report, Result,
    Shapes, Source, Test, Value, Values,
};

/// A model that has been read and has no syntax, name or type errors.
///
/// Every method gives the same result for the same arguments, on any number of threads. An `Err`
/// means unusable input; a defect that was found is a diagnostic in the report. `criteria` are
/// the names that the notation declares, without repeats.
///
/// A notation needs only `sources`, `measure`, `actions` and `start`.
pub trait Model: Send + Sync {
    /// The texts that places point into.
    fn sources(&self) -> Vec<Source>;

    fn layout(&self) -> Layout {
        Layout::Named
    }

    /// The model's defects in `diagnostics`, and its size in `stats`. `invariants` are checked
    /// beside the model's own.
    fn check(&self, invariants: &[Source], _options: &Options) -> Result<Report> {
        match invariants {
            [] => Ok(Report::default()),
            _ => Err(Error::new("option", "this notation has no invariants")),
        }
    }

    /// Lists the job's requirements as a plan, and has `specwalk_coverage::measure` judge them.
    fn measure(&self, job: Job) -> Result<Report>;

    /// A shortest run to a state where `goal` holds, as the one requirement of criterion `path`
    /// and, if it is covered, one test. With `after`, the search starts where that test ends, and
    /// the test holds only the new steps.
    fn path(&self, _goal: &Source, _after: Option<&Test>, _options: &Options) -> Result<Report> {
        Err(Error::new("option", "this notation has no goals to find a path to"))
    }

    /// The model's pictures, the main one first. `tests` are the suite or the history on show: a
    /// model too large to draw whole is drawn around them.
    fn pictures(&self, _tests: &[Test], _options: &Options) -> Result<Vec<Picture>> {
        Ok(Vec::new())
    }

    fn actions(&self) -> Vec<Action>;

    /// How its values are compared, and which of them the system chooses.
    fn shapes(&self) -> &Shapes {
        Shapes::plain()
    }

    /// Reads a call that a person typed, if calls take more than [`actions`](Self::actions) lists.
    fn read_call(&self, _text: &str) -> Option<Result<Call>> {
        None
    }

    /// The plain interpreter in the state `given`; with no values, in the initial state.
    fn start(&self, given: &Values, options: &Options) -> Result<Box<dyn Machine + '_>>;

    /// The model, if it can explain calls that overlap in time.
    fn concurrent(&self) -> Option<&dyn Concurrent> {
        None
    }

    /// Whether the system is meant to refuse the calls that the model forbids. If not, the model
    /// only says nothing of them.
    fn demands_refusals(&self) -> bool {
        true
    }

    /// Whether a step of its tests may have a [`stride`](crate::Step::stride).
    fn takes_strides(&self) -> bool {
        false
    }

    /// The criteria to use when the user names none, if the model or the settings choose others
    /// than the notation's defaults.
    fn default_criteria(&self, _options: &Options) -> Option<Vec<&'static str>> {
        None
    }

    /// The tests that the model or the settings hold, such as hand-picked cases. `cover` measures
    /// them if it is given no suite.
    fn own_tests(&self, _options: &Options) -> Result<Vec<Test>> {
        Ok(Vec::new())
    }

    /// The test that the settings describe. `simulate` runs it in place of its prompt, and `cover`
    /// and `run` add it to a suite.
    fn script(&self, _options: &Options) -> Result<Option<Test>> {
        Ok(None)
    }

    /// Reads tests from a file that is not JSON, such as a CSV of rows.
    fn read_tests(&self, path: &Path, _reader: &Reader) -> Result<Vec<Test>> {
        let message = "a suite is a `.json` file, a `.csv` or `.tsv` file, or a workbook";
        let place = Place::file(path.display().to_string());
        Err(Diagnostic::error("suite", message).at(place).into())
    }

    /// Writes a report in one of the notation's own [`Format`](crate::Format)s.
    fn render(&self, format: &str, _report: &Report, _options: &Options) -> Result<Vec<u8>> {
        Err(Error::new("option", format!("this model cannot be written as `{format}`")))
    }
}

impl dyn Model + '_ {
    /// A suite that starts with `keep`, unchanged.
    pub fn generate(
        &self,
        criteria: &[&str],
        keep: Vec<Test>,
        options: &Options,
    ) -> Result<Report> {
        self.refuse_strides(&keep)?;
        let options =
            &Options { monitor: options.monitor.clone().with_reserve(), ..options.clone() };
        self.measure(Job { criteria, tests: keep, generates: true, options })
    }

    /// What `tests` cover.
    pub fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        self.refuse_strides(&tests)?;
        self.measure(Job { criteria, tests, generates: false, options })
    }

    fn refuse_strides(&self, tests: &[Test]) -> Result<()> {
        let mut steps = tests.iter().flat_map(|test| &test.steps);
        match steps.find(|step| !step.stride.is_empty() && !self.takes_strides()) {
            Some(step) => {
                let error = Error::new("suite", "a step of this notation cannot have a stride");
                Err(error.or_at(step.place.as_deref()))
            }
            None => Ok(()),
        }
    }

    /// Whether each step stands alone, as a row of a covering array does.
    pub fn is_stateless(&self, options: &Options) -> bool {
        let has_no_state = |machine: Box<dyn Machine + '_>| machine.state().is_empty();
        self.layout() == Layout::Rows && self.start(&Values::new(), options).is_ok_and(has_no_state)
    }
}

/// What `generate` or `cover` asks of a model.
pub struct Job<'a> {
    pub criteria: &'a [&'a str],
    /// The tests to measure. They stay first in the suite, unchanged.
    pub tests: Vec<Test>,
    /// Whether to add tests for what they miss.
    pub generates: bool,
    pub options: &'a Options,
}

impl<'a> Job<'a> {
    /// To make a suite from nothing.
    pub fn generate(criteria: &'a [&'a str], options: &'a Options) -> Self {
        Self { criteria, tests: Vec::new(), generates: true, options }
    }
}

/// Something that a step can do.
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub name: String,
    /// In declaration order.
    pub inputs: Vec<Input>,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub name: String,
    /// Its type in the model's words, such as `BOOK` or `-100..300`.
    pub domain: String,
}

/// A model that is being run, one step at a time. To undo, start again and replay.
pub trait Machine {
    /// The state, as a test's `given` would hold it. Facts that are false are left out.
    /// It is empty in a notation that keeps nothing between steps.
    fn state(&self) -> Values {
        Values::new()
    }

    /// Any value of the state, or result of the last step. `None` if the model has no such name.
    fn value(&self, name: &str) -> Option<Value>;

    /// The same as its model's [`shapes`](Model::shapes).
    fn shapes(&self) -> &Shapes {
        Shapes::plain()
    }

    /// Every choice of the call's `out` inputs with which it would be accepted now, whatever the
    /// call itself holds for them.
    fn allowed(&self, _call: &Call) -> Vec<Values> {
        Vec::new()
    }

    /// Calls worth making now, forbidden ones included, in a stable order. Where they are too
    /// many to list, a sample that holds the boundaries.
    fn choices(&self) -> Vec<Choice>;

    /// What a person must still decide before `call` can be made. Its answer is added to the
    /// call's inputs, until there are no more questions.
    fn ask(&self, _call: &Call) -> Result<Option<Question>> {
        Ok(None)
    }

    /// Makes a call. One that the model forbids is refused and changes nothing. One that means
    /// nothing (an unknown name, an input out of its type or against an assumption) is an `Err`.
    fn step(&mut self, call: &Call) -> Result<Outcome>;

    /// After two calls of a repeated step, passes over up to `most` more, and says how many. It may
    /// do so only where making them would give the same state, and the last call's answer and findings.
    fn skip(&mut self, _most: usize) -> usize {
        0
    }

    /// The ids of the picture elements that show the current state.
    fn elements(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub call: Call,
    pub accepted: bool,
    /// Names for what this call would exercise. Random walks prefer names that they have not met.
    pub exercises: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Question {
    /// The input that the answer sets.
    pub input: String,
    pub text: String,
    /// The possible answers; none if any value may be typed.
    pub answers: Vec<Value>,
}

/// What one step did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub accepted: bool,
    /// Why the call was refused, in the model's words.
    pub refusal: Option<String>,
    /// The name that the system must give its refusal: text or a number.
    pub refusal_name: Option<Value>,
    /// What [`Machine::allowed`] gave before the step, if that was more than one choice.
    pub allowed: Vec<Values>,
    /// The entities that exist, and whose ids a `new` input of this step therefore must not get.
    pub in_use: Vec<String>,
    /// What a test should expect: at least every value that changed.
    pub values: Values,
    /// What happened, a line each: a flow's actions, or the model's log.
    pub story: Vec<String>,
    /// Faults that the model itself met on the way.
    pub findings: Vec<Diagnostic>,
    /// The part of the model that decided the step.
    pub place: Option<Place>,
    /// The ids of the picture elements that took part.
    pub elements: Vec<String>,
}
