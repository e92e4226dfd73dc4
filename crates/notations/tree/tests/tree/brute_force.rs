//! Random models, whose suites and verdicts are checked against every possible row.
//!
//! `SPECWALK_MODELS` sets how many each test tries.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use specwalk_core::{Reader, Report, Test, Verdict};

use super::*;

/// `None` where a parameter does not apply. A value is its own name.
pub type Row = Vec<Option<i64>>;
pub type Tuple = Vec<(usize, i64)>;
/// Gives `None` where a tree's comparison is neither true nor false.
pub type Meaning = Box<dyn Fn(&Row) -> Option<bool>>;

pub const FAULT: i64 = 9;

pub fn model_count(usual: u64) -> u64 {
    std::env::var("SPECWALK_MODELS").map_or(usual, |count| count.parse().unwrap())
}

struct Random {
    values: Vec<Vec<i64>>,
    /// A parameter may apply only under the value 0 of the one before it.
    nested: Vec<bool>,
    rules: Vec<Meaning>,
    text: String,
}

/// A condition on these parameters, in the `.tree`, PICT or ACTS notation.
pub fn condition(rng: &mut Rng, among: &Range<usize>, kind: &str, depth: u32) -> (String, Meaning) {
    let width = among.len();
    let name = |p| if kind == "pict" { format!("[p{p}]") } else { format!("p{p}") };
    let (a, k) = (rng.usize(..width), rng.i64(0..2));
    let b = (a + rng.usize(1..width)) % width;
    let (a, b) = (among.start + a, among.start + b);
    let (x, y) = (name(a), name(b));
    let words = if kind == "acts" { ["&&", "||", "!", "!="] } else { ["AND", "OR", "NOT", "<>"] };
    match if depth == 0 { rng.u8(..if kind == "pict" { 3 } else { 5 }) } else { rng.u8(5..9) } {
        0 => (format!("{x} = {k}"), Box::new(move |r| Some(r[a]? == k))),
        1 => (format!("{x} {} {k}", words[3]), Box::new(move |r| Some(r[a]? != k))),
        2 => (format!("{x} <= {y}"), Box::new(move |r| Some(r[a]? <= r[b]?))),
        3 => (format!("{x} + 2 * {y} > 2"), Box::new(move |r| Some(r[a]? + 2 * r[b]? > 2))),
        4 => {
            let whole = kind == "acts";
            let above = move |x: i64, y: i64| if whole { x / y > 1 } else { x > y };
            let meaning = move |r: &Row| Some(above(r[a]?, r[b].filter(|&y| y != 0)?));
            (format!("{x} / {y} > 1"), Box::new(meaning))
        }
        5 => {
            let (text, inner) = condition(rng, among, kind, depth - 1);
            (format!("({} ({text}))", words[2]), Box::new(move |r| inner(r).map(|holds| !holds)))
        }
        operator => {
            let [(s, f), (t, g)] = [(); 2].map(|()| condition(rng, among, kind, depth - 1));
            let decisive = operator > 6;
            let meaning = move |r: &Row| match (f(r), g(r)) {
                (x, y) if [x, y].contains(&Some(decisive)) => Some(decisive),
                (x, y) => x.and(y),
            };
            (format!("({s} {} {t})", words[usize::from(decisive)]), Box::new(meaning))
        }
    }
}

impl Random {
    fn new(rng: &mut Rng, kind: &str) -> Self {
        let width = rng.usize(2..6);
        let mut own = || (0..rng.i64(2..4)).chain((rng.u8(..4) == 0).then_some(FAULT)).collect();
        let values: Vec<Vec<i64>> = (0..width).map(|_| own()).collect();
        let nested: Vec<bool> =
            (0..width).map(|p| kind == "tree" && p > 0 && rng.u8(..3) == 0).collect();
        let mut text = if kind == "acts" { "[Parameter]\n" } else { "" }.to_owned();
        let mut depth = 0;
        for (p, own) in values.iter().enumerate() {
            let mark = if kind == "acts" { ";" } else { ", ~" };
            let list =
                own[1..].iter().map(|&v| format!("{}{v}", if v == FAULT { mark } else { ", " }));
            let list: String = list.collect();
            depth = if nested[p] { depth + 2 } else { 0 };
            let indent = " ".repeat(depth);
            text += &match kind {
                "tree" => format!("{indent}p{p}: {}\n{indent} 0\n", &list[2..]),
                _ => format!("p{p}: 0{list}\n"),
            };
        }
        if kind == "pict" && width > 3 && rng.bool() {
            text += ["{p0, p1} @ 2\n", "{p0, p1, p2} @ 2\n{p2, p3}\n"][rng.usize(..2)];
        }
        text += if kind == "acts" { "[Constraint]\n" } else { "" };
        let rule = |_| {
            let (rule, meaning) = condition(rng, &(0..width), kind, 2);
            let (before, after) = (
                if kind == "tree" { "require " } else { "" },
                if kind == "pict" { ";" } else { "" },
            );
            text += &format!("{before}{rule}{after}\n");
            meaning
        };
        let rules = (0..width % 4).map(rule).collect();
        Self { values, nested, rules, text }
    }

    /// Every row of the right shape that has at most one fault.
    fn shaped(&self) -> Vec<Row> {
        let mut rows = vec![Vec::new()];
        for (own, &nested) in self.values.iter().zip(&self.nested) {
            let grow = |row: &Row| -> Vec<Row> {
                let cells = if nested && row.last() != Some(&Some(0)) {
                    vec![None]
                } else {
                    own.iter().copied().map(Some).collect()
                };
                cells.into_iter().map(|cell| [&row[..], &[cell]].concat()).collect()
            };
            rows = rows.iter().flat_map(grow).collect();
        }
        rows.retain(|row| row.iter().filter(|&&cell| cell == Some(FAULT)).count() <= 1);
        rows
    }

    fn row(&self, test: &Test) -> Row {
        (0..self.values.len())
            .map(|p| test.steps[0].inputs.get(&format!("p{p}"))?.as_i64())
            .collect()
    }
}

/// The tuples for which the rows count.
fn tuples<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    sizes: &[usize],
    combine: bool,
) -> BTreeSet<Tuple> {
    let mut all = BTreeSet::new();
    for row in rows {
        let cells: Tuple =
            row.iter().enumerate().filter_map(|(p, cell)| Some((p, (*cell)?))).collect();
        let fault = cells.iter().find(|cell| cell.1 == FAULT);
        for bits in 1..1u32 << cells.len() {
            let tuple: Tuple =
                (0..cells.len()).filter(|n| bits >> n & 1 == 1).map(|n| cells[n]).collect();
            let counts = match fault {
                Some(fault) if !combine => tuple == [*fault],
                _ => {
                    sizes.contains(&tuple.len()) && fault.is_none_or(|fault| tuple.contains(fault))
                }
            };
            all.extend(counts.then_some(tuple));
        }
    }
    all
}

pub fn with_verdict(report: &Report, verdict: &str) -> BTreeSet<Tuple> {
    let pick = |text: &str| {
        let (parameter, value) = text[1..].split_once(" = ").unwrap();
        (parameter.parse().unwrap(), value.parse().unwrap())
    };
    let such = report.requirements.iter().filter(|r| r.verdict.name() == verdict);
    such.map(|requirement| requirement.text.split(", ").map(pick).collect()).collect()
}

#[test]
fn rows_are_valid_and_verdicts_are_true() {
    let (models, mut with_tests) = (model_count(360), 0);
    for seed in 0..models {
        let rng = &mut Rng::with_seed(seed);
        let kind = ["tree", "pict", "acts"][seed as usize % 3];
        let random = Random::new(rng, kind);
        let text = &random.text;
        let model = load(kind, text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let shaped = random.shaped();
        let mut valid = shaped.clone();
        valid.retain(|row| random.rules.iter().all(|rule| rule(row) != Some(false)));
        let is_possible = valid.iter().any(|row| !row.contains(&Some(FAULT)));
        assert_eq!(findings(&*model).contains("no test is possible"), !is_possible, "{text}");
        with_tests += u64::from(is_possible);

        let all = generate(&*model, "all-combinations");
        let listed: BTreeSet<Row> = all.tests.iter().map(|test| random.row(test)).collect();
        assert_eq!(listed, valid.iter().cloned().collect(), "{text}");
        assert_eq!(all.summary.tally.infeasible, shaped.len() - valid.len(), "{text}");

        let strength =
            if text.contains('{') { 2 } else { rng.usize(1..4).min(random.values.len()) };
        let always = random.nested.iter().filter(|nested| !**nested).count();
        let sizes: Vec<usize> = (always.min(strength)..=strength).collect();
        let counted = |rows: &[Row]| tuples(rows, &sizes, kind != "tree");
        let (asked, feasible) = (counted(&shaped), counted(&valid));
        let options = settings(&[("strength", &strength.to_string())]);
        let suite = model.generate(&["t-wise"], Vec::new(), &options).unwrap();
        let rows: Vec<Row> = suite.tests.iter().map(|test| random.row(test)).collect();
        assert!(rows.iter().all(|row| valid.contains(row)), "{text}");
        assert_eq!(counted(&rows), feasible, "{text}");
        assert_eq!(with_verdict(&suite, "covered"), feasible, "{text}");
        assert_eq!(with_verdict(&suite, "infeasible"), &asked - &feasible, "{text}");
        assert!(suite.summary.lower_bound.unwrap_or(0) <= rows.len(), "{text}");
        for requirement in &suite.requirements {
            let Verdict::Covered { test, .. } = &requirement.verdict else { continue };
            let inputs = &suite.tests.iter().find(|own| own.name == *test).unwrap().steps[0].inputs;
            let held: Vec<String> =
                inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            assert!(
                requirement.text.split(", ").all(|pick| held.iter().any(|own| own == pick)),
                "{text}"
            );
        }

        let some = rng.choose_multiple(all.tests.iter().cloned(), 3);
        let had = counted(&some.iter().map(|test| random.row(test)).collect::<Vec<_>>());
        let measured = model.cover(&["t-wise"], some.clone(), &options).unwrap();
        assert_eq!(with_verdict(&measured, "missed"), &feasible - &had, "{text}");
        let extended = model.generate(&["t-wise"], some, &options).unwrap();
        assert_eq!(with_verdict(&extended, "covered"), feasible, "{text}");

        if is_possible && seed % 5 == 0 {
            let file = tempfile::Builder::new().suffix(".xlsx").tempfile().unwrap();
            std::fs::write(&file, model.render("xlsx", &suite, &options).unwrap()).unwrap();
            let book =
                open(file.path(), &Reader::default()).unwrap_or_else(|e| panic!("{e}\n{text}"));
            assert_eq!(all_rows(&*book), all_rows(&*model), "{text}");
            let cases = book.own_tests(&options).unwrap();
            assert_eq!(
                cases.iter().map(|test| random.row(test)).collect::<Vec<_>>(),
                rows,
                "{text}"
            );
        }
    }
    assert!(with_tests > models * 2 / 3, "only {with_tests} models had tests");
}
