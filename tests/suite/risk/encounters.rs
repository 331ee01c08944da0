use notepulse::event::Care;
use serde_json::json;

use super::*;

fn news(fields: Value) -> Value {
    update("encounter", with(json!({"encounter_id": "e"}), fields))
}

#[test]
fn without_encounters_prior_admissions_are_unknown_not_zero() {
    let mut hospital = Hospital::new();
    hospital.take(note("n", 1.0, CRISIS));
    let unknown = hospital.risk().clone();
    assert_eq!((unknown.admissions_past_year, unknown.care), (None, Care::Unknown));
    assert_eq!(unknown.unknown, ["prior_admissions", "quick_return", "recent_discharge"]);
    hospital.take(news(json!({"class": "Outpatient", "admitted": day(1.0)})));
    assert_eq!((hospital.risk().admissions_past_year, hospital.risk().care), (Some(0), Care::Outside));
    assert!(hospital.risk().unknown.is_empty() && hospital.risk().score < unknown.score);
}

#[test]
fn admissions_are_counted_for_a_year_with_transfers_joined() {
    let mut hospital = Hospital::new();
    for record in [
        stay("too old", 0.0, Some(5.0)),
        stay("discharge never sent", 100.0, None),
        with(stay("first hospital", 200.0, Some(202.0)), json!({"disposition": "transfer"})),
        stay("second hospital", 202.9, Some(210.0)),
        stay("another ward", 210.1, Some(220.0)),
        with(stay("emergency", 300.0, Some(300.2)), json!({"class": "emergency"})),
        stay("back the next day", 220.9, Some(390.0)),
        note("n", 400.0, CALM),
    ] {
        hospital.take(record);
    }
    let risk = hospital.risk();
    assert_eq!((risk.admissions_past_year, risk.days_since_discharge, risk.care), (Some(3), Some(10.0), Care::Outside));
    assert_eq!(hospital.factor("quick_return").unwrap().value, 0.9);
}

#[test]
fn each_message_changes_only_its_own_fields_and_can_be_taken_back() {
    let mut hospital = Hospital::new();
    let mut after = |fields| {
        hospital.take(news(fields));
        let risk = hospital.risk();
        format!("{:?} {:?} {:?}", risk.care, risk.location, risk.admissions_past_year)
    };
    assert_eq!(after(json!({"admitted": day(1.0), "location": "A"})), r#"Inpatient Some("A") Some(1)"#);
    assert_eq!(after(json!({"location": "B"})), r#"Inpatient Some("B") Some(1)"#);
    assert_eq!(after(json!({"location": "A"})), r#"Inpatient Some("A") Some(1)"#);
    assert_eq!(after(json!({"discharged": day(3.0), "disposition": "died"})), "Died None Some(1)");
    assert_eq!(after(json!({"discharge_cancelled": true})), r#"Inpatient Some("A") Some(1)"#);
    assert_eq!(after(json!({"discharged": day(4.0)})), "Outside None Some(1)");
    assert_eq!(after(json!({"retracted": true})), "Outside None Some(0)");
}

#[test]
fn a_bad_update_is_refused_with_its_cause_and_a_note_with_a_type_stays_a_note() {
    for (record, cause) in [
        (update("SECRET", json!({})), "`type` must be encounter, death, merge or erasure"),
        (json!({"type": "erasure"}), "`patient_id` is missing"),
        (update("merge", json!({})), "`into` is missing"),
        (update("merge", json!({"into": "p"})), "another patient"),
        (update("erasure", json!({"retracted": true})), "can't be taken back"),
        (update("encounter", json!({"admitted": day(1.0)})), "`encounter_id` is missing"),
        (news(json!({"class": "inpatient", "start": day(1.0)})), "needs `admitted`"),
        (news(json!({"class": "SECRET", "admitted": day(1.0)})), "inpatient, emergency or outpatient"),
        (news(json!({"admitted": "SECRET"})), "`admitted` must be a time"),
        (news(json!({"admitted": "+262000-01-01T00:00:00Z"})), "`admitted` must be a time"),
        (news(json!({"admitted": day(2.0), "discharged": day(1.0)})), "no earlier than"),
        (news(json!({"admitted": day(2.0), "planned": "SECRET"})), "true or false"),
    ] {
        let rejection = crate::support::read_json(record.to_string()).err().unwrap().detail;
        assert!(rejection.contains(cause) && !rejection.contains("SECRET"), "{rejection}");
    }
    let typed = with(note("n", 1.0, SUICIDAL), json!({"type": "encounter", "class": 7, "location": {"ward": 1}}));
    assert_eq!(Hospital::new().safety(typed), ["suicide_present n raised"]);
}
