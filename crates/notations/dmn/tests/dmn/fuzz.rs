//! Mutated files give a result or an error, never a panic.

use std::path::Path;

use crate::*;

const PIECES: &[&str] = &[
    "-",
    "(",
    ")",
    "[",
    "]",
    "..",
    ",",
    "\"",
    "\\",
    "not(",
    "null",
    " and ",
    " in ",
    "if ",
    "**",
    "/",
    "*",
    "+",
    ".",
    "é",
    "0",
    "1e999",
    "1e-999",
    "99999999999999999999",
    "0.0000000001",
    "Weight",
    "Postage",
    "Zone",
    "&lt;",
    "&gt;=",
    "<![CDATA[<]]>",
    "max(",
    "date(\"2025-01-01\")",
    "@\"P1D\"",
    "`",
    "/*",
    "<rule/>",
    "<output/>",
];

pub fn rounds(default: u64) -> u64 {
    std::env::var("SPECWALK_FUZZ_ROUNDS")
        .map_or(default, |rounds| rounds.parse().expect("a number"))
}

fn mutate(good: &str, rng: &mut fastrand::Rng) -> String {
    let mut text = good.to_owned();
    for _ in 0..rng.usize(1..4) {
        // Most changes go where they leave the XML well formed.
        let marks = ["</text>", "<text>", "</value>", "=\""];
        let spots = text.match_indices(marks[rng.usize(..marks.len())]);
        let spots: Vec<usize> = spots
            .map(|(at, mark)| if mark.starts_with("</") { at } else { at + mark.len() })
            .collect();
        let at =
            rng.choice(spots).unwrap_or_else(|| text.floor_char_boundary(rng.usize(..text.len())));
        let end = text.ceil_char_boundary(at + if rng.u8(..5) == 0 { rng.usize(..4) } else { 0 });
        let pieces: String =
            (0..rng.usize(..3)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
        text.replace_range(at..end, &pieces);
    }
    text
}

#[test]
fn mutated_models_and_tests_never_panic() {
    let mut options = Options::default();
    options.budget.conflicts = 500;
    let (shipping, mut read) = (load(SHIPPING), 0);
    for seed in 0..rounds(400) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let xml = mutate([SHIPPING, DISCOUNT][rng.usize(..2)], rng);
        if let Ok(model) = load_with(&xml, &options) {
            read += 1;
            model.check(&[], &options).unwrap();
            model.pictures(&[], &options).unwrap();
            let report = model.generate(ALL, Vec::new(), &options).unwrap();
            let wrong = report.diagnostics.iter().find(|own| own.code == "wrong-expectation");
            assert_eq!(wrong.map(ToString::to_string), None, "seed {seed}\n{xml}");
        }
        let reader = Reader::default().with_text("t.xml", mutate(SHIPPING_TESTS, rng));
        if let Ok(tests) = shipping.read_tests(Path::new("t.xml"), &reader) {
            drop(shipping.cover(&["rows"], tests, &options));
        }
    }
    assert!(read > 10);
}
