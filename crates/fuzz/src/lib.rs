//! What the seeded tests share: how many cases to try, a count of the code that they reach, and
//! damage to texts. The coverage-guided fuzz targets are in the repository's `fuzz/`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

pub use fastrand::Rng;

/// How many seeds a test tries: `usual`, unless `SPECWALK_FUZZ_ROUNDS` says otherwise.
pub fn rounds(usual: u64) -> u64 {
    count("SPECWALK_FUZZ_ROUNDS", usual)
}

/// How many random models a test tries: `usual`, unless `SPECWALK_MODELS` says otherwise.
pub fn models(usual: u64) -> u64 {
    count("SPECWALK_MODELS", usual)
}

fn count(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |count| count.parse().expect("a count is a whole number"))
}

thread_local! {
    static REACHED: RefCell<BTreeMap<&'static str, u64>> = RefCell::default();
}

/// Counts this thread's visit to a cache, a shortcut or a fallback. A crate calls it in its unit
/// tests only, since random models prove nothing about code that they never run.
pub fn reached(part: &'static str) {
    REACHED.with_borrow_mut(|counts| *counts.entry(part).or_default() += 1);
}

/// Prints this thread's counts, and fails unless each of `parts` was reached.
#[track_caller]
pub fn assert_reached(parts: &[&str]) {
    REACHED.with_borrow(|counts| {
        println!("{counts:#?}");
        let missed: Vec<_> = parts.iter().filter(|part| !counts.contains_key(*part)).collect();
        assert!(missed.is_empty(), "no model reached {missed:?}");
    });
}

/// What troubles any reader.
const COMMON: &str = "(¦)¦{¦}¦[¦]¦<¦>¦;¦,¦:¦=¦.¦..¦-¦+¦*¦/¦%¦|¦#¦@¦!¦$¦\\¦\"¦'¦“¦’¦`¦/*¦//¦\n¦\n  ¦\r¦\
    \t¦ ¦\0¦\u{a0}¦\u{301}¦é¦İ¦語¦😀¦0¦-1¦0.5¦1e30¦1e999¦9999999999¦9223372036854775807¦\
    99999999999999999999¦ not ¦ and ¦ or ¦ if ¦true¦null";

/// `text` with one to three changes. `pieces` are the words and signs of its language, with `¦`
/// between them.
pub fn damage(text: &str, pieces: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..[1, 1, 2, 3][rng.usize(..4)] {
        let pieces = if pieces.is_empty() || rng.bool() { COMMON } else { pieces };
        let pieces: Vec<&str> = pieces.split('¦').collect();
        text = change(&text, pieces[rng.usize(..pieces.len())], rng);
    }
    text
}

fn change(text: &str, piece: &str, rng: &mut Rng) -> String {
    let is_markup = text.starts_with('<');
    let parts = match rng.u8(..if is_markup { 14 } else { 8 }) {
        0 | 1 => [(); 2].map(|()| anywhere(text, rng)).to_vec(),
        2 => split(text, text.split_inclusive('\n')),
        3..=6 => tokens(text),
        _ => value_ends(text),
    };
    let [at, other] =
        [(); 2].map(|()| rng.choice(parts.iter().cloned()).unwrap_or_else(|| anywhere(text, rng)));
    let replace =
        |range: Range<usize>, new| [&text[..range.start], new, &text[range.end..]].concat();
    match rng.u8(..16) {
        0 => text[..at.start].to_owned(),
        1 | 2 => replace(at, ""),
        3..=5 => replace(at, piece),
        6..=8 => replace(at.start..at.start, piece),
        9 => replace(at, &text[other]),
        10 => replace(at.start..at.start, &text[other]),
        11 if at.end <= other.start => {
            let swapped = [&text[other.clone()], &text[at.end..other.start], &text[at.clone()]];
            replace(at.start..other.end, &swapped.concat())
        }
        // Another word of the same shape is likely to get past the parser.
        _ => {
            let mut words = tokens(text);
            words.retain(|word| text[word.clone()].starts_with(is_in_word));
            let Some(word) = rng.choice(words.iter().cloned()) else { return replace(at, piece) };
            words.retain(|other| shape(&text[other.clone()]) == shape(&text[word.clone()]));
            replace(word, &text[words.swap_remove(rng.usize(..words.len()))])
        }
    }
}

fn anywhere(text: &str, rng: &mut Rng) -> Range<usize> {
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    start..text.floor_char_boundary(start + [0, 1, 3, 12, 40][rng.usize(..5)])
}

/// Words, and the single characters between them.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut rest = text;
    let next = || {
        if rest.is_empty() {
            return None;
        }
        let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(rest.ceil_char_boundary(word.max(1)));
        rest = after;
        Some(token)
    };
    split(text, std::iter::from_fn(next))
}

/// Where the values of XML and JSON start and end: a change there leaves the file well formed.
fn value_ends(text: &str) -> Vec<Range<usize>> {
    let is_value = |c: char| !c.is_whitespace() && !"<>".contains(c);
    let ends = (0..text.len()).filter(|&at| {
        text.split_at_checked(at).is_some_and(|(before, after)| {
            before.ends_with("=\"")
                || before.ends_with(": \"")
                || before.ends_with('>') && after.starts_with(is_value)
                || before.ends_with(is_value) && after.starts_with("</")
        })
    });
    ends.map(|at| at..at).collect()
}

/// Where each of `parts`, which are slices of `text`, stands.
fn split<'a>(text: &str, parts: impl Iterator<Item = &'a str>) -> Vec<Range<usize>> {
    let start = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    parts.map(|part| start(part)..start(part) + part.len()).collect()
}

fn shape(word: &str) -> [bool; 3] {
    [word.starts_with(char::is_numeric), word.starts_with(char::is_uppercase), word.len() < 3]
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
