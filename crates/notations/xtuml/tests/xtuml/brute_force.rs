//! Random models, against the definitions written out plainly.

use fastrand::Rng;
use serde_json::json;
use specwalk_core::Verdict;

use crate::{Reached, cover, function, load, options, seeds, simulate, suite, verdicts};

const CHAIN: &str = "class A is n: integer; end class; class B is n: integer; end class; class C is n: integer; end class;
    relationship R1 is A conditionally has many B, B conditionally 'is of' many A;
    relationship R2 is B conditionally has many C, C conditionally 'is of' many B;\n";

#[test]
fn navigation_and_anav_agree_with_a_list_of_links() {
    let mut reached = Reached::default();
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let name = |level: usize, index: usize| format!("{}{index}", ["a", "b", "c"][level]);
        let create = |level: usize, index: usize| {
            let own = name(level, index);
            format!(
                "create object instance {own} of {}; {own}.n = {index};\n",
                ["A", "B", "C"][level]
            )
        };
        let mut body: String = (0..9).map(|n| create(n / 3, n % 3)).collect();
        let mut links: Vec<(usize, usize, usize)> = Vec::new();
        let (mut log, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..40 {
            let link @ (level, from, to) = (rng.usize(..2), rng.usize(..3), rng.usize(..3));
            let (a, b, number) = (name(level, from), name(level + 1, to), level + 1);
            match rng.u8(..8) {
                0 => {
                    body += &format!("delete object instance {b}; {}", create(level + 1, to));
                    reached.count("a slot is used again", true);
                    links.retain(|own| {
                        (own.0, own.2) != (level, to) && (own.0, own.1) != (level + 1, to)
                    });
                }
                1..=2 => {
                    let across = |level: usize, from: &[usize]| {
                        let mut found = Vec::new();
                        for own in from.iter().flat_map(|&from| {
                            links.iter().filter(move |own| (own.0, own.1) == (level, from))
                        }) {
                            if !found.contains(&own.2) {
                                found.push(own.2);
                            }
                        }
                        found
                    };
                    let (middle, start) = (across(0, &[from]), name(0, from));
                    let mut ends = across(1, &middle);
                    let paths = middle.iter().map(|&b| across(1, &[b]).len()).sum::<usize>();
                    reached.count("two paths lead to one instance", paths > ends.len());
                    let full = !ends.is_empty();
                    let verdict = |hit| if hit { "covered" } else { "missed" };
                    expected.extend(
                        [full, middle.is_empty(), full, !middle.is_empty() && !full].map(verdict),
                    );
                    if rng.bool() {
                        body += &format!(
                            "select many cs related by {start}->B[R1]->C[R2];
                            for each c in cs LOG::LogInteger(message: c.n); end for;"
                        );
                    } else {
                        let first = across(1, &middle[..middle.len().min(1)]);
                        reached.count("the first links lead somewhere", !first.is_empty());
                        reached.count("only later links lead somewhere", first.is_empty() && full);
                        ends.truncate(1);
                        body += &format!(
                            "select any c related by {start}->B[R1]->C[R2];
                            if not_empty c LOG::LogInteger(message: c.n); end if;"
                        );
                    }
                    log.extend(ends.iter().map(usize::to_string));
                }
                _ if links.contains(&link) => {
                    body += &format!("unrelate {b} from {a} across R{number};");
                    links.retain(|own| *own != link);
                }
                _ => {
                    body += &format!("relate {a} to {b} across R{number};");
                    links.push(link);
                }
            }
        }
        let text = CHAIN.to_owned() + &function("main()", &body);
        assert_eq!(simulate(&text, &[("call", "main")]).0, log, "{body}");
        assert_eq!(
            verdicts(&cover(&text, &["anav"], &[("call", "main")]), "main"),
            expected,
            "{body}"
        );
    }
    reached.assert_all();
}

enum Logic {
    Leaf(usize),
    Not(Box<Logic>),
    Both(bool, Box<[Logic; 2]>),
}

impl Logic {
    fn random(rng: &mut Rng, leaves: std::ops::Range<usize>) -> Self {
        let logic = if leaves.len() == 1 {
            Self::Leaf(leaves.start)
        } else {
            let middle = rng.usize(leaves.start + 1..leaves.end);
            Self::Both(
                rng.bool(),
                Box::new(
                    [leaves.start..middle, middle..leaves.end].map(|own| Self::random(rng, own)),
                ),
            )
        };
        if rng.u8(..4) == 0 { Self::Not(Box::new(logic)) } else { logic }
    }

    fn text(&self) -> String {
        match self {
            Self::Leaf(index) => format!("(bits / {} % 2 == 1)", 1 << index),
            Self::Not(inner) => format!("not {}", inner.text()),
            Self::Both(or, own) => {
                format!("({} {} {})", own[0].text(), if *or { "or" } else { "and" }, own[1].text())
            }
        }
    }

    /// Marks in `seen` the leaves that are evaluated.
    fn eval(&self, bits: u32, short: bool, seen: &mut u32) -> bool {
        match self {
            Self::Leaf(index) => {
                *seen |= 1 << index;
                bits >> index & 1 == 1
            }
            Self::Not(inner) => !inner.eval(bits, short, seen),
            Self::Both(or, own) => match own[0].eval(bits, short, seen) {
                first if first == *or && short => first,
                first if *or => first | own[1].eval(bits, short, seen),
                first => first & own[1].eval(bits, short, seen),
            },
        }
    }

    /// For each leaf, whether two of `rows` show its effect, with the others as they were or,
    /// under `unique`, equal wherever both evaluated them.
    fn shown(&self, leaves: usize, rows: &[u32], short: bool, unique: bool) -> Vec<bool> {
        let run = |bits: u32| {
            let mut seen = 0;
            (bits, self.eval(bits, short, &mut seen), seen)
        };
        let runs: Vec<_> = rows.iter().map(|&bits| run(bits)).collect();
        let shows = |leaf: usize| {
            // A skipped leaf may have any value.
            let decides = |&&(bits, outcome, seen): &&(u32, bool, u32)| {
                let mut frees = 0..if short { 1 << leaves } else { 1 };
                seen >> leaf & 1 == 1
                    && frees.any(|free| run((bits & seen | free & !seen) ^ 1 << leaf).1 != outcome)
            };
            let deciding: Vec<_> = runs.iter().filter(decides).collect();
            deciding.iter().any(|a| {
                deciding.iter().any(|b| {
                    let differ = (a.0 ^ b.0) & a.2 & b.2;
                    a.1 != b.1 && if unique { differ == 1 << leaf } else { differ >> leaf & 1 == 1 }
                })
            })
        };
        (0..leaves).map(shows).collect()
    }
}

#[test]
fn mcdc_and_the_smallest_subset_agree_with_trying_everything() {
    let mut reached = Reached::default();
    for seed in seeds(120) {
        let mut rng = Rng::with_seed(seed);
        // Wide decisions have more evaluations than are paired, and than are remembered.
        let (leaves, tests, length, short) = match seed % 120 {
            0 => (14, 1, 4_200, false),
            1..=5 => (9, 3, 70, false),
            6..=30 => (rng.usize(4..=6), 7, 2, rng.bool()),
            _ => (rng.usize(1..=4), rng.usize(2..8), 1, rng.bool()),
        };
        let (logic, unique) = (Logic::random(&mut rng, 0..leaves), rng.bool());
        // Each test walks through `length` rows, from a start and with an odd stride.
        let walks: Vec<_> =
            (0..tests).map(|_| (rng.u32(..1 << leaves), rng.u32(..1 << leaves) | 1)).collect();
        let test = |(index, (bits, stride)): (usize, &(u32, u32))| json!({"name": index.to_string(), "steps": [{"action": "f", "inputs": {"bits": bits, "stride": stride}}]});
        let suite = suite(
            &json!({"tests": walks.iter().enumerate().map(test).collect::<Vec<_>>()}).to_string(),
        );
        let mut settings =
            vec![("mcdc", if unique { "unique-cause" } else { "masking" }), ("minimize", "")];
        settings.extend(short.then_some(("short-circuit", "")));
        let mut options = options(&settings);
        if seed % 3 == 0 {
            options.budget.conflicts = 0;
        }
        let body = format!(
            "n = 0; while n < {length} bits = param.bits + n * param.stride; n = n + 1; if {} end if; end while;",
            logic.text()
        );
        let model = load(&function("f(bits: in integer, stride: in integer)", &body)).unwrap();
        let report = model.cover(&["mcdc"], suite, &options).unwrap();

        let shown = |mask: u32| {
            let chosen = walks.iter().enumerate().filter(|(index, _)| mask >> index & 1 == 1);
            let rows = chosen.flat_map(|(_, &(bits, stride))| {
                (0..length).map(move |n| (bits + n * stride) % (1 << leaves))
            });
            logic.shown(leaves, &rows.collect::<Vec<_>>(), short, unique)
        };
        let (all, context) = (shown(u32::MAX), format!("seed {seed}: {body} with {settings:?}"));
        // The first requirement is the loop's.
        assert_eq!(report.requirements.len(), 1 + leaves);
        for (requirement, &is_shown) in report.requirements[1..].iter().zip(&all) {
            match requirement.verdict {
                Verdict::Undecided(_) => assert!(length > 4_096, "{context}"),
                Verdict::Covered { .. } => assert!(is_shown, "{context}"),
                _ => assert!(!is_shown, "{context}"),
            }
        }
        let kept = report.tests.iter().map(|test| 1 << test.name.parse::<u32>().unwrap()).sum();
        assert_eq!(shown(kept), all, "{context}");
        let is_proved = !report.notes.iter().any(|note| note.contains("not proved"));
        if is_proved {
            let smaller =
                (1..1 << tests).filter(|mask: &u32| mask.count_ones() < kept.count_ones());
            assert!(smaller.map(shown).all(|fewer| fewer != all), "{context}");
        }
        reached.count("a lone condition", leaves == 1);
        reached.count("skipped conditions", short && leaves > 1);
        reached.count("the solver's subset", is_proved && report.tests.len() < tests);
        reached.count("the greedy subset", !is_proved && leaves < 9);
        reached.count("too many evaluations to pair", !is_proved && leaves == 9 && seed % 3 != 0);
        reached.count("too many evaluations to remember", length > 4_096);
    }
    reached.assert_all();
}
