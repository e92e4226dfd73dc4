//! The adapter protocol: one JSON object a line, each way.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use specwalk_core::{Monitor, Value, Values};

use crate::process::Process;

/// Starts its process when one is needed, and again after an error. Errors are causes, in words.
pub(crate) struct Adapter<'a> {
    command: &'a str,
    timeout: Duration,
    job: usize,
    monitor: &'a Monitor,
    process: Option<Process>,
    request: Vec<u8>,
}

/// It never holds what is expected.
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Request<'a> {
    Reset { given: &'a Values },
    Step { action: &'a str, inputs: &'a Values },
}

#[derive(Deserialize)]
struct Reply {
    ok: Option<bool>,
    accepted: Option<bool>,
    refusal: Option<Value>,
    chosen: Option<Values>,
    observed: Option<Values>,
    error: Option<Value>,
}

/// What the system made of a step.
#[derive(Default)]
pub(crate) struct Answer {
    pub accepted: bool,
    /// The refusal's name.
    pub refusal: Option<Value>,
    /// The `new` and `out` inputs.
    pub chosen: Values,
    pub observed: Values,
}

/// How much of a wrong reply is quoted.
const MAX_QUOTED: usize = 200;

impl<'a> Adapter<'a> {
    pub fn new(command: &'a str, timeout: Duration, job: usize, monitor: &'a Monitor) -> Self {
        Self { command, timeout, job, monitor, process: None, request: Vec::new() }
    }

    /// `meanwhile` runs while the adapter works.
    pub fn ask<T>(
        &mut self,
        request: &Request,
        meanwhile: impl FnOnce() -> T,
    ) -> (T, Result<Answer, String>) {
        self.request.clear();
        serde_json::to_writer(&mut self.request, request).expect("a request's maps have text keys");
        self.request.push(b'\n');
        let process = match &mut self.process {
            Some(process) => process,
            none => match Process::start(self.command, self.job) {
                Ok(process) => none.insert(process),
                Err(cause) => {
                    return (meanwhile(), Err(format!("cannot start the adapter: {cause}")));
                }
            },
        };
        let unsent = process.offer(&self.request);
        let done = meanwhile();
        (
            done,
            process
                .reply(unsent, self.timeout, self.monitor)
                .and_then(|output| read(request, &output)),
        )
    }

    pub fn take_log(&mut self) -> String {
        self.process.as_mut().map(Process::take_log).unwrap_or_default()
    }

    /// Ends the process at once. The next request starts another.
    pub fn abandon(&mut self) {
        self.process = None;
    }
}

impl Drop for Adapter<'_> {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.finish(self.monitor);
        }
    }
}

fn read(request: &Request, output: &[u8]) -> Result<Answer, String> {
    let text = String::from_utf8_lossy(output);
    let mut lines =
        text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let quote = |line: &str| format!("`{}`", line.chars().take(MAX_QUOTED).collect::<String>());
    let line = lines.next().unwrap_or_default();
    let reply: Reply = match serde_json::from_str(line) {
        Ok(reply) if line.trim_start().starts_with('{') => reply,
        Err(error) if error.is_data() && line.trim_start().starts_with('{') => {
            return Err(format!("the adapter's reply {} is not valid: {error}", quote(line)));
        }
        _ => {
            return Err(format!(
                "the adapter printed {}, which is not a JSON object (logs belong on stderr)",
                quote(line)
            ));
        }
    };
    if let Some(extra) = lines.next() {
        return Err(format!(
            "the adapter printed more than one line for one request: {}",
            quote(extra)
        ));
    }
    match (request, reply) {
        (_, Reply { error: Some(error), accepted: None, .. }) => {
            Err(format!("the adapter reports: {}", specwalk_core::show_value(&error)))
        }
        (Request::Reset { .. }, Reply { ok: Some(true), .. }) => Ok(Answer::default()),
        (Request::Reset { .. }, _) => {
            Err(format!("the reply to `reset` must be `{{\"ok\": true}}`, not {}", quote(line)))
        }
        (_, Reply { accepted: Some(accepted), refusal, chosen, observed, .. }) => {
            let [chosen, observed] = [chosen, observed].map(Option::unwrap_or_default);
            Ok(Answer { accepted, refusal, chosen, observed })
        }
        _ => Err(format!("the reply to a step needs `accepted`, and {} has none", quote(line))),
    }
}
