//! Requirements that the user takes out of the totals, each with a written reason.
//!
//! A line that starts at the margin is a pattern for ids. The indented lines below justify it.

use std::path::Path;

use specwalk_core::{Diagnostic, Error, Options, Place, Reader, Result};
use wildmatch::WildMatch;

use crate::criteria::CRITERIA;

pub struct Exclusion {
    text: String,
    pub justification: String,
    pattern: WildMatch,
    place: Place,
    /// How many requirements it names, and how many of them it takes out.
    named: usize,
    excluded: usize,
}

pub fn read(reader: &Reader, options: &Options) -> Result<Vec<Exclusion>> {
    let (mut all, mut errors) = (Vec::<Exclusion>::new(), Vec::new());
    for path in options.settings.all("exclude") {
        let (source, first) = (reader.text(Path::new(path))?, all.len());
        for (index, line) in source.text().lines().enumerate() {
            let (text, place) = (line.trim(), source.place(source.line_range(index + 1)));
            if text.is_empty() || line.starts_with('#') {
                continue;
            }
            match (line.starts_with(char::is_whitespace), all[first..].last_mut()) {
                (true, Some(last)) => {
                    last.justification =
                        format!("{} {text}", last.justification).trim_start().to_owned()
                }
                (true, None) => errors.push(
                    Diagnostic::error("exclusion", "this justification follows no pattern")
                        .at(place),
                ),
                (false, _) => {
                    let (pattern, text) = (WildMatch::new(text), text.to_owned());
                    let (justification, named, excluded) = Default::default();
                    all.push(Exclusion { text, justification, pattern, place, named, excluded });
                }
            }
        }
    }
    for exclusion in all.iter().filter(|exclusion| exclusion.justification.is_empty()) {
        let error = Diagnostic::error("exclusion", "this exclusion has no justification");
        let help = "write the reason on an indented line below it";
        errors.push(error.at(exclusion.place.clone()).help(help));
    }
    Error::on_errors(errors).map(|_| all)
}

/// The first exclusion that names a requirement, if that is still `open`: what is covered or
/// infeasible needs no excuse.
pub fn claim(all: &mut [Exclusion], id: &str, open: bool) -> Option<usize> {
    let mut first = None;
    for (index, exclusion) in
        all.iter_mut().enumerate().filter(|(_, exclusion)| exclusion.pattern.matches(id))
    {
        exclusion.named += 1;
        if open && first.is_none() {
            exclusion.excluded += 1;
            first = Some(index);
        }
    }
    first
}

/// Warns of the exclusions that do nothing, unless they are for criteria that were not measured.
pub fn unused(all: &[Exclusion], criteria: &[&str]) -> Vec<Diagnostic> {
    let is_for_another = |exclusion: &Exclusion| {
        let criterion = exclusion.text.split(':').next().unwrap_or_default();
        CRITERIA.iter().any(|known| known.name == criterion) && !criteria.contains(&criterion)
    };
    let warning = |exclusion: &Exclusion| {
        let message = match exclusion.named {
            0 => "this names no requirement",
            _ => "what this names needs no exclusion",
        };
        Diagnostic::warning("unused-exclusion", message).at(exclusion.place.clone())
    };
    let idle = all.iter().filter(|exclusion| exclusion.excluded == 0);
    idle.filter(|exclusion| !is_for_another(exclusion)).map(warning).collect()
}
