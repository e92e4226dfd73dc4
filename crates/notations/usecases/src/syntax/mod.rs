//! Reads files into one [`System`]. `flows` parses UCT's notation, `plantuml` and `xmi` each give a
//! `diagram`, and `build` joins them all and checks them against each other.

mod build;
mod diagram;
mod flows;
mod plantuml;
mod xmi;

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use specwalk_core::{Diagnostic, Error, Place, Reader, Result, Source};

use crate::model::System;

pub fn has_flows(files: &[PathBuf]) -> bool {
    files.iter().any(|file| format_of(file) == Some(Format::Flows))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Flows,
    PlantUml,
    Xmi,
}

/// `.uml` is left out: it is Eclipse's XMI, but people give it to PlantUML files too.
fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_string_lossy().to_lowercase().as_str() {
        "usecases" => Some(Format::Flows),
        "puml" | "plantuml" | "pu" | "wsd" => Some(Format::PlantUml),
        "xmi" => Some(Format::Xmi),
        _ => None,
    }
}

fn format_by_content(source: &Source) -> Format {
    match source.text().trim_start() {
        text if text.starts_with('<') => Format::Xmi,
        text if text.lines().any(|line| line.trim_start().starts_with("@start")) => {
            Format::PlantUml
        }
        _ => Format::Flows,
    }
}

pub fn read(paths: &[PathBuf], reader: &Reader) -> Result<System> {
    let mut files = IndexSet::new();
    for path in paths {
        if reader.is_folder(path) {
            let below = reader.files_below(path)?.into_iter();
            files.extend(below.filter(|file| format_of(file) == Some(Format::Flows)));
        } else {
            files.insert(path.clone());
        }
    }
    let (mut document, mut diagrams) = (flows::Document::default(), Vec::new());
    let (mut sources, mut errors) = (Vec::new(), Vec::new());
    for file in &files {
        // Only a file that starts with an XML declaration is read in another way than text.
        let is_flows = matches!(format_of(file), Some(Format::Flows));
        let source = if is_flows { reader.text(file)? } else { reader.xml(file)? };
        sources.push(source.clone());
        let read = match format_of(file).unwrap_or_else(|| format_by_content(&source)) {
            Format::Flows => {
                flows::parse(&source, &mut document, &mut errors);
                continue;
            }
            Format::PlantUml => plantuml::read(&source, reader, &mut sources),
            Format::Xmi => xmi::read(&source).map(|diagram| vec![diagram]),
        };
        match read {
            Ok(read) => diagrams.extend(read),
            Err(error) => errors.extend(error.0),
        }
    }
    Error::on_errors(errors)?;
    if document.descriptions.is_empty() && diagrams.is_empty() {
        let place = paths.first().map(|path| Place::file(path.display().to_string()));
        let error = Diagnostic::error("no-use-cases", "there are no use cases here").at(place);
        return Err(error
            .help("each starts with `use_case_name(...);` in a `.usecases` file")
            .into());
    }
    let mut system = build::build(document, diagrams)?;
    system.sources = sources;
    Ok(system)
}
