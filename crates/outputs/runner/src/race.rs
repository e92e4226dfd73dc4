//! Making the calls of a race at once, from several connections, and checking the log of them.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use specwalk_core::{
    Call, Chosen, Concurrent, Diagnostic, Failure, Line, Log, Model, Options, Place, RESULT, Race,
    Result, Severity, Shape, TestResult, Values, show_value,
};

use crate::ids::{Ids, Name};
use crate::judge::{Fault, error};
use crate::logged;
use crate::system::{Answer, Connection, Request, System, Trouble};

/// How often each race is run, since the system loses it only by chance.
const ROUNDS: usize = 16;

pub(crate) struct Racer<'a> {
    pub model: &'a dyn Model,
    pub checker: &'a dyn Concurrent,
    pub system: &'a System,
    pub options: &'a Options,
    /// The first also resets the system, and makes the calls before and after the race.
    pub connections: Vec<Connection<'a>>,
    pub rng: fastrand::Rng,
}

/// How the racing calls of a round are made.
#[derive(Clone, Copy)]
enum Manner {
    /// One after another, on the first connection.
    OneClient,
    /// One after another, each on its own.
    InTurn,
    /// So many at once, of which one is held back for a while.
    AtOnce { calls: usize, late: usize, by: Duration },
}

/// A call that was made, in the model's terms, with the system's answer in its own.
struct Made<'r> {
    call: &'r Call,
    client: usize,
    times: [Instant; 2],
    answer: std::result::Result<Answer, Trouble>,
}

/// The log of one round.
struct Round<'a> {
    ids: Ids<'a>,
    began: Instant,
    /// Each with its client.
    lines: Vec<(usize, String)>,
    /// How long the first client's last call took.
    latency: Duration,
}

impl<'a> Racer<'a> {
    /// The first fault in any round. An `Err` means that no race can be run.
    pub fn run(&mut self, race: &Race) -> Result<Option<Fault>> {
        // Made in turn, the calls open each connection, and show that all reach one system.
        let latency = match self.round(race, Manner::InTurn) {
            Ok(latency) => latency,
            Err(fault)
                if fault.0 == TestResult::Failed && self.round(race, Manner::OneClient).is_ok() =>
            {
                let message = format!(
                    "the clients do not reach one system: with their calls made in turn, {}",
                    fault.1.message
                );
                let help = format!(
                    "each client is a connection or a process of its own, and only the first is reset, \
                     so the {} must not hold or start the system itself",
                    self.system.word()
                );
                return Err(Diagnostic::error("clients", message).help(help).into());
            }
            Err(fault) => return Ok(Some(fault)),
        };
        for round in (0..ROUNDS).take_while(|_| self.options.monitor.stopped().is_none()) {
            // The probes are chosen for the first two calls, so those also race alone.
            let calls = if round % 4 < 2 { race.calls.len() } else { 2 };
            // One call may read late and the other early, so that an even start would miss the race.
            let by = latency.mul_f64(if round % 2 == 0 { 0.0 } else { self.rng.f64().powi(2) });
            let manner = Manner::AtOnce { calls, late: self.rng.usize(..calls), by };
            if let Err(fault) = self.round(race, manner) {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    /// Gives about how long a call takes.
    fn round(&mut self, race: &Race, manner: Manner) -> std::result::Result<Duration, Fault> {
        let ids = self.system.ids(self.model.shapes());
        let mut round =
            Round { ids, began: Instant::now(), lines: Vec::new(), latency: Duration::ZERO };
        self.connections.iter_mut().for_each(|connection| drop(connection.take_log()));
        let start = self
            .model
            .start(&Values::new(), self.options)
            .map_err(|cause| error(cause.to_string()))?;
        let reset = Request::Reset { given: &round.ids.state(&start.state()) };
        if let ((), Err(cause)) = self.connections[0].ask(&reset, || ()) {
            return Err(self.explained(0, error(cause.to_string())));
        }

        race.setup.iter().try_for_each(|call| self.alone(&mut round, call, 0))?;
        match manner {
            Manner::OneClient => {
                race.calls.iter().try_for_each(|call| self.alone(&mut round, call, 0))?
            }
            Manner::InTurn => {
                race.calls
                    .iter()
                    .zip(0..)
                    .try_for_each(|(call, client)| self.alone(&mut round, call, client))?;
            }
            Manner::AtOnce { calls, late, by } => {
                let made = self.at_once(&mut round.ids, &race.calls[..calls], (late, by));
                self.record(&mut round, made)?;
            }
        }
        race.probes.iter().try_for_each(|call| self.alone(&mut round, call, 0))?;

        let findings = self
            .checker
            .check_log(&round, self.options)
            .map_err(|cause| error(cause.to_string()))?;
        let with = |severity| findings.iter().find(|found| found.severity == severity).cloned();
        let Some(found) = with(Severity::Error) else {
            // A round that could not be judged has not passed.
            let unjudged =
                with(Severity::Undecided).filter(|_| self.options.monitor.stopped().is_none());
            return unjudged.map_or(Ok(round.latency), |found| Err(error(found.message)));
        };
        let place = found.related.into_iter().next().map(|label| label.place);
        let failure = Failure {
            message: found.message,
            timeline: found.timeline,
            place,
            ..Failure::default()
        };
        let mut fault = self.explained(0, Box::new((TestResult::Failed, failure)));
        // One connection's requests would not repeat a race.
        fault.1.http = None;
        Err(fault)
    }

    fn alone(
        &mut self,
        round: &mut Round,
        call: &Call,
        client: usize,
    ) -> std::result::Result<(), Fault> {
        let made = make(&mut self.connections[client], client, call, &round.ids.inputs(call));
        self.record(round, vec![made])
    }

    fn at_once<'r>(
        &mut self,
        ids: &mut Ids,
        calls: &'r [Call],
        (late, by): (usize, Duration),
    ) -> Vec<Made<'r>> {
        let barrier = &Barrier::new(calls.len());
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for (client, (connection, call)) in self.connections.iter_mut().zip(calls).enumerate() {
                let inputs = ids.inputs(call);
                threads.push(scope.spawn(move || {
                    barrier.wait();
                    std::thread::sleep(if client == late { by } else { Duration::ZERO });
                    make(connection, client, call, &inputs)
                }));
            }
            let joined = threads.into_iter().map(|thread| thread.join());
            joined
                .map(|made| made.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// Writes calls that were made together into the log, in the model's terms.
    fn record(&mut self, round: &mut Round, all: Vec<Made>) -> std::result::Result<(), Fault> {
        let (shapes, is_alone) = (self.model.shapes(), all.len() == 1);
        let mut answered = Vec::new();
        // One answer may hold the id that another gives, so all new ids are taken first.
        for Made { call, client, times, answer } in all {
            let mut answer = answer.map_err(|trouble| {
                let mut fault = Fault::from(trouble);
                let beside = if is_alone { "" } else { ", made beside another call" };
                fault.1.message = format!("for `{}`{beside}, {}", call.action, fault.1.message);
                self.explained(client, fault)
            })?;
            answer
                .chosen
                .retain(|name, _| answer.accepted && shapes.chosen(&call.action, name).is_some());
            for (name, id) in &answer.chosen {
                if let (Some(Chosen::New), Shape::Id(kind)) =
                    (shapes.chosen(&call.action, name), shapes.of_input(&call.action, name))
                    && round.ids.entity(kind, &show_value(id)).is_none()
                {
                    round.ids.assign(kind, &show_value(&call.inputs[name]), id.clone());
                }
            }
            // State is looked at after the call, when another may have changed it.
            answer.observed.retain(|name, _| is_alone || name == RESULT);
            answered.push((call, client, times, answer));
        }
        for (call, client, times, mut answer) in answered {
            let (ids, action) = (&round.ids, &call.action);
            for (name, value) in &mut answer.chosen {
                *value = ids.read(shapes.of_input(action, name), value.take());
            }
            let in_names = |(name, value): (String, _)| {
                let Name::Known(name) = ids.read_name(&name) else { return None };
                let value = ids.read(shapes.of_value(action, &name), value);
                Some((name, value))
            };
            answer.observed = answer.observed.into_iter().filter_map(in_names).collect();
            let mut sent = call.clone();
            sent.inputs.retain(|name, _| shapes.chosen(action, name).is_none());
            let [start, end] = times.map(|time| (time - round.began).as_nanos() as i64);
            round.lines.push((client, logged::line(&sent, Some(&answer), start, Some(end))));
            round.latency = if client == 0 { times[1] - times[0] } else { round.latency };
        }
        Ok(())
    }

    fn explained(&mut self, client: usize, mut fault: Fault) -> Fault {
        self.connections[client].explain(&mut fault.1);
        if fault.0 == TestResult::Error {
            self.connections.iter_mut().for_each(Connection::abandon);
        }
        fault
    }
}

fn make<'r>(
    connection: &mut Connection,
    client: usize,
    call: &'r Call,
    inputs: &Values,
) -> Made<'r> {
    let start = Instant::now();
    let ((), answer) = connection.ask(&Request::Step { action: &call.action, inputs }, || ());
    Made { call, client, times: [start, Instant::now()], answer }
}

impl Log for Round<'_> {
    fn name(&self) -> &str {
        "the race"
    }

    fn place(&self, number: usize) -> Place {
        Place::file(format!("call {number} of the race"))
    }

    fn label(&self, number: usize) -> String {
        format!("client {}", self.lines[number - 1].0 + 1)
    }

    fn read(&self, each: &mut dyn FnMut(usize, Line) -> Result<()>) -> Result<Vec<Diagnostic>> {
        (1..)
            .zip(&self.lines)
            .try_for_each(|(number, (_, line))| each(number, Line::Call(line)))?;
        Ok(Vec::new())
    }
}
