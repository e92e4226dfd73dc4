//! SCR tables through the interface that the commands use.

mod checking;
mod faults;
mod layouts;
mod reading;
mod suites;
mod timers;
mod traces;

use specwalk_core::{Model, Options, Reader, Report, Result, Source, Values, show_value};

const REGULATOR: &str = include_str!("../../../../../examples/regulator.scr");
const KILN: &str = include_str!("../../../../../examples/kiln.scr");

fn options(settings: &[&str]) -> Options {
    let mut options = Options::default();
    for setting in settings {
        options.settings.set(setting, "");
    }
    options
}

fn try_load(text: &str) -> Result<Box<dyn Model>> {
    let reader = Reader::default().with_text("m.scr", text);
    (specwalk_scr::NOTATIONS[0].load)(&["m.scr".into()], &reader, &Options::default())
}

#[track_caller]
fn load(text: &str) -> Box<dyn Model> {
    try_load(text).unwrap_or_else(|error| panic!("{error}"))
}

fn check(text: &str, invariants: &[&str]) -> Report {
    let invariants: Vec<Source> = invariants.iter().map(|text| Source::new("i", *text)).collect();
    load(text).check(&invariants, &Options::default()).expect("the invariants are well typed")
}

fn generate(text: &str, criterion: &str, settings: &[&str]) -> Report {
    load(text).generate(&[criterion], Vec::new(), &options(settings)).expect("the options fit")
}

/// `a = 1, b = true`.
fn show(values: &Values) -> String {
    let pairs = values.iter().map(|(name, value)| format!("{name} = {}", show_value(value)));
    pairs.collect::<Vec<_>>().join(", ")
}

/// The reverse of [`show`].
fn values(text: &str) -> Values {
    let pairs = text.split(", ").filter_map(|pair| pair.split_once(" = "));
    pairs.map(|(name, value)| (name.to_owned(), value.parse().unwrap_or(value.into()))).collect()
}
