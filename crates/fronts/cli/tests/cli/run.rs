use std::time::Duration;

use super::*;

const COUNTER: &str =
    "var n : 0..9 UC Up() pre n < 9 post n := n + 1 UC Down() pre n > 0 post n := n - 1";

/// A counter in the shell. It runs `$1` before each step, and cannot count beyond `$2`.
const ADAPTER: &str = r#"
while read -r line; do
  case $line in *reset*) n=0; echo '{"ok": true}'; continue ;; esac
  eval "$1"
  case $line in *Up*) next=$((n + 1)) ;; *) next=$((n - 1)) ;; esac
  if [ $next -ge 0 ] && [ $next -le "${2:-9}" ]; then n=$next; ok=true; else ok=false; echo "no $next" >&2; fi
  echo "{\"accepted\": $ok, \"observed\": {\"n\": $n}}"
done"#;

fn counter() -> Folder {
    let folder = Folder::new();
    folder.write("m.contracts", COUNTER);
    folder.write("a.sh", ADAPTER);
    folder
}

/// Waits for a condition that should come about soon.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1)
}

fn has_ended(pid: &str) -> bool {
    eventually(|| {
        // A minimal Linux has no `ps`.
        if cfg!(target_os = "linux") {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
            return stat.ok().is_none_or(|stat| stat.contains(") Z "));
        }
        let state =
            Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
        state.trim_ascii().first().is_none_or(|&state| state == b'Z')
    })
}

#[test]
fn a_typed_call_that_fails_covers_nothing() {
    let folder = Folder::new();
    folder.expect(0, "init xtuml", &[]);
    let refusing = r#"while read -r line; do echo '{"ok": true, "accepted": false}'; done"#;
    let words = "run model.xtuml --call test_lending -c statement --adapter";
    let summary = &folder.json(1, words, &[refusing])["summary"];
    // The typed call, and the sequence that goes on from it.
    assert_eq!((&summary["covered"], &summary["tests"]), (&0.into(), &2.into()));
}

#[test]
fn a_failure_is_told_shrunk_and_saved() {
    let folder = counter();
    assert_eq!(
        folder.json(0, "run m.contracts --adapter", &["sh a.sh"])["tests"][0]["result"],
        "passed"
    );
    let words = "run m.contracts --walk 400 --save-failures r.json --junit j.xml --adapter";
    let told = folder.expect(1, words, &["sh a.sh : 3"]).out;
    for part in ["n: expected 4, observed 3", "model: m.contracts:1:", "no 4", "shrunk to 4 steps"]
    {
        assert!(told.contains(part), "{told}");
    }
    assert!(folder.read("j.xml").contains("<failure message=\"the system refused"));
    let again = folder.json(1, "run m.contracts r.json --adapter", &["sh a.sh : 3"]);
    assert_eq!((&again["summary"]["tests"], &again["summary"]["steps"]), (&1.into(), &4.into()));
    folder.expect(0, "run m.contracts r.json --adapter", &["sh a.sh"]);
}

#[test]
fn walks_and_shrinking_ask_for_no_refusal_that_the_system_does_not_owe() {
    let folder = Folder::new();
    folder.write(
        "m.json",
        r#"{"models": [{"startElementId": "v", "actions": ["n = 0"], "vertices": [{"id": "v", "name": "v"}], "edges": [
          {"id": "u", "name": "up", "sourceVertexId": "v", "targetVertexId": "v", "guard": "n < 5", "actions": ["n++"]},
          {"id": "d", "name": "down", "sourceVertexId": "v", "targetVertexId": "v", "guard": "n > 1", "actions": ["n -= 2"]}]}]}"#,
    );
    // It accepts anything, and goes down by `$1`.
    folder.write(
        "a.sh",
        r#"while read -r line; do
          case $line in *reset*) n=0; echo '{"ok": true}'; continue ;; *up*) n=$((n + 1)) ;; *down*) n=$((n - $1)) ;; esac
          echo "{\"accepted\": true, \"observed\": {\"n\": $n}}"
        done"#,
    );
    folder.expect(0, "run m.json --walk 200 --adapter", &["sh a.sh 2"]);
    let report =
        folder.json(1, "run m.json --walk 200 --save-failures r.json --adapter", &["sh a.sh 1"]);
    let shrunk = report["tests"][0]["shrunk"].as_array().unwrap();
    let actions: Vec<_> = shrunk.iter().map(|step| &step["action"]).collect();
    assert_eq!(actions, ["v", "up", "v", "up", "v", "down"]);
    folder.expect(0, "run m.json r.json --adapter", &["sh a.sh 2"]);
}

#[test]
fn a_step_that_failed_covers_nothing() {
    let report = counter().json(1, "run m.contracts -c all-instances --adapter", &["sh a.sh : 0"]);
    assert_eq!(report["summary"]["covered"], 0);
}

#[test]
fn an_adapter_that_misbehaves_is_an_error_and_is_started_again() {
    let folder = counter();
    folder.write(
        "s.json",
        r#"{"tests": [{"steps": [{"action": "Up"}]}, {"steps": [{"action": "Up"}]}]}"#,
    );
    for (misdeed, timeout, cause) in [
        ("sleep 300", "2", "timeout"),
        ("yes >&2", "2", "timeout"),
        ("exit 7", "60", "exit status: 7"),
        ("exec >&-; sleep 300", "60", "closed its output"),
        ("echo hello", "60", "`hello`, which is not a JSON object"),
        ("yes {}", "60", "more than one line"),
        ("cat /dev/zero", "60", "over 16 MiB"),
        (r#"echo "{\"accepted\": 1}"; sleep 300"#, "60", "expected a boolean"),
        (
            r#"echo "{\"accepted\": true, \"observed\": {\"m\": 1}}"; sleep 300"#,
            "60",
            "`m`, which the model does not have",
        ),
    ] {
        let adapter = format!(
            "exec sh a.sh '[ -e pid ] || {{ sleep 300 >/dev/null & echo $! > pid; {misdeed}; }}'"
        );
        let report =
            folder.json(1, "run m.contracts s.json --timeout", &[timeout, "--adapter", &adapter]);
        let (first, second) = (&report["tests"][0], &report["tests"][1]);
        assert_eq!(
            (&first["result"], &second["result"]),
            (&"error".into(), &"passed".into()),
            "{misdeed}"
        );
        assert!(first["failure"]["message"].as_str().unwrap().contains(cause), "{first}");
        assert!(has_ended(&folder.read("pid")), "{misdeed}");
        std::fs::remove_file(folder.path("pid")).unwrap();
    }
}

#[test]
fn junit_tells_that_nothing_was_observed() {
    let blind = "sh a.sh | while read -r line; do echo \"$line\" | sed 's/, .observed.*/}/'; done";
    let output = counter().expect(0, "run m.contracts -f junit --adapter", &[blind]);
    assert!(output.out.contains("<system-out>the adapter observed nothing"), "{}", output.out);
}

#[test]
fn ctrl_c_ends_the_whole_group() {
    let folder = counter();
    let adapter = "sleep 300 & echo $! > new; mv new pid; wait";
    let mut child =
        folder.command("run m.contracts -o out.json --adapter", &[adapter]).spawn().unwrap();
    assert!(eventually(|| folder.path("pid").exists()));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(has_ended(&folder.read("pid")) && !folder.path("out.json").exists());
}

#[test]
fn shards_and_filters_pick_tests() {
    let folder = counter();
    let names = |code, options: &str, adapter| -> Vec<String> {
        let report = folder.json(
            code,
            &format!("run m.contracts --walk 70 --max-length 10 {options} --adapter"),
            &[adapter],
        );
        report["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|test| test["name"].as_str().unwrap().to_owned())
            .collect()
    };
    let mut shared: Vec<String> =
        (1..=3).flat_map(|k| names(0, &format!("--shard {k}/3"), "sh a.sh")).collect();
    shared.sort();
    assert_eq!((shared.len(), &shared), (7, &names(0, "--jobs 3", "sh a.sh")));
    assert_eq!(names(0, "--filter 4", "sh a.sh"), ["walk 4"]);
    assert_eq!(names(1, "--fail-fast", "sh a.sh : 0"), ["walk 1"]);
    folder.expect(2, "run m.contracts --filter nowhere --adapter", &["sh a.sh"]);
}

#[test]
fn junit_is_not_written_over_a_file_of_the_model() {
    let folder = Folder::new();
    for file in ["kiosk.json", "courier.graphml"] {
        let text = std::fs::read(root().join("examples/locker").join(file)).unwrap();
        folder.write(&format!("locker/{file}"), text);
    }
    let output = folder.expect(2, "run locker --junit locker/kiosk.json --adapter true", &[]);
    assert!(output.err.contains("is an input"), "{}", output.err);
}

#[test]
fn shrinking_keeps_to_one_of_two_bugs_in_an_action() {
    let folder = Folder::new();
    folder.write(
        "m.contracts",
        "var n : 0..99 UC Arm() post armed() UC Up() pre n < 99 post n := n + 1",
    );
    // `Up` adds 2 once it is armed; unarmed, it adds 5 on its first call.
    folder.write(
        "a.sh",
        r#"while read -r line; do
          case $line in *reset*) n=0; by=5; echo '{"ok": true}'; continue ;; *Arm*) by=2 ;; *) n=$((n + by)) ;; esac
          echo "{\"accepted\": true, \"observed\": {\"n\": $n}}"
        done"#,
    );
    let steps = r#"[{"action": "Arm"}, {"action": "Arm"}, {"action": "Up"}]"#;
    folder.write("s.json", format!(r#"{{"tests": [{{"steps": {steps}}}]}}"#));
    let report = folder.json(1, "run m.contracts s.json --adapter", &["sh a.sh"]);
    let shrunk = report["tests"][0]["shrunk"].as_array().unwrap();
    assert_eq!(shrunk.iter().map(|step| &step["action"]).collect::<Vec<_>>(), ["Arm", "Up"]);
}

#[test]
fn a_repeated_step_is_shrunk_to_the_fewest_calls() {
    let folder = counter();
    let steps =
        r#"[{"action": "Up", "repeat": 2}, {"action": "Down"}, {"action": "Up", "repeat": 8}]"#;
    folder.write("s.json", format!(r#"{{"tests": [{{"steps": {steps}}}]}}"#));
    assert_eq!(
        folder.json(0, "run m.contracts s.json --adapter", &["sh a.sh"])["summary"]["steps"],
        11
    );
    let test = &folder.json(1, "run m.contracts s.json --adapter", &["sh a.sh : 5"])["tests"][0];
    assert!(test["failure"]["message"].as_str().unwrap().ends_with("(call 5 of 8)"), "{test}");
    let shrunk = test["shrunk"].as_array().unwrap();
    assert_eq!(shrunk.iter().map(|step| step["repeat"].as_u64().unwrap_or(1)).sum::<u64>(), 6);
}

#[test]
fn a_result_with_a_refusal_is_told_and_junit_stays_xml() {
    let folder = Folder::new();
    folder.write("m.contracts", "UC Get() pre on() returns 1 UC Start() post on()");
    let refusal = r#"{"action": "Get", "expect": {"accepted": false}}"#;
    folder.write(
        "s.json",
        format!(r#"{{"tests": [{{"steps": [{refusal}, {{"action": "Start"}}]}}]}}"#),
    );
    let reply = r#"{"ok": true, "accepted": false, "observed": {"result": 404}}"#;
    folder
        .write("a.sh", format!("while read -r line; do echo '\u{ffff}' >&2; echo '{reply}'; done"));
    let junit = folder.expect(1, "run m.contracts s.json -f junit --adapter", &["sh a.sh"]).out;
    assert!(junit.contains("observed a `result` for a refused call"), "{junit}");
    assert!(junit.contains('\u{fffd}') && !junit.contains('\u{ffff}'), "{junit}");
}
