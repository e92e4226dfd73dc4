//! A cursor in source text, for the parsers that need no list of tokens.

use std::ops::Range;

use specwalk_core::{Diagnostic, Error, MAX_NESTING, Place, Result, Source};
use specwalk_syntax::{mismatch, too_deep};

use crate::outline::is_wordy;

/// A piece of a source.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub source: &'a Source,
    /// The source's text, perhaps with comments blanked out.
    whole: &'a str,
    pub start: usize,
    pub end: usize,
}

impl<'a> Span<'a> {
    /// `text` is as long as the source's own.
    pub fn new(source: &'a Source, text: &'a str) -> Self {
        Self { source, whole: text, start: 0, end: text.len() }
    }

    pub fn of(source: &'a Source) -> Self {
        Self::new(source, source.text())
    }

    pub fn text(self) -> &'a str {
        &self.whole[self.start..self.end]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn place(self) -> Place {
        self.source.place(self.start..self.end)
    }

    pub fn error(self, code: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.place())
    }

    pub fn part(self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, end: self.start + range.end, ..self }
    }

    pub fn before(self, at: usize) -> Self {
        self.part(0..at).trim()
    }

    pub fn after(self, at: usize) -> Self {
        self.part(at..self.text().len()).trim()
    }

    /// From this one's start to the start of `rest`.
    pub fn up_to(self, rest: Self) -> Self {
        Self { end: rest.start.max(self.start), ..self }.trim()
    }

    pub fn trim(self) -> Self {
        let start = self.text().len() - self.text().trim_start().len();
        self.part(start..start + self.text().trim().len())
    }

    /// The pieces around the characters at `cuts`, untrimmed.
    pub fn cut(self, cuts: impl Iterator<Item = (usize, char)>) -> Vec<Self> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, c) in cuts {
            pieces.push(self.part(start..at));
            start = at + c.len_utf8();
        }
        pieces.push(self.part(start..self.text().len()));
        pieces
    }

    pub fn lines(self) -> Vec<Self> {
        self.cut(self.text().char_indices().filter(|&(_, c)| c == '\n'))
    }

    pub fn split(self, separator: char) -> Vec<Self> {
        let cuts = self.text().char_indices().filter(|&(_, c)| c == separator);
        self.cut(cuts).into_iter().map(Self::trim).collect()
    }

    pub fn split_once(self, separator: char) -> Option<(Self, Self)> {
        let at = self.text().find(separator)?;
        Some((self.before(at), self.after(at + separator.len_utf8())))
    }

    /// Passes over `length` bytes and the white space after them, and returns the bytes.
    pub fn take(&mut self, length: usize) -> Self {
        let taken = self.part(0..length);
        self.start = self.end - self.text()[length..].trim_start().len();
        taken
    }

    /// Whether the text starts with `token` in any case.
    pub fn sees(self, token: &str) -> bool {
        self.text().get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.sees(token).then(|| self.take(token.len())).is_some()
    }

    /// As [`eat`](Self::eat), but not from the start of a longer word.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.sees(word)
            && !(word.ends_with(is_wordy) && self.text()[word.len()..].starts_with(is_wordy))
            && self.eat(word)
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`")).into()) }
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        let text = self.text();
        let word = text.find(|c| !is_wordy(c)).unwrap_or(text.len());
        let found = self.part(0..text.ceil_char_boundary(word.max(1)));
        let word = Some(found.text()).filter(|word| !word.is_empty());
        found.error("syntax", mismatch(what, word, "text"))
    }

    /// Refuses brackets that are nested too deeply to recurse into.
    pub fn descend(self, depth: usize) -> Result<usize> {
        if depth >= MAX_NESTING {
            return Err(too_deep("this is").at(self.part(0..0).place()).into());
        }
        Ok(depth + 1)
    }

    /// Takes a quoted name, in which two quotes stand for one.
    pub fn quoted(&mut self) -> Result<Option<String>> {
        let Some(open) = self.text().chars().next().filter(|&c| is_quote(c)) else {
            return Ok(None);
        };
        let mut name = String::new();
        let mut chars = self.text().char_indices().skip(1).peekable();
        while let Some((at, c)) = chars.next().filter(|&(_, c)| c != '\n') {
            if is_quote(c) && chars.next_if(|&(_, next)| next == c).is_none() {
                self.take(at + c.len_utf8());
                return Ok(Some(name));
            }
            name.push(c);
        }
        Err(self.part(0..open.len_utf8()).error("syntax", "this quote is not closed").into())
    }
}

/// Word processors curl quotes as they are typed.
pub fn is_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„')
}

/// Keeps a result's value, or else its errors.
pub fn noting<T>(result: Result<T>, diagnostics: &mut Vec<Diagnostic>) -> Option<T> {
    result.map_err(|Error(errors)| diagnostics.extend(errors)).ok()
}
