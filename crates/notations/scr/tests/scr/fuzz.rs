//! Damaged models and traces give errors or results, never a panic.

use fastrand::Rng;
use specwalk_core::{Options, Reader};

use crate::{KILN, REGULATOR, load, try_load};

/// What is put in, with `~` between the pieces.
const PIECES: &str = "|~\n~(~)~'~_~@T(~@C(~ when ~ or ~ and ~not ~Inmode~ / ~ mod ~ * ~-~0~0.5~1e30~\
    9223372036854775807~..~{~}~,~ = ~ < ~#~[R]~é~\u{a0}~`~abs(~min(~if ~ then ~ else ~otherwise~\
    true~Temp~Sensor~term ~events ~ step ";

fn damage(text: &str, rng: &mut Rng) -> String {
    let pieces: Vec<&str> = PIECES.split('~').collect();
    let mut parts: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
        match rng.u8(..4) {
            0 => drop(parts.remove(at)),
            1 => parts[at] = parts[other],
            2 => parts.swap(at, other),
            _ => parts.insert(at, pieces[rng.usize(..pieces.len())]),
        }
    }
    parts.concat()
}

fn rounds() -> u64 {
    std::env::var("SPECWALK_FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(300)
}

#[test]
fn damaged_models() {
    let mut options = Options::default();
    (options.budget.states, options.budget.conflicts) = (100, 2000);
    let mut usable = 0;
    for seed in 0..rounds() {
        let rng = &mut Rng::with_seed(seed);
        let Ok(model) = try_load(&damage([REGULATOR, KILN][seed as usize % 2], rng)) else {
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
    assert!(usable > rounds() / 20);
}

#[test]
fn damaged_traces() {
    let (model, trace) =
        (load(REGULATOR), "test,given Sensor,_Temp,Temp,Valve\na,LOW,20,150,0\na,,,200,114\n");
    let read = (0..rounds()).filter(|&seed| {
        let reader = Reader::default().with_text("t.csv", damage(trace, &mut Rng::with_seed(seed)));
        model.read_tests("t.csv".as_ref(), &reader).is_ok()
    });
    assert!(read.count() > 0);
}
