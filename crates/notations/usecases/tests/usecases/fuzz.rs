//! Damaged files give an error or a model that works: never a panic.

use specwalk_fuzz::{Rng, damage, rounds};

use super::*;

const PIECES: &str = "/'¦<|¦ as ¦end;¦else¦@enduml";

fn survives(name: &str, samples: &[&str]) {
    let options = Options::default();
    let mut usable = 0;
    for seed in 0..rounds(300) {
        let text =
            damage(samples[seed as usize % samples.len()], PIECES, &mut Rng::with_seed(seed));
        let model = match load(&[(name, &text)], 1) {
            Ok(model) => model,
            Err(error) => {
                assert!(error.0.iter().all(|d| d.place.is_some()), "{error}\n{text}");
                continue;
            }
        };
        usable += 1;
        check(&*model);
        let report = (model.generate(&[C1, C2, "all-scenarios"], Vec::new(), &options))
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(report.summary.tally.undecided, 0, "{text}");
        model.pictures(&report.tests, &options).unwrap();
    }
    assert!(usable > 0);
}

#[test]
fn flows() {
    let starter = NOTATIONS[0].starter.unwrap();
    survives("m.usecases", &[billing::FLOWS, starter, flows::PAYMENTS, flows::POINTS]);
}

#[test]
fn plantuml() {
    survives("m.puml", &[billing::DIAGRAM, plantuml::SHOP, plantuml::MACROS]);
}

#[test]
fn xmi() {
    survives("m.xmi", &[xmi::UML_2, xmi::UML_1]);
}

#[test]
fn suites() {
    let model = open("b.usecases", billing::FLOWS);
    let mut measured = 0;
    for seed in 0..rounds(300) {
        let text = damage(billing::TESTS, PIECES, &mut Rng::with_seed(seed));
        if let Ok(suite) = parse_suite(&Source::new("s.json", text)) {
            measured += usize::from(model.cover(&[C1], suite.tests, &Options::default()).is_ok());
        }
    }
    assert!(measured > 0);
}
