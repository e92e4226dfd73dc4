//! DMN models, through the interface that the command line uses.

mod brute_force;
mod checks;
mod evaluation;
mod reading;
mod suites;

use std::path::PathBuf;

use specwalk_core::{Call, Model, Options, Reader, Report, Result, Source, Value, Verdict};

const ALL: &[&str] = &["rows", "boundaries", "mcdc"];
const SHIPPING: &str = include_str!("../../../../../examples/shipping.dmn");
const DISCOUNT: &str = include_str!("../../../../../examples/discount.dmn");
const SHIPPING_TESTS: &str = include_str!("../../../../../examples/shipping-test.xml");

fn load_with(xml: &str, options: &Options) -> Result<Box<dyn Model>> {
    let reader = Reader::default().with_text("m.dmn", xml);
    (specwalk_dmn::NOTATIONS[0].load)(&[PathBuf::from("m.dmn")], &reader, options)
}

fn load(xml: &str) -> Box<dyn Model> {
    load_with(xml, &Options::default()).unwrap_or_else(|error| panic!("{error}\n{xml}"))
}

fn refusal(xml: &str) -> String {
    load_with(xml, &Options::default()).err().expect("the model was read").to_string()
}

fn text(tag: &str, feel: &str) -> String {
    format!(
        "<{tag}><text>{}</text></{tag}>",
        feel.trim().replace('&', "&amp;").replace('<', "&lt;")
    )
}

/// `inputs` is `name: type, ...`. Each decision requires all of those before it.
fn model(inputs: &str, decisions: &[(&str, String)]) -> String {
    let mut xml = "<definitions xmlns='https://www.omg.org/spec/DMN/20230324/MODEL/'>\n".to_owned();
    for (name, kind) in inputs.split(", ").filter_map(|input| input.split_once(": ")) {
        xml += &format!("<inputData name='{name}'><variable typeRef='{kind}'/></inputData>\n");
    }
    for (index, (name, logic)) in decisions.iter().enumerate() {
        let link = |to| {
            format!(
                "<informationRequirement><requiredDecision href='#d{to}'/></informationRequirement>"
            )
        };
        let links: String = (0..index).map(link).collect();
        xml += &format!("<decision id='d{index}' name='{name}'>{links}\n{logic}</decision>\n");
    }
    xml + "</definitions>"
}

/// What the modellers for Camunda 7, Camunda 8 and Drools add to the root element.
const ENGINES: [&str; 3] = [
    "namespace='http://camunda.org/schema/1.0/dmn'",
    "xmlns:m='http://camunda.org/schema/modeler/1.0' m:executionPlatform='Camunda Cloud'",
    "xmlns:kie='http://www.drools.org/kie/dmn/1.2'",
];

fn saved_for(engine: &str, xml: &str) -> String {
    xml.replacen("<definitions", &format!("<definitions {engine}"), 1)
}

fn literal(feel: &str) -> String {
    text("literalExpression", feel)
}

/// The header is `x | y: values => out: values = default`, and a rule `< 5 | - => 1`.
fn table(policy: &str, header: &str, rules: &[impl AsRef<str>]) -> String {
    let (policy, aggregation) = policy.split_once('/').unwrap_or((policy, ""));
    let mut xml = format!("<decisionTable hitPolicy='{policy}' aggregation='{aggregation}'>");
    let (inputs, outputs) = header.split_once("=>").expect("a header has an arrow");
    for input in inputs.split('|') {
        let (expr, values) = input.split_once(':').unwrap_or((input, ""));
        xml += &format!(
            "<input>{}{}</input>",
            text("inputExpression", expr),
            text("inputValues", values)
        );
    }
    for output in outputs.split('|') {
        let (output, default) = output.split_once(" = ").unwrap_or((output, ""));
        let (name, values) = output.split_once(':').unwrap_or((output, ""));
        let (values, default) = (text("outputValues", values), text("defaultOutputEntry", default));
        xml += &format!("<output name='{}'>{values}{default}</output>", name.trim());
    }
    for rule in rules {
        let (cells, values) = rule.as_ref().split_once("=>").expect("a rule has an arrow");
        let cells = cells.split('|').map(|cell| text("inputEntry", cell));
        let values = values.split('|').map(|value| text("outputEntry", value));
        xml += &format!("\n<rule>{}</rule>", cells.chain(values).collect::<String>());
    }
    xml + "</decisionTable>"
}

/// A model of one table, `D`.
fn one(inputs: &str, policy: &str, header: &str, rules: &[&str]) -> String {
    model(inputs, &[("D", table(policy, header, rules))])
}

fn call(inputs: Value) -> Call {
    Call::new("decide", serde_json::from_value(inputs).expect("inputs are an object"))
}

/// The result of the last decision.
fn decide(model: &dyn Model, inputs: Value) -> Value {
    let mut machine = model.start(&Default::default(), &Options::default()).expect("it starts");
    machine.step(&call(inputs)).expect("the inputs fit").values.pop().expect("it has a decision").1
}

fn generate(model: &dyn Model, criteria: &[&str]) -> Report {
    model.generate(criteria, Vec::new(), &Options::default()).expect("no tests were given")
}

fn path(model: &dyn Model, goal: &str) -> Verdict {
    let report = model.path(&Source::new("EXPR", goal), None, &Options::default());
    report.unwrap_or_else(|error| panic!("{goal}: {error}")).requirements.remove(0).verdict
}
