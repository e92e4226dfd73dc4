//! Damaged inputs get an answer or an error, never a panic. `SPECWALK_FUZZ_ROUNDS` runs more.

use fastrand::Rng;
use specwalk_core::{Reader, Severity};

use super::*;

const PIECES: &[&str] = &[
    "\n",
    "\n  ",
    " ",
    "\t",
    ":",
    ": ",
    ",",
    ";",
    "|",
    "~",
    "\"",
    "“",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    "=",
    "#",
    "@ 1",
    "$",
    "\\",
    "-",
    ".",
    "0",
    "1.5",
    "99999999999999999999",
    " / ",
    " % ",
    " not ",
    " and ",
    " if ",
    "é",
    "İ",
    "(fault)",
    " is ",
    "NOT ",
    "<Paper>",
    "X",
    "Applies under:",
    "case ",
    "expect ",
    "^",
];

fn damage(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.u8(1..4) {
        let [start, other] = [(); 2].map(|()| text.floor_char_boundary(rng.usize(..=text.len())));
        let end = text.floor_char_boundary(start + rng.usize(..8));
        let copy = text[other..text.floor_char_boundary(other + rng.usize(..40))].to_owned();
        match rng.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => text.insert_str(start, &copy),
            2 => text.replace_range(start..end, PIECES[rng.usize(..PIECES.len())]),
            _ => text.insert_str(start, PIECES[rng.usize(..PIECES.len())]),
        }
    }
    text
}

/// Whatever is read must give a suite that its own replay finds complete and right.
fn exercise(model: Result<Box<dyn Model>>, text: &str) {
    let (Ok(model), options) = (model, settings(&[("effort", "first")])) else { return };
    let checked = model.check(&[], &options).unwrap();
    let suite = model
        .generate(&["pairwise"], Vec::new(), &options)
        .unwrap_or_else(|e| panic!("{e}\n{text}"));
    let is_sound =
        |report: &Report| report.diagnostics.iter().all(|d| d.severity != Severity::Error);
    assert_eq!(is_sound(&suite), is_sound(&checked), "{}\n{text}", messages(&suite));
    assert_eq!(suite.summary.tally.undecided + suite.summary.tally.missed, 0, "{text}");
    model.pictures(&suite.tests, &options).unwrap();
    _ = model.render("bpelunit", &suite, &options);
}

#[test]
fn damaged_inputs_never_panic() {
    let rounds =
        std::env::var("SPECWALK_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let pict = include_str!("../../../../../examples/printer.pict")
        .replace("\nIF", "$R: a, b\n{ Paper, Sides } @ 2\nIF [Copies] IN {1} OR IsNegative() THEN [$R] LIKE \"a*\";\nIF");
    let samples = [
        ("tree", CHECKOUT),
        ("tree", specwalk_tree::NOTATIONS[0].starter.unwrap()),
        ("pict", &pict),
        ("acts", include_str!("../../../../../examples/router.acts")),
    ];
    let checkout = load("tree", CHECKOUT).unwrap();
    for seed in 0..rounds {
        let rng = &mut Rng::with_seed(seed);
        for (extension, sample) in samples {
            let text = damage(sample, rng);
            exercise(load(extension, &text), &text);
        }
        let (_, file) = project::FILES[rng.usize(..project::FILES.len())];
        let damaged = damage(file, rng);
        exercise(
            project::read(|text| if text == file { &damaged } else { text }.to_owned()),
            &damaged,
        );
        if seed % 5 == 0 {
            let grid = damage(workbook::CLEAN, rng);
            exercise(workbook::read(&grid), &grid);
        }
        let csv = damage(include_str!("../../../../../examples/checkout.tests.csv"), rng);
        if let Ok(tests) =
            checkout.read_tests(Path::new("t.csv"), &Reader::default().with_text("t.csv", &csv))
        {
            checkout.cover(&["each-value"], tests, &settings(&[])).unwrap();
        }
    }
}
