//! One text as each format carries it, for the patient `p1`.

use apache_avro::types::Value as Avro;
use serde_json::json;

use super::{base64, gzip, utf16};

pub const AVRO_SCHEMA: &str = r#"{"type": "record", "name": "Note", "fields": [{"name": "note_id", "type": "long"},
    {"name": "patient_id", "type": "string"}, {"name": "text", "type": ["null", "string"]}]}"#;

pub fn avro_note(text: &str) -> Avro {
    let text = Avro::Union(1, Box::new(text.into()));
    Avro::Record(vec![("note_id".into(), 7i64.into()), ("patient_id".into(), "p1".into()), ("text".into(), text)])
}

pub fn avro_file(schema: &str, records: Vec<Avro>) -> Vec<u8> {
    let schema = apache_avro::Schema::parse_str(schema).unwrap();
    let mut writer = apache_avro::Writer::new(&schema, Vec::new()).unwrap();
    writer.extend(records).unwrap();
    writer.into_inner().unwrap()
}

pub fn hl7_escaped(text: &str) -> String {
    let escape = |c: char| match r"\|^&~".find(c) {
        Some(index) => format!(r"\{}\", ["E", "F", "S", "T", "R"][index]),
        None if c == '\n' => r"\.br\".into(),
        None if c.is_control() || c == '"' => format!(r"\X{}\", hex::encode(c.to_string())),
        None => c.into(),
    };
    text.chars().map(escape).collect()
}

pub fn mdm(event: &str, ids: &str, observations: &str) -> String {
    format!(
        "MSH|^~\\&|EHR|GENERAL|||20300131140500-0500||MDM^{event}|m1|P|2.5\rPID|1||p1\r\
         TXA|1|PN|TX|20300131090000||||||||{ids}\r{observations}"
    )
}

pub fn obx(kind: &str, value: &str) -> String {
    format!("OBX|1|{kind}|||{value}||||||F\r")
}

pub fn rtf(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '{' | '}' => format!(r"\{c}"),
        '\n' => "\\par\r\n".into(),
        ' '..='~' => c.into(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|&unit| format!(r"\u{}?", unit as i16)).collect(),
    };
    format!(r"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}\f0 {}}}", text.chars().map(escape).collect::<String>())
}

pub fn markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "<br/>\n")
}

pub fn cda(header: &str, body: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><ClinicalDocument xmlns="urn:hl7-org:v3">{header}
        <recordTarget><patientRole><id root="p1"/></patientRole></recordTarget><component>{body}</component></ClinicalDocument>"#
    )
}

pub fn section(content: &str) -> String {
    format!("<structuredBody><component><section>{content}</section></component></structuredBody>")
}

pub fn document_reference(media_type: &str, body: impl AsRef<[u8]>) -> serde_json::Value {
    json!({"resourceType": "DocumentReference", "id": "d1", "status": "current", "subject": {"reference": "Patient/p1"},
        "content": [{"attachment": {"contentType": media_type, "data": base64(body)}}]})
}

/// Records that each hold one note with this text.
pub fn all(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let native = |text: &str| json!({"note_id": "n1", "patient_id": "p1", "text": text});
    let html = format!("<html><body><div>{}</div></body></html>", markup(text));
    let lines: String = text.split('\n').map(|line| obx("TX", &hl7_escaped(line))).collect();
    let oru = mdm("T02", "", &lines).replace("MDM^T02", "ORU^R01").replace("TXA|1|PN|TX|", "OBR|1||f1|PN|||");
    let narrative = cda("", &section(&format!("<text><paragraph>{}</paragraph></text>", markup(text))));
    let subject = json!({"reference": "Patient/p1"});
    let table = format!("note_id,patient_id,text\r\nn1,p1,\"{}\"\r\n", text.replace('"', "\"\""));
    let embedded = format!(r#"<nonXMLBody><text representation="B64">{}</text></nonXMLBody>"#, base64(rtf(text)));
    let texts = [
        ("JSON", native(text).to_string()),
        ("RTF in JSON", native(&rtf(text)).to_string()),
        ("HTML in JSON", native(&html).to_string()),
        ("Debezium", json!({"payload": {"op": "c", "after": native(text)}}).to_string()),
        ("framed JSON", format!("\0\0\0\0\x07{}", native(text))),
        ("MDM in lines", mdm("T02", "d1", &lines)),
        ("MDM in FT", mdm("T02", "d1", &obx("FT", &hl7_escaped(text)))),
        (
            "MDM in repetitions",
            mdm("T02", "d1", &obx("TX", &text.split('\n').map(hl7_escaped).collect::<Vec<_>>().join("~"))),
        ),
        ("MDM with RTF", mdm("T02", "d1", &obx("FT", &hl7_escaped(&rtf(text))))),
        ("MDM with ED", mdm("T02", "d1", &obx("ED", &format!("^text^html^Base64^{}", base64(&html))))),
        ("ORU in MLLP", format!("\x0b{oru}\x1c\r")),
        ("DocumentReference", document_reference("text/plain", text).to_string()),
        ("DocumentReference with C-CDA", document_reference("application/xml", &narrative).to_string()),
        (
            "DiagnosticReport",
            json!({"resourceType": "DiagnosticReport", "subject": subject, "conclusion": text}).to_string(),
        ),
        (
            "Composition",
            json!({"resourceType": "Composition", "subject": subject,
                "section": [{"text": {"div": format!("<div>{}</div>", markup(text))}}]})
            .to_string(),
        ),
        ("C-CDA", narrative),
        ("C-CDA with RTF", cda("", &embedded)),
        ("CSV", table.clone()),
    ];
    let binary = [
        ("CSV in UTF-16", utf16(&table)),
        ("gzip", gzip(native(text).to_string())),
        ("Avro", avro_file(AVRO_SCHEMA, vec![avro_note(text)])),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(binary).collect()
}
