//! Warnings about text that is read in one way, and may have been meant in another.
//!
//! Nearly any text is a name, so none of this is an error. Quotes say that it is meant as it stands.

use std::ops::Range;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, names};

use crate::expression::decimal;
use crate::hidden::is_quoted;
use crate::outline::{Kind, Node, Outline};
use crate::scan::Span;

const MAX_TOLD: usize = 100;
const FAULT_WORDS: [&str; 7] = ["fault", "faults", "faulty", "invalid", "illegal", "error", "bad"];
const SIGNS: [char; 5] = ['+', '-', '*', '/', '%'];

/// How a text is read, and how to write what else it could mean.
type Slip = (String, String);

/// The first slip of each kind among the children of each node.
pub fn in_names(nodes: &[Node]) -> Vec<Diagnostic> {
    let mut lists: IndexMap<Option<usize>, Vec<&Node>> = IndexMap::new();
    nodes.iter().for_each(|node| lists.entry(node.parent).or_default().push(node));
    let kinds: [fn(&Node, bool) -> Option<Slip>; 6] = [
        |node, _| comment(&node.name),
        |node, _| separator(node),
        |node, _| fault_mark(node),
        |node, _| open_bracket(node),
        |node, _| single_quotes(node),
        range,
    ];
    let in_list = |list: &Vec<&Node>| {
        let first = |kind: fn(&Node, bool) -> Option<Slip>| {
            list.iter().filter(|node| !is_quoted(node)).find_map(|node| {
                let slip = kind(node, list.len() == 1)?;
                Some(warning(slip, &node.name).at(node.place.clone()))
            })
        };
        split_number(list)
            .into_iter()
            .chain(kinds.into_iter().filter_map(first))
            .collect::<Vec<_>>()
    };
    lists.values().flat_map(in_list).take(MAX_TOLD).collect()
}

/// For the value of an `expect` line that has no quotes and is taken as text.
pub fn in_result(value: Span, outline: &Outline) -> Option<Diagnostic> {
    let text = value.text();
    // Results are words such as `paid` or `ok`, so only a very close name is suspect.
    let misspelt = |word: &str| {
        let known = outline.parameters.iter().map(|parameter| &parameter.name);
        let mut close = known.filter(|name| names::is_one_slip(word, name));
        close.next().filter(|_| word.chars().count() > 3 && outline.named(word).is_empty())
    };
    let is_name = |word: &str| outline.parameter_named(word).is_some() || misspelt(word).is_some();
    let operands = text.split(|c| SIGNS.contains(&c) || "()".contains(c)).map(str::trim);
    let mut operands =
        operands.filter(|word| !word.is_empty() && decimal(word).is_none()).peekable();
    let read = format!("`{text}` is read as text");
    let slip = if let Some(name) = misspelt(text).filter(|_| !text.contains(SIGNS)) {
        (read, format!("for the classification's value, write `{name}`"))
    } else if text.contains(SIGNS) && operands.peek().is_some() && operands.all(is_name) {
        let spaced = SIGNS
            .iter()
            .fold(text.to_owned(), |text, &sign| text.replace(sign, &format!(" {sign} ")));
        let spaced = names::tidy(&spaced);
        let zero = if spaced.starts_with(SIGNS) { "0 " } else { "" };
        (read, format!("to calculate, write `{zero}{spaced}`"))
    } else {
        comment(text)?
    };
    Some(warning(slip, text).at(value.place()))
}

fn warning((read, other): Slip, text: &str) -> Diagnostic {
    let help = format!("{other}; to keep it as it is, write `\"{}\"`", text.replace('"', "\"\""));
    Diagnostic::warning("reading", read).help(help)
}

fn one_value(node: &Node, other: impl Into<String>) -> Option<Slip> {
    (node.kind == Kind::Class)
        .then(|| (format!("`{}` is read as one value", node.name), other.into()))
}

/// Other languages' comments, but not `//host/share`, `issue #12` or `red #f00`.
fn comment(text: &str) -> Option<Slip> {
    let is_remark = |(at, _): &(usize, &str)| {
        let word = text[at + 2..].split(' ').next().unwrap_or_default();
        word.starts_with(char::is_alphabetic) && !word.chars().all(|c| c.is_ascii_hexdigit())
    };
    let at = (["// ", "/* ", "-- "].iter().any(|mark| text.starts_with(mark)).then_some(0))
        .or_else(|| [" //", "\t//", " /*", " -- "].iter().find_map(|mark| text.find(mark)))
        .or_else(|| text.match_indices(" #").find(is_remark).map(|(at, _)| at))?;
    let read = format!("`{}` is no comment, so `{text}` is read whole", text[at..].trim());
    Some((read, "start a comment with `#` and a space".to_owned()))
}

fn separator(node: &Node) -> Option<Slip> {
    let parted = node.name.contains([';', '|', '\t', '，', '、', '；']);
    parted.then(|| one_value(node, "only `,` parts values"))?
}

fn open_bracket(node: &Node) -> Option<Slip> {
    let is_open = node.name.matches(['(', '[']).count() > node.name.matches([')', ']']).count();
    let other = "a list needs no brackets, and a name that holds a comma needs quotes around it";
    is_open.then(|| one_value(node, other))?
}

fn single_quotes(node: &Node) -> Option<Slip> {
    let inner = node.name.strip_prefix(['\'', '‘'])?.strip_suffix(['\'', '’'])?;
    let read = format!("`{}` is read with its single quotes", node.name);
    Some((read, format!("without them, write `\"{inner}\"`")))
}

fn fault_mark(node: &Node) -> Option<Slip> {
    let (before, rest) = node.name.rsplit_once(['(', '[', '<'])?;
    let (word, after) = rest.split_once([')', ']', '>'])?;
    let is_mark = FAULT_WORDS.contains(&names::fold(word).as_str());
    (is_mark && !node.fault && node.kind == Kind::Class).then(|| {
        let name = format!("{before}{after}");
        let read = format!("`{}` is read as a valid value", node.name);
        (read, format!("for a fault, write `{} (fault)`", name.trim()))
    })
}

/// Beside others, `18-64` is the usual name of a class of numbers.
fn range(node: &Node, alone: bool) -> Option<Slip> {
    let marks = ["...", "..", "…", " to ", "–", "-"];
    let bare = node.name.trim_matches(['[', ']', '(', ')', '{', '}']);
    let ends = |mark: &&str| {
        let (low, high) = bare.split_once(mark)?;
        let (low, high) = (low.trim(), high.trim());
        decimal(low).and(decimal(high)).map(|_| (low, high))
    };
    let (low, high) = marks[..if alone { marks.len() } else { 3 }].iter().find_map(ends)?;
    one_value(node, format!("for numbers, list those to test, as in `{low}, {high}`"))
}

/// A comma with no space between digits, where other commas have one or the digits look grouped.
fn split_number(list: &[&Node]) -> Option<Diagnostic> {
    let source = &list.first()?.place.span.as_ref()?.0;
    let span =
        |node: &Node| -> Range<usize> { node.place.span.as_ref().map_or(0..0, |s| s.1.clone()) };
    let gap = |a: &Node, b: &Node| source.text().get(span(a).end..span(b).start).unwrap_or("");
    let is_digit = |c: char| c.is_ascii_digit();
    let joined = |a: &&Node, b: &&Node| {
        gap(a, b) == ","
            && !is_quoted(a)
            && !is_quoted(b)
            && a.name.ends_with(is_digit)
            && b.name.starts_with(is_digit)
    };
    let spaced = list.windows(2).map(|two| gap(two[0], two[1])).any(|gap| gap.ends_with(", "));
    list.chunk_by(joined).find_map(|run| {
        let [first, second, ..] = run else { return None };
        let left = &first.name[first.name.trim_end_matches(is_digit).len()..];
        let right = second.name.split(|c| !is_digit(c)).next()?;
        let groups = left.len() <= 3 && !left.starts_with('0') && right.len() == 3;
        let suspect = groups && (right.starts_with('0') || left.len() < 3 && run.len() == 2);
        if !suspect && !(spaced && (groups || run.len() == 2)) {
            return None;
        }
        let whole = span(first).start..span(run[run.len() - 1]).end;
        let text = &source.text()[whole.clone()];
        let number = text.replace(',', if groups { "" } else { "." });
        let values = names::list(run.iter().map(|node| &node.name), "and");
        let help = format!(
            "for one value, write `{number}` or `\"{text}\"`; for several, put a space after each comma"
        );
        let warning = Diagnostic::warning("reading", format!("`{text}` is read as {values}"));
        Some(warning.at(source.place(whole)).help(help))
    })
}
