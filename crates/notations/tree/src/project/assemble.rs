//! Putting one test's fragments together: as a BPELUnit case, or as data for a template.

use std::collections::BTreeMap;

use specwalk_core::{Diagnostic, Error, MAX_NESTING, Place, Result, Test, Value, Values};
use specwalk_covering::Row;

use super::BASE_FILE;
use super::fragments::{Fragments, Role};
use super::mappings::{Mapping, key};
use super::markup::{self, Content, Element};
use crate::outline::Outline;

/// Bounds a case in which instances use each other many times over.
const MAX_CASE_BYTES: usize = 16 << 20;
const MAX_SUITE_BYTES: usize = 256 << 20;

pub struct Project {
    /// The suite that the cases are added to.
    pub base: Option<Element>,
    pub fragments: Fragments,
    /// For each parameter and value, its mapping with all that it inherits.
    pub mappings: Vec<Vec<Mapping>>,
}

/// The bindings of one test.
struct Bound<'a> {
    project: &'a Project,
    mapping: Mapping,
    /// The variables whose instances are being filled in.
    open: Vec<usize>,
    /// Roughly what has been put together so far.
    bytes: usize,
}

/// A slot, its message, and that message's activities with their own slots filled.
type Filled = (usize, usize, Vec<Content>);

/// The tracks in the order of a case.
type Tracks<'a> = BTreeMap<(Role, &'a str), Vec<Filled>>;

pub fn suite(
    project: Option<&Project>,
    outline: &Outline,
    tests: &[(&Test, Row)],
) -> Result<String> {
    let Some((project, mut base)) = project.and_then(|all| Some((all, all.base.clone()?))) else {
        let message = format!("a BPELUnit suite needs a project folder with a `{BASE_FILE}`");
        let error = Diagnostic::error("option", message);
        return Err(error.help("for other kinds of tests, use `specwalk export`").into());
    };
    let mut bytes = 0;
    let lists = base.content.iter_mut().filter_map(|part| match part {
        Content::Element(element) if element.local_name() == "testCases" => Some(element),
        _ => None,
    });
    for list in lists.take(1) {
        for (test, row) in tests {
            let in_test = |mut error: Error| {
                error
                    .0
                    .iter_mut()
                    .for_each(|d| d.message = format!("in `{}`, {}", test.name, d.message));
                error
            };
            let mut bound = project.bound(outline, row).map_err(in_test)?;
            let case = case(list, &test.name, bound.tracks().map_err(in_test)?);
            list.content.push(case);
            bytes += bound.bytes;
            if bytes > MAX_SUITE_BYTES {
                let message = format!("the suite would be over {} MiB", MAX_SUITE_BYTES >> 20);
                return Err(Error::new("limit", message));
            }
        }
    }
    let xml = markup::to_string(&[Content::Element(base)]);
    Ok(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}\n"))
}

fn case(list: &Element, name: &str, mut tracks: Tracks) -> Content {
    if tracks.keys().all(|(role, _)| *role != Role::Client) {
        tracks.insert((Role::Client, ""), Vec::new());
    }
    let track = |((role, name), slots): ((Role, &str), Vec<Filled>)| {
        let activities = slots.into_iter().flat_map(|(.., activities)| activities).collect();
        match role {
            Role::Client => list.kin("clientTrack", &[], activities),
            Role::Partner => list.kin("partnerTrack", &[("name", name)], activities),
            Role::Human => list.kin("humanPartnerTrack", &[("name", name)], activities),
        }
    };
    let attributes = [("name", name), ("basedOn", ""), ("abstract", "false"), ("vary", "false")];
    list.kin("testCase", &attributes, tracks.into_iter().map(track).collect())
}

impl Project {
    fn bound(&self, outline: &Outline, row: &[u16]) -> Result<Bound<'_>> {
        let mut all = Mapping::default();
        for ((parameter, value), _) in outline.chosen(row) {
            let mapping = &self.mappings[parameter as usize][value as usize];
            merge(&mut all.variables, &mapping.variables, |variable| {
                key(&self.fragments.variables, variable)
            })?;
            merge(&mut all.slots, &mapping.slots, |slot| key(&self.fragments.slots, slot))?;
            all.dead_slots.extend(&mapping.dead_slots);
            all.dead_tracks.extend(&mapping.dead_tracks);
        }
        Ok(Bound { project: self, mapping: all, open: Vec::new(), bytes: 0 })
    }

    /// Each bound variable's text or XML, and under `tracks` the messages. What cannot be put
    /// together is left out here, since `check` reports it.
    pub fn data(&self, outline: &Outline, row: &[u16]) -> Values {
        let Ok(mut bound) = self.bound(outline, row) else { return Values::new() };
        let (fragments, mut data) = (&self.fragments, Values::new());
        for (variable, (_, place)) in bound.mapping.variables.clone() {
            let (name, mut content) = (key(&fragments.variables, variable), Vec::new());
            if bound.instance(name, &place, 0, &mut content).is_ok() {
                let text =
                    markup::plain_text(&content).unwrap_or_else(|| markup::to_string(&content));
                data.insert(name.to_owned(), text.into());
            }
        }
        let message = |(slot, message, content): Filled| {
            let (slot, name) = (key(&fragments.slots, slot), key(&fragments.messages, message));
            let xml = markup::to_string(&content);
            Value::from_iter([("slot", slot), ("name", name), ("xml", &xml)])
        };
        let track = |((role, name), slots): ((Role, &str), Vec<_>)| {
            let role = Value::from(format!("{role:?}").to_lowercase());
            let messages = slots.into_iter().map(message).collect();
            Value::from_iter([("name", name.into()), ("type", role), ("messages", messages)])
        };
        if let Some(tracks) = bound.tracks().ok().filter(|tracks| !tracks.is_empty()) {
            data.entry("tracks".to_owned())
                .or_insert_with(|| tracks.into_iter().map(track).collect());
        }
        data
    }
}

fn merge<'a>(
    all: &mut BTreeMap<usize, (usize, Place)>,
    more: &BTreeMap<usize, (usize, Place)>,
    name: impl Fn(usize) -> &'a str,
) -> Result<()> {
    for (&at, (thing, place)) in more {
        let (first, other) = all.entry(at).or_insert_with(|| (*thing, place.clone()));
        if first != thing {
            let message = format!("two mappings fill `{}` differently", name(at));
            let error = Diagnostic::error("conflict", message);
            return Err(error.at(place.clone()).related(other.clone(), "the other is here").into());
        }
    }
    Ok(())
}

impl<'a> Bound<'a> {
    /// A track exists once it has a message, even if that message's slot is deactivated.
    fn tracks(&mut self) -> Result<Tracks<'a>> {
        let (fragments, mut tracks) = (&self.project.fragments, Tracks::new());
        for (slot, (message, _)) in self.mapping.slots.clone() {
            let found = fragments.tracks.get_full(&fragments.slots[slot].0);
            let Some((track, name, (role, _))) = found else { continue };
            if self.mapping.dead_tracks.contains(&track) {
                continue;
            }
            let activities = tracks.entry((*role, name)).or_default();
            if !self.mapping.dead_slots.contains(&slot) {
                let mut content = Vec::new();
                self.fill(&fragments.messages[message].0, 0, &mut content)?;
                activities.push((slot, message, content));
            }
        }
        Ok(tracks)
    }

    fn fill(&mut self, content: &[Content], depth: usize, out: &mut Vec<Content>) -> Result<()> {
        for part in content {
            self.bytes += size_of::<Content>();
            match part {
                Content::Slot(name, place) => self.instance(name, place, depth + 1, out)?,
                Content::Element(Element { name, namespaces, attributes, content: inner }) => {
                    self.bytes += name.len()
                        + attributes.iter().map(|(n, value)| n.len() + value.len()).sum::<usize>();
                    let mut content = Vec::new();
                    self.fill(inner, depth + 1, &mut content)?;
                    let (name, namespaces, attributes) =
                        (name.clone(), namespaces.clone(), attributes.clone());
                    out.push(Content::Element(Element { name, namespaces, attributes, content }));
                }
                Content::Text(text) | Content::Comment(text) => {
                    self.bytes += text.len();
                    out.push(part.clone());
                }
            }
        }
        Ok(())
    }

    fn instance(
        &mut self,
        name: &str,
        place: &Place,
        depth: usize,
        out: &mut Vec<Content>,
    ) -> Result<()> {
        let variables = &self.project.fragments.variables;
        let error =
            |code, message: String| Err(Diagnostic::error(code, message).at(place.clone()).into());
        let bound = variables
            .get_index_of(name)
            .and_then(|at| Some((at, self.mapping.variables.get(&at)?.0)));
        let Some((variable, instance)) = bound else {
            return error("unbound-slot", format!("nothing binds the slot `{name}`"));
        };
        if self.open.contains(&variable) {
            return error("cycle", format!("the variable `{name}` contains itself"));
        }
        if depth > MAX_NESTING || self.bytes > MAX_CASE_BYTES {
            let size = MAX_CASE_BYTES >> 20;
            let message =
                format!("the messages are over {size} MiB, or nested over {MAX_NESTING} deep");
            return error("limit", message);
        }
        self.open.push(variable);
        let filled = self.fill(&variables[variable].0[instance].0, depth, out);
        self.open.pop();
        filled
    }
}
