//! Random conditions in every form, as the interpreter evaluates them and as the engines see them.
//!
//! `SPECWALK_MODELS` sets how many are tried.

use std::collections::BTreeSet;

use fastrand::Rng;
use specwalk_core::{Source, Verdict};

use super::brute_force::model_count;
use super::*;

/// Decimals, zero, a classification that may not apply, and a fault that is no number.
const TREE: &str = "A: -1.5, 0, 2\nB: 0, 0.25, 3, bad (fault)\nPay:\n cash\n card\n  C: -2, 3\n";

fn pick<'a>(rng: &mut Rng, words: &[&'a str]) -> &'a str {
    words[rng.usize(..words.len())]
}

fn number(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || rng.u8(..3) == 0 {
        return pick(rng, &["A", "B", "C", "-A", "2", "0.5"]).to_owned();
    }
    let [a, b] = [(); 2].map(|()| number(rng, depth - 1));
    format!("({a} {} {b})", pick(rng, &["+", "-", "*", "/", "%"]))
}

fn condition(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 && rng.bool() {
        let atoms = ["card", "C", "fault", "B = bad", "C != 3", "A in {0, 2}", "B = C", "Pay != C"];
        return pick(rng, &atoms).to_owned();
    }
    if depth == 0 {
        let [a, b] = [(); 2].map(|()| number(rng, 2));
        return format!("{a} + 0 {} {b}", pick(rng, &["=", "!=", "<", "<=", ">", ">="]));
    }
    let [a, b, c] = [(); 3].map(|()| condition(rng, depth - 1));
    match pick(rng, &["not", "if", "and", "or", "xor", "iff", "implies"]) {
        "not" => format!("not ({a})"),
        "if" => format!("if ({a}) then ({b}) else ({c})"),
        word => format!("({a}) {word} ({b})"),
    }
}

/// `all-combinations` asks only the interpreter. Full strength and `path` ask the engines.
#[test]
fn the_engines_allow_the_rows_that_the_interpreter_does() {
    let (models, mut with_a_choice) = (model_count(150), 0);
    let unconstrained = load("tree", TREE).unwrap();
    let every_row = all_rows(&*unconstrained).len();
    for seed in 0..models {
        let condition = condition(&mut Rng::with_seed(seed), seed as u32 % 3);
        let text = format!("{TREE}{} {condition}", ["forbid", "require"][seed as usize % 2]);
        let model = load("tree", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let allowed = BTreeSet::from_iter(all_rows(&*model));
        with_a_choice += u64::from((1..every_row).contains(&allowed.len()));

        let options = settings(&[("strength", "4"), ("combine-faults", "")]);
        let suite = model.generate(&["t-wise"], Vec::new(), &options);
        let suite = suite.unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(BTreeSet::from_iter(suite.tests.iter().map(values)), allowed, "{text}");

        if text.contains("forbid") {
            let path = unconstrained.path(&Source::new("goal", condition), None, &options);
            let path = path.unwrap_or_else(|error| panic!("{error}\n{text}"));
            let is_met = matches!(path.requirements[0].verdict, Verdict::Covered { .. });
            assert_eq!(is_met, allowed.len() < every_row, "{text}");
        }
        assert_eq!(options.monitor.bug(), None, "{text}");
    }
    assert!(with_a_choice > models / 2, "only {with_a_choice} conditions told rows apart");
}
