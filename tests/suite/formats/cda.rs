use super::wrappers::{cda, rtf, section};
use super::{base64, cause, gzip, note, read, read_with, utc};

const CALM: &str = "<text>Calm</text>";

#[test]
fn the_narrative_with_its_titles() {
    let content = r#"<title>Family history</title><text><table><thead><tr><th>Diagnosis</th><th>Age</th></tr></thead>
        <tbody><tr><td>Suicide attempt</td><td>40</td></tr></tbody></table></text>
        <entry><observation><value displayName="Coded"/></observation></entry>
        <component><section><code displayName="Plan"/><text><paragraph>Is <content revised="delete">not </content>calm,
          and <content>sleeps</content>.</paragraph><list listType="ordered"><item>Rest</item><item>Walk</item></list></text>
        </section></component>"#;
    let expected =
        "Family history:\nDiagnosis | Age\nSuicide attempt: 40\n\nPlan:\nIs calm, and sleeps.\n1. Rest\n2. Walk";
    assert_eq!(note(cda("", &section(content))).text, expected);
    let alone = note(r#"<section><title>Mood</title><text>Low</text><entry><value xsi:type="CD"/></entry></section>"#);
    assert_eq!((alone.patient_id, &*alone.text), (None, "Mood:\nLow"));
}

#[test]
fn embedded_notes() {
    let embedded = |narrative: &str, body: &[u8]| {
        let entry = format!(r#"<entry><act><text representation="B64">{}</text></act></entry>"#, base64(body));
        cda("", &section(&format!("<text>{narrative}</text>{entry}")))
    };
    assert_eq!(note(embedded("Nurse: wants to die", rtf("wants to die").as_bytes())).text, "Nurse: wants to die");
    assert_eq!(note(embedded("See note", &gzip(rtf("Wants to die")))).text, "See note\n\nWants to die");
    let entry = |entry: &str| read(cda("", &section(&format!("{CALM}<entry>{entry}</entry>"))));
    assert!(entry(r#"<act><text mediaType="text/plain">Slept</text></act>"#)[0].ends_with("Calm\n\nSlept"));
    assert_eq!(
        entry(r#"<act><text mediaType="application/pdf"><reference value="a.pdf"/></text></act>"#)[1],
        "body_elsewhere"
    );
    assert_eq!(note(cda("", "<nonXMLBody><text>one<br/>two</text></nonXMLBody>")).text, "one\ntwo");
    assert_eq!(note(cda("", &section("<text><content>one\ntwo\n  three</content></text>"))).text, "one\ntwo three");
    assert_eq!(read(embedded("See note", b"%PDF-1.7"))[1], "unsupported_format");
    assert_eq!(
        read(cda("", r#"<nonXMLBody><text><reference value="note.txt"/></text></nonXMLBody>"#)),
        ["body_elsewhere"]
    );
}

#[test]
fn documents_that_share_an_id_stay_apart_and_a_replacement_finds_its_parent() {
    let document = |header: &str, text: &str| note(cda(header, &section(text)));
    let (id, set) = (r#"<id root="2.999" extension="1"/>"#, r#"<setId root="2.999.2"/>"#);
    let ids = [
        document(id, CALM),
        document(id, "<text>Tense</text>"),
        document(&format!(r#"{id}<effectiveTime value="20300201"/>"#), CALM),
        document(&format!(r#"{id}{set}<code code="18842-5"/>"#), CALM),
        document(&format!(r#"{id}{set}<code code="34117-2"/>"#), CALM),
        document(&format!(r#"{id}<setId root="2.999.3"/><code code="34117-2"/>"#), CALM),
    ];
    assert_eq!(ids.iter().map(|note| &note.note_id).collect::<std::collections::HashSet<_>>().len(), ids.len());
    let header = format!(
        r#"<id root="2.999" extension="2"/>{set}<code code="34117-2"/>
        <relatedDocument typeCode="RPLC"><parentDocument>{id}</parentDocument></relatedDocument>"#
    );
    assert_eq!(document(&header, CALM).replaces.unwrap(), ids[4].note_id);
    assert_eq!(document(&header.replace("RPLC", "APND"), CALM).replaces, None);
}

#[test]
fn the_header() {
    let header = r#"<code code="11506-3" displayName="Progress note"/><effectiveTime value="203002010900-0500"/>
        <confidentialityCode code="R"/><componentOf><encompassingEncounter><id root="2.999" extension="v1"/>
        <effectiveTime><high value="203001311200"/></effectiveTime></encompassingEncounter></componentOf>"#;
    let ids = r#"<id root="2.999.3" nullFlavor="UNK"/><id root="2.999"/><id root="2.16.840.1.113883.4.1" extension="9"/><id root="2.999.1" extension="7"/>"#;
    let document = cda(header, &section(CALM)).replace(r#"<id root="p1"/>"#, ids);
    let note = note(&document);
    assert_eq!(
        [note.patient_id, note.encounter_id, note.note_type].map(Option::unwrap),
        ["2.999.1|7", "2.999|v1", "Progress note"]
    );
    assert_eq!([note.time, note.updated].map(utc), ["2030-01-31 17:00:00", "2030-02-01 14:00:00"]);
    assert_eq!(read_with("skip_note_types = ['progress note']", &document), ["note_type"]);
    assert_eq!(read_with("skip_confidentiality = ['R']", &document), ["confidentiality"]);
}

#[test]
fn no_entity_is_resolved_and_other_xml_is_refused() {
    let document = cda("", &section("<text>&note;</text>"));
    for doctype in [r#"[<!ENTITY note SYSTEM "note.txt">]"#, r#"[<!ENTITY note "Calm">]"#, r#"SYSTEM "cda.dtd""#] {
        assert!(
            cause("", document.replace("?><", &format!("?><!DOCTYPE ClinicalDocument {doctype}><")))
                .contains("DOCTYPE")
        );
    }
    assert_eq!(cause("", &document), "-: the XML is not well-formed in line 2");
    assert_eq!(read(r#"<DocumentReference xmlns="http://hl7.org/fhir"/>"#), ["unsupported_format"]);
}
