//! What every notation and every command have in common.

use super::*;

#[test]
fn every_command_works_on_every_starter() {
    for notation in specwalk::notations().filter(|notation| notation.starter.is_some()) {
        let (folder, model) = (Folder::new(), format!("model.{}", notation.extensions[0]));
        folder.expect(0, &format!("init {}", notation.name), &[]);
        folder.expect(2, &format!("init {}", notation.name), &[]);
        assert_eq!(folder.json(0, &format!("check {model}"), &[])["notation"], notation.name);
        folder.expect(0, &format!("generate {model} -o suite.json"), &[]);
        let suite: Value = serde_json::from_str(&folder.read("suite.json")).unwrap();
        let measured = folder.json(0, &format!("cover {model} suite.json"), &[]);
        assert_eq!(measured["criteria"], suite["criteria"], "{model}");
        assert!(suite["summary"]["covered"].as_u64().unwrap() > 0, "{model}");
        let extended = folder.json(0, &format!("generate {model} --extend suite.json"), &[]);
        assert_eq!(extended["tests"], suite["tests"], "{model}");
        for format in ["text", "markdown", "csv", "html"] {
            assert!(
                !folder
                    .expect(0, &format!("cover {model} suite.json -f {format}"), &[])
                    .out
                    .is_empty()
            );
        }
        assert!(folder.expect(0, &format!("graph {model} -f svg"), &[]).out.starts_with("<svg"));
        assert!(
            folder
                .expect(0, &format!("adapter {model} --lang python"), &[])
                .out
                .contains("class Adapter")
        );
        folder.expect(0, "export suite.json --to pytest -o tests", &[]);
        assert_eq!(
            folder.pipe(&format!("simulate {model}"), &[], "enabled\nstate\n").code,
            0,
            "{model}"
        );
    }
}

#[test]
fn a_suite_of_format_1_still_opens_whole() {
    let folder = Folder::new();
    folder.write("m.contracts", include_str!("format-1/lending.contracts"));
    folder.write("old.json", include_str!("format-1/lending.json"));
    let old: Value = serde_json::from_str(&folder.read("old.json")).unwrap();
    let criteria: Vec<&str> = old["criteria"].as_object().unwrap().keys().map(|k| &**k).collect();
    let now =
        folder.json(0, "cover m.contracts old.json --fail-under 100 -c", &[&criteria.join(",")]);
    assert_eq!((&now["tests"], &now["criteria"]), (&old["tests"], &old["criteria"]));
    assert!(folder.expect(0, "export old.json --to csv", &[]).out.contains("robustness:"));
}

#[test]
fn the_published_schema_is_current() {
    let published = std::fs::read_to_string(root().join("docs/report.schema.json")).unwrap();
    let current = Folder::new().expect(0, "schema", &[]).out;
    assert!(current == published, "run `specwalk schema > docs/report.schema.json`");
}

#[test]
fn exit_codes_tell_the_outcome() {
    let folder = Folder::new();
    folder.write("none.json", r#"{"tests": []}"#);
    folder.expect(0, "cover m.contracts none.json", &[]);
    folder.expect(1, "cover m.contracts none.json --fail-under 50", &[]);
    folder.expect(1, "check m.contracts --invariant", &["not joined(ada)"]);
    folder.expect(2, "check m.contracts --invariant", &["not joind(ada)"]);
    folder.expect(2, "generate m.contracts -c all-edge", &[]);
    folder.expect(3, "generate m.contracts -c all-edges --max-states 5", &[]);
}

#[test]
fn a_failed_run_costs_no_file() {
    let folder = Folder::new();
    folder.write("suite.json", "precious");
    folder.write("cut.contracts", "UC A() pre");
    folder.write("clash.contracts", "UC A() post p() and not p()");
    folder.expect(2, "generate cut.contracts -o suite.json", &[]);
    folder.expect(1, "generate clash.contracts -o suite.json", &[]);
    folder.expect(2, "generate m.contracts -o m.contracts", &[]);
    assert_eq!(
        (folder.read("suite.json").as_str(), folder.read("m.contracts").as_str()),
        ("precious", LENDING)
    );
}

#[test]
fn extending_completes_a_hand_written_suite_and_loses_nothing() {
    let folder = Folder::new();
    folder.write("s.json", r#"{"by": "me", "tests": [{"why": "x", "steps": [{"action": "Join", "inputs": {"m": "bo"}}]}]}"#);
    folder.expect(0, "generate m.contracts --extend s.json -o s.json", &[]);
    let suite: Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    let test = &suite["tests"][0];
    assert_eq!((&suite["by"], &test["why"]), (&"me".into(), &"x".into()));
    assert!(
        test["given"]["owned(drill)"] == true
            && test["steps"][0]["expect"]["values"]["joined(bo)"] == true
    );
    folder.write("other.contracts", "UC A()");
    folder.expect(2, "generate m.contracts -o other.contracts", &[]);
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let folder = Folder::new();
    let mut child =
        folder.command("generate m.contracts -c all-edges -f json", &[]).spawn().unwrap();
    drop(child.stdout.take());
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr.len()), (Some(0), 0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    assert!(
        Folder::new()
            .expect(2, "generate m.contracts -o /dev/full", &[])
            .err
            .contains("No space left")
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let clean = folder.expect(0, "generate m.contracts", &[]).out;
    let windows = format!("\u{feff}{}", LENDING.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16, LENDING.replace("  ", "\u{a0}\t").as_bytes()] {
        folder.write("my models/M.CONTRACTS", bytes);
        assert_eq!(folder.expect(0, "generate", &["my models/M.CONTRACTS"]).out, clean);
    }
    folder.write("old.contracts", b"UC Caf\xe9()");
    assert!(folder.expect(2, "check old.contracts", &[]).err.contains("--encoding"));
    assert!(
        folder
            .expect(0, "generate old.contracts --encoding windows-1252", &[])
            .out
            .contains("Café")
    );
}

#[test]
fn a_simulation_can_be_undone_searched_and_saved() {
    let folder = Folder::new();
    let done = folder.pipe(
        "simulate m.contracts",
        &[],
        "Join ada\nScrap(drill)\nundo\npath holds(ada, drill)\nsave s.json\n",
    );
    assert!(done.out.contains("2. Lend(ada, drill)"), "{}{}", done.out, done.err);
    assert_eq!(
        folder.json(0, "cover m.contracts s.json -c all-instances", &[])["summary"]["covered"],
        2
    );
}

#[test]
fn model_text_stays_text_in_a_page() {
    let folder = Folder::new();
    folder.write(
        "m.contracts",
        "# </script><img src=x onerror=alert(1)>\nUC A() @<img/src=x> post p()",
    );
    let page = folder.expect(0, "generate m.contracts -f html", &[]).out;
    assert!(page.contains("&lt;img src=x") && !page.contains("<img"));
}

#[test]
fn simulate_names_a_refusal() {
    let folder = Folder::new();
    folder.write("m.contracts", "UC Join() pre not member() else 409 post member()");
    let said = folder.pipe("simulate m.contracts", &[], "Join()\nJoin()\n").out;
    assert!(said.contains("refused with 409: it needs `not member()`"), "{said}");
}
