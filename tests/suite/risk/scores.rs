use notepulse::event::Tier;
use notepulse::labels::Domain;
use serde_json::json;

use super::*;

#[test]
fn the_score_is_the_sum_of_its_factors_and_each_quotes_its_note() {
    let mut hospital = Hospital::new();
    hospital.take(note("n", 1.0, CRISIS));
    let risk = hospital.risk();
    assert_eq!((risk.tier, risk.probability, risk.as_of), (Tier::High, None, Some(day(1.0))));
    assert!((risk.factors.iter().map(|factor| factor.contribution).sum::<f64>() - risk.score).abs() < 1e-9);
    for (id, words) in [
        ("suicidality", "suicidal"),
        ("substance_use", "cocaine"),
        ("nonadherence", "Refuses"),
        ("psychosis", "voices"),
    ] {
        assert!(hospital.factor(id).unwrap().evidence[0].quote.text.contains(words), "{id}");
    }
    for evidence in risk.factors.iter().map(|factor| &factor.evidence[0]) {
        assert_eq!(evidence.quote.text, CRISIS[evidence.quote.start..evidence.quote.end]);
    }
}

#[test]
fn a_symptom_stands_until_a_later_note_denies_it_and_fades_with_time() {
    let mut hospital = Hospital::new();
    let value = |hospital: &Hospital, id| hospital.factor(id).map(|factor| factor.value);
    hospital.take(note("a", 10.0, SUICIDAL));
    hospital.take(note("earlier", 9.0, DENIAL));
    hospital.take(note("at the same time", 10.0, DENIAL));
    assert_eq!(value(&hospital, "suicidality"), Some(1.0));
    hospital.take(note("silent", 31.0, "Ate lunch."));
    assert_eq!(value(&hospital, "suicidality"), Some(0.5));
    assert_eq!(hospital.risk().active_symptoms["safety"], ["suicidal_ideation"]);
    hospital.take(note("later", 100.0, DENIAL));
    assert_eq!((value(&hospital, "suicidality"), value(&hospital, "safety_history")), (None, Some(0.5)));
}

#[test]
fn a_domain_has_a_recent_level_and_a_trend_by_the_notes_own_times() {
    let mut hospital = Hospital::new();
    hospital.take(note("c", 3.0, "Mood is very depressed."));
    assert_eq!(hospital.risk().domains[&Domain::Mood].trend, None);
    hospital.take(note("a", 1.0, "Mood is good."));
    let course = hospital.risk().domains[&Domain::Mood];
    assert_eq!((course.recent, course.trend), (-1.0, Some(-2.0)));
    assert_eq!(hospital.factor("worsening").unwrap().evidence[0].note_id, "c");
    hospital.take(note("much later", 40.0, "Ate lunch."));
    assert!(hospital.risk().domains.is_empty());
}

#[test]
fn an_amendment_replaces_a_retraction_removes_and_a_repeat_changes_nothing() {
    let mut hospital = Hospital::new();
    let versions = [note("n", 1.0, CRISIS), with(note("n", 1.0, CALM), json!({"updated": day(1.5)})), retraction("n")];
    hospital.take_at(versions[0].clone(), day(50.0));
    for (count, expected) in [(1, Tier::High), (2, Tier::Low), (3, Tier::Low)] {
        hospital.take(versions[count - 1].clone());
        assert_eq!((hospital.risk().tier, hospital.risk().as_of.is_some()), (expected, count < 3));
        let state = hospital.state.clone();
        versions[..count].iter().for_each(|version| assert_eq!(hospital.take(version.clone()), NOTHING));
        assert_eq!(hospital.state, state);
    }
}

#[test]
fn a_date_far_in_the_future_alerts_but_moves_neither_the_score_nor_the_horizon() {
    let mut hospital = Hospital::new();
    hospital.take(note("a", 1.0, CRISIS));
    for (id, on) in [("next month", 32.0), ("next century", 40_000.0)] {
        let typo = note(id, on, &format!("Denies hallucinations. He wants to die, he said for the {id}."));
        assert_eq!(hospital.take_at(typo, day(2.0)), [format!("suicide_present {id} raised")]);
    }
    hospital.take(note("b", 3.0, "Ate lunch."));
    assert_eq!(
        (hospital.risk().as_of, hospital.risk().tier, hospital.tracker.notes()),
        (Some(day(3.0)), Tier::High, 4)
    );
}

#[test]
fn a_chart_that_is_wholly_shifted_into_the_future_is_scored_by_its_own_dates() {
    let mut hospital = Hospital::new();
    for (id, on) in [("a", 50_000.0), ("b", 50_700.0), ("typo", 90_000.0)] {
        hospital.take_at(note(id, on, if id == "a" { CRISIS } else { CALM }), day(0.0));
    }
    assert_eq!((hospital.risk().as_of, hospital.risk().score), (Some(day(50_700.0)), 0.0));
}

#[test]
fn notes_are_dropped_400_days_behind_the_latest() {
    let mut hospital = Hospital::new();
    for (on, kept) in [(0.0, 1), (400.0, 2), (401.0, 2), (0.5, 2)] {
        hospital.take(note(&on.to_string(), on, CALM));
        assert_eq!(hospital.tracker.notes(), kept);
    }
    assert_eq!(hospital.state.keys().filter(|key| key.contains("/note/")).count(), 2);
}

#[test]
fn a_long_notes_record_is_capped_and_still_quotes_each_mention_exactly() {
    let filler = "according to the staff of the café where she has taken her lunch on most days of this very long week";
    let terms =
        ["insomnia", "anxiety", "paranoia", "hopelessness", "irritability", "agitation", "fatigue", "anhedonia"];
    let text: String = terms.iter().map(|term| format!("She has, {filler}, had {term} {filler}.\n")).collect();
    let text = text.repeat(20) + &format!("She endorses suicidal ideation {filler}, {filler}, and {filler}.");
    let mut hospital = Hospital::new();
    hospital.take(note("n", 1.0, &text));
    let record = hospital.state.iter().find(|(key, _)| key.contains("/note/")).unwrap().1;
    assert!(record.to_string().len() < 3000);
    assert_eq!(hospital.alerts[0].evidence[0].quote.text, text.lines().last().unwrap());
    let characters: Vec<char> = text.chars().collect();
    for evidence in hospital.risk().factors.iter().flat_map(|factor| &factor.evidence) {
        assert_eq!(
            evidence.quote.text,
            characters[evidence.quote.start..evidence.quote.end].iter().collect::<String>()
        );
        let term = evidence.concept.as_deref().filter(|concept| terms.contains(concept));
        assert!(term.is_none_or(|term| evidence.quote.text.contains(term) && evidence.quote.text.len() < 200));
    }
}
