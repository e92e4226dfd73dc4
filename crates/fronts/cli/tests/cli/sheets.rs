//! Sheets as suites, in every notation that reads them.

use rust_xlsxwriter::{Format, Workbook};

use super::*;

const DURATION: &str = r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/">
  <decision id="d" name="R"><decisionTable>
    <input><inputExpression typeRef="dayTimeDuration"><text>A</text></inputExpression></input>
    <output typeRef="boolean"/>
    <rule><inputEntry><text>duration("PT36H")</text></inputEntry>
      <outputEntry><text>true</text></outputEntry></rule>
  </decisionTable></decision>
</definitions>"#;

/// Models with an input `A` and a result `R`, each with a value of `A` that makes `R` true.
const MODELS: [(&str, &str, &str); 3] = [
    ("m.tree", "A: 1, 1.5\nexpect R = TRUE if A = 1\nexpect R = FALSE\n", "1"),
    (
        "m.scr",
        "monitored A : 0.0..9.0 step 0.5 = 0\ncontrolled R : bool = false\ndefine R = A = 1\n",
        "1",
    ),
    ("m.dmn", DURATION, "PT36H"),
];

fn models() -> Folder {
    let folder = Folder::new();
    MODELS.iter().for_each(|(file, text, _)| folder.write(file, text));
    folder
}

#[test]
fn truth_values_are_read_however_a_spreadsheet_spells_them() {
    let folder = models();
    for (model, _, value) in MODELS {
        folder.expect(0, "generate -o t.csv", &[model]);
        folder.expect(0, "cover", &[model, "t.csv", "--fail-under", "100"]);
        for (code, result) in [(0, "TRUE"), (0, "true"), (1, "FALSE"), (1, "perhaps")] {
            folder.write("t.csv", format!("A,expect R\n{value},{result}\n"));
            folder.expect(code, "cover", &[model, "t.csv"]);
        }
    }
}

#[test]
fn nothing_is_dropped_without_a_word() {
    let folder = models();
    for (model, _, value) in MODELS {
        folder.write("t.csv", format!("A,R,expect Status\n{value},true,refused\n"));
        assert!(folder.expect(2, "cover", &[model, "t.csv"]).err.contains("`expect Status`"));
        folder.write("t.csv", format!("A,R,Weather\n{value},true,fine\nTotal,1\n"));
        let report = folder.json(0, "cover", &[model, "t.csv"]).to_string();
        assert!(report.contains("no `Weather`") && report.contains("taken for totals"), "{report}");
    }
}

#[test]
fn a_formula_with_no_stored_value_is_refused() {
    let folder = Folder::new();
    // As a script saves it: `Zone`, `Weight`, `Fragile`, and `=1+998` under `expect Price`.
    folder.write("t.xlsx", include_bytes!("formula.xlsx"));
    for (model, text) in [
        ("m.tree", "Zone: home\nWeight: 2\nFragile: true\nexpect Price = 4\n"),
        ("m.scr", "monitored Weight : 0..9 = 0\nterm Price = Weight + 2\n"),
        ("m.dmn", include_str!("../../../../../examples/shipping.dmn")),
    ] {
        folder.write(model, text);
        let told = folder.expect(2, "cover", &[model, "t.xlsx"]).err;
        assert!(told.contains("`=1+998` has no stored value") && told.contains("D2"), "{told}");
    }
}

#[test]
fn a_duration_is_never_a_number_of_days() {
    let folder = models();
    let (mut book, duration) = (Workbook::new(), Format::new().set_num_format("[hh]:mm:ss"));
    let sheet = book.add_worksheet().write_row(0, 0, ["A", "expect R"]).unwrap();
    sheet.write_with_format(1, 0, 1.5, &duration).unwrap().write(1, 1, true).unwrap();
    book.save(folder.path("t.xlsx")).unwrap();
    let report = folder.json(0, "cover m.dmn t.xlsx", &[]);
    assert_eq!(report["tests"][0]["steps"][0]["inputs"]["A"], "P1DT12H");
    for model in ["m.tree", "m.scr"] {
        assert!(folder.expect(2, "cover", &[model, "t.xlsx"]).err.contains("`36:00:00`"));
    }
}

#[test]
fn every_notation_reads_its_own_sheets_back() {
    let folder = Folder::new();
    for notation in specwalk::notations().filter(|notation| notation.starter.is_some()) {
        folder.expect(0, "init", &[notation.name]);
        let model = format!("model.{}", notation.extensions[0]);
        folder.pipe("generate -o s.json", &[&model], "");
        folder.pipe("generate -o s.csv", &[&model], "");
        folder.expect(0, "export s.json --to xlsx -o s.xlsx", &[]);
        let covered = |suite| folder.json(0, "cover", &[&model, suite])["summary"].clone();
        assert_ne!(covered("s.json")["covered"], 0, "{model}");
        assert_eq!(covered("s.csv"), covered("s.json"), "{model}");
        assert_eq!(covered("s.xlsx"), covered("s.json"), "{model}");
    }
}

#[test]
fn only_what_testers_marked_as_passed_counts() {
    let folder = Folder::new();
    for notation in specwalk::notations().filter(|notation| notation.starter.is_some()) {
        folder.expect(0, "init", &[notation.name]);
        let model = format!("model.{}", notation.extensions[0]);
        let sheet = folder.pipe("generate -f csv", &[&model], "").out;
        let covered = |code, status: &str| {
            let (header, rows) = sheet.split_once('\n').unwrap();
            let rows = rows.replace('\n', &format!(",{status}\n"));
            folder.write("t.csv", format!("{header},Test status\n{rows}"));
            folder.json(code, "cover", &[&model, "t.csv"])["summary"]["covered"].clone()
        };
        assert_ne!(covered(0, "Pass"), 0, "{model}");
        assert_eq!(
            [covered(0, "Not run"), covered(0, ""), covered(1, "FAILED")],
            [0; 3],
            "{model}"
        );
    }
}

#[test]
fn actual_results_are_compared() {
    let folder = models();
    for (model, _, value) in MODELS {
        for (code, earns, header, cells) in [
            (0, true, "expect R,actual R", "true,TRUE"),
            (1, false, "expect R,actual R", "true,FALSE"),
            (0, false, "expect R,actual R", "true,"),
            (1, false, "actual R", "false"),
            (1, false, "Expected result,Actual result,Status", "true,false,passed"),
            (0, true, "Expected result,Actual result,Status", "true,the lamp is lit,passed"),
            (0, true, "Expected result,Actual result", "true,as expected"),
        ] {
            folder.write("t.csv", format!("A,{header}\n{value},{cells}\n"));
            let covered = folder.json(code, "cover", &[model, "t.csv"])["summary"]["covered"] != 0;
            // One value of one classification covers no pair.
            assert!(covered == earns || model == "m.tree" && earns, "{model}: {header}: {cells}");
        }
        for text in ["Actual result\n{},it blinked", "Status\n{},soso"] {
            folder.write("t.csv", format!("A,{}", text.replace("{}", value)));
            folder.expect(2, "cover", &[model, "t.csv"]);
        }
    }
}

#[test]
fn steps_count_up_to_the_first_that_did_not_pass() {
    let folder = Folder::new();
    folder.write("c.contracts", "var n : 0..3 = 0 UC Up() post n := 1 UC Down() post n := 0");
    for (code, covered, statuses) in [
        (0, 2, ["ok", "ok"]),
        (1, 1, ["ok", "failed"]),
        (0, 0, ["blocked", "ok"]),
        (1, 0, ["", "fail"]),
    ] {
        let [first, second] = statuses;
        folder.write("t.csv", format!("test,action,status\na,Up,{first}\n,Down,{second}\n"));
        let report = folder.json(code, "cover c.contracts t.csv -c all-instances", &[]);
        assert_eq!(report["summary"]["covered"], covered, "{statuses:?}");
        // Adding to a sheet takes its tests, however they went.
        folder.expect(0, "generate c.contracts --extend t.csv", &[]);
    }
}
