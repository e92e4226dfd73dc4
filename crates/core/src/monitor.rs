//! Watching long work, and stopping it.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::Limit;

/// How long each phase of finishing goes on after a stop. A job has about four.
const GRACE: Duration = Duration::from_millis(35);
/// The part of a time limit that is kept for making tests of what was found.
const RESERVE: f64 = 0.16;
const PHASES: u32 = 4;

/// How far a long piece of work has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being counted, such as `states`.
    pub unit: &'a str,
    pub done: u64,
    pub total: Option<u64>,
}

type Listener = dyn Fn(Progress) + Send + Sync;

/// The farthest that progress has been reported.
#[derive(Default)]
struct Farthest {
    done: IndexMap<String, u64>,
    share: f64,
}

impl Farthest {
    /// Work often starts a count again, or finds that it has more to do. A count is then held back
    /// until it passes the earlier one, and a total until the share of it does.
    fn forward<'a>(&mut self, progress: Progress<'a>) -> Option<Progress<'a>> {
        match self.done.get_mut(progress.unit) {
            Some(done) if *done > progress.done => return None,
            Some(done) => *done = progress.done,
            None => drop(self.done.insert(progress.unit.to_owned(), progress.done)),
        }
        let share = progress.total.map_or(0.0, |total| progress.done as f64 / total.max(1) as f64);
        self.share = self.share.max(share);
        Some(Progress { total: progress.total.filter(|_| share >= self.share), ..progress })
    }
}

/// Carries progress and bugs out of long work, and a request to stop into it.
#[derive(Clone, Default)]
pub struct Monitor {
    listener: Option<Arc<Listener>>,
    deadline: Option<(Instant, Duration)>,
    /// How long before the deadline the searching ends.
    reserve: Duration,
    cancelled: Arc<AtomicBool>,
    bug: Arc<OnceLock<String>>,
}

impl Monitor {
    /// The listener never sees a count fall, nor the share of a total that is done.
    pub fn with_listener(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let farthest = Mutex::new(Farthest::default());
        self.listener = Some(Arc::new(move |progress| {
            let mut farthest = farthest.lock().unwrap_or_else(PoisonError::into_inner);
            farthest.forward(progress).into_iter().for_each(&listener);
        }));
        self
    }

    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.deadline = Instant::now().checked_add(limit).map(|deadline| (deadline, limit));
        self
    }

    /// Stops the searching before the time is up, since a large suite takes long to finish.
    pub(crate) fn with_reserve(mut self) -> Self {
        self.reserve = self.deadline.map_or(Duration::ZERO, |(_, limit)| limit.mul_f64(RESERVE));
        self
    }

    /// For one phase of making a report of what was found.
    pub fn grace(&self) -> Grace<'_> {
        Grace { monitor: self, since: OnceLock::new() }
    }

    /// Asks the work that holds a clone of this monitor to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Records that two parts of specwalk contradict each other. No result of the work may then
    /// reach the user: whoever started it asks for the [`bug`](Self::bug), and gives that instead.
    pub fn report_bug(&self, message: impl Into<String>) {
        self.bug.get_or_init(|| message.into());
    }

    /// The first that was reported.
    pub fn bug(&self) -> Option<&str> {
        self.bug.get().map(String::as_str)
    }

    pub fn progress(&self, unit: &str, done: u64, total: Option<u64>) {
        if let Some(listener) = &self.listener {
            listener(Progress { unit, done, total });
        }
    }

    /// Why work must stop now, if it must. Long loops ask several times a second, and leave
    /// what they have not settled undecided.
    pub fn stopped(&self) -> Option<Limit> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Some(Limit::new("time", "--time-limit"));
        }
        let (_, limit) = self.deadline.filter(|(end, _)| Instant::now() + self.reserve >= *end)?;
        Some(Limit::new(format!("{} s", limit.as_secs_f64()), "--time-limit"))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Monitor").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}

/// Lets work that only reports on what was found go on for a moment after a stop.
pub struct Grace<'a> {
    monitor: &'a Monitor,
    /// When this work first saw the stop.
    since: OnceLock<Instant>,
}

impl Grace<'_> {
    /// Why the work must end now, if it must.
    pub fn ended(&self) -> Option<Limit> {
        let limit = self.monitor.stopped()?;
        let is_cancelled = self.monitor.cancelled.load(Ordering::Relaxed);
        let more = if is_cancelled { Duration::ZERO } else { self.monitor.reserve / PHASES };
        (self.since.get_or_init(Instant::now).elapsed() >= GRACE + more).then_some(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_only_moves_forward() {
        let (sender, seen) = std::sync::mpsc::channel();
        let monitor = Monitor::default().with_listener(move |p| _ = sender.send((p.done, p.total)));
        for (unit, done, total) in
            [("a", 5, 10), ("a", 2, 10), ("a", 6, 20), ("b", 1, 4), ("b", 3, 4), ("a", 7, 7)]
        {
            monitor.progress(unit, done, Some(total));
        }
        let expected = [(5, Some(10)), (6, None), (1, None), (3, Some(4)), (7, Some(7))];
        assert_eq!(Vec::from_iter(seen.try_iter()), expected);
    }
}
