use super::*;

fn records(text: &str) -> Result<Records> {
    parse_records(&Source::new("f", text), |name| ["os", "size"].contains(&&*names::fold(name)))
}

fn cells(text: &str) -> Result<Vec<String>> {
    let records = records(text)?;
    let read = |cell: Cell| Ok(cell.number()?.unwrap_or_else(|| cell.text().to_owned()));
    records.rows().flat_map(Row::filled).map(read).collect()
}

#[test]
fn files_as_people_save_them_read_alike() {
    for text in [
        "OS,Size\n=mac,1.5\nlinux,-2\n",
        "os;SIZE\r\n'=mac;1,5\r\nlinux;'-2",
        "sep=|\nOS|Size\n=mac|1.5\nlinux|-2\n",
        "Runs, by OS\n\n OS \tSize\t\n\t\t\n=mac\t1,5\t\n\nlinux\t\u{2212}2\n",
        "\"OS\",\"Size\"\n\"=mac\",\"1,5\"\n\"OS\",\"Size\"\nlinux, -2\n,\n",
    ] {
        assert_eq!(cells(text).unwrap(), ["=mac", "1.5", "linux", "-2"], "{text}");
    }
    assert_eq!(cells("Size\n1,5\n2,250\n").unwrap(), ["1.5", "2.250"]);
}

#[test]
fn what_is_ambiguous_is_named_with_its_place() {
    for (text, message) in [
        ("OS,Size\n\nmac,1,5\n", "f:3:7: error: `5` stands under no column"),
        ("OS,Size\n\"a,\"\"b\",\"1,500\"\n", "f:2:9: error: `1,500` could mean 1500"),
        ("OS;Size\na;1.500\nb;2,5\n", "f:2:3: error: `1.500` could mean"),
        ("OS,Size\nmac,\"1\nlinux,2\n", "f:2:5: error: this quote is never closed"),
        ("OS,Size,OS\n", "f:1:9: error: there are two columns named `OS`"),
        ("mac,1\n", "f:1:1: error: no row of this file names"),
        ("", "f: error: no row"),
    ] {
        let error = cells(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn columns_are_named_as_in_a_spreadsheet() {
    assert_eq!([0, 25, 26, 701, 702].map(workbook::column_name), ["A", "Z", "AA", "ZZ", "AAA"]);
}
