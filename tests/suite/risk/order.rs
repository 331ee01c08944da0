//! Seeded properties of the state.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const TEXTS: [&str; 5] = [SUICIDAL, DENIAL, CALM, CRISIS, "Possible homicidal ideation. Denies hallucinations."];

/// Notes with their versions, encounters, a death and a merge of two ids, each with its own arrival.
fn history(last_day: f64) -> impl Strategy<Value = Vec<Event>> {
    let record = (0..20usize, 0..4usize, 0..TEXTS.len(), 0..3u8).prop_map(move |(kind, id, text, version)| {
        let (on, patient) = ([1.0, 2.0, 2.5, last_day][id], ["p", "old"][id % 2]);
        let updated = day(on + 0.1 * f64::from(version) + 0.01 * text as f64);
        let encounter = |fields| update("encounter", with(json!({"encounter_id": id, "updated": updated}), fields));
        let record = match kind {
            0 | 1 => with(retraction(&id.to_string()), json!({"updated": updated})),
            2 => encounter(json!({"admitted": day(on), "location": text.to_string()})),
            3 => encounter(json!({"discharged": day(on + 0.3)})),
            4 => encounter(json!({"discharge_cancelled": true})),
            5 => update("death", json!({"updated": updated, "retracted": version > 0})),
            6 | 7 => return update("merge", json!({"patient_id": "old", "into": "p", "time": day(3.0)})),
            _ => with(note(&id.to_string(), on, TEXTS[text]), json!({"updated": updated})),
        };
        with(record, json!({"patient_id": patient}))
    });
    prop::collection::vec(record, 1..14).prop_map(|records| {
        let arrived =
            records.iter().zip(0..).map(|(record, second)| extracted(record, day(500.0) + TimeDelta::seconds(second)));
        arrived.flatten().collect()
    })
}

fn horizon(events: &[Event]) -> DateTime<Utc> {
    let latest = events.iter().filter_map(|event| event.note_header()?.time).max();
    latest.unwrap_or(day(0.0)) - TimeDelta::days(400)
}

fn after(events: &[Event]) -> Hospital {
    let mut hospital = Hospital::new();
    events.iter().for_each(|event| drop(hospital.apply(event.clone())));
    hospital
}

fn in_two_orders() -> impl Strategy<Value = (Vec<Event>, Vec<Event>)> {
    history(450.0).prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle()))
}

/// Whether each note is a copy, and its hour, in any order.
fn copies_and_denials() -> impl Strategy<Value = Vec<(bool, i32)>> {
    prop::collection::vec(any::<bool>(), 1..12)
        .prop_flat_map(|it| Just(Vec::from_iter(it.into_iter().zip(0..))).prop_shuffle())
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_order_gives_the_same_chart_and_risk((events, shuffled) in in_two_orders()) {
        let (one, other) = (after(&events), after(&shuffled));
        prop_assert_eq!(one.charts(horizon(&events)), other.charts(horizon(&events)));
        prop_assert_eq!(one.risks.get("p"), other.risks.get("p"));
    }

    #[test]
    fn a_replay_within_the_horizon_says_and_changes_nothing(events in history(300.0)) {
        let (once, mut twice) = (after(&events), after(&events));
        for event in &events {
            prop_assert_eq!(twice.apply(event.clone()), NOTHING);
        }
        prop_assert_eq!(once.state, twice.state);
    }

    #[test]
    fn a_restored_or_rewound_tracker_goes_on_like_one_that_never_stopped(events in history(450.0), cut in 0..14usize) {
        let (early, late) = events.split_at(cut.min(events.len()));
        let (whole, mut rewound, mut restored) = (after(&events), after(early), after(early));
        let changes: Vec<_> =
            late.iter().flat_map(|event| rewound.tracker.apply(event, day(0.0)).unwrap().changes).collect();
        changes.into_iter().rev().for_each(|change| rewound.tracker.undo(change));
        restored.tracker = Tracker::new(POLICY.clone());
        for (key, value) in &restored.state {
            restored.tracker.restore(key.as_bytes(), Some(value.to_string().as_bytes())).unwrap();
        }
        for mut hospital in [rewound, restored] {
            late.iter().for_each(|event| drop(hospital.apply(event.clone())));
            prop_assert_eq!((&hospital.state, &hospital.alerts, &hospital.risks),
                (&whole.state, &whole.alerts, &whole.risks));
        }
    }

    #[test]
    fn each_run_of_copies_between_denials_alerts_once(notes in copies_and_denials()) {
        let mut hospital = Hospital::new();
        for &(is_copy, hour) in &notes {
            let text = if is_copy { SUICIDAL } else { DENIAL };
            hospital.take_at(note(&hour.to_string(), f64::from(hour) / 24.0, text), day(1.0));
        }
        let run_of = |hour: i32| notes.iter().filter(|&&(is_copy, at)| !is_copy && at < hour).count();
        let runs: BTreeSet<usize> =
            notes.iter().filter(|(is_copy, _)| *is_copy).map(|&(_, hour)| run_of(hour)).collect();
        let safety = hospital.alerts.iter().filter(|alert| alert.rule == "suicide_present");
        let mut alerted: Vec<usize> =
            safety.map(|alert| run_of(alert.note_id.as_ref().unwrap().parse().unwrap())).collect();
        alerted.sort_unstable();
        prop_assert_eq!(alerted, Vec::from_iter(runs));
    }

    #[test]
    fn an_active_safety_finding_of_a_living_patient_has_an_alert_that_stands(events in history(450.0).prop_shuffle()) {
        let hospital = after(&events);
        let mut open = HashMap::new();
        for alert in &hospital.alerts {
            let before =
                if alert.reason.is_none() { open.insert(&alert.alert_id, alert) } else { open.remove(&alert.alert_id) };
            prop_assert_eq!(before.is_some(), alert.reason.is_some(), "raised once, and withdrawn only then");
        }
        let living = hospital.risks.get("p").filter(|risk| name(risk.care) != "died");
        for concept in living.and_then(|risk| risk.active_symptoms.get("safety")).into_iter().flatten() {
            prop_assert!(open.values().any(|it| it.score.is_none()
                && it.evidence.iter().any(|it| it.concept.as_ref() == Some(concept))));
        }
    }
}
