//! Values as literals of each language. Whatever a text holds, it stays one string.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    Rust,
    Java,
    JavaScript,
    C,
}

use Language::{C, Java, JavaScript, Python, Rust};

/// `kind` is the type that the value's place has: see `Field`. The typed languages get a list or a
/// map as its JSON text.
pub(crate) fn literal(language: Language, value: &Value, kind: &str) -> String {
    let inner = |value| literal(language, value, "");
    match (value, language) {
        (_, Rust) if kind == "any" => format!("Value::from({})", inner(value)),
        (Value::String(text), _) => quoted(language, text),
        (Value::Null, C) if kind == "any" => "NULL".to_owned(),
        (_, C) if kind == "any" => quoted(C, &value.to_string()),
        (Value::Null, Python) => "None".to_owned(),
        (Value::Null, Rust) => "()".to_owned(),
        (Value::Bool(value), Python) => if *value { "True" } else { "False" }.to_owned(),
        (Value::Number(number), Rust | Java | C) => {
            match number.as_i64().filter(|_| kind != "number") {
                Some(whole) if language == Java => format!("{whole}L"),
                Some(i64::MIN) if language == C => format!("({} - 1)", i64::MIN + 1),
                Some(whole) => whole.to_string(),
                None => format!("{:?}", number.as_f64().unwrap_or_default()),
            }
        }
        (Value::Array(all), Python | JavaScript) => {
            format!("[{}]", all.iter().map(inner).collect::<Vec<_>>().join(", "))
        }
        (Value::Object(all), Python | JavaScript) => {
            let entry = |(name, value): (&String, _)| match quoted(language, name) {
                // Without brackets, this key would set the object's prototype.
                key if language == JavaScript && name == "__proto__" => {
                    format!("[{key}]: {}", inner(value))
                }
                key => format!("{key}: {}", inner(value)),
            };
            format!("{{{}}}", all.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        (Value::Array(_) | Value::Object(_), _) => quoted(language, &value.to_string()),
        (Value::Null | Value::Bool(_) | Value::Number(_), _) => value.to_string(),
    }
}

fn quoted(language: Language, text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        let code = u32::from(c);
        match (c, language) {
            ('"' | '\\', _) => out.extend(['\\', c]),
            ('\n', _) => out.push_str("\\n"),
            // Two question marks start a trigraph.
            ('?', C) if out.ends_with('?') => out.push_str("\\?"),
            _ if !is_hidden(c) => out.push(c),
            (_, Rust) => out += &format!("\\u{{{code:x}}}"),
            (_, C) => out.extend(c.to_string().bytes().map(|byte| format!("\\{byte:03o}"))),
            // Java reads `\u` escapes before anything else, so one could end the line.
            (_, Java) if code < 0x100 => out += &format!("\\{code:03o}"),
            _ => out += &format!("\\u{code:04x}"),
        }
    }
    out + "\""
}

/// Text that cannot end the comment that it stands in, in any target.
pub(crate) fn comment(text: &str) -> String {
    line(text)
        .replace('\\', "\\\\")
        .replace("*/", "* /")
        .replace("/*", "/ *")
        .replace("??/", "?? /")
}

pub(crate) fn line(text: &str) -> String {
    text.replace(is_hidden, " ")
}

/// A cell of a Gherkin table.
pub(crate) fn cell(text: &str) -> String {
    line(&text.replace('\\', "\\\\").replace('|', "\\|").replace('\n', "\\n"))
}

/// The text of an XML element or attribute. XML has no way to write most control characters.
pub(crate) fn xml(text: &str) -> Result<String, String> {
    let escaped = |c: char| match c {
        '&' => Ok("&amp;".to_owned()),
        '<' => Ok("&lt;".to_owned()),
        '>' => Ok("&gt;".to_owned()),
        '"' => Ok("&quot;".to_owned()),
        '\'' | '\t' | '\n' | '\r' => Ok(format!("&#{};", u32::from(c))),
        ..' ' | '\u{fffe}' | '\u{ffff}' => Err(format!("XML cannot hold the text {text:?}")),
        _ => Ok(c.to_string()),
    };
    text.chars().map(escaped).collect()
}

/// A number with no exponent.
pub(crate) fn decimal(value: &Value) -> String {
    value
        .as_f64()
        .filter(|_| value.is_f64())
        .map_or_else(|| specwalk_core::show_value(value), |n| n.to_string())
}

/// Controls, line separators, and the marks that reorder what an editor shows.
fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

#[test]
fn text_cannot_break_out() {
    let text = Value::from("\"\\u000a\r??/");
    assert_eq!(literal(Java, &text, ""), r#""\"\\u000a\015??/""#);
    assert_eq!(literal(C, &text, ""), r#""\"\\u000a\015?\?/""#);
    assert_eq!(literal(Rust, &text, "any"), r#"Value::from("\"\\u000a\u{d}??/")"#);
    assert_eq!(xml("<a b='&'>\r").unwrap(), "&lt;a b=&#39;&amp;&#39;&gt;&#13;");
    assert!(xml("\0").is_err());
    assert_eq!(comment("*/*/\n\\u000a"), r"* / * / \\u000a");
}
