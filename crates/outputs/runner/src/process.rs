//! An adapter's process. Nothing that it does can block us, and its whole group ends with it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use specwalk_core::Monitor;

pub(crate) struct Process {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    /// What has been read of the next reply.
    pending: Vec<u8>,
    /// The end of what it wrote to stderr.
    log: VecDeque<u8>,
    buffer: Vec<u8>,
}

const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_LOG_BYTES: usize = 8 << 10;
/// How often a wait looks at the clock, and at whether the adapter still lives.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// How long an adapter gets to tidy up once its input has ended.
const GRACE: Duration = Duration::from_secs(2);

impl Process {
    pub fn start(command: &str, job: usize) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).env("SPECWALK_JOB", job.to_string()).process_group(0);
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdin, stderr) = (child.stdin.take(), child.stderr.take());
        let stdout = child.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
        let process = Self {
            child,
            stdin,
            stdout,
            stderr,
            pending: vec![],
            log: VecDeque::new(),
            buffer: vec![0; 1 << 16],
        };
        process.stdin.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        process.stderr.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        Ok(process)
    }

    /// Writes what the pipe takes at once, and gives back the rest.
    pub fn offer<'r>(&mut self, request: &'r [u8]) -> &'r [u8] {
        if request.is_empty() {
            return request;
        }
        match self.stdin.as_mut().map(|pipe| pipe.write(request)) {
            Some(Ok(written)) => &request[written..],
            Some(Err(error))
                if [ErrorKind::WouldBlock, ErrorKind::Interrupted].contains(&error.kind()) =>
            {
                request
            }
            // It has stopped reading. Its exit, or the clock, will tell more.
            _ => &[],
        }
    }

    /// Writes `unsent`, and waits for output that ends a line. An error is the cause, in words.
    pub fn reply(
        &mut self,
        mut unsent: &[u8],
        timeout: Duration,
        monitor: &Monitor,
    ) -> Result<Vec<u8>, String> {
        let start = Instant::now();
        loop {
            let mut pipes = Vec::with_capacity(3);
            pipes.push(PollFd::new(&self.stdout, PollFlags::IN));
            pipes.extend(self.stderr.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
            let logs = pipes.len() > 1;
            if !unsent.is_empty() {
                pipes.extend(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
            }
            // An interrupted wait is as good as one that timed out.
            let _ = poll(&mut pipes, Some(&TICK));
            let (has_output, has_log) =
                (!pipes[0].revents().is_empty(), logs && !pipes[1].revents().is_empty());
            unsent = self.offer(unsent);
            if has_log {
                self.read_log();
            }
            if has_output {
                let length = self.stdout.read(&mut self.buffer).unwrap_or(0);
                if length == 0 {
                    return Err(self.last_words());
                }
                self.pending.extend_from_slice(&self.buffer[..length]);
                if self.buffer[..length].contains(&b'\n')
                    && !self.pending.trim_ascii_start().is_empty()
                {
                    return Ok(std::mem::take(&mut self.pending));
                }
                if self.pending.len() > MAX_REPLY_BYTES {
                    return Err(format!(
                        "the adapter printed over {} MiB and no reply",
                        MAX_REPLY_BYTES >> 20
                    ));
                }
            } else if matches!(self.child.try_wait(), Ok(Some(_))) {
                return Err(self.last_words());
            }
            if monitor.stopped().is_some() {
                return Err("the run was stopped".to_owned());
            }
            if start.elapsed() > timeout {
                let seconds = timeout.as_secs_f64();
                return Err(format!(
                    "timeout: the adapter gave no reply in {seconds} s (does it end each reply with a newline, and flush?)"
                ));
            }
        }
    }

    /// What it wrote to stderr since this was last asked.
    pub fn take_log(&mut self) -> String {
        self.read_log();
        String::from_utf8_lossy(&Vec::from(std::mem::take(&mut self.log))).trim_end().to_owned()
    }

    /// Ends its input, and lets it tidy up.
    pub fn finish(mut self, monitor: &Monitor) {
        self.stdin = None;
        self.wait(GRACE, || monitor.stopped().is_some());
    }

    fn last_words(&mut self) -> String {
        match self.wait(GRACE / 4, || false) {
            Some(status) => format!("the adapter ended without a reply ({status})"),
            None => "the adapter closed its output without a reply".to_owned(),
        }
    }

    fn wait(
        &mut self,
        longest: Duration,
        stop: impl Fn() -> bool,
    ) -> Option<std::process::ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < longest && !stop() {
            self.read_log();
            if let Ok(Some(status)) = self.child.try_wait() {
                return Some(status);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        None
    }

    fn read_log(&mut self) {
        match self.stderr.as_mut().map(|pipe| pipe.read(&mut self.buffer)) {
            Some(Ok(0)) => self.stderr = None,
            Some(Ok(length)) => {
                self.log.extend(&self.buffer[..length]);
                self.log.drain(..self.log.len().saturating_sub(MAX_LOG_BYTES));
            }
            _ => {}
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if there is nothing left to end.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
