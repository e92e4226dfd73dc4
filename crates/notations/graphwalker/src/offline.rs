//! Walks as GraphWalker and AltWalker write them.

use serde_json::json;
use specwalk_core::{
    Call, Diagnostic, Error, Machine, Options, Place, Result, Source, Step, Test, Value, Values,
    json_error, names, show_value,
};

use crate::interpreter::Walk;
use crate::model::{Element, Graph, ID};

pub(crate) const PLAIN: &str = "graphwalker";
pub(crate) const VERBOSE: &str = "graphwalker-verbose";
pub(crate) const ALTWALKER: &str = "altwalker";

const NAME: &str = "currentElementName";
const ELEMENT_ID: &str = "currentElementID";
const MODEL: &str = "modelName";

pub(crate) fn write(
    graph: &Graph,
    format: &str,
    tests: &[Test],
    options: &Options,
) -> Result<String> {
    let mut lines = Vec::new();
    for test in chosen(tests, options)? {
        let mut walk = Walk::new(graph);
        for index in (0..test.steps.len()).filter(|&index| test.steps[index].expect.accepted) {
            let before = walk.clone();
            if let (_, Some(finding)) = test.replay_step(index, &mut walk)? {
                return Err(finding.into());
            }
            let Some(drawn) = walk.at.map(|at| &graph.elements[at]) else { continue };
            lines.push(match format {
                PLAIN => json!({ NAME: drawn.name }),
                VERBOSE => verbose(drawn, if drawn.is_edge() { &before } else { &walk }),
                _ => json!({ "id": drawn.id, "name": drawn.name, MODEL: graph.models[drawn.model].name }),
            });
        }
    }
    Ok(match format {
        ALTWALKER => format!("{:#}\n", Value::from(lines)),
        _ => lines.iter().map(|line| format!("{line}\n")).collect(),
    })
}

/// These formats cannot say where a test ends, so joining two would give a walk that the model forbids.
fn chosen<'a>(tests: &'a [Test], options: &Options) -> Result<&'a [Test]> {
    let count = names::count(tests.len(), "test");
    match options.settings.get::<String>(crate::PICK)?.as_deref() {
        None if tests.len() > 1 => {
            let message = format!("this suite has {count}, and the format holds one walk");
            let help = "choose one with `--pick 1`, or give `--pick all` if the start element resets the system";
            Err(Diagnostic::error("option", message).help(help).into())
        }
        None | Some("all") => Ok(tests),
        Some(text) => {
            let index = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            let unknown = || {
                Error::new("option", format!("there is no walk `{text}`: the suite has {count}"))
            };
            index.and_then(|index| tests.get(index..=index)).ok_or_else(unknown)
        }
    }
}

/// GraphWalker shows the model's own variables: at an edge, as they were before its actions.
fn verbose(drawn: &Element, walk: &Walk) -> Value {
    let graph = walk.graph;
    let variables = graph
        .variables
        .iter()
        .zip(&walk.data)
        .filter(|(variable, _)| variable.model == Some(drawn.model));
    let data = variables.filter_map(|(variable, value)| {
        Some(json!({ &variable.bare: value.as_ref()?.to_string() }))
    });
    let mut line = json!({
        MODEL: graph.models[drawn.model].name,
        "data": data.collect::<Value>(),
        ELEMENT_ID: drawn.id,
        NAME: drawn.name,
    });
    if !drawn.actions.is_empty() {
        line["actions"] =
            drawn.actions.iter().map(|action| json!({ "Action": action.text.value })).collect();
    }
    line["properties"] =
        drawn.properties.iter().map(|(name, value)| json!({ name: value })).collect();
    line
}

/// What `offline` printed, with or without `--verbose`, as one test.
pub(crate) fn read(graph: &Graph, source: &Source, name: &str) -> Result<Test> {
    let mut lines = serde_json::Deserializer::from_str(source.text()).into_iter::<Value>();
    let mut steps = Vec::new();
    while let Some(line) = lines.next() {
        let line = line.map_err(|error| json_error(source, &error))?;
        let end = lines.byte_offset();
        let place = source.place(source.text()[..end].rfind('\n').map_or(0, |at| at + 1)..end);
        let Some(name) = line[NAME].as_str() else {
            let message = format!("this is no line of GraphWalker's: it has no `{NAME}`");
            return Err(Diagnostic::error("suite", message).at(place).into());
        };
        let action = match line[MODEL].as_str() {
            Some(model) if graph.models.len() > 1 => {
                format!("{model}.{}", if name.is_empty() { "unnamed" } else { name })
            }
            _ => name.to_owned(),
        };
        let inputs = line.get(ELEMENT_ID).map(|id| (ID.to_owned(), show_value(id).into()));
        steps.push(step(Call::new(action, inputs.into_iter().collect()), place));
    }
    Ok(Test::new(name, Values::new(), steps))
}

/// The models' predefined paths, each after the start of its model.
pub(crate) fn predefined(graph: &Graph) -> Vec<Test> {
    let with_path = graph.models.iter().enumerate().filter(|(_, model)| !model.path.is_empty());
    let tests = with_path.filter_map(|(index, model)| {
        let start = *graph.starts.iter().find(|&&start| graph.elements[start].model == index)?;
        let lead = (model.path[0].0 != start).then_some((start, &model.place));
        let hops = lead.into_iter().chain(model.path.iter().map(|(edge, place)| (*edge, place)));
        let steps = hops.flat_map(|(first, place)| {
            graph.hop(first).map(|element| step(graph.elements[element].call(), place.clone()))
        });
        let name = format!("the predefined path of {}", model.name);
        Some(Test::new(name, Walk::new(graph).state(), steps.collect()))
    });
    tests.collect()
}

fn step(Call { action, inputs }: Call, place: Place) -> Step {
    Step { action, inputs, place: Some(place.into()), ..Step::default() }
}
