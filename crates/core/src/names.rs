//! Comparing and wording the names that people type.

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
    fn wording() {
        assert_eq!(count(1_002_030, "state"), "1,002,030 states");
        assert_eq!(list(["a", "b", "c"], "or"), "`a`, `b` or `c`");
    }
}
