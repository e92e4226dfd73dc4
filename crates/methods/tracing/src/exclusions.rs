//! Requirements that the user takes out of the totals, each with a written reason.
//!
//! A line that starts at the margin is a pattern for ids. The indented lines below justify it.

use std::path::Path;

use specwalk_core::{
    Diagnostic, Error, Options, Place, Reader, Report, Requirement, Result, Table, Tally, Verdict,
    names,
};
use wildmatch::WildMatch;

pub(crate) const TITLE: &str = "Excluded";

pub struct Exclusions(Vec<Exclusion>);

struct Exclusion {
    text: String,
    pattern: WildMatch,
    justification: String,
    place: Place,
}

impl Exclusions {
    pub fn read(reader: &Reader, options: &Options) -> Result<Self> {
        let (mut all, mut errors) = (Vec::<Exclusion>::new(), Vec::new());
        for path in options.settings.all(crate::EXCLUDE) {
            let (source, first) = (reader.text(Path::new(path))?, all.len());
            for (index, line) in source.text().lines().enumerate() {
                let (text, place) = (line.trim(), source.place(source.line_range(index + 1)));
                if text.is_empty() || line.starts_with('#') {
                    continue;
                }
                if !line.starts_with(char::is_whitespace) {
                    let (text, pattern) = (text.to_owned(), WildMatch::new(text));
                    all.push(Exclusion { text, pattern, justification: String::new(), place });
                } else if let Some(last) = all[first..].last_mut() {
                    last.justification = names::tidy(&format!("{} {text}", last.justification));
                } else {
                    let message = "this justification follows no pattern";
                    errors.push(Diagnostic::error("exclusion", message).at(place));
                }
            }
        }
        for exclusion in all.iter().filter(|exclusion| exclusion.justification.is_empty()) {
            let error = Diagnostic::error("exclusion", "this exclusion has no justification");
            let help = "write the reason on an indented line below it";
            errors.push(error.at(exclusion.place.clone()).help(help));
        }
        Error::on_errors(errors).map(|_| Self(all))
    }

    /// Why a requirement is excluded, if it is. What is covered or infeasible needs no excuse.
    pub fn reason(&self, id: &str, verdict: &Verdict) -> Option<&str> {
        match verdict {
            Verdict::Missed { .. } | Verdict::Undecided(_) => self.justification(id),
            _ => None,
        }
    }

    pub(crate) fn justification(&self, id: &str) -> Option<&str> {
        self.first_for(id).map(|index| self.0[index].justification.as_str())
    }

    fn first_for(&self, id: &str) -> Option<usize> {
        self.0.iter().position(|exclusion| exclusion.pattern.matches(id))
    }

    /// Takes the excluded requirements out of a report's list and totals.
    pub(crate) fn take_from(&self, report: &mut Report) -> Vec<Requirement> {
        let is_excluded =
            |found: &mut Requirement| self.reason(&found.id, &found.verdict).is_some();
        let excluded: Vec<Requirement> = report.requirements.extract_if(.., is_excluded).collect();
        for requirement in &excluded {
            let one = Tally::of(&requirement.verdict, 1);
            let criterion = report.criteria.get_mut(&requirement.criterion);
            for tally in criterion.into_iter().chain([&mut report.summary.tally]) {
                tally.requirements -= 1;
                tally.missed -= one.missed;
                tally.undecided -= one.undecided;
            }
        }
        excluded
    }

    /// Lists what was excluded, with the ids that are `excused` from being in the model, and warns
    /// of each exclusion that did nothing.
    pub(crate) fn tell(&self, report: &mut Report, excluded: &[Requirement], excused: &[String]) {
        let (mut is_used, mut rows) = (vec![false; self.0.len()], Vec::new());
        for id in excluded.iter().map(|requirement| &requirement.id).chain(excused) {
            let Some(index) = self.first_for(id) else { continue };
            is_used[index] = true;
            rows.push(vec![id.clone(), self.0[index].justification.clone()]);
        }
        if !rows.is_empty() {
            report.tables.push(Table::new(TITLE, &["requirement", "justification"], rows));
        }
        if !excluded.is_empty() {
            let count = names::count(excluded.len(), "excluded requirement");
            report.notes.push(format!("the totals leave out {count}"));
        }
        for (exclusion, _) in self.0.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            // One file serves every command, whichever criteria and ids it takes.
            let is_in_scope = match exclusion.text.split_once(':') {
                Some((criterion, _)) => {
                    criterion.contains(['*', '?']) || report.criteria.contains_key(criterion)
                }
                None => crate::tables(report).any(|table| table.title == crate::matrix::TITLE),
            };
            let mut ids = report.requirements.iter().chain(excluded).map(|found| &found.id);
            let message = match ids.any(|id| exclusion.pattern.matches(id)) {
                true => "what this names needs no exclusion",
                false if is_in_scope => "this names no requirement",
                false => continue,
            };
            let warning = Diagnostic::warning("unused-exclusion", message);
            report.diagnostics.push(warning.at(exclusion.place.clone()));
        }
    }
}
