//! The model's text, with each line's verdicts and findings beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use specwalk_core::{Report, Requirement, Source};

use super::budget::{Budget, clip};

const BYTES: usize = 2_000_000;
const LONGEST_LINE: usize = 300;
/// Longer models are shown only around their marked lines.
const MAX_WHOLE_BYTES: usize = 300_000;
const AROUND: u32 = 1;
const VERDICTS: [&str; 4] = ["missed", "undecided", "covered", "infeasible"];

/// The anchor of each marked line that is shown, by file and line.
pub(super) type Anchors = HashMap<(String, u32), String>;

#[derive(Serialize)]
pub(super) struct File<'a> {
    name: &'a str,
    lines: Vec<Line<'a>>,
    /// Whether lines that have marks were left out.
    cut: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    number: u32,
    text: String,
    after_gap: bool,
    anchor: Option<String>,
    /// Each verdict with its count, the most urgent first.
    verdicts: Vec<(&'static str, usize)>,
    findings: Vec<(String, &'a str)>,
}

#[derive(Default)]
struct Marks<'a> {
    counts: [usize; 4],
    findings: Vec<(String, &'a str)>,
    is_linked: bool,
}

pub(super) fn annotate<'a>(
    sources: &'a [Source],
    report: &'a Report,
    listed: &[&'a Requirement],
) -> (Vec<File<'a>>, Anchors) {
    let mut marks = HashMap::<&str, BTreeMap<u32, Marks>>::new();
    for (requirement, place) in
        report.requirements.iter().filter_map(|r| Some((r, r.place.as_ref()?)))
    {
        let verdict = VERDICTS.iter().position(|&verdict| verdict == requirement.verdict.name());
        marks.entry(&place.file).or_default().entry(place.line).or_default().counts
            [verdict.unwrap_or(0)] += 1;
    }
    for place in listed.iter().filter_map(|requirement| requirement.place.as_ref()) {
        marks.entry(&place.file).or_default().entry(place.line).or_default().is_linked = true;
    }
    for (finding, place) in report.diagnostics.iter().filter_map(|d| Some((d, d.place.as_ref()?))) {
        let line = marks.entry(&place.file).or_default().entry(place.line).or_default();
        line.findings.extend(
            (line.findings.len() < 3).then(|| (finding.severity.to_string(), &*finding.message)),
        );
    }
    let whole = sources.iter().map(|source| source.text().len()).sum::<usize>() <= MAX_WHOLE_BYTES;
    let (mut budget, mut files, mut anchors) = (Budget(BYTES), Vec::new(), Anchors::new());
    for source in sources {
        let mut marks = marks.remove(source.name()).unwrap_or_default();
        let around =
            marks.keys().flat_map(|&line| line.saturating_sub(AROUND).max(1)..=line + AROUND);
        let last = source.text().lines().count() as u32;
        let numbers: BTreeSet<u32> =
            if whole { (1..=last).collect() } else { around.filter(|&n| n <= last).collect() };
        let mut file = File { name: source.name(), lines: Vec::new(), cut: false };
        for number in numbers {
            let text = clip(&source.text()[source.line_range(number as usize)], LONGEST_LINE);
            let Marks { counts, findings, is_linked } = marks.remove(&number).unwrap_or_default();
            let texts = findings.iter().map(|&(_, message)| message).chain([text.as_str()]);
            if !budget.allows_text(if counts == [0; 4] { 50 } else { 190 }, texts) {
                file.cut = true;
                break;
            }
            let anchor = is_linked.then(|| format!("s{}-{number}", files.len()));
            anchors
                .extend(anchor.clone().map(|anchor| ((source.name().to_owned(), number), anchor)));
            let after_gap = file.lines.last().is_some_and(|line| line.number + 1 < number);
            let verdicts =
                VERDICTS.into_iter().zip(counts).filter(|&(_, count)| count > 0).collect();
            file.lines.push(Line { number, text, after_gap, anchor, verdicts, findings });
        }
        if file.cut || !file.lines.is_empty() {
            files.push(file);
        }
    }
    (files, anchors)
}
