//! A run as a test sees it: calls go in, and the log, faults and values come out.

use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Options, Outcome, Result, Severity, Value as Json,
    Values, names,
};

use crate::code::Program;
use crate::entry::Entry;
use crate::interpreter::trace::Trace;
use crate::interpreter::{Flow, Run, seconds};
use crate::model::{AttributeKind, Class, ClassId, StateId, Type};
use crate::picture;
use crate::settings::{self, FOR, HOLD, INIT};
use crate::value::{Handle, Value};

/// How many instances of a class the state lists. Any other can be asked for by name.
const MAX_LISTED: usize = 20;
/// How many parts of an array or a structure are shown, so that a report stays readable.
const MAX_PARTS: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Idle,
    /// Timers were still set when the time that the test gave had passed.
    TimeUp,
    Shutdown,
    Fault,
    Limit,
}

impl Ending {
    pub fn word(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::TimeUp => "time up",
            Self::Shutdown => "shutdown",
            Self::Fault => "fault",
            Self::Limit => "limit",
        }
    }

    /// Whether the last step did not finish.
    pub fn is_halted(self) -> bool {
        matches!(self, Self::Fault | Self::Limit)
    }

    /// Why no further step can be made.
    pub fn refusal(self) -> Option<&'static str> {
        match self {
            Self::Idle | Self::TimeUp => None,
            Self::Shutdown => Some("the model has shut down"),
            Self::Fault => Some("the run has ended in a fault"),
            Self::Limit => Some("a limit has stopped the run"),
        }
    }
}

pub struct Session<'p> {
    program: &'p Program,
    pub run: Run<'p>,
    pub ending: Ending,
    given: Values,
    labels: Vec<String>,
    /// The last step's result and log.
    last: Values,
}

impl<'p> Session<'p> {
    pub fn start(
        program: &'p Program,
        given: &Values,
        trace: Trace,
        options: &Options,
    ) -> Result<Self> {
        let given = settings::completed(given, options)?;
        let (rules, stubs) = (settings::rules(&given, options)?, program.schema.stubs(&given)?);
        let run = Run::new(program, rules, stubs, trace, options.monitor.clone());
        Ok(Self {
            program,
            run,
            ending: Ending::Idle,
            given,
            labels: program.schema.class_labels(),
            last: Values::new(),
        })
    }

    fn perform(
        &mut self,
        entry: Entry,
        arguments: Vec<Value>,
        wait: Option<Option<i64>>,
    ) -> Flow<()> {
        let schema = &self.program.schema;
        match entry {
            Entry::Init(class) => self.run.initialise(class)?,
            Entry::Routine(id) => {
                let result = self.run.enter(id, arguments)?;
                if schema[id].returns != Type::Void {
                    self.last.insert(
                        "result".into(),
                        schema.write_json(&schema[id].returns, &result, &mut { MAX_PARTS }),
                    );
                }
            }
        }
        wait.map_or(Ok(()), |duration| self.run.settle(duration))
    }

    fn summary(&self) -> Diagnostic {
        let (totals, time) = (self.run.totals, seconds(self.run.clock.now));
        let events = names::count(totals.events as usize, "event");
        let message = format!(
            "{} at {time} s of model time, after {events} ({} ignored)",
            self.ending.word(),
            totals.ignored
        );
        Diagnostic::note("run", message)
    }

    fn totals(&self) -> [(&'static str, Json); 5] {
        let (totals, now) = (self.run.totals, self.run.clock.now);
        [
            (
                "time",
                if now % 1_000_000 == 0 { (now / 1_000_000).into() } else { seconds(now).into() },
            ),
            ("events", totals.events.into()),
            ("ignored", totals.ignored.into()),
            ("LogSuccess", totals.successes.into()),
            ("LogFailure", totals.failures.into()),
        ]
    }

    fn state_of(&self, instance: Handle) -> Option<StateId> {
        let schema = &self.program.schema;
        schema[schema[instance.class()].lifecycle?]
            .states
            .first()
            .map(|_| self.run.world.state(instance))
    }

    fn class_state(&self, class: ClassId) -> Option<StateId> {
        self.run.class_states[self.program.schema[class].assigner?.0 as usize]
    }

    /// An instance's stored attributes and its state.
    fn attributes(&self, instance: Handle) -> impl Iterator<Item = (&str, Json)> {
        let schema = &self.program.schema;
        let all = schema[instance.class()].attributes.iter().enumerate();
        let stored = all.filter(|(_, attribute)| {
            matches!(attribute.kind, AttributeKind::Stored(_) | AttributeKind::Unique)
        });
        let stored = stored.map(move |(index, attribute)| {
            (
                attribute.name.as_str(),
                schema.write_json(&attribute.ty, self.run.world.attribute(instance, index), &mut {
                    MAX_PARTS
                }),
            )
        });
        let state = self
            .state_of(instance)
            .map(|state| ("current_state", schema[state].name.as_str().into()));
        stored.filter(|(_, value)| !value.is_null()).chain(state)
    }
}

impl Machine for Session<'_> {
    fn state(&self) -> Values {
        let (schema, mut state) = (&self.program.schema, self.given.clone());
        state.extend(
            self.totals()
                .into_iter()
                .filter(|(_, value)| *value != 0)
                .map(|(name, value)| (name.to_owned(), value)),
        );
        for ((class, declared), label) in schema.all::<Class>().zip(&self.labels) {
            let first = declared.assigner.and_then(|machine| schema[machine].states.first());
            if let Some(moved) = self.class_state(class).filter(|state| Some(state) != first) {
                state.insert(format!("{label}.current_state"), schema[moved].name.as_str().into());
            }
            if let count @ 1.. = self.run.world.count(class) {
                state.insert(format!("count({label})"), count.into());
            }
            for (index, instance) in self.run.world.all(class).take(MAX_LISTED).enumerate() {
                state.extend(
                    self.attributes(instance)
                        .map(|(name, value)| (format!("{label}[{index}].{name}"), value)),
                );
            }
        }
        state
    }

    fn value(&self, name: &str) -> Option<Json> {
        let total =
            || self.totals().into_iter().find(|(total, _)| *total == name).map(|(_, value)| value);
        if let Some(value) = self.last.get(name).or(self.given.get(name)).cloned().or_else(total) {
            return Some(value);
        }
        let class = |label: &str| {
            self.labels.iter().position(|known| known == label).map(|index| ClassId(index as u32))
        };
        if let Some(label) = name.strip_prefix("count(").and_then(|rest| rest.strip_suffix(')')) {
            return Some(self.run.world.count(class(label)?).into());
        }
        let Some((label, rest)) = name.split_once('[') else {
            let state = self.class_state(class(name.strip_suffix(".current_state")?)?)?;
            return Some(self.program.schema[state].name.as_str().into());
        };
        let (index, attribute) = rest.split_once("].")?;
        let instance = self.run.world.all(class(label)?).nth(index.parse().ok()?)?;
        self.attributes(instance).find(|(found, _)| *found == attribute).map(|(_, value)| value)
    }

    fn choices(&self) -> Vec<Choice> {
        let actions = self.program.schema.actions().into_iter();
        let plain =
            actions.filter(|action| action.inputs.is_empty() && !action.name.starts_with(INIT));
        let accepted = self.ending.refusal().is_none();
        plain
            .map(|action| Choice {
                exercises: vec![action.name.clone()],
                call: Call::new(action.name, Values::new()),
                accepted,
            })
            .collect()
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        let schema = &self.program.schema;
        let (entry, arguments) = schema.entry(call)?;
        let duration = call
            .inputs
            .get(FOR)
            .map(|seconds| settings::microseconds(seconds.as_f64(), FOR))
            .transpose()?;
        let wait = match (call.inputs.get(HOLD), duration) {
            (None | Some(Json::Bool(false)), _) => Some(duration),
            (Some(Json::Bool(true)), None) => None,
            _ => {
                return Err(Error::new(
                    "type",
                    format!("`{HOLD}` is true or false, and excludes `{FOR}`"),
                ));
            }
        };
        if let Some(why) = self.ending.refusal() {
            let findings = vec![Diagnostic::warning(
                "not-run",
                format!("`{}` is not run: {why}", call.action),
            )];
            return Ok(Outcome { refusal: Some(why.to_owned()), findings, ..Outcome::default() });
        }
        let (before, events) = (self.state(), self.run.totals.events);
        self.last.clear();
        let halt = self.perform(entry, arguments, wait).err();
        self.ending = match &halt {
            Some(halt) if halt.severity == Severity::Undecided => Ending::Limit,
            Some(_) => Ending::Fault,
            None if self.run.stopped => Ending::Shutdown,
            None if self.run.clock.timers() > 0 => Ending::TimeUp,
            None => Ending::Idle,
        };
        let mut findings = std::mem::take(&mut self.run.findings);
        findings.extend(halt.map(|halt| *halt));
        if self.run.totals.events > events || self.ending.refusal().is_some() {
            findings.push(self.summary());
        }
        let (mut values, after) = (self.last.clone(), self.state());
        let gone = before.keys().filter(|name| !after.contains_key(*name));
        values.extend(gone.filter_map(|name| Some((name.clone(), self.value(name)?))));
        values.extend(after.into_iter().filter(|(name, value)| before.get(name) != Some(value)));
        let span = match entry {
            Entry::Routine(id) => schema[id].span,
            Entry::Init(class) => Some(schema[class].span),
        };
        let (story, place) =
            (std::mem::take(&mut self.run.log), span.map(|span| schema.place(span)));
        Ok(Outcome {
            accepted: true,
            values,
            story,
            findings,
            place,
            elements: self.elements(),
            ..Outcome::default()
        })
    }

    fn elements(&self) -> Vec<String> {
        let classes = self.program.schema.all::<Class>().map(|(class, _)| class);
        let states = classes.flat_map(|class| {
            let instances = self.run.world.all(class).take(MAX_LISTED);
            instances.filter_map(|instance| self.state_of(instance)).chain(self.class_state(class))
        });
        states.collect::<indexmap::IndexSet<_>>().into_iter().map(picture::state_id).collect()
    }
}
