use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::BaseRecord;
use serde_json::json;

use crate::support::broker::BROKER;
use crate::support::service::Site;

#[test]
fn unreadable_records_are_kept_unchanged_and_nothing_leaks() {
    let site = Site::new(&BROKER, "letters").with("LOG", "trace").with("LIBRDKAFKA__DEBUG", "all");
    let topic = site.topic("notes");
    BROKER.create_topic(&topic, &[]);
    let bad: [(Option<&[u8]>, &str); 8] = [
        (Some(b"CANARY is plain text"), "missing_patient"),
        (Some(b"MSH|^~\\&|CANARY||||CANARY||ADT^A01\rPID|1||CANARY"), "invalid_field"),
        (Some(br#"{"note_id": "CANARY", "text": "CANARY"#), "invalid_json"),
        (Some(b"CANARY\0\0\x01"), "invalid_encoding"),
        (Some(br#"{"note_id": "CANARY", "patient_id": "CANARY"}"#), "missing_field"),
        (Some(br#"{"note_id": "CANARY", "patient_id": " ", "text": "CANARY"}"#), "missing_patient"),
        (Some(br#"{"note_id": "n", "patient_id": "CANARY", "text": "", "time": "CANARY"}"#), "invalid_field"),
        (None, "empty"),
    ];
    let good = br#"{"note_id": "CANARY", "patient_id": "CANARY", "text": "CANARY has insomnia."}"#;
    let values = bad.iter().map(|(value, _)| *value).chain([Some(&good[..])]);
    BROKER.produce(values.map(|payload| {
        let headers = OwnedHeaders::new().insert(Header { key: "source", value: Some("CANARY") });
        BaseRecord {
            payload,
            ..BaseRecord::to(&topic).key(&b"CANARY"[..]).timestamp(1_700_000_000_000).headers(headers)
        }
    }));
    let mut service = site.start();
    service.until_notes(1);
    assert_eq!(service.metric(r#"dead_letters_total{reason="invalid_field""#), 2.0);
    assert_eq!(service.metric("dead_letters_total"), 8.0);
    let metrics = service.get("/metrics").1;
    service.terminate();

    let letters = site.committed("dead_letters");
    assert_eq!(letters.len(), bad.len());
    for (offset, (letter, (value, reason))) in letters.iter().zip(bad).enumerate() {
        assert_eq!((letter.key.as_deref(), letter.value.as_deref()), (Some(&b"CANARY"[..]), value));
        assert_eq!((letter.headers["notepulse.reason"].as_str(), letter.origin()), (reason, (0, offset as i64)));
        assert_eq!(letter.headers["source"], "CANARY");
        assert!(!letter.headers["notepulse.detail"].contains("CANARY"));
    }
    let summary = site.committed("summaries")[0].json();
    assert_eq!([&summary["time"], &summary["received"]], ["2023-11-14T22:13:20Z"; 2]);
    assert!(service.log().contains("dead letter"));
    assert!(!(service.log() + &metrics).to_lowercase().contains("canary"));
}

#[test]
fn what_is_too_large_for_its_topic_does_not_stop_the_stream() {
    let site = Site::new(&BROKER, "oversize");
    let topic = site.topic("notes");
    BROKER.create_topic(&topic, &[]);
    BROKER.create_topic(&site.topic("dead_letters"), &[("max.message.bytes", "20000")]);
    BROKER.create_topic(&site.topic("summaries"), &[("max.message.bytes", "5000")]);
    let note = |text: &str| json!({"note_id": "n", "patient_id": "p", "text": text}).to_string().into_bytes();
    let values = [vec![b'x'; 30_000], note(&"Reports insomnia. ".repeat(60)), note("Fine.")];
    BROKER.produce(values.iter().map(|value| BaseRecord::to(&topic).payload(value.as_slice())));
    site.start().until_notes(1);

    let letters = site.committed("dead_letters");
    assert_eq!((letters[0].origin(), letters[0].value.as_deref()), ((0, 0), Some(&[][..])));
    assert!(letters[0].headers.contains_key("notepulse.omitted"));
    assert_eq!(letters[1].headers["notepulse.reason"], "output_too_large");
    assert_eq!(letters[1].value.as_ref(), Some(&values[1]));
    assert!(site.committed("symptoms").iter().all(|event| event.origin() == (0, 2)));
}
