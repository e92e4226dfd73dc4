//! The paper's case study.

use specwalk_core::{Picture, Verdict};

use super::*;

pub const FLOWS: &str = include_str!("../../../../../examples/billing.usecases");
pub const DIAGRAM: &str = include_str!("../../../../../examples/billing.puml");
pub const TESTS: &str = include_str!("../../../../../examples/billing.tests.json");

fn measured(criteria: &[&str]) -> Report {
    open("b.usecases", FLOWS).cover(criteria, suite(TESTS), &Options::default()).unwrap()
}

#[test]
fn the_tests_cover_every_relationship() {
    assert_eq!(counts(&*open("b.usecases", FLOWS)), [3, 16, 10, 11, 5, 0]);
    let report = measured(&[C1, "all-associations", "all-inclusions", "all-extensions"]);
    let sizes: Vec<_> = report.criteria.values().map(|t| (t.requirements, t.covered)).collect();
    assert_eq!(sizes, [(26, 26), (10, 10), (11, 11), (5, 5)]);
}

#[test]
fn the_combinations_are_those_of_table_1() {
    let report = measured(&[C2]);
    let rows: Vec<String> = report.tables[0].rows.iter().map(|row| row.cells.join(" ")).collect();
    assert_eq!(report.tables[0].columns[1..4], ["12-11", "13-11", "14-11"]);
    assert_eq!(
        rows,
        [
            "r1 E E E infeasible",
            "r2 E E NE infeasible",
            "r3 E NE E covered",
            "r4 E NE NE covered",
            "r5 NE E E covered",
            "r6 NE E NE covered",
            "r7 NE NE E missed",
            "r8 NE NE NE missed",
        ]
    );
    let reason = report.requirements[0].verdict.detail();
    assert_has(&reason, "needs `incoming call`");
    assert_has(&reason, "needs `outgoing call`");
    assert!(!reason.contains("three days"), "{reason}");
    assert_has(&report.requirements[6].verdict.detail(), "`change of date`");
}

#[test]
fn two_more_scenarios_cover_r7_and_r8() {
    let model = open("b.usecases", FLOWS);
    let report = model.generate(&[C1, C2], suite(TESTS), &Options::default()).unwrap();
    assert_eq!((report.summary.tally.covered, report.summary.tally.infeasible), (32, 2));
    assert_eq!(report.tests.len(), suite(TESTS).len() + 2);
}

#[test]
fn check_makes_the_papers_finding() {
    let report = check(&*open("b.usecases", FLOWS));
    assert_findings(&report, &["`Check Credit Period` has no behaviour but its extensions"]);
}

#[test]
fn the_diagram_agrees_with_the_flows() {
    let both = |diagram| load(&[("b.usecases", FLOWS), ("b.puml", diagram)], 2).unwrap();
    assert_eq!(counts(&*both(DIAGRAM)), [3, 16, 10, 11, 5, 0]);
    assert_eq!(check(&*both(DIAGRAM)).diagnostics.len(), 1);
    let wrong = DIAGRAM.replace("UC8 ..> UC6", "UC6 ..> UC8").replace("Client -- UC4\n", "");
    assert_findings(
        &check(&*both(&wrong)),
        &["the other way round", "`Client` is an actor of `Recharge Phone`, but", "no behaviour"],
    );
}

#[test]
fn the_diagram_alone_proves_nothing_infeasible_and_says_why() {
    let report = generate(&*open("b.puml", DIAGRAM), &[C1, C2]);
    assert_eq!(report.summary.tally.covered, 34);
    assert_has(&report.notes[0], "independent");
}

#[test]
fn every_verdict_colours_something_that_is_drawn() {
    let mut drawn = Vec::new();
    for picture in open("b.usecases", FLOWS).pictures(&[], &Options::default()).unwrap() {
        match picture {
            Picture::Graph(graph) => {
                assert_eq!((graph.nodes.len(), graph.edges.len()), (19, 26));
                drawn.extend(graph.nodes.into_iter().map(|node| node.id));
                drawn.extend(graph.edges.into_iter().map(|edge| edge.id));
            }
            Picture::Table(table) => drawn.extend(table.rows.into_iter().flat_map(|r| r.element)),
            Picture::Matrix(_) => unreachable!(),
        }
    }
    for requirement in measured(&[C1, C2, "pairwise", "all-scenarios"]).requirements {
        assert!(requirement.place.is_some() && !requirement.elements.is_empty());
        assert!(requirement.elements.iter().all(|id| drawn.contains(id)), "{requirement:?}");
    }
}

#[test]
fn a_path_leads_to_a_use_case_or_a_relationship() {
    let model = open("b.usecases", FLOWS);
    for goal in ["notify low credit", "8-6", "Notify Low Credit extends Check Credit"] {
        let report = model.path(&Source::new("EXPR", goal), None, &Options::default()).unwrap();
        assert!(matches!(report.requirements[0].verdict, Verdict::Covered { .. }));
        assert_has(&report.tests[0].steps[0].story.join("\n"), "credit is low");
    }
}
