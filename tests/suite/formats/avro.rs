use apache_avro::types::Value as Avro;
use serde_json::json;

use super::wrappers::{AVRO_SCHEMA, avro_file, avro_note};
use super::{described, intake, note_with, read, utc};
use crate::support::eventually;
use crate::support::registry::{Registry, framed};

#[test]
fn logical_types_in_a_file() {
    let fields = json!([{"name": "NOTE_ID", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "NOTE_TEXT", "type": "bytes"}, {"name": "time", "type": {"type": "long", "logicalType": "local-timestamp-millis"}},
        {"name": "updated", "type": {"type": "long", "logicalType": "timestamp-micros"}}]);
    let record = Avro::Record(vec![
        ("NOTE_ID".into(), Avro::Decimal(apache_avro::Decimal::new([100, 0]).unwrap())),
        ("NOTE_TEXT".into(), Avro::Bytes(br"{\rtf1 Calm}".into())),
        ("time".into(), Avro::LocalTimestampMillis(1_896_098_700_000)),
        ("updated".into(), Avro::TimestampMicros(1_896_098_700_000_000)),
    ]);
    let file = avro_file(&json!({"type": "record", "name": "Row", "fields": fields}).to_string(), vec![record]);
    let note = note_with("time_zone = '-05:00'", &file);
    assert_eq!((&*note.note_id, &*note.text), ("256", "Calm"));
    assert_eq!([note.time, note.updated].map(utc), ["2030-01-31 19:05:00", "2030-01-31 14:05:00"]);
    assert_eq!(read(&file[..file.len() - 20]), ["invalid_format"]);
}

#[test]
fn schemas_come_from_the_registry_once() {
    let envelope = r#"{"type": "record", "name": "Change", "fields": [{"name": "payload", "type": "Note"}]}"#;
    let registry = Registry::start(&[
        ("/schemas/ids/1", json!({"schema": AVRO_SCHEMA})),
        ("/schemas/ids/2", json!({"schema": envelope, "references": [{"subject": "a/note", "version": 3}]})),
        ("/subjects/a%2Fnote/versions/3", json!({"schema": AVRO_SCHEMA})),
        ("/schemas/ids/3", json!({"schema": "syntax = 'proto3';", "schemaType": "PROTOBUF"})),
    ]);
    let intake =
        intake(&format!("registry_url = '{}/'\nregistry_username = 'user'\nregistry_password = 'word'", registry.url));
    let record = |id| framed(id, AVRO_SCHEMA, avro_note("Calm"));
    let read = |value: &[u8]| described(intake.read_record(None, Some(value)));
    assert_eq!([read(&record(1)), read(&record(1))], [["p1 7: Calm"]; 2]);
    assert_eq!(described(intake.read_record(Some(&record(1)), None)), ["p1 7 retracted"]);
    assert_eq!(read(&record(1)[..12]), ["invalid_format"]);
    assert!(matches!(&registry.requests()[..], [request] if request.contains("Basic dXNlcjp3b3Jk")));
    assert_eq!(
        [read(&record(2)), read(&record(3)), read(&record(4))],
        [["p1 7: Calm"], ["unsupported_format"], ["unknown_schema"]]
    );
    assert_eq!(super::read(record(1)), ["unknown_schema"]);
}

#[test]
fn a_failing_registry_is_waited_for() {
    let registry = Registry::start(&[("/schemas/ids/1", json!({"schema": AVRO_SCHEMA}))]);
    let intake = intake(&format!("registry_url = '{}'", registry.url));
    registry.fail_with(Some(500));
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| intake.read_record(None, Some(&framed(1, AVRO_SCHEMA, avro_note("Calm")))));
        for status in [401, 404, 503] {
            registry.fail_with(Some(status));
            let before = registry.requests().len();
            eventually("another request", || registry.requests().len() > before);
        }
        assert!(!reader.is_finished());
        registry.fail_with(None);
        assert_eq!(described(reader.join().unwrap()), ["p1 7: Calm"]);
    });
}
