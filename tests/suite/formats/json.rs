use notepulse::intake::{Intake, Options, Reason};
use serde_json::json;

use super::{base64, cause, described, gzip, intake, note, note_with, read, read_with, utc};
use crate::support::read_json;

const FIELDS: &str =
    "fields = {note_id = 'KEY', patient_id = 'who.ids.0', text = 'BODY', time = 'AT', confidentiality = 'SECRET'}";

#[test]
fn fields_as_exports_write_them() {
    let json = r#"{"note_id": 7, "patient_id": "0042  ", "text": "", "encounter_id": "", "updated": null,
        "time": "2030-01-31 14:05:00-0500", "ward": {"name": "A"}, "category": [], "line": 2, "retracted": "N"}"#;
    let note = note(json);
    assert_eq!((note.note_id.as_str(), note.patient_id.as_deref(), note.encounter_id), ("7", Some("0042"), None));
    assert_eq!(utc(note.time), "2030-01-31 19:05:00");
    assert_eq!(read(r#"{"noteId": 7.0, "Patient ID": {"string": "p"}, "retracted": 1}"#), ["p 7 retracted"]);
}

#[test]
fn doubtful_fields_are_named() {
    for (field, reason) in [
        (r#""updated": "01/02/2030""#, Reason::InvalidField),
        (r#""patient_id": 1.2e15"#, Reason::InvalidField),
        (&format!(r#""patient_id": "{}""#, "p".repeat(257)), Reason::InvalidField),
        (r#""retracted": "maybe""#, Reason::InvalidField),
        (r#""text": "twice""#, Reason::InvalidJson),
    ] {
        let rejection = read_json(format!(r#"{{"note_id": "n", "text": "", {field}}}"#)).err().unwrap();
        assert_eq!(rejection.reason, reason);
        assert!(rejection.detail.contains(&format!("`{}`", field.split('"').nth(1).unwrap())), "{rejection}");
    }
}

#[test]
fn a_sites_own_names() {
    let record = json!({"KEY": 1, "who": {"ids": [7]}, "BODY": "Calm", "SECRET": "R", "LINE": 2});
    assert_eq!(read_with(FIELDS, record.to_string()), ["7 1: Calm"]);
    assert_eq!(read_with(FIELDS, json!({"schema": {}, "payload": record}).to_string()), ["7 1: Calm"]);
    assert_eq!(read_with(&FIELDS.replace('}', ", line = 'LINE'}"), record.to_string()), ["7 1#2: Calm"]);
    assert_eq!(read_with(&format!("{FIELDS}\nskip_confidentiality = ['R']"), record.to_string()), ["confidentiality"]);
    assert_eq!(read_with(FIELDS, r#"{"note_id": "n", "patient_id": "p", "text": "Calm"}"#), ["p n: Calm"]);
    assert_eq!(
        read_with(FIELDS, r#"{"note_id": "n", "patient_id": "p", "text": "Title", "body": "Calm"}"#),
        ["p n: Calm"]
    );
    assert_eq!(read(r#"{"type": "death", "patient_id": "p", "row_id": 1, "tag": 1, "tag": 2}"#), ["p died"]);
    assert_eq!(cause(FIELDS, r#"{"KEY": 1, "BODY": null}"#), "1: `BODY` is missing or empty");
    assert!(cause("", record.to_string()).contains("`intake.fields`"));
}

#[test]
fn debezium() {
    let row = |patient: u8, text: &str| json!({"KEY": 1, "who": {"ids": [patient]}, "BODY": text, "AT": 1_896_098_700_000_000u64});
    let change = |op: &str, before, after| {
        json!({"schema": {}, "payload": {"op": op, "before": before, "after": after, "source": {"ts_ms": 1_900_000_000_000u64}}}).to_string()
    };
    for settings in [FIELDS, &FIELDS.replace("= '", "= 'payload.after.")] {
        for (change, expected) in [
            (change("c", json!(null), row(7, "Calm")), &["7 1: Calm"][..]),
            (change("u", row(7, "Calm"), row(7, "Tense")), &["7 1: Tense"]),
            (change("u", row(7, "Calm"), row(8, "Calm")), &["7 1 retracted", "8 1: Calm"]),
            (change("u", json!(null), row(7, "__debezium_unavailable_value")), &["no_body"]),
            (change("u", row(7, ""), row(8, "__debezium_unavailable_value")), &["invalid_field"]),
            (change("d", row(7, "Calm"), json!(null)), &["7 1 retracted"]),
            (change("t", json!(null), json!(null)), &["no_note"]),
        ] {
            assert_eq!(read_with(settings, change), expected);
        }
    }
    let zoned = format!("{FIELDS}\ntime_zone = 'America/New_York'");
    let [created, snapshot] = ["c", "r"].map(|op| note_with(&zoned, change(op, json!(null), row(7, "Calm"))));
    assert_eq!(
        [created.time, created.updated, snapshot.updated].map(utc),
        ["2030-01-31 19:05:00", "2030-03-17 17:46:40", "none"]
    );
    assert_eq!(read(r#"{"note_id": 1, "patient_id": 7, "text": "Calm", "__deleted": "true"}"#), ["7 1 retracted"]);
}

#[test]
fn a_tombstone_retracts_only_if_its_key_names_patient_and_note() {
    let tombstone = |key: Option<&str>| described(intake(FIELDS).read_record(key.map(str::as_bytes), None));
    for key in
        [r#"{"patient_id": 7, "note_id": 1}"#, "\0\0\0\0\x01{\"payload\": {\"KEY\": 1, \"who\": {\"ids\": [7]}}}"]
    {
        assert_eq!(tombstone(Some(key)), ["7 1 retracted"]);
    }
    for key in [None, Some("7"), Some("GENERAL|7"), Some(r#"{"note_id": 1}"#), Some(r#"{"patient_id": 7}"#)] {
        assert_eq!(tombstone(key), ["empty"]);
    }
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (settings, message) in [
        ("fields = {body = 'x'}", "unknown variant `body`"),
        ("time_zone = 'Eastern'", "America/Chicago"),
        ("deepest_nesting = 5000", "from 1 to 127"),
        ("patients = {a = 'b', b = 'c'}", "also be on the left"),
        ("registry_url = 'registry:8081'", "http://"),
    ] {
        let options = toml::from_str::<Options>(settings).map_err(|error| error.to_string());
        let error = options.and_then(|options| Intake::new(&options).map_err(|error| error.to_string())).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn connects_decimals_and_bytes() {
    let decimal = json!({"field": "MRN", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}});
    let schema = json!({"fields": [{"field": "after", "fields": [decimal, {"field": "TEXT", "type": "bytes"}]}]});
    let row = json!({"NOTE_ID": {"scale": 0, "value": base64([1, 0])}, "MRN": base64([2, 188]), "TEXT": base64(gzip("Calm"))});
    assert_eq!(read(json!({"schema": schema, "payload": {"op": "c", "after": row}}).to_string()), ["7 256: Calm"]);
}
