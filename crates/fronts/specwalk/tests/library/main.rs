#![allow(clippy::unwrap_used)]

mod conformance;
mod mealy;
mod toy;
mod update;
