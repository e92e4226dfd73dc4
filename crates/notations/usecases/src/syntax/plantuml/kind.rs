//! Telling the other kinds of PlantUML diagram by the statements that only they have.

use super::lines::{Block, Line};
use super::statement;
use crate::name::after_word;

/// Whether a line shows a kind of diagram.
type Sign<'a> = &'a dyn Fn(&str) -> bool;

const SIGNS: &[(&str, &[&str])] = &[
    ("a timing", &["robust", "concise", "clock"]),
    ("a sequence", &["participant", "activate", "autonumber", "alt", "loop"]),
    ("a class", &["class", "abstract", "enum"]),
    ("an object", &["object", "map"]),
    ("a state", &["state"]),
    ("an activity", &["start", "stop", "partition", "fork", "endif"]),
    ("a wireframe", &["salt"]),
    ("a network", &["nwdiag"]),
    ("a component", &["component", "interface"]),
    ("a deployment", &["node", "artifact", "cloud"]),
];

/// The kind of a diagram that has no use cases, with its article, and the line that shows it.
pub fn recognize(block: &Block) -> Option<(&'static str, &Line)> {
    let find = |shows: Sign| block.lines.iter().find(|line| shows(&line.text));
    let by_keyword = |&(kind, words): &(&'static str, &[&str])| {
        Some((kind, find(&|text| words.iter().any(|word| after_word(text, word).is_some()))?))
    };
    let by_shape: [(&str, Sign); 7] = [
        ("a state", &|text| text.contains("[*]")),
        ("an activity", &|text| {
            text.contains("(*") || text.starts_with(':') && text.ends_with(';')
        }),
        ("an entity relationship", &|text| {
            after_word(text, "entity").is_some() && text.ends_with('{')
        }),
        ("a component", &|text| text.starts_with('[')),
        ("a C4", &|text| ["Person(", "System(", "Container("].iter().any(|c| text.starts_with(c))),
        ("a class", &|text| ["<|-", "-|>", "*--", "--*", "o--"].iter().any(|a| text.contains(a))),
        ("a sequence", &|text| text.contains(['>', '<']) && statement::link(text).is_some()),
    ];
    let by_shape = || by_shape.into_iter().find_map(|(kind, shows)| Some((kind, find(shows)?)));
    // With these, use cases were meant, and only their brackets are missing.
    let meant = find(&|text| text.contains("<<include") || text.contains("<<extend")).is_some();
    SIGNS.iter().find_map(by_keyword).or_else(|| if meant { None } else { by_shape() })
}
