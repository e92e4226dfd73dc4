//! PlantUML's preprocessor: files become diagrams, each a list of lines without comments.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use specwalk_core::{Diagnostic, Place, Reader, Result, Source};

use crate::name::{after_word, quoted};

const MAX_INCLUDED_FILES: usize = 100;
const MAX_LINE_BYTES: usize = 100_000;
const MAX_MACRO_BYTES: usize = 1_000;

pub struct Line {
    pub text: String,
    /// Whether it stands in an `!if`, whose condition is not evaluated.
    pub conditional: bool,
    source: Source,
    range: Range<usize>,
}

impl Line {
    pub fn place(&self) -> Place {
        self.source.place(self.range.clone())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error("syntax", message).at(self.place())
    }
}

/// What stands between `@start...` and `@end...`.
pub struct Block {
    /// `uml` for `@startuml`.
    pub language: String,
    pub place: Place,
    pub lines: Vec<Line>,
}

pub struct Preprocessor<'a> {
    reader: &'a Reader,
    macros: HashMap<String, String>,
    included: HashSet<String>,
    conditions: usize,
    pub sources: Vec<Source>,
    pub findings: Vec<Diagnostic>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(reader: &'a Reader) -> Self {
        let (macros, included) = Default::default();
        Self { reader, macros, included, conditions: 0, sources: vec![], findings: vec![] }
    }

    pub fn blocks(&mut self, source: &Source) -> Result<Vec<Block>> {
        self.included = HashSet::from([source.name().to_owned()]);
        let mut blocks = split(source)?;
        for block in blocks.iter_mut().filter(|block| block.language == "uml") {
            let written = std::mem::take(&mut block.lines);
            self.expand(written, &mut block.lines)?;
            self.included.retain(|file| file == source.name());
        }
        Ok(blocks)
    }

    fn expand(&mut self, written: Vec<Line>, lines: &mut Vec<Line>) -> Result<()> {
        let mut written = written.into_iter();
        while let Some(mut line) = written.next() {
            let Some(directive) = line.text.strip_prefix('!').map(str::trim_start) else {
                line.text = self.substitute(&line)?;
                line.conditional = self.conditions > 0;
                lines.push(line);
                continue;
            };
            let directive = after_word(directive, "unquoted").unwrap_or(directive);
            let end = directive.find(|c: char| !c.is_alphabetic() && c != '_');
            let (word, rest) = directive.split_at(end.unwrap_or(directive.len()));
            match word.to_lowercase().as_str() {
                "if" | "ifdef" | "ifndef" | "while" | "foreach" => self.conditions += 1,
                "endif" | "endwhile" | "endfor" => {
                    self.conditions = self.conditions.saturating_sub(1);
                }
                "function" if rest.contains("!return") => {}
                body @ ("procedure" | "function" | "definelong") => {
                    let end = format!("!end{body}");
                    if !written.any(|line| line.text.to_lowercase().replace(' ', "") == end) {
                        return Err(line.error(format!("this has no `{end}`")).into());
                    }
                }
                "define" => self.define(rest.trim().split_once(char::is_whitespace)),
                "" | "global" | "local" => self.define(rest.split_once('=')),
                word if word.starts_with("include") => self.include(rest.trim(), &line, lines)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn define(&mut self, definition: Option<(&str, &str)>) {
        if let Some((name, value)) = definition.filter(|(_, value)| value.len() <= MAX_MACRO_BYTES)
        {
            let (name, value) = (name.trim_end_matches('?').trim(), value.trim());
            let text = quoted(value).filter(|_| name.starts_with('$')).map_or(value, |(v, _)| v);
            self.macros.insert(name.to_owned(), text.to_owned());
        }
    }

    fn substitute(&self, line: &Line) -> Result<String> {
        let separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '$';
        let mut text = String::new();
        for piece in line.text.split_inclusive(separator) {
            let word = piece.trim_end_matches(separator);
            text += self.macros.get(word).map_or(word, String::as_str);
            text += &piece[word.len()..];
            if text.len() > MAX_LINE_BYTES {
                let message = format!("this line is longer than {} kB", MAX_LINE_BYTES / 1000);
                return Err(Diagnostic::error("limit", message).at(line.place()).into());
            }
        }
        Ok(text)
    }

    fn include(&mut self, target: &str, line: &Line, lines: &mut Vec<Line>) -> Result<()> {
        let target = self.substitute(&Line { text: target.to_owned(), ..copy(line) })?;
        let target = quoted(&target).map_or(target.as_str(), |(inside, _)| inside);
        // PlantUML's own library holds styles and icons.
        if target.starts_with('<') {
            return Ok(());
        }
        let path = Path::new(line.source.name()).with_file_name("").join(target);
        let shared = target.replace('\\', "/").starts_with("//");
        let why = if target.contains("://") || shared {
            "a remote file is never read"
        } else if !self.reader.is_file(&path) {
            "there is no such file"
        } else {
            let real = self.reader.resolve(&path).and_then(|path| path.canonicalize());
            if !self.included.insert(real.as_ref().unwrap_or(&path).display().to_string()) {
                return Ok(());
            }
            if self.included.len() > MAX_INCLUDED_FILES {
                let message = format!("more than {MAX_INCLUDED_FILES} files are included");
                return Err(Diagnostic::error("limit", message).at(line.place()).into());
            }
            let source = self.reader.text(&path)?;
            self.sources.push(source.clone());
            let first = split(&source)?.into_iter().next();
            return self.expand(first.map_or(Vec::new(), |block| block.lines), lines);
        };
        let finding =
            Diagnostic::warning("unread-include", format!("`{target}` was left out: {why}"));
        let help = "if it holds actors or use cases, include a copy from beside the diagram";
        self.findings.push(finding.at(line.place()).help(help));
        Ok(())
    }
}

fn copy(line: &Line) -> Line {
    let (source, range) = (line.source.clone(), line.range.clone());
    Line { text: String::new(), conditional: false, source, range }
}

/// A file with no `@start` line is one diagram, as a file to include often is.
fn split(source: &Source) -> Result<Vec<Block>> {
    let lines = uncommented(source);
    let language = |line: &Line| {
        let name = line.text.get(..6).filter(|start| start.eq_ignore_ascii_case("@start"));
        let letters = name.map(|_| line.text[6..].chars().take_while(char::is_ascii_alphabetic));
        letters.map(|letters| letters.collect::<String>().to_lowercase())
    };
    if !lines.iter().any(|line| language(line).is_some()) {
        let place = Place::file(source.name());
        return Ok(vec![Block { language: "uml".to_owned(), place, lines }]);
    }
    let mut blocks = Vec::new();
    let mut lines = lines.into_iter();
    while let Some(start) = lines.next() {
        let Some(language) = language(&start) else { continue };
        let mut block = Block { language, place: start.place(), lines: Vec::new() };
        loop {
            match lines.next() {
                Some(line) if line.text.to_lowercase().starts_with("@end") => break,
                Some(line) => block.lines.push(line),
                None => {
                    let message = format!("this diagram has no `@end{}`", block.language);
                    return Err(start.error(message).into());
                }
            }
        }
        blocks.push(block);
    }
    Ok(blocks)
}

fn uncommented(source: &Source) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut offset, mut in_comment, mut continued) = (0, false, false);
    for written in source.text().split_inclusive('\n') {
        let range =
            offset + written.len() - written.trim_start().len()..offset + written.trim_end().len();
        offset += written.len();
        let (mut rest, mut text) = (written.trim(), String::new());
        while !rest.is_empty() && (in_comment || !text.is_empty() || !rest.starts_with('\'')) {
            let mark = if in_comment { "'/" } else { "/'" };
            // After other text, a comment must end on its line: `and/'or'` is no comment.
            let split = rest.split_once(mark).filter(|(before, after)| {
                in_comment || before.trim().is_empty() || after.contains("'/")
            });
            let (before, after) = split.unwrap_or((rest, ""));
            text += if in_comment { "" } else { before };
            in_comment ^= split.is_some();
            rest = after;
        }
        let joined = std::mem::replace(&mut continued, text.ends_with('\\'));
        let text = text.trim().trim_end_matches('\\');
        match lines.last_mut() {
            Some(last) if joined => last.text += text,
            _ if text.is_empty() => {}
            _ => {
                let (text, source) = (text.to_owned(), source.clone());
                lines.push(Line { text, conditional: false, source, range });
            }
        }
    }
    lines
}
