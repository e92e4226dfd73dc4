//! Damaged files give an error with a place, or a model that works: never a panic.

use fastrand::Rng;

use super::*;

const PIECES: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    ";",
    ",",
    ":",
    ":=",
    "=",
    "..",
    "\n",
    "-",
    "*",
    "/",
    "0",
    "9999999999",
    "é",
    "語",
    "#",
    "@",
    " not ",
    " and ",
    " or ",
    " implies ",
    " forall",
    " count",
    "\npre ",
    "\npost ",
    "\nUC ",
    "\nvar ",
    " if ",
    "\0",
];

#[test]
fn damaged_models_never_panic() {
    let mut options = Options::default();
    (options.budget.states, options.budget.conflicts, options.max_nodes) = (300, 300, Some(10));
    let (samples, mut usable) = ([LENDING, FILES, GRIPPER, NOTATIONS[0].starter.unwrap()], 0);
    for seed in 0..rounds(100) * 2 {
        let mut rng = Rng::with_seed(seed);
        let mut text = samples[seed as usize % samples.len()].to_owned();
        for _ in 0..rng.usize(1..4) {
            let [from, to] = [(); 2].map(|()| {
                let start = text.floor_char_boundary(rng.usize(..=text.len()));
                start..text.floor_char_boundary(start + [0, 1, 3, 40, 9999][rng.usize(..5)])
            });
            let piece =
                [PIECES[rng.usize(..PIECES.len())], &text[from], ""][rng.usize(..3)].to_owned();
            text.replace_range(to, &piece);
        }
        match try_load(&text) {
            Err(error) => assert!(error.0.iter().all(|d| d.place.is_some()), "{error}\n{text}"),
            Ok(model) => {
                usable += 1;
                let criteria = model.default_criteria(&options).unwrap();
                let suite = model.generate(&criteria, Vec::new(), &options).unwrap();
                model.pictures(&suite.tests, &options).unwrap();
            }
        }
    }
    assert!(usable > 0);
}
