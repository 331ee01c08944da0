use rdkafka::producer::BaseRecord;
use serde_json::json;

use crate::formats::wrappers::{self, AVRO_SCHEMA, avro_note, mdm, obx};
use crate::support::broker::BROKER;
use crate::support::registry::{Registry, framed};
use crate::support::service::Site;
use crate::support::{folder_with, notepulse, run};

#[test]
fn every_format_gives_the_events_of_annotate_whether_produced_or_sent() {
    let site = Site::new(&BROKER, "formats");
    let topic = site.topic("notes");
    BROKER.create_topic(&topic, &[]);
    let mut records = wrappers::all("Café owner who reports insomnia.\nDenies SI.");
    records.sort();
    BROKER.produce(records.iter().map(|(_, value)| BaseRecord::to(&topic).payload(&value[..]).timestamp(1)));
    let folder = folder_with(&records.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>());
    assert_eq!(run(site.command("send").arg(folder.path()), "").status, 0);
    site.start().until_notes(2 * records.len());

    let annotated = run(notepulse(&["annotate"]).arg(folder.path()), "").json();
    let expected =
        annotated.iter().filter(|event| event["type"] == "symptom").map(|event| event["event_id"].to_string());
    let mut expected: Vec<_> = expected.flat_map(|id| [id.clone(), id]).collect();
    let mut found: Vec<_> =
        site.committed("symptoms").iter().map(|record| record.json()["event_id"].to_string()).collect();
    expected.sort();
    found.sort();
    assert_eq!((found.len(), found), (4 * records.len(), expected));
}

#[test]
fn a_record_can_give_events_skips_and_a_dead_letter_and_a_tombstone_retracts() {
    let site = Site::new(&BROKER, "partly");
    let topic = site.topic("notes");
    BROKER.create_topic(&topic, &[]);
    let batch =
        [mdm("T02", "d1", &obx("TX", "Calm")), mdm("T01", "d2", ""), mdm("T02", "d3", &obx("ED", "^^PDF^Base64^"))];
    let (whole, key) = (batch.concat(), json!({"patient_id": "p1", "note_id": "d1"}).to_string());
    let values = [&whole, &batch[1]].map(|value| BaseRecord::to(&topic).payload(value.as_bytes()));
    BROKER.produce(values.into_iter().chain([BaseRecord::to(&topic).key(key.as_bytes())]));
    let mut service = site.start();
    service.until_notes(2);

    assert_eq!([service.metric(r#"skipped_total{reason="no_body""#), service.metric("notes_total")], [2.0, 2.0]);
    let summaries = site.committed("summaries");
    assert_eq!(
        summaries.iter().map(|record| record.json()["state"].clone()).collect::<Vec<_>>(),
        ["active", "retracted"]
    );
    let [letter] = &site.committed("dead_letters")[..] else { panic!("not one letter") };
    assert_eq!(letter.value.as_deref(), Some(whole.as_bytes()));
    assert_eq!(letter.headers["notepulse.detail"], "line 8: it holds a PDF, whose text can't be read");
}

#[test]
fn while_the_registry_is_down_notes_wait_and_the_service_can_stop() {
    let registry = Registry::start(&[("/schemas/ids/1", json!({"schema": AVRO_SCHEMA}))]);
    registry.fail_with(Some(503));
    let site =
        Site::new(&BROKER, "registry").with("INTAKE__REGISTRY_URL", &registry.url).with("KAFKA__DRAIN_SECONDS", "0");
    let topic = site.topic("notes");
    BROKER.create_topic(&topic, &[]);
    BROKER.produce([BaseRecord::to(&topic).payload(&framed(1, AVRO_SCHEMA, avro_note("Calm"))[..])]);
    let mut stopped = site.start();
    stopped.until("retries", |service| service.metric("registry_failures_total") >= 2.0);
    stopped.terminate();

    let mut service = site.start();
    service.until("retries", |service| service.metric("registry_failures_total") >= 2.0);
    registry.fail_with(None);
    service.until_notes(1);
    assert_eq!((site.committed("summaries").len(), site.committed("dead_letters").len()), (1, 0));
}

#[test]
fn a_note_that_outlasts_the_poll_interval_does_not_cost_the_consumer_its_group() {
    let site = Site::new(&BROKER, "long").with("LIBRDKAFKA__MAX_POLL_INTERVAL_MS", "6000");
    let site = site.with("LIBRDKAFKA__SESSION_TIMEOUT_MS", "6000");
    let text = "Reports poor sleep and low mood since her mother died last spring.~".repeat(8000);
    site.send(&mdm("T02", "d1", &obx("TX", &text)));
    let mut service = site.start();
    service.until_notes(1);
    assert_eq!(service.metric(r#"commits_total{outcome="failed""#), 0.0);
    assert!(service.log().matches("assigned").count() == 1 && !service.log().contains("revoked"), "{}", service.log());
    assert_eq!(site.committed("summaries").len(), 1);
}
