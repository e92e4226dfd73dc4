//! The file forms, whole and damaged.

use specwalk_core::{Options, Picture};

use crate::{BOOKSTORE, LAMP, ZOO, cover, load, load_files, simulate};

fn error(text: &str) -> String {
    load(text).err().unwrap().to_string()
}

#[test]
fn rows_are_run_and_point_into_their_file() {
    assert_eq!(simulate(LAMP, &[("init", "L")]).0, ["it's on", "40"]);
    let report = cover(LAMP, &["anav"], &[("init", "Lamp")]);
    let step = &report.requirements[1];
    assert_eq!(step.id, "anav:Lamp in On: `self->RM[R1.'lights']`: R1 is empty");
    assert_eq!(step.place.as_ref().unwrap().to_string(), "m/model.xtuml:21:28");
    assert_eq!(step.verdict.name(), "covered");
}

#[test]
fn a_body_in_another_dialect_is_named_and_left_out() {
    let report = cover(LAMP, &["statement"], &[]);
    assert_eq!((&report.stats["bodies"], &report.stats["bodies_left_out"]), (&2.into(), &1.into()));
    assert_eq!(report.summary.tally.requirements, 5);
    assert_eq!(report.tables.last().unwrap().rows[0].cells, ["dim", "in MASL"]);
}

#[test]
fn a_cut_off_file_names_the_element() {
    let cut = |text: &str, at: &str| error(&text[..text.find(at).unwrap()]);
    assert_eq!(
        cut(LAMP, "'RM'"),
        "m/model.xtuml:8:1: error: the file is cut off: it ends inside the `O_OBJ` row for `Room`"
    );
    assert!(
        cut(BOOKSTORE, "state Placed").ends_with("the file is cut off: it ends inside `Order`")
    );
}

#[test]
fn an_empty_file_in_a_project_is_an_error() {
    let error = load_files(&[("m/a.xtuml", BOOKSTORE), ("m/b.xtuml", "\n")]).err().unwrap();
    assert_eq!(error.to_string(), "m/b.xtuml: error: the file is empty; it may be cut off");
}

#[test]
fn a_dangling_reference_names_who_refers() {
    let message = error(&LAMP.replace("O_OBJ VALUES (7,", "O_OBJ VALUES (70,"));
    assert!(
        message.starts_with("m/model.xtuml:11:28: error: association R1 refers to the class"),
        "{message}"
    );
}

#[test]
fn a_tree_needs_every_file_that_it_announces() {
    let package = ("m/P/P.xtuml", "package P is class Cat; end package;");
    let class = ("m/P/Cat/Cat.xtuml", "within P is class Cat is end class; end;");
    assert!(load_files(&[package, class]).is_ok());
    let message = load_files(&[package]).err().unwrap().to_string();
    assert!(
        message.contains("P.xtuml:1:20: error: class `Cat` is defined in none of the files"),
        "{message}"
    );
}

#[test]
fn classes_and_machines_are_drawn() {
    let pictures = load(ZOO).unwrap().pictures(&[], &Options::default()).unwrap();
    let titles: Vec<&str> = pictures.iter().map(Picture::title).collect();
    assert_eq!(
        titles,
        ["Classes of Zoo", "States of Keeper (class)", "States of Lion", "States of Visit"]
    );
    for picture in &pictures {
        let Picture::Graph(graph) = picture else { panic!("not a graph") };
        let has = |id: &String| graph.nodes.iter().any(|node| node.id == *id);
        assert!(graph.edges.iter().all(|edge| has(&edge.from) && has(&edge.to)));
    }
}

#[test]
fn the_starter_has_no_findings() {
    let starter = specwalk_xtuml::NOTATIONS[0].starter.unwrap();
    assert!(load(starter).unwrap().check(&[], &Options::default()).unwrap().diagnostics.is_empty());
    assert_eq!(simulate(starter, &[("call", "test_lending")]).0, ["Emma is lent to Mary"]);
}
