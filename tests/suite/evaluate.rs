//! `notepulse evaluate`, on events whose scores were worked out from the definitions.

use serde_json::{Value, json};

use crate::support::{folder_with, notepulse, project, run};

const GOLD: &str = "=== a\n\
    Has {poor sleep|insomnia} and {SI|suicidal_ideation}. ## TC-\n\
    No {pain|pain|n}; aunt {drank|alcohol_use|o}.\n\
    Works as a cook. ## OC0 IP+\n\
    === b\n\
    No {SI|suicidal_ideation|n}. ## TC+\n";

fn event(kind: &str, note: &str, [start, end]: [usize; 2], confidence: f32, fields: Value) -> String {
    let mut event = json!({
        "type": kind, "schema": 1, "event_id": "", "summary_id": "", "model": "", "note_id": note, "text": "",
        "start": start, "end": end, "confidence": confidence, "group": "", "status": "present", "temporality": "current",
        "experiencer": "patient", "sentence": {"start": 0, "end": 1}, "codes": [],
        "scores": {"positive": 0, "neutral": 0, "negative": 0},
    });
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{event}\n")
}

fn events() -> String {
    let tone = |domain: &str, polarity: &str| json!({"domain": domain, "polarity": polarity});
    [
        event("symptom", "a", [9, 14], 0.95, json!({"concept": "insomnia"})),
        event("symptom", "a", [19, 21], 0.95, json!({"concept": "suicidal_ideation"})),
        event("symptom", "a", [26, 30], 0.95, json!({"concept": "physical_symptom", "status": "absent"})),
        event("symptom", "a", [44, 49], 0.55, json!({"concept": "stress"})),
        event("symptom", "b", [3, 5], 0.95, json!({"concept": "suicidal_ideation", "status": "possible"})),
        event("sentiment", "a", [0, 22], 0.9, tone("thought_content", "negative")),
        event("sentiment", "a", [0, 22], 0.4, tone("thought_content", "positive")),
        event("sentiment", "a", [44, 60], 0.6, tone("occupation", "positive")),
        event("sentiment", "b", [0, 6], 0.6, tone("mood", "positive")),
        "{\"type\": \"from_the_future\"}\n".into(),
    ]
    .concat()
}

#[test]
fn scores_follow_their_definitions_and_errors_are_listed() {
    let folder = folder_with(&[("gold.notes", GOLD.as_bytes()), ("events.jsonl", events().as_bytes())]);
    let evaluate = |more: &[&str]| {
        run(notepulse(&["evaluate", "gold.notes", "--events", "events.jsonl"]).args(more).current_dir(&folder), "")
    };
    let report = evaluate(&["--json", "--errors", "errors.jsonl"]).json().remove(0);
    let expected = json!({
        "symptom_exact": 0.6, "symptom_partial": 0.8, "concept_accuracy": 0.75, "absent": 0.667, "past": 0.0,
        "active_symptom": 0.8, "domain": 0.571, "positive": 0.0, "neutral": 0.0, "negative": 1.0, "polarity_macro": 0.333,
        "domain_and_polarity": 0.286, "safety_caught": 1.0, "safety_false": 1.0, "symptom_calibration_error": 0.27,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&report[name], value, "{name}");
    }
    // Two notes can be drawn as aa, ab or bb.
    assert_eq!(
        (&report["intervals"]["symptom_partial"], &report["intervals"]["past"]),
        (&json!([0.75, 1.0]), &Value::Null)
    );
    assert_eq!(
        (&report["concepts"]["pain"]["recall"], &report["concepts"]["insomnia"]["f1"]),
        (&json!(0.0), &json!(1.0))
    );
    assert_eq!(report["domains"]["occupation"]["with_polarity"], 0.0);
    assert!(evaluate(&[]).stdout.contains("symptom_partial               0.800  0.750 to 1.000"));

    let errors = std::fs::read_to_string(folder.path().join("errors.jsonl")).unwrap();
    let mut kinds: Vec<Value> = errors.lines().map(|line| line.parse::<Value>().unwrap()["kind"].take()).collect();
    kinds.sort_by_key(Value::to_string);
    let listed = "concept false_warning missed missed_domain missed_domain polarity span spurious spurious_domain";
    assert_eq!(kinds, listed.split(' ').collect::<Vec<_>>());
    evaluate(&["--errors", "gold.notes"]).assert_fails(2, "would overwrite");
}

#[test]
fn given_spans_are_judged_even_where_the_model_finds_nothing() {
    let note = |text: &str, start: usize, end: usize, status: &str| {
        json!({"note_id": text, "text": text, "symptoms": [{"start": start, "end": end, "status": status}]}).to_string()
    };
    let notes = [
        note("Café film: there is no fracture.", 23, 31, "absent"),
        note("The film shows a fracture.", 17, 25, "present"),
    ];
    let report = run(&mut notepulse(&["evaluate", "--json", "--given-spans", "-"]), notes.join("\n")).json().remove(0);
    assert_eq!((&report["absent"], &report["symptom_exact"]), (&json!(1.0), &Value::Null));
}

/// Floors just under the figures in the model card, so that no change to rules or decoding loses warnings unseen.
#[test]
fn the_shipped_model_keeps_its_safety_scores() {
    let cases = project("onnx/evaluation/safety-test.notes");
    let report = run(notepulse(&["evaluate", "--json"]).arg(cases), "").json().remove(0);
    let score = |name: &str| report[name].as_f64().unwrap();
    assert_eq!(report["counts"]["notes"], 500);
    assert!(score("safety_caught") >= 0.96 && score("safety_false") <= 0.13, "{report}");
}
