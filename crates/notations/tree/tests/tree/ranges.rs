//! Ranges as classes. Random models have ranges so short that every test can be listed.

use std::collections::BTreeSet;

use fastrand::Rng;
use specwalk_core::{Source, Value};

use super::brute_force::model_count;
use super::language::read_csv;
use super::*;

const RENTAL: &str = include_str!("../../../../../examples/rental.tree");
const BOTH: &[&str] = &["pairwise", "boundaries"];

fn texts(report: &Report, verdict: &str) -> BTreeSet<String> {
    let such = report.requirements.iter().filter(|r| r.verdict.name() == verdict);
    such.map(|requirement| requirement.text.clone()).collect()
}

fn suite(text: &str) -> Report {
    let report = load("tree", text).unwrap().generate(BOTH, Vec::new(), &settings(&[])).unwrap();
    assert_eq!(messages(&report), "");
    report
}

#[test]
fn tests_take_the_ends_and_where_comparisons_turn() {
    let report = suite(RENTAL);
    let taken = |name: &str| -> BTreeSet<i64> {
        report.tests.iter().filter_map(|test| test.steps[0].inputs[name].as_i64()).collect()
    };
    assert_eq!(taken("Age"), [17, 18, 20, 21, 75].into());
    assert_eq!(taken("Days"), [1, 6, 7, 30].into());
    assert!(
        report.tests.iter().map(values).any(|row| row.starts_with("21 ") && row.ends_with("van"))
    );
    assert_eq!(report.summary.tally.covered, report.summary.tally.requirements);
}

#[test]
fn a_testers_own_number_falls_into_its_class() {
    let model = load("tree", RENTAL).unwrap();
    let cover = |csv: &str| model.cover(BOTH, read_csv(&*model, csv)?, &settings(&[]));
    let report = cover("Age,Days,Car,Price\n40,10,van,3.3992E+02\n").unwrap();
    assert_eq!(messages(&report), "");
    let pairs =
        ["Age = 18..75, Car = van", "Age = 18..75, Days = 7..30", "Days = 7..30, Car = van"];
    assert_eq!(texts(&report, "covered"), pairs.map(str::to_owned).into());
    assert_has(&messages(&cover("Age,Days,Car\n19,10,van").unwrap()), "`if Age < 21 then compact`");
    assert_has(&messages(&cover("Age,Days,Car\n19,,van").unwrap()), "`if Age < 21 then compact`");
    assert_has(&cover("Age\n76").unwrap_err().to_string(), "76 falls into no class of `Age`");
    assert_has(&cover("Age\n20.5").unwrap_err().to_string(), "steps of 1");

    let report = suite(&format!("{RENTAL}case usual: Age = 40, Days = 3\ncase long: 7..30, van"));
    assert!(values(&report.tests[0]).starts_with("40 3 "));
    assert_eq!([&report.tests[0].name, &report.tests[1].name], ["usual", "long"]);
}

#[test]
fn decimals_are_exact_and_halves_round_away_from_zero() {
    let report = suite("P: -0.25..0.25, 1.00..\nexpect R = round(P, 1)\nexpect Copy = P");
    let results = |test: &Test| Value::from_iter(test.steps[0].expect.values.values().cloned());
    let results: BTreeSet<String> = report.tests.iter().map(|t| results(t).to_string()).collect();
    assert_eq!(Vec::from_iter(results), ["[-0.3,-0.25]", "[0.3,0.25]", "[1,1]"]);
    let widest = suite("N: -9223372036854775808..9223372036854775807\nrequire N != 0");
    assert!(widest.tests.iter().any(|test| values(test) == "9223372036854775807"));
}

#[test]
fn a_broken_invariant_shows_a_number_inside_a_range() {
    let (model, invariant) = (load("tree", RENTAL).unwrap(), Source::new("i", "Age not in 33..33"));
    let report = model.check(&[invariant], &Options::default()).unwrap();
    assert_eq!(report.diagnostics[0].witness.as_ref().unwrap().values["Age"], 33);
}

#[test]
fn unclear_ranges_are_refused() {
    assert_has(&refusal("tree", "A: 0..18, 18..65"), "`0..18` and `18..65` overlap");
    assert_has(&refusal("tree", "A: 9..1"), "holds no number");
    assert_has(&refusal("tree", "A: 0.0..9999999999999999"), "too many digits");
    assert_has(&refusal("tree", "A: 1..9\nforbid A = 10"), "falls into no class");
}

/// Three numbers, of which the first may be the fault 12..13, and a switch.
type Row = [i64; 4];
type Holds = Box<dyn Fn(&Row) -> bool>;

const CLASSES: [&[(i64, i64)]; 4] =
    [&[(0, 4), (5, 11), (12, 13)], &[(-3, 8)], &[(1, 1), (2, 9)], &[(0, 0), (1, 1)]];
const TREE: &str = "p0: 0..4, 5..11, 12..13 (fault)\np1: -3..8\np2: 1, 2..9\np3: 0, 1\n";

fn comparison(rng: &mut Rng) -> (String, Holds) {
    let (a, k) = (rng.usize(..3), rng.i64(2..8));
    let b = (a + rng.usize(1..3)) % 3;
    match rng.u8(..6) {
        0 => (format!("p{a} < {k}"), Box::new(move |r| r[a] < k)),
        1 => (format!("p{a} = {k}"), Box::new(move |r| r[a] == k)),
        2 => (format!("p{a} + p{b} = {k}"), Box::new(move |r| r[a] + r[b] == k)),
        3 => (format!("p{a} * p{b} > {k}"), Box::new(move |r| r[a] * r[b] > k)),
        4 => (format!("p{a} % 5 = 3"), Box::new(move |r| r[a] % 5 == 3)),
        _ => {
            let holds = move |r: &Row| (r[a] as f64 / 2.0).round() as i64 == r[b];
            (format!("round(p{a} / 2) = p{b}"), Box::new(holds))
        }
    }
}

/// The texts of the tuples and the points that a row counts for.
fn met_by(row: &Row) -> Vec<String> {
    let class = |p: usize| match CLASSES[p].iter().find(|(_, high)| row[p] <= *high).unwrap() {
        (low, high) if low == high => format!("p{p} = {low}"),
        (low, high) => format!("p{p} = {low}..{high}"),
    };
    let point = |p: usize| format!("p{p} = {}", row[p]);
    if row[0] >= 12 {
        return vec![class(0), point(0)];
    }
    let pairs = (0..4).flat_map(|b| (0..b).map(move |a| format!("{}, {}", class(a), class(b))));
    pairs.chain((0..3).map(point)).collect()
}

/// Each rule is `comparison or p3 = n`, so its comparison decides where the switch is not `n`.
fn met(row: &Row, rules: &[(String, Holds, i64)]) -> Vec<String> {
    let mut met = met_by(row);
    for (line, (text, holds, switch)) in (5..).zip(rules) {
        let turns = |p: usize, step: i64| {
            let mut beside = *row;
            beside[p] += step;
            holds(&beside) != holds(row)
        };
        let counts = row[3] != *switch && (row[0] < 12 || text.contains("p0"));
        if counts && (0..3).any(|p| turns(p, -1) || turns(p, 1)) {
            met.push(format!("`{text}` at its limit (line {line})"));
        }
    }
    met
}

#[test]
fn verdicts_are_true_for_every_number() {
    let mut inside = 0;
    for seed in 0..model_count(60) {
        let rng = &mut Rng::with_seed(seed);
        let rule = |_| {
            let (text, holds) = comparison(rng);
            (text, holds, rng.i64(0..2))
        };
        let rules: Vec<(String, Holds, i64)> = (0..1 + seed % 3).map(rule).collect();
        let lines = rules.iter().map(|(text, _, n)| format!("require {text} or p3 = {n}\n"));
        let text = TREE.to_owned() + &lines.collect::<String>();
        let is_valid = |row: &Row| rules.iter().all(|(_, holds, n)| holds(row) || row[3] == *n);
        let all =
            (0..14 * 12 * 9 * 2).map(|n| [n % 14, n / 14 % 12 - 3, n / 168 % 9 + 1, n / 1512]);
        let valid: Vec<Row> = all.filter(is_valid).collect();
        let met_by_any =
            |rows: &[Row]| BTreeSet::from_iter(rows.iter().flat_map(|r| met(r, &rules)));
        let possible = met_by_any(&valid);

        let (model, options) = (load("tree", &text).unwrap(), settings(&[]));
        let has_tests = valid.iter().any(|row| row[0] < 12);
        assert_eq!(findings(&*model).contains("no test is possible"), !has_tests, "{text}");
        let report = model.generate(BOTH, Vec::new(), &options).unwrap();
        let row = |test: &Test| [0, 1, 2, 3].map(|p| test.steps[0].inputs[p].as_i64().unwrap());
        let rows: Vec<Row> = report.tests.iter().map(row).collect();
        assert!(rows.iter().all(is_valid), "{text}");
        let asked = BTreeSet::from_iter(report.requirements.iter().map(|r| r.text.clone()));
        assert_eq!(texts(&report, "covered"), &asked & &possible, "{text}");
        assert_eq!(texts(&report, "covered"), &asked & &met_by_any(&rows), "{text}");
        assert_eq!(texts(&report, "infeasible"), &asked - &possible, "{text}");
        assert!(report.summary.lower_bound.unwrap_or(0) <= rows.len(), "{text}");
        inside += rows.iter().filter(|row| !asked.contains(&format!("p1 = {}", row[1]))).count();

        let own = rng.choose_multiple(valid.iter().copied(), 4);
        let lines = own.iter().map(|[a, b, c, d]| format!("{a},{b},{c},{d}\n"));
        let Ok(tests) = read_csv(&*model, &format!("p0,p1,p2,p3\n{}", String::from_iter(lines)))
        else {
            assert!(own.is_empty(), "{text}");
            continue;
        };
        let measured = model.cover(BOTH, tests.clone(), &options).unwrap();
        assert_eq!(texts(&measured, "missed"), &(&asked & &possible) - &met_by_any(&own), "{text}");
        let extended = model.generate(BOTH, tests, &options).unwrap();
        assert_eq!(texts(&extended, "covered"), &asked & &possible, "{text}");
    }
    assert!(inside > 0, "no model needed other numbers than the points");
}

/// In so large a model, tests are sought by changing a few values of others.
#[test]
fn many_parts_have_the_boundaries_that_each_has_alone() {
    let tally = |parts: usize| {
        let part = |n| {
            format!(
                "Length {n}: 10..120, 121..300\nWidth {n}: 0 (fault), 10..120\n\
                 require Length {n} + 3 * Width {n} <= 500\n\
                 if air then Length {n} + Width {n} <= 200\n\
                 expect Fee {n} = high if Length {n} > 2 * Width {n} + 7\n\
                 expect Fee {n} = odd if Length {n} > 3 * Width {n} + 7\n"
            )
        };
        let text = format!("Way: air, road\n{}", String::from_iter((0..parts).map(part)));
        let model = load("tree", &text).unwrap();
        let tally = generate(&*model, "boundaries").summary.tally;
        [
            tally.covered,
            tally.infeasible,
            tally.undecided,
            findings(&*model).matches("never").count(),
        ]
    };
    let one = tally(1);
    assert!(one[0] > 0 && one[1] > 0 && one[2] == 0 && one[3] == 1, "{one:?}");
    assert_eq!(tally(12), one.map(|count| 12 * count));
}
