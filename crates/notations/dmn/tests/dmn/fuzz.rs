//! Mutated files give a result or an error, never a panic.

use std::path::Path;

use specwalk_fuzz::{Rng, damage, rounds};

use crate::*;

const PIECES: &str = "not(¦ in ¦**¦1e-999¦0.0000000001¦Weight¦Postage¦Zone¦&lt;¦&gt;=¦<![CDATA[<]]>¦\
    max(¦date(\"2025-01-01\")¦@\"P1D\"¦<rule/>¦<output/>";

#[test]
fn mutated_models_and_tests_never_panic() {
    let mut options = Options::default();
    options.budget.conflicts = 500;
    let (shipping, mut read) = (load(SHIPPING), 0);
    for seed in 0..rounds(400) {
        let rng = &mut Rng::with_seed(seed);
        let xml = damage([SHIPPING, DISCOUNT][rng.usize(..2)], PIECES, rng);
        if let Ok(model) = load_with(&xml, &options) {
            read += 1;
            model.check(&[], &options).unwrap();
            model.pictures(&[], &options).unwrap();
            let report = model.generate(ALL, Vec::new(), &options).unwrap();
            let wrong = report.diagnostics.iter().find(|own| own.code == "wrong-expectation");
            assert_eq!(wrong.map(ToString::to_string), None, "seed {seed}\n{xml}");
        }
        let reader = Reader::default().with_text("t.xml", damage(SHIPPING_TESTS, PIECES, rng));
        if let Ok(tests) = shipping.read_tests(Path::new("t.xml"), &reader) {
            drop(shipping.cover(&["rows"], tests, &options));
        }
    }
    assert!(read > 10);
}

#[test]
fn damaged_feel_never_panics() {
    let formula = "if x between 1 and 2e1 or x in ([1..3), > 7) then -abs(x) ** 2 / 3 /* c */ else \
        if date(\"2025-01-01\") + @\"P1D\" < d and s != \"\\u00e9\" then max(x, .5) else null";
    let (inputs, mut read) = ("x: number, s: string, d: date", [0, 0]);
    for seed in 0..rounds(400) {
        let rng = &mut Rng::with_seed(seed);
        let rule =
            damage("not(< -1, ]2..x + 1], 7)", PIECES, rng).replace(['|', '='], "") + " => 1";
        let models = [
            model(inputs, &[("D", literal(&damage(formula, PIECES, rng)))]),
            one(inputs, "FIRST", "x => y", &[&rule]),
        ];
        for (xml, read) in models.iter().zip(&mut read) {
            if let Ok(model) = load_with(xml, &Options::default()) {
                decide(&*model, serde_json::json!({"x": seed % 30, "s": "é"}));
                *read += 1;
            }
        }
    }
    assert!(read.iter().all(|&read| read > 10), "{read:?}");
}
