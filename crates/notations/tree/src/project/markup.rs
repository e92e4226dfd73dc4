//! Pieces of XML with holes in them, and writing them out.

use std::sync::Arc;

use specwalk_core::xml::{self, Node};
use specwalk_core::{Diagnostic, Error, Place, Result, Source};

pub const GENERATOR: &str = "bpelunit.net/classificationTreeSuiteGenerator.xsd";
const SUITE: &str = "http://www.bpelunit.org/schema/testSuite";

#[derive(Clone, Debug)]
pub enum Content {
    Element(Element),
    Text(String),
    Comment(String),
    /// A variable slot.
    Slot(String, Box<Place>),
}

#[derive(Clone, Debug, Default)]
pub struct Element {
    /// With its prefix.
    pub name: String,
    /// Every prefix in scope, since XPath and attribute values use them too. The default is "".
    pub namespaces: Arc<Vec<(String, String)>>,
    pub attributes: Vec<(String, String)>,
    pub content: Vec<Content>,
}

impl Element {
    pub fn local_name(&self) -> &str {
        self.name.rsplit(':').next().unwrap_or_default()
    }

    /// An element in this one's namespace.
    pub fn kin(&self, name: &str, attributes: &[(&str, &str)], content: Vec<Content>) -> Content {
        let prefix = &self.name[..self.name.len() - self.local_name().len()];
        let (name, namespaces) = (format!("{prefix}{name}"), self.namespaces.clone());
        let attributes = attributes.iter().map(|&(key, value)| (key.into(), value.into()));
        Content::Element(Self { name, namespaces, attributes: attributes.collect(), content })
    }
}

pub fn is_generator(node: Node) -> bool {
    node.is_element() && node.tag_name().namespace() == Some(GENERATOR)
}

pub fn error(source: &Source, node: Node, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("xml", message).at(xml::place(source, node))
}

pub fn attribute(source: &Source, node: Node, name: &str) -> Result<String> {
    let tag = node.tag_name().name();
    let missing = || error(source, node, format!("`{tag}` needs the attribute `{name}`"));
    Ok(node.attribute(name).ok_or_else(missing)?.trim().to_owned())
}

pub fn base(source: &Source, root: Node) -> Result<Element> {
    let base = element(source, root, None)?;
    if !root.has_tag_name((SUITE, "testSuite"))
        || !root.children().any(|n| n.has_tag_name((SUITE, "testCases")))
    {
        let message = "the base file must be a BPELUnit `testSuite` with `testCases`";
        return Err(error(source, root, message).into());
    }
    if let Some((_, place)) = slots(&base.content).first() {
        return Err(Error::new("xml", "the base file cannot have slots").or_at(Some(place)));
    }
    Ok(base)
}

/// What stands inside a node. `scope` is shared with the elements that declare nothing new.
pub fn content(source: &Source, parent: Node, scope: Option<&Element>) -> Result<Vec<Content>> {
    let mut all = Vec::new();
    for node in parent.children() {
        let text = || node.text().unwrap_or_default().to_owned();
        if is_generator(node) {
            let (tag, place) = (node.tag_name().name(), xml::place(source, node));
            if tag != "variableSlot" {
                let message = format!("`{tag}` cannot stand in a message or an instance");
                return Err(error(source, node, message).suggest(tag, ["variableSlot"]).into());
            }
            all.push(Content::Slot(attribute(source, node, "name")?, Box::new(place)));
        } else if node.is_element() {
            all.push(Content::Element(element(source, node, scope)?));
        } else if node.is_comment() {
            all.push(Content::Comment(text()));
        } else if node.is_text() {
            all.push(Content::Text(text()));
        }
    }
    Ok(all)
}

fn element(source: &Source, node: Node, scope: Option<&Element>) -> Result<Element> {
    let text = source.text();
    let tag = &text[node.range().start + 1..];
    let name =
        tag[..tag.find(|c: char| c.is_whitespace() || "/>".contains(c)).unwrap_or(0)].to_owned();
    let declared =
        node.namespaces().filter(|space| space.uri() != GENERATOR && space.name() != Some("xml"));
    let mut namespaces: Vec<_> = declared
        .map(|space| (space.name().unwrap_or("").to_owned(), space.uri().to_owned()))
        .collect();
    if namespaces.iter().all(|(prefix, _)| !prefix.is_empty()) {
        namespaces.push(Default::default());
    }
    let shared =
        scope.map(|scope| &scope.namespaces).filter(|shared| ***shared == namespaces).cloned();
    let kept = node.attributes().filter(|a| a.namespace() != Some(GENERATOR));
    let attributes =
        kept.map(|a| (text[a.range_qname()].to_owned(), a.value().to_owned())).collect();
    let namespaces = shared.unwrap_or_else(|| Arc::new(namespaces));
    let mut element = Element { name, namespaces, attributes, content: Vec::new() };
    element.content = content(source, node, Some(&element))?;
    Ok(element)
}

/// The variable slots at any depth.
pub fn slots(content: &[Content]) -> Vec<(&str, &Place)> {
    let mut all = Vec::new();
    for part in content {
        match part {
            Content::Element(element) => all.extend(slots(&element.content)),
            Content::Slot(name, place) => all.push((name.as_str(), &**place)),
            _ => {}
        }
    }
    all
}

fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace()
}

/// Drops the white space around content.
pub fn trim(content: &mut [Content]) {
    if let Some(Content::Text(text)) = content.first_mut() {
        *text = text.trim_start_matches(is_blank).to_owned();
    }
    if let Some(Content::Text(text)) = content.last_mut() {
        *text = text.trim_end_matches(is_blank).to_owned();
    }
}

/// The text of content that has no elements.
pub fn plain_text(content: &[Content]) -> Option<String> {
    let text = |part: &Content| match part {
        Content::Element(_) => None,
        Content::Text(text) => Some(text.clone()),
        _ => Some(String::new()),
    };
    content.iter().map(text).collect()
}

/// Content on its own, declaring every prefix.
pub fn to_string(content: &[Content]) -> String {
    let mut writer = Writer { out: String::new(), scope: vec![("", "")] };
    writer.content(content, Some(0));
    writer.out.trim_matches(is_blank).to_owned()
}

struct Writer<'a> {
    out: String,
    scope: Vec<(&'a str, &'a str)>,
}

impl<'a> Writer<'a> {
    /// Indents by `depth`, unless text stands among the elements, or around them.
    fn content(&mut self, content: &'a [Content], depth: Option<usize>) -> bool {
        let has_text = content
            .iter()
            .any(|part| matches!(part, Content::Text(text) if !text.chars().all(is_blank)));
        let depth = if has_text { None } else { depth };
        let start = self.out.len();
        for part in content {
            match (part, depth) {
                (Content::Text(_), Some(_)) | (Content::Slot(..), _) => continue,
                (_, Some(depth)) => self.new_line(depth),
                _ => {}
            }
            match part {
                Content::Element(element) => self.element(element, depth),
                Content::Comment(text) => self.out += &format!("<!--{text}-->"),
                Content::Text(text) => self.escape(text, false),
                Content::Slot(..) => {}
            }
        }
        depth.is_some() && self.out.len() > start
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n('\t', depth));
    }

    fn element(&mut self, element: &'a Element, depth: Option<usize>) {
        let outer = self.scope.len();
        self.out += &format!("<{}", element.name);
        for (prefix, uri) in element.namespaces.iter() {
            let declared = self.scope.iter().rfind(|(known, _)| known == prefix);
            if declared.is_none_or(|(_, known)| known != uri) {
                self.attribute(format!("xmlns:{prefix}").trim_end_matches(':'), uri);
                self.scope.push((prefix, uri));
            }
        }
        element.attributes.iter().for_each(|(name, value)| self.attribute(name, value));
        self.out.push('>');
        let start = self.out.len();
        let keeps = element.attributes.iter().any(|(k, v)| k == "xml:space" && v == "preserve");
        let depth = if keeps { None } else { depth };
        let indented = self.content(&element.content, depth.map(|depth| depth + 1));
        if let Some(depth) = depth {
            if indented {
                self.new_line(depth);
            } else {
                // As the original does, so that a slot on a line of its own gives a clean value.
                let inside = self.out.split_off(start);
                self.out += inside.trim_matches(is_blank);
            }
        }
        if self.out.len() == start {
            self.out.insert(start - 1, '/');
        } else {
            self.out += &format!("</{}>", element.name);
        }
        self.scope.truncate(outer);
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.out += &format!(" {name}=\"");
        self.escape(value, true);
        self.out.push('"');
    }

    fn escape(&mut self, text: &str, in_attribute: bool) {
        for c in text.chars() {
            match c {
                '&' => self.out += "&amp;",
                '<' => self.out += "&lt;",
                '>' => self.out += "&gt;",
                '\r' => self.out += "&#13;",
                '"' | '\n' | '\t' if in_attribute => self.out += &format!("&#{};", c as u32),
                '\n' | '\t' => self.out.push(c),
                // XML cannot hold these at all, but a cell can.
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => self.out.push('\u{fffd}'),
                _ => self.out.push(c),
            }
        }
    }
}
