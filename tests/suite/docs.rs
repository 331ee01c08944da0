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
    assert!(events.len() > 100);
    for mut event in events {
        validator.validate(&event).unwrap();
        event.as_object_mut().unwrap().remove("patient_id");
        assert!(!validator.is_valid(&event));
    }
}
