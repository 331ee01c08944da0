use serde_json::{Value, json};

use super::wrappers::{document_reference, mdm, obx};
use super::{base64, cause, note, note_with, read, read_with, utc};

fn with(mut resource: Value, fields: Value) -> Value {
    resource.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    resource
}

fn document(fields: Value) -> Value {
    with(document_reference("text/plain", "Calm"), fields)
}

fn content(attachments: &[Value]) -> Value {
    document(json!({"content": attachments.iter().map(|it| json!({"attachment": it})).collect::<Vec<_>>()}))
}

fn bundle(entries: &[(&str, Value)]) -> String {
    let entries: Vec<_> = entries.iter().map(|(url, resource)| json!({"fullUrl": url, "resource": resource})).collect();
    format!("{:#}", json!({"resourceType": "Bundle", "entry": entries}))
}

const CALM: &str = "Patient/p1 DocumentReference/d1: Calm";

#[test]
fn a_documents_life() {
    let relation =
        |code: &str, id: &str| json!({"code": code, "target": {"reference": format!("DocumentReference/{id}")}});
    let retracted = "Patient/p1 DocumentReference/d1 retracted";
    for (fields, expected) in [
        (json!({"status": "superseded"}), &[CALM][..]),
        (json!({"docStatus": "preliminary"}), &[CALM]),
        (json!({"status": "entered-in-error"}), &[retracted]),
        (json!({"docStatus": "entered-in-error", "content": null}), &[retracted]),
        (json!({"relatesTo": [relation("appends", "d0")]}), &[CALM]),
        (json!({"relatesTo": [relation("replaces", "d1")]}), &[CALM]),
        (
            json!({"relatesTo": [relation("replaces", "a"), relation("replaces", "b")]}),
            &[
                "Patient/p1 DocumentReference/d1 replaces DocumentReference/b: Calm",
                "Patient/p1 DocumentReference/a retracted",
            ],
        ),
        (
            json!({"relatesTo": [relation("replaces", "a")], "content": []}),
            &["Patient/p1 DocumentReference/a retracted"],
        ),
        (json!({"content": []}), &["no_body"]),
    ] {
        assert_eq!(read(document(fields).to_string()), expected);
    }
    for kind in ["DiagnosticReport", "Composition"] {
        let withdrawn = document(json!({"resourceType": kind, "status": "entered-in-error", "conclusion": "Calm"}));
        assert_eq!(read(withdrawn.to_string()), [format!("Patient/p1 {kind}/d1 retracted")]);
    }
    let addendum = note(document(json!({"relatesTo": [relation("appends", "d1")]})).to_string());
    assert!(addendum.note_id.starts_with("DocumentReference/d1#"));
    let nameless = |text| note(with(document_reference("", text), json!({"id": null})).to_string()).note_id;
    assert_ne!(nameless("Calm"), nameless("Tense"));
    let numbered =
        |own| note(document(json!({"id": null, "identifier": [{"value": "account"}, {"value": own}]})).to_string());
    assert_ne!(numbered("1").note_id, numbered("2").note_id);
    let marked =
        |status| document(json!({"status": status, "date": "2030-01-01", "meta": {"lastUpdated": "2030-02-01"}}));
    assert_eq!(
        ["current", "superseded"].map(|status| utc(note(marked(status).to_string()).updated)),
        ["2030-02-01 00:00:00", "2030-01-01 00:00:00"]
    );
}

#[test]
fn a_patient_is_one_however_the_reference_is_written() {
    let about = |reference: &str| document(json!({"subject": {"reference": reference}}));
    for reference in ["https://example.org/r4/Patient/p1", "Patient/p1/_history/3", "urn:uuid:p1"] {
        assert_eq!(read(about(reference).to_string()), [CALM]);
    }
    let patient =
        json!({"resourceType": "Patient", "id": "p1", "identifier": [{"system": "urn:oid:2.999.1", "value": "7"}]});
    let linked = bundle(&[("", about("urn:uuid:0a1b")), ("urn:uuid:0a1b", patient.clone())]);
    assert_eq!(read(&linked), [CALM]);
    let by_number = ["2.999.1|7 DocumentReference/d1: Calm"];
    assert_eq!(read_with("patient_authorities = ['2.999.1']", &linked), by_number);
    assert!(read(linked.replace(r#""Bundle""#, r#""Bundle", "type": "document""#)) == by_number);
    assert_eq!(read(about("Patient?identifier=urn%3Aoid%3A2.999.1%7C7&active=true").to_string()), by_number);
    assert_eq!(read(with(about("#p1"), json!({"contained": [patient]})).to_string()), by_number);
    assert_eq!(note(about("Group/p1").to_string()).patient_id, None);

    let servers = "authorities = {Patient = 'GENERAL', 'https://example.org/r4' = 'CLINIC'}";
    let on_server = bundle(&[("https://example.org/r4/DocumentReference/d1", about("Patient/p1"))]);
    assert_eq!(read_with(servers, on_server), ["CLINIC|p1 DocumentReference/d1: Calm"]);
    let hl7 = mdm("T02", "d1", &obx("TX", "Calm")).replace("||p1", "||p1^^^GENERAL");
    let ids = [hl7, about("Patient/p1").to_string(), about("https://example.org/r4/Patient/p1").to_string()];
    assert_eq!(
        ids.map(|record| note_with(servers, record).patient_id.unwrap()),
        ["GENERAL|p1", "GENERAL|p1", "CLINIC|p1"]
    );
}

#[test]
fn attachments() {
    let data = |media_type: &str, body: &[u8]| json!({"contentType": media_type, "data": base64(body)});
    let (pdf, link) = (
        data("application/pdf", b"%PDF-1.7"),
        json!({"contentType": "text/plain", "url": "https://example.org/Binary/b1"}),
    );
    for (attachments, expected) in [
        (vec![pdf.clone(), data("text/html", b"<p>Calm</p>"), data("text/rtf", br"{\rtf1 Calm}")], &[CALM][..]),
        (vec![link.clone(), data("text/html", b"Calm")], &[CALM]),
        (vec![data("text/plain; charset=UTF-16LE", b"C\0a\0l\0m\0")], &[CALM]),
        (vec![data("text/plain", b"Calm"), data("text/plain", b"Slept")], &[&format!("{CALM}\n\nSlept")]),
        (vec![data("text/plain", b"Calm"), link.clone()], &[CALM, "body_elsewhere"]),
        (vec![data("text/plain", b"See attached"), data("text/html", b"Calm")], &[CALM]),
        (vec![link.clone()], &["body_elsewhere"]),
        (vec![pdf], &["unsupported_format"]),
        (vec![data("text/plain", b"%PDF-1.7")], &["unsupported_format"]),
        (vec![json!({"data": "not base64!"})], &["invalid_format"]),
    ] {
        assert_eq!(read(content(&attachments).to_string()), expected);
    }
    assert_eq!(
        read(content(&[data("text/plain", b"See attached"), data("application/pdf", b"")]).to_string())[1],
        "unsupported_format"
    );
    let binary = with(data("text/plain", b"Calm"), json!({"resourceType": "Binary", "id": "b1"}));
    assert_eq!(read(bundle(&[("", content(std::slice::from_ref(&link))), ("", binary)])), [CALM]);
    let partly = bundle(&[("", document(json!({}))), ("", content(&[link]))]);
    assert_eq!(read(&partly), [CALM, "body_elsewhere"]);
    assert!(cause("", partly).starts_with("1: entry 2: the note is given only by a link"));
}

#[test]
fn reports_compositions_and_the_rest() {
    let report = |fields| with(document(json!({"resourceType": "DiagnosticReport"})), fields).to_string();
    let narrative = |status: &str, text: &str| json!({"status": status, "div": format!("<div>{text}</div>")});
    let laboratory = json!([{"coding": [{"code": "LAB"}]}]);
    assert_eq!(read(report(json!({"category": laboratory, "conclusion": "Raised"}))), ["no_note"]);
    assert_eq!(read(report(json!({"result": [{}], "text": narrative("generated", "Sodium 140")}))), ["no_note"]);
    assert_eq!(
        note(report(json!({"text": narrative("additional", "Calm"), "conclusion": "Well"}))).text,
        "Calm\n\nWell"
    );
    let form = json!([{"data": base64("Seen today. Wants to die.")}]);
    let concluded = |conclusion: &str| note(report(json!({"presentedForm": form, "conclusion": conclusion}))).text;
    assert_eq!(
        ["Wants to die", "Admit"].map(concluded),
        ["Seen today. Wants to die.", "Seen today. Wants to die.\n\nAdmit"]
    );
    let result = json!([{"resourceType": "Observation", "id": "o", "valueString": "Wants to die"}]);
    assert_eq!(note(report(json!({"contained": result, "result": [{"reference": "#o"}]}))).text, "Wants to die");
    let untitled =
        json!({"resourceType": "Composition", "text": narrative("generated", "Calm"), "section": [{"title": "Plan"}]});
    assert_eq!(note(document(untitled).to_string()).text, "Calm");
    let scanned = report(json!({"presentedForm": [{"contentType": "image/png"}], "conclusion": "Calm"}));
    assert_eq!(read(scanned), ["Patient/p1 DiagnosticReport/d1: Calm", "unsupported_format"]);

    let inner = json!([{"title": "Plan", "text": narrative("additional", "<ul><li>Rest</li></ul>")}]);
    let sections = json!([{"title": "Family history", "text": narrative("generated", "Mania"), "section": inner}]);
    let composition = document(json!({"resourceType": "Composition", "section": sections}));
    assert_eq!(note(composition.to_string()).text, "Family history:\nMania\n\nPlan:\n- Rest");
    assert_eq!(read(bundle(&[("", json!({"resourceType": "Observation", "valueString": "Alert"}))])), ["no_note"]);
}

#[test]
fn the_time_is_that_of_the_care() {
    let time = |start: &str, end: Option<&str>| {
        let fields = json!({"date": "2030-01-10T12:00:00Z", "context": {"period": {"start": start, "end": end}}});
        utc(note(document(fields).to_string()).time)
    };
    assert_eq!(time("2030-01-08T09:00:00Z", Some("2030-01-08T10:00:00Z")), "2030-01-08 09:00:00");
    assert_eq!(time("2030-01-01", Some("2030-01-20")), "2030-01-10 12:00:00");
    assert_eq!(time("2030-01-01", Some("2030-01-05")), "2030-01-05 00:00:00");
}

#[test]
fn a_site_leaves_out_types_classes_and_tests() {
    let concept = |code: &str| json!({"coding": [{"code": code, "display": "A name"}]});
    let fields =
        json!({"type": concept("11506-3"), "securityLabel": [concept("R")], "meta": {"tag": [{"code": "HTEST"}]}});
    let marked = document(fields).to_string();
    assert_eq!(read(&marked), [CALM]);
    assert_eq!(read_with("skip_note_types = ['11506-3']", &marked), ["note_type"]);
    assert_eq!(read_with("skip_confidentiality = ['R']", &marked), ["confidentiality"]);
    assert_eq!(read_with("skip_test_messages = true", &marked), ["test_message"]);
}

#[test]
fn encounters_deaths_and_merges() {
    let (start, end) = ("2030-01-01T00:00:00Z", "2030-01-09T00:00:00Z");
    let stay = json!({"resourceType": "Encounter", "id": "e1", "subject": {"reference": "Patient/p1"}, "class": {"code": "IMP"},
        "period": {"start": start, "end": end}, "hospitalization": {"dischargeDisposition": {"coding": [{"code": "psy"}]}}});
    for (status, visit) in [
        ("finished", json!({"class": "inpatient", "admitted": start, "discharged": end, "disposition": "transfer"})),
        ("in-progress", json!({"class": "inpatient", "admitted": start})),
        ("entered-in-error", json!({"retracted": true})),
    ] {
        assert_eq!(
            read(with(stay.clone(), json!({"status": status})).to_string()),
            [format!("Patient/p1 Encounter/e1 {visit}")]
        );
    }
    assert_eq!(read(with(stay, json!({"status": "planned"})).to_string()), ["no_note"]);
    let link = json!([{"type": "replaced-by", "other": {"reference": "Patient/p2"}}]);
    let patient = json!({"resourceType": "Patient", "id": "p1", "deceasedBoolean": true, "link": link});
    assert_eq!(read(patient.to_string()), ["Patient/p1 died", "Patient/p1 into Patient/p2"]);
}
