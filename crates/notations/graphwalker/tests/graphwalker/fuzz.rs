//! Damaged files give a message or a report, and never a panic.

use specwalk_core::{Budget, Options, Reader, Source};
use specwalk_fuzz::{Rng, rounds};

use crate::{COURIER, KIOSK, load_with, locker, sketch};

const PIECES: &str = "*/¦&amp;¦++¦--¦==¦&&¦||¦?¦1e308¦var ¦if (x) ¦global.¦Math.max(¦x¦INIT:¦REQTAG=¦\
    SHARED:¦BLOCKED¦Start¦weight=¦v0¦e1";
const SCRIPT: &str =
    "var y = x++ % 3, s = 'a\\n'; if (x > 2 && !y) { x = Math.min(x, 4) } else y -= f ? 1 : 2";

fn damage(text: &str, rng: &mut Rng) -> String {
    specwalk_fuzz::damage(text, PIECES, rng)
}

#[test]
fn damaged_models_never_panic() {
    let options = Options { budget: Budget { states: 300, conflicts: 300 }, ..Options::default() };
    let mut loaded = 0;
    for seed in 0..rounds(600) {
        let rng = &mut Rng::with_seed(seed);
        let label = "e_Deposit [true] / global.parcels++; x = 1;\nREQTAG=a, b\nweight=0.5";
        let (mut json, mut graphml) = (KIOSK.to_owned(), COURIER.to_owned());
        match seed % 5 {
            0 => json = damage(KIOSK, rng),
            1 => graphml = damage(COURIER, rng),
            2 => graphml = COURIER.replace("e_ScanBadge", &damage(label, rng)),
            3 => json = sketch("x = 0; f = true", &[("e a a", "x < 9", &damage(SCRIPT, rng))]),
            _ => {
                json = sketch(
                    "x = 0; f = true",
                    &[("e a a", &damage("x * 2 < 9 || f == 'a'", rng), "x++")],
                )
            }
        }
        let files = [("k.json", json.as_str()), ("c.graphml", &graphml)];
        let Ok(model) = load_with(&files[..if seed % 5 < 3 { 2 } else { 1 }], &options) else {
            continue;
        };
        loaded += 1;
        if let Ok(report) = model.generate(&["all-edges", "all-requirements"], Vec::new(), &options)
        {
            assert_eq!(report.summary.tally.missed, 0, "{seed}: {json}");
            model.check(&[], &options).unwrap();
            model.pictures(&report.tests, &options).unwrap();
        }
    }
    assert!(loaded > 50);
}

#[test]
fn damaged_walks_and_goals_never_panic() {
    let (model, options) = (locker(), Options::default());
    let report = crate::generate(&*model, &["all-edges"]);
    let lines =
        String::from_utf8(model.render("graphwalker-verbose", &report, &options).unwrap()).unwrap();
    let mut measured = 0;
    for seed in 0..rounds(100) {
        let rng = &mut Rng::with_seed(seed);
        let reader = Reader::default().with_text("w.txt", damage(&lines, rng));
        let tests = model.read_tests("w.txt".as_ref(), &reader);
        measured += usize::from(
            tests.and_then(|tests| model.cover(&["all-edges"], tests, &options)).is_ok(),
        );
        let goal = Source::new("goal", damage("v_LockedOut && attempts == 2", rng));
        measured += usize::from(model.path(&goal, None, &options).is_ok());
    }
    assert!(measured > 10);
}
