//! Delimited text and workbooks as people save them, as cells that know their places.
//!
//! [`read_records`] gives the rows under a header; [`read_workbook`] gives whole sheets.

mod delimited;
#[cfg(test)]
mod tests;
mod workbook;

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use csv::StringRecord;

use crate::{Diagnostic, Error, Place, Reader, Result, Source, names};

pub use workbook::{MAX_CELLS, is_workbook, read_workbook};

/// How many rows of titles and remarks may stand above a header.
const HEADER_SEARCH: usize = 100;

/// The headings of columns that are for people.
const REMARKS: &[&str] = &[
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "description",
    "rationale",
    "purpose",
    "author",
    "tag",
    "tags",
    "requirement",
    "requirements",
    "covers",
];

/// Whether a column with this heading says nothing of the model, unless the model has the name.
pub fn is_remark(heading: &str) -> bool {
    REMARKS.contains(&names::fold(&names::visible(heading)).trim_end_matches(':'))
}

/// The rows of a text file or a worksheet that are not blank.
#[derive(Debug)]
pub struct Sheet {
    origin: Origin,
    lines: Vec<Line>,
    decimal_comma: Option<bool>,
    /// Each cell that is not stored as a number, with its column. Built on first use.
    texts: OnceLock<HashSet<(usize, String)>>,
}

#[derive(Debug)]
enum Origin {
    Text { source: Source, delimiter: u8 },
    Workbook { file: String, name: String, merged: Vec<calamine::Dimensions> },
}

#[derive(Debug)]
struct Line {
    /// A worksheet's row, from 0, or the byte at which a record starts.
    at: usize,
    cells: StringRecord,
    /// What a worksheet's cells hold. Text has none.
    kinds: Vec<Kind>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    Text,
    Number,
    /// `#REF!` and the like.
    Error,
    /// A formula with no stored value, as a script writes it.
    Formula,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    line: &'a Line,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    row: Row<'a>,
    /// Counts from 0.
    pub column: usize,
}

/// A header and the rows below it.
#[derive(Debug)]
pub struct Records {
    sheet: Sheet,
    header: usize,
}

/// Reads a table from delimited text or a workbook. Its header is the row, and its delimiter the
/// one, that gives the most cells for which `is_column` holds; compare with [`names::fold`].
/// Other columns are the caller's to refuse or pass over.
pub fn read_records(
    path: &Path,
    reader: &Reader,
    is_column: impl Fn(&str) -> bool,
) -> Result<Records> {
    if !is_workbook(path) {
        return parse_records(&reader.text(path)?, is_column);
    }
    let mut sheets = read_workbook(path, reader)?;
    let headers: Vec<_> = sheets.iter().map(|sheet| sheet.header(&is_column)).collect();
    let most = headers.iter().flatten().map(|&(_, known)| known).max();
    let mut best = headers.iter().enumerate().filter_map(|(index, header)| {
        header.filter(|&(_, known)| Some(known) == most).map(|(row, _)| (index, row))
    });
    let Some((index, header)) = best.next() else {
        return Err(no_header(Place::file(path.display().to_string())).into());
    };
    if let Some((other, row)) = best.next() {
        let both = names::list([&sheets[index], &sheets[other]].map(Sheet::name), "and");
        return Err(Diagnostic::error("sheet", format!("sheets {both} both hold such a table"))
            .at(sheets[other].row(row).place())
            .help("put the rows on one sheet, or hide the other")
            .into());
    }
    let mut sheet = sheets.swap_remove(index);
    sheet.spread_merged(header + 1, 0);
    let records = Records::new(sheet, header)?;
    let heads = records.header().filled();
    let read = heads.filter(|head| is_column(head.text()));
    let read: Vec<usize> = read.map(|head| head.column).collect();
    let cells = records.rows().flat_map(|row| read.iter().map(move |&column| row.cell(column)));
    refuse_errors(records.header().filled().chain(cells))?;
    Ok(records)
}

/// Fails on the cells whose formulas gave no value, since they hide what should stand there.
pub fn refuse_errors<'a>(cells: impl Iterator<Item = Cell<'a>>) -> Result<()> {
    const MAX_TOLD: usize = 10;
    let error = |cell: Cell| {
        let (message, help) = match cell.kind() {
            Kind::Text | Kind::Number => return None,
            Kind::Error => (
                format!("this cell holds the error `{}`", cell.text()),
                "mend its formula, or type the value",
            ),
            Kind::Formula => (
                format!("the formula `{}` has no stored value", cell.text()),
                "open the workbook in a spreadsheet program and save it, or type the value",
            ),
        };
        Some(Diagnostic::error("sheet", message).at(cell.place()).help(help))
    };
    let errors = cells.filter_map(error).take(MAX_TOLD);
    Error::on_errors(errors.collect()).map(drop)
}

fn parse_records(source: &Source, is_column: impl Fn(&str) -> bool) -> Result<Records> {
    let sheet = delimited::parse(source, &is_column)?;
    match sheet.header(&is_column) {
        Some((header, _)) => Records::new(sheet, header),
        None => {
            let first = sheet.rows().next().map(Row::place);
            Err(no_header(first.unwrap_or_else(|| Place::file(source.name()))).into())
        }
    }
}

fn no_header(place: Place) -> Diagnostic {
    Diagnostic::error("no-header", "no row of this file names the model's columns")
        .at(place)
        .help("put a header above the rows, with the model's own names in it")
}

impl Records {
    fn new(sheet: Sheet, header: usize) -> Result<Self> {
        let records = Self { sheet, header };
        let header = records.header();
        let mut seen = HashSet::new();
        if let Some(again) = header.filled().find(|cell| !seen.insert(cell.text())) {
            let message = format!("there are two columns named `{}`", again.text());
            return Err(Diagnostic::error("sheet", message).at(again.place()).into());
        }
        // In text, a cell too many means that the others may have slipped as well.
        if let Origin::Text { .. } = records.sheet.origin {
            let width = header.filled().last().map_or(0, |cell| cell.column + 1);
            let mut cells = records.rows().flat_map(Row::filled);
            if let Some(extra) = cells.find(|cell| cell.column >= width) {
                let message = format!("`{}` stands under no column of the header", extra.text());
                return Err(Diagnostic::error("sheet", message)
                    .at(extra.place())
                    .help("put a value that holds the delimiter in double quotes")
                    .into());
            }
        }
        Ok(records)
    }

    pub fn header(&self) -> Row<'_> {
        self.sheet.row(self.header)
    }

    /// The rows below the header, without blank ones, Markdown's fences and repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let header = &self.header().line.cells;
        let is_fence = |row: &Row| row.cell(0).text() == "```" && row.filled().count() == 1;
        let rows = self.sheet.rows().skip(self.header + 1);
        rows.filter(move |row| row.line.cells != *header && !is_fence(row))
    }
}

impl Sheet {
    fn new(origin: Origin, mut lines: Vec<Line>) -> Self {
        lines.retain(|line| line.cells.iter().any(|cell| !cell.trim().is_empty()));
        let shown = |mark| {
            let mut cells = lines.iter().flat_map(|line| &line.cells);
            cells.any(|cell| Numeral::parse(cell.trim()).is_some_and(|n| n.shows_decimal(mark)))
        };
        let decimal_comma = match origin {
            // A workbook's numbers are not text, so they come with a point in every locale.
            Origin::Workbook { .. } => Some(false),
            Origin::Text { delimiter, .. } => match (shown(','), shown('.')) {
                (true, false) => Some(true),
                (false, true) => Some(false),
                (false, false) if delimiter != b';' => Some(false),
                _ => None,
            },
        };
        Self { origin, lines, decimal_comma, texts: OnceLock::new() }
    }

    /// The worksheet's name, or the text file's.
    pub fn name(&self) -> &str {
        match &self.origin {
            Origin::Text { source, .. } => source.name(),
            Origin::Workbook { name, .. } => name,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.lines.iter().map(|line| Row { sheet: self, line })
    }

    fn row(&self, index: usize) -> Row<'_> {
        Row { sheet: self, line: &self.lines[index] }
    }

    /// The row that names the most columns, and how many it names.
    fn header(&self, is_column: &dyn Fn(&str) -> bool) -> Option<(usize, usize)> {
        let known = |row: Row| row.filled().filter(|cell| is_column(cell.text())).count();
        let rows = self.rows().take(HEADER_SEARCH).map(known).enumerate();
        rows.filter(|&(_, known)| known > 0).min_by_key(|&(_, known)| std::cmp::Reverse(known))
    }
}

impl<'a> Row<'a> {
    /// A cell past the row's end is empty.
    pub fn cell(self, column: usize) -> Cell<'a> {
        Cell { row: self, column }
    }

    /// The cells that hold text.
    pub fn filled(self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.line.cells.len()).map(move |n| self.cell(n)).filter(|cell| !cell.text().is_empty())
    }

    /// The line or the worksheet row, counted from 1.
    pub fn number(self) -> usize {
        match &self.sheet.origin {
            Origin::Text { source, .. } => source.place(self.line.at..self.line.at).line as usize,
            Origin::Workbook { .. } => self.line.at + 1,
        }
    }

    pub fn place(self) -> Place {
        match &self.sheet.origin {
            Origin::Text { source, .. } => source.place(source.line_range(self.number())),
            Origin::Workbook { .. } => self.filled().next().unwrap_or(self.cell(0)).place(),
        }
    }
}

impl<'a> Cell<'a> {
    /// Trimmed, and without the apostrophe that keeps a spreadsheet from reading a formula.
    pub fn text(self) -> &'a str {
        let text = self.row.line.cells.get(self.column).unwrap_or("").trim();
        let formula = |rest: &&str| rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@']);
        text.strip_prefix('\'').filter(formula).unwrap_or(text)
    }

    /// Whether a worksheet holds it as a number, which has lost the zeros of `1.10` or `007`.
    pub fn is_stored_as_number(self) -> bool {
        self.kind() == Kind::Number
    }

    /// Whether some cell of its column holds `text`, and not as a number.
    pub fn column_has_text(self, text: &str) -> bool {
        let texts = self.row.sheet.texts.get_or_init(|| {
            let cells = self.row.sheet.rows().flat_map(Row::filled);
            let texts = cells.filter(|cell| !cell.is_stored_as_number());
            texts.map(|cell| (cell.column, cell.text().to_owned())).collect()
        });
        texts.contains(&(self.column, text.to_owned()))
    }

    fn kind(self) -> Kind {
        self.row.line.kinds.get(self.column).copied().unwrap_or_default()
    }

    /// The cell's number with a decimal point, such as `-1.5`; `None` if it holds other text.
    /// Fails on `1,500` or `1.500` where the file does not show that the mark is a decimal one.
    pub fn number(self) -> Result<Option<String>> {
        let Some(numeral) = Numeral::parse(self.text()) else { return Ok(None) };
        let Numeral { negative, whole, mark, fraction } = numeral;
        if numeral.may_group() && self.row.sheet.decimal_comma != Some(mark == Some(',')) {
            let message = format!(
                "`{}` could mean {whole}{fraction} or a number between {whole} and the next",
                self.text()
            );
            return Err(Diagnostic::error("sheet", message)
                .at(self.place())
                .help("save numbers with no thousands separator and one kind of decimal mark")
                .into());
        }
        let sign = if negative { "-" } else { "" };
        let whole = if whole.is_empty() { "0" } else { whole };
        let point = if fraction.is_empty() { "" } else { "." };
        Ok(Some(format!("{sign}{whole}{point}{fraction}")))
    }

    pub fn place(self) -> Place {
        let at = self.row.line.at;
        match &self.row.sheet.origin {
            Origin::Text { source, delimiter } => {
                source.place(delimited::field_range(source.text(), at, *delimiter, self.column))
            }
            Origin::Workbook { file, name, .. } => {
                let column = workbook::column_name(self.column);
                Place::cell(file, format!("{name}!{column}{}", at + 1))
            }
        }
    }
}

/// Digits with a sign and at most one point or comma.
#[derive(Clone, Copy)]
struct Numeral<'a> {
    negative: bool,
    whole: &'a str,
    mark: Option<char>,
    fraction: &'a str,
}

impl<'a> Numeral<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        const MINUS: [char; 2] = ['-', '\u{2212}'];
        let digits = text.strip_prefix(MINUS).or(text.strip_prefix('+')).unwrap_or(text);
        let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let mark = digits[whole.len()..].chars().next();
        let plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        let negative = text.starts_with(MINUS);
        (plain && whole.len() + fraction.len() > 0).then_some(Self {
            negative,
            whole,
            mark,
            fraction,
        })
    }

    /// Whether the mark could be a thousands separator.
    fn may_group(self) -> bool {
        self.fraction.len() == 3
            && (1..=3).contains(&self.whole.len())
            && !self.whole.starts_with('0')
    }

    fn shows_decimal(self, mark: char) -> bool {
        self.mark == Some(mark) && !self.fraction.is_empty() && !self.may_group()
    }
}
