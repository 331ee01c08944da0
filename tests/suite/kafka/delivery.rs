//! Nothing is lost, doubled or reordered.

use crate::support::broker::BROKER;
use crate::support::sample_notes;
use crate::support::service::Site;

/// `TEST_NOTES` may name a file of JSON notes, each with a patient and a time, to use instead.
#[test]
fn each_note_gives_its_events_once_across_kill_9() {
    let notes =
        std::env::var("TEST_NOTES").map_or_else(|_| sample_notes(500), |file| std::fs::read_to_string(file).unwrap());
    let count = notes.lines().count();
    let site = Site::new(&BROKER, "kill").with("KAFKA__INSTANCE", "one").with("KAFKA__COMMIT_INTERVAL_MS", "0");
    site.send(&notes);
    for _ in 0..3 {
        site.start().until_notes(count / 10);
    }
    assert!(site.committed("summaries").len() < count, "the kills came too late to prove anything");
    let mut service = site.start();
    site.await_summaries(count);
    service.terminate();
    assert_eq!(site.committed("summaries").len(), count);
    site.assert_equals_annotate(&notes);
}

#[test]
fn an_unnamed_replica_takes_over_from_a_killed_one() {
    let (notes, site) = (sample_notes(200), Site::new(&BROKER, "takeover"));
    let site = site.with("LIBRDKAFKA__SESSION_TIMEOUT_MS", "3000").with("KAFKA__COMMIT_INTERVAL_MS", "0");
    site.send(&notes);
    site.start().until_notes(20);
    let mut service = site.start();
    site.await_summaries(200);
    service.terminate();
    site.assert_equals_annotate(&notes);
}

#[test]
fn sigterm_commits_what_was_written_so_that_even_at_least_once_repeats_nothing() {
    let (notes, site) = (sample_notes(600), Site::new(&BROKER, "drain").with("KAFKA__DELIVERY", "at_least_once"));
    site.send(&notes);
    let mut first = site.start();
    first.until_notes(10);
    let before = first.metric("notes_total") as usize;
    first.terminate();
    assert!((before + 1..600).contains(&site.committed("summaries").len()), "only the notes in progress are finished");
    let mut second = site.start();
    site.await_summaries(600);
    second.terminate();
    site.assert_equals_annotate(&notes);
}

#[test]
fn replicas_join_freeze_and_leave_while_partitions_are_paused() {
    let notes = sample_notes(1200);
    let site = Site::new(&BROKER, "replicas").with("EXTRACT__THREADS", "1").with("KAFKA__BUFFER_BYTES", "40000");
    let site = site.with("LIBRDKAFKA__SESSION_TIMEOUT_MS", "4000").with("LIBRDKAFKA__TRANSACTION_TIMEOUT_MS", "4000");
    let (early, late) = notes.split_at(notes.match_indices('\n').nth(599).unwrap().0 + 1);
    site.send(early);
    let mut first = site.start();
    first.until("a pause", |service| service.metric("paused_partitions") > 0.0);
    assert!(first.metric("buffered_bytes") < 50_000.0);
    let mut second = site.start();
    second.until("partitions", |service| service.get("/metrics").1.contains("notepulse_lag_records{"));

    site.send(late);
    second.until_notes(5);
    second.signal("STOP");
    first.until("the frozen replica's partitions", |service| {
        service.get("/metrics").1.matches("notepulse_lag_records{").count() == 4
    });
    second.signal("CONT");
    second.until("the frozen replica to notice", |service| service.log().contains("revoked"));
    first.terminate();
    site.await_summaries(1200);
    second.terminate();
    site.assert_equals_annotate(&notes);
}
