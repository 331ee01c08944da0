//! Labelled notes in each format, and the way to Label Studio and back.

use serde_json::{Value, json};

use crate::support::{Ran, folder_with, notepulse, run};

const TEXT: &str = "Café 😟: denies SI. Her aunt drank in 1990.\nLost her job.";
const MARKUP: &str =
    "=== n\nCafé 😟: denies {SI|suicidal_ideation|n}. ## TC+\nHer aunt {drank|alcohol_use|ho} in 1990.\n";
const STANDOFF: &str = "T1\tsuicidal_ideation 15 17\tSI\nA1\tstatus T1 absent\nT2\tAlcohol_use 27 33\t drank\n\
    A2\tPast T2\nA3\texperiencer T2 other\n#1\tAnnotatorNotes T2\tsure\nT3\toccupation 43 47\tLost\nA4\tpolarity T3 negative\n";

fn convert(files: &[(&str, &[u8])]) -> Ran {
    let folder = folder_with(files);
    run(notepulse(&["convert"]).arg(folder.path()), "")
}

fn mentions() -> Value {
    json!([
        {"start": 15, "end": 17, "concept": "suicidal_ideation", "status": "absent", "temporality": "current", "experiencer": "patient"},
        {"start": 28, "end": 33, "concept": "alcohol_use", "status": "present", "temporality": "past", "experiencer": "other"},
    ])
}

#[test]
fn markup_gives_text_and_offsets_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(MARKUP.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in [
        MARKUP.into(),
        MARKUP.replace('\n', "\r").into(),
        format!("\u{feff}{}", MARKUP.replace('\n', " \r\n")).into_bytes(),
        utf16,
    ] {
        let note = convert(&[("a.notes", &saved)]).json().remove(0);
        assert_eq!((&note["text"], &note["symptoms"]), (&json!(TEXT.lines().next()), &mentions()));
        assert_eq!(note["sentences"][0], json!({"start": 0, "end": 18, "domains": {"thought_content": "positive"}}));
    }
}

#[test]
fn brat_regions_become_mentions_and_the_domains_of_whole_sentences() {
    for text in [TEXT.to_owned(), TEXT.replace('\n', "\r\n")] {
        let files = [("a.txt", text.as_bytes()), ("a.ann", STANDOFF.as_bytes()), ("annotation.conf", b"[entities]")];
        let ran = convert(&files);
        let note = &ran.json()[0];
        assert_eq!((ran.status, &note["symptoms"]), (0, &mentions()));
        assert_eq!(note["sentences"][2], json!({"start": 43, "end": 56, "domains": {"occupation": "negative"}}));
    }
}

#[test]
fn only_a_project_that_labels_domains_has_sentences() {
    let (text, standoff) = (TEXT.as_bytes(), STANDOFF.as_bytes());
    let files = [
        ("x/a.txt", text),
        ("x/a.ann", standoff),
        ("x/b.txt", text),
        ("x/b.ann", b"#"),
        ("y/c.txt", text),
        ("y/c.ann", b"#"),
    ];
    let counts: Vec<_> =
        convert(&files).json().iter().map(|note| note["sentences"].as_array().unwrap().len()).collect();
    assert_eq!(counts, [3, 3, 0]);
}

#[test]
fn a_task_keeps_its_notes_id_unless_another_has_it() {
    let task = |id: u32| json!({"id": id, "data": {"text": "Calm.", "note_id": "n"}, "annotations": [{"result": []}]});
    let notes = convert(&[("export.json", json!([task(1), task(2)]).to_string().as_bytes())]).json();
    assert_eq!([&notes[0]["note_id"], &notes[1]["note_id"]], ["n", "n#2"]);
}

#[test]
fn a_faulty_note_is_named_without_its_words_and_the_rest_is_read() {
    let native = |mention: Value| json!({"note_id": "x", "text": "CANARY", "symptoms": [mention]}).to_string();
    let taxonomy = json!({"type": "taxonomy", "value": {"start": 0, "end": 6, "taxonomy": [["grief"]]}});
    let cases = [
        ("b.notes", "=== x\n{CANARY|CANARY}".to_owned(), "b.notes:1: the mention at 0 has a concept"),
        ("b.notes", "=== x\nok\n{CANARY|grief|nu}".into(), "b.notes:3: a mention's flags"),
        ("b.notes", "=== x\n{CANARY".into(), "b.notes:2: a brace"),
        ("b.notes", "=== x\nCANARY ## MD-".into(), "b.notes:2: a domain code"),
        ("b.notes", "CANARY".into(), "b.notes:1: there is text before"),
        ("b.notes", "=== n\nCANARY".into(), "the same id"),
        ("b.jsonl", native(json!({"start": 0, "end": 7})), "0..7 is empty or lies outside"),
        ("b.jsonl", native(json!({"start": 0, "end": 6, "status": "CANARY"})), "`symptoms[0].status`"),
        ("b.jsonl", json!({"note_id": "x", "text": "CANARY"}).to_string(), "`symptoms` is missing"),
        ("b.json", json!([{"data": {"text": "CANARY"}, "predictions": []}]).to_string(), "no submitted annotation"),
        ("b.json", json!([{"text": "CANARY", "annotation_id": 1}]).to_string(), "export as JSON"),
        (
            "b.json",
            json!([{"data": {"text": "CANARY"}, "annotations": [{"result": [taxonomy]}]}]).to_string(),
            "no label",
        ),
        ("b.txt", "CANARY".into(), "its `.ann` file"),
    ];
    for (name, content, message) in cases {
        let ran = convert(&[("a.notes", MARKUP.as_bytes()), (name, content.as_bytes())]);
        ran.assert_fails(1, message);
        assert!(ran.json().len() == 1 && !ran.stderr.contains("CANARY"), "{}", ran.stderr);
    }
    convert(&[("a.txt", TEXT.as_bytes()), ("a.ann", b"\n")]).assert_fails(2, "nobody has labelled");
    let moved = format!("> {TEXT}");
    convert(&[("a.txt", moved.as_bytes()), ("a.ann", STANDOFF.as_bytes())]).assert_fails(2, "words are not at 15..17");
}

#[test]
fn accepted_pre_annotations_come_back_as_a_perfect_score() {
    let text = "😟 <b>Café</b>\r\nReports insomnia.\r\nDenies suicidal ideation. He was fired from his job.";
    let note = json!({"note_id": "n", "patient_id": "CANARY", "text": text}).to_string();
    let events = run(&mut notepulse(&["annotate", "--with-text"]), &note).stdout;
    let exported = run(&mut notepulse(&["export", "--format", "label-studio"]), &events).stdout;
    assert!(!exported.contains("CANARY") && !exported.contains("\\r"));

    let mut tasks: Value = serde_json::from_str(&exported).unwrap();
    let result = tasks[0]["predictions"][0]["result"].clone();
    tasks[0]["annotations"] = json!([
        {"result": [], "updated_at": "2030-01-01T00:00:00Z"},
        {"result": result, "updated_at": "2030-01-02T00:00:00Z"},
        {"result": [], "updated_at": "2030-01-03T00:00:00Z", "was_cancelled": true},
    ]);
    let report = run(&mut notepulse(&["evaluate", "--json", "-"]), tasks.to_string()).json().remove(0);
    assert_eq!(report["counts"]["mentions"], 2);
    for score in ["symptom_exact", "concept_accuracy", "absent", "domain_and_polarity"] {
        assert_eq!(report[score], 1.0, "{score}");
    }

    let interface = run(&mut notepulse(&["export", "--format", "label-studio-interface"]), "").stdout;
    for item in result.as_array().unwrap() {
        let value = &item["value"][item["type"].as_str().unwrap()][0];
        assert!(
            interface.contains(&format!(" name={}", item["from_name"]))
                && interface.contains(&format!("value={value}"))
        );
    }
}

#[test]
fn events_that_would_make_an_incomplete_task_are_rejected() {
    let export = |events: &str| run(&mut notepulse(&["export", "--format", "label-studio"]), events);
    export(&run(&mut notepulse(&["annotate"]), "Reports insomnia.").stdout).assert_fails(1, "--with-text");
    let events = run(&mut notepulse(&["annotate", "--with-text"]), "Reports insomnia.").stdout;
    export(events.lines().next().unwrap()).assert_fails(1, "no summary");
    export(events.lines().last().unwrap()).assert_fails(1, "not those that it counts");
}
