//! Tags for the notations that have no syntax for them: from comments, and from the user's list.

use std::collections::HashMap;

use specwalk_core::{Diagnostic, Place, Report};
use wildmatch::WildMatch;

use crate::list::{Listed, key};

/// What starts a comment in any notation, or a rule's annotation in DMN.
const COMMENTS: &[&str] = &[" #", "\t#", "//", "/'", "<!--", "description>", "annotationEntry"];
/// In bytes. It keeps a file that is all one line from being searched again for each requirement.
const MAX_SEARCHED: usize = 20_000;

/// Tags requirements, and then the tests that cover them.
pub fn spread(report: &mut Report, listed: &[Listed]) {
    for requirement in &mut report.requirements {
        for tag in requirement.place.iter().flat_map(in_comments) {
            add(&mut requirement.tags, tag);
        }
    }
    for Listed { id, covers, place, .. } in listed {
        for text in covers {
            let pattern = WildMatch::new(text);
            let mut is_used = false;
            for found in report.requirements.iter_mut().filter(|found| pattern.matches(&found.id)) {
                add(&mut found.tags, id);
                is_used = true;
            }
            if !is_used {
                let message = format!("`{text}` names no requirement of these criteria");
                report.diagnostics.push(Diagnostic::warning("tracing", message).at(place.clone()));
            }
        }
    }
    let mut tags_of: HashMap<&str, &mut Vec<String>> =
        report.tests.iter_mut().map(|test| (test.name.as_str(), &mut test.tags)).collect();
    for requirement in &report.requirements {
        let test = requirement.verdict.step().and_then(|(test, _)| tags_of.get_mut(test));
        if let Some(tags) = test {
            requirement.tags.iter().for_each(|tag| add(tags, tag));
        }
    }
}

fn add(tags: &mut Vec<String>, tag: &str) {
    if !tags.iter().any(|known| known == tag || key(known) == key(tag)) {
        tags.push(tag.to_owned());
    }
}

/// Each `@ID` after a comment's mark, from a place to the end of its line or of its DMN rule.
fn in_comments(place: &Place) -> Vec<&str> {
    let Some((source, range)) = &place.span else { return Vec::new() };
    let text = source.text();
    let rest = &text[range.start..text.floor_char_boundary(range.start + MAX_SEARCHED)];
    let element = rest.strip_prefix('<').and_then(|tag| tag.split([' ', '>']).next());
    let end = match element {
        Some(name) if name.ends_with("rule") => rest.find(&format!("</{name}>")),
        Some(_) => Some(range.len().min(rest.len())),
        None => rest.find('\n'),
    };
    let part = &rest[..end.unwrap_or(rest.len())];
    let Some(start) = COMMENTS.iter().filter_map(|mark| part.find(mark)).min() else {
        return Vec::new();
    };
    let words = part[start..].split(|c: char| c.is_whitespace() || ",;<>#/'()".contains(c));
    let tags = words.filter_map(|word| word.strip_prefix('@'));
    tags.map(|tag| tag.trim_end_matches(['.', ':'])).filter(|tag| !tag.is_empty()).collect()
}
