//! The rules that every notation's sheets share.

use specwalk_core::sheet::Cell;
use specwalk_core::{Error, Reader, Test, Value};
use specwalk_sheets::{Shape, Variable, read};

/// Each test with its steps, then each notice's code; or else the error.
fn check(shape: Shape, csv: &str) -> String {
    let number = |cell: Cell| {
        let value = cell.number()?.and_then(|number| number.parse::<Value>().ok());
        value.map(Some).ok_or_else(|| Error::new("value", "no number"))
    };
    let variables = [("a", true), ("b", true), ("Sum", false)]
        .map(|(name, is_input)| Variable::new(name, is_input, number));
    let show = |test: &Test| {
        let steps = test.steps.iter().map(|step| {
            let values = step.inputs.iter().chain(&step.expect.values);
            values.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
        });
        format!("{}({})", test.name, steps.collect::<Vec<_>>().join("; "))
    };
    match read("t.csv".as_ref(), &Reader::default().with_text("t.csv", csv), shape, &variables) {
        Ok(tests) => {
            let notices = tests.iter().flat_map(|test| &test.notices).map(|n| n.code.clone());
            tests.iter().map(show).chain(notices).collect::<Vec<_>>().join(" ")
        }
        Err(error) => error.to_string(),
    }
}

const TESTS: Shape = Shape::Tests("add");
const STEPS: Shape = Shape::Steps("add");

#[test]
fn headings_and_blanks_read_alike_in_every_shape() {
    for csv in [
        "test,a,b,expect Sum\nx,1,,3\n",
        "Test case ID,B,A,SUM,Tester notes\nx,-,1,3,fine\n",
        "#,name,a',b,Expected sum,note: Owner\n7,x,1,N/A,3,me\nthe end\n",
    ] {
        assert_eq!([check(TESTS, csv), check(STEPS, csv)], ["x(a=1 Sum=3)"; 2], "{csv}");
    }
}

#[test]
fn a_column_that_may_be_meant_for_the_model_is_never_passed_over() {
    for shape in [TESTS, STEPS] {
        assert_eq!(check(shape, "id,a,b,Sum,Owner\nx,1,2,3,me"), "x(a=1 b=2 Sum=3) unread-column");
        for (csv, message) in [
            ("a,b,Sum,expect Status\n", "t.csv:1:9: error: the column `expect Status` names no"),
            ("a,b,Sum,expect a\n", "the column `expect a` names no"),
            ("a,b,Outcome of it\n", "there is no column for `Sum`"),
            ("a,b,expect Summ\n", "did you mean `Sum`?"),
            ("a,Sum,expect Sum\n", "`expect Sum` repeats an earlier column"),
            ("a,repeat\n1,0\n", "must be a count from 1, not `0`"),
            ("a,b\n1,x\n", "t.csv:2:3: error: no number"),
        ] {
            assert!(check(shape, csv).contains(message), "{}", check(shape, csv));
        }
    }
}

#[test]
fn a_result_that_the_model_cannot_give_is_kept_to_be_compared() {
    assert_eq!(check(TESTS, "a,Sum\n1,many\n"), "row 2(a=1 Sum=\"many\")");
}

#[test]
fn totals_are_dropped_only_at_the_end_and_with_a_notice() {
    let with = |rows: &str| check(STEPS, &format!("test,a\nx,1\n{rows}\n"));
    assert_eq!(with("TOTAL:,1\nAverage,1\nsaved by me"), "x(a=1) totals totals");
    assert_eq!(with("Total,5\ny,2"), "x(a=1) Total(a=5) y(a=2)");
    assert_eq!(with("count,1\ncount,2"), "x(a=1) count(a=1; a=2)");
    assert_eq!(check(TESTS, "a,b\n1,2\nTotal,2\n"), "row 2(a=1 b=2) totals");
}

#[test]
fn rows_are_tests_or_steps() {
    let csv = "test,a\nx,1\nx,2\n,3\ny\n,4\n";
    assert_eq!(check(TESTS, csv), "x(a=1) x(a=2) row 4(a=3) row 6(a=4)");
    assert_eq!(check(STEPS, csv), "x(a=1; a=2; a=3) y(a=4)");
    assert_eq!(check(STEPS, "test,a\nx,1\nX.,2\n"), "x(a=1) X.(a=2) split-test");
    assert_eq!(check(STEPS, "given a,a\n,1\n,2\n0,3\n"), "t(a=1; a=2) row 4(a=3)");
}
