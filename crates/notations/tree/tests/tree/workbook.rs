//! Classification workbooks as people save them.

use rust_xlsxwriter::{Format, Workbook};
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
                (Ok(number), _) if number.is_finite() => sheet.write(row, column, number),
                (_, Ok(truth)) => sheet.write(row, column, truth),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    let file = tempfile::Builder::new().suffix(".xlsx").tempfile().unwrap();
    book.save(file.path()).unwrap();
    open(file.path(), &Reader::default())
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
