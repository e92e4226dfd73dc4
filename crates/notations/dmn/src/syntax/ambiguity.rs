//! Cells that are valid FEEL, but that people write for something else. Either reading may be the
//! one that was meant, so the error names both, and a way to write each.

use specwalk_core::Diagnostic;
use specwalk_logic::Relation;

use crate::expr::{Condition, Tests};
use crate::feel::Syntax;

/// For an input entry, or a list of allowed values.
pub fn of_tests(tests: &Tests<Syntax>) -> Option<Diagnostic> {
    let alone = |condition: &Condition<Syntax>| match condition.relation {
        Relation::Equal => of_value(&condition.text),
        _ => bare_date(&condition.text),
    };
    let mut pairs = tests.conditions.windows(2);
    (tests.conditions.iter().find_map(alone))
        .or_else(|| pairs.find_map(|pair| split_number(&tests.text, pair)))
}

/// For an output entry, or one value of a list.
pub fn of_value(text: &str) -> Option<Diagnostic> {
    bare_date(text).or_else(|| dashed_range(text))
}

/// `10-20`.
fn dashed_range(text: &str) -> Option<Diagnostic> {
    let (low, high) = text.rsplit_once('-').map(|(low, high)| (low.trim(), high.trim()))?;
    (is_numeral(low) && is_numeral(high)).then(|| {
        ambiguous(text, "a range", "a subtraction")
            .help(format!("write `[{low}..{high}]` for the range, or `({text})` to subtract"))
    })
}

/// `2025-01-31`, `31/01/2025`.
fn bare_date(text: &str) -> Option<Diagnostic> {
    let is_date = |separator| {
        let lengths: Vec<usize> = text.split(separator).map(str::len).collect();
        text.chars().all(|c| c.is_ascii_digit() || c == separator)
            && matches!(lengths[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4])
    };
    (is_date('-') || is_date('/')).then(|| {
        ambiguous(text, "a date", "arithmetic")
            .help(format!("write a date as `date(\"2025-01-31\")`, or `({text})` to compute"))
    })
}

/// `1,000`, `1,05` or `< 0,5`. `1,2` is a list, as nobody means anything else by it.
fn split_number(cell: &str, pair: &[Condition<Syntax>]) -> Option<Diagnostic> {
    let (before, after) = (&pair[0].text, &pair[1].text);
    let written = format!("{before},{after}");
    if !is_numeral(before) || before.contains('.') || !is_numeral(after) || !cell.contains(&written)
    {
        return None;
    }
    let digits = after.bytes().take_while(u8::is_ascii_digit).count();
    let groups_thousands = digits == 3 && before.trim_start_matches('-').len() <= 3;
    let is_padded = digits > 1 && after.starts_with('0');
    let is_compared = digits > 0 && pair[0].relation != Relation::Equal;
    (groups_thousands || is_padded || is_compared).then(|| {
        let point = if groups_thousands && before != "0" { "" } else { "." };
        ambiguous(&written, "one number", "two values")
            .help(format!("write `{before}{point}{after}` for one, or `{before}, {after}` for two"))
    })
}

fn ambiguous(text: &str, one: &str, other: &str) -> Diagnostic {
    Diagnostic::error("ambiguous", format!("`{text}` may be {one} or {other}"))
}

fn is_numeral(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}
