//! Random small specifications, whose every step is tried by the interpreter and compared with
//! what the solver, the state search and the provers say.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use specwalk_core::{Model, Options, Severity, Source, Verdict};

use crate::criteria::{CRITERIA, list};
use crate::expr::Expr;
use crate::fault::Fault;
use crate::goal::Goal;
use crate::interpreter::Interpreter;
use crate::reach::{Prover, Reach, Search};
use crate::slice::Move;
use crate::spec::{Spec, State};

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

fn random_text(rng: &mut Rng) -> String {
    let mut text = "monitored x : -2..3 = 0\nmonitored y : 0..2 = 1\nmonitored b : bool = false
        mode M : {A, B, C} = A\nterm N : 0..3 = 0\ncontrolled Out : -2..4\n"
        .to_owned();
    text += pick(rng, &["", "", "inputs simultaneous\n", "monitored idle : bool = true\n"]);
    text += pick(
        rng,
        &["", "assume abs(x' - x) <= 1\n", "assume x <= y\n", "assume M = C implies not b'\n"],
    );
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
        text +=
            &format!("|{modes}|{event}|{}|\n", pick(rng, &["0", "N + 1", "min(N + 1, 2)", "y'"]));
    }
    text += "conditions Out\n|M|condition|value|\n";
    let numbers = ["x", "y", "N"];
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

fn specs(rounds: u64) -> impl Iterator<Item = Spec> {
    let more = specwalk_fuzz::rounds(0) / 1000;
    (0..rounds.max(more)).map(|seed| {
        let text = random_text(&mut Rng::with_seed(seed));
        crate::typing::load(&Source::new(format!("seed {seed}"), &text), false).unwrap()
    })
}

/// A budget of one state leaves everything to the provers.
fn options(visit_states: bool) -> Options {
    let mut options = Options::default();
    options.budget.states = if visit_states { options.budget.states } else { 1 };
    options
}

/// Compares every goal of every criterion, and says which part of them was left open.
fn compare_goals(any_state: bool, visit_states: bool) -> f64 {
    let (mut asked, mut open) = (0, 0);
    for spec in specs(6) {
        let (options, steps) = (options(visit_states), steps(&spec, any_state));
        let reach = if any_state {
            Reach::any_state(&spec, &options)
        } else {
            Reach::from(&spec, spec.initial.clone(), &options)
        };
        let what = format!("{}\n{}", spec.source.name(), spec.source.text());
        for table in &spec.tables {
            let slice = reach.slice(table.roots());
            let mut prover = Prover::new(&reach, &slice);
            for (goal, _) in
                CRITERIA.iter().flat_map(|criterion| list(&spec, table, criterion.name).goals)
            {
                let meeting = steps.iter().filter(|(old, new, _)| goal.holds(old, new));
                let best = meeting.map(|(old, new, _)| goal.rank(old, new)).min();
                asked += 1;
                match prover.find(&goal) {
                    Search::Impossible => assert_eq!(best, None, "{what}"),
                    Search::Unknown(_) => open += 1,
                    Search::Found(vector) => {
                        let (old, new) = (&vector.run.state, &vector.new);
                        assert!(
                            goal.holds(old, new)
                                && steps.iter().any(|s| (&s.0, &s.1) == (old, new)),
                            "{what}"
                        );
                        assert!(!vector.best || best == Some(goal.rank(old, new)), "{what}");
                        let end = vector
                            .run
                            .moves()
                            .try_fold(spec.initial.clone(), |s, m| spec.step(&s, m));
                        assert!(any_state || end.as_ref() == Some(old), "{what}");
                        open += usize::from(!vector.best);
                    }
                }
            }
        }
    }
    assert!(asked > 500);
    open as f64 / f64::from(asked)
}

#[test]
fn vectors_from_any_state_are_the_extremes() {
    assert_eq!(compare_goals(true, true), 0.0);
}

#[test]
fn vectors_from_visited_states_are_the_extremes() {
    assert_eq!(compare_goals(false, true), 0.0);
}

#[test]
fn provers_never_claim_what_is_false_and_leave_little_open() {
    let open = compare_goals(false, false);
    assert!(open < 0.01, "{open}");
}

#[test]
fn check_finds_exactly_the_reachable_defects_by_the_shortest_runs() {
    for spec in specs(16) {
        let (steps, start) = (steps(&spec, false), &spec.initial);
        let distance = |goal: Goal| match !goal.two_state && goal.holds(start, start) {
            true => Some(0),
            false => steps.iter().find(|(old, new, _)| goal.holds(old, new)).map(|step| step.2 + 1),
        };
        let mut expected = Vec::new();
        for table in &spec.tables {
            let pairs =
                (0..table.rows.len()).flat_map(|b| (0..b).map(move |a| Fault::Overlap(a, b)));
            for fault in pairs.chain(Fault::candidates(&spec, table)) {
                let length = distance(Goal::of(&fault.condition(&spec, table), table.has_memory()));
                expected.extend(
                    length.map(|length| (fault.diagnostic(&spec, table, None).code, length)),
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

        // The interpreter names faults in its own way, and must meet no other kind.
        for (old, new, _) in steps.iter().step_by(7) {
            let changes: Move = spec.inputs.iter().map(|&input| (input, new[input])).collect();
            let met = Interpreter::at(&spec, old.clone()).apply(&changes).findings;
            assert!(met.iter().all(|fault| expected.iter().any(|(code, _)| *code == fault.code)));
        }
        for visit_states in [true, false] {
            let report = spec.check(&[], &options(visit_states)).unwrap();
            assert!(report.diagnostics.iter().all(|found| found.severity != Severity::Undecided));
            let found = report.diagnostics.iter().filter(|found| found.code != "unused");
            let mut found: Vec<_> = found
                .map(|d| (d.code.clone(), d.witness.as_ref().map_or(0, |w| w.steps.len())))
                .collect();
            found.sort();
            assert_eq!(found, expected, "{}\n{}", spec.source.name(), spec.source.text());
        }
    }
}

#[test]
fn sequences_cover_what_vectors_do() {
    let criteria: Vec<&str> = CRITERIA.iter().map(|criterion| criterion.name).collect();
    for (spec, visit_states) in specs(2).zip([true, false].into_iter().cycle()) {
        let mut options = options(visit_states);
        let vectors = spec.generate(&criteria, Vec::new(), &options).unwrap();
        options.settings.set(crate::SEQUENCES, "");
        let runs = spec.generate(&criteria, Vec::new(), &options).unwrap();
        assert_eq!(runs.summary.tally, vectors.summary.tally);
        assert!(!runs.requirements.iter().any(|r| matches!(r.verdict, Verdict::Missed { .. })));
        assert!(runs.tests.len() < vectors.tests.len());
        assert!(
            runs.tests
                .iter()
                .all(|test| Interpreter::start(&spec, &test.given).unwrap().state == spec.initial)
        );
    }
}
