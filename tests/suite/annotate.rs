//! `annotate`, through the binary.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{folder_with, notepulse, run, sample_notes};

#[test]
fn a_notes_events_are_the_same_alone_and_among_others_on_any_number_of_threads() {
    let notes = sample_notes(60);
    let together = run(&mut notepulse(&["annotate", "--threads", "1"]), &notes).stdout;
    assert!(together == run(&mut notepulse(&["annotate", "--threads", "3", "--no-cache"]), &notes).stdout);
    for note in notes.lines().step_by(13) {
        let alone = run(&mut notepulse(&["annotate"]), note).stdout;
        assert!(alone.contains("\"summary\"") && together.contains(&alone));
    }
}

#[test]
fn a_folder_is_read_in_order_and_a_rejection_stops_nothing() {
    let folder = folder_with(&[
        ("in/b/c.txt", b"Calm."),
        ("in/a.jsonl", b"{\"note_id\": \"CANARY\"}\n{\"note_id\": \"n\", \"text\": \"CANARY is calm.\"}"),
        ("in/.DS_Store", b"\0"),
    ]);
    let ran =
        run(notepulse(&["annotate", "gone.txt", "in"]).current_dir(folder.path()).env("NOTEPULSE_LOG", "trace"), "");
    ran.assert_fails(1, "gone.txt: No such file");
    ran.assert_fails(1, "in/a.jsonl:1: `text` is missing");
    ran.assert_fails(1, "2 of 4 inputs were rejected");
    assert!(!ran.stderr.to_lowercase().contains("canary"));
    let summaries = ran.json().into_iter().filter(|event| event["type"] == "summary");
    let names: Vec<_> =
        summaries.map(|summary| json!([summary["note_id"], summary["patient_id"], summary["time"]])).collect();
    assert_eq!(names, [json!(["n", null, null]), json!(["in/b/c.txt", null, null])]);
}

#[test]
fn with_text_adds_the_text_and_its_sentences() {
    let summary = run(&mut notepulse(&["annotate", "--with-text"]), "Café.\nPlan: Wait.").json().pop().unwrap();
    assert_eq!(summary["text"], "Café.\nPlan: Wait.");
    let expected = json!([{"start": 0, "end": 5, "section": null}, {"start": 6, "end": 17, "section": "plan"}]);
    assert_eq!(summary["sentences"], expected);
}

#[test]
fn events_come_while_the_pipe_is_open_and_a_closed_output_ends_quietly() {
    let mut child =
        notepulse(&["annotate"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdin, mut line) = (child.stdin.take().unwrap(), String::new());
    stdin.write_all(sample_notes(1).as_bytes()).unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert!(line.contains(r#""note_id":"n0""#));
    stdin.write_all(sample_notes(30).as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
