//! Lines from a person, with completion and history, or from a pipe.

use std::io::{self, IsTerminal};

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use specwalk::{Error, Result};

pub enum Prompt {
    Terminal(Box<Editor<Words, DefaultHistory>>),
    Pipe(io::Lines<io::StdinLock<'static>>),
}

/// The whole lines that Tab offers.
pub struct Words(Vec<String>);

impl Prompt {
    pub fn open() -> Result<Self> {
        if !io::stdin().is_terminal() {
            return Ok(Self::Pipe(io::stdin().lines()));
        }
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
        Editor::with_config(config.build()).map(Box::new).map(Self::Terminal).map_err(unreadable)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal(_))
    }

    /// The next line, or `None` at the end of the input.
    pub fn line(&mut self, prompt: &str, completions: Vec<String>) -> Result<Option<String>> {
        let line = match self {
            Self::Pipe(lines) => lines.next().transpose().map_err(unreadable)?,
            Self::Terminal(editor) => {
                editor.set_helper(Some(Words(completions)));
                match editor.readline(prompt) {
                    Err(ReadlineError::Eof | ReadlineError::Interrupted) => None,
                    line => Some(line.map_err(unreadable)?),
                }
            }
        };
        Ok(line.map(|line| line.trim_start_matches('\u{feff}').trim().to_owned()))
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::new("file", format!("cannot read the input: {error}"))
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = line[..at].to_lowercase();
        Ok((0, self.0.iter().filter(|w| w.to_lowercase().starts_with(&typed)).cloned().collect()))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}
