use crate::support::{notepulse, project, run, sample_notes};

#[test]
fn the_published_schema_is_that_of_the_types_and_fits_real_events() {
    let published = std::fs::read_to_string(project("docs/events.schema.json")).unwrap();
    assert!(
        run(&mut notepulse(&["schema"]), "").stdout == published,
        "run `notepulse schema > docs/events.schema.json`"
    );

    let validator = jsonschema::validator_for(&serde_json::from_str(&published).unwrap()).unwrap();
    let notes = sample_notes(20) + r#"{"note_id": "n", "replaces": "m", "text": "Calm."}"#;
    let mut events = run(&mut notepulse(&["annotate"]), &notes).json();
    events.extend(run(&mut notepulse(&["annotate", "--with-text"]), &notes).json());
    let ward = std::fs::read_to_string(project("src/cli/demo/ward.jsonl")).unwrap()
        + r#"{"type": "merge", "patient_id": "Mateo Okafor", "into": "p"}
{"type": "death", "patient_id": "p"}
{"type": "erasure", "patient_id": "p"}"#;
    let ward = run(&mut notepulse(&["annotate"]), ward);
    events.extend(run(&mut notepulse(&["risk"]), &ward.stdout).json().into_iter().chain(ward.json()));
    let kinds: std::collections::HashSet<_> = events.iter().map(|event| event["type"].to_string()).collect();
    assert_eq!(kinds.len(), notepulse::Event::KINDS.len() - 1, "all but the handover, which only Kafka shows");
    for mut event in events {
        validator.validate(&event).unwrap();
        event.as_object_mut().unwrap().remove("patient_id");
        assert!(!validator.is_valid(&event));
    }
}
