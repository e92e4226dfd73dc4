//! `STRING::replaceall`, which in Verifier is Java's `String.replaceAll`.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::{Flow, Run};

impl Run<'_> {
    /// The library's own `replace_all` passes over an empty match that touches the match before
    /// it, and Java does not.
    pub(super) fn replace_matches(
        &mut self,
        text: &str,
        pattern: &str,
        replacement: &str,
    ) -> Flow<String> {
        let regex = compile(pattern).map_err(|cause| {
            self.fault(format!("cannot read the regular expression `{pattern}`: {cause}"))
        })?;
        self.charge(text.len().saturating_mul(pattern.len()))?;
        let (mut result, mut copied, mut from) = (String::new(), 0, 0);
        while let Some(groups) = regex.captures_at(text, from)
            && let Some(found) = groups.get(0)
        {
            let expanded = expand(replacement, &groups).ok_or_else(|| {
                self.fault(format!(
                    "in the replacement `{replacement}`, `$` needs a group and `\\` a character"
                ))
            })?;
            result += &text[copied..found.start()];
            result += &expanded;
            self.check_text(result.len())?;
            self.charge(1 + expanded.len())?;
            (copied, from) = (found.end(), found.end());
            if found.is_empty() {
                let Some(next) = text[from..].chars().next() else { break };
                from += next.len_utf8();
            }
        }
        Ok(result + &text[copied..])
    }
}

/// In Java, `\<` and `\>` are those characters, and `.` takes no carriage return.
fn compile(pattern: &str) -> Result<Regex, regex_lite::Error> {
    let parts = pattern.split(r"\\").map(|part| part.replace(r"\<", "<").replace(r"\>", ">"));
    RegexBuilder::new(&parts.collect::<Vec<_>>().join(r"\\")).crlf(true).build()
}

/// `$1` and `${name}` are groups, and a backslash makes the next character plain.
fn expand(replacement: &str, groups: &Captures) -> Option<String> {
    let (mut result, mut letters) = (String::new(), replacement.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => result.push(letters.next()?),
            '$' if letters.next_if_eq(&'{').is_some() => {
                let name: String = letters.by_ref().take_while(|&letter| letter != '}').collect();
                result += groups.name(&name).map_or("", |group| group.as_str());
            }
            '$' => {
                // The number takes as many digits as still name a group.
                let longer = |number: usize, digit: char| {
                    Some(number * 10 + digit.to_digit(10)? as usize).filter(|&n| n < groups.len())
                };
                let mut number = longer(0, letters.next()?)?;
                while let Some(next) = letters.peek().and_then(|&digit| longer(number, digit)) {
                    number = next;
                    letters.next();
                }
                result += groups.get(number).map_or("", |group| group.as_str());
            }
            _ => result.push(letter),
        }
    }
    Some(result)
}
