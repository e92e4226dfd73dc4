//! Traces as people and programs save them.

use specwalk_core::{Options, Reader, Result, Test};

use crate::{KILN, REGULATOR, load};

fn read(model: &str, csv: &str) -> Result<Vec<Test>> {
    load(model).read_tests("t.csv".as_ref(), &Reader::default().with_text("t.csv", csv))
}

/// Each test's name and number of steps.
fn shape(csv: &str) -> String {
    let tests = read(REGULATOR, csv).unwrap_or_else(|error| panic!("{error}"));
    tests.iter().map(|test| format!("{}/{} ", test.name, test.steps.len())).collect()
}

#[test]
fn only_rows_with_a_value_or_a_time_stamp_are_steps() {
    let clean = "test,time,Temp,Remarks,covers\na b,1,100\na b,2,150,hot,rows:x\n";
    for csv in [
        clean.to_owned(),
        format!("```csv\n{clean}```\n"),
        format!("{clean}Total,3,250\n"),
        format!("{clean}Total,2 steps\nExported by the logger\n"),
        format!("{clean},,,all fine\n"),
        clean.replace("\na b,2", "\nnow heat\na b,2"),
        clean.replace("\na b,2", "\n,,,now heat\n\u{1b}[32ma\u{a0}b\u{200b}\u{1b}[0m,2"),
        clean.replace("a b", "").replace("covers\n", "covers\n,,,first\na b\n"),
    ] {
        assert_eq!(shape(&csv), "a b/2 ", "{csv}");
    }
    assert_eq!(shape("time,Temp\n1,100\n2\n00:03,\nTotal,7\n3 rows\n"), "t/3 ");
    assert_eq!(shape(&format!("{clean}Total,1,130\nTotal,2,140\n")), "a b/2 Total/2 ");
    assert!(read(KILN, "note,time\nnothing yet\n").unwrap().is_empty());
}

#[test]
fn an_error_says_how_its_row_was_taken() {
    let told = |csv: &str| {
        let tests = read(REGULATOR, csv).unwrap();
        let report = load(REGULATOR).cover(&["rows"], tests, &Options::default()).unwrap();
        report.diagnostics[0].message.clone()
    };
    let renamed = told("test,Temp,Sensor\nrun,200,HIGH\nrun.,150,HIGH\n");
    assert!(renamed.ends_with("from the initial state, since `run.` is not `run`"), "{renamed}");
    let unnamed = told("time,Temp,Sensor\n1,100,LOW\n2,200,HIGH\n1,150,READY\n");
    assert!(unnamed.contains("; the time goes back in this row"), "{unnamed}");
    assert!(!told("time,Temp,Sensor\n1,200,HIGH\n2,150,READY\n").contains(';'));
}
