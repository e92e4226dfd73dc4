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
