//! Random flows, judged by trying every choice of states in an interpreter of their own.
//! `SPECWALK_MODELS` sets how many.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use specwalk_core::{Call, Model, Options, Reader, Report, Test, Values, Verdict};
use specwalk_fuzz::{assert_reached, models};

use crate::criteria::{COMBINATIONS as C2, FLOWS, RELATIONSHIPS as C1};

/// A group, and one of its states.
type State = (usize, usize);

enum Condition {
    Holds(State),
    Not(Box<Condition>),
    Both(Box<[Condition; 2]>),
    Either(Box<[Condition; 2]>),
}

enum Step {
    Call { callee: usize, extends: bool, fixed: Option<State>, site: String },
    If(Condition, Vec<Step>, Vec<Step>),
    End,
}

struct Case {
    has_actor: bool,
    groups: Vec<usize>,
    flow: Vec<Step>,
    extensions: BTreeSet<usize>,
}

struct Maker<'a> {
    rng: &'a mut Rng,
    groups: &'a [Vec<usize>],
    case: usize,
    called: Vec<usize>,
    extensions: BTreeSet<usize>,
    /// One more than the most steps of a flow's top level.
    length: usize,
}

impl Maker<'_> {
    fn state(&mut self, case: usize) -> State {
        let group = self.rng.usize(..self.groups[case].len());
        (group, self.rng.usize(..self.groups[case][group]))
    }

    fn condition(&mut self) -> Condition {
        match self.rng.u8(..8) {
            0 => Condition::Not(Box::new(self.condition())),
            1 => Condition::Both(Box::new([self.condition(), self.condition()])),
            2 => Condition::Either(Box::new([self.condition(), self.condition()])),
            _ => Condition::Holds(self.state(self.case)),
        }
    }

    fn flow(&mut self, depth: usize) -> Vec<Step> {
        let length = self.rng.usize(..if depth == 0 { self.length } else { 3 });
        (0..length).filter_map(|_| self.step(depth)).collect()
    }

    fn step(&mut self, depth: usize) -> Option<Step> {
        if self.rng.usize(..4) > depth {
            return Some(Step::If(self.condition(), self.flow(depth + 2), self.flow(depth + 2)));
        }
        if self.rng.u8(..8) == 0 {
            return Some(Step::End);
        }
        let callee = self.rng.choice(self.case + 1..self.groups.len())?;
        let extends = self.rng.u8(..3) > 0;
        self.extensions.extend(extends.then_some(callee));
        self.called.push(callee);
        let site = match self.called.iter().filter(|&&other| other == callee).count() {
            1 => format!("U{} > U{callee}", self.case),
            n => format!("U{} > U{callee} #{n}", self.case),
        };
        Some(Step::Call {
            callee,
            extends,
            fixed: self.rng.bool().then(|| self.state(callee)),
            site,
        })
    }
}

fn random_cases(rng: &mut Rng) -> Vec<Case> {
    // A few have enough extensions and conditions to need the generator's fallbacks.
    let (cases, groups, length) = if rng.u8(..20) == 0 { (9, 5, 14) } else { (7, 4, 5) };
    let groups: Vec<Vec<usize>> = (0..rng.usize(3..cases))
        .map(|_| (0..rng.usize(1..groups)).map(|_| rng.usize(1..4)).collect())
        .collect();
    let case = |case| {
        let has_actor = case == 0 || rng.u8(..5) == 0;
        let mut maker = Maker {
            rng,
            groups: &groups,
            case,
            called: vec![],
            extensions: BTreeSet::new(),
            length,
        };
        let flow = maker.flow(0);
        Case { has_actor, groups: groups[case].clone(), flow, extensions: maker.extensions }
    };
    (0..groups.len()).map(case).collect()
}

fn state_text((group, index): State) -> String {
    format!("s{group} {index}")
}

fn condition_text(condition: &Condition) -> String {
    let pair = |[a, b]: &[Condition; 2], word| {
        format!("({} {word} {})", condition_text(a), condition_text(b))
    };
    match condition {
        &Condition::Holds(state) => state_text(state),
        Condition::Not(inner) => format!("not {}", condition_text(inner)),
        Condition::Both(parts) => pair(parts, "and"),
        Condition::Either(parts) => pair(parts, "or"),
    }
}

fn flow_text(flow: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Call { callee, extends, fixed, .. } => {
            let with = fixed.map(|s| format!(" with({})", state_text(s))).unwrap_or_default();
            format!("{}(U{callee}){with};", if *extends { "extension" } else { "inclusion" })
        }
        Step::If(condition, then, otherwise) => {
            let (then, otherwise) = (flow_text(then), flow_text(otherwise));
            format!("if({}) {{{then}}} else {{{otherwise}}}", condition_text(condition))
        }
        Step::End => "end;".to_owned(),
    };
    flow.iter().map(step).collect()
}

fn text(cases: &[Case]) -> String {
    let case = |(id, case): (usize, &Case)| {
        let group = |(group, &size): (usize, &usize)| {
            let states: Vec<String> = (0..size).map(|index| state_text((group, index))).collect();
            format!("g{group}: {{{}}}", states.join(", "))
        };
        let groups: Vec<String> = case.groups.iter().enumerate().map(group).collect();
        format!(
            "use_case_name(U{id}); actors({}); initial_states({});\nactions_stream({});\n",
            if case.has_actor { "A" } else { "" },
            groups.join(", "),
            flow_text(&case.flow)
        )
    };
    cases.iter().enumerate().map(case).collect()
}

fn holds(condition: &Condition, states: &[usize]) -> bool {
    match condition {
        &Condition::Holds((group, index)) => states[group] == index,
        Condition::Not(inner) => !holds(inner, states),
        Condition::Both(parts) => parts.iter().all(|part| holds(part, states)),
        Condition::Either(parts) => parts.iter().any(|part| holds(part, states)),
    }
}

#[derive(Default)]
struct Trace<'a> {
    calls: Vec<(usize, bool, Option<State>, &'a str)>,
    turns: Vec<bool>,
    /// The conditions met, by their addresses, and whether each held.
    ways: Vec<(usize, bool)>,
}

fn follow<'a>(flow: &'a [Step], states: &[usize], trace: &mut Trace<'a>) -> bool {
    flow.iter().all(|step| match step {
        Step::Call { callee, extends, fixed, site } => {
            trace.calls.push((*callee, *extends, *fixed, site));
            true
        }
        Step::If(condition, then, otherwise) => {
            trace.turns.push(holds(condition, states));
            trace.ways.push((std::ptr::from_ref(condition).addr(), holds(condition, states)));
            follow(if holds(condition, states) { then } else { otherwise }, states, trace)
        }
        Step::End => false,
    })
}

/// The ids of the requirements that executions meet, and their paths.
#[derive(Default)]
struct Met {
    ids: BTreeSet<String>,
    paths: HashSet<(usize, Vec<bool>)>,
    ways: HashSet<(usize, bool)>,
}

impl Met {
    fn execute<'a>(&mut self, cases: &'a [Case], id: usize, states: &[usize]) -> Trace<'a> {
        let mut trace = Trace::default();
        follow(&cases[id].flow, states, &mut trace);
        self.paths.insert((id, trace.turns.clone()));
        self.ways.extend(&trace.ways);
        self.ids.extend(trace.calls.iter().map(|&(callee, extends, ..)| match extends {
            true => format!("{C1}:U{callee} extends U{id}"),
            false => format!("{C1}:U{id} includes U{callee}"),
        }));
        let all = &cases[id].extensions;
        let taken = |other: usize| trace.calls.iter().any(|call| call.0 == other && call.1);
        let names: Vec<_> = all.iter().filter(|&&e| taken(e)).map(|e| format!("U{e}")).collect();
        let names = if names.is_empty() { "no extension".to_owned() } else { names.join(" + ") };
        self.ids.extend((all.len() > 1).then(|| format!("{C2}:U{id} with {names}")));
        let side = |e: usize| format!("{} U{e}", if taken(e) { "with" } else { "without" });
        for &a in all {
            let pair = |&b: &usize| format!("pairwise:U{id} {}, {}", side(a), side(b));
            self.ids.extend(all.range(a + 1..).map(pair));
        }
        trace
    }

    fn by_any_test(cases: &[Case]) -> Self {
        let mut met = Self::default();
        let starts = (0..cases.len()).filter(|&id| cases[id].has_actor);
        met.ids.extend(starts.clone().map(|id| format!("{C1}:A starts U{id}")));
        let mut pending: Vec<(usize, Option<State>)> = starts.map(|id| (id, None)).collect();
        let mut seen = HashSet::new();
        while let Some((id, fixed)) = pending.pop() {
            let groups = &cases[id].groups;
            for mut number in 0..groups.iter().product() {
                let digit = |&size: &usize| (number % size, number /= size).0;
                let states: Vec<usize> = groups.iter().map(digit).collect();
                if fixed.is_none_or(|(group, index)| states[group] == index) {
                    let calls = met.execute(cases, id, &states).calls.into_iter();
                    pending.extend(calls.map(|call| (call.0, call.2)).filter(|&c| seen.insert(c)));
                }
            }
        }
        met
    }

    fn by_tests(cases: &[Case], tests: &[Test]) -> Self {
        let mut met = Self::default();
        for step in tests.iter().flat_map(|test| &test.steps) {
            met.ids.insert(format!("{C1}:A starts {}", step.action));
            let mut pending = vec![(step.action[1..].parse::<usize>().unwrap(), None, "")];
            while let Some((id, fixed, site)) = pending.pop() {
                let state = |group: usize| {
                    let names = [site.to_owned(), format!("U{id}")];
                    let mut names = names.iter().flat_map(|n| [format!("{n}.g{group}"), n.clone()]);
                    match (fixed, names.find_map(|name| step.inputs.get(&name))) {
                        (Some((fixed, index)), _) if fixed == group => index,
                        (_, Some(given)) => given.as_str().unwrap()[3..].parse().unwrap(),
                        _ => (cases[id].groups[group] == 1).then_some(0).unwrap(),
                    }
                };
                let states: Vec<usize> = (0..cases[id].groups.len()).map(state).collect();
                let calls = met.execute(cases, id, &states).calls.into_iter();
                pending.extend(calls.map(|(callee, _, fixed, site)| (callee, fixed, site)));
            }
        }
        met
    }

    #[track_caller]
    fn assert_is(&self, report: &Report, counts: fn(&Verdict) -> bool, text: &str) {
        let found = report.requirements.iter().filter(|requirement| counts(&requirement.verdict));
        let (paths, others): (Vec<_>, Vec<_>) = found.partition(|r| r.criterion == "all-scenarios");
        let (ways, others): (Vec<&_>, Vec<&_>) =
            others.into_iter().partition(|r: &&specwalk_core::Requirement| r.criterion == FLOWS);
        assert_eq!(ways.len(), self.ways.len(), "{text}");
        let ids: BTreeSet<String> = others.iter().map(|r| r.id.clone()).collect();
        assert_eq!(ids, self.ids, "{text}");
        assert_eq!(paths.len(), self.paths.len(), "{text}");
    }
}

fn open(text: &str) -> Box<dyn Model> {
    let reader = Reader::default().with_text("m.usecases", text);
    (crate::NOTATIONS[0].load)(&["m.usecases".into()], &reader, &Options::default()).unwrap()
}

fn generate(model: &dyn Model, criteria: &[&str]) -> Report {
    model.generate(criteria, Vec::new(), &Options::default()).unwrap()
}

fn infeasible(report: &Report) -> Vec<&String> {
    let found = report.requirements.iter().filter(|r| r.verdict.name() == "infeasible");
    found.map(|requirement| &requirement.id).collect()
}

#[test]
fn verdicts_agree_with_brute_force() {
    let criteria = [C1, C2, "pairwise", FLOWS, "all-scenarios"];
    let covered = |verdict: &Verdict| matches!(verdict, Verdict::Covered { .. });
    let possible = |verdict: &Verdict| !matches!(verdict, Verdict::Infeasible { .. });
    let mut proofs = 0;
    for seed in 0..models(300) {
        let cases = random_cases(&mut Rng::with_seed(seed));
        let text = text(&cases);
        let (model, truth) = (open(&text), Met::by_any_test(&cases));
        let report = generate(&*model, &criteria);
        assert_eq!(report.summary.tally.undecided, 0, "{text}");
        truth.assert_is(&report, covered, &text);
        Met::by_tests(&cases, &report.tests).assert_is(&report, covered, &text);
        proofs += report.summary.tally.infeasible;

        let half: Vec<Test> = report.tests.into_iter().step_by(2).collect();
        let report = model.cover(&criteria, half, &Options::default()).unwrap();
        Met::by_tests(&cases, &report.tests).assert_is(&report, covered, &text);
        truth.assert_is(&report, possible, &text);

        let reached: HashSet<usize> = truth.paths.iter().map(|(id, _)| *id).collect();
        let warned = model
            .check(&[], &Options::default())
            .unwrap()
            .diagnostics
            .iter()
            .filter(|d| d.code == "unreachable")
            .count();
        assert_eq!(warned, cases.len() - reached.len(), "{text}");

        // With no budget, less is settled, but nothing wrongly.
        if seed % 4 == 0 {
            let mut options = Options::default();
            options.budget.conflicts = 0;
            let report = model.generate(&criteria[..4], Vec::new(), &options).unwrap();
            Met { paths: HashSet::new(), ..Met::by_tests(&cases, &report.tests) }
                .assert_is(&report, covered, &text);
            assert!(infeasible(&report).into_iter().all(|id| !truth.ids.contains(id)), "{text}");
        }
        if seed % 500 == 499 {
            println!("{} models", seed + 1);
        }
    }
    assert!(proofs > 100);
    assert_reached(&[
        "known context",
        "impossible with nothing fixed",
        "impossible for one caller",
        "false without the solver",
        "true without the solver",
        "out of budget",
        "execution repeated",
        "path replayed before",
        "states left as they were",
        "known states",
        "goal taken whole",
        "other value of a term",
        "call towards open goals",
    ]);
}

/// Tests that answer the simulator at random.
fn walks(model: &dyn Model, cases: usize, count: usize, rng: &mut Rng) -> Vec<Test> {
    let mut machine = model.start(&Values::new(), &Options::default()).unwrap();
    let mut walks = Vec::new();
    for id in (0..cases).cycle().take(count) {
        let mut call = Call::new(format!("U{id}"), Values::new());
        while let Some(question) = machine.ask(&call).unwrap() {
            call.inputs.insert(question.input, rng.choice(question.answers).unwrap());
        }
        let outcome = machine.step(&call).unwrap();
        walks.push(Test::new(
            "walk",
            Values::new(),
            vec![specwalk_core::Step::new(call, &outcome)],
        ));
    }
    walks
}

/// Parents are picked at random, so these models have cycles too.
#[test]
fn no_walk_through_specializations_meets_what_is_called_infeasible() {
    let (criteria, options) = ([C1, C2, FLOWS, "all-scenarios"], Options::default());
    for seed in 0..models(300) / 5 {
        let mut rng = Rng::with_seed(seed);
        let cases = random_cases(&mut rng);
        let mut text = text(&cases);
        for _ in 0..3 {
            let [a, b] = [(); 2].map(|()| rng.usize(..cases.len()));
            let heading = format!("name(U{}); actors", rng.usize(1..cases.len()));
            let clause = format!("specializes(U{a}, U{}); actors", if rng.bool() { a } else { b });
            text = text.replace(&heading, &heading.replace("actors", &clause));
        }
        let model = open(&text);
        let walks = walks(&*model, cases.len(), 20, &mut rng);
        let walked = model.cover(&criteria, walks, &options).unwrap();
        let generated = generate(&*model, &criteria);
        assert_eq!(generated.summary.tally.undecided, 0, "{text}");
        assert_eq!(infeasible(&walked), infeasible(&generated), "{text}");
    }
}

#[test]
fn no_walk_through_failures_meets_what_is_called_infeasible() {
    let (criteria, options) = ([C1, C2, FLOWS, "all-scenarios"], Options::default());
    let (mut failures, mut undecided, mut all) = (0, 0, 0);
    for seed in 0..models(300) / 2 {
        let mut rng = Rng::with_seed(seed);
        let cases = random_cases(&mut rng);
        let mut text = String::new();
        for piece in self::text(&cases).replace("end;", "fail;").split_inclusive(';') {
            let is_call = piece.contains("inclusion(") || piece.contains("extension(");
            text += piece;
            text +=
                if is_call && rng.u8(..3) == 0 { "on_failure { action(recover); }" } else { "" };
        }
        let model = open(&text);
        let walked = model.cover(&criteria, walks(&*model, cases.len(), 60, &mut rng), &options);
        let generated = model.generate(&criteria, Vec::new(), &options);
        let generated = generated.unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(infeasible(&walked.unwrap()), infeasible(&generated), "{text}");
        let is_failure = |r: &&specwalk_core::Requirement| {
            r.text.ends_with("fails") && r.verdict.name() == "covered"
        };
        failures += generated.requirements.iter().filter(is_failure).count();
        undecided += generated.summary.tally.undecided;
        all += generated.summary.tally.requirements;
    }
    assert!(
        failures > 20 && undecided * 100 < all,
        "{failures} failures, {undecided} of {all} undecided"
    );
}
