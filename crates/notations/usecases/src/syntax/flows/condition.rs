//! Conditions over a use case's states.
//!
//! A state may be called `card not valid` or `cash and carry`, so a condition can be read only
//! against the declared states: the longest one that fits wins over an operator.

use std::ops::Range;

use specwalk_core::names::tidy;
use specwalk_core::{Diagnostic, MAX_NESTING, Place, Result};
use specwalk_syntax::too_deep;

use crate::model::{Condition, UseCase};
use crate::name::{Name, key, quoted};

const AND: &[&str] = &["and", "&&", "&"];
const OR: &[&str] = &["or", "||", "|"];
const NOT: &[&str] = &["not", "!"];

pub fn parse(written: &Name, case: &UseCase) -> Result<Condition> {
    let longest = case.state_keys.keys().map(String::len).max().unwrap_or(0);
    let mut parser = Parser { written, case, longest, words: words(&written.text), at: 0 };
    let condition = parser.any(0)?;
    match parser.words.get(parser.at) {
        None => Ok(condition),
        Some(_) => Err(parser.expected("`and` or `or`").into()),
    }
}

struct Word {
    key: String,
    range: Range<usize>,
    quoted: bool,
}

fn words(text: &str) -> Vec<Word> {
    let mark = |c: char| "()!&|".contains(c);
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let quotation = quoted(rest);
        let length = match quotation {
            Some((_, after)) => rest.len() - after.len(),
            None if rest.starts_with("&&") || rest.starts_with("||") => 2,
            None if rest.starts_with(mark) => 1,
            None => rest.find(|c: char| c.is_whitespace() || mark(c)).unwrap_or(rest.len()),
        };
        let start = text.len() - rest.len();
        let range = start..start + length;
        words.push(Word { key: key(&rest[..length]), range, quoted: quotation.is_some() });
        rest = rest[length..].trim_start();
    }
    words
}

struct Parser<'a> {
    written: &'a Name,
    case: &'a UseCase,
    longest: usize,
    words: Vec<Word>,
    at: usize,
}

impl Parser<'_> {
    fn any(&mut self, depth: usize) -> Result<Condition> {
        let mut parts = vec![self.all(depth)?];
        while self.eat(OR) {
            parts.push(self.all(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::Any(parts) })
    }

    fn all(&mut self, depth: usize) -> Result<Condition> {
        let mut parts = vec![self.operand(depth)?];
        while self.eat(AND) {
            parts.push(self.operand(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) })
    }

    fn operand(&mut self, depth: usize) -> Result<Condition> {
        if depth > MAX_NESTING {
            return Err(too_deep("this condition is").at(self.written.place.clone()).into());
        }
        if let Some(state) = self.state() {
            return Ok(state);
        }
        if self.eat(NOT) {
            return Ok(Condition::Not(Box::new(self.operand(depth + 1)?)));
        }
        if self.eat(&["("]) {
            let inner = self.any(depth + 1)?;
            return if self.eat(&[")"]) { Ok(inner) } else { Err(self.expected("`)`").into()) };
        }
        if self.ends_operand(self.at) {
            return Err(self.expected("a state").into());
        }
        let last = (self.at..).find(|&at| self.ends_operand(at + 1)).unwrap_or(self.at);
        let range = self.words[self.at].range.start..self.words[last].range.end;
        let name = tidy(&self.written.text[range.clone()]);
        Err(self.case.unknown_state(&name).at(self.place(range)).into())
    }

    fn state(&mut self) -> Option<Condition> {
        let (mut name, mut found) = (String::new(), None);
        for (end, word) in (self.at + 1..).zip(&self.words[self.at..]) {
            name += &word.key;
            let bare =
                if word.quoted && end == self.at + 1 { name.trim_matches('"') } else { &name };
            if bare.len() > self.longest {
                break;
            }
            if let Some(&state) = self.case.state_keys.get(bare)
                && self.ends_operand(end)
            {
                found = Some((end, state));
            }
        }
        let (end, state) = found?;
        self.at = end;
        Some(Condition::Holds(state))
    }

    fn ends_operand(&self, at: usize) -> bool {
        at >= self.words.len() || [AND, OR, &[")"]].iter().any(|words| self.is(at, words))
    }

    fn is(&self, at: usize, spellings: &[&str]) -> bool {
        self.words.get(at).is_some_and(|word| spellings.contains(&word.key.as_str()))
    }

    fn eat(&mut self, spellings: &[&str]) -> bool {
        let found = self.is(self.at, spellings);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let end = self.written.text.len();
        let range = self.words.get(self.at).map_or(end..end + 1, |word| word.range.clone());
        Diagnostic::error("syntax", format!("expected {what} here")).at(self.place(range))
    }

    fn place(&self, range: Range<usize>) -> Option<Place> {
        let (source, whole) = self.written.place.span.as_ref()?;
        Some(source.place(whole.start + range.start..whole.start + range.end))
    }
}
