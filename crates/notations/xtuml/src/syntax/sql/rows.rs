//! `INSERT INTO table VALUES (...);` rows, whose values are slices of the file.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Span, unquote};

/// An id. An integer names a row only within its own file, while a UUID does so everywhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    file: Option<u32>,
    pub text: &'a str,
}

pub struct Row<'a> {
    /// Its `INSERT INTO table`.
    pub span: Span,
    source: &'a str,
    /// Without their quotes.
    values: Vec<(u32, u32)>,
}

impl<'a> Row<'a> {
    /// Rows grew at the right from version to version, so a missing value is blank.
    pub fn value_span(&self, column: usize) -> Span {
        let (start, end) = self.values.get(column).copied().unwrap_or_default();
        Span { file: self.span.file, start, end }
    }

    fn raw(&self, column: usize) -> &'a str {
        &self.source[self.value_span(column).range()]
    }

    pub fn text(&self, column: usize) -> Cow<'a, str> {
        unquote(self.raw(column).trim(), true)
    }

    pub fn number(&self, column: usize) -> Option<i64> {
        self.raw(column).parse().ok()
    }

    pub fn flag(&self, column: usize) -> bool {
        let value = self.raw(column);
        value == "1" || value.eq_ignore_ascii_case("true")
    }

    pub fn key(&self, column: usize) -> Key<'a> {
        let text = self.raw(column);
        Key { file: (text.len() != 36).then_some(self.span.file), text }
    }

    /// The id in a column that may name nothing.
    pub fn link(&self, column: usize) -> Option<Key<'a>> {
        Some(self.key(column)).filter(|key| key.text.bytes().any(|c| !b"0-".contains(&c)))
    }

    /// The values that are strings and not blank.
    pub fn strings(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let quoted =
            |&column: &usize| self.source[..self.values[column].0 as usize].ends_with('\'');
        (0..self.values.len()).filter(quoted).map(|c| self.text(c)).filter(|text| !text.is_empty())
    }
}

#[derive(Default)]
pub struct Tables<'a> {
    tables: FxHashMap<&'a str, Vec<Row<'a>>>,
    /// Exports of two projects repeat the rows that they share.
    seen: FxHashSet<&'a str>,
}

impl<'a> Tables<'a> {
    pub fn rows(&self, table: &str) -> &[Row<'a>] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    /// A table's rows by the id in one column.
    pub fn by(&self, table: &str, column: usize) -> Groups<'_> {
        let mut groups = Groups::default();
        for row in self.rows(table) {
            groups.0.entry(row.key(column)).or_default().push(row);
        }
        groups
    }

    pub fn read(&mut self, file: u32, source: &'a str) -> Result<(), (Span, String)> {
        let mut scanner = Scanner { file, source, at: 0 };
        let mut values = Vec::new();
        while scanner.peek().is_some() {
            let start = scanner.at;
            let table = scanner.table().map_err(|wanted| scanner.fault(start, "a row", wanted))?;
            let span = Span::new(file, start..scanner.at);
            values.clear();
            if let Err(wanted) = scanner.values(&mut values) {
                let row = Row { span, source, values };
                let name = row.strings().next().filter(|name| name.len() < 80);
                let name = name.map(|name| format!(" for `{name}`")).unwrap_or_default();
                return Err(scanner.fault(start, &format!("the `{table}` row{name}"), wanted));
            }
            if ["GD_", "DIM_", "ACT_", "V_", "E_"].iter().any(|unread| table.starts_with(unread)) {
                continue;
            }
            let has_uuid = values.first().is_some_and(|(start, end)| end - start == 36);
            if !has_uuid || self.seen.insert(&source[start..scanner.at]) {
                let row = Row { span, source, values: values.clone() };
                self.tables.entry(table).or_default().push(row);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Groups<'a>(FxHashMap<Key<'a>, Vec<&'a Row<'a>>>);

impl<'a> Groups<'a> {
    pub fn all(&self, key: Key<'a>) -> &[&'a Row<'a>] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn one(&self, key: Key<'a>) -> Option<&'a Row<'a>> {
        self.all(key).first().copied()
    }
}

/// Rows in the order given by a column that names each one's predecessor.
pub fn in_order<'a>(rows: &[&'a Row<'a>], id: usize, previous: usize) -> Vec<&'a Row<'a>> {
    let ids: FxHashSet<Key> = rows.iter().map(|row| row.key(id)).collect();
    let mut after: FxHashMap<Option<Key>, Vec<usize>> = FxHashMap::default();
    for (index, row) in rows.iter().enumerate().rev() {
        after.entry(row.link(previous).filter(|key| ids.contains(key))).or_default().push(index);
    }
    // Rows in a cycle follow no first row, so all of them wait at the bottom of the stack.
    let mut pending: Vec<usize> = (0..rows.len()).rev().collect();
    pending.extend(after.remove(&None).unwrap_or_default());
    let mut placed = vec![false; rows.len()];
    let mut ordered = Vec::new();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut placed[index], true) {
            ordered.push(rows[index]);
            pending.extend(after.remove(&Some(rows[index].key(id))).unwrap_or_default());
        }
    }
    ordered
}

struct Scanner<'a> {
    file: u32,
    source: &'a str,
    at: usize,
}

/// An error is what was expected.
type Scanned<T> = Result<T, &'static str>;

impl<'a> Scanner<'a> {
    fn table(&mut self) -> Scanned<&'a str> {
        self.keyword("INSERT", "`INSERT INTO`")?;
        self.keyword("INTO", "`INTO`")?;
        Some(self.word()).filter(|table| !table.is_empty()).ok_or("a table's name")
    }

    fn values(&mut self, values: &mut Vec<(u32, u32)>) -> Scanned<()> {
        self.keyword("VALUES", "`VALUES`")?;
        self.eat(b'(').then_some(()).ok_or("`(`")?;
        loop {
            let range = match self.peek() {
                Some(quote @ (b'\'' | b'"')) => self.quoted(quote)?,
                _ => {
                    let length = self.word().len();
                    (length > 0).then_some((self.at - length, self.at)).ok_or("a value")?
                }
            };
            values.push((range.0 as u32, range.1 as u32));
            if !self.eat(b',') {
                self.eat(b')').then_some(()).ok_or("`,` or `)`")?;
                return self.eat(b';').then_some(()).ok_or("`;`");
            }
        }
    }

    fn quoted(&mut self, quote: u8) -> Scanned<(usize, usize)> {
        let start = self.at + 1;
        loop {
            let Some(length) = self.source[self.at + 1..].find(char::from(quote)) else {
                self.at = self.source.len();
                return Err("a closing quote");
            };
            self.at += length + 2;
            if self.source.as_bytes().get(self.at) != Some(&quote) {
                return Ok((start, self.at - 1));
            }
        }
    }

    fn keyword(&mut self, keyword: &str, wanted: &'static str) -> Scanned<()> {
        let word = self.word();
        if word.eq_ignore_ascii_case(keyword) {
            return Ok(());
        }
        if self.at < self.source.len() {
            self.at -= word.len();
        }
        Err(wanted)
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        let rest = &self.source[self.at..];
        let is_part = |c: &u8| c.is_ascii_alphanumeric() || b"_-+.".contains(c);
        let length = rest.bytes().take_while(is_part).count();
        self.at += length;
        &rest[..length]
    }

    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    /// The next byte after spaces and comments.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.source.as_bytes()[self.at..] {
                [b'-', b'-', ..] => {
                    let rest = &self.source[self.at..];
                    self.at += rest.find('\n').unwrap_or(rest.len());
                }
                [space, ..] if space.is_ascii_whitespace() => self.at += 1,
                [next, ..] => return Some(next),
                [] => return None,
            }
        }
    }

    fn fault(&mut self, start: usize, row: &str, wanted: &str) -> (Span, String) {
        match self.peek() {
            None => {
                let message = format!("the file is cut off: it ends inside {row}");
                (Span::new(self.file, start..start + 6), message)
            }
            Some(_) => {
                (Span::new(self.file, self.at..self.at + 1), format!("expected {wanted} in {row}"))
            }
        }
    }
}
