//! Damaged inputs get an answer or an error, never a panic.

use specwalk_core::{Reader, Severity};
use specwalk_fuzz::{Rng, rounds};
use specwalk_tree::pict::Request;

use super::*;

const PIECES: &str = ": ¦~¦@ 1¦ / ¦ % ¦(fault)¦ is ¦NOT ¦<Paper>¦X¦Applies under:¦case ¦expect ¦^";

fn damage(text: &str, rng: &mut Rng) -> String {
    specwalk_fuzz::damage(text, PIECES, rng)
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
    let pict = include_str!("../../../../../examples/printer.pict")
        .replace("\nIF", "$R: a, b\n{ Paper, Sides } @ 2\nIF [Copies] IN {1} OR IsNegative() THEN [$R] LIKE \"a*\";\nIF");
    let samples = [
        ("tree", CHECKOUT),
        ("tree", specwalk_tree::NOTATIONS[0].starter.unwrap()),
        ("pict", &pict),
        ("acts", include_str!("../../../../../examples/router.acts")),
    ];
    let checkout = load("tree", CHECKOUT).unwrap();
    for seed in 0..rounds(300) {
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

#[test]
fn the_pict_command_survives_damaged_models_and_seed_rows() {
    let model = "A: 1, 2 | two (3), ~3\nB: x, y, z\nC: <B>\nIF [A] = 1 THEN [B] <> [C];";
    let seeds = "B\tC\tA\ny\t\ttwo\nx\tx\t1\nx\t\t~3\n";
    let request = Request {
        model: "m".into(),
        seeds: Some("s".into()),
        effort: Some("0.01".into()),
        ..Request::default()
    };
    let usable = (0..rounds(300)).filter(|&seed| {
        let (rng, mut texts) = (&mut Rng::with_seed(seed), [model, seeds].map(String::from));
        texts[seed as usize % 2] = damage(&texts[seed as usize % 2], rng);
        let reader = Reader::default().with_text("m", &texts[0]).with_text("s", &texts[1]);
        specwalk_tree::pict::run(&request, true, &reader, &Options::default()).is_ok()
    });
    assert!(usable.count() as u64 > rounds(300) / 3);
}
