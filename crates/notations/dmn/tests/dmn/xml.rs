//! Writes models in short.

pub fn text(tag: &str, feel: &str) -> String {
    format!(
        "<{tag}><text>{}</text></{tag}>",
        feel.trim().replace('&', "&amp;").replace('<', "&lt;")
    )
}

/// `inputs` is `name: type, ...`. Each decision requires all of those before it.
pub fn model(inputs: &str, decisions: &[(&str, String)]) -> String {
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
pub const ENGINES: [&str; 3] = [
    "namespace='http://camunda.org/schema/1.0/dmn'",
    "xmlns:m='http://camunda.org/schema/modeler/1.0' m:executionPlatform='Camunda Cloud'",
    "xmlns:kie='http://www.drools.org/kie/dmn/1.2'",
];

pub fn saved_for(engine: &str, xml: &str) -> String {
    xml.replacen("<definitions", &format!("<definitions {engine}"), 1)
}

pub fn literal(feel: &str) -> String {
    text("literalExpression", feel)
}

/// The header is `x | y: values => out: values = default`, and a rule `< 5 | - => 1`.
pub fn table(policy: &str, header: &str, rules: &[impl AsRef<str>]) -> String {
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
pub fn one(inputs: &str, policy: &str, header: &str, rules: &[&str]) -> String {
    model(inputs, &[("D", table(policy, header, rules))])
}
