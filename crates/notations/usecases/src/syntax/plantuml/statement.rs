//! The two PlantUML statements that make a diagram: declarations and links.

use specwalk_core::names::tidy;

use crate::name::{after_word, is_quote, quoted};

/// How a name is written, which can tell what it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    /// `(name)`
    UseCase,
    /// `:name:`
    Actor,
    /// `[name]` or `() name`
    Component,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    pub form: Form,
}

pub struct Link<'a> {
    /// In the direction of the arrow, or as written if it has none.
    pub tail: Operand<'a>,
    pub head: Operand<'a>,
    pub hollow: bool,
    pub hidden: bool,
    pub label: &'a str,
}

pub struct Declaration<'a> {
    pub keyword: Option<&'static str>,
    /// What links call it.
    pub code: Operand<'a>,
    pub display: Operand<'a>,
    /// Whatever follows its colours and stereotypes.
    pub rest: &'a str,
}

const KEYWORDS: &[&str] = &[
    "actor",
    "usecase",
    "person",
    "rectangle",
    "package",
    "namespace",
    "frame",
    "folder",
    "node",
    "cloud",
    "database",
    "component",
    "card",
    "agent",
    "artifact",
    "boundary",
    "circle",
    "collections",
    "control",
    "entity",
    "file",
    "hexagon",
    "interface",
    "label",
    "queue",
    "stack",
    "storage",
    "process",
    "action",
    "port",
    "portin",
    "portout",
    "json",
    "map",
    "object",
    "class",
    "enum",
];

pub fn link(line: &str) -> Option<Link<'_>> {
    let (left, rest) = operand(line, false)?;
    // A hyphen between letters is the link itself if there is no other.
    let at_hyphen = || {
        if left.form != Form::Bare || starts_link(line) {
            return None;
        }
        let (name, _) = left.text.split_once('-')?;
        link_from(Operand { text: name, ..left }, &line[name.len()..])
    };
    link_from(left, rest).or_else(at_hyphen)
}

fn link_from<'a>(left: Operand<'a>, rest: &'a str) -> Option<Link<'a>> {
    let rest = skip_decorations(rest);
    let (arrow, rest) = arrow(quoted(rest).map_or(rest, |(_, rest)| rest.trim_start()))?;
    let rest = rest.trim_start();
    let after_multiplicity = quoted(rest).and_then(|(_, rest)| link_end(rest.trim_start()));
    let (right, label) = after_multiplicity.or_else(|| link_end(rest))?;
    let backward = !arrow.left.is_empty()
        && (arrow.right.is_empty() && arrow.left.starts_with(['<', '^']) || arrow.left == "<|");
    // On a plain line, `: < label` tells which way to read.
    let is_plain = arrow.left.is_empty() && arrow.right.is_empty();
    let backward = backward || is_plain && label.trim_start().starts_with("< ");
    let (tail, head) = if backward { (right, left) } else { (left, right) };
    let hollow = [arrow.left, arrow.right].iter().any(|head| head.contains(['|', '^']));
    Some(Link { tail, head, hollow, hidden: arrow.hidden, label })
}

fn link_end(text: &str) -> Option<(Operand<'_>, &str)> {
    let (end, rest) = operand(text, false)?;
    let label = match skip_decorations(rest) {
        // A stereotype in place of a label is meant as one.
        "" | ";" if rest.trim_start().starts_with('\'') => "",
        "" | ";" => rest,
        rest => rest.strip_prefix(':')?,
    };
    Some((end, label))
}

/// Whether a line starts as a link does.
pub fn starts_link(line: &str) -> bool {
    operand(line, false).is_some_and(|(_, rest)| arrow(rest.trim_start()).is_some())
}

pub fn declaration(line: &str) -> Option<Declaration<'_>> {
    let keyed = KEYWORDS.iter().find_map(|&word| Some((word, after_word(line, word)?)));
    let rest = keyed.map_or(line, |(_, rest)| rest.trim_start_matches('/').trim_start());
    let keyword = keyed.map(|(word, _)| word);
    let rest = skip_decorations(rest);
    if keyword.is_some() && rest.starts_with('{') {
        let nameless = Operand { text: "", form: Form::Bare };
        return Some(Declaration { keyword, code: nameless, display: nameless, rest });
    }
    let (first, rest) = operand(rest, true)?;
    let has_stereotype = rest.trim_start().starts_with("<<");
    let rest = skip_decorations(rest);
    let Some(alias) = after_word(rest, "as") else {
        let declares = keyword.is_some() || first.form != Form::Bare || has_stereotype;
        return declares.then_some(Declaration { keyword, code: first, display: first, rest });
    };
    let Some((second, rest)) = operand(alias, true) else {
        // A description that goes on over the next lines.
        let open = alias.starts_with(is_quote);
        return open.then_some(Declaration { keyword, code: first, display: first, rest: alias });
    };
    let code_first = match (first.form, second.form) {
        (Form::Quoted, _) | (_, Form::Bare) => false,
        (form, other) => form == Form::Bare || other == Form::Quoted,
    };
    let (code, display) = if code_first { (first, second) } else { (second, first) };
    Some(Declaration { keyword, code, display, rest: skip_decorations(rest) })
}

fn operand(text: &str, declared: bool) -> Option<(Operand<'_>, &str)> {
    let (form, (inside, rest)) = match text.chars().next()? {
        '(' if text.starts_with("()") => {
            let name = text[2..].trim_start();
            (Form::Component, quoted(name).or_else(|| bare(name, declared))?)
        }
        '(' => (Form::UseCase, parenthesized(text)?),
        ':' => (Form::Actor, text[1..].split_once(':')?),
        '[' => (Form::Component, text[1..].split_once(']')?),
        c if is_quote(c) => (Form::Quoted, quoted(text)?),
        _ => (Form::Bare, bare(text, declared)?),
    };
    let inside = inside.trim();
    let inside =
        quoted(inside).filter(|(_, rest)| rest.is_empty()).map_or(inside, |(text, _)| text);
    // A slash marks a business actor or use case.
    (!inside.is_empty()).then_some((Operand { text: inside, form }, rest.trim_start_matches('/')))
}

fn parenthesized(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some((&text[1..end], &text[end + 1..]))
}

/// A dot or a hyphen belongs to a name only between letters: elsewhere it starts an arrow.
fn bare(text: &str, declared: bool) -> Option<(&str, &str)> {
    let letter = |c: char| {
        c.is_alphanumeric() || "_@$".contains(c) || !c.is_ascii() && !c.is_whitespace() && c != '«'
    };
    let ends = |&(at, c): &(usize, char)| match c {
        _ if declared => c.is_whitespace() || c.is_control() || "{#<[;«".contains(c),
        '.' | '-' => {
            let points = arrow(&text[at..]).is_some_and(|(arrow, _)| arrow.directed);
            at == 0 || points || !text[at + 1..].starts_with(letter)
        }
        _ => !letter(c),
    };
    let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    (end > 0).then(|| text.split_at(end))
}

/// Passes over stereotypes, colours, tags, hyperlinks and a comment.
fn skip_decorations(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let closed = [("<<", ">>"), ("«", "»"), ("[[", "]]")]
            .iter()
            .find_map(|(open, close)| text.strip_prefix(open)?.split_once(close));
        text = match closed {
            Some((inside, rest)) if !inside.starts_with(['-', '.']) => rest,
            _ if text.starts_with(['#', '$']) => {
                let end = text.find(|c: char| c.is_whitespace() || c == '{').unwrap_or(text.len());
                // The colon of `#red: label` is the label's.
                &text[text[..end].trim_end_matches(':').len()..]
            }
            _ if text.starts_with('\'') => return "",
            _ => return text,
        };
    }
}

struct Arrow<'a> {
    left: &'a str,
    right: &'a str,
    hidden: bool,
    /// Whether it names a direction, as `-up->` does.
    directed: bool,
}

fn arrow(text: &str) -> Option<(Arrow<'_>, &str)> {
    const DIRECTIONS: &[&str] =
        &["left", "right", "down", "up", "le", "ri", "do", "l", "r", "d", "u"];
    let stroke = |c: char| "-.=~–—".contains(c);
    let left = ["<|", "<<", "<", "^", "*", "o", "+", "#", "x", "0", ")", ""]
        .into_iter()
        .find(|head| text.strip_prefix(head).is_some_and(|rest| rest.starts_with(stroke)))?;
    let mut rest = &text[left.len()..];
    let (mut hidden, mut directed) = (false, false);
    loop {
        rest = rest.trim_start_matches(stroke);
        let goes_on = |after: &str| after.starts_with(|c| stroke(c) || ">|[".contains(c));
        let style = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let direction = DIRECTIONS.iter().find_map(|word| {
            let (start, after) = rest.split_at_checked(word.len())?;
            (start.eq_ignore_ascii_case(word) && goes_on(after)).then_some(after)
        });
        rest = match (style, direction) {
            (Some((style, after)), _) if !after.trim().is_empty() && !after.starts_with(" :") => {
                hidden |= style.contains("hidden");
                after
            }
            (_, Some(after)) => {
                directed = true;
                after
            }
            _ => break,
        };
    }
    let stands_alone = |head: &&str| {
        let is_letter = head.starts_with(char::is_alphanumeric);
        rest.strip_prefix(*head).is_some_and(|after| !is_letter || after.starts_with([' ', '(']))
    };
    let right =
        ["|>", ">>", ">", "^", "*", "o", "+", "#", "x", "0", ""].into_iter().find(stands_alone)?;
    Some((Arrow { left, right, hidden, directed }, &rest[right.len()..]))
}

/// A label as it reads, without markup or the compartments below its name.
pub fn plain_text(label: &str) -> String {
    let label = ["\\n", "\\l", "\\r"].iter().fold(label.to_owned(), |l, end| l.replace(end, "\n"));
    let is_rule = |line: &&str| {
        let line = line.trim();
        ["--", "==", "..", "__"].iter().any(|rule| line.starts_with(rule) && line.ends_with(rule))
    };
    let lines = label.trim().lines().take_while(|line| !is_rule(line));
    let name = lines.map(|line| line.trim_start_matches('=')).collect::<Vec<_>>().join(" ");
    let mut text = String::new();
    for piece in name.split_inclusive('>') {
        let tag = piece.rsplit_once('<').filter(|(_, tag)| tag.ends_with('>') && is_markup(tag));
        text += tag.map_or(piece, |(before, _)| before);
    }
    for style in ["**", "//", "__", "~~"] {
        if text.matches(style).count() % 2 == 0 && !text.contains("://") {
            text = text.replace(style, "");
        }
    }
    let text = tidy(&text.replace("\\t", " "));
    if text.is_empty() { tidy(&label) } else { text }
}

fn is_markup(tag: &str) -> bool {
    let name = tag.trim_start_matches('/').split([':', ' ', '>']).next().unwrap_or("");
    let known = ["b", "i", "u", "s", "w", "color", "size", "font", "back", "img", "sub", "sup"];
    tag.starts_with(['&', '$']) || known.iter().any(|known| name.eq_ignore_ascii_case(known))
}
