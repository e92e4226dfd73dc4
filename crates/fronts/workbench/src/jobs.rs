//! Generating takes a while: its progress, and the suite that it left.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use specwalk::{Monitor, Options, Report, Spec};

/// A job is known by the version that its page has given to the suite.
#[derive(Default)]
pub(crate) struct Jobs {
    running: Mutex<HashMap<String, Arc<Mutex<Value>>>>,
    /// By page, the latest first.
    suites: Mutex<Vec<(String, Arc<Suite>)>>,
}

pub(crate) struct Suite {
    pub version: String,
    pub spec: Spec,
    pub report: Report,
    pub options: Options,
}

/// How many pages' suites are kept for download.
const MAX_SUITES: usize = 4;

impl Jobs {
    /// Runs `work` with a monitor whose progress can be asked for meanwhile.
    pub fn run<T>(&self, version: &str, monitor: Monitor, work: impl FnOnce(Monitor) -> T) -> T {
        let progress = Arc::new(Mutex::new(Value::Null));
        lock(&self.running).insert(version.to_owned(), Arc::clone(&progress));
        let result = work(monitor.with_listener(move |p| {
            *lock(&progress) = json!({"unit": p.unit, "done": p.done, "total": p.total})
        }));
        lock(&self.running).remove(version);
        result
    }

    pub fn progress(&self, version: &str) -> Value {
        lock(&self.running).get(version).map_or(Value::Null, |progress| lock(progress).clone())
    }

    pub fn keep(&self, page: &str, suite: Suite) {
        let mut suites = lock(&self.suites);
        suites.retain(|(other, _)| other != page);
        suites.insert(0, (page.to_owned(), Arc::new(suite)));
        suites.truncate(MAX_SUITES);
    }

    pub fn suite(&self, version: &str) -> Option<Arc<Suite>> {
        let suites = lock(&self.suites);
        suites.iter().map(|(_, suite)| suite).find(|suite| suite.version == version).cloned()
    }
}

/// A job that panicked has left nothing half done here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
