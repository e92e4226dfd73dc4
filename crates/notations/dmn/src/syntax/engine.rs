//! Which engine a file was saved for. Engines differ where the standard is silent or vague, and a
//! test must expect what the user's own engine gives.

use specwalk_core::xml::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Standard,
    Camunda7,
    Camunda8,
    Drools,
}

/// The hosts in the namespaces that Drools' editors have written over the years.
const DROOLS: &[&str] = &["drools.org", "kie.org", "kiegroup.org", "kie.apache.org"];

impl Engine {
    /// Each modeller leaves a namespace of its own on the root element.
    pub fn of(root: Node) -> Self {
        let mentions = |host: &&str| {
            let declared = root.namespaces().map(|namespace| namespace.uri());
            declared.chain(root.attribute("namespace")).any(|uri| uri.contains(host))
        };
        let platform = ("http://camunda.org/schema/modeler/1.0", "executionPlatform");
        if root.attribute(platform) == Some("Camunda Cloud") {
            Self::Camunda8
        } else if mentions(&"camunda.org") {
            Self::Camunda7
        } else if DROOLS.iter().any(mentions) {
            Self::Drools
        } else {
            Self::Standard
        }
    }

    pub fn is_camunda(self) -> bool {
        matches!(self, Self::Camunda7 | Self::Camunda8)
    }
}
