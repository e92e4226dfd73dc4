//! Excel and OpenDocument workbooks.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::Path;

use calamine::{Data, Dimensions, Reader as _, SheetType, SheetVisible, Sheets};
use csv::StringRecord;

use super::{Kind, Line, Origin, Sheet};
use crate::{Diagnostic, Place, Reader, Result, has_extension, names};

/// Counts each row up to its last filled cell.
pub const MAX_CELLS: usize = 10_000_000;
const MAX_UNPACKED: u64 = 256 << 20;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;
type Outcome<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn is_workbook(path: &Path) -> bool {
    ["xls", "xlsx", "xlsm", "ods"].iter().any(|known| has_extension(path, known))
}

/// The visible worksheets. A merged cell's text stands in its first cell alone.
pub fn read_workbook(path: &Path, reader: &Reader) -> Result<Vec<Sheet>> {
    let bytes = reader.bytes(path)?;
    let file = path.display().to_string();
    sheets(&file, &bytes).map_err(|cause| {
        let message = format!("this workbook cannot be read: {cause}");
        Diagnostic::error("sheet", message).at(Place::file(file)).into()
    })
}

fn sheets(file: &str, bytes: &[u8]) -> Outcome<Vec<Sheet>> {
    let unpacked =
        zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|zip| zip.decompressed_size());
    if unpacked.is_some_and(|size| size > MAX_UNPACKED.into()) {
        return Err(format!("unpacked, it is over the limit of {} MiB", MAX_UNPACKED >> 20).into());
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| "it is damaged, has a password, or is not `.xls`, `.xlsx` or `.ods` inside")?;
    let mut sheets = Vec::new();
    let mut size = 0;
    let mut merged_in_ods = match book {
        Sheets::Ods(_) => merged_in_ods(bytes)?,
        _ => BTreeMap::new(),
    };
    for calamine::Sheet { name, typ, visible } in book.sheets_metadata().to_vec() {
        if typ != SheetType::WorkSheet || visible != SheetVisible::Visible {
            continue;
        }
        let lines = lines(&mut book, &name, &mut size)?;
        let merged = match &mut book {
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(&name)?,
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(&name)?,
            _ => merged_in_ods.remove(&name).unwrap_or_default(),
        };
        sheets.push(Sheet::new(Origin::Workbook { file: file.to_owned(), name, merged }, lines));
    }
    Ok(sheets)
}

/// Each sheet's merged areas, which calamine does not give for this format.
fn merged_in_ods(bytes: &[u8]) -> Outcome<BTreeMap<String, Vec<Dimensions>>> {
    const TABLE: &str = "urn:oasis:names:tc:opendocument:xmlns:table:1.0";
    let mut text = String::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    archive.by_name("content.xml")?.take(MAX_UNPACKED).read_to_string(&mut text)?;
    let mut all = BTreeMap::new();
    if !text.contains("-spanned") {
        return Ok(all);
    }
    let document = roxmltree::Document::parse(&text)?;
    let count = |node: roxmltree::Node, name| {
        node.attribute((TABLE, name)).and_then(|n| n.parse::<u32>().ok()).unwrap_or(1).max(1)
    };
    for table in document.descendants().filter(|node| node.has_tag_name((TABLE, "table"))) {
        let (mut areas, mut top) = (Vec::new(), 0u32);
        for row in table.descendants().filter(|node| node.has_tag_name((TABLE, "table-row"))) {
            let mut left = 0u32;
            for cell in row.children().filter(roxmltree::Node::is_element) {
                let bottom = top.saturating_add(count(cell, "number-rows-spanned") - 1);
                let end = (bottom, left.saturating_add(count(cell, "number-columns-spanned") - 1));
                areas
                    .extend((end != (top, left)).then_some(Dimensions { start: (top, left), end }));
                left = left.saturating_add(count(cell, "number-columns-repeated"));
            }
            top = top.saturating_add(count(row, "number-rows-repeated"));
        }
        all.insert(table.attribute((TABLE, "name")).unwrap_or_default().to_owned(), areas);
    }
    Ok(all)
}

fn lines(book: &mut Book, name: &str, size: &mut usize) -> Outcome<Vec<Line>> {
    let mut rows: BTreeMap<usize, (Vec<String>, Vec<Kind>)> = BTreeMap::new();
    let mut put = |row: usize, column: usize, data: &Data, formula: Option<&str>| -> Outcome<()> {
        let (text, kind) = match (data, formula) {
            (Data::Empty, None) => return Ok(()),
            (Data::Empty, Some(formula)) => (format!("={formula}"), Kind::Formula),
            (Data::Int(_) | Data::Float(_), _) => (show(data), Kind::Number),
            (Data::Error(_), _) => (show(data), Kind::Error),
            _ => (show(data), Kind::Text),
        };
        let (cells, kinds) = rows.entry(row).or_default();
        *size += (column + 1).saturating_sub(cells.len());
        if *size > MAX_CELLS {
            return Err(
                format!("it is over the limit of {}", names::count(MAX_CELLS, "cell")).into()
            );
        }
        cells.resize(cells.len().max(column + 1), String::new());
        kinds.resize(cells.len(), Kind::Text);
        (cells[column], kinds[column]) = (text, kind);
        Ok(())
    };
    if let Sheets::Xlsx(book) = book {
        // A range is dense, so one stray cell far down a sheet would cost gigabytes.
        let mut cells = book.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell_with_formula()? {
            let (row, column) = cell.pos;
            put(row as usize, column as usize, &cell.value.into(), cell.formula.as_deref())?;
        }
    } else {
        let range = book.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            put(top as usize + row, left as usize + column, data, None)?;
        }
    }
    Ok(rows
        .into_iter()
        .map(|(at, (cells, kinds))| Line { at, cells: cells.into(), kinds })
        .collect())
}

fn show(data: &Data) -> String {
    match data {
        // Spreadsheets show 15 digits, which hides the error of binary fractions.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            clock((time.as_f64() * 86_400_000.0).round() as i64)
        }
        Data::DateTime(time) => {
            let (year, month, day, hours, minutes, seconds, rest) = time.to_ymd_hms_milli();
            let seconds = (i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds);
            match seconds * 1000 + i64::from(rest) {
                0 => format!("{year}-{month:02}-{day:02}"),
                time => format!("{year}-{month:02}-{day:02}T{}", clock(time)),
            }
        }
        // OpenDocument writes both a time and a duration as `PT36H00M00S`.
        Data::DurationIso(text) => text.replace("PT", "").replace(['H', 'M'], ":").replace('S', ""),
        other => other.to_string(),
    }
}

/// A time of day or a duration, as a spreadsheet shows it: `36:00:00`.
fn clock(milliseconds: i64) -> String {
    let sign = if milliseconds < 0 { "-" } else { "" };
    let (seconds, rest) = (milliseconds.unsigned_abs() / 1000, milliseconds.unsigned_abs() % 1000);
    let fraction = if rest == 0 { String::new() } else { format!(".{rest:03}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// `A` for 0, `AA` for 26.
pub(super) fn column_name(column: usize) -> String {
    let before = if column < 26 { String::new() } else { column_name(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

impl Sheet {
    /// Makes a merged cell's text hold for every cell that it spans, if it starts at or after the
    /// `top`th of the [`rows`](Self::rows) and the column `left`.
    pub fn spread_merged(&mut self, top: usize, left: usize) {
        let Origin::Workbook { merged, .. } = &self.origin else { return };
        let width = self.lines.iter().map(|line| line.cells.len()).max().unwrap_or(0);
        let lines = self.lines.get_mut(top..).unwrap_or_default();
        for area in merged.iter().filter(|area| area.start.1 as usize >= left) {
            let columns = area.start.1 as usize..=area.end.1 as usize;
            let Ok(first) = lines.binary_search_by_key(&(area.start.0 as usize), |line| line.at)
            else {
                continue;
            };
            let text = lines[first].cells.get(*columns.start()).unwrap_or("").to_owned();
            let kind = lines[first].kinds.get(*columns.start()).copied().unwrap_or_default();
            for line in lines[first..].iter_mut().take_while(|line| line.at <= area.end.0 as usize)
            {
                let cell =
                    |n| if columns.contains(&n) { &text } else { line.cells.get(n).unwrap_or("") };
                line.cells = (0..width).map(cell).collect::<StringRecord>();
                line.kinds.resize(width, Kind::Text);
                columns.clone().take_while(|&n| n < width).for_each(|n| line.kinds[n] = kind);
            }
        }
    }
}
