//! Keeps a file from getting other content than its extension promises.

use std::path::Path;

use specwalk::export::TARGETS;
use specwalk::{Command, Diagnostic, Result, common_formats, extension_of, names, notations};

/// Formats that people may hope for, and that nothing here writes.
const FOREIGN: &[&str] = &[
    "cs", "doc", "docx", "gif", "go", "gz", "jpeg", "jpg", "jsonl", "pdf", "png", "rb", "sh",
    "toml", "tsv", "yaml", "yml", "zip",
];

/// `wanted` is the extension of what will be written. Any that names no format will do too.
pub fn expect(file: &Path, wanted: &str) -> Result<()> {
    let written = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = usual(&written);
    if extension == wanted || extension == "txt" {
        return Ok(());
    }
    let writers = writers(extension);
    let help = if !writers.is_empty() {
        format!("`.{extension}` is written by {}", writers.join(", or "))
    } else if FOREIGN.contains(&extension) {
        format!("use `.{wanted}`; `specwalk export --template` writes text formats of your own")
    } else if let Some(notation) = notations().find(|notation| notation.has_extension_of(file)) {
        format!("`.{extension}` is for `{}` models; use `.{wanted}`", notation.name)
    } else {
        return Ok(());
    };
    let message = format!("`{}` would not get what its extension says", file.display());
    Err(Diagnostic::error("option", message).help(help).into())
}

fn usual(extension: &str) -> &str {
    match extension {
        "js" | "cjs" | "ts" | "mts" => "mjs",
        "h" | "cpp" | "cc" | "cxx" => "c",
        "gv" => "dot",
        "htm" => "html",
        "markdown" => "md",
        other => other,
    }
}

/// The commands that write such a file.
fn writers(extension: &str) -> Vec<String> {
    let name = |command: &Command| format!("{command:?}").to_lowercase();
    let mut writers = Vec::new();
    let common = |command: &Command| {
        let format = common_formats(*command).find(|format| extension_of(format) == extension)?;
        Some(format!("`specwalk {} --format {format}`", name(command)))
    };
    writers.extend([Command::Generate, Command::Run, Command::Graph].iter().find_map(common));
    let targets = TARGETS.iter().filter(|target| target.extension() == extension);
    writers.extend(targets.map(|target| format!("`specwalk export SUITE --to {}`", target.name)));
    let of_notation = notations().find_map(|notation| {
        let format = notation.formats.iter().find(|format| format.name == extension)?;
        let commands = format.commands.iter().map(|command| format!("specwalk {}", name(command)));
        Some(format!("{} for `{}` models", names::list(commands, "and"), notation.name))
    });
    writers.extend(of_notation);
    writers
}
