//! What sites have stored must open in every later release. These files are never written again.

use serde_json::json;

use super::*;
use crate::support::project;

#[test]
fn state_of_format_1_is_restored_whole() {
    let mut hospital = Hospital::new();
    let stored = std::fs::read_to_string(project("tests/stored/state-1.tsv")).unwrap();
    for (key, value) in stored.lines().map(|line| line.split_once('\t').unwrap()) {
        hospital.tracker.restore(key.as_bytes(), Some(value.as_bytes())).unwrap();
    }
    let late = with(note("late", 3.0, "Ate lunch."), json!({"patient_id": "old"}));
    assert_eq!(hospital.take(late), ["risk"], "the alias leads on, and the high tier is known");
    assert_eq!((hospital.risk().admissions_past_year, hospital.risk().location.as_deref()), (Some(1), Some("Birch 4")));
    assert_eq!(hospital.factor("suicidality").unwrap().evidence[0].quote.text, SUICIDAL);
    assert_eq!(hospital.safety(note("copy", 3.1, SUICIDAL)), NOTHING);
    assert_eq!(hospital.take(json!({"note_id": "undated", "patient_id": "erased", "text": SUICIDAL})), NOTHING);
    assert_eq!(hospital.take(with(note("n", 3.2, SUICIDAL), json!({"patient_id": "dead"}))), ["risk"]);
}

#[test]
fn state_of_a_later_format_or_of_another_program_is_refused_without_being_quoted() {
    let (mut tracker, key) = (Tracker::new(POLICY.clone()), format!("{:032}/horizon", 1));
    let mut refusal = |key: &str, value: &str| tracker.restore(key.as_bytes(), Some(value.as_bytes())).unwrap_err();
    assert!(refusal(&key, r#"{"format": 2, "record": "SECRET"}"#).contains("format 2"));
    assert_eq!(refusal(&key, r#"{"format": 1, "record": "SECRET"}"#), "it is not a record of patient state");
    assert!(refusal("SECRET", r#"{"format": 1, "record": {"horizon": "2020-01-01T00:00:00Z"}}"#).contains("its key"));
}

#[test]
fn a_model_of_format_1_gives_the_same_probability() {
    let model = project("tests/stored/risk-model-1.toml");
    let mut hospital = Hospital::with_policy(Policy::new(&Rules::load(None).unwrap(), Some(&model)).unwrap().into());
    let logistic = |log_odds: f64| (1e4 / (1.0 + (-log_odds).exp())).round() / 1e4;
    hospital.take(note("n", 20.0, SUICIDAL));
    assert_eq!(hospital.risk().probability, Some(logistic(-2.0 + 0.8 * 0.75)), "unknown admissions stay at their mean");
    for on in [0.0, 3.0, 6.0, 9.0, 12.0] {
        hospital.take(stay(&on.to_string(), on, Some(on + 1.0)));
    }
    let risk = hospital.risk();
    assert_eq!(risk.probability, Some(logistic(-2.0 + 0.8 * 0.75 + 0.5 * 2.5)), "five admissions are held to four");
    assert!((risk.baseline + risk.factors.iter().map(|it| it.contribution).sum::<f64>() - risk.score).abs() < 0.2);
    assert_eq!(name(risk.tier), "high");
}
