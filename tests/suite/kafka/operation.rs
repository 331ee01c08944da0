//! Topics, probes, metrics and `send`.

use serde_json::json;

use crate::support::broker::{BROKER, Broker};
use crate::support::service::Site;
use crate::support::{folder_with, run, sample_notes};

#[test]
fn topics_that_cannot_be_created_are_named() {
    let site = Site::new(&BROKER, "denied").with("TOPICS__REPLICATION", "3");
    let ran = run(&mut site.command("run"), "");
    for kind in ["symptoms", "sentiments", "summaries", "dead_letters"] {
        ran.assert_fails(3, &site.topic(kind));
    }
}

#[test]
fn metrics_agree_with_the_topics() {
    let site = Site::new(&BROKER, "metrics");
    site.send(&sample_notes(400));
    let mut service = site.start();
    service.until("lag", |service| service.metric("lag_records") > 0.0);
    service.until_notes(400);
    service.until("no lag", |service| service.metric("lag_records") == 0.0);
    for (topic, kind) in [("symptoms", "symptom"), ("sentiments", "sentiment"), ("summaries", "summary")] {
        assert_eq!(service.metric(&format!(r#"events_total{{type="{kind}"}}"#)), site.committed(topic).len() as f64);
    }
    for step in ["parse", "split", "tokenize", "infer", "decode", "serialize", "commit"] {
        assert!(service.metric(&format!(r#"step_seconds_sum{{step="{step}"}}"#)) > 0.0, "{step}");
    }
    assert_eq!(service.metric("end_to_end_seconds_count"), 400.0);
    assert_eq!(service.metric("batch_rows_sum"), service.metric("batch_rows_count"));
    assert_eq!(service.metric(r#"device_info{device="cpu",reason="no_gpu_runtime"}"#), 1.0);
    assert_eq!(service.metric(r#"model_info{model="minilm"#), 1.0);
    assert_eq!([service.get("/healthz").0, service.get("/readyz").0], [200, 200]);

    let documented = std::fs::read_to_string(crate::support::project("docs/monitoring.md")).unwrap();
    for line in service.get("/metrics").1.lines().filter_map(|line| line.strip_prefix("# TYPE ")) {
        assert!(documented.contains(&format!("`{}`", line.split(' ').next().unwrap())), "{line} is not in the docs");
    }
}

#[test]
fn a_long_note_keeps_the_service_healthy_and_holds_up_neither_others_nor_a_stop() {
    let site = Site::new(&BROKER, "long").with("HTTP__STALL_SECONDS", "4").with("KAFKA__DRAIN_SECONDS", "1");
    let site = site.with("LIBRDKAFKA__SESSION_TIMEOUT_MS", "4000").with("LIBRDKAFKA__MAX_POLL_INTERVAL_MS", "5000");
    let note = |patient, text: &str| json!({"note_id": "n", "patient_id": patient, "text": text}).to_string();
    site.send(&note("a", &"Walked in the hall and ate lunch. ".repeat(200_000)));
    let mut service = site.start();
    service.until("the note to start", |service| service.metric("batch_rows_count") > 100.0);
    // This patient has another partition.
    site.send(&note("c", "Reports insomnia."));
    service.until_notes(1);
    let started = std::time::Instant::now();
    service.until("the limits to pass", |service| {
        assert_eq!([service.get("/healthz").0, service.get("/readyz").0], [200, 200]);
        started.elapsed().as_secs() > 6
    });
    assert_eq!(service.metric("notes_total"), 1.0);
    assert!(!service.log().contains("revoked"));
    service.terminate();
    assert!(service.log().contains("out of time to drain"));
}

#[test]
fn a_frozen_broker_fails_the_health_check_and_costs_no_note() {
    let (broker, notes) = (Broker::start(), sample_notes(400));
    let site = Site::new(&broker, "frozen").with("HTTP__STALL_SECONDS", "2");
    let site = site.with("LIBRDKAFKA__SESSION_TIMEOUT_MS", "4000").with("LIBRDKAFKA__TRANSACTION_TIMEOUT_MS", "4000");
    site.send(&notes);
    let mut service = site.start();
    service.until_notes(10);
    broker.signal("STOP");
    service.until("/healthz to fail", |service| service.get("/healthz").0 == 503);
    service.until("/readyz to fail", |service| service.get("/readyz").0 == 503);
    broker.signal("CONT");
    site.await_summaries(400);
    service.until("both to pass", |service| [service.get("/healthz").0, service.get("/readyz").0] == [200, 200]);
    service.terminate();
    site.assert_equals_annotate(&notes);
}

#[test]
fn send_keys_by_patient_as_java_does_and_rejects_what_the_service_would() {
    let site = Site::new(&BROKER, "send").with("TOPICS__PARTITIONS", "7");
    let line = r#"{"note_id": "n", "patient_id": "foobar", "text": "Calm.", "ward": 7}"#;
    let lines = format!("{line}\r\n{{\"note_id\": \"m\", \"text\": \"\"}}\n");
    let folder = folder_with(&[("a.jsonl", lines.as_bytes()), ("b.txt", b"Calm.")]);
    let sent = run(site.command("send").args(["a.jsonl", "b.txt"]).current_dir(folder.path()), "");
    sent.assert_fails(1, "a.jsonl:2: `patient_id` is missing");
    sent.assert_fails(1, "b.txt: it names no patient");
    assert_eq!(
        run(site.command("send").args(["b.txt", "--patient", "foobar"]).current_dir(folder.path()), "").status,
        0
    );

    let records = site.committed("notes");
    assert_eq!(records[0].value.as_deref(), Some(line.as_bytes()));
    assert_eq!(records[1].json(), json!({"note_id": "b.txt", "patient_id": "foobar", "text": "Calm."}));
    // Java's murmur2 of "foobar" is -790332482.
    assert_eq!(records.iter().map(|record| record.partition).collect::<Vec<_>>(), [(-790_332_482 & i32::MAX) % 7; 2]);
}
