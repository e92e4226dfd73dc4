//! Cells that hold several values, as a sheet of calls has them: `open(a), n = 3, not paid`.

use specwalk_core::{Value, Values};

/// A bare name is true, and one after `not` is false.
pub fn values(text: &str) -> Values {
    let items = split_outside_brackets(text, &[',', '\n']).into_iter().map(str::trim);
    let pair = |item: &str| {
        let name = split_outside_brackets(item, &['='])[0];
        match (item[name.len()..].strip_prefix('='), item.strip_prefix("not ")) {
            (Some(written), _) => (name.trim().to_owned(), value(written.trim())),
            (None, Some(name)) => (name.trim().to_owned(), false.into()),
            (None, None) => (item.to_owned(), true.into()),
        }
    };
    items.filter(|item| !item.is_empty()).map(pair).collect()
}

/// JSON, or else the text itself. Spreadsheets write truth values in capitals.
pub fn value(text: &str) -> Value {
    match text {
        "TRUE" => true.into(),
        "FALSE" => false.into(),
        _ => text.parse().unwrap_or_else(|_| text.into()),
    }
}

fn split_outside_brackets<'a>(text: &'a str, marks: &[char]) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    let (mut depth, mut is_quoted, mut is_escaped) = (0usize, false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && marks.contains(&c) => {
                pieces.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push(&text[start..]);
    pieces
}

#[test]
fn only_outer_commas_and_signs_part_a_list() {
    let read = values(r#"lent(a, b), not paid,n=3, id = "1", memo = "x, \"y", r = {"a": [1, 2]}"#);
    assert_eq!(
        Value::from_iter(read).to_string(),
        r#"{"lent(a, b)":true,"paid":false,"n":3,"id":"1","memo":"x, \"y","r":{"a":[1,2]}}"#
    );
}
