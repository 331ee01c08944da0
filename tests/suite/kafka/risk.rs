//! Both stages on the real broker.

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::{Value, json};

use crate::risk::{CALM, CRISIS, DENIAL, SUICIDAL, day, note, retraction, stay, update, with};
use crate::support::broker::{BROKER, Stored};
use crate::support::service::Site;
use crate::support::{eventually, notepulse, project, run};

type ByPatient = BTreeMap<String, Vec<Value>>;

fn site(name: &str) -> Site<'_> {
    Site::new(&BROKER, name).with("KAFKA__STAGES", "all")
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn by_patient(events: impl IntoIterator<Item = Value>) -> ByPatient {
    let mut streams = ByPatient::new();
    events
        .into_iter()
        .for_each(|event| streams.entry(format!("{} {}", event["type"], event["patient_id"])).or_default().push(event));
    streams
}

fn risks_and_alerts(site: &Site) -> ByPatient {
    let records = site.committed("risks").into_iter().chain(site.committed("alerts"));
    by_patient(records.map(|record| {
        assert_eq!(record.key.as_deref(), record.json()["patient_id"].as_str().map(str::as_bytes));
        record.json()
    }))
}

#[track_caller]
fn assert_same(found: &ByPatient, expected: &ByPatient) {
    assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    expected.iter().for_each(|(stream, events)| assert_eq!(&found[stream], events, "{stream}"));
}

/// The state topic as compaction would leave it.
fn state(site: &Site) -> BTreeMap<String, Value> {
    let latest: BTreeMap<_, _> = site.committed("state").into_iter().map(|it| (it.key.clone().unwrap(), it)).collect();
    let standing = latest.into_iter().filter(|(_, record)| record.value.is_some());
    standing.map(|(key, record)| (String::from_utf8(key).unwrap(), record.json())).collect()
}

/// A seeded feed of `count` records for 24 patients, with amendments, retractions, stays and deaths.
fn feed(count: usize) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(7);
    let record = |index: usize| {
        let (on, id) = (index as f64 / 10.0 - random.f64(), random.usize(..12).to_string());
        let text = [SUICIDAL, DENIAL, CALM, CRISIS, "Endorses homicidal ideation."][random.usize(..5)];
        let record = match random.u8(..40) {
            0..3 => retraction(&id),
            3..6 => stay(&id, on, random.bool().then_some(on + 2.0)),
            6 => update("death", json!({"time": day(on), "retracted": random.bool()})),
            _ => note(&id, on, text),
        };
        with(record, json!({"patient_id": format!("p{}", random.u8(..24)), "updated": day(index as f64 / 10.0)}))
    };
    (0..count).map(record).collect()
}

#[test]
fn kafka_gives_the_risks_and_alerts_of_annotate_and_risk() {
    let ward = std::fs::read_to_string(project("src/cli/demo/ward.jsonl")).unwrap();
    let notes = ward + &lines(&feed(200)) + &lines(&[update("erasure", json!({"patient_id": "p1"}))]);
    let expected = by_patient(run(&mut notepulse(&["risk"]), run(&mut notepulse(&["annotate"]), &notes).stdout).json());
    let alerts: usize = expected.iter().filter(|(stream, _)| stream.contains("alert")).map(|(_, it)| it.len()).sum();
    assert!(alerts > 50);
    for delivery in ["exactly_once", "at_least_once"] {
        let site = site(delivery).with("KAFKA__DELIVERY", delivery);
        site.send(&notes);
        let mut service = site.start();
        service.until("both stages", |it| it.metric(r#"notes_total{stage="risk"}"#) as usize == notes.lines().count());
        assert_eq!(service.metric("alerts_total") as usize, alerts);
        service.terminate();
        eventually("the commit markers", || {
            risks_and_alerts(&site).values().flatten().count() >= expected.values().flatten().count()
        });
        assert_same(&risks_and_alerts(&site), &expected);
    }
}

#[test]
fn two_replicas_that_are_killed_during_a_feed_end_like_an_undisturbed_one() {
    let mut records = feed(900);
    let of =
        |patient: &str, kind, into: &str| update(kind, json!({"patient_id": patient, "into": into, "time": day(40.0)}));
    records.splice(400..400, [of("p2", "merge", "p3"), of("p4", "merge", "new"), of("p5", "erasure", "")]);
    // The same timestamps in both runs, since the state keeps them.
    let first_timestamp = chrono::Utc::now().timestamp_millis();
    let produce = |site: &Site, range: std::ops::Range<usize>| {
        let (topic, values) = (site.topic("notes"), records.iter().map(Value::to_string).collect::<Vec<_>>());
        BROKER.produce(range.map(|index| {
            let key = records[index]["patient_id"].as_str().unwrap().as_bytes();
            BaseRecord::to(&topic).key(key).payload(values[index].as_bytes()).timestamp(first_timestamp + index as i64)
        }));
    };
    let finish = |site: &Site| {
        let is_own = |record: &Stored| record.json()["type"] != "handover";
        eventually("the summaries", || site.committed("summaries").into_iter().filter(is_own).count() == records.len());
        site.await_risk_stage();
    };

    let calm = site("calm");
    let mut service = calm.start();
    service.until("the topics", |service| service.get("/readyz").0 == 200);
    produce(&calm, 0..records.len());
    finish(&calm);
    service.terminate();

    let replica = |name: &str| {
        site("killed")
            .with("KAFKA__INSTANCE", name)
            .with("KAFKA__COMMIT_INTERVAL_MS", "0")
            .with("EXTRACT__THREADS", "1")
    };
    let sites = [replica("one"), replica("two")];
    let mut services = Vec::from(sites.each_ref().map(Site::start));
    for service in &mut services {
        service
            .until("its share", |service| service.get("/metrics").1.matches(r#"lag_records{partition="#).count() == 4);
    }
    let (mut random, step) = (fastrand::Rng::with_seed(1), records.len().div_ceil(7));
    for (round, start) in (0..records.len()).step_by(step).enumerate() {
        let (victim, scored) = (round % 2, r#"notes_total{stage="risk"}"#);
        let before = services[victim].metric(scored);
        produce(&sites[0], start..records.len().min(start + step));
        services[victim].until("some risks", |service| service.metric(scored) > before);
        std::thread::sleep(Duration::from_millis(random.u64(..40)));
        drop(services.remove(victim));
        services.insert(victim, sites[victim].start());
    }
    let killed = &sites[0];
    finish(killed);
    assert!(services.iter().all(|service| service.metric(r#"state_entries{kind="notes"}"#) > 0.0));

    // When a handover meets the survivor's own notes is a matter of timing, and so is what was said of them.
    let survivor = state(killed).into_iter().find(|(_, it)| it["record"]["links"]["absorbed"][0]["patient_id"] == "p2");
    let said_of_survivor = ["standing", "alerts/"].map(|place| survivor.as_ref().unwrap().0.replace("links", place));
    let [expected, found] = [&calm, killed].map(|site| {
        let mut state = state(site);
        state.retain(|key, _| !said_of_survivor.iter().any(|start| key.starts_with(start)));
        state
    });
    assert!(expected.len() > 300 && found.keys().eq(expected.keys()));
    expected.iter().for_each(|(key, record)| assert_eq!(&found[key], record));

    let summaries: Vec<Value> = killed.committed("summaries").iter().map(Stored::json).collect();
    assert_same(&risks_and_alerts(killed), &by_patient(run(&mut notepulse(&["risk"]), lines(&summaries)).json()));
    assert!(killed.committed("dead_letters").is_empty());
}

#[test]
fn state_behind_a_dead_writers_open_transaction_is_waited_for() {
    let site = site("hidden").with("TOPICS__PARTITIONS", "1").with("KAFKA__INSTANCE", "one");
    let (mut first, topic, patience) = (site.start(), site.topic("state"), Duration::from_secs(60));
    first.until("the topics", |service| service.get("/readyz").0 == 200);
    let dead: BaseProducer =
        BROKER.client().set("transactional.id", "dead").set("transaction.timeout.ms", "240000").create().unwrap();
    dead.init_transactions(patience).and_then(|()| dead.begin_transaction()).unwrap();
    dead.send(BaseRecord::to(&topic).key("never").payload("committed")).unwrap();
    dead.flush(patience).unwrap();
    site.send(&lines(&[note("a", 1.0, SUICIDAL)]));
    first.until("the alert", |service| service.metric("alerts_total") == 1.0);
    drop(first);
    assert!(site.committed("state").is_empty(), "the open transaction hides what was committed after it");

    let mut second = site.start();
    site.send(&lines(&[note("copy", 2.0, SUICIDAL)]));
    second.until("the summary to wait", |service| service.metric(r#"buffered_bytes{stage="risk"}"#) > 0.0);
    assert_eq!(
        (second.metric("restoring_partitions"), second.get("/readyz").0, second.get("/healthz").0),
        (1.0, 503, 200)
    );
    dead.abort_transaction(patience).unwrap();
    second.until("the summary", |service| service.metric(r#"notes_total{stage="risk"}"#) == 1.0);
    assert_eq!((second.metric("alerts_total"), second.metric(r#"state_entries{kind="notes"}"#)), (0.0, 2.0));
}

#[test]
fn a_backfills_own_group_doubles_no_alert_and_a_bad_summary_is_a_dead_letter() {
    let (live, backfill) =
        (site("shared"), site("shared").with("KAFKA__GROUP", "backfill").with("TOPICS__NOTES", "shared.old"));
    live.send(&lines(&[note("live", 1.0, SUICIDAL)]));
    backfill.send(&lines(&[note("old", -50.0, SUICIDAL)]));
    let _services = [live.start(), backfill.start()];
    live.await_summaries(2);
    let topic = live.topic("summaries");
    BROKER.produce([BaseRecord::to(&topic).payload(br#"{"type": "summary", "schema": 1}"#.as_slice())]);
    live.await_risk_stage();
    eventually("the commit markers", || {
        live.committed("dead_letters").len() == 1 && live.committed("alerts").len() >= 2
    });
    assert_eq!(live.committed("alerts").len(), 2);
}

#[test]
fn topics_that_would_lose_state_stop_the_stage_with_the_way_out() {
    let fails = |site: Site, message: &str| {
        run(&mut site.with("KAFKA__STAGES", "risk").command("run"), "").assert_fails(2, message)
    };
    BROKER.create_topic("fewer.state", &[("cleanup.policy", "compact")]);
    fails(site("fewer"), "fewer.summaries has 4 partitions and fewer.state has 1");
    BROKER.create_topic("expiring.state", &[]);
    fails(site("expiring"), "set its `cleanup.policy` to compact");
    fails(site("same").with("TOPICS__STATE", "same.risks"), "both state and other records");

    let grown =
        || site("grown").with("TOPICS__PARTITIONS", "1").with("LIBRDKAFKA__TOPIC_METADATA_REFRESH_INTERVAL_MS", "200");
    let mut service = grown().start();
    grown().send(&lines(&[note("a", 1.0, SUICIDAL)]));
    service.until("the alert", |service| service.metric("alerts_total") == 1.0);
    BROKER.add_partitions("grown.summaries", 2);
    assert_eq!(service.exit_status(), 2);
    assert!(service.log().contains("Rebuilding the state"));
    BROKER.add_partitions("grown.state", 2);
    fails(grown(), "another number of partitions");
}

#[test]
fn an_output_that_its_topic_refuses_stops_the_stage_and_loses_no_alert() {
    BROKER.create_topic("small.risks", &[("max.message.bytes", "1000")]);
    site("small").send(&lines(&[note("a", 1.0, CRISIS)]));
    run(&mut site("small").command("run"), "").assert_fails(2, "`max.message.bytes` of small.risks");
    let mut service = site("small").with("TOPICS__RISKS", "small.larger").start();
    service.until("the alerts", |service| service.metric("alerts_total") == 2.0);
}
