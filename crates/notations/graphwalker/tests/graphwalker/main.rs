//! GraphWalker models, through the interface that the commands use.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod brute_force;
mod readers;
mod scripts;
mod test_data;
mod walks;

use std::path::PathBuf;

use serde_json::{Value, json};
use specwalk_core::{Model, Options, Reader, Report, Result, Test, Verdict};
use specwalk_graphwalker::NOTATIONS;

const KIOSK: &str = include_str!("../../../../../examples/locker/kiosk.json");
const COURIER: &str = include_str!("../../../../../examples/locker/courier.graphml");

fn load_with(files: &[(&str, &str)], options: &Options) -> Result<Box<dyn Model>> {
    let reader =
        files.iter().fold(Reader::default(), |reader, (name, text)| reader.with_text(name, *text));
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| name.into()).collect();
    (NOTATIONS[0].load)(&paths, &reader, options)
}

fn load(files: &[(&str, &str)]) -> Box<dyn Model> {
    load_with(files, &Options::default()).unwrap()
}

fn locker() -> Box<dyn Model> {
    load(&[("kiosk.json", KIOSK), ("courier.graphml", COURIER)])
}

/// A model that starts at `a`. An edge is `name source target`, a guard and an action.
fn sketch(actions: &str, edges: &[(&str, &str, &str)]) -> String {
    let mut vertices = vec!["a"];
    let edge = |&(ends, guard, action): &(&'_ str, &str, &str)| {
        let words: Vec<&str> = ends.split(' ').collect();
        json!({"id": words[0], "name": words[0], "sourceVertexId": words[1], "targetVertexId": words[2], "guard": guard, "actions": [action]})
    };
    vertices.extend(edges.iter().flat_map(|edge| edge.0.split(' ').skip(1)));
    vertices.sort_unstable();
    vertices.dedup();
    let vertices: Value = vertices.iter().map(|id| json!({"id": id, "name": id})).collect();
    let edges: Value = edges.iter().map(edge).collect();
    json!({"models": [{"startElementId": "a", "actions": [actions], "vertices": vertices, "edges": edges}]}).to_string()
}

fn model(actions: &str, edges: &[(&str, &str, &str)]) -> Box<dyn Model> {
    load(&[("m.json", &sketch(actions, edges))])
}

fn generate(model: &dyn Model, criteria: &[&str]) -> Report {
    model.generate(criteria, Vec::new(), &Options::default()).unwrap()
}

/// Why a file is refused, on loading or by `check`.
fn refusal(name: &str, text: &str) -> String {
    let options = Options::default();
    let checked = load_with(&[(name, text)], &options).and_then(|model| model.check(&[], &options));
    checked.unwrap_err().to_string()
}

fn verdict<'a>(report: &'a Report, start: &str) -> &'a Verdict {
    &report
        .requirements
        .iter()
        .find(|requirement| requirement.text.starts_with(start))
        .unwrap()
        .verdict
}

fn actions(test: &Test) -> String {
    test.steps.iter().map(|step| step.action.as_str()).collect::<Vec<_>>().join(" ")
}
