//! Project folders, and BPELUnit suites.

use specwalk_core::{Options, Reader, Source, xml};

use super::*;

pub const FILES: [(&str, &str); 4] = [
    (
        "classification.tree",
        include_str!("../../../../../examples/parcel-service/classification.tree"),
    ),
    ("baseFile.xml", include_str!("../../../../../examples/parcel-service/baseFile.xml")),
    ("messages.xml", include_str!("../../../../../examples/parcel-service/messages.xml")),
    ("mappings.xml", include_str!("../../../../../examples/parcel-service/mappings.xml")),
];

pub fn read(edit: impl Fn(&str) -> String) -> Result<Box<dyn Model>> {
    let folder = Path::new("no such project");
    let add = |reader: Reader, (name, text): (&str, &str)| {
        reader.with_text(folder.join(name), edit(text))
    };
    open(folder, &FILES.into_iter().fold(Reader::default(), add))
}

fn suite(model: &dyn Model) -> Result<String> {
    let bytes =
        model.render("bpelunit", &generate(model, "all-combinations"), &Options::default())?;
    Ok(String::from_utf8(bytes).unwrap())
}

/// The tracks of the first valid case and of the first with a fault, each with its texts.
fn outline(from: &str, to: &str) -> Vec<String> {
    let source =
        Source::new("suite", suite(&*read(|text| text.replace(from, to)).unwrap()).unwrap());
    let document = xml::parse(&source).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testCase")).take(2);
    let track = |track: xml::Node| {
        let texts = track
            .descendants()
            .filter(xml::Node::is_text)
            .flat_map(|node| node.text().unwrap().split_whitespace());
        format!("{}({})", track.tag_name().name(), texts.collect::<Vec<_>>().join(" "))
    };
    cases.map(|case| case.children().filter(xml::Node::is_element).map(track).collect()).collect()
}

#[test]
fn slots_are_filled_inherited_and_deactivated() {
    let (client, carrier) = ("clientTrack(250 NL)", "partnerTrack(//p:country 'NL')");
    let off = r#"<deactivateTrack name="Carrier"/>"#;
    assert_eq!(outline(off, off), [format!("{client}{carrier}"), client.to_owned()]);
    assert_eq!(
        outline(off, r#"<deactivateSlot name="Quote"/>"#)[1],
        format!("{client}partnerTrack()")
    );
    assert_eq!(
        outline(off, r#"<deactivateTrack name="Customer"/>"#)[1],
        format!("clientTrack(){carrier}")
    );
    let moved = r#"<useMessageExchange messageName="SendParcel" messageSlot="Quote"/>"#;
    assert_eq!(outline(off, moved)[1], "clientTrack()partnerTrack(250 NL)");
    assert_has(
        &outline(r#"Sequence name="Carrier""#, r#"Sequence type="human" name="Carrier""#)[0],
        "humanPartnerTrack(",
    );
    let nested = r#">&lt;<g:variableSlot name="country"/>&amp;<q:x xmlns:q="urn:q">é</q:x><"#;
    assert_has(&outline(">250<", nested)[0], "clientTrack(<NL& é NL)");
}

#[test]
fn the_same_bindings_reach_templates() {
    let test = generate(&*read(str::to_owned).unwrap(), "all-combinations").tests.remove(0);
    assert_eq!(test.name, "Carrier:answers|Destination:home|Weight:light");
    assert_eq!(
        (test.data["grams"].as_str(), test.data["tracks"][1]["name"].as_str()),
        (Some("250"), Some("Carrier"))
    );
    assert_has(
        test.data["tracks"][0]["messages"][0]["xml"].as_str().unwrap(),
        "<p:grams>250</p:grams>",
    );
}

#[test]
fn what_the_original_passes_over_is_an_error() {
    let light = r#"<useVariable variableName="grams" variableInstance="light"/>"#;
    let abroad =
        format!(r#"{light}<useVariable variableName="country" variableInstance="abroad"/>"#);
    for (from, to, message) in [
        (light, "", "messages.xml:15:20: error: a test leaves the slot `grams` unbound"),
        (r#"Slot name="grams""#, r#"Slot name="gram""#, "`gram` unbound (did you mean `grams`?)"),
        (
            light,
            &abroad,
            "sets variable `country` to `abroad`, but `Destination = home` sets it to `home`",
        ),
        (
            ">250<",
            r#"><g:variableSlot name="grams"/><"#,
            "a cycle of variables: `grams` contains `grams`",
        ),
    ] {
        let model = read(|text| text.replace(from, to)).unwrap();
        assert_has(&findings(&*model), message);
        assert_has(&messages(&generate(&*model, "pairwise")), message);
        assert!(suite(&*model).is_err(), "{message}");
    }
    for (from, to, message) in [
        (
            "<extends>Carrier:answers",
            "<extends>Carrier:silent",
            "a cycle of mappings: `Carrier:silent` extends `Carrier:silent`",
        ),
        ("<extends>Carrier:answers", "<extends>Carrier:answer", "did you mean `Carrier:answers`?"),
        (r#"Instance="light""#, r#"Instance="lite""#, "no instance of `grams` named `lite`"),
        (r#"messageSlot="Quote""#, r#"messageSlot="Request""#, "fills `Request` twice"),
        (r#"name="Weight:heavy""#, r#"name="Weight:light""#, "two mappings named `Weight:light`"),
        ("<deactivateTrack", "<deactivateTrac", "did you mean `deactivateTrack`?"),
        ("</mappings>", "", "malformed XML"),
    ] {
        assert_has(&read(|text| text.replace(from, to)).err().unwrap().to_string(), message);
    }
}

#[test]
fn what_no_test_can_meet_is_no_error() {
    let edit = |text: &str| {
        let text = text.replace(">250<", r#"><g:variableSlot name="country"/><"#);
        let text = text.replace(">NL<", r#"><g:variableSlot name="grams"/><"#);
        text.replace("Weight: light", "forbid light and home\nWeight: light")
    };
    assert_eq!(findings(&*read(edit).unwrap()), "");
}
