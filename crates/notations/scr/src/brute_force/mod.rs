//! Random small specifications, whose every step is tried by the interpreter and compared with
//! what the solver, the state search and the provers say. `SPECWALK_MODELS` sets how many.

mod timers;

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use specwalk_core::{Job, Model, Options, Severity, Shown, Source, Verdict};
use specwalk_coverage::faults::{Mutants, Trial};
use specwalk_fuzz::reached;

use crate::criteria::{CRITERIA, list};
use crate::defect::Defect;
use crate::expr::Expr;
use crate::faults::FaultyTables;
use crate::goal::Goal;
use crate::interpreter::Interpreter;
use crate::model::{Spec, State};
use crate::reach::{Prover, Reach, Search, Vector};
use crate::slice::Move;
use crate::stretch::Stretch;

fn pick<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn number(rng: &mut Rng, names: &[&str], depth: u32) -> String {
    if depth == 0 || rng.bool() {
        return pick(rng, names).to_owned();
    }
    let (a, b) =
        (number(rng, names, depth - 1), number(rng, &[names, &["1", "2", "-3"]].concat(), 0));
    match rng.u8(..8) {
        0 => format!("abs({a} - {b})"),
        1 => format!("{}({a}, {b})", pick(rng, &["min", "max"])),
        2 => format!("(if {a} > 1 then {b} else 2)"),
        _ => format!("({a} {} {b})", pick(rng, &["+", "-", "*", "/", "mod"])),
    }
}

fn condition(rng: &mut Rng, flags: &[&str], numbers: &[&str], depth: u32) -> String {
    let relation = pick(rng, &["<", "<=", "=", "!=", ">=", ">"]);
    match rng.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => pick(rng, flags).to_owned(),
        1 => format!("{} {relation} {}", number(rng, numbers, 1), pick(rng, numbers)),
        2 | 3 => format!("{} {relation} {}", number(rng, numbers, 1), rng.i8(-1..4)),
        4 => format!("not ({})", condition(rng, flags, numbers, depth - 1)),
        _ => {
            let [a, b] = [(); 2].map(|()| condition(rng, flags, numbers, depth - 1));
            format!("({a} {} {b})", pick(rng, &["and", "or"]))
        }
    }
}

fn event(rng: &mut Rng, flags: &[&str], numbers: &[&str]) -> String {
    let event =
        format!("{}({})", pick(rng, &["@T", "@T", "@F", "@C"]), condition(rng, flags, numbers, 1));
    match rng.u8(..4) {
        0 => format!("{event} when {}", condition(rng, &["b", "M = B"], &["x", "N"], 0)),
        _ => event,
    }
}

/// `x` is a small number. In a part of the models it is the distance of a huge one from its middle.
fn random_text(rng: &mut Rng) -> String {
    let middle = [0, 0, 0, i64::MAX - 3, i64::MIN + 3][rng.usize(..5)];
    let mut text = match middle {
        0 => "monitored x : -2..3 = 0\n".to_owned(),
        _ => format!(
            "monitored w : {}..{} = {middle}\nterm x : -2..3 = w - ({middle})\n",
            middle - 2,
            middle + 3
        ),
    };
    text += "monitored y : 0..2 = 1\nmonitored b : bool = false
        mode M : {A, B, C} = A\ncontrolled Out : -2..4\n";
    text += pick(rng, &["term N : 0..3 = 0\n", "term N : 0..7 = 0\n"]);
    text += pick(rng, &["", "", "inputs simultaneous\n", "monitored idle : bool = true\n"]);
    text += pick(
        rng,
        &["", "assume abs(x' - x) <= 1\n", "assume x <= y\n", "assume M = C implies not b'\n"],
    );
    // A large model is searched in other ways than a small one.
    for number in 0..[0, 0, 0, 0, 0, 28][rng.usize(..6)] {
        text += &format!("controlled Spare{number} : 0..1\ndefine Spare{number} = 1\n");
    }
    // A latch that only a history of several steps sets.
    let latch = rng.bool();
    if latch {
        let [set, reset] = [event(rng, &["M = C"], &["N"]), event(rng, &["b"], &["y"])];
        text += &format!(
            "term L : bool = false\nevents L\n|event|value|\n|{set}|true|\n|{reset}|false|\n"
        );
    }
    let (inputs, flags) = (["x", "y"], ["b", "T"]);
    text += &format!(
        "term T = {}\ntransitions M\n|from|event|to|\n",
        condition(rng, &["b"], &inputs, 1)
    );
    for from in ["A", "B", pick(rng, &["C", "A, B", "*"])] {
        text +=
            &format!("|{from}|{}|{}|\n", event(rng, &flags, &inputs), pick(rng, &["A", "B", "C"]));
    }
    text += "events N\n|M|event|value|\n";
    for modes in ["A, B", pick(rng, &["C", "B, C"])] {
        let event =
            if rng.u8(..4) == 0 { "@T(Inmode)".to_owned() } else { event(rng, &flags, &inputs) };
        text += &format!(
            "|{modes}|{event}|{}|\n",
            pick(rng, &["0", "N + 1", "N + 1", "min(N + 1, 2)", "y'"])
        );
    }
    text += "conditions Out\n|M|condition|value|\n";
    let (numbers, flags) = (["x", "y", "N"], ["b", "T", if latch { "L" } else { "b" }]);
    for modes in ["A", "B, C", "*"] {
        let default = modes == "*" && rng.bool();
        let condition =
            if default { "otherwise".to_owned() } else { condition(rng, &flags, &numbers, 1) };
        text += &format!("|{modes}|{condition}|{}|\n", number(rng, &numbers, 2));
    }
    text + &format!("invariant M = C implies {}\n", condition(rng, &flags, &["N", "Out"], 1))
}

fn combinations(spec: &Spec, variables: &[usize]) -> Vec<Move> {
    variables.iter().fold(vec![Vec::new()], |all, &variable| {
        let values = spec.domain(variable).low..=spec.domain(variable).high;
        let longer = |first: &Move| {
            values.clone().map(|v| [&first[..], &[(variable, v)]].concat()).collect::<Vec<_>>()
        };
        all.iter().flat_map(longer).collect()
    })
}

/// Every step, with the number of steps before it, the nearest first.
fn steps(spec: &Spec, any_state: bool) -> Vec<(State, State, usize)> {
    let mut states = vec![spec.initial.clone()];
    if any_state {
        let state = |values: Move| {
            let mut state = spec.initial.clone();
            values.into_iter().for_each(|(variable, value)| state[variable] = value);
            spec.settle(&mut state);
            spec.assumptions
                .iter()
                .all(|a| a.two_state || a.condition.holds(&state, &state))
                .then_some(state)
        };
        states = combinations(spec, &spec.stored()).into_iter().filter_map(state).collect();
    }
    let mut depths: HashMap<State, usize> = states.iter().map(|state| (state.clone(), 0)).collect();
    let (moves, mut steps, mut next) = (combinations(spec, &spec.inputs), Vec::new(), 0);
    while let Some(old) = states.get(next).cloned() {
        let depth = depths[&old];
        for new in moves.iter().filter_map(|inputs| spec.step(&old, inputs)) {
            if !depths.contains_key(&new) {
                depths.insert(new.clone(), depth + 1);
                states.push(new.clone());
            }
            steps.push((old.clone(), new, depth));
        }
        next += 1;
    }
    steps
}

fn specs(usual: u64) -> impl Iterator<Item = Spec> {
    (0..specwalk_fuzz::models(usual)).map(|seed| {
        if seed % 250 == 249 {
            println!("{} models", seed + 1);
        }
        let text = random_text(&mut Rng::with_seed(seed));
        crate::typing::load(&Source::new(format!("seed {seed}"), &text).into(), false).unwrap()
    })
}

/// A budget of one state leaves everything to the provers.
fn options(visit_states: bool) -> Options {
    let mut options = Options::default();
    options.budget.states = if visit_states { options.budget.states } else { 1 };
    options
}

/// Puts goals of two tables to a prover for each, so that each goal meets what the others left.
/// Under the default budget, it says of each goal whether it was settled.
fn compare_goals(spec: &Spec, seed: u64, rng: &mut Rng) -> Vec<bool> {
    let mut settled = Vec::new();
    let (any_state, mut options) = (rng.u8(..8) == 0, Options { seed, ..Options::default() });
    // Few states leave the search unfinished, and few conflicts make each stage hand over.
    options.budget.states = [1, 1, 60, 60, 100_000][rng.usize(..5)];
    options.budget.conflicts = [200_000, 200_000, 200_000, 40_000, 10_000, 100][rng.usize(..6)];
    let skips_steering = !any_state && rng.u8(..4) == 0;
    let (steps, start) = (steps(spec, any_state), &spec.initial);
    let reach = match any_state {
        true => Reach::any_state(spec, &options),
        false => Reach::from(spec, start.clone(), &options),
    };
    let what = format!("{}\n{}", spec.source.name(), spec.source.text());
    assert!(!steps.iter().step_by(5).any(|step| reach.excludes(&step.1)), "{what}");
    for table in rng.choose_multiple(spec.tables.iter().filter(|table| table.rows.len() > 1), 2) {
        let slice = reach.slice(table.roots());
        let mut prover = Prover::new(&reach, &slice);
        let stage = match prover.is_exact() {
            _ if any_state => "any state",
            true => "decision diagram",
            false => "no diagram",
        };
        let goals = CRITERIA.iter().flat_map(|criterion| list(spec, table, criterion.name).goals);
        for (goal, _) in rng.choose_multiple(goals, 6) {
            reached(stage);
            let meeting = || steps.iter().filter(|(old, new, _)| goal.holds(old, new));
            let best = meeting().map(|(old, new, _)| goal.rank(old, new)).min();
            let shortest = !skips_steering && goal.extremes.is_empty() && rng.bool();
            let found = match (skips_steering, shortest) {
                (true, _) => prover.find_by_model_checking(&goal),
                (false, true) => prover.nearest(&goal),
                (false, false) => prover.find(&goal),
            };
            let is_settled = match found {
                Search::Impossible => {
                    assert_eq!(best, None, "{what}");
                    true
                }
                Search::Unknown(_) => false,
                Search::Found(Vector { run, new, best: is_best }) => {
                    assert!(meeting().any(|step| step.0 == run.state && step.1 == new), "{what}");
                    assert!(!is_best || best == Some(goal.rank(&run.state, &new)), "{what}");
                    let end =
                        run.moves().try_fold(start.clone(), |old, next| spec.step(&old, &next));
                    assert!(any_state || end.as_ref() == Some(&run.state), "{what}");
                    let depth = meeting().next().map(|step| step.2);
                    assert!(!(shortest && is_best) || depth == Some(run.length()), "{what}");
                    is_best
                }
            };
            if options.budget.conflicts == 200_000 && !skips_steering {
                assert!(is_settled || !prover.is_exact(), "{what}");
                settled.push(is_settled);
            }
        }
    }
    assert_eq!(options.monitor.bug(), None, "{what}");
    settled
}

#[test]
fn vectors_and_proofs_agree_with_brute_force() {
    // The counts are kept by thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let (rng, mut settled) = (&mut Rng::with_seed(0), Vec::new());
        specs(120).for_each(|spec| settled.extend(compare_goals(&spec, 0, rng)));
        // With this seed, a model is taken for a large one.
        specs(40).for_each(|spec| drop(compare_goals(&spec, 1, rng)));
        let open = settled.iter().filter(|settled| !**settled).count();
        println!("{open} of {} goals are left open under the default budget", settled.len());
        specwalk_fuzz::assert_reached(&[
            "any state",
            "decision diagram",
            "diagram too large",
            "lemmas",
            "lemmas in the second round",
            "steered to the extreme",
            "steering after a walk",
            "detour",
            "regression",
            "step of one input",
            "ramps",
            "timers set",
            "bounded model checking",
            "IC3 proves",
            "IC3 finds a run",
            "refinement",
            "extreme approached",
            "found among the visited",
            "left open",
            "run shortened",
            "replay resumed",
        ]);
        assert!(100 * open < settled.len());
    });
}

#[test]
fn a_step_gives_what_trying_every_row_of_every_table_does() {
    for spec in specs(30) {
        for (old, new, _) in steps(&spec, true).iter().step_by(11) {
            let mut machine = Interpreter::at(&spec, old.clone());
            let changes: Move = spec.inputs.iter().map(|&input| (input, new[input])).collect();
            let (findings, mut defects) = (machine.apply(&changes).findings, 0);
            for (table, applied) in spec.tables.iter().zip(&machine.applied) {
                let mut rows = Vec::from_iter(0..table.rows.len());
                rows.retain(|&row| table.rows[row].guard.holds(old, new));
                assert_eq!(applied[..], rows, "{}", spec.source.text());
                assert_eq!(new[table.variable], spec.result(table, old, new));
                assert!(table.has_memory() || old[table.variable] == spec.result(table, old, old));
                defects += Defect::in_step(&spec, table, &rows, old, new).len();
            }
            assert_eq!(findings.len(), defects, "{}", spec.source.text());
        }
    }
}

#[test]
fn check_finds_exactly_the_reachable_defects_by_the_shortest_runs() {
    for spec in specs(10) {
        let (steps, start) = (steps(&spec, false), &spec.initial);
        let distance = |goal: Goal| match !goal.two_state && goal.holds(start, start) {
            true => Some(0),
            false => steps.iter().find(|(old, new, _)| goal.holds(old, new)).map(|step| step.2 + 1),
        };
        let mut expected = Vec::new();
        for table in &spec.tables {
            let pairs =
                (0..table.rows.len()).flat_map(|b| (0..b).map(move |a| Defect::Overlap(a, b)));
            for defect in pairs.chain(Defect::candidates(&spec, table)) {
                let length =
                    distance(Goal::of(&defect.condition(&spec, table), table.has_memory()));
                expected.extend(
                    length.map(|length| (defect.diagnostic(&spec, table, None).code, length)),
                );
            }
            let dead = table
                .live_rows()
                .filter(|(_, row)| distance(Goal::of(&row.guard, table.has_memory())).is_none());
            expected.extend(dead.map(|_| ("dead-row".to_owned(), 0)));
        }
        let invariant = &spec.invariants[0].condition;
        let by_zero = invariant.divides_by_zero();
        let divides = distance(Goal::of(&by_zero, false));
        expected.extend(divides.map(|length| ("division-by-zero".to_owned(), length)));
        let broken =
            distance(Goal::of(&Expr::and([by_zero.negated(), invariant.negated()]), false));
        expected.extend(broken.map(|length| ("invariant".to_owned(), length)));
        let modes: BTreeSet<i64> =
            steps.iter().map(|step| step.1[spec.by_name["M"]]).chain([0]).collect();
        expected.extend((modes.len()..3).map(|_| ("unreachable-mode".to_owned(), 0)));
        expected.sort();

        // The interpreter names defects in its own way, and must meet no other kind.
        for (old, new, _) in steps.iter().step_by(7) {
            let changes: Move = spec.inputs.iter().map(|&input| (input, new[input])).collect();
            let met = Interpreter::at(&spec, old.clone()).apply(&changes).findings;
            assert!(met.iter().all(|defect| expected.iter().any(|(code, _)| *code == defect.code)));
        }
        for visit_states in [true, false] {
            let options = options(visit_states);
            let report = spec.check(&[], &options).unwrap();
            assert_eq!(options.monitor.bug(), None);
            assert!(report.diagnostics.iter().all(|found| found.severity != Severity::Undecided));
            let found = report.diagnostics.iter().filter(|found| found.code != "unused");
            let mut found: Vec<_> = found
                .map(|d| {
                    (
                        d.code.clone(),
                        d.witness
                            .as_ref()
                            .map_or(0, |w| w.steps.iter().map(|step| step.times()).sum()),
                    )
                })
                .collect();
            found.sort();
            assert_eq!(found, expected, "{}\n{}", spec.source.name(), spec.source.text());
        }
    }
}

#[test]
fn sequences_cover_what_vectors_do() {
    let criteria: Vec<&str> = CRITERIA[1..].iter().map(|criterion| criterion.name).collect();
    for (spec, visit_states) in specs(2).zip([true, false].into_iter().cycle()) {
        let mut options = options(visit_states);
        let vectors = spec.measure(Job::generate(&criteria, &options)).unwrap();
        options.settings.set(crate::SEQUENCES, "");
        let runs = spec.measure(Job::generate(&criteria, &options)).unwrap();
        assert_eq!(runs.summary.tally, vectors.summary.tally);
        assert!(!runs.requirements.iter().any(|r| matches!(r.verdict, Verdict::Missed { .. })));
        assert_eq!(options.monitor.bug(), None);
        assert!(runs.tests.len() < vectors.tests.len());
        assert!(
            runs.tests
                .iter()
                .all(|test| Interpreter::start(&spec, &test.given).unwrap().state == spec.initial)
        );
    }
}

/// The random tables have defects. Here these count as what they compute, unless any state will do.
#[test]
fn verdicts_on_faults_agree_with_brute_force() {
    let mut verdicts = BTreeSet::new();
    for (number, spec) in specs(4).enumerate() {
        let (any_state, by_runs) = (number % 4 == 3, number % 4 == 1);
        let mut options = options(number % 8 < 2 || number % 8 == 6);
        if by_runs {
            options.settings.set(crate::SEQUENCES, "");
        }
        let reach = match any_state {
            true => Reach::any_state(&spec, &options),
            false => Reach::from(&spec, spec.initial.clone(), &options),
        };
        let mut found = crate::check::for_suite(&reach);
        found.defects.retain(|_| any_state);
        let faulty = FaultyTables::new(&reach, &found.defects);
        let job = Job { criteria: &["faults"], tests: vec![], generates: true, options: &options };
        let what = format!("{}\n{}", spec.source.name(), spec.source.text());
        let report = crate::plan::measure_with(&reach, found, job);
        let report = report.unwrap_or_else(|error| panic!("{error}\n{what}"));
        assert_eq!(options.monitor.bug(), None, "{what}");

        let steps = steps(&spec, any_state);
        for (id, fault) in faulty.faults().iter().enumerate() {
            let what = format!("{}\n{what}", fault.requirement.id);
            let differs = |(old, new, _): &(State, State, usize)| {
                let changes: Move = spec.inputs.iter().map(|&input| (input, new[input])).collect();
                faulty.faulty_step(id, &old.clone().into(), &changes.into()).answer != *new
            };
            let listed = report.requirements.iter().find(|r| r.id == fault.requirement.id);
            verdicts.insert(listed.map_or("unlisted", |listed| listed.verdict.name()));
            match listed.map(|listed| (&listed.verdict, listed.shown)) {
                None | Some((Verdict::Infeasible { .. }, _)) => {
                    assert!(!steps.iter().any(differs), "{what}");
                }
                Some((Verdict::Covered { test, step }, shown)) => {
                    let test = report.tests.iter().find(|other| other.name == *test).unwrap();
                    let mut model = Interpreter::start(&spec, &test.given).unwrap();
                    assert!(steps.iter().any(|step| step.0 == model.state), "{what}");
                    assert!(by_runs || test.steps.len() == 1, "{what}");
                    let Trial { start: mut mutant, moves } = faulty.read(test, *step).unwrap();
                    for changes in moves.iter().flat_map(Stretch::moves) {
                        model.apply(&changes);
                        let stepped = faulty.faulty_step(id, &mutant, &changes.into());
                        mutant = stepped.next.unwrap_or(stepped.answer.into());
                    }
                    let is_seen = |&v: &usize| match shown {
                        Some(Shown::State) => true,
                        _ if by_runs => spec.variables[v].role == crate::model::Role::Controlled,
                        _ => !any_state || test.steps[0].expect.values.contains_key(spec.name(v)),
                    };
                    let mut seen = model.outputs().filter(is_seen);
                    assert!(seen.any(|v| model.state[v] != mutant.state[v]), "{what}");
                }
                Some((verdict, _)) => assert_eq!(verdict.name(), "undecided", "{what}"),
            }
        }
    }
    assert!(["covered", "infeasible", "unlisted"].iter().all(|name| verdicts.contains(name)));
}
