//! `cover` on logs, and `run --clients`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::{Folder, root};

const JOIN: &str = r#"{"action": "Join", "inputs": {"m": "zoë"}, "accepted": true}"#;
const STOCK: &str = "var n : 0..2 = 1  UC Take() pre n > 0 else 409 post n := n - 1";
const BINDING: &str = "reset = \"POST /reset\"\n[actions.Take]\nrequest = \"POST /take\"\n";

#[test]
fn a_bad_line_is_named_with_its_place() {
    let folder = Folder::new();
    for (line, cause) in [
        (r#"{"action": "Join", "inputs": {"m": }}"#, "l.jsonl:3:36"),
        ("[1]", "one JSON object"),
        (r#"{"inputs": {}}"#, "missing field `action`"),
        (r#"{"action": "Jion"}"#, "did you mean `Join`?"),
        (r#"{"action": "Join", "inputs": {"who": "a"}}"#, "no parameter `who`"),
        (r#"{"action": "Join", "observed": {"joind(a)": true}}"#, "does not have"),
        (r#"{"action": "Join", "start": 1, "end": 2}"#, "earlier ones have none"),
        (r#"{"action": "Join", "start": "noon"}"#, "a time is"),
    ] {
        folder.write("l.jsonl", format!("{JOIN}\n\n{line}\n"));
        let said = folder.expect(2, "cover m.contracts l.jsonl", &[]).err;
        assert!(said.contains("l.jsonl:3:") && said.contains(cause), "{said}");
    }
    for (text, cause) in [
        ("", "no calls"),
        (&"{\"action\": \"Join\", \"start\": 1}\n".repeat(2), "no call has an `end`"),
    ] {
        folder.write("l.jsonl", text);
        assert!(folder.expect(2, "cover m.contracts l.jsonl", &[]).err.contains(cause));
    }
}

#[test]
fn a_log_reads_alike_however_it_was_saved() {
    let folder = Folder::new();
    let text = format!("{JOIN}\n{}", JOIN.replace("true", "false"));
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let reports = [text.into_bytes(), windows.into_bytes(), utf16].map(|bytes| {
        folder.write("l.jsonl", bytes);
        folder.json(0, "cover m.contracts l.jsonl", &[])
    });
    assert!(reports.iter().all(|report| *report == reports[0]));
    assert_eq!(reports[0]["summary"]["logged_calls"], 2);
    assert!(folder.expect(2, "cover m.contracts l.jsonl -o l.jsonl", &[]).err.contains("is a log"));
}

#[test]
fn a_failure_is_drawn_on_a_timeline() {
    let folder = Folder::new();
    let log = std::fs::read_to_string(root().join("examples/lending/desk.jsonl")).unwrap();
    folder.write("l.jsonl", log.replace("kim", "<b>"));
    let page = folder.expect(1, "cover m.contracts l.jsonl --format html", &[]).out;
    assert!(page.contains("the calls on a timeline") && page.contains("Lend(&lt;b&gt;, saw-7)"));
    assert!(!page.contains("(<b>"));
}

#[test]
fn a_log_that_fits_only_by_swapping_calls_that_touch_gets_a_warning() {
    let folder = Folder::new();
    folder.write("s.contracts", STOCK);
    let refused = json!({"action": "Take", "refusal": 409.0, "start": 0, "end": 5});
    let accepted = json!({"action": "Take", "accepted": true, "start": 5, "end": 9});
    folder.write("l.jsonl", format!("{refused}\n{accepted}"));
    let said = folder.expect(0, "cover s.contracts l.jsonl", &[]).out;
    assert!(said.contains("barely overlap") && said.ends_with("0 errors, 1 warning\n"), "{said}");
}

#[test]
fn other_notations_take_a_log_in_order() {
    let folder = Folder::new();
    let model = root().join("examples/shipping.dmn");
    let model = model.to_str().unwrap();
    let suite = folder.json(0, "generate", &[model]);
    let line = |test: &serde_json::Value| {
        let step = &test["steps"][0];
        json!({"action": step["action"], "inputs": step["inputs"], "observed": step["expect"]["values"]})
    };
    let mut lines: Vec<_> = suite["tests"].as_array().unwrap().iter().map(line).collect();
    let text = |lines: &[serde_json::Value]| {
        lines.iter().map(|line| format!("{line}\n")).collect::<String>()
    };
    folder.write("l.jsonl", text(&lines).repeat(2));
    let report = folder.json(0, "cover", &[model, "l.jsonl"]);
    assert_eq!(report["summary"]["covered"], suite["summary"]["covered"]);

    lines[1]["observed"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|value| *value = json!("wrong"));
    folder.write("l.jsonl", text(&lines));
    assert_eq!(folder.json(1, "cover", &[model, "l.jsonl"])["diagnostics"][0]["place"]["line"], 2);
}

#[test]
fn traffic_is_read_through_a_binding() {
    let folder = Folder::new();
    folder.write("s.contracts", STOCK);
    folder.write("b.toml", BINDING);
    let cover = |code, calls: &[(&str, u16)]| {
        let entry = |(second, (path, status)): (usize, &(&str, u16))| {
            json!({
                "startedDateTime": format!("2026-01-01T00:00:0{second}.000Z"),
                "time": 1000,
                "request": {"method": "POST", "url": format!("http://shop.test{path}")},
                "response": {"status": status},
            })
        };
        let entries: Vec<_> = calls.iter().enumerate().map(entry).collect();
        folder.write("t.har", json!({"log": {"entries": entries}}).to_string());
        let output = folder.expect(code, "cover s.contracts t.har --driver b.toml", &[]);
        output.out + &output.err
    };
    let said = cover(0, &[("/take", 200), ("/take", 409), ("/reset", 200), ("/take", 200)]);
    assert!(said.contains("3     3        fits"), "{said}");
    assert!(
        cover(1, &[("/take", 200), ("/other", 200), ("/take", 200)]).contains("t.har, entry 3")
    );
    cover(1, &[("/take", 409), ("/take", 200)]);
    assert!(cover(1, &[("/take", 500)]).contains("500"));
    assert!(cover(2, &[("/other", 200)]).contains("no entry is a request of the binding"));
    assert!(folder.expect(2, "cover s.contracts t.har", &[]).err.contains("--driver"));
}

/// A server for `STOCK` that reads its count, waits and writes it, with or without a lock.
fn stock_server(locks: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let shared = Arc::new((AtomicI64::new(1), Mutex::new(())));
    let serve = move |mut stream: std::net::TcpStream, (count, lock): &(AtomicI64, Mutex<()>)| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let _held = locks.then(|| lock.lock().unwrap());
        let before = if head.first().is_some_and(|line| line.contains("/reset")) {
            2
        } else {
            count.load(SeqCst)
        };
        std::thread::sleep(Duration::from_millis(10));
        count.store(0.max(before - 1), SeqCst);
        let status = if before > 0 { 200 } else { 409 };
        _ = write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let shared = Arc::clone(&shared);
            std::thread::spawn(move || serve(stream, &shared));
        }
    });
    url
}

#[test]
fn clients_find_a_race_and_pass_a_system_that_locks() {
    let folder = Folder::new();
    folder.write("s.contracts", STOCK);
    folder.write("b.toml", BINDING);
    let run = "run s.contracts --driver b.toml --base-url";
    let careless = stock_server(false);
    folder.expect(0, run, &[&careless]);
    let said = folder.expect(1, run, &[&careless, "--clients", "2"]).out;
    assert!(said.contains("FAILED Take and Take at once do not both succeed"), "{said}");
    assert!(said.contains("client 2") && said.contains("(does not fit)"), "{said}");
    let report = folder.json(0, run, &[&stock_server(true), "--clients", "3", "-k", "at once"]);
    assert_eq!(report["summary"]["passed"], 1);
    let poor = [&careless, "--clients", "2", "-k", "at once", "--max-states", "1"];
    assert_eq!(folder.json(1, run, &poor)["summary"]["passed"], 0);
}

#[test]
#[cfg(unix)]
fn clients_that_each_hold_a_system_are_told_so() {
    let folder = Folder::new();
    folder.write("s.contracts", STOCK);
    let adapter = r#"n=true; while read line; do case $line in
        *reset*) n=true; echo '{"ok": true}';; *) echo "{\"accepted\": $n}"; n=false;; esac; done"#;
    let said = folder.expect(2, "run s.contracts --clients 2 --adapter", &[adapter]).err;
    assert!(said.contains("the clients do not reach one system"), "{said}");
}
