//! Measuring tests that have results, as in a sheet that manual testers filled in.

use specwalk_core::{Diagnostic, Options, Report, Requirement, Result, Results, Test, TestResult};

use crate::Spec;

impl Spec {
    /// Only the steps that passed earn anything, and a failure is a finding. Also gives the verdicts
    /// that the tests were aimed at.
    pub(crate) fn measure_marked(
        &self,
        criteria: &[&str],
        mut tests: Vec<Test>,
        options: &Options,
    ) -> Result<(Report, Vec<Requirement>)> {
        let planned = self.measure(criteria, tests.clone(), options)?;
        let mut report = self.measure_passed(criteria, &tests, options)?;
        // A row that disagrees with the model is wrong whether or not it was run.
        report.diagnostics = planned.diagnostics;
        for test in &mut tests {
            match &test.failure {
                Some(failure) if test.result == Some(TestResult::Failed) => {
                    let message = format!("in `{}`, {}", test.name, failure.message);
                    let finding = Diagnostic::error("failed-test", message);
                    report.diagnostics.push(finding.at(failure.place.clone()));
                }
                None if test.result.is_some() && disagrees(test, &report.diagnostics) => {
                    test.result = Some(TestResult::Failed);
                }
                _ => {}
            }
        }
        let Results { passed, failed, errors, .. } = Results::of(&tests);
        report.notes.push(format!(
            "only steps that passed count; of the tests, {passed} passed, {failed} failed and \
             {errors} were not run to their end"
        ));
        report.set_tests(tests);
        Ok((report, planned.requirements))
    }

    /// What tests cover before their failures.
    pub(crate) fn measure_passed(
        &self,
        criteria: &[&str],
        tests: &[Test],
        options: &Options,
    ) -> Result<Report> {
        let passed = tests.iter().map(passed_part).filter(|test| !test.steps.is_empty());
        self.measure(criteria, passed.collect(), options)
    }
}

fn passed_part(test: &Test) -> Test {
    let mut part = test.clone().without_result();
    if let Some(failure) = &test.failure {
        part.steps.truncate(failure.step.saturating_sub(1));
    }
    part
}

/// Whether replaying found that one of its rows is not what the model does.
fn disagrees(test: &Test, findings: &[Diagnostic]) -> bool {
    let of_test = format!(" of `{}` ", test.name);
    findings
        .iter()
        .any(|found| found.code == "wrong-expectation" && found.message.contains(&of_test))
}
