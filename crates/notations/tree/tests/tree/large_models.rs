//! Random models of 10 to 130 parameters, hard enough to need the solver and its cache.
//!
//! Their rows are too many to list, but each is made of blocks that share no constraint, and a
//! block's rows can be listed. `SPECWALK_MODELS` sets how many are tried.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use specwalk_covering::Route;
use specwalk_tree::pict::{self, Request};

use super::brute_force::{FAULT, Meaning, Row, Tuple, condition, model_count, with_verdict};
use super::*;

#[derive(Default)]
struct Large {
    values: Vec<Vec<i64>>,
    rules: Vec<(String, Meaning)>,
    /// Each block's parameters, and its valid rows with at most one fault.
    blocks: Vec<(Range<usize>, Vec<Row>)>,
}

impl Large {
    fn new(rng: &mut Rng, kind: &str, free_parameters: usize) -> Self {
        let mut model = Self::default();
        let menu = rng.usize(..3);
        for block in 0..3 {
            let sizes = match block == menu {
                true => vec![4, 3, 3, 3, 2, 2, 2, 2],
                false => (0..rng.usize(2..4)).map(|_| rng.i64(2..5)).collect(),
            };
            let (among, first_rule) = (model.declare(&sizes), model.rules.len());
            if rng.u8(..3) == 0 {
                model.values[rng.usize(among.clone())].push(FAULT);
            }
            if block == menu {
                (0..sizes[0]).for_each(|choice| model.menu_rule(rng, kind, &among, choice));
            } else {
                model.rules.extend((0..rng.u8(1..3)).map(|_| condition(rng, &among, kind, 1)));
            }
            model.list(among, first_rule);
        }
        for _ in 0..free_parameters {
            let among = model.declare(&[2]);
            model.list(among, model.rules.len());
        }
        model
    }

    fn declare(&mut self, sizes: &[i64]) -> Range<usize> {
        self.values.extend(sizes.iter().map(|&size| (0..size).collect()));
        self.values.len() - sizes.len()..self.values.len()
    }

    /// One choice of a block's first parameter decides most of the others.
    fn menu_rule(&mut self, rng: &mut Rng, kind: &str, among: &Range<usize>, choice: i64) {
        let name = |p| if kind == "pict" { format!("[p{p}]") } else { format!("p{p}") };
        let [and, or, differs] =
            if kind == "acts" { [" && ", "||", "!="] } else { [" AND ", "OR", "<>"] };
        let first = among.start;
        let sides: Vec<(usize, i64)> =
            among.clone().skip(1).map(|p| (p, i64::from(rng.bool()))).collect();
        let texts: Vec<String> =
            sides.iter().map(|(p, v)| format!("{} {differs} {v}", name(*p))).collect();
        let text = format!("{} {differs} {choice} {or} ({})", name(first), texts.join(and));
        let meaning = move |row: &Row| {
            Some(row[first] != Some(choice) || sides.iter().all(|&(p, v)| row[p] != Some(v)))
        };
        self.rules.push((text, Box::new(meaning)));
    }

    fn list(&mut self, among: Range<usize>, first_rule: usize) {
        let mut rows: Vec<Row> = vec![vec![None; among.start]];
        for values in &self.values[among.clone()] {
            rows = rows
                .iter()
                .flat_map(|row| values.iter().map(|&v| [&row[..], &[Some(v)]].concat()))
                .collect();
        }
        rows.retain(|row| self.keeps(row, first_rule));
        self.blocks.push((among, rows));
    }

    fn keeps(&self, row: &Row, first_rule: usize) -> bool {
        self.rules[first_rule..].iter().all(|(_, rule)| rule(row) != Some(false))
            && row.iter().filter(|&&cell| cell == Some(FAULT)).count() <= 1
    }

    fn text(&self, kind: &str, submodels: &str) -> String {
        let (head, mark, middle, before, after) = match kind {
            "tree" => ("", ", ~", "", "require ", ""),
            "pict" => ("", ", ~", submodels, "", ";"),
            _ => ("[Parameter]\n", "; ", "[Constraint]\n", "", ""),
        };
        let mut text = head.to_owned();
        for (p, values) in self.values.iter().enumerate() {
            let rest =
                values[1..].iter().map(|&v| format!("{}{v}", if v == FAULT { mark } else { ", " }));
            text += &format!("p{p}: 0{}\n", rest.collect::<String>());
        }
        text += middle;
        self.rules.iter().fold(text, |text, (rule, _)| format!("{text}{before}{rule}{after}\n"))
    }

    /// Whether a valid row holds the tuple, and no fault but the tuple's.
    fn is_feasible(&self, tuple: &[(usize, i64)]) -> bool {
        // The blocks after these have no constraints.
        self.blocks[..3].iter().all(|(among, rows)| {
            rows.iter().any(|row| {
                among.clone().all(|p| match tuple.iter().find(|pick| pick.0 == p) {
                    Some(pick) => row[p] == Some(pick.1),
                    None => row[p] != Some(FAULT),
                })
            })
        })
    }

    /// What `pairwise` asks for.
    fn requirements(&self, combine_faults: bool) -> BTreeSet<Tuple> {
        let picks =
            self.values.iter().enumerate().flat_map(|(p, all)| all.iter().map(move |&v| (p, v)));
        let picks: Tuple = picks.collect();
        let mut all = BTreeSet::new();
        for &a in &picks {
            if a.1 == FAULT && !combine_faults {
                all.insert(vec![a]);
            }
            for &b in picks.iter().filter(|b| a.0 < b.0) {
                if usize::from(a.1 == FAULT) + usize::from(b.1 == FAULT)
                    <= usize::from(combine_faults)
                {
                    all.insert(vec![a, b]);
                }
            }
        }
        all
    }

    /// Asserts that the rows are valid and miss nothing feasible. Returns what they do not cover.
    fn judge(&self, rows: &[Row], requirements: &BTreeSet<Tuple>, text: &str) -> BTreeSet<Tuple> {
        assert!(rows.iter().all(|row| self.keeps(row, 0)), "an invalid row for\n{text}");
        let is_faulty: Vec<bool> = rows.iter().map(|row| row.contains(&Some(FAULT))).collect();
        let mut left = requirements.clone();
        left.retain(|tuple| {
            let has_fault = tuple.iter().any(|pick| pick.1 == FAULT);
            let holds = |row: &Row| tuple.iter().all(|&(p, v)| row[p] == Some(v));
            !rows.iter().zip(&is_faulty).any(|(row, &faulty)| faulty == has_fault && holds(row))
        });
        assert_eq!(left.iter().find(|tuple| self.is_feasible(tuple)), None, "missed in\n{text}");
        left
    }
}

fn rows_of(report: &Report) -> Vec<Row> {
    let row = |test: &Test| test.steps[0].inputs.values().map(|value| value.as_i64()).collect();
    report.tests.iter().map(row).collect()
}

#[test]
fn large_models_get_valid_rows_and_true_verdicts_on_every_route() {
    let mut reached = BTreeMap::<&str, u64>::new();
    let mut count = |what, happened| *reached.entry(what).or_default() += u64::from(happened);
    for seed in 0..model_count(48) {
        let rng = &mut Rng::with_seed(seed);
        let kind = ["tree", "pict", "acts"][seed as usize % 3];
        let large = Large::new(rng, kind, if seed % 100 == 3 { 100 } else { 0 });
        let submodels =
            ["", "", "{p0, p1, p2} @ 2\n", "{p0, p9} @ 2\n{p1, p5, p9}\n"][rng.usize(..4)];
        let text = &large.text(kind, submodels);
        let model = load(kind, text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let combine_faults = kind != "tree" || rng.bool();
        let options = settings(
            &[("effort", "0.002"), ("combine-faults", "")][..=usize::from(combine_faults)],
        );
        let requirements = large.requirements(combine_faults);
        let generate = |kept| {
            model
                .generate(&["pairwise"], kept, &options)
                .unwrap_or_else(|error| panic!("{error}\n{text}"))
        };

        let suite = generate(Vec::new());
        let infeasible = large.judge(&rows_of(&suite), &requirements, text);
        let (listed, tally) = (with_verdict(&suite, "infeasible"), &suite.summary.tally);
        assert_eq!(listed.difference(&infeasible).next(), None, "{text}");
        // A report counts them all, and lists at most 20,000.
        let counts = (infeasible.len(), infeasible.len().min(20_000));
        assert_eq!((tally.infeasible, listed.len()), counts, "{text}");
        let covered = requirements.len() - infeasible.len();
        assert_eq!((tally.requirements, tally.covered), (requirements.len(), covered), "{text}");
        count("requirements that are only counted", suite.requirements.len() < tally.requirements);
        count("an infeasible fault", infeasible.iter().flatten().any(|pick| pick.1 == FAULT));

        if seed % 4 == 0 {
            let extended = generate(rng.choose_multiple(suite.tests.iter().cloned(), 5));
            assert_eq!(large.judge(&rows_of(&extended), &requirements, text), infeasible);
        }
        if kind == "pict" && large.is_feasible(&[]) {
            let reader = Reader::default()
                .with_text("m", text.as_str())
                .with_text("seeds", "p0\tp9\n1\t1\n\t0");
            let (seeds, effort) = (Some("seeds".into()), Some("0.002".to_owned()));
            let request = Request { model: "m".into(), seeds, effort, ..Request::default() };
            let output = pict::run(&request, false, &reader, &Options::default()).unwrap();
            let row = |row: &Vec<String>| {
                row.iter().map(|cell| cell.replace('~', "").parse().ok()).collect()
            };
            let rows: Vec<Row> = output.rows.iter().map(row).collect();
            large.judge(&rows, &requirements, text);
            let is_seeded = rows[0][0] == Some(1) && rows[0][9] == Some(1);
            assert_eq!(is_seeded, large.is_feasible(&[(0, 1), (9, 1)]), "{text}");
            count("a refused seed row", !is_seeded);
            count("sub-models under constraints", !submodels.is_empty());
        }
    }
    count("the solver's first row", Route::SolverFoundBase.count() > 0);
    count("a cached row", Route::CachedRow.count() > 0);
    count("a cached reason", Route::CachedBlame.count() > 0);
    println!("{reached:?}");
    assert_eq!(reached.iter().find(|(_, count)| **count == 0), None, "a route is not tested");
}
