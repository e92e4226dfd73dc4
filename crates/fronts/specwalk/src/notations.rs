//! The list of notations, and which of them a file is in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use specwalk_core::{Diagnostic, MAX_FILE, Notation, Options, Reader, Result, names};

use crate::{Spec, notation_by_content};

/// Every notation. A new one needs only a line here.
pub fn notations() -> impl Iterator<Item = &'static Notation> + Clone {
    [
        specwalk_contracts::NOTATIONS,
        specwalk_dmn::NOTATIONS,
        specwalk_graphwalker::NOTATIONS,
        specwalk_scr::NOTATIONS,
        specwalk_tree::NOTATIONS,
        specwalk_usecases::NOTATIONS,
        specwalk_xtuml::NOTATIONS,
    ]
    .into_iter()
    .flatten()
}

pub fn notation_named(name: &str) -> Result<&'static Notation> {
    let unknown = || {
        Diagnostic::error("option", format!("unknown notation `{name}`"))
            .help(format!("use {}", all_names()))
            .into()
    };
    notations().find(|notation| notation.name.eq_ignore_ascii_case(name)).ok_or_else(unknown)
}

/// The notation that a file's content or extension, or a folder's files, choose.
pub fn notation_for(path: &Path, reader: &Reader) -> Result<&'static Notation> {
    if specwalk_scr::holds_model(path, reader) {
        return notation_named("scr");
    }
    let found: Vec<&Notation> = if reader.is_folder(path) {
        let files = reader.files_below(path)?;
        let claimants = notations().filter(|notation| (notation.claims_folder)(&files));
        let claimants: Vec<&Notation> = claimants.collect();
        if claimants.is_empty() { among_others(&files, reader) } else { claimants }
    } else if specwalk_dmn::holds_model(path, reader) {
        vec![notation_named("dmn")?]
    } else if let Some(notation) = notation_by_content(path, reader) {
        vec![notation]
    } else {
        notations().filter(|notation| notation.has_extension_of(path)).collect()
    };
    let choices = match found[..] {
        [only] => return Ok(only),
        [] if specwalk_usecases::is_document(path) && !reader.is_folder(path) => {
            reader.text(path)?;
            let steps =
                "a use case has numbered steps under a heading such as `Main success scenario`";
            format!("{}; {steps}", all_names())
        }
        [] if !reader.is_folder(path) => reader.bytes(path).map(|_| all_names())?,
        [] => all_names(),
        _ => names::list(found.iter().map(|notation| notation.name), "or"),
    };
    let message = format!("cannot tell the notation of `{}`", path.display());
    Err(Diagnostic::error("notation", message)
        .help(format!("give `--notation` with {choices}"))
        .into())
}

/// The notations of a folder in which models lie among other files, such as notes and pictures.
fn among_others(files: &[PathBuf], reader: &Reader) -> Vec<&'static Notation> {
    let has_model = |notation: &Notation, file: &PathBuf| match notation_by_content(file, reader) {
        Some(found) => found.name == notation.name,
        None => notation.has_extension_of(file) && is_model(file, reader),
    };
    let gathering =
        notations().filter(|notation| ["graphwalker", "usecases"].contains(&notation.name));
    let parts = || files.iter().filter(|file| !specwalk_usecases::is_diagram(file));
    gathering.filter(|notation| parts().any(|file| has_model(notation, file))).collect()
}

/// Whether a file holds a model, even a broken one. A notation's extension says so, except on JSON
/// that has no `models`, and on SQL, XML or a workbook that does not load.
pub fn is_model(path: &Path, reader: &Reader) -> bool {
    let reader = reader.aside();
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => {
            let Ok(source) = reader.text_up_to(path, MAX_FILE) else { return true };
            // It is often a large suite, of which only the keys matter here.
            match serde_json::from_str::<HashMap<String, IgnoredAny>>(source.text()) {
                Ok(keys) => keys.contains_key("models") || keys.contains_key("vertices"),
                Err(_) => source.text().contains(r#""models""#),
            }
        }
        Some("sql" | "xlsx" | "xml" | "mm") => {
            Spec::load(&[path.to_owned()], None, reader, &Options::default()).is_ok()
        }
        _ if specwalk_scr::holds_model(path, &reader) => true,
        _ => {
            notations().any(|notation| notation.has_extension_of(path))
                || notation_by_content(path, &reader).is_some()
        }
    }
}

fn all_names() -> String {
    names::list(notations().map(|notation| notation.name), "or")
}
