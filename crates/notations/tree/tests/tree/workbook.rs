//! Classification workbooks as people save them.

use rust_xlsxwriter::{Format, Formula, Workbook};
use specwalk_core::{Options, Reader};

use super::*;

pub const CLEAN: &str = "\
Forbidden:
|Post:Big parcel AND Size:1.5
Classification Table:
|Post|||Size||
|Big parcel||Letter|1|1.5|2
|slow|fast
Fault:|||||X|X
TestCases:
one|X|||X
two|||X|X";

/// Cells are split by `|`. One that ends in `>` is merged with the next, and in `^` with the one below.
pub fn read(grid: &str) -> Result<Box<dyn Model>> {
    open(save(grid).path(), &Reader::default())
}

/// A cell that starts with `'` is text, and one such as `#REF!` is an error.
fn save(grid: &str) -> tempfile::NamedTempFile {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Read me first").unwrap();
    let sheet = book.add_worksheet().set_name("T").unwrap();
    for (row, line) in (0..).zip(grid.lines()) {
        for (column, cell) in (0..).zip(line.split('|')).filter(|(_, cell)| !cell.is_empty()) {
            let (down, right) = (u32::from(cell.ends_with('^')), u16::from(cell.ends_with('>')));
            let text = cell.trim_end_matches(['^', '>']);
            if text != cell
                && sheet
                    .merge_range(row, column, row + down, column + right, text, &Format::new())
                    .is_ok()
            {
                continue;
            }
            match (cell.parse::<f64>(), cell.parse::<bool>()) {
                _ if cell.starts_with('\'') => sheet.write(row, column, &cell[1..]),
                _ if cell.starts_with('#') && cell.ends_with('!') => {
                    sheet.write(row, column, Formula::new("A1").set_result(cell))
                }
                (Ok(number), _) if number.is_finite() => sheet.write(row, column, number),
                (_, Ok(truth)) => sheet.write(row, column, truth),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    let file = tempfile::Builder::new().suffix(".xlsx").tempfile().unwrap();
    book.save(file.path()).unwrap();
    file
}

fn content(grid: &str) -> Vec<String> {
    let model = read(grid).unwrap_or_else(|error| panic!("{error}\n{grid}"));
    let tests = [
        generate(&*model, "all-combinations").tests,
        model.own_tests(&Options::default()).unwrap(),
    ];
    tests
        .concat()
        .iter()
        .map(|test| format!("{}: {} {:?}", test.name, values(test), test.tags.first()))
        .collect()
}

#[test]
fn layouts_that_people_make_give_the_same_model() {
    let clean = content(CLEAN);
    assert_eq!(clean.len(), 7 + 2);
    assert_eq!(clean[1], "Post:Big parcel:slow|Size:2: slow 2 Some(\"fault\")");
    for grid in [
        format!("Test cases\n|Shipping, version 3\nAuthor:|me\n\n{CLEAN}"),
        format!("Classification table\n\n{CLEAN}"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace("|Big parcel||Letter", "|Big parcel>||Letter^").replace("|X|X\nT", "|X>\nT"),
        CLEAN.replace("one|X|||X\ntwo|||X|X", "one|X|||X^\ntwo|||X"),
        CLEAN.replace("|Post|||Size||", "|Post|Post|Post|Size|Size|Size"),
        CLEAN
            .replace("TestCases:", " test cases ")
            .replace("Fault:", "FAULTS :")
            .replace("Table:", "table"),
        CLEAN
            .replace("Forbidden:\n", "forbidden:")
            .replace(" AND ", " and ")
            .replace("Post:Big", "post:big"),
        CLEAN.replace("one|X|||X", "Usual>\none|x|false|0|true|||checked by the team"),
        CLEAN.replace("Size||", "Size|||Comment").replace("two|||X|X", "two|||X|X|||#REF!"),
        CLEAN
            .replace("Forbidden:", "Forbidden:|||||||Remarks")
            .replace("Size:1.5", "Size:1.5||||||heavy"),
        CLEAN.lines().map(|line| format!("||{line}\n")).collect(),
    ] {
        assert_eq!(content(&grid), clean, "{grid}");
    }
}

#[test]
fn what_is_unclear_is_named_by_its_cell() {
    for (from, to, message) in [
        (
            "Size:1.5",
            "Size:1.6",
            "T!B2: error: the model has nothing named `Size:1.6` (did you mean `Size:1.5`?)",
        ),
        (
            "parcel AND",
            "parcel:slo AND",
            "T!B2: error: the model has nothing named `Post:Big parcel:slo`",
        ),
        ("Forbidden:", "Forbiden:", "T!A1: error: `Forbiden:` is no marker"),
        ("Forbidden:", "Constraints:", "T!B2: error: this formula is out of place"),
        ("|Post:Big", "Post:Big", "T!A2: error: this formula is out of place"),
        ("Fault:", "Errors", "T!A7: error: `Errors` is no marker"),
        ("TestCases:\n", "", "T!A8: error: `one` is no marker"),
        ("Fault:", "|Fault:", "T!B7: error: `Fault:` is not in the column"),
        ("|Post|||", "||Post||", "T!B5: error: `Big parcel` stands under no category"),
        ("|slow|fast", "||fast", "T!B5: error: `Big parcel` has values, but none"),
        ("one|X|||X", "one|X|X||X", "T!C9: error: this case has two values of `Post`"),
        ("one|X|||X", "one|X||||||X", "T!H9: error: `X` stands under no value"),
        ("Letter|1|", "Letter|#REF!|", "T!E5: error: this cell holds the error `#REF!`"),
        ("Post:Big parcel AND Size:1.5", "#REF!", "T!B2: error: this cell holds the error"),
        ("one|X|||X", "one|X|||#DIV/0!", "T!E9: error: this cell holds the error `#DIV/0!`"),
        ("Classification Table:", "Tree", "no sheet has a cell `Classification Table:`"),
    ] {
        let error = read(&CLEAN.replace(from, to)).err().unwrap_or_else(|| panic!("{to} was read"));
        assert_has(&error.to_string(), message);
    }
}

#[test]
fn operators_group_from_the_left() {
    let formula = "Post:Letter OR Size:1 AND Size:2 XOR NOT (Size:1 OR Size:2)";
    let model = read(&CLEAN.replace("Post:Big parcel AND Size:1.5", formula)).unwrap();
    assert_eq!(all_rows(&*model), ["slow 1", "slow 2", "fast 1", "fast 2", "Letter 1"]);
    assert_has(&findings(&*model), "T!B2: warning: `a OR b AND c` means `(a OR b) AND c`");
}

#[test]
fn a_written_workbook_is_a_suite_for_its_model() {
    let (model, options) =
        (load("tree", &format!("{CHECKOUT}\n=SUM(A1): \"\", =1+1")).unwrap(), Options::default());
    let suite = generate(&*model, "pairwise");
    let file = tempfile::Builder::new().suffix(".xlsx").tempfile().unwrap();
    std::fs::write(&file, model.render("xlsx", &suite, &options).unwrap()).unwrap();
    let tests = model.read_tests(file.path(), &Reader::default()).unwrap();
    assert!(tests.iter().map(values).eq(suite.tests.iter().map(values)));
}

#[test]
fn remarks_in_the_tree_get_one_message() {
    let through = "Forbidden:|Remarks\n|ok|A:a\nClassification Table:|ok\n|ok|A\n|ok|a|b\nTestCases:|ok\none|ok|X";
    let error = read(through).err().unwrap();
    assert_eq!(error.0.len(), 1);
    assert_has(&error.to_string(), "T!B1: error: the column `Remarks` runs through the tree");
    let beside = read("Classification Table:\n|A||Notes\n|a|b|ask first").err().unwrap();
    assert_has(&beside.to_string(), "T!D2: error: `Notes` could be remarks, or a category");
    let meant = read("Classification Table:\n|Notes\n|none|some").unwrap();
    assert_eq!((all_rows(&*meant).len(), findings(&*meant)), (2, String::new()));
}

#[test]
fn cells_of_tests_that_hide_their_value_are_refused() {
    let model = load("tree", "V: 1.1, 1.10, 2.0\nZip: 01067, 8001").unwrap();
    let tests = |grid: &str| {
        let tests = model.read_tests(save(grid).path(), &Reader::default());
        tests.map(|all| all.iter().map(values).collect::<Vec<_>>()).map_err(|e| e.to_string())
    };
    assert_eq!(tests("V|Zip|Sum\n2|1067|#REF!\n'1.1|8001").unwrap(), ["2.0 01067", "1.1 8001"]);
    assert_eq!(tests("V\n1.1\n'1.10").unwrap(), ["1.1", "1.10"]);
    for (grid, message) in [
        ("V\n1.10", "T!A2: error: the number 1.1 could be `1.1` or `1.10` of `V`"),
        ("V\n1.10\n'1.1\n'1.10", "T!A2: error: the number 1.1 could be"),
        ("Classification Table:\n|V\n|1.10\nTestCases:\na|X", "T!B3: error: the number 1.1"),
        ("V|Zip\n2|#REF!", "T!B2: error: this cell holds the error `#REF!`"),
        ("V|Zip code\n2|8001", "T!B1: error: the column `Zip code` names no input or result"),
    ] {
        assert_has(&tests(grid).unwrap_err(), message);
    }
}
