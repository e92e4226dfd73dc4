//! Checking the lists of relationships, and the diagrams, against the flows.

use std::collections::HashSet;

use specwalk_core::Diagnostic;

use super::Builder;
use crate::model::CaseId;
use crate::name::{Name, key};
use crate::syntax::diagram::LinkKind;
use crate::syntax::flows::List;

type Link = (LinkKind, usize, usize);

impl<'a> Builder<'a> {
    fn lists(&self) -> impl Iterator<Item = (CaseId, LinkKind, &'a List)> + use<'a> {
        self.descriptions.iter().enumerate().flat_map(|(id, description)| {
            let includes = description.include_list.iter().map(move |l| (id, LinkKind::Include, l));
            includes.chain(description.extend_list.iter().map(move |l| (id, LinkKind::Extend, l)))
        })
    }

    /// An item is a pair in the direction of the arrow, such as `15-5`, or the other use case.
    fn listed_link(&self, owner: CaseId, kind: LinkKind, item: &Name) -> Option<Link> {
        let find = |name: &str| self.system.case_keys.get(&key(name)).copied();
        let pair = |(at, dash): (usize, &str)| {
            let (tail, head) = (find(&item.text[..at])?, find(&item.text[at + dash.len()..])?);
            Some(if kind == LinkKind::Include { (kind, tail, head) } else { (kind, head, tail) })
        };
        let alone = find(&item.text).map(|other| (kind, owner, other));
        alone.or_else(|| item.text.match_indices(['-', '–', '—']).find_map(pair))
    }

    /// A list stands in for a flow that is not written yet.
    pub(super) fn read_lists(&mut self) {
        for (owner, kind, list) in self.lists() {
            for item in &list.items {
                let Some(link @ (_, base, other)) = self.listed_link(owner, kind, item) else {
                    let message = format!("`{}` is not a pair of known use cases", item.text);
                    let help = "write two identifiers in the direction of the arrow, as in `5-7`";
                    let error = Diagnostic::error("unknown-use-case", message).help(help);
                    self.errors.push(error.at(item.place.clone()));
                    continue;
                };
                if !self.system.cases[base].described {
                    self.links.entry(link).or_insert_with(|| item.place.clone());
                }
                self.listed
                    .entry(base)
                    .or_default()
                    .extend((kind == LinkKind::Extend).then_some(other));
            }
        }
        for &(_, base, other) in self.drawn.keys().filter(|link| link.0 == LinkKind::Extend) {
            self.listed.entry(base).or_default().push(other);
        }
    }

    pub(super) fn check_lists(&mut self) {
        let mut findings = Vec::new();
        for (owner, kind, list) in self.lists() {
            let mut listed = HashSet::new();
            for item in &list.items {
                let Some(link) = self.listed_link(owner, kind, item) else { continue };
                listed.insert(link);
                if !self.links.contains_key(&link) {
                    let finding = self.not_in_text("list-mismatch", "the list", link);
                    findings.push(finding.at(item.place.clone()));
                }
            }
            let case = &self.system.cases[owner];
            let in_flow = if kind == LinkKind::Include { &case.includes } else { &case.extensions };
            for relation in in_flow.iter().map(|&id| &self.system.relations[id]) {
                if !listed.contains(&(kind, owner, relation.other)) {
                    let message = format!("this list leaves out that `{}`", relation.title());
                    let finding =
                        Diagnostic::error("list-mismatch", message).at(list.place.clone());
                    findings.push(finding.related(relation.place.clone(), "as it does here"));
                }
            }
        }
        self.system.findings.append(&mut findings);
    }

    pub(super) fn check_against_diagrams(&mut self) {
        if self.descriptions.is_empty() || self.drawn_cases.is_empty() {
            return;
        }
        let mut findings = Vec::new();
        for (&link, place) in self.drawn.iter().filter(|(link, _)| !self.links.contains_key(*link))
        {
            findings
                .push(self.not_in_text("diagram-mismatch", "the diagram", link).at(place.clone()));
        }
        for (&link @ (kind, from, to), place) in &self.links {
            let is_drawn = |case| self.drawn_cases.contains(&case);
            let between_cases = kind != LinkKind::Association;
            let reversed = (kind, to, from);
            let told = between_cases
                && self.drawn.contains_key(&reversed)
                && !self.links.contains_key(&reversed);
            if is_drawn(to)
                && (!between_cases || is_drawn(from))
                && !told
                && !self.drawn.contains_key(&link)
            {
                let message = format!("{}, but the diagram does not show it", self.claim(link));
                findings.push(Diagnostic::error("diagram-mismatch", message).at(place.clone()));
            }
        }
        for (id, case) in self.system.cases.iter().enumerate() {
            let (message, others) = match self.descriptions.len() {
                written if id >= written => {
                    ("is in the diagram, but not in the flows", &self.system.cases[..written])
                }
                written if !self.drawn_cases.contains(&id) => {
                    ("is not in the diagram", &self.system.cases[written..])
                }
                _ => continue,
            };
            let finding =
                Diagnostic::warning("diagram-mismatch", format!("`{}` {message}", case.name));
            let near = others.iter().take(200).map(|other| &other.name);
            findings.push(finding.suggest(&case.name, near).at(case.place.clone()));
        }
        self.system.findings.append(&mut findings);
    }

    fn not_in_text(&self, code: &str, speaker: &str, link @ (kind, from, to): Link) -> Diagnostic {
        let reversed = kind != LinkKind::Association && self.links.contains_key(&(kind, to, from));
        let instead = if reversed { "have it the other way round" } else { "do not" };
        let message = format!("{speaker} says that {}, but the flows {instead}", self.claim(link));
        Diagnostic::error(code, message)
    }

    pub(super) fn claim(&self, (kind, from, to): Link) -> String {
        let case = |id: CaseId| &self.system.cases[id].name;
        let (subject, verb, object) = match kind {
            LinkKind::Association => (&self.system.actors[from].name, "is an actor of", case(to)),
            LinkKind::Include => (case(from), "includes", case(to)),
            LinkKind::Extend => (case(to), "extends", case(from)),
            LinkKind::Generalization => (case(from), "specializes", case(to)),
        };
        format!("`{subject}` {verb} `{object}`")
    }
}
