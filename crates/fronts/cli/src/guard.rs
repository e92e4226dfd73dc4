//! The one check on which files a command may replace.

use std::path::{Path, PathBuf};

use specwalk::{Diagnostic, Reader, Result, is_json, is_model, sheet, write_atomically};

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    /// What has read the command's inputs.
    pub reader: &'a Reader,
    /// The adapter's command line.
    pub adapter: &'a str,
    /// The suites that are being added to, and so may be rewritten.
    pub extended: &'a [PathBuf],
    /// Whether what is written is a JSON suite, which keeps all that an old one held.
    pub writes_suite: bool,
    /// Whether it is a tree's workbook, which may replace one that nobody has edited.
    pub writes_workbook: bool,
}

impl<'a> Guard<'a> {
    pub fn new(reader: &'a Reader) -> Self {
        Self { reader, adapter: "", extended: &[], writes_suite: false, writes_workbook: false }
    }

    /// Refuses before the work what is already known to be wrong.
    pub fn check(&self, file: &Path) -> Result<()> {
        let why = if !file.is_file() {
            return Ok(());
        } else if self.reader.has_read(file) && !self.extends(file) {
            "is an input"
        } else if is_named_in(self.adapter, file) {
            "is named in `--adapter`"
        } else if is_model(file, self.reader) && !self.regenerates(file) {
            "is a model"
        } else {
            return Ok(());
        };
        refuse(file, why)
    }

    /// Checks again, since the work may have read more.
    pub fn write(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        self.check(file)?;
        let rewrites_all = (self.writes_suite && is_json(file)) || self.regenerates(file);
        if self.extends(file) && !rewrites_all && !keeps(&self.reader.bytes(file)?, bytes) {
            return refuse(file, "would lose what it holds");
        }
        write_atomically(file, bytes)
    }

    fn regenerates(&self, file: &Path) -> bool {
        let old = || self.reader.aside().bytes(file);
        self.writes_workbook && old().is_ok_and(|bytes| sheet::is_as_generated(&bytes))
    }

    pub fn extends(&self, file: &Path) -> bool {
        self.extended.iter().any(|suite| is_same_file(suite, file))
    }
}

/// Whether `new` has all of `old`, with perhaps more rows and columns.
fn keeps(old: &[u8], new: &[u8]) -> bool {
    let (before, after) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let mut rows = after.lines();
    let is_kept = |row: &str| {
        let rest = rows.next().and_then(|longer| longer.strip_prefix(row));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(','))
    };
    before.trim_start_matches('\u{feff}').lines().all(is_kept) || new.starts_with(old)
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    a == b || real(a).is_some_and(|a| Some(a) == real(b))
}

fn refuse(file: &Path, why: &str) -> Result<()> {
    let message = format!("`{}` {why}, and is not overwritten", file.display());
    Err(Diagnostic::error("option", message).help("name another file").into())
}

/// It goes by the file's name alone, since a shell command may change folder or expand a path.
fn is_named_in(command: &str, file: &Path) -> bool {
    let command = command.replace(['\\', '"', '\''], "");
    let is_part = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let is_named = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        command.match_indices(&*name).any(|(at, _)| {
            !command[..at].ends_with(is_part) && !command[at + name.len()..].starts_with(is_part)
        })
    };
    is_named(file)
        || file.canonicalize().is_ok_and(|real| is_named(&real))
        || command.split_whitespace().any(|word| is_same_file(Path::new(word), file))
}
