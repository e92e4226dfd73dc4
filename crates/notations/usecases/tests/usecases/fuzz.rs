//! Damaged files give an error or a model that works: never a panic.

use fastrand::Rng;

use super::*;

pub fn rounds(default: u64) -> u64 {
    std::env::var("SPECWALK_FUZZ_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

const PIECES: &[&str] = &[
    "(", ")", "{", "}", ";", ",", ":", "\"", "“", "’", "\n", " ", "-", ".", "é", "語", "#", "/'",
    "<", ">", "<|", "[", "]", "\\", "!", " as ", " and ", " not ", "end;", "else", "@enduml", "$",
];

fn mutate(rng: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let mut range = |text: &str| {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            start..text.floor_char_boundary(start + [0, 1, 3, 40][rng.usize(..4)])
        };
        let (from, to) = (range(&text), range(&text));
        let mut lines: Vec<&str> = text.split('\n').collect();
        let (a, b) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        match rng.u8(..5) {
            0 => text.replace_range(to, ""),
            1 => text.replace_range(to, PIECES[rng.usize(..PIECES.len())]),
            2 => text = [&text[..to.start], &text[from], &text[to.end..]].concat(),
            _ => {
                lines.insert(a, lines[b]);
                text = lines.join("\n");
            }
        }
    }
    text
}

fn survives(name: &str, samples: &[&str]) {
    let options = Options::default();
    let mut usable = 0;
    for seed in 0..rounds(300) {
        let mut rng = Rng::with_seed(seed);
        let text = mutate(&mut rng, samples[seed as usize % samples.len()]);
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
        let text = mutate(&mut Rng::with_seed(seed), billing::TESTS);
        if let Ok(suite) = parse_suite(&Source::new("s.json", text)) {
            measured += usize::from(model.cover(&[C1], suite.tests, &Options::default()).is_ok());
        }
    }
    assert!(measured > 0);
}
