//! A whole notation, as small as one can be: a Mealy machine, with a transition on each line.
//!
//! ```text
//! locked coin open thanks
//! ```
//!
//! reads "in `locked`, `coin` leads to `open` and gives `thanks`". The first state is the start.

use std::collections::VecDeque;

use specwalk_core::{
    Action, Call, Choice, Criterion, Diagnostic, GoalId, Job, Machine, Model, Notation, Options,
    Outcome, Place, RESULT, Report, Requirement, Result, Source, Step, Test, Value, Values,
};
use specwalk_coverage::{Answer, Plan, Replay};

pub static NOTATION: Notation = Notation {
    name: "mealy",
    summary: "a Mealy machine",
    extensions: &["mealy"],
    claims_folder: |_| false,
    several_files: false,
    criteria: &[Criterion { name: "transitions", summary: "each transition", default: true }],
    settings: &[],
    formats: &[],
    starter: Some(
        "locked coin open thanks\nlocked push locked alarm\nopen push locked turn\nopen coin open refund\nbroken kick open bang\n",
    ),
    load: |paths, reader, _| Ok(Box::new(parse(reader.text(&paths[0])?)?)),
};

struct Mealy {
    source: Source,
    transitions: Vec<Transition>,
}

struct Transition {
    from: String,
    input: String,
    to: String,
    output: String,
    place: Place,
}

fn parse(source: Source) -> Result<Mealy> {
    let mut transitions = Vec::new();
    for (number, line) in (1..).zip(source.text().lines()) {
        let place = source.place(source.line_range(number));
        let words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        let Ok([from, input, to, output]) = <[String; 4]>::try_from(words) else {
            return Err(Diagnostic::error("syntax", "expected four words").at(place).into());
        };
        transitions.push(Transition { from, input, to, output, place });
    }
    Ok(Mealy { source, transitions })
}

impl Model for Mealy {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn measure(&self, job: Job) -> Result<Report> {
        specwalk_coverage::measure(&mut Transitions(self), job)
    }

    fn actions(&self) -> Vec<Action> {
        let mut inputs: Vec<&String> = self.transitions.iter().map(|t| &t.input).collect();
        inputs.sort();
        inputs.dedup();
        inputs.into_iter().map(|name| Action { name: name.clone(), ..Action::default() }).collect()
    }

    fn start(&self, _given: &Values, _options: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Interpreter { model: self, last: None }))
    }
}

struct Interpreter<'a> {
    model: &'a Mealy,
    /// The transition that was taken last.
    last: Option<usize>,
}

impl Interpreter<'_> {
    fn enabled(&self) -> impl Iterator<Item = (usize, &Transition)> {
        let all = &self.model.transitions;
        let state = self.last.map_or(&all[0].from, |last| &all[last].to);
        all.iter().enumerate().filter(move |(_, transition)| transition.from == *state)
    }
}

impl Machine for Interpreter<'_> {
    fn state(&self) -> Values {
        Values::new()
    }

    fn value(&self, name: &str) -> Option<Value> {
        let output = self.last.map(|last| self.model.transitions[last].output.as_str());
        (name == RESULT).then(|| output.into())
    }

    fn choices(&self) -> Vec<Choice> {
        let calls = self.enabled().map(|(_, t)| Call::new(&t.input, Values::new()));
        calls.map(|call| Choice { call, accepted: true, exercises: Vec::new() }).collect()
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        let Some((index, taken)) = self.enabled().find(|(_, t)| t.input == call.action) else {
            return Ok(Outcome::default());
        };
        let values = Values::from([(RESULT.to_owned(), taken.output.as_str().into())]);
        self.last = Some(index);
        Ok(Outcome { accepted: true, values, ..Outcome::default() })
    }
}

/// The one criterion. A goal is a transition's index.
struct Transitions<'a>(&'a Mealy);

impl<'a> Plan for Transitions<'a> {
    type Run = Interpreter<'a>;

    fn requirements(&mut self) -> Vec<Requirement> {
        let requirement = |(goal, t): (GoalId, &Transition)| {
            let text = format!("{} in {}", t.input, t.from);
            Requirement::open("transitions", text, vec![vec![goal]]).at(t.place.clone())
        };
        self.0.transitions.iter().enumerate().map(requirement).collect()
    }

    fn start(&mut self, _: &Test, _: &mut Replay) -> Result<Option<Self::Run>> {
        Ok(Some(Interpreter { model: self.0, last: None }))
    }

    fn observe(&mut self, run: &mut Self::Run, _: &Test, outcome: &Outcome, replay: &mut Replay) {
        if let (true, Some(goal)) = (outcome.accepted, run.last) {
            replay.meet(goal);
        }
    }

    fn seek(&mut self, goal: GoalId) -> Answer {
        if self.test_for(goal).is_some() { Answer::Found } else { Answer::Impossible }
    }

    fn reason(&mut self, goal: GoalId) -> String {
        format!("nothing leads to `{}`", self.0.transitions[goal].from)
    }

    /// Breadth first, over the transitions.
    fn test_for(&mut self, goal: GoalId) -> Option<Test> {
        let mut seen = vec![false; self.0.transitions.len()];
        let mut pending = VecDeque::from([(None, Vec::new())]);
        while let Some((last, steps)) = pending.pop_front() {
            if last == Some(goal) {
                return Some(Test::new("", Values::new(), steps));
            }
            for Choice { call, .. } in (Interpreter { model: self.0, last }).choices() {
                let mut run = Interpreter { model: self.0, last };
                let step = Step::new(call.clone(), &run.step(&call).ok()?);
                if !std::mem::replace(&mut seen[run.last?], true) {
                    pending.push_back((run.last, [steps.clone(), vec![step]].concat()));
                }
            }
        }
        None
    }
}
