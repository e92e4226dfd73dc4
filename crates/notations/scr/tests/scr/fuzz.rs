//! Damaged models and traces give errors or results, never a panic.

use specwalk_core::{Options, Reader};
use specwalk_fuzz::{Rng, damage, rounds};

use crate::{KILN, REGULATOR, load, try_load};

const PIECES: &str = "_¦@T(¦@C(¦ when ¦Inmode¦ / ¦ mod ¦ * ¦ = ¦ < ¦[R]¦abs(¦min(¦ then ¦ else ¦\
    otherwise¦Temp¦Sensor¦term ¦events ¦ step ";

#[test]
fn damaged_models() {
    let mut options = Options::default();
    (options.budget.states, options.budget.conflicts) = (100, 2000);
    let mut usable = 0;
    for seed in 0..rounds(300) {
        let rng = &mut Rng::with_seed(seed);
        let Ok(model) = try_load(&damage([REGULATOR, KILN][seed as usize % 2], PIECES, rng)) else {
            continue;
        };
        usable += 1;
        assert!(!model.pictures(&[], &options).unwrap().is_empty());
        match rng.usize(..12) {
            0 => drop(model.check(&[], &options).unwrap()),
            n @ 1..=4 => {
                let criterion = specwalk_scr::NOTATIONS[0].criteria[n - 1].name;
                let report = model.generate(&[criterion], Vec::new(), &options).unwrap();
                assert_eq!(report.summary.tally.missed, 0, "seed {seed}");
            }
            _ => drop(model.start(&Default::default(), &options).map(|machine| machine.choices())),
        }
    }
    assert!(usable > rounds(300) / 20);
}

#[test]
fn damaged_traces() {
    let (model, trace) =
        (load(REGULATOR), "test,given Sensor,_Temp,Temp,Valve\na,LOW,20,150,0\na,,,200,114\n");
    let read = (0..rounds(300)).filter(|&seed| {
        let reader =
            Reader::default().with_text("t.csv", damage(trace, PIECES, &mut Rng::with_seed(seed)));
        model.read_tests("t.csv".as_ref(), &reader).is_ok()
    });
    assert!(read.count() > 0);
}
