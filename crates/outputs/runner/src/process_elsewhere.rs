//! Without process groups and `poll`, an adapter cannot be kept in hand, so none is started.

use std::io;
use std::time::Duration;

use specwalk_core::Monitor;

pub(crate) enum Process {}

impl Process {
    pub fn start(_: &str, _: usize) -> io::Result<Self> {
        Err(io::Error::other("`run` needs Linux, macOS or WSL; `export` works everywhere"))
    }

    pub fn offer<'r>(&mut self, _: &'r [u8]) -> &'r [u8] {
        match *self {}
    }

    pub fn reply(&mut self, _: &[u8], _: Duration, _: &Monitor) -> Result<Vec<u8>, String> {
        match *self {}
    }

    pub fn take_log(&mut self) -> String {
        match *self {}
    }

    pub fn finish(self, _: &Monitor) {}
}
