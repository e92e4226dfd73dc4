//! `specwalk simulate`: the simulator's commands.

mod prompt;

use std::path::PathBuf;

use specwalk::report::{self, Style, printable, show_values};
use specwalk::{
    Call, Command, Error, Layout, Options, Outcome, Place, Result, Severity, Simulation, Spec,
    Status, Test, Values, names, show_value, typed_value,
};

use crate::guard::Guard;
use crate::output::{self, GrowingSuite};
use prompt::Prompt;

const COMMANDS: &[(&str, &str)] = &[
    ("enabled", "list the calls that can be made now"),
    ("state", "show the current facts and values"),
    ("history", "show the steps so far"),
    ("undo [N]", "take back the last step, or N"),
    ("reset", "go back to the start"),
    ("path EXPR", "take a shortest run from here to where EXPR holds"),
    ("invariant EXPR", "check that EXPR holds in every reachable state"),
    ("save FILE", "add the history to a JSON suite, as a test"),
    ("help", "show this list"),
    ("quit", "leave"),
];
/// How many enabled calls are shown unasked.
const MAX_SHOWN: usize = 20;

struct Simulator<'a> {
    spec: &'a Spec,
    options: &'a Options,
    simulation: Simulation<'a>,
    prompt: Prompt,
    status: Status,
}

pub fn run(spec: &Spec, options: &Options) -> Result<Status> {
    if let Some(script) = spec.model().script(options)? {
        return play(spec, &script, options);
    }
    let simulation = Simulation::start(spec, &Values::new(), options)?;
    let prompt = Prompt::open()?;
    let mut simulator = Simulator { spec, options, simulation, prompt, status: Status::Fine };
    if simulator.prompt.is_terminal() {
        print("Type a call or its number. Tab completes, and `help` lists the commands.\n")?;
    }
    simulator.overview()?;
    for number in 1.. {
        let words = COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next());
        let completions = words.map(String::from).chain(simulator.enabled_text()).collect();
        let Some(line) = simulator.prompt.line("> ", completions)? else { break };
        match simulator.obey(&line) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) if simulator.prompt.is_terminal() => output::unusable(error, false, false),
            Err(error) => {
                return Err(error.or_at(Some(&Place {
                    line: number,
                    column: 1,
                    ..Place::file("stdin")
                })));
            }
        }
    }
    Ok(simulator.status)
}

/// Runs a test that the options describe, and prints only the model's own log.
fn play(spec: &Spec, script: &Test, options: &Options) -> Result<Status> {
    let mut simulation = Simulation::start(spec, &script.given, options)?;
    let mut status = Status::Fine;
    for step in &script.steps {
        let outcome = simulation.step(step.call())?;
        print(&outcome.story.iter().map(|line| format!("{line}\n")).collect::<String>())?;
        tell_findings(spec, &outcome, &mut status);
    }
    Ok(status)
}

fn tell_findings(spec: &Spec, outcome: &Outcome, status: &mut Status) {
    output::tell(&outcome.findings, spec.model().layout(), false);
    for finding in &outcome.findings {
        match (finding.severity, *status) {
            (Severity::Error, _) => *status = Status::Finding,
            (Severity::Undecided, Status::Fine) => *status = Status::Undecided,
            _ => {}
        }
    }
}

fn print(text: &str) -> Result<()> {
    output::print(printable(text))
}

impl Simulator<'_> {
    /// Carries out one line, and says whether to go on.
    fn obey(&mut self, line: &str) -> Result<bool> {
        let (word, rest) =
            line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let length = self.simulation.history().steps.len();
        // A model may have an action called `Reset` or `Save`: written as a call, it is that.
        let is_action = match self.spec.model().read_call(line) {
            Some(call) => call.is_ok(),
            None => self.spec.model().actions().iter().any(|action| action.name == word),
        };
        let command =
            if is_action || rest.starts_with('=') { String::new() } else { word.to_lowercase() };
        match command.trim_start_matches(':') {
            _ if line.is_empty() || line.starts_with('#') => {}
            "quit" | "exit" => return Ok(false),
            "help" | "?" => {
                let lines = COMMANDS.iter().map(|(usage, what)| format!("  {usage:<15} {what}\n"));
                print(&format!(
                    "  {:<15} make a call\n{}",
                    "CALL or NUMBER",
                    lines.collect::<String>()
                ))?;
            }
            "enabled" => self.list_enabled(usize::MAX)?,
            "state" | "facts" => self.show_state()?,
            "history" => {
                print(&report::steps(&self.simulation.history().steps, self.spec.model().layout()))?
            }
            "undo" | "reset" => {
                let count = match rest {
                    _ if command.ends_with("reset") => length,
                    "" => 1,
                    _ => rest
                        .parse()
                        .map_err(|_| Error::new("command", "`undo` takes a number of steps"))?,
                };
                self.simulation.rewind(length.saturating_sub(count))?;
                self.overview()?;
            }
            "path" => self.path(rest)?,
            "invariant" => {
                let report = self.spec.check(&[rest], self.options)?;
                output::print(report::text(&report, Command::Check, Style::default()))?;
            }
            "save" => self.save(rest)?,
            _ => {
                let call = match line.parse::<usize>() {
                    Ok(number) => {
                        self.enabled().into_iter().nth(number.wrapping_sub(1)).ok_or_else(|| {
                            Error::new(
                                "command",
                                format!("no enabled call has the number {number}"),
                            )
                        })?
                    }
                    Err(_) => self.simulation.parse_call(line)?,
                };
                let call = self.complete(call)?;
                self.step(call)?;
                self.overview()?;
            }
        }
        Ok(true)
    }

    /// Asks for what a call leaves open.
    fn complete(&mut self, mut call: Call) -> Result<Call> {
        while let Some(question) = self.simulation.machine().ask(&call)? {
            let answers: Vec<String> = question.answers.iter().map(show_value).collect();
            let numbered = answers.iter().zip(1..).map(|(answer, n)| format!("  {n}. {answer}\n"));
            print(&format!("{}\n{}", question.text, numbered.collect::<String>()))?;
            let unanswered = || Error::new("command", format!("no answer to: {}", question.text));
            let line = self.prompt.line("? ", answers.clone())?.ok_or_else(unanswered)?;
            let by_name =
                answers.iter().position(|answer| names::fold(answer) == names::fold(&line));
            let chosen = by_name.or_else(|| line.parse::<usize>().ok()?.checked_sub(1));
            let answer = chosen.and_then(|index| question.answers.get(index).cloned());
            call.inputs.insert(question.input, answer.unwrap_or_else(|| typed_value(&line)));
        }
        Ok(call)
    }

    fn step(&mut self, call: Call) -> Result<()> {
        let mut text = self.spec.model().layout().call(&call.action, &call.inputs);
        let outcome = self.simulation.step(call)?;
        let mut story = outcome.story.iter();
        if !outcome.accepted {
            text += &format!(" -> {}", specwalk::refusal_text(&outcome));
        } else if self.spec.model().layout() == Layout::Story {
            text = story.next().cloned().unwrap_or(text);
        } else if !outcome.values.is_empty() {
            text += &format!(" -> {}", show_values(&outcome.values));
        }
        text.extend(story.map(|line| format!("\n  {line}")));
        print(&format!("{}. {text}\n", self.simulation.history().steps.len()))?;
        tell_findings(self.spec, &outcome, &mut self.status);
        Ok(())
    }

    fn path(&mut self, goal: &str) -> Result<()> {
        let report = self.simulation.path(goal)?;
        let Some(test) = report.tests.first() else {
            return output::print(report::text(&report, Command::Path, Style::default()));
        };
        test.steps.iter().try_for_each(|step| self.step(step.call()))?;
        self.overview()
    }

    fn save(&self, file: &str) -> Result<()> {
        let path = PathBuf::from(file.trim_matches('"'));
        let suite =
            GrowingSuite::open(self.spec, &path, Guard::new(self.spec.reader()), self.options)?;
        print(&suite.save(|tests| self.simulation.saved("simulation", tests))?)
    }

    fn enabled(&self) -> Vec<Call> {
        let choices = self.simulation.machine().choices().into_iter();
        choices.filter(|choice| choice.accepted).map(|choice| choice.call).collect()
    }

    fn enabled_text(&self) -> Vec<String> {
        let layout = self.spec.model().layout();
        self.enabled().iter().map(|call| layout.call(&call.action, &call.inputs)).collect()
    }

    /// A person sees where they are after every step. A script asks.
    fn overview(&self) -> Result<()> {
        if self.prompt.is_terminal() {
            self.show_state()?;
            self.list_enabled(MAX_SHOWN)?;
        }
        Ok(())
    }

    fn show_state(&self) -> Result<()> {
        print(&format!("state: {}\n", show_values(&self.simulation.machine().state())))
    }

    fn list_enabled(&self, most: usize) -> Result<()> {
        let calls = self.enabled_text();
        let mut text =
            if calls.is_empty() { "nothing is enabled\n" } else { "enabled:\n" }.to_owned();
        text.extend(calls.iter().zip(1..).take(most).map(|(call, n)| format!("  {n}. {call}\n")));
        if calls.len() > most {
            text += &format!("  and {} more; `enabled` lists them\n", calls.len() - most);
        }
        print(&text)
    }
}
