//! How a notation describes itself. The command line and the workbench are built from this.

use std::path::{Path, PathBuf};

use crate::{Model, Options, Reader, Result, has_extension};

pub struct Notation {
    /// Its value for `--notation`.
    pub name: &'static str,
    pub summary: &'static str,
    /// Lower case, with no dot.
    pub extensions: &'static [&'static str],
    /// Whether a folder that holds these files, at any depth, is a model in this notation.
    pub claims_folder: fn(&[PathBuf]) -> bool,
    /// Whether several files or folders can make one model.
    pub several_files: bool,
    pub criteria: &'static [Criterion],
    pub settings: &'static [Setting],
    pub formats: &'static [Format],
    /// A commented model to start from, for a file with the first extension.
    pub starter: Option<&'static str>,
    /// Reads a model, and reports all of its syntax, name and type errors at once.
    pub load: Load,
}

type Load = fn(&[PathBuf], &Reader, &Options) -> Result<Box<dyn Model>>;

impl Notation {
    pub fn has_extension_of(&self, path: &Path) -> bool {
        self.extensions.iter().any(|known| has_extension(path, known))
    }
}

pub struct Criterion {
    pub name: &'static str,
    /// What it asks for, in plain words.
    pub summary: &'static str,
    pub default: bool,
}

impl Criterion {
    /// One that is used when the user names none.
    pub const fn standard(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, default: true }
    }

    pub const fn optional(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, default: false }
    }
}

/// An option that only some notations have. Notations that use one name must agree on `value`.
pub struct Setting {
    /// `per-instance` for `--per-instance`.
    pub name: &'static str,
    /// What help calls its value, such as `N`; `None` for a flag.
    pub value: Option<&'static str>,
    pub summary: &'static str,
    pub commands: &'static [Command],
}

/// A `--format` that only this notation has: see [`Model::render`].
pub struct Format {
    pub name: &'static str,
    pub summary: &'static str,
    pub commands: &'static [Command],
}

/// The commands that read a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Check,
    Generate,
    Cover,
    Simulate,
    Path,
    Graph,
    Run,
}

impl Command {
    pub const ALL: &[Self] = &[
        Self::Check,
        Self::Generate,
        Self::Cover,
        Self::Simulate,
        Self::Path,
        Self::Graph,
        Self::Run,
    ];
}
