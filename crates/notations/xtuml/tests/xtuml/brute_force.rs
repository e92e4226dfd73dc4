//! Random models, against the definitions written out plainly.

use fastrand::Rng;
use serde_json::json;
use specwalk_core::Verdict;

use crate::{cover, function, load, options, simulate, suite, verdicts};

const CHAIN: &str = "class A is n: integer; end class; class B is n: integer; end class; class C is n: integer; end class;
    relationship R1 is A conditionally has many B, B conditionally 'is of' many A;
    relationship R2 is B conditionally has many C, C conditionally 'is of' many B;\n";

#[test]
fn navigation_and_anav_agree_with_a_list_of_links() {
    for seed in 0..60 {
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
            Self::Leaf(index) => format!("(param.bits / {} % 2 == 1)", 1 << index),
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

    /// Whether two of `rows` show a leaf's effect, with the others as they were or, under
    /// `unique`, equal wherever both evaluated them.
    fn shows(&self, leaf: usize, rows: &[u32], short: bool, unique: bool) -> bool {
        let run = |bits: u32| {
            let mut seen = 0;
            (self.eval(bits, short, &mut seen), seen)
        };
        // A skipped leaf may have any value.
        let decides = |bits: u32| {
            let (outcome, seen) = run(bits);
            seen >> leaf & 1 == 1
                && (0..16).any(|free| run((bits & seen | free & !seen) ^ 1 << leaf).0 != outcome)
        };
        let pair = |a: u32, b: u32| {
            let differ = (a ^ b) & run(a).1 & run(b).1;
            decides(a)
                && decides(b)
                && run(a).0 != run(b).0
                && if unique { differ == 1 << leaf } else { differ >> leaf & 1 == 1 }
        };
        rows.iter().any(|&a| rows.iter().any(|&b| pair(a, b)))
    }
}

#[test]
fn mcdc_and_the_smallest_subset_agree_with_trying_everything() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (leaves, short, unique) = (rng.usize(1..=4), rng.bool(), rng.bool());
        let logic = Logic::random(&mut rng, 0..leaves);
        let rows: Vec<u32> = (0..rng.usize(2..8)).map(|_| rng.u32(..16)).collect();
        let test = |(index, bits)| json!({"name": format!("t{index}"), "steps": [{"action": "f", "inputs": {"bits": bits}}]});
        let tests = suite(
            &json!({"tests": rows.iter().enumerate().map(test).collect::<Vec<_>>()}).to_string(),
        );
        let mut settings =
            vec![("mcdc", if unique { "unique-cause" } else { "masking" }), ("minimize", "")];
        settings.extend(short.then_some(("short-circuit", "")));
        let model = load(&function("f(bits: in integer)", &format!("if {} end if;", logic.text())))
            .unwrap();
        let report = model.cover(&["mcdc"], tests, &options(&settings)).unwrap();

        let shown = |rows: &[u32]| {
            (0..leaves).map(|leaf| logic.shows(leaf, rows, short, unique)).collect::<Vec<_>>()
        };
        let covered: Vec<bool> = report
            .requirements
            .iter()
            .map(|own| matches!(own.verdict, Verdict::Covered { .. }))
            .collect();
        assert_eq!(covered, shown(&rows), "{} on {rows:?} with {settings:?}", logic.text());
        let subset = |mask: u32| {
            (0..rows.len())
                .filter(|index| mask >> index & 1 == 1)
                .map(|index| rows[index])
                .collect::<Vec<_>>()
        };
        let fewest = (0..1 << rows.len())
            .filter(|&mask| shown(&subset(mask)) == covered)
            .map(u32::count_ones)
            .min();
        assert_eq!(Some(report.tests.len() as u32), fewest);
    }
}

/// Statements that keep the multiplicities: a pen comes and goes with its animal.
fn random_block(rng: &mut Rng, depth: u8) -> String {
    let statement = |rng: &mut Rng| {
        let (pen, set) = (["p", "q"][rng.usize(..2)], ["s", "t"][rng.usize(..2)]);
        let tests = [
            format!("empty {pen}"),
            format!("not_empty {pen}"),
            format!("cardinality {set} > 0"),
            format!("1 > cardinality {set}"),
            "::coin()".to_owned(),
        ];
        let mut test = || tests[rng.usize(..tests.len())].clone();
        let (a, b) = (test(), test());
        let test = [format!("{a} and {b}"), format!("not ({a} or {b})"), a][rng.usize(..3)].clone();
        match rng.u8(..if depth == 0 { 8 } else { 12 }) {
            0 => format!(
                "create object instance {pen} of Pen; create object instance a of Animal; relate {pen} to a across R1;"
            ),
            1 => format!("select any {pen} from instances of Pen;"),
            2 | 3 => format!("select many {set} related by {pen}->Animal[R1];"),
            4 => ["p = q;", "s = t;", "::clear();", "if ::coin() return; end if;"][rng.usize(..4)]
                .to_owned(),
            5..=7 => format!("for each x in {set} end for;"),
            8 | 9 => format!(
                "if {test} {} else {} end if;",
                random_block(rng, depth - 1),
                random_block(rng, depth - 1)
            ),
            10 => format!("for each y{depth} in {set} {} end for;", random_block(rng, depth - 1)),
            _ => format!(
                "while ({test}) and Dice::roll() {} end while;",
                random_block(rng, depth - 1)
            ),
        }
    };
    (0..rng.usize(1..6)).map(|_| format!("\n{}", statement(rng))).collect()
}

#[test]
fn no_run_that_keeps_the_multiplicities_refutes_a_proof() {
    let model = "class Pen is end class; class Animal is end class; external Dice is bridge roll() return boolean; end external;
        relationship R1 is Pen unconditionally holds many Animal, Animal unconditionally 'lives in' one Pen;"
        .to_owned()
        + &function("coin() return boolean", "return Dice::roll();")
        + &function("clear()", "select any p from instances of Pen; select any a related by p->Animal[R1];
            if not_empty p unrelate p from a across R1; delete object instance a; delete object instance p; end if;");
    let mut proofs = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let body = "select any p from instances of Pen; q = p; select many s from instances of Animal; t = s;\n".to_owned()
            + &random_block(&mut rng, 2) + &random_block(&mut rng, 2);
        let test = |_| {
            let rolls: Vec<bool> = (0..=20).map(|index| index < 20 && rng.bool()).collect();
            json!({"given": {"Dice::roll": rolls}, "steps": [{"action": "main"}, {"action": "main"}]})
        };
        let tests = suite(&json!({"tests": (0..6).map(test).collect::<Vec<_>>()}).to_string());
        let model = load(&(model.clone() + &function("main()", &body))).unwrap();
        let report = model.cover(&["iter"], tests, &options(&[])).unwrap();
        assert!(report.diagnostics.is_empty(), "{body}\n{:?}", report.diagnostics);
        proofs += report.summary.tally.infeasible;
    }
    assert!(proofs > 50, "{proofs}");
}
