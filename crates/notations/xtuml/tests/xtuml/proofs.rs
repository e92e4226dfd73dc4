//! Random models, whose runs must not cover what is proved infeasible.

use fastrand::Rng;
use serde_json::{Value, json};
use specwalk_core::{Report, Verdict};

use crate::{Reached, function, load, options, seeds, suite};

/// Measures with no tests, which leaves every proof in sight, and then with `tests`.
fn refute(text: &str, criteria: &[&str], tests: Vec<Value>) -> [Report; 2] {
    let model = load(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let tests = suite(&json!({"tests": tests}).to_string());
    let [proofs, runs] =
        [Vec::new(), tests].map(|tests| model.cover(criteria, tests, &options(&[])).unwrap());
    for (proof, run) in proofs.requirements.iter().zip(&runs.requirements) {
        let verdicts = (proof.verdict.name(), run.verdict.name());
        assert_ne!(
            verdicts,
            ("infeasible", "covered"),
            "{}: {}\n{text}",
            proof.text,
            proof.verdict.detail()
        );
    }
    [proofs, runs]
}

fn count_reasons(reached: &mut Reached, proofs: &Report, reasons: &[&'static str]) {
    for requirement in &proofs.requirements {
        if let Verdict::Infeasible { reason } = &requirement.verdict {
            reasons.iter().for_each(|part| reached.count(part, reason.contains(part)));
        }
    }
}

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

/// `p` and `q` are pens, and `s` and `t` sets of animals.
fn random_block(rng: &mut Rng, depth: u8, in_loop: bool) -> String {
    let statement = |rng: &mut Rng| {
        let conditions = [
            "empty PEN",
            "not_empty PEN",
            "not_empty PEN",
            "cardinality SET > 0",
            "1 > cardinality SET",
            "cardinality SET == 1",
            "::coin()",
            "::clear()",
            "1 + 1 == 2",
            "false",
        ];
        let (a, b) = (pick(rng, &conditions), pick(rng, &conditions));
        let decision = pick(rng, &[&format!("{a} and {b}"), &format!("not ({a} or {b})"), &a]);
        let kind = if depth == 0 { u8::MAX } else { rng.u8(..10) };
        let mut block = |in_loop| random_block(rng, depth - 1, in_loop);
        let text = match kind {
            0 | 1 => format!("if {decision} {} else {} end if;", block(in_loop), block(in_loop)),
            2 => format!("for each y{depth} in SET {} end for;", block(true)),
            3 => format!("while ({decision}) and Dice::roll() {} end while;", block(true)),
            _ => match rng.u8(..12) {
                // These break a multiplicity, which `mend` restores before the next call.
                0 => pick(
                    rng,
                    &[
                        "create object instance PEN of Pen;",
                        "select any a related by PEN->Animal[R1]; if not_empty a unrelate a from PEN across R1; end if;",
                        "select any a related by PEN->Animal[R1]; if not_empty a delete object instance a; end if;",
                        "::evict();",
                    ],
                ),
                1 | 2 => pick(
                    rng,
                    &[
                        "p = q;",
                        "s = t;",
                        "::clear();",
                        "::refill(set: SET);",
                        "if ::coin() return; end if;",
                        "select any PEN from instances of Pen;",
                        "if empty PEN return; end if;",
                    ],
                ),
                3 if in_loop => pick(rng, &["break;", "continue;", "if ::coin() break; end if;"]),
                3 => "select many back related by PEN->Keeper[R2]->Pen[R2];".to_owned(),
                4..=7 => "select many SET related by PEN->Animal[R1]; for each x in SET end for;"
                    .to_owned(),
                _ => "for each x in SET end for;".to_owned(),
            },
        };
        format!(
            "\n{}",
            text.replace("PEN", &pick(rng, &["p", "q"])).replace("SET", &pick(rng, &["s", "t"]))
        )
    };
    (0..rng.usize(1..6)).map(|_| statement(rng)).collect()
}

#[test]
fn no_run_refutes_a_proof_about_a_body() {
    let zoo = "class Pen is end class; class Animal is end class; class Keeper is end class;
        external Dice is bridge roll() return boolean; end external;
        relationship R1 is Pen unconditionally holds many Animal, Animal unconditionally 'lives in' one Pen;
        relationship R2 is Pen conditionally has one Keeper, Keeper conditionally cleans many Pen;"
        .to_owned()
        + &function("coin() return boolean", "return Dice::roll();")
        + &function("refill(set: out set of instance of Animal)", "select many none from instances of Animal where false; param.set = none;")
        + &function("evict()", "select any a from instances of Animal; select one p related by a->Pen[R1];
            if not_empty p unrelate p from a across R1; end if;")
        + &function("clear() return boolean", "select any p from instances of Pen; select many all related by p->Animal[R1];
            for each a in all delete object instance a; end for; delete object instance p; return Dice::roll();")
        + &function("mend()", "select many all from instances of Animal; for each a in all delete object instance a; end for;
            if Dice::roll() create object instance p of Pen; create object instance k of Keeper; relate p to k across R2; end if;
            select many pens from instances of Pen;
            for each p in pens create object instance a of Animal; relate a to p across R1; end for;");
    let mut reached = Reached::default();
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let body = "select any p from instances of Pen; q = p; select many s from instances of Animal; t = s;".to_owned()
            + &random_block(&mut rng, 2, false)
            + &random_block(&mut rng, 2, false);
        let test = |_| {
            let rolls: Vec<bool> = (0..=20).map(|index| index < 20 && rng.u8(..5) < 3).collect();
            let steps = ["mend", "main", "mend", "main"].map(|action| json!({"action": action}));
            json!({"given": {"Dice::roll": rolls}, "steps": steps})
        };
        let criteria = ["statement", "decision", "condition", "mcdc", "anav", "iter"];
        let text = zoo.clone() + &function("main()", &body);
        let [proofs, runs] = refute(&text, &criteria, (0..8).map(test).collect());
        let is_harmless = |code: &str| ["linked-instance", "empty-handle"].contains(&code);
        assert!(
            runs.diagnostics.iter().all(|found| is_harmless(&found.code)),
            "{body}\n{:?}",
            runs.diagnostics
        );
        let reasons = [
            "every Pen has",
            "has ruled that out",
            "leads back",
            "it follows",
            "` is always",
            "it is always",
            "the decision is always",
        ];
        count_reasons(&mut reached, &proofs, &reasons);
    }
    reached.assert_all();
}

#[test]
fn a_state_or_transition_is_infeasible_exactly_if_no_events_reach_it() {
    const STATES: usize = 4;
    let mut reached = Reached::default();
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let mut text = "class M is event a; event b;\n".to_owned();
        for state in 0..STATES {
            text += &format!("{} state S{state};\n", pick(&mut rng, &["@final;", "", ""]));
        }
        text += "state model is\n| | a | b |\n| --- | --- | --- |\n";
        text += &format!(
            "| non_existent | {} | cannot_happen |\n",
            pick(&mut rng, &["S0", "S1", "S3", "cannot_happen"])
        );
        for state in 0..STATES {
            let [a, b] =
                [(); 2].map(|()| pick(&mut rng, &["S0", "S1", "S2", "S3", "ignore", "ignore"]));
            text += &format!("| S{state} | {a} | {b} |\n");
        }
        text += "end state model; end class;\n";
        text += &function("new()", "create object instance m of M;");
        text += &function("born()", "generate M1 to M creator;");
        for event in 1..=2 {
            let body = format!(
                "select any m from instances of M; if not_empty m generate M{event} to m; end if;"
            );
            text += &function(&format!("send{event}()"), &body);
        }
        // Each bit of a number chooses the start, or an event.
        let test = |bits: usize| {
            let events = (1..=STATES).map(|bit| ["send1", "send2"][bits >> bit & 1]);
            let actions = [["new", "born"][bits & 1]].into_iter().chain(events);
            json!({"steps": actions.map(|action| json!({"action": action})).collect::<Value>()})
        };
        let [proofs, runs] =
            refute(&text, &["states", "transitions"], (0..2 << STATES).map(test).collect());
        assert_eq!(runs.summary.tally.missed, 0, "{text}");
        count_reasons(&mut reached, &proofs, &["no transitions lead", "is final"]);
    }
    reached.assert_all();
}
