//! PlantUML in its many spellings.

use super::*;

pub const SHOP: &str = r#"@startuml shop
!theme plain
!define BUY Buy goods
skinparam usecase {
  BackgroundColor white
}
/' (Old) --> (Older)
'/
:Guest User: as guest <<human>> #pink
actor "Member" as member
rectangle "Web shop" {
  usecase "BUY" as buy
  (Pay\nnow) as (pay)
  usecase gift as "**Wrap** gift
  --
  A longer text"
}
note right of buy
  guest --> (Not a use case)
end note
note "A note" as N1
N1 .. buy
guest <|-- member
guest "1" -down-> "*" buy : starts
buy .[#red].> pay : «include»
buy <. gift : <<Extends>>
(Pay by card) -up-|> pay
pay -[hidden]- gift
@enduml
"#;

pub const MACROS: &str = r#"@startuml
!define UC(code, name) usecase "name" as code
!$edition = "pro"
!$edition ?= "free"
!unquoted procedure $call($from, $to, $how = "include")
  !if ($how == "extend")
    $to ..> $from : <<extend>>
  !else
    $from ..> $to : <<$how>>
  !endif
!endprocedure
UC(a, Order it)
UC(b, "Pay, at once")
User << human >>
User-a
$call(a, b)
!if $edition != "pro"
  $call(a, (Show adverts))
!elseif %true()
  $call(a, (//Wrap//), $how = extend)
!endif
!ifdef DRAFT
  User --> (Debug)
!endif
@enduml
"#;

fn diagram(body: &str) -> Box<dyn Model> {
    open("m.puml", &format!("@startuml\n{body}\n@enduml\n"))
}

#[test]
fn a_diagram_is_read_past_its_decorations() {
    let model = open("m.puml", SHOP);
    assert_eq!(counts(&*model), [2, 4, 1, 1, 1, 2]);
    let report = generate(&*model, &[C1]);
    assert_findings(&report, &[]);
    assert_eq!(
        with_verdict(&report, "covered"),
        [
            "Guest User starts Buy goods",
            "Buy goods includes Pay now",
            "Wrap gift extends Buy goods"
        ]
    );
}

#[test]
fn arrows_and_labels_give_the_direction() {
    for (link, meaning) in [
        ("(A) ..> (B) : <<include>>", "A includes B"),
        ("(A).>(B):include", "A includes B"),
        ("(B) <-- (A) : Includes", "A includes B"),
        ("(A) .left.> (B) : << include >>", "A includes B"),
        ("(A) -[dashed,#blue]-> (B) : \"<<include>>\"", "A includes B"),
        ("(A) ..> (B) #red;line.dotted : <<include>>", "A includes B"),
        ("(B) ..> (A) : included by", "A includes B"),
        ("(B) ..> (A) : <<extend>>", "B extends A"),
        ("(A) <.d. (B) : extends", "B extends A"),
        ("(A) --> (B) : extended by", "B extends A"),
        ("(B) ..> (A) : <<extend>>\\nif tax is included in it", "B extends A"),
        ("(B) ..> (A) : [tax included] <<extend>>", "B extends A"),
        ("(A) -- (B) : < extends", "B extends A"),
    ] {
        let report = generate(&*diagram(&format!("U -- (A)\n{link}")), &[C1]);
        assert_eq!(with_verdict(&report, "covered"), ["U starts A", meaning], "{link}");
    }
}

#[test]
fn links_that_are_not_understood_are_named_and_prove_nothing() {
    let model = diagram("database DB\nU --> (A)\n(A) .. (B)\n(A) --> DB\n(B) ..> (C) : include");
    let report = generate(&*model, &[C1]);
    assert_findings(&report, &[":4:1: warning: the link between `A` and `B`", "`A` and `DB`"]);
    assert_eq!(report.summary.tally.covered, 2);
}

#[test]
fn an_arrow_that_seems_reversed_is_named() {
    for link in ["(A) ..> (B) : <<extend>>", "(B) ..> (A) : <<include>>"] {
        let report = generate(&*diagram(&format!("U --> (A)\n{link}")), &[C1]);
        assert_findings(&report, &[":3:1: warning: this arrow seems reversed"]);
        assert_eq!((report.summary.tally.covered, report.summary.tally.infeasible), (2, 0));
    }
}

#[test]
fn only_local_files_are_included() {
    let main = "@startuml\n!include people.iuml\n!include https://host.invalid/a.puml\n\
                !include <awslib/Common>\nu --> (A)\n@enduml";
    let people = "!include people.iuml\nactor User as u";
    let model = load(&[("d/m.puml", main), ("d/people.iuml", people)], 1).unwrap();
    let report = generate(&*model, &[C1]);
    assert_findings(&report, &["a remote file is never read"]);
    assert_eq!(with_verdict(&report, "covered"), ["User starts A"]);
}

#[test]
fn other_kinds_of_diagram_are_named() {
    for (body, kind) in [
        ("actor Bob\nBob -> Alice : hello(x)\nAlice --> Bob", "a sequence"),
        ("participant A\nA -> B ++ : go\n... (later) ...\nreturn", "a sequence"),
        ("Alice -> Bob : hi\nAlice ->(10) Bob : slow\nactivate Bob", "a sequence"),
        ("class Car {\n  +drive()\n}\nCar <|-- Van", "a class"),
        ("class Student\nStudent -- Course\n(Student, Course) .. Enrollment", "a class"),
        ("[*] --> Idle\nIdle --> Busy : go", "a state"),
        ("start\n:Read it;\nif (good?) then (yes)\n:Keep;\nendif\nstop", "an activity"),
        ("(*) --> \"First\"\n\"First\" --> (*)", "an activity"),
        ("[Web] --> [Store]", "a component"),
    ] {
        let error = refusal("m.puml", &format!("@startuml\n{body}\n@enduml"));
        assert_has(&error, &format!("this is {kind} diagram"));
    }
    assert_has(&refusal("m.puml", "@startmindmap\n* a\n@endmindmap"), "`mindmap` diagram");
}

#[test]
fn broken_lines_are_told_with_their_place() {
    for (line, message) in [
        ("U --> (B", ":3:1: error: the brackets"),
        ("U -->", ":3:1: error: this link does not end"),
        ("usecase \"B as b", "quotation mark"),
        ("note left of U\ntext", "no `end note`"),
        ("skinparam actor {\n(B)", ":3:1: error: this `{` is not closed"),
    ] {
        assert_has(&refusal("m.puml", &format!("@startuml\nU --> (A)\n{line}\n@enduml")), message);
    }
    assert_has(&refusal("m.puml", "@startuml\nU --> (A)"), "no `@enduml`");
}

#[test]
fn macros_and_conditions_are_worked_out() {
    let report = generate(&*open("m.puml", MACROS), &[C1]);
    assert_findings(&report, &[]);
    let all: Vec<&str> = report.requirements.iter().map(|r| r.text.as_str()).collect();
    assert_eq!(
        all,
        ["User starts Order it", "Order it includes Pay, at once", "Wrap extends Order it"]
    );
}

#[test]
fn what_the_preprocessor_cannot_work_out_is_told_and_proves_nothing() {
    let model = diagram("!if %getenv(\"X\")\nU --> (A)\n!endif\nRel(U, B)\n(B) .> (C) : include");
    let report = generate(&*model, &[C1]);
    assert_findings(&report, &["cannot be decided", "not understood"]);
    assert_eq!(report.summary.tally.covered, 2);
}

#[test]
fn macros_cannot_run_away() {
    assert_has(&refusal("m.puml", "!define F(x) F(x)\nF(1)"), "more than 50 deep");
    let double = |n| format!("!procedure $p{n}()\n$p{0}()\n$p{0}()\n!endprocedure\n", n + 1);
    let text: String = (0..40).map(double).collect();
    let last = format!("!procedure $p40()\ntitle {}\n!endprocedure", "x".repeat(9000));
    assert_has(&refusal("m.puml", &format!("{text}{last}\n$p0()")), "more than 4 MB");
}
