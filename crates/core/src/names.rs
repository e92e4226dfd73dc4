//! Comparing and wording the names that people type.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The form in which two names compare equal if they differ only in letter case, spacing or the
/// way that their accents are composed.
pub fn fold(name: &str) -> String {
    tidy(name).to_lowercase().nfc().collect()
}

/// `text` on one line, with single spaces.
pub fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One spelling for an accented letter, which some systems save as a letter and a mark.
pub fn compose(name: &str) -> String {
    name.nfc().collect()
}

/// Whether a character takes no room on a screen. Joiners shape scripts and emoji, so they do.
pub fn is_invisible(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A text as it looks: composed, with plain spaces, and without invisible characters or a
/// terminal's colour codes.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
        return text.into();
    }
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next();
    let uncoloured = pieces.map(|piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        rest.strip_prefix('m').unwrap_or(piece)
    });
    let shown = first.into_iter().chain(uncoloured).flat_map(str::chars);
    shown
        .filter(|&c| !is_invisible(c))
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .nfc()
        .collect()
}

/// The known name that `name` most likely misspells, if any is close.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST: usize = 200;
    let name = fold(name);
    let length = name.chars().count();
    known
        .into_iter()
        .filter(|other| length <= LONGEST && other.as_ref().len() <= 4 * LONGEST)
        .map(|other| (strsim::osa_distance(&name, &fold(other.as_ref())), other))
        .filter(|(distance, _)| *distance <= length.div_ceil(3) && *distance < length)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other)
}

/// Whether one key that was missed, added, mistyped or swapped makes one name of the other.
pub fn is_one_slip(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 4 && a.len() <= 200 && strsim::osa_distance(a, b) == 1
}

/// How many letters must be added, dropped, changed or swapped to make one text of the other.
pub fn edits(a: &str, b: &str) -> usize {
    strsim::osa_distance(a, b)
}

/// `1 step`, `1,200 steps`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(n as u128), if n == 1 { "" } else { "s" })
}

/// `1,316,880`.
pub fn thousands(n: u128) -> String {
    match n / 1000 {
        0 => n.to_string(),
        rest => format!("{},{:03}", thousands(rest), n % 1000),
    }
}

/// ``` `a`, `b` and `c` ```, with `word` as the last joint.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>, word: &str) -> String {
    let quoted: Vec<String> = names.into_iter().map(|n| format!("`{}`", n.as_ref())).collect();
    match quoted.as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} {word} {last}", first.join(", ")),
        _ => quoted.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(closest("CUSTOMR", ["BOOK", "CUSTOMER"]), Some("CUSTOMER"));
        assert_eq!(closest("x", ["y", "BOOK"]), None);
        assert_eq!(closest("shelf", ["BOOK"]), None);
    }

    #[test]
    fn folding_ignores_case_spacing_and_composition() {
        assert_eq!(fold(" Cafe\u{301}  Noir"), fold("café noir"));
    }

    #[test]
    fn what_cannot_be_seen_is_left_out() {
        assert_eq!(visible("\u{1b}[1;32mCafe\u{301}\u{a0}No\u{200b}ir\u{1b}[0m\0"), "Café Noir");
        assert_eq!(visible("👩\u{200d}🔬  [0m"), "👩\u{200d}🔬  [0m");
    }

    #[test]
    fn wording() {
        assert_eq!(count(1_002_030, "state"), "1,002,030 states");
        assert_eq!(list(["a", "b", "c"], "or"), "`a`, `b` or `c`");
    }
}
