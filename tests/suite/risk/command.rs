//! `notepulse risk`, through the binary.

use serde_json::json;

use super::*;
use crate::support::{Ran, folder_with, notepulse, run};

fn annotated(records: &[Value]) -> String {
    run(&mut notepulse(&["annotate"]), records.iter().map(|record| format!("{record}\n")).collect::<String>()).stdout
}

fn rules_of(ran: &Ran) -> Vec<String> {
    ran.json()
        .iter()
        .filter_map(|event| Some(format!("{} {}", event["rule"].as_str()?, event["state"].as_str()?)))
        .collect()
}

#[test]
fn plain_text_and_notes_without_a_time_are_scored_in_their_order_and_without_the_clock() {
    let events = run(&mut notepulse(&["annotate"]), "She wants to die.").stdout;
    let ran = run(&mut notepulse(&["risk"]), &events);
    assert_eq!(rules_of(&ran), ["suicide_present raised"]);
    assert_eq!((&ran.json()[0]["backfill"], &ran.json()[1]["as_of"]), (&json!(false), &Value::Null));

    let undated = |(id, text)| json!({"note_id": id, "patient_id": "p", "text": text});
    let events = annotated(&[(1, SUICIDAL), (2, SUICIDAL), (3, DENIAL), (4, SUICIDAL), (4, CALM)].map(undated));
    let ran = run(&mut notepulse(&["risk"]), &events);
    assert_eq!(rules_of(&ran), ["suicide_present raised", "suicide_present raised", "suicide_present withdrawn"]);
    assert_eq!(ran.json().last().unwrap()["active_symptoms"], json!({}));
    assert_eq!(run(&mut notepulse(&["risk", "--now", "2001-01-01T00:00:00Z"]), &events).stdout, ran.stdout);
}

#[test]
fn now_decides_what_is_a_backfill() {
    let events = annotated(&[note("n", 1.0, SUICIDAL)]);
    for (now, expected) in [(day(3.9), false), (day(4.1), true)] {
        assert_eq!(run(&mut notepulse(&["risk", "--now", &now.to_rfc3339()]), &events).json()[0]["backfill"], expected);
    }
}

#[test]
fn a_merge_from_kafka_whose_handover_is_not_in_the_file_is_delivered_at_the_end() {
    let records = [
        with(note("n", 1.0, SUICIDAL), json!({"patient_id": "old"})),
        update("merge", json!({"patient_id": "old", "into": "p"})),
    ];
    let events: Vec<Event> = records.iter().flat_map(|record| extracted(record, day(2.0))).collect();
    let last = run(&mut notepulse(&["risk"]), Event::to_lines(&events)).json().pop().unwrap();
    assert_eq!((&last["patient_id"], &last["factors"][0]["id"]), (&json!("p"), &json!("suicidality")));
}

#[test]
fn a_bad_line_costs_only_itself_and_is_not_quoted() {
    let good = annotated(&[note("n", 1.0, SUICIDAL)]);
    let summary = good.lines().last().unwrap();
    let bad = [
        note("SECRET", 1.0, "SECRET").to_string(),
        with(note("SECRET", 1.0, "SECRET"), json!({"type": "progress"})).to_string(),
        r#"{"type": "summary", "schema": 1, "domains": "SECRET"}"#.into(),
        r#"{"type": "summary", "SECRET"#.into(),
        summary.replace(r#""schema":1"#, r#""schema":2"#),
        r#"{"type": "of_a_later_release", "schema": 1}"#.into(),
    ];
    let ran = run(&mut notepulse(&["risk"]), bad.join("\n") + "\n" + &good);
    ran.assert_fails(1, "stdin:1: it is not an event; notes go through `notepulse annotate` first");
    assert!(
        ran.stderr.contains("5 of ") && ran.stderr.contains("upgrade") && !ran.stderr.contains("SECRET"),
        "{}",
        ran.stderr
    );
    assert_eq!(rules_of(&ran), ["suicide_present raised"]);
}

#[test]
fn a_sites_rules_change_only_what_they_name_and_no_id_of_a_note() {
    let alerts = b"[[safety]]\nid = 'suicide_present'\npriority = 'review'";
    let folder = folder_with(&[("alerts.toml", alerts), ("risk.toml", b"[tiers]\nmoderate = 5\nhigh = 10")]);
    let (rules, notes) = (folder.path().to_str().unwrap(), note("n", 1.0, SUICIDAL).to_string());
    let events = run(&mut notepulse(&["annotate", "--rules", rules]), &notes).stdout;
    assert_eq!(events, run(&mut notepulse(&["annotate"]), &notes).stdout);
    let (ours, built_in) =
        (run(&mut notepulse(&["risk", "--rules", rules]), &events), run(&mut notepulse(&["risk"]), &events));
    assert_eq!(rules_of(&ours), ["suicide_present raised", "high_tier raised"]);
    assert_eq!(ours.json()[0]["priority"], "review");
    assert_ne!(ours.json()[0]["model"], built_in.json()[0]["model"]);
}

#[test]
fn wrong_rules_or_a_wrong_model_are_named() {
    for (file, content, message) in [
        ("risk.toml", "[[factor]]\nid = 'mood'\nfeatures = ['sentiment.moood']", "`sentiment.moood` is no feature"),
        ("risk.toml", "[[factor]]\nid = 'mood'\nto = 0", "`from` must differ"),
        ("risk.toml", "[[factor]]\nid = 'new'\npoints = 1", "missing field"),
        ("risk.toml", "[tiers]\nhigh = 10", "`moderate` at most `high`"),
        ("risk.toml", "[windows]\nsymptom_days = nan", "up to 400"),
        ("alerts.toml", "repeat_hour = 1", "unknown field `repeat_hour`"),
        ("alerts.toml", "[[safety]]\nid = 'suicide_present'\nconcepts = ['insomnia']", "not of the group `safety`"),
        ("concepts.toml", "[[concept]]\nid = 'self_harm'\ngroup = 'behavior'", "not of the group `safety`"),
        ("model", "format = 2", "upgrade notepulse"),
        ("model", "format = 1", "missing field"),
    ] {
        let folder = folder_with(&[(file, content.as_bytes())]);
        let flags = if file == "model" { ["--risk-model", "model"] } else { ["--rules", "."] };
        run(notepulse(&["risk"]).args(flags).current_dir(&folder), "").assert_fails(2, message);
    }
}
