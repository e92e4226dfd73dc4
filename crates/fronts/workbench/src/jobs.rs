//! Work that takes a while: its progress, a way to stop it, and the suite that it left.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use specwalk::{Monitor, Options, Report, Spec};

/// Each page names its jobs, and starting one stops the last that had the name.
#[derive(Default)]
pub(crate) struct Jobs {
    running: Mutex<HashMap<String, (Monitor, Progress)>>,
    suites: Mutex<Vec<(String, Arc<Suite>)>>,
}

type Progress = Arc<Mutex<Value>>;

pub(crate) struct Suite {
    pub spec: Spec,
    pub report: Report,
    pub options: Options,
}

/// How many pages' suites are kept for download.
const MAX_SUITES: usize = 4;

impl Jobs {
    pub fn start(&self, name: &str) -> Monitor {
        let progress = Arc::new(Mutex::new(Value::Null));
        let shared = Arc::clone(&progress);
        let monitor = Monitor::default().with_listener(move |p| {
            *lock(&shared) = json!({"unit": p.unit, "done": p.done, "total": p.total})
        });
        if let Some((old, _)) =
            lock(&self.running).insert(name.to_owned(), (monitor.clone(), progress))
        {
            old.cancel();
        }
        monitor
    }

    pub fn progress(&self, name: &str) -> Value {
        lock(&self.running).get(name).map_or(Value::Null, |(_, progress)| lock(progress).clone())
    }

    pub fn cancel(&self, name: &str) {
        lock(&self.running).remove(name).iter().for_each(|(monitor, _)| monitor.cancel());
    }

    pub fn keep(&self, name: &str, suite: Suite) {
        let mut suites = lock(&self.suites);
        suites.retain(|(other, _)| other != name);
        suites.insert(0, (name.to_owned(), Arc::new(suite)));
        suites.truncate(MAX_SUITES);
    }

    pub fn suite(&self, name: &str) -> Option<Arc<Suite>> {
        lock(&self.suites)
            .iter()
            .find(|(other, _)| other == name)
            .map(|(_, suite)| Arc::clone(suite))
    }
}

/// A job that panicked has left nothing half done here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
