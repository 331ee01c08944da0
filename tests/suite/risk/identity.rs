//! Merges and erasures.

use serde_json::json;

use super::*;

fn of(patient: &str, record: Value) -> Value {
    with(record, json!({"patient_id": patient}))
}

fn merge(from: &str, into: &str, on: f64) -> Value {
    of(from, update("merge", json!({"into": into, "time": day(on)})))
}

#[test]
fn a_merge_gives_the_risk_of_one_chart_and_repeats_no_safety_alert() {
    let records = [stay("e1", 0.0, Some(2.0)), note("a", 1.0, CRISIS), stay("e2", 9.0, None), note("b", 10.0, CALM)];
    let (mut one, mut merged) = (Hospital::new(), Hospital::new());
    for (index, record) in records.into_iter().enumerate() {
        one.take(record.clone());
        merged.take(of(if index < 2 { "old" } else { "p" }, record));
    }
    let outcomes = merged.take(merge("old", "p", 11.0));
    assert_eq!(outcomes[..2], ["high_tier a superseded", "risk"]);
    assert!(!outcomes.concat().contains("suicide"));
    assert_eq!(merged.risk(), one.risk());
    assert_eq!(merged.take(merge("old", "p", 11.0)), NOTHING);

    assert_eq!(merged.safety(of("old", note("late", 12.0, "She wants to die."))), ["suicide_present late raised"]);
    assert_eq!(merged.safety(of("old", retraction("late"))), ["suicide_present late retracted"]);
    assert_eq!(merged.safety(retraction("a")), ["suicide_present a retracted"], "under the surviving id too");
    assert_eq!(merged.alerts.last().unwrap().header.patient_id.as_deref(), Some("p"));
}

#[test]
fn charts_that_use_the_same_ids_lose_nothing() {
    let mut hospital = Hospital::new();
    for record in [
        of("old", stay("1", 0.0, Some(2.0))),
        of("old", note("1", 1.0, SUICIDAL)),
        stay("1", 9.0, None),
        note("1", 10.0, CALM),
    ] {
        hospital.take(record);
    }
    hospital.take(merge("old", "p", 11.0));
    assert_eq!(hospital.risk().admissions_past_year, Some(2));
    hospital.take(retraction("1"));
    assert!(hospital.factor("suicidality").is_some(), "only the survivor's own note is retracted");
}

#[test]
fn a_note_and_a_stay_go_on_under_the_surviving_id() {
    let mut hospital = Hospital::new();
    for record in [of("old", stay("e", 0.0, None)), of("old", note("a", 1.0, SUICIDAL)), merge("old", "p", 2.0)] {
        hospital.take(record);
    }
    let mut amend = |on, text: &str| hospital.safety(with(note("a", 1.0, text), json!({"updated": day(on)})));
    assert_eq!(amend(2.5, &format!("{SUICIDAL} Slept badly.")), NOTHING);
    assert_eq!(amend(3.0, CALM), ["suicide_present a amended"]);
    hospital.take(update("encounter", json!({"encounter_id": "e", "discharged": day(4.0)})));
    assert_eq!((hospital.risk().admissions_past_year, hospital.risk().score), (Some(1), 3.0));
}

#[test]
fn merges_in_a_chain_or_a_circle_end_with_one_survivor_in_any_order() {
    let merges = [merge("a", "b", 5.0), merge("b", "c", 6.0), merge("c", "a", 7.0)];
    for (count, survivor) in [(2, "c"), (3, "a")] {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let mut hospital = Hospital::new();
            let admit = |hospital: &mut Hospital, first: f64| {
                for (id, on) in [("a", first), ("b", first + 2.0), ("c", first + 4.0)] {
                    hospital.take(of(id, stay(&on.to_string(), on, Some(on + 1.0))));
                }
            };
            admit(&mut hospital, -10.0);
            for index in [order, order].concat().into_iter().filter(|&index| index < count) {
                hospital.take(merges[index].clone());
            }
            admit(&mut hospital, 10.0);
            assert_eq!(hospital.risks[survivor].admissions_past_year, Some(6), "{count} {order:?}");
        }
    }
}

#[test]
fn a_long_chart_is_handed_over_in_parts_that_kafka_takes() {
    let mut hospital = Hospital::new();
    let Event::Summary(template) = extracted(&of("old", note("n", 1.0, CRISIS)), day(1.0)).remove(0) else { panic!() };
    for number in 0..1000 {
        let mut summary = template.clone();
        (summary.header.note_id, summary.header.summary_id) = (number.to_string(), number.to_string());
        hospital.apply(Event::Summary(summary));
    }
    hospital.take_at(retraction("0"), day(1.5));
    let parts = hospital.tracker.apply(&extracted(&merge("old", "p", 2.0), day(2.0))[0], day(2.0)).unwrap().forwards;
    assert!(parts.len() > 3 && parts.iter().all(|part| part.to_json().len() < 250_000));
    let outcomes: Vec<_> = parts.into_iter().flat_map(|part| hospital.apply(part)).collect();
    assert_eq!(outcomes[1..], ["suicide_present 0 retracted", "risk", "high_tier - raised"]);
    assert!(
        outcomes[0].ends_with("raised") && hospital.tracker.notes() == 1001,
        "a copy takes over, and the retraction is kept"
    );
}

#[test]
fn an_erasure_leaves_only_hashes_and_a_replay_brings_nothing_back() {
    let undated = json!({"note_id": "SECRET-2", "patient_id": "p", "text": SUICIDAL});
    let history = [
        of("SECRET-old", note("SECRET-0", 0.5, CRISIS)),
        of("SECRET-old", undated.clone()),
        merge("SECRET-old", "p", 0.7),
        update("encounter", json!({"encounter_id": "SECRET-e", "attending": "SECRET"})),
        with(stay("SECRET-e", 0.0, None), json!({"location": "SECRET"})),
        note("SECRET-1", 1.0, CRISIS),
        undated,
    ];
    let erasure = update("erasure", json!({"time": day(3.0)}));
    for erased_id in ["p", "SECRET-old"] {
        let mut hospital = Hospital::new();
        history.iter().for_each(|record| drop(hospital.take(record.clone())));
        hospital.take_at(note("SECRET-typo", 9000.0, CALM), day(2.0));
        assert_eq!(hospital.take(of(erased_id, erasure.clone())), NOTHING);
        history.iter().for_each(|record| assert_eq!(hospital.take(record.clone()), NOTHING));
        assert_eq!(hospital.take_at(note("SECRET-typo", 9000.0, CALM), day(4.0)), NOTHING);
        assert!(
            hospital.state.keys().all(|key| key.ends_with("/erasure") || key.contains("/erased/")),
            "{:?}",
            hospital.state
        );
        assert!(!format!("{:?}", hospital.state).contains("SECRET"));

        assert_eq!(hospital.safety(note("back", 30.0, SUICIDAL)), ["suicide_present back raised"]);
        assert_eq!(hospital.take(of(erased_id, erasure.clone())), NOTHING);
        assert_eq!(hospital.tracker.notes(), 1, "a replayed erasure leaves later notes alone");
    }
}

#[test]
fn an_erasure_with_no_time_or_a_mistyped_one_reaches_up_to_its_arrival() {
    for time in [None, Some(day(30_000.0))] {
        let mut hospital = Hospital::new();
        hospital.take(note("a", 1.0, CRISIS));
        hospital.take_at(update("erasure", json!({"time": time})), day(2.0));
        assert_eq!(hospital.tracker.notes(), 0);
        assert_eq!(hospital.safety(note("b", 3.0, SUICIDAL)), ["suicide_present b raised"]);
    }
}

#[test]
fn erasures_of_linked_ids_come_to_an_end() {
    let mut hospital = Hospital::new();
    hospital.take_at(merge("old", "p", 50_000.0), day(0.0));
    let erasures = [40_000.0, 41_000.0].map(|on| extracted(&update("erasure", json!({"time": day(on)})), day(1.0)));
    let mut queue = VecDeque::from(erasures.concat());
    for _ in 0..10 {
        let Some(event) = queue.pop_front() else { return };
        queue.extend(hospital.tracker.apply(&event, day(1.0)).unwrap().forwards);
    }
    panic!("they are still passed back and forth");
}
