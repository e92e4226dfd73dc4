//! One adapter and the model, taking the same steps side by side.

use specwalk_core::{
    Difference, Failure, Machine, Model, Options, Outcome, Result, Test, TestResult, Value, Values,
    same_value,
};

use crate::Runner;
use crate::adapter::{Adapter, Request};

pub(crate) struct Session<'a> {
    pub model: &'a dyn Model,
    pub options: &'a Options,
    adapter: Adapter<'a>,
    pub has_observed: bool,
    /// Whether a step has had a result in the model, and whether the adapter has told one.
    pub results: [bool; 2],
}

/// The name of the difference between a call that was accepted and one that was refused.
pub(crate) const ACCEPTED: &str = "accepted";

type Fault = (TestResult, Failure);

impl<'a> Session<'a> {
    pub fn new(runner: &'a Runner, job: usize, model: &'a dyn Model, options: &'a Options) -> Self {
        Self {
            model,
            options,
            adapter: Adapter::new(runner, job, &options.monitor),
            has_observed: false,
            results: [false; 2],
        }
    }

    /// An `Err` means that the test is no test of this model.
    pub fn run(&mut self, test: &Test) -> Result<(TestResult, Option<Failure>)> {
        let machine = self
            .model
            .start(&test.given, self.options)
            .map_err(|e| e.or_at(test.place.as_deref()))?;
        let (fault, stderr) = (self.first_fault(test, machine)?, self.adapter.take_log());
        let Some((result, failure)) = fault else { return Ok((TestResult::Passed, None)) };
        if result == TestResult::Error {
            self.adapter.abandon();
        }
        Ok((result, Some(Failure { stderr, ..failure })))
    }

    fn first_fault(
        &mut self,
        test: &Test,
        mut machine: Box<dyn Machine + '_>,
    ) -> Result<Option<Fault>> {
        let given = if test.given.is_empty() { &machine.state() } else { &test.given };
        if let ((), Err(cause)) = self.adapter.ask(&Request::Reset { given }, || ()) {
            return Ok(Some(error(0, cause)));
        }
        for (index, step) in test.steps.iter().enumerate() {
            let request = Request::Step { action: &step.action, inputs: &step.inputs };
            let (modelled, reply) =
                self.adapter.ask(&request, || test.replay_step(index, &mut *machine));
            let (outcome, finding) = modelled?;
            let fault = match (finding, reply) {
                (Some(finding), _) => Some(error(
                    index + 1,
                    format!("the suite disagrees with the model: {}", finding.message),
                )),
                (_, Err(cause)) => Some(error(index + 1, cause)),
                (_, Ok((accepted, observed))) => {
                    self.has_observed |= !observed.is_empty();
                    self.results[0] |= outcome.values.contains_key(specwalk_core::RESULT);
                    self.results[1] |= observed.contains_key(specwalk_core::RESULT);
                    compare(index + 1, &outcome, &*machine, accepted, observed)
                }
            };
            if let Some((result, failure)) = fault {
                return Ok(Some((result, Failure { place: outcome.place, ..failure })));
            }
        }
        Ok(None)
    }
}

fn error(step: usize, message: String) -> Fault {
    (TestResult::Error, Failure { step, message, ..Failure::default() })
}

fn compare(
    step: usize,
    outcome: &Outcome,
    machine: &dyn Machine,
    accepted: bool,
    observed: Values,
) -> Option<Fault> {
    let mut differences = Vec::new();
    for (name, observed) in observed {
        match machine.value(&name) {
            // The model gives this step no such result, so the adapter may still show an old one.
            Some(Value::Null)
                if name == specwalk_core::RESULT && !outcome.values.contains_key(&name) => {}
            Some(expected) if same_value(&expected, &observed) => {}
            Some(expected) => differences.push(Difference { name, expected, observed }),
            None => {
                let state = machine.state();
                let close =
                    specwalk_core::names::closest(&name, state.keys().chain(outcome.values.keys()));
                let help =
                    close.map(|close| format!(" (did you mean `{close}`?)")).unwrap_or_default();
                return Some(error(
                    step,
                    format!("the adapter observed `{name}`, which the model does not have{help}"),
                ));
            }
        }
    }
    let message = match (outcome.accepted, accepted) {
        (true, false) => "the system refused a call that the model allows".to_owned(),
        (false, true) => {
            let why = outcome.refusal.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
            format!("the system accepted a call that the model forbids{why}")
        }
        _ if differences.is_empty() => return None,
        (true, true) => "the system's values differ from the model's".to_owned(),
        (false, false) => {
            "the system refused the call, as it should, but its values differ from the model's"
                .to_owned()
        }
    };
    if outcome.accepted != accepted {
        let [expected, observed] = [outcome.accepted, accepted].map(Value::from);
        differences.insert(0, Difference { name: ACCEPTED.to_owned(), expected, observed });
    }
    Some((TestResult::Failed, Failure { step, message, differences, ..Failure::default() }))
}
