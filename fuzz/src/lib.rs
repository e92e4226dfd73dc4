//! What each fuzz target does with a text. The tests run the same code on damaged seeds.

pub mod readers;

/// Solving is far slower than parsing, so only one model in this many is put to work.
const ONE_IN: usize = 16;

/// Panics if `text` shows a fault in specwalk.
pub fn fuzz(target: &str, text: &str) {
    if let Some(spec) = readers::read(target, text)
        && text.len().is_multiple_of(ONE_IN)
    {
        readers::exercise(&spec);
    }
}
