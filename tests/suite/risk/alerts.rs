use notepulse::event::{AlertKind, Priority};
use serde_json::json;

use super::*;
use crate::support::folder_with;

#[test]
fn a_current_finding_of_the_patients_alerts_with_its_sentence_and_whereabouts() {
    for (sentence, kind, priority) in [
        (SUICIDAL, AlertKind::SuicideRisk, Priority::Urgent),
        ("She cut her forearm with a razor this morning.", AlertKind::SuicideRisk, Priority::Urgent),
        ("Admitted after a suicide attempt last night.", AlertKind::SuicideRisk, Priority::Urgent),
        ("Possible suicidal ideation.", AlertKind::SuicideRisk, Priority::Review),
        ("Endorses homicidal ideation.", AlertKind::ViolenceRisk, Priority::Urgent),
        ("Possible homicidal ideation.", AlertKind::ViolenceRisk, Priority::Review),
    ] {
        let mut hospital = Hospital::new();
        hospital.take(with(stay("e", 0.0, None), json!({"location": "Birch 4", "attending": "Dr Quist"})));
        let text = format!("Café at noon. {sentence}");
        hospital.take(note("n", 1.0, &text));
        let [alert] = &hospital.alerts[..] else { panic!("{sentence}: {:?}", hospital.alerts) };
        assert_eq!((alert.kind, alert.priority, alert.backfill), (kind, priority, false), "{sentence}");
        let quote = &alert.evidence[0].quote;
        assert_eq!((quote.start, quote.end, &*quote.text), (14, text.chars().count(), sentence));
        assert_eq!(
            [&alert.note_id, &alert.location, &alert.attending].map(|it| it.as_deref().unwrap()),
            ["n", "Birch 4", "Dr Quist"]
        );
    }
    for sentence in
        [DENIAL, "Her brother attempted suicide.", "History of self-harm as a teenager.", "Return if suicidal."]
    {
        assert_eq!(Hospital::new().safety(note("n", 1.0, sentence)), NOTHING, "{sentence}");
    }
}

#[test]
fn a_copy_is_quiet_within_one_encounter_and_72_hours_of_the_alert() {
    let mut hospital = Hospital::new();
    let mut in_stay =
        |id: &str, on, text: &str, stay: &str| hospital.safety(with(note(id, on, text), json!({"encounter_id": stay})));
    assert_eq!(in_stay("a", 1.0, SUICIDAL, "e"), ["suicide_present a raised"]);
    assert_eq!(in_stay("b", 2.0, "Slept well.\n\nHPI: endorses  suicidal ideation", "e"), NOTHING);
    assert_eq!(in_stay("c", 3.0, "1. Endorses suicidal ideation.\n2. Continue lithium.", "e"), NOTHING);
    assert_eq!(in_stay("d", 4.0, SUICIDAL, "e"), NOTHING);
    assert_eq!(in_stay("e", 4.1, SUICIDAL, "e"), ["suicide_present e raised"], "copies don't prolong the quiet");
    assert_eq!(in_stay("f", 4.2, SUICIDAL, "another"), ["suicide_present f raised"]);
}

#[test]
fn new_evidence_beside_a_copy_alerts_and_is_all_that_is_quoted() {
    let (mut hospital, news) = (Hospital::new(), "Today she has a plan to overdose on her lithium.");
    hospital.take(note("a", 1.0, SUICIDAL));
    assert_eq!(hospital.safety(note("b", 1.1, &format!("{SUICIDAL} {news}"))), ["suicide_present b raised"]);
    assert!(hospital.alerts[1].evidence.iter().all(|evidence| evidence.quote.text == news));
    let both = format!("{SUICIDAL} Endorses homicidal ideation.");
    assert_eq!(hospital.safety(note("c", 1.2, &both)), ["violence_present c raised"]);
}

#[test]
fn a_denial_between_makes_a_copy_new_even_if_it_arrives_late() {
    let mut hospital = Hospital::new();
    hospital.take(note("a", 1.0, SUICIDAL));
    hospital.take(note("other denial", 1.2, "Denies homicidal ideation."));
    let copied_with_denial = format!("HPI: {SUICIDAL}\n\nMSE: {DENIAL}");
    assert_eq!(hospital.safety(note("b", 1.4, &copied_with_denial)), NOTHING);
    assert_eq!(hospital.safety(note("c", 1.6, &copied_with_denial)), NOTHING);
    assert_eq!(
        hospital.safety(note("relapse", 1.7, &format!("HPI: {SUICIDAL}\n\nMSE: {SUICIDAL}"))),
        ["suicide_present relapse raised"]
    );
    hospital.take(note("denial", 1.8, DENIAL));
    assert_eq!(hospital.safety(note("d", 2.0, SUICIDAL)), ["suicide_present d raised"]);
    assert_eq!(hospital.safety(note("e", 3.0, SUICIDAL)), NOTHING);
    assert_eq!(hospital.safety(note("late denial", 2.5, DENIAL)), ["suicide_present e raised"]);
}

#[test]
fn a_retraction_withdraws_its_alert_and_a_copy_takes_over() {
    let mut hospital = Hospital::new();
    hospital.take(note("a", 1.0, SUICIDAL));
    hospital.take(note("b", 2.0, SUICIDAL));
    assert_eq!(hospital.safety(retraction("a")), ["suicide_present b raised", "suicide_present a retracted"]);
    assert_eq!(hospital.alerts[0].alert_id, hospital.alerts[2].alert_id);
    assert!(hospital.alerts[2].evidence.is_empty(), "the note may have been another patient's");
    assert_eq!(hospital.take(note("a", 1.0, SUICIDAL)), NOTHING, "a replay does not undo it");
    assert_eq!(hospital.safety(with(note("c", 2.0, CALM), json!({"replaces": "b"}))), ["suicide_present b retracted"]);
}

#[test]
fn an_amendment_alerts_on_what_it_adds_and_withdraws_what_it_takes_out() {
    let mut hospital = Hospital::new();
    let mut amend = |on, text: &str| hospital.safety(with(note("a", 1.0, text), json!({"updated": day(on)})));
    assert_eq!(amend(1.0, "Possible suicidal ideation."), ["suicide_possible a raised"]);
    assert_eq!(amend(1.1, SUICIDAL), ["suicide_present a raised", "suicide_possible a amended"]);
    assert_eq!(amend(1.2, &format!("Slept badly. {SUICIDAL}")), NOTHING);
    assert_eq!(amend(1.3, DENIAL), ["suicide_present a amended"]);
    assert_eq!(amend(1.25, SUICIDAL), NOTHING, "an older version changes nothing");
    assert_eq!(amend(9.0, SUICIDAL), ["suicide_present a raised"]);
    let last = hospital.alerts.last().unwrap();
    assert!(!last.backfill, "it was written just now");
    assert_eq!(hospital.alerts.iter().filter(|alert| alert.alert_id == last.alert_id).count(), 1);
}

#[test]
fn an_old_note_alerts_as_backfill_once_even_behind_the_horizon() {
    let mut hospital = Hospital::new();
    hospital.take(note("today", 900.0, CALM));
    assert_eq!(hospital.take(note("old", 1.0, SUICIDAL)), ["suicide_present old raised"]);
    assert!(hospital.alerts[0].backfill);
    assert_eq!(hospital.tracker.notes(), 1);
    assert_eq!(hospital.take(note("old", 1.0, SUICIDAL)), NOTHING);
    let outdated = hospital.take_at(note("old", 1.0, "She wants to die."), day(899.0));
    assert_eq!(outdated, NOTHING);
    assert_eq!(hospital.take_at(retraction("old"), day(900.1)), ["suicide_present old retracted"]);

    assert_eq!(hospital.safety(note("late", 896.0, SUICIDAL)), ["suicide_present late raised"]);
    assert_eq!(hospital.safety(note("live", 898.0, SUICIDAL)), ["suicide_present live raised"], "nobody was paged yet");
    assert_eq!(hospital.alerts[2..].iter().map(|alert| alert.backfill).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_death_ends_alerts_unless_it_is_taken_back() {
    let by_discharge = with(stay("e", 0.0, Some(2.0)), json!({"disposition": "died"}));
    for death in [update("death", json!({"time": day(2.0)})), by_discharge] {
        let mut hospital = Hospital::new();
        hospital.take(note("a", 1.0, CRISIS));
        assert_eq!(hospital.take(death), ["suicide_present a death", "risk", "high_tier a death"]);
        assert_eq!(hospital.take(note("b", 2.5, "She wants to die.")), ["risk"]);
        assert_eq!(name(hospital.risk().care), "died");
        let revived = hospital.safety(update("death", json!({"retracted": true})));
        assert_eq!(revived, ["suicide_present a raised", "suicide_present b raised"]);
    }
}

/// A hospital whose score is its mood alone: 0 for neutral, 100 for wholly negative.
fn scored_by_mood(alerts: &str) -> impl FnMut(f64, f64) -> Vec<String> {
    let others = std::fs::read_to_string(crate::support::project("rules/risk.toml")).unwrap();
    let mut risk = regex::Regex::new(r"points = \d+").unwrap().replace_all(&others, "points = 0").into_owned();
    risk = risk.replace("sentiment_notes = 6", "sentiment_notes = 1").replace("high = 35", "high = 50");
    risk += "[[factor]]\nid = 'mood'\npoints = 1";
    let folder = folder_with(&[("risk.toml", risk.as_bytes()), ("alerts.toml", alerts.as_bytes())]);
    let mut hospital =
        Hospital::with_policy(Policy::new(&Rules::load(Some(folder.path())).unwrap(), None).unwrap().into());
    move |on, score| {
        let Event::Summary(mut summary) = extracted(&note(&on.to_string(), on, "Mood is low."), day(on)).remove(0)
        else {
            panic!()
        };
        summary.domains.get_mut(&notepulse::labels::Domain::Mood).unwrap().score = Some(-score as f32 / 100.0);
        let outcomes = hospital.apply(Event::Summary(summary));
        assert_eq!(hospital.risk().score, score);
        outcomes[1..].to_vec()
    }
}

#[test]
fn a_score_that_hovers_at_the_threshold_alerts_once() {
    let mut score = scored_by_mood("");
    assert_eq!(score(1.0, 49.0), NOTHING);
    assert_eq!(score(2.0, 50.0), ["high_tier 2 raised"]);
    for on in 3..20 {
        assert_eq!(score(on.into(), if on % 2 == 0 { 53.0 } else { 41.0 }), NOTHING);
    }
    assert_eq!(score(20.0, 39.0), ["high_tier 2 score_fell"]);
    assert_eq!(score(21.0, 51.0), ["high_tier 21 raised"]);
    assert_eq!(score(52.0, 51.0), ["high_tier 52 raised", "high_tier 21 superseded"]);
}

#[test]
fn only_a_fast_rise_in_a_settled_chart_is_worsening() {
    let mut score = scored_by_mood("[readmission.high_tier]\nenabled = false");
    assert_eq!(score(1.0, 0.0), NOTHING);
    assert_eq!(score(1.5, 30.0), NOTHING, "the chart is still filling");
    for (on, slow) in [(3.0, 30.0), (9.0, 45.0), (15.0, 60.0), (16.0, 20.0)] {
        assert_eq!(score(on, slow), NOTHING);
    }
    assert_eq!(score(17.0, 35.0), NOTHING);
    assert_eq!(score(18.0, 45.0), ["fast_worsening 18 raised"]);
    assert_eq!(score(19.0, 50.0), NOTHING);
    assert_eq!(score(20.0, 30.0), ["fast_worsening 18 score_fell"]);
    assert_eq!(score(60.0, 90.0), NOTHING, "the last score is too old to compare with");
}

#[test]
fn a_retraction_withdraws_the_readmission_alert_that_rested_on_it() {
    let mut hospital = Hospital::new();
    hospital.take(note("a", 1.0, CALM));
    assert_eq!(hospital.take(note("b", 2.0, CRISIS)), ["suicide_present b raised", "risk", "high_tier b raised"]);
    assert_eq!(hospital.alerts[1].evidence[0].quote.text, SUICIDAL);
    assert_eq!(hospital.take(retraction("b")), ["suicide_present b retracted", "risk", "high_tier b retracted"]);
}

#[test]
fn a_readmission_alert_is_raised_anew_if_its_note_was_a_backfill_or_is_retracted() {
    let mut hospital = Hospital::new();
    hospital.take_at(note("old", 1.0, CRISIS), day(6.0));
    assert_eq!(hospital.take(note("live", 7.0, CRISIS))[2..], ["high_tier live raised", "high_tier old superseded"]);
    (8..15).for_each(|on| drop(hospital.take(note(&on.to_string(), on.into(), CRISIS))));
    assert!(
        hospital.take(retraction("live")).ends_with(&["high_tier - raised".into(), "high_tier live retracted".into()])
    );
}

#[test]
fn a_death_that_was_taken_back_does_not_return_with_a_repeat_or_other_news() {
    let (mut hospital, death) = (Hospital::new(), update("death", json!({"time": day(2.0)})));
    let discharge = with(stay("e", 0.0, Some(2.0)), json!({"disposition": "died"}));
    let moved = update("encounter", json!({"encounter_id": "e", "location": "B"}));
    for record in [discharge, death.clone(), update("death", json!({"retracted": true})), moved, death] {
        hospital.take(record);
    }
    assert_eq!(hospital.safety(note("n", 3.0, SUICIDAL)), ["suicide_present n raised"]);
}

#[test]
fn an_outdated_version_does_not_undo_a_retraction_that_has_no_time() {
    let (mut hospital, version) = (Hospital::new(), |text, on| with(note("n", 1.0, text), json!({"updated": day(on)})));
    hospital.take(version(CALM, 2.0));
    hospital.take(retraction("n"));
    assert_eq!(hospital.take(version(SUICIDAL, 1.0)), NOTHING);
    assert_eq!(hospital.safety(version(SUICIDAL, 3.0)), ["suicide_present n raised"]);
}
