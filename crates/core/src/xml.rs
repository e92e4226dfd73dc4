//! XML for every reader that needs it.

use encoding_rs::Encoding;
use quick_xml::events::Event;
pub use roxmltree::{Document, Node};

use crate::{Diagnostic, MAX_NESTING, Place, Result, Source, names};

const MAX_ELEMENTS: usize = 1_000_000;

/// Parses a document. A DTD is refused, which rules out entity expansion, and so is nesting past
/// [`MAX_NESTING`], so that callers may recurse.
pub fn parse(source: &Source) -> Result<Document<'_>> {
    check_size(source)?;
    Ok(Document::parse(source.text()).map_err(|error| malformed(source, &error))?)
}

/// Building the tree recurses, and takes far more memory than the text, so this streams through
/// it first. Malformed XML is left for the tree's parser to describe.
fn check_size(source: &Source) -> Result<()> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(source.text()), 0usize);
    reader.config_mut().check_end_names = false;
    let mut elements = 0;
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(_)) => (depth, elements) = (depth + 1, elements + 1),
            Ok(Event::Empty(_) | Event::Comment(_) | Event::PI(_)) => elements += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
        let message = match () {
            _ if depth > MAX_NESTING => format!("elements are nested more than {MAX_NESTING} deep"),
            _ if elements > MAX_ELEMENTS => {
                format!("a file may have {}", names::count(MAX_ELEMENTS, "element"))
            }
            _ => continue,
        };
        return Err(Diagnostic::error("limit", message).at(source.place(start..start + 1)).into());
    }
}

/// The place of a node's first line.
pub fn place(source: &Source, node: Node) -> Place {
    let range = node.range();
    let end = source.text()[range.clone()].find(['>', '\n']).map_or(range.end, |n| range.start + n);
    source.place(range.start..end)
}

fn malformed(source: &Source, error: &roxmltree::Error) -> Diagnostic {
    use roxmltree::Error::{DtdDetected, UnclosedRootNode, UnexpectedEndOfStream};
    let text = source.text();
    let (at, message) = match error {
        DtdDetected => (
            text.find("<!DOCTYPE").unwrap_or(0),
            "a DOCTYPE is not read, since its entities could expand without limit".to_owned(),
        ),
        UnclosedRootNode | UnexpectedEndOfStream => {
            (text.trim_end().len(), "malformed XML: the file ends inside an element".to_owned())
        }
        _ => {
            let line = source.line_range(error.pos().row as usize);
            let column = (error.pos().col as usize).saturating_sub(1);
            let within = text[line.clone()].char_indices().nth(column);
            (within.map_or(line.end, |(n, _)| line.start + n), format!("malformed XML: {error}"))
        }
    };
    Diagnostic::error("xml", message).at(source.place(at..at + 1))
}

/// The `encoding` of the XML declaration.
pub(crate) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, rest) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse(&Source::new("f", text)).unwrap_err().to_string()
    }

    #[test]
    fn dangerous_and_broken_documents_are_refused_with_a_place() {
        assert!(refusal("\n<!DOCTYPE a [<!ENTITY b 'c'>]><a/>").starts_with("f:2:1: error: a DOC"));
        assert!(refusal("<a>\n<b></a>").starts_with("f:2:4"));
        assert!(refusal(&("<a>".repeat(9999) + &"</a>".repeat(9999))).contains("nested"));
    }

    #[test]
    fn the_declared_encoding_is_found() {
        let found = declared_encoding(b"<?xml version='1.0' encoding = 'ISO-8859-1'?><a/>");
        assert_eq!(found, Some(encoding_rs::WINDOWS_1252));
    }
}
