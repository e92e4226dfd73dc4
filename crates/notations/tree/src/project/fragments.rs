//! The definitions in a project's XML files: tracks, messages, variables and mappings.

use indexmap::IndexMap;
use specwalk_core::xml::{self, Node};
use specwalk_core::{Diagnostic, Place, Result, Source, names};

use super::markup::{self, Content, attribute, is_generator};
use crate::scan::noting;

/// Definitions by name, each with its place.
pub type Named<T> = IndexMap<String, (T, Place)>;

#[derive(Default)]
pub struct Fragments {
    pub tracks: Named<Role>,
    /// Each message slot with its track, in the order of the tracks' activities.
    pub slots: Named<String>,
    pub messages: Named<Vec<Content>>,
    pub variables: Named<Named<Vec<Content>>>,
    pub mappings: Named<Vec<(Entry, Place)>>,
}

/// In the order in which a test case lists its tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Client,
    Partner,
    Human,
}

pub enum Entry {
    Extends(String),
    Variable { variable: String, instance: String },
    Message { message: String, slot: String },
    DeactivateSlot(String),
    DeactivateTrack(String),
}

const DEFINITIONS: [&str; 4] =
    ["partnerTrackSequence", "messageExchange", "variableDefinition", "mapping"];
const ENTRIES: [&str; 5] =
    ["extends", "useVariable", "useMessageExchange", "deactivateSlot", "deactivateTrack"];

impl Fragments {
    /// Reads the definitions at any depth below `node`.
    pub fn read(&mut self, source: &Source, node: Node, errors: &mut Vec<Diagnostic>) {
        let tag = node.tag_name().name();
        if !is_generator(node) || ["variableDefinitions", "mappings"].contains(&tag) {
            let children = node.children().filter(Node::is_element);
            return children.for_each(|child| self.read(source, child, errors));
        }
        noting(self.definition(source, node), errors);
    }

    fn definition(&mut self, source: &Source, node: Node) -> Result<()> {
        let (tag, place) = (tag(source, node, &DEFINITIONS)?, xml::place(source, node));
        let name = attribute(source, node, "name")?;
        let children = node.children().filter(Node::is_element);
        match tag {
            "partnerTrackSequence" => {
                let role = match node.attribute("type").map(names::fold).as_deref() {
                    None | Some("normal") => Role::Partner,
                    Some("client") => Role::Client,
                    Some("human") => Role::Human,
                    Some(other) => {
                        let error =
                            markup::error(source, node, format!("`{other}` is no type of track"));
                        return Err(error.help("use `client`, `human` or `normal`").into());
                    }
                };
                if let Some((_, first)) =
                    self.tracks.values().find(|(other, _)| role == Role::Client && *other == role)
                {
                    let error =
                        Diagnostic::error("duplicate", "there are two client tracks").at(place);
                    return Err(error.related(first.clone(), "first here").into());
                }
                define(&mut self.tracks, "track", name.clone(), role, place)?;
                for child in children {
                    self::tag(source, child, &["messageSlot"])?;
                    let place = xml::place(source, child);
                    define(&mut self.slots, "slot", text(child), name.clone(), place)?;
                }
                Ok(())
            }
            "messageExchange" => {
                let mut activities = markup::content(source, node, None)?;
                activities.retain(|part| matches!(part, Content::Element(_) | Content::Slot(..)));
                define(&mut self.messages, "message", name, activities, place)
            }
            "variableDefinition" => {
                let mut instances = Named::new();
                for child in children {
                    self::tag(source, child, &["instance"])?;
                    let mut content = markup::content(source, child, None)?;
                    markup::trim(&mut content);
                    let name = attribute(source, child, "name")?;
                    define(&mut instances, "instance", name, content, xml::place(source, child))?;
                }
                define(&mut self.variables, "variable", name, instances, place)
            }
            _ => {
                let entries =
                    children.map(|child| Ok((entry(source, child)?, xml::place(source, child))));
                define(&mut self.mappings, "mapping", name, entries.collect::<Result<_>>()?, place)
            }
        }
    }
}

fn entry(source: &Source, node: Node) -> Result<Entry> {
    let get = |name| attribute(source, node, name);
    Ok(match tag(source, node, &ENTRIES)? {
        "extends" => Entry::Extends(text(node)),
        "useVariable" => {
            Entry::Variable { variable: get("variableName")?, instance: get("variableInstance")? }
        }
        "useMessageExchange" => {
            Entry::Message { message: get("messageName")?, slot: get("messageSlot")? }
        }
        "deactivateSlot" => Entry::DeactivateSlot(get("name")?),
        _ => Entry::DeactivateTrack(get("name")?),
    })
}

fn text(node: Node) -> String {
    let texts = node.children().filter(Node::is_text).filter_map(|child| child.text());
    texts.collect::<String>().trim().to_owned()
}

fn tag(source: &Source, node: Node, known: &[&'static str]) -> Result<&'static str> {
    let name = node.tag_name().name();
    known.iter().copied().find(|word| *word == name).ok_or_else(|| {
        let error = markup::error(source, node, format!("`{name}` cannot stand here"));
        error.help(format!("use {}", names::list(known, "or"))).suggest(name, known).into()
    })
}

fn define<T>(all: &mut Named<T>, what: &str, name: String, value: T, place: Place) -> Result<()> {
    if let Some((_, first)) = all.get(&name) {
        let error = Diagnostic::error("duplicate", format!("there are two {what}s named `{name}`"));
        return Err(error.at(place).related(first.clone(), "first here").into());
    }
    all.insert(name, (value, place));
    Ok(())
}

/// The index of a definition that is named at `place`.
pub fn find<T>(all: &Named<T>, what: &str, name: &str, place: &Place) -> Result<usize> {
    all.get_index_of(name).ok_or_else(|| {
        let error = Diagnostic::error("unknown-name", format!("there is no {what} `{name}`"));
        error.at(place.clone()).suggest(name, all.keys()).into()
    })
}
