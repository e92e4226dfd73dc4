//! Words, punctuation and free text. There are no tokens, since a name may hold almost anything.

use specwalk_core::names::tidy;
use specwalk_core::{Diagnostic, Place, Result, Source};
use specwalk_syntax::mismatch;

use crate::name::{Name, after_word, is_quote, quoted};

/// A name is copied into every requirement and story line that mentions it.
const MAX_NAME_BYTES: usize = 1_000;

pub struct Scanner<'a> {
    source: &'a Source,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, at: 0 }
    }

    /// What is left, after any spaces and comments.
    pub fn rest(&mut self) -> &'a str {
        let text = self.source.text();
        let mut rest = text[self.at..].trim_start();
        while rest.starts_with('#') || rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
        }
        self.at = text.len() - rest.len();
        rest
    }

    pub fn place_from(&self, start: usize) -> Place {
        self.source.place(start..self.at)
    }

    pub fn eat(&mut self, mark: char) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = after_word(self.rest(), word).is_some();
        self.at += if found { word.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`")).into()) }
    }

    /// The word or the one character that comes next.
    pub fn peek(&mut self) -> &'a str {
        let rest = self.rest();
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        &rest[..rest.ceil_char_boundary(word.clamp(1, 60))]
    }

    pub fn expected(&mut self, what: &str) -> Diagnostic {
        let (found, range) = match self.peek() {
            "" => {
                let end = self.source.text().trim_end().len();
                (None, end..end)
            }
            word => (Some(word), self.at..self.at + word.len()),
        };
        Diagnostic::error("syntax", mismatch(what, found, "file")).at(self.source.place(range))
    }

    /// Goes on to the next line that starts with `word`.
    pub fn skip_to_line(&mut self, word: &str) {
        let mut lines = self.source.text()[self.at..].split_inclusive('\n');
        self.at += lines.next().map_or(0, str::len);
        let other = |line: &&str| !line.trim_start().to_lowercase().starts_with(word);
        self.at += lines.take_while(other).map(str::len).sum::<usize>();
    }

    /// A name that ends at one of `stops`, at a bracket that it did not open, or at a comment.
    pub fn name(&mut self, stops: &str) -> Result<Name> {
        let rest = self.rest();
        let start = self.at;
        let ends_name = |after: &str| {
            let after = after.trim_start();
            after.starts_with(|c| stops.contains(c) || ")}#/".contains(c))
        };
        let (text, length) = match quoted(rest).filter(|(_, after)| ends_name(after)) {
            Some((inside, after)) => (inside, rest.len() - after.len()),
            None => {
                let mut depth = 0;
                let end = rest.char_indices().find(|&(at, c)| {
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    depth < 0
                        || "{};".contains(c)
                        || depth == 0 && stops.contains(c)
                        || starts_comment(&rest[at..])
                });
                let text = rest[..end.map_or(rest.len(), |(at, _)| at)].trim_end();
                (text, text.len())
            }
        };
        if text.trim().is_empty() {
            return Err(self.expected("a name").into());
        }
        self.at += length;
        if length > MAX_NAME_BYTES {
            let message = format!("this name is longer than {MAX_NAME_BYTES} bytes");
            return Err(Diagnostic::error("limit", message).at(self.place_from(start)).into());
        }
        Ok(Name { text: tidy(text), place: self.place_from(start) })
    }

    /// Everything between a pair of brackets, as written. With `skip_quotes`, brackets within
    /// quotes do not count.
    pub fn bracketed(&mut self, skip_quotes: bool) -> Result<Name> {
        self.expect('(')?;
        let start = self.at;
        let rest = &self.source.text()[start..];
        let (mut depth, mut in_quotes) = (1, false);
        let end = rest.find(|c| {
            in_quotes = skip_quotes && c != '\n' && in_quotes != is_quote(c);
            depth += i32::from(c == '(' && !in_quotes) - i32::from(c == ')' && !in_quotes);
            depth == 0
        });
        // Left open, the text would swallow the statements up to the end of the flow.
        let runs_on = |text: &str| text.lines().rev().skip(1).any(|l| l.trim_end().ends_with(");"));
        let Some(end) = end.filter(|&end| !runs_on(&rest[..=end])) else {
            let error = Diagnostic::error("syntax", "this `(` is not closed");
            let help = "put text that has a lone bracket in double quotes";
            return Err(error.at(self.source.place(start - 1..start)).help(help).into());
        };
        if rest[..end].trim().is_empty() {
            return Err(self.expected("some text").into());
        }
        self.at += end + 1;
        Ok(Name { text: rest[..end].to_owned(), place: self.source.place(start..start + end) })
    }
}

/// Within a name `#` needs a space on each side to start a comment, since `*100#` is a name.
fn starts_comment(text: &str) -> bool {
    let after_space = text.strip_prefix(char::is_whitespace);
    after_space.is_some_and(|rest| rest.starts_with("# ") || rest.starts_with("//"))
}
