//! Random chains of tables, judged by running the interpreter on every input, or on a sample where
//! there is no end to them. `SPECWALK_MODELS` sets how many.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../tests/dmn/xml.rs"]
mod xml;

use std::collections::BTreeSet;

use bigdecimal::RoundingMode;
use fastrand::Rng;
use specwalk_core::{Model, Options, Reader, Report, Severity, Source, Test, Verdict};
use specwalk_coverage::faults::{FAULTS, Mutants};

use crate::commands::Decisions;
use crate::criteria::{self, Goal};
use crate::expectation::shape;
use crate::faults::{Change, FaultyDecisions};
use crate::interpreter::{Run, is_masked};
use crate::model::{Definitions, Logic, Table};
use crate::syntax::Files;
use crate::value::Datum;

const ALL: &[&str] = &["rows", "boundaries", "mcdc"];
const POLICIES: &[&str] = &[
    "UNIQUE",
    "ANY",
    "FIRST",
    "PRIORITY",
    "COLLECT/SUM",
    "COLLECT/COUNT",
    "COLLECT/MIN",
    "COLLECT/MAX",
];
const FORMULAS: &[&str] = &[
    "x + y",
    "x - y",
    "x * y",
    "x / y",
    "x / 3",
    "-1.5 * x",
    "max(x, y)",
    "abs(x - 1)",
    "x ** 2",
    "2 ** x",
    "if x < y then x else 1 / 0",
    "x + x - y",
    "(d - date(\"2025-01-01\")) / duration(\"P2D\")",
];
/// For the seeds from `FIRST_WITH_FUNCTIONS` on.
const FUNCTIONS: &[&str] = &[
    "floor(x / 2)",
    "decimal(x / 2, 0)",
    "modulo(x, 3)",
    "string length(s) + x",
    "count([x, y, 1][item > 1])",
    "if starts with(s, \"a\") then x else y",
    "if ends with(upper case(s), \"B\") or odd(x) then 1 else 3",
    "d.day",
];
const FIRST_WITH_FUNCTIONS: u64 = 1_000_000;
const TYPES: &str = "<itemDefinition name='few'><typeRef>integer</typeRef><allowedValues><text>[-1..5]</text></allowedValues></itemDefinition>
<itemDefinition name='some'><typeRef>integer</typeRef><allowedValues><text>not(&lt; -1, > 5)</text></allowedValues></itemDefinition>
<itemDefinition name='word'><typeRef>string</typeRef><allowedValues><text>\"a\", \"b\", \"z\"</text></allowedValues></itemDefinition>
<itemDefinition name='day'><typeRef>date</typeRef><allowedValues><text>[date(\"2025-01-01\")..date(\"2025-01-05\")]</text></allowedValues></itemDefinition>
<inputData";

/// What sort of model a seed stands for.
#[derive(Clone, Copy)]
struct Sort {
    /// Whether it computes with its inputs. If not, nothing may stay undecided.
    computes: bool,
    /// Whether its inputs have few values, so that all can be tried.
    is_finite: bool,
    /// Whether it has functions, a cell that is a condition, and a table within a context.
    is_boxed: bool,
    rules: usize,
}

fn files(xml: &str) -> Files {
    let reader = Reader::default().without_disk().with_text("m.dmn", xml);
    Files::read("m.dmn".as_ref(), &reader).unwrap()
}

fn pick<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn cell(rng: &mut Rng, computes: bool) -> String {
    let (a, b) = (rng.i8(-1..4), rng.i8(0..5));
    let relation = pick(rng, &["<", "<=", ">", ">=", "", "!="]);
    match rng.u8(..10) {
        0..=2 => "-".to_owned(),
        3 => format!("{}{a}..{b}{}", pick(rng, &["[", "("]), pick(rng, &["]", ")"])),
        4 => format!("not({relation}{a}, {b})"),
        5 => format!("{relation}{a}.5, {b}"),
        6 if computes => format!("{relation}{}", pick(rng, &["y", "x", "y + 1"])),
        _ => format!("{relation}{a}"),
    }
}

fn table(rng: &mut Rng, column: &str, computes: bool, rules: usize) -> String {
    let rule = |_| {
        let word = pick(rng, &["-", "-", "-", "\"a\"", "not(\"a\")", "\"a\", \"b\"", "> \"a\""]);
        let output = pick(rng, &["1", "2", "3", "3", "", if computes { "y" } else { "1" }]);
        format!("{} | {} | {word} => {output}", cell(rng, computes), cell(rng, false))
    };
    let rules: Vec<String> = (0..rules).map(rule).collect();
    let (limit, default) = (pick(rng, &["", "", ": >= 0"]), pick(rng, &["", " = 2"]));
    let header =
        format!("{column} | {}{limit} | s => o: 2, 3, >= 0{default}", pick(rng, &["x", "y"]));
    xml::table(pick(rng, POLICIES), &header, &rules)
}

fn random_model(rng: &mut Rng, sort: Sort) -> String {
    let column = match (sort.computes, sort.is_boxed) {
        (true, true) => pick(rng, FUNCTIONS),
        (true, false) => pick(rng, FORMULAS),
        (false, _) => "x",
    };
    let (mut first, rules) = (table(rng, column, sort.computes, sort.rules), rng.usize(1..3));
    if sort.is_boxed {
        let result = xml::literal(pick(rng, &["min(t, 2)", "if x > 1 then t else 2", "{r: t}.r"]));
        let table =
            first.replacen("<text>-<", "<text>x != y or contains(s, \"z\")<", sort.computes.into());
        let entries = ["<variable name='t'/>".to_owned() + &table, result];
        first = format!(
            "<context><contextEntry>{}</contextEntry></context>",
            entries.join("</contextEntry><contextEntry>")
        );
    }
    let decisions = [("A", first), ("B", table(rng, "A", sort.computes, rules))];
    let inputs = match sort.is_finite {
        // The encoding does not see that these are bounded, and so takes them for inexact.
        true if decisions[0].1.len().is_multiple_of(2) => "x: some, y: some, s: word, d: day",
        true => "x: few, y: few, s: word, d: day",
        false => "x: number, y: number, s: string, d: date",
    };
    let xml = xml::model(inputs, &decisions).replacen("<inputData", TYPES, 1);
    xml::saved_for(xml::ENGINES.get(rng.usize(..5)).unwrap_or(&""), &xml)
}

/// A run for each combination of the inputs that the model reads, or for some of them.
fn runs(definitions: &Definitions, sort: Sort, rng: &mut Rng) -> Vec<Run> {
    let numbers = match sort.is_finite {
        true => "-1,0,1,2,3,4,5",
        false => "-1e9,-2,-1,-0.5,0,1e-7,0.5,1,1.5,2,2.4,2.5,3,3.9999999,4,5,2e9",
    };
    let days = "2025-01-01,2025-01-02,2025-01-03,2025-01-04,2025-01-05";
    let domains = [numbers, numbers, if sort.is_finite { "a,b,z" } else { "a,b,z," }, days];
    let mut all = vec![Vec::new()];
    for ((index, input), domain) in definitions.inputs.values().enumerate().zip(domains) {
        let is_read = definitions.decisions.iter().any(|own| own.inputs.contains(&index));
        let values = domain.split(',').take(if is_read { usize::MAX } else { 1 });
        let values = values.map(|text| Datum::parse(input.domain.kind, text).unwrap());
        let longer = |value: Datum| {
            all.iter()
                .map(move |start: &Vec<Datum>| [&start[..], std::slice::from_ref(&value)].concat())
        };
        all = values.flat_map(longer).collect();
    }
    rng.shuffle(&mut all);
    all.truncate(if sort.is_finite { usize::MAX } else { 150 });
    all.into_iter().map(|inputs| Run::new(definitions, inputs)).collect()
}

/// Moves a boundary out to the nearest of all `runs`.
fn move_to_nearest(goal: &mut Goal, definitions: &Definitions, runs: &[Run]) {
    let mut loose = goal.clone();
    let Some(edge) = loose.edge() else { return };
    (edge.reach, edge.is_sought) = (None, true);
    let step = edge.step.clone();
    let on_its_side = runs.iter().filter(|run| loose.holds(definitions, run));
    if let Some(nearest) = on_its_side.filter_map(|run| loose.distance(definitions, run)).min() {
        goal.edge().unwrap().reach =
            Some((nearest / &step).with_scale_round(0, RoundingMode::Up) * step);
    }
}

fn judge_suite(definitions: &Definitions, report: &Report, runs: &[Run], sort: Sort) {
    let (requirements, mut goals) = criteria::requirements(definitions, ALL);
    if sort.is_finite {
        goals.iter_mut().for_each(|goal| move_to_nearest(goal, definitions, runs));
    }
    let run = |test: &Test| definitions.run(&test.steps[0].call()).unwrap().0;
    let tested: Vec<Run> = report.tests.iter().map(run).collect();
    assert_eq!(requirements.len(), report.requirements.len());
    for (requirement, judged) in requirements.iter().zip(&report.requirements) {
        let is_met_by = |runs: &[Run]| {
            requirement.ways[0]
                .iter()
                .all(|&goal| runs.iter().any(|run| goals[goal].holds(definitions, run)))
        };
        let is_right = match judged.verdict.name() {
            // No sample can tell where the nearest of endless values lies.
            "covered" => is_met_by(&tested) || !sort.is_finite && judged.criterion == "boundaries",
            "infeasible" => !is_met_by(runs) && !is_met_by(&tested),
            "undecided" => sort.computes,
            _ => false,
        };
        assert!(is_right, "{} is {:?}", judged.id, judged.verdict);
    }
}

/// Each mutant is evaluated whole here, with none of the product's shortcuts.
fn judge_faults(definitions: &Definitions, report: &Report, runs: &[Run], sort: Sort) {
    let run = |test: &Test| definitions.run(&test.steps[0].call()).unwrap().0;
    let tested: Vec<Run> = report.tests.iter().map(run).collect();
    let faulty = FaultyDecisions::new(definitions, &Default::default()).unwrap();
    for (fault, mutant) in faulty.faults().iter().zip(&faulty.mutants) {
        let decision = &definitions.decisions[mutant.decision];
        let logic = mutant.change.applied(&decision.logic);
        let shows = |run: &Run| {
            let model = &run.decisions[mutant.decision];
            let applies = match mutant.change {
                Change::Order { rule, earlier } => {
                    [rule, earlier].iter().all(|at| model.matched.contains(at))
                }
                _ => true,
            };
            let mut faulty = run.clone();
            faulty.decisions[mutant.decision] = decision.typed(logic.evaluate(run), run).into();
            // An inner decision is read by the next alone.
            let seen = mutant.decision + usize::from(decision.is_inner);
            if decision.is_inner {
                faulty.decisions[seen] = definitions.decisions[seen].evaluate(&faulty).into();
            }
            let [right, wrong] = [run, &faulty].map(|own| own.decisions[seen].value().to_value());
            applies && !shape(&definitions.decisions[seen]).matches(&right, &wrong)
        };
        let judged = report.requirements.iter().find(|other| other.id == fault.requirement.id);
        let verdict = judged.map(|judged| &judged.verdict);
        let is_right = match verdict {
            Some(Verdict::Covered { test, .. }) => {
                shows(&tested[report.tests.iter().position(|other| other.name == *test).unwrap()])
            }
            None | Some(Verdict::Infeasible { .. }) => !runs.iter().chain(&tested).any(shows),
            Some(Verdict::Undecided(_)) => sort.computes,
            Some(_) => false,
        };
        assert!(is_right, "{} is {verdict:?}", fault.requirement.id);
    }
}

fn judge_findings(definitions: &Definitions, report: &Report, runs: &[Run], sort: Sort) {
    for (index, table) in definitions.tables() {
        let name = format!("`{}`", definitions.decisions[index].name);
        let found = |code: &str, about: &str| {
            let mut findings = report.diagnostics.iter();
            findings
                .find(|finding| finding.code == code && finding.message.contains(about))
                .map(|finding| finding.severity)
        };
        let evaluations = || runs.iter().map(|run| &run.decisions[index]);
        let clashes = evaluations().any(|evaluation| {
            evaluation.fault.as_ref().is_some_and(|fault| fault.contains("forbids"))
        });
        assert!(!clashes || found("overlap", &name).is_some(), "an overlap of {name}");
        let has_gap = runs.iter().any(|run| {
            let evaluation = &run.decisions[index];
            let mut columns = table.columns.iter().zip(&evaluation.columns);
            evaluation.matched.is_empty()
                && columns.all(|(column, value)| column.values.passes(value, run))
        });
        // A gap that is no error may go untold if it is undecided.
        let may_go_untold =
            sort.computes && (table.default.is_some() || !table.policy.is_single_hit());
        assert!(!has_gap || may_go_untold || found("gap", &name).is_some(), "a gap of {name}");
        for rule in 0..table.rules.len() {
            let is_claimed = |code| {
                found(code, &format!("rule {} of {name}", rule + 1))
                    .is_some_and(|severity| severity != Severity::Undecided)
            };
            let matches = evaluations().any(|evaluation| evaluation.matched.contains(&rule));
            let wins = evaluations().any(|evaluation| evaluation.winners().contains(&rule));
            assert!(!(matches && is_claimed("never-matches")), "rule {rule} of {name} matches");
            assert!(!(wins && is_claimed("never-wins")), "rule {rule} of {name} wins");
        }
    }
}

fn judge(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let rules = if seed.is_multiple_of(300) { 28 } else { rng.usize(1..4) };
    let is_boxed = seed >= FIRST_WITH_FUNCTIONS;
    let computes = (seed % 3 == 1) != is_boxed;
    let sort = Sort { computes, is_finite: seed % 4 != 3, is_boxed, rules };
    let (mut options, is_quick) = (Options::default(), sort.computes && seed.is_multiple_of(2));
    options.budget.conflicts = if is_quick {
        5
    } else if sort.computes {
        300
    } else {
        100_000
    };
    options.seed = u64::from(seed % 5 == 2);
    let xml = random_model(rng, sort);
    let _shown = OnPanic(format!("seed {seed}\n{xml}"));
    let source = files(&xml);
    let (model, (definitions, _)) = (
        Decisions::read(&source, &options).unwrap(),
        &crate::syntax::read(&source, &options).unwrap(),
    );
    let (model, runs): (&dyn Model, _) = (&model, runs(definitions, sort, rng));

    let given = runs[..rng.usize(..6)].iter().map(|run| definitions.test("given", run)).collect();
    let suite = model.generate(ALL, given, &options).unwrap();
    judge_suite(definitions, &suite, &runs, sort);
    if rules < 10 {
        let suite = model.generate(&[FAULTS], Vec::new(), &options).unwrap();
        judge_faults(definitions, &suite, &runs, sort);
    }
    // Nothing reads a list, so those policies can only be the last decision's.
    if seed.is_multiple_of(2)
        && rules < 10
        && let Some((first, last)) = xml.rsplit_once("hitPolicy='")
    {
        let policy = pick(rng, &["COLLECT", "RULE ORDER", "OUTPUT ORDER"]);
        let xml = format!("{first}hitPolicy='{policy}'>{}", last.split_once('>').unwrap().1);
        let (source, _shown) = (files(&xml), OnPanic(xml.clone()));
        let (lists, _) = &crate::syntax::read(&source, &options).unwrap();
        let model: &dyn Model = &Decisions::read(&source, &options).unwrap();
        let runs: Vec<Run> = runs.iter().map(|run| Run::new(lists, run.inputs.clone())).collect();
        let suite = model.generate(&[FAULTS], Vec::new(), &options).unwrap();
        judge_faults(lists, &suite, &runs, sort);
    }
    judge_findings(definitions, &model.check(&[], &options).unwrap(), &runs, sort);
    // A longer result has been rounded, which proofs assume not to happen.
    let [a, b] = [0, 1].map(|at| runs[0].decisions[definitions.named[at]].output(0).to_string());
    if a.len().max(b.len()) < 6 {
        let goal = Source::new("EXPR", format!("A = {a} and B = {b}"));
        let found = model.path(&goal, None, &options).unwrap();
        assert_eq!(found.summary.tally.infeasible, 0, "{}", goal.text());
    }
    assert!(options.monitor.bug().is_none(), "{:?}", options.monitor.bug());
}

/// Shows the model on which a test failed.
struct OnPanic(String);

impl Drop for OnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.0);
        }
    }
}

#[test]
fn verdicts_and_findings_agree_with_trying_the_inputs() {
    // In this one, a test meets by luck the half of an MC/DC pair that the solver left undecided.
    judge(265);
    // In this one, the solver knows nothing of `2 ** x`, and so not which value is nearest.
    judge(1414);
    // In this one, two output values overlap, so that their order is seldom seen.
    judge(36);
    // These subtract one input from another: with no end to their values, and with few.
    judge(43);
    judge(94);
    for seed in 0..specwalk_fuzz::models(30) {
        judge(seed);
        if seed % 2 == 1 {
            judge(FIRST_WITH_FUNCTIONS + seed / 2);
        }
        if seed % 100 == 99 {
            println!("{} models", seed + 1);
        }
    }
    specwalk_fuzz::assert_reached(&[
        "known symbol",
        "two values in one cell",
        "exact sum",
        "bounded sum",
        "sign of a difference",
        "bounded input",
        "product",
        "ratio of durations",
        "unknown result",
        "refuted without products",
        "one operand fixed",
        "random restart",
        "full guided query",
        "full refutation",
        "search for fewer faults",
        "rounded",
        "whole mutant",
        "rules left out",
        "boundary moved",
        "moved boundary met by a given test",
        "rule made to win",
        "goal left for another test",
        "more goals than tries",
        "packed by steering",
        "steered",
        "example of a computed column",
        "index of a large table",
        "fault hidden by another rule",
        "hidden by a rule with the same outputs",
        "test shared by two decisions",
        "fault of an inner decision",
        "unknown function",
    ]);
}

/// A large table is evaluated through its index, and the same table with none by trying each rule.
#[test]
fn the_index_agrees_with_trying_each_rule() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let rules = if seed % 8 == 0 { 140 } else { 20 };
        let sort = Sort { computes: seed % 4 == 1, is_finite: false, is_boxed: false, rules };
        // Without null outputs, sums and priorities take their short cuts.
        let xml =
            random_model(rng, sort).replace("<outputEntry><text><", "<outputEntry><text>2.5<");
        let xml = xml.replace(">> \"a\"<", ">starts with(?, \"a\")<");
        let (definitions, _) = &crate::syntax::read(&files(&xml), &Options::default()).unwrap();
        let indexed = definitions.table(0);
        let plain = Table { index: None, ..indexed.clone() };
        let logic = Logic::Table(plain.clone());
        for run in runs(definitions, sort, rng).iter().take(40) {
            let (quick, slow) = (&run.decisions[0], logic.evaluate(run));
            assert_eq!(
                (quick.value(), quick.winners()),
                (slow.value(), slow.winners()),
                "seed {seed}"
            );
            assert_eq!((&quick.matched, &quick.fault), (&slow.matched, &slow.fault), "seed {seed}");
            let [a, b] = [indexed, &plain].map(|table| {
                let mut near = BTreeSet::new();
                table.near_misses(quick, run, |rule, column| _ = near.insert((rule, column)));
                (near, table.policy.masks().then(|| is_masked(table, 5, &quick.matched, run)))
            });
            assert_eq!(a, b, "seed {seed}");
        }
    }
}
